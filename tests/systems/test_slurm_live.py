"""`--cluster live` on a real Slurm. Run it inside with-slurm.sh, as root, with nothing beside it.

It holds with and without --hyperthreads. The test of hidden jobs needs `--set PrivateData=jobs`.
"""
import json
import os
import shutil
import subprocess
import tempfile
import time

import pytest

JSL = os.environ.get("JSL", "build/jsl")
AS_NOBODY = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]


def run(*words, stdin="", **variables):
    done = subprocess.run(words, input=stdin, text=True, capture_output=True, env={**os.environ, **variables})
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout.strip()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def occupy(*options):
    """Starts a job, and gives its id and its end."""
    job = run("sbatch", "--parsable", "--output=/dev/null", *options, "--wrap", "sleep 600")
    until(lambda: run("squeue", "--noheader", "--jobs", job, "--format=%T") == "RUNNING")
    end = run("squeue", "--noheader", "--jobs", job, "--format=%e", SLURM_TIME_FORMAT="%s")
    return job, int(end) if end.isdigit() else None


def reserve(name, start, minutes, *settings):
    """Gives its start and its end."""
    run("scontrol", "create", "reservation", f"ReservationName={name}", f"StartTime=now+{start}",
        f"Duration={minutes}", "Users=root", *settings)
    words = run("scontrol", "show", "reservation", name, SLURM_TIME_FORMAT="%s").split()
    return tuple(int(word.split("=")[1]) for word in words[1:3])


def start(request, jsl=(JSL,), **variables):
    """In seconds since the epoch, or else the status."""
    lines = run(*jsl, "schedule", "-", "--cluster", "live", "--json",
                stdin=f"job a {{ duration 20m; {request}; run true }}", **variables).splitlines()
    job = json.loads(lines[-1])
    return job["start"] if job["status"] == "reserved" else job["status"]


@pytest.fixture(autouse=True)
def idle_afterwards():
    yield
    run("scancel", "--me")
    until(lambda: not run("squeue", "--noheader"))
    for line in run("scontrol", "--oneliner", "show", "reservation").splitlines():
        if line.startswith("ReservationName="):
            run("scontrol", "delete", line.split()[0])


def test_the_cluster_is_imported():
    block = run(JSL, "import", "--cluster", "live")
    assert "a100" in block and 'queue "main"' in block and 'queue "debug"' in block
    assert start("node 4 { core 32; memory 64GiB }") == "allocated"


def test_cpus_memory_and_gpus_of_running_jobs():
    _, first = occupy("--nodelist=n2", "--time=10", "--cpus-per-task=4", "--gres=gpu:1", "--job-name=a EndTime=1")
    _, second = occupy("--nodelist=n2", "--time=30", "--cpus-per-task=6", "--mem=60G")
    on_n2 = 'require "host:n2"; '
    assert start(on_n2 + "core 22; gpu; memory 3GiB") == "allocated"
    assert start(on_n2 + "core 23") == start(on_n2 + "core; gpu 2") == first
    assert start(on_n2 + "core 27") == start(on_n2 + "core; memory 5GiB") == second
    assert start(on_n2 + "core 27", SLURM_TIME_FORMAT="relative", TZ="Asia/Kolkata") == second


def test_the_start_is_the_one_that_slurm_expects():
    occupy("--nodes=2", "--exclusive", "--time=10")
    _, end = occupy("--nodes=1", "--exclusive", "--time=25")
    assert start("node 4") == end
    said = run("sh", "-c", "sbatch --test-only --nodes=4 --time=20 --wrap true 2>&1", SLURM_TIME_FORMAT="%s")
    assert int(said.split(" to start at ")[1].split()[0]) == pytest.approx(end, abs=60)


def test_suspended_and_unlimited_jobs_on_a_draining_node():
    job, _ = occupy("--nodelist=n0", "--exclusive", "--time=30")
    run("scontrol", "suspend", job)
    assert start('require "host:n0"; core') == pytest.approx(time.time() + 1800, abs=60)
    occupy("--nodelist=n1", "--exclusive", "--time=0")
    assert start('require "host:n1"; core') == "busy"
    run("scontrol", "update", "NodeName=n1,n3", "State=drain", "Reason=test")
    try:
        assert (start("core"), start('require "host:n3"; core')) == ("allocated", "busy")
    finally:
        run("scontrol", "update", "NodeName=n1,n3", "State=resume")


def test_reservations_with_jobs_in_them_and_over_each_other():
    _, closes = reserve("ours", 0, 60, "Nodes=n[0-1]")
    _, end = occupy("--reservation=ours", "--nodelist=n0", "--exclusive", "--time=10")
    opens, over = reserve("maint", 4000, 60, "Nodes=ALL", "Flags=maint,ignore_jobs")
    reserve("both", 3000, 60, "Nodes=n1", "Flags=overlap")
    assert start('within "ours"; node 1') == start("node 2") == "allocated"
    assert start('within "ours"; node 2') == end
    assert start("node 3") == over > closes
    assert start('within "maint"; node 4') == opens


def test_a_reservation_of_cores():
    _, closes = reserve("some", 0, 60, "Nodes=n0", "CoreCnt=4")
    cpus = 4 * int(run("sinfo", "--noheader", "--nodes=n0", "--partition=main", "--format=%Z"))
    assert start(f'require "host:n0"; core {32 - cpus}') == "allocated"
    assert start(f'require "host:n0"; core {33 - cpus}') == closes
    assert start(f'within "some"; core {cpus}; memory 1GiB') == "allocated"


def test_hidden_jobs():
    if not any(line.startswith("PrivateData") and "jobs" in line
               for line in run("scontrol", "show", "config").splitlines()):
        pytest.skip("this Slurm shows every job")
    occupy("--nodelist=n2", "--time=10", "--cpus-per-task=4", "--gres=gpu:1")
    with tempfile.TemporaryDirectory() as folder:
        for path in folder, os.path.dirname(os.environ["SLURM_CONF"]):
            os.chmod(path, 0o755)
        jsl = (*AS_NOBODY, shutil.copy(JSL, folder))
        assert start('require "host:n2"; core 28; gpu', jsl) == "allocated"
        assert start('require "host:n2"; core 29', jsl) == start('require "host:n2"; core; gpu 2', jsl) == "busy"
