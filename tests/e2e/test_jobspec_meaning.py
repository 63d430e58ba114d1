"""What a jobspec becomes: the same job as the program that says the same, on every target."""
import copy
import json

import pytest
import yaml

PROGRAMS = {
    "settings": """job a {
        core 2; duration 1h; stdin "in"; stdout "out"; stderr "err"; signal "USR1", 10m; inherit-env false; pmi "pmix"
        file "etc/a.txt" = "text"; file "empty" = ""
        script <<END
          echo hello
        END
    }""",
    "order": """job a { run x }
        job sim for i in 1..3 { limit 2; after a; run y }
        job b { after any sim; after "1234"; run z }""",
    "per-node": 'job a { node 2 { slot { core 4 } }; tasks 4 per node; distribution "cyclic"; run x }',
    "batch": "batch a { node 2 { slot { core } }; script <<END\n  $JSL_LAUNCH x\nEND\n}",
    "guarded": 'batch a { core 2; run "a b" }',
    "held": """batch a {
        node 2 { slot { core 4 } }
        job db { service; ready "true"; core 1; run db }
        job use-it for i in 1..2 { limit 1; after ready db; core 1; run x }
        batch inner { after use-it; core 2; job leaf { core 1; run y } }
    }""",
}
FLUX_BATCH = {
    "version": 1,
    "resources": [{"type": "slot", "count": 1, "label": "task", "with": [{"type": "core", "count": 1}]}],
    "tasks": [{"command": ["flux", "broker", "{{tmpdir}}/script", "a b"], "slot": "task", "count": {"per_slot": 1}}],
    "attributes": {"system": {
        "duration": 0, "job": {"name": "s.sh"},
        "shell": {"options": {"per-resource": {"type": "node"}, "mpi": "none", "exit-timeout": "none"}},
        "files": {"script": {"mode": 0o100700, "size": 24, "encoding": "utf-8", "data": '#!/bin/sh\necho "got $1"\n'}},
    }},
}


def built(jsl, source, target):
    return jsl("build", "--to", target, "-", stdin=source).out


@pytest.mark.parametrize("target", ["v1", "v2", "rfc14"])
@pytest.mark.parametrize("source", [
    *PROGRAMS.values(), 'batch a { container "i"; config tbon.topo = "kary:4"; config a.b.c = [1]; core 1; run x }',
], ids=[*PROGRAMS, "config"])
def test_building_again_changes_nothing(jsl, source, target):
    first = built(jsl, source, target)
    assert jsl.build(first, "--to", target) == jsl.build(source, "--to", target)
    as_yaml = jsl("build", "--yaml", "--to", target, "-", stdin=source).out
    assert jsl.build(as_yaml, "--to", target) == jsl.build(source, "--to", target)


@pytest.mark.parametrize("name", PROGRAMS)
def test_slurm_takes_what_was_built(jsl, name):
    assert jsl.check(built(jsl, PROGRAMS[name], "v2"), "--to", "slurm") == []


def test_dependencies_and_limits_are_scheduled(jsl):
    source = PROGRAMS["order"].replace("run", "duration 1h; run").replace('after "1234";', "")
    cluster = jsl.write("c.jsl", "cluster c { node { core 8 } }")
    jobs = jsl.write("jobs.json", built(jsl, source, "v2"))
    plan = jsl("schedule", "--json", "--now", "1970-01-01T00:00Z", "--cluster", cluster, jobs)
    assert [(job["job"], job["start"] // 3600) for job in plan.objects] == [
        ("a", 0), ("sim.1", 1), ("sim.2", 1), ("sim.3", 2), ("b", 3)]


def test_a_cycle_is_refused(jsl):
    text = built(jsl, 'job a { dependency "jsl-afterok:b"; run x }\njob b { after a; run y }', "v2")
    assert [found["message"] for found in jsl.check(text)] == ["dependency cycle: a -> b -> a"]


def test_flux_batch_runs_here(jsl):
    assert jsl("run", "-", stdin=json.dumps(FLUX_BATCH)).out == "got a b\n"


def test_v1_options_count_the_tasks(jsl):
    (task,) = jsl.build(built(jsl, PROGRAMS["per-node"], "v1"))[0]["tasks"]
    assert (task["count"], task["distribution"]) == ({"per_slot": 4}, "cyclic")


@pytest.mark.parametrize(("path", "value"), [
    ("files/data", {"mode": 0o100600, "size": 3, "encoding": "base64", "data": "/wBh"}),
    ("files/data", {"mode": 0o100644, "size": 1, "encoding": "utf-8", "data": "x"}),
    ("files/data", {"mode": 0o100600, "size": 1, "encoding": "utf-8", "data": "x", "mtime": 5}),
    ("files/data", {"mode": 0o100600, "size": 9, "encoding": "utf-8", "data": "x"}),
    ("files/data", {"mode": 0o100600, "size": 1, "encoding": "blobvec", "data": [[0, 1, "sha1-00"]]}),
    ("files/link", {"mode": 0o120777, "data": "/etc"}),
    ("shell/options/output", {"stdout": {"type": "file", "path": "o", "label": True}, "mode": "append"}),
    ("shell/options/signal", {"signum": 40, "timeleft": 5}),
    ("shell/options/mpi", "spectrum"),
    ("jsl", {"container": 1, "limit": 2, "inherit-env": True}),
    ("jsl", {"retry": 0}),
    ("jsl", {"retry": 101}),
])
def test_what_has_no_word_is_kept(jsl, path, value):
    document = copy.deepcopy(FLUX_BATCH)
    *outer, last = path.split("/")
    at = document["attributes"]["system"]
    for key in outer:
        at = at[key]
    at[last] = value
    assert jsl.build(json.dumps(document), "--to", "v1") == [document]


@pytest.mark.parametrize("name", ["../out", "/abs", "a//b", "script/x", ""])
def test_a_file_outside_the_folder_is_never_written(jsl, name):
    document = copy.deepcopy(FLUX_BATCH)
    document["attributes"]["system"]["files"][name] = {"mode": 0o100600, "size": 0}
    (found,) = jsl.check(json.dumps(document), "--to", "slurm")
    assert "`attr`" in found["message"]


@pytest.mark.parametrize(("text", "program"), [
    ("""
     tasks:
       - {command: [a], count: {min: 3, max: 30}, resources: [{type: core, count: 2}]}
       - {command: [b], resources: [{type: node, count: 1, with: [{type: core, count: 1}]}]}
     """, "job a { slot 3..30 { core 2; run a }; slot { node { core }; run b } }"),
    ("""
     tasks:
       - command: [a]
         slot: s
         count: {per_slot: 2}
         resources: [{type: node, count: 2, with: [{type: slot, count: 1, label: s, with: [{type: core, count: 1}]}]}]
     """, "job a { node 2 { slot as s { core } }; tasks 2 per slot; run a }"),
    ("""
     version: 1
     resources: [{type: node, count: 2, with: [{type: slot, count: 1, label: default, with: [{type: core, count: 2}]}]}]
     tasks:
       - slot: default
         count: {per_slot: 1}
         resources: {io: {match: [{type: shm}]}}
         script: |
           ior "$X"
     """, 'use std.io\njob script { node 2 { slot { core 2; via io shm } }; script <<END\nior "$X"\nEND\n}'),
    ("""
     version: 2
     resources:
       - {type: rabbit, count: 1, label: rbt}
       - {type: slot, count: 1, label: default, with: [{type: node, count: 1, with: [
           {type: core, count: 1}, {edge: storage, label: rbt}, {edge: storage, type: rabbit}]}]}
     tasks: [{command: [a], slot: default, count: {per_slot: 1}}]
     attributes: {}
     """, "use std.rabbit\njob a { rabbit as rbt; slot { node { core; via storage rbt; via storage rabbit }}; run a }"),
], ids=["own-resources", "own-slot", "script-and-match", "edges"])
def test_later_forms(jsl, text, program):
    assert jsl.build(text) == jsl.build(program)


@pytest.mark.parametrize(("change", "said"), [
    ({"script": "x"}, "not both"),
    ({"count": {"min": 3, "max": 2}}, "`tasks[0].count` is wrong"),
    ({"resources": []}, "`tasks[0].resources` must not be empty"),
    ({"resources": [{"type": "core"}]}, "`tasks[0].resources[0].count` is missing"),
])
def test_faults_in_later_forms(jsl, change, said):
    task = {"command": ["a"], "resources": [{"type": "core", "count": 1}], **change}
    (found,) = jsl.check(yaml.safe_dump({"tasks": [task]}))
    assert said in found["message"]
