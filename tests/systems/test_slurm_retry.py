"""`retry` on a Slurm of with-slurm.sh that has JobRequeue=0 and preempts. The programs run side by side."""
import json
import subprocess

import pytest

from slurm_programs import Program, slurm, until

TEMPLATES = r"""template note(word) { run sh -c 'echo $0 >> ran' \(word) }
template try(word, good) { run sh -c 'echo $0 $JSL_ATTEMPT | tee -a ran; test $JSL_ATTEMPT = $1' \(word) \(good) }
template linger() { run sh -c 'echo $JSL_ATTEMPT >> ran; sleep 600' }
"""
SOURCES = {
    "timed": r"""job s for i in 1..2 { duration 1m; retry 1; run sh -c 'test $0$JSL_ATTEMPT != 11 || sleep 600' \(i) }
        job all { after s; note("all") }
        job each for i in 1..2 { after s(i); note("each") }
        job handler { after failed s(1); note("handler") }
        batch stubborn { duration 1m; retry 1; run sh -c 'trap "" TERM; test $JSL_ATTEMPT = 2 || sleep 600' }
        job mixed { duration 1m; retry 1; slot { core }; slot { core 2 };
                    run sh -c 'test $JSL_ATTEMPT = 2 || sleep 600' }
        job once { duration 1m; run sh -c 'trap "exit 0" TERM; while :; do sleep 1; done' }""",
    "mends": """job a { retry 5; inherit-env false; stdout "log"; try("a", 3) }
        job good { after a; try("good", 1) }
        job handler { after failed a; note("handler") }""",
    "fails": """job a { retry 1; stdout "the log"; try("a", 9) }
        job good { after a; note("good") }
        job handler { after failed a; note("handler") }""",
    "sweep": r"""job s for i in 1..3 { retry 1; limit 2; try("s\(i)", i) }
        job t for i in 1..3 { after s(i); note("t\(i)") }
        job last { after any s; note("last") }""",
    "legs": """job a { duration 1m; signal "USR1", 59s; retry 5
        run sh -c 'trap "echo $JSL_ATTEMPT >> ran; exit $((JSL_ATTEMPT < 2))" USR1; while :; do sleep 0.2; done' }""",
    "held": """batch all { core 2; retry 1
        job a { retry 2; stdout "log"; try("a", 2) }
        job handler { after failed a; note("handler") }
        job b { after a; retry 1; run sh -c 'echo b $JSL_ATTEMPT >> ran; test $(grep -c b ran) = 3' } }""",
    "cancelled": "job a { retry 3; linger() }; batch b { retry 3; linger() }",
    "lost": 'job a { retry 1; node 1; require "host:n2"; linger() }; job handler { after failed a; note("handler") }',
    "preempted": 'job a { retry 1; node 1; require "host:n3"; linger() }',
}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    found = {}
    for name, source in SOURCES.items():
        away = "" if "host:" in source else 'defaults { require "ssd" }\n'
        program = found[name] = Program(tmp_path_factory.mktemp(name), TEMPLATES + away + source)
        program.environment["SBATCH_NO_REQUEUE"] = "1"
        for log in "log", "the log":
            (program.folder / log).write_text("a 0\n")
        program.ids = program.submit()
    return found


def ends(program):
    return {job: (line["state"], line.get("attempt"), line.get("cause")) for job, line in program.status().items()}


def logged(program, name):
    return [line for line in program.lines(name) if line.startswith("a ")]


def disturb_twice(program, disturb):
    """Cuts short Slurm's two minutes' delay, but not to nothing: slurmd fails a job begun in the second of its kill."""
    until(program.lines)
    disturb()
    until(lambda: program.ids["a"] in program.queue("PENDING"))
    slurm("scontrol", "update", f"JobId={program.ids['a']}", "StartTime=now+5")
    until(lambda: program.lines() == ["1", "2"])
    disturb()
    return program.finish()


def test_scancel_is_not_retried(programs):
    program = programs["cancelled"]
    until(lambda: len(program.lines()) == 2)
    slurm("scancel", *program.ids.values())
    assert program.finish().lines() == ["1", "1"]
    assert set(ends(program).values()) == {("cancelled", 1, None)}


def test_a_lost_node_is_retried_only_so_often(programs):
    def lose_node():
        """Drained, it cannot come back by itself while the last attempt is still there."""
        for state in "drain", "down":
            slurm("scontrol", "update", "NodeName=n2", f"State={state}", "Reason=test")
        step = rf"slurmstepd.*\[{programs['lost'].ids['a']}\."
        until(lambda: subprocess.run(["pgrep", "-f", step], check=False).returncode == 1)
        slurm("scontrol", "update", "NodeName=n2", "State=resume")
    program = disturb_twice(programs["lost"], lose_node)
    assert program.lines() == ["1", "2", "handler"] and ends(program)["a"] == ("failed", 2, "lost node")


def test_preemption_is_retried_only_so_often(programs):
    program = disturb_twice(programs["preempted"], lambda: slurm(
        "sbatch", "--partition=urgent", "--nodelist=n3", "--exclusive", "--output=/dev/null", "--wrap=true"))
    assert program.lines() == ["1", "2"] and ends(program)["a"] == ("failed", 2, "preempted")


def test_dependants_see_only_a_last_success(programs):
    program = programs["mends"].finish()
    assert program.lines() == ["a 1", "a 2", "a 3", "good 1"]
    assert logged(program, "log") == ["a 1", "a 2", "a 3"]
    assert ends(program)["a"] == ("succeeded", 3, None)


def test_dependants_see_only_a_last_failure(programs):
    program = programs["fails"].finish()
    assert program.lines() == ["a 1", "a 2", "handler"]
    assert logged(program, "the log") == ["a 1", "a 2"]


def test_each_job_of_an_array_has_its_own_attempts(programs):
    ran = programs["sweep"].finish().lines()
    assert sorted(ran) == ["last", "s1 1", "s2 1", "s2 2", "s3 1", "s3 2", "t1", "t2"]
    assert ran.index("last") > ran.index("s3 2") and ran.index("t2") > ran.index("s2 2")


def test_held_jobs_count_for_themselves(programs):
    program = programs["held"].finish()
    assert program.lines() == ["a 1", "a 2", "b 1", "b 2", "a 1", "a 2", "b 1"]
    assert logged(program, "log") == ["a 1", "a 2"] * 2 and ends(program) == {"all": ("succeeded", 2, None)}


def test_a_simulation_runs_leg_after_leg(programs):
    program = programs["legs"].finish()
    assert program.lines() == ["1", "2"] and ends(program) == {"a": ("succeeded", 2, None)}


def test_the_time_limit_is_retried(programs):
    program = programs["timed"].finish()
    assert sorted(program.lines()) == ["all", "each", "each"]
    found = ends(program)
    assert [found[job] for job in ("s.1", "stubborn", "mixed")] == [("succeeded", 2, None)] * 3
    assert found["once"] == ("failed", 1, "time limit")
    witnessed = [json.loads(line) for path in program.records("witness/*") for line in path.read_text().splitlines()]
    assert [line.get("cause") for line in witnessed if line["job"] == "once"] == [None, "time limit"]
