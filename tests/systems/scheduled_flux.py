"""A Flux instance of four nodes with four cores each, whose scheduler is jsl's module or `jsl serve`."""
import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

JSL = os.environ["JSL"]
BUILD = Path(JSL).parent
MODULE = str(BUILD / "sched-jsl.so")
HOSTS = """
resource.noverify = true
resource.config = [{ hosts = "n[0-3]", cores = "0-3" }, { hosts = "n[1-3]", properties = ["thin"] }]
"""
CALL = """
import json, sys, flux
try:
    print(json.dumps(flux.Flux().rpc(sys.argv[1], sys.stdin.read()).get()))
except OSError as error:
    print(json.dumps({"errno": error.errno, "error": error.strerror}))
"""


def until(look):
    deadline = time.monotonic() + 60
    while not (seen := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return seen


def slot(*inside, count=1):
    return {"type": "slot", "count": count, "label": "task", "with": list(inside or [{"type": "core", "count": 1}])}


def nodes(count):
    return {"type": "node", "count": count, "exclusive": True, "with": [slot()]}


def jobspec(resource, version=2, **system):
    return {"version": version, "resources": [resource], "attributes": {"system": system},
            "tasks": [{"command": ["true"], "slot": "task", "count": {"per_slot": 1}}]}


def envelope(request, **system):
    """Of one core. It runs nothing, and holds what it gets until it is cancelled."""
    return jobspec(slot(), 1, **{"duration": 0, "jsl": {"version": 1, "request": request},
                                 "exec": {"test": {"run_duration": "1h"}}, **system})


class Instance:
    def __init__(self, uri, folder):
        self.environment = {**os.environ, "FLUX_URI": uri}
        self.folder = folder
        self.server = None

    def attempt(self, *command, stdin="", **variables):
        return subprocess.run(list(map(str, command)), input=stdin, env={**self.environment, **variables},
                              cwd=self.folder, capture_output=True, text=True, timeout=120)

    def flux(self, *words, **options):
        done = self.attempt("flux", *words, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def call(self, topic, payload=None, **variables):
        return json.loads(self.flux("python", "-c", CALL, topic, stdin=json.dumps(payload or {}), **variables))

    def configure(self, more=""):
        self.flux("config", "load", stdin=HOSTS + more)

    def scheduler(self):
        return [line.split()[0] for line in self.flux("module", "list").splitlines() if "sched" in line.split()[-1]]

    def serve(self, *flags):
        done = self.attempt(JSL, "serve", "--detach", *flags)
        assert done.returncode == 0, done.stderr
        self.server = int(done.stdout)

    def end_server(self, number=signal.SIGTERM):
        os.kill(self.server, number)
        until(lambda: not has_process(self.server))
        self.server = None

    def reload(self):
        if self.server:
            self.end_server(signal.SIGKILL)
            until(lambda: not self.scheduler())
            self.serve()
        else:
            self.flux("module", "remove", "sched-jsl")
            self.flux("module", "load", MODULE)
        assert self.call("sched.jsl-info")["version"] == 1

    def submit(self, *flags):
        """A job that runs nothing, and holds what it gets until it is cancelled."""
        return self.flux("submit", "--setattr=exec.test.run_duration=1h", *flags, "true")

    def send(self, specification):
        return self.flux("job", "submit", stdin=json.dumps(specification))

    def field(self, job, name):
        return self.flux("jobs", "-no", f"{{{name}}}", job)

    def started(self, job):
        """Waits for that, and gives its ranks."""
        self.flux("job", "wait-event", "-t", "60", job, "alloc")
        return ",".join(entry["rank"] for entry in self.execution(job)["R_lite"])

    def execution(self, job):
        return json.loads(self.flux("job", "info", job, "R"))["execution"]

    def waiting(self, job):
        """Waits until the scheduler has said why, and gives that."""
        reason = until(lambda: self.field(job, "sched.reason_pending"))
        assert self.field(job, "state") == "SCHED"
        return reason

    def exception(self, job):
        event = self.flux("job", "wait-event", "-t", "60", "--format=json", job, "exception")
        return json.loads(event)["context"]

    def denial(self, job):
        exception = self.exception(job)
        assert exception["type"] == "alloc"
        return exception["note"]

    def cancel(self, *jobs):
        self.flux("cancel", *jobs)
        for job in jobs:
            self.flux("job", "wait-event", "-t", "60", job, "clean")

    def reserve(self, name, count, start, duration=3600, **more):
        return self.call("sched.jsl-reserve", {"name": name, "request": jobspec(nodes(count), duration=duration),
                                               "start": start, "by_shape": True, **more})

    def reservations(self):
        return {each["name"]: each for each in self.call("sched.jsl-plan")["reservations"]}


def has_process(number):
    try:
        return Path(f"/proc/{number}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@contextlib.contextmanager
def start(folder, entry, *flags, config=HOSTS, **variables):
    """`entry` is "module", "serve", or None for Flux's own scheduler."""
    (folder / "config").mkdir(exist_ok=True)
    (folder / "config" / "site.toml").write_text(config)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("FLUX_")} | variables
    if entry == "module":
        environment["FLUX_MODPROBE_PATH_APPEND"] = str(BUILD)
    with subprocess.Popen(["flux", "start", "--test-size=4", "--test-hosts=n[0-3]", f"--config-path={folder}/config",
                           *flags, "sh", "-c", 'echo "$FLUX_URI"; cat'],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment) as brokers:
        uri = brokers.stdout.readline().strip()
        assert uri, "Flux did not start"
        instance = Instance(uri, folder)
        if entry == "serve":
            instance.serve()
        yield instance
    assert brokers.returncode == 0
    until(lambda: not (instance.server and has_process(instance.server)))
