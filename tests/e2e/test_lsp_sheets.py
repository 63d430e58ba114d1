"""The language server on programs that read sheets."""
import pytest

SHEET = "Name,Sample ID,memory\na,1,1G\nb,2,2G\n"
ROWS = 'let rows = table("s.csv")\nlet others = table("o.csv")\n'


@pytest.fixture(autouse=True)
def sheets(jsl):
    jsl.write("s.csv", SHEET)
    jsl.write("o.csv", "other\nx\n")


def offered(lsp, marked, **more):
    found = lsp.ask_at_mark("completion", marked.replace("|", "‸"), **more)["items"]
    return [item["textEdit"]["newText"] for item in sorted(found, key=lambda item: item["sortText"])]


def changed(lsp, name):
    lsp.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": lsp.uri(name), "type": 2}]})


@pytest.mark.parametrize("text, expected", [
    ("job a for s in rows { run x \\(s.|) }", ["Name", '"Sample ID"', "memory"]),
    ("job a for s in rows {\n  memory number(s.me|\n}", ["Name", '"Sample ID"', "memory"]),
    ('job a for s in rows { env A = s["|"]; run x }', ["Name", "Sample ID", "memory"]),
    ("job a for o in others { name o.|\n run x }", ["other"]),
    ("let l = [s.| for s in rows]", ["Name", '"Sample ID"', "memory", "other"]),
    ("let l = [o.ot|her for o in others]", ["other"]),
    ("job a { attr user.| }", []),
    ('job a { container-command ["|"] }', []),
    ('let t = table("|")', ["o.csv", "s.csv"]),
    ("let l = [x |]", ["for", "and", "or"]),
    ("let l = [x for x |]", ["in"]),
    ("let l = [x for x in rows |]", ["if", "and", "or"]),
])
def test_completion(lsp, text, expected):
    assert offered(lsp, ROWS + text) == expected


def test_a_dot_opens_the_columns_even_of_a_large_sheet(jsl, lsp):
    jsl.write("s.csv", "name,reads,kind\n" + "".join(f"S{n},reads/S{n}.fq,tumour\n" for n in range(40000)))
    text = 'job a for s in table("s.csv") { run x \\(s.|) }'
    assert offered(lsp, text, context={"triggerKind": 2, "triggerCharacter": "."}) == ["name", "reads", "kind"]


def test_a_saved_sheet_is_checked_again(jsl, lsp):
    lsp.open('job a for s in table("s.csv") { memory number(s.memory); run x }\n')
    assert lsp.diagnostics() == []
    jsl.write("s.csv", SHEET.replace("2G", "lots"))
    changed(lsp, "s.csv")
    (in_sheet,) = lsp.diagnostics("s.csv", bool)
    assert in_sheet["range"] == {"start": {"line": 2, "character": 4}, "end": {"line": 2, "character": 8}}
    (echo,) = lsp.diagnostics(until=bool)
    assert "lots" in echo["message"] and lsp.text_in(lsp.texts["job.jsl"], echo["range"]) == 'table("s.csv")'
    jsl.write("s.csv", SHEET)
    changed(lsp, "s.csv")
    lsp.diagnostics(until=lambda found: not found)


@pytest.mark.parametrize("sheet", ["a,b\n1\n", "a,a\n1,2\n", 'a\n"x\n', "a\né\n".encode("latin-1")])
def test_a_bad_sheet_shows_in_the_program_too(jsl, lsp, sheet):
    jsl.write("s.csv", sheet)
    lsp.open('job a for s in table("s.csv") { run x }\n')
    (echo,) = lsp.diagnostics(until=bool)
    assert lsp.text_in(lsp.texts["job.jsl"], echo["range"]) == 'table("s.csv")'


def test_a_new_file_is_found_by_a_glob(jsl, lsp):
    lsp.open('job a for f in glob("reads/*.fq") { run x \\(f) }\n')
    assert "no file matches" in lsp.diagnostics(until=bool)[0]["message"]
    jsl.write("reads/a.fq", "")
    changed(lsp, "reads/a.fq")
    lsp.diagnostics(until=lambda found: not found)


def test_the_variable_of_a_comprehension_is_its_own(lsp):
    text = "let s = 1\nlet l = [s.name for ‸s in rows if s.memory != '']\nlet m = s\n"
    edits = lsp.ask_at_mark("rename", ROWS + text, newName="row")["changes"][lsp.uri("job.jsl")]
    assert lsp.edited(lsp.texts["job.jsl"], edits) == (
        ROWS + "let s = 1\nlet l = [row.name for row in rows if row.memory != '']\nlet m = s\n")
    assert 's = {Name: "b", ' in lsp.ask_at_mark("hover", ROWS + text)["contents"]["value"]
