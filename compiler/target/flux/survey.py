"""Prints one JSON object that describes this Flux instance, through requests that any user may make.

With the argument `jobs`, it also has what each running job holds. jsl runs it for `--cluster live`.
If the scheduler is jsl's own, it has that one's cluster as `rv2`, and its `plan` in place of the jobs.
"""
import collections
import contextlib
import errno
import functools
import json
import pwd
import sys
from typing import Any, Dict, List, Optional, Set, Tuple

import flux
import flux.constants
import flux.idset
import flux.job
import flux.kvs

Object = Dict[str, Any]
Held = Dict[int, Dict[str, Set[int]]]  # by rank, the ids of each type


def members(idset: str) -> Set[int]:
    return set(flux.idset.IDset(idset))


def encoded(ids: Set[int]) -> str:
    return str(flux.idset.IDset(",".join(map(str, sorted(ids)))))


def held_by(resources: Object) -> Held:
    return {rank: {kind: members(ids) for kind, ids in entry["children"].items()}
            for entry in resources["execution"]["R_lite"] for rank in members(entry["rank"])}


def portions(held: Held) -> List[Object]:
    return [{"rank": rank, **{kind: encoded(ids) for kind, ids in children.items()}}
            for rank, children in sorted(held.items())]


@functools.lru_cache(maxsize=None)
def user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def whole_inventory(handle: flux.Flux, status: Object) -> Any:
    """Only the instance's owner may read the copy of R that has the scheduler's own graph."""
    with contextlib.suppress(OSError):
        return flux.kvs.get(handle, "resource.R")
    return status["R"]


def own_resources(handle: flux.Flux, jobs: List[Object]) -> Dict[int, Held]:
    """Of the jobs that share a host, those whose R this user may read. The requests go out together."""
    tenants = collections.Counter(rank for job in jobs for rank in job["ranks"])
    asked = {job["id"]: handle.rpc("job-info.lookup", {"id": job["id"], "keys": ["R"], "flags": 0})
             for job in jobs if any(tenants[rank] > 1 for rank in job["ranks"])}
    known = {}
    for jobid, answer in asked.items():
        with contextlib.suppress(OSError):
            known[jobid] = held_by(json.loads(answer.get()["R"]))
    return known


def running_jobs(handle: flux.Flux, allocated: Held) -> Tuple[List[Object], Held]:
    """Returns them, and what none accounts for. A job whose R is private gets all that may be its own."""
    listed = flux.job.job_list(handle, max_entries=0, attrs=["userid", "t_run", "expiration", "ranks"],
                               userid=flux.constants.FLUX_USERID_UNKNOWN,
                               states=flux.constants.FLUX_JOB_STATE_RUNNING).get_jobs()
    jobs: List[Object] = [{**job, "ranks": members(job["ranks"])} for job in listed if job.get("ranks")]
    known = own_resources(handle, jobs)
    for held in known.values():
        for rank in held.keys() & allocated.keys():
            for kind, ids in allocated[rank].items():
                ids -= held[rank].get(kind, set())
    private = {job["id"]: {rank: allocated[rank] for rank in job["ranks"] if rank in allocated}
               for job in jobs if job["id"] not in known}
    explained = {rank for held in private.values() for rank in held}
    return ([{"id": flux.job.JobID(job["id"]).f58, "user": user_name(job["userid"]),
              "start": int(job.get("t_run", 0)), "end": -int(-job.get("expiration", 0) // 1),
              "holds": portions(known[job["id"]] if job["id"] in known else private[job["id"]])}
             for job in jobs],
            {rank: held for rank, held in allocated.items() if rank not in explained and any(held.values())})


def scheduled_cluster(handle: flux.Flux) -> Optional[str]:
    """As Rv2, with what is down, but no queues. None under another scheduler, which may answer a guest with EPERM."""
    try:
        answer = handle.rpc("sched.jsl-cluster", {}).get()
    except OSError as error:
        if error.errno in (errno.ENOSYS, errno.EPERM):
            return None
        raise
    first, *later = (json.loads(line) for line in answer["rv2"].split("\n") if line)
    first["down"] = answer.get("down", "")
    return "".join(json.dumps(item) + "\n" for item in [first, *later] if item["type"] != "queue")


def whole_plan(handle: flux.Flux) -> Object:
    """Its pages as one. If their digests differ it has none, as its allocations are then for several clusters."""
    page: Object = handle.rpc("sched.jsl-plan", {"after": 0}).get()
    plan = {"digest": page["digest"], "reservations": page.get("reservations", []), "jobs": page["jobs"]}
    while "next" in page:
        page = handle.rpc("sched.jsl-plan", {"after": page["next"]}).get()
        plan["jobs"] += page["jobs"]
        if page["digest"] != plan["digest"]:
            plan["digest"] = None
    for job in plan["jobs"]:
        job["id"] = flux.job.JobID(job["id"]).f58
        job["user"] = user_name(job["userid"]) if "userid" in job else None
    return plan


def stopped_queues(handle: flux.Flux, config: Object) -> List[str]:
    """Those that start no jobs, or take none. The one of an instance without queues is nameless."""
    asked = {name: handle.rpc("job-manager.queue-status", {"name": name} if name else {})
             for name in config.get("queues") or [""]}
    return [name for name, answer in asked.items() if not (answer.get()["start"] and answer.get()["enable"])]


def survey(with_jobs: bool) -> Object:
    handle = flux.Flux()
    asked = [handle.rpc(topic, nodeid=0) for topic in ("resource.status", "resource.sched-status", "config.get")]
    status, scheduled, config = (answer.get() for answer in asked)
    # What the instance does leave out, whatever its configuration says by now.
    config["resource"] = {"exclude": status["exclude"]} if status["exclude"] else {}
    config["stopped-queues"] = stopped_queues(handle, config)
    rv2 = scheduled_cluster(handle)
    if rv2:
        return {"R": status["R"], "config": config, "rv2": rv2, **({"plan": whole_plan(handle)} if with_jobs else {})}
    answer = {"R": whole_inventory(handle, status), "config": config,
              "down": encoded(set(held_by(scheduled["down"])) | members(status["offline"]))}
    if with_jobs:
        if not any("sched" in module["services"] for module in handle.rpc("module.list", nodeid=0).get()["mods"]):
            sys.exit("no scheduler is loaded in this Flux instance, so no job can start")
        answer["jobs"], unexplained = running_jobs(handle, held_by(scheduled["allocated"]))
        answer["unexplained"] = portions(unexplained)
    return answer


if __name__ == "__main__":
    try:
        print(json.dumps(survey(sys.argv[1:] == ["jobs"])))
    except OSError as error:
        sys.exit(error.strerror or str(error))
