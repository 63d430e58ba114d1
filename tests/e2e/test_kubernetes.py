"""What `--to kubernetes` and `--to minicluster` build and refuse, and what a pod's script does when run here."""
import re

import pytest

import programs
from pods import IMAGE, manifests, run_job, with_image

TARGETS = ["kubernetes", "minicluster"]
REPORT = """run sh -c 'echo $JSL_RANK $JSL_NODE_RANK $JSL_LOCAL_RANK $JSL_CORES ${CUDA_VISIBLE_DEVICES--} >> tasks'"""


def build(jsl, source, *flags, target="kubernetes"):
    return manifests(jsl("build", "--to", target, *flags, jsl.write("program.jsl", with_image(source))).out)


def run(jsl, source, shell=("/bin/sh",)):
    return [status for number, objects in enumerate(build(jsl, source))
            for status in run_job(objects, jsl.folder / f"pods-{number}", jsl.folder, shell)]


def pod_of(objects):
    return objects["Job"]["spec"]["template"]["spec"]


@pytest.mark.parametrize("shell", [("/bin/sh",), ("bash", "--posix")], ids=["sh", "bash"])
@pytest.mark.parametrize("name", ["leader", "launch", "awkward"])
def test_shared_programs(jsl, name, shell):
    program, = [program for program in programs.PROGRAMS if program.name == name]
    program.verify(jsl.folder, max(run(jsl, program.path.read_text(), shell)))


@pytest.mark.parametrize("resources, tasks", [
    ("node 2 { slot 2 { core 3; gpu 2 } }", ["0 0 0 3 0,1", "1 0 1 3 2,3", "2 1 0 3 0,1", "3 1 1 3 2,3"]),
    ("node 2 { gpu; slot 3 total { core } }", ["0 0 0 1 -", "1 0 1 1 -", "2 1 0 1 -"]),
    ('node 2 { slot 2 { core } }; distribution "cyclic"', ["0 0 0 1 -", "1 1 0 1 -", "2 0 1 1 -", "3 1 1 1 -"]),
    ("slot { core 4; gpu 2 }; tasks 1 per gpu", ["0 0 0 2 0", "1 0 1 2 1"]),
    ("slot { core 2; gpu }; tasks 2 per slot", ["0 0 0 1 0", "1 0 1 1 0"]),
    ("node 2 { slot { core 2; gpu }; slot { core; gpu } }", ["0 0 0 2 0", "1 1 0 2 0", "2 0 1 1 1", "3 1 1 1 1"]),
    ("slot 2 { node 2 shared { core 2 } }", ["0 0 0 2 -", "1 2 0 2 -"]),
])
def test_tasks_find_their_places(jsl, resources, tasks):
    assert set(run(jsl, f"job a {{ {resources}; {REPORT} }}")) == {0}
    assert sorted(programs.lines(jsl.folder, "tasks")) == tasks


def test_a_failed_task_stops_the_others(jsl):
    assert run(jsl, "job a { node { slot { core; run sleep 600 }; slot { core; run sh -c 'exit 7' } } }") == [7]


def test_a_task_that_succeeds_stops_no_other(jsl):
    source = "job a { node { slot { core; run true }; slot { core; run sh -c 'sleep 0.3; touch late' } } }"
    assert run(jsl, source) == [0] and (jsl.folder / "late").exists()


def test_the_signal_comes_before_the_limit(jsl):
    source = """job a { duration 2s; signal "USR1", 1s
                        run sh -c 'trap "echo warned > log" USR1; while :; do sleep 0.1; done' }"""
    assert run(jsl, source) == [124]
    assert programs.lines(jsl.folder, "log") == ["warned"]


def test_settings_reach_the_task(jsl):
    jsl.write("sub/in", "input\n")
    jsl.write("blob", b"\0\xff\n")
    source = """job a { name "n"; cwd "sub"; stdin "in"; stdout "{{name}}-{{id}}"; stderr "err"
                        unset FROM_IMAGE; env X = '$(JSL_FILES) $$'; file "deep/blob" from "blob"
                        run sh -c 'cat; echo "${FROM_IMAGE-gone} $X"; cp "$JSL_FILES/deep/blob" .; echo e >&2' }"""
    assert run(jsl, source) == [0]
    name = build(jsl, source)[0]["Job"]["metadata"]["name"]
    assert programs.lines(jsl.folder, f"sub/n-{name}") == ["input", "gone $(JSL_FILES) $$"]
    assert programs.lines(jsl.folder, "sub/err") == ["e"]
    assert (jsl.folder / "sub/blob").read_bytes() == b"\0\xff\n"


def test_a_program_whose_name_looks_like_a_variable(jsl):
    jsl.write("a=b", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    assert run(jsl, "job a { run ./a=b }") == [0] and (jsl.folder / "ran").exists()


def test_a_pod_asks_for_its_node(jsl):
    objects, = build(jsl, "job a { node 3 { storage 1GB; slot 2 { core 4; gpu; memory 1.5GiB } }; run x }")
    amounts = {"cpu": "8", "memory": "3Gi", "nvidia.com/gpu": "2", "ephemeral-storage": "1000000000"}
    assert pod_of(objects)["containers"][0]["resources"] == {"requests": amounts, "limits": amounts}
    assert objects["Job"]["spec"]["completions"] == 3 and "affinity" in pod_of(objects)


def test_slots_with_no_node_are_a_pod_each(jsl):
    objects, = build(jsl, "job a { slot 5 { core 2 }; memory 1GiB per node; run x }")
    assert pod_of(objects)["containers"][0]["resources"]["limits"] == {"cpu": "2", "memory": "1Gi"}
    assert objects["Job"]["spec"]["completions"] == 5 and "affinity" not in pod_of(objects)


def test_names_are_valid_and_distinct(jsl):
    ids = ["a_b", "a-b", "A_B", "_", "x" * 90 + "1", "x" * 90 + "2"]
    built = build(jsl, "".join(f"job {name} {{ run x }}\n" for name in ids))
    names = {objects["Job"]["metadata"]["name"] for objects in built}
    assert len(names) == len(ids) and all(re.fullmatch("[a-z][-a-z0-9]{0,55}[a-z0-9]", name) for name in names)


def test_a_minicluster_has_its_own_service_and_suits_the_operators_release(jsl):
    objects, = build(jsl, "job a { node 2 { core }; run x }", target="minicluster")
    spec = objects["MiniCluster"]["spec"]
    assert spec["network"] == {"headlessName": spec["containers"][0]["environment"]["JSL_JOB_ID"]}
    assert "backoffLimit" not in spec


def test_options_merge_into_their_own_target(jsl):
    objects, = build(jsl, """job a { run x; option minicluster '{"spec": {"interactive": true}}'
        option kubernetes '{"spec": {"template": {"spec": {"volumes": [{"name": "data", "emptyDir": {}}]}}}}'
        option kubernetes '{"spec": {"template": {"spec": {"containers": [{"name": "job", "tty": true}]}}}}' }""")
    container, = pod_of(objects)["containers"]
    assert container["tty"] and container["image"] == "debian:12" and "interactive" not in objects["Job"]["spec"]
    assert [volume["name"] for volume in pod_of(objects)["volumes"]] == ["jsl", "data"]


def refusals(jsl, target, source):
    return [found["message"] for found in jsl.check(source, "--to", target) if found["severity"] == "error"]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("body, reason", [
    ("node 2", "a whole node"),
    ("slot { core }; slot { core 2 }", "different sizes"),
    ("node { socket 2 { core } }", "`socket 2`"),
    ("core 2..4", "a range"),
    ('require "ssd"', "`require`"),
    ('queue "a b"', "is a label"),
    ('distribution "other"', "`distribution`"),
    ("slot 5000 { core }", "needs 5000 pods"),
    ("option TARGET '--flag'", "a JSON object"),
    ("option TARGET '{\"metadata\": {\"name\": \"b\"}}'", "cannot change the name"),
    pytest.param(f'file "big" = "{"x" * 2**20}"', "a ConfigMap holds", id="large file"),
    pytest.param(f'env BIG = "{"x" * 2**17}"', "128 KiB", id="large variable"),
])
def test_refusals(jsl, target, body, reason):
    message, = refusals(jsl, target, f"{IMAGE}job a {{ {body.replace('TARGET', target)}; run x }}")
    assert reason in message


@pytest.mark.parametrize("target, source, reason", [
    ("kubernetes", "job a { run x }", "needs an image"),
    ("minicluster", "job a { run x }", "needs an image"),
    ("kubernetes", IMAGE + "batch a { node 2 { core }; run x }", "a batch on several nodes"),
    ("kubernetes", IMAGE + "batch a { core 2; job b { run x } }", "jobs inside a batch"),
    ("kubernetes", IMAGE + 'job a { duration 1h; signal "INT", 1m; run x }', "SIGINT"),
    ("minicluster", IMAGE + 'job a { stdout "out"; run x }', "`stdout`"),
    ("minicluster", IMAGE + "job a { slot { node 2 shared { core } }; run x }", "runs no task"),
])
def test_refusals_of_one_target(jsl, target, source, reason):
    message, = refusals(jsl, target, source)
    assert reason in message


@pytest.mark.parametrize("target", TARGETS)
def test_lossy_builds_what_is_left(jsl, target):
    source = 'job a { node 2..4; require "ssd"; run x }\nbatch b { core 2; job c { run x } }'
    assert len(build(jsl, source, "--lossy", target=target)) == 2
