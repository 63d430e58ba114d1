"""`jsl status` of a finished run of 100,000 jobs: the whole process, and how often it calls a scheduler."""
import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from state import seconds_of
from workloads import Command, fail, output_of, words

JOBS, ONE_FAILURE_IN, TARGET_SECONDS = 100_000, 1000, 1
PROGRAM = f"job first {{ run false }}\njob member for i in 1..{JOBS - 1} {{ after first; run ./work \\(i) }}\n"


def count_calls(scratch: Path) -> Path:
    """Puts mocks of the schedulers' commands first on PATH, and gives the file where each call leaves a line."""
    folder = scratch / "bin"
    folder.mkdir()
    for name in "squeue", "sacct", "scontrol", "flux":
        (folder / name).write_text('#!/bin/sh\necho "$0" >> "${0%/*}/calls"\n')
        (folder / name).chmod(0o755)
    os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"
    (folder / "calls").touch()
    return folder / "calls"


def record_a_run(jsl: Path, program: Path, scratch: Path) -> None:
    """The first job fails, so the record is made at once. It then gets the lines of a run in which all ran."""
    subprocess.run(words([jsl, "run", program]), capture_output=True)
    [author] = scratch.rglob("author.jsonl")
    lines: list[dict] = [{"phase": "released"}]
    for number, name in enumerate(["first", *(f"member.{i}" for i in range(1, JOBS))], 1):
        running = {"job": name, "id": f"123456-{number}", "state": "running", "attempt": 1}
        ending = {"state": "succeeded"} if number % ONE_FAILURE_IN else {"state": "failed", "exit": 3}
        lines += [running, {**running, "log": f"{author.parent}/logs/{name}.log"}, {"job": name, "attempt": 1, **ending}]
    author.write_text("".join(json.dumps(line) + "\n" for line in lines))


def measure_status(jsl: Path, scratch: Path, runs: int) -> None:
    program = scratch / "sweep.jsl"
    program.write_text(PROGRAM)
    calls = count_calls(scratch)
    record_a_run(jsl, program, scratch)
    status: Command = [jsl, "status", program]
    heading, failures = output_of(status).splitlines()[0], JOBS // ONE_FAILURE_IN
    if not heading.replace(",", "").endswith(f"{JOBS - failures} succeeded {failures} failed"):
        fail(status, heading)
    print(f"\na finished run of {JOBS:,} jobs; medians of {runs}; the target is {TARGET_SECONDS} s")
    for flags in [], ["--json"]:
        calls.write_text("")
        clock, cpu = map(median, zip(*(seconds_of([*status, *flags]) for _ in range(runs))))
        print(f"  {' '.join(['jsl status', *flags]):18} {clock:.2f} s, with {cpu:.2f} s of CPU, "
              f"and {len(calls.read_text().splitlines()) / runs:g} calls of a scheduler")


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
