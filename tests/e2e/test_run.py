"""jsl run. Most tests have hwloc describe a machine of a known size, so that they pass on any."""
import datetime
import os
import pty
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from programs import PROGRAMS


def machine(jsl, cores, **variables):
    temporary = jsl.folder / "tmp"
    temporary.mkdir(exist_ok=True)
    return {**jsl.environment, "HWLOC_SYNTHETIC": f"package:1 core:{cores} pu:1", "TMPDIR": str(temporary), **variables}


def run(jsl, source, *flags, cores=4, status=0, stdin="", **variables):
    result = jsl("run", jsl.write("program.jsl", source), *flags, env=machine(jsl, cores, **variables),
                 status=status, stdin=stdin)
    assert not list((jsl.folder / "tmp").iterdir())
    return result


def read(jsl, name):
    return (jsl.folder / name).read_text()


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(pid):
    return Path(f"/proc/{pid}").exists()


@pytest.mark.parametrize("cores", [None, 1, 8])
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)
def test_shared_programs(jsl, program, cores):
    environment = machine(jsl, cores) if cores else jsl.environment
    program.verify(jsl.folder, jsl("run", "--oversubscribe", program.path, env=environment, status=None).status)


# ---- Output ----

def test_a_lone_job_has_our_streams(jsl):
    result = run(jsl, "job a { run sh -c 'cat; printf oops >&2' }", stdin=b"no newline\xff")
    assert result.stdout == b"no newline\xff"
    assert re.fullmatch(r"oops\njsl: 1 succeeded in [\d.]+s\n", result.err)


def test_several_jobs_are_told_apart(jsl):
    result = run(jsl, """job a { run printf 'one\\ntwo' }
                         job long { after a; run sh -c 'echo bad >&2; exit 3' }
                         job c { after long; run true }""", status=1)
    assert result.out == "a    | one\na    | two\n"
    assert result.err.startswith("long | bad\njsl: long failed: exit status 3\n"
                                 "jsl: 1 succeeded, 1 failed (long), 1 skipped (c) in ")


def test_streams_and_directory(jsl):
    jsl.write("sub/in-first", "text\n")
    run(jsl, """job a { name "first"; cwd "sub"; stdin "in-{{name}}"; stdout "out-{{id}}"; tasks 2
                        run sh -c 'cat; echo $JSL_JOB_ID >&2' }
                batch b { stdout "b.out"; stderr "b.err"; job c { run sh -c 'echo 1; echo 2 >&2' } }""")
    [output] = (jsl.folder / "sub").glob("out-*")
    assert sorted(output.read_text().split()) == [output.name[len("out-"):]] * 2 + ["text"] * 2
    assert (read(jsl, "b.out"), read(jsl, "b.err")) == ("1\n", "2\n")


@pytest.mark.parametrize("body, message", [
    ("run ./absent", "cannot run ./absent: No such file"),
    ('cwd "absent"; run true', "a failed: cannot enter absent: No such file"),
    ('stdout "absent/out"; run true', "a failed: cannot write absent/out: No such file"),
    ('stdin "absent"; run true', "cannot read absent: No such file"),
    ("run sh -c 'kill -PIPE $$'", "a failed: signal 13"),
    ("slot 2 { core }; run sh -c '[ $JSL_RANK = 0 ] && sleep 600; exit 4'", "a failed: exit status 4 in task 1"),
])
def test_failures_say_why(jsl, body, message):
    assert message in run(jsl, f"job a {{ {body} }}", status=1).err


def test_status_line_on_a_terminal(jsl):
    ours, theirs = pty.openpty()
    path = jsl.write("program.jsl", "job a { run true }; job b { after a; run true }")
    jsl("run", path, stderr=theirs, env=machine(jsl, 1, TERM="xterm"))
    screen = b""
    while b" in " not in screen:
        screen += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert b"] 0 of 2 ended, 1 waiting | running a\r\033[K" in screen
    assert b"running b\r\033[Kjsl: 2 succeeded" in screen


def test_environment(jsl):
    result = run(jsl, """batch a { env FROM = "batch"; unset GONE
                           job b { run sh -c 'echo $FROM $KEPT $GONE' }
                           job c { after b; inherit-env false; env OWN = 1; run sh -c 'echo $FROM $KEPT $OWN' } }""",
                 KEPT="caller", GONE="still")
    assert result.out == "a/b | batch caller\na/c | 1\n"


def test_files_in_folders(jsl):
    assert run(jsl, """job a { file "d/e/f" = "text"; run sh -c 'cat "$JSL_FILES/d/e/f"' }""").out == "text"


def test_job_and_define(jsl):
    source = "param n = 1; job a { run echo \\(n) }; job b { after a; run echo b }; job c { run echo c }"
    assert run(jsl, source, "--job", "b", "-D", "n=7").out == "a | 7\nb | b\n"


# ---- Room ----

def meeting(count):
    """Each job waits until `count` have started, so fewer at once would never end."""
    return f"""run sh -c 'echo + >> events; until [ $(grep -c + events) -ge {count} ]; do sleep 0.02; done
                          sleep 0.1; echo - >> events'""".replace("\n", ";")


@pytest.mark.parametrize("source, flags, most", [
    ("job a for i in 1..6 { %s }", [], 4),
    ("job a for i in 1..4 { core 2; %s }", [], 2),
    ("job a for i in 1..6 { limit 3; %s }", [], 3),
    ("job a for i in 1..2 { node 1; %s }", [], 1),
    ("job a for i in 1..2 { core 64; %s }", ["--oversubscribe"], 1),
    ("batch b { core 2; job a for i in 1..4 { %s } }", [], 2),
])
def test_as_many_run_at_once_as_fit(jsl, source, flags, most):
    run(jsl, source % meeting(most), *flags)
    events = read(jsl, "events").split()
    assert max(events[:end].count("+") - events[:end].count("-") for end in range(len(events))) == most


@pytest.mark.parametrize("big", ["job big { core 5; run true }", "batch b { node 1; job big { core 5; run true } }"])
def test_a_job_too_big_is_refused_before_any_starts(jsl, big):
    source = f"job small {{ run touch ran }}; {big}"
    error = run(jsl, source, status=1).err
    assert "`big` can never fit" in error and "`core 4`" in error and "--oversubscribe" in error
    assert not (jsl.folder / "ran").exists()
    run(jsl, source, "--oversubscribe")
    assert (jsl.folder / "ran").exists()


def test_a_job_that_exceeds_its_batch_is_refused_before_any_starts(jsl):
    source = "job small { run echo ran }; batch b { core 1; job whole { node 1; run true } }"
    result = run(jsl, source, status=1)
    assert "its batch does not hold" in result.err and not result.out
    run(jsl, source, "--oversubscribe")


def test_what_cannot_be_done_here(jsl):
    source = 'job a { attr user.x = 1; run echo ran }'
    assert "--lossy=attr" in run(jsl, source, status=1).err
    assert run(jsl, source, "--lossy").out == "ran\n"
    assert "too many for one machine" in run(jsl, "job a { node 5000; run true }", "--oversubscribe", status=1).err


@pytest.mark.parametrize("resources, places", [
    ("node 2 { slot 2 { core 8 } }", ["0 0 0 2 8", "1 0 1 2 8", "2 1 0 2 8", "3 1 1 2 8"]),
    ('node 2 { slot 2 { core } }; distribution "cyclic"', ["0 0 0 2 1", "1 1 0 2 1", "2 0 1 2 1", "3 1 1 2 1"]),
    ("node 2 { slot 2 { core } }; tasks 1 per node", ["0 0 0 2 1", "1 1 0 2 1"]),
    ("node 2", ["0 0 0 2 1", "1 1 0 2 1"]),
    ("slot { core 6; gpu 2 }; tasks 1 per gpu", ["0 0 0 1 3", "1 0 1 1 3"]),
    ("node 1", ["0 0 0 1 4"]),
    ("slot 1.. { core 2 }", ["0 0 0 1 2", "1 0 1 1 2"]),
    ("slot { core 9 } or slot { core 3 }", ["0 0 0 1 3"]),
])
def test_ranks(jsl, resources, places):
    show = "run sh -c 'echo $JSL_RANK $JSL_NODE_RANK $JSL_LOCAL_RANK $JSL_NODES $JSL_CORES'"
    assert sorted(run(jsl, f"job a {{ {resources}; {show} }}", "--oversubscribe").out.splitlines()) == places


def test_tasks_are_bound_to_cores_of_their_own(jsl):
    show = "import os; os.write(1, b\"\".join(b\"%d \" % cpu for cpu in os.sched_getaffinity(0)))"
    path = jsl.write("program.jsl", f"job a {{ slot 1.. {{ core }}; run '{sys.executable}' -c '{show}' }}")
    assert sorted(map(int, jsl("run", path).out.split())) == sorted(os.sched_getaffinity(0))
    last = max(os.sched_getaffinity(0))
    assert jsl("run", path, preexec_fn=lambda: os.sched_setaffinity(0, {last})).out == f"{last} "


def test_tasks_see_only_their_gpus(jsl):
    sets = 'cpuset="{0}" complete_cpuset="{0}" nodeset="0x1" complete_nodeset="0x1"'.format
    cores = "".join(f'<object type="PU" os_index="{i}" {sets(hex(1 << i))}/>' for i in range(2))
    gpus = "".join(f'<object type="OSDev" name="cuda{i}" osdev_type="5"><info name="Backend" value="CUDA"/></object>'
                   for i in range(2))
    topology = jsl.write("machine.xml", f"""<?xml version="1.0" encoding="UTF-8"?>\n<topology version="2.0">
        <object type="Machine" os_index="0" {sets("0x3")} allowed_cpuset="0x3" allowed_nodeset="0x1">
        <object type="NUMANode" os_index="0" {sets("0x3")} local_memory="1073741824"/>{cores}{gpus}
        </object></topology>""")
    path = jsl.write("program.jsl", """template show() { run sh -c 'echo "$JSL_RANK:$CUDA_VISIBLE_DEVICES"' }
        job a { slot { core 2; gpu 2 }; tasks 1 per gpu; show() }
        job b { after a; show() }""")
    result = jsl("run", path, env={**jsl.environment, "HWLOC_XMLFILE": str(topology), "CUDA_VISIBLE_DEVICES": "5,7"})
    assert sorted(result.out.splitlines()) == ["a | 0:5", "a | 1:7", "b | 0:"]


def test_a_client_with_no_room_beside_its_service_fails_rather_than_hangs(jsl):
    source = "batch b { node 1; job db { service; run sleep 600 }; job client { after started db; run true } }"
    assert "b/client failed: services hold what it needs" in run(jsl, source, cores=1, status=1).err
    assert "1 stopped (b/db)" in run(jsl, source, "--oversubscribe", cores=1).err


def test_launch_passes_on_a_failure(jsl):
    result = run(jsl, """batch b { slot 2 { core }; run sh -c '$JSL_LAUNCH sh -c "$0"; echo $?' \\
                                                        '[ $JSL_RANK = 0 ] && sleep 600; exit 5' }""")
    assert result.out == "5\n"


# ---- Time and signals ----

@pytest.mark.parametrize("source", ["job a { duration 200ms; run sleep 600 }",
                                    "batch a { duration 200ms; job b for i in 1..2 { run sleep 600 } }"])
def test_time_limit(jsl, source):
    assert "a failed: it reached its time limit of 0.2s" in run(jsl, source, status=1).err


@pytest.mark.parametrize("shape", ["job a { %s; run sh -c %s }", "batch a { %s; job b { run sh -c %s } }",
                                   "batch a { %s; run sh -c 'exec $JSL_LAUNCH sh -c \"$0\"' %s }"])
def test_signal_before_the_limit(jsl, shape):
    source = shape % ('duration 61s; signal "USR1", 1m', "'trap \"echo warned; exit 0\" USR1; sleep 600 & wait'")
    assert run(jsl, source).out == "warned\n"


def test_not_before(jsl):
    start = int(time.time()) + 2
    stamp = datetime.datetime.fromtimestamp(start, datetime.timezone.utc).isoformat()
    assert float(run(jsl, f'job a {{ not-before "{stamp}"; run date +%s.%N }}').out) >= start - 0.01


ESCAPE = """setsid sh -c "%s echo \\$\\$ > escaped.new; mv escaped.new escaped; exec sleep 600" &"""


def test_what_a_job_leaves_behind_ends_with_it(jsl):
    run(jsl, f"job a {{ run sh -c '{ESCAPE % ''} until [ -e escaped ]; do sleep 0.02; done' }}")
    assert not is_alive(int(read(jsl, "escaped")))


@pytest.mark.parametrize("number, trap", [(signal.SIGINT, 'trap \\"\\" TERM;'), (signal.SIGTERM, ""),
                                          (signal.SIGHUP, ""), (signal.SIGKILL, "")])
def test_interruption_leaves_nothing(jsl, number, trap):
    path = jsl.write("program.jsl", f"""batch b {{ job a {{ run sh -c '({ESCAPE % trap}); exec yes' }} }}
                                        job handler {{ after any b; run touch handled }}""")

    def hear_signals():
        for ignored in signal.SIGINT, signal.SIGHUP:
            signal.signal(ignored, signal.SIG_DFL)

    # Nobody reads the output, which must not keep jsl from hearing the signal.
    with subprocess.Popen([jsl.binary, "run", path], cwd=jsl.folder, env=machine(jsl, 2), preexec_fn=hear_signals,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        wait_until((jsl.folder / "escaped").exists)
        process.send_signal(number)
        assert process.wait(timeout=30) == -number
        escaped = int(read(jsl, "escaped"))
        if number == signal.SIGKILL:
            wait_until(lambda: not is_alive(escaped))
        else:
            assert not is_alive(escaped) and not list((jsl.folder / "tmp").iterdir())
            assert b"3 cancelled" in process.stderr.read()
    assert not (jsl.folder / "handled").exists()


def test_output_that_cannot_be_written_ends_the_run(jsl):
    with open("/dev/full", "wb") as full:
        result = jsl("run", jsl.write("program.jsl", "job a { run yes }"), stdout=full, status=2)
    assert "cannot write the jobs' output: No space left" in result.err


def test_progress_is_shown_as_it_comes(jsl):
    source = r"""job a { run sh -c 'printf "\r1%%"; until test -e seen; do sleep 0.05; done; printf "\r2%%\r\nend\n"' }
        job b { after a; run true }"""
    with subprocess.Popen([jsl.binary, "run", jsl.write("program.jsl", source)], cwd=jsl.folder,
                          env=machine(jsl, 2), stdout=subprocess.PIPE) as process:
        first = b"\ra | 1%"
        assert process.stdout.read(len(first)) == first
        (jsl.folder / "seen").touch()
        assert process.stdout.read() == b"\ra | 2%\r\na | end\n"


def test_another_jobs_line_does_not_join_a_line_of_progress(jsl):
    source = r"""job a { run sh -c 'printf "1%%\r2%%"; sleep 0.5; touch a; until test -e b; do sleep 0.05; done; echo' }
        job b { run sh -c 'until test -e a; do sleep 0.05; done; echo line; sleep 0.5; touch b' }"""
    done = subprocess.run([jsl.binary, "run", jsl.write("program.jsl", source)], cwd=jsl.folder, env=machine(jsl, 2),
                          stdout=subprocess.PIPE, check=True)
    assert done.stdout == b"a | 1%\ra | 2%\nb | line\n"
