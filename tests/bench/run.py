"""`jsl run` of 1,000 trivial jobs, with its record, beside `make -j` running the same command as often."""
import argparse
import json
import os
import shutil
import tempfile
from pathlib import Path
from statistics import median

from state import seconds_of
from workloads import Command, fail, output_of

JOBS, COMMAND, TARGET_RATIO = 1000, "/bin/true", 2


def jobs_at_once(jsl: Path, scratch: Path) -> int:
    """As many as `jsl run` finds cores for."""
    program = scratch / "cores.jsl"
    program.write_text("job cores { slot 1.. { core }; run echo }\n")
    return len(output_of([jsl, "run", program]).splitlines())


def check_record(jsl: Path, program: Path) -> None:
    command: Command = [jsl, "status", program, "--json"]
    if [json.loads(line)["state"] for line in output_of(command).splitlines()] != ["succeeded"] * JOBS:
        fail(command, "the record does not have every job's success")


def measure_run(jsl: Path, scratch: Path, runs: int) -> None:
    program, makefile = scratch / "trivial.jsl", scratch / "Makefile"
    program.write_text(f"job trivial for i in 1..{JOBS} {{ run {COMMAND} }}\n")
    targets = " ".join(f"t{number}" for number in range(JOBS))
    makefile.write_text(f".PHONY: all {targets}\nall: {targets}\n{targets}:\n\t@{COMMAND}\n")
    width = jobs_at_once(jsl, scratch)
    make: Command = [shutil.which("make") or "make", f"-j{width}", "-f", makefile]
    # In turns, so that a change in the machine's load falls on both.
    pairs = [(seconds_of(make), seconds_of([jsl, "run", program])) for _ in range(runs)]
    check_record(jsl, program)
    print(f"\n{JOBS:,} jobs of {COMMAND}, {width} at once; medians of {runs}; the target is {TARGET_RATIO} times")
    for index, kind in enumerate(("by the clock", "of CPU")):
        theirs, ours = (median(pair[side][index] for pair in pairs) for side in (0, 1))
        ratio = median(pair[1][index] / pair[0][index] for pair in pairs)
        print(f"  {kind:12}  make {theirs:.2f} s  jsl {ours:.2f} s  {ratio:.2f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jsl", type=Path)
    parser.add_argument("--runs", type=int, default=9, help="how many processes a median is taken of")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_STATE_HOME"] = scratch
        for name in "MAKEFLAGS", "MFLAGS", "MAKELEVEL":  # of the make that started us
            os.environ.pop(name, None)
        measure_run(options.jsl.resolve(), Path(scratch), options.runs)


if __name__ == "__main__":
    main()
