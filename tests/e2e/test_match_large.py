"""jsl match on a cluster whose bit sets span many words and blocks, where the matcher takes its shortcuts."""
import pytest

CLUSTER = """
use std.topology
use std.power
use std.rabbit
cluster wide {
  hosts "n[0-399]"
  properties "fast" on "n[3,60-330,399]"
  rack 4 {
    pdu { power 1000W }
    rabbit { ssd 2TiB }
    node 100 { via power pdu; via storage rabbit; core 48; memory 1GiB }
  }
  on "n[5,70-290]" { gpu { attr model = "new" } }
  on "n[291-399]" { gpu { attr model = "old" } }
}
"""


@pytest.fixture
def match(jsl):
    def run(bodies, *flags):
        jsl.write("cluster.jsl", CLUSTER)
        jobs = "".join(f"job j{i} {{ {body}; run app }}\n" for i, body in enumerate(bodies))
        jsl.write("jobs.jsl", "use std.power\nuse std.rabbit\n" + jobs)
        return jsl("match", "jobs.jsl", "--cluster", "cluster.jsl", "--json", *flags).objects
    return run


def hosts(results):
    return [",".join(result["R"]["execution"]["nodelist"]) for result in results]


@pytest.mark.parametrize("body, expected", [
    ('node 1..400 { core }; require "fast"', "n[3,60-330,399]"),
    ('node 1..400 { core }; require "not fast"', "n[0-2,4-59,331-398]"),
    ('node 1..400 { core }; require "fast and rank:2-64,330-900"', "n[3,60-64,330,399]"),
    ('node 1..400 { gpu where model == "new" }', "n[5,70-290]"),
    ('node 1..400 { gpu where model != "new" and model < "z" }', "n[291-399]"),
])
def test_properties_ranks_and_tests_find_every_holder(match, body, expected):
    assert hosts(match([body])) == [expected]


@pytest.mark.parametrize("form", ["jsl", "rv2", "jgf"])
def test_a_test_finds_what_like_nodes_hold_in_every_one(jsl, form):
    jsl.write("like.jsl", 'cluster like { hosts "n[0-99]"; node 100 { core; gpu 2 { attr model = "new" } } }')
    if form != "jsl":
        jsl.write(f"like.{form}", jsl("build", "like.jsl", "--to", form).stdout)
    jsl.write("job.jsl", 'job j { node 1..100 { gpu 2 where model == "new" }; run app }')
    assert hosts(jsl("match", "job.jsl", "--cluster", f"like.{form}", "--json").objects) == ["n[0-99]"]


@pytest.mark.parametrize("tie", ["power 500W", "via storage rabbit { ssd 1TiB }"])
def test_nodes_behind_a_spent_supplier_are_passed_over(match, tie):
    results = match([f"node 3 {{ core 48; {tie} }}"] * 2)
    assert hosts(results) == ["n[0-1,100]", "n[101,200-201]"]


def test_later_windows_get_back_what_earlier_jobs_held(match):
    results = match(["node 300 { core 48; memory 1GiB }; duration 1h"] * 20, "--reserve")
    assert hosts(results) == ["n[0-299]"] * 20
    assert [result["start"] - results[0]["start"] for result in results] == [3600 * i for i in range(20)]
