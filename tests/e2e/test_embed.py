"""The C examples, which `make test` builds beside jsl."""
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


def test_the_minimal_example_fits_again_after_a_release(jsl):
    program = Path(jsl.binary).parent / "docs/examples/minimal"
    done = subprocess.run([program], env=jsl.environment, capture_output=True, text=True, timeout=60, check=True)
    assert done.stdout.split() == ["allocated", "busy", "allocated"]


def test_the_readers_place_a_jobspec_beside_a_running_job(jsl):
    examples = Path(__file__).parents[2] / "docs/examples"
    inputs = [examples / "cluster.json", examples / "jobspec.json"]

    def place(*running):
        return subprocess.run([Path(jsl.binary).parent / "docs/examples/place", *inputs, *running], cwd=jsl.folder,
                              env=jsl.environment, capture_output=True, text=True, timeout=60, check=False)

    first, second = jsl("match", inputs[1], "--cluster", inputs[0], "--repeat", 2, "--json").objects
    assert json.loads(place().stdout) == first["R"]
    jsl.write("running.json", json.dumps(first["R"]))
    assert json.loads(place("running.json").stdout) == second["R"]
    first["R"]["execution"]["R_lite"][0]["rank"] = "99"
    jsl.write("elsewhere.json", json.dumps(first["R"]))
    assert place("elsewhere.json").stderr == "elsewhere.json:1:50: the cluster has no rank 99\n"
