"""jsl as the scheduler of a real Flux, as a module and as `jsl serve`. The tests start their own instances."""
import errno
import getpass
import grp
import json
import os
import signal
import time
from pathlib import Path

import pytest

from scheduled_flux import BUILD, HOSTS, JSL, MODULE, envelope, jobspec, nodes, slot, start, until

GUEST = {"FLUX_HANDLE_ROLEMASK": "0x2", "FLUX_HANDLE_USERID": "65534"}
QUEUES = """
policy.jobspec.defaults.system.queue = "small"
queues.small = { requires = ["thin"], policy.limits.job-size.max.nnodes = %d }
queues.large = {}
"""
SITE = 'cluster site { node 4 { hosts "n[0-3]"; core 4; memory 8GiB } }\n'


@pytest.fixture(scope="module", params=["module", "serve"])
def shared(request, tmp_path_factory):
    with start(tmp_path_factory.mktemp(request.param), request.param) as instance:
        yield instance


@pytest.fixture
def flux(shared):
    """Each test must leave the scheduler alive, and holding nothing once its jobs are gone."""
    yield shared
    shared.flux("cancel", "--all")
    shared.flux("queue", "idle")
    shared.attempt("flux", "housekeeping", "kill", "--all")
    for name in shared.reservations():
        shared.call("sched.jsl-unreserve", {"name": name})
    shared.flux("resource", "undrain", "--force", "0-3")
    shared.configure()
    shared.flux("queue", "start", "--all")
    until(lambda: not shared.call("sched.jsl-plan")["jobs"])


def soon(seconds=1800):
    return int(time.time()) + seconds


# ---- Ordinary jobs ----

def test_flux_run_and_flux_batch_work(flux):
    assert sorted(flux.flux("run", "-N2", "-n2", "flux", "getattr", "rank").split()) == ["0", "1"]
    job = flux.flux("batch", "-n1", "--output=batch.out", "--wrap", "flux run echo inside")
    flux.flux("job", "status", job)
    assert (flux.folder / "batch.out").read_text().endswith("inside\n")


def test_jobs_share_a_node_and_get_their_time_limit(flux):
    first, second = flux.submit("-n1", "-c3", "-t", "10m"), flux.submit("-n1")
    assert [flux.started(first), flux.started(second)] == ["0", "0"]
    limited, unlimited = flux.execution(first), flux.execution(second)
    assert [flux.field(job, "ncores") for job in (first, second)] == ["3", "1"]
    assert flux.started(flux.submit("-n1")) == "1"
    assert limited["expiration"] - limited["starttime"] == pytest.approx(600)
    assert not unlimited.get("expiration")


def test_the_higher_priority_goes_first(flux):
    blocker = flux.submit("-N4")
    flux.started(blocker)
    early, urgent, raised = flux.submit("-N4"), flux.submit("-N4", "--urgency=20"), flux.submit("-N4")
    flux.waiting(raised)
    flux.flux("job", "urgency", raised, 25)
    for ending, following in ((blocker, raised), (raised, urgent), (urgent, early)):
        flux.cancel(ending)
        assert flux.started(following) == "0-3"


def test_a_held_or_cancelled_job_gives_way(flux):
    blocker = flux.submit("-N4")
    held, cancelled, last = (flux.submit("-N4") for _ in range(3))
    flux.waiting(last)
    flux.flux("job", "urgency", held, "hold")
    flux.cancel(cancelled, blocker)
    flux.started(last)
    flux.cancel(last)
    assert flux.field(held, "state") == "SCHED"
    flux.flux("job", "urgency", held, "default")
    assert flux.started(held) == "0-3"


def test_only_a_job_that_delays_none_is_backfilled(flux):
    running = flux.submit("-N3", "-t", "1h")
    flux.started(running)
    wide, long, short = flux.submit("-N4", "-t", "1h"), flux.submit("-N1", "-t", "2h"), flux.submit("-N1", "-t", "10m")
    assert flux.started(short) == "3"
    assert flux.waiting(long) and flux.waiting(wide)
    estimate = float(until(lambda: flux.field(wide, "sched.t_estimate")))
    assert estimate == pytest.approx(flux.execution(running)["expiration"], abs=1)
    flux.cancel(running, short)
    flux.started(wide)
    assert until(lambda: flux.field(wide, "state") == "RUN")
    assert not flux.field(wide, "sched.t_estimate") and not flux.field(wide, "sched.reason_pending")


def test_a_drained_host_is_left_alone(flux):
    flux.flux("resource", "drain", "0")
    until(lambda: flux.call("sched.jsl-cluster")["down"] == "0")
    wide, narrow = flux.submit("-N4"), flux.submit("-N1")
    assert flux.started(narrow) == "1"
    flux.cancel(narrow)
    assert "down" in flux.waiting(wide)
    flux.flux("resource", "undrain", "0")
    assert flux.started(wide) == "0-3"


def test_housekeeping_gives_hosts_back_one_by_one_also_across_a_reload(flux):
    script = f"[ $(flux getattr rank) != 0 ] || while [ ! -e {flux.folder}/tidy ]; do sleep 0.1; done"
    flux.configure(f"job-manager.housekeeping = {{ command = ['sh', '-c', '{script}'], release-after = '0' }}")
    flux.flux("run", "-N4", "true")
    three = flux.submit("-N3")
    assert flux.started(three) == "1-3"
    flux.reload()
    one = flux.submit("-N1")
    flux.waiting(one)
    (flux.folder / "tidy").touch()
    assert flux.started(one) == "0"
    assert flux.field(three, "state") == "RUN"


def test_a_new_time_limit_moves_the_estimate_and_outlives_a_reload(flux):
    running = flux.submit("-N4", "-t", "1h")
    flux.started(running)
    waiting = flux.submit("-N4", "-t", "1h")
    flux.waiting(waiting)
    flux.flux("update", "--wait", running, "duration=2h")
    end = flux.execution(running)["starttime"] + 7200
    until(lambda: float(flux.field(waiting, "sched.t_estimate") or 0) == pytest.approx(end, abs=1))
    flux.reload()
    assert [job["end"] for job in flux.call("sched.jsl-plan")["jobs"] if job["running"]] == [pytest.approx(end, abs=1)]
    flux.flux("update", "--wait", waiting, "duration=5m")
    flux.cancel(running)
    flux.started(waiting)
    execution = flux.execution(waiting)
    assert execution["expiration"] - execution["starttime"] == pytest.approx(300)


def test_a_job_that_can_never_run_is_denied_or_refused(flux):
    assert flux.denial(flux.submit("-N5")) == "unsatisfiable request: 5 nodes asked; the cluster has 4"
    flux.configure('ingest.validator.plugins = ["feasibility", "jobspec"]')
    assert "the cluster has 4" in flux.attempt("flux", "submit", "-N5", "true").stderr
    assert flux.started(flux.submit("-N4")) == "0-3"


def test_cancellations_that_cross_grants_leave_nothing_held(flux):
    flux.flux("python", "-c", """
import flux, flux.job, time
handle = flux.Flux()
jobspec = flux.job.JobspecV1.from_command(["true"])
jobspec.setattr("system.exec.test.run_duration", "1h")
for number in range(120):
    job = flux.job.submit(handle, jobspec)
    time.sleep(number % 20 / 10000)
    flux.job.cancel(handle, job)
""")
    assert flux.started(flux.submit("-N4")) == "0-3"


def test_a_reload_keeps_running_jobs_and_asks_again_for_waiting_ones(flux):
    kept = flux.submit("-n1", "-c3", "--job-name=kept", "--bank=physics")
    flux.started(kept)
    wide = flux.submit("-N4", "-t", "1m")
    flux.reload()
    flux.waiting(wide)
    jobs = flux.call("sched.jsl-plan", **GUEST)["jobs"]
    assert [(job["name"], job.get("bank"), job["running"]) for job in jobs] == [("kept", "physics", True),
                                                                                ("true", None, False)]
    assert flux.call("sched.jsl-plan", {"after": jobs[0]["id"]})["jobs"][0]["id"] == jobs[1]["id"]
    flux.cancel(kept)
    assert flux.started(wide) == "0-3"


def test_jobs_end_with_their_instance_also_once_that_is_extended(tmp_path):
    (tmp_path / "inside.sh").write_text("""#!/bin/bash -e
end() { flux run "$@" true; flux job info "$(flux job last)" R; }
end
flux --parent update "$(flux getattr jobid)" duration=+5m
until flux dmesg | grep -q 'sched-jsl.*expiration updated'; do sleep 0.1; done
end
end -t 1m
""")
    with start(tmp_path, "module", config="") as flux:
        batch = flux.flux("batch", "-n1", "-t", "5m", "--output=out", f"--env=FLUX_MODPROBE_PATH_APPEND={BUILD}",
                          "inside.sh")
        flux.flux("job", "status", batch)
        begun = flux.execution(batch)["starttime"]
    first, second, own = (json.loads(line)["execution"] for line in (tmp_path / "out").read_text().splitlines())
    assert [first["expiration"] - begun, second["expiration"] - begun] == pytest.approx([300, 600], abs=0.01)
    assert own["expiration"] - own["starttime"] == pytest.approx(60, abs=0.01)


def test_a_job_that_needs_a_host_which_is_lost_for_good_is_denied(tmp_path):
    with start(tmp_path, "module", "--test-exit-mode=leader", "-Stbon.topo=kary:0", config="") as flux:
        flux.started(flux.submit("-N1"))
        four, three = flux.submit("-N4"), flux.submit("-N3")
        flux.waiting(three)
        flux.flux("overlay", "disconnect", "3")
        assert "unsatisfiable" in flux.denial(four)
        assert "unsatisfiable" in flux.denial(flux.submit("-N4"))
        assert flux.waiting(three)


# ---- Envelopes ----

def test_an_envelope_gets_its_request_within_its_own_constraints_and_duration(flux):
    request = jobspec(nodes({"min": 1, "max": 4, "operator": "+", "operand": 1}), duration=99999,
                      constraints={"not": [{"ranks": ["3"]}]})
    job = flux.send(envelope(request, duration=60, constraints={"properties": ["thin"]}))
    assert flux.started(job) == "1-2"
    execution = flux.execution(job)
    assert execution["expiration"] - execution["starttime"] == pytest.approx(60)


def test_an_envelope_is_held_to_its_queue_as_that_is_now(flux):
    flux.configure(QUEUES % 1)
    flux.flux("queue", "start", "--all")
    three = jobspec(nodes(3), queue="large")
    assert flux.denial(flux.send(envelope(three))) == "3 nodes asked; the queue small allows at most 1 node"
    ranged = flux.send(envelope(jobspec(nodes({"min": 1, "max": 3, "operator": "+", "operand": 1}))))
    assert flux.started(ranged) == "1"
    flux.cancel(ranged)
    large = flux.send(envelope(three, queue="large"))
    assert flux.started(large) == "0-2"
    flux.cancel(large)
    flux.configure(QUEUES % 3)
    assert flux.started(flux.send(envelope(three))) == "1-3"


def test_a_bad_request_is_denied_with_its_reason(flux):
    deep = slot()
    for _ in range(300):
        deep = {"type": "rack", "count": 1, "with": [deep]}
    many = slot(*[{"type": "core", "count": 1}] * 5000)
    for specification, words in [
        (envelope("text"), "`attributes.system.jsl.request` must be a jobspec"),
        (envelope({}), "in the request: a jobspec has no `tasks`"),
        (envelope(jobspec(nodes(-1))), "in the request: `count` must be"),
        (envelope(jobspec(nodes(2**40))), "asked"),
        (envelope(jobspec(deep)), "256"),
        (envelope(jobspec(many)), "5001 entries in its resources; the scheduler's limit is 1024"),
        (envelope(jobspec(slot(), cwd="x" * 2**20)), "limit of 1 MiB"),
        (envelope(jobspec(slot(), constraints={"hostlist": ["n[0-9999999]"]})), "10000000 hosts in its constraints"),
        (envelope(jobspec(slot({"type": "memory", "count": 1, "unit": "MiB"}))), "it asks for no core"),
        (envelope(jobspec(slot({"type": "é\"\n" * 200, "count": 1}))), "unsatisfiable"),
        (envelope(None, jsl={"version": 2, "request": jobspec(slot())}), "must have `version` 1"),
        (envelope(jobspec(slot()), reservation="none"), "no reservation"),
    ]:
        assert words in flux.denial(flux.send(specification))
    # Flux's validator chokes on these, and the owner may pass it by.
    for system, words in [({"cwd": "/" + "x" * 2**24}, "limit of 16 MiB"), ({"list": [0] * 500000}, "of 500000")]:
        job = flux.flux("job", "submit", "--flags=novalidate", stdin=json.dumps(envelope(jobspec(slot()), **system)))
        assert words in flux.denial(job)
    assert flux.started(flux.submit("-N4")) == "0-3"


def test_many_tests_of_many_cores_are_refused(tmp_path):
    def check(count):
        tests = [{"key": "id", "op": "!=", "value": number} for number in range(count)]
        return flux.call("feasibility.check", {"jobspec": jobspec(slot({"type": "core", "count": 1, "where": tests}))})

    with start(tmp_path, "module", config=HOSTS.replace('cores = "0-3"', 'cores = "0-999"')) as flux:
        assert check(125) == {}
        assert check(126)["error"].startswith("it has 504000 resources to try its `where` tests on")


def test_a_guest_may_look_but_not_change(flux):
    assert flux.call("sched.jsl-info", **GUEST)["module"] == MODULE
    assert '"node"' in flux.call("sched.jsl-cluster", **GUEST)["rv2"]
    for topic in "jsl-reserve", "jsl-unreserve", "expiration":
        assert flux.call(f"sched.{topic}", {"name": "x"}, **GUEST)["errno"] == errno.EPERM
    assert flux.call("sched.jsl-plan", {"after": "x"}, **GUEST)["errno"] == errno.EPROTO
    assert flux.call("feasibility.check", {"jobspec": 1}, **GUEST)["error"] == "the message has no jobspec"


# ---- Reservations ----

def test_no_job_runs_or_is_extended_into_a_reservation(flux):
    opens = soon()
    made = {"name": "a.b c", "start": opens, "end": opens + 3600, "hosts": "n[0-3]", "ranks": "0-3", "existed": False}
    assert flux.reserve("a.b c", 4, opens, dry_run=True) == made and not flux.reservations()
    assert flux.reserve("a.b c", 4, opens) == made
    assert flux.reserve("a.b c", 4, opens) == {**made, "existed": True}
    assert "in its way" in flux.reserve("other", 1, opens)["error"]
    flux.reload()
    long, short = flux.submit("-N1", "-t", "1h"), flux.submit("-N1", "-t", "10m")
    flux.started(short)
    assert "a.b c" in flux.waiting(long)
    assert "scheduler refused" in flux.attempt("flux", "update", short, "duration=1h").stderr
    later = flux.call("sched.jsl-reserve", {"name": "later", "request": jobspec(nodes(4), duration=60),
                                            "not_before": opens})
    assert later["start"] == opens + 3600
    assert flux.call("sched.jsl-unreserve", {"name": "a.b c"}) == {}
    flux.started(long)
    assert flux.call("sched.jsl-unreserve", {"name": "a.b c"})["errno"] == errno.ENOENT
    flux.reload()
    assert list(flux.reservations()) == ["later"]


def test_a_reservation_admits_only_its_users_and_groups(flux):
    opens = soon(3)
    flux.reserve("theirs", 1, opens, users=["nobody"])
    flux.reserve("mine", 1, opens, users=[getpass.getuser()])
    flux.reserve("ours", 1, opens, groups=[grp.getgrgid(os.getgid()).gr_name])
    theirs, mine, ours = (flux.submit("-N1", f"--setattr=reservation={name}") for name in ("theirs", "mine", "ours"))
    assert "theirs" in flux.denial(theirs)
    assert [flux.started(mine), flux.started(ours)] == ["1", "2"]
    assert flux.execution(mine)["starttime"] >= opens and flux.execution(mine)["expiration"] == opens + 3600
    # A guest is asked about as itself, whomever it names.
    asked = {"userid": os.getuid(), "jobspec": jobspec(slot(), reservation="mine")}
    assert flux.call("feasibility.check", asked) == {}
    assert "nobody" in flux.call("feasibility.check", asked, **GUEST)["error"]
    flux.reload()
    assert [job["within"] for job in flux.call("sched.jsl-plan")["jobs"]] == ["mine", "ours"]


def test_a_reservation_lies_in_its_queue_and_moves_off_a_host_that_is_down(flux):
    request = jobspec(nodes(2), duration=60, queue="small")
    assert flux.reserve("moving", 0, soon(), request=request)["error"] == "the instance has no queue small"
    flux.configure(QUEUES % 1)
    assert flux.reserve("moving", 0, soon(), request=request)["hosts"] == "n[1-2]"
    flux.flux("resource", "drain", "1")
    until(lambda: json.loads(flux.flux("kvs", "get", "jsl.reservations.moving"))["hosts"] == "n[2-3]")
    flux.flux("resource", "drain", "2")
    assert "n2 is down" in until(lambda: flux.reservations()["moving"].get("trouble"))


def test_a_damaged_reservation_is_reported_and_kept_until_it_is_cancelled(flux):
    flux.reserve("sound", 1, soon(), users=["nobody"])
    record = json.loads(flux.flux("kvs", "get", "jsl.reservations.sound"))
    damaged = {"cut": json.dumps(record)[:50], "later": json.dumps({**record, "version": 2}), "empty": "",
               "open": json.dumps({**record, "name": "open", "users": []}), "copy": json.dumps(record)}
    flux.flux("kvs", "put", *(f"jsl.reservations.{name}={text}" for name, text in damaged.items()))
    flux.reload()
    listed = flux.reservations()
    assert listed.pop("sound")["users"] == ["nobody"]
    assert "format version 2" in listed.pop("later")["trouble"]
    assert {name for name, each in listed.items() if "damaged" in each["trouble"]} == {"cut", "empty", "open", "copy"}
    assert "the reservation cut is not in force" in flux.flux("dmesg")
    assert flux.flux("kvs", "get", "jsl.reservations.cut") == damaged["cut"].strip()
    assert "cancel the stored reservation" in flux.reserve("cut", 1, soon())["error"]
    assert flux.call("sched.jsl-unreserve", {"name": "cut"}) == {}
    assert flux.reserve("cut", 1, soon())["hosts"] == "n1"


def test_a_reservation_stored_in_format_1_is_read(flux):
    record = Path(__file__).with_name("reservation-version-1.json").read_text()
    flux.flux("kvs", "put", f"jsl.reservations.old={record}")
    flux.reload()
    old = flux.reservations()["old"]
    assert old.pop("allocation")
    assert old == {"name": "old", "start": 2524608000, "end": 2524611600, "users": ["ann"], "groups": ["lab"],
                   "bank": "physics"}


@pytest.mark.parametrize("entry", ["module", "serve"])
def test_a_reservation_outlives_a_restart(tmp_path, entry):
    opens = soon()
    with start(tmp_path, entry, f"-Sstatedir={tmp_path}") as flux:
        flux.reserve("kept", 4, opens, users=["nobody"], bank="physics")
        before = flux.reservations()
    with start(tmp_path, entry, f"-Sstatedir={tmp_path}") as flux:
        until(lambda: flux.reservations() == before)
        flux.flux("queue", "start", "--all")
        assert "kept" in flux.waiting(flux.submit("-N1", "-t", "1h"))


# ---- Loading ----

def test_jobs_and_reservations_are_carried_to_a_cluster_that_has_changed(tmp_path):
    (tmp_path / "site.jsl").write_text(SITE)
    with start(tmp_path, None) as flux:
        flux.serve("--cluster", "site.jsl", "--policy", "high")
        digest = flux.call("sched.jsl-cluster")["digest"]
        opens = soon(0)
        assert flux.reserve("begun", 2, opens)["hosts"] == "n[2-3]"
        inside = flux.submit("-N1", "--setattr=reservation=begun")
        memory = {"type": "memory", "count": 3, "unit": "GiB"}
        outside = flux.send(envelope(jobspec(slot({"type": "core", "count": 1}, memory))))
        assert [flux.started(inside), flux.started(outside)] == ["3", "1"]
        assert json.loads(flux.flux("job", "info", outside, "jsl"))["memory"] == {"1": 3072}
        flux.reload()
        plan = flux.call("sched.jsl-plan")
        assert plan["digest"] != digest
        assert [(each["start"], each["end"]) for each in plan["reservations"]] == [(opens, opens + 3600)]
        assert [job.get("within") for job in plan["jobs"]] == ["begun", None]
        assert flux.started(flux.submit("-N1", "--setattr=reservation=begun")) == "2"
        assert flux.started(flux.submit("-N1")) == "0"
        flux.waiting(flux.submit("-N1"))


def test_serve_takes_over_running_jobs_and_gives_them_back(tmp_path):
    (tmp_path / "far.jsl").write_text(SITE.replace("n[", "far["))
    with start(tmp_path, None) as flux:
        earlier = flux.scheduler()
        theirs = flux.submit("-N3")
        their_ranks = flux.started(theirs)
        for flags, words in [(["--cluster", "far.jsl"], "no host"), (["--policy", "attr:none"], "none")]:
            failed = flux.attempt(JSL, "serve", "--detach", *flags)
            assert failed.returncode == 2 and words in failed.stderr
            assert flux.scheduler() == earlier
        flux.serve()
        assert "is the scheduler; end that first" in flux.attempt(JSL, "serve").stderr
        ours, waiting = flux.submit("-N1"), flux.submit("-N3")
        assert (their_ranks, flux.started(ours)) == ("0-2", "3")
        flux.waiting(waiting)
        flux.end_server(signal.SIGINT)
        assert flux.scheduler() == earlier
        flux.cancel(theirs)
        assert flux.started(waiting) == "0-2"
        assert flux.field(ours, "state") == "RUN"


def test_a_module_that_cannot_start_says_why_and_spares_the_instance(tmp_path):
    (tmp_path / "far.jsl").write_text(SITE.replace("n[", "far["))
    (tmp_path / "site.jsl").write_text(SITE)
    (tmp_path / "cut.json").write_text('{"version": 1,')
    with start(tmp_path, None, FLUX_SCHED_MODULE="none") as flux:
        for name in "far", "site":
            flux.attempt(JSL, "build", f"{name}.jsl", "--to", "rv2", "-o", f"{name}.json")
        for argument, words in [("mode=fast", "not `mode=fast`"), ("policy=odd", "takes low, high"),
                                (f"cluster={tmp_path}/none", "No such file"),
                                (f"cluster={tmp_path}/far.json", "no host"),
                                (f"cluster={tmp_path}/cut.json", "cut.json:1:"),
                                (f"cluster={tmp_path}/site.jsl", "convert")]:
            assert flux.attempt("flux", "module", "load", MODULE, argument).returncode != 0
            assert words in flux.flux("dmesg", "--read-clear")
        flux.flux("module", "load", MODULE, "policy=attr:none")
        until(lambda: "cannot schedule" in flux.flux("dmesg") and not flux.scheduler())
        flux.configure(f'sched-jsl = {{ cluster = "{tmp_path}/site.json", policy = "low" }}')
        flux.flux("module", "load", MODULE, "policy=high")
        assert '"size":8,"unit":"GiB"' in flux.call("sched.jsl-cluster")["rv2"]
        assert flux.started(flux.submit("-N1")) == "3"
        flux.serve()
        flux.end_server()
        assert flux.call("sched.jsl-info")["arguments"] == ["policy=high"]


def test_a_running_job_that_cannot_be_claimed_is_ended(tmp_path):
    with start(tmp_path, "module") as flux:
        first, second = flux.submit("-N1"), flux.submit("-N1")
        flux.started(second)
        folder = flux.flux("job", "id", "--to=kvs", second)
        flux.flux("kvs", "put", f"{folder}.jsl=damaged",
                  f"{folder}.R=" + flux.flux("job", "info", second, "R").replace('"0-3"', '"0-9"'))
        flux.reload()
        assert flux.exception(second)["type"] == "scheduler-restart"
        assert flux.field(first, "state") == "RUN"
        flux.flux("module", "remove", "sched-jsl")
        flux.configure('resource.exclude = "0-3"')
        flux.flux("module", "reload", "resource")
        flux.flux("module", "load", MODULE)
        assert flux.exception(first)["type"] == "scheduler-restart"
        assert "unsatisfiable" in flux.denial(flux.submit("-N1"))


def test_serve_shows_its_warnings_and_a_missing_scheduler_is_named(tmp_path):
    (tmp_path / "site.jsl").write_text(SITE.replace("node 4", "node 3").replace("0-3", "0-2"))
    (tmp_path / "later.jsl").write_text('reservation r { not-before "2020-01-01T00:00Z"; duration 1h; node 1 }')
    with start(tmp_path, None) as flux:
        assert "does not run jsl's" in flux.attempt(JSL, "cancel", "--reservation", "r").stderr
        flux.flux("module", "remove", "sched-simple")
        for words in ("cancel", "--reservation", "r"), ("schedule", "--cluster", "live"):
            done = flux.attempt(JSL, *words)
            assert done.returncode == 2 and "no scheduler is loaded" in done.stderr
        done = flux.attempt(JSL, "serve", "--detach", "--cluster", "site.jsl")
        flux.server = int(done.stdout)
        assert done.stderr.startswith("jsl: warning: ") and "n3" in done.stderr
        made = flux.attempt(JSL, "submit", "later.jsl")
        planned = json.loads(flux.attempt(JSL, "schedule", "--cluster", "live", "--json").stdout.splitlines()[-1])
        assert time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(planned["start"])) in made.stdout + made.stderr
