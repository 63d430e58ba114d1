"""The driver's questions to a real Flux, which must be on PATH. The tests start an instance of their own."""
import json
import os
import random
import socket
import subprocess

import pytest

QUEUES = """
policy.jobspec.defaults.system = { queue = "small", duration = "5m" }
policy.limits.duration = "1h"
[queues.small]
requires = ["small"]
policy.limits.duration = "10m"
[queues.large]
requires = ["large"]
policy.limits.job-size = { max.nnodes = 2, min.ncores = 2 }
[queues.free]
policy.limits.duration = "0"
"""


def flux(*words, stdin=None):
    return subprocess.run(["flux", *words], input=stdin, text=True, stdout=subprocess.PIPE, check=True).stdout


def job_count():
    return len(flux("jobs", "-an", "--count=0").splitlines())


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Starts an instance of four nodes with two cores each, and gives its address."""
    folder = tmp_path_factory.mktemp("flux")
    (folder / "R").write_text(flux("R", "encode", "-r0-3", "-c0-1", "-psmall:0", "-plarge:1-3", "-Hn[0-3]"))
    (folder / "site.toml").write_text(f'resource = {{ path = "{folder}/R", noverify = true }}\n{QUEUES}')
    script = 'flux queue start --all --quiet; echo "$FLUX_URI"; read _; flux cancel --all --quiet'
    instance = subprocess.Popen(["flux", "start", "--test-size=4", "--test-hosts=n[0-3]", f"--config-path={folder}",
                                 "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    yield instance.stdout.readline().strip(), (folder / "site.toml").read_text()
    instance.communicate("\n")


@pytest.fixture
def driver(site, tmp_path, monkeypatch):
    monkeypatch.setenv("FLUX_URI", site[0])

    def run(source, *flags, status=0):
        subprocess.run([os.environ["JSL"], "build", "--to", "flux", "-o", tmp_path / "bundle", "-"], input=source,
                       text=True, check=True)
        done = subprocess.run([tmp_path / "bundle/submit", *flags], text=True, capture_output=True, cwd=tmp_path)
        assert done.returncode == status, done.stderr
        return done
    return run


@pytest.fixture
def check(driver):
    def run(bodies):
        before = job_count()
        done = driver("\n".join(f"job {name} {{ {body}; run true }}" for name, body in bodies.items()), "--check")
        assert done.stderr == "" and job_count() == before
        return {line["job"]: (line["refusal"], line["for_now"]) for line in map(json.loads, done.stdout.splitlines())}
    return run


def test_each_kind_of_refusal(check):
    found = check({"fine": "core 2", "wide": "node 2", "fat": "core 3", "lost": 'queue "nope"', "long": "duration 11m",
                   "many": 'queue "large"; node 3', "few": 'queue "large"; core', "all": 'queue "free"; node 4',
                   "s for i in 1..2": "slot { core; gpu }"})
    words = {"wide": "unsatisfiable", "fat": "unsatisfiable", "lost": "Invalid queue 'nope'", "long": "small is 10m",
             "many": "at most 2", "few": "at least 2", "s.1": "", "s.2": ""}
    assert found.keys() == words.keys()
    assert all(words[name] in refusal and not for_now for name, (refusal, for_now) in found.items()), found


def test_the_verdict_is_that_of_a_submission(check, driver):
    pick = random.Random(1)
    queues = ["", 'queue "large"; ', 'queue "free"; ', 'queue "no"; ']
    shapes = ["core {}", "slot {} {{ core }}", "node {} {{ core 2 }}"]
    bodies = {f"j{n}": pick.choice(queues) + pick.choice(shapes).format(pick.randint(1, 4))
              + f"; duration {pick.choice([1, 10, 11, 60, 61])}m" for n in range(60)}
    objected, refused = check(bodies), set()
    shown = driver("\n".join(f"job {name} {{ {body}; run true }}" for name, body in bodies.items()),
                   "--dry-run", "--no-check")
    for line in map(json.loads, shown.stdout.splitlines()):
        line["jobspec"]["tasks"][0]["command"] = ["true"]
        done = subprocess.run(["flux", "job", "submit"], input=json.dumps(line["jobspec"]), text=True,
                              capture_output=True)
        if done.returncode or " alloc" not in flux("job", "wait-event", "-v", done.stdout.strip(), "clean"):
            refused.add(line["job"])
    assert objected.keys() == refused and 10 < len(refused) < 55


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_a_refusal_submits_nothing(driver, flags):
    before = job_count()
    done = driver("job a { run true }; job b for i in 1..3 { after a; node 2; run true }", *flags, status=2)
    assert "Flux refuses b.1 and 2 more like it: unsatisfiable" in done.stderr
    assert done.stdout == "" and job_count() == before


def test_no_check_leaves_it_to_flux(driver):
    assert "unsatisfiable" in driver("job a { node 2; run true }", "--no-check", "--wait", status=1).stderr


def test_a_drained_host_is_no_refusal(check):
    flux("resource", "drain", "0")
    try:
        assert check({"a": "node"}) == {}
    finally:
        flux("resource", "undrain", "0")


def test_a_stopped_queue_is_a_warning_and_a_disabled_one_a_refusal(check, driver):
    flux("queue", "stop", "-m", "repairs", "small")
    flux("queue", "disable", "-m", "gone", "free")
    try:
        assert check({"a": "core", "b": 'queue "free"'}) == {
            "a": ("scheduling is stopped: repairs", True), "b": ("job submission is disabled: gone", False)}
        done = driver("job a { run true }")
        assert "warning: a must wait" in done.stderr and json.loads(done.stdout)["job"] == "a"
    finally:
        flux("queue", "start", "--all")
        flux("queue", "enable", "--all")
        flux("queue", "drain")


def test_a_queue_must_be_named_where_there_is_no_default(check, site):
    flux("config", "load", stdin=site[1].replace('queue = "small", ', ""))
    try:
        assert check({"a": "core", "b": 'queue "small"'}) == {"a": ("no queue specified", False)}
    finally:
        flux("config", "load", stdin=site[1])


def test_without_a_feasibility_service_there_is_no_objection(check):
    flux("module", "remove", "sched-simple")
    try:
        assert check({"a": "node 9"}) == {}
    finally:
        flux("module", "load", "sched-simple")


@pytest.mark.parametrize("listens", [False, True], ids=["absent", "silent"])
def test_a_dry_run_does_without_an_instance(driver, tmp_path, monkeypatch, listens):
    monkeypatch.setenv("FLUX_URI", f"local://{tmp_path}/s")
    with socket.socket(socket.AF_UNIX) as silent:
        if listens:
            silent.bind(f"{tmp_path}/s")
            silent.listen()
        else:
            assert driver("job a { run true }", "--check", status=2).stderr.count("\n") == 1
        done = driver("job a { node 9; run true }", "--check", "--dry-run", status=3)
        assert done.stdout + done.stderr == ""
        done = driver("job a { node 9; run true }", "--dry-run")
        assert done.stderr == "" and json.loads(done.stdout)["job"] == "a"
