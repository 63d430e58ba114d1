"""`jsl schedule`, and `jsl match` with time."""
import grp
import os
import pwd

import pytest

NOW, NOW_SECONDS = "2027-01-01T00:00Z", 1798761600
CLUSTER = 'cluster c { hosts "n[0-3]"; node 4 { core 4; memory 8GiB } }\n'
DAT = 'reservation dat { start "2027-01-01T01:00Z"; duration 1h; node 2; users "alice" }\n'


def minutes(jsl, source, *flags, command="schedule", status=0):
    """Each job's start in minutes from now, or its status if it has none."""
    results = jsl(command, "--json", "--now", NOW, *flags, "-", stdin=CLUSTER + source, status=status).objects
    return {r["job"]: (r["start"] - NOW_SECONDS) / 60 if "start" in r else r["status"] for r in results}


def test_a_short_job_backfills_and_a_long_one_does_not(jsl):
    assert minutes(jsl, """job a { node 3; duration 1h; run x }
        job wide { node 4; duration 1h; run x }
        job long { node; duration 61m; run x }
        job short { node; duration 60m; run x }""") == {"a": 0, "wide": 60, "long": 120, "short": 0}


def test_a_pool_is_held_over_time(jsl):
    assert minutes(jsl, 'job m for i in 1..3 { require "host:n0"; core; memory 4GiB; duration i * 10m; run x }') == {
        "m.1": 0, "m.2": 0, "m.3": 10}


def test_dependencies(jsl):
    assert minutes(jsl, """job a { not-before "2027-01-01T00:05Z"; duration 10m; run x }
        job ok { after a, "f123"; duration 1m; run x }
        job beside { after started a; run x }
        job handler { after failed a; run x }
        job chained { after handler; run x }
        job always { after any handler; duration 1m; run x }
        job stuck { after beside; run x }""") == {
        "a": 5, "ok": 15, "beside": 5, "handler": "skipped", "chained": "skipped", "always": 15, "stuck": "skipped"}


def test_a_denied_lost_dependency_fails_and_books_nothing(jsl):
    call = ("schedule", "--now", NOW, "--state", "state.json", "-")
    source = CLUSTER + 'job a { after "f123"; run x }'
    denied = jsl(*call, "--deny-warnings", stdin=source, status=1)
    assert "error[lost-dependency]" in denied.err and not denied.out
    assert not (jsl.folder / "state.json").exists()
    assert "warning[lost-dependency]" in jsl(*call, stdin=source).err


def test_a_guess_between_the_jobs_of_two_files_can_be_denied(jsl):
    first = jsl.write("first.jsl", CLUSTER + "job a { run x }")
    second = jsl.write("second.jsl", "job a { run y }")
    call = ("schedule", first, second, jsl.write("third.jsl", 'job b { dependency "jsl-afterok:a"; run z }'))
    assert "warning[lost-dependency]: 2 jobs are called `a`" in jsl(*call).err
    assert "error[lost-dependency]" in jsl(*call, "--deny-warnings", status=1).err


def test_a_limit_lets_a_later_job_use_an_earlier_gap(jsl):
    assert minutes(jsl, """job s for i in 1..5 {
        limit 2; duration 10m; run x
        if i <= 2 { not-before "2027-01-01T00:10Z" }
    }""") == {"s.1": 10, "s.2": 10, "s.3": 0, "s.4": 0, "s.5": 20}


def test_an_unlimited_job_holds_for_good(jsl):
    source = CLUSTER + "job a { node 4; run x }\njob b { duration 1m; run x }"
    first, second = jsl("schedule", "--json", "--now", NOW, "-", stdin=source).objects
    assert "end" not in first and first["R"]["execution"]["starttime"] == NOW_SECONDS
    assert second["status"] == "busy" and second["reason"]


def test_jobs_in_a_reservation_take_turns(jsl):
    assert minutes(jsl, DAT + """job outside { node 3; duration 2h; run x }
        job in for i in 1..4 { within dat; node 2; duration 25m; run x }
        job rest { within dat; run x }
        job stranger { within "other"; run x }""", status=1) == {
        "dat": 60, "outside": 120, "in.1": 60, "in.2": 85, "in.3": "busy", "in.4": "busy", "rest": 110,
        "stranger": "never"}


SOON = 'reservation soon { not-before "2027-01-01T00:30Z"; duration 1h; node 3 }\n'


def test_a_reservation_with_not_before_takes_the_earliest_window(jsl):
    assert minutes(jsl, SOON) == {"soon": 30}
    assert minutes(jsl, SOON.replace("2027", "2026")) == {"soon": 0}
    job = "job in { within soon; duration 1m; run x }"
    assert minutes(jsl, SOON + DAT + job) == {"dat": 60, "soon": 120, "in": 120}


def test_a_kept_reservation_with_not_before_is_found_again(jsl):
    assert minutes(jsl, SOON + DAT, "--state", "state") == {"dat": 60, "soon": 120}
    assert minutes(jsl, SOON, "--state", "state", "--release", "dat") == {"soon": 120}
    for changed in (SOON.replace("00:30", "02:01"), SOON.replace("1h", "2h"), SOON.replace("node 3", "node 2")):
        result = jsl("schedule", "--now", NOW, "--state", "state", "-", stdin=CLUSTER + changed, status=1)
        assert "another reservation called `soon`" in result.err


def test_a_reservation_with_not_before_names_only_what_never_ends(jsl):
    assert minutes(jsl, "job short { node; duration 1h; run x }\njob endless { node 2; run x }", "--state", "state")
    result = jsl("schedule", "--now", NOW, "--state", "state", "-", stdin=CLUSTER + SOON, status=1)
    assert "collides with job `endless`" in result.err and "short" not in result.err


def test_slurm_cannot_seek_the_earliest_window(jsl):
    assert "earliest" in jsl("check", "--to", "slurm", "-", stdin=SOON, status=1).err
    assert "exactly that time" in jsl("check", "--to", "slurm", "--lossy", "-", stdin=SOON).err


def test_only_its_users_may_use_a_reservation(jsl):
    job = "job hero { within dat; duration 1m; run x }"
    assert minutes(jsl, DAT + job, "--user", "alice")["hero"] == 60
    assert minutes(jsl, DAT + job, "--user", "mallory", status=1)["hero"] == "never"
    me = pwd.getpwuid(os.getuid())
    by_group = DAT.replace('users "alice"', f'groups "{grp.getgrgid(me.pw_gid).gr_name}"')
    assert minutes(jsl, by_group + job, "--user", me.pw_name)["hero"] == 60


def test_match_reserves_only_when_asked_and_ignores_dependencies(jsl):
    source = "job a { node 4; duration 1h; run x }\njob b { after failed a; duration 1h; run x }"
    assert minutes(jsl, source, command="match") == {"a": 0, "b": "busy"}
    assert minutes(jsl, source, "--reserve", command="match") == {"a": 0, "b": 60}


@pytest.mark.parametrize("source, words", [
    (DAT + DAT.replace("dat", "big").replace("node 2", "node 3"), ["`big` collides with reservation `dat`"]),
    (DAT + DAT.replace("dat", "named").replace("node 2", 'node; require "host:n1"'), ["`named`", "`dat`"]),
    (DAT.replace("2027", "2026"), ["in the past"]),
    (DAT.replace("00Z", "00"), ["time zone"]),
    (DAT.replace("node 2", "node 5"), ["cannot be made", "5 node"]),
])
def test_a_reservation_that_cannot_be_made(jsl, source, words):
    result = jsl("schedule", "--now", NOW, "-", stdin=CLUSTER + source, status=1)
    assert all(word in result.err for word in words) and not result.stdout


def test_now_needs_a_zone(jsl):
    assert "time zone" in jsl("schedule", "--now", "2027-01-01T00:00", "-", stdin=CLUSTER + DAT, status=2).err


def test_a_host_that_is_down_is_never_booked(jsl):
    source = CLUSTER.replace("node 4", 'down "n0"; node 4')
    source += "job a { node 3; duration 1h; run x }\njob b { node 4; run x }"
    three, four = jsl("schedule", "--json", "--now", NOW, "-", stdin=source).objects
    assert three["R"]["execution"]["nodelist"] == ["n[1-3]"]
    assert four["status"] == "busy" and four["reason"].startswith("4 exclusive nodes")
    assert "n0 is down" in four["reason"]


def test_a_release_frees_the_live_booking_rather_than_an_ended_one(jsl):
    job = "job a { node 4; duration 1h; run x }"
    jsl("match", "--state", "state", "--now", "2026-01-01T00:00Z", "-", stdin=CLUSTER + job)
    assert minutes(jsl, job, "--state", "state", command="match") == {"a": 0}
    assert minutes(jsl, job, "--state", "state", "--release", "a", command="match") == {"a": 0}
