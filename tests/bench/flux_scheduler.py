"""jsl's scheduler beside Fluxion, each in a Flux instance of 1,000 fake nodes: flux_scheduler.py BUILD

Fluxion is that of the `flux` on PATH, or the one under the prefix in FLUXION.
"""
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

FAKE = ["--conf=fake-resources.nnodes=1000", "--conf=fake-resources.cores-per-node=64"]
FLUXION = ["sched-fluxion-resource", "sched-fluxion-feasibility", "sched-fluxion-qmanager"]
BACKFILL = ["--conf=sched-fluxion-qmanager.queue-policy=easy", "--conf=sched-fluxion-resource.match-policy=firstnodex"]
STREAMS = ["one-core", "whole-nodes", "mixed"]


def measure(work: str, modules: list[str], options: list[str], variables: dict[str, str]) -> dict[str, Any]:
    inside = Path(__file__).with_name("flux_scheduler_inside.py")
    command = ["flux", "start", "--test-size=1", *FAKE, *options, "flux", "python", "-B", str(inside), work, *modules]
    return dict(json.loads(subprocess.check_output(command, env={**os.environ, **variables}, stdin=subprocess.DEVNULL)))


def main() -> None:
    if not shutil.which("flux"):
        print("bench-flux: SKIPPED: `flux` is not on PATH")
        return
    ours = {"FLUX_MODPROBE_PATH_APPEND": str(Path(sys.argv[1]).resolve())}
    prefix = os.environ.get("FLUXION")
    theirs = {"FLUX_MODPROBE_PATH_APPEND": f"{prefix}/etc/flux/modprobe", "LD_LIBRARY_PATH": f"{prefix}/lib",
              "FLUX_MODULE_PATH_PREPEND": f"{prefix}/lib/flux/modules"} if prefix else {}
    print("| Stream | jsl | Fluxion, defaults | Times | Fluxion, `easy` and `firstnodex` | Times |")
    print("|---|--:|--:|--:|--:|--:|")
    for stream in STREAMS:
        own = measure(stream, ["sched-jsl"], [], ours)["ms"]
        others = [measure(stream, FLUXION, options, theirs)["ms"] for options in ([], BACKFILL)]
        cells = " | ".join(f"{each:.2f} | {each / own:.1f}" for each in others)
        print(f"| `{stream}` | {own:.2f} | {cells} |", flush=True)
    print("The scheduler's CPU, in milliseconds a job.\n")
    print("| With 10,000 jobs waiting | Most CPU between two answers | Longest wait for one |\n|---|--:|--:|")
    for event, longest in measure("waiting", ["sched-jsl"], [], ours).items():
        print(f"| {event} | {longest['cpu']:.0f} | {longest['wait']:.0f} |")


if __name__ == "__main__":
    main()
