"""`jsl import` of a jobspec prints the program that a careful person would have written."""
import json
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROGRAMS = [path for folder in ("docs/examples", "tests/programs") for path in sorted((ROOT / folder).glob("*.jsl"))
            if re.search("^(job|batch) ", path.read_text(), re.MULTILINE)]
CORE = {"type": "core", "count": 1}


def slot(*inside, count=1, label="default", **more):
    return {"type": "slot", "count": count, "label": label, "with": list(inside), **more}


def some(kind, count=1, *inside, **more):
    return {"type": kind, "count": count, **({"with": list(inside)} if inside else {}), **more}


def task(*command, on="default", count=None, **more):
    return {"command": list(command or ["app"]), "slot": on, "count": count or {"per_slot": 1}, **more}


def jobspec(*resources, tasks=None, **system):
    return json.dumps({"version": 2, "resources": list(resources or [slot(CORE)]), "tasks": tasks or [task()],
                       "attributes": {"system": system}})


def statements(jsl, document):
    """The job's lines, once the program is seen to be formatted and to draw no word from anyone."""
    imported = jsl("import", "-", stdin=document)
    assert imported.err == ""
    assert jsl("fmt", "-", stdin=imported.out).out == imported.out
    assert jsl("check", "--json", "-", stdin=imported.out).objects == []
    return [line.strip() for line in imported.out.splitlines() if line not in ("", "}") and line[:4] != "job "]


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.name)
def test_a_built_program_comes_back_as_the_same_jobspecs(jsl, path):
    built = jsl("build", path)
    imported = jsl("import", "-", stdin=built.out)
    assert imported.err == ""
    assert jsl("build", "-", stdin=imported.out).objects == built.objects


@pytest.mark.parametrize("resources, expected", [
    ([some("node", 4, slot(some("core", 8)))], ["node 4 { core 8 }"]),
    ([slot(some("node", 1, some("gpu", 2)), count={"min": 2})], ["node 2.. { gpu 2 }"]),
    ([slot(some("core", 8), some("gpu"))], ["core 8", "gpu"]),
    ([slot(CORE), some("memory", 6, unit="GiB", per="node")], ["core", "memory 6GiB per node"]),
    ([slot(CORE, count=3)], ["slot 3 { core }"]),
    # An implied slot would draw a warning here.
    ([slot(some("node", 1, some("memory", 4, unit="gb")))], ["slot {", "node { memory 4GB }", "}"]),
    ([some("node", 1, some("gpu", exclusive=True), slot(CORE))], ["node {", "gpu", "slot { core }", "}"]),
    ([some("node", 1, some("gpu"), slot(CORE))], ["node {", "gpu shared", "slot { core }", "}"]),
    ([slot(some("core", id="2-3"), some("gpu", id="1"))], ["core where id >= 2 and id <= 3", "gpu where id == 1"]),
    ([slot(CORE, some("gpu"), type="xor_slot"), slot(some("core", 9), type="xor_slot")],
     ["slot { core; gpu } or slot { core 9 }"]),
    ([some("rack", 2, slot(some("node")))], ["use std.topology", "rack 2 { node }"]),
    ([slot(CORE, some("ib", 2), some("nvme", 1, unit="TB"))],
     ["type ib", "type nvme { pool bytes }", "core", "ib 2", "nvme 1TB"]),
    # std.topology would refuse this nesting.
    ([some("rack", 1, some("cluster", 1, slot(CORE)))],
     ["type rack", "type cluster", "rack {", "cluster {", "slot { core }", "}", "}"]),
    ([slot(CORE, {"edge": "io", "type": "shm"}, {"edge": "net", "type": "port"})],
     ["use std.io", "subsystem net", "type port", "core", "via io shm", "via net port"]),
])
def test_resources(jsl, resources, expected):
    assert statements(jsl, jobspec(*resources)) == [*expected, "run app"]


@pytest.mark.parametrize("constraint, query", [
    ({"properties": ["a", "^b"]}, '"a,^b"'),
    ({"hostlist": ["n[1-2]", "m"]}, '"host:n[1-2] or host:m"'),
    ({"not": [{"properties": ["a"]}, {"ranks": ["1-3"]}]}, '"not (a and rank:1-3)"'),
    ({"and": [{"or": [{"properties": ["a"]}, {"properties": ["or"]}]}, {"not": [{"hostlist": ["n1"]}]}]},
     "\"(a or 'or') and not host:n1\""),
    ({"properties": ["a"], "ranks": ["0", "2"]}, '"a and (rank:0 or rank:2)"'),
    ({"not": [{"properties": ["a"], "ranks": ["0"]}]}, '"not (a and rank:0)"'),
])
def test_constraints(jsl, constraint, query):
    assert statements(jsl, jobspec(constraints=constraint)) == [f"require {query}", "core", "run app"]


def test_dependencies(jsl):
    waits = [{"scheme": "afterany", "value": "f12"}, {"scheme": "begin-time", "value": "1799136000"},
             {"scheme": "string", "value": "x", "type": "out", "scope": "user"}]
    assert statements(jsl, jobspec(dependencies=waits))[:3] == [
        'after any "f12"', 'not-before "2027-01-05T08:00Z"', 'dependency "string:x?type=out"']


def test_awkward_text_stays_text(jsl):
    words = ["A=1", "", "a b", "$HOME", "}", "#", "it's \"x\"\n\\(1)", "{{id}}", ";", "é"]
    environment = {"and": "${x}", "a b": "\\", "GONE": None, "or": None}
    free = {"a.b": {"true": [1, "x"], "big": 1e300, "least": -2**63, "empty": {}, "half": -0.5}}
    document = jobspec(tasks=[task(*words)], environment=environment, job={"name": "9 lives!"}, x=free)
    (again,) = jsl.build(jsl("import", "--deny-warnings", "-", stdin=document).out, "--deny-warnings")
    assert again["tasks"][0]["command"] == words
    assert again["attributes"]["system"] == {"duration": 0, "environment": environment, "job": {"name": "9 lives!"},
                                             "x": free}


def test_scripts_and_files_keep_their_bytes(jsl):
    def text(data, mode=0o100600):
        return {"mode": mode, "size": len(data), "encoding": "utf-8", "data": data}
    files = {"script": text("#!/bin/sh\ncat <<END\n\t \n  END_\nEND\n", 0o100700), "indented": text("  a\n  b\n"),
             "dos": text("a\r\n"), "tool": text("#!/bin/sh\n", 0o100700), "lines": text("a\n\n b \n"),
             "binary": {"mode": 0o100600, "size": 2, "encoding": "base64", "data": "/wA="}}
    imported = jsl("import", "--deny-warnings", "-", stdin=jobspec(tasks=[task("{{tmpdir}}/script")], files=files))
    assert "script <<END__\n" in imported.out and 'file "lines" <<END\n' in imported.out
    assert jsl("build", "-", stdin=imported.out).objects[0]["attributes"]["system"]["files"] == files


@pytest.mark.parametrize("document, warning", [
    (jobspec(tasks=[task(attributes={"x": 1})]), 'does not keep `tasks[0].attributes`, which is {"x":1}'),
    (jobspec(slot(CORE, some("tape", 2, unit="reels"))), "does not keep `resources[0].with[1].unit`"),
    (jobspec(slot(CORE, some("queue"))), 'has "_queue" for `resources[0].with[1].type`'),
    (jobspec(constraints={"not": []}), "does not keep `attributes.system.constraints`"),
    (jobspec(slot(some("core", 1, some("node")))), "will not compile as it is: `node` cannot stand within `core`"),
])
def test_what_a_program_cannot_say_is_a_warning(jsl, document, warning):
    imported = jsl("import", "-", stdin=document)
    assert warning in imported.err and "run app" in imported.out
    assert jsl("import", "--deny-warnings", "-", stdin=document, status=1).out == ""


def script_job(script, *arguments):
    files = {"script": {"mode": 0o100700, "encoding": "utf-8", "data": script}}
    return jobspec(tasks=[task("{{tmpdir}}/script", *arguments)], files=files)


@pytest.mark.parametrize("script", ['#!/bin/sh\nprintf "<%s>" "$@"\n', '#!/bin/sh -e\nprintf "<%s>" "$@"\n'])
def test_a_script_keeps_its_arguments(jsl, script):
    imported = jsl("import", "--deny-warnings", "-", stdin=script_job(script, "a b", "it's $x"))
    (built,) = jsl.build(imported.out)
    path = jsl.write("script", built["attributes"]["system"]["files"]["script"]["data"])
    assert subprocess.check_output(["sh", path, *built["tasks"][0]["command"][1:]]) == b"<a b><it's $x>"


def test_a_file_of_no_known_kind_is_refused(jsl):
    refused = jsl("import", jsl.write("notes.txt", "buy milk\n"), status=1)
    assert refused.out == "" and "notes.txt:1:1" in refused.err and "not a jobspec" in refused.err


@pytest.mark.parametrize("kind, unit", [("power", "mW"), ("bandwidth", "GBps"), ("bandwidth", "MBps")])
def test_a_unit_whose_case_is_its_meaning_is_not_respelt(jsl, kind, unit):
    imported = jsl("import", "-", stdin=jobspec(slot(CORE, some(kind, 4, unit=unit))))
    assert f'which is "{unit}"' in imported.err
    assert f"{kind} 4\n" in imported.out


@pytest.mark.parametrize("first_line, argument, is_set", [
    ("#!/bin/bash -l", "a", True), ("#! /usr/bin/env -S zsh -e", "a", True), ("#!/bin/sh", "{{id}}", False),
    ("#!/usr/bin/env xonsh", "a", False), ("#!/usr/bin/wish", "a", False), ("#!/opt/sh/python sh", "a", False),
])
def test_arguments_move_into_a_script_only_where_they_mean_the_same(jsl, first_line, argument, is_set):
    files = {"script": {"mode": 0o100700, "encoding": "utf-8", "data": f"{first_line}\nwork\n"}}
    lines = statements(jsl, jobspec(tasks=[task("{{tmpdir}}/script", argument)], files=files))
    assert (f"set -- {argument}" in lines) == is_set
    assert any(line.startswith("run ") and argument in line for line in lines) != is_set
