"""`jsl match` plans JSON jobspecs without the compiler, and answers as it does for the compiler's plans."""
import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CLUSTER = ROOT / "docs/examples/cluster.json"
SAMPLES = sorted((ROOT / "fuzz/seeds/jobspec_plan").glob("*.json"))
JOBSPEC = json.loads((ROOT / "docs/examples/jobspec.json").read_text())


def with_system(**system):
    return json.dumps({**JOBSPEC, "attributes": {"system": {"duration": 60, **system}}}) + "\n"


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_the_answers_are_those_for_built_plans(jsl, sample):
    jsl.write("job.json", sample.read_text().replace('"reservation"', '"other"'))
    built = jsl("build", "job.json", "--to", "plan", "-o", "job.plan")
    direct, planned = (jsl("match", name, "--cluster", CLUSTER, "--json", status=None)
                       for name in ("job.json", "job.plan"))
    unnamed = [{key: value for key, value in line.items() if key != "name"} for line in direct.objects]  # as a plan is
    assert unnamed and unnamed == planned.objects
    # Only the jobspec has a place on which to warn that its queue is no property.
    said = re.sub(r"warning\[unknown-queue\].*?\n\n", "", direct.err, flags=re.S)
    assert (direct.status, said) == (planned.status, built.err)


def test_namesakes_are_numbered_past_the_names_in_use(jsl):
    stream = "".join(with_system(job={"name": name}) for name in ("a", "a-2", "a", "a-3", "a"))
    done = jsl("match", "-", "--cluster", CLUSTER, "--json", stdin=stream)
    assert [each["job"] for each in done.objects] == ["a", "a-2", "a-3", "a-3-2", "a-4"]


def test_a_late_fault_is_shown_and_nothing_is_placed(jsl):
    done = jsl("match", "-", "--cluster", CLUSTER, stdin=with_system() + with_system(cwd=1), status=1)
    assert not done.stdout and "`attributes.system.cwd` must be a string" in done.err and "<stdin>:2:" in done.err


def test_the_bank_is_kept_in_the_state(jsl):
    jsl("match", "-", "--cluster", CLUSTER, "--state", "state.json", stdin=with_system(bank="physics"))
    assert '"physics"' in (jsl.folder / "state.json").read_text()


def test_a_define_that_nothing_takes_is_refused(jsl):
    assert "size" in jsl("match", "-", "--cluster", CLUSTER, "-D", "size=1", stdin=with_system(), status=1).err
