"""Holds what the tasks of a program reported to what model.py expects. Each function yields the differences."""
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from generator import VARIABLES
from model import NODE_CORES, NODE_GPUS, environment_of, outcomes, tasks_of

INPUT = "first line\n$second\n"


@dataclass
class Report:
    """What report.sh wrote."""
    label: str
    arguments: list
    cwd: str
    stdin: str
    file: str
    env: dict

    @classmethod
    def read(cls, path):
        count, *fields = path.read_bytes().decode(errors="replace").split("\0")
        (_, label, _, *arguments), (cwd, stdin, file, *env) = fields[:int(count)], fields[int(count):]
        return cls(label, arguments, cwd[:-1], stdin, file, dict(entry.split("=", 1) for entry in env if entry))

    def number(self, name):
        text = self.env.get("JSL_" + name, "")
        return int(text) if text.isdigit() else -1


def differ(what, expected, seen):
    if expected != seen:
        yield f"{what}: expected {expected!r}, saw {seen!r}"


def column(reports, name):
    return [report.number(name) for report in reports]


def compare_nodes(system, job, tasks, reports, inside):
    nodes = column(reports, "NODE_RANK")
    hosts = reports[0].env.get("JSL_HOSTS", "").split(",")
    count = job.nodes or len(hosts)
    yield from differ("JSL_NODES", {count}, set(column(reports, "NODES")))
    if job.nodes:
        yield from differ("JSL_NODE_RANK", [task.node for task in tasks], nodes)
    yield from differ("JSL_LOCAL_RANK", [nodes[:rank].count(node) for rank, node in enumerate(nodes)],
                      column(reports, "LOCAL_RANK"))
    if len(hosts) != count or not all(0 <= node < count for node in nodes):
        yield f"JSL_HOSTS: {hosts} does not suit {count} nodes and JSL_NODE_RANK {nodes}"
        return
    yield from differ("JSL_LEADER", hosts[nodes[0]], reports[0].env.get("JSL_LEADER"))
    real = [system.host_of(report.env) for report in reports]
    if any(real) and inside and system.renames_hosts_in_batches:
        yield from differ("first rank on the real host", list(map(nodes.index, nodes)), list(map(real.index, real)))
    elif any(real):
        yield from differ("real host", [hosts[node] for node in nodes], real)
        yield from differ("different hosts", count, len(set(hosts)))


def gpus_seen(system, job, report):
    """A task of a job that has GPUs sees all that are there, unless the variable hides some."""
    text = report.env.get("CUDA_VISIBLE_DEVICES")
    if text is None:
        has_gpus = any(group.holds("gpus") for group in job.groups)
        text = ",".join(map(str, range(system.gpus_of_node(job) if has_gpus else 0)))
    node = system.host_of(report.env) or report.number("NODE_RANK")
    return {(node, gpu) for gpu in text.split(",") if gpu.isdigit()}


def sharers(names, gpus):
    """For each GPU, the names of the tasks that see it."""
    return sorted(sorted(name for name, own in zip(names, gpus) if gpu in own) for gpu in set().union(*gpus))


def is_whole(job):
    return job.groups[0].form in ("whole nodes", "slots around nodes")


def has_known_gpus(system, job):
    """Nothing says whether a whole node comes with GPUs that the job does not name."""
    return not system.pretends(job) and not (is_whole(job) and not job.groups[0].holds("gpus"))


def compare_gpus(system, job, tasks, reports):
    # Where the system chooses the nodes, it chooses which tasks of a kind meet in a slot.
    names = list(range(len(tasks))) if job.nodes else [task.kind.label for task in tasks]
    expected, seen = [task.gpus for task in tasks], [gpus_seen(system, job, report) for report in reports]
    if not job.nodes and job.groups[0].gpus:  # `per node`, so each node that was chosen has its own
        expected = [{(node, gpu) for gpu in gpus} for node, gpus in zip(column(reports, "NODE_RANK"), expected)]
    if is_whole(job):  # it may come with more than were named, but no two tasks share needlessly
        yield from differ("tasks with too few GPUs", [],
                          [rank for rank, own in enumerate(seen) if len(own) < len(expected[rank])])
        yield from differ("tasks that share a GPU", [], [
            (a, b) for a in range(len(seen)) for b in range(a) if seen[a] & seen[b] and not expected[a] & expected[b]])
        return
    counts = [[count for _, count in sorted(zip(names, map(len, gpus)))] for gpus in (expected, seen)]
    yield from (list(differ("GPUs of each task", *counts)) or
                differ("tasks on each GPU", sharers(names, expected), sharers(names, seen)))


def compare_script(system, job, script, reports):
    hosts = [] if system.renames_hosts_in_batches else ["HOSTS", "LEADER"]
    yield from differ("script's hosts", script.number("NODES"), len(script.env.get("JSL_HOSTS", "").split(",")))
    for name in ["RANK", "TASKS", "LOCAL_RANK", "NODE_RANK", "NODES", "CORES", "JOB_ID", *hosts]:
        yield from differ(f"script's JSL_{name}", reports[0].env.get("JSL_" + name), script.env.get("JSL_" + name))
    if not has_known_gpus(system, job):
        return
    seen, most = len(gpus_seen(system, job, script)), job.groups[0].holds("gpus")
    near = [gpus_seen(system, job, report) for report in reports if report.number("NODE_RANK") == 0]
    least = most if script.number("NODES") == 1 or job.nodes else len(set().union(*near))
    if not least <= seen <= min(NODE_GPUS if is_whole(job) else most, system.gpus_of_node(job)):
        yield f"script's GPUs: expected {least} to {most}, saw {seen}"


def compare_surroundings(job, report, env, cwd):
    for name in VARIABLES:
        yield from differ(f"variable {name}", env.get(name), report.env.get(name))
    yield from differ("directory", str(cwd), report.cwd)
    yield from differ("stdin", INPUT if "stdin" in job.streams else "", report.stdin)
    if job.file:
        yield from differ("file", job.file, report.file)


def compare_streams(job, reports, cwd):
    for stream, words in {"stdout": ["out"] if "stderr" in job.streams else ["err", "out"], "stderr": ["err"]}.items():
        if stream in job.streams:
            name = job.streams[stream].replace("{{name}}", job.name)
            job_id = reports[0].env.get("JSL_JOB_ID", "")
            path = cwd / name.replace("{{id}}", job_id)
            if not path.exists():  # where it can, Flux starts an id with another letter
                path = cwd / name.replace("{{id}}", job_id.replace("f", "ƒ", 1))
            lines = path.read_text().splitlines() if path.exists() else [f"no file {path.name}"]
            # A system may add remarks of its own.
            yield from differ(stream, sorted(f"{word} {rank}" for word in words for rank in range(len(reports))),
                              sorted(line for line in lines if line.startswith(("out ", "err ", "no file "))))


def compare_member(system, job, reports, env, cwd, inside):
    tasks = tasks_of(job, 1 if system.pretends(job) else NODE_CORES)
    scripts = [report for report in reports if report.label == "script"]
    reports = sorted((report for report in reports if report.label != "script"), key=lambda one: one.number("RANK"))
    yield from differ("runs of the script", int(job.batch), len(scripts))
    yield from differ("JSL_RANK", list(range(len(tasks))), column(reports, "RANK"))
    if len(reports) != len(tasks):
        return
    yield from differ("JSL_TASKS", {len(tasks)}, set(column(reports, "TASKS")))
    yield from differ("commands", [task.kind.label for task in tasks], [report.label for report in reports])
    yield from differ("JSL_CORES", [task.cores for task in tasks], column(reports, "CORES"))
    for name in ("JSL_HOSTS", "JSL_LEADER", "JSL_JOB_ID"):
        values = {report.env.get(name) for report in reports}
        if len(values) != 1 or not all(values):
            yield f"{name}: expected one value, saw {values}"
    yield from compare_nodes(system, job, tasks, reports, inside or job.batch)
    if has_known_gpus(system, job):
        yield from compare_gpus(system, job, tasks, reports)
    for task, report in zip(tasks, reports):
        yield from differ("arguments", task.kind.arguments, report.arguments)
        yield from compare_surroundings(job, report, {**env, **task.env}, cwd)
    for script in scripts:
        yield from compare_script(system, job, script, reports)
        yield from ("script's " + text for text in compare_surroundings(job, script, env, cwd))
    yield from compare_streams(job, reports, cwd)


def compare_order(job, events):
    """`events` has +NAME and -NAME for each task's start and end."""
    starts = [place for place, event in enumerate(events) if event[0] == "+" and event[1:] in job.members]
    for word, name in job.awaited():
        # A job has started before its task can say so, so that order cannot be seen.
        event = {"ready": "ready " + name, "started": None}.get(word, "-" + name)
        if starts and event in events[starts[0]:]:
            yield f"order: started too early for `after {word}` {name}"
    if job.limit:
        running = Counter()
        for event in events:
            if event[1:] in job.members:
                running[event[1:]] += 1 if event[0] == "+" else -1
            if len(+running) > job.limit:
                yield f"limit: {sorted(+running)} ran at once"


def compare(system, program, folder):
    ends = outcomes(program.jobs)
    events = (folder / "reports/events").read_text().splitlines()

    def compare_jobs(jobs, outer_env, outer_cwd, inside):
        for job in jobs:
            env, cwd = environment_of(job, outer_env), Path(outer_cwd, job.cwd or "")
            yield from (f"{job.name}: {text}" for text in compare_order(job, events))
            yield from compare_jobs(job.jobs, env, cwd, True)
            for name in [] if job.jobs else job.members:
                reports = [Report.read(path) for path in (folder / "reports").glob(name + "@*")]
                found = list(differ("ran", ends[name] != "skipped", bool(reports)))
                if reports and not found:
                    found = compare_member(system, job, reports, env, cwd, inside)
                yield from (f"{name}: {text}" for text in found)

    return list(dict.fromkeys(compare_jobs(program.jobs, system.caller, folder.resolve(), False)))
