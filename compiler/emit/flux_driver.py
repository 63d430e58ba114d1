#!/usr/bin/env -S flux python
"""Runs the jobs of a jsl batch in the enclosing Flux instance, and fails if one of them does.

It reads the file named by its argument, or else jobs.json beside itself:
{"version": 1, "jobs": [{"name", "jobspec", "sweep"?, "service"?, "ready"?}, ...]}, in dependency order.

All jobs are submitted held, because Flux refuses a dependency on a job that has already ended the wrong way.
Each is released once its dependencies are met and its sweep's limit leaves room.
"""
import collections
import errno
import json
import os
import shutil
import subprocess
import sys
import time

import flux
import flux.job
import flux.job.output

HELD, RELEASED = 0, 16  # urgencies
PROBE_SECONDS = 0.25
SUBMIT_SECONDS = 2  # allowed for a submission to reach Flux
NAMED = "jsl-"  # starts the scheme of a dependency on a job of this file

# What must happen to a job to meet each kind of dependency on it.
MET_BY = {
    "after": {"started"},
    "ready": {"ready"},
    "afterok": {"succeeded"},
    "afternotok": {"failed"},
    "afterany": {"succeeded", "failed", "skipped"},
}


def say(message):
    print(f"jsl: {message}", file=sys.stderr, flush=True)


class Job:
    def __init__(self, entry, earlier):
        self.name = entry["name"]
        self.jobspec = entry["jobspec"]
        self.system = self.jobspec["attributes"]["system"]
        self.sweep = entry.get("sweep")
        self.limit = self.system.get("jsl", {}).get("limit")
        self.is_service = entry.get("service", False)
        self.ready_command = entry.get("ready")
        self.id = None
        self.released = self.ended = False
        self.outcome = self.reason = None  # the first cause of its end wins
        self.waiters = []  # (scheme, job), while unmet
        self.waits = [(wait["scheme"][len(NAMED):], earlier[wait["value"]])
                      for wait in self.system.get("dependencies", []) if wait["scheme"].startswith(NAMED)]
        self.unmet = len(self.waits)
        for scheme, other in self.waits:
            other.waiters.append((scheme, self))

    def conclude(self, outcome, reason=None):
        if not self.outcome:
            self.outcome, self.reason = outcome, reason


def read_jobs(path):
    with open(path, encoding="utf-8") as file:
        document = json.load(file)
    if document["version"] != 1:
        sys.exit(f"jsl: {path} has version {document['version']}, and this script reads version 1")
    jobs = {}
    for entry in document["jobs"]:
        jobs[entry["name"]] = Job(entry, jobs)
    return list(jobs.values())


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
    if inherits or "cwd" in system:
        system["cwd"] = os.path.join(os.getcwd(), system["cwd"]) if "cwd" in system else os.getcwd()
    options = system.setdefault("shell", {}).setdefault("options", {})
    options.setdefault("input", {"stdin": {"type": "file", "path": os.devnull}})


def time_left(handle):
    try:
        return flux.job.timeleft(handle)
    except OSError:  # the instance is not itself a job
        return float("inf")


def bind_dependencies(job):
    outside = [wait for wait in job.system.pop("dependencies", []) if not wait["scheme"].startswith(NAMED)]
    bound = [{"scheme": scheme, "value": str(int(other.id))} for scheme, other in job.waits if scheme != "ready"]
    if outside or bound:
        job.system["dependencies"] = outside + bound


def submit_held(handle, jobs):
    """Submits all the jobs, or else cancels those it did submit and exits."""
    environment = own_environment()
    deadline = time.time() + time_left(handle)
    for count, job in enumerate(jobs):
        inherit(job.system, environment)
        if job.jobspec["tasks"][0]["command"][0] == "flux":  # a batch that starts clean must still find it
            job.system["environment"].setdefault("PATH", f"{os.path.dirname(shutil.which('flux'))}:{os.defpath}")
        bind_dependencies(job)
        # Flux refuses a job that could outlive the instance; without a duration it ends with the instance.
        if time.time() + SUBMIT_SECONDS + job.system["duration"] > deadline:
            job.system["duration"] = 0
        try:
            job.id = flux.job.submit(handle, json.dumps(job.jobspec), urgency=HELD)
        except OSError as error:
            for submitted in reversed(jobs[:count]):
                cancel(handle, submitted, f"{job.name} was refused")
            sys.exit(f"jsl: Flux refused {job.name}, so no job was run: {error.strerror or error}")
        if not job.ready_command:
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

def show_output(future, job):
    event = future.get_event()
    if event is None:
        return
    if event.name == "data" and event.data:
        stream = sys.stderr if event.stream == "stderr" else sys.stdout
        stream.buffer.write(event.data.encode(errors="surrogateescape"))
        stream.flush()
    elif event.name == "log" and job.outcome != "stopped":
        say(f"{job.name}: {event.message}")


def describe_status(status):
    if os.WIFSIGNALED(status):
        return f"killed by signal {os.WTERMSIG(status)}"
    return f"exit status {os.WEXITSTATUS(status)}"


class Probe:
    """Runs a job's `ready` command on its first node, again and again, until it succeeds or the job ends."""

    def __init__(self, handle, job, on_ready):
        self.job, self.on_ready, self.process = job, on_ready, None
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
        elif status is not None:
            self.process = self.start()

    def start(self):
        system = self.job.system
        command = [shutil.which("flux"), "exec", "--noinput", f"--jobid={int(self.job.id)}", "--rank=0",
                   f"--dir={system.get('cwd', os.getcwd())}", "/bin/sh", "-c", self.job.ready_command]
        return subprocess.Popen(command, env={**os.environ, **system["environment"]},
                                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


class Supervisor:
    """Follows the held jobs to their ends, releasing, skipping and stopping them as the time comes."""

    def __init__(self, handle, jobs):
        self.handle, self.jobs, self.probes = handle, jobs, []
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
        self.handle.reactor_run()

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
            self.on_end(job)
        elif event.name == "start":
            self.on_start(job)
        elif event.name == "finish":
            status = event.context["status"]
            job.conclude("failed" if status else "succeeded", describe_status(status))
        elif event.name == "exception" and event.context["severity"] == 0:
            kind, note = event.context["type"], event.context.get("note")
            job.conclude("skipped" if kind == "dependency" else "failed", f"{kind}: {note}" if note else kind)

    def on_start(self, job):
        flux.job.output.output_event_watch_async(self.handle, job.id).then(show_output, job)
        if any(scheme == "ready" for scheme, _ in job.waiters):
            self.probes.append(Probe(self.handle, job, self.notify))
        self.notify(job, "started")

    def on_end(self, job):
        job.ended = True
        job.conclude("failed", "it ended without a result")
        if job.outcome == "failed":
            say(f"{job.name} failed: {job.reason}")
        elif job.outcome == "skipped":
            say(f"{job.name} is skipped, as a dependency can no longer be met")
        self.notify(job, job.outcome)
        for _, waiter in job.waiters:
            self.end_early(waiter, "skipped")
        if job.released:
            self.running[job.sweep] -= 1
            self.release_queued(job.sweep)
        if not job.is_service:
            self.work_left -= 1
        self.stop_idle_services()

    def notify(self, job, happening):
        waiters, job.waiters = job.waiters, []
        for scheme, waiter in waiters:
            if happening not in MET_BY[scheme]:
                job.waiters.append((scheme, waiter))
                continue
            waiter.unmet -= 1
            if not waiter.unmet:
                self.admit(waiter)

    def end_early(self, job, outcome):
        if not job.outcome:
            job.conclude(outcome)
            cancel(self.handle, job, f"{outcome} by its batch")

    def stop_idle_services(self):
        while self.services and not self.work_left:
            self.end_early(self.services.pop(), "stopped")


def main(path=os.path.join(os.path.dirname(__file__), "jobs.json")):
    jobs = read_jobs(path)
    handle = flux.Flux()
    submit_held(handle, jobs)
    Supervisor(handle, jobs).run()
    return 0 if all(job.ended and job.outcome != "failed" for job in jobs) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
