"""Holds what aws-batch and google-batch write to each service's own description, offline: `make test-clouds`.

Only the descriptions are loaded. No client is made, so nothing looks for credentials or a network.
"""
import json
import os
import re
import subprocess
from pathlib import Path

import jmespath
import pytest
from botocore.loaders import Loader
from botocore.model import ServiceModel
from botocore.validate import ParamValidator

HERE = Path(__file__).resolve().parent
AWS = ServiceModel(Loader().load_service_model("batch", "service-2"))
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,127}")

SOURCES = {name: (HERE.parent / f"programs/{name}.jsl").read_text().replace("defaults { duration 5m }", "")
           for name in ("awkward", "diamond", "launch", "leader", "sweep")}
SOURCES["smallest"] = f"job _{'long' * 40} {{ duration 1s; core; memory 1KiB; run true }}"
SOURCES["nodes"] = """job train for rate in [0.1, 0.01] {
    duration 2h
    signal "USR1", 10m
    node 4 { slot 2 { core 8; gpu where model == "nvidia-tesla-t4"; memory 32GiB }; storage 100GB }
    run ./train Ref::rate \\(rate)
}"""
SOURCES["retry"] = "job a { duration 1h; retry 9; run true }"
SOURCES["options"] = """job a {
    run true
    option aws-batch '{"definition": {"platformCapabilities": ["EC2"]}, "container": {"user": "me"}}'
    option aws-batch '{"request": {"retryStrategy": {"attempts": 2}}}'
    option google-batch '{"instance": {"policy": {"provisioningModel": "SPOT"}}, "taskSpec": {"maxRetryCount": 2}}'
    option google-batch '{"job": {"labels": {"team": "a"}}, "taskGroup": {"permissiveSsh": true}}'
}"""


def build(source, target, folder):
    """The folder of each job."""
    subprocess.run([os.environ["JSL"], "build", "-", "--to", target, "--lossy=name,queue,where,storage", "-o", folder],
                   input=f'defaults {{ container "debian:12"; queue "main" }}\n{source}'.encode(), check=True)
    jobs = sorted((folder / "jobs").iterdir())
    assert jobs
    return jobs


def enum_faults(shape, value):
    """botocore itself checks no enum."""
    if shape.type_name == "structure":
        return [fault for key in value for fault in enum_faults(shape.members[key], value[key])]
    if shape.type_name == "list":
        return [fault for item in value for fault in enum_faults(shape.member, item)]
    return [f"{value} is no {shape.name}"] if getattr(shape, "enum", None) and value not in shape.enum else []


def aws_faults(operation, document):
    shape = AWS.operation_model(operation).input_shape
    report = ParamValidator().validate(document, shape)
    return [report.generate_report()] if report.has_errors() else enum_faults(shape, document)


def google_faults(*files):
    done = subprocess.run(["node", HERE / "google_protos.js", os.environ["NODE_MODULES"], *files],
                          stdout=subprocess.PIPE, text=True, check=False)
    assert done.returncode == bool(done.stdout)
    return done.stdout


def aws_container(definition):
    if definition["type"] == "container":
        return definition["containerProperties"]
    nodes = definition["nodeProperties"]
    [group] = nodes["nodeRangeProperties"]
    assert group["targetNodes"] == f"0:{nodes['numNodes'] - 1}" and nodes["mainNode"] == 0
    return group["container"]


@pytest.mark.parametrize("name", SOURCES)
def test_aws(name, tmp_path):
    for job in build(SOURCES[name], "aws-batch", tmp_path / "out"):
        definition, request = (json.loads((job / file).read_text()) for file in ("definition.json", "request.json"))
        assert aws_faults("RegisterJobDefinition", definition) == aws_faults("SubmitJob", request) == []
        assert len(json.dumps(definition)) <= 24 * 1024
        assert NAME.fullmatch(request["jobName"]) and NAME.fullmatch(request["jobDefinition"])
        assert request["jobDefinition"] == definition["jobDefinitionName"]
        assert "timeout" not in request or request["timeout"]["attemptDurationSeconds"] >= 60
        container = aws_container(definition)
        amounts = {each["type"]: int(each["value"]) for each in container["resourceRequirements"]}
        assert amounts["VCPU"] >= 1 and amounts["MEMORY"] >= 4
        assert "Ref::" not in str(container["command"]) and len(json.dumps(container["command"])) < 8192
        assert not any(each["name"].startswith("AWS_BATCH") for each in container["environment"])


def aws_function(folder, job, *call):
    """What a function of system.sh prints if describe-jobs has that job. `aws` is a shell function that asks us."""
    job = {"jobName": "a", "jobId": "id", "jobQueue": "q", "jobDefinition": "d", **job}
    shape = AWS.operation_model("DescribeJobs").output_shape
    assert not ParamValidator().validate({"jobs": [{"startedAt": 1, **job}]}, shape).has_errors()
    aws = """aws() { while [ "$1" != --query ]; do shift; done; echo "${2//$'\\n'/ }" >&2; read -r a; echo "$a"; }"""
    with subprocess.Popen(["bash", "-c", f'{aws}; . "$0"; "$@"', folder / "system.sh", *call], text=True, bufsize=1,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as shell:
        for query in shell.stderr:
            [row] = jmespath.search(query, {"jobs": [job]})
            print(*row, sep="\t", file=shell.stdin)
        return shell.stdout.read()


def ended(reason="Essential container in task exited", **container):
    return {"status": "FAILED", "startedAt": 1, "statusReason": reason, "attempts": [{"container": container}]}


@pytest.mark.parametrize("job, report", [
    ({"status": "SUBMITTED"}, "waiting 0 0"),
    ({**ended(exitCode=1), "status": "RUNNABLE"}, "waiting 1 0"),
    ({**ended(exitCode=1), "status": "RUNNING"}, "running 2 0"),
    ({**ended(exitCode=0), "status": "SUCCEEDED"}, "succeeded 1 0"),
    (ended(exitCode=3), "failed 1 3"),
    ({**ended(), "attempts": [{"container": {"exitCode": 137, "reason": "OutOfMemoryError: killed"}}]},
     "failed 1 137 out of memory"),
    (ended("Job attempt duration exceeded timeout", exitCode=143), "failed 1 0 time limit"),
    (ended("Host EC2 (instance i-1) terminated."), "failed 1 0 lost node"),
    (ended("cancelled by jsl", exitCode=143), "cancelled 1 0"),
    ({"status": "FAILED", "statusReason": "Dependent Job failed"}, "skipped 0 0"),
    ({"status": "FAILED", "attempts": [{"container": {"reason": "CannotPull: é"}}]}, "failed 0 0 CannotPull: ??"),
])
def test_aws_queries_suit_its_answers(job, report, tmp_path):
    build("job a { run true }", "aws-batch", tmp_path / "out")
    assert aws_function(tmp_path / "out", job, "system_look", "id").strip() == f"id {report}"


@pytest.mark.parametrize("job, streams", [
    ({}, []),
    ({**ended(logStreamName="one"), "container": {"logStreamName": "one"}}, ["/aws/batch/job:one"]),
    ({**ended(logStreamName="one"), "container": {"logStreamName": "two", "logConfiguration": {
        "logDriver": "awslogs", "options": {"awslogs-group": "own"}}}}, ["own:one", "own:two"]),
])
def test_aws_streams(job, streams, tmp_path):
    build("job a { run true }", "aws-batch", tmp_path / "out")
    assert aws_function(tmp_path / "out", {"status": "RUNNING", **job}, "system_streams", "id").split() == streams


@pytest.mark.parametrize("name", SOURCES)
def test_google(name, tmp_path):
    jobs = build(SOURCES[name], "google-batch", tmp_path / "out")
    assert google_faults(*(job / "job.json" for job in jobs)) == ""
    for job in jobs:
        assert len(json.loads((job / "job.json").read_text())["taskGroups"]) == 1
    shown = subprocess.run([tmp_path / "out/submit", "--dry-run"], stdout=subprocess.PIPE, text=True, check=True).stdout
    ids = re.findall(r"^gcloud batch jobs submit (\S+)", shown, re.MULTILINE)
    assert len(set(ids)) == len(jobs) and all(re.fullmatch(r"[a-z][a-z0-9-]{0,61}[a-z0-9]", each) for each in ids)


@pytest.mark.parametrize("fault, words", [({"tpye": 1}, "Unknown parameter"), ({"type": "pod"}, "pod is no"),
                                          ({"timeout": 60}, "Invalid type")])
def test_a_bad_aws_document_is_caught(fault, words):
    [message] = aws_faults("RegisterJobDefinition", {"jobDefinitionName": "a", "type": "container", **fault})
    assert words in message


@pytest.mark.parametrize("group, words", [({"dependencies": []}, "has no field"), ({}, "taskSpec is required"),
                                          ({"schedulingPolicy": "LATER"}, "is no SchedulingPolicy"),
                                          ({"taskSpec": {"maxRunDuration": "2h"}}, "is no google.protobuf.Duration")])
def test_a_bad_google_document_is_caught(group, words, tmp_path):
    (tmp_path / "job.json").write_text(json.dumps({"taskGroups": [group]}))
    assert words in google_faults(tmp_path / "job.json")
