"""Times the refusal of input past each limit, and the growth of time and memory below the limits.

Usage: limits.py JSL [PATTERN], which picks the rows whose names match.
"""
import re
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from growth import DIMENSIONS, Dimension
from oversized import OVERSIZED, Oversized, cap_memory

GIVE_UP_SECONDS = 5
SLOW_REFUSAL_SECONDS, STEEP_GROWTH = 1, 20


@dataclass
class Cost:
    seconds: float
    megabytes: float
    status: int
    errors: str

    @property
    def failure(self) -> str:
        return f"status {self.status}: {self.errors!r:.200}"


def bound() -> None:
    cap_memory()
    resource.setrlimit(resource.RLIMIT_CPU, (GIVE_UP_SECONDS, GIVE_UP_SECONDS))


def measure(jsl: str, case: Oversized) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        case.write(Path(folder))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        # A child of Python starts with Python's peak memory as its own, so GNU time stands between them.
        done = subprocess.run(["time", "--quiet", "--format=%M", "--output=peak", jsl, *case.command.split()],
                              cwd=folder, preexec_fn=bound, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return Cost(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
                    int(Path(folder, "peak").read_text()) * 1024 / 1e6, done.returncode, done.stderr.decode())


def show_refusal(jsl: str, name: str, case: Oversized) -> bool:
    cost = measure(jsl, case)
    refused = cost.status == 1 and bool(re.search(case.limit, cost.errors))
    remark = "slow" * (cost.seconds > SLOW_REFUSAL_SECONDS) if refused else cost.failure
    print(f"{name:32}{cost.seconds:7.3f} s {cost.megabytes:5.0f} MB  {remark}", flush=True)
    return refused


def show_growth(jsl: str, name: str, dimension: Dimension) -> bool:
    small, large = (measure(jsl, Oversized("", lambda: dimension.text(size), dimension.command))
                    for size in (dimension.size // 10, dimension.size))
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    ran = small.status == large.status == dimension.status
    remark = "steep" * (max(time, memory) > STEEP_GROWTH) if ran else large.failure
    print(f"{name:32}{dimension.size:8,}{large.seconds:7.3f} s {time:5.1f}x {large.megabytes:5.0f} MB {memory:5.1f}x  "
          f"{remark}", flush=True)
    return ran


def main(binary: str, pattern: str = "") -> int:
    jsl = str(Path(binary).resolve())
    print("Refusals under a cap of 1 GB: CPU time and peak memory")
    results = [show_refusal(jsl, name, case) for name, case in OVERSIZED.items() if re.search(pattern, name)]
    print("\nGrowth: the size, then CPU time and peak memory, each also against a tenth of that size")
    results += [show_growth(jsl, name, each) for name, each in DIMENSIONS.items() if re.search(pattern, name)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
