"""`retry` on Flux, with its stock scheduler and with jsl's."""
import re
import subprocess
import time

import pytest
import recorded_flux
from recorded import until
from recorded_flux import FluxProgram, on_both
from scheduled_flux import HOSTS, start

program, scheduled, stock = recorded_flux.program, recorded_flux.scheduled, recorded_flux.stock  # fixtures

# It notes NAME.ATTEMPT, and succeeds from the attempt that its second argument gives.
TRY = """template try(name, good) {
  run sh -c 'echo $0.$JSL_ATTEMPT >> ran; echo "attempt $JSL_ATTEMPT"; test $JSL_ATTEMPT -ge $1' \\(name) \\(good)
}
"""
WAITERS = """
job ok { after a; run ./step ok }
job any { after any a; run ./step any }
job failed { after failed a; run ./step failed }
job started { after started a; run ./step started }
"""


@on_both
def test_no_attempt_is_allocated_after_a_success(program):
    program.write(TRY + 'job a { retry 3; try("a", 2) }' + WAITERS)
    printed = program.submit("--wait")
    assert program.ran() == ["a.1", "a.2", "any", "ok", "started"]
    assert program.allocated().count("a") == 2 and len(printed["a"]["attempts"]) == 4
    assert "a failed in attempt 1 of 4: " in program.said and "a is skipped" not in program.said
    assert program.status()["a"]["id"] == printed["a"]["id"] and program.reports()["a"] == "succeeded attempt=2"
    assert program("logs", "a").out == "attempt 1\nattempt 2\n"


@pytest.mark.parametrize("flags", [[], ["--wait"]], ids=["asked", "waited for"])
def test_only_the_last_failure_counts(program, flags):
    program.write(TRY + 'job a { retry 2; stdout "log"; try("a", 9) }' + WAITERS)
    program.submit(*flags, status=len(flags))
    program.drain()
    order = [name for name in (program.folder / "ran").read_text().split() if name != "started"]
    assert order[:3] == ["a.1", "a.2", "a.3"] and sorted(order[3:]) == ["any", "failed"]
    for _ in "system", "witness":
        assert program.reports()["a"] == "failed attempt=3 exit=1" and program.states()["ok"] == "skipped"
        assert re.findall("attempt (.)", program("logs", "a").out) == ["1", "2", "3"]
        program.forget()


@pytest.mark.parametrize("which", ["attempt", "id"])
@pytest.mark.parametrize("kind", ["job", "batch"])
def test_a_cancelled_job_is_not_retried_and_has_not_failed(program, which, kind):
    program.write(kind + " a { core; retry 2; run ./step a }" + WAITERS)
    program.touch("a.hold")
    printed = program.submit()["a"]
    program.has_run("a", "started")
    program.instance.flux("cancel", printed["id"] if which == "id" else printed["attempts"][0])
    program.drain()
    assert program.ran() == ["a", "any", "started"] and program.allocated().count("a") == 1
    assert program.reports()["a"] == "cancelled attempt=1"


def test_a_job_cancelled_by_its_id_while_it_waits_does_not_run(program):
    program.write("job first { run ./step first }; job a { after first; retry 1; run ./step a }")
    program.touch("first.hold")
    program.instance.cancel(program.submit()["a"]["id"])
    program.remove("first.hold")
    program.drain()
    assert program.ran() == ["first"] and program.states()["a"] == "cancelled"


def test_jsl_cancel_allocates_nothing_more(program):
    program.write("job a { retry 2; run ./step a }" + WAITERS)
    program.touch("a.hold")
    program.submit()
    until(lambda: program.states()["started"] == "succeeded")
    program("cancel")
    program.drain()
    assert program.allocated() == ["a", "started"] and program.states()["a"] == "cancelled"


def test_a_skipped_job_has_no_attempt_and_no_handler(program):
    program.write("job first { run false }; job a { after first; retry 2; run ./step a }" + WAITERS)
    assert program.run(status=1) == ["any"]
    assert program.allocated() == ["any", "first"] and program.reports()["a"] == "skipped"
    assert program.said.count("jsl: a is skipped") == 1


@on_both
def test_a_simulation_runs_leg_after_leg(program):
    program.jsl.write("sim", """#!/bin/sh
        trap 'echo leg$JSL_ATTEMPT >> ran; exit $((JSL_ATTEMPT < 2))' USR1
        while :; do sleep 0.1; done""").chmod(0o755)
    program.write("job sim { duration 1h; signal \"USR1\", 3597s; retry 4; run ./sim }\n"
                  "job plot { after sim; run ./step plot }")
    assert program.run() == ["leg1", "leg2", "plot"] and program.allocated().count("sim") == 2


def test_a_time_limit_is_retried_with_a_whole_duration(program):
    program.write("job a { duration 3s; retry 1; run sh -c 'test $JSL_ATTEMPT = 2 || sleep 100' }")
    second = program.submit("--wait")["a"]["attempts"][1]
    assert program.reports()["a"] == "succeeded attempt=2" and program.instance.field(second, "duration") == "3.0"


def test_a_sweep_keeps_its_limit_and_its_pairs(program):
    program.write(TRY + r"""job a for i in 1..3 { limit 1; retry 1; try("a\(i)", i) }
                            job b for i in 1..3 { after a(i); run ./step b\(i) }""")
    program.submit("--wait", status=1)
    order = (program.folder / "ran").read_text().split()
    assert [name for name in order if name[0] == "a"] == ["a1.1", "a2.1", "a2.2", "a3.1", "a3.2"]
    assert sorted(name for name in order if name[0] == "b") == ["b1", "b2"]


@pytest.mark.parametrize("program, resources",
                         [("stock", "node 2"), ("scheduled", "slot 2 { core } or slot 3 { core }")],
                         indirect=["program"])
def test_every_task_knows_the_attempt(program, resources):
    program.write(TRY + f'job a {{ {resources}; inherit-env false; retry 1; try("a", 1) }}\n'
                        'job plain { inherit-env false; try("plain", 1) }\n'
                        "batch b { node 2; retry 1; run sh -c '$JSL_LAUNCH sh -c \"echo b.\\$JSL_ATTEMPT >> ran\"; "
                        "test $JSL_ATTEMPT = 2' }")
    assert program.run() == ["a.1", "a.1", "b.1", "b.1", "b.2", "b.2", "plain.1"]


def test_held_jobs_have_their_own_count(program):
    program.write(TRY + 'batch b { node; retry 1\n job a { retry 1; try("a", 2) }' + WAITERS +
                  "job last { after ok, any, started; run sh -c 'test -e again || ! touch again' } }")
    assert program.run() == sorted(["a.1", "a.2", "any", "ok", "started"] * 2)
    assert program.reports()["b"] == "succeeded attempt=2" and program.said.count("attempt 2\n") == 2


def test_a_held_job_is_retried_only_so_often_and_not_once_cancelled(program):
    program.write(TRY + """batch b { node
        job a { retry 1; try("a", 9) }; job failed { after failed a; run ./step failed }
        job c { retry 2; run sh -c 'echo c >> ran; flux cancel $FLUX_JOB_ID; sleep 100' } }""")
    assert program.run(status=1) == ["a.1", "a.2", "c", "failed"]


def test_a_service_is_ready_in_its_second_attempt(program):
    program.write("""batch b { node
        job db { service; retry 2; ready "test -e up"; run sh -c 'test $JSL_ATTEMPT = 2 && touch up && sleep 100' }
        job use { after ready db; run ./step use } }""")
    assert program.run() == ["use"] and "attempt 2 of" not in program.said


def test_a_v1_batch_retries_its_jobs(program):
    program.write(TRY + 'batch b { node; job a { retry 2; try("a", 2) } }')
    jobspec = program("build", "--to", "v1").out.replace('"flux"', f'"{program.instance.flux("env", "which", "flux")}"')
    jobspec = jobspec.replace('"system":{', f'"system":{{"cwd": "{program.folder}", ', 1)
    program.instance.flux("job", "attach", program.instance.flux("job", "submit", stdin=jobspec))
    assert program.ran() == ["a.1", "a.2"]


def test_a_bundle_retries_with_no_record(program):
    program.write(TRY + 'job a { retry 1; try("a", 2) }; job ok { after a; run ./step ok }')
    program("build", "--to", "flux", "-o", "out")
    subprocess.run(["out/submit", "--wait"], cwd=program.folder, env=program.environment, check=True)
    assert program.ran() == ["a.1", "a.2", "ok"] and not program.state.exists()


@pytest.mark.parametrize("program", ["scheduled"], indirect=True)
def test_gates_are_within_the_reservation(program):
    begin = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 6))
    program.write(TRY + f'reservation all {{ not-before "{begin}"; duration 50s; node 4 }}\n'
                        'job a { within all; duration 10s; retry 1; try("a", 2) }\n'
                        "job ok { within all; duration 10s; after a; run ./step ok }")
    assert program.run() == ["a.1", "a.2", "ok"]
    program.instance.call("sched.jsl-unreserve", {"name": "all"})


def test_a_site_that_refuses_small_jobs(tmp_path):
    with start(tmp_path, None, config=HOSTS + "policy.limits.job-size.min.nnodes = 2") as instance:
        made = FluxProgram(tmp_path, instance, TRY + 'job a { node 2; tasks 2; retry 1; try("a", 2) }\n'
                                                     "job ok { node 2; after a; run ./step ok }")
        assert {"a.1", "a.2", "ok"} == set(made.run())
