"""The cluster and the plan of jsl's scheduler on a real Flux. Each test runs this file in an instance."""
import json
import os
import re
import subprocess
import sys
import time

import pytest

JSL = os.path.abspath(os.environ.get("JSL", "build/jsl"))
OURS = {"FLUX_MODPROBE_PATH_APPEND": os.path.dirname(JSL)}
GUEST = {"FLUX_HANDLE_ROLEMASK": "0x2", "FLUX_HANDLE_USERID": "4242"}
SITE = """use std.topology
use std.rabbit
use std.power
cluster site {
  hosts "f[0-4]"
  rack { rabbit; pdu { power 600W; node 5 { via storage rabbit; power 200W; socket 2 { core 2; memory 4GiB } } } }
}
"""
CONFIG = """
[resource]
noverify = true
exclude = "0"
[[resource.config]]
hosts = "f[0-3]"
cores = "0-3"
properties = ["batch"]
[queues.batch]
requires = ["batch"]
policy.limits.duration = "9h"
[policy.jobspec.defaults.system]
queue = "batch"
"""
FAKE = ["--test-size=4", "--test-hosts=f[0-3]", "--config-path=site.toml"]
PRINT_CLUSTER = [JSL, "import", "--cluster", "live"]


def run(*words, stdin="", status=0, **variables):
    done = subprocess.run(words, input=stdin, text=True, capture_output=True, env={**os.environ, **variables},
                          timeout=200)
    assert done.returncode == status, done.stderr + done.stdout
    return done.stdout.strip() if status == 0 else done.stderr + done.stdout


def vertices(block, kind):
    """Of a `cluster` block, as JGF's metadata."""
    graph = json.loads(run(JSL, "build", "-", "--to", "jgf", stdin=block))["graph"]
    return [node["metadata"] for node in graph["nodes"] if node["metadata"]["type"] == kind]


def mebibytes(block):
    return sum(pool["size"] * {"MiB": 1, "GiB": 1024}[pool["unit"]] for pool in vertices(block, "memory"))


def rpc(topic, payload):
    script = "import flux, json, sys; print(json.dumps(flux.Flux().rpc(sys.argv[1], json.load(sys.stdin)).get()))"
    return json.loads(run("flux", "python", "-c", script, topic, stdin=json.dumps(payload)))


def nested(*options, command=PRINT_CLUSTER, **variables):
    """What the command prints in a child that runs jsl's scheduler."""
    return run("flux", "alloc", *options, *command, **OURS, **variables)


def plan(*flags, **variables):
    lines = run(JSL, "schedule", "--cluster", "live", "--json", *flags, **variables).splitlines()
    return [json.loads(line) for line in lines]


def eventually(ask, is_ready):
    for _ in range(300):
        answer = ask()
        if is_ready(answer):
            return answer
        time.sleep(0.1)
    raise AssertionError(answer)


# ---- Each of these runs in an instance ----


def hwloc():
    machine = run(JSL, "import", "-", stdin=run("flux", "python", "-c",
                  "import flux; print(flux.Flux().rpc('resource.topo-get').get_str())"))
    for user in {}, GUEST:
        block = run(*PRINT_CLUSTER, **user)
        assert mebibytes(block) == 2 * mebibytes(machine) > 0
        assert len(vertices(block, "socket")) == 2 * len(vertices(machine, "socket"))
        assert len(vertices(block, "core")) == int(run("flux", "resource", "list", "-no", "{ncores}"))


def described_by_a_file():
    run("flux", "resource", "drain", "2", "test")
    for user in {}, GUEST:
        block = eventually(lambda user=user: run(*PRINT_CLUSTER, **user), lambda text: 'down "f2"' in text)
        assert [node["name"] for node in vertices(block, "node")] == ["f1", "f2", "f3"]
        assert mebibytes(block) == 3 * 8192 and len(vertices(block, "rabbit")) == 1
        assert len(vertices(block, "power")) == 4 and 'queue "batch"' in block


def served_a_file():
    run(JSL, "serve", "--detach", "--cluster", "site.jsl")
    described_by_a_file()
    assert "f[0,4]: in the cluster file but not in this instance" in run("flux", "dmesg")


def child_of_another_scheduler():
    cores = int(run("flux", "resource", "list", "-no", "{ncores}"))
    assert abs(mebibytes(nested("-n1")) - mebibytes(nested("-N1", "--exclusive")) / cores) < 2


def children_have_what_was_granted():
    whole = mebibytes(run(*PRINT_CLUSTER))
    assert mebibytes(nested("-N1", "--exclusive")) == whole
    if int(run("flux", "resource", "list", "-no", "{ncores}")) > 1:
        assert mebibytes(nested("-n1")) == 0
    request = json.loads(run(JSL, "build", "-", stdin="job a { slot { core; memory 300MiB }; run x }"))
    envelope = "--setattr=jsl=" + json.dumps({"version": 1, "request": request})
    assert mebibytes(nested("-n1", envelope)) == 300
    assert mebibytes(nested("-n1", envelope, command=["flux", "alloc", "-N1", "--exclusive", *PRINT_CLUSTER])) == 300


def children_have_the_devices_that_were_granted():
    run(JSL, "serve", "--detach", "--cluster", "site.jsl")
    run("flux", "queue", "start", "--all")
    source = ("use std.rabbit\nuse std.power\n"
              "job a { node { slot 2 { core; memory 1GiB }; power 50W; via storage rabbit }; run x }")
    request = json.loads(run(JSL, "build", "-", stdin=source))
    block = nested("-n2", "-t5m", "--conf=resource.noverify=true",
                   "--setattr=jsl=" + json.dumps({"version": 1, "request": request}))
    assert mebibytes(block) == 2048 and len(vertices(block, "rabbit")) == 1, block
    assert {pool["size"] for pool in vertices(block, "power")} == {50}, block


def under_slurm():
    assert "SLURM_MEM_PER_NODE" not in os.environ
    assert mebibytes(run(*PRINT_CLUSTER)) == 700
    assert mebibytes(nested("-N1", "--exclusive")) == 700


def shows_its_plan():
    run(JSL, "serve", "--detach", "--cluster", "site.jsl")
    run("flux", "queue", "start", "--all")
    opening = int(time.time()) + 5 * 3600
    request = json.loads(run(JSL, "build", "-", stdin="job a { node 3; duration 1h; run x }"))
    rpc("sched.jsl-reserve", {"name": "dat", "request": request, "start": opening})
    submit = ["flux", "submit", "--exclusive", "--setattr=exec.test.run_duration=600s"]
    first = run(*submit, "-N2", "-t1h", "--job-name=first", "--wait-event=start", "true")
    wide = run(*submit, "-N3", "-t2h", "true")
    inside = run(*submit, "-N1", "-t10m", "--setattr=reservation=dat", "true")
    for user in {}, GUEST:
        lines = eventually(lambda user=user: plan(**user),
                           lambda got: len(got) == 4 and all("start" in line for line in got))
        assert [(line["job"], line["status"]) for line in lines] == [
            ("dat", "reserved"), (first, "allocated"), (wide, "reserved"), (inside, "reserved")]
        assert lines[2]["start"] == lines[1]["end"] and lines[1]["name"] == "first"
        assert (lines[3]["start"], lines[3]["within"]) == (opening, "dat")
    assert re.search(f"^{wide} .* planned .* f\\[1-3\\]", run(JSL, "schedule", "--cluster", "live"), re.M)
    hours = {line["name"]: line["node_hours"] for line in plan("--accounting") if line["account"] == "job"}
    assert hours == pytest.approx({first: 2, wide: 6, inside: 1 / 6}, abs=0.01)
    assert plan("-", stdin="job a { node 2; duration 1h; run x }")[-1]["start"] == lines[2]["end"]

    cancel = [JSL, "cancel", "--reservation"]
    assert "only the owner" in run(*cancel, "dat", status=2, **GUEST)
    assert "there is none of that name" in run(*cancel, "other", status=2)
    run(*cancel, "dat")
    assert "dat" not in [line["job"] for line in plan()]
    run("flux", "cancel", "--all")


def has_no_reservations():
    assert "does not run jsl's scheduler" in run(JSL, "cancel", "--reservation", "dat", status=2)
    assert plan() == []


@pytest.mark.parametrize("trial, options, variables", [
    (hwloc, ["--test-size=2"], OURS),
    (served_a_file, FAKE, {}),
    (described_by_a_file, [*FAKE, "--conf=resource.scheduling=graph.json"], OURS),
    (child_of_another_scheduler, [], {}),
    (children_have_what_was_granted, [], OURS),
    (children_have_the_devices_that_were_granted, FAKE, {}),
    (under_slurm, [], {**OURS, "SLURM_MEM_PER_NODE": "700"}),
    (shows_its_plan, FAKE, {}),
    (has_no_reservations, [], {}),
], ids=lambda value: getattr(value, "__name__", ""))
def test_in_an_instance(trial, options, variables, tmp_path):
    (tmp_path / "site.toml").write_text(CONFIG)
    (tmp_path / "site.jsl").write_text(SITE)
    (tmp_path / "graph.json").write_text(run(JSL, "build", "-", "--to", "jgf", stdin=SITE))
    done = subprocess.run(["flux", "start", *options, sys.executable, os.path.abspath(__file__), trial.__name__],
                          cwd=tmp_path, env={**os.environ, "JSL": JSL, **variables}, stdin=subprocess.DEVNULL,
                          text=True, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    globals()[sys.argv[1]]()
