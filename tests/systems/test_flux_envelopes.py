"""`jsl submit` to a real Flux whose scheduler is jsl's. The tests start instances of their own."""
import contextlib
import datetime
import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

from mpi_programs import LIBRARIES, build_world, one_world, ranks_in

JSL = os.path.abspath(os.environ["JSL"])
ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = sorted(path for path in (ROOT / "docs/examples").glob("*.jsl") if path.name != "site.jsl")
# n0 and n1 share a PDU, as do n2 and n3; n0 alone has a rabbit to itself.
CLUSTER = """
use std.power
use std.rabbit
use std.topology
type ib10g { within node }
cluster made-up {
  hosts "n[0-3]"
  switch 2 {
    pdu { power 60W }
    node 2 {
      via power pdu
      power 400W
      socket 2 { core 32 { hardware-thread 2 }; gpu 2; memory 256GiB }
    }
  }
  rabbit { attr side = "left"; ssd 8TiB }
  rabbit { attr side = "right"; ssd 8TiB }
  on "n0" { via storage rabbit where side == "left" }
  on "n[1-3]" { via storage rabbit where side == "right" }
}
"""
QUEUES = """
policy.jobspec.defaults.system.queue = "batch"
[queues.batch]
[queues.gpu]
[queues.pair]
policy.limits.job-size = { min.nnodes = 2, max.nnodes = 2 }
"""
WORDS = ("$JSL_RANK/$JSL_TASKS$0 $JSL_NODE_RANK/$JSL_NODES.$JSL_LOCAL_RANK $(flux getattr rank) $JSL_CORES "
         "[$CUDA_VISIBLE_DEVICES] $JSL_HOSTS $JSL_LEADER")
NOTE = f"""template note(word = "") {{ run sh -c 'echo "{WORDS}" >> out' \\(word) }}\n"""


def run(*command, stdin="", status=0):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=280, check=False)
    assert status in (None, done.returncode), done.stderr
    return done


def submit(source, *flags, status=0):
    return run(JSL, "submit", "--to", "flux", *flags, "-", stdin=source, status=status)


@contextlib.contextmanager
def instance(*options, first="true"):
    script = f'({first}) >&2 && echo "$FLUX_URI" && read _; flux cancel --all --quiet'
    process = subprocess.Popen(["flux", "start", *options, "sh", "-c", script], stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, text=True)
    try:
        address = process.stdout.readline().strip()
        assert address
        yield address
    finally:
        process.communicate("\n")


@pytest.fixture(scope="module")
def addresses(tmp_path_factory):
    """Starts each instance when a test first asks for it."""
    folder = tmp_path_factory.mktemp("flux")
    (folder / "cluster.jsl").write_text(CLUSTER)
    (folder / "R").write_text(run("flux", "R", "encode", "-r0-3", "-c0-63", "-g0-3", "-Hn[0-3]").stdout)
    (folder / "site.toml").write_text(f'resource = {{ path = "{folder}/R", noverify = true }}\n{QUEUES}')
    kinds = {"made_up": instance("--test-size=4", "--test-hosts=n[0-3]", f"--config-path={folder}",
                                 first=f"{JSL} serve --cluster {folder}/cluster.jsl --detach && "
                                       "flux queue start --all --quiet"),
             "real": instance("--test-size=2", first=f"{JSL} serve --detach"), "stock": instance("--test-size=2")}
    with contextlib.ExitStack() as stack:
        started = {}
        yield lambda kind: started.get(kind) or started.setdefault(kind, stack.enter_context(kinds[kind]))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JSL_SHARED", str(tmp_path / "sha red[1]"))
    return tmp_path


@pytest.fixture
def made_up(addresses, monkeypatch):
    monkeypatch.setenv("FLUX_URI", addresses("made_up"))


@pytest.fixture
def real(addresses, monkeypatch):
    monkeypatch.setenv("FLUX_URI", addresses("real"))


@pytest.fixture
def stock(addresses, monkeypatch):
    monkeypatch.setenv("FLUX_URI", addresses("stock"))


def notes(body, head="job a", uses=""):
    """Each task's line as words, in the order of their ranks."""
    submit(f"{uses}\n{NOTE}{head} {{ {body} }}", "--wait")
    lines = [line.split() for line in Path("out").read_text().splitlines()]
    Path("out").unlink()
    return sorted(lines, key=lambda words: int(words[0].split("/")[0]))


def column(lines, *indexes):
    return [" ".join(words[index] for index in indexes) for words in lines]


def stub(name, script=""):
    Path(name).write_text(f"#!/bin/sh\n{script}\n")
    Path(name).chmod(0o755)


# ---- Placing ----

def test_the_first_job_of_the_readme(made_up, folder, monkeypatch):
    source = re.search(r"```jsl\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    stub("python", 'echo "$JSL_RANK $JSL_NODE_RANK $JSL_CORES $CUDA_VISIBLE_DEVICES $*" >> out\n'
                   'cp "$JSL_ALLOCATION" "rv2.$JSL_RANK"')
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    submit(source, "--wait")
    assert sorted(Path("out").read_text().splitlines()) == [
        f"{rank} {rank // 2} 8 {rank % 2} train.py --data data" for rank in range(8)]
    assert "memory" in run(JSL, "import", "rv2.7").stdout


@pytest.mark.parametrize("body, expected", [
    ("node 4 { slot 2 { core; memory 1G } }; tasks 6; note()",
     ["0/6 0/4.0 1", "1/6 0/4.1 1", "2/6 1/4.0 1", "3/6 1/4.1 1", "4/6 2/4.0 1", "5/6 3/4.0 1"]),
    ('node 2 { slot 2 { core; memory 1G } }; distribution "cyclic"; note()',
     ["0/4 0/2.0 1", "1/4 1/2.0 1", "2/4 0/2.1 1", "3/4 1/2.1 1"]),
    ('slot { core 64; note("a") }; slot 2 { core; note("b") }', ["0/3a 0/2.0 64", "1/3b 1/2.0 1", "2/3b 1/2.1 1"]),
    ("node 2..3; note()", ["0/3 0/3.0 64", "1/3 1/3.0 64", "2/3 2/3.0 64"]),
    ("slot 1..2 { node { core 4 } }; note()", ["0/2 0/2.0 4", "1/2 1/2.0 4"]),
    ("node 1..2; tasks 2 per node; note()", ["0/4 0/2.0 32", "1/4 0/2.1 32", "2/4 1/2.0 32", "3/4 1/2.1 32"]),
    ("slot 1..2 { core }; tasks 2 per slot; note()", [f"{rank}/4 0/1.{rank} 1" for rank in range(4)]),
    ('slot { gpu 5; core; note("a") } or slot 2 { core 3; note("b") }', ["0/2b 0/1.0 3", "1/2b 0/1.1 3"]),
    ("slot { core 2..3 }; tasks 1 per core; note()", [f"{rank}/3 0/1.{rank} 1" for rank in range(3)]),
    ("slot 3 { hardware-thread }; note()", [f"{rank}/3 0/1.{rank} 1" for rank in range(3)]),
    ("node 3 { slot { core; memory 1G } }; tasks 2; note()", ["0/2 0/3.0 1", "1/2 1/3.0 1"]),
    ("slot { node 2 { core 2; memory 1G } }; tasks 3; note()", ["0/3 0/2.0 1", "1/3 0/2.1 1", "2/3 1/2.0 1"]),
    ("slot 2 { core 40 }; memory 1G per node; note()", ["0/2 0/2.0 40", "1/2 1/2.0 40"]),
])
def test_ranks_follow_the_grant(made_up, body, expected):
    lines = notes(body)
    assert column(lines, 0, 1, 3) == expected
    for words in lines:
        hosts, (node, nodes) = words[5].split(","), re.split("[/.]", words[1])[:2]
        assert (hosts[int(node)], len(hosts), words[6]) == (f"n{words[2]}", int(nodes), hosts[0])


def test_nodes_are_numbered_in_the_order_of_their_tasks(made_up):
    lines = notes('node { slot { core 2; note("a") } }; node { via storage rabbit where side == "left"\n'
                  'slot { core; note("b") } }', uses="use std.rabbit")
    assert column(lines, 0, 1, 5, 6) == ["0/2a 0/2.0 n1,n0 n1", "1/2b 1/2.0 n1,n0 n1"]


def test_a_range_meets_a_queues_least_size_and_stops_at_its_greatest(made_up):
    assert column(notes("queue 'pair'; node 2..4; note()"), 0) == ["0/2", "1/2"]


def test_each_task_sees_its_own_gpus(made_up):
    lines = notes('node { slot { core; gpu 3; note("a") }; slot { core 2; note("b") }; slot { core; gpu; note("c") } }')
    assert column(lines, 0, 4) == ["0/3a [0,1,2]", "1/3b []", "2/3c [3]"]
    assert column(notes("slot { core 2; gpu 4; memory 1G }; tasks 2 per slot; note()"), 4) == ["[0,1]", "[2,3]"]
    assert column(notes("node { gpu 2; memory 1G; slot 2 { core } }; note()"), 4) == ["[0,1]", "[0,1]"]


def test_three_nodes_get_one_rabbit(made_up):
    lines = notes("node 3 { via storage near { ssd 1TiB }; slot { core } }; rabbit as near; note()",
                  uses="use std.rabbit")
    assert column(lines, 2) == ["1", "2", "3"]


def test_a_request_may_follow_another_subsystem(made_up):
    assert column(notes("pdu 2 { node { slot { core } } }; note()", uses="use std.power"), 2) == ["0", "2"]


def test_two_nodes_of_50_watts_avoid_one_pdu_of_60(made_up):
    assert column(notes("node 2 { power 50W; slot { core } }; note()", uses="use std.power"), 2) == ["0", "2"]


@pytest.mark.parametrize("head, command", [("job", "./cpus"), ("batch", "sh -c '$JSL_LAUNCH ./cpus'")])
def test_tasks_are_bound_to_their_cores(real, head, command):
    stub("cpus", "echo $JSL_RANK $JSL_NODE_RANK $(grep Cpus_allowed_list /proc/self/status | cut -f2) >> out")
    cores = [run("flux", "run", "-n1", f"-c{count}", "grep", "Cpus_allowed_list", "/proc/self/status").stdout.split()[1]
             for count in (1, 2)]
    submit(f"{head} a {{ node {{ slot {{ core 2 }} }}; node {{ slot 2 {{ core }} }}; run {command} }}", "--wait")
    wide, first, second = [line.split() for line in sorted(Path("out").read_text().splitlines())]
    assert (wide, first) == (["0", "0", cores[1]], ["1", "1", cores[0]])
    assert second[:2] == ["2", "1"] and second[2] not in cores


@pytest.mark.parametrize("library", LIBRARIES)
def test_two_kinds_of_slot_are_one_mpi_world(real, library, tmp_path_factory):
    Path("world").symlink_to(build_world(library, tmp_path_factory.getbasetemp()))
    submit("job a { duration 2m; slot { core 2; run ./world }; slot 2 { core; run ./world }; stdout 'out' }", "--wait")
    assert ranks_in(Path("out").read_text()) == one_world(3)


def test_a_plain_job_has_its_allocation_and_needs_no_plugin(real, folder):
    stub("keep", 'cp "$JSL_ALLOCATION" "$1.$JSL_RANK"')
    submit("job a { node 2 { slot 2 { core } }; run ./keep a }\n"
           "batch b { node 2 { slot { core } }; run sh -c './keep b; $JSL_LAUNCH ./keep c' }", "--wait")
    texts = {path.name: path.read_text() for path in folder.glob("?.?")}
    assert sorted(texts) == ["a.0", "a.1", "a.2", "a.3", "b.0", "c.0", "c.1"] and len(set(texts.values())) == 2
    assert "core 2" in run(JSL, "import", "a.3").stdout
    assert not Path(os.environ["JSL_SHARED"]).exists()


def test_an_envelope_ends_as_any_job_does(real):
    done = submit("job a { slot { core 2; run sleep 200 }; slot { core; run sh -c 'exit 3' } }", "--wait", status=1)
    assert "task 1 ended with status 3" in done.stderr
    stub("slow", "trap 'echo ended; exit' TERM; echo $A $(cat $JSL_FILES/f) $PWD; sleep 200 & wait")
    Path("in").mkdir()
    submit("job a { core; memory 1M; duration 4s; cwd 'in'; stdout 'out'; env A = 1; file 'f' = 'x'; run ../slow }",
           "--wait", status=1)
    assert Path("in/out").read_text().splitlines()[0] == f"1 x {os.getcwd()}/in"
    assert "ended\n" in Path("in/out").read_text()


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_each_job_of_an_example_that_fits_runs(made_up, folder, monkeypatch, example):
    if example.name in ("conditions.jsl", "day.jsl"):
        pytest.skip("its jobs wait for a job or a date outside the test")
    if example.name in ("samples.jsl", "parameters.jsl", "two-sites.jsl"):
        pytest.skip("`make test-same` runs it, with its files and software")
    for name in {*re.findall(r"\./([\w-]+)", example.read_text()), "bwa", "samtools", "bcftools", "python", "tar",
                 "torchrun"}:
        stub(name, "echo >> ran")
    stub("database", "echo >> ran; echo here > database.address; exec sleep 200")
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    found = run(JSL, "check", "--json", "--cluster", "live", example, status=None).stdout
    too_large = {name.split(".")[0] for name in re.findall(r"`([^`]*)` can never fit", found)}
    fitting = set(re.findall(r"^(?:job|batch) ([\w-]+)", example.read_text(), re.M)) - too_large
    if not fitting:
        pytest.skip("it needs a larger cluster")
    run(JSL, "submit", "--to", "flux", "--wait", *(f"--job={name}" for name in fitting), example)
    assert Path("ran").exists() or example.name == "hello.jsl"


# ---- Never at its own size ----

ENVELOPES = {"job": "job a { node 1..2; run touch wrong }", "script": "batch a { node 1..2; run touch wrong }",
             "held jobs": "batch a { node 1..2; job b { run touch wrong } }"}


def run_jobspec(source, change=lambda options: None):
    """As if the scheduler had changed after the driver's check. Returns what the failed job has to say."""
    run(JSL, "build", "--to", "flux-jsl", "-o", "out", "-", stdin=source)
    run("flux", "python", "-B", "-c", "import sys; sys.path.insert(0, 'out'); import flux_scheduler\n"
        "outfitter = flux_scheduler.Outfitter(None); outfitter.plugin_folder(); outfitter.install_plugin()")
    jobspec = json.loads(run("out/submit", "--dry-run", "--no-check").stdout)["jobspec"]
    jobspec["attributes"]["system"].update(cwd=os.getcwd(), environment=dict(os.environ))
    change(jobspec["attributes"]["system"]["shell"]["options"])
    job = run("flux", "job", "submit", stdin=json.dumps(jobspec)).stdout.strip()
    done = run("flux", "job", "attach", job, status=None)
    assert done.returncode != 0 and not Path("wrong").exists()
    return done.stderr


@pytest.mark.parametrize("source", ENVELOPES.values(), ids=ENVELOPES)
def test_under_another_scheduler_an_envelope_fails_without_running(stock, source):
    assert "needs jsl's scheduler, but another one placed it" in run_jobspec(source)
    assert "this instance has another; nothing was submitted" in run("out/submit", status=2).stderr


@pytest.mark.parametrize("source", ENVELOPES.values(), ids=ENVELOPES)
def test_without_the_plugin_an_envelope_fails_without_running(real, source):
    assert "needs jsl's shell plugin" in run_jobspec(source, lambda options: options.pop("userrc"))


@pytest.mark.parametrize("option, words", [
    ({"per-resource": {"type": "node", "count": 2}}, "granted 2 tasks, but Flux would start 4 on 2 nodes"),
    ({"taskmap": {"scheme": "cyclic"}}, "would take the tasks off their slots"),
])
def test_no_option_moves_or_adds_tasks(real, option, words):
    assert words in run_jobspec(ENVELOPES["job"], lambda options: options.update(option))


def test_a_plugin_that_the_nodes_do_not_see_fails_the_job(real):
    assert "nowhere.lua: No such file" in run_jobspec(ENVELOPES["job"],
                                                      lambda options: options.update(userrc="/nowhere.lua"))


def test_the_plugin_is_private_and_is_mended(real, folder):
    source = "job a { core; memory 1M; run true }"
    submit(source, "--wait")
    [own] = Path(os.environ["JSL_SHARED"]).iterdir()
    assert own.stat().st_mode & 0o077 == 0 and f"-{os.getuid()}-" in own.name
    (own / "flux_places.py").write_text("")
    submit(source, "--wait")
    assert sorted(path.name for path in own.iterdir()) == ["flux_places.py", "flux_plugin.lua"]
    own.symlink_to(own.rename(folder / "elsewhere"))
    assert "it is a link, or another user's" in submit(source, status=2).stderr


def test_the_users_own_rc_file_is_read_too(real, folder):
    (folder / "own.lua").write_text("shell.setenv('OWN', 'yes')")
    done = submit(f"job a {{ core; memory 1M; option flux '-o userrc={folder}/own.lua'; run printenv OWN }}", "--wait")
    assert "yes\n" in done.stderr


# ---- Batches ----

def test_a_batch_with_memory_on_a_stock_flux(stock):
    lines = notes("node 2; job b { slot 1..3 { core; memory 10M }; note() }", head="batch a")
    assert column(lines, 0, 1) == ["0/3 0/2.0", "1/3 0/2.1", "2/3 1/2.0"]
    done = submit("batch a { node; job b { core; memory 900TiB; run touch wrong } }", "--wait", status=1)
    assert "memory" in done.stderr and not Path("wrong").exists()


def test_a_batch_says_when_it_cannot_have_the_scheduler(stock, monkeypatch):
    source = "batch a { node; job b { core; memory 1M; run touch wrong } }"
    monkeypatch.setenv("JSL_PROGRAM", "./absent")
    assert "set JSL_PROGRAM" in submit(source, status=2).stderr
    stub("absent", "exit 0")
    assert "did not start it" in submit(source, "--wait", status=1).stderr
    assert not Path("wrong").exists()


def test_a_batch_has_only_the_memory_that_it_was_granted(real):
    held = "slot 1..2 { core; memory 60MiB }; note()"
    lines = notes(f"node {{ slot {{ core 2; memory 100MiB }} }}; job b {{ {held} }}", head="batch a")
    assert column(lines, 0) == ["0/1"]


def test_a_batch_that_is_an_envelope_launches_on_what_it_was_granted(made_up):
    stub("note", 'echo "$JSL_RANK/$JSL_TASKS$1 $JSL_NODE_RANK/$JSL_NODES [$CUDA_VISIBLE_DEVICES]" >> out\n'
                 'test -s "$JSL_ALLOCATION"')
    lines = notes("node 1..2 { slot 2 { core; gpu; memory 1G } }; run sh -c './note s && $JSL_LAUNCH ./note t'",
                  head="batch a")
    assert column(lines[:1], 0, 1) == ["0/4s 0/2"]
    assert column(lines[1:], 0, 1, 2) == ["0/4t 0/2 [0]", "1/4t 0/2 [1]", "2/4t 1/2 [0]", "3/4t 1/2 [1]"]


# ---- Checks and reservations ----

def test_the_check_judges_the_request_and_not_the_envelope(made_up):
    source = "job a { core; memory 9TiB; run true }\njob b { core; memory 1GiB; run true }"
    assert "`a` can never fit" in submit(source, "--dry-run", status=1).stderr
    run(JSL, "check", "--to", "flux", "--cluster", "live", "-", stdin=source.splitlines()[1])
    run(JSL, "build", "--to", "flux-jsl", "-o", "out", "-", stdin=source)
    [verdict] = map(json.loads, run("out/submit", "--check").stdout.splitlines())
    assert verdict["job"] == "a" and "memory" in verdict["refusal"]


def in_seconds(seconds):
    return datetime.datetime.fromtimestamp(int(time.time()) + seconds, datetime.timezone.utc).isoformat()


def reservations():
    return run("flux", "python", "-c", "import flux; print(*(each['name'] for each in "
               "flux.Flux().rpc('sched.jsl-plan', {'after': 0}).get()['reservations']))").stdout.split()


def test_a_job_runs_in_the_reservation_of_its_program(made_up):
    source = (f"{NOTE}reservation r {{ not-before '{in_seconds(3)}'; duration 30s; node 2; require 'host:n[2-3]' }}\n"
              "job before { run true }; job a { within r; after before; node 2; note() }")
    submit(source, "--dry-run")
    assert "r" not in reservations()
    made = json.loads(submit(source, "--wait").stdout.splitlines()[0])
    assert (made["reservation"], made["hosts"]) == ("r", "n[2-3]") and made["start"] < made["end"]
    assert sorted(line.split()[2] for line in Path("out").read_text().splitlines()) == ["2", "3"]
    run("flux", "python", "-c", "import flux; flux.Flux().rpc('sched.jsl-unreserve', {'name': 'r'}).get()")


def test_a_failed_submission_takes_back_its_reservations(made_up):
    reservation = f"reservation r {{ start '{in_seconds(9000)}'; duration 1h; node 3 }}\n"
    done = submit(reservation + "job a { within r; dependency 'nonsense:1'; run true }", status=2)
    assert "took back the reservation r" in done.stderr and done.stdout == ""
    done = submit(reservation + reservation.replace(" r ", " s "), status=2)
    assert "Flux refused the reservation s" in done.stderr
    assert not {"r", "s"} & set(reservations())


def test_the_check_tries_reservations_and_their_jobs(made_up):
    source = (f"reservation r {{ start '{in_seconds(9000)}'; duration 1h; node 2 }}\n"
              f"reservation s {{ start '{in_seconds(9000)}'; duration 1h; node 5 }}\n"
              "job fits { within r; node 2; run true }; job elsewhere { within r; require 'host:n3'; run true }\n"
              "job unknown { within 'nobody'; run true }")
    run(JSL, "build", "--to", "flux-jsl", "-o", "out", "-", stdin=source)
    verdicts = map(json.loads, run("out/submit", "--check").stdout.splitlines())
    assert [verdict.get("job") or verdict["reservation"] for verdict in verdicts] == ["s", "elsewhere", "unknown"]
    said = submit(source, status=1).stderr
    assert all(f"`{name}`" in said for name in ("s", "elsewhere", "unknown")) and "`fits`" not in said
    assert not {"r", "s"} & set(reservations())
