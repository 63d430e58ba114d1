"""The steps that start tasks on the Slurm of with-slurm.sh: what they inherit, where they run, and $JSL_LAUNCH."""
import subprocess

import pytest

from test_real_slurm import JSL, REPORT, all_at_once, ids

from programs import lines  # test_real_slurm has put it on the path

NAMES = "sh -c 'env | cut -d= -f1 | sort > $0'"
CORES = "run sh -c 'echo $JSL_CORES > task-$JSL_RANK'"
GPUS = "run sh -c 'echo $JSL_NODE_RANK $CUDA_VISIBLE_DEVICES > task-$JSL_RANK'"
MEET = "run sh -c 'touch here-$0; until test $(ls here-* | wc -l) = $1; do sleep 0.2; done'"
ONE_FAILS = "sh -c 'test $JSL_RANK = 1 && exit 3; exec sleep 600'"


def signalled(signal, resources):
    return f"""batch a {{ {resources}; script <<END
        set -m
        $JSL_LAUNCH bash -c 'trap "echo saved >> seen; exit" {signal}; touch up-$JSL_RANK
          while :; do sleep 0.2; done' &
        until test -e up-0 -a -e up-1; do sleep 0.2; done
        kill -{signal} $!; wait $!; echo $? >> seen
        END\n}}"""


SIGNALLED = {
    "term": signalled("TERM", "slot 2 { core }"),
    "hup": signalled("HUP", "node 2 { core }"),
    "int": signalled("INT", "node { core 3 }; tasks 2"),
    "term_in_parts": signalled("TERM", "node { slot { core } }; node { slot { core 2 } }"),
    "term_inside": "batch b { node 2 { core 3 }\n" + signalled("TERM", "node { core 3 }; tasks 2") + "}",
}
SOURCES = {
    **SIGNALLED,
    "service": """batch a { slot 2 { core }
        job server { service; ready "test -e up"; run sh -c 'touch up; exec sleep 600' }
        job client { after ready server; run true } }""",
    "one_cpu_each": f"batch a {{ node {{ core 4 }}; job b for i in 1..4 {{ {MEET} \\(i) 4 }} }}",
    "every_cpu": "batch a { node { core 32 }; job b for i in 1..2 { run true } }",
    "shared_gpu": f"job a {{ node 2 {{ slot {{ core 3; gpu }} }}; tasks 2 per slot; {GPUS} }}",
    "shared_gpus": f"job a {{ node 2 {{ slot 2 {{ core 3; gpu }} }}; tasks 2 per slot; {GPUS} }}",
    "gpus_beside_pool": f"""job a {{ node {{ slot {{ core }}; slot {{ core 2 }} }}
        node {{ slot 2 {{ core; gpu }} }}; {GPUS} }}""",
    "inherited": f"""batch a {{ node 2 {{ slot 2 {{ core 8 }} }}
        job b {{ node 2 {{ core 4 }}; tasks 4 per node; {CORES} }} }}""",
    "whole_nodes": f"batch a {{ node 2 {{ slot 2 {{ core 8 }} }}; job b {{ node 2; tasks 4 per node; {CORES} }} }}",
    "by_gpu": f'job a {{ slot 2 {{ core 3; gpu }}; option slurm "--cpus-per-gpu=3"; {CORES} }}',
    "by_gpu_inside": f"""batch a {{ node 2 {{ slot {{ core 4; gpu }} }}; option slurm "--cpus-per-gpu=4"
        job b {{ slot 4 {{ core 2 }}; {CORES} }} }}""",
    "clean": f"""job usual {{ core; gpu; run {NAMES} usual }}
        job clean {{ core; gpu; inherit-env false; run {NAMES} job }}
        batch script {{ core; gpu; inherit-env false; run {NAMES} script }}
        batch outer {{ core; gpu; job clean {{ core; gpu; inherit-env false; run {NAMES} inside }} }}""",
    "arguments": """batch a { node 2 { core }; run sh -c '$JSL_LAUNCH printf "<%s>\\n" a : "" "=b c" : > seen' }""",
    "input": """batch a { core; run sh -c 'echo hello | $JSL_LAUNCH sh -c "cat > seen; exit 3"; echo $? >> seen' }""",
    "two_kinds": REPORT + """batch a { node 3 { slot 3 { core } }
        job b { node 2 { slot { core; report("one") }; slot { core 2; report("two") } } } }""",
    "idle_slots": REPORT + """batch a { node 3 { slot 2 { core } }
        job b { node 2 { slot 2 { core } }; tasks 2; report("one") } }""",
    "in_turn": """batch a { node { core 31 }
        job b for i in 1..3 { core 31; tasks 2; run sh -c 'echo $0 >> seen; sleep 0.5; echo $0 >> seen' \\(i) } }""",
    "inner_nodes": """batch a { node 3 { core }; batch b { node 2 { core }
        run sh -c 'echo $JSL_NODES > seen; $JSL_LAUNCH printenv JSL_NODES >> seen' } }""",
    "killed": """batch a { slot 2 { core }; script <<END
        $JSL_LAUNCH sh -c 'echo $$ > pid-$JSL_RANK; while :; do sleep 0.2; done' &
        until test -s pid-0 -a -s pid-1; do sleep 0.2; done
        kill -KILL $!
        while kill -0 $(cat pid-0) || kill -0 $(cat pid-1); do sleep 0.2; done
        END\n}""",
    "launch_fails": f"batch a {{ slot 2 {{ core }}; script <<END\n$JSL_LAUNCH {ONE_FAILS}; echo $? > seen\nEND\n}}",
    "held_fails": f"batch a {{ node 2 {{ core }}; job b {{ node 2 {{ core }}; run {ONE_FAILS} }} }}",
    "quotes_srun": """job a { slot 2 { core }
        run sh -c 'echo "srun: error: n0: Exited with exit code 0" >&2; sleep 1; kill -KILL $$' }""",
    "options": """job a { slot 2 { core }; option srun "--label --job-name='x $(touch y); z'"; stdout "seen"
        run sh -c 'squeue -hs -j $SLURM_JOB_ID -o %j | grep z' }""",
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    yield from all_at_once(SOURCES, {name: tmp_path_factory.mktemp(name) for name in SOURCES})


@pytest.mark.parametrize("name", ["service", "one_cpu_each", "every_cpu"])
def test_jobs_that_fit_in_a_batch_run_side_by_side(outcome, name):
    outcome(name)


@pytest.mark.parametrize("name, expected", {
    "shared_gpus": ["0 0", "0 0", "0 1", "0 1", "1 0", "1 0", "1 1", "1 1"],
    "gpus_beside_pool": ["0", "0", "1 0", "1 1"],
    "inherited": ["1"] * 8,
    "by_gpu": ["3"] * 2,
    "by_gpu_inside": ["2"] * 4,
    "two_kinds": ["one 4 0/2 0 1", "one 4 1/2 0 1", "two 4 0/2 1 2", "two 4 1/2 1 2"],
    "idle_slots": ["one 2 0/2 0 1", "one 2 1/2 0 1"],
}.items())
def test_what_each_task_gets(outcome, name, expected):
    assert [path.read_text().strip() for path in sorted(outcome(name)[0].glob("task-*"))] == expected


def test_the_tasks_of_a_slot_share_its_gpu(outcome):
    """Which of a node's two it is depends on the other jobs."""
    seen = [path.read_text().strip() for path in sorted(outcome("shared_gpu")[0].glob("task-*"))]
    assert seen in [[f"0 {first}"] * 2 + [f"1 {second}"] * 2 for first in "01" for second in "01"]


def test_a_step_of_whole_nodes_does_not_inherit_the_size_of_the_batchs_tasks(outcome):
    assert len(list(outcome("whole_nodes")[0].glob("task-*"))) == 8


def test_uneven_jobs_wait_for_room_like_others(outcome):
    seen = lines(outcome("in_turn")[0], "seen")
    assert len(seen) == 12 and seen == [first for first in seen[::4] for _ in range(4)]


@pytest.mark.parametrize("name", ["job", "script", "inside"])
def test_a_clean_environment_has_what_slurm_sets(outcome, name):
    folder, _ = outcome("clean")
    seen, usual = set(lines(folder, name)), set(lines(folder, "usual"))
    assert {"CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"} <= usual & seen
    assert usual & {"ZE_AFFINITY_MASK", "OMPI_MCA_plm_slurm_args"} <= seen
    assert not seen & {"name", "GONE", "JSL", "SBATCH_PARTITION", "NODE_TMPDIR"}


@pytest.mark.parametrize("name", SIGNALLED)
def test_the_launcher_passes_signals_on(outcome, name):
    assert lines(outcome(name)[0], "seen") == ["saved", "saved", "0"]


@pytest.mark.parametrize("name, expected", {
    "arguments": ["<a>", "<:>", "<>", "<=b c>", "<:>"] * 2,
    "input": ["hello", "3"],
    "inner_nodes": ["2"] * 3,
    "launch_fails": ["3"],
    "options": ["0: x $(touch y); z", "1: x $(touch y); z"],
}.items())
def test_what_reaches_the_tasks(outcome, name, expected):
    assert sorted(lines(outcome(name)[0], "seen")) == sorted(expected)


def test_tasks_end_with_a_launcher_that_is_killed(outcome):
    assert len(list(outcome("killed")[0].glob("pid-*"))) == 2


def test_no_line_of_its_own_makes_a_killed_job_succeed(outcome):
    assert "ended as FAILED" in outcome("quotes_srun", 1)[1].stderr


def test_a_held_job_has_the_status_of_the_task_that_failed(outcome):
    folder, done = outcome("held_fails", 1)
    assert "failed with status 3" in (folder / f"slurm-{ids(done)['a']}.out").read_text()


@pytest.mark.parametrize("resources", ["slot 3 { core }", "node { slot { core } }; node { slot { core 2 } }"])
def test_a_job_has_the_status_of_the_task_that_failed(tmp_path, resources):
    (tmp_path / "a.sbatch").write_text(subprocess.check_output(
        [JSL, "build", "--to", "slurm", "-"], input=f"job a {{ {resources}; run {ONE_FAILS} }}", text=True))
    assert subprocess.run(["sbatch", "--wait", "a.sbatch"], cwd=tmp_path, check=False).returncode == 3
