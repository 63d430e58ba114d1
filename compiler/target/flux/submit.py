#!/usr/bin/env -S flux python -B
"""Submits the jobs of jobs.json, beside this file, to Flux: all of them or none.

First the instance is asked whether it could run each.
They are submitted held, each with the ids of those it waits for, and then released. From there on Flux keeps
the order by itself, so nothing need stay behind. Where many jobs wait for a large sweep, a gate job waits for the
sweep, and they wait for the gate. flux_attempts.py has how a job is retried.
Where jsl is the scheduler, the reservations of jobs.json are made first.
"""
import argparse
import collections
import contextlib
import json
import os
import re
import signal
import sys
from typing import Any, DefaultDict, Dict, List, Optional, Set, Tuple

import flux
import flux.core.inner
import flux.job

import flux_checks
import flux_driver as driver
import flux_launch
import flux_scheduler
import flux_tracker
from flux_attempts import Part, Retried, account_of, dependencies_on, gate_jobspec
from flux_author import Author
from flux_driver import Job, Wait, say
from flux_launch import Object, Trouble
from flux_options import apply_option, section, take_submission
from flux_scheduler import Outfitter, Reservations

STOPPING_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
TROUBLE, NO_INSTANCE = 2, 3  # exit statuses
PATIENCE, DRY_PATIENCE = 60, 5  # seconds for an answer of the instance
GATE_SAVING = 10  # a gate costs a turn in the queue, so it must make the dependencies this many times fewer
OLDEST_FLUX = (0, 75)  # docs/systems/flux.md says what needs it


# ---- Preparing ----

def anchor_outputs(system: Object, cwd: str) -> None:
    """Flux would open them in /tmp if it could not enter the directory."""
    streams = system["shell"]["options"].get("output", {})
    for stream in (streams.get("stdout", {}), streams.get("stderr", {})):
        if "path" in stream and "{{" not in cwd and not stream["path"].startswith("{{tmpdir}}"):
            stream["path"] = os.path.join(cwd, stream["path"])


def equip(jobspec: Object, outer_cwd: str, outfitter: Outfitter, is_under_jsl: bool) -> None:
    """Adds what depends on this Flux and caller, and the files that all jobs have alike; also to a batch's jobs."""
    system = jobspec["attributes"]["system"]
    notes = system.get("jsl", {})
    for option in notes.pop("options", []):
        apply_option(jobspec, option)
    command = jobspec["tasks"][0]["command"]
    if command[0] == "flux":  # whatever PATH the batch has
        command[0] = flux_launch.flux_program()
    cwd = os.path.join(outer_cwd, system["cwd"]) if "cwd" in system else outer_cwd
    is_envelope = "request" in notes
    if is_envelope:
        outfitter.add_plugin(system, "batch" if command[1] == "broker" else "tasks")
    if is_envelope and "launch" in notes:
        outfitter.add_plugin(notes["launch"]["attributes"]["system"], "launch")
    if "launch" in notes:
        flux_launch.add_launcher(system)
    if "tasks" in notes:
        flux_launch.ready_wrapper(jobspec)
        allocation = flux_launch.FETCH_ALLOCATION + flux_launch.SHOW_ALLOCATION
        flux_launch.add_wrapper_data(system, cwd, allocation if is_under_jsl and not is_envelope else "")
    else:
        flux_launch.pass_on_limits(section(system, ["shell", "options"]))
        command.append("{{tmpdir}}/jobs.json")  # a broker gives a lone word to a shell, which changes variables
        held = system["files"]["jobs.json"]["data"]
        held.update(cwd=cwd, signals=notes.pop("signals"))
        nests_scheduler = notes.pop("nests-scheduler", False)
        outfitter.add_nest(jobspec, is_envelope, nests_scheduler)
        for entry in held["jobs"]:
            equip(entry["jobspec"], cwd, outfitter, nests_scheduler)
    anchor_outputs(system, cwd)


def conditions(job: Job) -> Set[Tuple[str, str]]:
    """The dependencies that may get the job skipped."""
    return {(wait["scheme"], wait["value"]) for wait in job.system.get("dependencies", [])
            if wait["scheme"] not in ("afterany", f"{driver.NAMED}afterany", "begin-time")}


def keep_limits(jobs: List[Job]) -> None:
    """Parts each limited sweep into that many queues, in which a job waits for the one before it to end.

    A skipped job ends ahead of its turn, so a job also waits for earlier ones, back to one that runs if it does.
    """
    sweeps: DefaultDict[str, List[Tuple[Job, Set[Tuple[str, str]]]]] = collections.defaultdict(list)
    for job in jobs:
        if not job.limit:
            continue
        earlier, own = sweeps[job.sweep], conditions(job)
        awaited = {wait.jobs[0] for wait in job.waits if wait.scheme == "afterany"}
        for position in range(len(earlier) - job.limit, -1, -job.limit):
            other, others = earlier[position]
            if other not in awaited:
                job.waits.append(Wait("afterany", other.name, [other], {}))
            if others <= own:
                break
        earlier.append((job, own))


def show(job: Job) -> None:
    driver.set_dependencies(job, [{"scheme": driver.NAMED + wait.scheme, "value": wait.name} for wait in job.waits])
    print(json.dumps({"job": job.name, "jobspec": job.jobspec}))


# ---- Submitting ----

def check_for_signal() -> None:
    if signal.sigpending() & STOPPING_SIGNALS:
        raise Trouble("interrupted")


def on_each(scheme: str, jobs: List[Job]) -> List[Dict[str, str]]:
    return [each for job in jobs for each in dependencies_on(scheme, job)]


class Gate(Job):
    """A job that does nothing but wait for a sweep. It is spoken of only if it fails."""

    retried = None


class Gates:
    """Submits gates as they are needed. Each has the queue and the bank of those that wait for it."""

    def __init__(self, handle: flux.Flux, mark: Object) -> None:
        self.handle, self.mark = handle, mark
        self.known: Dict[Tuple[Wait, str], List[Dict[str, str]]] = {}

    def dependencies(self, wait: Wait, waiter: Job, submitted: List[Job]) -> List[Dict[str, str]]:
        """What stands for the wait in that job's jobspec. A new gate is added to `submitted`."""
        if len(wait.jobs) * len(wait.waiters) <= GATE_SAVING * (len(wait.jobs) + len(wait.waiters)):
            return on_each(wait.scheme, wait.jobs)
        account = account_of(waiter)
        key = wait, json.dumps(account)
        if key not in self.known:
            self.known[key] = on_each(wait.scheme, wait.jobs)
            # A site may refuse so small a job, and then each waits for the whole sweep.
            with contextlib.suppress(OSError):
                submitted.append(self.submit(wait, {**account, "dependencies": self.known[key]}))
                self.known[key] = on_each("afterok", submitted[-1:])
        return self.known[key]

    def submit(self, wait: Wait, settings: Object) -> Job:
        jobspec = gate_jobspec("jsl-gate", [":"], {**settings, **self.mark})
        gate = Gate({"name": f"the wait for {wait.name}", "jobspec": jobspec})
        gate.urgency = driver.RELEASED
        gate.id = flux.job.submit(self.handle, json.dumps(jobspec), urgency=driver.HELD)
        return gate


def submit_held(handle: flux.Flux, jobs: List[Job], submitted: List[Job], author: Author) -> None:
    environment, gates = driver.own_environment(), Gates(handle, author.mark)
    for job in jobs:
        driver.inherit(job.system, environment)
        driver.mark_attempt(job.system, 1)
        author.equip(job)
        driver.set_dependencies(job, [each for wait in job.waits for each in gates.dependencies(wait, job, submitted)])
        try:
            job.retried = Retried(handle, job, submitted, author.mark) if job.retries else None
            if not job.retried:
                job.id = flux.job.submit(handle, json.dumps(job.jobspec), urgency=driver.HELD, **job.flags)
                submitted.append(job)
        except OSError as error:
            raise Trouble(f"Flux refused {job.name}: {error.strerror or error}") from error
        author.add_job(job)
        job.jobspec = job.system = None  # each holds a copy of the environment
        check_for_signal()


def release(handle: flux.Flux, jobs: List[Job]) -> None:
    for job in jobs:
        check_for_signal()
        driver.unless_ended(handle.rpc("job-manager.urgency", {"id": int(job.id), "urgency": job.urgency}))


def is_counted(job: Job) -> bool:
    return job.attempt == 1 and not isinstance(job, Gate)


def take_back(handle: flux.Flux, submitted: List[Job]) -> bool:
    """The last first, or the end of one would start another. Returns whether all were cancelled."""
    cancelled, count, is_whole = 0, sum(map(is_counted, submitted)), True
    for job in reversed(submitted):
        try:
            driver.cancel(handle, job, "its program could not be submitted whole")
            cancelled += is_counted(job)
        except OSError as error:
            is_whole = False
            say(f"cannot cancel {job.name} ({job.id.f58plain}): {error.strerror or error}")
    say(f"cancelled {cancelled} of the {count} submitted" if count else "nothing was submitted")
    return is_whole


def reserve(handle: flux.Flux, reservations: Reservations, jobs: List[Job]) -> None:
    """Only now can the scheduler say whether the jobs fit in them."""
    reservations.make(handle, PATIENCE)
    check_for_signal()
    names = {each["name"] for each in reservations.made}
    within = [job for job in jobs if job.system.get("reservation") in names]
    for objection, those in (flux_checks.find_objections(handle, within, PATIENCE, {}) if within else {}).items():
        if not objection.for_now:
            raise Trouble(f"Flux refused {those[0].name}: {objection.refusal}")


def submit_all(handle: flux.Flux, reservations: Reservations, jobs: List[Job], submitted: List[Job],
               author: Author) -> bool:
    try:
        author.begin(handle)
        reserve(handle, reservations, jobs)
        submit_held(handle, jobs, submitted, author)
        author.end_submitting(submitted)
        release(handle, submitted)
        author.write({"phase": "released"})
        for line in reservations.lines():
            print(json.dumps(line))
        for job in jobs:
            attempts = {"attempts": [part.id.f58plain for part in job.retried.parts[::2]]} if job.retried else {}
            print(json.dumps({"job": job.name, "id": job.id.f58plain, **attempts}))
        sys.stdout.flush()
    except (Trouble, OSError) as error:
        say(error)
        if take_back(handle, submitted):
            author.write({"phase": "withdrawn"})
        reservations.take_back(handle, PATIENCE)
        return False
    return True


# ---- Waiting ----

def listing_of(job: Job) -> Object:
    """What `job-list` would say of it, now that it has ended."""
    return {"state": flux_tracker.ENDED, "result": job.outcome == "succeeded" and flux_tracker.COMPLETED, **job.ending}


class Monitor(driver.Supervisor):
    """Only reports: here it is Flux that starts and skips the jobs."""

    def __init__(self, handle: flux.Flux, jobs: List[Job], author: Author) -> None:
        super().__init__(handle, jobs)
        self.author = author

    def on_start(self, job: Job) -> None:
        super().on_start(job)
        if job.attempt and not isinstance(job, Gate):
            self.author.tell(job, flux_tracker.Report("running", job.attempt))

    def on_end(self, job: Job) -> None:
        if isinstance(job, Part):
            self.on_part_end(job, job.whole)
        elif isinstance(job, Gate) and job.outcome == "skipped":
            job.ended = True
        else:
            super().on_end(job)
            if not isinstance(job, Gate):
                self.author.tell(job, flux_tracker.report_of(listing_of(job)))

    def on_part_end(self, part: Part, whole: Retried) -> None:
        job = whole.job
        if 0 < part.attempt <= job.retries and part.outcome == "failed" and not part.was_cancelled():
            driver.say_retried(part, job.retries)
        whole.unended -= 1
        if whole.unended:
            return
        report = flux_tracker.report_of_retried(listing_of(whole.result), list(map(listing_of, whole.parts)))
        self.author.tell(job, report)
        if report.state == "succeeded" and whole.result.outcome != "succeeded":
            say(f"{job.name} succeeded, but not the gate that others wait for: {whole.result.reason}")
            job.ended = True
            return
        reasons = [each.reason for each in whole.parts[::2] if each.outcome != "skipped"]
        job.conclude(report.state, reasons[-1] if reasons else None)
        super().on_end(job)

    def retry(self, *_: Any) -> bool:
        return False

    def admit(self, *_: Any) -> None:
        pass

    def end_early(self, *_: Any) -> None:
        pass


def wait_for(handle: flux.Flux, jobs: List[Job], submitted: List[Job], author: Author) -> int:
    try:
        with contextlib.redirect_stdout(sys.stderr):
            Monitor(handle, submitted, author).run()
    except KeyboardInterrupt:
        raise Trouble("stopped waiting; the jobs go on") from None
    return driver.exit_status(jobs + [job for job in submitted if isinstance(job, Gate)])


def check_version(what: str, version: str) -> None:
    """A build that is not named after a release passes."""
    release = re.match(r"(\d+)\.(\d+)\.", version)
    if release and (int(release[1]), int(release[2])) < OLDEST_FLUX:
        raise Trouble(f"{what} is flux-core {version}, and jsl needs {OLDEST_FLUX[0]}.{OLDEST_FLUX[1]} or later; "
                      "nothing was submitted")


def connect(seconds: float) -> flux.Flux:
    """`flux version` would not name the instance unless FLUX_URI is set."""
    check_version("the `flux` on PATH", flux.core.inner.raw.flux_core_version_string().decode())
    try:
        handle = flux_checks.within(seconds, flux.Flux)
        version = flux_checks.within(seconds, handle.attr_get, "version")
    except OSError as error:
        raise Trouble(f"cannot reach a Flux instance: {error.strerror or error}") from error
    check_version("the instance", version)
    return handle


def report(refusals: Dict[str, str], objections: Dict[flux_checks.Objection, List[Job]]) -> None:
    for name, refusal in refusals.items():
        say(f"Flux refuses the reservation {name}: {refusal}")
    for objection, jobs in objections.items():
        who = jobs[0].name + (f" and {len(jobs) - 1} more like it" if jobs[1:] else "")
        say(f"warning: {who} must wait: {objection.refusal}" if objection.for_now else
            f"Flux refuses {who}: {objection.refusal}")
    if refusals or not all(objection.for_now for objection in objections):
        raise Trouble("nothing was submitted; --no-check would submit without asking")


def find_instance(is_dry: bool) -> Tuple[Optional[flux.Flux], Optional[Object]]:
    """And what its scheduler says of itself, if that is jsl's. Only a dry run does without an instance."""
    seconds = DRY_PATIENCE if is_dry else PATIENCE
    try:
        handle = connect(seconds)
        return handle, flux_scheduler.find(handle, seconds)
    except (Trouble, OSError) as error:
        if is_dry:
            return None, None
        raise error if isinstance(error, Trouble) else no_answer(error)


def no_answer(error: OSError) -> Trouble:
    return Trouble(f"Flux does not answer: {error.strerror or error}")


def check(handle: flux.Flux, reservations: Reservations, jobs: List[Job], arguments: argparse.Namespace) -> bool:
    """Whether the instance answered."""
    seconds = DRY_PATIENCE if arguments.dry_run else PATIENCE
    try:
        answers = reservations.try_each(handle, seconds)
        objections = flux_checks.find_objections(handle, jobs, seconds, answers)
    except OSError as error:
        if arguments.dry_run:
            return False
        raise no_answer(error) from error
    refusals = {name: answer["refusal"] for name, answer in answers.items() if "refusal" in answer}
    if not arguments.check:
        report(refusals, objections)
        return True
    for name, refusal in refusals.items():
        print(json.dumps({"reservation": name, "refusal": refusal, "for_now": False}))
    for objection, those in objections.items():
        for job in those:
            print(json.dumps({"job": job.name, **objection._asdict()}))
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description="Submits the jobs of this folder to Flux.")
    parser.add_argument("--dry-run", action="store_true", help="print the jobspecs, and submit nothing")
    parser.add_argument("--wait", action="store_true", help="wait for the jobs; the exit status is 1 if one failed")
    parser.add_argument("--record", metavar="FOLDER", help="keep that record of jsl's up to date")
    checks = parser.add_mutually_exclusive_group()
    checks.add_argument("--check", action="store_true", help="only print what Flux has against the jobs, as JSON")
    checks.add_argument("--no-check", action="store_true", help="submit without asking whether the jobs could run")
    arguments = parser.parse_args()
    document = driver.read_document(os.path.join(flux_launch.FOLDER, "jobs.json"))
    is_offline = arguments.dry_run and arguments.no_check
    handle, scheduler = (None, None) if is_offline else find_instance(arguments.dry_run)
    if handle and "scheduler" in document and not scheduler:
        raise Trouble("these jobs need jsl's scheduler, and this instance has another; nothing was submitted. "
                      "Start it with `jsl serve --detach`, or build with `--to flux`")
    jobs, reservations = driver.read_jobs(document), Reservations(document.get("reservations", []))
    outfitter = Outfitter(scheduler)
    for job in jobs:
        take_submission(job)
        equip(job.jobspec, os.getcwd(), outfitter, bool(scheduler) or "scheduler" in document)
    is_checked = handle and not arguments.no_check and check(handle, reservations, jobs, arguments)
    if arguments.check:
        return 0 if is_checked else NO_INSTANCE
    keep_limits(jobs)
    if arguments.dry_run:
        for each in reservations.wanted:
            print(json.dumps({"reservation": each["name"], **each}))
        for job in jobs:
            show(job)
        return 0
    outfitter.install_plugin()
    # Signals are put off to between two steps, so that no job is left whose id is not known.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOPPING_SIGNALS)
    submitted: List[Job] = []  # with the gates, and the parts in place of a job with `retry`
    author = Author(arguments.record)
    if not submit_all(handle, reservations, jobs, submitted, author):
        return TROUBLE
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPPING_SIGNALS)
    return wait_for(handle, jobs, submitted, author) if arguments.wait else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Trouble, OSError, KeyboardInterrupt) as trouble:
        say(str(trouble) or "interrupted")
        sys.exit(TROUBLE)
