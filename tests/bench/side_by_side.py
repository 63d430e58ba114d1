"""Times jsl beside Fluxion and Flux, where those are on PATH, and says which of the targets for speed are met.

It fails if the two matchers place, now or by a reservation, different numbers of a stream's jobs. How many of those
start now may rightly differ: the nodes that earlier jobs got decide which gaps are left. A missed target is only shown.
"""
import argparse
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean, median

from callgrind import allocation_commands, count_allocations
from timing import Run, jobspec_files, process_seconds, replay_requests, run_churn, run_fluxion, run_jsl
from workloads import CHURNS, NODES_PER_RACK, RESERVING, STREAMS, Workloads, output_of, sizes_in

SMALL, LARGE, GROWN = 16, 176, 1760
CHURN_STEPS = 4000
MEAN_REACH, SLOWEST_REACH = 150, 40
FLUX_SUBMIT = ("flux", "submit", "--dry-run", "-N2", "-n8", "-c4", "-t1h", "app")
METHOD = """\
Times are a job's mean over its stream, by each program's own clock, from reading the jobspec's file to having its R.
Of jsl's, `reading` is the part up to the plan. MB is the process's peak resident memory. jsl's figures are the median
of {runs} processes; Fluxion runs each stream once. `placed` is allocated+reserved. Its sum must agree. Its parts need
not, as the nodes that each picks decide which later jobs can start at once."""


def row(name: str, *cells: object) -> None:
    texts = [f"{cell:,.{0 if cell >= 100 else 1 if cell >= 10 else 2}f}" if isinstance(cell, float) else
             "-" if cell is None else str(cell) for cell in cells]
    print(f"{name:16}" + "".join(f"{text:>11}" for text in texts), flush=True)


def mean_of(report: dict[str, float], *tallies: str) -> float | None:
    """Microseconds for one of the churn driver's steps of these kinds."""
    count = sum(report[name] for name in tallies)
    return sum(report[f"{name}_s"] for name in tallies) / count * 1e6 if count else None


@dataclass
class Bench:
    workloads: Workloads
    streams: list[str]
    churns: list[str]
    runs: int
    has_fluxion: bool
    targets: list[tuple[str, str, str, str]] = field(default_factory=list)
    disagreements: list[str] = field(default_factory=list)

    def target(self, measure: str, reach: str, figure: str, met: bool, as_stated: bool = True) -> None:
        """A figure from other sizes or fewer streams than the target names is shown, but not judged."""
        self.targets.append((measure, reach, figure, ("met" if met else "MISSED") if as_stated else "not judged"))

    def unmeasured(self, measure: str, reach: str, why: str) -> None:
        self.targets.append((measure, reach, why, "not measured"))

    def jsl(self, jobs: Path, cluster: Path, stream: str = "") -> Run:
        return run_jsl(self.workloads.match_command(jobs, cluster, stream == RESERVING), self.runs)

    def compare_stream(self, name: str, racks: int, jobs: Path, cluster: Path) -> tuple[Run, Run | None]:
        ours = self.jsl(jobs, cluster, name)
        cells = [len(ours.verdicts), ours.placed, ours.mean * 1e6, ours.read_seconds * 1e6, ours.megabytes]
        if not self.has_fluxion:
            row(name, *cells)
            return ours, None
        verb = "allocate_orelse_reserve" if name == RESERVING else "allocate"
        theirs = run_fluxion(cluster, [f"match {verb} {path}" for path in jobspec_files(jobs, self.workloads.scratch)])
        row(name, *cells, theirs.placed, theirs.mean * 1e6, theirs.megabytes, theirs.mean / ours.mean)
        if ours.verdicts.count("refused") != theirs.verdicts.count("refused"):
            self.disagreements.append(f"{name} at {racks} racks: jsl placed {ours.placed}, Fluxion {theirs.placed}")
        return ours, theirs

    def compare_size(self, racks: int, folder: Path | None) -> None:
        cluster = folder / "cluster.json" if folder else self.workloads.cluster("uniform", racks, "jgf")
        row("", "", "jsl", "", "", "", *["Fluxion"] * self.has_fluxion)
        row("stream", "jobs", "placed", "us", "reading", "MB", *["placed", "us", "MB", "ratio"] * self.has_fluxion)
        pairs = {}
        for name in self.streams:
            jobs = folder / f"{name}.jsonl" if folder else self.workloads.stream(name, racks)
            pairs[name] = self.compare_stream(name, racks, jobs, cluster)
        self.judge_streams(racks, pairs)
        self.compare_loads(racks, cluster, [theirs.load_seconds for _, theirs in pairs.values() if theirs])

    def judge_streams(self, racks: int, pairs: dict[str, tuple[Run, Run | None]]) -> None:
        overall, slowest = (f"{what}, {racks} racks" for what in ("text to R, geometric mean", "the slowest stream"))
        our_mean = geometric_mean(ours.mean for ours, _ in pairs.values()) * 1e6
        ratios = {name: theirs.mean / ours.mean for name, (ours, theirs) in pairs.items() if theirs}
        if not ratios:
            row("geometric mean", "", "", our_mean)
            self.unmeasured(overall, f"{MEAN_REACH} times Fluxion", "no resource-query")
            self.unmeasured(slowest, f"{SLOWEST_REACH} times Fluxion", "no resource-query")
            return
        ratio = geometric_mean(ratios.values())
        row("geometric mean", "", "", our_mean, "", "", "", our_mean * ratio, "", ratio)
        as_stated = len(ratios) == len(STREAMS) and racks in (SMALL, LARGE)
        worst = min(ratios, key=ratios.__getitem__)
        self.target(overall, f"{MEAN_REACH} times Fluxion", f"{ratio:,.0f} times", ratio >= MEAN_REACH, as_stated)
        least = ratios[worst]
        self.target(slowest, f"{SLOWEST_REACH} times Fluxion", f"{least:,.0f} times ({worst})", least >= SLOWEST_REACH,
                    as_stated)

    def compare_loads(self, racks: int, jgf: Path, fluxion_seconds: list[float]) -> None:
        """jsl matches one job after loading, and Fluxion none. Fluxion's time is the median of all its loads."""
        workloads = self.workloads
        job = workloads.first_jobs("one", [(workloads.stream("one-core", racks), 1)])
        clusters = {"JGF": jgf, "Rv2": workloads.built(f"from-jgf-{racks}", jgf, "rv2"),
                    ".jsl": workloads.cluster("uniform", racks, "jsl")}
        loads = {form: self.jsl(job, cluster) for form, cluster in clusters.items()}
        print()
        row("load", "ms", "MB")
        for form, load in loads.items():
            row(f"jsl, {form}", load.load_seconds * 1e3, load.megabytes)
        measure, reach = f"load the JGF, {racks} racks", "10 times faster, 1/20 the memory"
        if self.has_fluxion:
            idle = run_fluxion(jgf, [])
            seconds = median([idle.load_seconds, *fluxion_seconds])
            row("Fluxion, JGF", seconds * 1e3, idle.megabytes)
            faster, smaller = seconds / loads["JGF"].load_seconds, idle.megabytes / loads["JGF"].megabytes
            self.target(measure, reach, f"{faster:.1f} times, 1/{smaller:.0f}", faster >= 10 and smaller >= 20,
                        racks == LARGE)
        else:
            self.unmeasured(measure, reach, "no resource-query")
        for form in ("Rv2", ".jsl"):
            milliseconds, megabytes = loads[form].load_seconds * 1e3, loads[form].megabytes
            self.target(f"load from {form}, {racks} racks", "under 50 ms and 50 MB",
                        f"{milliseconds:.1f} ms, {megabytes:.1f} MB", milliseconds < 50 and megabytes < 50,
                        racks == LARGE)

    def compare_churns(self, racks: int) -> None:
        row("kept 90% full", "placed", "us", "busy", "us", "undecided", "release us", "mean full", "least", "MB")
        for kind in self.churns:
            trace = self.workloads.scratch / "trace"
            report = run_churn([*self.workloads.churn_command(kind, racks, CHURN_STEPS), trace], self.runs)
            row(kind, int(report["allocated"]), mean_of(report, "allocated"), int(report["busy"]),
                mean_of(report, "busy"), int(report["undecided"]), mean_of(report, "released"),
                f"{report['mean_full']:.1%}", f"{report['least_full']:.1%}", report["megabytes"])
            # Fluxion reads no `via`.
            if self.has_fluxion and kind == "mixed":
                self.replay_on_fluxion(kind, racks, trace, int(report["filling"]))

    def replay_on_fluxion(self, kind: str, racks: int, trace: Path, filling: int) -> None:
        """The counts may differ here: each matcher's own choices decide what is free later."""
        jobspecs = jobspec_files(self.workloads.churn_jobs(kind, "v2"), self.workloads.scratch)
        run = run_fluxion(self.workloads.cluster(kind, racks, "jgf"), replay_requests(trace, jobspecs))
        cells: list[object] = []
        matches = list(zip(run.verdicts, run.match_seconds))[filling:]
        for wanted in ("allocated", "refused"):
            times = [time for verdict, time in matches if verdict == wanted]
            cells += [len(times), sum(times) / len(times) * 1e6 if times else None]
        row(f"{kind}, Fluxion", *cells, None, None, None, None, run.megabytes)

    def measure_growth(self, grown: int) -> None:
        workloads, sizes = self.workloads, (SMALL, grown)
        nodes = [f"{racks * NODES_PER_RACK:,}" for racks in sizes]
        print("\n== The same requests on a larger cluster; us a match")
        print("`pinned` names each cluster's last hosts. With room for all of `backfill`, one reserves nothing.")
        row("nodes", *nodes, "growth")

        def stream_time(name: str, racks: int) -> float:
            jobs = workloads.same_requests(name, SMALL, racks)
            return self.jsl(jobs, workloads.cluster("uniform", racks, "jsl"), name).mean_match * 1e6

        def churn_time(kind: str, racks: int) -> float:
            report = run_churn(workloads.churn_command(kind, racks, CHURN_STEPS), self.runs)
            return mean_of(report, "allocated", "busy", "undecided") or 0

        for names, time_of, which in ((self.streams, stream_time, ""), (self.churns, churn_time, ", 90% full")):
            growth = {}
            for name in names:
                small, large = (time_of(name, racks) for racks in sizes)
                growth[name] = large / small
                row(name, small, large, growth[name])
            if growth:
                worst = max(growth, key=growth.__getitem__)
                self.target(f"a match, {nodes[0]} to {nodes[1]} nodes{which}", "grows less than 3 times",
                            f"{growth[worst]:.2f} times ({worst})", growth[worst] < 3,
                            grown == GROWN and names in (list(STREAMS), list(CHURNS)))

    def measure_compile(self) -> None:
        measure, reach = "compile one job, whole process", "100 times flux submit"
        ours = process_seconds(self.workloads.compile_command(), 40 * self.runs) * 1e3
        if not shutil.which("flux"):
            self.unmeasured(measure, reach, f"{ours:.2f} ms; no flux")
            return
        theirs = process_seconds(FLUX_SUBMIT, 3 * self.runs) * 1e3
        self.target(measure, reach, f"{theirs / ours:.0f} times ({ours:.2f}, {theirs:.0f} ms)", theirs / ours >= 100)

    def measure_library(self) -> None:
        program = self.workloads.build / "docs/examples/minimal"
        sections = [line.split() for line in output_of(["size", "-A", program]).splitlines()]
        code = sum(int(section[1]) for section in sections if section and section[0].startswith(".text")) / 1e3
        self.target("the minimal example, code", "90 KB at most", f"{code:.1f} KB", code <= 90)
        allocations = sum(count_allocations(command, "jslm_match") for command in allocation_commands(self.workloads))
        self.target("libjslmatch, allocations in a match", "none", str(allocations), allocations == 0)

    def print_targets(self) -> None:
        rows = [("measure", "target", "figure", ""), *self.targets]
        widths = [max(map(len, column)) for column in zip(*rows)]
        print("\n== Targets")
        for cells in rows:
            print("  ".join(cell.ljust(width) for cell, width in zip(cells, widths)).rstrip())


def read_options() -> tuple[argparse.Namespace, dict[int, Path | None]]:
    """The options, and for each size to run the folder of its inputs, if they are not to be built."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds jsl, and what `make bench` builds")
    parser.add_argument("--inputs", type=Path, help="holds cluster.json and STREAM.jsonl, or such a folder a size")
    parser.add_argument("--racks", type=int, nargs="+", help=f"by default those of --inputs, or {SMALL} and {LARGE}")
    parser.add_argument("--streams", nargs="+", choices=STREAMS + CHURNS, default=STREAMS + CHURNS)
    parser.add_argument("--runs", type=int, default=5, help="how many processes of jsl a median is taken of")
    parser.add_argument("--grown", type=int, default=GROWN, help="racks of the cluster for growth; 0 leaves that out")
    options = parser.parse_args()
    if min(options.runs, options.grown + 1, *options.racks or []) < 1:
        parser.error("--runs and --racks must be above 0, and --grown at least 0")
    if not options.inputs:
        return options, dict.fromkeys(options.racks or (SMALL, LARGE))
    try:
        found = sizes_in(options.inputs)
    except OSError as error:
        parser.error(str(error))
    if not found:
        parser.error(f"there is no cluster.json in {options.inputs}, or in a folder of it")
    if not all(racks in found for racks in options.racks or []):
        parser.error(f"{options.inputs} has inputs only for these numbers of racks: {sorted(found)}")
    return options, {racks: found[racks] for racks in options.racks or sorted(found)}


def main() -> int:
    options, sizes = read_options()
    with tempfile.TemporaryDirectory() as scratch:
        streams, churns = ([name for name in names if name in options.streams] for names in (STREAMS, CHURNS))
        bench = Bench(Workloads(options.build, Path(scratch)), streams, churns, options.runs,
                      has_fluxion=bool(shutil.which("resource-query")))
        print(METHOD.format(runs=options.runs))
        for racks, folder in sizes.items():
            print(f"\n== {racks} racks, {racks * NODES_PER_RACK:,} nodes")
            if streams:
                bench.compare_size(racks, folder)
                print()
            if churns:
                bench.compare_churns(racks)
        if options.grown:
            bench.measure_growth(options.grown)
        bench.measure_compile()
        bench.measure_library()
    bench.print_targets()
    for disagreement in bench.disagreements:
        print(f"FAILED: {disagreement}", file=sys.stderr)
    return int(bool(bench.disagreements))


if __name__ == "__main__":
    sys.exit(main())
