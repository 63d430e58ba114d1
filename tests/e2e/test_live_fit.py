"""What is held to the live cluster is the job as its scheduler gets it."""
import pytest
from live_site import Site, node, partition


@pytest.fixture
def site(jsl):
    site = Site(jsl)
    site.answers["node"] += node("n2")
    site.answers["partition"] = partition("main", "n[0-2]", "YES") + partition("short", "n[0-1]", limit="00:30:00")
    return site


def errors(site, body, *flags, **variables):
    found = site("check", "--json", *flags, "-", stdin=f"job a {{ {body}; run true }}", status=None, **variables)
    return [each["message"] for each in found.objects if each["severity"] == "error"]


TOO_LONG = "2h asked; the queue short allows at most 30m"


@pytest.mark.parametrize("body, variables, reason", [
    ('queue "short"', {"SBATCH_TIMELIMIT": "120"}, TOO_LONG),
    ('queue "short"', {"SBATCH_TIMELIMIT": "0"}, "an unlimited duration"),
    ('queue "short"; duration 5m', {"SBATCH_TIMELIMIT": "120"}, None),
    ('queue "short"; option slurm "--time=2:00:00"', {}, TOO_LONG),
    ('queue "short"; option slurm "--time=5"', {"SBATCH_TIMELIMIT": "120"}, None),
    ('queue "short"; option slurm "-t 5"', {"SBATCH_TIMELIMIT": "120"}, TOO_LONG),
    ('queue "short"; duration 2h; option slurm "--time-min=10"', {}, None),
    ('queue "short"; duration 3h; option slurm "--time-min=120"', {}, TOO_LONG),
    ('duration 2h; option slurm "-p short"', {}, TOO_LONG),
    ('option slurm "-p nope"', {}, "no queue nope"),
    ("duration 2h", {"SBATCH_PARTITION": "short"}, TOO_LONG),
    ("duration 2h", {"SBATCH_PARTITION": "short,main"}, None),
    ('option slurm "-w n9"', {}, "no host named n9"),
    ('option slurm "-w n2 -p short"', {}, "n2 is outside the queue short"),
    ('node 2; option slurm "-w n2"', {}, None),
])
def test_options_and_variables_choose_the_queue_time_and_hosts(site, body, variables, reason):
    assert [reason in each for each in errors(site, body, **variables)] == [True] * bool(reason)


def test_a_variable_is_named_and_counts_in_match(site):
    source = 'job a { queue "short"; run true }'
    assert "that of SBATCH_TIMELIMIT" in site("check", "-", stdin=source, status=1, SBATCH_TIMELIMIT="120").err
    assert TOO_LONG in site("match", "-", stdin=source, status=1, SBATCH_TIMELIMIT="120").out
    source = "job a { duration 1h; node 3; run true }"
    assert "n[0-2]" in site("match", "-", stdin=source, SBATCH_PARTITION="short,main").out


@pytest.mark.parametrize("option", ["--mem=0", "--tmp=1G", "-L matlab"])
def test_what_only_slurm_can_say_is_no_fault_there(site, option):
    source = site.jsl("import", "-", stdin=f"#!/bin/sh\n#SBATCH {option}\ntrue\n").out
    assert site("check", "-", stdin=source).err == ""
    assert "warning[lossy]" in site("match", "-", stdin=source).err
    assert "v2 cannot say" in site("check", "--to", "v2", "-", stdin=source, status=1).err


def test_what_the_cluster_can_hold_is_no_fault_though_slurm_cannot_say_it(site):
    assert errors(site, "slot { node 8 } or slot { node 2 }") == []


@pytest.mark.parametrize("body, target, kind, fits", [
    ("core; memory 1TiB", "flux", "memory", True),
    ("core 9; memory 1TiB", "flux", "memory", False),
    ('core where speed > 3', "flux", "where", True),
    ('core where speed > 3', "slurm", "where", True),
    ("slot { core 9 } or slot { core 2 }", "flux", "alternatives", False),
    ("slot { node 8 } or slot { node 2 }", "slurm", "alternatives", False),
    ("slot { node 2 } or slot { node 8 }", "slurm", "alternatives", True),
])
def test_what_is_accepted_as_lost_is_not_held_to_the_cluster(site, body, target, kind, fits):
    found = errors(site, body, "--to", target, f"--lossy={kind}")
    assert ["can never fit" in each for each in found] == [True] * (not fits)


def test_a_reservation_must_exist(site):
    site.reservation("course", "n0", -1, 1)
    assert errors(site, 'within "course"') == []
    assert "did you mean `course`?" in site("check", "-", stdin='job a { within "cuorse"; run true }', status=1).err
