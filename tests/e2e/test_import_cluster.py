"""`jsl import` of a cluster prints a block that reads back as the same cluster."""
from pathlib import Path

import pytest

BLOCKS = {
    "uniform": 'rack 6 { node 18 { socket 2 { core 18; gpu { attr model = "a100" }; memory 2GB; memory 2GB } } }',
    "power": "powerpanel { power 9kW }\n"
             "rack 2 { pdu { via power powerpanel; power 1kW }; node 4 { via power pdu; power 400W } }",
    "dealt": "pdu 2 { power 1kW }\nnode 4 { via power pdu; core }",
    "rabbits": 'chassis 2 { rabbit { ssd 793GiB { ids "0-15"; down } }; node 2 { via storage rabbit; core 2 } }',
    "ranked": 'chassis 2 { store { hosts "s[1-2]"; ranks "8-9"; core }; node 2 { core } }',
    "interleaved": 'rack { node 2 { ranks "0,2" } }\nrack { node 2 { ranks "1,3" } }',
    "marked": 'hosts "a[1-3],login"\nranks "19-22"\nproperties "big" on "a[2-3]"\ndown "a1"\n'
    'on "login" { attr "a b" = "\\"q\\""; gpu }\nnode 4 { core { ids "0,2,4" } }',
    "nested": "zone { cluster { node 2 { shm; core } }; licence 40 }",
}
HEAD = "use std.topology\nuse std.power\nuse std.rabbit\nuse std.io\ntype store\ntype licence { pool }\n"


@pytest.mark.parametrize("name", BLOCKS)
@pytest.mark.parametrize("form", ["rv2", "jgf"])
def test_reads_back_the_same(jsl, name, form):
    source = f"{HEAD}cluster site {{\n{BLOCKS[name]}\n}}\n"
    imported = jsl("import", "-", stdin=jsl("build", "--to", form, "-", stdin=source).stdout)
    assert imported.err == ""
    assert jsl("fmt", "-", stdin=imported.out).out == imported.out
    original, again = (jsl("build", "--to", "rv2", "-", stdin=text).objects for text in (source, imported.out))
    assert again == original


def test_is_compact(jsl):
    source = 'use std.topology\n\ncluster site {\n  hosts "n[0-7]"\n  rack 2 {\n    node 4 { core 8; gpu }\n  }\n}\n'
    assert jsl("import", "-", stdin=jsl("build", "--to", "jgf", "-", stdin=source).stdout).out == source


def test_warns_of_what_a_block_cannot_say(jsl):
    cluster = '{"version": 2, "type": "R", "resources": {"type": "tape", "size": 5, "unit": "reels"}}'
    assert "does not keep the amount of tape 0" in jsl("import", "-", stdin=cluster).err
    assert jsl("import", "--deny-warnings", "-", stdin=cluster, status=1).out == ""


def test_a_configuration_whose_graph_is_elsewhere_is_refused(jsl):
    config = '{"resource": {"config": [{"hosts": "n0", "cores": "0"}],\n "scheduling": "graph.json"}}'
    refused = jsl("import", jsl.write("flux.json", config), status=1)
    assert "flux.json:2:" in refused.err and "keeps its resource graph in graph.json" in refused.err


def test_xml_that_crashes_hwloc_is_refused(jsl):
    """Its machine has no complete_nodeset, which hwloc takes for granted."""
    seed = Path(__file__).parents[2] / "fuzz/seeds/cluster/crashes-hwloc.xml"
    err = jsl("import", seed, status=1).err
    assert "hwloc cannot load this topology" in err and "crashes-hwloc.xml:3:1" in err
