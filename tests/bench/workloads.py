"""The benchmarks' clusters and streams of jobs, as files: built from inputs/, or found in a folder."""
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "inputs"
ONE_JOB = SOURCES / "one-job.jsl"
NODES_PER_RACK = 64
RESERVING = "backfill"
STREAMS = ("one-core", "whole-nodes", "gpu-socket", "property", "pinned", "never", "varied", RESERVING)
CHURNS = ("mixed", "linked")

Command = Sequence[str | Path | int]


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def fail(command: Command, errors: str) -> None:
    sys.exit(f"failed: {' '.join(words(command))}\n{errors[-2000:]}")


def output_of(command: Command) -> str:
    done = subprocess.run(words(command), capture_output=True, text=True)
    if done.returncode:
        fail(command, done.stderr)
    return done.stdout


def lines_of(path: Path) -> list[str]:
    return path.read_text().splitlines(keepends=True)


def sizes_in(folder: Path) -> dict[int, Path]:
    """The folders at or just beneath `folder` that hold one size's inputs, by their number of racks."""
    clusters = [*folder.glob("cluster.json"), *folder.glob("*/cluster.json")]
    # whole-nodes fills the cluster with jobs of 16 nodes.
    return {len(lines_of(path.with_name("whole-nodes.jsonl"))) * 16 // NODES_PER_RACK: path.parent for path in clusters}


@dataclass
class Workloads:
    """Builds each file once, in `scratch`."""

    build: Path
    scratch: Path

    @property
    def jsl(self) -> Path:
        return self.build / "jsl"

    def built(self, name: str, source: Path, target: str, *flags: str) -> Path:
        path = self.scratch / f"{name}.{target}"
        if not path.exists():
            output_of([self.jsl, "build", source, "--to", target, *flags, "-o", path])
        return path

    def cluster(self, kind: str, racks: int, form: str) -> Path:
        # The size goes into a copy, because `jsl match` would offer a -D to the jobs' files too.
        source = self.scratch / f"{kind}-{racks}.jsl"
        if not source.exists():
            text = (SOURCES / f"{kind}-cluster.jsl").read_text()
            source.write_text(re.sub(r"(?m)^param racks = \d+$", f"param racks = {racks}", text))
        return source if form == "jsl" else self.built(source.stem, source, form)

    def scontrol_text(self, nodes: int) -> Path:
        """What `scontrol --oneliner` prints of so many nodes and of their partitions."""
        node, partition = lines_of(SOURCES / "scontrol.txt")
        path = self.scratch / f"scontrol-{nodes}.txt"
        path.write_text("".join([*(node.format(number=i, gpus=i % 4 * 2) for i in range(nodes)),
                                 *(partition.format(first=i, last=nodes - 1, default="NO" if i else "YES")
                                   for i in range(10))]))
        return path

    def stream(self, name: str, racks: int) -> Path:
        """Jobspecs, one a line."""
        return self.built(f"{name}-{racks}", SOURCES / "uniform-jobs.jsl", "v2", "--job", name, "-D", f"racks={racks}")

    def same_requests(self, name: str, written_for: int, racks: int) -> Path:
        """A small cluster's stream for one of `racks`. Only `pinned` changes: it always names the last hosts."""
        return self.stream(name, racks if name == "pinned" else written_for)

    def churn_jobs(self, kind: str, target: str) -> Path:
        return self.built(f"{kind}-jobs", SOURCES / f"{kind}-jobs.jsl", target)

    def churn_command(self, kind: str, racks: int, steps: int) -> Command:
        driver = self.build / "tests/bench/churn"
        return [driver, self.cluster(kind, racks, "rv2"), self.churn_jobs(kind, "plan"), steps]

    def match_command(self, jobs: Path, cluster: Path, reserve: bool = False) -> Command:
        return [self.jsl, "match", jobs, "--cluster", cluster, "--json", "--stats", *["--reserve"] * reserve]

    def compile_command(self) -> Command:
        return [self.jsl, "build", ONE_JOB, "--to", "v1"]

    def first_jobs(self, name: str, parts: Sequence[tuple[Path, int]]) -> Path:
        """One stream made of so many jobs from the start of each of several."""
        path = self.scratch / f"{name}.v2"
        path.write_text("".join(line for stream, count in parts for line in lines_of(stream)[:count]))
        return path
