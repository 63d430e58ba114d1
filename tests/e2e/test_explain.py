"""`jsl explain`, and the examples of docs/reference/diagnostics.md, whose opening comment gives their form."""
import re
import shlex
import textwrap

import pytest
from conftest import ROOT

CODES = dict(re.findall(r'CODE\(\w+,\s*"([\w-]+)",\s*(\w+)', (ROOT / "compiler/base/codes.def").read_text()))
PARTS = re.split(r"^## (.*)\n", (ROOT / "docs/reference/diagnostics.md").read_text(encoding="utf-8"), flags=re.M)
SECTIONS = dict(zip(PARTS[1::2], PARTS[2::2]))
BLOCK = re.compile(r"^([^\n]*)\n\n```\w+\n(.*?)^```$", re.M | re.S)
EXAMPLE = re.compile(r"(Wrong|Right)(?:, saved as ([\w-]+))?(?:, with `jsl (.*)`)?:")
NO_SHORT_EXAMPLE = {
    "too-many-diagnostics",  # takes a thousand mistakes
    "undecided",  # takes a packing that the search cannot settle
    "may-not-fit",  # takes a live scheduler
    "refused",  # likewise
    "bad-plan",  # takes a binary file
    "bad-state",  # takes a file from an earlier run
}


def test_each_code_has_one_section():
    assert sorted(PARTS[1::2]) == sorted(CODES)


@pytest.mark.parametrize("code", sorted(set(CODES) - NO_SHORT_EXAMPLE))
def test_examples(jsl, code):
    kinds = set()
    for label, text in BLOCK.findall(SECTIONS[code]):
        if file := re.fullmatch(r"File `(.*)`:", label):
            jsl.write(file[1], text)
            continue
        example = EXAMPLE.fullmatch(label)
        assert example, f"a block follows `{label}`"
        kind, encoding, command = example.groups()
        kinds.add(kind)
        jsl.write("job.jsl", text.encode(encoding or "utf-8"))
        fails = kind == "Wrong" and CODES[code] == "ERROR"
        said = jsl(*shlex.split(command or "check job.jsl"), status=int(fails)).err
        if kind == "Wrong":
            assert set(re.findall(r"^(?:error|warning)\[(.*?)\]", said, re.M)) == {code}, said
            assert said.endswith(f"`jsl explain {code}`.\n") == fails, said
        else:
            assert said == ""
    assert kinds == {"Wrong", "Right"}


@pytest.mark.parametrize("code", CODES)
def test_prints_the_section_and_no_more(jsl, code):
    title, body = jsl("explain", code).out.split("\n", 1)
    assert title.startswith(f"{CODES[code].lower()}[{code}]: ")
    indented = BLOCK.sub(lambda block: f"{block[1]}\n\n{textwrap.indent(block[2], '    ').rstrip()}", SECTIONS[code])
    assert body == indented.rstrip() + "\n"
    assert len(body.split("\n\n")[0].split()) >= 8, "the reason is missing"


def test_lists_every_code_and_module(jsl):
    modules = [f"std.{path.stem}" for path in ROOT.glob("stdlib/std/*.jsl")]
    listed = re.findall(r"^  (\S+) +\S", jsl("explain").out, re.M)
    assert sorted(listed) == sorted([*CODES, *modules, "prelude", "std"])


@pytest.mark.parametrize("given, meant", [
    ("duraton-unit", "duration-unit"), ("std.pattern", "std.patterns"), ("launcher", "nested-launcher")])
def test_suggests_the_nearest(jsl, given, meant):
    result = jsl("explain", given, status=2)
    assert f"did you mean `{meant}`?" in result.err and not result.out


@pytest.mark.parametrize("words", [["zzzzzz"], [""], ["["], ["syntax", "limit"]])
def test_wrong_calls(jsl, words):
    result = jsl("explain", *words, status=2)
    assert result.err.startswith("jsl explain: ") and not result.out


def test_takes_a_code_as_it_was_shown(jsl):
    assert jsl("explain", "error[no-task]:").out == jsl("explain", "no-task").out


def test_one_pointer_for_many_files(jsl):
    jsl.write("a.jsl", "job a { core; memory 4; duration 5; run a }")
    jsl.write("b.jsl", "job b { }")
    said = jsl("check", "a.jsl", "b.jsl", status=1).err
    assert said.count("jsl explain") == 1 and said.endswith("`jsl explain duration-unit`.\n")
    assert jsl("check", "--json", "a.jsl", status=1).err == ""


def test_library_page_is_current(jsl):
    assert jsl("explain", "std").out == (ROOT / "docs/reference/stdlib.md").read_text(), "run `make docs`"


def test_features_page_is_current(jsl):
    assert jsl("explain", "systems").out == (ROOT / "docs/systems/features.md").read_text(), "run `make docs`"


def test_a_module_is_its_section_of_the_page(jsl):
    section = jsl("explain", "std.patterns").out
    assert f"\n{section}\n## " in jsl("explain", "std").out
    assert "### `template mpi(ranks, nodes = 0, memory = 0B)`\n\nPure MPI" in section
    assert "_share" not in section


def test_every_declaration_is_documented(jsl):
    assert not re.findall(r"^(#+ .*)\n(?:\n#|\Z)", jsl("explain", "std").out, re.M)


@pytest.mark.parametrize("word, form", [("table", "`table(path)`"), ("setup", '`setup "LINE"` or `setup <<TAG`')])
def test_a_function_or_a_setting(jsl, word, form):
    assert jsl("explain", word).out.startswith(form + "\n\n")
