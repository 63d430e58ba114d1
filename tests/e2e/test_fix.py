"""`jsl check --fix`, and an audit of every fix that the documented mistakes and tests/cases draw."""
import json
import os
import re
import shutil

import pytest
from test_cases import CASES, Case
from test_explain import BLOCK, SECTIONS

SYNTAX = {"syntax", "unclosed", "stray-character", "bad-escape", "bad-yaml", "bad-json"}


@pytest.mark.parametrize("wrong, right", [
    ("job a { memroy 4GiB; cor 2; duration 30; run a }", "job a { memory 4GiB; core 2; duration 30m; run a }"),
    ("job a { duraton 30; run a }", "job a { duration 30m; run a }"),
    ("job a { rack { node { power 1kW } }; pdu; run a }",
     "use std.power\nuse std.topology\njob a { rack { node { power 1kW } }; pdu; run a }"),
    ("job a for i in 1..3 { cor i; after bb1; run a }\njob bb { run b }",
     "job a for i in 1..3 { core i; after bb; run a }\njob bb { run b }"),
    ('let out = "é"\njob a { env A = "🙂$out/${out}"; run a }',
     'let out = "é"\njob a { env A = "🙂\\(out)/\\(out)"; run a }'),
    ("job a {\n  let spare = 1\n  run a\n}\n", "job a {\n  run a\n}\n"),
    ("job a { slot { core }; gpu 2 as g; run a }", "job a { slot { core }; gpu 2 as g per node; run a }"),
    ("job a { run a }\n", "job a { run a }\n"),
])
def test_fixes(jsl, wrong, right):
    result = jsl("check", "--fix", "-", stdin=wrong)
    assert result.out == right
    assert all(": fixed[" in line for line in result.err.splitlines()) and bool(result.err) == (wrong != right)


@pytest.mark.parametrize("source", [
    "job a for t in [1h, 0s] { duration t; run a }",
    'job a for s in ["TERM", "USR3"] { duration 1h; signal s, 1m; run a }',
    "template m() { memory 4GiB }\njob a { m(); slot { core }; run a }\njob b { m(); core; run b }",
    "use std.rabbit\ntemplate t() { node { via storage near1 } }\n"
    "job a { t(); rabbit as near2; run a }\njob b { t(); rabbit as near1; rabbit as near2; run b }",
    "job a for i in 1..2 { if i == 1 { let size1 = 1; gpu size1 } else { let size2 = 2; gpu size2 }\n"
    "  core size1; run a }",
    'job a { env A = "$HOME"; run a }',
    'job a { let out = 1; env A = "${out:-x}"; run a }',
    "job a {\n  let out = 1\n  run echo out\n}\n",
    "job a {\n  # Why.\n  let spare = 1\n  run a\n}\n",
    "let exported = 1\njob a { run a }\n",
    "job a { core; memory 32; run a }",
])
def test_leaves_what_would_be_a_guess(jsl, source):
    result = jsl("check", "--fix", "-", stdin=source, status=None)
    assert result.out == source and re.match(r"(error|warning)\[", result.err)


def test_rewrites_the_file_and_reports_the_rest(jsl):
    path = jsl.write("a.jsl", "\ufeffjob a {\r\n  rack { node }\r\n  duraton 5\r\n  after nothing\r\n  run a\r\n}\r\n")
    path.chmod(0o640)
    (jsl.folder / "link.jsl").symlink_to("a.jsl")
    result = jsl("check", "--fix", "--json", "link.jsl", status=1)
    assert path.read_bytes().decode() == (
        "\ufeffuse std.topology\r\njob a {\r\n  rack { node }\r\n  duration 5m\r\n  after nothing\r\n  run a\r\n}\r\n")
    assert [(found["code"], found["line"]) for found in result.objects] == [("unknown-job", 5)]
    assert re.findall(r"^link.jsl:(\d+:\d+): fixed\[(.*?)\].*: (.*)", result.err, re.M) == [
        ("1:1", "unknown-word", r'added "use std.topology\u{d}\n"'),
        ("4:3", "unknown-word", '"duraton" is now "duration"'), ("4:13", "duration-unit", 'added "m"')]
    assert path.stat().st_mode & 0o777 == 0o640 and sorted(os.listdir(jsl.folder)) == ["a.jsl", "link.jsl"]


def test_changes_only_the_files_named(jsl):
    library = jsl.write("site.jsl", "templat small() { cor 2 }\n")
    program = jsl.write("a.jsl", 'use "site.jsl"\njob a { smal(); run a }\n')
    before = program.stat().st_ino
    jsl("check", "--fix", "a.jsl", status=1)
    assert library.read_text() == "templat small() { cor 2 }\n" and program.stat().st_ino == before


def test_a_later_file_uncovers_a_mistake_in_an_earlier_one(jsl):
    jsl.write("site.jsl", "use std.topolog\nlet cores = 2\n")
    program = jsl.write("a.jsl", 'use "site.jsl"\njob a { core coress; run a }\n')
    jsl("check", "--fix", "a.jsl", "site.jsl")
    assert "core cores;" in program.read_text()


def test_more_mistakes_than_one_run_shows(jsl):
    source = "".join(f"job j{i} {{ cor 2; run a }}\n" for i in range(2500))
    assert jsl("check", "--fix", "-", stdin=source).out == source.replace("cor", "core")


@pytest.mark.parametrize("flags", [[], ["--yaml"]])
def test_jobspecs(jsl, flags):
    right = jsl("build", *flags, "-", stdin="job a { core 2 exclusive; run a }").out
    mended = jsl("check", "--fix", "-", stdin=right.replace("exclusive", "exclusiv")).out
    assert jsl.build(mended) == jsl.build(right)


def test_wrong_calls(jsl):
    assert "standard output" in jsl("check", "--fix", "--json", "-", status=2).err
    assert jsl("check", "--fix", "absent.jsl", status=2).err.count("cannot read") == 1
    said = jsl("check", "--fix", "/dev/stdin", stdin="job a { cor; run a }", status=2).err
    assert "cannot rewrite" in said and "fixed[" not in said and "unknown-word" in said


def applied(text, fix):
    starts = [0] + [end.end() for end in re.finditer("\n", text)]
    start, end = starts[fix["line"] - 1] + fix["column"] - 1, starts[fix["end_line"] - 1] + fix["end_column"] - 1
    return text[:start] + fix["replacement"] + text[end:]


def audit(jsl, text):
    """Each fix alone removes its diagnostic and adds no syntax error; together they settle. Returns their number."""
    def check(source):
        jsl.write("job.jsl", source)
        return jsl("check", "--json", "job.jsl", status=None).objects

    def like(found, diagnostics):
        return sum(all(one.get(key) == found.get(key) for key in ("code", "message", "line")) for one in diagnostics)

    before = check(text)
    fixes = [(found, fix) for found in before for fix in found["fixes"]
             if "replacement" in fix and fix["file"] == "job.jsl"]
    for found, fix in fixes:
        after = check(applied(text, fix))
        assert like(found, after) < like(found, before), json.dumps(found)
        assert sum(one["code"] in SYNTAX for one in after) <= sum(one["code"] in SYNTAX for one in before), (fix, after)
    if fixes:
        once = jsl("check", "--fix", "-", stdin=text, status=None).out
        assert once != text and jsl("check", "--fix", "-", stdin=once, status=None).out == once
    return len(fixes)


def test_audit_of_the_documented_mistakes(jsl):
    blocks = [block for section in SECTIONS.values() for block in BLOCK.findall(section)]
    assert sum(audit(jsl, text) for label, text in blocks if label.startswith("Wrong")) >= 10


@pytest.mark.parametrize("path", [path for path in sorted(CASES.rglob("*.jsl"))
                                  if re.search("#! (error|warning)", path.read_text(encoding="utf-8"))],
                         ids=lambda path: str(path.relative_to(CASES)))
def test_audit_of_the_cases(jsl, path):
    shutil.copytree(path.parent, jsl.folder, dirs_exist_ok=True)
    audit(jsl, Case(path).source)
