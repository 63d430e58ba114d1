"""Holding jobs to their queues, in check, match and schedule."""
import json

import pytest

SITE = """cluster site {
  hosts "n[0-7]"
  node 2 { core 4; memory 16GiB }
  node 6 { core 8; gpu 2; memory 64GiB }
  properties "debug" on "n7"
  queue "debug" on "n[0-3]" { max-duration 30m; max-nodes 2 }
  queue "batch" on "n[4-7]" { default; default-duration 1h; max-duration 2d }
  queue "wide" { min-nodes 3; max-cores 40; max-gpus 4 }
  queue "shared" { max-node-cores 4; max-node-memory 8GiB }
  queue "old" { down }
  queue "slurm" { as-slurm; min-nodes 2; max-nodes 4; max-duration 1h }
  queue "flux" { as-flux; min-nodes 2; max-nodes 2; max-duration 1h }
}
"""
NOW = ("--now", "2027-01-04T00:00Z")


def job(body, name="a"):
    return f"job {name} {{ {body}; run true }}\n"


@pytest.fixture
def place(jsl):
    jsl.write("site.jsl", SITE)

    def run(source, *flags, command="match"):
        return jsl(command, "-", "--json", "--cluster", "site.jsl", *flags, stdin=source, status=None).objects
    return run


def hosts(placed):
    return ",".join(placed["R"]["execution"]["nodelist"])


@pytest.mark.parametrize("body, expected", {
    'queue "debug"; node 1': "n0",
    "node 2": "n[4-5]",
    'queue "debug"; node 1..8': "n[0-1]",
    'queue "debug"; slot 16 { core }': "n[2-3]",
    'queue "debug"; slot 9..100 { core }': "n[2-3]",
    'queue "wide"; node 1..8 { core 8 }': "n[2-6]",
    'queue "wide"; node [1, 2, 4, 8] { core; gpu }': "n[2-5]",
    'queue "debug"; slot { node 3 } or slot { node 2 }': "n[0-1]",
    'queue "debug,batch"; duration 1h; node 1': "n4",
    'queue "debug,batch"; duration 1m; node 1': "n0",
    'queue "shared"; node 1..8': "n[0-1]",
    'queue "slurm"; node 2..4': "n[0-3]",
    'queue "flux"; duration 1h; node 1..4': "n[0-1]",
}.items())
def test_where_a_job_lands(place, body, expected):
    assert hosts(place(job(body))[0]) == expected


REFUSALS = [
    ('queue "debgu"; node 1', "queue", "the cluster has no queue debgu"),
    ('queue "debug,nope"; node 1', "queue", "the cluster has no queue nope"),
    ('queue "debug"; duration 10h; node 1', "duration", "10h asked; the queue debug allows at most 30m"),
    ("duration 3d; node 1", "duration", "3d asked; the queue batch allows at most 2d"),
    ('queue "debug"; node 3', "node", "3 nodes asked; the queue debug allows at most 2 nodes"),
    ('queue "debug"; slot 17 { core }', "slot", "3 nodes needed for its slots; the queue debug allows at most 2"),
    ('queue "wide"; node 1..2', "node", "2 nodes asked; the queue wide takes at least 3 nodes"),
    ('queue "wide"; slot 2 { core }', "slot", "2 nodes at most could hold its slots; the queue wide takes at least 3"),
    ('queue "wide"; node 6 { core 7 }', "core", "42 cores asked; the queue wide allows at most 40 cores"),
    ('queue "wide"; node 3 { core; gpu 2 }', "gpu", "6 GPUs asked; the queue wide allows at most 4 GPUs"),
    ('queue "shared"; node { slot 3 { core 2 } }', "core", "6 cores per node asked; the queue shared allows at most 4"),
    ('queue "shared"; core; memory 9GiB', "memory", "9 GiB memory per node asked; the queue shared allows at most"),
    ('queue "shared"; slot 33 { core }', "slot", "33 slots asked, and there is room for 32; the queue shared allows"),
    ('queue "shared"; node 3', "node", "it has all the cores of a whole node; the queue shared allows at most 4"),
    ('queue "slurm"; node 2..5', "node", "its range ends at 5 nodes; the queue slurm allows at most 4 nodes"),
    ('queue "slurm"; node 1..4', "node", "its range starts at 1 node; the queue slurm takes at least 2 nodes"),
    ('queue "flux"; node 2', "a {", "it has no duration; the queue flux allows at most 1h"),
    ('queue "flux"; duration 1h; slot 2 { core }', "slot", "it asks for no `node`; the queue flux takes at least 2"),
    ("node 5", "node", "the queue batch has 4 of the 8 hosts"),
    ('queue "debug"; node 2 { gpu }; require "not host:n3"', "require", "queue debug, so the constraint allows 3 of"),
    ('queue "shared"; core; gpu; require "host:n0"', "require", "the constraint allows 1 of the 8 hosts"),
    ('queue "debug"; duration unlimited; core', "duration", "an unlimited duration asked; the queue debug allows at"),
    ('queue "flux"; duration unlimited; node 2', "duration", "an unlimited duration asked; the queue flux allows at"),
    ('queue "debug,batch"; duration 3d; core', "duration", "debug allows at most 30m, and the queue batch allows at"),
    ('queue "debug,batch"; node 5', "node", "at most 2 nodes, and it does not fit the hosts of the queue batch"),
    ('queue "debug,flux"; core', "queue", "no queue debug,flux; Flux takes one queue, not a list"),
    ('queue "debug"; node 1; require "host:n7"', "require", "n7 is outside the queue debug"),
]


@pytest.mark.parametrize("body, blamed, reason", REFUSALS)
def test_each_refusal_is_on_its_statement(jsl, place, body, blamed, reason):
    source = job(body)
    [checked] = [found for found in jsl.check(source, "--cluster", "site.jsl") if found["severity"] == "error"]
    assert checked["code"] == "never-fits" and reason in checked["message"]
    for [placed] in place(source), place(source, *NOW, command="schedule"):
        assert placed["status"] == "never" and reason in placed["reason"]
        if blamed:
            assert source[placed["column"] - 1:].lstrip('"').startswith((blamed, "host:", "not host:", "deb"))
            assert placed["column"] == checked["column"]


@pytest.mark.parametrize("body, advice", {
    'queue "debgu"; node 1': "did you mean `debug`?",
    'queue "debug"; duration 10h; node 3 { core 8 }': "it would fit the queue batch or wide",
    'queue "debug"; duration unlimited; node 3 { core 2 }': "it would fit the queue wide or shared",
    'core; require "debgu"': "did you mean `debug`?",
    "node 5 { core 8 }": "it would fit the queue wide",
    'queue "debug"; node 3': "it would fit with `node 2`",
}.items())
def test_the_advice(jsl, place, body, advice):
    assert f"help: {advice}\n" in jsl("check", "-", "--cluster", "site.jsl", stdin=job(body), status=1).err


def test_a_job_gets_the_default_duration_or_else_the_greatest(place):
    placed = place(job("core") + job('queue "debug"; core', "b") + job("duration 2h; core", "c"), *NOW,
                   command="schedule")
    assert [each["end"] - each["start"] for each in placed] == [3600, 1800, 7200]


def test_slots_wait_until_they_fit_on_few_enough_nodes(place):
    fill = "".join(job(f'queue "wide"; duration {hours}h; node 3 {{ core {cores} }}; require "host:n[1-3]"',
                       f"f{hours}")
                   for hours, cores in ((1, 2), (2, 1)))
    source = fill + job('queue "debug"; slot 11 { core }')
    assert "more than the 2 nodes" in place(source)[2]["reason"]
    first, _, last = place(source, *NOW, command="schedule")
    assert last["start"] == first["end"] and hosts(last) == "n[2-3]"


def test_a_queue_that_is_down_starts_nothing(jsl, place):
    assert [found["code"] for found in jsl.check(job('queue "old"; core'), "--cluster", "site.jsl")] == ["unavailable"]
    assert place(job('queue "old"; core'))[0]["status"] == "busy"
    assert hosts(place(job('queue "old,batch"; core'))[0]) == "n4"


def test_with_no_default_queue_a_job_must_name_one(jsl):
    [found] = jsl.check('cluster c { node { core }; queue "a" }\n' + job("core"), "--cluster", "c")
    assert "it names no queue, and the cluster has no default one" in found["message"]


def test_a_job_in_a_reservation_has_no_default_queue(place):
    source = 'reservation r { start "2027-01-05T00:00Z"; duration 3d; node 1 }\njob a { within r; core; run true }'
    assert [hosts(each) for each in place(source, *NOW, command="schedule")] == ["n0", "n0"]


@pytest.mark.parametrize("target", ["v1", "v2", "plan"])
def test_jobspecs_and_plans_are_held_too(jsl, place, target):
    source = job('queue "debug"; duration 1h; core') + job("duration 1h; core", "b")
    long, fine = place(jsl("build", "--to", target, "-", stdin=source).stdout)
    assert "allows at most 30m" in long["reason"] and hosts(fine) == "n4"


def test_each_job_of_a_sweep_keeps_its_name(place):
    placed = place('job s for n in [2, 2, 3, 3, 1] { queue "debug"; node n { core }; run true }')
    assert [(each["job"], each["status"]) for each in placed] == [
        ("s.0", "allocated"), ("s.1", "allocated"), ("s.2", "never"), ("s.3", "never"), ("s.4", "allocated")]


def test_a_kept_job_stays_in_its_queue(jsl, place):
    place(job('queue "debug"; node 1..2'), "--state", "state", *NOW)
    assert hosts(place(job('queue "debug"; node 2', "b"), "--state", "state", *NOW)[0]) == "n[2-3]"


@pytest.mark.parametrize("properties, codes", [("", []), ('properties "debug"', []),
                                               ('properties "debgu"', ["unknown-queue"])])
def test_without_queues_a_queue_is_a_property(jsl, properties, codes):
    source = f"cluster c {{ node {{ core }}; {properties} }}\n" + job('queue "debug"; core')
    assert [found["code"] for found in jsl.check(source, "--cluster", "c")] == codes
    done = jsl("match", "-", "--json", stdin=source)
    assert json.loads(done.out)["status"] == "allocated" and ("unknown-queue" in done.err) == bool(codes)


def test_a_queue_with_every_host_is_not_blamed(place):
    assert place(job('queue "shared"; core; gpu; require "host:n0"'))[0]["reason"].startswith("the constraint allows")


def test_unlimited_is_not_the_default_duration(jsl):
    source = 'cluster c { node 2 { core }; queue "q" { default; default-duration 1h } }\n'
    source += job("duration unlimited; core") + job("core", "b")
    endless, usual = jsl("schedule", "-", "--json", *NOW, stdin=source).objects
    assert endless.get("end") is None and usual["end"] - usual["start"] == 3600


def test_a_duration_of_0_is_unlimited_for_sbatch_and_none_in_a_jobspec(jsl, place):
    imported = jsl("import", "-", stdin="#!/bin/sh\n#SBATCH -t 0\ntrue\n").out
    assert "an unlimited duration asked" in place(imported)[0]["reason"]
    assert hosts(place(jsl("build", "--to", "v1", "-", stdin=job("core")).stdout)[0]) == "n4"


BY_CORE = """cluster c { hosts "n[0-1]"; node 2 { core 8; memory 64GiB }
  queue "q" { default; as-slurm; max-core-memory 2GiB } }
"""


@pytest.mark.parametrize("body, cores", {
    "core; memory 2GiB": 1, "core; memory 5GiB": 3, "memory 5GiB": 3, "core; memory 16GiB": 8,
    "core; memory 17GiB": None, "core 2..6; memory 7GiB": 6, "core [1, 2, 5]; memory 7GiB": 5,
    "slot 2 { core 2; memory 5GiB }": 8, "slot 4 { core; memory 8GiB }": 16, "slot 5 { core; memory 8GiB }": None,
    "node { slot 2 { core; memory 3GiB } }": 4, "node { slot 2 { core; memory 9GiB } }": None,
    "core; memory 7GiB per node": 4, "node 2 { memory 17GiB }": None,
    "slot { core; memory 20GiB } or slot { core; memory 4GiB }": 2,
}.items())
def test_memory_over_the_limit_for_a_core_takes_more_cores(jsl, body, cores):
    [placed] = jsl("match", "-", "--json", "--format", "rv1", stdin=BY_CORE + job(body), status=None).objects
    if cores is None:
        assert "the queue q allows at most 2 GiB memory per core" in placed["reason"]
    else:
        assert sum(size(each["rank"]) * size(each["children"]["core"])
                   for each in placed["R"]["execution"]["R_lite"]) == cores


def size(idset):
    return sum(int(run.split("-")[-1]) - int(run.split("-")[0]) + 1 for run in idset.split(","))


@pytest.mark.parametrize("body, fits", {
    "slot 2 { core; memory 24GiB }": False, "slot 2 { core; memory 16GiB }": True, "core; memory 24GiB": True,
    "slot 2 { core 2; memory 24GiB }": True, "slot 5 { core; memory 10GiB }": False,
    "slot 4 { core; memory 10GiB }": True, "node 2 { slot { core; memory 24GiB } }": True,
}.items())
def test_slurm_charges_memory_for_the_spare_thread_of_a_core(jsl, body, fits):
    jsl.write("slurm.conf", "NodeName=n[0-1] CoresPerSocket=4 ThreadsPerCore=2 RealMemory=32768\n"
                            "PartitionName=q Nodes=ALL Default=YES MaxCPUsPerNode=6\n")
    errors = [each for each in jsl.check(job(body), "--cluster", "slurm.conf") if each["severity"] == "error"]
    assert ["spare threads" in each["message"] for each in errors] == [True] * (not fits)
