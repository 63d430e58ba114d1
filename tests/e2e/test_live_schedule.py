"""`jsl schedule --cluster live`: the running jobs and reservations of a Slurm."""
import json
import random
import time

import pytest
from live_site import HOUR, Site, node, partition


@pytest.fixture
def site(jsl):
    site = Site(jsl)
    site.answers.update(node=node("n0", gpus=2), partition=partition("main", "n0", "YES"))
    return site


def test_a_job_waits_only_for_what_it_needs(site):
    site.job("n0", "0-1", 1, memory=6000)
    site.job("n0", "4", 2, gres="gpu:a100:1(IDX:1),nic:2")
    site.job("n0", "5", 3, gres="gpu(CNT:1)")
    requests = ["core 4", "core 5", "core 7", "core; memory 2192MiB", "core; memory 2193MiB", "core; gpu",
                "core; gpu 2", "node exclusive"]
    assert [site.start(request) for request in requests] == [0, 1, 2, 0, 1, 2, 3, 3]


@pytest.mark.parametrize("asked, named", [
    ("core; gpu 2", ["102"]), ("core; memory 4GiB", ["100"]), ("core 5", ["101"]), ("node", ["100", "101", "102"])])
def test_of_running_jobs_that_end_together_only_those_in_the_way_are_named_and_shown(site, asked, named):
    site.job("n0", "0", 1, memory=6000)
    site.job("n0", "1-5", 1)
    site.job("n0", "6", 1, gres="gpu:a100:1(IDX:1)")
    *shown, own = site.schedule(f"job a {{ {asked}; duration 1h; run true }}", "--json").objects
    assert own["waits"]["for"] == "resources"
    assert sorted(own["waits"]["jobs"]) == sorted(line["job"] for line in shown) == named


def test_a_job_gets_the_very_cores_and_gpus_that_are_free(site):
    site.job("n0", "0-2,5", 1, gres="gpu:a100:1(IDX:0)")
    [line] = site.schedule("job a { core 4; gpu; run true }", "--json").objects
    assert line["R"]["execution"]["R_lite"] == [{"rank": "0", "children": {"core": "3-4,6-7", "gpu": "1"}}]


@pytest.mark.parametrize("shape, cpus, free", [
    ({"threads": 2}, "0-5", 10), ({"usable": 6}, "4-6", 3), ({"threads": 2, "usable": 12}, "8-13", 6)])
def test_threads_and_cores_that_the_site_keeps(site, shape, cpus, free):
    site.answers["node"] = node("n0", **shape)
    site.job("n0", cpus, 1)
    assert (site.start(f"core {free}"), site.start(f"core {free + 1}")) == (0, 1)


@pytest.mark.parametrize("state, until, start", [
    ("SUSPENDED", 2, 2), ("CONFIGURING", 2, 2), ("RUNNING", None, "busy"), ("PENDING", 2, 0), ("COMPLETED", 2, 0),
    ("RUNNING", -1, pytest.approx(0.03, abs=0.015)), ("COMPLETING", None, pytest.approx(0.03, abs=0.015))])
def test_states_and_limits(site, state, until, start):
    site.job("n0", "0-7", until, state=state)
    assert site.start("core") == start


def test_a_jobs_name_is_only_text(site):
    site.job("n0", "0-7", 2, name="x UserId=bob(1) JobState=PENDING EndTime=5\nJOB_GRES= é")
    assert site.start("core") == 2


def test_jobs_on_drained_or_unknown_hosts_are_no_fault(site):
    site.answers.update(node=node("n0") + node("n1", state="MIXED+DRAIN"), partition=partition("main", "n[0-1]", "YES"))
    site.job("n1", "0", 5)
    site.job("n[0,7]", "0-99", 1, memory=10**9, gres="gpu:9(IDX:0-8)")
    done = site.schedule("job a { core; run true }", "--json")
    assert done.err == "" and done.objects[-1]["start"] == site.at(1)


def test_a_time_that_cannot_be_read_is_not_guessed(site):
    site.job("n0", "0", 1)
    site.answers["job"] = site.answers["job"].replace(f"StartTime={site.at(-2)}", "StartTime=2027-01-05T08:00:00")
    assert "job 100 has no StartTime that can be understood" in site.schedule("job a { run true }", status=2).err


@pytest.mark.parametrize("private, limit, start", [
    ("none", "04:00:00", 1), ("accounts,jobs", "04:00:00", pytest.approx(4, abs=0.02)), ("jobs", "UNLIMITED", "busy")])
def test_hidden_jobs_last_as_long_as_their_partition_allows(site, private, limit, start):
    site.answers.update(node=node("n0", gpus=2, allocated=5, memory_allocated=5000, gpus_used="gpu:a100:2(IDX:0-1)"),
                        partition=partition("main", "n0", "YES", limit), config=f"x\nPrivateData = {private}\n")
    site.job("n0", "0-1", 1, memory=4000, gres="gpu:a100:1(IDX:1)")
    assert site.start("core 3") == 0 and site.start("core 5; gpu; memory 7192MiB") == 1
    assert [site.start(request) for request in ("core 7", "core; gpu 2", "core; memory 7193MiB")] == [start] * 3


def test_a_reservations_name_may_hold_blanks(site):
    site.reservation("big  run", "n0", 2, 4)
    assert site.start('within "big  run"; core') == 2


def test_a_reservation_keeps_others_out_and_lets_its_own_jobs_in(site):
    site.reservation("maint", "n0", 2, 4)
    source = """job short { core; duration 2h; run true }
                job long { core; duration 3h; run true }
                job inside { within "maint"; core 8; duration 1h; run true }"""
    assert site.starts(source) == site.starts(source, "--user", "ann") == [0, 4, 2]
    assert "bob may not use the reservation maint" in site.schedule(source, "--user", "bob", status=1).out


def test_a_job_in_a_reservation_of_cores_has_memory(site):
    site.reservation("some", "n0", -1, 5, cores="0-2")
    site.job("n0", "1", 2, memory=1000)
    assert [site.start(request) for request in ("core 5; memory 7GiB", "core 6")] == [0, 5]
    assert [site.start(f'within "some"; core {count}; memory 7GiB') for count in (2, 3)] == [0, 2]


def test_a_reservation_that_only_counts_its_cores(site):
    site.reservation("some", "n0", -1, 5, count=3)
    site.job("n0", "0-1", 2)
    assert [site.start(f"core {count}") for count in (3, 5, 6)] == [0, 2, 5]


def window(site, name, start, hours):
    text = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(site.at(start)))
    return f'reservation {name} {{ start "{text}"; duration {hours}h; node 1 }}\n'


def test_a_programs_reservation_may_have_been_made_already(site):
    site.reservation("mine", "n0", -1, 3)
    assert site.starts(window(site, "mine", -1, 4) + "job a { within mine; core; run true }") == [0]
    assert "there is another reservation called `mine`" in site.schedule(window(site, "mine", 5, 1), status=1).err
    refused = site.schedule(window(site, "other", 1, 1), status=1).err
    assert "collides with reservation `mine`" in refused and "--release" not in refused


def test_a_job_may_depend_on_a_running_one(site):
    number = site.job("n0", "0", 3)
    assert site.start(f'core; after "{number}"') == 3


def test_the_state_keeps_nothing_of_the_clusters_own_and_may_overlap_it(site):
    site.reservation("later", "n0", 6, 9)
    source = 'job a { core 4; duration 2h; run true }\njob b { within "later"; core 8; duration 1h; run true }'
    assert site.starts(source, "--state", "state") == [0, 6]
    number = site.job("n0", "2-5", 1)
    assert site.starts(source.replace("job ", "job new_"), "--state", "state") == [1, 7]
    kept = json.loads((site.jsl.folder / "state").read_text())["bookings"]
    assert [booking["name"] for booking in kept] == ["a", "b", "new_a", "new_b"]
    assert "keeps nothing called" in site("match", "--state", "state", "--resize", f"{number}=2", status=1).err


def test_match_sees_what_is_in_use(site):
    site.job("n0", "0-6", 1)
    source = "job a { core; run true }\njob b { core; run true }"
    assert [line["status"] for line in site("match", "-", "--json", stdin=source).objects] == ["allocated", "busy"]
    assert site("match", "-", "--json", "--reserve", stdin=source).objects[1]["start"] == site.at(1)
    assert site("check", "-", stdin="job a { core 8; run true }").err == ""


def test_of_thousands_of_jobs_only_those_waited_for_are_shown(site):
    site.answers.update(node="".join(node(f"n{i}") for i in range(1000)),
                        partition=partition("main", "n[0-999]", "YES"))
    for i in range(2000):
        site.job(f"n{i // 2}", "4-7" if i % 2 else "0-3", 1 + i / 100)
    site.reservation("next_year", "n5", 8000, 9000)
    source = "job a { node 2 { core 8 }; duration 1h; run true }"
    assert [(line["job"], line.get("live"), line.get("user")) for line in site.schedule(source, "--json").objects] == [
        ("103", True, "ann"), ("a", None, None)]
    table = site.schedule(source).out.splitlines()
    assert [line.split()[:4] for line in table if "running  " in line] == [["103", "of", "ann", "running"]]
    assert "1 job: 1 reserved." in table and len(table) < 12
    assert any(line.startswith("The cluster has 2000 running jobs and 1 reservation;") for line in table)
    page = site.schedule(source, "--html").out
    assert page.count('{"status":') == 2 and '{"booking":1,"cause":"resources"}' in page
    assert [line["name"] for line in site.schedule(source, "--accounting", "--json").objects if "name" in line] == ["a"]


@pytest.mark.parametrize("seed", range(25))
def test_overlapping_jobs_and_reservations_against_a_count_of_each_hour(site, seed):
    choose = random.Random(seed)
    holders = []  # name of a reservation or None, cores, memory, start, end

    def some_cores():
        return set(choose.sample(range(8), choose.choice([1, 2, 3, 8])))
    for name in "pqr"[:choose.randint(1, 3)]:
        cores, start = some_cores(), choose.randint(-1, 6)
        holders.append((name, cores, 0, start, max(start, 0) + choose.randint(2, 6)))
        site.reservation(name, "n0", *holders[-1][3:], cores=len(cores) < 8 and ",".join(map(str, sorted(cores))))
    for _ in range(choose.randint(1, 5)):
        holders.append((None, some_cores(), choose.choice([0, 2048, 6144]), -2, choose.randint(1, 9)))
        site.job("n0", ",".join(map(str, sorted(holders[-1][1]))), holders[-1][4], memory=holders[-1][2])

    def earliest(cores, memory, offer, rivals, hours):
        for start in hours:
            active = [[held for held in rivals if held[3] <= hour < held[4]] for hour in (start, start + 1)]
            free = offer.difference(*(held[1] for now in active for held in now))
            if len(free) >= cores and all(8192 - sum(held[2] for held in now) >= memory for now in active):
                return start
        return "busy"
    for _ in range(4):
        cores, memory = choose.randint(1, 8), choose.choice([1, 4096, 8192])
        within = choose.choice([None] + [held for held in holders if held[0] and len(held[1]) >= cores])
        if within:
            expected = earliest(cores, memory, within[1], [held for held in holders if not held[0]],
                                range(max(within[3], 0), within[4] - 1))
        else:
            expected = earliest(cores, memory, set(range(8)), holders, range(24))
        place = f'within "{within[0]}";' if within else ""
        assert site.starts(f"job a {{ {place} core {cores}; memory {memory}MiB; duration {2 * HOUR}s; run true }}") == [
            expected], (holders, within, cores, memory)
