"""`retry` under jsl run."""
import signal
import subprocess

import pytest

from test_run import machine, read, run, wait_until


def succeeding_at(attempt, name):
    return f"run sh -c 'echo {name}$JSL_ATTEMPT >> events; [ $JSL_ATTEMPT -ge {attempt} ] || exit 3'"


def events(jsl):
    return read(jsl, "events").split()


def test_a_job_runs_until_it_succeeds_and_no_more(jsl):
    lines = run(jsl, f"job a {{ retry 5; {succeeding_at(3, 'a')} }}").err.splitlines()
    assert events(jsl) == ["a1", "a2", "a3"]
    assert lines[:2] == [f"jsl: a failed: exit status 3; that was attempt {n} of 6, so it runs again" for n in (1, 2)]
    assert lines[2].startswith("jsl: 1 succeeded in ")


@pytest.mark.parametrize("kind", ["job", "batch"])
@pytest.mark.parametrize("good, status, expected", [(3, 0, ["any", "ok"]), (4, 1, ["any", "failed"])])
def test_those_who_wait_see_the_last_attempt(jsl, kind, good, status, expected):
    waiters = [f"job on-{word} {{ after {word.replace('ok', '')} a; run sh -c 'echo {word} >> events' }}"
               for word in ("ok", "any", "failed")]
    run(jsl, "\n".join([f"{kind} a {{ retry 2; {succeeding_at(good, 'a')} }}", *waiters]), status=status)
    assert events(jsl)[:3] == ["a1", "a2", "a3"] and sorted(events(jsl)[3:]) == expected


def test_after_started_is_met_once_by_the_first(jsl):
    run(jsl, """job a { retry 1; run sh -c 'until [ -e events ]; do sleep 0.02; done; [ $JSL_ATTEMPT = 2 ]' }
                job b { after started a; run sh -c 'echo b >> events' }""")
    assert events(jsl) == ["b"]


def test_every_task_has_the_attempt(jsl):
    source = """job a { inherit-env false; slot 2 { core }; run sh -c 'echo $JSL_ATTEMPT' }
                batch b { retry 1; run sh -c '[ $JSL_ATTEMPT = 2 ] && $JSL_LAUNCH printenv JSL_ATTEMPT' }"""
    assert sorted(run(jsl, source, JSL_ATTEMPT="9").out.splitlines()) == ["a | 1", "a | 1", "b | 2"]


def test_a_sweep_keeps_its_limit_and_its_pairs(jsl):
    source = r"""job a for s in ["x", "y", "z"] { retry 1; limit 1
                   run sh -c 'mkdir busy || exit 0; echo $0$JSL_ATTEMPT >> events; rmdir busy
                              [ $0 != z -a $JSL_ATTEMPT = 2 ]' \(s) }
                 job b for s in ["x", "y", "z"] { after a(s); run touch "b-\(s)" }""".replace("busy\n", "busy;")
    error = run(jsl, source, status=1).err
    assert sorted(events(jsl)) == ["x1", "x2", "y1", "y2", "z1", "z2"]
    assert sorted(path.name for path in jsl.folder.glob("b-*")) == ["b-x", "b-y"]
    assert 'jsl: a.2 (s = "z") failed: exit status 1; that was attempt 2 of 2\n' in error
    assert '4 succeeded, 1 failed (a.2 (s = "z")), 1 skipped (b.2 (s = "z")) in ' in error


def test_each_leg_has_its_whole_time_and_its_signal(jsl):
    leg = """trap "echo signal$JSL_ATTEMPT >> events; exit $((2 - JSL_ATTEMPT))" USR1; sleep 600 & wait"""
    run(jsl, f"""job a {{ retry 5; duration 61s; signal "USR1", 1m; run sh -c '{leg}' }}""")
    assert events(jsl) == ["signal1", "signal2"]


@pytest.mark.parametrize("shape", ["job a { retry 1; duration 1s; %s }",
                                   "batch a { retry 1; duration 1s; job b { %s } }"])
def test_the_time_limit_is_retried(jsl, shape):
    error = run(jsl, shape % "run sleep 600", status=1).err
    assert "a failed: it reached its time limit of 1s; that was attempt 1 of 2, so" in error
    assert "a failed: it reached its time limit of 1s; that was attempt 2 of 2\n" in error


def test_a_batch_runs_all_its_jobs_again_and_each_counts_for_itself(jsl):
    result = run(jsl, f"""batch outer {{ retry 1
        job a {{ retry 1; not-before "2020-01-01T00:00Z"; {succeeding_at(2, 'a')} }}
        job b {{ after a; run sh -c 'echo b$JSL_ATTEMPT >> events; ! mkdir once' }}
        batch inner {{ after b; job c {{ {succeeding_at(1, 'c')} }} }} }}""")
    assert events(jsl) == ["a1", "a2", "b1", "a1", "a2", "b1", "c1"]
    assert "outer failed: a job in it failed; that was attempt 1 of 2" in result.err
    assert "jsl: 5 succeeded in " in result.err


def test_a_service_is_started_again_and_its_client_waits(jsl):
    result = run(jsl, """batch b { core 2
        job db { service; retry 1; ready "test -e up"; run sh -c '[ $JSL_ATTEMPT = 2 ] && touch up && sleep 600' }
        job client { after ready db; run test -e up } }""")
    assert "b/db failed: exit status 1; that was attempt 1" in result.err
    assert "2 succeeded, 1 stopped (b/db)" in result.err


@pytest.mark.parametrize("shape", ["job a { retry 1; %s }", "batch a { retry 1; job b { %s } }"])
def test_a_later_attempt_adds_to_the_files(jsl, shape):
    jsl.write("out", "of an earlier run\n")
    run(jsl, shape % """stdout "out"; stderr "err"; run sh -c 'echo o; echo e >&2; false'""", status=1)
    assert (read(jsl, "out"), read(jsl, "err")) == ("o\no\n", "e\ne\n")


def test_a_job_that_cannot_start_is_retried(jsl):
    error = run(jsl, 'job a { retry 1; cwd "absent"; run true }; job b { after started a; run true }', status=1).err
    assert error.count("a failed: cannot enter absent") == 2 and "1 skipped (b)" in error


def test_an_interruption_retries_nothing(jsl):
    path = jsl.write("program.jsl", "job a { retry 9; run sh -c 'touch started; sleep 600' }")
    with open(jsl.folder / "said", "w") as said, \
            subprocess.Popen([jsl.binary, "run", path], cwd=jsl.folder, env=machine(jsl, 2), stderr=said) as process:
        wait_until((jsl.folder / "started").exists)
        process.terminate()
        assert process.wait(timeout=30) == -signal.SIGTERM
    assert read(jsl, "said").startswith("jsl: 1 cancelled (a)")
