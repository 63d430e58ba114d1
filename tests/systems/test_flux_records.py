"""`jsl status`, `logs`, `cancel` and `--resume` on Flux."""
import json
import os
import random
import signal
import subprocess
import time

import pytest
import recorded_flux
from recorded import until
from recorded_flux import on_both, start

program, scheduled, stock = recorded_flux.program, recorded_flux.scheduled, recorded_flux.stock  # fixtures

ALL = ["a", "b", "c", "d", "e", "merge", "prepare", "report"]
THREE = ["c", "merge", "report"]
HANDLERS = "job failed { after failed a; run ./step failed }; job any { after any a; run ./step any }\n"


def fail_one_sample(program):
    """With no --wait, so that only Flux and the jobs know."""
    program.touch("c.bad")
    program.submit()
    program.drain()
    assert program.ran() == ["a", "b", "c", "d", "e", "prepare"]
    program.remove("c.bad")


def expect_one_failure(program):
    reports = program.reports()
    assert [reports.pop(name) for name in ("align.2", "merge", "report")] == [
        "failed attempt=1 exit=3", "skipped", "skipped"]
    assert list(reports.values()) == ["succeeded attempt=1"] * 5


# ---- The pipeline ----

@on_both
@pytest.mark.parametrize("is_purged", [False, True], ids=["known", "purged"])
def test_the_mended_pipeline_runs_three_jobs(program, is_purged):
    fail_one_sample(program)
    if is_purged:
        program.purge()
    expect_one_failure(program)
    assert program.resume() == THREE
    assert set(program.states().values()) == {"succeeded"} and program.resume() == []


def test_after_its_instance_has_ended(program):
    later = program.instance
    with start(program.folder / "first") as first:
        program.use(first)
        fail_one_sample(program)
    program.use(None)
    assert "as the instance has ended; give the job a `stdout`" in program("logs", "align.2", status=2).err
    program.use(later)
    expect_one_failure(program)
    assert program.resume() == THREE


def test_in_the_instance_of_a_job(program):
    """The note is changed to what it would be if the nodes were others than this host."""
    program.touch("c.bad", "merge.hold", "batch.hold")
    outer = subprocess.run(["flux", "batch", "-N1", "--wrap", f"{program.jsl.binary} submit --to flux p.jsl && "
                            "flux queue drain && ./step batch"], env=program.environment, cwd=program.folder,
                           check=True, capture_output=True, text=True).stdout.strip()
    program.has_run("batch")
    [author] = program.state.glob("jsl/programs/*/1/author.jsonl")
    author.write_text(author.read_text().replace(f'\\"host\\": \\"{os.uname().nodename}', '\\"host\\": \\"elsewhere'))
    assert "cannot be reached from here" in program("status", status=2).err
    program.submit("--resume", status=2)
    program.remove("c.bad", "merge.hold", "batch.hold")
    program.instance.flux("job", "wait-event", outer, "clean")
    assert program.resume() == THREE


# ---- Status ----

ENDINGS = {
    "fine": ("run true", "succeeded attempt=1"),
    "killed": ("run sh -c 'kill -SEGV $$'", "failed attempt=1 signal=11"),
    "late": ("duration 2s; run sh -c 'trap \"exit 0\" TERM; while :; do sleep 0.1; done'",
             "failed attempt=1 time limit"),
    "cancelled": ("run sh -c 'trap \"\" TERM; flux cancel $FLUX_JOB_ID; exit 0'", "cancelled attempt=1"),
    "many": ("node 2; tasks 3 per node; run true", "succeeded attempt=1"),
    "one-of-many": ("node 2; tasks 2 per node; run sh -c 'test $JSL_RANK != 3 || { sleep 1; exit 5; }'",
                    "failed attempt=1 exit=5"),
    "first-of-many": ("slot 2 { core }; run sh -c 'test $JSL_RANK = 0 || exit 6; sleep 100'",
                      "failed attempt=1 exit=6"),
}
BATCHES = {
    "script": ("node 2; run true", "succeeded attempt=1"),
    "bad-script": ("node 2; run sh -c 'exit 4'", "failed attempt=1 exit=4"),
    "holder": ("core; job x { run true }", "succeeded attempt=1"),
    "bad-holder": ("core; job x { run false }", "failed attempt=1 exit=1"),
    "late-holder": ("core; duration 5s; job x { run sleep 100 }", "failed attempt=1 time limit"),
}
ENVELOPES = {
    "ranged": ("slot 5..7 { core }; run true", "succeeded attempt=1"),
    "bad": ("slot 5..7 { core }; run sh -c 'exit $((JSL_RANK == 4))'", "failed attempt=1 exit=1"),
}


@pytest.mark.parametrize("program, kind, endings", [
    ("stock", "job", ENDINGS), ("stock", "batch", BATCHES), ("scheduled", "job", ENVELOPES)],
    indirect=["program"], ids=["jobs", "batches", "envelopes"])
def test_the_jobs_say_what_flux_says(program, kind, endings):
    program.write("".join(f"{kind} {name} {{ {body} }}\n" for name, (body, _) in endings.items()))
    program.submit()
    program.drain()
    expected = {name: report for name, (_, report) in endings.items()}
    assert program.reports() == expected
    program.forget()
    assert program.reports() == expected


def test_a_job_that_left_no_word_is_unknown(program):
    program.write("job a { run sh -c 'kill -KILL $PPID; sleep 100' }")
    program.submit()
    program.drain()
    assert program.states() == {"a": "failed"}
    program.forget()
    assert program.states() == {"a": "unknown"}


def test_jobs_run_quietly_if_the_record_is_out_of_reach(program):
    program.write("job a { run ./step a }; job b { after a; run ./step b }")
    program.touch("a.hold")
    printed = program.submit()
    program.has_run("a")
    program.state.rename(program.folder / "away")
    program.remove("a.hold")
    done = program.instance.attempt("flux", "job", "attach", printed["b"]["id"])
    assert (done.returncode, done.stdout, done.stderr) == (0, "this is b\n", "")


def test_from_outside_and_from_another_instance(program, scheduled):
    own = program.instance
    program.touch("prepare.hold")
    program.submit()
    program.has_run("prepare")
    for place in None, scheduled:
        program.use(place)
        assert sorted(program.states().values()) == ["pending"] * 7 + ["running"]
    program("cancel")
    program.use(own)
    program.drain()
    assert program.ran() == ["prepare"]


def test_a_job_with_only_the_same_id_is_not_ours(program):
    program.write("job a { run ./step a }")
    program.touch("a.hold")
    own = program.submit()["a"]["id"]
    program.has_run("a")
    other = program.instance.flux("job", "id", "--to=f58plain", program.instance.submit())
    [author] = program.state.glob("jsl/programs/*/1/author.jsonl")
    author.write_text(author.read_text().replace(own, other))
    assert program.states() == {"a": "unknown"}
    program("cancel", status=None)
    assert program.instance.field(other, "state") == "RUN"


# ---- Logs ----

def test_logs(program):
    program.write("""job kept { run sh -c 'echo out; echo err >&2' }
        job filed { cwd "it's %s"; stdout "{{name}}.log"; run echo filed }
        job split { stderr "errors"; run sh -c 'echo out; echo err >&2' }
        job by-id { retry 1; stdout "{{id}}.log"; run sh -c 'echo $JSL_ATTEMPT; false' }""")
    (program.folder / "it's %s").mkdir()
    program.submit("--wait", status=1)
    for name in "kept", "split":
        shown = program("logs", name)
        assert (shown.out, shown.err) == ("out\n", "err\n")
    program.purge()
    assert "as it was purged; give the job a `stdout`" in program("logs", "kept", status=2).err
    assert program("logs", "filed").out == "filed\n" and program("logs", "by-id").out.splitlines()[::2] == ["1", "2"]


@pytest.mark.parametrize("setting", ["", 'stdout "{{id}}.log"'], ids=["kept", "files"])
def test_following_goes_through_all_attempts(program, setting):
    program.write(f"job a {{ retry 1; {setting}\n run ./step a }}")
    program.touch("a.hold", "a.bad")
    program.submit()
    until(lambda: program("logs", "a", status=None).out == "this is a\n")
    follower = program.start("logs", "a", "--follow")
    until(follower.messages.read_text)
    program.remove("a.hold")
    assert follower.wait(60) == 0 and follower.messages.read_text().count("this is a\n") == 2


# ---- Cancelling ----

def test_cancelling_starts_nothing(program):
    program.write("job a { run ./step a }\n" + HANDLERS + r"""job s for i in 1..21 { limit 1; run ./step s\(i) }
        job t for i in 1..21 { after any s; run ./step t }""")
    program.touch("a.hold", "s1.hold")
    program.submit()
    program.has_run("a", "s1")
    program("cancel")
    program.drain()
    assert len(program.allocated()) == 2 and set(program.states().values()) == {"cancelled"}


def test_cancelling_one_job(program):
    program.write("job a { run ./step a }; job other { run ./step other }; job ok { after a; run ./step ok }\n"
                  + HANDLERS)
    program.touch("a.hold", "other.hold")
    program.submit()
    program.has_run("a", "other")
    program("cancel", "--job", "a")
    program.remove("other.hold")
    program.drain()
    assert program.states() == {"a": "cancelled", "other": "succeeded", "ok": "skipped", "failed": "skipped",
                                "any": "succeeded"}


# ---- Resuming ----

@pytest.mark.parametrize("setting", ["", "retry 1;"])
def test_a_resume_waits_for_jobs_that_are_still_queued(program, setting):
    program.write((program.folder / "p.jsl").read_text().replace("after prepare;", f"after prepare; {setting}"))
    program.touch("c.bad", "e.hold")
    program.submit()
    until(lambda: [*program.states().values()].count("succeeded") == 4 and program.states()["report"] == "skipped" and
          program.states()["align.2"] == "failed")
    program.has_run("e")
    program.remove("c.bad")
    program.ran()
    assert list(program.submit("--resume")) == ["align.2", "merge", "report"]
    until(lambda: program.states()["align.2"] == "succeeded")
    assert program.ran() == ["c"]
    program.remove("e.hold")
    program.drain()
    assert program.ran() == ["merge", "report"]


def test_two_resumes_at_once(program):
    fail_one_sample(program)
    both = [program.start("submit", "--to", "flux", "--resume", "--wait") for _ in range(2)]
    assert [each.wait(100) for each in both] == [0, 0] and program.ran() == THREE


def lines_written(program):
    return sum(path.read_text().count("\n") for path in program.state.glob("jsl/programs/*/1/author.jsonl"))


@pytest.mark.parametrize("lines", [0, 2, 5, 12, 20, 26, 27, 28])
def test_a_submission_killed_at_any_moment(program, lines):
    """It is killed soon after its record has that many lines. The 27th says that all is submitted."""
    program.write((program.folder / "p.jsl").read_text().replace("after prepare;", "after prepare; retry 1;"))
    submission = program.start("submit", "--to", "flux", "--wait")
    while lines_written(program) < lines:
        assert submission.poll() is None
    time.sleep(random.uniform(0, 0.004 if lines else 0.6))
    os.killpg(submission.pid, signal.SIGKILL)
    submission.wait()
    program.submit("--resume", "--wait")
    program.drain()
    assert program.ran() == ALL and set(program.states().values()) == {"succeeded"}


def test_a_mended_submission_keeps_each_urgency(program):
    program.write('job a { option flux "--urgency=hold"; run true }\n'
                  'job b { after a; option flux "--urgency=7"; run true }')
    printed = program.submit()
    program.instance.flux("job", "urgency", printed["b"]["id"], "0")
    [author] = program.state.glob("jsl/programs/*/1/author.jsonl")
    author.write_text(author.read_text().replace(json.dumps({"phase": "released"}) + "\n", ""))
    assert program.submit("--resume") == {}
    assert [program.instance.field(printed[name]["id"], "urgency") for name in "ab"] == ["0", "7"]


def test_the_jobs_of_a_reservation_that_became_a_batch(program):
    program.write("""reservation r { start "2020-01-01T00:00Z"; duration 10m; node }
        template step(name) { within r; duration 1m; run ./step \\(name) }
        job a { step("a") }; job b { step("b") }; job c { after b; step("c") }; job d { after a; step("d") }"""
                  .replace("2020-01-01T00:00Z", time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 3))))
    program.touch("a.hold", "b.bad")
    program.submit("--lossy")
    until(lambda: program.states() == {"a": "running", "b": "failed", "c": "skipped", "d": "pending"})
    assert "can only be cancelled whole" in program("cancel", "--job", "d", status=2).err
    program.remove("b.bad")
    program.submit("--lossy", "--resume")
    program.remove("a.hold")
    program.drain()
    assert program.ran() == ["a", "b", "b", "c", "d"] and set(program.states().values()) == {"succeeded"}


DYING = "run sh -c 'trap \"sleep 2; echo ended >> ran; exit 1\" TERM; ./step a'"


def test_a_resume_at_once_after_cancelling_runs_the_job_again(program):
    program.write(f"job a {{ {DYING} }}; job b {{ after a; run ./step b }}")
    program.touch("a.hold")
    program.submit()
    program.has_run("a")
    program("cancel")
    program.remove("a.hold")
    program.submit("--resume", "--wait")
    assert (program.folder / "ran").read_text().split() == ["a", "ended", "a", "b"]


def test_after_any_waits_for_a_cancelled_attempt_to_die(program):
    program.write(f"job a {{ retry 1; {DYING} }}; job b {{ after any a; run ./step b }}")
    program.touch("a.hold")
    program.submit()
    program.has_run("a")
    program("cancel", "--job", "a")
    program.drain()
    assert (program.folder / "ran").read_text().split() == ["a", "ended", "b"]


def test_a_running_copy_is_found_behind_a_skipped_one(program):
    source = "job p { run %s }; job a { after p; run ./step a }"
    program.write(source % "true")
    program.touch("a.hold")
    program.submit()
    program.has_run("a")
    for command, state in ("false", "failed"), ("echo", "succeeded"):
        program.write(source % command)
        program.submit("--resume")
        until(lambda: program.states()["p"] == state)
    assert program.instance.field(program.status()["a"]["id"], "state") == "DEPEND"
