"""`jsl status` of 100,000 jobs: the whole process, and how often it calls a stand-in for Slurm."""
import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median
from typing import Callable, Iterable

from state import seconds_of
from workloads import Command, fail, output_of, words

JOBS, ONE_FAILURE_IN, ARRAY_SIZE, TARGET_SECONDS = 100_000, 1000, 1000, 1
PROGRAM = f"job first {{ run false }}\njob member for i in 1..{JOBS - 1} {{ after first; run ./work \\(i) }}\n"
NAMES = ["first", *(f"member.{i}" for i in range(1, JOBS))]
SLURM_IDS = [f"{7000 + number // ARRAY_SIZE}_{number % ARRAY_SIZE}" for number in range(JOBS)]
FAILS = [number % ONE_FAILURE_IN == 1 for number in range(JOBS)]
MARK = "jsl-0123456789"
SCRIPT = f"/tmp/{MARK}/member.sbatch"


def mock_slurm(folder: Path) -> None:
    """Each command leaves a line in `calls`, and prints NAME.answer."""
    folder.mkdir()
    for name in "squeue", "sacct", "scontrol":
        (folder / name).write_text('#!/bin/sh\necho >> "${0%/*}/calls"\nexec cat "$0.answer"\n')
        (folder / name).chmod(0o755)
    os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"


def write_lines(path: Path, lines: Iterable[dict]) -> None:
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def own_words() -> Iterable[dict]:
    for name, fails in zip(NAMES, FAILS):
        yield {"job": name, "state": "running", "attempt": 1}
        yield {"job": name, "attempt": 1, **({"state": "failed", "exit": 3} if fails else {"state": "succeeded"})}


def submitted(record: Path, system: str, said: Iterable[dict] = ()) -> None:
    header = record / "record.json"
    header.write_text(json.dumps({**json.loads(header.read_text()), "system": system}))
    ids = ({"job": name, "id": id_, "log": f"slurm-{id_}.out"} for name, id_ in zip(NAMES, SLURM_IDS))
    write_lines(record / "author.jsonl", [{"note": "mark", "value": MARK}, {"note": "cluster", "value": "site"},
                                          *ids, {"phase": "released"}, *said])


def run_here(record: Path, _mocks: Path) -> None:
    submitted(record, "run", own_words())


def on_slurm(record: Path, _mocks: Path) -> None:
    submitted(record, "slurm")
    write_lines(record / "witness/node.jsonl", own_words())


def in_the_queue(record: Path, mocks: Path) -> None:
    on_slurm(record, mocks)
    (mocks / "squeue.answer").write_text("".join(
        f"{id_}|{'FAILED|0|768' if fails else 'COMPLETED|0|0'}|1|n1|1|None|{SCRIPT}\n"
        for id_, fails in zip(SLURM_IDS, FAILS)))


def in_accounting(record: Path, mocks: Path) -> None:
    on_slurm(record, mocks)
    (mocks / "sacct.answer").write_text("".join(
        f"{id_}|{'FAILED|3:0' if fails else 'COMPLETED|0:0'}|n1|sbatch --parsable --hold {SCRIPT}\n"
        for id_, fails in zip(SLURM_IDS, FAILS)))


CASES: dict[str, Callable[[Path, Path], None]] = {
    "run here": run_here, "Slurm knows them": in_the_queue, "only sacct does": in_accounting,
    "Slurm has forgotten": on_slurm}


def first_look(record: Path, status: Command) -> tuple[float, float]:
    """A later one would read what this one saves, and ask nothing."""
    for seen in record.glob("seen-*"):
        seen.unlink()
    return seconds_of(status)


def measure_status(jsl: Path, scratch: Path, runs: int) -> None:
    program, mocks = scratch / "sweep.jsl", scratch / "bin"
    program.write_text(PROGRAM)
    mock_slurm(mocks)
    # The first job fails, so a record is made at once. Each case then gives it the lines of a run in which all ran.
    subprocess.run(words([jsl, "run", program]), capture_output=True)
    [record] = scratch.glob("jsl/programs/*/1")
    status: Command = [jsl, "status", program]
    print(f"\njsl status of {JOBS:,} jobs that have ended; medians of {runs}; the target is {TARGET_SECONDS} s")
    for name, prepare in CASES.items():
        for file in "squeue.answer", "sacct.answer", "calls":
            (mocks / file).write_text("")
        (mocks / "scontrol.answer").write_text("ClusterName = site\n")
        prepare(record, mocks)
        plain, as_json = (median(first_look(record, [*status, *flags])[0] for _ in range(runs))
                          for flags in ([], ["--json"]))
        calls = len((mocks / "calls").read_text()) / (2 * runs)
        heading = output_of(status).splitlines()[0]
        if not heading.replace(",", "").endswith(f"{JOBS - sum(FAILS)} succeeded {sum(FAILS)} failed"):
            fail(status, heading)
        print(f"  {name:20} {plain:.2f} s; with --json {as_json:.2f} s; {calls:g} calls")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jsl", type=Path)
    parser.add_argument("--runs", type=int, default=5, help="how many processes a median is taken of")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_STATE_HOME"] = scratch
        measure_status(options.jsl.resolve(), Path(scratch), options.runs)


if __name__ == "__main__":
    main()
