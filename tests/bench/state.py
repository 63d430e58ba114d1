"""One more job in a state of many ended bookings: the whole process, with its write and its sync."""
import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from workloads import Command, Workloads, fail, output_of, words

BOOKINGS, TARGET_SECONDS = 100_000, 0.5
CLUSTER = "cluster site { node 64 { core 16; memory 64GiB } }"
JOB = 'job one { slot { core 1; memory 1GiB }; duration 1m; bank "physics"; run ./one }'


def one_more_job(workloads: Workloads, bookings: int) -> Command:
    """Makes the state, and gives a command that adds a job to it. Its last word is the state."""
    folder = Path(tempfile.mkdtemp(dir=workloads.scratch))
    program = folder / "one.jsl"
    program.write_text(f"{CLUSTER}\n{JOB}\n")
    match: Command = [workloads.jsl, "match", program, "--json", "--user", "alice"]
    state: Command = ["--state", folder / "state.json"]
    output_of([*match, "--now", "2027-01-01T00:00Z", "--reserve", "--repeat", bookings, *state])
    return [*match, "--now", "2028-01-01T00:00Z", *state]


def seconds_of(command: Command) -> tuple[float, float]:
    """By the clock, and of CPU."""
    arguments = words(command)
    with tempfile.TemporaryFile("w+") as errors:
        streams = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0), (os.POSIX_SPAWN_DUP2, errors.fileno(), 2)]
        started = time.perf_counter()
        _, status, usage = os.wait4(os.posix_spawn(arguments[0], arguments, os.environ, file_actions=streams), 0)
        seconds = time.perf_counter() - started
        if status:
            errors.seek(0)
            fail(command, errors.read())
    return seconds, usage.ru_utime + usage.ru_stime


def measure_state(workloads: Workloads, runs: int) -> None:
    command = one_more_job(workloads, BOOKINGS)
    state = Path(str(command[-1]))
    clock, cpu = map(median, zip(*(seconds_of(command) for _ in range(runs))))
    print(f"\none more job in a state of {BOOKINGS:,} ended bookings ({state.stat().st_size / 1e6:.0f} MB): "
          f"{clock:.2f} s, with {cpu:.2f} s of CPU; the target is {TARGET_SECONDS} s")
    shutil.rmtree(state.parent)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds jsl")
    parser.add_argument("--runs", type=int, default=5, help="how many processes a median is taken of")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure_state(Workloads(options.build, Path(scratch)), options.runs)


if __name__ == "__main__":
    main()
