"""What each kind of dependency does, what waiting for a sweep costs, and that no dependency is lost in silence."""
import itertools
import json
import re
import shutil

import pytest

from ordering import TABLE, TABLE_RAN, ran
from test_clouds import Cloud

SYSTEMS = ["flux", "slurm", "kubernetes", "minicluster", "aws-batch", "google-batch"]
CLUSTER = "cluster c { node 4 { core 64 } }"


def schedule(jsl, *files, flags=()):
    """Each job's start in hours or else its status, and standard error."""
    cluster = jsl.write("cluster.jsl", CLUSTER)
    done = jsl("schedule", "--json", "--now", "1970-01-01T00:00Z", "--cluster", cluster, *flags, *files)
    return {job["job"]: job["start"] / 3600 if "start" in job else job["status"] for job in done.objects}, done.err


def jobspecs(jsl, source, *flags):
    return jsl("build", *flags, "-", stdin=source).out.splitlines(keepends=True)


# ---- The table ----

@pytest.mark.parametrize("source", [TABLE, f"batch all {{ core\n{TABLE} }}"], ids=["alone", "in a batch"])
def test_the_table_under_run(jsl, source):
    jsl("run", "-", stdin=source, status=1)
    assert ran(jsl.folder) == TABLE_RAN


@pytest.mark.parametrize("target", ["aws-batch", "google-batch"])
def test_the_table_under_the_driver(jsl, target):
    cloud = Cloud(jsl, target)
    cloud.submit(TABLE, "--wait", status=1)
    assert ran(cloud.work) == TABLE_RAN


def test_a_schedule_skips_a_job_as_soon_as_one_dependency_fails(jsl):
    program = jsl.write("p.jsl", """defaults { duration 1h }
        job long { duration 5h; run x }; job short { run x }
        job handler { after long; not-before "1970-01-02T00:00Z"; after failed short; run x }
        job last { after any handler; run x }""")
    assert schedule(jsl, program)[0] == {"long": 0, "short": 0, "handler": "skipped", "last": 1}


@pytest.mark.parametrize("target", ["run", "slurm", "google-batch"])
@pytest.mark.parametrize("uri", ["ready:12", "begin-time:soon"])
def test_what_no_system_can_wait_for_is_refused(jsl, target, uri):
    found = jsl.check(f'job a {{ container "i"; dependency "{uri}"; run x }}', "--to", target, "--lossy=container")
    assert [each["code"] for each in found if each["severity"] == "error"] == ["target-cannot-say"]


# ---- Waiting for a sweep ----

def barrier(condition, size, body=""):
    return (f"job a for i in 1..{size} {{ duration 1h; core; run x \\(i) }}\n"
            f"job b for i in 1..{size} {{ after {condition} a; {body or 'duration 1h'}; core; run y \\(i) }}\n")


def bundle_size(jsl, source, target):
    jsl("build", "-", "--to", target, "--lossy", "-o", "out", stdin='defaults { container "i"; queue "q" }\n' + source)
    size = sum(path.stat().st_size for path in (jsl.folder / "out").rglob("*") if path.is_file())
    shutil.rmtree(jsl.folder / "out")
    return size


@pytest.mark.parametrize("condition", ["", "any", "failed", "started"])
@pytest.mark.parametrize("target, held", [*((target, False) for target in SYSTEMS), ("flux", True), ("slurm", True)])
def test_a_bundle_grows_by_little_for_the_wait(jsl, target, held, condition):
    source = barrier(condition, 100, "duration i * 1m")
    source = f"batch all {{ node\n{source} }}" if held else source
    unordered = source.replace(f"after {condition} a;", "")
    assert bundle_size(jsl, source, target) - bundle_size(jsl, unordered, target) < 100 * 1000
    if target == "slurm" and not held:
        jsl("build", "-", "--to", target, "-o", "out", stdin=source)
        assert len((jsl.folder / "out/plan").read_text().splitlines()) < 1000


@pytest.mark.parametrize("target", ["v2", "dot", "summary", "flux", "slurm"])
def test_a_sweep_counts_once_against_the_limit(jsl, target):
    assert jsl.check(barrier("", 3000), "--to", target) == []


def test_one_job_lists_a_bounded_number(jsl):
    source = "job a for i in 1..50000 { run x }\njob b { " + "after a; " * 21 + "run x }"
    assert [found["code"] for found in jsl.check(source)] == ["limit"]


def test_a_large_barrier_is_scheduled(jsl):
    starts, _ = schedule(jsl, jsl.write("p.jsl", barrier("", 1001)))
    assert max(starts[f"a.{i}"] for i in range(1, 1002)) == 3
    assert min(starts[f"b.{i}"] for i in range(1, 1002)) == 4


def test_a_jobspec_lists_each_job(jsl):
    last = json.loads(jobspecs(jsl, barrier("any", 3))[-1])
    assert last["attributes"]["system"]["dependencies"] == [
        {"type": "in", "scope": "user", "scheme": "jsl-afterany", "value": f"a.{i}"} for i in (1, 2, 3)]


def test_choosing_a_job_brings_the_whole_sweep(jsl):
    source = r"""job z for i in 1..3 { run touch ran-z\(i) }; job a for i in 1..2 { after z(i); run touch ran-a\(i) }
        job b for i in 1..2 { after a; run touch ran-b\(i) }"""
    jsl("run", "-", "--job", "b.2", stdin=source)
    assert ran(jsl.folder) == {"z1", "z2", "a1", "a2", "b2"}


def test_a_cycle_through_a_sweep(jsl):
    [found] = jsl.check("job a for i in 1..3 { if i == 2 { after b }; run x }; job b { after a; run x }")
    assert found["message"] == "dependency cycle: a.2 -> b -> a.2"


def test_a_sweep_with_one_service_or_one_reserved_job(jsl):
    [found] = jsl.check("batch b { job a for i in 1..3 { if i == 2 { service }; run x }; job c { after a; run x } }")
    assert "service `a.2`" in found["message"]
    source = """reservation r { start "2027-01-05T08:00Z"; duration 1h; node }
        job a for i in 1..3 { if i == 2 { within r }; run x }; job c { after a; run x }"""
    assert any("same reservation" in each["message"] for each in jsl.check(source, "--to", "flux", "--lossy"))


def test_slurm_waits_for_each_job_of_a_sweep_to_fail(jsl):
    source = "job z { run x }; job a for i in 1..2 { after z; run x }; job b { after failed a, a(1); run x }"
    lines = jsl("submit", "-", "--to", "slurm", "--dry-run", stdin=source).out
    assert re.findall(r"--dependency=(\S+)", lines) == ["afterok:ID0", "afternotok:ID1_1,afternotok:ID1_2,afterok:ID0"]


# ---- Through jobspecs ----

def job(name, settings="", hours=1):
    return f"job {name} {{ {settings}; duration {hours}h; run sh -c 'echo $0 >> order' {name.split()[0]} }}\n"


NAMED = {
    "a name": job("prep", 'name "data prep"', 2) + job("train", "after prep"),
    "equal names": job("x", 'name "same"') + job("prep", 'name "same"', 2) + job("train", "after prep"),
    "another's id": job("prep", "name 'p'", 2) + job("x", 'name "prep"') + job("train", "after prep"),
    "an unnamed job's id": job("prep", "env A = 1", 2) + job("x", 'name "prep"') + job("train", "after prep"),
    "as imported": job("prep_1", 'name "prep.1"', 2).replace("' prep_1", "' prep") + job("train", "after prep_1"),
    "a named sweep": job("prep for i in 1..2", 'name "step"; limit 1') + job("train", "after prep"),
}


@pytest.mark.parametrize("target", ["v2", "v1", "rfc14"])
@pytest.mark.parametrize("source", NAMED.values(), ids=NAMED)
def test_a_schedule_in_any_order_of_lines_and_files(jsl, source, target):
    for lines in itertools.permutations(jobspecs(jsl, source, "--to", target)):
        for parts in [["".join(lines)], lines]:
            starts, err = schedule(jsl, *(jsl.write(f"{i}.json", part) for i, part in enumerate(parts)))
            assert (starts["train"], err) == (2, "")


@pytest.mark.parametrize("source", NAMED.values(), ids=NAMED)
def test_run_import_and_build_keep_it(jsl, source):
    backwards = "".join(reversed(jobspecs(jsl, source)))
    jsl("run", "-", "--job", "train", stdin=backwards)
    assert (jsl.folder / "order").read_text().split() == ["prep"] * (1 + ("limit" in source)) + ["train"]
    for command in ["build"], ["build", "--yaml"]:
        assert schedule(jsl, jsl.write("again", jsl(*command, "-", stdin=backwards).out))[0]["train"] == 2
    imported = jsl("import", "-", stdin=backwards)
    assert re.search(r"after prep", imported.out) and "lost-dependency" not in imported.err


def test_only_a_name_that_could_mislead_adds_an_id(jsl):
    documents = jsl.build(job("a", 'name "one"') + job("b", 'name "two"; after a'))
    assert [each["attributes"]["system"].get("jsl") for each in documents] == [{"id": "a"}, None]


def test_joined_builds_keep_their_own(jsl):
    lines = jobspecs(jsl, job("prep", "env A = 1", 2) + job("train", "after prep"))
    again = jsl("build", "-", stdin="".join(lines * 2))
    assert again.err == "" and again.objects[3]["attributes"]["system"]["dependencies"][0]["value"] == "prep-2"
    starts, err = schedule(jsl, jsl.write("again.json", "".join(reversed(again.out.splitlines(True)))))
    assert (sorted(starts.values()), err) == ([0, 0, 2, 2], "")
    assert "2 jobs are called `prep`" in jsl("check", "-", stdin="".join(lines[::-1] * 2)).err


@pytest.mark.parametrize("command, status", [
    (["schedule"], 0), (["match"], 0), (["import"], 0), (["run"], 1), (["build", "--to", "flux"], 1),
    (["build", "--to", "slurm"], 1), (["build", "--to", "plan"], 0)], ids=str)
def test_an_absent_job_is_reported(jsl, command, status):
    alone = jobspecs(jsl, NAMED["a name"], "--job", "train")
    assert "lost-dependency" in jsl(*command, "-", stdin="".join(alone), status=status).err


def test_a_dependency_imported_as_an_attr_is_reported(jsl):
    prep, train = jsl.build(NAMED["a name"])
    train["attributes"]["system"]["dependencies"].append({"scheme": "string", "value": "a?b"})
    assert "only as an `attr`" in jsl("import", "-", stdin=json.dumps([prep, train])).err


def test_the_state_and_plans_can_be_waited_for(jsl):
    prep, train = (jsl.write(f"{i}.json", line) for i, line in enumerate(jobspecs(jsl, NAMED["a name"])))
    jsl("build", prep, "--to", "plan", "-o", "prep.plan")
    assert schedule(jsl, train, "prep.plan") == ({"prep": 0, "train": 2}, "")
    schedule(jsl, prep, flags=["--state", "state"])
    assert schedule(jsl, train, flags=["--state", "state"]) == ({"prep": 0, "train": 2}, "")


def test_an_id_in_quotes_may_be_in_a_later_file(jsl):
    files = jsl.write("b.jsl", job("b", 'after "a"')), jsl.write("a.jsl", job("a", "env A = 1", 3))
    assert schedule(jsl, *files) == ({"a": 0, "b": 3}, "")


def test_a_cycle_across_files_is_refused(jsl):
    files = [jsl.write(f"{a}.jsl", job(a, f'dependency "jsl-afterok:{b}"')) for a, b in ("ab", "ba")]
    assert "dependency cycle" in jsl("schedule", *files, status=1).err


def test_a_large_batch_names_the_sweep_and_reads_back(jsl):
    [built] = jobspecs(jsl, f"batch all {{ node\n{barrier('any', 40)} }}")
    assert built.count('"jsl-afterany"') == 40 and jobspecs(jsl, built) == [built]
    assert jsl("import", "-", stdin=built).out.count("after any a\n") == 1


def test_a_batch_keeps_its_waits_for_sweeps(jsl):
    [built] = jobspecs(jsl, f"batch all {{ core\n{TABLE} }}")
    assert jobspecs(jsl, built) == [built]
    assert "after any halved\n" in jsl("import", "-", stdin=built).out
    jsl("run", "-", stdin=built, status=1)
    assert ran(jsl.folder) == TABLE_RAN
