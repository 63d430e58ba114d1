"""`setup`, std.env and `container` on every system, with Lmod, a venv, conda and Charliecloud."""
import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import pods
import software
from every_system import JSL, PRESENT, SYSTEMS, Flux

NAMES = [name for name in PRESENT if name != "pods"]  # tests/e2e/test_setup.py has those
SLOTS = "node 2 { slot { core } }"
PLACE = "$* in ${SLURM_JOB_PARTITION-} for ${SLURM_JOB_ACCOUNT-}"
MODULES = {"tool/1": {"tool": "echo tool-1"}, "gcc/13": {}, "solver/2.1": {"solve": f'echo "2.1 {PLACE}"'},
           "intel/2024": {}, "solver/2.3-intel": {"solve": f'echo "2.3 {PLACE}"'}}
# $0 is the file. It says whether it is in the image, and what it sees.
SHOW = f"""sh -c 'test -e {software.IMAGE_MARK} && W=image || W=host; echo $W $A $B > $0-$JSL_RANK'"""
PREFIX = """sh -c 'python -c "import sys; print(sys.prefix)" > $0'"""


class FluxWithQueues(Flux):
    def wrapper(self, folder):
        words = super().wrapper(folder)
        config = json.loads((folder / "flux.json").read_text())
        config.update(queues={"main": {}, "debug": {}}, policy={"jobspec": {"defaults": {"system": {"queue": "main"}}}})
        (folder / "flux.json").write_text(json.dumps(config))
        return [*words, "sh", "-c", 'flux queue start --all --quiet && exec "$@"', "sh"]


def programs(made, system):
    other = 1 if system == "flux" else 2  # a heterogeneous job on Slurm, which a stock Flux cannot say
    image = f'container "{made.image}"; {software.CH_RUN}'
    clean = f'inherit-env false; env MODULEPATH = "{made.modules}"; env CONDA_EXE = "{made.conda}/bin/conda"'
    example = (software.ROOT / "docs/examples/two-sites.jsl").read_text()
    return {
        "setup": f"""defaults {{ setup "export A=${{A}}d" }}
            job a {{ {SLOTS}; env B = "env"; setup "A+=j B+=+setup"; run {SHOW} job }}
            job kinds {{ node {{ slot {{ core; run {SHOW} kinds }} }}
                         node {{ slot {{ core {other}; env B = "2"; run {SHOW} kinds }} }} }}
            job sweep for i in 1..3 {{ env B = i; if i > 2 {{ setup "A+=3" }}; run {SHOW} sweep\\(i) }}
            job clean {{ inherit-env false; run {SHOW} clean }}
            batch b {{ {SLOTS}; setup "A+=b"; script <<END
              {SHOW} script && B=later $JSL_LAUNCH {SHOW} launched
            END
            }}
            batch c {{ core 2; setup "A+=b"
              job server {{ service; setup "export B=up"; ready "test -e $B"; run sh -c 'touch up; sleep 100' }}
              job i {{ after ready server; setup "A+=i"; run {SHOW} held }}
              job again {{ retry 1; setup "test $JSL_ATTEMPT = 2"; run {SHOW} again }} }}""",
        "failure": f"""use std.env
            job a {{ {SLOTS}; stdout "job"; run touch wrong; setup <<END
              false in the middle
              true
            END
            }}
            job b {{ after a; run touch wrong }}
            batch c {{ stdout "script"; setup "exit 0"; run touch wrong }}
            batch d {{ setup "false of the batch"; job i {{ stdout "held"; run touch wrong }} }}
            job e {{ stdout "module"; modules(["tool/1", "absent"]); run touch wrong }}
            job f {{ stdout "runtime"; container "x"; container-command ["no-such-runtime"]; run touch wrong }}""",
        "environments": f"""use std.env
            job a {{ modules(["tool/1"]); stdout "module"; run tool }}
            job b {{ {clean}; modules(["gcc/13", "tool/1"]); stdout "clean-module"; run tool }}
            job c {{ {clean}; setup "module load tool"; stdout "written-module"; run tool }}
            job d {{ venv("{made.venv}"); run {PREFIX} venv }}
            job e {{ {clean}; venv("{made.venv}"); run {PREFIX} clean-venv }}""",
        **({"conda": f"""use std.env
            job a {{ setup "PATH={made.conda}/condabin:$PATH"; conda("inner"); run {PREFIX} conda }}
            job b {{ {clean}; conda("inner"); run {PREFIX} clean }}
            job c {{ {clean}; setup "conda activate inner"; run {PREFIX} written }}
            job d {{ {clean}; conda("absent"); stdout "absent"; run touch wrong }}"""} if made.conda else {}),
        "container": f"""defaults {{ {image}; env A = "a" }}
            job a {{ {SLOTS}; setup "export B=setup"; run {SHOW} job }}
            job b {{ inherit-env false; file "data" = "embedded"; script <<END
              cat "$JSL_FILES/data" > file && {SHOW} script
            END
            }}
            job c {{ node {{ slot 2 {{ core; gpu }} }}; run sh -c 'echo $CUDA_VISIBLE_DEVICES > gpu-$JSL_RANK' }}
            job t {{ env TMPDIR = "/tmp"; stdout "tmpdir"; run printenv TMPDIR }}
            job d {{ cwd "{made.elsewhere}/{system}"; run {SHOW} cwd }}
            batch e {{ {SLOTS}; setup "export B=setup"; script <<END
              {SHOW} launcher && $JSL_LAUNCH {SHOW} launched
            END
            }}
            batch f {{ run {SHOW} alone }}""",
        "held": f"batch a {{ {image}; job i {{ run {SHOW} held }} }}",
        "lossy": f"job a {{ {image}; run {SHOW} job }}",
        "campus": example,
        "national": example,
    }


FLAGS = {"lossy": "--lossy=container", "national": "-D site=national"}


def run_on(name, root, made):
    bundles = {}
    (made.elsewhere / name).mkdir()
    for case, text in programs(made, name).items():
        folder = root / case
        folder.mkdir()
        (folder / "program.jsl").write_text(text)
        (folder / "flags").write_text(FLAGS.get(case, ""))
        bundles[case] = SimpleNamespace(folder=folder, status=None)
    (FluxWithQueues() if name == "flux" else SYSTEMS[name]).run(bundles.values(), root, 300)
    return bundles


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root = tmp_path_factory.mktemp("software")
    elsewhere = software.ROOT / f"build/elsewhere-{os.getpid()}"  # outside /tmp, which Charliecloud always shares
    elsewhere.mkdir()
    yield SimpleNamespace(image=software.charliecloud_image(root / "image"), conda=software.conda_installation(),
                          modules=software.module_tree(root, MODULES), elsewhere=elsewhere,
                          venv=software.virtual_environment(root / "venv"))
    shutil.rmtree(elsewhere)


@pytest.fixture(scope="module")
def results(tmp_path_factory, made):
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setenv("MODULEPATH", str(made.modules))
        yield {name: pool.submit(run_on, name, tmp_path_factory.mktemp(name), made) for name in NAMES}


@pytest.fixture(params=NAMES)
def system(request):
    return request.param


@pytest.fixture
def outcome(results, system):
    """The text of each file that a case left."""
    def of(case, status=0):
        bundle = results[system].result()[case]
        files = {path.name: re.sub(r"(?m)^flux-shell.*\n", "", path.read_text()).strip()  # it finds too few cores
                 for path in bundle.folder.iterdir() if path.is_file()}
        assert bundle.status == status and "wrong" not in files, files
        return files
    return of


def assert_holds(files, expected):
    assert {name: files.get(name) for name in expected} == expected, files["log"]


def test_every_task_sees_what_the_setups_export(outcome):
    assert_holds(outcome("setup"), {
        "job-0": "host dj env+setup", "job-1": "host dj env+setup", "kinds-0": "host d", "kinds-1": "host d 2",
        "clean-0": "host d", "script-0": "host db", "launched-0": "host db later", "launched-1": "host db later",
        "sweep1-0": "host d 1", "sweep2-0": "host d 2", "sweep3-0": "host d3 3",
        "held-0": "host dbi", "again-0": "host db"})


def test_a_setup_that_fails_ends_the_job(outcome):
    files = outcome("failure", status=1)
    assert "jsl: setup failed with status 1: false in the middle" in files["job"]
    assert "jsl: setup exited with status 0" in files["script"]
    assert "false of the batch" in files["held"]
    assert '"absent"' in files["module"] and "jsl: setup failed" in files["module"]
    assert "found no no-such-runtime" in files["runtime"]


def test_modules_and_a_venv(outcome, made):
    assert_holds(outcome("environments"), {"module": "tool-1", "clean-module": "tool-1", "written-module": "tool-1",
                                           "venv": str(made.venv), "clean-venv": str(made.venv)})


def test_conda(outcome, made):
    if not made.conda:
        pytest.skip("conda comes from micromamba, which is not on PATH")
    files = outcome("conda", status=1)
    assert_holds(files, dict.fromkeys(("conda", "clean", "written"), f"{made.conda}/envs/inner"))
    assert "jsl: setup failed" in files["absent"]


def test_tasks_start_in_the_container(outcome, made, system):
    files = outcome("container")
    assert_holds(files, {"job-0": "image a setup", "job-1": "image a setup", "file": "embedded", "script-0": "image a",
                         "launcher-0": "host a setup", "launched-0": "image a setup", "launched-1": "image a setup",
                         "alone-0": "image a", "tmpdir": "/tmp"})
    assert files["gpu-0"].isdigit() and files["gpu-1"].isdigit() and files["gpu-0"] != files["gpu-1"]
    assert (made.elsewhere / system / "cwd-0").read_text() == "image a\n"
    assert_holds(outcome("held"), {"held-0": "image"})


def test_lossy_runs_on_the_host(outcome):
    assert_holds(outcome("lossy"), {"job-0": "host"})


@pytest.mark.parametrize("site, version, place",
                         [("campus", "2.1", "debug for lab"), ("national", "2.3", "main for m1234")])
def test_the_example_of_two_sites(outcome, system, site, version, place):
    said = outcome(site)["solve.out"]
    assert said.startswith(f"{version} mesh.in")
    assert system != "slurm" or said.endswith(place)


@pytest.mark.skipif("flux" not in NAMES, reason="a MiniCluster's script needs Flux")
@pytest.mark.parametrize("last, status", [("true", 0), ("false", 1)])
def test_the_script_of_a_minicluster(tmp_path, last, status):
    """With the two calls that the operator makes."""
    source = f'job a {{ container "i"; core; setup "export A=a"; setup "{last}"; run {SHOW} seen }}'
    built = subprocess.run([JSL, "build", "--to", "minicluster", "-"], input=source, text=True, capture_output=True,
                           check=True)
    objects, = pods.manifests(built.stdout)
    volume, = objects["MiniCluster"]["spec"]["containers"][0]["volumes"].values()
    pods.mount(objects["ConfigMap"], [{"key": key, "path": path} for key, path in volume["items"].items()], tmp_path)
    launch = f"/bin/sh {tmp_path}/launch"
    done = subprocess.run(["flux", "start", "sh", "-c", f"{launch} --jsl-files && {launch}"], cwd=tmp_path, check=False,
                          env={**os.environ, **pods.environment_of_image(tmp_path), "JSL_JOB_ID": "a"},
                          stdin=subprocess.DEVNULL)
    assert done.returncode == status
    assert [path.read_text() for path in tmp_path.glob("seen-*")] == ([] if status else ["host a\n"])
