"""Plays each scenario to the stand-in for Flux and to a real instance. Both must meet its expectations, and the
scheduler must get messages of the same forms from both, and start in the same order.

Each test starts an instance, and runs this file in it with Flux's Python.
"""
import base64
import fnmatch
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

BUILD = Path(os.environ.get("JSL", "build/jsl")).resolve().parent
SCENARIOS = sorted((Path(__file__).resolve().parents[1] / "unit/runtime/flux/scenarios").glob("*.txt"))
PATIENCE = 30
RESOURCES = {"noverify": True, "norestrict": True, "config": [{"hosts": "n[0-3]", "cores": "0-3"}]}
HOUSEKEEPING = 'while test -e "$0/linger.$(flux getattr rank)"; do sleep 0.1; done'


# ---- A scenario on a real instance ----

def run(*words, **options):
    return subprocess.run(words, check=True, text=True, stdout=subprocess.PIPE, timeout=PATIENCE, **options).stdout


def read_options(rest):
    return dict(word.split("=", 1) for word in rest.split())


def jobspec_of(options):
    """As Flux's own commands make it."""
    from flux.job import JobspecV1
    nodes = int(options.get("nodes", 0))
    jobspec = JobspecV1.from_command(["true"], num_tasks=nodes or int(options.get("cores", 1)), num_nodes=nodes or None,
                                     exclusive=bool(nodes))
    jobspec.duration = float(options.get("time", 0))
    for key in {"queue", "reservation"} & options.keys():
        jobspec.setattr(f"system.{key}", options[key])
    if "hosts" in options:
        jobspec.setattr("system.constraints", {"hostlist": [options["hosts"]]})
    return jobspec


def request_of(options):
    return {**jobspec_of(options).jobspec, "version": 2}


class Instance:
    """Has a method for each command."""

    def __init__(self):
        import flux
        self.flux = flux.Flux()
        self.jobs = {}
        self.answer = "nothing"

    def call(self, topic, payload, handle=None):
        try:
            self.answer = "ok " + ((handle or self.flux).rpc(topic, payload).get_str() or "")
        except OSError as error:
            self.answer = f"error {error.strerror}"

    def load(self, _):
        run("flux", "module", "load", BUILD / "sched-jsl.so")
        self.flux.rpc("sched.jsl-info", {}).get()

    def unload(self, _):
        run("flux", "module", "remove", "sched-jsl")

    def config(self, rest):
        run("flux", "config", "load", input=json.dumps({**self.flux.rpc("config.get").get(), **json.loads(rest)}))
        run("flux", "queue", "start", "--all")

    def submit(self, rest):
        import flux.job
        name, _, rest = rest.partition(" ")
        options = read_options(rest)
        jobspec = jobspec_of(options)
        if {"memory", "least"} & options.keys():
            request = request_of({"nodes": 1})
            node = request["resources"][0]
            if "memory" in options:
                del node["exclusive"]
                node["with"][0]["with"].append({"type": "memory", "count": int(options["memory"]), "unit": "GiB"})
            else:
                node["count"] = {"min": int(options["least"]), "max": int(options["most"])}
            jobspec.setattr("system.jsl", {"version": 1, "request": request})
        jobspec.setattr("system.exec.test.run_duration", "1h")
        self.jobs[name] = flux.job.submit(self.flux, jobspec, urgency=int(options.get("urgency", 16)))

    def foreign(self, rest):
        run("flux", "module", "load", "sched-simple")
        self.submit(rest)
        self.expect(rest.split()[0] + " running *")
        run("flux", "module", "remove", "sched-simple")

    def cancel(self, name):
        run("flux", "cancel", str(self.jobs[name]))
        run("flux", "job", "wait-event", str(self.jobs[name]), "clean")

    def urgency(self, rest):
        name, urgency = rest.split()
        run("flux", "job", "urgency", str(self.jobs[name]), urgency)

    def limit(self, rest):
        name, seconds = rest.split()
        self.call("job-manager.update",
                  {"id": self.jobs[name], "updates": {"attributes.system.duration": float(seconds)}})

    def drain(self, ranks):
        run("flux", "resource", "drain", ranks)

    def undrain(self, ranks):
        run("flux", "resource", "undrain", ranks)

    def linger(self, ranks):
        from flux.idset import IDset
        for rank in range(4):
            if rank in IDset(ranks):
                Path(f"linger.{rank}").touch()
            else:
                Path(f"linger.{rank}").unlink(missing_ok=True)

    def reserve(self, rest):
        name, _, rest = rest.partition(" ")
        options = read_options(rest)
        key, member = ("from", "not_before") if "from" in options else ("in", "start")
        self.call("sched.jsl-reserve", {
            "name": name, "request": request_of(options), member: int(time.time()) + int(options[key]),
            "users": options.get("user", "").split(), "by_shape": "hosts" not in options})

    def ask(self, rest):
        import flux
        who, topic, payload = rest.split(" ", 2)
        guest = {} if who == "owner" else {"FLUX_HANDLE_ROLEMASK": "0x2", "FLUX_HANDLE_USERID": "4001"}
        os.environ.update(guest)
        handle = flux.Flux()
        for key in guest:
            del os.environ[key]
        self.call(topic, payload, handle)

    def put(self, rest):
        run("flux", "kvs", "put", rest.replace(" ", "=", 1))

    def state_of(self, name):
        if name == "answer":
            return self.answer
        if name not in self.jobs:
            found = subprocess.run(["flux", "kvs", "get", name], text=True, capture_output=True)
            return found.stdout.rstrip("\n") if found.returncode == 0 else "nothing"
        job = self.flux.rpc("job-list.list-id", {"id": self.jobs[name], "attrs": ["all"]}).get()["job"]
        if job.get("exception_type") == "alloc":
            return "denied " + job["exception_note"]
        if "t_cleanup" in job:
            return "ended"
        if "ranks" in job:
            return "running " + job["ranks"].strip("[]")
        return ("waiting " + job.get("annotations", {}).get("sched", {}).get("reason_pending", "")).strip()

    def expect(self, rest):
        name, pattern = rest.split(" ", 1)
        deadline = time.monotonic() + PATIENCE
        while not fnmatch.fnmatchcase(state := self.state_of(name), pattern):
            assert name != "answer" and time.monotonic() < deadline, f"{name} is `{state}`, not `{pattern}`"
            time.sleep(0.05)


def await_trace(instance, topic):
    """Sends the heartbeat module a request that it lacks, until the trace shows it."""
    deadline = time.monotonic() + PATIENCE
    while topic not in Path("trace").read_text():
        assert time.monotonic() < deadline, "the trace does not follow"
        instance.call(topic, {})
        time.sleep(0.05)


def play(scenario):
    instance = Instance()
    run("flux", "module", "remove", "sched-simple")
    with open("trace", "w") as trace:
        tracer = subprocess.Popen(["stdbuf", "-oL", "flux", "module", "trace", "--full", "sched-jsl", "heartbeat"],
                                  stdout=trace)
    try:
        await_trace(instance, "heartbeat.first")
        for line in scenario.read_text().splitlines():
            command, _, rest = line.partition(" ")
            print(line, flush=True)
            if command and not command.startswith("#"):
                getattr(instance, "expect" if command == "await" else command)(rest)
        await_trace(instance, "heartbeat.last")
    finally:
        tracer.terminate()
        instance.linger("")


# ---- Messages, as (kind, topic, error, payload) ----

def decoded(text):
    try:
        return json.loads(text or "null")
    except ValueError:
        return None


def read_transcript(lines):
    return [(line["kind"], line["topic"], line["error"], None if line["error"] else decoded(line["text"]))
            for line in lines if line["kind"] != "log"]


def read_trace(text):
    messages = []
    for entry in re.split(r"^(?=\d{4}-\d\d-\d\dT)", text, flags=re.M)[1:]:
        head, _, body = entry.partition("\n")
        _, module, way, arrow, topic, _, *outcome = head.split()
        error = outcome[0] if outcome and outcome[0] != "success" else None
        payload = None if error else decoded(body.strip())
        if (way, topic) == ("rx", "kvs.lookup") and payload:  # libflux unwraps it
            value = payload["val"]
            payload = decoded(base64.b64decode(value["data"]).decode()) if value["type"] == "val" else value
        if module == "sched-jsl" and arrow in "<>":
            messages.append((f"{way} {'request' if arrow == '>' else 'response'}", topic, error, payload))
    return messages


def paths(value, at=""):
    """Each key with its type."""
    members = [("", each) for each in value] if isinstance(value, list) else []
    members = value.items() if isinstance(value, dict) else members
    return frozenset({f"{at}: {type(value).__name__}"}).union(*(paths(each, f"{at}/{key}") for key, each in members))


def forms_received(messages, topics):
    """The second set is of what users write, where a real instance has more."""
    forms, free = set(), set()
    for kind, topic, error, payload in messages:
        if kind.startswith("rx") and topic in topics:
            own = {path for path in paths(payload)
                   if path.startswith(("/jobspec/", "/request/")) or topic == "config.get" and path.startswith("/")}
            forms.add((kind, topic, error, tuple(sorted(paths(payload) - own))))
            free |= {(topic, path) for path in own}
    return forms, free


def starts(messages, topics):
    """For each load, the topics that the scheduler sends until it is ready, in the order of first use."""
    sent = " ".join(topic for kind, topic, _, _ in messages if kind == "tx request" and topic in topics)
    return [list(dict.fromkeys(start.split())) for start in re.findall(r"resource\.acquire.*?sched-ready", sent)]


def pytest_generate_tests(metafunc):
    metafunc.parametrize("scenario", SCENARIOS, ids=lambda path: path.stem)


def test_the_stand_in_does_as_flux_does(scenario, tmp_path):
    lines = [json.loads(line) for line in run(BUILD / "stand-in", input=scenario.read_text()).splitlines()]
    xml = next(line["text"] for line in lines if line["topic"] == "resource.topo-get" and line["text"])
    (tmp_path / "host.xml").write_text(xml)
    config = {"resource": RESOURCES}
    if re.search("^linger", scenario.read_text(), re.M):
        config["job-manager"] = {
            "housekeeping": {"command": ["sh", "-c", HOUSEKEEPING, str(tmp_path)], "release-after": "0s"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    subprocess.run(["flux", "start", "--test-size=4", "--test-hosts=n[0-3]", "--config-path=config.json",
                    f"-Sstatedir={tmp_path}", "flux", "python", Path(__file__).resolve(), scenario],
                   env={**os.environ, "JSL": str(BUILD / "jsl"), "FLUX_HWLOC_XMLFILE": str(tmp_path / "host.xml")},
                   cwd=tmp_path, stdin=subprocess.DEVNULL, check=True, timeout=10 * PATIENCE)

    ours, real = read_transcript(lines), read_trace((tmp_path / "trace").read_text())
    topics = {topic for _, topic, _, _ in ours + real if topic.startswith(
        ("sched.", "feasibility.", "job-manager.", "job-info.", "resource.", "kvs.", "config."))}
    # `load` waits by the first. A broker sends the others when a client leaves, and nobody listens.
    topics -= {"sched.jsl-info", "sched.disconnect", "feasibility.disconnect"}
    (our_forms, our_free), (real_forms, real_free) = forms_received(ours, topics), forms_received(real, topics)
    assert our_forms == real_forms, f"ours: {our_forms - real_forms}\nFlux's: {real_forms - our_forms}"
    assert our_free <= real_free
    assert starts(ours, topics) == starts(real, topics) != []


if __name__ == "__main__":
    play(Path(sys.argv[1]))
