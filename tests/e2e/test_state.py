"""`--state`: what is kept, runs that race or are killed, and files that cannot be used."""
import base64
import json
import os
import random
import resource
import subprocess
import time

import pytest
from conftest import ROOT

KEPT = ROOT / "tests/e2e/state"
CLUSTER = (KEPT / "cluster.jsl").read_text()
VERSION_1 = (KEPT / "version-1.json").read_bytes()
NOW = 1798761600
HOUR = 3600
FLAGS = ["--cluster", "cluster", "--now", "2027-01-01T00:00Z", "--state", "state", "--json"]
INPUTS = {"cluster", "core.jsl"}


@pytest.fixture
def state(jsl):
    """The path of a state file that does not exist yet."""
    jsl.write("cluster", CLUSTER)
    jsl.write("core.jsl", "job one { slot { core 1 }; duration 1h; run ./one }")
    return jsl.folder / "state"


@pytest.fixture
def kept(state):
    state.write_bytes(VERSION_1)
    return state


def start(jsl, *arguments, **options):
    return subprocess.Popen([jsl.binary, *arguments, *FLAGS], cwd=jsl.folder, env=jsl.environment,
                            stdout=subprocess.PIPE, **options)


def listed(jsl, *flags):
    return {booking["job"]: booking for booking in jsl("schedule", *FLAGS, *flags).objects}


def hosts(booking):
    return booking["R"]["execution"]["nodelist"][0]


def files(jsl):
    return set(os.listdir(jsl.folder)) - INPUTS


def size_of(path):
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def change_cluster(jsl, line):
    jsl.write("cluster", CLUSTER.replace("  rack 2", f"  {line}\n  rack 2"))


# ---- What is kept ----

def test_opens_version_1(jsl, kept):
    found = {name: (hosts(booking), booking["start"] - NOW, booking.get("end", NOW) - NOW,
                    booking["R"]["execution"]["R_lite"][0]["children"]["core"])
             for name, booking in listed(jsl).items()}
    assert found == {"dat": ("n[0-1]", 104 * HOUR, 116 * HOUR, "0-7"), "named": ("n3", 128 * HOUR, 129 * HOUR, "0-7"),
                     "hero": ("n[0-1]", 104 * HOUR, 107 * HOUR, "0-7"), "mixed": ("n[0-1]", 0, 2 * HOUR, "0-2,4-6"),
                     "powered": ("n[0-1]", 0, HOUR, "3"), "endless": ("n7", 0, 0, "0-1")}
    for before, after in zip(json.loads(VERSION_1)["bookings"], json.loads(kept.read_text())["bookings"], strict=True):
        assert all(after[key] == before[key] for key in before.keys() - {"plan", "allocation"})


@pytest.mark.parametrize("form", ["rv1", "rv2", "jgf"])
def test_an_allocation_comes_back_whole(jsl, state, form):
    made = jsl("schedule", KEPT / "jobs.jsl", *FLAGS, "--format", form).objects
    assert [booking["R"] for booking in listed(jsl, "--format", form).values()] == [booking["R"] for booking in made]


def test_flows_stay_drawn(jsl, kept):
    job = 'use std.power\njob more { node { core 1; power 200W }; require "host:n0"; duration 1h; run ./more }'
    assert jsl("match", "-", *FLAGS, "--reserve", stdin=job).objects[-1]["start"] == NOW + HOUR


def test_users_stay_listed(jsl, kept):
    job = 'job late { within "dat"; node 1; duration 1h; run ./late }'
    assert jsl("schedule", "-", *FLAGS, "--user", "eve", stdin=job, status=1).objects[-1]["status"] == "never"
    assert jsl("schedule", "-", *FLAGS, "--user", "bob", stdin=job).objects[-1]["start"] == NOW + 107 * HOUR


def test_names_stay_text(jsl, state):
    user = 'é "x" \\ \n'
    jsl("match", "core.jsl", *FLAGS, "--user", user)
    listed(jsl)
    assert json.loads(state.read_text())["bookings"][0]["user"] == user


@pytest.mark.parametrize("form", ["rv2", "jgf", "shuffled jgf"])
def test_the_same_cluster_in_another_format(jsl, kept, form):
    text = jsl("build", "-", "--to", form.split()[-1], stdin=CLUSTER).out
    if form == "shuffled jgf":
        document = json.loads(text)
        for part in ("nodes", "edges"):
            random.Random(1).shuffle(document["graph"][part])
        text = json.dumps(document)
    jsl.write("cluster", text)
    listed(jsl)
    jsl.write("cluster", CLUSTER)
    after_the_detour = listed(jsl, "--format", "jgf")
    kept.write_bytes(VERSION_1)
    assert after_the_detour == listed(jsl, "--format", "jgf")
    jsl.write("cluster", text)
    test_flows_stay_drawn(jsl, kept)


def test_properties_make_no_other_cluster(jsl, kept):
    change_cluster(jsl, 'properties "bigmem" on "n[6-7]"')
    assert len(listed(jsl)) == 6


def test_release(jsl, kept):
    assert set(listed(jsl, "--release", "dat", "--release", "endless")) == {"named", "mixed", "powered"}
    job = 'job last { slot { node 1 }; require "host:n7"; duration 1h; run ./last }'
    assert jsl("match", "-", *FLAGS, stdin=job).objects[-1]["status"] == "allocated"


def test_release_of_an_unknown_name_changes_nothing(jsl, kept):
    assert "`mixd`" in jsl("schedule", *FLAGS, "--release", "dat", "--release", "mixd", status=1).err
    assert kept.read_bytes() == VERSION_1 and files(jsl) == {"state"}


def test_a_reservation_by_shape_leaves_a_down_host(jsl, kept):
    change_cluster(jsl, 'down "n0"')
    assert "dat: it was moved, as n0 is down" in jsl("schedule", *FLAGS).err
    jsl.write("cluster", CLUSTER)
    found = listed(jsl)
    assert hosts(found["dat"]) == hosts(found["hero"]) == "n[1-2]" and found["dat"]["start"] == NOW + 104 * HOUR


@pytest.mark.parametrize("down, name, stays_on", [("n3", "named", "n3"), ("n[1-7]", "dat", "n[0-1]")])
def test_a_reservation_that_cannot_move_is_reported(jsl, kept, down, name, stays_on):
    change_cluster(jsl, f'down "{down}"')
    booking = listed(jsl)[name]
    assert hosts(booking) == stays_on and "is down" in booking["reason"]


def test_mode_and_links_are_kept(jsl, state):
    (jsl.folder / "real").mkdir()
    state.symlink_to("real/state")
    jsl("match", "core.jsl", *FLAGS, umask=0o027)
    assert state.stat().st_mode & 0o777 == 0o640
    state.chmod(0o606)
    jsl("match", "core.jsl", *FLAGS, umask=0o077)
    assert state.is_symlink() and state.stat().st_mode & 0o777 == 0o606
    assert len(json.loads(state.read_text())["bookings"]) == 2 and os.listdir(jsl.folder / "real") == ["state"]


# ---- Bookings that have ended ----

def later(jsl, *arguments, **options):
    """When all have ended but `endless`."""
    return jsl(*arguments, *[flag.replace("2027", "2028") for flag in FLAGS], **options)


def test_ended_bookings_are_copied_as_they_are(jsl, state):
    state.write_bytes(forged(3, note="from another tool"))
    before = json.loads(state.read_text())["bookings"]
    for _ in range(2):
        later(jsl, "match", "core.jsl")
    assert json.loads(state.read_text())["bookings"][:-2] == before and len(listed(jsl)) == 7


def test_ended_bookings_are_still_charged(jsl, kept):
    charged = jsl("schedule", *FLAGS, "--accounting").objects
    assert later(jsl, "schedule", "--accounting").objects == charged and len(charged) > 6
    assert [booking["job"] for booking in later(jsl, "schedule").objects] == ["endless"]
    assert kept.read_bytes() == VERSION_1


def test_an_ended_job_is_waited_for(jsl, kept):
    jobs = "".join(f'job {kind} {{ dependency "jsl-after{kind}:mixed"; run x }}\n' for kind in ("ok", "notok"))
    result = later(jsl, "schedule", "-", stdin=jobs)
    assert [booking["status"] for booking in result.objects[1:]] == ["allocated", "skipped"] and not result.err


def test_an_ended_job_stays_in_its_reservation_when_an_earlier_booking_goes(jsl, state):
    jsl("match", "core.jsl", *FLAGS)
    jsl("schedule", KEPT / "jobs.jsl", *FLAGS)
    later(jsl, "match", "--release", "one")
    assert {line["name"]: line["within"] for line in later(jsl, "schedule", "--accounting").objects
            if "within" in line} == {"hero": "dat"}
    assert "with the 1 job within it" in later(jsl, "match", "--release", "dat").err


def test_an_ended_reservation_keeps_its_name(jsl, kept):
    assert later(jsl, "match", KEPT / "jobs.jsl", status=1).objects[0]["start"] == NOW + 104 * HOUR
    other = 'reservation dat { start "2028-02-01T00:00Z"; duration 1h; node 1 }'
    assert "there is another reservation called `dat`" in later(jsl, "match", "-", stdin=other, status=1).err


def test_damage_to_an_ended_booking_is_refused(jsl, state):
    for text, flags, cause in [(VERSION_1.replace(b"AAAB", b"AAAC", 1), [], "checksum does not match"),
                               (forged(3, start="soon"), [], "booking 4, its `start`"),
                               (forged(3, plan="?"), ["--accounting"], "booking 4, its `plan`")]:
        state.write_bytes(text)
        assert cause in later(jsl, "schedule", "core.jsl", *flags, status=1).err and state.read_bytes() == text


def test_a_string_may_be_longer_than_in_a_cluster(jsl, state):
    state.write_bytes(VERSION_1.replace(b'"bob"', b'"%s"' % (b"b" * (17 << 20))))
    assert_refused(jsl, state, "checksum does not match")


def test_bookings_that_collide_are_named(jsl, state):
    state.write_bytes(forged(1, **json.loads(VERSION_1)["bookings"][0] | {"name": "twin"}))
    assert "`twin` collides with an earlier booking" in jsl("schedule", *FLAGS, status=1).err
    assert "twin" not in listed(jsl, "--release", "twin")


# ---- Races, kills and full disks ----

@pytest.mark.parametrize("attempt", range(3))
def test_racing_runs_never_share_a_core(jsl, state, attempt):
    runs = [start(jsl, "match", "core.jsl", "--repeat", "5") for _ in range(16)]
    results = [json.loads(line) for run in runs for line in run.communicate(timeout=60)[0].splitlines()]
    cores = [json.dumps(result["R"]["execution"]["R_lite"]) for result in results if result["status"] == "allocated"]
    assert [run.returncode for run in runs] == [0] * 16
    assert len(cores) == len(set(cores)) == len(json.loads(state.read_text())["bookings"]) == 64
    assert files(jsl) == {"state"}


def test_a_kill_at_any_time_leaves_the_old_state_or_the_new(jsl, kept):
    command = ["match", "core.jsl", "--reserve", "--repeat", "1000"]
    began = time.monotonic()
    jsl(*command, *FLAGS)
    takes, new = time.monotonic() - began, kept.read_bytes()
    for moment in range(40):
        kept.write_bytes(VERSION_1)
        run = start(jsl, *command)
        time.sleep(takes * moment / 32)
        run.kill()
        printed = run.communicate()[0]
        assert kept.read_bytes() in ([new] if printed else [VERSION_1, new])
        assert files(jsl) <= {"state", ".state.jsl-lock"}
    listed(jsl)
    assert files(jsl) == {"state"}


def test_a_kill_while_the_new_state_is_written(jsl, kept):
    draft = jsl.folder / ".state.jsl-lock"
    for _ in range(100):
        kept.write_bytes(VERSION_1)
        run = start(jsl, "match", "core.jsl", "--reserve", "--repeat", "3000")
        while run.poll() is None and kept.stat().st_size == len(VERSION_1) and not size_of(draft):
            pass
        run.kill()
        run.communicate()
        if size_of(draft):
            break
    assert size_of(draft) and kept.read_bytes() == VERSION_1
    assert len(listed(jsl)) == 6 and files(jsl) == {"state"}
    assert len(listed(jsl)) == 6, "the end of the longer draft must not be left in the state"


def test_a_full_disk(jsl, kept):
    result = jsl("match", "core.jsl", *FLAGS, status=2,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    assert "cannot write the state file state: File too large" in result.err and result.out == ""
    assert kept.read_bytes() == VERSION_1 and files(jsl) == {"state"}


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
@pytest.mark.parametrize("protected", [".", "state"])
def test_no_permission(jsl, kept, protected):
    (jsl.folder / protected).chmod(0o500)
    said = jsl("match", "core.jsl", *FLAGS, status=2).err
    (jsl.folder / protected).chmod(0o700)
    assert "state file state" in said and "Permission denied" in said and kept.read_bytes() == VERSION_1


@pytest.mark.parametrize("path, cause", [("no/state", "No such file"), (".", "not a regular file"),
                                         ("-", "not a regular file"), ("loop", "not a regular file")])
def test_no_place_for_a_state(jsl, state, path, cause):
    (jsl.folder / "loop").symlink_to("loop")
    assert cause in jsl("match", "core.jsl", "--cluster", "cluster", f"--state={path}", status=2).err
    assert files(jsl) == {"loop"}


# ---- Bad files ----

def forged(index, **changes):
    """With one booking changed, under a checksum that matches."""
    document = json.loads(VERSION_1)
    del document["checksum"]
    document["bookings"][index].update(changes)
    body = json.dumps(document)[:-1].encode() + b",\n"
    checksum = 0xcbf29ce484222325
    for byte in body:
        checksum = (checksum ^ byte) * 0x100000001b3 % 2**64
    return body + b'  "checksum": "%016x"\n}\n' % checksum


ALLOCATION = base64.b64decode(json.loads(VERSION_1)["bookings"][0]["allocation"])
BAD = {
    "it is empty": b"",
    "it is cut short": VERSION_1[:len(VERSION_1) // 2],
    "checksum does not match": VERSION_1.replace(b'"bob"', b'"eve"'),
    "line 1 is not valid JSON": bytes(4096),
    "is not a state file": b'{"version": 1}',
    "no format version": VERSION_1.replace(b'"version": 1,', b""),
    "format version 999": VERSION_1.replace(b'"version": 1', b'"version": 999'),
    "booking 1, its `end`": forged(0, end=0),
    "booking 2, its `start`": forged(1, start=-1),
    "booking 1, its `users`": forged(0, users=[1]),
    "booking 2, its `kind`": forged(1, kind="other"),
    "booking 3, its `within`": forged(2, within=2),
    "booking 5, its `within`": forged(4, within=3),
    "booking 5, its `continues`": forged(4, continues=True),
    "line 3 is not valid JSON": VERSION_1.replace(b'"version": 1,', b'"version": 1, "version": 1,'),
    "line 15 is not valid JSON": VERSION_1 + b"{}",
    "booking 1, its `plan`": forged(0, plan="?"),
    "the allocation is cut short": forged(0, allocation=base64.b64encode(ALLOCATION[:-1]).decode()),
}


def assert_refused(jsl, state, cause):
    before = state.read_bytes()
    for command in ("match", "schedule"):
        result = jsl(command, "core.jsl", *FLAGS, status=1)
        assert result.err.startswith("error[bad-state]: state ") and cause in result.err and result.out == ""
    assert state.read_bytes() == before and files(jsl) == {"state"}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_left_alone(jsl, state, cause):
    state.write_bytes(BAD[cause])
    assert_refused(jsl, state, cause)


@pytest.mark.parametrize("old, new", [("core 4", "core 5"), ("16GiB", "32GiB"), ("400W", "500W"), ("n[0-7]", "m[0-7]"),
                                      ("via power pdu", "")])
def test_a_changed_cluster(jsl, kept, old, new):
    jsl.write("cluster", CLUSTER.replace(old, new))
    assert_refused(jsl, kept, 'another cluster: "demo" with 8 hosts, as here, but')


def test_another_cluster(jsl, kept):
    jsl.write("cluster", "cluster tiny { node { core 2 } }")
    assert_refused(jsl, kept, 'another cluster: "demo" with 8 hosts, not "tiny" with 1 host')
