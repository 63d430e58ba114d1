"""The `cluster` block, how a command chooses its cluster, and `jsl check --cluster`."""
import pytest

USES = "use std.topology\nuse std.rabbit\nuse std.power\nuse std.io\nuse std.software\n"
SITE = USES + """cluster site {
  hosts "n[0-7]"
  properties "batch" on "n[0-5]"
  chassis 2 {
    rabbit { ssd 400GiB }
    node 4 { via storage rabbit; core 8; gpu 4; memory 64GiB }
  }
}
"""


def graph(jsl, body):
    """The vertices by id, and the edges outside containment as (subsystem, from, to) names."""
    [document] = jsl("build", "--to", "jgf", "-", stdin=f"{USES}cluster c {{ {body} }}").objects
    vertices = {node["id"]: node["metadata"] for node in document["graph"]["nodes"]}

    def name(key):
        return vertices[key].get("name", f"{vertices[key]['type']}{vertices[key].get('id')}")

    edges = [(edge.get("metadata", {}).get("subsystem", "containment"), edge) for edge in document["graph"]["edges"]]
    links = {(subsystem, name(edge["source"]), name(edge["target"])) for subsystem, edge in edges
             if subsystem != "containment" and vertices[edge["target"]]["type"] not in ("power", "bandwidth")}
    return list(vertices.values()), links


def placed(jsl, source, *flags):
    return [result["R"]["execution"] for result in jsl("match", "--json", *flags, "-", stdin=source).objects]


def test_hosts_ranks_ids_and_additions(jsl):
    [got] = placed(jsl, """cluster c {
        hosts "a,b,c"; ranks "19-21"; down "b"
        node 3 { socket 2 { core 2 { ids "24-27" } } }
        on "b,c" { gpu 2 { attr model = "h100" } }
    }
    job j { node { gpu where model == "h100" }; run x }""")
    assert got["R_lite"] == [{"rank": "21", "children": {"core": "24-27", "gpu": "0-1"}}]
    assert got["nodelist"] == ["c"]


def test_ids_give_the_number_of_pools(jsl):
    vertices, _ = graph(jsl, 'node { core }; ssd 793GiB { ids "0-2" }')
    assert [(v["id"], v["size"]) for v in vertices if v["type"] == "ssd"] == [(0, 793), (1, 793), (2, 793)]


@pytest.mark.parametrize("body, links", [
    ("rack 2 { pdu; node { via power pdu } }", {("power", "pdu0", "node0"), ("power", "pdu1", "node1")}),
    ("pdu 2; node 4 { via power pdu }", {("power", f"pdu{n // 2}", f"node{n}") for n in range(4)}),
    ("rabbit 2; node { via storage rabbit }", {("storage", "rabbit0", "node0"), ("storage", "rabbit1", "node0")}),
    ("rabbit; rabbit as far; node { via storage far }", {("storage", "rabbit1", "node0")}),
    ("rabbit 3; node { via storage rabbit where id > 1 }", {("storage", "rabbit2", "node0")}),
    ("powerpanel { pdu { node } }", {("power", "powerpanel0", "pdu0"), ("power", "pdu0", "node0")}),
    ("node { shm; via io shm }", {("io", "shm0", "node0")}),
    ("rack { power 1kW; node { power 400W } }", {("power", "rack0", "node0")}),
])
def test_links(jsl, body, links):
    assert graph(jsl, body)[1] == links


@pytest.mark.parametrize("body, code, words", [
    ('hosts "n[0-2]"; node 2', "bad-cluster", "3 names for 2 hosts"),
    ('ranks "0-2"; node 4', "bad-cluster", "3 ranks for 4 hosts"),
    ('hosts "a,a"; node 2', "bad-cluster", "two hosts"),
    ('node { ranks "1" }; node { ranks "1" }', "bad-cluster", "rank"),
    ('node 2; down "n9"', "bad-cluster", "unknown host `n9`"),
    ('node { socket 2 { core 2 { ids "0-1" } } }', "bad-cluster", "twice"),
    ('node { core 4 { ids "0-2" } }', "bad-cluster", "3 ids"),
    ("node { via storage rabbit }", "unknown-label", "no `rabbit`"),
    ("node 2..4", "bad-count", "exact"),
    ("core { node }", "wrong-nesting", "within"),
    ("node { slot { core } }", "misplaced", "slot"),
    ('node; host "a"', "unknown-word", "host"),
    ('node; hosts "n[3-1]"', "bad-value", ""),
    ("node 100000 { core 1000 }", "limit", "2^24"),
    ("", "bad-cluster", "empty"),
])
def test_a_mistake_in_a_cluster(jsl, body, code, words):
    [found] = jsl.check(f"{USES}cluster c {{ {body} }}")
    assert (found["code"], found["line"]) == (code, 6) and words in found["message"]


def test_which_cluster_is_used(jsl):
    jsl.write("site.jsl", 'cluster site { hosts "site"; node { core } }')
    job, own = "job j { run x }\n", 'cluster own { hosts "own"; node { core } }\n'

    def host(source, *flags):
        return placed(jsl, source, *flags)[0]["nodelist"]

    assert host(job + 'use "site.jsl"') == host(job + own, "--cluster", "site.jsl") == ["site"]
    assert host(job + own + 'use "site.jsl"') == ["own"]
    assert host(job + own + 'use "site.jsl"', "--cluster", "site") == ["site"]
    assert "more than one" in jsl("match", "-", stdin=job + own + "cluster other { node }", status=1).err


def test_this_machine_is_the_default(jsl):
    results = jsl("match", "--json", "-", stdin="job a { run x }\njob b { node 2; run x }", status=1).objects
    assert [result["status"] for result in results] == ["allocated", "never"]


@pytest.mark.parametrize("statement, words, largest", [
    ("node 10", ["10 node", "8"], "`node 8`"),
    ("node 2 { core;\ngpu 6 }", ["6 gpus per node", "4"], "`gpu 4`"),
    ("core;\nmemory 1TiB", ["memory", "64 GiB"], "`memory 64GiB`"),
    ("slot 100 { core 8 }", [], "`slot 8`"),
    ('queue "batch";\nrequire "host:n7"', ["n7 is outside the queue batch"], None),
    ('node 7;\nqueue "batch"', ["queue batch", "6 of the 8"], "`node 6`"),
    ('require "host:n9"', ["no host named n9"], None),
    ("node { via storage rabbit { ssd 1TiB } }", ["ssd", "rabbit", "400"], "`ssd 400GiB`"),
])
def test_a_job_that_can_never_fit(jsl, statement, words, largest):
    jsl.write("site.jsl", SITE)
    [found] = jsl.check(f"{USES}job fine {{ node 8; run x }}\njob j {{ run x\n{statement}\n}}", "--cluster", "site.jsl")
    assert (found["code"], found["line"]) == ("never-fits", 8 + statement.count("\n"))
    assert all(word in found["message"] for word in words), found["message"]
    assert (largest or "no smaller count") in found["fixes"][0]["message"]


@pytest.mark.parametrize("supply", [
    "pdu as a { via power b }; pdu as b { via power a }",
    "powerpanel { via power pdu; pdu }",
])
def test_a_cycle_of_suppliers_is_refused(jsl, supply):
    [found] = jsl.check(f"use std.power\ncluster c {{\n{supply}\nnode {{ core }} }}\njob j {{ run x }}")
    assert (found["code"], found["line"]) == ("bad-cluster", 3)
    assert "`power` has a cycle" in found["message"]


def test_a_queue_names_only_hosts_of_the_cluster(jsl):
    source = 'cluster c {\n  hosts "n[0-3]"\n  node 4 { core }\n  queue "q" on "n[3-4]"\n}\n'
    said = jsl("build", "--to", "rv2", "-", stdin=source, status=1).err
    assert "unknown host `n4`" in said and ":4:16" in said


@pytest.mark.parametrize("command", [["check", "--cluster", "c"], ["match"]])
@pytest.mark.parametrize("query, warns", [
    ("-host:n[3-4]", True), ("not (ssd or host:n4)", True), ("-host:n[2-3]", False), ("host:n[0-4]", False),
])
def test_leaving_out_an_unknown_host_draws_a_warning(jsl, command, query, warns):
    source = f'cluster c {{ hosts "n[0-3]"; node 4 {{ core }} }}\njob a {{ require "{query}"; run x }}\n'
    assert ("the cluster has no host `n4`" in jsl(*command, "-", stdin=source).err) == warns
