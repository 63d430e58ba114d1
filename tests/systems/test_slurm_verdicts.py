"""jsl's verdicts against Slurm's own. Run it inside `with-slurm.sh --controller-only verdicts.conf`."""
import json
import subprocess

import verdicts
from verdicts import JSL

# 22.05 widens a job that names no nodes to MinNodes. 26.05 does so only if it does not enforce limits at submission.
WIDENS = " 22." in subprocess.check_output(["sbatch", "--version"], text=True)


def slot_contents(pick, has_gpus):
    gpu = f"gpu {pick([1, 1, 2, 3, 5])}" + pick(["", "", ' where model == "a100"', ' where model == "v100"'])
    return "; ".join(filter(None, [f"core {pick([1, 1, 1, 2, 2, 3, 4, 6, 8, 12, 16, 33])}",
                                   pick(["", "", f"memory {pick([1, 3, 6, 12, 24, 48, 96, 300])}GiB"]),
                                   gpu if has_gpus else ""]))


def request(chance):
    pick = chance.choice
    queue = pick(["", "", "batch", "debug", "debug", "wide", "wide", "gpu", "gpu", "shared"] * 4 + ["nope"])
    slot = slot_contents(pick, chance.random() < (0.8 if queue == "gpu" else 0.05))
    nodes = pick([1, 1, 1, 2, 2, 3, 3, 4, 7, 12, "1..4", "2..8", "4..5"])
    loose = [slot, f"slot {pick([2, 3, 4, 6, 10, 20, 50])} {{ {slot} }}"]
    return [queue and f'queue "{queue}"',
            pick(["", "", f"duration {pick(['10m', '10m', '30m', '31m', '12h', '1d', '3d'])}"]),
            pick([*(loose if queue != "wide" or WIDENS else []), f"node {nodes}",
                  f"node {nodes} {{ {slot} }}", f"node {nodes} {{ slot {pick([2, 3, 4])} {{ {slot} }} }}"]),
            pick([""] * 14 + [f'require "{each}"' for each in
                              ("ib", "ssd", "ib and ssd", "ib or ssd", "nvme", "not host:fat[0-1]",
                               "host:thin[0-2],smt0,amp0")])]


def test_jsl_refuses_just_what_slurm_does(tmp_path):
    lines = verdicts.program(request)
    (tmp_path / "all.jsl").write_text("\n".join(lines))
    subprocess.run([JSL, "build", "--to", "slurm", "-o", tmp_path / "bundle", tmp_path / "all.jsl"], check=True,
                   stderr=subprocess.DEVNULL)
    said = map(json.loads, subprocess.check_output([tmp_path / "bundle/submit", "--check"]).splitlines())
    theirs = {int(each["job"][1:]): each["refusal"] for each in said}
    verdicts.assert_same(lines, verdicts.refused_by_jsl(tmp_path / "all.jsl"), theirs)
