"""Batches as jobspecs."""
import pytest

TARGETS = ["v2", "rfc14", "v1"]


def system(document):
    return document["attributes"]["system"]


def held(document):
    return system(document)["files"]["jobs.json"]["data"]["jobs"]


def test_limit(jsl):
    documents = jsl.build("job a for i in 1..2 { limit 3; run x }")
    assert [system(document)["jsl"] for document in documents] == [{"limit": 3}] * 2


@pytest.mark.parametrize("target", TARGETS)
def test_one_broker_a_node(jsl, target):
    source = 'batch b { node 2 { slot 4 { core } }; tasks 1; config tbon.topo = "kary:4"\nscript <<E\nid\nE\n}'
    [batch] = jsl.build(source, "--to", target)
    assert batch["tasks"] == [{"command": ["flux", "broker", "-c{{tmpdir}}/conf.json", "{{tmpdir}}/script"],
                               "slot": "default", "count": {"per_slot": 1}}]
    assert system(batch)["shell"]["options"] == {
        "per-resource": {"type": "node"}, "mpi": "none", "exit-timeout": "none"}
    assert system(batch)["files"]["conf.json"]["data"] == {"tbon": {"topo": "kary:4"}}


def test_a_lone_word_does_not_reach_a_shell(jsl):
    [batch] = jsl.build("batch b { run 'a b' }")
    assert batch["tasks"][0]["command"] == ["flux", "broker", "sh", "-c", 'exec "$0" "$@"', "a b"]


@pytest.mark.parametrize("target", TARGETS)
def test_held_jobs_are_v1_in_dependency_order(jsl, target):
    [batch] = jsl.build("batch b { node; job z { after i; run z }; batch i { job a { run a } } }", "--to", target)
    assert [(job["name"], job["jobspec"]["version"]) for job in held(batch)] == [("i", 1), ("z", 1)]
    assert held(held(batch)[0]["jobspec"])[0]["jobspec"]["tasks"][0]["command"] == ["a"]


def test_losses_of_held_jobs_are_reported(jsl):
    source = "batch b { node; job a { core; memory 1G; run a } }"
    assert [found["code"] for found in jsl.check(source, "--to", "v1")] == ["target-cannot-say"]
    assert [found["code"] for found in jsl.check(source, "--to", "v1", "--lossy=memory")] == ["lossy"]
    [held] = jsl.build(source)[0]["attributes"]["system"]["files"]["jobs.json"]["data"]["jobs"]
    assert held["jobspec"]["version"] == 2 and held["jobspec"]["resources"][0]["with"][1]["type"] == "memory"
    assert jsl.check(source, "--to", "plan") == []


@pytest.mark.parametrize("name", ["script", "jobs.json", "conf.json"])
def test_a_file_of_the_batch_is_not_replaced(jsl, name):
    [found] = jsl.check(f'batch b {{ config a.b = 1; file "{name}" = "x"; job a {{ run a }} }}')
    assert f"`{name}`" in found["message"]
