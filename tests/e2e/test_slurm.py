"""What `--to slurm` writes and refuses. tests/systems/test_real_slurm.py runs it."""
import re
import subprocess

import pytest

from conftest import ROOT
from programs import PROGRAMS

MANUAL_ROWS = re.findall(r"^\| `(.*)` \| `(--n.*)` \|$", (ROOT / "docs/slurm.md").read_text(), re.MULTILINE)


def directives(jsl, source, *flags):
    script = jsl("build", "--to", "slurm", *flags, "-", stdin=source).out
    return " ".join(re.findall(r"^#SBATCH (?!--job-name)(.*)", script, re.MULTILINE))


def dry_run(jsl, source):
    out = jsl("submit", "--to", "slurm", "--dry-run", "-", stdin=source).out
    return out.replace("sbatch --parsable --hold --ignore-pbs ", "").splitlines()


def test_the_manual_has_its_table():
    assert len(MANUAL_ROWS) == 8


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
])
def test_losses(jsl, source, kind):
    assert f"--lossy={kind}" in jsl("build", "--to", "slurm", "-", stdin=source, status=1).err
    assert "--ntasks" in directives(jsl, source, f"--lossy={kind}")


@pytest.mark.parametrize("body", ['queue "a\\n#SBATCH -N9"', 'bank "a b"', 'option slurm "-N1\\nid"',
                                  'option slurm "--wrap=id"', 'duration 2d; signal "USR1", 1d'])
def test_refusals(jsl, body):
    found = jsl.check(f"job a {{ {body}; run true }}", "--to", "slurm", "--lossy")
    assert [each["code"] for each in found] == ["target-limit"]


def test_a_sweep_of_one_shape_is_an_array(jsl):
    source = """job s for i in 1..5 { limit 2; stdout "out\\(i)"; run echo \\(i) }
        job all { after s; run true }; job one { after failed s(2); run true }"""
    assert directives(jsl, source).startswith("--array=1-5%2 --ntasks=1")
    assert dry_run(jsl, source) == ["0-s.sbatch", "--dependency=afterok:ID0 1-all.sbatch",
                                    "--dependency=afternotok:ID0_2 2-one.sbatch", "scontrol release ID0 ID1 ID2"]


def test_a_long_sweep_is_several_arrays(jsl):
    assert dry_run(jsl, "job s for i in 1..1500 { limit 9; run true }")[:-1] == [
        "0-s.sbatch", "--dependency=afterany:ID0 1-s.sbatch"]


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
