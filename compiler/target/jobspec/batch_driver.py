#!/usr/bin/env -S flux python
"""Runs the jobs of a jsl batch in the enclosing Flux instance, and fails if one of them does.

It reads the file named by its argument, or else jobs.json beside itself:
{"version": 1, "rules", "jobs": [{"name", "jobspec", "sweep"?, "service"?, "ready"?}, ...]}, in dependency order.
rules[SCHEME][OUTCOME] says whether that outcome meets a dependency or rules it out; any other leaves it pending.
A dependency with "sweep": true is on every job of the sweep that it names.
It may also have "cwd", the batch's directory, and "signals": [{"number", "before", "depth"}, ...], each for the jobs
that run that many seconds before the time limit of the instance that is `depth` levels around this one.

All jobs are submitted held, so that none runs if one is refused. Each is released once its dependencies are met
and its sweep's limit leaves room. One with the attribute `jsl.retry` is submitted anew when it fails, that many times.
"""
import base64
import collections
import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from typing import Any, Dict, List, Set

import flux
import flux.job

HELD, RELEASED = 0, 16  # urgencies
PROBE_SECONDS = 0.25
SUBMIT_SECONDS = 2  # allowed for a submission to reach Flux
NAMED = "jsl-"  # starts the scheme of a dependency on a job of this file
BEFORE_START = {"dependency": "skipped", "cancel": "cancelled"}  # the outcome of each type of exception


def say(message):
    print(f"jsl: {message}", file=sys.stderr, flush=True)


class Wait:
    """One kind of dependency on a job or on a whole sweep, shared by all the jobs that have it."""

    def __init__(self, scheme: str, name: str, jobs: List["Job"], rule: Dict[str, bool]) -> None:
        self.scheme, self.name, self.jobs, self.rule = scheme, name, jobs, rule
        self.unmet = len(jobs)
        self.waiters: List[Job] = []
        for job in jobs:
            job.pending.append(self)


class Job:
    def __init__(self, entry):
        self.name = entry["name"]
        self.jobspec = entry["jobspec"]
        self.system = self.jobspec["attributes"]["system"]
        self.is_batch = self.jobspec["tasks"][0]["command"][1:2] == ["broker"]
        self.sweep = entry.get("sweep")
        self.limit = self.system.get("jsl", {}).get("limit")
        self.retries = self.system.get("jsl", {}).get("retry", 0)
        self.attempt = 1
        self.is_service = entry.get("service", False)
        self.ready_command = entry.get("ready")
        self.id = None
        self.released = self.started = self.ended = False
        self.ending: Dict[str, Any] = {}  # its status and its fatal exception, as `job-list` names them
        self.outcome = self.reason = None  # the first cause of its end wins
        self.pending = []  # the waits for this job that it has not decided yet
        self.waits = []  # its own
        self.unmet = 0

    def conclude(self, outcome, reason=None):
        if not self.outcome:
            self.outcome, self.reason = outcome, reason

    def was_cancelled(self) -> bool:
        return self.ending.get("exception_type") == "cancel"


def read_document(path: str) -> Dict[str, Any]:
    with open(path, encoding="utf-8") as file:
        document = json.load(file)
    if document["version"] != 1:
        sys.exit(f"jsl: {path} has version {document['version']}, and this script reads version 1")
    return document


def read_jobs(document: Dict[str, Any]) -> List[Job]:
    jobs, named, waits = [], collections.defaultdict(list), {}
    for entry in document["jobs"]:
        job = Job(entry)
        for dependency in job.system.get("dependencies", []):
            if not dependency["scheme"].startswith(NAMED):
                continue
            scheme, awaited = dependency["scheme"][len(NAMED):], (dependency["value"], "sweep" in dependency)
            if awaited not in named or scheme not in document["rules"]:
                sys.exit(f"jsl: {job.name} waits for {dependency['value']}, which is not among the jobs before it")
            if (scheme, awaited) not in waits:
                waits[scheme, awaited] = Wait(scheme, dependency["value"], named[awaited], document["rules"][scheme])
            job.waits.append(waits[scheme, awaited])
            job.waits[-1].waiters.append(job)
        job.unmet = len(job.waits)
        jobs.append(job)
        named[job.name, False].append(job)
        named[job.sweep, True].append(job)
    return jobs


def exit_status(jobs: List[Job]) -> int:
    return 0 if all(job.ended and job.outcome in ("succeeded", "skipped", "stopped") for job in jobs) else 1


# ---- Submitting ----

def own_environment():
    environment = {}
    for name, value in os.environ.items():
        try:
            (name + value).encode()
            environment[name] = value
        except UnicodeError:
            say(f"the variable {name!a} is not passed on, as a jobspec holds only UTF-8")
    return environment


def inherit(system, environment):
    inherits = system.get("jsl", {}).get("inherit-env", True)
    merged = {**(environment if inherits else {}), **system.get("environment", {})}
    system["environment"] = {name: value for name, value in merged.items() if value is not None}
    system["cwd"] = os.path.join(os.getcwd(), system["cwd"]) if "cwd" in system else os.getcwd()
    options = system.setdefault("shell", {}).setdefault("options", {})
    options.setdefault("input", {"stdin": {"type": "file", "path": os.devnull}})


def mark_attempt(system: Dict[str, Any], attempt: int) -> None:
    system["environment"]["JSL_ATTEMPT"] = str(attempt)
    if attempt > 1:
        system["shell"]["options"].setdefault("output", {})["mode"] = "append"


def time_left(handle):
    try:
        return flux.job.timeleft(handle)
    except OSError:  # the instance is not itself a job
        return float("inf")


def set_dependencies(job: Job, own: List[Dict[str, str]]) -> None:
    """Puts `own` in place of those on the jobs of this file."""
    outside = [wait for wait in job.system.pop("dependencies", []) if not wait["scheme"].startswith(NAMED)]
    if outside or own:
        job.system["dependencies"] = outside + own


def submit_attempt(handle: flux.Flux, job: Job, deadline: float, urgency: int) -> None:
    mark_attempt(job.system, job.attempt)
    # Flux refuses a job that could outlive the instance; without a duration it ends with the instance.
    if time.time() + SUBMIT_SECONDS + job.system["duration"] > deadline:
        job.system["duration"] = 0
    job.id = flux.job.submit(handle, json.dumps(job.jobspec), urgency=urgency)


def submit_held(handle, jobs):
    """Submits all the jobs, or else cancels those it did submit and exits."""
    environment = own_environment()
    deadline = time.time() + time_left(handle)
    for count, job in enumerate(jobs):
        inherit(job.system, environment)
        if job.jobspec["tasks"][0]["command"][0] == "flux":  # a batch that starts clean must still find it
            job.system["environment"].setdefault("PATH", f"{os.path.dirname(shutil.which('flux'))}:{os.defpath}")
        set_dependencies(job, [])
        try:
            submit_attempt(handle, job, deadline, HELD)
        except OSError as error:
            for submitted in reversed(jobs[:count]):
                cancel(handle, submitted, f"{job.name} was refused")
            sys.exit(f"jsl: Flux refused {job.name}, so no job was run: {error.strerror or error}")
        if not job.ready_command and not job.retries:
            job.jobspec = job.system = None  # each holds a copy of the environment


def unless_ended(request):
    """Flux refuses a request about a job that has just ended, which the job's events go on to tell."""
    try:
        request.get()
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.EINVAL):
            raise


def cancel(handle, job, reason):
    unless_ended(flux.job.cancel_async(handle, job.id, reason))


# ---- Watching ----

def next_event(future: Any) -> Any:
    """None at the end of the log, or if there is no such log."""
    try:
        return future.get_event()
    except FileNotFoundError:
        return None


def show_output(kind: str, context: Dict[str, Any], job: Job) -> None:
    """An event of RFC 24."""
    if kind == "data" and context.get("data"):
        stream = sys.stderr if context["stream"] == "stderr" else sys.stdout
        data = context["data"].encode(errors="surrogateescape")
        stream.buffer.write((base64.b64decode(data) if context.get("encoding") == "base64" else data) *
                            context.get("repeat", 1))
        stream.flush()
    elif kind == "log" and job.outcome != "stopped":
        say(f"{job.name}: {context['message']}")


def describe_status(status):
    if os.WIFSIGNALED(status):
        return f"killed by signal {os.WTERMSIG(status)}"
    return f"exit status {os.WEXITSTATUS(status)}"


def say_retried(job: Job, retries: int) -> None:
    say(f"{job.name} failed in attempt {job.attempt} of {retries + 1}: {job.reason}")


class Probe:
    """Runs a job's `ready` command on its first node, again and again, until it succeeds or the job ends."""

    def __init__(self, handle, job, on_ready):
        self.job, self.on_ready, self.process = job, on_ready, None
        self.jobid = job.id
        self.timer = handle.timer_watcher_create(0, self.poll, repeat=PROBE_SECONDS)
        self.timer.start()

    def poll(self, *_):
        status = self.process.poll() if self.process else 1
        if self.job.ended:
            self.timer.stop()
            if status is None:
                self.process.kill()
        elif status == 0:
            self.timer.stop()
            self.on_ready(self.job, "ready")
        elif status is None and self.jobid != self.job.id:  # `flux exec` waits for ever on an attempt that has ended
            self.process.kill()
        elif status is not None and self.job.started:
            self.jobid, self.process = self.job.id, self.start()

    def start(self):
        system = self.job.system
        command = [shutil.which("flux"), "exec", "--noinput", f"--jobid={int(self.job.id)}", "--rank=0",
                   f"--dir={system.get('cwd', os.getcwd())}", "/bin/sh", "-c", self.job.ready_command]
        return subprocess.Popen(command, env={**os.environ, **system["environment"]},
                                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def warn_in_time(handle: flux.Flux, jobs: List[Job], number: int, before: float, depth: int) -> Any:
    """Returns the timer, if there is one. A batch among the jobs times the signal itself."""
    def warn(*_: Any) -> None:
        for job in jobs:
            if job.started and not job.ended and not job.is_batch:
                unless_ended(flux.job.kill_async(handle, job.id, number))

    left = float(subprocess.check_output(["flux", *["--parent"] * depth, "job", "timeleft"], stdin=subprocess.DEVNULL))
    if left <= before:
        return None
    timer = handle.timer_watcher_create(left - before, warn)
    timer.start()
    return timer


class Supervisor:
    """Follows the held jobs to their ends, releasing, skipping and stopping them as the time comes."""

    def __init__(self, handle, jobs):
        self.handle, self.jobs, self.probes = handle, jobs, []
        self.timers: List[Any] = []  # kept, or they would be collected
        self.heard: Set[int] = set()  # the ids whose output is watched
        self.watches = len(jobs)  # of events and of output, that have not ended
        self.running = collections.Counter()  # by sweep
        self.queued = collections.defaultdict(collections.deque)  # by sweep: held only by its limit
        self.services = [job for job in jobs if job.is_service]
        self.work_left = len(jobs) - len(self.services)

    def run(self):
        for job in self.jobs:
            flux.job.event_watch_async(self.handle, job.id).then(self.on_event, job)
            if not job.unmet:
                self.admit(job)
        self.stop_idle_services()
        if self.watches:
            self.handle.reactor_run()

    def end_watch(self) -> None:
        """The reactor would go on for as long as any timer or future is left."""
        self.watches -= 1
        if not self.watches:
            self.handle.reactor_stop()

    def admit(self, job):
        self.queued[job.sweep].append(job)
        self.release_queued(job.sweep)

    def release_queued(self, sweep):
        queue = self.queued[sweep]
        while queue and not (queue[0].limit and self.running[sweep] >= queue[0].limit):
            job = queue.popleft()
            if not job.outcome:
                job.released = True
                self.running[sweep] += 1
                unless_ended(self.handle.rpc("job-manager.urgency", {"id": int(job.id), "urgency": RELEASED}))

    def on_event(self, future, job):
        event = future.get_event()
        if event is None:
            if not self.retry(job):
                self.on_end(job)
                self.end_watch()
        elif event.name == "start":
            self.on_start(job)
        elif event.name == "finish":
            status = job.ending["waitstatus"] = event.context["status"]
            job.conclude("failed" if status else "succeeded", describe_status(status))
        elif event.name == "exception" and event.context["severity"] == 0:
            kind, note = event.context["type"], event.context.get("note")
            if not job.outcome:
                job.ending.update(exception_type=kind, exception_note=note, exception_severity=0)
            outcome = "failed" if job.started else BEFORE_START.get(kind, "unstarted")
            job.conclude(outcome, f"{kind}: {note}" if note else kind)

    def retry(self, job: Job) -> bool:
        """Whether it submitted a further attempt. That keeps the job's place in its sweep's limit."""
        is_wanted = self.work_left or not job.is_service
        if job.outcome != "failed" or job.attempt > job.retries or job.was_cancelled() or not is_wanted:
            return False
        left = time_left(self.handle)
        if left < SUBMIT_SECONDS:
            return False
        say_retried(job, job.retries)
        job.attempt += 1
        try:
            submit_attempt(self.handle, job, time.time() + left, RELEASED)
        except OSError as error:
            job.reason = f"Flux refused attempt {job.attempt}: {error.strerror or error}"
            return False
        job.started, job.outcome, job.reason, job.ending = False, None, None, {}
        flux.job.event_watch_async(self.handle, job.id).then(self.on_event, job)
        return True

    def on_start(self, job):
        self.watches += 1
        flux.job.event_watch_async(self.handle, job.id, "guest.exec.eventlog").then(self.on_shell_event, job, job.id)
        job.started = True
        if job.attempt == 1 and any(wait.scheme == "ready" for wait in job.pending):
            self.probes.append(Probe(self.handle, job, self.notify))
        self.notify(job, "running")

    def on_shell_event(self, future: Any, job: Job, jobid: int) -> None:
        """Flux's own watch of output never ends for a job whose shell failed while starting."""
        event = next_event(future)
        if jobid not in self.heard and (event is None or event.name == "shell.init"):
            self.heard.add(jobid)
            self.watches += 1
            flux.job.event_watch_async(self.handle, jobid, "guest.output").then(self.on_output, job)
        if event is None:
            self.end_watch()

    def on_output(self, future: Any, job: Job) -> None:
        event = next_event(future)
        if event is None:
            self.end_watch()
        else:
            show_output(event.name, event.context, job)

    def on_end(self, job):
        job.ended = True
        job.conclude("failed", "it ended without a result")
        if job.outcome in ("failed", "unstarted"):
            say(f"{job.name} failed: {job.reason}")
        elif job.outcome == "cancelled":
            say(f"{job.name} was cancelled")
        elif job.outcome == "skipped":
            say(f"{job.name} is skipped, as a dependency can no longer be met")
        self.notify(job, "cancelled" if job.outcome == "stopped" else job.outcome)
        if job.released:
            self.running[job.sweep] -= 1
            self.release_queued(job.sweep)
        if not job.is_service:
            self.work_left -= 1
        self.stop_idle_services()

    def notify(self, job: Job, outcome: str) -> None:
        decided = [wait for wait in job.pending if outcome in wait.rule]
        job.pending = [wait for wait in job.pending if outcome not in wait.rule]
        for wait in decided:
            wait.unmet -= 1
            if wait.unmet and wait.rule[outcome]:
                continue
            waiters, wait.waiters = wait.waiters, []
            for waiter in waiters:
                waiter.unmet -= 1
                if not wait.rule[outcome]:
                    self.end_early(waiter, "skipped")
                elif not waiter.unmet:
                    self.admit(waiter)

    def end_early(self, job, outcome):
        if not job.outcome:
            job.conclude(outcome)
            cancel(self.handle, job, f"{outcome} by its batch")

    def stop_idle_services(self):
        while self.services and not self.work_left:
            self.end_early(self.services.pop(), "stopped")


def main(path=os.path.join(os.path.dirname(__file__), "jobs.json")):
    for number in (signal.SIGUSR1, signal.SIGUSR2):  # the broker passes these on to the jobs
        signal.signal(number, signal.SIG_IGN)
    document = read_document(path)
    try:
        os.chdir(document.get("cwd", "."))  # Flux goes to /tmp if it cannot
    except OSError as error:
        sys.exit(f"jsl: cannot enter the directory {error.filename}: {error.strerror}")
    jobs = read_jobs(document)
    handle = flux.Flux()
    supervisor = Supervisor(handle, jobs)
    supervisor.timers = [warn_in_time(handle, jobs, **each) for each in document.get("signals", [])]
    submit_held(handle, jobs)
    supervisor.run()
    return exit_status(jobs)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
