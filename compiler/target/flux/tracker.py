"""What `jsl status`, `logs`, `cancel` and `--resume` ask of Flux. The driver shares how a job's end is read.

tracker.c runs it with the descriptor of a file. That holds the request as a line of JSON, and then a line a job: its
id and those of its parts, in decimal. The answer replaces them; with the status CANNOT, it says why there is none.
"""
import base64
import contextlib
import errno
import json
import os
import re
import signal
import sys
import time
from typing import Any, Callable, Dict, Iterable, Iterator, List, NamedTuple, Optional, Set, Tuple

import flux
import flux.constants as constants
import flux.hostlist
import flux.job

Object = Dict[str, Any]
CANNOT = 3
WINDOW = 500  # requests on their way at once
CLOCK_SLACK = 24 * 3600  # seconds that the instance's clocks may be behind the driver's
POLL_SECONDS = 0.2
ENDED, COMPLETED = constants.FLUX_JOB_STATE_INACTIVE, constants.FLUX_JOB_RESULT_COMPLETED
CAUSES = {"timeout": "time limit", "node-failure": "lost node"}  # by the type of exception
GONE = ("Flux no longer has this job's output, as {}; give the job a `stdout` file to keep it next time")


class Cannot(Exception):
    pass


# ---- How a job went ----

class Report(NamedTuple):
    state: str
    attempt: int = 0
    exit: int = 0
    signal: int = 0
    cause: str = ""


UNKNOWN = Report("unknown")
ACTIVE = ("pending", "running")


def report_of(job: Optional[Object], attempt: int = 1) -> Report:
    """From what `job-list` says of it."""
    if not job:
        return UNKNOWN
    if job["state"] != ENDED:
        return Report("running", attempt) if job["state"] & constants.FLUX_JOB_STATE_RUNNING else Report("pending")
    if job.get("result") == COMPLETED:
        return Report("succeeded", attempt)
    attempt = attempt if "waitstatus" in job else attempt - 1
    kind, note = (job["exception_type"], job.get("exception_note")) if job.get("exception_severity") == 0 else ("", "")
    if kind in ("dependency", "cancel"):
        return Report("cancelled" if kind == "cancel" else "skipped", attempt)
    if kind in CAUSES:
        return Report("failed", attempt, cause=CAUSES[kind])
    first = re.match(r"task \d+ ended with status (\d+)", note or "")  # jsl_fail's; the others were then killed
    waitstatus = job.get("waitstatus", 0)
    status = int(first[1]) if first else 128 + (waitstatus & 127) if waitstatus & 127 else waitstatus >> 8
    if not status or not (first or not kind or "exit-on-error" in (note or "")):
        return Report("failed", attempt, cause=" ".join((note or kind).split()))
    return Report("failed", attempt, signal=status - 128) if 128 < status <= 192 else Report("failed", attempt, status)


def report_of_retried(result: Optional[Object], parts: List[Optional[Object]]) -> Report:
    """attempts.py says what these are. Flux may have purged some, and one of those may have succeeded."""
    attempts = [report_of(job, number) for number, job in enumerate(parts[::2], 1)]
    gates = [report_of(job) for job in [result, *parts[1::2]]]
    for report in attempts:
        if report.state in ("succeeded", "running"):
            return report
    if gates[0].state == "succeeded":
        return Report("succeeded", max(number for number, each in enumerate([UNKNOWN, *attempts]) if each == UNKNOWN))
    tried = [report for report in attempts if report.state not in ("skipped", "pending") and
             (report.state != "cancelled" or report.attempt == attempts.index(report) + 1)]
    last = tried[-1] if tried else Report("skipped")
    if any(report.state in ACTIVE for report in attempts + gates):
        return Report("pending", last.attempt)
    if last == UNKNOWN or last.attempt == len(attempts):
        return last
    return Report("cancelled", last.attempt) if any(each.state == "cancelled" for each in attempts + gates) else last


# ---- Which instance ----

def attribute(handle: flux.Flux, name: str, rank: int = 0) -> str:
    try:
        return handle.rpc("attr.get", {"name": name}, nodeid=rank).get()["value"]
    except FileNotFoundError:
        return ""


def place_of(handle: flux.Flux) -> str:
    """Of its first broker. No two instances have the same at once, and a site's keeps it when it is restarted."""
    return f"{flux.hostlist.Hostlist(attribute(handle, 'hostlist'))[0]}:{socket_of(attribute(handle, 'local-uri'))}"


def socket_of(uri: str) -> str:
    return uri[len("local://"):]


def birth_of(process: str) -> Optional[str]:
    try:
        with open(f"/proc/{process}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].decode().split()
        return None if fields[0] == "Z" else fields[19]
    except OSError:
        return None


def describe(handle: flux.Flux) -> Object:
    """The driver's note, by which to find the instance again, or to tell that it has ended."""
    noted = {"place": place_of(handle), "uri": handle.attr_get("local-uri"), "host": os.uname().nodename,
             "time": time.time()}
    if attribute(handle, "security.owner") != str(os.getuid()) or attribute(handle, "broker.sd-notify") == "1":
        return noted  # a site's, which comes back with its jobs
    process = attribute(handle, "broker.pid")
    if os.path.exists(socket_of(attribute(handle, "local-uri"))) and birth_of(process):
        noted.update(process=process, birth=birth_of(process))
    with contextlib.suppress(OSError, KeyError):
        noted["expiration"] = handle.rpc("resource.status", nodeid=0).get()["R"]["execution"]["expiration"]
    if attribute(handle, "jobid"):
        with contextlib.suppress(OSError):
            noted.update(parent=place_of(flux.Flux(handle.attr_get("parent-uri"))),
                         id=int(flux.job.JobID(attribute(handle, "jobid"))))
    return noted


def connect(uri: Optional[str]) -> Optional[flux.Flux]:
    """Flux would keep trying a socket that is not there."""
    uri = uri or os.environ.get("FLUX_URI")
    if uri and uri.startswith("local://") and not os.path.exists(socket_of(uri)):
        return None
    try:
        return flux.Flux(uri)
    except OSError:
        return None


def in_turn(send: Callable[[int], Any], ids: List[int]) -> Iterator[Tuple[int, Any]]:
    """Each answer, but for jobs that have ended or are gone. Flux takes the requests in their order."""
    for start in range(0, len(ids), WINDOW):
        for jobid, future in [(jobid, send(jobid)) for jobid in ids[start:start + WINDOW]]:
            try:
                yield jobid, future.get()
            except OSError as error:
                if error.errno not in (errno.ENOENT, errno.EINVAL):
                    raise


class Instance:
    def __init__(self, handle: flux.Flux, request: Object, ids: Set[int]) -> None:
        self.handle, self.mark, self.since = handle, request["mark"], request["instance"]["time"] - CLOCK_SLACK
        self.jobs = self.list("state", "result", "waitstatus", "exception_type", "exception_severity", "exception_note")
        # Within an instance no id comes twice, so one job says whether all with our ids are ours.
        marks = (mark for jobid in ids if jobid in self.jobs for _, mark in self.marks_of([jobid]))
        if next(marks, None) != self.mark:
            self.jobs = {}

    def list(self, *attributes: str, only_active: bool = False) -> Dict[int, Object]:
        tests = [{"userid": [os.getuid()]}] + [{"states": ["active"]}] * only_active
        request = {"max_entries": 0, "attrs": attributes, "since": self.since, "constraint": {"and": tests}}
        return {job["id"]: job for job in self.handle.rpc("job-list.list", request).get()["jobs"]}

    def marks_of(self, ids: List[int]) -> Iterator[Tuple[int, Optional[str]]]:
        for jobid, answer in in_turn(
                lambda jobid: self.handle.rpc("job-info.lookup", {"id": jobid, "keys": ["jobspec"], "flags": 0}), ids):
            own = json.loads(answer["jobspec"]).get("attributes", {}).get("system", {}).get("jsl")
            yield jobid, own.get("record") if isinstance(own, dict) else None

    def marked(self, ids: Iterable[int]) -> List[int]:
        return [jobid for jobid, mark in self.marks_of(list(ids)) if mark == self.mark]

    def cancel(self, ids: Iterable[int], note: str) -> None:
        """A job waits only for lower ids. So the highest go first, and no end starts another."""
        list(in_turn(lambda jobid: flux.job.cancel_async(self.handle, jobid, note), sorted(ids, reverse=True)))


def is_instance(handle: flux.Flux, request: Object, ids: Set[int]) -> Optional[Instance]:
    """One that was restarted elsewhere is known by its jobs."""
    instance = Instance(handle, request, ids)
    return instance if instance.jobs or place_of(handle) == request["instance"]["place"] else None


def has_ended(noted: Object, current: Optional[flux.Flux]) -> bool:
    if "process" in noted and noted["host"] == os.uname().nodename:
        return birth_of(noted["process"]) != noted["birth"]
    if current and noted.get("parent") == place_of(current):
        rpc = current.rpc
        asked = in_turn(lambda jobid: rpc("job-list.list-id", {"id": jobid, "attrs": ["state"]}), [noted["id"]])
        return all(answer["job"]["state"] == ENDED for _, answer in asked)
    return 0 < noted.get("expiration", 0) < time.time()


def find(request: Object, ids: Set[int]) -> Optional[Instance]:
    """None if it has ended."""
    noted = request["instance"]
    recorded = connect(noted["uri"]) if noted["host"] == os.uname().nodename else None
    instance = recorded and is_instance(recorded, request, ids)
    current = None if instance else connect(None)
    instance = instance or (current and is_instance(current, request, ids))
    if instance or has_ended(noted, current):
        return instance
    raise Cannot(f"the Flux instance at {noted['place']} cannot be reached from here")


# ---- The requests ----

def look(instance: Instance, jobs: List[List[int]]) -> str:
    known = instance.jobs.get
    lines: Dict[Any, str] = {}
    reports = (report_of_retried(known(ids[0]), list(map(known, ids[1:]))) if len(ids) > 1 else report_of(known(ids[0]))
               for ids in jobs)
    return "".join(lines.get(each) or lines.setdefault(each, "%s %d %d %d %s\n" % each) for each in reports)


def cancel(instance: Instance, ids: Set[int]) -> None:
    """With them goes each gate of a sweep for which no job is left to wait."""
    active = instance.list("name", "dependencies", only_active=True) if instance.jobs else {}
    awaited = {each.rpartition("=")[2] for jobid, job in active.items() if jobid not in ids
               for each in job.get("dependencies", [])}
    idle = [jobid for jobid, job in active.items() if job.get("name") == "jsl-gate" and str(jobid) not in awaited]
    instance.cancel([*ids.intersection(active), *instance.marked(idle)], "by jsl cancel")


def mend(instance: Instance, ids: Set[int], request: Object) -> None:
    # A job may still be on its way in. This one comes behind it, and is refused at the last step.
    probe = flux.job.JobspecV1.from_command(["true"])
    probe.setattr("system.dependencies", [{"scheme": "jsl-never", "value": ""}])
    with contextlib.suppress(OSError):
        flux.job.submit(instance.handle, probe, urgency=0)
    active = instance.list("urgency", "t_submit", only_active=True)
    noted = ids.intersection(active, instance.jobs)
    ours = [*noted, *instance.marked(jobid for jobid, job in active.items()
                                     if jobid not in noted and job["t_submit"] > instance.since)]
    if not request["releases"]:
        instance.cancel(ours, "its program was not submitted whole")
        return
    urgencies = request.get("urgencies", {})
    list(in_turn(lambda jobid: instance.handle.rpc("job-manager.urgency", {
        "id": jobid, "urgency": urgencies.get(str(jobid), constants.FLUX_JOB_URGENCY_DEFAULT)}),
        sorted(jobid for jobid in ours if not active[jobid]["urgency"])))


def events_of(handle: flux.Flux, jobid: int, log: str, follows: bool) -> Iterator[Any]:
    with contextlib.suppress(FileNotFoundError):  # it has not started
        if follows:
            yield from flux.job.event_watch(handle, jobid, log)
        else:
            text = handle.rpc("job-info.lookup", {"id": jobid, "keys": [log], "flags": 0}).get()[log]
            yield from map(flux.job.EventLogEvent, filter(None, text.split("\n")))


def show_kept(handle: flux.Flux, jobid: int, follows: bool) -> None:
    """Flux's watch of the output would never end if the shell failed while starting."""
    if follows and not any(event.name == "shell.init"
                           for event in events_of(handle, jobid, "guest.exec.eventlog", True)):
        follows = False
    for event in events_of(handle, jobid, "guest.output", follows):
        context = event.context
        if event.name == "data" and context.get("data"):
            data = context["data"].encode(errors="surrogateescape")
            copy(sys.stderr if context["stream"] == "stderr" else sys.stdout,
                 (base64.b64decode(data) if context.get("encoding") == "base64" else data) * context.get("repeat", 1))
        elif event.name == "log":
            print(f"flux: {context['message']}", file=sys.stderr, flush=True)


def copy(stream: Any, data: bytes) -> None:
    stream.buffer.write(data)
    stream.flush()


def show_files(templates: List[str], jobid: int, shown: Dict[str, int]) -> None:
    """What is new in them. The shell spells the id by its own locale."""
    plain = flux.job.JobID(jobid).f58plain
    for path in [template.replace("{{id}}", each) for template in templates for each in ("ƒ" + plain[1:], plain)]:
        with contextlib.suppress(FileNotFoundError), open(path.encode(errors="surrogateescape"), "rb") as file:
            file.seek(shown.get(path, 0))
            for block in iter(lambda: file.read(1 << 16), b""):
                copy(sys.stdout, block)
            shown[path] = file.tell()


def is_active(instance: Instance, jobid: int) -> bool:
    asked = in_turn(lambda jobid: instance.handle.rpc("job-list.list-id", {"id": jobid, "attrs": ["state"]}), [jobid])
    return any(answer["job"]["state"] != ENDED for _, answer in asked)


def show_log(instance: Optional[Instance], ids: List[int], request: Object) -> None:
    attempts, files = ids[1::2] or ids, request.get("files", [])
    shown: Dict[str, int] = {}
    for jobid in attempts:
        while files and request["follows"] and instance and jobid in instance.jobs and is_active(instance, jobid):
            show_files(files, jobid, shown)
            time.sleep(POLL_SECONDS)
        show_files(files, jobid, shown)
        if instance and jobid in instance.jobs:
            show_kept(instance.handle, jobid, request["follows"])
    if files and not shown:
        raise Cannot(f"its output goes to {' and '.join(files)}, and no such file was found")
    if not files and attempts[0] not in (instance.jobs if instance else ()):
        raise Cannot(GONE.format("it was purged" if instance else "the instance has ended"))


def answer(request: Object, jobs: List[List[int]]) -> str:
    ids, action = {jobid for each in jobs for jobid in each}, request["action"]
    if action == "is-at-hand":
        current = connect(None)
        return "yes" if current and is_instance(current, request, ids) else ""
    try:
        instance = find(request, ids)
    except Cannot:
        if "files" not in request:
            raise
        instance = None
    if action == "show-log":
        show_log(instance, jobs[0], request)
    elif instance and action == "look":
        return look(instance, jobs)
    elif instance and action == "cancel":
        cancel(instance, ids)
    elif instance:
        mend(instance, ids, request)
    return ""


def main(descriptor: int) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with open(descriptor, "r+", encoding="utf-8", errors="replace") as file:
        request = json.loads(file.readline())
        if request["action"] == "show-log":
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        try:
            status, text = 0, answer(request, [list(map(int, line.split())) for line in file.readlines()])
        except Cannot as reason:
            status, text = CANNOT, str(reason)
        except OSError as error:
            status, text = CANNOT, f"Flux does not answer: {error.strerror or error}"
        file.seek(0)
        file.write(text)
        file.truncate()
    return status


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1])))
