"""Status, cancel and --resume while jobs are queued, on the Slurm of with-slurm.sh."""
import json
import os
import pty
import random
import select
import signal
import subprocess
import time

import pytest

from slurm_programs import JSL, SUBMIT, WAIT_FOR_GO, Program, slurm, until

TEMPLATES = f"""template note(word) {{ run sh -c 'echo $0 >> ran' \\(word) }}
template linger(word) {{ run sh -c 'echo $0 >> ran; {WAIT_FOR_GO}' \\(word) }}
"""


@pytest.fixture
def program(tmp_path):
    yield lambda source: Program(tmp_path, TEMPLATES + source)
    slurm("scancel", "--me")


def test_status_and_logs_follow_a_job(program):
    it = program(f"job a {{ run sh -c 'echo one; {WAIT_FOR_GO}; echo two' }}\n"
                 f"job b for i in 1..2 {{ after a; run true }}")
    it.submit()
    until(lambda: it.states() == {"a": "running", "b.1": "pending", "b.2": "pending"})
    with it.start("logs", "p.jsl", "a", "--follow") as follower:
        assert follower.stdout.readline() == "one\n"
        it.touch("go")
        assert follower.stdout.read() == "two\n"


def test_a_wait_records_the_ends(program):
    it = program("job a { run sh -c 'exit 9' }; job b { after a; run true }; job c for i in 1..2 { run true }")
    it.submit("--wait", status=1)
    assert "jsl: a failed: exit status 9; id " in it.said
    assert it.said.endswith("jsl: 2 succeeded, 1 failed, 1 skipped\n")
    it.wrap("exit 1", "squeue", "sacct", "scontrol")
    assert it.states() == {"a": "failed", "b": "skipped", "c.1": "succeeded", "c.2": "succeeded"}
    assert it.status()["a"]["exit"] == 9


def test_cancelling_starts_no_handler_and_no_attempt(program):
    it = program("""job a { retry 3; linger("a") }
        job s for i in 1..4 { limit 1; linger("s") }
        job chain for n in 1..4 { limit 1; core n; linger("chain") }
        job mixed { after a; slot { core }; slot { core 2 }; note("mixed") }
        job failed { after failed a; note("failed") }
        job any { after any s; note("any") }
        job each for i in 1..4 { after any s(i); note("each") }
        job started { after started mixed; note("started") }""")
    it.submit()
    until(lambda: len(it.lines()) == 3)
    it.jsl("cancel", "p.jsl")
    assert not it.queue("PENDING,RUNNING")
    assert sorted(it.finish().lines()) == ["a", "chain", "s"]
    assert set(it.states().values()) <= {"cancelled", "skipped"}


def test_cancelling_one_job_spares_the_others_and_their_limit(program):
    it = program(r"""job s for i in 1..3 { limit 1; linger("s\(i)") }
        job chain for n in 1..4 { limit 1; core n; linger("chain\(n)") }
        job needs { after s(2); note("needs") }
        job handler { after failed s(2); note("handler") }
        job any { after any s(2), chain(2), chain(3); note("any") }""")
    it.submit()
    until(lambda: len(it.lines()) == 2)
    first = set(it.lines())  # 26.05 starts s.2 before s.1
    it.jsl("cancel", "p.jsl", "--job", "s.2", "--job", "chain.2", "--job", "chain.3")
    until(lambda: it.states()["any"] == "succeeded")
    assert it.states()["chain.4"] == "pending"
    it.touch("go")
    assert sorted(it.finish().lines()) == sorted({"any", "chain1", "chain4", "s1", "s3", *first})
    assert {job: state for job, state in it.states().items() if state != "succeeded"} == {
        "s.2": "cancelled", "chain.2": "cancelled", "chain.3": "cancelled", "needs": "skipped", "handler": "skipped"}


def test_another_job_with_our_id_is_not_cancelled(program):
    it = program('job a { linger("a") }; job b { linger("b") }')
    ids = it.submit()
    until(lambda: len(it.lines()) == 2)
    slurm("scancel", ids["a"])
    other = slurm("sbatch", "--parsable", "--hold", "--job-name=a", "--output=/dev/null", "--wrap=true").strip()
    it.rewrite_record(f'"id": "{ids["a"]}"', f'"id": "{other}"')
    it.jsl("cancel", "p.jsl")
    assert slurm("squeue", "--noheader", "--states=PENDING,RUNNING", "--format=%i").split() == [other]


def test_jobs_on_another_cluster_are_not_taken_for_forgotten(program):
    it = program('job a { option slurm "--hold"; note("a") }')
    it.submit()
    it.rewrite_record('"mark", "value": "', '"mark", "value": "elsewhere-')
    it.rewrite_record('"cluster", "value": "jsl"', '"cluster", "value": "far"')
    for words in ("status", "p.jsl"), ("cancel", "p.jsl"), (*SUBMIT, "p.jsl", "--resume"):
        it.jsl(*words, status=2)
        assert "on the cluster `far`, and this is `jsl`" in it.said
    assert len(it.queue()) == 1


def test_a_resume_waits_for_what_is_queued(program):
    it = program(rf"""job s for i in 1..3 {{
        run sh -c 'echo s$0 >> ran; test $0 = 1 && exec test -e mended; {WAIT_FOR_GO}' \(i) }}
        job merge {{ after s; note("merge") }}""")
    it.submit()
    until(lambda: it.states()["s.1"] == "failed" and len(it.lines()) == 3)
    it.touch("mended")
    assert list(it.submit("--resume")) == ["s.1", "merge"]
    until(lambda: it.states()["s.1"] == "succeeded")
    assert it.states() == {"s.1": "succeeded", "s.2": "running", "s.3": "running", "merge": "pending"}
    it.touch("go")
    assert sorted(it.finish().lines()) == ["merge", "s1", "s1", "s2", "s3"] and it.lines()[-1] == "merge"


@pytest.mark.parametrize("awaited", ["s(2)", "s"])
def test_a_resume_heeds_the_cancelling_of_a_job_that_shares_its_record(program, awaited):
    source = 'job s for i in 1..3 { option slurm "--hold"; note("s") }\n'
    it = program(source)
    ids = it.submit()
    it.write(TEMPLATES + source + f'job b {{ after {awaited}; note("b") }}')
    assert list(it.submit("--resume")) == ["b"]
    slurm("scancel", ids["s.2"])
    slurm("scontrol", "release", ids["s.1"], ids["s.3"])
    assert it.finish().lines() == ["s", "s"]


def test_two_resumes_at_once(program):
    it = program("""job a { run sh -c 'echo a >> ran; test -e mended' }; job b { after a; note("b") }""")
    it.submit("--wait", status=1)
    it.touch("mended")
    resumes = [it.start(*SUBMIT, "p.jsl", "--resume") for _ in range(2)]
    assert sorted(len(each.communicate()[0].splitlines()) for each in resumes) == [0, 2]
    assert [each.returncode for each in resumes] == [0, 0]
    assert it.finish().lines() == ["a", "a", "b"]


def test_from_a_run_to_a_submission(program):
    it = program("""job a { note("a") }; job b { after a; run test -e mended }; job c { after b; note("c") }""")
    it.jsl("run", "p.jsl", status=1)
    it.touch("mended")
    assert list(it.submit("--resume", "--wait")) == ["b", "c"]
    assert it.lines() == ["a", "c"]


KILLED = TEMPLATES + r"""job a { note("a") }
    job s for i in 1..2 { after a; note("s\(i)") }
    job t for i in 1..2 { after s(i); note("t\(i)") }
    job handler { after failed a; note("handler") }
    job z { after any t; note("z") }"""


def test_a_submission_killed_at_any_moment_is_resumed(tmp_path_factory):
    """First after each call that changes the queue, until one submission is left whole; then at random."""
    programs, took = [], None
    while not took:
        it = Program(tmp_path_factory.mktemp("killed"), KILLED)
        it.wrap(f"""real; status=$?; [[ $1 =~ --parsable|uhold|update|release ]] && echo >> calls &&
            (($(wc -l < calls) > {len(programs)})) && kill -KILL 0; exit $status""", "sbatch", "scontrol")
        started = time.monotonic()
        with it.start(*SUBMIT, "p.jsl", start_new_session=True) as process:
            took = process.wait() == 0 and time.monotonic() - started
        assert took or process.returncode == -signal.SIGKILL
        it.unwrap()
        programs.append(it)
    assert len(programs) > 6
    for _ in range(10):
        programs.append(Program(tmp_path_factory.mktemp("killed"), KILLED))
        with programs[-1].start(*SUBMIT, "p.jsl", start_new_session=True) as process:
            time.sleep(random.uniform(0, took))
            os.killpg(process.pid, signal.SIGKILL)
    for it in programs:
        it.submit("--resume")
    for it in programs:
        assert sorted(it.finish().lines()) == ["a", "s1", "s2", "t1", "t2", "z"], it.folder


def test_a_resume_releases_only_what_the_driver_would_have(program):
    it = program('job a { note("a") }; job held { option slurm "--hold"; note("held") }')
    it.wrap('[[ $1 != release ]] || kill -KILL 0; real', "scontrol")
    with it.start(*SUBMIT, "p.jsl", start_new_session=True) as process:
        assert process.wait() == -signal.SIGKILL
    it.unwrap()
    assert it.submit("--resume") == {}
    until(lambda: it.states()["a"] == "succeeded")
    assert slurm("squeue", "--noheader", "--states=PENDING", "--format=%j %r") == "held JobHeldUser\n"


def test_a_cancel_takes_back_a_submission_that_was_cut_short(program):
    it = program('reservation r { start "2099-01-01T00:00Z"; duration 1h; node 1 }\njob a { note("a") }')
    it.wrap('real; [[ $1 != --parsable ]] || kill -KILL 0', "sbatch")
    with it.start(*SUBMIT, "p.jsl", start_new_session=True) as process:
        assert process.wait() == -signal.SIGKILL
    assert len(it.queue()) == 1 and "ReservationName=r" in slurm("scontrol", "show", "reservation")
    it.jsl("cancel", "p.jsl")
    assert not it.queue() and "ReservationName" not in slurm("scontrol", "show", "reservation")


def test_a_record_that_cannot_be_written_is_one_warning(program):
    it = program('job a { note("a") }')
    it.jsl("build", "--to", "slurm", "p.jsl", "-o", "out")
    said = slurm("sh", "-c", 'cd "$0" && out/submit --wait --record gone 2>&1', it.folder).splitlines()
    assert len(said) == 2 and "warning: cannot write" in said[0] and json.loads(said[1])["job"] == "a"
    assert it.lines() == ["a"] and [path.read_text() for path in it.folder.glob("slurm-*.out")] == [""]


def test_a_step_that_ran_out_of_memory_is_told_by_the_log(program):
    """This Slurm has no cgroups, so the task says what slurmstepd would."""
    it = program("""job a {
        run sh -c 'echo "error: Detected 1 oom_kill event in StepId=$SLURM_JOB_ID.0." >&2; false' }""")
    it.submit()
    assert it.finish().status()["a"]["cause"] == "out of memory"


def test_a_resume_makes_a_reservation_that_was_taken_back(program):
    source = 'reservation r { start "2099-01-01T00:00Z"; duration 1h; node 1 }\njob a { queue "%s"; run true }'
    it = program(source % "nowhere")
    it.submit("--no-check", status=2)
    it.write(source.replace('queue "%s"', "within r; duration 1m"))
    it.jsl(*SUBMIT, "p.jsl", "--resume")
    slurm("scancel", "--me")
    slurm("scontrol", "delete", "ReservationName=r")


def test_jobs_go_on_if_their_ids_cannot_be_recorded(program):
    it = program('job a { linger("a") }')
    it.wrap('[[ $1 != --parsable ]] || ln -sf /dev/full state/jsl/programs/*/1/author.jsonl; real', "sbatch")
    it.submit()
    it.submit("--resume", status=2)
    assert "is damaged" in it.said and len(it.queue()) == 1


def test_a_wait_shows_progress_on_a_terminal(program):
    it = program('job a { linger("a") }; job b { after a; note("b") }')
    ours, theirs = pty.openpty()
    with subprocess.Popen([JSL, *SUBMIT, "p.jsl", "--wait"], cwd=it.folder, env={**it.environment, "TERM": "xterm"},
                          stdout=subprocess.DEVNULL, stderr=theirs):
        for words in b"| running a", b"jsl: 2 succeeded":
            shown = b""
            while words not in shown:
                assert select.select([ours], [], [], 100)[0], shown
                shown += os.read(ours, 4096)
            it.touch("go")
