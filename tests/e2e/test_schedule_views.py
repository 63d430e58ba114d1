"""The table, the page and the accounting of `jsl schedule`."""
import json
import re

import pytest

CLUSTER = "cluster c { node 4 { core 8 } }\n"
SITE = CLUSTER + """
reservation dat { start "2027-01-01T02:00Z"; duration 2h; node 4; users "alice", "bob"; bank "physics" }
job first { node 2; duration 90m; bank "physics"; run app }
job quarter { core 2; duration 1h; bank "art"; run app }
job hero { within dat; node 3; duration 1h; bank "physics"; run app }
job last { after first; node 4; duration 1h; bank "art"; run app }
"""
HOSTILE = "</script><!--\"'\x1b[2J"


def schedule(jsl, source, *flags):
    return jsl("schedule", "-", "--now", "2027-01-01T00:00Z", "--user", "alice", *flags, stdin=source)


def page_data(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.DOTALL)[1])


def test_node_hours(jsl):
    lines = schedule(jsl, SITE, "--accounting", "--json").objects
    assert [(line["account"], line["name"], line["node_hours"]) for line in lines if "account" in line] == [
        ("job", "first", 3), ("job", "quarter", 0.25), ("job", "hero", 3), ("job", "last", 4),
        ("unused", "dat", 2.5), ("unused", "dat", 2.5), ("bank", "physics", 11), ("bank", "art", 4.25),
    ]


def test_an_unlimited_job_has_no_figure(jsl):
    shown = schedule(jsl, CLUSTER + "job endless { node 1; run app }", "--accounting").out
    assert re.search(r"^endless .* 1 +open-ended$", shown, re.MULTILINE)


def test_the_critical_path_passes_through_a_reservation(jsl):
    data = page_data(schedule(jsl, SITE, "--html").out)
    steps = [(data["bookings"][step["booking"]]["name"], step["cause"]) for step in data["path"]]
    assert steps == [("dat", "none"), ("last", "resources")]


@pytest.mark.parametrize("flag", ["--html", "--accounting", None])
def test_a_name_stays_text(jsl, flag):
    slot = {"type": "slot", "count": 1, "label": "task", "with": [{"type": "core", "count": 1}]}
    jobspec = {
        "version": 1,
        "resources": [slot],
        "tasks": [{"command": ["app"], "slot": "task", "count": {"per_slot": 1}}],
        "attributes": {"system": {"duration": 60, "job": {"name": HOSTILE}}},
    }
    cluster = jsl.write("cluster.jsl", CLUSTER)
    shown = schedule(jsl, json.dumps(jobspec), "--cluster", cluster, *filter(None, [flag])).out
    assert "\x1b" not in shown
    text = page_data(shown)["bookings"][0]["name"] if flag == "--html" else shown
    assert HOSTILE.replace("\x1b", "<U+001B>") in text


def test_a_job_with_no_cores_is_charged_for_its_gpus(jsl):
    source = "cluster c { node { core 8; gpu 4 } }\njob g { gpu; duration 2h; run x }"
    first = jsl("schedule", "--accounting", "--json", "-", stdin=source).objects[0]
    assert first["node_hours"] == 0.5


def node_hours(jsl, jobs):
    source = "cluster c { node { core 8; gpu 2; memory 64GiB } }\n" + jobs
    lines = schedule(jsl, source, "--accounting", "--json").objects
    return {line["name"]: line.get("node_hours") for line in lines if line["account"] != "bank"}


def test_a_job_with_only_memory_is_charged_for_it(jsl):
    assert node_hours(jsl, "job m { memory 16GiB; duration 2h; run x }") == {"m": 0.5}


def test_shares_that_overfill_a_node_shrink_while_they_do(jsl):
    jobs = "job c { core 8; duration 1h; run x }\njob g { gpu 2; duration 3h; run x }"
    assert node_hours(jsl, jobs) == {"c": 0.5, "g": 2.5}


def test_a_job_with_no_end_shrinks_the_others_too(jsl):
    assert node_hours(jsl, "job c { core 8; duration 1h; run x }\njob g { gpu 2; run x }") == {"c": 0.5, "g": None}


def test_the_jobs_in_a_reservation_cost_no_more_than_it_does(jsl):
    assert node_hours(jsl, """
        reservation dat { start "2027-01-01T01:00Z"; duration 2h; node { core 2; gpu 2 } }
        job g { within dat; gpu 2; duration 1h; run x }""") == {"g": 0.25, "dat": 0.25}
