"""Finds what a Flux instance would have against a job, without submitting it."""
import errno
import json
import threading
from typing import Any, Callable, Dict, Iterator, List, NamedTuple, Optional

import flux
import flux.job
import flux.job.frobnicator
import flux.util

from flux_driver import Job
from flux_launch import Object

# What a job does, where it logs and what it waits for make no request differ.
NOT_ASKED = ("environment", "files", "cwd", "shell", "job", "dependencies", "jsl", "batch")
NO_SERVICE = (errno.ENOSYS, errno.EPERM)
NO_ANSWER = (errno.ECONNRESET, errno.EHOSTUNREACH, errno.EPIPE, errno.ETIMEDOUT)


class Objection(NamedTuple):
    refusal: str
    for_now: bool = False


def within(seconds: float, function: Callable[..., Any], *arguments: Any) -> Any:
    """Flux's calls have no time limit, and no signal ends them."""
    outcome: Dict[str, Any] = {}

    def call() -> None:
        try:
            outcome["value"] = function(*arguments)
        except Exception as error:
            outcome["error"] = error

    thread = threading.Thread(target=call, daemon=True)
    thread.start()
    thread.join(seconds)
    if thread.is_alive():
        raise TimeoutError(errno.ETIMEDOUT, f"no answer in {seconds} s")
    if "error" in outcome:
        raise outcome["error"]
    return outcome["value"]


def request_of(job: Job, reservations: Object) -> str:
    system = {key: value for key, value in job.system.items() if key not in NOT_ASKED}
    envelope = {key: value for key, value in job.system.get("jsl", {}).items() if key in ("version", "request")}
    if envelope:
        system["jsl"] = envelope
    coming = reservations.get(system.get("reservation"), {})
    if "hosts" in coming and not coming["existed"]:  # the scheduler does not know it yet, so its hosts stand for it
        del system["reservation"]
        system["constraints"] = {"and": [system.get("constraints", {}), {"hostlist": [coming["hosts"]]}]}
    tasks = [{**task, "command": ["true"]} for task in job.jobspec["tasks"]]
    return json.dumps({**job.jobspec, "tasks": tasks, "attributes": {**job.jobspec["attributes"], "system": system}},
                      sort_keys=True)


def total(resources: List[Object], kind: str) -> int:
    return sum(each["count"] * ((each["type"] == kind) + total(each.get("with", []), kind)) for each in resources)


def limits_of(config: Object, queue: Optional[str]) -> Dict[Any, Any]:
    """RFC 33: a queue's own limits, else those of its parent, else the instance's."""
    queues = config.get("queues", {})
    own = queues.get(queue, {})
    limits: Dict[Any, Any] = {}
    for table in (config, queues.get(own.get("parent"), {}), own):
        stated = table.get("policy", {}).get("limits", {})
        limits["duration"] = stated.get("duration", limits.get("duration", "0"))
        for bound, sizes in stated.get("job-size", {}).items():
            limits.update({(bound, name): size for name, size in sizes.items()})
    return limits


def passed_limits(config: Object, jobspec: Object) -> Iterator[str]:
    """No service tells these but submission, so they are read from the configuration."""
    system = jobspec["attributes"]["system"]
    limits = limits_of(config, system.get("queue"))
    whose = f"the queue {system['queue']}" if system.get("queue") else "the instance"
    duration = system["duration"] or float("inf")
    if duration > (flux.util.parse_fsd(limits["duration"]) or duration):
        asked = f"a duration of {duration:.10g}s" if system["duration"] else "no duration"
        yield f"the job has {asked}, and the policy limit of {whose} is {limits['duration']}"
    for kind in ("node", "core", "gpu"):
        count = total(jobspec["resources"], kind)
        most, least = (limits.get((bound, f"n{kind}s"), -1) for bound in ("max", "min"))
        if 0 <= most < count or count < least:
            limit = f"at most {most}" if count >= least else f"at least {least}"
            yield f"the job has n{kind}s = {count}, and the policy limit of {whose} is {limit}"


class Instance:
    def __init__(self, handle: flux.Flux) -> None:
        self.handle = handle
        self.config = handle.rpc("config.get").get()
        self.frobnicator = self.start_frobnicator()

    def start_frobnicator(self) -> Optional[flux.job.frobnicator.JobFrobnicator]:
        """It adds the defaults and the queue's constraints. A site's own plugin may be out of a user's reach."""
        settings = self.config.get("ingest", {}).get("frobnicator", {})
        plugins = [f"--plugins={name}" for name in settings.get("plugins", [])]
        try:
            frobnicator = flux.job.frobnicator.JobFrobnicator(plugins + settings.get("args", []))
            frobnicator.start()
        except (ValueError, ImportError):
            return None
        return frobnicator

    def objection_to(self, request: str) -> Optional[Objection]:
        if not self.frobnicator:
            return None  # what it would make of the job is not known
        try:
            spec = flux.job.Jobspec(**json.loads(request))
            self.frobnicator.frob(spec)
        except (ValueError, TypeError) as error:
            return Objection(str(error))
        jobspec = json.loads(spec.dumps())
        queue = jobspec["attributes"]["system"].get("queue")
        try:
            status = self.handle.rpc("job-manager.queue-status", {"name": queue} if queue else {}).get()
            if not status["enable"]:
                return Objection(f"job submission is disabled: {status.get('disable_reason')}")
            for refusal in passed_limits(self.config, jobspec):
                return Objection(refusal)
            self.handle.rpc("feasibility.check", {"jobspec": jobspec}).get()
        except OSError as error:
            if error.errno in NO_ANSWER:
                raise
            return None if error.errno in NO_SERVICE else Objection(error.strerror or str(error))
        if not status["start"]:
            return Objection(f"scheduling is stopped: {status.get('stop_reason') or 'no reason is given'}", True)
        return None


def find_objections(handle: flux.Flux, jobs: List[Job], seconds: float,
                    reservations: Object) -> Dict[Objection, List[Job]]:
    """The instance has so many seconds for each answer. `reservations` has its answers to those of the program."""
    instance = within(seconds, Instance, handle)
    answers: Dict[str, Optional[Objection]] = {}
    objections: Dict[Objection, List[Job]] = {}
    for job in jobs:
        if "refusal" in reservations.get(job.system.get("reservation"), {}):
            continue
        request = request_of(job, reservations)
        if request not in answers:
            answers[request] = within(seconds, instance.objection_to, request)
        objection = answers[request]
        if objection:
            objections.setdefault(objection, []).append(job)
    return objections
