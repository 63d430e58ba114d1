"""Runs under `flux python`, in an instance that jsl schedules: soak.py MODULE JOBS SEED

Puts random jobs through it, with cancellations, drains and reloads, and then replays the job manager's journal to see
that no core and no memory was given twice. Prints what happened, as JSON.
"""
import collections
import json
import random
import subprocess
import sys

import flux
import flux.job
from flux.idset import IDset

NODES, CORES, MEBIBYTES = 8, 64, 131072
MODULE, JOBS, SEED = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
handle, chance, counts = flux.Flux(), random.Random(SEED), collections.Counter()


def run(*words):
    subprocess.run(["flux", *words], check=True)


def slot(count, cores, memory):
    parts = [{"type": "core", "count": cores}, {"type": "memory", "count": memory, "unit": "MiB"}]
    return {"type": "slot", "label": "task", "count": count, "with": parts}


def jobspec(seconds, request=None, **shape):
    made = flux.job.JobspecV1.from_command(["true"], **shape)
    made.duration = seconds
    made.setattr("system.exec.test.run_duration", f"{chance.choice([0.001, 0.001, 0.01, 0.1])}s")
    if request:
        tasks = [{"command": ["true"], "slot": "task", "count": {"per_slot": 1}}]
        made.setattr("system.jsl", {"version": 1, "request": {"version": 2, "resources": [request], "tasks": tasks,
                                                              "attributes": {}}})
    return made


def random_jobspec():
    pick = chance.choice
    seconds, nodes = pick([0, 60, 60, 600, 3600]), pick([1] * 12 + [2, 2, 4, NODES])
    return pick([lambda: jobspec(seconds, num_tasks=pick([1, 2, 9]), cores_per_task=pick([1, 2, 3]))] * 4 + [
        lambda: jobspec(seconds, num_tasks=nodes, num_nodes=nodes, exclusive=chance.random() < 0.2),
        lambda: jobspec(seconds, slot(pick([1, 2, 3]), 1, pick([1024, 6144, 40960]))),
        lambda: jobspec(seconds, slot({"min": 1, "max": 5}, 2, 4096))])()


def reload():
    run("module", "remove", "-f", "sched-jsl")
    run("module", "load", MODULE)


def churn():
    """Keeps a few hundred jobs in the queue."""
    ids, drained = [], None
    while len(ids) < JOBS:
        ids += [future.get_id() for future in
                [flux.job.submit_async(handle, random_jobspec(), urgency=chance.choice([16, 16, 16, 10, 20]),
                                       waitable=True) for _ in range(100)]]
        for victim in chance.sample(ids[-200:], 8):
            try:
                if chance.random() < 0.6:
                    flux.job.cancel(handle, victim)
                else:
                    handle.rpc("job-manager.urgency", {"id": int(victim), "urgency": chance.randint(1, 31)}).get()
            except OSError:
                pass  # it has ended
        if chance.random() < 0.15:
            reload()
            counts["reloads"] += 1
        if drained is not None:
            run("resource", "undrain", drained)
        drained = str(chance.randrange(NODES)) if chance.random() < 0.3 and len(ids) < JOBS else None
        if drained is not None:
            run("resource", "drain", drained)
            counts["drains"] += 1
        while len(ids) - counts["ended"] > 300:
            flux.job.wait(handle)
            counts["ended"] += 1
    run("queue", "drain", "--timeout=10m")


def holdings(event):
    """The cores of a job, and its memory by rank."""
    cores = {(rank, core) for part in event.R["execution"]["R_lite"]
             for rank in IDset(part["rank"]) for core in IDset(part["children"]["core"])}
    asked = {"id": int(event.jobid), "keys": ["jsl"], "flags": 0}
    grant = json.loads(handle.rpc("job-info.lookup", asked).get()["jsl"])
    return cores, {rank: amount for ranks, amount in grant.get("memory", {}).items() for rank in IDset(ranks)}


def audit():
    events = []
    journal = flux.job.JournalConsumer(handle, full=True, include_sentinel=True).start()
    while not (event := journal.poll()).is_empty():
        events.append(event)
    held, used, memory = {}, set(), collections.Counter()
    for event in sorted(events, key=lambda each: each.timestamp):
        if event.name == "alloc":
            cores, amounts = held[event.jobid] = holdings(event)
            memory.update(amounts)
            assert not cores & used and all(memory[rank] <= MEBIBYTES for rank in amounts), event
            used |= cores
            counts["granted"] += 1
            counts["with memory"] += bool(amounts)
        elif event.name == "free":
            cores, amounts = held.pop(event.jobid)
            used -= cores
            memory.subtract(amounts)
        elif event.name == "exception":
            counts[event.context["type"]] += 1
    assert not held


churn()
audit()
assert handle.rpc("sched.jsl-plan", {"after": 0}).get()["jobs"] == []
everything = jobspec(60, {"type": "node", "count": NODES, "with": [slot(1, CORES, MEBIBYTES)]})
flux.job.result_async(handle, flux.job.submit(handle, everything)).wait_for(60)
print(json.dumps(counts))
