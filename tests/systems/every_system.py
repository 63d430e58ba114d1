"""The systems that a program must mean the same on. Each starts itself, with the nodes that model.py declares."""
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pods
from generator import CALLER, VARIABLES
from model import NODE_CORES, NODE_GPUS, NODES

HERE = Path(__file__).resolve().parent
JSL = str(Path(os.environ["JSL"]).resolve())


class System:
    caller = CALLER
    renames_hosts_in_batches = False

    def text_of(self, program):
        return program.text

    def takes(self, program):
        done = subprocess.run([JSL, "check", "--to", self.target, "-"], input=self.text_of(program), text=True,
                              capture_output=True, check=False)
        assert done.returncode in (0, 1), program.text + done.stderr
        return done.returncode == 0

    def pretends(self, job):
        return False

    def host_of(self, env):
        """The real host of a task, if the system has several."""
        return None

    def gpus_of_node(self, job):
        return NODE_GPUS

    def run(self, bundles, folder, patience):
        """Starts the system, and in it all the bundles at once. A file `flags` in a bundle has more for jsl."""
        each = f"""ulimit -S -s 4000; umask 027
                for folder; do (cd "$folder" && timeout -k 10 {patience} "$JSL" {self.command} program.jsl \\
                                       $(cat flags 2>/dev/null) >log 2>&1
                                   echo $? >status) & done; wait"""
        env = {name: value for name, value in os.environ.items() if name not in [*VARIABLES, "CUDA_VISIBLE_DEVICES"]}
        env["HOME"] = str(folder)  # a nested Flux would read the caller's .bashrc
        done = subprocess.run([*self.wrapper(folder), "sh", "-c", each, "sh", *(bundle.folder for bundle in bundles)],
                              env={**env, **CALLER, "JSL": JSL}, cwd=folder, stdin=subprocess.DEVNULL, text=True,
                              capture_output=True, check=False)
        for bundle in bundles:
            assert (bundle.folder / "status").exists(), f"{self.target} did not start:\n{done.stderr}"
            bundle.status = int((bundle.folder / "status").read_text())


def topology(folder):
    """A node as hwloc describes it."""
    sets = 'cpuset="{0:#x}" complete_cpuset="{0:#x}" nodeset="0x1" complete_nodeset="0x1"'.format
    every = (1 << NODE_CORES) - 1
    cores = "".join(f'<object type="Core" os_index="{i}" {sets(1 << i)}><object type="PU" os_index="{i}" '
                    f'{sets(1 << i)}/></object>' for i in range(NODE_CORES))
    gpus = "".join(f'<object type="OSDev" name="cuda{i}" osdev_type="5"><info name="Backend" value="CUDA"/></object>'
                   for i in range(NODE_GPUS))
    (folder / "node.xml").write_text(f"""<?xml version="1.0" encoding="UTF-8"?>\n<topology version="2.0">
        <object type="Machine" os_index="0" {sets(every)} allowed_cpuset="{every:#x}" allowed_nodeset="0x1">
        <object type="NUMANode" os_index="0" {sets(every)} local_memory="1073741824"/>{cores}{gpus}
        </object></topology>""")
    return folder / "node.xml"


class Local(System):
    target, command, least_share = "run", "run --oversubscribe", 0.9

    def wrapper(self, folder):
        return ["env", f"HWLOC_XMLFILE={topology(folder)}"]

    def pretends(self, job):
        return not job.fits_one_node


class Slurm(System):
    target, command, least_share = "slurm", "submit --to slurm --wait", 0.6

    def wrapper(self, folder):
        return ["bash", HERE / "with-slurm.sh", "--four-gpus"]

    def host_of(self, env):
        return env.get("SLURMD_NODENAME", "unknown")


class Flux(System):
    target, command, least_share = "flux", "submit --to flux --wait", 0.5
    renames_hosts_in_batches = True  # a nested instance counts its brokers from 0, and finds the true host name

    def wrapper(self, folder):
        hosts = f"n[0-{NODES - 1}]"
        node = {"hosts": hosts, "cores": f"0-{NODE_CORES - 1}", "gpus": f"0-{NODE_GPUS - 1}"}
        (folder / "flux.json").write_text(json.dumps({"resource": {"noverify": True, "config": [node]}}))
        return ["flux", "start", f"--test-size={NODES}", f"--test-hosts={hosts}", f"--config-path={folder}/flux.json"]

    def host_of(self, env):
        """A broker's socket is named after its rank."""
        return "n" + env["FLUX_URI"].rpartition("-")[2]


class Pods(System):
    """The script that `--to kubernetes` puts in its pods. There is no driver, so nothing that needs an order."""
    target, least_share, caller = "kubernetes", 0.35, {}

    def __init__(self):
        self.gpus = {}

    def text_of(self, program):
        return pods.with_image(program.text)

    def takes(self, program):
        return not any(job.after or job.limit for job in program.jobs) and super().takes(program)

    def gpus_of_node(self, job):
        return self.gpus[job.name]

    def run(self, bundles, folder, patience):
        for bundle in bundles:
            statuses = []
            for program in bundle.programs:
                built = subprocess.run([JSL, "build", "--to", self.target, "-"], input=self.text_of(program),
                                       text=True, capture_output=True, check=True).stdout
                jobs = pods.manifests(built)
                container, = jobs[0]["Job"]["spec"]["template"]["spec"]["containers"]
                self.gpus[program.jobs[0].name] = int(container["resources"]["limits"].get("nvidia.com/gpu", 0))
                with ThreadPoolExecutor(len(jobs)) as pool:
                    folders = [bundle.folder / f"pods-{program.number}-{number}" for number in range(len(jobs))]
                    statuses += sum(pool.map(pods.run_job, jobs, folders, [bundle.folder] * len(jobs)), [])
            bundle.status = int(any(statuses))


EVERY_SYSTEM = {"run": Local(), "pods": Pods(), "slurm": Slurm(), "flux": Flux()}
SYSTEMS = {name: EVERY_SYSTEM[name] for name in os.environ.get("SAME_SYSTEMS", "").split() or EVERY_SYSTEM}
PRESENT = [name for name in SYSTEMS if name != "flux" or shutil.which("flux")]
