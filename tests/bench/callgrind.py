"""Counts the instructions and the allocations of a command, or of some functions in it."""
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from workloads import CHURNS, RESERVING, STREAMS, Command, Workloads, fail, words

ALLOCATORS = "malloc|calloc|realloc|reallocarray|aligned_alloc|posix_memalign|mmap"
# How many jobs of each stream fit together on one rack, and leave `pinned` its hosts.
SAMPLE = {"pinned": 8, "property": 3, "whole-nodes": 1, "gpu-socket": 4, "one-core": 32, "never": 2, "varied": 8}
assert {*SAMPLE, RESERVING} == {*STREAMS}


def profiles(command: Command, toggles: Sequence[str] = (), split_at: str = "") -> list[str]:
    """Callgrind's profile, cut into one more part at each call of `split_at`.

    Counting is switched on in a function of `toggles`, and off again in one that this calls.
    """
    with tempfile.TemporaryDirectory() as folder:
        last = Path(folder, "profile")
        flags = [f"--toggle-collect={name}" for name in toggles] + [f"--dump-before={split_at}"] * bool(split_at)
        valgrind = [shutil.which("valgrind") or "valgrind", "--quiet", "--tool=callgrind", "--compress-strings=no",
                    f"--callgrind-out-file={last}", *flags]
        # The environment's size would change the count of a whole process.
        done = subprocess.run(words([*valgrind, *command]), capture_output=True, text=True, env={})
        # `jsl match` exits with 1 when a job can never fit.
        if done.returncode and not (done.returncode == 1 and '"match_s"' in done.stderr):
            fail(command, done.stderr)
        parts = sorted(Path(folder).glob("profile.*"), key=lambda path: int(path.suffix[1:]))
        texts = [path.read_text() for path in [*parts, last]]
    for name in filter(None, [*toggles[:1], split_at]):
        if not any(re.search(rf"(?m)^fn={name.replace('*', '.*')}$", text) for text in texts):
            fail(command, f"nothing was counted in `{name}`: was it renamed or inlined?")
    return texts


def instructions_in(profile: str) -> int:
    return int(re.findall(r"(?m)^totals: (\d+)", profile)[0])


def count_instructions(command: Command, toggles: Sequence[str] = ()) -> int:
    return instructions_in(profiles(command, toggles)[0])


def count_allocations(command: Command, function: str) -> int:
    profile = profiles(command, [function])[0]
    return sum(map(int, re.findall(rf"(?m)^cfn=(?:{ALLOCATORS})\ncalls=(\d+)", profile)))


def sample_command(workloads: Workloads, racks: int) -> Command:
    """Matches the SAMPLE, in its order."""
    parts = [(workloads.same_requests(name, 1, racks), count) for name, count in SAMPLE.items()]
    jobs = workloads.first_jobs(f"sample-{racks}", parts)
    return workloads.match_command(jobs, workloads.cluster("uniform", racks, "jsl"))


def allocation_commands(workloads: Workloads) -> list[Command]:
    """Matches of every stream that reserves nothing."""
    return [sample_command(workloads, 2), *(workloads.churn_command(kind, 2, 300) for kind in CHURNS)]
