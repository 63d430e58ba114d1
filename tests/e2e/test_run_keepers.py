"""Under jsl run, one keeper and one folder serve job after job."""
import os

import pytest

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


@pytest.mark.parametrize("change", ["true", "touch $JSL_FILES/../left", "chmod 500 $JSL_FILES",
                                    "echo junk >> $JSL_ALLOCATION",
                                    "ln $JSL_ALLOCATION kept", "ln -sf $PWD/kept $JSL_ALLOCATION",
                                    "rmdir $JSL_FILES; mkdir -m 700 other; ln -s $PWD/other $JSL_FILES"])
def test_a_folder_is_as_new_whatever_the_job_before_did(jsl, change):
    show = 'echo $JSL_FILES >> paths; cd $JSL_FILES/..; stat -c "%n %A" *; cat allocation.json'
    run(jsl, f"""job a {{ stdout "a"; run sh -c '{show}' }}
        job b {{ after a; core 3; run sh -c 'cp $JSL_ALLOCATION own; {change}; [ -e kept ] || cat own > kept' }}
        job c {{ after b; stdout "c"; run sh -c '{show}' }}""")
    assert read(jsl, "a") == read(jsl, "c") and read(jsl, "kept") == read(jsl, "own")
    assert len(set(read(jsl, "paths").split())) == 2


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
        batch writer {{ after opened; core 2; stdout "fifo";
                        job w for i in 1..2 {{ run sh -c 'echo w; touch written' }} }}""")
    assert result.out.split() == ["reader", "|", "w"] * 2


def test_a_long_command_reaches_its_keeper(jsl):
    words = " ".join(["x" * 10000] * 60)
    source = f"job a for i in 0..1 {{ limit 1; run sh -c 'echo \"$@\" | wc -c' sh {words} }}"
    assert run(jsl, source).out == "a.0 | 600060\na.1 | 600060\n"
