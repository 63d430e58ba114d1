"""What the launcher does in awkward surroundings. Its scripts run here, without the system that would start them."""
import json
import subprocess

import pytest

from pods import IMAGE, manifests, run_job

SHOW_GPUS = """run /bin/sh -c 'echo "$CUDA_VISIBLE_DEVICES"'"""


def flux_task(jsl, body, rank=0, folder="files", kind="job", **variables):
    """Starts the wrapper as Flux would on a lone node, where the job's `env` is already set."""
    entry, = json.loads(jsl("build", "--to", "flux", "-", stdin=f"{kind} a {{ {body} }}").out)["jobs"]
    flux = jsl.write("flux", '#!/bin/sh\n[ "$1" = job ] && echo 600 || echo 1\n')  # the time left, or the nodes
    flux.chmod(0o755)
    for name, file in entry["jobspec"]["attributes"]["system"]["files"].items():
        jsl.write(f"{folder}/{name}", file["data"]).chmod(file["mode"] & 0o777)
    jsl.write(f"{folder}/jsl-task.data", "jsl_umask=022 jsl_cwd=.\n")
    env = {"FLUX_TASK_RANK": str(rank), "FLUX_TASK_LOCAL_ID": str(rank), "FLUX_JOB_NNODES": "1",
           "FLUX_JOB_SIZE": "1", **variables}
    return subprocess.run([jsl.folder / folder / "jsl-task", "id", "0", "host", "4", flux], env=env, text=True,
                          capture_output=True, timeout=20, check=False)


def pod_statuses(jsl, source):
    objects, = manifests(jsl("build", "--to", "kubernetes", "-", stdin=IMAGE + source).out)
    return run_job(objects, jsl.folder / "pods", jsl.folder)


def test_a_script_runs_though_its_path_holds_an_equals_sign(jsl):
    done = flux_task(jsl, "script <<E\necho ran; exit 3\nE\n", folder="rate=0.1")
    assert (done.returncode, done.stdout) == (3, "ran\n")


def test_a_missing_script_fails_though_its_name_holds_an_equals_sign(jsl):
    assert pod_statuses(jsl, 'job a { run "{{tmpdir}}/a=b" }') == [127]


@pytest.mark.parametrize("resources, seen", [
    ("slot { gpu 2; slot 2 { core; RUN } }", ["a,b", "a,b"]),
    ("slot { gpu 2; slot 2 { core; gpu; RUN } }", ["c", "d"]),
])
def test_gpus_beside_slots_that_name_no_node(jsl, resources, seen):
    visible = "a,b,c,d" if "gpu;" in resources else "a,b"
    body = resources.replace("RUN", SHOW_GPUS)
    assert [flux_task(jsl, body, rank, CUDA_VISIBLE_DEVICES=visible).stdout.strip() for rank in (0, 1)] == seen


def test_a_lone_task_sees_no_gpu_of_an_idle_slot(jsl):
    assert flux_task(jsl, f"slot 2 {{ core; gpu }}; tasks 1; {SHOW_GPUS}", CUDA_VISIBLE_DEVICES="a,b").stdout == "a\n"


def test_gpus_are_divided_whatever_the_path(jsl):
    body = f"slot {{ core 2; gpu 3 }}; tasks 2; {SHOW_GPUS}"
    seen = [flux_task(jsl, body, rank, CUDA_VISIBLE_DEVICES="4,5,7", PATH="/none").stdout for rank in (0, 1)]
    assert seen == ["4\n", "5,7\n"]


def test_a_signal_is_not_early_whatever_the_path(jsl):
    body = 'core; duration 10m; signal "USR1", 1m; script <<E\n#!/bin/sh\n/bin/sleep 1\nE\n'
    assert flux_task(jsl, body, kind="batch", PATH="/none").returncode == 0


def test_launch_needs_a_command_in_a_container(jsl):
    source = "batch a { core; script <<E\n[ -e once ] && exit 0\ntouch once\n$JSL_LAUNCH\nE\n}"
    assert pod_statuses(jsl, source) != [0]


def test_cores_of_a_whole_node_are_not_those_of_openmp(jsl):
    source = """batch a { node; env OMP_NUM_THREADS = 977; run sh -c '$JSL_LAUNCH printenv JSL_CORES >cores' }"""
    objects, = manifests(jsl("build", "--to", "kubernetes", "--lossy", "-", stdin=IMAGE + source).out)
    assert run_job(objects, jsl.folder / "pods", jsl.folder) == [0]
    assert int((jsl.folder / "cores").read_text()) != 977


def test_a_levelled_step_keeps_its_gpus(jsl):
    source = "batch b { node { core 8; gpu 4 }; job a { slot { core; gpu; run x }; slot { core 2; gpu; run y } } }"
    script = jsl("build", "--to", "slurm", "--lossy", "-", stdin=source).out
    assert "--gpus-per-task=1" in script and "CUDA_VISIBLE_DEVICES" not in script


def test_a_distribution_that_is_lost_is_lost_to_the_launcher_too(jsl):
    source = "job a { node 2 { slot 2 { core; gpu } }; task { tasks 4; run x; %s }; task { tasks 4; run y } }"
    lost, plain = (jsl("build", "--to", "slurm", "--lossy", "-", stdin=source % line).out
                   for line in ('distribution "cyclic"', ""))
    assert lost == plain


def test_uneven_tasks_on_a_later_node_keep_to_their_slots(jsl):
    """The first node has slot 0 and its two tasks, so this one has a task in each of two slots."""
    seen = [flux_task(jsl, f"slot 3 {{ core; gpu }}; tasks 4; {SHOW_GPUS}", rank, FLUX_TASK_LOCAL_ID=str(rank - 2),
                      CUDA_VISIBLE_DEVICES="a,b").stdout.strip() for rank in (2, 3)]
    assert sorted(seen) == ["a", "b"]


def test_a_slurm_job_does_not_see_the_allocation_of_its_submitter(jsl):
    source = """batch a { core; run sh -c 'echo "${JSL_ALLOCATION-none}"' }"""
    jsl("build", "--to", "slurm", "-o", "out", "-", stdin=source)
    script, = (jsl.folder / "out").glob("*.sbatch")
    env = {"PATH": jsl.environment["PATH"], "SLURM_JOB_ID": "1", "SLURM_JOB_NODELIST": "n0", "JSL_ALLOCATION": "outer"}
    done = subprocess.run(["bash", script], env=env, cwd=jsl.folder, text=True, capture_output=True, timeout=20)
    assert done.stdout == "none\n", done.stderr
