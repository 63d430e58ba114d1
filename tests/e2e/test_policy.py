"""jsl match --policy."""
import json

import pytest


@pytest.fixture
def match(jsl):
    """Matches four whole nodes in turn; n0 to n3 have 4, 8, 2 and 6 cores, and all but n2 have a `bin`."""
    vertices, edges = [], []
    for rank, (cores, properties) in enumerate([(4, {"bin": "10"}), (8, {"bin": "2"}), (2, {}), (6, {"bin": "9"})]):
        vertices.append({"id": f"n{rank}", "metadata": {"type": "node", "id": rank, "properties": properties}})
        for core in range(cores):
            vertices.append({"id": f"n{rank}.{core}", "metadata": {"type": "core", "id": core}})
            edges.append({"source": f"n{rank}", "target": vertices[-1]["id"]})
    jsl.write("cluster.json", json.dumps({"graph": {"nodes": vertices, "edges": edges}}))
    jsl.write("a.jsl", "job a { node; run x }")
    call = ("match", "a.jsl", "--cluster", "cluster.json", "--json", "--repeat", 4, "--policy")
    return lambda policy, **options: jsl(*call, policy, **options)


@pytest.mark.parametrize(
    "policy, ranks",
    [("low", "0123"), ("high", "3210"), ("best-fit", "2031"), ("attr:bin", "1302"), ("attr:-bin", "0312")],
)
def test_the_order_of_nodes(match, policy, ranks):
    assert [result["R"]["execution"]["R_lite"][0]["rank"] for result in match(policy).objects] == list(ranks)


@pytest.mark.parametrize(
    "policy, complaint",
    [
        ("best", "takes low, high, best-fit, attr:NAME or attr:-NAME, not `best`"),
        ("attr:", "needs the name of an attribute"),
        ("attr:-", "as in `attr:-efficiency`"),
        ("attr:-bim", "nothing in the cluster has the attribute `bim`"),
    ],
)
def test_a_wrong_policy(match, policy, complaint):
    result = match(policy, status=2)
    assert complaint in result.err and not result.out
