"""Stands in for `aws` and `gcloud`: cloud_mock.py aws|gcloud ARGUMENT...

It knows only the calls that the drivers make, and runs a job's containers as local processes in $MOCK_WORK.
Its state is in $MOCK_STATE: `calls`, and for each job a file with its status. It refuses to submit a job whose
name starts with $MOCK_REFUSE.
"""
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

STATE = Path(os.environ["MOCK_STATE"])
LOOPBACK = "127.0.0.1"


def set_status(job, status):
    draft = STATE / f"draft-{os.getpid()}"
    draft.write_text(status)
    draft.replace(STATE / f"{job}.status")


def status_of(job):
    return (STATE / f"{job}.status").read_text()


def run(job, containers, awaited):
    while any(status_of(other) != "SUCCEEDED" for other in awaited):
        if any(status_of(other) == "FAILED" for other in awaited):
            return "FAILED"
        time.sleep(0.02)
    set_status(job, "RUNNING")
    image = {name: os.environ[name] for name in ("PATH", "TMPDIR", "JSL_MEETING_PORT")}
    nodes = [subprocess.Popen(command, env={**image, **variables}, cwd=os.environ["MOCK_WORK"])
             for command, variables in containers]
    return "FAILED" if any([node.wait() for node in nodes]) else "SUCCEEDED"


def launch(job, name, first_status, containers, awaited=()):
    if name.startswith(os.environ.get("MOCK_REFUSE", "/")):
        sys.exit(f"mock: no quota for {name}")
    set_status(job, first_status)
    with open(STATE / f"{job}.log", "w") as log:
        child = subprocess.Popen([sys.executable, "-S", __file__, "run", job, json.dumps([containers, awaited])],
                                 stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
                                 preexec_fn=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    (STATE / f"{job}.pid").write_text(str(child.pid))


def cancel(job):
    if status_of(job) not in ("SUCCEEDED", "FAILED"):
        os.killpg(int((STATE / f"{job}.pid").read_text()), signal.SIGTERM)
        set_status(job, "FAILED")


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


def aws(_batch, action, *words):
    def value(flag):
        return words[words.index(flag) + 1]

    def document():
        return json.loads(Path(value("--cli-input-json").removeprefix("file://")).read_bytes())

    if action == "register-job-definition":
        (STATE / f"arn-{os.getpid()}").write_text(json.dumps(document()))
        print(f"arn-{os.getpid()}")
    elif action == "deregister-job-definition":
        (STATE / value("--job-definition")).unlink()
    elif action == "submit-job":
        job = f"id-{os.getpid()}"
        awaited = [word.removeprefix("jobId=") for word in words if word.startswith("jobId=")]
        assert len(awaited) <= 20
        definition = json.loads((STATE / value("--job-definition")).read_text())
        launch(job, document()["jobName"], "PENDING", aws_containers(job, definition), awaited)
        print(job)
    elif action == "describe-jobs":
        print(status_of(value("--jobs")) if (STATE / f"{value('--jobs')}.status").exists() else None)
    else:
        assert action == "terminate-job"
        cancel(value("--job-id"))


def google_containers(job, config):
    [group] = config["taskGroups"]
    container = group["taskSpec"]["runnables"][-1]["container"]
    variables = {"BATCH_JOB_ID": job, "BATCH_MAIN_NODE_HOSTNAME": LOOPBACK}
    return [([container["entrypoint"], *container["commands"]], {**variables, "BATCH_NODE_INDEX": str(index)})
            for index in range(group["taskCount"])]


def gcloud(_batch, _jobs, action, job, *flags):
    if action == "submit":
        assert not (STATE / f"{job}.status").exists()
        config = json.loads(Path(flags[0].removeprefix("--config=")).read_bytes())
        launch(job, job, "QUEUED", google_containers(job, config))
    elif action == "describe":
        print(status_of(job))
    else:
        assert action == "cancel"
        cancel(job)


def main(tool, *words):
    if tool == "run":
        set_status(words[0], run(words[0], *json.loads(words[1])))
        return
    with open(STATE / "calls", "a") as calls:
        print(*words, file=calls)
    {"aws": aws, "gcloud": gcloud}[tool](*words)


if __name__ == "__main__":
    main(*sys.argv[1:])
