"""jsl match on a small cluster: its inputs, both kinds of output, and its exit status."""
import json

import pytest


@pytest.fixture
def match(jsl):
    """Runs jsl match on n0 and n1, each with 4 cores, 2 GPUs and 16 GiB; only n1 has the property `fast`."""
    vertices, edges = [], []

    def add(parent, kind, number, **more):
        vertices.append({"id": str(len(vertices)), "metadata": {"type": kind, "id": number, **more}})
        if parent is not None:
            edges.append({"source": parent, "target": vertices[-1]["id"]})
        return vertices[-1]["id"]

    root = add(None, "cluster", 0)
    for rank in range(2):
        node = add(root, "node", rank, name=f"n{rank}", rank=rank, properties={"fast": ""} if rank else {})
        for core in range(4):
            add(node, "core", core)
        for gpu in range(2):
            add(node, "gpu", gpu, properties={"ram": ["512GiB", "1TiB"][gpu], "driver": f"1.{9 + gpu}"})
        add(node, "memory", 0, size=16, unit="GiB")
    jsl.write("cluster.json", json.dumps({"graph": {"nodes": vertices, "edges": edges}}))
    return lambda *arguments, **options: jsl("match", "--cluster", "cluster.json", *arguments, **options)


def held(result):
    return {entry["rank"]: entry["children"] for entry in result["R"]["execution"]["R_lite"]}


def test_each_job_keeps_what_it_got(match):
    results = match("-", "--json", "--repeat", 3, stdin="job a { core 3; run x }").objects
    assert [result["status"] for result in results] == ["allocated", "allocated", "busy"]
    assert [held(result) for result in results[:2]] == [{"0": {"core": "0-2"}}, {"1": {"core": "0-2"}}]
    assert results[2]["reason"]


def test_for_a_person(match):
    source = "job pair { node 2 { slot 2 { core; gpu; memory 2GiB } }; run x }\njob b {\n  core\n  gpu 3\n  run x\n}"
    lines = match("-", stdin=source, status=1).out.splitlines()
    assert lines[:2] == [
        "pair  allocated  4 slots on n[0-1]: 2 hosts, 4 cores, 4 GPUs, 8 GiB memory",
        "                 n[0-1]: core 0-1, gpu 0-1",
    ]
    assert lines[2].startswith("b     never      3 gpu")
    assert lines[3:] == ["                 at <stdin>:4:3"]


def test_a_whole_node_is_shown_with_all_it_holds(match):
    assert "1 slot on n0: 4 cores, 2 GPUs\n" in match("-", stdin="job a { node; run x }").out


def test_equal_requests_are_blamed_each_on_its_own_line(match):
    results = match("-", "--json", stdin="job a { node 3; run x }\njob b { node 3; run y }", status=1).objects
    assert [(each["job"], each["status"], each["line"]) for each in results] == [("a", "never", 1), ("b", "never", 2)]


@pytest.mark.parametrize("setting", [
    'require "fast"',
    'require "host:n[0-1]"; require "not rank:0"',
    'attr system.constraints.properties = ["fast"]',
])
def test_constraints_reach_the_matcher(match, setting):
    (result,) = match("-", "--json", stdin=f"job a {{ {setting}; run x }}").objects
    assert held(result) == {"1": {"core": "0"}}


@pytest.mark.parametrize("test", ["ram > 600GiB", 'driver > "1.9"', "id == 1"])
def test_where_compares_amounts_versions_and_numbers(match, test):
    (result,) = match("-", "--json", stdin=f"job a {{ core; gpu where {test}; run x }}").objects
    assert held(result) == {"0": {"core": "0", "gpu": "1"}}


@pytest.mark.parametrize("target", ["plan", "v2"])
def test_built_files_match_as_their_program_does(jsl, match, target):
    jsl.write("a.jsl", """job a { slot { core; gpu 3 } or slot 2.. { core 3 }; run x }
                          job b { slot 2 { core }; gpu 1 per node; run x }""")
    jsl("build", "a.jsl", "--to", target, "-o", "built")
    results = match("a.jsl", "--json").objects
    assert [held(result) for result in results] == [{"0-1": {"core": "0-2"}}, {"0-1": {"core": "3", "gpu": "0"}}]
    assert match("built", "--json").objects == results


def test_jobspecs_go_by_their_command_and_heed_id(match):
    jobspec = {
        "version": 999,
        "resources": [{"type": "slot", "count": 1, "label": "s", "with": [{"type": "core", "count": 1, "id": "2-3"}]}],
        "tasks": [{"command": ["/bin/app"], "slot": "s", "count": {"per_slot": 1}}],
        "attributes": None,
    }
    results = match("-", "--json", stdin=json.dumps(jobspec) * 2).objects
    assert [(each["job"], held(each)["0"]["core"]) for each in results] == [("app", "2"), ("app-2", "3")]


def test_stats_end_standard_error(match):
    stats = json.loads(match("-", "--stats", "--repeat=2", stdin="job a { run x }").err.splitlines()[-1])
    assert stats.pop("jobs") == 2
    assert sorted(stats) == ["load_s", "match_s", "plan_s"]
    assert all(seconds > 0 for seconds in stats.values())


def test_a_bad_file_stops_all_matching(jsl, match):
    good = jsl.write("good.jsl", "job a { run x }")
    jsl.write("cut.plan", jsl("build", good, "--to", "plan").stdout[:-1])
    result = match(good, "cut.plan", status=1)
    assert (result.out, "cut.plan" in result.err) == ("", True)


def test_a_bad_cluster_is_blamed_by_line(jsl):
    jsl.write("bad.json", '{"graph": {\n"nodes": [}}')
    result = jsl("match", "-", "--cluster", "bad.json", stdin="job a { run x }", status=1)
    assert (result.out, "bad.json:2:" in result.err) == ("", True)
