"""Each kind of file as people save it gives the same result; as they mistype it, the cause and what to write."""
import json
import re
import subprocess

import pytest
import yaml
from conftest import ROOT

SEEDS = ROOT / "fuzz/seeds"
PROGRAM = """job a {
  name "cafe"
  duration 1.5h
  env RATE = 0.25
  core 4
  memory 1.5GiB
  run app
}
"""
JOBSPEC = {"version": 1, "resources": [{"type": "slot", "count": 4, "label": "cafe",
                                        "with": [{"type": "core", "count": 1}]}],
           "tasks": [{"command": ["app"], "slot": "cafe", "count": {"per_slot": 1}}],
           "attributes": {"system": {"duration": 1.5}, "user": {"rate": 0.25}}}
CLUSTER = 'cluster c {\n  hosts "cafe[0-1]"\n  node 2 { core 4; memory 1.5GiB }\n}\n'
CLUSTER_FILES = ["cluster/containment.json", "cluster/flux-config.json", "cluster/lstopo.xml",
                 "cluster/rv1-graph.json", "cluster/rv1-topology.json", "rv2/racks.json"]
SAMPLES = {
    "program": ("build input", PROGRAM),
    "JSON": ("build input", json.dumps(JOBSPEC, indent=2) + "\n"),
    "YAML": ("build input", yaml.safe_dump(JOBSPEC)),
    "sbatch": ("import input", '#!/bin/sh\n#SBATCH -J "cafe"\n#SBATCH -n 4 --mem=32G\n#SBATCH -t 1:30:00\napp\n'),
    "flux": ("import input", '#!/bin/sh\n# flux: --job-name="cafe"\n# flux: -n 4 -t 1.5h\napp\n'),
    "cluster block": ("match job.jsl --cluster input --format jgf", CLUSTER),
    **{name: ("import input", (SEEDS / name).read_text()) for name in CLUSTER_FILES},
}
SAVINGS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "tabs": lambda text: re.sub(r"(?m)^ +|(?<=:) |(?<=SBATCH) ", "\t", text),
    "no last newline": lambda text: text.rstrip("\n"),
    "Notepad": lambda text: "\ufeff" + text.rstrip("\n").replace("\n", "\r\n"),
}


def read(jsl, kind, content, **options):
    jsl.write("job.jsl", PROGRAM)
    jsl.write("input", content)
    return jsl(*SAMPLES[kind][0].split(), **options)


@pytest.mark.parametrize("kind", SAMPLES)
def test_the_same_result_however_it_is_saved(jsl, kind):
    text = SAMPLES[kind][1]
    expected = read(jsl, kind, text).out
    assert expected
    for name, save in SAVINGS.items():
        if (kind, name) != ("YAML", "tabs"):
            assert read(jsl, kind, save(text)).out == expected, name


@pytest.fixture(scope="module")
def decimal_comma(tmp_path_factory):
    """The variables that choose a German locale."""
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"], check=True)
    variables = {"LOCPATH": str(folder), "LC_ALL": "de_DE"}
    assert subprocess.check_output(["locale", "decimal_point"], env=variables) == b",\n"
    return variables


@pytest.mark.parametrize("kind", SAMPLES)
def test_the_same_result_with_a_decimal_comma(jsl, decimal_comma, kind):
    text = SAMPLES[kind][1]
    assert read(jsl, kind, text, env={**jsl.environment, **decimal_comma}).out == read(jsl, kind, text).out


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16(jsl, kind, encoding):
    errors = read(jsl, kind, SAMPLES[kind][1].encode(encoding), status=1).err
    assert "is UTF-16" in errors and "UTF-8" in errors


@pytest.mark.parametrize("kind", SAMPLES)
def test_latin_1(jsl, kind):
    text = re.sub(r"(cafe|fast|batch|box|bigmem|cluster(?=\"))", "caf\xe9", SAMPLES[kind][1])
    assert re.search("(?s)Latin-1.*save it as UTF-8", read(jsl, kind, text.encode("latin-1"), status=1).err)


# In YAML and in a script's directives they are text like any other.
@pytest.mark.parametrize("kind", [kind for kind in SAMPLES if kind not in ("YAML", "sbatch", "flux")])
def test_curly_quotes(jsl, kind):
    text = re.sub(r'"(cafe.*?|type|hosts|rank|Machine)"', "\u201c\\1\u201d", SAMPLES[kind][1], count=1)
    assert re.search('(?s)curly quote.*write (plain quotes: )?"', read(jsl, kind, text, status=1).err)


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_no_break_space(jsl, kind):
    text = re.sub(r'(?:(?<=core)|(?<=count:)|(?<=-n)|(?<=":)|(?<=<object)) ', "\u00a0", SAMPLES[kind][1], count=1)
    assert re.search("(?s)(?=.*no-break space).*write a plain", read(jsl, kind, text, status=1).err)


@pytest.mark.parametrize("kind, old, new, advice", [
    ("program", "1.5GiB", "32gb", "`GiB`"),
    ("cluster block", "1.5GiB", "32gb", "`GiB`"),
    ("program", "1.5h", "01:30:00", "1h30m"),
    ("program", "1.5h", '"01:30:00"', "1h30m"),
    ("program", "1.5h", "2-00:00:00", "2d"),
    ("flux", "1.5h", "01:30:00", "90m"),
    ("YAML", "1.5", "01:30:00", "5400"),
    ("JSON", "1.5", '"01:30:00"', "5400"),
])
def test_a_habit_from_elsewhere(jsl, kind, old, new, advice):
    assert advice in read(jsl, kind, SAMPLES[kind][1].replace(old, new), status=1).err
