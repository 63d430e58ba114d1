"""What `--to flux-jsl` writes, and what the shell plugin makes of a grant. tests/systems runs them on Flux."""
import importlib.util
import json
import subprocess
import sys

import pytest

from conftest import ROOT
from programs import PROGRAMS
from test_flux import shape, system, wrapper

sys.dont_write_bytecode = True
specification = importlib.util.spec_from_file_location("places", ROOT / "compiler/target/flux/places.py")
places = importlib.util.module_from_spec(specification)
specification.loader.exec_module(places)


def document(jsl, source, *flags, to="flux-jsl"):
    return json.loads(jsl("build", "--to", to, *flags, "-", stdin=source).out)


def jobspec(jsl, source, *flags, to="flux-jsl"):
    return document(jsl, source, *flags, to=to)["jobs"][0]["jobspec"]


def held_in(batch):
    return [entry["jobspec"] for entry in system(batch)["files"]["jobs.json"]["data"]["jobs"]]


def is_envelope(job):
    return "request" in system(job).get("jsl", {})


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)
def test_a_job_that_needs_nothing_more_is_as_for_a_stock_flux(jsl, program):
    stock, ours = (json.loads(jsl("build", "--to", to, program.path).out) for to in ("flux", "flux-jsl"))
    assert ours == {**stock, "scheduler": "jsl", "reservations": []}


@pytest.mark.parametrize("body, size, count, per_resource", [
    ("node 4 { slot 2 { core 8; gpu; memory 32GiB } }", "node=4 slot=2 core=8 gpu=1", {"total": 8}, None),
    ("slot { core 4 }; slot 2 { core }", "slot=3 core=2", {"total": 3}, None),
    ("slot 2..8 { core 2 }; tasks 5", "slot=1 core=4", {"total": 5}, None),
    ("node 3..30", "node=3 slot=1 core=1", {"per_slot": 1}, None),
    ("slot { gpu; core 8 } or slot { core 32 }", "slot=1 core=8", {"per_slot": 1}, None),
    ("slot { core 2..8 }; tasks 1 per core", "slot=2 core=1", {"per_slot": 1}, None),
    ("node 2..4; tasks 4 per node", "node=2 slot=1 core=1", {"per_slot": 1}, {"type": "node", "count": 4}),
    ("node 2..4 { slot 2 { core 2 } }; tasks 3 per slot", "node=2 slot=2 core=2", {"per_slot": 1},
     {"type": "node", "count": 6}),
    ("slot 2..8 { core 2 }; tasks 6 per slot", "slot=4 core=1", {"per_slot": 1}, {"type": "core", "count": 3}),
])
def test_an_envelope_has_the_least_size_and_a_count_that_flux_can_start(jsl, body, size, count, per_resource):
    source = f"job j {{ {body}; run a }}"
    job = jobspec(jsl, source)
    assert (job["version"], shape(job["resources"]), job["tasks"][0]["count"]) == (1, size, count)
    assert system(job).get("shell", {}).get("options", {}).get("per-resource") == per_resource
    request, [plain] = system(job)["jsl"]["request"], jsl.build(source)
    assert system(job)["jsl"]["version"] == 1 and request["resources"] == plain["resources"]
    jsl.validate([request])


@pytest.mark.parametrize("body", [
    "slot 2..8 { core 2 }; tasks 3 per slot",
    "slot 2..8 { hardware-thread }",
    "slot 1..2 { socket }; tasks 4 per slot",
    "node 2 exclusive { slot 1..4 { core } }; tasks 2 per slot",
    "slot 3 { core } or slot { core 2 }; tasks 2 per slot",
])
def test_a_late_count_that_may_pass_the_cores_is_refused(jsl, body):
    errors = [found for found in jsl.check(f"job j {{ {body}; run a }}", "--to", "flux-jsl", "--lossy")
              if found["severity"] == "error"]
    assert ["more tasks than cores" in found["message"] for found in errors] == [True]


def test_the_request_holds_nothing_that_the_user_runs(jsl):
    job = jobspec(jsl, "job j { slot { core; memory 1G; env KEY = 'secret'; run private } }")
    assert "secret" in wrapper(job) and "private" in wrapper(job)
    assert not any(word in json.dumps(system(job)["jsl"]) for word in ("secret", "private"))


def test_a_slot_that_could_lie_where_the_job_has_no_core_gets_one(jsl):
    request = system(jobspec(jsl, "job j { slot { gpu; run a }; slot { core 2; run b } }"))["jsl"]["request"]
    assert shape(request["resources"]) == "slot=1 gpu=1 core=1 slot=1 core=2"


def test_only_a_batch_that_needs_the_scheduler_starts_it(jsl):
    source = "batch a { node 2; job plain { run a }; batch b { node; job c { core; memory 1G; run a } } }"
    outer = jobspec(jsl, source, to="flux")
    plain, inner = held_in(outer)
    assert [system(job)["jsl"].get("nests-scheduler") for job in (outer, inner)] == [None, True]
    assert list(map(is_envelope, [outer, plain, inner, *held_in(inner)])) == [False, False, False, True]


def test_a_loss_that_is_allowed_starts_no_scheduler_on_a_stock_flux(jsl):
    source = "batch b { node; job c { core; memory 1G; run a } }"
    assert [is_envelope(*held_in(jobspec(jsl, source, "--lossy=memory", to=to))) for to in ("flux", "flux-jsl")] == [
        False, True]


@pytest.mark.parametrize("body, is_carried", [
    ("core; memory 1G; run a", True), ("socket { slot { core } }; run a", True), ("node 1..2; run a", True),
    ("slot { core; run a }; slot { core 2; run b }", True), ("within 'r'; run a", True),
    ("node 2 { slot { core; run a }; slot { core; run b } }; distribution 'cyclic'", True),
    ("pmi 'other'; run a", False), ("distribution 'odd'; run a", False),
])
def test_a_loss_says_whether_the_scheduler_would_carry_it(jsl, body, is_carried):
    source = f"job j {{ {body} }}"
    losses = [[found for found in jsl.check(source, "--to", to) if found["code"] == "target-cannot-say"]
              for to in ("flux", "flux-jsl")]
    assert losses[0] and all(("would carry this" in json.dumps(loss)) == is_carried for loss in losses[0])
    assert bool(losses[1]) != is_carried


def test_reservations_are_asked_for_as_they_are(jsl):
    found = document(jsl, """
        reservation a { start "2027-01-05T08:00Z"; duration 1h; node 2; users "alice"; require "host:n[1-2]" }
        reservation b { not-before "2027-01-05T08:00Z"; duration 2h; core 4; memory 1G; queue "q"; bank "x" }
        job first { run a }; job second { within a; after first; run b }""")
    requests = jsl.validate([entry.pop("request") for entry in found["reservations"]])
    assert found["reservations"] == [
        {"name": "a", "start": 1799136000, "users": ["alice"], "groups": [], "by_shape": False},
        {"name": "b", "not_before": 1799136000, "users": [], "groups": [], "by_shape": True, "bank": "x"}]
    assert [(system(each)["duration"], system(each).get("queue")) for each in requests] == [(3600, None), (7200, "q")]
    assert system(requests[0])["constraints"] == {"hostlist": ["n[1-2]"]}
    second = found["jobs"][1]["jobspec"]
    assert is_envelope(second) and system(second)["reservation"] == "a"


# ---- The plugin ----

TOPOLOGY = "<topology>%s</topology>" % "".join(
    f'<object type="Core"><object type="PU" os_index="{core}"/><object type="PU" os_index="{core + 4}"/></object>'
    for core in range(4))


def grant(slots, *kinds, ranks=(0, 1), gpus=""):
    hosts = [{"name": f"n{rank}", "rank": rank, "cores": "0-3", "threads": [], "gpus": gpus} for rank in ranks]
    kinds = [{"task": task, "slot": slot, "count": count, "cyclic": bool(cyclic)}
             for task, (slot, count, *cyclic) in enumerate(kinds)]
    return {"version": 1, "tasks": {"hosts": hosts, "slots": slots, "kinds": kinds}, "rv2": []}


def place(host, turn, cores, gpus="", threads=()):
    return [host, turn, cores, list(threads), gpus, len(places.members(cores))]


TWO_BY_TWO = {"s": [place(0, 0, "0"), place(0, 2, "1"), place(1, 1, "0"), place(1, 3, "1")]}
UNLIKE = grant({"wide": [place(0, 0, "0-3", "1-2")], "narrow": [place(1, 0, "1"), place(1, 1, "3")]},
               ("wide", 2), ("narrow", 2), ranks=(7, 3), gpus="1-2")


@pytest.mark.parametrize("kinds, nodes", [
    ([("s", 4)], [0, 0, 1, 1]), ([("s", 3)], [0, 0, 1]), ([("s", 5)], [0, 0, 0, 1, 1]),
    ([("s", 5, "cyclic")], [0, 1, 0, 1, 0]), ([("s", 1), ("s", 3)], [0, 0, 1, 1]), ([("s", 1), ("s", 1)], [0, 1]),
])
def test_ranks_are_counted_out_to_the_nodes_and_then_to_their_slots(kinds, nodes):
    found = places.answer("tasks", [0, 2, len(nodes)], grant(TWO_BY_TWO, *kinds), {}, TOPOLOGY)
    assert [node for first, count, tasks, _ in json.loads(found["taskmap"]) for node in range(first, first + count)
            for _ in range(tasks)] == nodes


def test_tasks_are_bound_by_the_systems_numbers():
    assert [places.answer("tasks", [node, 2, 4], UNLIKE, {}, TOPOLOGY)["cpus"] for node in (0, 1)] == [
        "1,5;3,7", "0,4,1,5;2,6,3,7"]
    threads = grant({"s": [place(0, 0, "", threads=[[2, 1]]), place(0, 1, "", threads=[[3, 0]])]}, ("s", 2))
    assert places.answer("tasks", [0, 1, 2], threads, {}, TOPOLOGY)["cpus"] == "6;3"
    assert places.answer("tasks", [0, 2, 4], UNLIKE, {}, "<topology/>")["cpus"] is None


@pytest.mark.parametrize("given, numbers, words", [
    (None, [0, 1, 1], "another one placed it"), ({"version": 1}, [0, 1, 1], "no `attributes.system.jsl.request`"),
    ({**UNLIKE, "version": 2}, [0, 2, 4], "version 2"), (UNLIKE, [0, 2, 3], "would start 3 on 2"),
    (UNLIKE, [0, 1, 4], "would start 4 on 1"),
    (grant({"s": [place(0, 0, "0")]}, ("s", 2_000_000_000)), [0, 1, 1], "granted 2000000000 tasks"),
])
def test_no_task_starts_unless_flux_has_what_was_granted(given, numbers, words):
    with pytest.raises(places.Fault, match=words):
        places.answer("tasks", numbers, given, {}, TOPOLOGY)


def test_a_batch_numbers_hosts_and_cores_as_its_instance_does():
    resources = {"execution": {"R_lite": [{"rank": "3", "children": {"core": "1,3"}},
                                          {"rank": "7", "children": {"core": "0-3"}}]}}
    launch = json.loads(places.answer("batch", [0, 2, 2], UNLIKE, resources, TOPOLOGY)["files"]["jsl-task.grant"])
    assert (launch["count"], launch["ranks"]) == (4, [0, 1])
    found = places.answer("launch", [0, 2, 4], launch, {}, TOPOLOGY)
    assert (found["taskmap"], found["cpus"]) == ("[[1,1,2,1],[0,1,2,1]]", "0,4;1,5")


def test_the_wrapper_runs_the_command_of_its_place_or_none(jsl):
    say = "sh -c 'echo $0 $JSL_CORES $JSL_NODE_RANK/$JSL_NODES $JSL_HOSTS $CUDA_VISIBLE_DEVICES. ${JSL_ALLOCATION##*/}'"
    job = jobspec(jsl, f"job j {{ slot {{ core 4; gpu 2; tasks 2; run {say} a }}; slot 2 {{ core; run {say} b }} }}")
    path = jsl.write("jsl-task", wrapper(job))
    jsl.write("jsl-task.data", "jsl_umask=022 jsl_cwd=.\n")

    def start(local_rank):
        variables = {"FLUX_TASK_RANK": "0", "FLUX_TASK_LOCAL_ID": str(local_rank), "FLUX_JOB_SIZE": "4"}
        return subprocess.run(["bash", path, "f1", "0", "host", "4", "true"], env={**jsl.environment, **variables},
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)

    done = start(0)
    assert (done.returncode, done.stdout) == (1, "") and "needs jsl's shell plugin" in done.stderr
    for node, local_rank, words in (1, 0, "a 2 0/2 n7,n3 1."), (1, 1, "a 2 0/2 n7,n3 2."), (0, 1, "b 1 1/2 n7,n3 1,2."):
        for name, text in places.answer("tasks", [node, 2, 4], UNLIKE, {}, TOPOLOGY)["files"].items():
            jsl.write(name, text)
        assert start(local_rank).stdout == f"{words} jsl-task.rv2\n"
    done = start(2)
    assert (done.returncode, done.stdout) == (1, "")


def test_jsl_run_shows_a_job_its_allocation(jsl):
    jsl("run", "-", stdin="job j { core; memory 3MiB; run sh -c 'cp \"$JSL_ALLOCATION\" rv2' }")
    assert "memory 3MiB" in jsl("import", "rv2").out
    jsl("run", "--oversubscribe", "-", stdin="job j { node 2; run sh -c 'test -z \"${JSL_ALLOCATION+set}\"' }",
        env={**jsl.environment, "JSL_ALLOCATION": "outer"})
