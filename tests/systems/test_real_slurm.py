"""Runs programs on the Slurm of with-slurm.sh. They are all submitted at once, and each test reads one's outcome."""
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from programs import PROGRAMS, lines  # noqa: E402

JSL = os.environ["JSL"]
REPORT = """template report(role) {
  env ROLE = role
  run sh -c 'echo $ROLE $JSL_TASKS $JSL_NODE_RANK/$JSL_NODES $JSL_LOCAL_RANK $JSL_CORES > task-$JSL_RANK'
}
"""
SOURCES = {
    # Slurm places the parts in order. If the part with no GPU came first, 22.05 could give it one of the two nodes
    # that the other part needs, and the job would never start.
    "heterogeneous": REPORT + """job a {
        require "ssd or big"
        node 2 { slot { core; gpu where model == "a100"; report("one") } }
        node { slot { core 2; report("two") } } }""",
    "shared_nodes": REPORT + 'job a { node 2 { slot { core; report("one") }; slot 2 { core 3; report("two") } } }',
    "uneven": REPORT + 'job a { node 2 { slot { core 3 } }; tasks 2 per slot; report("one") }',
    "node_range": REPORT + 'job a { require "ssd"; node 2..3 { slot 2 { core } }; report("one") }',
    "skipped": """job a { run false }
        job b { after a; run touch b }
        job c { after failed b; run touch c }
        job d { after started b; run touch d }
        job e { after failed c; run touch e }
        job f { after any b; run touch f }""",
    "only_skipped": "job a { run true }; job b for i in 1..2 { after failed a; run false }",
    "queues": """job a for n in 1..3 { limit 1; core n
        run sh -c 'echo + >> events; sleep 0.5; echo - >> events; test $JSL_CORES != 1' }""",
    "settings": """job a for i in 1..2 { cwd "sub"; stdin "in"; stdout "{{name}}-{{id}}"; stderr "err \\(i)"
          unset GONE; run sh -c 'cat; echo "$name $folder ${GONE-unset} $JSL_JOB_ID"; echo oops >&2' }
        job b { inherit-env false; env KEPT = 1; stdout "b-{{id}}"; run sh -c 'echo ${name-clean} $KEPT' }""",
    "files": """job a { node 3 { core }; file "d" = "x\\u{d}\\ny\\\\n%s"
        run sh -c 'cp $JSL_FILES/d copy-$JSL_RANK; echo $JSL_FILES > folder' }""",
    "supervised": """batch a { node 2 { core 2; memory 1G }; env OUTER = "outer"
        job bad { run false }
        job skipped { after bad; run touch skipped }
        job unneeded { after failed skipped; run touch unneeded }
        job handler { after failed bad; node 2 { core }; stdout "handler"; stderr "/dev/null"
          run sh -c 'echo $OUTER $JSL_NODES' }
        job long { run sh -c 'until test -e follower; do sleep 0.2; done' }
        job follower { after started long; run touch follower }
        job warned { duration 1m; signal "USR1", 55s
          run sh -c 'trap "touch warned; exit 0" USR1; while :; do sleep 0.2; done' }
        batch script { after any warned; slot 2 { core }
          run sh -c '$JSL_LAUNCH printenv JSL_TASKS > launched' }
        job step for i in 1..3 { limit 1; run sh -c 'echo + >> events; sleep 0.3; echo - >> events' } }""",
    "signal": """batch a { duration 1m; signal "USR1", 59s
        run sh -c 'trap "touch warned; exit 0" USR1; while :; do sleep 0.2; done' }""",
    "skipped_groups": """job a { run true }
        job mixed { after failed a; slot { core }; slot { core 2 }; run touch x }
        job s for i in 1..2 { after failed a; run touch x }
        job b { after any mixed, s(2); run touch b }
        job c { after failed s(1); run touch x }
        job d { after failed mixed; run touch x }""",
    "failed_groups": """job mixed { slot { core; run true }; slot { core 2; run false } }
        job s for i in 1..2 { name "n \\(i)"
          run sh -c 'squeue -h -j $JSL_JOB_ID -o %j > name-$0; test $0 = 1' \\(i) }
        job a { after failed mixed, s(2); run touch a }
        job b { after failed s(1); run touch x }
        job c { after mixed; run touch x }""",
    "pooled_and_mixed": REPORT + """job a { node { slot { core; report("one") }; slot { core 2; report("two") } }
        node { slot 2 { core; report("three") } } }""",
    "side_by_side": """batch a { node { core 6; gpu 2; memory 4G }
        job meet for i in 1..2 { core; gpu; memory 1G; env ME = i; env OTHER = 3 - i
          run sh -c 'echo $CUDA_VISIBLE_DEVICES > gpu-$ME; until test -e gpu-$OTHER -a -e wide; do sleep 0.2; done' }
        job wide { slot 3 { core }; run sh -c 'until test -e gpu-1 -a -e gpu-2; do sleep 0.2; done; touch wide' }
        job server { service; ready "test -e up"
          run sh -c 'trap "touch stopped; exit" TERM; touch up; while :; do sleep 0.2; done' }
        job client { after ready server; run true } }""",
    "overdue": "batch a { core 2; batch b { duration 2s; core; job c { run sleep 600 } } }",
    "by_gpu": """batch a { node { slot 2 { core 3; gpu; memory 3G } }; option slurm "--cpus-per-gpu=3"
        run sh -c '$JSL_LAUNCH printenv JSL_CORES > cores' }""",
    "own_steps": """batch a { node { slot 2 { core 2; memory 1G } }
        script <<END
          for i in 1 2; do srun --exact -n1 -c2 sh -c "touch $i; until test -e 1 -a -e 2; do sleep 0.2; done" & done
          wait
        END
        }""",
    "lone_gpus": """batch a { node 2 { core 2; gpu 2 }
        run sh -c '$JSL_LAUNCH printenv CUDA_VISIBLE_DEVICES > gpus' }""",
    "one_task_fails": "job a { slot 2 { core }; run sh -c 'test $JSL_RANK = 1 && exit 3; sleep 600' }",
    "no_folder": 'job a { stdout "no such/out"; run true }',
}


def submit(folder, source, *flags):
    environment = {**os.environ, "name": "mine", "folder": "too", "GONE": "here",
                   "TMPDIR": os.environ["NODE_TMPDIR"], "SBATCH_PARTITION": "main"}
    return subprocess.run([JSL, "submit", "--to", "slurm", *flags, "-"], input=source, cwd=folder, env=environment,
                          text=True, capture_output=True, timeout=300, check=False)


def slurm(*command):
    return subprocess.run(command, text=True, stdout=subprocess.PIPE, check=True).stdout


def ids(done):
    return {line["job"]: line["id"] for line in map(json.loads, done.stdout.splitlines())}


def all_at_once(sources, folders):
    """Yields a function that gives the folder and the finished `jsl submit --wait` of a program."""
    with ThreadPoolExecutor(len(sources)) as pool:
        runs = {name: pool.submit(submit, folders[name], source, "--wait") for name, source in sources.items()}

        def finished(name, status=0):
            done = runs[name].result()
            print(done.stderr, *(path.read_text() for path in folders[name].glob("slurm-*.out")))
            assert done.returncode == status
            return folders[name], done
        yield finished


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    sources = {**{program.name: program.path.read_text() for program in PROGRAMS}, **SOURCES}
    folders = {name: tmp_path_factory.mktemp(name) for name in sources}
    (folders["settings"] / "sub").mkdir()
    (folders["settings"] / "sub/in").write_text("input\n")
    yield from all_at_once(sources, folders)


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)
def test_program(outcome, program):
    folder, done = outcome(program.name, program.status)
    program.verify(folder, done.returncode)


@pytest.mark.parametrize("name, expected", {
    "heterogeneous": ["one 3 0/3 0 1", "one 3 1/3 0 1", "two 3 2/3 0 2"],
    "shared_nodes": ["one 6 0/2 0 1", "one 6 1/2 0 1", "two 6 0/2 1 3", "two 6 0/2 2 3", "two 6 1/2 1 3",
                     "two 6 1/2 2 3"],
    "pooled_and_mixed": ["one 4 0/2 0 1", "two 4 0/2 1 2", "three 4 1/2 0 1", "three 4 1/2 1 1"],
    "uneven": ["one 4 0/2 0 1", "one 4 0/2 1 1", "one 4 1/2 0 1", "one 4 1/2 1 1"],
    "node_range": ["one 4 0/2 0 1", "one 4 0/2 1 1", "one 4 1/2 0 1", "one 4 1/2 1 1"],
}.items())
def test_tasks_are_laid_out_as_written(outcome, name, expected):
    folder, _ = outcome(name)
    assert [path.read_text().strip() for path in sorted(folder.glob("task-*"))] == expected


def test_a_skipped_job_has_ended_but_neither_started_nor_failed(outcome):
    folder, _ = outcome("skipped", 1)
    assert [path.name for path in folder.glob("?")] == ["f"]
    assert "is skipped" in outcome("only_skipped")[1].stderr


def test_arrays_and_heterogeneous_jobs_are_skipped_and_fail_like_others(outcome):
    assert [path.name for path in outcome("skipped_groups")[0].glob("?")] == ["b"]
    folder, _ = outcome("failed_groups", 1)
    assert [path.name for path in folder.glob("?")] == ["a"]
    assert lines(folder, "name-1") == ["n 1"]


def test_steps_share_a_node_and_a_service_is_asked_to_stop(outcome):
    folder, _ = outcome("side_by_side")
    assert sorted(lines(folder, "gpu-1") + lines(folder, "gpu-2")) == ["0", "1"]
    assert (folder / "stopped").exists()


def test_a_script_can_start_steps_side_by_side(outcome):
    assert sorted(path.name for path in outcome("own_steps")[0].glob("?")) == ["1", "2"]


def test_a_batch_launches_its_tasks_however_it_asked_for_them(outcome):
    assert lines(outcome("by_gpu")[0], "cores") == ["3"] * 2
    assert lines(outcome("lone_gpus")[0], "gpus") == ["0,1"] * 2


def test_an_inner_batch_keeps_to_its_duration(outcome):
    folder, done = outcome("overdue", 1)
    assert "b ran out of time" in (folder / f"slurm-{ids(done)['a']}.out").read_text()


def test_limit_holds_for_jobs_of_different_shapes(outcome):
    assert lines(outcome("queues", 1)[0], "events") == ["+", "-"] * 3


def test_directory_streams_and_environment(outcome):
    folder, done = outcome("settings")
    for i in 1, 2:
        job = ids(done)[f"a.{i}"]
        assert lines(folder, f"sub/a.{i}-{job}") == ["input", f"mine too unset {job}"]
        assert lines(folder, f"sub/err {i}") == ["oops"]
    assert lines(folder, f"b-{ids(done)['b']}") == ["clean 1"]


def test_files_reach_every_node_and_are_removed(outcome):
    folder, _ = outcome("files")
    assert [path.read_bytes() for path in folder.glob("copy-*")] == [b"x\r\ny\\n%s"] * 3
    slurm("srun", "--nodes=4", "test", "!", "-e", Path(lines(folder, "folder")[0]).parent)


def test_jobs_in_a_batch(outcome):
    folder, _ = outcome("supervised", 1)
    assert {path.name for path in folder.iterdir() if path.suffix != ".out"} == {
        "handler", "follower", "warned", "launched", "events"}
    assert lines(folder, "handler") == ["outer 2"] * 2
    assert lines(folder, "launched") == ["2"] * 2
    assert lines(folder, "events") == ["+", "-"] * 3


def test_a_job_ends_when_one_task_fails(outcome):
    assert "FAILED" in outcome("one_task_fails", 1)[1].stderr


def test_a_stream_that_cannot_be_opened_is_explained(outcome):
    folder, done = outcome("no_folder", 1)
    assert "no such/out" in (folder / f"slurm-{ids(done)['a']}.out").read_text()


def test_slurm_reads_the_request(tmp_path):
    start = int(time.time()) + 86400
    done = submit(tmp_path, f"""job a {{
        name "a 'b'"; queue "debug"; bank "physics"; duration 26h; require "big and host:n[1-3]"
        not-before "{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime(start))}"; option slurm "--comment=hi"
        node 2 {{ gpu where model == "a100"; slot 2 {{ core 4; memory 1536M }} }}; run true }}""")
    job = ids(done)["a"]
    shown = slurm("scontrol", "show", "job", job)
    begins = slurm("env", "SLURM_TIME_FORMAT=%s", "squeue", "-h", "-j", job, "-o", "%S")
    slurm("scancel", job)
    assert "JobName=a 'b'" in shown and abs(int(begins) - start) < 10
    assert {"Partition=debug", "Account=physics", "TimeLimit=1-02:00:00", "Features=big", "ExcNodeList=n0",
            "NumTasks=4", "CPUs/Task=4", "MinMemoryNode=3G", "TresPerNode=gres:gpu:a100:1", "Comment=hi",
            "NumNodes=2-2"} <= set(shown.replace("gres/", "gres:").split())


def reservation(name, request, year):
    return f'reservation {name} {{ start "{year}-01-05T08:00Z"; duration 12h; {request} }}\n'


as_operator = pytest.mark.skipif(os.getuid() != 0, reason="only an operator can make a reservation")


@as_operator
@pytest.mark.parametrize("year, wanted, shown", [
    (2090, 'node 2; users "root"', {"NodeCnt=2", "Users=root"}),
    (2091, 'node 2; require "host:n[2-3]"', {"Nodes=n[2-3]"}),
    (2092, 'node 2 { core 4 }; groups "root"', {"NodeCnt=2", "CoreCnt=8", "Groups=root"}),
])
def test_reservation(tmp_path, year, wanted, shown):
    done = submit(tmp_path, reservation("dat", wanted, year) + "job a { within dat; duration 1h; run true }")
    assert done.returncode == 0, done.stderr
    made = slurm("env", "TZ=UTC", "scontrol", "show", "reservation", "dat")
    job = slurm("scontrol", "show", "job", ids(done)["a"])
    slurm("scancel", ids(done)["a"])
    slurm("scontrol", "delete", "ReservationName=dat")
    if "EXCLUSIVE" in Path(os.environ["SLURM_CONF"]).read_text():  # newer Slurms then reserve whole nodes too
        shown = shown - {"CoreCnt=8"}
    assert shown | {f"StartTime={year}-01-05T08:00:00", "Duration=12:00:00"} <= set(made.split())
    assert "Reservation=dat" in job.split()


@pytest.mark.skipif(os.getuid() == 0, reason="root is an operator")
def test_a_reservation_is_refused_to_others(tmp_path):
    done = submit(tmp_path, reservation("dat", "node", 2094) + "job unreserved { within dat; run true }")
    assert (done.returncode, done.stdout) == (2, "") and "Slurm refused the reservation dat" in done.stderr
    assert not slurm("squeue", "-h", "--states=all", "--name=unreserved")


@as_operator
def test_a_refusal_takes_everything_back(tmp_path):
    done = submit(tmp_path, reservation("undone", "node", 2095) + """job undone { run touch ran }
        job b { after undone; queue "missing"; run true }""", "--no-check")
    assert (done.returncode, done.stdout) == (2, "")
    assert "Slurm refused 1-b.sbatch" in done.stderr and "cancelled" in done.stderr
    assert slurm("squeue", "-h", "--states=all", "--name=undone", "-o", "%T") == "CANCELLED\n"
    assert "undone" not in slurm("scontrol", "show", "reservation")
    assert not list(tmp_path.iterdir())


def test_a_batch_script_gets_its_signal(outcome):
    assert (outcome("signal")[0] / "warned").exists()


@pytest.mark.parametrize("array, indices", [("1-3", [1, 2, 3]), ("2-8:3%1", [2, 5, 8]), ("7", [7]),
                                            ("4,2000", [4, 2000])])
def test_an_imported_array_finds_its_index(tmp_path, array, indices):
    original = tmp_path / "job.sh"
    original.write_text(f'#!/bin/bash\n#SBATCH --array={array} -o out-%a\necho "$SLURM_ARRAY_TASK_ID"\n')
    done = submit(tmp_path, slurm(JSL, "import", original), "--wait")
    assert done.returncode == 0, done.stderr
    assert {path.name: path.read_text() for path in tmp_path.glob("out-*")} == {f"out-{i}": f"{i}\n" for i in indices}


@pytest.mark.parametrize("request_, nodes", [("-n1 -c2", "1"), ("--ntasks-per-node=4", "1"),
                                             ("-n8 --ntasks-per-node=4", "2")])
def test_tasks_settle_the_nodes_as_the_round_trip_assumes(request_, nodes):
    assert set(slurm("srun", *request_.split(), "printenv", "SLURM_JOB_NUM_NODES").split()) == {nodes}


def test_a_job_can_submit_jobs(tmp_path):
    """Last, and alone: on whole nodes, a heterogeneous job that waited would keep the inner jobs off the free ones."""
    done = submit(tmp_path, f"""job a for i in 1..2 {{ core 2; memory 1G; env JSL = "{JSL}"
        file "b.jsl" = 'job b {{ slot 2 {{ core; memory 1G }}; run true }}'
        run sh -c '"$JSL" submit --to slurm --wait "$JSL_FILES/b.jsl"' }}""", "--wait")
    assert done.returncode == 0 and len(list(tmp_path.glob("slurm-*.out"))) == 4, done.stderr
