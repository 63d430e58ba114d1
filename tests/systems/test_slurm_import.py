"""Runs sbatch scripts as they are and imported, and compares what they saw.

It needs `with-slurm.sh --set FirstJobId=50000 --four-gpus`, so that no job's id looks like an index.
One job runs at a time, so that both get the same nodes and GPUs.
"""
import os
import re
import shutil
import subprocess
import time

import pytest

JSL = os.environ["JSL"]
VERSION = int(re.search(r"\d+", subprocess.check_output(["sbatch", "--version"], text=True))[0])
PATIENCE = 300  # seconds, for one job

# These name the one job or step, or come of chance.
OWN = re.compile(r"SLURM_(JOB_?ID|ARRAY_JOB_ID|TASK_PID|JOB_(START|END)_TIME|JOB_SLUID|PRIO_PROCESS)(_\w+)?=")
SHOW_VARIABLES = "env | grep -E '^(SLURM|SRUN_|CUDA_|A=|B=|CALLER=)' | sort\npwd\n"
SHOW_TASK = ("/bin/sh -c 'echo task $SLURM_PROCID of $SLURM_NTASKS in $SLURM_STEP_ID on $SLURMD_NODENAME:"
             " cpus $SLURM_CPUS_PER_TASK $SLURM_CPUS_ON_NODE, gpus $CUDA_VISIBLE_DEVICES, $A $CALLER' 2>&1 | sort\n")
SHOW_TASKS = f"{shutil.which('srun')} {SHOW_TASK}"  # --export may leave no PATH
LOG = 'echo "out $SLURM_ARRAY_TASK_ID"; echo "error $SLURM_ARRAY_TASK_ID" >&2; pwd\n'


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, env=os.environ | {"CALLER": "caller", "PWD": str(folder)}, text=True,
                          capture_output=True, timeout=PATIENCE, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def await_idle_cluster(folder):
    deadline = time.monotonic() + PATIENCE
    while run(folder, "squeue", "--noheader"):
        assert time.monotonic() < deadline, run(folder, "squeue")
        time.sleep(0.2)


def outcome(folder, submit, files):
    """Each file that the job leaves in a fresh folder, with ID for the number of any of its jobs."""
    shutil.rmtree(folder, ignore_errors=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    folder.mkdir(exist_ok=True)
    before = set(run(folder, "squeue", "--noheader", "--states=all", "--format=%A").split())
    run(folder, *submit)
    await_idle_cluster(folder)
    listing = run(folder, "squeue", "--noheader", "--states=all", "--array", "--format=%A %F %K").splitlines()
    names = {}
    for own, array, index in (line.split() for line in listing if line.split()[0] not in before):
        names[int(own)] = "ID" if own == array else f"ID-OF-{index}"

    def unnumbered(name):
        return re.sub(r"\d+", lambda number: number[0][:-len(str(int(number[0])))] + names[int(number[0])]
                      if int(number[0]) in names else number[0], name)

    return {unnumbered(str(path.relative_to(folder))): [line for line in path.read_text().splitlines()
                                                        if not OWN.match(line)]
            for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def both_ways(tmp_path):
    def compare(header, body, files=None):
        script, program, folder = tmp_path / "job.sh", tmp_path / "job.jsl", tmp_path / "work"
        script.write_text("#!/bin/bash\n" + "".join(f"#SBATCH {line}\n" for line in header.split("\n")) + body)
        program.write_text(run(tmp_path, JSL, "import", script))
        original = outcome(folder, ["sbatch", script], files or {})
        assert original != {name: text.splitlines() for name, text in (files or {}).items()}
        assert outcome(folder, [JSL, "submit", program, "--to", "slurm"], files or {}) == original
        return original
    return compare


def since(version, *values):
    return pytest.param(*values, marks=pytest.mark.skipif(VERSION < version, reason=f"new in Slurm {version}"))


@pytest.mark.parametrize("header", [
    "-t 5",
    "-n1 -c1",
    "-c4 --mem-per-cpu=100",
    "-N2",
    "-N2 -n8",
    "-N2 -n5 -c2 --mem-per-cpu=50",
    "-N2 --ntasks-per-node=3 --mem=1G",
    "--ntasks-per-node=4",
    "-n8 --ntasks-per-node=4",
    "-n9 --ntasks-per-node=4",
    "-n40 --mem=1G",
    "-N2-3",
    "-N2-3 -n6",
    "-N1 -n4 --exclusive --mem-per-cpu=100",
    "-n3 --exclusive",
    "-w n[1-2]",
    "-N2 --cores-per-socket=2",
    "-N2 -n4 --distribution=cyclic",
    "--gres=gpu:2",
    "-N2 --gpus-per-node=a100:2 --ntasks-per-node=2",
    "-N2 --gpus=2",
    "-N2 --gpus=3",
    "-n2 --gpus=4",
    "-n1 --gpus-per-task=2",
    "-N2 -n4 --gpus-per-task=1 --gres=gpu:2",
    "--gpus=4 --gpus-per-task=2",
    "-N1 --gpus=2 --cpus-per-gpu=4 --mem-per-gpu=1G",
    "--gres=gpu:2 --ntasks-per-gpu=2",
    "-J 'my run' -p debug -C big -x n2",
    "-d afterany:50000",
    "--export=ALL,A=1",
    "--export=NONE",
    "--export=A=1,CALLER",
    since(23, "--nodes=1,2,4"),
    since(23, "--nodes=1-3:2 --ntasks-per-node=2"),
    since(23, "--nodes=1-4:2"),
    since(23, "--extra=rack=5"),
    since(24, "-n2 --tres-per-task=cpu=4,gres/gpu=1"),
])
def test_the_same_variables_tasks_and_gpus(both_ways, header):
    (log,) = both_ways(header, SHOW_VARIABLES + SHOW_TASKS).values()
    assert any(line.startswith("task 0 of") for line in log), log


def test_a_script_may_choose_its_own_count_of_tasks(both_ways):
    (log,) = both_ways("--nodes=2 --exclusive", f"{SHOW_VARIABLES}srun --ntasks-per-node=4 {SHOW_TASK}").values()
    assert sum(line.startswith("task") for line in log) == 8


# From 32 ranks on, Open MPI starts them from threads, and may then wait for ever for one that has already ended.
@pytest.mark.parametrize("launcher", [
    "mpirun.mpich", "mpirun.openmpi --allow-run-as-root --mca oob_tcp_if_include lo --mca odls_base_cutoff 1000"])
@pytest.mark.parametrize("header", ["-N1 --exclusive", "-N1 -n3"])
def test_mpirun_starts_as_many(both_ways, launcher, header):
    if not shutil.which(launcher.split()[0]):
        pytest.skip("it is not installed")
    (log,) = both_ways(header, f"{launcher} echo rank </dev/null 2>/dev/null\n").values()
    assert log.count("rank") >= 3


def test_components_that_are_alike_stay_apart(both_ways):
    (log,) = both_ways("-N1 -n2\nhetjob\n-N1 -n2", f"echo $SLURM_HET_SIZE\nsrun --het-group=1 {SHOW_TASK}").values()
    assert log[0] == "2" and len(log) == 3


@pytest.mark.parametrize("header", ["--array=3,5,11%1", "--array=2-6:2%1", "--array=10,20%1", "--array=7"])
def test_the_same_variables_in_an_array(both_ways, header):
    both_ways(header, SHOW_VARIABLES)


@pytest.mark.parametrize("header", [
    "-o %x-%j.out -e %x-%j.err",
    "-J 'a b' -o '%x 100%%.log'",
    "-e only.err",
    "-o %8j.%u.%N.out -e err",
    "-o %J.out",
    "-D sub",
    "-D sub -o out -e ../err",
    "-D sub -o %u.out",
    "-o old.log",
    "-o old.log --open-mode=append",
    "-a 10,20",
    "-a 10,20 -o part_%3a.log",
    "-a 1,2,10 -o run1_%A_%a.out -e %x.%a.err",
    "-a 1-2 -o %j.out",
    "-a 1-2 -o %A-%a.out",
    "-a 1-2 -o %a.out -e %j.err",
    "-a 4 -o %2a.out",
    "-a 1-2 -D sub",
    "-a 1-2 -D sub -o %a.out",
    "-a 1-2%1 -o old.log --open-mode=append",
    since(23, "-a 1-2 -o new/%a.out"),
])
def test_the_same_logs(both_ways, header):
    both_ways(header, LOG, {"old.log": "old\n", "sub/kept": ""})


@pytest.mark.parametrize("header, whom, signal", [
    ("-t 5", "--batch", "USR1"), ("-t 5", "--batch", "INT"), ("-t 5", "--full", "USR2"),
    ("-t 5 --signal=B:USR1@10", "--batch", "USR2")])
def test_a_trap_gets_each_signal_of_scancel_once(both_ways, header, whom, signal):
    (log,) = both_ways(header, f"""trap 'echo got; got=$round' USR1 {signal}
for round in 1 2; do
    (trap '' {signal}; scancel {whom} --signal={signal} $SLURM_JOB_ID)
    until [[ $got == $round ]]; do :; done # a child could be hit before it ignores the signal
    sleep 1
done
echo end
""").values()
    assert log == ["got", "got", "end"]


def test_the_same_input(both_ways):
    assert both_ways("-D sub -i in -o out", "cat\n", {"sub/in": "text\n"})["sub/out"] == ["text"]


def test_an_array_that_is_numbered_afresh_keeps_its_logs(tmp_path):
    (tmp_path / "job.sh").write_text(f"#!/bin/bash\n#SBATCH -a 4000,5000 -o %a.out\n{LOG}")
    (tmp_path / "job.jsl").write_text(run(tmp_path, JSL, "import", "job.sh"))
    logs = outcome(tmp_path / "work", [JSL, "submit", "../job.jsl", "--to", "slurm"], {})
    assert {name: lines[0] for name, lines in logs.items()} == {"4000.out": "out 4000", "5000.out": "out 5000"}


def test_a_sweep_appends_to_its_logs_if_told_to(tmp_path):
    (tmp_path / "job.jsl").write_text(
        'job ap for i in 1..2 { stdout "{{name}}.log"; option slurm "--open-mode=append"; run echo second }\n')
    logs = outcome(tmp_path / "work", [JSL, "submit", "../job.jsl", "--to", "slurm"], {"ap.1.log": "first\n"})
    assert logs == {"ap.1.log": ["first", "second"], "ap.2.log": ["second"]}
