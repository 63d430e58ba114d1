"""A full disk is status 2, a closed pipe ends quietly, and no file is left half written."""
import os
import resource

import pytest
from conftest import ROOT
from lsp_client import frame

JOB = 'job a { duration 1h; queue "q"; container "a"; core; memory 1MiB; run echo hello }\n'
FILES = {
    "job.jsl": JOB,
    "site.jsl": "cluster c { node 2 { core 2; memory 1GiB } }\n",
    "untidy.jsl": JOB.replace("{ ", "{"),
    "typo.jsl": JOB.replace("duration", "duraton"),
    "job.sbatch": "#!/bin/sh\n#SBATCH -N1\nhostname\n",
}
SESSION = b"".join(map(frame, [{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}},
                               {"jsonrpc": "2.0", "id": 2, "method": "shutdown"},
                               {"jsonrpc": "2.0", "method": "exit"}]))
DOCUMENTS = ["v2", "rfc14", "v1", "plan", "summary", "dot"]
SYSTEMS = ["flux", "slurm", "kubernetes", "minicluster", "aws-batch", "google-batch"]
BUILDS = [*(f"build job.jsl --lossy --to {target}" for target in DOCUMENTS + SYSTEMS), "build job.jsl --yaml",
          *(f"build site.jsl --to {target}" for target in ("rv2", "rv1", "jgf"))]
SCHEDULES = [f"schedule job.jsl --cluster site.jsl {view}" for view in ("", "--json", "--html", "--accounting")]
PRINTING = [*BUILDS, *SCHEDULES, "--help", "--version", "build --help", "explain", "explain limit", "explain std",
            "check --json typo.jsl", "check --fix -", "fmt -", "fmt --check untidy.jsl", "import job.sbatch",
            "import --shape slot/core", "import cluster.json", "match job.jsl --cluster site.jsl",
            "match job.jsl --cluster site.jsl --json", "run job.jsl --lossy", "lsp",
            "submit job.jsl --to slurm --lossy --dry-run"]
WRITING = [*(f"{command} -o out" for command in BUILDS + SCHEDULES), "fmt untidy.jsl", "check --fix typo.jsl",
           "match job.jsl --cluster site.jsl --state state", "schedule job.jsl --cluster site.jsl --state state"]


@pytest.fixture
def run(jsl):
    for name, text in FILES.items():
        jsl.write(name, text)
    jsl.write("cluster.json", (ROOT / "docs/examples/cluster.json").read_text())
    return lambda command, **options: jsl(*command.split(), stdin=SESSION if command == "lsp" else JOB, **options)


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def leave_little_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))


@pytest.mark.parametrize("command", PRINTING)
def test_printing_to_a_full_disk(run, command):
    with open("/dev/full", "wb") as full:
        assert "No space left on device" in run(command, stdout=full, status=2).err


@pytest.mark.parametrize("command", [command for command in PRINTING if not command.startswith("run")])
def test_printing_to_a_closed_pipe(run, closed_pipe, command):
    usual = run(command, status=None)
    assert usual.stdout and usual.status != 2
    errors = run(command, stdout=closed_pipe, status=usual.status).err
    assert "pipe" not in errors and errors.count("\n") <= usual.err.count("\n")


def test_a_closed_pipe_stops_a_run(run, closed_pipe):
    assert "pipe" not in run("run job.jsl --lossy", stdout=closed_pipe, status=2).err


def test_a_message_that_cannot_be_written_keeps_the_status(run, closed_pipe):
    with open("/dev/full", "wb") as full:
        for stream in (full, closed_pipe):
            run("check typo.jsl", stderr=stream, status=1)
            run("build missing.jsl", stderr=stream, status=2)


@pytest.mark.parametrize("command", WRITING)
@pytest.mark.parametrize("replaces", [False, True], ids=["new", "replacing"])
def test_a_file_is_whole_or_as_it_was(jsl, run, command, replaces):
    if replaces:
        run(command)
        for name, text in FILES.items():
            jsl.write(name, text.replace("job a", "job b"))
    before = contents(jsl.folder)
    assert "File too large" in run(command, status=2, preexec_fn=leave_little_room).err
    assert contents(jsl.folder) == before
    run(command)
    assert contents(jsl.folder) != before or (replaces and "build site.jsl" in command)
