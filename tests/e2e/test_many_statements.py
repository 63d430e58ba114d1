"""Input long enough that a reader turns to an index gives what its short form does."""
import json

HOSTS = 200


def test_a_path_for_each_host_in_rv2(jsl):
    def edges(*paths):
        tree = {"type": "rack", "ids": "0", "children": [
            {"type": "pdu", "ids": "0-199"},
            {"type": "node", "ids": "0-199", "children": [{"type": "core", "ids": "0"}]}]}
        objects = [{"version": 2, "type": "R", "nodelist": ["n[0-199]"], "resources": tree},
                   *({"type": "edge", "labels": "power", "from": "rack[0]/pdu[7]", "to": path} for path in paths)]
        return "\n".join(map(json.dumps, objects))
    pairs = [f"rack[0]/node[{i}-{i + 1}]/core[0]" for i in range(0, HOSTS, 2)]
    assert jsl("import", "-", stdin=edges(*pairs)).out == jsl("import", "-", stdin=edges("rack/node/core")).out
    assert "leads to no node 200" in jsl("import", "-", stdin=edges(*pairs, "rack[0]/node[199-200]"), status=1).err


def test_a_statement_for_each_host_in_a_cluster(jsl):
    def built(hostlists):
        lines = "".join(f'properties "fast" on "{hosts}"; on "{hosts}" {{ gpu }}\n' for hosts in hostlists)
        source = f'cluster c {{ hosts "n[0-{HOSTS}]"; node {HOSTS + 1} {{ core }}\n{lines}properties "any" }}'
        return jsl("build", "-", "--to", "jgf", stdin=source).out
    assert built(f"n{i}" for i in range(HOSTS)) == built([f"n[0-{HOSTS - 1}]"])
