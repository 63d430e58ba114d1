"""A sweep that has been through jobspecs is a sweep again: when it is built, and when it is imported."""
import json

import pytest

SWEEPS = {
    "the number": r'job a for i in 1..12 { env A = "x\(i)"; stdout "o\(i).log"; run x --n=\(i) 4 "a 1 \(i)" }',
    "negative, with a step": r"job a for i in -4..6 by 2 { run x \(i) }; job b { after a(-2); run y }",
    "member by member": r"job a for i in 1..3 { run x }; job b for i in 1..3 { after a(i), a(2); run y }",
    "a chain": "job a for i in 1..4 { if i > 1 { after a(i - 1) }; run x }",
    "values": r"job a for t in [3, 1], s in 1..20 { limit 2; core t; duration s * 1m; run x \(t) \(s) }",
    "literal text": r"""job a for i in 1..3 { env A = "$\(i)"; env B = "\u{1}'$\(i)"; run x "$ \(i)" }""",
    "an escape": r'job a for i in 1..2 { if i == 1 { run x "\u{1}" } else { run x "\u{2}" } }',
    "files": r'job a for i in 1..2 { file "f\(i)" = "run \(i)\n"; attr user.n = i; run x }',
    "resources": r"job a for i in 1..3 { node i { slot 2 { core i; run x \(i) } } }; job b { after any a; run y }",
    "named": r'job a for i in 1..3 { name "step \(i)"; run x }; job b { after a; run y }',
    "batches": r"batch a for i in 1..2 { core; run x \(i) }",
    "held": r"batch all { node; job a for i in 1..3 { limit 1; run x \(i) }; job b { after a; run y } }",
}


@pytest.mark.parametrize("source", SWEEPS.values(), ids=SWEEPS)
def test_the_import_has_the_sweep(jsl, source):
    built = jsl("build", "-", stdin=source)
    imported = jsl("import", "-", stdin=built.out)
    assert imported.err == "" and " a for i in " in imported.out
    assert jsl("build", "-", stdin=imported.out).objects == built.objects


@pytest.mark.parametrize("case", ["the number", "negative, with a step", "member by member", "named"])
def test_the_number_needs_no_if(jsl, case):
    assert "if " not in jsl("import", "-", stdin=jsl("build", "-", stdin=SWEEPS[case]).out).out


def test_many_different_jobs_compile(jsl):
    built = jsl("build", "-", stdin=r"job a for x in 1..100, y in 1..150 { run x \(x) \(y) }")
    assert jsl("import", "-", stdin=built.out).err == ""


def jobspec(name=None, command="x", **system):
    return json.dumps({
        "version": 1, "resources": [{"type": "slot", "count": 1, "label": "s", "with": [{"type": "core", "count": 1}]}],
        "tasks": [{"command": [command], "slot": "s", "count": {"per_slot": 1}}],
        "attributes": {"system": {"duration": 60, **({"job": {"name": name}} if name else {}), **system}}})


@pytest.mark.parametrize("names", [["a.1"], ["a.1", "a.2", "a"], ["a.1", "a.2", "a.4"], ["a.01", "a.02"],
                                   ["a b.1", "a b.2"], ["a.1", "a." + "9" * 30]], ids=" ".join)
def test_other_names_are_kept_job_by_job(jsl, names):
    waiter = jobspec("last", dependencies=[{"scheme": "jsl-afterok", "value": name} for name in names])
    imported = jsl("import", "-", stdin="".join(map(jobspec, names)) + waiter)
    assert imported.err == "" and " for " not in imported.out and imported.out.count("after ") == len(names)
    assert [each["attributes"]["system"]["job"]["name"] for each in jsl.build(imported.out)] == [*names, "last"]


def test_commands_make_no_sweep(jsl):
    assert " for " not in jsl("import", "-", stdin=jobspec(command="python3.11") + jobspec(command="python3.12")).out


def test_a_lost_limit_is_reported_once(jsl):
    imported = jsl("import", "-", stdin="".join(jobspec(f"a.{i}", jsl={"limit": 1}) for i in (1, 2, 4)))
    assert imported.err.count("to its limit") == 1


def test_a_wait_for_part_of_a_sweep_stays_one(jsl):
    built = jsl("build", "-", stdin="job a for i in 1..3 { run x }; job b { after a(1), a(2); run y }")
    assert jsl("build", "-", stdin=built.out).out == built.out


@pytest.mark.parametrize("order", [1, -1], ids=["as built", "backwards"])
@pytest.mark.parametrize("command", [["import"], ["build", "--to", "flux"], ["build", "--to", "slurm"]], ids=" ".join)
def test_a_wait_for_all_is_written_once(jsl, command, order):
    source = r"job a for i in 1..200 { duration 1h; run x \(i) }; job b for i in 1..200 { after a; duration 1h; run y }"
    waiting, free = (jsl("build", "-", stdin=text).out.splitlines(True)[::order]
                     for text in (source, source.replace("after a;", "")))
    sizes = [len(jsl(*command, "-", stdin="".join(lines)).out) for lines in (waiting, free)]
    assert sizes[0] - sizes[1] < 200 * 400
