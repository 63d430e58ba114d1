"""A long run of jsl's scheduler on a real Flux. JSL_SOAK_JOBS and JSL_SEED choose another."""
import json
import os
import subprocess
from pathlib import Path

JSL = Path(os.environ["JSL"])


def test_nothing_is_given_twice_or_left_held(tmp_path):
    jobs, module, cluster = int(os.environ.get("JSL_SOAK_JOBS", "10000")), JSL.with_name("sched-jsl.so"), tmp_path / "R"
    cluster.write_bytes(subprocess.check_output(
        [JSL, "build", "--to", "rv2", "-"], input=b'cluster c { hosts "fake[0-15]"; node 16 { core 8; memory 16GiB } }'))
    script = 'flux module remove -f sched-simple; flux module load "$1" "cluster=$2"; exec flux python "$0" "$@"'
    counts = json.loads(subprocess.check_output(
        ["flux", "start", "--test-size=1", "--conf=fake-resources.nnodes=16", "--conf=fake-resources.cores-per-node=8",
         "sh", "-c", script, Path(__file__).with_name("soak.py"), module, cluster, str(jobs),
         os.environ.get("JSL_SEED", "18")], stdin=subprocess.DEVNULL))
    print(counts)
    assert set(counts) == {"granted", "with memory", "ended", "cancel", "drains", "reloads"}
    assert counts["granted"] + counts["cancel"] >= jobs and counts["with memory"] > jobs / 10
