"""`jsl status`, `logs` and `cancel`, and the records behind them."""
import json
import os
import re
import shutil
import time

import pytest
from conftest import ROOT
from recorded import PIPELINE, change_header, samples, until

FAILED_LOG = 'this is c\njsl: align.2 (sample = "c") failed: exit status 3\n'


@pytest.fixture
def failed(program):
    program.touch("c.bad")
    program.run(status=1)
    return program


def test_status_sums_a_sweep_up_and_names_the_failure(failed):
    title, *lines = failed("status").out.splitlines()
    assert re.fullmatch(r"p.jsl, run on \S+ at \S+Z: 5 succeeded, 1 failed, 2 skipped", title)
    member, log = lines.pop(2).split("; log ")
    assert member == '  align.2 (sample = "c") failed: exit status 3'
    assert (failed.folder / log).read_text() == FAILED_LOG
    assert lines == ["prepare  succeeded", "align    4 succeeded, 1 failed", "merge    skipped", "report   skipped"]
    jobs = {job["job"]: job for job in failed("status", "--json").objects}
    assert all(list(job)[:3] == ["job", "id", "state"] for job in jobs.values())
    assert jobs["align.2"].items() >= {"exit": 3, "sweep": "align", "values": 'sample = "c"', "attempt": 1}.items()


def test_a_record_belongs_to_one_file_in_one_folder(failed):
    (failed.folder / "other").mkdir()
    options = {"env": failed.environment}
    assert "1 failed" in failed.jsl("status", "other/../p.jsl", **options).out
    assert "no record" in failed.jsl("status", "../p.jsl", cwd=failed.folder / "other", status=2, **options).err
    assert "no record" in failed.jsl("status", "q.jsl", status=2, **options).err
    failed.remove("p.jsl")
    assert "1 failed" in failed("status").out


def test_a_value_picks_among_runs(program):
    program.run("-D", samples("a"))
    program.run("-D", samples("ab"))
    assert len(program.states()) == 5 and len(program.states("-D", samples("a"))) == 4
    assert "with those `-D`" in program("status", "-D", samples("z"), status=2).err


def test_with_no_file_the_recent_ones_are_listed(program):
    options = {"env": program.environment}
    assert "no run or submission" in program.jsl("status", **options).err
    program.run()
    change_header(program.records()[0], time=int(time.time()) - 60)
    program.jsl("run", program.jsl.write("q.jsl", "job q { run false }"), status=1, **options)
    lines = program.jsl("status", **options).out.splitlines()
    found = [(line.split()[0], line.split(": ")[-1]) for line in lines]
    assert found == [("q.jsl", "1 failed"), ("p.jsl", "8 succeeded")]
    assert [each["failed"] for each in program.jsl("status", "--json", **options).objects] == [1, 0]


def test_values_stay_text(program):
    program.write('job j for v in ["\\u{1b}[2J \\"$(x)\\"\\n"] { run false }')
    program.run(status=1)
    assert "\x1b" not in program("status").out and len(program("status").out.splitlines()) == 3
    assert "(x)" in program("status", "--json").objects[0]["values"]


def test_logs(failed):
    assert failed("logs", "align.2").out == FAILED_LOG
    assert failed("logs", "align").out.splitlines()[:2] == ['==> align.0 (sample = "a") <==', "this is a"]
    assert "merge has no output (skipped)" in failed("logs", "merge").err
    assert "`merge`" in failed("logs", "marge", status=2).err
    assert "one job of a sweep" in failed("logs", "align", "--follow", status=2).err
    failed.run("--job", "prepare")
    assert failed("logs", "align.1").out == "this is b\n"


def test_logs_of_a_jobs_own_files(program):
    program.write('job a { stdout "o"; stderr "e"; script <<END\necho out; echo err >&2\nEND\n}')
    program.run()
    shown = program("logs", "a")
    assert (shown.out, shown.err) == ("out\n", "err\n")
    program.remove("o")
    assert "the log of a: No such file" in program("logs", "a", status=2).err


def test_following_a_log_from_before_the_start_to_the_end(program):
    program.write("job a { run ./step a }\njob b { after a; script <<END\n./step b; echo done\nEND\n}")
    program.touch("a.hold", "b.hold")
    program.start("run")
    until(program.so_far)
    follower = program.start("logs", "b", "--follow")
    program.remove("a.hold")
    until(lambda: "this is b" in follower.messages.read_text())
    program.remove("b.hold")
    assert follower.wait() == 0 and follower.messages.read_text() == "this is b\ndone\n"


HANDLED = """
job a { run ./step a }
job next { after a; run ./step next }
job rescue { after failed a; run ./step rescue }
job tidy { after any a; run ./step tidy }
"""


@pytest.mark.parametrize("flags, others, tidy",
                         [([], "cancelled", "cancelled"), (["--job", "a"], "skipped", "succeeded")])
def test_cancelling(program, flags, others, tidy):
    program.write(HANDLED)
    program.touch("a.hold")
    run = program.start("run")
    until(program.so_far)
    assert "jsl: cancelled " in program("cancel", *flags).err
    assert run.wait() == 1
    assert program.states() == {"a": "cancelled", "next": others, "rescue": others, "tidy": tidy}
    assert program.ran() == ["a"] + ["tidy"] * bool(flags)
    assert "nothing was cancelled" in program("cancel").err


def test_cancelling_spares_a_run_with_other_values(program):
    program.write('param v = "x"\njob a { run ./step \\(v) }')
    program.touch("y.hold", "z.hold")
    runs = []
    for value in "yz":
        runs.append(program.start("run", "-D", f"v={value}"))
        until(lambda: value in program.so_far())
    assert re.search(r"1 job goes on of what was run .* with -D v=y", program("cancel").err)
    assert runs[1].wait() == 1 and runs[0].poll() is None
    program("cancel", "-D", "v=y")
    assert runs[0].wait() == 1


# ---- Records that cannot be used ----

def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rewrite(name, change):
    return lambda record: (record / name).write_bytes(change((record / name).read_bytes()))


@pytest.mark.parametrize("spoil, words", [
    (lambda record: change_header(record, format=2), "a later release of jsl (format 2)"),
    (lambda record: change_header(record, system="pbs"), "a later release"),
    (lambda record: change_header(record, jobs="8"), "is damaged (record.json"),
    (rewrite("record.json", lambda data: b""), "is damaged (record.json"),
    (rewrite("jobs.jsonl", lambda data: data[:-20]), "has 7 of its 8 jobs"),
    (rewrite("jobs.jsonl", lambda data: data.replace(b"afterok merge", b"afterok none")), "line 8 of jobs.jsonl"),
    (rewrite("author.jsonl", lambda data: b"\0\0\0\n" + data), "line 1 of author.jsonl"),
    (rewrite("author.jsonl", lambda data: data.replace(b'"failed"', b'"fine"')), "of author.jsonl"),
    (lambda record: (record / "author.jsonl").unlink(), "author.jsonl: No such file"),
])
def test_a_bad_record_is_named_and_left_alone(failed, spoil, words):
    [record] = failed.records()
    spoil(record)
    before = contents(record)
    for command in (["status"], ["logs", "prepare"], ["cancel"], ["run", "--resume"]):
        said = failed(*command, status=2).err
        assert str(record) in said and words in said
    assert failed.ran() == []
    failed.remove("c.bad")
    assert len(failed.run()) == 8
    failed.write(PIPELINE + "job new { run ./step new }")
    assert failed.resume() == ["new"]
    assert contents(record) == before


def test_a_line_that_is_half_written_or_has_new_keys_is_no_damage(failed):
    with (failed.records()[0] / "author.jsonl").open("a") as lines:
        lines.write('{"job": "merge", "new": {"state": [1, {"a": 2}]}}\n{"job": "merge", "sta')
    assert failed.states()["merge"] == "skipped"


def test_a_success_whose_record_is_gone_is_unknown(failed):
    failed.remove("c.bad")
    failed.resume()
    shutil.rmtree(failed.records()[0])
    assert failed.states()["prepare"] == "unknown"
    assert len(failed.resume()) == 8


@pytest.mark.parametrize("flags", [[], ["--resume"]])
def test_a_state_folder_that_cannot_be_written_is_a_warning(program, flags):
    program.touch("state")
    assert len(program.run(*flags)) == 8
    assert re.search(r"warning: cannot write .*/state/jsl.*: Not a directory; the jobs run", program.said)


def test_the_default_folder_is_in_the_home_and_private(program):
    program.environment.update(XDG_STATE_HOME="relative", HOME=str(program.folder / "home"))
    program.run()
    assert (program.folder / "home/.local/state/jsl").stat().st_mode & 0o777 == 0o700
    assert len(program.states()) == 8


def test_format_1_opens(program):
    """Never write these files again: a new format adds a folder."""
    program.write((ROOT / "tests/e2e/released/record-1/p.jsl").read_text())
    program.run("--job", "prepare")
    folder = program.records()[0].parent
    shutil.rmtree(folder)
    shutil.copytree(ROOT / "tests/e2e/released/record-1/records", folder)
    assert program.states() == {"prepare": "succeeded", "align.0": "succeeded", "align.1": "failed",
                                "align.2": "succeeded", "all": "succeeded", "merge": "skipped"}
    assert [job["job"] for job in program("run", "--resume", "--dry-run").objects] == ["align.1", "merge"]


# ---- Pruning ----

def numbers(program):
    return [int(record.name) for record in program.records()]


def test_twenty_records_stay_and_those_that_they_keep_jobs_of(program):
    program.write("job a { run ./step a }\njob b { run ./step b }")
    program.touch("b.bad")
    program.run(status=1)
    for _ in range(23):
        assert program.resume(status=1) == ["b"]
    assert numbers(program) == [1, *range(5, 25)]


def test_old_records_go_whatever_their_program(program):
    program.run()
    program.run()
    old, young = program.records()
    change_header(old, time=int(time.time()) - 91 * 86400)
    change_header(young, time=int(time.time()) - 89 * 86400)
    os.utime(program.state / "jsl/pruned", (0, 0))
    program.jsl("run", program.jsl.write("q.jsl", "job q { run true }"), env=program.environment)
    assert not old.exists() and json.loads((young / "record.json").read_text())


def test_a_value_for_a_number_offers_no_other_member(failed):
    said = failed("logs", "align.c", status=2).err
    assert "`jsl status --json` lists the sweep's jobs" in said and "did you mean" not in said
    assert "did you mean `align`" in failed("logs", "algin", status=2).err
