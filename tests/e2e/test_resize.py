"""`jsl match --resize`: a kept job shrinks or grows within its range."""
import json

import pytest

CLUSTER = 'cluster c { hosts "n[0-7]"; node 8 { core 4 } }\n'
RENDER = 'job render { slot 2..6 { node }; duration 4h; bank "film"; run x }\n'
DAT = 'reservation dat { start "2027-01-01T02:00Z"; duration 4h; node 4 }\n'
INSIDE = 'job inside { within "dat"; slot 1..5 { node }; duration 2h; run x }\n'
NOW, HOUR = 1798761600, 3600


def at(jsl, hour, *flags, source=None, command="match", status=0):
    if not (jsl.folder / "cluster").exists():
        jsl.write("cluster", CLUSTER)
    return jsl(command, *["-"] * bool(source), "--cluster", "cluster", "--state", "state", "--json",
               "--now", f"2027-01-01T{hour:02}:00Z", *flags, stdin=source or "", status=status)


def held(result):
    """The name, hosts and hours of each booking."""
    return [(each["job"], each["R"]["execution"]["nodelist"][0], (each["start"] - NOW) / HOUR,
             (each["end"] - NOW) / HOUR) for each in result.objects]


def charges(jsl):
    lines = at(jsl, 23, "--accounting", command="schedule").objects
    return [(line["account"], line["name"], line["node_hours"]) for line in lines if "name" in line]


def stored(jsl):
    return json.loads((jsl.folder / "state").read_text())["bookings"]


def slots_in(entry):
    found = [entry] if entry["type"] == "slot" else []
    return found + [slot for child in entry.get("children", []) for slot in slots_in(child)]


def test_what_a_job_gives_back_is_free_at_once(jsl):
    at(jsl, 0, source=RENDER)
    result = at(jsl, 1, "--resize", "render=3", source="job wide { node 5; duration 1h; run x }")
    assert held(result) == [("render", "n[0-2]", 1, 4), ("wide", "n[3-7]", 1, 2)]
    assert held(at(jsl, 1, command="schedule")) == held(result)


def test_a_job_grows_around_what_it_has(jsl):
    at(jsl, 0, source="job first { node 2; duration 1h; run x }\njob second { node 3; duration 9h; run x }\n" + RENDER)
    assert held(at(jsl, 1, "--resize", "render=5")) == [("render", "n[0-1,5-7]", 1, 4)]
    assert at(jsl, 2, source="job more { node; duration 1h; run x }").objects[0]["status"] == "busy"


@pytest.mark.parametrize("count, ids", [(2, "0-1"), (4, "0-3")])
def test_rv2_shows_the_change(jsl, count, ids):
    at(jsl, 0, source=RENDER)
    [result] = at(jsl, 1, "--resize", f"render={count}", "--format", "rv2").objects
    [slot] = slots_in(result["R"][0]["resources"])
    assert (slot["ids"], slot["required"], slot["time"]) == (ids, "0-1", [NOW + HOUR, NOW + 4 * HOUR])
    assert at(jsl, 2, "--format", "rv2", command="schedule").objects[0]["R"] == result["R"]


def test_each_size_is_charged_for_its_own_time(jsl):
    at(jsl, 0, source=RENDER)
    at(jsl, 1, "--resize", "render=2")
    at(jsl, 3, "--resize", "render=4", "--resize", "render=5")
    assert charges(jsl) == [("job", "render", 6), ("job", "render", 4), ("job", "render", 5), ("bank", "film", 15)]
    assert [each.get("continues") for each in stored(jsl)] == [None, True, True]


def test_the_same_count_changes_nothing(jsl):
    at(jsl, 0, source=RENDER)
    before = stored(jsl)
    assert held(at(jsl, 1, "--resize", "render=6")) == [("render", "n[0-5]", 0, 4)] and stored(jsl) == before


def test_a_job_that_has_not_started_stays_one_booking(jsl):
    at(jsl, 0, source=DAT + INSIDE)
    assert held(at(jsl, 1, "--resize", "inside=1")) == [("inside", "n0", 2, 4)]
    assert charges(jsl) == [("job", "inside", 2), ("unused", "dat", 14)]


def test_the_jobs_of_a_later_reservation_stay_in_it(jsl):
    at(jsl, 0, source=RENDER.replace("2..6", "2..4"))
    at(jsl, 0, source=DAT + INSIDE)
    at(jsl, 3, "--resize", "render=2", "--resize", "inside=3")
    assert [each.get("within") for each in stored(jsl)] == [None, None, None, 2, 2]
    assert ("unused", "dat", 9) in charges(jsl)
    assert "with the 1 job within it" in at(jsl, 3, "--release", "dat").err


def test_a_moved_reservation_leaves_its_jobs_their_sizes(jsl):
    at(jsl, 0, source=DAT + INSIDE)
    at(jsl, 0, "--resize", "inside=2", source='job beside { within "dat"; node 2; duration 2h; run x }')
    jsl.write("cluster", CLUSTER.replace("node 8", 'down "n0"; node 8'))
    assert held(at(jsl, 1, command="schedule")) == [
        ("dat", "n[1-4]", 2, 6), ("inside", "n[1-2]", 2, 4), ("beside", "n[3-4]", 2, 4)]


def test_a_moved_job_keeps_the_count_of_its_outermost_range(jsl):
    at(jsl, 0, source=DAT + 'job inside { within "dat"; node { core 1..4 }; slot 1..3 { node }; duration 2h; run x }')
    assert held(at(jsl, 0, "--resize", "inside=1")) == [("inside", "n[0-1]", 2, 4)]
    jsl.write("cluster", CLUSTER.replace("node 8", 'down "n0"; node 8'))
    assert held(at(jsl, 1, command="schedule")) == [("dat", "n[1-4]", 2, 6), ("inside", "n[1-2]", 2, 4)]


@pytest.mark.parametrize("down, reason", [("n5", None), ("n0", "n0 is down")])
def test_a_job_on_a_down_host_shrinks(jsl, down, reason):
    at(jsl, 0, source=RENDER)
    jsl.write("cluster", CLUSTER.replace("node 8", f'down "{down}"; node 8'))
    result = at(jsl, 1, "--resize", "render=3")
    assert held(result) == [("render", "n[0-2]", 1, 4)] and result.objects[0].get("reason") == reason


def test_a_resized_job_is_waited_for_and_released_as_one(jsl):
    at(jsl, 0, source=RENDER)
    at(jsl, 1, "--resize", "render=2")
    after = 'job cut { dependency "jsl-afterok:render"; node; duration 1h; run x }'
    assert held(at(jsl, 1, source=after, command="schedule"))[-1] == ("cut", "n0", 4, 5)
    at(jsl, 2, "--release", "render")
    assert [each["name"] for each in stored(jsl)] == ["cut"]


@pytest.mark.parametrize("hour, value, cause", [
    (1, "rendr=2", "state keeps nothing called `rendr`"),
    (5, "render=2", "`render` cannot be resized to 2: it ended at 2027-01-01T04:00Z"),
    (0, "render=2", "it was resized at 2027-01-01T01:00Z, which is later than now"),
    (1, "fixed=1", "no count that is a range"),
    (1, "dat=2", "it is a reservation"),
    (1, "render=1", "requires at least 2"),
    (1, "render=0", "requires at least 2"),
    (1, "render=7", "at most 6"),
    (1, "doubling=3", "skips 3"),
    (1, "render=4", "the cluster has no room before it ends"),
    (1, "inside=5", "even with no other job, the reservation dat has no room"),
])
def test_a_refusal_changes_nothing(jsl, hour, value, cause):
    at(jsl, 0, source=DAT + INSIDE + "job fixed { core 2; duration 2h; run x }\n"
       "job doubling { slot 1..4 by *2 { core }; duration 2h; run x }\n" + RENDER)
    at(jsl, 1, "--resize", "render=2",
       source="job spare { core; duration 1m; run x }\njob filler { node; duration 9h; run x }")
    before = (jsl.folder / "state").read_bytes()
    result = at(jsl, hour, "--release", "spare", "--resize", value, status=1)
    assert cause in result.err and not result.out and (jsl.folder / "state").read_bytes() == before


@pytest.mark.parametrize("value", ["render", "render=", "=2", "render=-1", "render=2x", "render=" + "9" * 20])
def test_a_malformed_value(jsl, value):
    assert "takes a job's name and a whole number" in at(jsl, 0, "--resize", value, status=2).err


def test_it_needs_a_state(jsl):
    assert "`--state`, and none was given" in jsl("match", "-", "--resize", "a=1", stdin=RENDER, status=2).err
