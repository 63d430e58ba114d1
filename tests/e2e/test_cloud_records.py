"""retry, status, logs, cancel and --resume through the driver that keeps order, against cloud_mock.py."""
import json
import os
import signal
import subprocess
import time

import pytest

from test_clouds import DEFAULTS, Cloud

UNTIL_GO = "run sh -c 'echo $JSL_JOB_ID >> began; echo early; until test -e go; do sleep 0.05; done; echo late'"


class Program(Cloud):
    def write(self, text):
        self.jsl.write("p.jsl", self.source(text))

    def __call__(self, command, *words, status=0, **variables):
        words = ("--to", self.target, *words) if command == "submit" else words
        return self.jsl(command, "p.jsl", *words, status=status, env={**self.environment, **variables})

    def start(self, command, *words, **variables):
        words = ("--to", self.target, *words) if command == "submit" else words
        return subprocess.Popen([self.jsl.binary, command, "p.jsl", *words], cwd=self.jsl.folder, text=True,
                                env={**self.environment, **variables}, stdout=subprocess.PIPE, start_new_session=True)

    def jobs(self, **options):
        return {job["job"]: job for job in self("status", "--json", **options).objects}

    def states(self, **options):
        return {name: job["state"] for name, job in self.jobs(**options).items()}

    def go(self):
        (self.work / "go").touch()


@pytest.fixture(params=DEFAULTS)
def program(request, jsl):
    made = Program(jsl, request.param)
    yield made
    made.go()
    (made.state / "stalled").unlink(missing_ok=True)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_attempts_go_on_until_one_succeeds(program):
    program.write("""job a { retry 5; inherit-env false; run sh -c 'echo try $JSL_ATTEMPT; test $JSL_ATTEMPT = 3' }
        job b { retry 1; stdout "b"; run sh -c 'echo $JSL_ATTEMPT; exit 7' }
        job next { after a; run sh -c 'echo $JSL_ATTEMPT > next' }
        job handler { after failed a; run touch handler }""")
    program("submit", "--wait", status=1)
    assert {name: program.read(name) for name in os.listdir(program.work)} == {"b": "1\n2\n", "next": "1\n"}
    assert program("logs", "a").out == "try 1\ntry 2\ntry 3\n"
    jobs = program.jobs()
    assert [job["state"] for job in jobs.values()] == ["succeeded", "failed", "succeeded", "skipped"]
    assert (jobs["b"]["exit"], jobs["a"].get("attempt")) == (7, 3 if program.command == "aws" else None)


def test_an_attempt_that_runs_out_of_time_is_retried(program):
    program.write("job a { retry 1; duration 1s; run sh -c 'touch $JSL_ATTEMPT; exec sleep 300' }")
    program("submit", "--wait", status=1)
    assert program.jobs()["a"]["cause"] == "time limit" and "time limit" in program("logs", "a").out
    assert [path.read_text().split() for path in program.state.glob("*.exits")] == [["124", "124"]]


def test_a_resume_runs_what_failed_and_what_waits_for_it(program):
    program.write("""job a for i in [1, 2, 3, 4] { run sh -c 'echo $0 >> ran; test $0 != 2 -o -e go || exit 3' \\(i) }
        job b { after a; run sh -c 'echo b >> ran' }""")
    program("submit")
    until(lambda: {"pending", "running"}.isdisjoint(program.states().values()))
    assert list(program.states().values()) == ["succeeded", "failed", "succeeded", "succeeded", "skipped"]
    assert program.jobs()["a.1"]["exit"] == 3
    program.go()
    (program.work / "ran").unlink()
    program("submit", "--resume", "--wait")
    assert program.read("ran").split() == ["2", "b"] and set(program.states().values()) == {"succeeded"}


def test_a_resume_waits_for_a_job_that_still_runs(program):
    program.write(f"job a {{ {UNTIL_GO} }}")
    [first] = program("submit").objects
    program.write(f"job a {{ {UNTIL_GO} }}; job b {{ after a; run sh -c 'test -e go && touch b' }}")
    with program.start("submit", "--resume", "--wait") as resume:
        until(lambda: program.states() == {"a": "running", "b": "pending"})
        program.go()
        assert resume.wait(60) == 0
    assert program.read("began").split() == [first["id"]] and program.read("b") == ""


def test_status_asks_once_for_many_jobs(program):
    program.write(f"job a for i in 1..5 {{ {UNTIL_GO} }}")
    program("submit")
    before = len(program.calls("jobs"))
    assert set(program.states().values()) <= {"pending", "running"}
    assert len(program.calls("jobs")) == before + 1


def test_following_a_log(program):
    program.write(f"job a {{ {UNTIL_GO} }}")
    program("submit")
    with program.start("logs", "a", "--follow") as logs:
        assert logs.stdout.readline() == "early\n"
        program.go()
        assert (logs.stdout.read(), logs.wait(60)) == ("late\n", 0)


HANDLED = f"""job a {{ retry 2; {UNTIL_GO} }}
    job next {{ after a; run touch next }}
    job handler {{ after failed a; run touch handler }}
    job always {{ after any a; run touch always }}"""


@pytest.mark.parametrize("words, ends, made", [
    ([], ["cancelled"] * 4, []),
    (["--job", "a"], ["cancelled", "skipped", "skipped", "succeeded"], ["always"]),
], ids=["all", "one"])
def test_cancelling_starts_no_handler_and_no_attempt(program, words, ends, made):
    program.write(HANDLED)
    with program.start("submit", "--wait") as driver:
        until(lambda: (program.work / "began").exists() and program.states()["a"] == "running")
        assert program.states()["handler"] == "pending"
        program("cancel", *words)
        assert driver.wait(60) == 1
    assert list(program.states().values()) == ends
    assert sorted(os.listdir(program.work)) == [*made, "began"] and len(program.read("began").split()) == 1


@pytest.mark.parametrize("moment", ["MOCK_STALL_BEFORE", "MOCK_STALL"])
def test_cancelling_a_job_while_it_is_submitted(program, moment):
    program.write(f"job a {{ {UNTIL_GO} }}")
    with program.start("submit", **{moment: "a"}) as driver:
        until((program.state / "stalled").exists)
        assert "cancelled 1" in program("cancel").err
        (program.state / "stalled").unlink()
        driver.wait(60)
    assert program.statuses() == [program.cancelled] and program.states() == {"a": "cancelled"}


@pytest.mark.parametrize("moment", ["MOCK_STALL_BEFORE", "MOCK_STALL"])
def test_a_kill_before_the_id_is_known_runs_the_job_once(program, moment):
    program.write(f"job a {{ {UNTIL_GO} }}; job b {{ after a; run touch b }}")
    with program.start("submit", **{moment: "a"}) as driver:
        until((program.state / "stalled").exists)
        os.killpg(driver.pid, signal.SIGKILL)
    until(lambda: program.states() == {"a": "running" if moment == "MOCK_STALL" else "unknown", "b": "cancelled"})
    with program.start("submit", "--resume", "--wait") as resume:
        until(lambda: program.states() == {"a": "running", "b": "pending"})
        program.go()
        assert resume.wait(60) == 0
    assert len(program.read("began").split()) == 1 and program.read("b") == ""


def test_a_job_that_is_elsewhere_or_forgotten_is_not_known(program):
    program.write("job a { run true }")
    program("submit")
    until(lambda: program.statuses() == ["SUCCEEDED"])
    assert program.states(status=2, MOCK_PLACE="away") == {"a": "unknown"}
    for words in ["cancel"], ["submit", "--resume"]:
        assert "away in region" in program(*words, status=2, MOCK_PLACE="away").err
    [status] = program.state.glob("*.status")
    status.unlink()
    assert program.states() == {"a": "unknown"}


def test_a_refused_submission_is_withdrawn(program):
    program.write(f"job a {{ {UNTIL_GO} }}; job b {{ run true }}; job c {{ run true }}")
    program("submit", status=2, MOCK_REFUSE="b")
    assert set(program.states().values()) == {"cancelled"}


def test_a_record_that_cannot_be_written_is_one_warning(program):
    program.write("job a for i in 1..2 { run true }")
    program("build", "--to", program.target, "-o", "out")
    done = subprocess.run([program.jsl.folder / "out/submit", "--wait", "--record", program.work / "none"],
                          env=program.environment, capture_output=True, text=True, timeout=60, check=True)
    assert done.stderr.count("none") == 1 and all(json.loads(line)["id"] for line in done.stdout.splitlines())
    assert program.statuses() == ["SUCCEEDED"] * 2
