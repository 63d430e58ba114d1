"""What someone who knows Slurm types first gets an answer that says what to write."""
import pytest


@pytest.mark.parametrize("line, advice", [
    ("ntasks-per-node 4", "node 2 { slot 4 { core } }"),
    ("mem-per-cpu 2G", "slot 4 { core; memory 2GiB }"),
    ("array 1..4", "for i in 1..10"),
    ('qos "long"', 'option slurm "--qos=long"'),
    ('exclude "n1"', 'require "not host:'),
    ("module load gcc", '`modules(["NAME"])`'),
    ("mpirun app", "once in each slot"),
    ("--nodes=2", "statements, not flags"),
    ("exclusive", "node 2 exclusive"),
    ("python train.py", "a command starts with `run`"),
])
def test_in_a_job(jsl, line, advice):
    [found] = jsl.check(f"job a {{\n  {line}\n  run true\n}}\n")
    assert advice in found["fixes"][0]["message"]


def test_job_without_a_name(jsl):
    assert "put a name before" in jsl.check("job { run true }")[0]["fixes"][0]["message"]


@pytest.mark.parametrize("words, advice", [
    ("sbatch a.jsl", "did you mean `submit`?"),
    ("cancel 12", "the scheduler's own"),
    ("train.jsl", "must come before `train.jsl`"),
    ("submit a.jsl -N2", "written in its file"),
    ("run a.jsl --partition=debug", "written in its file"),
])
def test_on_the_command_line(jsl, words, advice):
    assert advice in jsl(*words.split(), status=2).err


def test_submitting_to_flux_where_there_is_none(jsl):
    nowhere = {**jsl.environment, "PATH": str(jsl.folder)}
    result = jsl("submit", "--to", "flux", "-", stdin="job a { run true }", env=nowhere, status=2)
    assert "`flux` is not on PATH" in result.err
