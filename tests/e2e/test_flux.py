"""What `--to flux` writes and refuses. tests/systems runs it."""
import json
import re

import pytest

from programs import PROGRAMS


def jobspecs(jsl, source, *flags):
    document = json.loads(jsl("build", "--to", "flux", *flags, "-", stdin=source).out)
    return {entry["name"]: entry["jobspec"] for entry in document["jobs"]}


def system(jobspec):
    return jobspec["attributes"]["system"]


def wrapper(jobspec):
    return system(jobspec)["files"]["jsl-task"]["data"]


def shape(resources):
    return " ".join(f"{part['type']}={part['count']} {shape(part.get('with', []))}".strip() for part in resources)


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)
def test_a_bundle(jsl, program):
    assert jsl("build", "--to", "flux", "-o", "out", program.path).err == ""
    assert (jsl.folder / "out/submit").stat().st_mode & 0o100
    assert {job["jobspec"]["version"] for job in json.loads((jsl.folder / "out/jobs.json").read_text())["jobs"]} == {1}


def test_no_word_of_the_user_is_in_the_command(jsl):
    [job] = jobspecs(jsl, "job a { run echo '{{name}}' }").values()
    assert not {"echo", "{{name}}"} & set(job["tasks"][0]["command"])
    assert "env -- echo '{{name}}'\n" in wrapper(job)


def test_the_script_of_a_jobspec_is_found(jsl):
    jobspec = jsl("build", "--to", "v1", "-", stdin="job a { script <<E\nid\nE\n}").out
    [job] = jobspecs(jsl, jobspec).values()
    assert '"$JSL_FILES"/script\n' in wrapper(job) and "script" in system(job)["files"]


@pytest.mark.parametrize("body, resources, counts, taskmap", [
    ("slot { core 2; run a }; slot 3 { core 2; run b }", "slot=4 core=2", [1, 3], None),
    ("node 2 { slot { core; run a }; slot 3 { core; run b } }", "node=2 slot=4 core=1", [2, 6],
     "[[0,2,1,1],[0,2,3,1]]"),
    ("node { slot 2 { core; run a } }; node 3 { slot 2 { core; run b } }", "node=4 slot=2 core=1", [2, 6],
     "[[0,1,2,1],[1,3,2,1]]"),
    ("node 2 { slot 4 { core } }; task { tasks 1; run a }; task { tasks 7; run b }", "node=2 slot=4 core=1", [1, 7],
     "[[0,1,1,1],[0,1,3,1],[1,1,4,1]]"),
])
def test_kinds_of_task_become_one(jsl, body, resources, counts, taskmap):
    [job] = jobspecs(jsl, f"job j {{ {body} }}").values()
    assert shape(job["resources"]) == resources
    assert job["tasks"][0]["count"] == {"total": sum(counts)}
    assert re.findall(r'"\$JSL_RANK" -lt (\d+)', wrapper(job)) == [str(counts[0])]
    assert system(job).get("shell", {}).get("options", {}).get("taskmap", {}).get("value") == taskmap


@pytest.mark.parametrize("body, count, bound", [
    ("slot 2 { core 4; gpu 2 }; tasks 1 per gpu", {"total": 4}, True),
    ("slot 2 { core; gpu }", {"per_slot": 1}, True),
    ("slot { core 2; gpu }; tasks 2 per slot", {"total": 2}, False),
    ("node { gpu 2; slot 2 { core } }", {"per_slot": 1}, False),
])
def test_gpus_are_bound_if_each_task_has_its_own(jsl, body, count, bound):
    [job] = jobspecs(jsl, f"job j {{ {body}; run a }}").values()
    assert (job["tasks"][0]["count"], "gpus-per-task" in system(job)["jsl"]) == (count, bound)


@pytest.mark.parametrize("body, kind, resources", [
    ("core; memory 1G; run a", "memory", "slot=1 core=1"),
    ("slot 2..4 { core }; run a", "range", "slot=2 core=1"),
    ('gpu where model == "a"; run a', "where", "slot=1 core=1 gpu=1"),
    ("slot { core 2 } or slot { gpu; core }; run a", "alternatives", "slot=1 core=2"),
    ("slot { core; run a }; slot 2 { core 4; gpu; run b }", "shape", "slot=3 core=4 gpu=1"),
    ("slot 2 { core 2 }; task { run a }; task { run b }", "placement", "slot=2 core=2"),
])
@pytest.mark.parametrize("around", ["job j {{ {} }}", "batch b {{ node 4; job j {{ {} }} }}"])
def test_each_loss_is_told_once(jsl, around, body, kind, resources):
    source = around.format(body)
    is_carried = source.startswith("batch")  # by the batch's own scheduler
    assert [found["code"] for found in jsl.check(source, "--to", "flux")] == ["target-cannot-say"] * (not is_carried)
    assert [found["code"] for found in jsl.check(source, "--to", "flux", f"--lossy={kind}")] == ["lossy"]
    [job] = jobspecs(jsl, source, f"--lossy={kind}").values()
    if source.startswith("batch"):
        job = system(job)["files"]["jobs.json"]["data"]["jobs"][0]["jobspec"]
    assert shape(job["resources"]) == resources


RESERVATION = 'reservation dat { start "2027-01-05T08:00Z"; duration 1h; node 2; users "alice"; groups "physics" }\n'


def test_a_reservation_is_refused_or_becomes_a_batch(jsl):
    source = RESERVATION + "job hero { within dat; duration 1m; run a }; job other { run b }"
    assert [found["code"] for found in jsl.check(source, "--to", "flux")] == ["target-cannot-say"] * 2
    jobs = jobspecs(jsl, source, "--lossy=reservation")
    assert list(jobs) == ["reservation:dat", "other"]
    batch = system(jobs["reservation:dat"])
    assert [(wait["scheme"], wait["value"]) for wait in batch["dependencies"]] == [("begin-time", "1799136000")]
    assert batch["files"]["conf.json"]["data"] == {
        "policy": {"access": {"allow-user": ["alice"], "allow-group": ["physics"]}}}
    assert [job["name"] for job in batch["files"]["jobs.json"]["data"]["jobs"]] == ["hero"]


@pytest.mark.parametrize("source, words", [
    (RESERVATION + "job a { run a }; job b { within dat; duration 1m; after a; run b }", "same reservation"),
    ('batch b { job a { after "f123"; run a } }', "cannot wait for one outside"),
    ('job a { file "jsl-task" = "x"; run a }', "`jsl-task`"),
    ('batch a { file "jsl-launch" = "x"; run a }', "`jsl-launch`"),
])
def test_what_no_loss_can_mend(jsl, source, words):
    [error] = [found for found in jsl.check(source, "--to", "flux", "--lossy") if found["severity"] == "error"]
    assert words in error["message"]
