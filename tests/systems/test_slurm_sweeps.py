"""The driver against the Slurm of with-slurm.sh, whatever its MaxArraySize and MinJobAge."""
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path
from shutil import which

import pytest

from test_real_slurm import JSL, as_operator, ids, reservation, slurm, submit


def setting(name):
    return int(re.search(rf"^{name} *= (\d+)", slurm("scontrol", "show", "config"), re.M)[1])


def made(folder, prefix):
    return {int(path.name.removeprefix(prefix)) for path in folder.glob(f"{prefix}*")}


def wrap(folder, monkeypatch, command, code):
    """Puts `code` before a command of Slurm's. It has the real one in $real, and the count of calls in $call.

    The driver's check goes straight to the real one.
    """
    (folder / "bin").mkdir(exist_ok=True)
    (folder / "bin" / command).write_text(f"""#!/bin/bash
        real={which(command)}; [[ $1 != --test-only ]] || exec $real "$@"
        echo "$*" >>{folder}/{command}.log; call=$(wc -l <{folder}/{command}.log)
        {code}
        exec $real "$@" """)
    (folder / "bin" / command).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")


def start(folder, source):
    (folder / "p.jsl").write_text(source)
    return subprocess.Popen([JSL, "submit", "--to", "slurm", "--wait", "p.jsl"], cwd=folder, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_each_member_follows_its_own_partner(tmp_path):
    done = submit(tmp_path, r"""job a for i in 1..9 { duration (1 + i % 2) * 1m; run sh -c 'test $0 != 4' \(i) }
        job b for i in 1..8 { after a(i + 1); run touch b-\(i) }
        job c for i in 1..8 { after b(i), a(i); stdout "c-\(i)"; run printenv JSL_JOB_ID }
        job d for i in 1..2 { after any c; run touch d-\(i) }""", "--wait")
    assert done.returncode == 1, done.stderr
    assert made(tmp_path, "b-") == {1, 2, 4, 5, 6, 7, 8} and made(tmp_path, "d-") == {1, 2}
    assert {path.name: path.read_text().strip() for path in tmp_path.glob("c-*")} == {
        f"c-{i}": ids(done)[f"c.{i}"] for i in (1, 2, 5, 6, 7, 8)}
    assert set(re.findall(r'"(\S+)" \S+ is skipped', done.stderr)) == {"b.3", "c.3", "c.4"}


def test_a_failed_partner_is_noted_long_before_its_turn(tmp_path, monkeypatch):
    """Else Slurm, which looks at ten members at a time, could forget the failure and run the job."""
    wrap(tmp_path, monkeypatch, "scontrol", "[[ $1 != uhold ]] || sleep 3")  # Slurm has time for its ten first
    done = submit(tmp_path, r"""job a for i in 1..16 { run test \(i) -lt 15 }
        job b for i in 1..16 { after a(i); not-before "2099-01-01T00:00Z"; run true }""")
    waiting = [id for name, id in ids(done).items() if name.startswith("b")]
    deadline = time.monotonic() + 120  # Slurm looks at such a job once a minute
    try:
        while (left := set(slurm("squeue", "-hr", "-t", "PD", "-o", "%i").split()) & set(waiting)) != set(waiting[:14]):
            assert time.monotonic() < deadline, left
            time.sleep(1)
    finally:
        slurm("scancel", "--quiet", *waiting)


def test_a_limit_holds_across_arrays(tmp_path):
    done = submit(tmp_path, """job a for i in 1..7 { limit 2; duration (1 + i % 2) * 1m
        run sh -c 'echo 1 >> events; sleep 1; echo -1 >> events' }""", "--wait")
    events = [int(line) for line in (tmp_path / "events").read_text().split()]
    assert (done.returncode, len(events)) == (0, 14)
    assert max(sum(events[:at]) for at in range(len(events))) <= 2


def test_a_member_cancelled_while_it_waits_is_reported_and_has_not_succeeded(tmp_path):
    with start(tmp_path, """job first { run sh -c 'until test -e go; do sleep 0.2; done' }
            job s for i in 1..3 { after first; run true }; job merge { after s; run touch next-0 }
            job one { after s(2); run touch next-9 }; job each for i in 1..3 { after s(i); run touch next-\\(i) }
            """) as driver:
        slurm("scancel", [json.loads(driver.stdout.readline()) for _ in range(9)][2]["id"])
        (tmp_path / "go").touch()
        assert '"s.2"' in driver.stderr.read() and driver.wait() == 1
    assert made(tmp_path, "next-") == {1, 3}


def test_a_program_beyond_the_job_count_is_refused(tmp_path):
    done = submit(tmp_path, f"job toomany for i in 0..{setting('MaxJobCount')} {{ run true }}")
    assert (done.returncode, done.stdout) == (2, "") and "MaxJobCount" in done.stderr
    assert not slurm("squeue", "-h", "--states=all", "--name=toomany")


def test_polling_in_a_batch_is_one_call_that_grows_rarer(tmp_path, monkeypatch):
    wrap(tmp_path, monkeypatch, "squeue", "")
    done = submit(tmp_path, """batch b { node exclusive
        job first { node exclusive; run sleep 8 }
        job w for i in 1..10 { after started first; run true }
        job f for i in 1..10 { after started w(i); run true } }""", "--wait")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "squeue.log").read_text().count("--steps") <= 30  # one for each start or end, and a few


TIMED_OUT = "echo 'error: Socket timed out on send/recv operation' >&2; exit 1"


@pytest.mark.parametrize("command, code", [
    ("sbatch", f'[ $call = 2 ] && {{ {TIMED_OUT}; }}'),
    ("sbatch", f'[ $call = 2 ] && {{ $real "$@" >/dev/null; {TIMED_OUT}; }}'),
    ("sbatch", f'[ $call = 2 ] && {{ {TIMED_OUT}; }}; [ $call = 3 ] && $real "$@" >/dev/null'),
    ("scontrol", f'[ $1 = release ] && mkdir once 2>&- && {{ $real "$@"; sleep 3; {TIMED_OUT}; }}'),
], ids=["not taken", "taken", "taken late", "released"])
def test_a_lost_answer_runs_no_job_twice(tmp_path, monkeypatch, command, code):
    wrap(tmp_path, monkeypatch, command, code)
    done = submit(tmp_path, """job lost_a { run sh -c 'echo a >> ran' }
        job lost_b for i in 1..2 { after lost_a; run sh -c 'echo b >> ran' }""", "--wait")
    assert done.returncode == 0 and "trying again" in done.stderr, done.stderr
    assert (tmp_path / "ran").read_text().split() == ["a", "b", "b"]
    assert not slurm("squeue", "-h", "--states=PD", "--name=lost_a,lost_b")


@as_operator
@pytest.mark.parametrize("deed", [":", '$real "$@"'], ids=["not made", "made"])
def test_a_reservation_whose_answer_is_lost_is_made_and_taken_back(tmp_path, monkeypatch, deed):
    wrap(tmp_path, monkeypatch, "scontrol", f'[ $1 = create ] && mkdir once 2>&- && {{ {deed}; {TIMED_OUT}; }}')
    done = submit(tmp_path, reservation("lost", "node", 2096) + 'job a { queue "missing"; run true }', "--no-check")
    assert "Slurm refused 0-a.sbatch" in done.stderr and "deleted the reservation lost" in done.stderr
    assert "lost" not in slurm("scontrol", "show", "reservation")


@as_operator
def test_a_reservation_that_was_there_before_is_left_alone(tmp_path):
    source = reservation("earlier", "node", 2097)
    first, second = submit(tmp_path, source), submit(tmp_path, source)
    slurm("scontrol", "delete", "ReservationName=earlier")
    assert (first.returncode, second.returncode) == (0, 2) and "already has a reservation earlier" in second.stderr


def test_a_refusal_that_quotes_the_users_words_is_no_silence(tmp_path):
    done = submit(tmp_path, 'job a { queue "standby"; run true }', "--no-check")
    assert done.returncode == 2 and "Slurm refused" in done.stderr and "trying again" not in done.stderr


@pytest.mark.skipif(os.getuid() != 0, reason="only root can stop the controller")
def test_a_controller_that_stands_still_runs_no_job_twice(tmp_path, monkeypatch):
    controller = int((Path(os.environ["SLURM_CONF"]).parent / "slurmctld.pid").read_text())
    wrap(tmp_path, monkeypatch, "sbatch", f"""[ $call = 2 ] && {{ kill -STOP {controller}; $real "$@"; status=$?
        kill -CONT {controller}; exit $status; }}""")
    try:
        done = submit(tmp_path, "job still_a { run true }; job still_b { run sh -c 'echo b >> ran' }", "--wait")
    finally:
        os.kill(controller, signal.SIGCONT)
    assert done.returncode == 0 and "trying again" in done.stderr, done.stderr
    assert (tmp_path / "ran").read_text() == "b\n" and not slurm("squeue", "-h", "--states=PD", "--name=still_b")
