"""aws-batch and google-batch: their documents, their refusals, and their drivers against cloud_mock.py."""
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from programs import PROGRAMS

DEFAULTS = {"aws-batch": 'defaults { container "debian"; queue "main" }\n',
            "google-batch": 'defaults { container "debian" }\n'}
# All that the drivers and the jobs can find, so that a real `aws` or `gcloud` is never run.
TOOLS = ("sh bash base64 cat chmod cp cut date dirname env false grep mkdir mkfifo mktemp nice nproc printf rm "
         "sleep test touch true uname").split()


class Cloud:
    """One target, with a mock of its command."""

    def __init__(self, jsl, target):
        self.jsl, self.target = jsl, target
        self.tools, self.state, self.work = (jsl.folder / name for name in ("bin", "state", "work"))
        for folder in self.tools, self.state, self.work:
            folder.mkdir()
        for tool in TOOLS:
            (self.tools / tool).symlink_to(shutil.which(tool))
        (self.tools / "python3").symlink_to(sys.executable)
        self.command, self.cancelled = ("aws", "FAILED") if target == "aws-batch" else ("gcloud", "CANCELLED")
        mock = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("cloud_mock.py")), self.command])
        jsl.write(f"bin/{self.command}", f'#!/bin/sh\nexec {mock} "$@"\n').chmod(0o755)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.environment = {
            **{name: value for name, value in jsl.environment.items() if name.endswith("SAN_OPTIONS")},
            "XDG_STATE_HOME": str(jsl.folder / "records"),
            "PATH": str(self.tools), "TMPDIR": str(self.state), "MOCK_STATE": str(self.state),
            "MOCK_WORK": str(self.work), "JSL_POLL_SECONDS": "0.05", "JSL_MEETING_PORT": str(port)}

    def source(self, text):
        return DEFAULTS[self.target] + text.replace("defaults { duration 5m }", "")

    def submit(self, text, *flags, status=0, **variables):
        return self.jsl("submit", "-", "--to", self.target, *flags, stdin=self.source(text), status=status,
                        env={**self.environment, **variables})

    def document(self, text, name):
        self.jsl("build", "-", "--to", self.target, "-o", "out", stdin=self.source(text))
        return json.loads((self.jsl.folder / "out/jobs/0" / name).read_text())

    def errors(self, text):
        found = self.jsl.check(self.source(text), "--to", self.target)
        return [each["message"] for each in found if each["severity"] == "error"]

    def calls(self, word):
        path = self.state / "calls"
        return [line for line in path.read_text().splitlines() if word in line] if path.exists() else []

    def statuses(self):
        return sorted(path.read_text() for path in self.state.glob("*.status"))

    def read(self, name):
        return (self.work / name).read_text()


@pytest.fixture(params=DEFAULTS)
def cloud(request, jsl):
    return Cloud(jsl, request.param)


@pytest.fixture
def aws(jsl):
    return Cloud(jsl, "aws-batch")


@pytest.fixture
def google(jsl):
    return Cloud(jsl, "google-batch")


# ---- Running ----

@pytest.mark.parametrize("program", [each for each in PROGRAMS if each.name != "service"], ids=lambda each: each.name)
def test_programs_give_the_same_results(cloud, program):
    result = cloud.submit(program.path.read_text(), "--wait", "--lossy=name", status=None)
    program.verify(cloud.work, result.status)


def test_nodes_learn_each_others_hosts_and_all_are_waited_for(cloud):
    result = cloud.submit("""job a {
        node 3 { slot 2 { core } }
        run sh -c '[ $JSL_RANK != 5 ] || sleep 0.5; echo $JSL_NODE_RANK $JSL_LEADER $JSL_HOSTS $JSL_JOB_ID >$JSL_RANK'
    }""", "--wait")
    hosts = ",".join(["127.0.0.1"] * 3)
    for rank in range(6):
        assert cloud.read(str(rank)).split() == [str(rank // 2), "127.0.0.1", hosts, result.objects[0]["id"]]


@pytest.mark.parametrize("rank", [0, 2])
def test_a_task_that_fails_ends_every_node(cloud, rank):
    cloud.submit(f"job a {{ node 3 {{ core }}; run sh -c '[ $JSL_RANK != {rank} ] && exec sleep 300' }}", "--wait",
                 status=1)


def test_a_signal_and_a_limit_shorter_than_the_clouds(cloud):
    cloud.submit("""job a {
        duration 3s
        signal "USR1", 1s
        run sh -c 'trap "touch warned" USR1; while :; do sleep 0.1; done'
    }""", "--wait", status=1)
    assert os.listdir(cloud.work) == ["warned"]


def test_ref_is_not_substituted(aws):
    aws.submit("""job a { env X = "Ref::x"; run sh -c 'echo "$0 $X $JSL_SCRIPT." > out' Ref::y }""", "--wait")
    assert aws.read("out") == "Ref::y Ref::x .\n"


# ---- Order ----

def test_a_skipped_job_has_no_id_and_is_no_failure(cloud):
    result = cloud.submit("job a { run true }; job b { after failed a; run true }; job c { after b; run true }\n"
                          "job d { after any c; run true }", "--wait")
    assert [(each["job"], bool(each["id"])) for each in result.objects] == [
        ("a", True), ("b", False), ("c", False), ("d", True)]
    assert "keep this running" in result.err


def test_after_started_does_not_wait_for_the_end(cloud):
    cloud.submit("job a { duration 30s; run sh -c 'until test -e go; do sleep 0.05; done' }\n"
                 "job b { after started a; run touch go }", "--wait")


def test_not_before(cloud):
    start = int(time.time()) + 2
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(start))
    cloud.submit(f"""job a {{ not-before "{stamp}"; run sh -c 'date +%s > when' }}""", "--wait")
    assert int(cloud.read("when")) >= start


def test_after_a_job_submitted_earlier(cloud):
    [earlier] = cloud.submit("job a { run false }").objects
    cloud.submit(f'job b {{ after failed "{earlier["id"]}"; run touch b }}\n'
                 f'job c {{ after "{earlier["id"]}"; run touch c }}', "--wait")
    assert os.listdir(cloud.work) == ["b"]


def test_after_an_unknown_id_gives_up(cloud):
    assert "cannot learn the state" in cloud.submit('job b { after "nobody"; run true }', status=2).err


def test_aws_keeps_plain_dependencies_itself(aws):
    result = aws.submit("job a { run true }; job b { after a; run true }")
    assert f"--depends-on jobId={result.objects[0]['id']}" in aws.calls("submit-job")[1]
    assert not aws.calls("describe-jobs")


def test_the_driver_waits_for_more_jobs_than_aws_can(aws):
    aws.submit("job a for i in 1..21 { run touch \\(i) }; job b { after a; run sh -c 'echo * > seen' }", "--wait")
    assert len(aws.read("seen").split()) == 21


# ---- When submitting fails ----

def test_a_refused_job_cancels_the_others(cloud):
    result = cloud.submit("job a { run sleep 300 }; job b { run sleep 300 }; job c { run true }", status=2,
                          MOCK_REFUSE="c")
    assert 'cannot submit "c"' in result.err and "cancelled 2" in result.err
    assert cloud.statuses() == [cloud.cancelled] * 2
    assert len(cloud.calls("deregister")) == (cloud.target == "aws-batch")


def test_stopping_the_driver_while_jobs_wait_cancels_the_others(cloud):
    cloud.jsl("build", "-", "--to", cloud.target, "-o", "out",
              stdin=cloud.source("job a { run sleep 300 }; job b { after any a; run true }"))
    with subprocess.Popen([cloud.jsl.folder / "out/submit"], env=cloud.environment, stdout=subprocess.PIPE) as driver:
        assert json.loads(driver.stdout.readline())["job"] == "a"
        driver.send_signal(signal.SIGTERM)
        assert driver.wait(30) == 2
    assert cloud.statuses() == [cloud.cancelled]


def test_a_dry_run_needs_no_command_and_a_real_one_does(cloud):
    (cloud.tools / cloud.command).unlink()
    source = "job a { run true }; job b { after a; run true }"
    assert '# job "b", afterok "a"' in cloud.submit(source, "--dry-run").out
    assert f"{cloud.command} is not on PATH" in cloud.submit(source, status=2).err


# ---- Documents ----

DEBIAN = {"bootDisk": {"image": "batch-debian"}}
TRAIN = "job train { duration 2h; node 4 { slot 2 { core 8; gpu%s; memory 32GiB } }; run ./train }"


def test_aws_multi_node_definition(aws):
    nodes = aws.document(TRAIN % "", "definition.json")["nodeProperties"]
    [group] = nodes["nodeRangeProperties"]
    assert (nodes["numNodes"], group["targetNodes"]) == (4, "0:3")
    assert {each["type"]: each["value"] for each in group["container"]["resourceRequirements"]} == {
        "VCPU": "16", "MEMORY": "65536", "GPU": "2"}


@pytest.mark.parametrize("settings, seconds", [("duration 2h", 7200), ("duration 5s", 60), ("", None),
                                               ('duration 1h; signal "USR1", 1m', 7200),
                                               ("duration 1h; retry 0", 3600)])
def test_aws_request(aws, settings, seconds):
    timeout = {"timeout": {"attemptDurationSeconds": seconds}} if seconds else {}
    assert aws.document(f"job a for i in 1..2 {{ run true; {settings} }}", "request.json") == {
        "jobName": "a-1", "jobDefinition": "jsl-a-1", "jobQueue": "main", **timeout}


def test_aws_leaves_the_time_limit_of_an_attempt_to_the_container(aws):
    request = aws.document("job a { duration 1h; retry 9; run true }", "request.json")
    assert (request["retryStrategy"], request["timeout"]) == ({"attempts": 10}, {"attemptDurationSeconds": 7200})


def test_google_job(google):
    job = google.document(TRAIN % ' where model == "nvidia-l4"', "job.json")
    [group] = job["taskGroups"]
    assert (group["taskCount"], group["parallelism"], group["taskCountPerNode"]) == (4, 4, 1)
    assert group["taskSpec"]["computeResource"] == {"cpuMilli": 16000, "memoryMib": 65536}
    assert group["taskSpec"]["maxRunDuration"] == "7200s"
    assert job["allocationPolicy"]["instances"] == [
        {"installGpuDrivers": True, "policy": {"accelerators": [{"type": "nvidia-l4", "count": 2}], **DEBIAN}}]


@pytest.mark.parametrize("nodes, option, instance", [
    (1, {}, None),
    (2, {}, {"policy": DEBIAN}),
    (2, {"instance": {"policy": {"bootDisk": {"sizeGb": 50}}}},
     {"policy": {"bootDisk": {"sizeGb": 50, "image": "batch-debian"}}}),
    (2, {"instance": {"policy": {"bootDisk": {"image": "own"}}}}, {"policy": {"bootDisk": {"image": "own"}}}),
    (2, {"instance": {"instanceTemplate": "own"}}, {"instanceTemplate": "own"}),
    (2, {"job": {"allocationPolicy": {"instances": [{"policy": {"machineType": "m"}}]}}},
     {"policy": {"machineType": "m", **DEBIAN}}),
])
def test_google_nodes_boot_an_image_that_lets_them_meet(google, nodes, option, instance):
    job = google.document(f"job a {{ node {nodes} {{ core }}; run x; option google-batch '{json.dumps(option)}' }}",
                          "job.json")
    assert job.get("allocationPolicy") == (instance and {"instances": [instance]})


def start_google_container(google, nodes, **variables):
    job = google.document(f"job a {{ node {nodes} {{ core }}; run sh -c 'echo $JSL_JOB_ID' }}", "job.json")
    container = job["taskGroups"][0]["taskSpec"]["runnables"][0]["container"]
    return subprocess.run([container["entrypoint"], *container["commands"]], env={**google.environment, **variables},
                          capture_output=True, text=True, timeout=60, check=False)


@pytest.mark.parametrize("missing", ["BATCH_JOB_UID", "BATCH_NODE_INDEX", "BATCH_MAIN_NODE_HOSTNAME"])
def test_a_variable_that_google_does_not_set_is_named(google, missing):
    variables = {"BATCH_JOB_UID": "a", "BATCH_NODE_INDEX": "0", "BATCH_MAIN_NODE_HOSTNAME": "127.0.0.1"}
    del variables[missing]
    done = start_google_container(google, 2, **variables)
    assert done.returncode and missing in done.stderr and not done.stdout


def test_googles_uid_stands_in_for_a_missing_id(google):
    assert start_google_container(google, 1, BATCH_JOB_UID="a-17").stdout == "a-17\n"


OPTIONS = """job a {
    gpu; run true
    option aws-batch '{"container": {"user": "me", "environment": [{"name": "A", "value": "1"}]}}'
    option google-batch '{"instance": {"policy": {"machineType": "g2-standard-4"}}, "job": {"priority": 9}}'
}"""


def test_aws_options(aws):
    container = aws.document(OPTIONS, "definition.json")["containerProperties"]
    assert (container["user"], [each["name"] for each in container["environment"]]) == ("me", ["JSL_SCRIPT", "A"])


def test_google_options(google):
    job = google.document(OPTIONS, "job.json")
    assert (job["priority"], job["allocationPolicy"]["instances"][0]["policy"]) == (9, {"machineType": "g2-standard-4"})


# ---- Refusals ----

@pytest.mark.parametrize("statement, words", [
    ('name "a b"', "this `name`"),
    (f'name "{"a" * 129}"', "this `name`"),
    ("node 1001 { core }", "at most 1000 nodes"),
    ("core 2..4", "a range"),
    ('core where speed > 3', "`where`"),
    ('after "--help"', "a job id"),
    ('require "ssd"', "`require`"),
    ("option TARGET '--flag'", "cannot read this option"),
    ("option TARGET '[]'", "it is a list"),
    ("""option TARGET '{"jab": {}}'""", "there is no `jab`"),
    ("""option TARGET '{"container": 1}'""", "`container` is"),
    (f'file "big" = "{"x" * 131072}"', "KiB, and this job's comes to"),
], ids=lambda value: value[:24])
def test_refusals(cloud, statement, words):
    [message] = cloud.errors(f"job a {{ run true; {statement.replace('TARGET', cloud.target)} }}")
    assert words in message


@pytest.mark.parametrize("target, statement, words", [
    ("aws-batch", "node 2", "a whole node"),
    ("aws-batch", "core; storage 1GB", "`storage`"),
    ("aws-batch", f'file "big" = "{"é" * 4000}"', "24 KiB"),
    ("aws-batch", f'container "{"x" * 256}"', "255 characters"),
    ("aws-batch", "retry 10", "more than 9 retries"),
    ("google-batch", "retry 11", "more than 10 retries"),
    ("google-batch", "retry 2; duration 5d", "more than 14 days"),
    ("google-batch", "retry 1; node 2 { core }", "`retry` for a job of several nodes"),
    ("google-batch", "gpu", "which kind of GPU"),
    ("google-batch", """gpu where model == "m"; option google-batch '{"instance": {"instanceTemplate": "t"}}'""",
     "not both"),
    ("google-batch", "duration 15d", "14 days"),
    ("google-batch", 'queue "q"', "`queue`"),
], ids=lambda value: value[:16])
def test_refusals_of_one_cloud(jsl, target, statement, words):
    [message] = Cloud(jsl, target).errors(f"job a {{ run true; {statement} }}")
    assert words in message


def test_aws_needs_an_image_and_a_queue(jsl):
    messages = " ".join(found["message"] for found in jsl.check("job a { run true }", "--to", "aws-batch"))
    assert "needs an image" in messages and "needs a queue" in messages


def test_a_reservation_is_refused_once(cloud):
    [message] = cloud.errors('reservation r { start "2027-01-05T08:00Z"; duration 1h; node 2 }')
    assert "`reservation`" in message
