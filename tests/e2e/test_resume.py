"""What `--resume` runs, and what it leaves."""
import os
import random
import signal
import subprocess

import pytest
from recorded import PIPELINE, samples, until

ALL = ["a", "b", "c", "d", "e", "merge", "prepare", "report"]


def test_the_mended_pipeline_runs_three_jobs_and_then_none(program):
    program.touch("c.bad")
    assert program.run(status=1) == ["a", "b", "c", "d", "e", "prepare"]
    program.remove("c.bad")
    assert program.resume() == ["c", "merge", "report"]
    assert program.said.splitlines()[1:4] == [
        "jsl: skipping 5 that have succeeded: prepare, align (4 of 5)",
        'jsl: running 1 that failed: align.2 (sample = "c")',
        "jsl: running 2 that come after a job that is run again: merge, report"]
    assert set(program.states().values()) == {"succeeded"} and len(program.states()) == 8
    assert program.resume() == [] and "nothing to run" in program.said
    assert program.run() == ALL


def test_with_no_record_all_run(program):
    assert program.resume() == ALL and "nothing to resume" in program.said


def test_a_member_is_known_by_its_values(program):
    program.run("-D", samples("ab"))
    assert program.resume("-D", samples("zba")) == ["merge", "report", "z"]
    assert program("logs", "align.2").out == "this is a\n"
    assert program.resume("-D", samples("azb")) == []
    assert program.resume("-D", samples("a")) == ["merge", "report"]
    assert program.resume("-D", samples("bz")) == ["merge", "report"]


def test_members_that_differ_only_in_long_values_or_not_at_all(program):
    long = "x" * 5000
    source = 'job j for v in [%s] { run ./step j }'
    program.write(source % f'"{long}1", 1h, 1h')
    program.run()
    program.write(source % f'"{long}2", 60m, 1h, 1h')
    assert program.resume() == ["j", "j"]
    assert "running 2 that are new: j.0" in program.said and "j.3" in program.said


def test_a_twin_that_is_picked_is_not_taken_for_the_other(program):
    program.write("job j for v in [7, 7] { run ./step j }")
    program.run("--job", "j.1")
    assert [job["job"] for job in program("run", "--resume", "--dry-run").objects] == ["j.0"]


@pytest.mark.parametrize("before, after, runs", [
    ("duration 1h", "duration 2h", False),
    ("memory 1MiB", "memory 2MiB", False),
    ("core", "core; memory 2MiB; duration 1h", False),
    ("", "memory 2MiB", False),
    ("", "core; memory 2MiB", False),
    ("", "core 2", True),
    ("node { core }", "node { core; memory 2MiB }", False),
    ("", 'retry 2; name "other"', False),
    ('option slurm "--mem=1G"', 'option slurm "--mem=2G"', False),
    ('option slurm "-t 5"', 'option slurm "--time=10 --qos=long"', False),
    ('option slurm "--time=5 --export=A=1"', 'option slurm "--time=5 --export=A=2"', True),
    ("env A = 1; env B = 2", "env B = 2; env A = 1", False),
    ("env A = 1", "env A = 2", True),
    ('env A = ""', "unset A", True),
    ('file "f" = "1"', 'file "f" = "2"', True),
    ("", 'stdout "out"', True),
    ("", 'cwd "."', True),
    ("", "inherit-env false", True),
    ("", 'setup "true"', True),
    ('setup "A=1"; setup "A=2"', 'setup "A=2"; setup "A=1"', True),
    ('container-command ["a"]', 'container-command ["a", "b"]', True),
    ("core", "core; tasks 2", True),
])
def test_what_counts_as_a_change(program, before, after, runs):
    source = "job a { %s\nrun ./step a }\njob b { after a; run ./step b }\njob c { run ./step c }"
    program.write(source % before)
    program.run("--oversubscribe", "--lossy")
    program.write("# moved\n\n" + source % after)
    assert set(program.resume("--oversubscribe", "--lossy")) == ({"a", "b"} if runs else set())


def test_a_changed_script_file_runs_again(program):
    program.write('job a { script "a.sh" }')
    program.jsl.write("a.sh", "./step one\n")
    program.run()
    program.jsl.write("a.sh", "./step two\n")
    assert program.resume() == ["two"] and "1 that has changed: a" in program.said


def test_what_waits_for_a_job_that_has_run_since_runs_again(program):
    program.run()
    program.write(PIPELINE.replace("./step merge", "./step merged"))
    assert program.resume("--job", "merge") == ["merged"]
    assert program.resume() == ["report"]
    assert program.run("--job", "align.0") == ["a", "prepare"]
    assert program.resume() == ["b", "c", "d", "e", "merged", "report"]


def test_a_dry_run_changes_nothing(program):
    program.touch("c.bad")
    program.run(status=1)
    listed = program("run", "--resume", "--dry-run")
    assert [job["job"] for job in listed.objects] == ["align.2", "merge", "report"] and "skipping 5" in listed.err
    assert program.ran() == [] and len(program.records()) == 1


def test_a_submission_leaves_out_what_ran_here(program):
    program.touch("b.bad", "d.bad")
    program.run(status=1)
    shown = program("submit", "--to", "slurm", "--resume", "--dry-run", "--no-check").out.splitlines()
    submitted = [line for line in shown if line.startswith("sbatch")]
    assert len(submitted) == 3 and "--array=1-3:2" in submitted[0] and "--dependency" not in submitted[0]
    assert "--dependency=afterok:ID0 " in submitted[1]


HANDLED = """
job a { run ./step a }
job rescue { after failed a; run ./step rescue }
job tidy { after any a; run ./step tidy }
job last { after any rescue; run ./step last }
"""


def test_handlers_follow_the_job_that_they_handle(program):
    program.write(HANDLED)
    program.touch("a.bad")
    assert program.run(status=1) == ["a", "last", "rescue", "tidy"]
    assert program.resume(status=1) == ["a", "last", "rescue", "tidy"]
    program.remove("a.bad")
    assert program.resume() == ["a", "last", "tidy"]
    assert program.resume() == [] and program.resume() == []
    assert program.states() == {"a": "succeeded", "rescue": "skipped", "tidy": "succeeded", "last": "succeeded"}


def test_a_new_handler_of_a_success_is_skipped(program):
    program.write("job a { run ./step a }")
    program.run()
    program.write(HANDLED)
    assert program.resume() == ["last", "tidy"]
    assert program.states()["rescue"] == "skipped"
    assert program.resume() == []


def test_a_batch_runs_again_whole(program):
    source = "batch all { core\njob x { run ./step x }\njob y { run ./step %s } }"
    program.write(source % "y")
    program.run()
    assert program.resume() == []
    program.write(source % "z")
    assert program.resume() == ["x", "z"]


@pytest.mark.parametrize("fails", [False, True])
def test_resumes_at_once_run_each_job_once(program, fails):
    program.touch("c.bad")
    program.run(status=1)
    program.touch("c.hold")
    if not fails:
        program.remove("c.bad")
    resumes = [program.start("run", "--resume") for _ in range(3)]
    until(lambda: sum("waiting for what is still" in each.messages.read_text() for each in resumes) == 2)
    program.remove("c.hold")
    assert [each.wait() for each in resumes] == [fails] * 3
    assert program.ran() == (["c"] if fails else ["c", "merge", "report"])


def test_a_queued_job_that_has_changed_runs_only_as_it_is_now(program):
    source = "job a { run ./step a }\njob b { after a; run ./step %s }\njob c { after any b; run ./step c }"
    program.write(source % "old")
    program.touch("a.hold")
    first = program.start("run")
    until(program.so_far)
    program.write(source % "new")
    second = program.start("run", "--resume")
    until(lambda: program.states()["b"] == "cancelled")
    program.remove("a.hold")
    assert second.wait() == 0 and first.wait() == 1
    assert program.ran() == ["a", "c", "new"]


def test_a_run_that_is_killed_at_any_moment_loses_no_job(program):
    chance = random.Random(1)
    for _ in range(8):
        program.ran()
        count, records = chance.randrange(8), len(program.records())
        run = program.start("run")
        until(lambda: len(program.records()) > records and len(program.so_far()) >= count)
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        until(lambda: not {"pending", "running"} & set(program.states().values()))
        succeeded = sum(state == "succeeded" for state in program.states().values())
        before = program.ran()
        after = program.resume()
        assert len(after) == 8 - succeeded and sorted({*before, *after}) == ALL


def test_pruning_brings_back_no_earlier_success(program):
    program.write("job a { run ./step a }\njob b { run ./step b }")
    program.run()
    program.touch("b.bad")
    program.run("--job", "b", status=1)
    for _ in range(22):
        program.resume("--job", "a")
    assert program.resume(status=1) == ["b"] and len(program.records()) == 21


def test_cancelling_ends_a_resume_that_waits(program):
    program.write("job a { run ./step a }")
    program.touch("a.hold")
    program.start("run")
    until(program.so_far)
    program.write("job a { run ./step a }\njob handler { after any a; run ./step handler }")
    resume = program.start("run", "--resume")
    until(lambda: "waiting for what" in resume.messages.read_text())
    program("cancel")
    assert resume.wait() == 1 and program.ran() == ["a"]


def test_a_running_job_is_found_behind_a_run_with_other_values(program):
    program.write('param v = "x"\njob a { run ./step \\(v) }')
    program.touch("x.hold")
    program.start("run")
    until(program.so_far)
    assert program.run("-D", "v=y") == ["y"] and program.resume("-D", "v=y") == []
    program.run("-D", "v=y")
    resume = program.start("run", "--resume")
    until(lambda: "waiting for what" in resume.messages.read_text())
    program.remove("x.hold")
    resume.wait()
    assert "x" not in program.ran()


def test_a_resume_at_once_after_a_kill_runs_what_was_lost(program):
    program.write("""job a { run sh -c 'trap "" TERM; ./step a; sleep 1' }\njob b { after a; run ./step b }""")
    program.touch("a.hold")
    run = program.start("run")
    until(program.ran)
    run.kill()
    run.wait()
    program.remove("a.hold")
    assert program.resume() == ["a", "b"]


def test_a_queued_job_stays_if_its_new_copy_cannot_run(program):
    source = "job a { run ./step a }\njob b { after a; %s; run ./step b }"
    program.write(source % "core")
    program.touch("a.hold")
    first = program.start("run")
    until(program.so_far)
    program.write(source % "core 99999")
    assert "never-fits" in program("run", "--resume", status=1).err
    program.remove("a.hold")
    assert first.wait() == 0


def test_a_job_that_is_resumed_alone_gets_no_input(program):
    program.write("job a { run true }\njob b { run sh -c 'cat; false' }")
    program.run(status=1)
    assert program("run", "--resume", stdin="typed", status=1).out == ""


def test_a_closed_stream_is_not_the_records_lock(program):
    subprocess.run(["sh", "-c", '"$0" run p.jsl <&- >&- 2>&-', program.jsl.binary], cwd=program.folder,
                   env=program.environment, check=True)
    assert (program.records()[0] / "lock").read_text() == ""


def test_pruning_spares_a_jobs_only_run(program):
    program.write("job a { run ./step a }\njob b { run ./step b }")
    program.run()
    for _ in range(22):
        program.run("--job", "b")
    assert program.resume() == []


@pytest.mark.parametrize("job, ran", [("job renamed { after a; run ./step b }", ["a", "b"]), ("", ["a"]),
                                      ("job b { after a; duration 1h; run ./step b }", ["a", "b"])])
def test_a_queued_job_that_has_left_or_asks_otherwise_is_cancelled(program, job, ran):
    program.write("job a { run ./step a }\njob b { after a; run ./step b }")
    program.touch("a.hold")
    first = program.start("run")
    until(program.so_far)
    program.write("job a { run ./step a }\n" + job)
    assert "would cancel what is queued and now out of date: b" in program("run", "--resume", "--dry-run").err
    second = program.start("run", "--resume")
    until(lambda: program.states()["b"] == "cancelled")
    program.remove("a.hold")
    assert (second.wait(), first.wait(), program.ran()) == (0, 1, ran)


def test_a_second_copy_draws_a_warning_and_both_are_cancelled(program):
    program.write("job a { run ./step a }")
    program.touch("a.hold")
    runs = []
    for count in 1, 2:
        runs.append(program.start("run"))
        until(lambda: len(program.so_far()) == count)
    assert "warning: still queued or running from before: a" in runs[1].messages.read_text()
    program("cancel", "--job", "a")
    assert [each.wait() for each in runs] == [1, 1]


def test_files_named_by_number_draw_a_warning(program):
    source = 'job o for s in [%s] { stdout "{{name}}.txt"; run ./step \\(s) }'
    program.write(source % '"x"')
    program.run()
    program.write(source % '"w", "x"')
    assert program.resume() == ["w"] and 'files, of: o.1 (s = "x")' in program.said


def test_status_after_a_part_sums_the_rest_up(program):
    program.touch("c.bad")
    program.run(status=1)
    program.run("--job", "prepare")
    shown = program("status")
    assert "with --job: 1 succeeded" in shown.out and "4 succeeded, 1 failed, 2 skipped" in shown.err
