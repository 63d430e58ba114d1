"""The driver's questions to a real Slurm. Run it inside with-slurm.sh, as root, with nothing beside it."""
import json
import os
import random
import subprocess
from contextlib import contextmanager

import pytest

NO_NODES = "Requested node configuration is not available"


def slurm(*words):
    return subprocess.run(words, text=True, stdout=subprocess.PIPE, check=True).stdout


@pytest.fixture
def driver(tmp_path):
    def run(source, *flags, status=0, **variables):
        subprocess.run([os.environ["JSL"], "build", "--to", "slurm", "-o", tmp_path / "bundle", "-"], input=source,
                       text=True, check=True, cwd=tmp_path)
        done = subprocess.run([tmp_path / "bundle/submit", *flags], text=True, capture_output=True, cwd=tmp_path,
                              env={**os.environ, **variables})
        assert done.returncode == status, done.stderr
        return done
    yield run
    slurm("scancel", "--me")


@pytest.fixture
def check(driver):
    def run(source, **variables):
        done = driver(source, "--check", **variables)
        assert done.stderr == "" and slurm("squeue", "--noheader", "--states=pending") == ""
        return {line["job"]: (line["refusal"], line["for_now"]) for line in map(json.loads, done.stdout.splitlines())}
    return run


@contextmanager
def taken_out(nodes, state):
    for each in ("drain", state):  # a node that is only down comes back by itself
        slurm("scontrol", "update", f"NodeName={nodes}", f"State={each}", "Reason=test")
    try:
        yield
    finally:
        slurm("scontrol", "update", f"NodeName={nodes}", "State=resume")
        slurm("sh", "-c", 'until [ "$(sinfo -h -p main -o %t)" = idle ]; do sleep 0.2; done')


@pytest.fixture(params=["drain", "down"])
def without_n3(request):
    with taken_out("n3", request.param):
        yield


@pytest.fixture
def reserve():
    names = []

    def run(name, *settings):
        slurm("scontrol", "create", "reservation", f"ReservationName={name}", "Duration=60", *settings)
        names.append(name)
    yield run
    for name in names:
        slurm("scontrol", "delete", f"ReservationName={name}")


def program(bodies):
    return "\n".join(f"job {name} {{ duration 5m; {body}; run true }}" for name, body in bodies.items())


NEED_N3 = {
    "four": "node 4",
    "cores": "slot 128 { core }",
    "wide": "node 4 { slot 2 { core 16 } }",
    "gpus": "node 2 { slot { core; gpu 2 } }",
    "model": 'slot 3 { core; gpu where model == "a100" }',
    "feature": 'node 2; require "big"',
    "formula": 'node 2; require "big and (ssd or big)"',
    "host": 'core; require "host:n3"',
    "hosts": 'slot 40 { core }; require "host:n[2-3]"',
    "others": 'core; require "not host:n[0-2]"',
    "memory": "slot 4 { core; memory 60GiB }",
    "parts": "slot { core }; node 4 { slot { core 2 } }",
    "option": 'core; option slurm "-w n3"',
}
IMPOSSIBLE = {
    "five": "node 5",
    "fat": "core 33",
    "crowd": "slot 129 { core }",
    "dense": "node { slot 3 { core 16 } }",
    "huge": "slot { core; memory 500GiB }",
    "heavy": "slot 5 { core; memory 60GiB }",
    "three": "slot { core; gpu 3 }",
    "absent": 'slot { core; gpu where model == "v100" }',
    "both": 'core; require "ssd and big"',
    "few": 'node 3; require "big"',
    "narrow": 'slot 70 { core }; require "host:n[2-3]"',
    "part": "slot { core }; slot { core 33 }",
}


def test_with_all_nodes_up_only_the_impossible_is_refused(check):
    assert check(program({**NEED_N3, **IMPOSSIBLE})) == dict.fromkeys(IMPOSSIBLE, (NO_NODES, False))


def test_a_missing_node_is_told_from_an_impossible_request(check, without_n3):
    assert check(program({**NEED_N3, **IMPOSSIBLE, "fine": "node 3"})) == {
        **dict.fromkeys(NEED_N3, (NO_NODES, True)), **dict.fromkeys(IMPOSSIBLE, (NO_NODES, False))}


def test_with_every_node_drained_the_driver_knows_what_slurm_would_say_with_none(check):
    pick, bodies = random.Random(1), {}
    for number in range(200):
        slot = "; ".join([f"core {pick.choice([1, 2, 8, 16, 32, 34])}",
                          *pick.choice([[], [], ["gpu"], ["gpu 2"], ['gpu where model == "v100"']]),
                          *pick.choice([[], [], ["memory 16GiB"], ["memory 40GiB"]])])
        body = f"slot {pick.choice([1, 1, 2, 3, 5, 9])} {{ {slot} }}"
        body = pick.choice([body, f"node {pick.randint(1, 5)} {{ {body} }}"])
        wanted = pick.choice(["", "", "", "ssd", "big", "ssd or big", "not host:n2", "host:n[1-3]"])
        bodies[f"j{number}"] = body + f'; require "{wanted}"' * bool(wanted)
    impossible = check(program(bodies))
    with taken_out("n[0-3]", "drain"):
        found = check(program(bodies))
    assert {name: for_now for name, (_, for_now) in found.items()} == {name: name not in impossible for name in bodies}
    assert 30 < len(impossible) < 170


def test_a_job_that_waits_for_a_node_is_submitted_with_a_warning(without_n3, driver):
    done = driver("job a { node 4; run true }")
    assert 'warning: "a" must wait' in done.stderr
    assert slurm("squeue", "--noheader", "--states=pending", "--format=%j") == "a\n"


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_a_refusal_submits_and_reserves_nothing(driver, flags):
    before = slurm("squeue", "--noheader", "--states=all", "--format=%i")
    done = driver("""reservation r { start "2099-01-01T00:00:00Z"; duration 1h; node }
        job a { run true }; job b for i in 1..3 { after a; core 33; run true }""", *flags, status=2)
    assert f'Slurm refuses "b.1" and 2 more like it: {NO_NODES}' in done.stderr and done.stdout == ""
    assert set(slurm("squeue", "--noheader", "--states=all", "--format=%i").split()) <= set(before.split())
    assert "ReservationName" not in slurm("scontrol", "show", "reservation")


def test_no_check_submits_what_slurm_takes(driver):
    assert json.loads(driver("job a { core 33; run true }", "--no-check").stdout)["job"] == "a"


def test_slurms_other_reasons_are_quoted(check):
    assert check(program({"queue": 'queue "nope"', "feature": 'require "nope"'})) == {
        "queue": ("invalid partition specified: nope; Invalid partition name specified", False),
        "feature": ("Invalid feature specification", False)}


def test_variables_count_as_they_will_in_the_submission(check):
    assert list(check(program({"plain": "core", "own": 'queue "debug"'}), SBATCH_PARTITION="nope")) == ["plain"]


def test_busy_nodes_are_no_objection(check):
    slurm("sbatch", "--nodes=4", "--exclusive", "--output=/dev/null", "--wrap=sleep 600")
    slurm("sh", "-c", 'until [ "$(squeue -h -t running)" ]; do sleep 0.2; done')
    assert check(program({"a": "node 4"})) == {}


def test_what_a_job_waits_for_is_left_out(check):
    assert check("""reservation r { start "2099-01-01T00:00:00Z"; duration 1h; node }
        job a { within r; run true }; job b { after a; run true }
        job c { option slurm "-d afterok:999999"; run true }
        job d { within r; slot { core }; slot { core 2 }; run true }""") == {}


@pytest.mark.parametrize("start", ["now", "now+2hours"])
def test_a_job_in_a_reservation_is_held_to_its_nodes(check, reserve, start):
    slurm("sh", "-c", 'while [ "$(squeue -h)" ]; do sleep 0.2; done')
    reserve("ours", f"StartTime={start}", "Nodes=n[0-1]", "Users=root")
    assert check(program({"a": 'within "ours"; node 2', "b": 'within "ours"; node 3', "c": 'within "none"'})) == {
        "b": (NO_NODES, False), "c": ("Requested reservation is invalid", False)}


def test_nodes_that_others_have_reserved_will_come_back(check, reserve):
    reserve("theirs", "StartTime=now+2minutes", "Nodes=n0", "Users=daemon")
    assert check(program({"a": "node 4", "b": "node 5"})) == {"a": (NO_NODES, True), "b": (NO_NODES, False)}
