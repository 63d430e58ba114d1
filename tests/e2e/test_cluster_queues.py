"""Queues in the formats of a cluster: Flux's configuration, Rv2, JGF, Rv1 and what `jsl import` prints."""
import json

import pytest

SITE = """cluster site {
  hosts "n[0-5]"
  node 6 { core 4; gpu; memory 8GiB }
  queue "debug" on "n[0-1]" { max-duration 30m; max-nodes 2; max-gpus 0 }
  queue "batch" on "n[2-5]" {
    default; default-duration 1500ms; max-duration 2d; min-nodes 2; min-cores 3; max-cores 12
    min-gpus 1; max-node-cores 2; max-node-memory 1.5GiB
  }
  queue "it's \\"all\\"" { down; max-duration unlimited }
  queue "none" on ""
}
"""
SITE_QUEUES = {
    "debug": {"hosts": "n[0-1]", "max-duration": 1800, "max-nodes": 2, "max-gpus": 0},
    "batch": {"hosts": "n[2-5]", "default": True, "default-duration": 1.5, "max-duration": 172800, "min-nodes": 2,
              "min-cores": 3, "max-cores": 12, "min-gpus": 1, "max-node-cores": 2, "max-node-memory": 3 << 29},
    "it's \"all\"": {"down": True},
    "none": {"hosts": ""},
}
RESOURCE = {"config": [{"hosts": "n[0-3]", "cores": "0-7"}, {"hosts": "n[0-1]", "properties": ["small"]},
                       {"hosts": "n[1-2]", "properties": ["ssd"]}]}
RV2 = '{"version": 2, "type": "R", "nodelist": ["n[0-1]"], "resources": {"type": "node", "ids": "0-1"}}\n'


def queues(jsl, text):
    objects = jsl("build", "--to", "rv2", "-", stdin=text).objects
    return {found.pop("name"): found for found in objects if found.pop("type") == "queue"}


def flux(**tables):
    return json.dumps({"resource": RESOURCE, **tables}, indent=1)


def limits(duration=None, **size):
    return {"limits": ({"duration": duration} if duration else {}) | {"job-size": size}}


def defaults(**system):
    return {"jobspec": {"defaults": {"system": system}}}


def test_a_block_gives_each_key(jsl):
    assert queues(jsl, SITE) == SITE_QUEUES


@pytest.mark.parametrize("form", ["rv2", "jgf", "rv1"])
def test_each_format_keeps_them_and_import_prints_them(jsl, form):
    written = jsl("build", "--to", form, "-", stdin=SITE).stdout
    assert queues(jsl, written) == SITE_QUEUES
    imported = jsl("import", "-", stdin=written)
    assert imported.err == "" and "max-node-memory 1536MiB" in imported.out
    assert queues(jsl, imported.out) == SITE_QUEUES
    assert jsl("fmt", "-", stdin=imported.out).out == imported.out


@pytest.mark.parametrize("form", ["rv2", "jgf"])
def test_an_allocation_has_none(jsl, form):
    job = 'job a { queue "debug"; duration 1m; core; run x }'
    [result] = jsl("match", "--json", "--format", form, "-", stdin=SITE + job).objects
    assert result["status"] == "allocated" and "max-duration" not in json.dumps(result["R"])


def test_a_graph_gives_an_r_only_the_hosts_that_it_has(jsl):
    [document] = jsl("build", "--to", "rv1", "-", stdin=SITE).objects
    document["execution"] = {"R_lite": [{"rank": "0-1", "children": {"core": "0-3"}}], "nodelist": ["n[4-5]"]}
    found = queues(jsl, json.dumps(document))
    assert (found["debug"]["hosts"], found["batch"]["hosts"]) == ("", "n[4-5]")


@pytest.mark.parametrize("metadata", [None, 3, "x", [{"a": [1]}], {"queues": 3, "b": {"jsl_queues": 1}}])
def test_the_metadata_of_other_programs_is_passed_over(jsl, metadata):
    [document] = jsl("build", "--to", "jgf", "-", stdin="cluster c { node 2 }").objects
    assert "metadata" not in document["graph"]
    assert queues(jsl, json.dumps({"graph": {"metadata": metadata, **document["graph"]}})) == {}


@pytest.mark.parametrize("members, said", [
    ('"name": "q", "hosts": "n[1-2]"', "n2, which is no host"),
    ('"name": "q", "hosts": "n["', "bad hostlist"),
    ('"name": "q", "max_nodes": 1', 'no key "max_nodes"'),
    ('"name": "q", "max-nodes": -1', "whole number"),
    ('"name": "q", "max-duration": "1h"', "must be a number"),
    ('"name": "q", "max-duration": -1', "negative"),
    ('"name": "q", "min-nodes": 2, "max-nodes": 1', "at least 2 nodes"),
    ('"name": "first"', "already a queue"),
    ('"name": "q", "default": true', "the default queue"),
    ('"hosts": "n0"', 'no "name"'),
])
def test_a_bad_queue_in_rv2_is_refused_on_its_line(jsl, members, said):
    text = RV2 + '{"type": "queue", "name": "first", "default": true}\n{"type": "queue", ' + members + "}\n"
    err = jsl("build", "--to", "rv2", "-", stdin=text, status=1).err
    assert said in err and ":3:" in err


def test_import_tells_apart_hosts_of_one_name(jsl):
    text = RV2.replace("n[0-1]", "n,n") + '{"type": "queue", "name": "q", "hosts": "n", "ranks": "1"}'
    assert queues(jsl, text) == {"q": {"hosts": "n", "ranks": "1"}}
    assert 'queue "q" on "other-n"' in jsl("import", "-", stdin=text).out


def test_import_renames_a_type_called_queue_only_if_it_must(jsl):
    text = RV2.replace('"ids": "0-1"', '"ids": "0-1", "children": [{"type": "queue"}]')
    assert "type queue" in jsl("import", "-", stdin=text).out
    imported = jsl("import", "-", stdin=text + '{"type": "queue", "name": "q"}').out
    assert "type _queue" in imported and queues(jsl, imported) == {"q": {}}


def test_a_flux_queue_is_the_hosts_with_what_it_requires(jsl):
    asked = {"ssd": ["small"], "both": ["small", "ssd"], "rest": ["^small"], "some": ["^small", "ssd"],
             "absent": ["x"], "not-absent": ["^x"], "empty": []}
    found = queues(jsl, flux(queues={name: {"requires": terms} for name, terms in asked.items()} | {"small": {}}))
    assert {name: queue.get("hosts") for name, queue in found.items()} == {
        "ssd": "n[0-1]", "both": "n1", "rest": "n[2-3]", "some": "n2", "absent": "", "not-absent": "n[0-3]",
        "empty": None, "small": None}


def test_an_excluded_host_is_in_no_queue(jsl):
    text = flux(resource=RESOURCE | {"exclude": "0"}, queues={"q": {"requires": ["small"]}})
    assert queues(jsl, text) == {"q": {"hosts": "n1", "as-flux": True}}


def test_flux_policy_is_inherited_key_by_key(jsl):
    policy = limits("1h", max={"nnodes": 2, "ngpus": 0}, min={"ncores": 2}) | defaults(duration="90", queue="plain")
    inherited = {"default-duration": 90, "max-duration": 3600, "max-nodes": 2, "min-cores": 2, "max-gpus": 0,
                 "as-flux": True}
    assert queues(jsl, flux(policy=policy, queues={
        "child": {"parent": "wide", "policy": limits(max={"ncores": 9})},
        "plain": {"policy": {"access": {"allow-user": ["a"]}, "scheduler": {"x": 1}}},
        "wide": {"requires": ["ssd"], "policy": limits("0.5d", max={"nnodes": 4})},
        "free": {"policy": limits("0", max={"nnodes": -1, "ngpus": -1}, min={"ncores": -1}) | defaults(duration="0")},
        "endless": {"policy": limits("inf")},
    })) == {
        "child": inherited | {"hosts": "n[1-2]", "max-duration": 43200, "max-nodes": 4, "max-cores": 9},
        "plain": inherited | {"default": True},
        "wide": inherited | {"hosts": "n[1-2]", "max-duration": 43200, "max-nodes": 4},
        "free": {"as-flux": True},
        "endless": {key: value for key, value in inherited.items() if key != "max-duration"},
    }


def test_flux_limits_with_no_queues_are_the_queue_with_no_name(jsl):
    text = flux(policy=limits("10m"))
    assert queues(jsl, text) == {"": {"default": True, "max-duration": 600, "as-flux": True}}
    assert queues(jsl, jsl("import", "-", stdin=text).out) == queues(jsl, text)
    assert queues(jsl, flux(policy=limits("0"), queues={})) == {}


def test_flux_limits_that_contradict_each_other(jsl):
    text = flux(policy=limits(min={"nnodes": 2}) | defaults(duration="1h"),
                queues={"shut": {"policy": limits(max={"nnodes": 1})}, "short": {"policy": limits("10m")}})
    found = queues(jsl, text)
    assert found["shut"]["hosts"] == ""
    assert (found["short"]["default-duration"], found["short"]["max-duration"]) == (3600, 600)
    imported = jsl("import", "-", stdin=text)
    assert "does not keep the `default-duration` of the queue `short`" in imported.err
    assert queues(jsl, imported.out)["short"] == {"max-duration": 600, "min-nodes": 2, "as-flux": True}


@pytest.mark.parametrize("tables, said, blamed", [
    ({"policy": limits("1h30m")}, "is no duration", "1h30m"),
    ({"policy": limits(max={"nnodes": -2})}, "whole number from -1", "nnodes"),
    ({"policy": limits(max={"nodes": 2})}, 'unknown key "nodes"', "nodes"),
    ({"policy": defaults(queue="gone")}, 'not in "queues"', "gone"),
    ({"queues": {"q": {"require": ["a"]}}}, 'unknown key "require"', "require"),
    ({"queues": {"q": {"requires": "small"}}}, "must be an array", "requires"),
    ({"queues": {"q": {"requires": ["a|b"]}}}, "cannot be a property", "a|b"),
    ({"queues": {"q": {"parent": "gone"}}}, 'not in "queues"', "gone"),
    ({"queues": {"q": {"parent": "q"}}}, "has a parent itself", "parent"),
    ({"queues": {"p": {}, "q": {"parent": "p", "requires": []}}}, "its parent's hosts", "requires"),
    ({"queues": {"q": {"policy": defaults(queue="q")}}}, "only the global policy", '"queue"'),
    ({"queues": {"q": 7}}, "must be an object", '"q"'),
])
def test_what_flux_refuses_is_refused_on_its_line(jsl, tables, said, blamed):
    text = flux(**tables)
    [line] = [number for number, line in enumerate(text.splitlines(), 1) if blamed in line]
    err = jsl("import", "-", stdin=text, status=1).err
    assert said in err and f":{line}:" in err
