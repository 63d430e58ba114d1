"""A long run of jsl's scheduler on a real Flux. JSL_SOAK_JOBS and JSL_SEED choose another."""
import json
import os
import subprocess
from pathlib import Path

JSL = Path(os.environ["JSL"])
CLUSTER = b'cluster c { hosts "n[0-7]"; node 8 { core 64; memory 128GiB } }'


def test_nothing_is_given_twice_or_left_held(tmp_path):
    jobs, cluster = int(os.environ.get("JSL_SOAK_JOBS", "10000")), tmp_path / "cluster.json"
    cluster.write_bytes(subprocess.check_output([JSL, "build", "--to", "rv2", "-"], input=CLUSTER))
    (tmp_path / "site.toml").write_text(f'sched-jsl.cluster = "{cluster}"\nresource.noverify = true\n'
                                        'resource.config = [{ hosts = "n[0-7]", cores = "0-63" }]')
    counts = json.loads(subprocess.check_output(
        ["flux", "start", "--test-size=8", "--test-hosts=n[0-7]", f"--config-path={tmp_path}/site.toml",
         "flux", "python", Path(__file__).with_name("soak.py"),
         JSL.with_name("sched-jsl.so"), str(jobs), os.environ.get("JSL_SEED", "18")],
        stdin=subprocess.DEVNULL, env={**os.environ, "FLUX_MODPROBE_PATH_APPEND": str(JSL.parent)}))
    print(counts)
    assert set(counts) == {"granted", "with memory", "ended", "cancel", "drains", "reloads"}
    assert counts["granted"] + counts["cancel"] >= jobs and counts["with memory"] > jobs / 10
