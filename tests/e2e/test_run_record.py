"""What jsl run records: states, logs, and what `jsl cancel` and a kill do to them."""
import contextlib
import json
import random
import re
import resource
import subprocess
import time
from pathlib import Path

import pytest

from test_run import machine, read, run, wait_until

HOLD = "until [ -e go ]; do sleep 0.02; done"


@pytest.fixture(autouse=True)
def own_state(jsl):
    jsl.environment = {**jsl.environment, "XDG_STATE_HOME": str(jsl.folder / "state")}


def record(jsl):
    [author] = (jsl.folder / "state").rglob("author.jsonl")
    return author.parent


def told(jsl, name):
    return [line for line in map(json.loads, (record(jsl) / "author.jsonl").open()) if line.pop("job", None) == name]


def log(jsl, name):
    [path] = [line["log"] for line in told(jsl, name) if "log" in line]
    return Path(path).read_text()


def states(jsl):
    result = jsl("status", jsl.folder / "program.jsl", "--json", env=jsl.environment, status=None)
    return {job["job"]: job["state"] for job in result.objects}


def cancel(jsl, *flags):
    jsl("cancel", jsl.folder / "program.jsl", *flags, env=jsl.environment)


@contextlib.contextmanager
def running(jsl, source, cores=4):
    with subprocess.Popen([jsl.binary, "run", jsl.write("program.jsl", source)], cwd=jsl.folder,
                          env=machine(jsl, cores), stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def await_files(jsl, *names):
    wait_until(lambda: all((jsl.folder / name).exists() for name in names))


# ---- States ----

def test_each_ending_is_recorded(jsl):
    run(jsl, """job good { run sh -c 'echo $JSL_JOB_ID' }
                job bad { retry 1; run sh -c 'exit 3' }
                job shot { run sh -c 'kill -KILL $$' }
                job slow { duration 100ms; run sleep 600 }
                job lost { cwd "absent"; run true }
                job never { after bad; run true }
                batch b { job held { run false } }""", status=1)
    assert told(jsl, None) == [{"phase": "released"}]
    assert told(jsl, "good")[0] == {"id": log(jsl, "good").strip(), "state": "running", "attempt": 1}
    assert told(jsl, "good")[-1]["state"] == "succeeded"
    assert [(line["state"], line["attempt"], line.get("exit")) for line in told(jsl, "bad")] == [
        ("running", 1, None), ("pending", 1, None), ("running", 2, None), ("failed", 2, 3)]
    assert told(jsl, "shot")[-1] == {"state": "failed", "attempt": 1, "signal": 9}
    assert told(jsl, "slow")[-1] == {"state": "failed", "attempt": 1, "cause": "time limit"}
    assert told(jsl, "lost") == [{"state": "failed", "cause": "cannot enter absent: No such file or directory"}]
    assert told(jsl, "never") == [{"state": "skipped"}]
    assert told(jsl, "b")[-1]["cause"] == "b/held failed" and not told(jsl, "b/held")


def test_a_success_is_written_before_what_waits_for_it_starts(jsl):
    run(jsl, """job a { run true }; job b { after a; run sh -c 'cat $(find state -name author.jsonl) > seen' }""")
    seen = [(line.get("job"), line.get("state")) for line in map(json.loads, read(jsl, "seen").splitlines())]
    assert seen[-2:] == [("a", "succeeded"), ("b", "running")]


def test_no_job_has_the_lock(jsl):
    assert "/state/" not in run(jsl, "job a { run ls -l /proc/self/fd/ }").out


def test_a_killed_run_lives_until_its_jobs_have_ended(jsl):
    with running(jsl, f"""job a {{ run true }}
            job b {{ after a; run sh -c 'trap "touch told; {HOLD}; exit 0" TERM; touch started; sleep 600 & wait' }}
            job c {{ after b; run true }}""") as process:
        await_files(jsl, "started")
        assert states(jsl) == {"a": "succeeded", "b": "running", "c": "pending"}
        killed = time.monotonic()
        process.kill()
        await_files(jsl, "told")
        assert states(jsl)["b"] == "running" or time.monotonic() - killed > 3  # the grace before SIGKILL
        (jsl.folder / "go").touch()
        wait_until(lambda: states(jsl) == {"a": "succeeded", "b": "unknown", "c": "cancelled"})


@pytest.mark.parametrize("seed", range(4))
def test_a_kill_at_any_moment_leaves_a_true_record(jsl, seed):
    source = r"job a for i in 0..199 { run sh -c 'touch began.$0; [ $(($0 % 3)) != 0 ] && touch done.$0' \(i) }"
    with running(jsl, source) as process:
        await_files(jsl, f"began.{random.Random(seed).randrange(60)}")
        process.kill()
    wait_until(lambda: not {"running", "pending"} & set(states(jsl).values()))
    found = states(jsl)
    assert len(found) == 200 and list(found.values()).count("unknown") <= 4
    for name, state in found.items():
        began, done = ((jsl.folder / f"{word}.{name[2:]}").exists() for word in ("began", "done"))
        assert {"succeeded": done, "failed": began and not done, "cancelled": not began, "unknown": True}[state], name


# ---- Logs ----

def test_logs_have_no_prefixes_and_only_output_makes_one(jsl):
    run(jsl, """job a { run sh -c 'echo out; printf unfinished' }; job quiet { run false }
                job again { retry 1; run sh -c 'printf $JSL_ATTEMPT >&2; [ $JSL_ATTEMPT = 2 ]' }""", status=1)
    assert log(jsl, "a") == "out\nunfinished"
    assert log(jsl, "again") == "1\njsl: again failed: exit status 1; that was attempt 1 of 2, so it runs again\n2"
    assert sorted(path.name for path in (record(jsl) / "logs").iterdir()) == ["a.log", "again.log"]
    assert "has no output" in jsl("logs", "program.jsl", "quiet", env=jsl.environment).err


def test_a_log_can_be_read_while_its_job_runs(jsl):
    with running(jsl, "job a { run sh -c 'touch started; printf early; sleep 600' }; job b { run true }"):
        await_files(jsl, "started")
        wait_until(lambda: jsl("logs", "program.jsl", "a", env=jsl.environment).out == "early")


def test_a_batchs_log_names_its_jobs(jsl):
    run(jsl, """batch b { job one { run printf 'x\\ny' }; job two for n in [7] { after one; run false } }""", status=1)
    assert log(jsl, "b").splitlines() == ["b/one | x", "b/one | y", "jsl: b/two.0 (n = 7) failed: exit status 1",
                                          "jsl: b failed: a job in it failed"]


def test_the_record_names_a_jobs_own_files(jsl):
    (jsl.folder / "sub").mkdir()
    run(jsl, """job a { cwd "sub"; stdout "o-{{id}}"; run echo out }
                job b { stderr "e"; run sh -c 'echo out; echo err >&2' }""")
    a, b = told(jsl, "a")[0], told(jsl, "b")[0]
    assert a["log"] == str(jsl.folder / f"sub/o-{a['id']}") and "errors" not in a
    assert (log(jsl, "a"), log(jsl, "b"), read(jsl, b["errors"])) == ("out\n", "out\n", "err\n")


def test_a_name_that_suits_no_file_has_a_log_too(jsl):
    name = "a" * 250
    run(jsl, f"job {name} {{ run echo out }}")
    assert log(jsl, name) == "out\n"


def test_a_long_log_keeps_its_end(jsl):
    whole = run(jsl, "job a { run seq 1500000 }").out
    notice, kept = log(jsl, "a").split("\n", 1)
    left_out = int(re.fullmatch(r"jsl: the first (\d+) bytes of this log are left out.*", notice)[1])
    assert kept == whole[left_out:] and whole[left_out - 1] == "\n" and 1_000_000 < len(kept) <= 4 << 20


def test_many_logs_share_a_budget(jsl):
    source = r"job a for i in 1..24 { limit 1; run sh -c 'head -c 3000000 /dev/zero; echo end; [ $0 != 24 ]' \(i) }"
    jsl("run", jsl.write("program.jsl", source), env=machine(jsl, 2), stdout=subprocess.DEVNULL, status=1)
    sizes = [len(log(jsl, f"a.{number}")) for number in (22, 23, 24)]
    assert sizes[0] == 3000004 and sizes[1] < 4096 < sizes[2] < 16384
    assert log(jsl, "a.23").startswith("jsl: the first ") and log(jsl, "a.23").endswith("\0end\n")


@pytest.mark.parametrize("jobs, lines", [(3, 5000), (40, 1)], ids=["logs", "states"])
def test_a_record_that_cannot_grow_is_one_warning(jsl, jobs, lines):
    path = jsl.write("program.jsl", f"job a for i in 1..{jobs} {{ run seq {lines} }}")
    result = jsl("run", path, env=machine(jsl, 2),
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000)))
    assert len(result.out.splitlines()) == jobs * lines
    assert result.err.count("warning") == 1 and "their record has gaps" in result.err
    assert set(states(jsl).values()) <= {"succeeded", "unknown", "cancelled"} and len(states(jsl)) == jobs


# ---- Cancelling ----

def test_cancelling_the_run_starts_no_handler_and_no_attempt(jsl):
    with running(jsl, """job a { retry 3; run sh -c 'echo a >> started; sleep 600' }
            batch b { retry 3; job held { retry 3; run sh -c 'echo held >> held; sleep 600' } }
            job handler { after failed a; run touch handled };
            job last { after any b; run touch handled }""") as process:
        await_files(jsl, "started", "held")
        cancel(jsl)
        assert process.wait(timeout=30) == 1
    assert (read(jsl, "started"), read(jsl, "held")) == ("a\n", "held\n") and not (jsl.folder / "handled").exists()
    assert set(states(jsl).values()) == {"cancelled"}


def test_a_job_that_fails_just_after_the_cancellation_starts_nothing(jsl):
    with running(jsl, f"""job a {{ run sh -c 'touch started; {HOLD}; false' }}
                          job handler {{ after any a; run touch handled }}""") as process:
        await_files(jsl, "started")
        cancel(jsl)
        (jsl.folder / "go").touch()
        assert process.wait(timeout=30) == 1
    assert not (jsl.folder / "handled").exists()


def test_cancelling_one_job_leaves_the_others(jsl):
    with running(jsl, f"""job a {{ run sh -c 'touch started; sleep 600' }}; job b {{ after a; run true }}
                          job other {{ run sh -c '{HOLD}' }}; job waiting {{ after other; run true }}""") as process:
        await_files(jsl, "started")
        cancel(jsl, "--job", "a", "--job", "waiting")
        wait_until(lambda: told(jsl, "a")[-1]["state"] == "cancelled")
        (jsl.folder / "go").touch()
        assert process.wait(timeout=30) == 1
        assert "1 succeeded, 1 skipped (b), 2 cancelled (a, waiting)" in process.stderr.read()
    assert states(jsl) == {"a": "cancelled", "b": "skipped", "other": "succeeded", "waiting": "cancelled"}
