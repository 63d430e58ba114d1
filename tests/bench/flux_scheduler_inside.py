"""The part of flux_scheduler.py that runs in the instance: flux_scheduler_inside.py WORK MODULE..."""
import json
import random
import select
import subprocess
import sys
import time
from typing import Any, Callable

import flux
import flux.job

handle, chance = flux.Flux(), random.Random(18)


def run(*words: str) -> None:
    subprocess.run(["flux", *words], check=True, stdout=subprocess.DEVNULL)


def jobspec(limit: int, runs: float, tasks: int, nodes: int = 0, cores: int = 1) -> str:
    made = flux.job.JobspecV1.from_command(["true"], num_tasks=tasks, num_nodes=nodes or None, cores_per_task=cores,
                                           exclusive=bool(nodes))
    made.duration = limit
    made.setattr("system.exec.test.run_duration", f"{runs}s")
    return str(made.dumps())


def mixed(runs: float) -> str:
    limit, nodes = chance.choice([600, 1800, 3600, 14400, 86400]), 1 << chance.randrange(9)
    return chance.choice([jobspec(limit, runs, nodes, nodes), jobspec(limit, runs, nodes, cores=4)])


def submit(count: int, make: Callable[[], str]) -> list[int]:
    ids: list[int] = []
    while len(ids) < count:
        ids += [int(each.get_id()) for each in [flux.job.submit_async(handle, make()) for _ in range(100)]]
    return ids


def cpu_seconds() -> float:
    usages = [handle.rpc(f"{module}.rusage", {"who": "thread"}).get() for module in sys.argv[2:]]
    return float(sum(usage["utime"] + usage["stime"] for usage in usages))


def cpu_for_each(count: int, make: Callable[[], str]) -> dict[str, float]:
    """From the start of the queue until it is empty."""
    run("queue", "stop")
    submit(count, make)
    before = cpu_seconds()
    run("queue", "start")
    run("queue", "drain")
    spent = cpu_seconds() - before
    assert handle.rpc("job-list.job-stats", {}).get()["successful"] >= count - 100  # the list lags a little
    return {"ms": spent * 1000 / count}


def longest_ping() -> dict[str, float]:
    """Asks the scheduler's thread for its CPU time each 5 ms, until standard input ends.

    An answer waits for all that the scheduler is doing, so no message cost more than was spent between two answers.
    """
    wait, cpu, spent = 0.0, 0.0, cpu_seconds()
    print("ready", flush=True)
    while not select.select([sys.stdin], [], [], 0.005)[0]:
        sent, before, spent = time.monotonic(), spent, cpu_seconds()
        wait, cpu = max(wait, time.monotonic() - sent), max(cpu, spent - before)
    return {"wait": wait * 1000, "cpu": cpu * 1000}


def longest_steps() -> dict[str, Any]:
    """Each event is followed by two seconds of whatever it sets off."""
    ids: list[int] = []
    request = {"version": 2, "attributes": {"system": {"duration": 3600}},
               "resources": [{"type": "slot", "label": "r", "count": 500, "with": [{"type": "node", "count": 1}]}],
               "tasks": [{"command": ["true"], "slot": "r", "count": {"per_slot": 1}}]}

    def list_plan() -> None:
        page = {"next": 0}
        while "next" in page:
            page = handle.rpc("sched.jsl-plan", {"after": page["next"]}).get()

    def reorder() -> None:
        for each in [handle.rpc("job-manager.urgency", {"id": job, "urgency": 20}) for job in ids[-5000::50]]:
            each.get()

    events: dict[str, Callable[[], Any]] = {
        "submitting them": lambda: ids.extend(submit(10200, lambda: mixed(3600))),
        "jobs end": lambda: [flux.job.cancel(handle, job) for job in ids[:20]],
        "priorities change": reorder,
        "hosts go down": lambda: handle.rpc("resource.monitor-force-down", {"ranks": "900-999"}).get(),
        "a reservation is made": lambda: handle.rpc("sched.jsl-reserve", {
            "name": "r", "request": request, "not_before": time.time(), "by_shape": True}).get(),
        "the plan is listed": list_plan,
        "the cluster is listed": lambda: handle.rpc("sched.jsl-cluster", {}).get(),
        "the queue is stopped": lambda: run("queue", "stop")}
    longest = {}
    for name, event in events.items():
        command = [sys.executable, "-B", __file__, "ping", *sys.argv[2:]]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as pinger:
            assert pinger.stdout and pinger.stdout.readline()
            event()
            time.sleep(2)
            longest[name] = json.loads(pinger.communicate()[0])
        assert handle.rpc("job-list.job-stats", {}).get()["job_states"]["sched"] >= 10000
    run("cancel", "--all")
    return longest


WORKS: dict[str, Callable[[], dict[str, Any]]] = {
    "one-core": lambda: cpu_for_each(2000, lambda: jobspec(60, 0.001, 1)),
    "whole-nodes": lambda: cpu_for_each(500, lambda: jobspec(60, 0.001, 16, 16)),
    "mixed": lambda: cpu_for_each(500, lambda: mixed(chance.choice([0.001, 0.1, 0.3]))),
    "waiting": longest_steps,
    "ping": longest_ping}
print(json.dumps(WORKS[sys.argv[1]]()))
