"""Stands in for `aws` and `gcloud`: cloud_mock.py aws|gcloud ARGUMENT...

It knows only the calls that the drivers make, and runs a job's containers as local processes in $MOCK_WORK.
Its state is in $MOCK_STATE: `calls`, and for each job a file with its status and one with the exit status of each
attempt. It refuses to submit a job whose name starts with $MOCK_REFUSE. One that starts with $MOCK_STALL is taken, or
with $MOCK_STALL_BEFORE not yet, and the call then makes the file `stalled` and waits until that is gone.
"""
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

STATE = Path(os.environ["MOCK_STATE"])
LOOPBACK = "127.0.0.1"


def put(job, kind, text):
    draft = STATE / f"draft-{os.getpid()}"
    draft.write_text(text)
    draft.replace(STATE / f"{job}.{kind}")


def get(job, kind):
    path = STATE / f"{job}.{kind}"
    return path.read_text() if path.exists() else ""


def run(job, containers, awaited, retries):
    while any(get(other, "status") != "SUCCEEDED" for other in awaited):
        if any(get(other, "status") == "FAILED" for other in awaited):
            put(job, "reason", "Dependent Job failed")
            return "FAILED"
        time.sleep(0.02)
    put(job, "started", "yes")
    put(job, "status", "RUNNING")
    image = {name: os.environ[name] for name in ("PATH", "TMPDIR", "JSL_MEETING_PORT")}
    for failed in range(retries + 1):
        image.update(AWS_BATCH_JOB_ATTEMPT=str(failed + 1), BATCH_TASK_RETRY_ATTEMPT=str(failed))
        with open(STATE / f"{job}.log{failed}", "w") as log:
            nodes = [subprocess.Popen(command, env={**image, **variables}, cwd=os.environ["MOCK_WORK"], stdout=log,
                                      stderr=log) for command, variables in containers]
        status = max(node.wait() for node in nodes)
        put(job, "exits", f"{get(job, 'exits')} {status}")
        if not status:
            return "SUCCEEDED"
    return "FAILED"


def stall(name, variable):
    if name.startswith(os.environ.get(variable, "/")):
        (STATE / "stalled").touch()
        while (STATE / "stalled").exists():
            time.sleep(0.02)


def launch(job, name, first_status, containers, awaited, retries):
    if name.startswith(os.environ.get("MOCK_REFUSE", "/")):
        sys.exit(f"mock: no quota for {name}")
    stall(name, "MOCK_STALL_BEFORE")
    put(job, "retries", str(retries or ""))
    put(job, "status", first_status)
    with open(STATE / f"{job}.errors", "w") as log:
        child = subprocess.Popen(
            [sys.executable, "-S", __file__, "run", job, json.dumps([containers, awaited, retries])],
            stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    put(job, "pid", str(child.pid))
    stall(name, "MOCK_STALL")


def cancel(job, status, reason=""):
    if not get(job, "status"):
        sys.exit(f"mock: no job {job}")
    if get(job, "status") not in ("SUCCEEDED", "FAILED", "CANCELLED"):
        os.killpg(int(get(job, "pid")), signal.SIGTERM)
        put(job, "reason", reason)
        put(job, "status", status)


def streams(job):
    return sorted(path.name for path in STATE.glob(f"{job}.log*"))


def aws_container(container, variables):
    assert not any("Ref::" in word for word in container["command"])
    return container["command"], {**{pair["name"]: pair["value"] for pair in container["environment"]}, **variables}


def aws_containers(job, definition):
    if definition["type"] == "container":
        return [aws_container(definition["containerProperties"], {"AWS_BATCH_JOB_ID": job})]
    nodes = definition["nodeProperties"]
    return [aws_container(nodes["nodeRangeProperties"][0]["container"],
                          {"AWS_BATCH_JOB_ID": f"{job}#{index}", "AWS_BATCH_JOB_NODE_INDEX": str(index),
                           "AWS_BATCH_JOB_MAIN_NODE_PRIVATE_IPV4_ADDRESS": LOOPBACK})
            for index in range(nodes["numNodes"])]


def aws_row(job, query):
    if "numNodes" in query:
        return [None]
    if "logStreamName" in query:
        return ["/aws/batch/job", " ".join(streams(job))]
    status, exits, started = get(job, "status"), get(job, "exits").split(), get(job, "started")
    if status == "RUNNING":
        exits = [each for each in exits if each != "0"]
    elif started and "cancel" in get(job, "reason"):
        exits.append(143)
    return [job, status, len(exits), 1 if started else None, None, exits[-1] if exits else None, None,
            get(job, "reason") or None]


def aws(_service, action, *words):
    def value(flag):
        return words[words.index(flag) + 1]

    def document():
        return json.loads(Path(value("--cli-input-json").removeprefix("file://")).read_bytes())

    if action == "get-caller-identity":
        print(os.environ.get("MOCK_PLACE", "home"))
    elif action == "get":
        print("region")
    elif action == "register-job-definition":
        (STATE / f"arn-{os.getpid()}").write_text(json.dumps(document()))
        print(f"arn-{os.getpid()}")
    elif action == "deregister-job-definition":
        (STATE / value("--job-definition")).unlink()
    elif action == "submit-job":
        job, request = f"id-{os.getpid()}", document()
        awaited = [word.removeprefix("jobId=") for word in words if word.startswith("jobId=")]
        assert len(awaited) <= 20
        definition = json.loads((STATE / value("--job-definition")).read_text())
        put(value("--job-definition"), request["jobQueue"], job)
        launch(job, request["jobName"], "PENDING", aws_containers(job, definition), awaited,
               request.get("retryStrategy", {"attempts": 1})["attempts"] - 1)
        print(job)
    elif action == "list-jobs":
        job = get(value("--filters").removeprefix("name=JOB_DEFINITION,values="), value("--job-queue"))
        print(*[job] * bool(get(job, "status")))
    elif action == "describe-jobs":
        jobs = words[1:words.index("--query")]
        assert 1 <= len(jobs) <= 100
        for job in jobs:
            if get(job, "status"):
                print(*aws_row(job, value("--query")), sep="\t")
    elif action == "filter-log-events":
        print((STATE / value("--log-stream-names")).read_text(), end="")
    else:
        assert action == "terminate-job"
        cancel(value("--job-id"), "FAILED", value("--reason"))


def google_containers(job, config):
    [group] = config["taskGroups"]
    container = group["taskSpec"]["runnables"][-1]["container"]
    variables = {"BATCH_JOB_ID": job, "BATCH_MAIN_NODE_HOSTNAME": LOOPBACK}
    return [([container["entrypoint"], *container["commands"]], {**variables, "BATCH_NODE_INDEX": str(index)})
            for index in range(group["taskCount"])]


def google_row(job):
    status = get(job, "status")
    events = ["from SCHEDULED to RUNNING"] * bool(get(job, "started"))
    if status == "FAILED":
        events.append(f"to FAILED with exit code {get(job, 'exits').split()[-1]}.")
    return f"{status}|{get(job, 'retries')}|{';'.join(events)}"


def gcloud_jobs(action, job, *flags):
    if action == "submit":
        assert not get(job, "status")
        config = json.loads(Path(flags[0].removeprefix("--config=")).read_bytes())
        launch(job, job, "QUEUED", google_containers(job, config), [],
               config["taskGroups"][0]["taskSpec"].get("maxRetryCount", 0))
    elif action == "list":
        for path in STATE.glob("*.status"):
            print(f"{path.stem}|{google_row(path.stem)}")
    elif action == "describe":
        if not get(job, "status"):
            sys.exit(f"mock: no job {job}")
        print(f"{job}@2027" if "uid" in flags[0] else google_row(job))
    else:
        assert action == "cancel"
        cancel(job, "CANCELLED")


def gcloud(group, _action, *words):
    if group == "config":
        print(os.environ.get("MOCK_PLACE", "home"), "in region")
    elif group == "logging":
        for stream in streams(re.search('job_uid="(.*?)"', words[0])[1]):
            print((STATE / stream).read_text(), end="")
    else:
        gcloud_jobs(*words)


def main(tool, *words):
    if tool == "run":
        put(words[0], "status", run(words[0], *json.loads(words[1])))
        return
    with open(STATE / "calls", "a") as calls:
        print(*words, file=calls)
    {"aws": aws, "gcloud": gcloud}[tool](*words)


if __name__ == "__main__":
    main(*sys.argv[1:])
