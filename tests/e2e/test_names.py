"""The editor gives a name the meaning that the compiler does. `⟦a⟧` marks a declaration, and `«a»` a use of it."""
import random
import re

import pytest
from test_lsp_navigation import refusal, unmark


def definitions(lsp, texts, offset):
    """Each as its file's name and its offset there."""
    names = {lsp.uri(name): name for name in texts}
    return {(names[each["uri"]], lsp.offset(texts[names[each["uri"]]], each["range"]["start"]))
            for each in lsp.ask("definition", offset) or []}


def open_program(lsp, jsl, texts):
    for name, text in texts.items():
        jsl.write(name, text)
    lsp.open(texts["job.jsl"])


# The use means all the marked declarations. If there is none, the compiler refuses it with that code.
CASES = {
    "a value above its `use`": ("unknown-name", 'let m = «n»\nuse "site.jsl"', {"site.jsl": "let n = 1"}),
    "a template above its `use`": ("unknown-name", '«t»()\nuse "site.jsl"', {"site.jsl": "template t() {}"}),
    "a later `use` is no rival": (None, 'use "a.jsl"\nlet m = «n»\nuse "b.jsl"',
                                  {"a.jsl": "let ⟦n⟧ = 1", "b.jsl": "let n = 2"}),
    "a template in an `if` is not hoisted": ("unknown-name", "«t»()\nif true { template t() {} }", {}),
    "a used template above one's own": (None, 'use "site.jsl"\n«t»()\nif true { template t() {} }',
                                        {"site.jsl": "template ⟦t⟧() {}"}),
    "a template that may not hide": (None, 'use "site.jsl"\nif false { template ⟦t⟧() {} }\njob a { «t»(); run x }',
                                     {"site.jsl": "template ⟦t⟧() { core }"}),
    "a type that may not hide": (None, 'use "site.jsl"\nif false { type ⟦box⟧ }\njob a { «box»; core; run x }',
                                 {"site.jsl": "type ⟦box⟧"}),
    "a call above the value that hides": (None, 'use "site.jsl"\nt()\nlet ⟦n⟧ = 2\ntemplate t() { let m = «n» }',
                                          {"site.jsl": "let ⟦n⟧ = 1"}),
    "a `param` in a job": ("unknown-name", "job a { param n = 1; core «n»; run x }", {}),
    "a `param` in a template": ("unknown-name", "template t() { param n = 1; let m = «n» }\nt()", {}),
    "a template in a job": ("unknown-name", "job a { template t() {}; run x }\njob b { «t»(); run x }", {}),
    "a label on a `via`": ("unknown-label", "subsystem s\njob a { core; via s core as r; via s «r»; run x }", {}),
    "a label on a setting": ("unknown-label", "subsystem s\njob a { core; queue 'q' as r; via s «r»; run x }", {}),
    "a quoted type in a cluster's template": (
        None, "subsystem s\ntype ⟦box⟧\ntemplate t() { via s '«box»' }\ncluster c { box; node { core; t() } }", {}),
}


@pytest.mark.parametrize("code, program, others", CASES.values(), ids=CASES)
def test_a_name_means_what_it_does_to_the_compiler(lsp, jsl, code, program, others):
    files = {name: unmark(marked) for name, marked in {"job.jsl": program, **others}.items()}
    texts = {name: text for name, (text, _) in files.items()}
    open_program(lsp, jsl, texts)
    [use] = [start for start, _, declares in files["job.jsl"][1] if not declares]
    errors = {lsp.offset(texts["job.jsl"], each["range"]["start"]): each["code"]
              for each in lsp.diagnostics() if each["severity"] == 1}
    assert errors[use] == code if code else not errors
    assert definitions(lsp, texts, use) == {
        (name, start) for name, (_, marks) in files.items() for start, _, declares in marks if declares}


def test_a_use_leads_to_the_file_that_it_read(lsp, jsl):
    texts = {"job.jsl": 'use "a/site.jsl"\nuse "b/site.jsl"\nuse "b/../a/site.jsl"\nuse "c/site.jsl"',
             "a/site.jsl": "", "b/site.jsl": ""}
    open_program(lsp, jsl, texts)
    assert definitions(lsp, texts, texts["job.jsl"].index("../a")) == {("a/site.jsl", 0)}
    assert definitions(lsp, texts, texts["job.jsl"].index("c/site")) == set()


@pytest.mark.parametrize("use", ['if true { use "site.jsl" }', 'use "\\(_name).jsl"'])
def test_an_error_in_a_used_file_shows_on_the_use_that_read_it(lsp, jsl, use):
    open_program(lsp, jsl, {"job.jsl": f'let _name = "site"\n{use}', "site.jsl": "let n = missing"})
    assert [(each["code"], each["range"]["start"]["line"]) for each in lsp.diagnostics()] == [("unknown-name", 1)]


@pytest.mark.parametrize("marked, is_offered", [
    ('let m = ‸\nuse "site.jsl"', False), ('use "site.jsl"\nlet m = ‸', True),
    ('job a { core ‸ }\nuse "site.jsl"', True)])
def test_completion_offers_a_used_name_where_it_is_visible(lsp, jsl, marked, is_offered):
    jsl.write("site.jsl", "let cores = 1")
    assert ("cores" in [item["label"] for item in lsp.ask_at_mark("completion", marked)["items"]]) == is_offered


@pytest.mark.parametrize("word", ["job", "batch", "let", "param", "template", "use"])
def test_a_keyword_after_a_stray_brace_declares_nothing(lsp, word):
    lsp.open(f"}}{word} a {{}}")
    assert [each["code"] for each in lsp.diagnostics()] == ["syntax", "unknown-word"]
    assert lsp.ask("documentSymbol") == []


def test_the_name_of_an_embedded_file_is_a_use(lsp):
    lsp.open("job a { let f = 'x'; file f = 'y'; core; run x }")
    assert "unused" not in [each["code"] for each in lsp.diagnostics()]


def test_rename_refuses_what_it_could_not_finish_reading(lsp):
    lets = "".join(f"let v{number} = n\n" for number in range(9000))
    assert "too large" in refusal(lsp, f"let ‸n = 1\ntemplate _never() {{\n{lets}}}", "m")


class Generator:
    """Each value is a number of its own, and each use an index out of range, so the compiler says what it got."""

    def __init__(self, seed):
        self.random, self.number, self.has_branches = random.Random(seed), 100, seed % 2

    def fresh(self):
        self.number += 1
        return self.number

    def name(self):
        return self.random.choice("abc")

    def block(self, kinds, depth):
        return "\n".join(self.statement(kinds, depth + 1) for _ in range(self.random.randint(1, 4)))

    def statement(self, kinds, depth):
        kind = self.random.choice(["let", "read", "read"] + (kinds + ["if"] * self.has_branches) * (depth < 4))
        if kind == "let":
            return f"let {self.name()} = {self.fresh()}"
        if kind == "read":
            return f"let _{self.fresh()} = [0][{self.name()}]"
        if kind == "if":
            otherwise = f" else {{ {self.block(kinds, depth)} }}" * self.random.randint(0, 1)
            return f"if {self.random.choice(['true', 'false'])} {{ {self.block(kinds, depth)} }}{otherwise}"
        if kind in ("job", "batch"):
            sweep = f" for {self.name()} in [{self.fresh()}]" * self.random.randint(0, 1)
            return f"{kind} j{self.fresh()}{sweep} {{ {self.block(['job'] if kind == 'batch' else IN_JOB, depth)} }}"
        return f"node {{ {self.block(kinds, depth)} }}" if kind == "node" else kind

    def files(self):
        lines = [self.statement(["job", "job", "batch"], 0) for _ in range(8)]
        for line in ['use "site.jsl"', f"template t({self.name()} = {self.fresh()}) {{ {self.block(['node'], 1)} }}"]:
            lines.insert(self.random.randint(0, len(lines)), line)
        return {"job.jsl": "\n".join(lines), "far.jsl": f"let {self.name()} = {self.fresh()}",
                "site.jsl": f'use "far.jsl"\nlet {self.name()} = {self.fresh()}'}


IN_JOB = ["node", "t()"]


def test_generated_programs(lsp, jsl):
    known = unknown = 0
    for seed in range(120):
        generator = Generator(seed)
        texts = generator.files()
        declared = {found[1]: (name, found.start()) for name, text in texts.items()
                    for found in re.finditer(r"\b[abc] (?:= |in \[)(\d+)", text)}
        open_program(lsp, jsl, texts)
        for each in lsp.diagnostics():
            use = lsp.offset(texts["job.jsl"], each["range"]["start"])
            if got := re.match(r"index (\d+) is outside", each["message"]):
                known += 1
                assert declared[got[1]] in definitions(lsp, texts, use), (seed, each)
            elif each["code"] == "unknown-name" and not generator.has_branches:
                unknown += 1
                assert not definitions(lsp, texts, use), (seed, each)
    assert known > 200 and unknown > 100
