"""The C example, which `make test` builds beside jsl."""
import json
import subprocess
from pathlib import Path


def test_the_example_places_by_its_own_rules(jsl):
    program = Path(jsl.binary).parent / "docs/examples/embed"
    done = subprocess.run([program], env=jsl.environment, capture_output=True, text=True, timeout=60, check=True)
    *placed, refusal = done.stdout.splitlines()
    assert [json.loads(line)["execution"]["R_lite"] for line in placed] == [
        [{"rank": ranks, "children": {"core": cores}}] for cores in ("0-2", "3-5") for ranks in ("0,2", "1,3")
    ]
    assert refusal.startswith("busy: ")
