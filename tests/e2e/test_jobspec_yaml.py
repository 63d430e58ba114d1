"""YAML jobspecs: how they are told from programs, what their scalars and aliases mean, and what is refused."""
import json

import pytest
import yaml

HEAD = """\
version: 2
resources:
  - type: slot
    count: 2
    label: task
    with: [{type: core, count: 1}]
tasks:
  - command: [app]
    slot: task
    count: {per_slot: 1}
"""
TEXT = HEAD + "attributes:\n  system: {duration: 60}\n"
VALUE = yaml.safe_load(TEXT)


def with_user(text):
    return HEAD + "attributes:\n  user:\n" + "".join(f"    {line}\n" for line in text.splitlines())


def user_of(jsl, text):
    return jsl.build(with_user(text))[0]["attributes"]["user"]


@pytest.mark.parametrize(("text", "count"), [
    ("\ufeff" + TEXT.replace("\n", "\r\n"), 1),
    ("# a job\n\n%YAML 1.1\n---\n" + TEXT + "...\n", 1),
    (f"---\n{TEXT}---\n# nothing\n---\n{TEXT}---\n", 2),
    (TEXT.replace(": ", ":\t").rstrip(), 1),
    (TEXT.replace("version:", '"version" :'), 1),
    ("<<: {version: 2}\n" + TEXT.replace("version: 2\n", ""), 1),
    (yaml.safe_dump(VALUE), 1),
    (yaml.safe_dump([VALUE, VALUE]), 2),
    (yaml.safe_dump(VALUE, default_flow_style=True), 1),
    (yaml.safe_dump(VALUE, canonical=True), 1),
    (json.dumps(VALUE).replace('"tasks"', "tasks"), 1),
    ("# a job\n" + json.dumps(VALUE), 1),
    (f"{json.dumps(VALUE)}\n---\n{json.dumps(VALUE)}", 2),
    (repr(VALUE), 1),
], ids=["windows", "directive", "documents", "tabs", "quoted", "merged", "sorted", "list", "flow", "canonical",
        "mixed", "commented", "json-documents", "python"])
def test_layouts(jsl, text, count):
    assert jsl.build(text) == jsl.build(json.dumps(VALUE)) * count


@pytest.mark.parametrize("program", [
    "use: std.power\njob a { run x }\n",
    "job: a {\n  run x\n}\n",
    "TODO: more nodes\njob a { run x }\n",
    "---\njob a { run x }\n",
    "job a:\n  run x\n",
    "job a {\nscript <<END\nversion: 1\nEND\n",
])
def test_a_program_with_a_slip_is_still_a_program(jsl, program):
    codes = {found["code"] for found in jsl.check(program)}
    assert codes and not codes & {"bad-yaml", "bad-jobspec", "wrong-format"}


def test_scalars_mean_what_they_mean_to_flux(jsl):
    spellings = """true Yes off y null ~ NULL nil 0 -7 +7 1_000 010 08 0x10 0b11 0o7 1:30:00 1:60 3600. .5 -.5 1.5e+3
        1e3 1.5e3 1:30.5 -9223372036854775808 1.2.3 '7' "true" 2+ 2-8:2 0x""".split()
    spellings += ["", "!!str 7", "!!int '7'", "!!float 1e3", "!!bool yes", "!!null ''", r'"\u00e9\t"']
    text = "".join(f"k{i}: {spelling}\n" for i, spelling in enumerate(spellings))
    text += "literal: |\n  a\n   b\n\nfolded: >-\n  a\n  b\nkept: |+\n  a\n\nend: 1\n"
    expected, found = yaml.safe_load(text), user_of(jsl, text)
    assert found == expected
    assert [key for key in expected if isinstance(found[key], bool) != isinstance(expected[key], bool)] == []


def test_keys_and_dates_stay_text(jsl):
    assert user_of(jsl, "on: 2027-01-05\n010: x") == {"on": "2027-01-05", "010": "x"}


def test_aliases_and_merges(jsl):
    text = "a: &a {x: 1, y: [&n 2]}\nb: &b {x: 3, z: *n}\nc: {y: 0, <<: [*a, *b]}\n"
    text += "d: {<<: *b, x: 4}\ne: *a\nf: {'<<': 1}"
    assert user_of(jsl, text) == yaml.safe_load(text)


@pytest.mark.parametrize(("text", "line", "column", "said"), [
    ("a: 1\na: 2", 14, 5, "`a` is given twice"),
    ("é€😀: [1, *b]", 13, 14, "`*b` names no value"),
    ("a: &a [*a]", 13, 12, "`*a` names no value"),
    ("a: !secret x", 13, 8, "cannot be read as `!secret`"),
    ("a: !!int x", 13, 8, "cannot be read as `!!int`"),
    ("a: !!set {x}", 13, 8, "no use for the tag"),
    ("a: .inf", 13, 8, "cannot hold this number"),
    ("a: 9223372036854775808", 13, 8, "cannot hold this number"),
    (r'a: "x\0"', 13, 8, "cannot hold"),
    ("a: {{walltime}}", 13, 9, "placeholder"),
    ("<<: 1", 13, 9, "merges a mapping"),
    ("a:\n\tb: 1", 14, 5, "indent with spaces"),
    ("a:\xa01\nb: 2", 14, 6, "no-break space"),
    ("a: b: c", 13, 9, "not YAML"),
    ("a: x\x01", 13, 9, "control characters"),
])
@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_faults_are_placed(jsl, text, line, column, said, ending):
    (found,) = jsl.check(with_user(text).replace("\n", ending))
    assert (found["code"], found["line"], found["column"]) == ("bad-yaml", line, column)
    assert said in json.dumps(found)


def test_a_rule_is_placed_after_wide_characters(jsl):
    (found,) = jsl.check("\ufeff# é€😀\n" + TEXT.replace("[app]", "[é€😀, 60]"))
    assert (found["line"], found["column"]) == (9, 20)
    assert found["message"] == "`tasks[0].command[1]` must be a string, not a whole number"
    assert "put it in quotes" in json.dumps(found)


@pytest.mark.parametrize(("content", "said"), [
    (TEXT.encode("utf-16"), "UTF-16"),
    (TEXT.replace("app", "café").encode("latin-1"), "Latin-1"),
    ("name: ci\non: push\n", "no jobspec"),
])
def test_other_content_is_named(jsl, content, said):
    (found,) = jsl.check(content)
    assert said in found["message"]


def doubling(first, levels, form):
    return f"k0: &k0 {first}\n" + "".join(f"k{i + 1}: &k{i + 1} {form.replace('@', f'*k{i}')}\n" for i in range(levels))


@pytest.mark.parametrize(("text", "said"), [
    (doubling("[]", 80, "[@, @]"), "2^24"),
    (doubling("{a: 1}", 80, "{<<: [@, @]}"), "2^24"),
    (doubling("x" * 100000, 14, "[@, @]"), "256 MiB"),
    (doubling("x", 2000, "[@]"), "limit of 256"),
    ("a: " + "[" * 257 + "1" + "]" * 257, "limit of 256"),
    ("a: " + "[" * 100000, "limit of 256"),
], ids=["lists", "merges", "text", "chain", "deep", "deeper"])
def test_limits(jsl, text, said):
    (found,) = jsl.check(with_user(text))
    assert found["code"] == "limit" and said in found["message"]
