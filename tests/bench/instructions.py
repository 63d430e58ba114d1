"""Guards the speed by instruction counts, which do not depend on how busy the machine is.

It fails if a count is over its line in ceilings.txt, if a match takes three times the instructions on a cluster
a hundred times the size, or if a match that reserves nothing allocates memory.
"""
import argparse
import math
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from callgrind import (SAMPLE, allocation_commands, count_allocations, count_instructions, instructions_in, profiles,
                       sample_command)
from queues import FEW, KINDS, schedule_command
from state import one_more_job
from workloads import CHURNS, RESERVING, STREAMS, Command, Workloads, lines_of

CEILINGS = Path(__file__).with_name("ceilings.txt")
HEADER = """\
# The most instructions that `make test-speed` allows: what was counted, and 30% for other compilers and libcs.
# After a change that is meant to move them, run `make speed-ceilings` with the default CC and CFLAGS.
"""
HEADROOM = 1.3
RACKS, JGF_RACKS, CHURN_STEPS = 16, 2, 1000
SLURM_NODES = 10_000
SMALL, LARGE, MOST_GROWTH = 1, 100, 3
TIMELINE_JOBS = 8  # few enough to start at once on either cluster, so that both do the same work

# What `match_s` covers. The idle state is made inside `match`, but is part of the loading.
MATCHING = ("match", "workload_bind", "jslm_state_new", "scheduler_start")
# With `plan_s`: from the text of a jobspec to its R.
TEXT_TO_R = (*MATCHING, "workload_add_file")
LOADING = ("cluster_settle", "jslm_workspace_new", "jslm_state_new")


def counted_commands(workloads: Workloads) -> dict[str, tuple[Command, tuple[str, ...]]]:
    """For each ceiling, a command and the functions that are counted in it."""
    commands = {}
    cluster = workloads.cluster("uniform", RACKS, "rv2")
    for name in STREAMS:
        commands[name] = workloads.match_command(workloads.stream(name, RACKS), cluster, name == RESERVING), TEXT_TO_R
    for kind in CHURNS:
        commands[kind] = workloads.churn_command(kind, RACKS, CHURN_STEPS), ("timed_*",)
    commands["linked-wide"] = workloads.churn_command("linked", 2 * LARGE, CHURN_STEPS), ("timed_*",)
    for kind in KINDS:
        commands[f"queue-{kind}"] = schedule_command(workloads.jsl, workloads.scratch, kind, FEW), ()
    job = workloads.first_jobs("one", [(workloads.stream("one-core", RACKS), 1)])
    for form, racks in (("jgf", JGF_RACKS), ("rv2", RACKS), ("jsl", RACKS)):
        commands[f"load-{form}"] = workloads.match_command(job, workloads.cluster("uniform", racks, form)), LOADING
    commands["load-slurm"] = workloads.match_command(job, workloads.scontrol_text(SLURM_NODES)), LOADING
    commands["state"] = one_more_job(workloads, 2000), ()
    commands["compile"] = workloads.compile_command(), ()
    return commands


def count_each_stream(command: Command) -> dict[str, float]:
    """Instructions for a match and its R, for each stream of the sample. One process saves loading for each."""
    jobs = iter(profiles(command, MATCHING, split_at="jslm_match")[1:])
    return {name: sum(map(instructions_in, islice(jobs, count))) / count for name, count in SAMPLE.items()}


def timeline_command(workloads: Workloads, racks: int) -> Command:
    jobs = workloads.first_jobs(f"in-time-{racks}", [(workloads.stream(RESERVING, SMALL), TIMELINE_JOBS)])
    return workloads.match_command(jobs, workloads.cluster("uniform", racks, "jsl"), reserve=True)


def read_ceilings() -> dict[str, int]:
    rows = [line.split() for line in lines_of(CEILINGS) if line.strip() and not line.startswith("#")]
    return {name: int(ceiling) for name, ceiling in rows}


def write_ceilings(counts: dict[str, int]) -> None:
    def rounded_up(number: float) -> int:
        step = 10 ** max(int(math.log10(number)) - 2, 0)
        return math.ceil(number / step) * step

    rows = [f"{name:12}{rounded_up(count * HEADROOM):>15_}\n" for name, count in counts.items()]
    CEILINGS.write_text(HEADER + "".join(rows))


def check(row: str, passes: bool) -> bool:
    print(row if passes else f"{row}  FAILED")
    return passes


def check_ceilings(counts: dict[str, int]) -> bool:
    ceilings = read_ceilings()
    if ceilings.keys() != counts.keys():
        sys.exit(f"{CEILINGS} must have a line for each of: {' '.join(counts)}")
    print(f"{'instructions':14}{'counted':>15}{'ceiling':>15}")
    return all([check(f"{name:14}{count:15,}{ceilings[name]:15,}{count / ceilings[name]:7.0%}", count <= ceilings[name])
                for name, count in counts.items()])


def check_growth(small: dict[str, float], large: dict[str, float]) -> bool:
    print(f"\n{'a match':14}{f'{SMALL} rack':>15}{f'{LARGE} racks':>15}  under {MOST_GROWTH} times")
    return all([check(f"{name:14}{small[name]:15,.0f}{large[name]:15,.0f}{large[name] / small[name]:7.2f}",
                      large[name] < MOST_GROWTH * small[name]) for name in small])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds jsl and tests/bench/churn")
    parser.add_argument("--rewrite", action="store_true", help="first set the ceilings from what is counted")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        workloads = Workloads(options.build, Path(scratch))
        samples = [(pool.submit(count_each_stream, sample_command(workloads, racks)),
                    pool.submit(count_instructions, timeline_command(workloads, racks), MATCHING))
                   for racks in (SMALL, LARGE)]
        pending = {name: pool.submit(count_instructions, *run) for name, run in counted_commands(workloads).items()}
        allocations = sum(pool.map(lambda each: count_allocations(each, "jslm_match"), allocation_commands(workloads)))
        counts = {name: count.result() for name, count in pending.items()}
        growth = [{**streams.result(), RESERVING: timeline.result() / TIMELINE_JOBS} for streams, timeline in samples]
    if options.rewrite:
        write_ceilings(counts)
    return int(not all([check_ceilings(counts), check_growth(*growth),
                        check(f"\nallocations in matches that reserve nothing: {allocations}", allocations == 0)]))


if __name__ == "__main__":
    sys.exit(main())
