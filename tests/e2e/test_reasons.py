"""What a refusal says is true of what the job could reach, and a part or a count settles a job of several."""
import pytest

USES = "use std.topology\nuse std.power\nuse std.rabbit\n"
NOW = ("--now", "2027-01-04T08:00Z")

# 96 nodes, of which 64 have a rabbit and 32 have GPUs; half of those have both.
SITE = """cluster site {
  hosts "n[0-95]"
  DOWN
  rack 3 {
    pdu { power 10000W }
    chassis 2 { rabbit { ssd 16384GiB }
      node 8 { via power pdu; via storage rabbit; power 900W; core 64; memory 64000MiB } }
  }
  rack {
    pdu { power 30000W }
    chassis 2 { rabbit { ssd 16384GiB }
      node 8 { via power pdu; via storage rabbit; power 2500W; core 48; gpu 4 } }
  }
  rack { pdu { power 20000W }; node 16 { via power pdu; power 1500W; core 40; gpu 6 { attr model = "old" } } }
  rack { pdu { power 20000W }; node 16 { via power pdu; power 1500W; core 96 } }
}
"""


def outcomes(jsl, source, *flags):
    found = jsl("match", "--json", *NOW, *flags, "-", stdin=USES + source, status=None).objects
    return {each.get("job"): (each["status"], each.get("reason")) for each in found}


def on_site(jsl, request, *flags, down=""):
    cluster = SITE.replace("DOWN", f'down "{down}"' if down else "")
    return outcomes(jsl, f"{cluster}job a {{ {request}; run x }}", *flags)["a"]


@pytest.mark.parametrize("asked, reason", [
    ("node 97", "97 nodes asked; the cluster has 96"),
    ("node 50; node 50", "100 nodes asked in all; the cluster has 96"),
    ("node { gpu 8 }", "8 gpus per node asked; the largest node has 6"),
    ("core 100", "100 cores on one node asked; the largest node has 96"),
    ("node { memory 100GiB }", "100 GiB of memory per node asked; the largest node has 62.5 GiB"),
    ("node 97 { core 2; gpu }", "97 nodes { gpu 1 } asked; the cluster has room for only 32"),
    ("node { gpu 8; via storage rabbit }", "room for at most 4 gpus in any such node"),
    ('node { core 100; gpu where model == "old" }', "room for at most 40 cores in any such node"),
    ('node { core 100 }; require "host:n[48-63]"', "that is room for at most 48 cores in any such node"),
    ('node 97; require "host:n[0-3]"', "(n[0-3]): 97 nodes asked; that is room for only 4"),
    ('node 2 { core; gpu where model == "old"; via storage rabbit { ssd 1TiB } }',
     'room for none, as no node { gpu 1 where model == "old" } has that link'),
    ("node { via storage rabbit { ssd 20TiB } }", "room for at most 16 TiB of ssd in any such rabbit"),
    ("node 2 { core 50; power 3000W }", "room for at most 1500 W of power for any such node"),
    ("node 90 { core; power 1000W }", "90 nodes { power 1000W } asked; the cluster has room for only 48"),
    ("pdu 4 { node 13 { power 800W } }",
     "too little power: 4 pdus { node 13 { power 800W } } asked, which is 10400 W for each pdu; "
     "the cluster has room for only 3"),
])
def test_numbers_are_of_what_the_job_could_reach(jsl, asked, reason):
    status, said = on_site(jsl, asked)
    assert status == "never" and said.endswith(reason), said


LINK = "via storage rabbit { ssd 100GiB }"


@pytest.mark.parametrize("asked, reason", [
    (f"rack 2 {{ node 8 {{ {LINK} }} }}; node 50 {{ {LINK} }}",
     "66 nodes in all; the cluster has room for no more than 64"),
    (f"slot 250 {{ core 8; {LINK} }}; slot 500 {{ core 4; {LINK} }}",
     "4000 cores in all; the cluster has room for no more than 3840"),
    (f"node 20 {{ core }}; node 30 {{ {LINK} }}; node 35 {{ core 2; {LINK} }}",
     "65 nodes in all; the cluster has room for no more than 64"),
])
def test_counting_settles_several_parts(jsl, asked, reason):
    status, said = on_site(jsl, asked, "--budget", 5000)
    assert status == "never" and said.endswith(reason), said


def test_counting_knows_that_a_whole_node_takes_its_cores(jsl):
    asked = f"node 40 exclusive {{ {LINK} }}; slot 240 {{ core 8; {LINK} }}"
    assert on_site(jsl, asked, "--budget", 5000)[0] == "never"


# The rabbits have storage for a few slots less, which no count of one type shows.
TIGHT = ("slot 64 { core 8; gpu; via storage rabbit { ssd 200GiB } }; "
         "slot 360 { core 8; via storage rabbit { ssd 300GiB } }")


def test_a_job_that_is_ruled_out_for_now_is_busy_even_if_the_idle_cluster_is_undecided(jsl):
    assert on_site(jsl, TIGHT, "--budget", 500)[0] == "undecided"
    for flags in ((), ("--reserve",)):
        assert on_site(jsl, TIGHT, "--budget", 500, *flags, down="n[3,50]") == (
            "busy", "64 slots { gpu 1; via storage rabbit } asked; there is room for only 60 while n50 is down "
            "(whether it fits the idle cluster was left undecided)")


def test_a_part_that_fails_alone_settles_a_job_whose_other_parts_are_too_hard(jsl):
    hard = "slot 60 { core 40 }; slot 40 { core 50 }; slot 30 { core 33 }"
    assert on_site(jsl, hard, "--budget", 1)[0] == "undecided"
    assert on_site(jsl, f'{hard}; slot 97 {{ gpu where model == "old" }}', "--budget", 1) == (
        "never", '97 gpus where model == "old" asked; the cluster has room for only 96')


def test_a_flow_of_one_slot_is_blamed_beside_parts_that_are_too_hard(jsl):
    assert on_site(jsl, f"{TIGHT}; slot {{ node 2; power 40000W }}", "--budget", 500) == (
        "never", "40000 W of power asked for each slot, from the suppliers that all its nodes have in common; "
        "the cluster has room for only 30000 W")


SMALL = 'cluster c { hosts "n[0-3]"; rabbit { ssd 4TiB }; node 4 { via storage rabbit; power 800W; core 8 } }\n'


def reservation(request, start="2027-01-04T12:00Z"):
    return f'{SMALL}reservation r {{ start "{start}"; duration 2h; {request} }}\n'


@pytest.mark.parametrize("duration, words", [("", "it has no duration"), ("duration 5h;", "it lasts 5h")])
def test_a_job_that_could_start_names_what_it_would_run_into(jsl, duration, words):
    early = 'reservation early { start "2027-01-04T09:00Z"; duration 1h; node 1 }\n'
    found = outcomes(jsl, f"{reservation('node 4')}{early}job a {{ {duration} node 1; run x }}")
    assert found["a"] == ("busy", f"{words}, so it would run into the reservation r, which starts at 2027-01-04T12:00Z")


def test_an_open_reservation_is_not_called_other_jobs(jsl):
    jobs = "job a { node 2; run x }\njob b { node 1; run x }\njob c { node 1; run x }"
    found = outcomes(jsl, reservation("node 3", start=NOW[1]) + jobs)
    assert found["a"][1].endswith("; the reservation r leaves room for only 1")
    assert found["c"][1].endswith("; what is free has room for none")


@pytest.mark.parametrize("held, asked, reason", [
    ("node 2", "node 2 { power 300W }", "300 W of power asked; the reservation holds no power"),
    ("node 2", "node { via storage rabbit { ssd 1TiB } }", "via storage rabbit asked; the reservation holds no rabbit"),
    ("node 2 { power 200W }", "node 2 { power 300W }", "room for at most 200 W of power for any such node"),
    ("node 2 { via storage rabbit { ssd 1TiB } }", "node { via storage rabbit { ssd 3TiB } }",
     "the reservation has room for at most 2 TiB of ssd in any such rabbit"),
    ("node 2", "node { core 9 }", "the reservation has room for at most 8 cores in any such node"),
])
def test_a_job_in_a_reservation_is_measured_against_that(jsl, held, asked, reason):
    status, said = outcomes(jsl, f"{reservation(held)}job a {{ within r; duration 1h; {asked}; run x }}")["a"]
    assert status == "never" and said.endswith(reason), said


def test_a_busy_job_is_explained_by_an_alternative_that_could_fit(jsl):
    jobs = "job hog { node 4; run x }\njob a { slot { core 9 } or slot { core 2 }; run x }"
    assert outcomes(jsl, SMALL + jobs)["a"] == (
        "busy", "no alternative fits; for the first that ever could, 1 slot { core 2 } asked; "
        "other jobs leave room for none")


def test_the_room_at_the_last_start_is_not_given_as_that_of_all(jsl):
    jobs = "job y { duration 3h; node 2; run x }\njob x { node 4; run x }\njob j { duration 2h; node COUNT; run x }"
    assert outcomes(jsl, SMALL + jobs.replace("COUNT", "2"), "--reserve")["j"][0] == "allocated"
    assert outcomes(jsl, SMALL + jobs.replace("COUNT", "3"), "--reserve")["j"] == (
        "busy", "3 exclusive nodes asked; no start has enough, and in the end other jobs leave room for none")


def test_the_last_start_in_a_reservation_is_named(jsl):
    jobs = ("job y { within r; duration 1h; node 2; run x }\njob x { within r; duration 1h; node 4; run x }\n"
            "job j { within r; duration 1h; node 3; run x }")
    assert outcomes(jsl, reservation("node 4") + jobs)["j"][1].endswith(
        "; no start has enough, and at the last, 2027-01-04T13:00Z, other jobs leave room for none")


ONE_HOST = 'cluster c { hosts "n0"; node 1 { core 8; memory 64GiB } }\n'
AT_TEN = [f'reservation {name} {{ start "2027-01-04T10:00Z"; duration 1h; core 1; memory {memory}GiB }}\n'
          for name, memory in (("small", 1), ("hog", 60), ("tiny", 1))]


@pytest.mark.parametrize("first", range(3))
def test_a_bystander_that_starts_at_the_same_time_is_not_named(jsl, first):
    booked, asked = ONE_HOST + "".join(AT_TEN[first:] + AT_TEN[:first]), "core 1; memory 8GiB; duration 5h"
    assert "into the reservation hog," in outcomes(jsl, f"{booked}job a {{ {asked}; run x }}")["a"][1]
    said = jsl("match", *NOW, "-", stdin=f'{booked}reservation a {{ start "2027-01-04T09:00Z"; {asked} }}',
               status=1).err
    assert "collides with reservation `hog`" in said and "`small`" not in said and "`tiny`" not in said


def test_the_start_that_stops_a_job_is_found_among_many(jsl):
    booked = "".join(f'reservation r{hour} {{ start "2027-01-04T{hour}:00Z"; duration 30m; '
                     f'core {8 if hour > 14 else 1} }}\n'
                     for hour in range(10, 20))
    assert "into the reservation r15," in outcomes(jsl, f"{ONE_HOST}{booked}job a {{ core; run x }}")["a"][1]


def test_like_jobs_share_an_obstacle_only_while_nothing_changes(jsl):
    late = 'reservation late { start "2027-01-04T12:00Z"; duration 1h; core 8 }\n'
    jobs = "job a { core 8; run x }\njob b { core 8; run x }\njob c { core 1; run x }\n"
    jobs += "job d { core 8; run x }\njob short { core 1; duration 1h; run x }\njob e { core 8; run x }"
    found = outcomes(jsl, ONE_HOST + AT_TEN[0] + late + jobs)
    assert ["into the reservation small," in found[name][1] for name in "abcde"] == [True, True, False, True, False]
    assert "into the reservation late," in found["c"][1]


def check(jsl, request, down=""):
    cluster = SITE.replace("DOWN", f'down "{down}"' if down else "")
    return jsl("check", "-", "--cluster", "site", stdin=f"{USES}{cluster}job a {{ {request}; run x }}", status=1).err


def test_check_does_not_take_busy_for_fitting(jsl):
    assert "can never fit" in check(jsl, TIGHT, down="n[3,50]")


@pytest.mark.parametrize("asked, advice", [
    ("node 2 { slot 200 total { core } }", "`slot 192 total`"),
    # With fewer nodes each gets more: 96 would need 41 cores each, and 80 would need 49.
    ("node 100 { slot 3900 total { core } }", "`slot "),
])
def test_advice_keeps_a_total_a_total(jsl, asked, advice):
    assert f"it would fit with {advice}" in check(jsl, asked)


def test_a_duration_that_is_too_long_is_called_one(jsl):
    source = 'cluster c { node 1 { core }; queue "q" { default; max-duration 30m } }\njob a { duration 1h; run x }'
    assert outcomes(jsl, source)["a"] == ("never", "a duration of 1h asked; the queue q allows at most 30m")


def test_hosts_without_any_room_are_not_called_room(jsl):
    assert on_site(jsl, 'node { gpu }; require "host:n[0-3]"')[1].endswith("asked; those hosts have room for none")


def test_values_are_not_listed_for_one_of_several_tests(jsl):
    reason = on_site(jsl, 'node { core; gpu where model == "old" and id > 9000 }')[1]
    assert reason.endswith("none passes all of these tests")


def test_a_reservation_that_only_a_down_host_blocks_says_so(jsl):
    source = reservation("node 4").replace('hosts "n[0-3]"', 'hosts "n[0-3]"; down "n3"')
    said = jsl("match", *NOW, "-", stdin=USES + source, status=1).err
    assert "while n3 is down" in said and "once its hosts are back" in said and "idle cluster" not in said
