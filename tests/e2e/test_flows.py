"""What `jsl match` shows of a job's links and of what it draws along the supply path."""

PROGRAM = """use std.power
use std.rabbit
cluster site {
  hosts "n[0-2]"
  pdu { power 1kW }
  rabbit { ssd 400GiB }
  node 3 { via power pdu; via storage rabbit; power 400W; core 2 }
}
job heat {
  node 2 { power 150W; via storage rabbit { ssd 100GiB }; slot { core } }
  run true
}
"""


def test_jgf_has_a_debit_for_each_pool_on_the_path(jsl):
    (placed,) = jsl("match", "-", "--format", "jgf", stdin=PROGRAM).objects
    graph = placed["R"]["graph"]
    vertices = {vertex["id"]: vertex["metadata"] for vertex in graph["nodes"]}
    supplied = [
        (vertices[edge["source"]]["name"], vertices[edge["target"]])
        for edge in graph["edges"]
        if edge["metadata"]["subsystem"] == "power"
    ]
    drawn = {owner: (pool["size"], pool["unit"]) for owner, pool in supplied if pool["type"] == "power"}
    assert drawn == {"pdu0": (300, "W"), "n0": (150, "W"), "n1": (150, "W")}
    links = [(owner, node["name"]) for owner, node in supplied if node["type"] == "node"]
    assert sorted(links) == [("pdu0", "n0"), ("pdu0", "n1")]


def test_rv2_has_the_links_and_debits(jsl):
    (placed,) = jsl("match", "-", "--format", "rv2", stdin=PROGRAM).objects
    header, *edges = placed["R"]
    drawn = {
        (owner["type"], owner["ids"]): (pool["type"], pool["size"], pool["unit"])
        for owner in header["resources"]["children"]
        for pool in owner["children"]
        if "size" in pool
    }
    assert drawn == {
        ("node", "0-1"): ("power", 150, "W"),
        ("pdu", "0"): ("power", 300, "W"),
        ("rabbit", "0"): ("ssd", 200, "GiB"),
    }
    assert sorted((edge["labels"], edge["from"], edge["to"]) for edge in edges) == [
        ("power", "cluster[0]/pdu[0]", "cluster[0]/node[0-1]"),
        ("storage", "cluster[0]/rabbit[0]", "cluster[0]/node[0-1]"),
    ]


def test_a_person_sees_each_flow_once(jsl):
    assert "2 cores, 200 GiB ssd, 300 W power\n" in jsl("match", "-", stdin=PROGRAM).out


def test_a_person_sees_a_budget_rather_than_its_parts(jsl):
    budgeted = PROGRAM.replace("run true", "power 500W; run true")
    assert ", 500 W power\n" in jsl("match", "-", stdin=budgeted).out


def test_a_refusal_tells_when_the_amount_was_rounded_up(jsl):
    coarse = PROGRAM.replace("power 400W; ", "")
    (refused,) = jsl("match", "--json", "-", stdin=coarse, status=1).objects
    assert "{ power 150W } asked (power comes in whole kW)" in refused["reason"]
