"""`--cluster live` on a real Flux. Each test starts an instance of its own, and runs this file in it."""
import json
import os
import subprocess
import sys

import pytest

JSL = os.path.abspath(os.environ.get("JSL", "build/jsl"))
# Flux lets its owner give up their rights so, to see what another user would.
GUEST = {"FLUX_HANDLE_ROLEMASK": "0x2", "FLUX_HANDLE_USERID": "4242"}
CONFIG = """
[resource]
noverify = true
exclude = "0"
[[resource.config]]
hosts = "f[0-3]"
cores = "0-3"
gpus = "0-1"
[[resource.config]]
hosts = "f[0-2]"
properties = ["batch"]
[[resource.config]]
hosts = "f3"
properties = ["debug"]
[queues.batch]
requires = ["batch"]
[queues.debug]
requires = ["debug"]
policy.limits.duration = "1h"
[policy.jobspec.defaults.system]
queue = "batch"
"""


def run(*words, stdin="", status=0, **variables):
    done = subprocess.run(words, input=stdin, text=True, capture_output=True, env={**os.environ, **variables})
    assert done.returncode == status, done.stderr + done.stdout
    return done.stdout.strip() if status == 0 else done.stderr + done.stdout


def occupy(*options):
    """Starts a job, and gives its id and its end."""
    job = run("flux", "submit", "--wait-event=start", "--setattr=exec.test.run_duration=600s", *options, "true")
    end = json.loads(run("flux", "job", "info", job, "R"))["execution"]["expiration"]
    return job, pytest.approx(end, abs=1)


def start(request, **variables):
    """In seconds since the epoch, or else the status."""
    lines = run(JSL, "schedule", "-", "--cluster", "live", "--json",
                stdin=f"job a {{ duration 20m; {request}; run true }}", **variables).splitlines()
    job = json.loads(lines[-1])
    return job["start"] if job["status"] == "reserved" else job["status"]


def hosts_and_queues():
    for user in {}, GUEST:
        block = run(JSL, "import", "--cluster", "live", **user)
        assert "f[1-3]" in block and "f0" not in block and 'queue "batch"' in block and 'queue "debug"' in block
        assert "1h" in run(JSL, "check", "-", "--cluster", "live", status=1, **user,
                           stdin='job a { queue "debug"; duration 2h; run true }')
    run("flux", "queue", "start", "--all")
    for close, reopen in (("stop",), "start"), (("disable", "--message=test"), "enable"):
        run("flux", "queue", *close, "batch")
        assert start("core") == start("core", **GUEST) == "busy" and start('queue "debug"; core') == "allocated"
        run("flux", "queue", reopen, "batch")
    assert start("node 2") == "allocated"
    run("flux", "resource", "drain", "2", "test")
    assert start("node 2") == start("node 2", **GUEST) == "busy"


def running_jobs():
    run("flux", "queue", "start", "--all")
    _, whole = occupy("--requires=rank:1", "--nodes=1", "--exclusive", "--time-limit=50m")
    _, first = occupy("--requires=rank:2", "--cores-per-task=2", "--time-limit=10m")
    job, second = occupy("--requires=rank:2", "--time-limit=30m")
    assert [start(f"node 1 {{ core {count} }}") for count in (1, 3, 4)] == ["allocated", first, second]
    assert start("node 2 { core }") == whole
    assert start(f'core; after "{job}"') == second
    # Another user cannot tell which of a host's busy cores is whose.
    assert [start(f"node 1 {{ core {count} }}", **GUEST) for count in (1, 3)] == ["allocated", second]
    occupy("--requires=rank:2", "--time-limit=0")
    assert start("node 2 { core 4 }") == "busy"
    run("flux", "cancel", "--all")


@pytest.mark.parametrize("trial", [hosts_and_queues, running_jobs])
def test_in_an_instance(trial, tmp_path):
    (tmp_path / "site.toml").write_text(CONFIG)
    (tmp_path / "json.py").write_text("raise SystemExit('a file of the user was taken for a module')")
    done = subprocess.run(["flux", "start", "--test-size=4", "--test-hosts=f[0-3]", f"--config-path={tmp_path}",
                           sys.executable, os.path.abspath(__file__), trial.__name__],
                          cwd=tmp_path, env={**os.environ, "JSL": JSL}, stdin=subprocess.DEVNULL, text=True,
                          capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr


def test_without_an_instance(tmp_path):
    said = run(JSL, "import", "--cluster", "live", status=2, FLUX_URI=f"local://{tmp_path}/none")
    assert said.startswith("jsl: `flux python` failed with status 1: ") and said.count("\n") == 1
    assert "Traceback" not in said


if __name__ == "__main__":
    globals()[sys.argv[1]]()
