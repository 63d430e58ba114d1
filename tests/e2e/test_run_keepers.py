"""Under jsl run, one keeper serves job after job."""
import os

from test_run import is_alive, read, run, wait_until


def test_a_job_sees_nothing_of_the_one_before(jsl):
    jsl.write("sub/input", "text\n")
    show = "sh -c 'env | grep -v ^JSL_ | sort; pwd; cat; ulimit -n; ls /proc/self/fd $JSL_FILES | grep -v :'"
    run(jsl, f"""job a {{ stdout "a"; run {show} }}
        job b {{ after a; cwd "sub"; stdin "input"; env B = 1; unset KEPT; run sh -c 'touch $JSL_FILES/left' }}
        job c {{ after b; inherit-env false; slot 2 {{ core }}; run true }}
        job d {{ after c; env D = 1; run sh -c 'rm $JSL_ALLOCATION; ! kill -USR1 $$' }}
        job e {{ after any d; stdout "e"; run {show} }}""", KEPT="yes", status=1)
    assert read(jsl, "a") == read(jsl, "e") and "KEPT=yes" in read(jsl, "e")


def test_a_keeper_that_is_killed_fails_only_its_job(jsl):
    result = run(jsl, """job a { run sh -c 'echo $$ > task; kill -KILL $PPID; exec sleep 600' }
                         job b { after any a; run true }""", status=1)
    assert "a failed: the process that watched it ended early" in result.err and "1 succeeded" in result.err
    wait_until(lambda: not is_alive(int(read(jsl, "task"))))


def test_a_keeper_holds_no_other_jobs_file_open(jsl):
    os.mkfifo(jsl.folder / "fifo")
    reader = "exec 3<> fifo 4< fifo; touch open; until [ -e written ]; do sleep 0.02; done; exec 3>&-; cat <&4"
    result = run(jsl, f"""job reader {{ run sh -c '{reader}' }}
        job opened {{ run sh -c 'until [ -e open ]; do sleep 0.02; done' }}
        batch writer {{ after opened; core 2; stdout "fifo"; job w for i in 1..2 {{ run sh -c 'echo w; touch written' }} }}""")
    assert result.out.split() == ["reader", "|", "w"] * 2


def test_a_long_command_reaches_its_keeper(jsl):
    words = " ".join(["x" * 10000] * 60)
    source = f"job a for i in 0..1 {{ limit 1; run sh -c 'echo \"$@\" | wc -c' sh {words} }}"
    assert run(jsl, source).out == "a.0 | 600060\na.1 | 600060\n"
