#!/usr/bin/env -S flux python -B
"""Submits the jobs of jobs.json, beside this file, to Flux: all of them or none.

They are submitted held, each with the ids of those it waits for, and then released. From there on Flux keeps
the order by itself, so nothing need stay behind.
"""
import argparse
import collections
import contextlib
import functools
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from typing import Any, DefaultDict, List, Set, Tuple

import flux
import flux.job

import flux_driver as driver
import flux_launch
from flux_driver import Job, say
from flux_launch import Object

STOPPING_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
JOB_FAILED, TROUBLE = 1, 2  # exit statuses
URGENCIES = {"hold": driver.HELD, "default": driver.RELEASED, "expedite": 31}
FLAG = "(debug|waitable|novalidate)"


class Trouble(Exception):
    pass


# ---- `option flux` ----

@functools.lru_cache(maxsize=None)
def jobspec_with(option: str, command: str = "submit") -> Object:
    """What that command of Flux would send with this option."""
    rest = ["true"] if command == "submit" else ["-n1", "--wrap", "true"]
    try:
        done = subprocess.run(["flux", command, "--dry-run", *shlex.split(option), *rest], encoding="utf-8",
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True)
        return json.loads(done.stdout)
    except (ValueError, subprocess.CalledProcessError) as error:
        raise Trouble(f"`flux {command}` makes no jobspec with the option {option!r}") from error


def apply_change(into: Object, before: Object, after: Object) -> None:
    for key, value in after.items():
        if value == before.get(key):
            continue
        if key == "constraints" and key in into:
            into[key] = {"and": [into[key], value]}
        elif key == "dependencies":
            into[key] = into.get(key, []) + value
        elif isinstance(value, dict) and isinstance(into.get(key, {}), dict):
            apply_change(into.setdefault(key, {}), before.get(key, {}), value)
        else:
            into[key] = value


def apply_broker_option(jobspec: Object, option: str) -> None:
    command = jobspec["tasks"][0]["command"]
    if command[1:2] != ["broker"]:
        raise Trouble(f"the option {option!r} is only for a batch")
    before, after = jobspec_with("", "batch"), jobspec_with(option, "batch")
    added = after["tasks"][0]["command"][2:-1]
    command[2:2] = [word for word in added if not (word.endswith("/conf.json") and word in command)]
    apply_change(jobspec["attributes"], before["attributes"], after["attributes"])


def take_submission(job: Job) -> None:
    """Takes out the options that go beside a jobspec, not in it."""
    options = job.system.get("jsl", {}).get("options", [])
    job.urgency, job.flags = driver.RELEASED, {}
    for option in list(options):
        urgency = re.fullmatch("--urgency[= ](hold|default|expedite|[12]?[0-9]|3[01])", option)
        flags = re.fullmatch(f"--flags[= ]({FLAG}(,{FLAG})*)", option)
        if urgency:
            job.urgency = URGENCIES[urgency[1]] if urgency[1] in URGENCIES else int(urgency[1])
        if flags:
            job.flags.update(dict.fromkeys(flags[1].split(","), True))
        if urgency or flags:
            options.remove(option)


def apply_option(jobspec: Object, option: str) -> None:
    if re.match(r"['\"]?--(broker-opts?|dump|conf)\b", option):
        apply_broker_option(jobspec, option)
        return
    before, after = jobspec_with(""), jobspec_with(option)
    if any(before[key] != after[key] for key in ("resources", "tasks")):
        raise Trouble(f"the option {option!r} changes resources or tasks, which only the program may say")
    if before == after:
        raise Trouble(f"the option {option!r} would be lost, as it changes nothing in a jobspec")
    apply_change(jobspec["attributes"], before["attributes"], after["attributes"])
    removed = before["attributes"]["system"]["environment"].keys() - after["attributes"]["system"]["environment"].keys()
    for name in removed:
        jobspec["attributes"]["system"].setdefault("environment", {}).setdefault(name, None)


# ---- Preparing ----

def equip(jobspec: Object) -> None:
    """Adds what depends on this Flux, and the files that all jobs have alike; also to the jobs of a batch."""
    system = jobspec["attributes"]["system"]
    notes = system.get("jsl", {})
    for option in notes.pop("options", []):
        apply_option(jobspec, option)
    command = jobspec["tasks"][0]["command"]
    if command[0] == "flux":  # whatever PATH the batch has
        command[0] = flux_launch.flux_program()
    if "launch" in notes:
        flux_launch.add_launcher(system)
    if "tasks" in notes:
        flux_launch.add_wrapper(system)
    else:
        for entry in system["files"]["jobs.json"]["data"]["jobs"]:
            equip(entry["jobspec"])


def conditions(job: Job) -> Set[Tuple[str, str]]:
    """The dependencies that may get the job skipped."""
    return {(wait["scheme"], wait["value"]) for wait in job.system.get("dependencies", [])
            if wait["scheme"] not in ("afterany", f"{driver.NAMED}afterany", "begin-time")}


def keep_limits(jobs: List[Job]) -> None:
    """Deals each limited sweep out to that many lanes, in which a job waits for the one before it to end.

    A skipped job ends ahead of its turn, so a job also waits for earlier ones, back to one that runs if it does.
    """
    sweeps: DefaultDict[str, List[Tuple[Job, Set[Tuple[str, str]]]]] = collections.defaultdict(list)
    for job in jobs:
        if not job.limit:
            continue
        earlier, own = sweeps[job.sweep], conditions(job)
        for position in range(len(earlier) - job.limit, -1, -job.limit):
            other, others = earlier[position]
            if ("afterany", other) not in job.waits:
                job.waits.append(("afterany", other))
            if others <= own:
                break
        earlier.append((job, own))


def show(job: Job) -> None:
    outside = [wait for wait in job.system.pop("dependencies", []) if not wait["scheme"].startswith(driver.NAMED)]
    named = [{"scheme": driver.NAMED + scheme, "value": other.name} for scheme, other in job.waits]
    if outside or named:
        job.system["dependencies"] = outside + named
    print(json.dumps({"job": job.name, "jobspec": job.jobspec}))


# ---- Submitting ----

def check_for_signal() -> None:
    if signal.sigpending() & STOPPING_SIGNALS:
        raise Trouble("interrupted")


def submit_held(handle: flux.Flux, jobs: List[Job]) -> None:
    environment = driver.own_environment()
    for job in jobs:
        driver.inherit(job.system, environment)
        driver.bind_dependencies(job)
        try:
            job.id = flux.job.submit(handle, json.dumps(job.jobspec), urgency=driver.HELD, **job.flags)
        except OSError as error:
            raise Trouble(f"Flux refused {job.name}: {error.strerror or error}") from error
        job.jobspec = job.system = None  # each holds a copy of the environment
        check_for_signal()


def release(handle: flux.Flux, jobs: List[Job]) -> None:
    for job in jobs:
        check_for_signal()
        driver.unless_ended(handle.rpc("job-manager.urgency", {"id": int(job.id), "urgency": job.urgency}))


def take_back(handle: flux.Flux, jobs: List[Job]) -> None:
    """The last first, or the end of one would start another."""
    submitted = [job for job in jobs if job.id is not None]
    cancelled = 0
    for job in reversed(submitted):
        try:
            driver.cancel(handle, job, "its program could not be submitted whole")
            cancelled += 1
        except OSError as error:
            say(f"cannot cancel {job.name} ({job.id.f58plain}): {error.strerror or error}")
    say(f"cancelled {cancelled} of the {len(submitted)} submitted" if submitted else "nothing was submitted")


def submit_all(handle: flux.Flux, jobs: List[Job]) -> bool:
    try:
        submit_held(handle, jobs)
        release(handle, jobs)
        for job in jobs:
            print(json.dumps({"job": job.name, "id": job.id.f58plain}))
        sys.stdout.flush()
    except (Trouble, OSError) as error:
        say(error)
        take_back(handle, jobs)
        return False
    return True


# ---- Waiting ----

class Onlooker(driver.Supervisor):
    """Only reports: here it is Flux that starts and skips the jobs."""

    def admit(self, *_: Any) -> None:
        pass

    def end_early(self, *_: Any) -> None:
        pass


def wait_for(handle: flux.Flux, jobs: List[Job]) -> int:
    try:
        with contextlib.redirect_stdout(sys.stderr):
            Onlooker(handle, jobs).run()
    except KeyboardInterrupt:
        raise Trouble("stopped waiting; the jobs go on") from None
    return 0 if all(job.ended and job.outcome != "failed" for job in jobs) else JOB_FAILED


def connect() -> flux.Flux:
    try:
        return flux.Flux()
    except OSError as error:
        raise Trouble(f"cannot reach a Flux instance: {error.strerror or error}") from error


def main() -> int:
    parser = argparse.ArgumentParser(description="Submits the jobs of this folder to Flux.")
    parser.add_argument("--dry-run", action="store_true", help="print the jobspecs, and submit nothing")
    parser.add_argument("--wait", action="store_true", help="wait for the jobs; the exit status is 1 if one failed")
    arguments = parser.parse_args()
    jobs = driver.read_jobs(os.path.join(flux_launch.FOLDER, "jobs.json"))
    for job in jobs:
        take_submission(job)
        equip(job.jobspec)
    keep_limits(jobs)
    if arguments.dry_run:
        for job in jobs:
            show(job)
        return 0
    # Signals are put off to between two steps, so that no job is left whose id is not known.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOPPING_SIGNALS)
    handle = connect()
    if not submit_all(handle, jobs):
        return TROUBLE
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPPING_SIGNALS)
    return wait_for(handle, jobs) if arguments.wait else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Trouble, OSError) as trouble:
        say(trouble)
        sys.exit(TROUBLE)
