"""What `--to slurm` writes and refuses. tests/systems/test_real_slurm.py runs it."""
import re
import subprocess

import pytest

from conftest import ROOT
from programs import PROGRAMS

MANUAL = (ROOT / "docs/systems/slurm.md").read_text()
MANUAL_ROWS = re.findall(r"^\| `([^`]*)` \| `(--n[^`]*)` \|$", MANUAL, re.MULTILINE)
MANUAL_BATCH_ROWS = re.findall(r"^\| `([^`]*)` \| `(--[^`]*)` \| `(--[^`]*)` \| ", MANUAL, re.MULTILINE)


def directives(jsl, source, *flags):
    script = jsl("build", "--to", "slurm", *flags, "-", stdin=source).out
    return " ".join(re.findall(r"^#SBATCH (?!--job-name)(.*)", script, re.MULTILINE))


def dry_run(jsl, source):
    out = jsl("submit", "--to", "slurm", "--dry-run", "-", stdin=source).out
    return out.replace("sbatch --parsable --hold --ignore-pbs ", "").splitlines()


def test_the_manual_has_its_table():
    assert len(MANUAL_ROWS) == 8 and len(MANUAL_BATCH_ROWS) == 5


@pytest.mark.parametrize("body, of_job, of_batch", MANUAL_BATCH_ROWS)
def test_the_manual_says_how_a_batch_differs(jsl, body, of_job, of_batch):
    job, batch = (set(directives(jsl, f"{kind} a {{ {body}; run true }}").split()) for kind in ("job", "batch"))
    assert set(of_job.split()) <= job and set(of_batch.split()) <= batch
    assert not set(of_batch.split()) <= job


@pytest.mark.parametrize("body, expected", MANUAL_ROWS + [
    ("slot { core 8; gpu 4 }; tasks 1 per gpu", "--nodes=1 --ntasks=4 --cpus-per-task=2 --gpus-per-task=1"),
    ("node 2 { gpu; slot 2 { core; memory 1.5G } }",
     "--nodes=2 --ntasks=4 --ntasks-per-node=2 --cpus-per-task=1 --gres=gpu:1 --mem=3G"),
    ("node 2 { gpu 2 }", "--nodes=2 --ntasks=2 --ntasks-per-node=1 --gres=gpu:2 --exclusive"),
    ("node 2; tasks 4 per node", "--nodes=2 --ntasks=8 --ntasks-per-node=4 --exclusive"),
    ("slot 4 { core 2 }; tasks 3", "--ntasks=4 --cpus-per-task=2"),
    ("core; memory 1GB", "--ntasks=1 --cpus-per-task=1 --mem=954M"),
    ("slot { core }; slot 3 { core }", "--ntasks=4 --cpus-per-task=1"),
    ("slot { core }; slot 3 { core 2 }", "--ntasks=1 --cpus-per-task=1 hetjob --ntasks=3 --cpus-per-task=2"),
    ("node { slot { core }; slot 3 { core 2; gpu } }", "--nodes=1 --ntasks=1 --cpus-per-task=7 --gres=gpu:3"),
])
def test_resources(jsl, body, expected):
    assert directives(jsl, f"job a {{ {body}; run true }}") == expected


@pytest.mark.parametrize("body, expected", [
    ("node { slot 4 { core 2; memory 4G } }",
     "--nodes=1 --ntasks=4 --cpus-per-task=2 --mem-per-cpu=2G --ntasks-per-node=4"),
    ("node { slot 4 { core 3; memory 4G } }", "--nodes=1 --ntasks=4 --cpus-per-task=3 --mem=16G --ntasks-per-node=4"),
    ("node { memory 1G; slot 4 { core; memory 4G } }",
     "--nodes=1 --ntasks=4 --cpus-per-task=1 --mem=17G --ntasks-per-node=4"),
    ("node exclusive { slot 4 { core; memory 4G } }",
     "--nodes=1 --ntasks=4 --cpus-per-task=1 --mem=16G --ntasks-per-node=4 --exclusive"),
    ('node 2 { core }; option slurm "--ntasks-per-gpu=1"', "--nodes=2 --ntasks=2 --cpus-per-task=1 --ntasks-per-gpu=1"),
    ("core 4; gpu 2; memory 4G", "--ntasks=1 --cpus-per-task=4 --gres=gpu:2 --mem=4G --ntasks-per-node=1"),
    ("core 4; tasks 1", "--ntasks=1 --cpus-per-task=4"),
    ('node { core }; option slurm "-n8"', "--nodes=1 --ntasks=1 --cpus-per-task=1 -n8"),
    ("slot 2 { core; gpu }", "--ntasks=2 --cpus-per-task=1 --gpus-per-task=1"),
    ('core; gpu; option slurm "--gres=tmp:9"', "--ntasks=1 --cpus-per-task=1 --gpus-per-task=1 --gres=tmp:9"),
    ('core; gpu 2 per node; option slurm "--gres=tmp:9"',
     "--ntasks=1 --cpus-per-task=1 --gpus-per-node=2 --gres=tmp:9"),
    ('core; gpu; memory 4G; option slurm "--mem-per-gpu=4G"',
     "--ntasks=1 --cpus-per-task=1 --gres=gpu:1 --mem-per-gpu=4G"),
    ('slot 2 { core 4; gpu; memory 4G }; option slurm "--cpus-per-gpu=4"',
     "--ntasks=2 --gpus-per-task=1 --mem-per-cpu=1G --cpus-per-gpu=4"),
    ('core; memory 4G; option slurm "--mem-bind=local"', "--ntasks=1 --cpus-per-task=1 --mem=4G --mem-bind=local"),
])
def test_resources_of_a_batch(jsl, body, expected):
    assert directives(jsl, f"batch a {{ {body}; run true }}") == expected


@pytest.mark.parametrize("body, expected", [
    ("duration 90s", "--time=00:01:30"),
    ("duration 2d", "--time=2-00:00:00"),
    ("duration unlimited", "--time=UNLIMITED"),
    ('duration 1h; signal "USR1", 10m', "--time=01:00:00 --signal=10@600"),
    ('stdout "o-{{id}}"; stderr "e"', "--output=o-%j --error=e"),
    ("stdout '%j'", "--output=/dev/null"),
    ('require "a or b"; require "c and not host:n[1-2]"', "--constraint=(a|b)&c --exclude=n[1-2]"),
    ('option slurm "--qos=long"; option flux "-x"', "--qos=long"),
])
def test_settings(jsl, body, expected):
    assert directives(jsl, f"job a {{ {body}; run true }}") == "--ntasks=1 --cpus-per-task=1 " + expected


@pytest.mark.parametrize("source, kind", [
    ("job a { socket { core 2 }; run true }", "socket"),
    ("job a { core 2..4; run true }", "range"),
    ("job a { slot { core; run true; slot 2 { core; run false } } }", "shape"),
    ("job a { node 2.. { core }; run true }", "range"),
    ('job a { gpu where model != "k80"; run true }', "where"),
    ('job a { require "not ssd"; run true }', "require"),
    ('job a { after "f2abc"; run true }', "dependency"),
    ("job a { slot 2 { core; memory 1G }; memory 1G per node; run true }", "per-node"),
    ('job a { distribution "odd"; run true }', "distribution"),
    ("job a { slot { core } or slot { gpu }; run true }", "alternatives"),
    ('batch a { core; job b { require "ssd"; run true } }', "require"),
    ("batch a { core 4; job b { slot { core }; slot { core 2 }; run true } }", "shape"),
    ("batch a { core 4; gpu; job b { core 3; gpu; tasks 2; run true } }", "shape"),
])
def test_losses(jsl, source, kind):
    assert f"--lossy={kind}" in jsl("build", "--to", "slurm", "-", stdin=source, status=1).err
    assert "--ntasks" in directives(jsl, source, f"--lossy={kind}")


@pytest.mark.parametrize("body", ['queue "a\\n#SBATCH -N9"', 'bank "a b"', 'option slurm "-N1\\nid"',
                                  'option slurm "--wrap=id"', 'duration 2d; signal "USR1", 1d'])
def test_refusals(jsl, body):
    found = jsl.check(f"job a {{ {body}; run true }}", "--to", "slurm", "--lossy")
    assert [each["code"] for each in found] == ["target-limit"]


@pytest.mark.parametrize("body", ['option srun "-J x"; run true', 'option srun "--job-name=x"; job b { run true }',
                                  'job b { option srun "--job-name=x"; run true }'])
def test_the_steps_of_a_batch_keep_their_names(jsl, body):
    [found] = jsl.check(f"batch a {{ core; {body} }}", "--to", "slurm", "--lossy")
    assert found["code"] == "target-limit" and "`--job-name`" in found["message"]


@pytest.mark.parametrize("body, words", [
    ('option slurm "--qos"', "`--qos` needs a value"),
    ('option slurm "--hold=1"', "`--hold` takes no value"),
    ('option slurm "--comment=a b"', "`b` is not an option of sbatch"),
    ("option slurm '--comment=\"a'", "quote"),
    ('option slurm "--mail=END"', "could be `--mail-type` or `--mail-user`"),
    ('option slurm "--mail-t finish"', "sbatch refuses this value of `--mail-type`"),
    ('option slurm "--cpu-bind=cores"', "an option of srun, and not of sbatch"),
    ('option slurm "-OW"', "has `--wait`"),
    ('option slurm "--arr=1-3"', "has `--array`"),
    ('option slurm "--mem=1G"; option slurm "--mem-per-cpu=1G"', "only one of `--mem` and `--mem-per-cpu`"),
    ('slot 2 { gpu }; option slurm "--ntasks-per-gpu=1"', "only one of `--ntasks-per-gpu` and `--gpus-per-task`"),
    ('option srun "--label echo"', "`echo` is not an option of srun"),
    ('option srun "--label -- -x"', "`--` is not an option of srun"),
    ('option srun "-l : -l"', "`:` is not an option of srun"),
    ('pmi "a b"', "the name of an MPI plugin"),
    ('pmi "list"', "`list` is not an MPI plugin"),
    ('env SLURM_MPI_TYPE = "list"', "`list` is not an MPI plugin"),
    ('option srun "--mpi=list"', "`list` is not an MPI plugin"),
    ('option srun "--version"', "has `--version`"),
    ('option srun "--requeue"', "an option of sbatch, and not of srun"),
    (f'name "{"é" * 513}"', "1024 bytes for a job's name"),
    (f'name "{"n" * 1000}"; stdout "{"{{name}}/" * 5}"', "4096 bytes for a path"),
], ids=lambda text: text[:30])
def test_what_slurm_would_refuse(jsl, body, words):
    [error] = jsl.check(f"job a {{ {body}; run true }}", "--to", "slurm", "--lossy")
    assert error["code"] == "target-limit" and words in error["message"]


def test_each_job_of_a_sweep_has_its_options_checked(jsl):
    [error] = jsl.check('job a for n in [1, 0] { option slurm "--switches=\\(n)"; run true }', "--to", "slurm")
    assert "`--switches`" in error["message"]


def test_a_plugin_may_add_an_option(jsl):
    source = 'job a { option slurm "--container-image debian"; run true }'
    assert [(each["severity"], each["code"]) for each in jsl.check(source, "--to", "slurm")] == [
        ("warning", "unknown-option")]


@pytest.mark.parametrize("gres, codes", [
    ("gpu:v100:2,nvme:500", []), ("gpu:a100,gpu:v100:1", []), ("nvme:500", []), ("gpu:3,nvme:2", ["overruled"])])
def test_the_gpus_of_a_list_are_counted(jsl, gres, codes):
    source = f'batch a {{ node {{ core; gpu 2 }}; option slurm "--gres={gres}"; run true }}'
    assert [each["code"] for each in jsl.check(source, "--to", "slurm")] == codes


def test_options_are_read_as_sbatch_reads_them(jsl):
    assert not jsl.check("job a { option slurm '--comment=\"a --gpus 2 -a\"'; run true }", "--to", "flux")
    for option in ["--gpus-per-n 2", "-OG2"]:
        [error] = jsl.check(f'job a {{ option slurm "{option}"; run true }}', "--to", "flux")
        assert "only an `option slurm` asks for" in error["message"]


def test_a_sweep_of_one_shape_is_an_array(jsl):
    source = """job s for i in 1..5 { limit 2; stdout "out\\(i)"; run echo \\(i) }
        job all { after s; run true }; job one { after failed s(2); run true }"""
    assert directives(jsl, source).startswith("--array=1-5%2 --ntasks=1")
    assert dry_run(jsl, source) == ["--array=1-5%2 0-s.sbatch", "--dependency=afterok:ID0 1-all.sbatch",
                                    "--dependency=afternotok:ID0_2 2-one.sbatch", "scontrol release ID0 ID1 ID2"]


def test_a_long_sweep_is_several_arrays(jsl):
    assert dry_run(jsl, "job s for i in 1..1500 { limit 9; run true }")[:-1] == [
        "--array=0-1000%9 0-s.sbatch", "--array=0-498%9 --dependency=afterany:ID0 0-s.sbatch"]


def test_after_failed_takes_on_the_other_jobs_conditions(jsl):
    source = "job a { run true }; job b { after a; run true }; job c { after failed b; run true }"
    assert dry_run(jsl, source)[2] == "--dependency=afternotok:ID1,afterok:ID0 2-c.sbatch"


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)
def test_scripts_parse_and_have_directives_only_at_the_top(jsl, program):
    jsl("build", "--to", "slurm", program.path, "-o", "out")
    scripts = list((jsl.folder / "out").glob("*.sbatch"))
    assert scripts
    for script in scripts:
        subprocess.run(["bash", "-n", script], check=True)
        head, body = script.read_text().split("\n\n", 1)
        assert "99" not in head and not re.search(r"^\s*#(SBATCH|PBS|BSUB)", body, re.MULTILINE)


def test_the_script_of_the_readme_is_short(jsl):
    source = re.search(r"```jsl\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    assert len(jsl("build", "--to", "slurm", "-", stdin=source).out.splitlines()) < 60


@pytest.mark.parametrize("tests", ['a > 4 and b > 1 and model == "a100"', 'a > 4 and model == "a100" and b > 1'])
def test_the_model_is_kept_among_other_tests(jsl, tests):
    source = f"job a {{ slot {{ core; gpu where {tests} }}; run true }}"
    assert [found["code"] for found in jsl.check(source, "--to", "slurm")] == ["target-cannot-say"] * 2
    assert "--gpus-per-task=a100:1" in directives(jsl, source, "--lossy=where")


def test_memory_with_no_unit_is_in_gibibytes_on_every_system(jsl):
    source = 'job a { container "x"; node { slot { core; memory 64 } }; run true }'
    assert "--mem=64G" in directives(jsl, source, "--lossy")
    assert '"memory": "64Gi"' in jsl("build", "--to", "kubernetes", "-", stdin=source).out
    assert '"memoryMib": 65536' in jsl("build", "--to", "google-batch", "-", stdin=source).out
