"""Following and renaming names, outlines, folds and colours. `⟦a⟧` marks a declaration, and `«a»` a use of it."""
import json
import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest
from lsp_client import LspError

EXAMPLES = Path(__file__).resolve().parents[2] / "docs/examples"
ALL = {"context": {"includeDeclaration": True}}


def unmark(marked):
    """The text, and the start, end and whether it declares of each marked name."""
    text, marks = "", []
    for plain, opener, name in re.findall(r"([^⟦«]*)(?:([⟦«])([^⟧»]*)[⟧»])?", marked):
        text += plain + name
        if opener:
            marks.append((len(text) - len(name), len(text), opener == "⟦"))
    return text, marks


def spans(lsp, text, found):
    return sorted((lsp.offset(text, each["range"]["start"]), lsp.offset(text, each["range"]["end"])) for each in found)


def refusal(lsp, marked, new_name):
    with pytest.raises(LspError) as refused:
        lsp.ask_at_mark("rename", marked, newName=new_name)
    assert refused.value.code == -32803
    return refused.value.message


MEANINGS = {
    "let": 'let ⟦n⟧ = 2\njob n { core «n»; env n = "😀\\(«n» + 1)"; run n é\\(«n») }',
    "param after its use": "job a { core «n»; run x }\nparam ⟦n⟧ = 2",
    "shadowed": "let ⟦n⟧ = 2\njob a { env A = «n»; let n = «n» + 1; core n }\njob b { core «n» }",
    "shadowing": "let n = 2\njob a { node { let ⟦n⟧ = n; core «n» }; tasks n }",
    "let outlives if": "job a { if true { let ⟦n⟧ = 1 } else if false { let ⟦n⟧ = 2 } else { let ⟦n⟧ = 3 }; core «n» }",
    "both branches hide": "let ⟦n⟧ = 1\njob a { if true { let n = 1 } else { env A = «n»; let n = 2 }; core n }",
    "one branch may hide": "let ⟦n⟧ = 1\njob a { if false { let ⟦n⟧ = 2 }; core «n» }",
    "parameter": "let n = 1\ntemplate t(⟦n⟧ = n, m = «n») { core «n» }\njob a { t(«n» = n) }",
    "a template sees no caller": "let ⟦n⟧ = 1\ntemplate t() { core «n» }\njob a { let n = 2; t() }",
    "sweep variable": "job s for ⟦t⟧ in 1..2, u in 1..«t» { core «t» }\njob b { let t = 1; after s(u = 1, «t» = t) }",
    "nested job sees the batch": "batch b { let ⟦n⟧ = 1; job a { core «n» } }",
    "bare words": "let ⟦slurm⟧ = 1\njob a { option slurm '-x'; unset slurm; attr user.slurm = «slurm»"
                  "; gpu where slurm == «slurm» }",
    "unlimited": "let ⟦unlimited⟧ = 1\njob a { duration unlimited; core «unlimited» }",
    "a file's name": "let ⟦f⟧ = 'x'\njob a { file «f» = «f»; script «f» }",
    "template": "«t»()\ntemplate ⟦t⟧() { job t { run x } }\ntemplate never() { if false { «t»() } }",
    "type": "type ⟦box⟧\ntype lid { within node, «box» }\nsubsystem s\njob box { «box» { slot { core } }\n"
            "tasks 1 per «box»; via s «box» }\ncluster c { «box» 2 }",
    "a type hides a setting": "type ⟦queue⟧\njob a { «queue» 2 }",
    "subsystem": "subsystem ⟦s⟧ { flow }\ntype s { subsystem «s» }\njob a { node { via «s» s } }",
    "job": 'job b { after any «a», «a»(1), «a».1, "a" }\njob ⟦a⟧ for i in 1..2 { run a }\ndefaults { after «a» }',
    "job in a batch": "job a {}\nbatch b { after a; job ⟦a⟧ {}; job c { after ready «a» } }\nbatch d { job a {} }",
    "job through a template": "template t() { after «a» }\njob a {}\nbatch b { job ⟦a⟧ {}; job c { t() } }",
    "job from a template": "template t() { job ⟦a⟧ {} }\nt()\njob b { after «a» }",
    "job in each branch": "if true { job ⟦a⟧ {} } else { job ⟦a⟧ {} }\njob b { after «a» }",
    "label": "subsystem s\njob a { via s «r»; gpu as \"⟦r⟧\"; via s '«r»' }\njob b { gpu as r; via s r }",
    "a label hides a type": "subsystem s\njob a { gpu as ⟦core⟧; core { via s «core» } }",
    "label through a template": "subsystem s\ntemplate t() { via s «r» }\njob a { gpu as ⟦r⟧; t() }\n"
                                "job b { gpu as ⟦r⟧; t() }\njob c { gpu as r }",
    "label in a cluster": "subsystem s\ncluster c { gpu as ⟦r⟧; node { via s «r» } }",
    "reservation": "let r = 1\njob r { within «r» }\nreservation ⟦r⟧ { node r }",
    "cluster": "use std.topology\ncluster ⟦c⟧ { node }\nlet c = 1\ntemplate t() { cluster c { node } }",
    "mistakes": "let ⟦n⟧ = )\njob a for { memroy «n»\n node { core «n»",
}


@pytest.mark.parametrize("encoding, line_end", [("utf-16", "\r\n"), ("utf-8", "\r\n"), ("utf-16", "\n")])
def test_each_name_leads_to_all_that_mean_the_same(start_lsp, encoding, line_end):
    lsp = start_lsp().initialize(encoding)
    for case, marked in MEANINGS.items():
        text, marks = unmark(("let face = '😀'; " + marked).replace("\n", line_end))
        everywhere = [mark[:2] for mark in marks]
        lsp.open(text)
        for start, end, _ in marks:
            assert spans(lsp, text, lsp.ask("definition", start)) == [mark[:2] for mark in marks if mark[2]], case
            assert spans(lsp, text, lsp.ask("references", end, **ALL)) == everywhere, case
            uses = lsp.ask("references", start, context={"includeDeclaration": False})
            assert spans(lsp, text, uses) == [mark[:2] for mark in marks if not mark[2]], case
            highlights = lsp.ask("documentHighlight", start)
            assert spans(lsp, text, highlights) == everywhere, case
            assert [each["kind"] for each in highlights] == [3 if mark[2] else 2 for mark in marks], case
            assert spans(lsp, text, [{"range": lsp.ask("prepareRename", start)}]) == [(start, end)], case
        if case != "unlimited":
            edits = lsp.ask("rename", marks[0][0], newName="fresh")["changes"]
            assert spans(lsp, text, edits[lsp.uri("job.jsl")]) == everywhere, case


@pytest.mark.parametrize("marked", [
    "job a { dur‸ation 1h }", "job a { core ‸n }", "let a = ‸b\nlet b = 1", "# a ‸b", "‸"])
def test_what_nothing_declares_has_no_definition(lsp, marked):
    assert lsp.ask_at_mark("definition", marked) is None


@pytest.mark.parametrize("marked, line", [
    ("job a { ‸core }", "type core"), ("use std.patterns\njob a { ‸mpi(2) }", "template mpi"),
    ("use std.patterns\njob a { mpi(‸ranks = 2) }", "template mpi(ranks"), ("use std.po‸wer", ""),
    ("use std.power\njob a { via ‸power pdu }", "subsystem power")])
def test_definition_in_the_standard_library(lsp, marked, line):
    [found] = lsp.ask_at_mark("definition", marked)
    text = Path(unquote(found["uri"].removeprefix("file://"))).read_text()
    assert text[:lsp.offset(text, found["range"]["end"])].split("\n")[-1] == line


@pytest.mark.parametrize("marked, path", [
    ('use "lib/‸site.jsl"', "lib/site.jsl"), ("job a { script 'lib/‸go.sh' }", "lib/go.sh"),
    ('job a { file "x" from "‸lib/go.sh" }', "lib/go.sh")])
def test_definition_of_a_path_is_the_file(lsp, jsl, marked, path):
    jsl.write(path, "# nothing\n")
    start = {"line": 0, "character": 0}
    assert lsp.ask_at_mark("definition", marked) == [{"uri": lsp.uri(path), "range": {"start": start, "end": start}}]


WORKSPACES = {
    "value": {"lib/site.jsl": "# 😀\r\nlet ⟦n⟧ = 1\r\n", "a.jsl": 'use "lib/site.jsl"\nlet m = «n»',
              "lib/b.jsl": 'use "../lib/site.jsl"\nlet m = «n»\nlet n = 2\njob b { core n }',
              "far.jsl": 'use "a.jsl"\njob c { core n }', "other.jsl": "let n = 1"},
    "parameter": {"site.jsl": "template t(⟦n⟧) { core «n» }", "a.jsl": 'use "site.jsl"\njob a { t(«n» = 1) }',
                  "b.jsl": 'use "site.jsl"\njob b { t(«n» = 2) }'},
    "job": {"site.jsl": "job ⟦a⟧ {}", "a.jsl": 'use "site.jsl"', "b.jsl": 'use "a.jsl"\njob b { after «a» }'},
    "label": {"site.jsl": "subsystem s\ntemplate t() { gpu as ⟦r⟧ }",
              "a.jsl": 'use "site.jsl"\njob a { t(); via s «r» }', "b.jsl": 'use "site.jsl"\njob b { gpu as r }'},
    "jobs that one template waits for": {
        "site.jsl": "template t() { after «a» }\njob ⟦a⟧ {}",
        "a.jsl": 'use "site.jsl"\nbatch b { job ⟦a⟧ {}; job c { t() } }',
        "b.jsl": 'use "site.jsl"\nbatch b { job ⟦a⟧ {}; job c { t() }; job d { after «a» } }'},
}


@pytest.mark.parametrize("files", WORKSPACES.values(), ids=WORKSPACES)
def test_rename_reaches_files_that_are_not_open(lsp, jsl, files):
    for name, marked in files.items():
        jsl.write(name, unmark(marked)[0])
    wanted = {name: re.sub("[⟦«].*?[⟧»]", "fresh", marked) for name, marked in files.items()}
    for name, marked in files.items():
        text, marks = unmark(marked)
        lsp.open(text, name)
        for start, _, _ in marks:
            changes = lsp.ask("rename", start, name, newName="fresh")["changes"]
            for each in files:
                assert lsp.edited(unmark(files[each])[0], changes.get(lsp.uri(each), [])) == wanted[each]
        lsp.close(name)


def test_references_read_unsaved_text(lsp, jsl):
    jsl.write("site.jsl", "let n = 1")
    jsl.write("a.jsl", "")
    lsp.open('use "site.jsl"\nlet m = n', "a.jsl")
    found = lsp.ask_at_mark("references", "\n\nlet ‸n = 1", "site.jsl", **ALL)
    assert [(each["uri"], each["range"]["start"]["line"]) for each in found] == [
        (lsp.uri("site.jsl"), 2), (lsp.uri("a.jsl"), 1)]


@pytest.mark.parametrize("marked, new_name, message", [
    *(("let ‸n = 1", bad, "is not a name") for bad in ["", "2x", "a b", "n-1", "é", "a.b", " a", "a\n", "#a", "'a'"]),
    ("let ‸n = 1", "where", "`where` is a reserved word"),
    ("template ‸t() {}", "run", "reserved word at the start of a statement, where a template stands"),
    ("type ‸t", "defaults", "reserved word at the start of a statement, where a type stands"),
    ("job a { ‸core }", "cpu", "`core` belongs to the standard library"),
    ("use std.patterns\njob a { mpi(‸ranks = 1) }", "n", "`ranks` belongs to the standard library"),
    ("use ‸std.power", "x", "is a file or a module"),
    ("job a { ‸duration 1h }", "x", "there is no name here"),
    ("job a { core ‸n }", "x", "`n` is not declared"),
    ("let ‸n = 1\nlet m = 2", "m", "`m` is already declared at job.jsl:2"),
    ("let m = 1\nlet ‸n = 2", "m", "`m` is already declared at job.jsl:1"),
    ("template t(‸a, b) {}", "b", "`b` is already declared"),
    ("job ‸a {}\njob b {}", "b", "`b` is already declared at job.jsl:2"),
    ("job a { gpu as ‸x; core as y }", "y", "`y` is already declared"),
    ("type ‸t", "node", "`node` is already declared at <prelude>"),
    ("let ‸n = 1\njob a { let m = 2\n core n }", "m", "would change what `n` means at job.jsl:3"),
    ("let m = 1\njob a { let ‸n = 2\n core m }", "m", "would change what `m` means at job.jsl:3"),
    ("type ‸t\njob a { queue 'x' }", "queue", "would change what `queue` means at job.jsl:2"),
    ("let ‸n = 1h\njob a { duration n }", "unlimited", "would change what `n` means"),
    ("subsystem s\njob a { gpu as ‸x; via s node }", "node", "would change what `node` means"),
    ("use std.patterns\ntemplate ‸t() {}\njob a { mpi(1) }", "mpi", "would change what `mpi` means"),
    ("let ‸n = 1\njob a {\n core n +\n}", "m", "syntax error at job.jsl:3"),
])
def test_rename_refuses(lsp, marked, new_name, message):
    assert message in refusal(lsp, marked, new_name)


def test_rename_refuses_a_capture_in_another_file(lsp, jsl):
    jsl.write("user.jsl", 'use "job.jsl"\nlet m = 2\njob a { core n }')
    assert "would change what `n` means at user.jsl:3" in refusal(lsp, "let ‸n = 1", "m")


@pytest.mark.parametrize("marked, new_name", [
    ("let ‸n = 1\njob m { let m = 2; core m }", "m"), ("let ‸n = 1", "run"), ("let ‸n = 1", "n"), ("job ‸a {}", "a-b")])
def test_rename_allows_what_changes_no_meaning(lsp, marked, new_name):
    [edit] = lsp.ask_at_mark("rename", marked, newName=new_name)["changes"][lsp.uri("job.jsl")]
    assert edit["newText"] == new_name


def declarations(symbols):
    for symbol in symbols:
        yield symbol
        yield from declarations(symbol["children"])


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.jsl")))
def test_renaming_changes_only_the_name_in_the_output(lsp, jsl, name):
    shutil.copytree(EXAMPLES, jsl.folder, dirs_exist_ok=True)
    texts = {path.name: path.read_text() for path in EXAMPLES.glob("*.jsl")}
    program = "site-job.jsl" if name == "site.jsl" else name
    before = jsl("build", program).objects
    lsp.open(texts[name], name)
    symbols = list(declarations(lsp.ask("documentSymbol", name=name)))
    assert symbols and before
    for symbol in symbols:
        offset = lsp.offset(texts[name], symbol["selectionRange"]["start"])
        changes = lsp.ask("rename", offset, name, newName="zq9zq")["changes"]
        touched = [each for each in texts if lsp.uri(each) in changes]
        assert name in touched
        for each in touched:
            jsl.write(each, lsp.edited(texts[each], changes[lsp.uri(each)]))
        after = jsl("build", program).out.replace("zq9zq", symbol["name"])
        assert [json.loads(line) for line in after.splitlines()] == before, symbol["name"]
        for each in touched:
            jsl.write(each, texts[each])


OUTLINED = """param n = 2
template gpus(count = 1) { gpu count as cards }
batch outer {
  let face = "😀"; job inner for seed in 1..n { run x }
}
type box
"""


def test_nested_outline(lsp):
    def shape(symbols):
        assert all(lsp.text_in(OUTLINED, each["selectionRange"]) == each["name"] for each in symbols)
        return [(lsp.text_in(OUTLINED, each["range"]), each["kind"], each.get("detail"), *shape(each["children"]))
                for each in symbols]
    lsp.open(OUTLINED)
    lines = OUTLINED.splitlines()
    assert shape(lsp.ask("documentSymbol")) == [
        (lines[0], 13, "param"),
        (lines[1], 12, "template", ("count = 1", 13, None), ("gpu count as cards", 8, "gpu")),
        ("\n".join(lines[2:5]), 5, "batch", ('let face = "😀"', 13, "let"),
         ("job inner for seed in 1..n { run x }", 5, "job", ("seed in 1..n", 13, None))),
        (lines[5], 23, "type")]


def test_flat_outline(start_lsp):
    lsp = start_lsp().initialize(capabilities={})
    lsp.open(OUTLINED)
    found = lsp.ask("documentSymbol")
    assert [(each["name"], each.get("containerName")) for each in found] == [
        ("n", None), ("gpus", None), ("count", "gpus"), ("cards", "gpus"), ("outer", None), ("face", "outer"),
        ("inner", "outer"), ("seed", "inner"), ("box", None)]
    assert lsp.text_in(OUTLINED, found[0]["location"]["range"]) == "param n = 2"


def test_workspace_symbols(lsp, jsl):
    def names(query):
        return sorted(each["name"] for each in lsp.request("workspace/symbol", {"query": query}))
    jsl.write("deep/site.jsl", OUTLINED)
    lsp.open("job other {}")
    assert names("") == ["box", "cards", "gpus", "inner", "n", "other", "outer"]
    assert names("OtR") == ["other", "outer"]
    [found] = lsp.request("workspace/symbol", {"query": "inner"})
    assert found["location"]["uri"] == lsp.uri("deep/site.jsl")
    assert lsp.text_in(OUTLINED, found["location"]["range"]) == "inner"


FOLDED = """# One
# Two
use std.power
use std.io
let sizes = [
  1,  # not
  2,  # a run
]
job a {
  if true {
    core 1
  } else {
    core max(1,
             2)
  }
  script <<END
    # {
    true
  END
}
job b { run x }
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_folding(lsp, line_end):
    lsp.open(FOLDED.replace("\n", line_end))
    assert [tuple(each.values()) for each in lsp.ask("foldingRange")] == [
        (0, 1, "comment"), (2, 3, "imports"), (4, 6), (8, 18), (9, 10), (11, 13), (12, 13), (15, 17)]


def colours(lsp, text, answer):
    """Fails if a token overlaps another or leaves its line."""
    legend, data = lsp.capabilities["semanticTokensProvider"]["legend"], answer["data"]
    found, line, column, done = [], 0, 0, 0
    for lines, columns, length, kind, marks in (data[at:at + 5] for at in range(0, len(data), 5)):
        line, column = line + lines, columns + (0 if lines else column)
        start, end = (lsp.offset(text, {"line": line, "character": at}) for at in (column, column + length))
        assert done <= start < end
        done = end
        modifiers = [name for bit, name in enumerate(legend["tokenModifiers"]) if marks >> bit & 1]
        found.append(":".join([text[start:end], legend["tokenTypes"][kind], *modifiers]))
    return found


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
def test_semantic_tokens(start_lsp, encoding):
    lsp = start_lsp().initialize(encoding)
    text = ('let n = 2 # é\r\njob a for i in [n] {\r\n  env A = "😀\\(max(i))"; gpu as g\r\n'
            "  script <<END\r\n    let x\r\n  END\r\n}\r\ntype t")
    lsp.open(text)
    third = ["env:property:defaultLibrary", "A:property", '":string', "😀:string", "max:function:defaultLibrary",
             "i:parameter", '":string', "gpu:type:defaultLibrary", "as:keyword", "g:enumMember:declaration"]
    assert colours(lsp, text, lsp.ask("semanticTokens/full")) == [
        "let:keyword", "n:variable:declaration", "2:number", "# é:comment", "job:keyword", "a:class:declaration",
        "for:keyword", "i:parameter:declaration", "in:keyword", "n:variable", *third,
        "script:property:defaultLibrary", "type:keyword", "t:type:declaration"]
    line = {"start": {"line": 2, "character": 0}, "end": {"line": 3, "character": 0}}
    assert colours(lsp, text, lsp.ask("semanticTokens/range", range=line)) == third


def test_half_typed_text_gets_well_formed_answers(lsp):
    for whole in [*(unmark(marked)[0] for marked in MEANINGS.values()), FOLDED]:
        lsp.open("")
        for at, character in enumerate(whole):
            lsp.change(at, at, character)
            text = whole[:at + 1]
            colours(lsp, text, lsp.ask("semanticTokens/full"))
            assert all(fold["startLine"] < fold["endLine"] <= text.count("\n") for fold in lsp.ask("foldingRange"))
            for symbol in declarations(lsp.ask("documentSymbol")):
                [(start, end)] = spans(lsp, text, [symbol])
                [(name_start, name_end)] = spans(lsp, text, [{"range": symbol["selectionRange"]}])
                assert start <= name_start < name_end <= end, text
            uses = lsp.ask("references", at, context={"includeDeclaration": False}) or []
            assert len({text[start:end] for start, end in spans(lsp, text, uses)}) < 2


def test_templates_that_recur_or_multiply(lsp):
    doubling = "".join(f"template t{i}() {{ batch a {{ t{i + 1}() }}; batch b {{ t{i + 1}() }} }}\n" for i in range(60))
    marked = "job z { after ‸y }\njob y {}\ntemplate r() { r(); batch c { r() } }\n" + doubling
    assert [each["range"]["start"] for each in lsp.ask_at_mark("definition", marked)] == [{"line": 1, "character": 4}]
