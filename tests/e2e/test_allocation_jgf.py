"""An allocation's JGF shows the job's links and what it draws along the supply path."""

import json
import os
import subprocess

PROGRAM = """use std.power
cluster site {
  hosts "n[0-1]"
  pdu { power 1kW }
  node 2 { via power pdu; power 400W; core 2 }
}
job heat {
  node 1 { power 150W; slot 1 { core 1 } }
  run true
}
"""


def test_a_flow_is_drawn_from_each_pool_on_its_path():
    command = [os.environ.get("JSL", "build/jsl"), "match", "-", "--format", "jgf"]
    result = subprocess.run(command, input=PROGRAM, text=True, capture_output=True)
    assert result.returncode == 0, result.stderr
    graph = json.loads(result.stdout)["R"]["graph"]
    vertices = {vertex["id"]: vertex["metadata"] for vertex in graph["nodes"]}
    supplied = [
        (vertices[edge["source"]]["name"], vertices[edge["target"]])
        for edge in graph["edges"]
        if edge["metadata"]["subsystem"] == "power"
    ]
    drawn = {owner: (pool["size"], pool["unit"]) for owner, pool in supplied if pool["type"] == "power"}
    assert drawn == {"pdu0": (150, "W"), "n0": (150, "W")}
    assert [(owner, node["name"]) for owner, node in supplied if node["type"] == "node"] == [("pdu0", "n0")]
