"""jsl's verdicts against Flux's own. Flux must be on PATH; the test starts an instance with queues."""
import json
import subprocess

import verdicts
from verdicts import JSL

SITE = """
ingest.validator.plugins = ["feasibility", "jobspec"]
resource.noverify = true
resource.config = [{ hosts = "n[0-3]", cores = "0-3", properties = ["thin"] },
                   { hosts = "n[4-5]", cores = "0-15", properties = ["fat"] },
                   { hosts = "n[6-7]", cores = "0-7", gpus = "0-3", properties = ["cards"] },
                   { hosts = "n[2-4]", properties = ["ssd"] }]
policy.jobspec.defaults.system.queue = "batch"
policy.limits = { duration = "1d", job-size.max.nnodes = 5 }
[queues.batch]
requires = ["^cards"]
policy.jobspec.defaults.system.duration = "1h"
policy.limits.job-size.max.ngpus = 0
[queues.debug]
requires = ["thin"]
policy.limits = { duration = "30m", job-size.max = { nnodes = 2, ncores = 6 } }
[queues.wide]
policy.limits = { duration = "0", job-size = { min = { nnodes = 3, ncores = 4 }, max.nnodes = -1 } }
[queues.gpu]
requires = ["cards"]
policy.jobspec.defaults.system.duration = "10m"
policy.limits.job-size = { min.ngpus = 1, max.ngpus = 6 }
"""

# Prints Flux's objection to each jobspec, or null. Those that it takes are held, and end with the instance.
SUBMIT_EACH = """
import json, sys, flux, flux.job
handle = flux.Flux()
for line in sys.stdin:
    try:
        flux.job.cancel(handle, flux.job.submit(handle, json.dumps(json.loads(line)["jobspec"]), urgency=0))
        print("null")
    except OSError as error:
        print(json.dumps(str(error)))
"""


def request(chance):
    pick = chance.choice
    queue = pick(["", "", "batch", "debug", "debug", "wide", "wide", "gpu", "gpu"] * 4 + ["nope"])
    has_gpus = chance.random() < (0.9 if queue == "gpu" else 0.05)
    slot = f"core {pick([1, 1, 1, 2, 2, 3, 4, 6, 8, 17])}" + (f"; gpu {pick([1, 1, 2, 3, 5])}" if has_gpus else "")
    nodes = pick([1, 1, 1, 2, 2, 3, 3, 4, 6, 9])
    return [queue and f'queue "{queue}"',
            pick(["", *(f"duration {each}" for each in ("10m", "10m", "10m", "30m", "31m", "1d", "3d"))]),
            pick([slot, f"slot {pick([2, 3, 4, 6, 10, 50])} {{ {slot} }}", f"node {nodes}",
                  f"node {nodes} {{ {slot} }}", f"node {nodes} {{ slot {pick([2, 3])} {{ {slot} }} }}"]),
            pick([""] * 12 + [f'require "{each}"' for each in
                              ("ssd", "not ssd", "ssd or fat", "nvme", "not host:n[4-5]", "host:n[0-2,6]")])]


def test_jsl_refuses_just_what_flux_does(tmp_path, monkeypatch):
    (tmp_path / "site.toml").write_text(SITE)
    lines = verdicts.program(request)
    (tmp_path / "all.jsl").write_text("\n".join(lines))
    with subprocess.Popen(["flux", "start", "--test-size=8", "--test-hosts=n[0-7]", f"--config-path={tmp_path}",
                           "sh", "-c", 'flux queue start --all --quiet; echo "$FLUX_URI"; cat'],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as instance:
        monkeypatch.setenv("FLUX_URI", instance.stdout.readline().strip())
        jobspecs = subprocess.check_output([JSL, "submit", "--to", "flux", "--dry-run", "--no-check",
                                            tmp_path / "all.jsl"], stderr=subprocess.DEVNULL)
        said = subprocess.check_output(["flux", "python", "-c", SUBMIT_EACH], input=jobspecs).splitlines()
        ours = verdicts.refused_by_jsl(tmp_path / "all.jsl")
    assert len(said) == len(lines)
    verdicts.assert_same(lines, ours, {i: json.loads(words) for i, words in enumerate(said) if words != b"null"})
