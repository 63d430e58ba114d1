"""Flux's configuration as TOML. Python's tomllib says what each text means."""
import json
import tomllib

import pytest
from conftest import ROOT

SYSTEM = (ROOT / "fuzz/seeds/cluster/flux-config.toml").read_text()
HOSTS = '[[resource.config]]\nhosts = "n[0-3]"\ncores = "0-7"\n'
JOB = "job a { node 2; run x }"


def rv2(jsl, text):
    return jsl("build", "--to", "rv2", "-", stdin=text).objects


@pytest.mark.parametrize("text", [
    SYSTEM,
    'resource.config = [{hosts = "a,b", cores = "0"},\n]',
    "resource = { config = [{ hosts = 'a', gpus = '0-1' }] }",
    "\n# why\n\n  [ access ] # who\nsince = 1979-05-27 07:32:00Z\nat = 07:32:00\nx = [-inf, nan, 1e3]\n" + HOSTS,
    "[sched-fluxion-qmanager]\nnote = '''\n[resource]\n'''\n" + HOSTS,
    HOSTS + '[queues."a.b \\u00e9\\t"]\n[queues.\'c\\d\'.policy.limits]\nduration = """\n1\\\n   0m"""',
    HOSTS + "[policy.limits.job-size.max]\nnnodes = +1_0\nncores = 0xf_f\nngpus = 0o17\n[policy.limits]\nduration='1h'",
])
def test_it_is_the_cluster_that_its_json_is(jsl, text):
    assert rv2(jsl, text) == rv2(jsl, json.dumps(tomllib.loads(text) | {"access": {}}))


@pytest.mark.parametrize("saved", [
    SYSTEM.replace("\n", "\r\n").encode(), b"\xef\xbb\xbf" + SYSTEM.encode(), SYSTEM.replace(" ", "\t").encode(),
    SYSTEM.rstrip().encode(), b"# caf\xe9\n" + SYSTEM.encode(), b"# a licence\n" * 1000 + SYSTEM.encode(),
], ids=["crlf", "bom", "tabs", "no newline", "latin-1 comment", "long comment"])
def test_however_it_was_saved(jsl, saved):
    jsl.write("system.toml", saved)
    assert jsl("import", "system.toml").out == jsl("import", "-", stdin=SYSTEM).out
    [placed] = jsl("match", "--json", "--cluster", "system.toml", "-", stdin=JOB).objects
    assert placed["R"]["execution"]["nodelist"] == ["n[2-3]"]


def test_files_may_be_joined(jsl):
    assert rv2(jsl, "[resource]\nnoverify = true\n" + HOSTS + "[resource]\nexclude = '0'")[0]["nodelist"] == ["n[1-3]"]


@pytest.mark.parametrize("line, place, said", [
    ("gpus = 0-1", "4:8", "text goes in quotes"),
    ("gpus = 1", "4:8", '"gpus" must be a string'),
    ('gpus = "0', "4:8", "no closing quote"),
    ("gpus = \u201c0\u201d", "4:8", "curly"),
    ('gpus "0"', "4:6", "expected `=`"),
    ("gpus =", "4:7", "but the file ends"),
    ('gpus = "0" "1"', "4:12", "the end of the line"),
    ('gpus = "\\q"', "4:9", "unknown escape"),
    ('gpus = "\\ud800"', "4:9", "no character"),
    ('gpus = "0"\rx = 1', "4:11", "carriage return"),
    ('gpus = "\0"', "4:9", "NUL"),
    ('cores = "1"', "4:1", "has a value already, on line 3"),
    ("[resource.config]", "4:11", "has a value already"),
    ("cores.x = 1", "4:1", "has a value already"),
    ('properties = ["a" "b"]', "4:19", "`,` or `]`"),
    ("[queues", "4:8", "expected `]`"),
    ('[queues.q]\npolicy.limits.duration = "1:00"', "5:26", "is no duration"),
    ("x = " + "[" * 300, "4:", "nested deeper"),
])
def test_a_mistake_has_its_line_and_column(jsl, line, place, said):
    err = jsl("import", "-", stdin=HOSTS + line, status=1).err
    assert f":{place}" in err and said in err


def test_latin_1_in_a_string(jsl):
    assert "UTF-8" in jsl("import", "-", stdin=HOSTS.encode() + b'properties = ["caf\xe9"]', status=1).err


def test_a_file_with_no_hosts_says_so(jsl):
    assert "no resource.config" in jsl("import", "-", stdin="[queues.debug]\n", status=1).err


@pytest.mark.parametrize("text", [
    '[{"hosts": "n0", "cores": "0"}]', '[\n{"hosts": "n0", "cores": "0"}\n]',
    '[{"version": 2, "type": "R", "resources": {"type": "node"}}]',
    "# [resource]\ncluster resource { node }",
    'cluster c { node }\nbatch b {\n  node\n  file "c.toml" <<END\n[resource]\nEND\n  run x\n}',
])
def test_other_clusters_are_not_taken_for_it(jsl, text):
    assert rv2(jsl, text)[0]["type"] == "R"


@pytest.mark.parametrize("text", [
    "[1]", "[true]", "[null]\n", '["resource"]', "[[1]]", "[]", "nodes = 4\ncluster c { node }",
    "env.A = 1\n[resource]", "resource = 4\ncluster c { node }",
])
def test_nor_are_mistakes_in_them(jsl, text):
    jsl.write("cluster", text)
    err = jsl("check", "--cluster", "cluster", "-", stdin=JOB, status=1).err
    assert "TOML" not in err and "has no resource.config" not in err
