"""Batches as jobspecs, and what they do under a real Flux."""
import json
import os
import shutil
import subprocess

import pytest

needs_flux = pytest.mark.skipif(not shutil.which("flux"), reason="`flux` is not on PATH")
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


def run_in_flux(jsl, body):
    settings = f"cwd '{jsl.folder}'; env PATH = '{os.environ['PATH']}'"
    [batch] = jsl.build(f'batch b {{ node 2; duration 5m; {settings}\n{body}\n}}', "--to", "v1")
    jsl.write("batch.json", json.dumps(batch))
    command = ["flux", "start", "--test-size=2", "sh", "-c", "flux job attach $(flux job submit batch.json)"]
    return subprocess.run(command, cwd=jsl.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          timeout=120, check=False)


@needs_flux
def test_services_limits_and_inheritance(jsl):
    done = run_in_flux(jsl, r"""
        env FOO = "$(foo)"; config tbon.topo = "kary:4"
        job db { service; ready "test -e up"; run sh -c 'sleep 1; touch up; exec sleep 100' }
        job c for i in 1..2 {
          after ready db; limit 1; duration 5m
          run sh -c 'test -e up && mkdir lock && sleep 0.5 && rmdir lock && echo "c $FOO"'
        }
        job clean { inherit-env false; run /bin/sh -c 'echo "clean $FOO."' }
        job handler { after failed clean; run echo wrong }
        job topo { run flux getattr tbon.topo }
        batch bare { inherit-env false; run echo bare }
        batch inner { job a { run sh -c 'echo "inner $FOO"' } }""")
    assert done.returncode == 0, done.stderr
    assert sorted(done.stdout.splitlines()) == ["bare", "c $(foo)", "c $(foo)", "clean .", "inner $(foo)", "kary:4"]


@needs_flux
def test_a_failure_skips_what_needs_success(jsl):
    done = run_in_flux(jsl, """
        job bad { run sh -c 'exit 3' }
        job next { after bad; run echo wrong }
        job handler { after failed bad; run echo handler }
        job other { after failed next; run echo wrong }
        job cleanup { after any next, handler; run echo cleanup }""")
    assert done.returncode == 1
    assert sorted(done.stdout.splitlines()) == ["cleanup", "handler"]
    assert "bad failed: exit status 3" in done.stderr
    assert "next is skipped" in done.stderr


@needs_flux
def test_nothing_runs_if_a_job_is_refused(jsl):
    done = run_in_flux(jsl, 'job a { run echo wrong }; job z { dependency "nonsense:1"; run true }')
    assert (done.returncode, done.stdout) == (1, "")
    assert "Flux refused z" in done.stderr
