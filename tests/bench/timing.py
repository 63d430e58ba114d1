"""Runs jsl, the churn driver and Fluxion's resource-query, and reads the times that each reports of itself."""
import json
import os
import re
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from workloads import Command, fail, lines_of, words

FLUXION = ("resource-query", "--load-format=jgf", "--match-policy=first", "--match-format=rv1_nosched",
           "--prune-filters=ALL:core,ALL:gpu,ALL:node", "--elapse-time", "--disable-prompt")


@dataclass
class Process:
    output: str
    errors: str
    megabytes: float


@dataclass
class Run:
    """One stream through one matcher."""

    verdicts: list[str]  # allocated, reserved or refused
    match_seconds: list[float]  # of each job; jsl gives only their sum, which is spread evenly
    load_seconds: float
    megabytes: float
    read_seconds: float = 0  # a job's share of reading the stream, where match_seconds leaves that out

    @property
    def mean_match(self) -> float:
        return sum(self.match_seconds) / len(self.match_seconds)

    @property
    def mean(self) -> float:
        """From the text of a jobspec to its R."""
        return self.read_seconds + self.mean_match

    @property
    def placed(self) -> str:
        counts = Counter(self.verdicts)
        return f"{counts['allocated']}+{counts['reserved']}"


def run_process(command: Command, given: str = "", statuses: tuple[int, ...] = (0,)) -> Process:
    # A child of Python starts with Python's peak memory as its own, so GNU time stands between them.
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as output:
        done = subprocess.run(words(["time", "--quiet", "--format=%M", "--output", peak.name, *command]),
                              input=given, stdout=output, stderr=subprocess.PIPE, text=True)
        if done.returncode not in statuses:
            fail(command, done.stderr)
        output.seek(0)
        return Process(output.read(), done.stderr, int(peak.read()) * 1024 / 1e6)


def run_jsl(command: Command, runs: int) -> Run:
    """The median of each figure over several processes."""
    # A job that can never fit makes the status 1.
    processes = [run_process(command, statuses=(0, 1)) for _ in range(runs)]
    for process in processes:
        if '"match_s"' not in process.errors:
            fail(command, process.errors)
    stats = [json.loads(process.errors.splitlines()[-1]) for process in processes]
    load, read, match = (median(each[key] for each in stats) for key in ("load_s", "plan_s", "match_s"))
    statuses = [json.loads(line)["status"] for line in processes[0].output.splitlines()]
    if len(statuses) != stats[0]["jobs"] or not statuses or "undecided" in statuses:
        fail(command, "not every job got a verdict\n" + processes[0].errors)
    verdicts = [status if status in ("allocated", "reserved") else "refused" for status in statuses]
    jobs = len(verdicts)
    return Run(verdicts, [match / jobs] * jobs, load, median(each.megabytes for each in processes), read / jobs)


def run_churn(command: Command, runs: int) -> dict[str, float]:
    """The median of each figure that the driver prints, and of its memory."""
    processes = [run_process(command) for _ in range(runs)]
    reports = [{**json.loads(process.output), "megabytes": process.megabytes} for process in processes]
    return {key: median(report[key] for report in reports) for key in reports[0]}


def jobspec_files(stream: Path, scratch: Path) -> list[Path]:
    """A file for each job, as resource-query wants."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    jobs = lines_of(stream)
    files = {job: folder / f"{number}.json" for number, job in enumerate(dict.fromkeys(jobs))}
    for job, path in files.items():
        path.write_text(job)
    return [files[job] for job in jobs]


def run_fluxion(cluster: Path, requests: list[str]) -> Run:
    command = [*FLUXION, f"--load-file={cluster}"]
    process = run_process(command, "".join(f"{request}\n" for request in [*requests, "quit"]))
    found = re.findall(r"(?m)^INFO: (?:RESOURCES=(\w+)|No matching resources found)$", process.output)
    seconds = [float(text) for text in re.findall(r"(?m)^INFO: ELAPSE=(\S+)$", process.output)]
    load = re.findall(r"(?m)^INFO: Graph Load Time: (\S+)$", process.output)
    # It calls a job that it cannot read unmatched, and says why only here.
    errors = [line for line in process.errors.splitlines() if line and "cancel: ERROR: nonexistent job" not in line]
    if errors or not load or not len(found) == len(seconds) == sum(line.startswith("match") for line in requests):
        fail(command, "\n".join(["it did not answer every request", *errors]))
    return Run([verdict.lower() or "refused" for verdict in found], seconds, float(load[0]), process.megabytes)


def replay_requests(trace: Path, jobspecs: list[Path]) -> list[str]:
    """The churn driver's steps for Fluxion, which numbers its jobs as the trace does.

    A job that jsl refused is cancelled at once, so that Fluxion's other choices cannot fill its cluster further.
    """
    requests = []
    matches = 0
    for step, number in map(str.split, lines_of(trace)):
        if step == "release":
            requests.append(f"cancel {number}")
            continue
        matches += 1
        requests.append(f"match allocate {jobspecs[int(number)]}")
        if step != "allocated":
            requests.append(f"cancel {matches}")
    return requests


def process_seconds(command: Command, runs: int) -> float:
    """The median time from starting a process to its end, with its output discarded."""
    arguments = words(command)
    environment = dict(os.environb)
    discard = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        _, status = os.waitpid(os.posix_spawnp(arguments[0], arguments, environment, file_actions=discard), 0)
        times.append(time.perf_counter() - started)
        if status:
            fail(command, "")
    return median(times)
