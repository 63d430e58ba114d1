"""Modules, flags and limits of the language's values, which need more than one file or command."""
import pytest


def codes(diagnostics):
    return [found["code"] for found in diagnostics]


def test_a_used_file_gives_its_own_declarations_and_defaults(jsl):
    jsl.write("site/deep.jsl", 'let hidden = 1\ndefaults { bank "deep" }\n')
    jsl.write("site/site.jsl", 'use "deep.jsl"\nparam cores = 2\ndefaults { queue "site"; duration 1h }\n'
                               'template usual() { core cores + hidden }\n')
    (job,) = jsl.build('use "site/site.jsl"\ndefaults { duration 2h }\njob a { usual(); run x }', "-D", "cores=5")
    assert job["resources"][0]["with"] == [{"type": "core", "count": 6}]
    assert job["attributes"]["system"] == {"duration": 7200, "queue": "site", "job": {"name": "a"}}
    assert codes(jsl.check('use "site/site.jsl"\njob a { core hidden; run x }')) == ["unknown-name"]


def test_the_jobs_of_a_used_file_come_first(jsl):
    jsl.write("first.jsl", "job prepare { run x }")
    built = jsl.build('job a { run x }\nuse "first.jsl"\nuse "./first.jsl"\njob b { after prepare; run x }')
    assert [job["attributes"]["system"]["job"]["name"] for job in built] == ["prepare", "a", "b"]


def test_the_defaults_of_a_library_are_checked(jsl):
    assert codes(jsl.check("let unused = 1\ndefaults { duration 60 }")) == ["duration-unit"]


def test_an_unknown_define_names_the_nearest_param(jsl):
    result = jsl("build", "-D", "node=2", "-", stdin="param nodes = 1\njob a { node nodes; run x }", status=1)
    assert "did you mean `-D nodes=...`" in result.err and not result.stdout
    assert "NAME=VALUE" in jsl("build", "-D", "nodes", "-", status=2).err


def test_a_define_may_belong_to_any_of_the_files(jsl):
    jsl.write("a.jsl", "param n = 1\njob a { core n; run x }")
    jsl.write("b.jsl", "job b { run x }")
    jsl("check", "-D", "n=2", "a.jsl", "b.jsl")
    jsl("check", "-D", "m=2", "a.jsl", "b.jsl", status=1)


def test_denied_warnings_are_errors(jsl):
    source = "job a { core; memory 4; run x }"
    assert [found["severity"] for found in jsl.check(source, "--deny-warnings")] == ["error"]
    assert not jsl("build", "--deny-warnings", "-", stdin=source, status=1).stdout
    assert jsl.check(source + " # jsl: allow memory-unit", "--deny-warnings") == []


def doubling(first, step, last):
    return "\n".join([first, *(step.format(i=i + 1, before=i) for i in range(60)), last])


@pytest.mark.parametrize("source, limit", [
    ("job a for i in 0..100000 { run x }", "100,000 jobs"),
    ("job a for i in 1..1000000000, j in 1..1000000000 { run x }", "100,000 jobs"),
    ("job a { run x }\njob b for i in 1..1000 { " + "after a; " * 1001 + "run x }", "1,000,000 dependencies"),
    ("job a { run x \\(1..99999999) }", "2^24"),
    (doubling("template t0() { core }", "template t{i}() {{ t{before}(); t{before}() }}", "job a { t60(); run x }"),
     "50,000,000 steps"),
    (doubling('let s0 = "x"', "let s{i} = s{before} + s{before}", "job a { run \\(s60) }"), "16 MiB"),
    (doubling("let l0 = [1]", "let l{i} = [l{before}, l{before}]", "job a { run \\(l60) }"), "2^24"),
    ("\n".join(f"template t{i}() {{ t{i + 1}() }}" for i in range(300)) + "\ntemplate t300() {}\njob a { t0(); run x }",
     "256"),
], ids=["jobs", "product", "dependencies", "range", "steps", "string", "list", "templates"])
def test_a_limit_is_named_once(jsl, source, limit):
    (found,) = jsl.check(source)
    assert found["code"] == "limit" and limit in found["message"]
