"""What can be seen of retry and records on Flux without one: the shell code, and the tracker with a mock `flux`."""
import json
import os
import subprocess

import pytest
from recorded import Program

FINISH = '{"timestamp":1.0,"name":"finish","context":{"status":%d}}\n'
RAISED = '{"timestamp":1.0,"name":"exception","context":{"type":"%s","severity":%d,"note":"%s"}}\n'
# It prints the file that has the job's id as its name.
FLUX = """#!/bin/bash
case "$1 $2" in
"job eventlog") cat "${@: -1}" ;;
"job wait-event") cat "${@: -2:1}" ;;
"kvs put") echo "$3" >> nodes ;;
"kvs ls") cat nodes ;;
esac
"""
# It keeps each request, and answers with the file `answer`.
FLUX_PYTHON = """#!/bin/sh
cat /proc/self/fd/$4 >> requests
cat answer > /proc/self/fd/$4
exit $(cat status)
"""


@pytest.fixture
def bundle(jsl):
    jsl("build", "--to", "flux", "-o", "out", "-", stdin="job a { retry 1; run true }")
    jsl.write("flux", FLUX).chmod(0o755)
    return jsl.folder / "out"


@pytest.mark.parametrize("target", ["flux", "flux-jsl"])
def test_the_drivers_are_told_of_retries(jsl, target):
    document = jsl("build", "--to", target, "-", stdin="batch b { retry 1; node; job a { retry 2; run a } }").out
    outer = json.loads(document)["jobs"][0]["jobspec"]["attributes"]["system"]
    inner = outer["files"]["jobs.json"]["data"]["jobs"][0]["jobspec"]["attributes"]["system"]
    assert (outer["jsl"]["retry"], inner["jsl"]["retry"]) == (1, 2)


@pytest.mark.parametrize("log, outcome", [
    (FINISH % 0, "succeeded"), (FINISH % 256, "failed"), (RAISED % ("dependency", 3, "") + FINISH % 0, "succeeded"),
    (RAISED % ("timeout", 0, "") + FINISH % 0, "failed"), (RAISED % ("cancel", 0, "") + FINISH % 0, None),
    (RAISED % ("exec", 0, r'\"name\":\"finish\" \"status\":0}'), "failed"), ("", None)])
def test_a_gate_reads_how_an_attempt_ended(jsl, bundle, log, outcome):
    jsl.write("f1", log)
    for asked in "succeeded", "failed":
        gate = subprocess.run(["bash", bundle / "flux_gate.sh", "./flux", asked, "f1"], cwd=jsl.folder, check=False)
        assert gate.returncode == (asked != outcome)


def witnessed(jsl, bundle, log, nodes):
    """`nodes` has the exit status of each task on each. They end one after another."""
    jsl.write("f1", log)
    (jsl.folder / "record/witness").mkdir(parents=True)
    tasks = [(node, status) for node, statuses in enumerate(nodes) for status in statuses]
    for rank, (node, status) in enumerate(tasks):
        script = (f"""jsl_flux=./flux jsl_record=record jsl_job='"a"' jsl_node={node} jsl_node_tasks={len(nodes[node])}
                      . {bundle}/flux_witness.sh; jsl_witness; jsl_status={status}; exit {status}""")
        task = subprocess.run(["bash", "-c", script, f"node{node}"], cwd=jsl.folder, capture_output=True,
                              check=False, env={
            "PATH": os.defpath, "JSL_ATTEMPT": "2", "FLUX_JOB_ID": "f1", "FLUX_TASK_RANK": str(rank),
            "FLUX_JOB_SIZE": str(len(tasks)), "FLUX_JOB_NNODES": str(len(nodes))})
        assert (task.returncode, task.stdout, task.stderr) == (status, b"", b"")
    [file] = (jsl.folder / "record/witness").iterdir()
    return [json.loads(line) for line in file.read_text().splitlines()]


@pytest.mark.parametrize("log, nodes, end", [
    ("", [[0]], {"state": "succeeded"}),
    ("", [[0, 0], [0]], {"state": "succeeded"}),
    ("", [[3]], {"state": "failed", "exit": 3}),
    ("", [[0, 0], [7, 0]], {"state": "failed", "exit": 7}),
    (RAISED % ("exec", 0, "task 9 ended with status 139 (SIGSEGV)"), [[143, 143]], {"state": "failed", "signal": 11}),
    (RAISED % ("timeout", 0, ""), [[0], [0]], {"state": "failed", "cause": "time limit"}),
    (RAISED % ("node-failure", 0, ""), [[143], [0]], {"state": "failed", "cause": "lost node"}),
    (RAISED % ("cancel", 0, ""), [[0]], {"state": "cancelled"})])
def test_the_tasks_tell_one_end(jsl, bundle, log, nodes, end):
    assert witnessed(jsl, bundle, log, nodes) == [{"job": "a", "attempt": 2, **each}
                                                  for each in ({"state": "running"}, end)]


@pytest.fixture
def program(jsl):
    """As if its driver had submitted it to Flux."""
    made = Program(jsl, "job a { retry 1; run true }; job b { after a; run true }")
    made("run")
    [record] = made.records()
    header = record / "record.json"
    header.write_text(json.dumps({**json.loads(header.read_text()), "system": "flux"}))
    (record / "author.jsonl").write_text("".join(json.dumps(line) + "\n" for line in [
        {"note": "instance", "value": '{"uri": "local:///nonexistent"}'}, {"note": "mark", "value": "m"},
        *({"job": "a", "part": part} for part in ("f2", "f3", "f4")), {"job": "a", "id": "f21"},
        {"job": "b", "id": "fjpXCZedGfVQ"}, {"phase": "released"}]))
    jsl.write("bin/flux", FLUX_PYTHON).chmod(0o755)
    jsl.write("status", "0")
    made.environment["PATH"] = f"{jsl.folder}/bin:{made.environment['PATH']}"
    return made


def test_one_call_asks_for_all_jobs(jsl, program):
    jsl.write("answer", "failed 2 0 0 time limit\nskipped 0 0 0 \n")
    a, b = program("status", "--json").objects
    assert (a["state"], a["attempt"], a["cause"], b["state"]) == ("failed", 2, "time limit", "skipped")
    request, *ids = (jsl.folder / "requests").read_text().splitlines()
    assert json.loads(request)["mark"] == "m" and ids == ["58 1 2 3", str(2**64 - 1)]


@pytest.mark.parametrize("status, answer, said", [(3, "no way there", "no way there"), (1, "", "failed with status 1")])
def test_an_instance_that_cannot_be_asked(jsl, program, status, answer, said):
    jsl.write("answer", answer)
    jsl.write("status", str(status))
    shown = program("status", "--json", status=2)
    assert said in shown.err and [job["state"] for job in shown.objects] == ["unknown"] * 2
    program("run", "--resume", status=2)


@pytest.mark.parametrize("answer", ["", "succeeded\n", "nonsense 1 0 0 \n\n\n\n"])
def test_a_senseless_answer_is_no_success(jsl, program, answer):
    jsl.write("answer", answer)
    assert program.states() == {"a": "unknown", "b": "unknown"}
