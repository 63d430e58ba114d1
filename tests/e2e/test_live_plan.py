"""`--cluster live` and `jsl cancel` against a mock of a Flux that runs jsl's own scheduler."""
import json

import pytest
from live_site import HOUR, Site

CLUSTER = """use std.power
cluster c { hosts "n[0-3]"; pdu { power 100W; node 4 { core 2; memory 8GiB; power 100W } } }
"""
BOOKED = """reservation dat { start "2027-01-01T05:00Z"; duration 1h; node 4 }
job run { node 2; duration 2h; run x }
job lamp { slot { core; memory 6GiB; power 60W }; duration 1h; run x }
job wide { node 4; duration 1h; run x }
job guest { within dat; node 3; duration 30m; run x }
"""
NOW, NOW_SECONDS = "2027-01-01T00:00Z", 1798761600


class Instance:
    """Its plan is what `jsl schedule` makes of BOOKED, whose state has the allocations as the scheduler sends them."""

    def __init__(self, jsl):
        self.jsl = jsl
        jsl("schedule", "-", "--now", NOW, "--state", "made", stdin=CLUSTER + BOOKED)
        state = json.loads((jsl.folder / "made").read_text())
        dat, *jobs = ({key: booking[key] for key in ("name", "start", "end", "allocation")}
                      for booking in state["bookings"])
        self.jobs = {job["name"]: {**job, "id": f"f{number}", "user": "ann", "running": job["start"] == NOW_SECONDS}
                     for number, job in enumerate(jobs, 1)}
        self.jobs["run"]["bank"] = "physics"
        self.jobs["wide"]["reason"] = "4 nodes are busy"
        self.jobs["guest"]["within"] = "dat"
        self.jobs["late"] = {"id": "f5", "user": "bob", "running": False, "reason": "n9 is down"}
        self.plan = {"digest": state["cluster"]["digest"], "reservations": [{**dat, "users": ["ann"]}]}
        self.answer = {
            "R": {"version": 1, "execution": {"R_lite": [{"rank": "0-3", "children": {"core": "0-1"}}],
                                              "nodelist": ["n[0-3]"]}},
            "config": {"queues": {"short": {"policy": {"limits": {"duration": "9h"}}}},
                       "policy": {"jobspec": {"defaults": {"system": {"queue": "short"}}}}},
            "rv2": jsl("build", "-", "--to", "rv2", stdin=CLUSTER).out, "plan": self.plan}
        jsl.write("bin/flux", "#!/bin/sh\ncat answer").chmod(0o755)

    def __call__(self, *arguments, stdin="", status=0):
        self.plan["jobs"] = list(self.jobs.values())
        self.jsl.write("answer", json.dumps(self.answer))
        return self.jsl(*arguments, "--cluster", "live", stdin=stdin, status=status, env=in_flux(self.jsl))

    def lay_out(self, source, now=NOW):
        return self("schedule", "-", "--json", "--now", now, stdin=source).objects

    def start(self, request):
        lines = self.lay_out(f"use std.power\njob a {{ {request}; run x }}")
        return (lines[-1]["start"] - NOW_SECONDS) / HOUR


def in_flux(jsl):
    return {**jsl.environment, "PATH": f"{jsl.folder}/bin:{jsl.environment['PATH']}", "FLUX_URI": "local:///nowhere"}


@pytest.fixture
def instance(jsl):
    return Instance(jsl)


def test_the_cluster_is_the_schedulers_with_the_queues_of_the_instance(instance):
    block = instance("import").out
    assert all(part in block for part in ("memory 8GiB", "pdu", 'queue "short"', "max-duration 9h"))


def test_the_whole_plan_needs_no_file(instance):
    done = instance("schedule", "--now", NOW)
    rows = [" ".join(row.split()) for row in done.out.splitlines()]
    for start in ("[dat] reserved 05:00 06:00 n[0-3]", "f1 (run) of ann running 00:00 02:00 n[0-1]",
                  "f3 (wide) of ann planned 02:00 03:00 n[0-3]", "4 nodes are busy",
                  "f4 (guest) of ann in [dat] planned 05:00 05:30 n[0-2]", "f5 of bob waiting - - -", "n9 is down",
                  "The cluster has 2 running jobs, 3 waiting jobs and 1 reservation."):
        assert any(row.startswith(start) for row in rows), start
    assert done.err == "" and "0 jobs" not in done.out
    lines = instance("schedule", "--now", NOW, "--json").objects
    assert [(line["job"], line.get("name"), line["status"], line.get("within")) for line in lines] == [
        ("dat", None, "reserved", None), ("f1", "run", "allocated", None), ("f2", "lamp", "allocated", None),
        ("f3", "wide", "reserved", None), ("f4", "guest", "reserved", "dat"), ("f5", None, "busy", None)]
    assert {line["job"]: line["waits"] for line in lines if "waits" in line} == {
        "f3": {"for": "resources", "jobs": ["f1"]}, "f4": {"for": "reservation", "jobs": []}}
    assert '"status":"planned","name":"f3","title":"wide"' in instance("schedule", "--now", NOW, "--html").out


def test_node_hours_of_the_plan(instance):
    lines = instance("schedule", "--now", NOW, "--accounting", "--json").objects
    assert {line.get("name"): line["node_hours"] for line in lines if line["account"] != "bank"} == {
        "f1": 4, "f2": 0.5, "f3": 4, "f4": 1.5, "dat": 2.5}
    assert [line["node_hours"] for line in lines if line.get("name") == "physics"] == [4]


def test_the_jobs_of_files_come_after_the_plan(instance):
    assert instance.start("node; duration 2h") == 0
    assert instance.start("node; duration 121m") == 6
    assert instance.start("node 3; duration 1h") == 3
    assert instance.start("slot { core; power 50W }; duration 1h") == 1
    assert instance.start('core; memory 4GiB; require "host:n2"; duration 1h') == 1
    assert instance.start('within "dat"; node 2; duration 10m') == 5.5
    assert instance.start('after "f3"; duration 1m') == 3
    lines = instance.lay_out("job a { node 3; duration 1h; run x }")
    assert [line["job"] for line in lines] == ["f3", "a"]


def test_a_job_that_outstays_its_end_leaves_the_next_its_place(instance):
    lines = instance.lay_out("job a { duration 1m; run x }", now="2027-01-01T02:10Z")
    assert lines[-1]["start"] == NOW_SECONDS + 3 * HOUR


def test_a_reservation_that_the_scheduler_has_is_taken_as_made(instance):
    for when in ('start "2027-01-01T05:00Z"', 'not-before "2027-01-01T01:00Z"'):
        lines = instance.lay_out(f"reservation dat {{ {when}; duration 1h; node 4 }}")
        assert [(line["job"], line["start"], line["live"]) for line in lines] == [("dat", NOW_SECONDS + 5 * HOUR, True)]


def test_a_damaged_reservation_is_shown(instance):
    instance.plan["reservations"].append({"name": "old", "trouble": "it is \x1b[1m cut short"})
    done = instance("schedule", "--now", NOW)
    assert "[old] damaged" in " ".join(done.out.split()) and "jsl: old: it is" in done.err
    assert "\x1b" not in done.out + done.err


def test_a_plan_that_cannot_be_read(instance):
    for allocation in ("???", "AAAA"):
        instance.jobs["run"]["allocation"] = allocation
        assert instance("schedule", status=2).err.startswith("jsl: cannot read what the scheduler's plan gives to f1: ")
    instance.plan["digest"] = "12"
    assert "ask again" in instance("schedule", status=2).err


def test_another_scheduler_shows_what_runs(jsl):
    site = Site(jsl)
    job = site.job("n0", "0-7", until=2)
    done = site("schedule")
    assert f"{job} of ann" in done.out and "no waiting job is shown" in done.err
    assert "no file given" in site("match", status=2).err


# ---- jsl cancel ----


@pytest.mark.parametrize("name, complaint, said", [
    ("ENOENT", "x", "there is none of that name"), ("EPERM", "x", "only the owner"),
    ("ENOSYS", "x", "does not run jsl's scheduler"), ("EIO", "the KVS is full", "the KVS is full")])
def test_flux_refuses_to_cancel(jsl, name, complaint, said):
    jsl.write("bin/flux", f"#!/bin/sh\necho {name}; echo {complaint} >&2; exit 1").chmod(0o755)
    done = jsl("cancel", "--reservation", "dat", env=in_flux(jsl), status=2)
    assert said in done.err and done.err.count("\n") == 1 and not done.out


def test_flux_gets_the_name_as_it_is(jsl):
    jsl.write("bin/flux", '#!/bin/sh\nprintf %s "$4" > name').chmod(0o755)
    assert "cancelled" in jsl("cancel", "--reservation", "a $b 'c'", env=in_flux(jsl)).err
    assert (jsl.folder / "name").read_text() == "a $b 'c'"


@pytest.mark.parametrize("complaint, said", [
    ("", "cancelled the reservation dat"), ("Requested reservation is invalid", "there is none of that name"),
    ("Invalid user id", "only Slurm's operators"), ("Requested reservation is in use", "scancel"),
    ("Unable to contact slurm controller", "Unable to contact")])
def test_cancelling_on_slurm(jsl, complaint, said):
    site = Site(jsl)
    site.acts("ReservationName=dat", f"echo 'delete_reservation dat: {complaint}' >&2; exit 1" if complaint else "")
    done = jsl("cancel", "--reservation=dat", env=site.install(), status=2 if complaint else 0)
    assert said in done.err and done.err.count("\n") == 1 and site.calls == ["delete ReservationName=dat"]


@pytest.mark.parametrize("words, advice", [([], "give one file"), (["123"], "`scancel` or `flux cancel`"),
                                           (["123", "--reservation", "dat"], "give one file")])
def test_cancel_takes_a_file_or_a_reservation(jsl, words, advice):
    site = Site(jsl)
    assert advice in jsl("cancel", *words, env=site.install(), status=2).err
    assert not (site.folder / "calls").exists()
