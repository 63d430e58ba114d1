"""The targets for people: dot and summary."""
import json
import shutil
import subprocess

import pytest

PIPELINE = r"""
job a { after any "f12"; not-before "2027-01-05T08:00Z"; dependency 'string:"&lt;\N'; run a }
job sim for i in 1..100 { after a; run sim }
job fix { after failed sim; run fix }
batch b { after started a; node; job db { service; ready "true"; run db }; job c { after ready db; run c } }
"""


def view(jsl, target, source, *flags):
    return jsl("build", "-", "--to", target, *flags, stdin=source).out


def test_a_large_sweep_is_one_node(jsl):
    graph = view(jsl, "dot", PIPELINE)
    assert r'label="sim\n100 jobs"' in graph
    assert (graph.count("->"), graph.count("subgraph cluster_")) == (7, 1)


def test_a_job_left_out_is_dashed(jsl):
    assert r'[style=dashed, label="sim\n100 jobs"' in view(jsl, "dot", PIPELINE, "--job", "fix")


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz's `dot` is not on PATH")
def test_graphviz_shows_text_as_written(jsl):
    drawn = json.loads(subprocess.check_output(["dot", "-Tjson"], input=view(jsl, "dot", PIPELINE).encode()))
    texts = {step.get("text") for item in drawn["objects"] + drawn["edges"] for step in item.get("_ldraw_", [])}
    assert {r'string:"&lt;\N', "job f12", "2027-01-05T08:00:00Z", "any", "failed", "started", "ready"} <= texts


@pytest.mark.parametrize(("body", "total"), [
    ("duration 2h; node 4 { slot 2 { core 8; gpu; memory 32GiB } }",
     "4 nodes, 8 tasks, 64 cores, 8 GPUs, 256GiB memory, 128 core-hours"),
    ("duration 30m; node 2..4 { core 3 }", "2..4 nodes, 2..4 tasks, 6..12 cores, 3..6 core-hours"),
    ("node 2.. { core 3 }", "2.. nodes, 2.. tasks, 6.. cores"),
    ("slot 2 { gpu; core 8 } or slot { core 32 }", "1..2 nodes, 1..2 tasks, 16..32 cores, 0..2 GPUs"),
    ("node 2 { slot { core; gpu 4 } }; tasks 1 per gpu", "2 nodes, 8 tasks, 2 cores, 8 GPUs"),
    ("node 2 { slot 4 { core } }; tasks 5", "2 nodes, 5 tasks, 8 cores"),
    ("node 4 { gpu 2 }", "4 nodes, 4 tasks, at least 8 GPUs"),
])
def test_totals(jsl, body, total):
    assert view(jsl, "summary", f"job a {{ {body}; run a }}").count(f"  total: {total}\n") == 2


def test_implied_slot_and_whole_nodes(jsl):
    lines = [" ".join(line.split()) for line in view(jsl, "summary", "job a { node 4; run a }").splitlines()]
    assert lines[1:3] == ["`- slot 4 implied, runs 1 task per slot (a)", "`- node 1 exclusive, 4 in all"]
    assert "depend on the cluster" in lines[4]


def test_like_jobs_are_folded_and_held_jobs_not_counted_twice(jsl):
    text = view(jsl, "summary", "batch b { core 8; job a for i in 1..5, n in [1, 2] { core n; run a } }")
    assert "5 jobs a.0, a.2, ..., a.8, each" in text
    assert "all 5: 5 nodes, 5 tasks, 10 cores\n" in text
    assert "program: 1 job, and 10 more in batches\n  total: 1 node, 10 tasks, 8 cores\n" in text


@pytest.mark.parametrize("target", ["dot", "summary"])
def test_no_yaml_form(jsl, target):
    assert "--yaml" in jsl("build", "-", "--to", target, "--yaml", stdin=PIPELINE, status=2).err
