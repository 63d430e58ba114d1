"""`retry` outside a batch, and the small jobs that stand between others. Flux has no requeue, and no "or" of waits.

So all attempts are submitted at once, and gates read how they ended:

    attempt 1 -afternotok-> jsl-retry -afterok-> attempt 2 ... attempt N [-afternotok-> jsl-retry, for `after failed`]
    every attempt -afterany-> jsl-result, whose id is the job's

`afternotok` is also met by a cancellation, but jsl-retry then fails, and so all that follows it is skipped.
"""
import copy
import functools
import json
from typing import Any, Dict, List, Optional

import flux
import flux.job

import flux_driver as driver
import flux_launch
from flux_driver import Job
from flux_launch import Object

GATE_SECONDS = 60
Dependencies = List[Dict[str, str]]


def on(scheme: str, job: Job) -> Dict[str, str]:
    return {"scheme": scheme, "value": str(int(job.id))}


def account_of(job: Job) -> Object:
    return {key: job.system[key] for key in ("queue", "bank", "project") if key in job.system}


def gate_jobspec(name: str, words: List[str], settings: Object) -> Object:
    jobspec = flux.job.JobspecV1.from_command(["/bin/bash", "-c", *words]).jobspec
    jobspec["attributes"]["system"].update(duration=GATE_SECONDS, cwd="/", job={"name": name})
    jobspec["attributes"]["system"].update(settings)
    return jobspec


@functools.lru_cache(maxsize=None)
def gate_words() -> List[str]:
    return [flux_launch.contents_of("flux_gate.sh").decode(), "jsl-gate", flux_launch.flux_program()]


class Part(Job):
    """An attempt or a gate of a job with `retry`."""

    def __init__(self, whole: "Retried", jobspec: Object, attempt: int) -> None:
        super().__init__({"name": whole.job.name, "jobspec": jobspec})
        self.whole, self.attempt = whole, attempt  # 0 for a gate
        self.urgency = driver.RELEASED


class Retried:
    """Submits all that stands for one job, held, and adds it to `submitted`."""

    def __init__(self, handle: flux.Flux, job: Job, submitted: List[Job], mark: Object) -> None:
        self.handle, self.job, self.submitted, self.mark = handle, job, submitted, mark
        self.parts: List[Part] = []  # attempts at the even places, each followed by its jsl-retry
        conditions = [wait for wait in job.system.get("dependencies", []) if wait["scheme"].startswith("after")]
        has_handlers = any(wait.scheme == "afternotok" for wait in job.pending)
        for attempt in range(1, job.retries + 2):
            self.parts.append(self.add_attempt(attempt))
            if attempt <= job.retries or has_handlers:
                last = self.parts[-1]
                self.parts.append(self.add_gate("jsl-retry", "failed", [last], [on("afternotok", last)]))
        attempts = self.parts[::2]
        # With the job's own conditions, it is skipped when the job is.
        self.result = self.add_gate("jsl-result", "succeeded", attempts,
                                    conditions + [on("afterany", each) for each in attempts])
        self.unended = len(self.parts) + 1
        job.id = self.result.id
        for memo in [handle.rpc("job-manager.memo", {"id": int(each.id), "memo": {"jsl_job": job.id.f58plain}})
                     for each in attempts]:
            try:
                memo.get()
            except FileNotFoundError:  # a job outside the program has got it skipped
                pass

    def add(self, jobspec: Object, attempt: int, flags: Object) -> Part:
        part = Part(self, jobspec, attempt)
        part.id = flux.job.submit(self.handle, json.dumps(jobspec), urgency=driver.HELD, **flags)
        part.jobspec = part.system = None
        self.submitted.append(part)
        return part

    def add_attempt(self, attempt: int) -> Part:
        driver.mark_attempt(self.job.system, attempt)
        if self.parts:
            self.job.system["dependencies"] = [on("afterok", self.parts[-1])]
        part = self.add(self.job.jobspec, attempt, self.job.flags)
        if attempt == 1 or self.job.urgency != driver.HELD:
            part.urgency = self.job.urgency
        return part

    def add_gate(self, name: str, outcome: str, attempts: List[Part], dependencies: Dependencies) -> Part:
        own = self.job.jobspec
        settings: Dict[str, Any] = {**account_of(self.job), **self.mark, "dependencies": dependencies}
        if "reservation" in self.job.system:  # which may hold every core, and may end within the minute
            settings.update(reservation=self.job.system["reservation"], duration=0)
        jobspec = gate_jobspec(name, [*gate_words(), outcome, *(each.id.f58plain for each in attempts)], settings)
        try:
            return self.add(jobspec, 0, {})
        except OSError:  # a site may refuse so small a job, but it has taken the attempt
            jobspec["resources"] = copy.deepcopy(own["resources"])
            jobspec["tasks"][0].update(slot=own["tasks"][0]["slot"], count={"per_slot": 1})
            jobspec["attributes"]["system"]["duration"] = self.job.system["duration"]
            return self.add(jobspec, 0, {})

    def dependencies(self, scheme: str) -> Dependencies:
        if scheme == "afternotok":
            return [on("afterok", self.parts[-1])]
        if scheme == "afterany":  # a cancellation ends the gate while an attempt is still dying
            return [on(scheme, each) for each in [self.result, *self.parts[::2]]]
        return [on(scheme, self.parts[0] if scheme == "after" else self.result)]


def dependencies_on(scheme: str, job: Job) -> Dependencies:
    retried: Optional[Retried] = job.retried
    return retried.dependencies(scheme) if retried else [on(scheme, job)]
