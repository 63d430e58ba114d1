"""What `jsl submit` checks on a real Slurm that does not enforce its limits. Run it inside with-slurm.sh, as root."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest


def slurm(*words):
    return subprocess.check_output(words, text=True)


@pytest.fixture
def submit(tmp_path):
    slurm("scontrol", "create", "PartitionName=short", "Nodes=n[0-3]", "MaxTime=30", "MaxNodes=2")

    def run(body, *flags, status):
        """Submits a sound job, and then this one. Gives the codes, all that was said, and what was queued."""
        source = f'job first {{ option slurm "--hold"; run true }}\njob it {{ after first; {body}; run true }}'
        done = subprocess.run([os.environ["JSL"], "submit", "--to", "slurm", *flags, "-"], input=source, text=True,
                              capture_output=True, cwd=tmp_path)
        queued = slurm("squeue", "--noheader", "--states=pending", "--format=%j").split()
        slurm("scancel", "--me")
        assert done.returncode == status, done.stderr
        return re.findall(r"^\w+\[(.*)\]:", done.stderr, re.M), done.stderr, sorted(queued)
    yield run
    slurm("scontrol", "delete", "PartitionName=short")


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
@pytest.mark.parametrize("body, code, words", [
    ('queue "short"; duration 1h', "never-fits", "1h asked; the queue short allows at most 30m"),
    ('queue "short"; node 3', "never-fits", "it would fit the queue main or debug"),
    ('queue "short"; duration unlimited', "never-fits", "an unlimited duration asked"),
    ('queue "short"; option slurm "--time=2:00:00"', "never-fits", "2h asked"),
    ('queue "short"; duration 1h; option slurm "--qos=normal"', "never-fits", "1h asked"),
    ('duration 1h; option slurm "-p short"', "never-fits", "1h asked"),
    ("node 3 { slot { core } }; node 3 { slot { core 2 } }", "never-fits", "6 nodes asked in all; the cluster has 4"),
    ("node 5", "never-fits", "it would fit with `node 4`"),
    ('queue "debgu"', "never-fits", "did you mean `debug`?"),
    ("core; memory 500GiB", "never-fits", "the largest node has 64 GiB"),
    ('gpu where model == "h100"', "never-fits", 'model is "a100"'),
    ('option slurm "--licenses=none"', "refused", "Invalid license specification"),
])
def test_an_impossible_program_submits_nothing(submit, body, code, words, flags):
    codes, said, queued = submit(body, *flags, status=1)
    assert codes == [code] and words in said and not queued


def test_no_check_leaves_it_to_slurm(submit):
    assert submit('queue "short"; duration 1h', "--no-check", status=0) == ([], "", ["first", "it"])


def test_a_least_time_lifts_the_limit(submit):
    assert submit('queue "short"; duration 1h; option slurm "--time-min=10"', status=0) == ([], "", ["first", "it"])


def test_memory_that_takes_more_cpus_than_a_node_has(submit):
    slurm("scontrol", "update", "PartitionName=short", "MaxMemPerCPU=1000")
    codes, said, queued = submit('queue "short"; core; memory 60GiB', status=1)
    assert codes == ["never-fits"] and "its memory takes 62 cores" in said and not queued
    assert submit('queue "short"; core; memory 30GiB', status=0) == ([], "", ["first", "it"])


def test_a_reservation_larger_than_the_cluster_is_not_made(tmp_path):
    source = 'reservation r { start "2099-01-01T00:00Z"; duration 1h; node 9 }\njob a { within r; run true }'
    done = subprocess.run([os.environ["JSL"], "submit", "--to", "slurm", "-"], input=source, text=True,
                          capture_output=True, cwd=tmp_path)
    assert done.returncode == 1 and "error[never-fits]: `r` can never fit" in done.stderr
    assert "ReservationName" not in slurm("scontrol", "show", "reservation")
    assert not slurm("squeue", "--noheader", "--states=pending")


def test_the_alternative_that_lossy_keeps_is_held_to_the_limit(submit):
    assert submit('queue "short"; slot { node 3 } or slot { node 2 }', "--lossy", status=1)[0][-1] == "never-fits"


def test_a_list_of_default_partitions_may_have_one_that_fits(submit, monkeypatch):
    monkeypatch.setenv("SBATCH_PARTITION", "short")
    assert submit("duration 1h", status=1)[0] == ["never-fits"]
    monkeypatch.setenv("SBATCH_PARTITION", "short,main")
    assert submit("duration 1h", status=0)[2] == ["first", "it"]


def test_a_plugin_may_choose_the_partition_of_a_job_that_names_none(submit, monkeypatch, tmp_path):
    wrapper = tmp_path / "scontrol"
    wrapper.write_text(f'#!/bin/sh\n{shutil.which("scontrol")} "$@" | sed "/^JobSubmitPlugins/s/=.*/= lua/"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    slurm("scontrol", "update", "PartitionName=short", "Default=YES")
    try:
        assert submit("duration 1h", status=0)[0] == ["may-not-fit"]
        assert submit('queue "short"; duration 1h', status=1)[0] == ["never-fits"]
    finally:
        slurm("scontrol", "update", "PartitionName=main", "Default=YES")


@pytest.mark.parametrize("request_", ["slot { node 2 } or slot { node 4 }", "node [2, 4]"])
def test_a_count_that_lossy_drops_passes_no_limit(submit, request_):
    assert submit(f'queue "short"; {request_}', "--lossy", status=0)[2] == ["first", "it"]


@pytest.fixture
def drained():
    slurm("scontrol", "update", "NodeName=n3", "State=drain", "Reason=test")
    yield
    slurm("scontrol", "update", "NodeName=n3", "State=resume")
    slurm("sh", "-c", 'until [ "$(sinfo -h -p main -n n3 -o %t)" = idle ]; do sleep 0.2; done')


@pytest.mark.usefixtures("drained")
def test_a_drained_node_is_a_warning_only_if_it_would_help(submit):
    codes, said, queued = submit("node 4", status=0)
    assert codes == ["unavailable"] and "n3 is down" in said and queued == ["first", "it"]
    assert submit("node 4", "--deny-warnings", status=1)[2] == []
    assert submit("node 5", status=1)[0] == ["never-fits"]
    assert submit('option slurm "--tmp=100T"', status=1)[0] == ["refused"]


@pytest.mark.usefixtures("drained")
def test_a_job_that_waits_in_a_partition_of_its_own_choice_is_submitted(submit, monkeypatch):
    monkeypatch.setenv("SBATCH_PARTITION", "short")
    codes, _, queued = submit('node 4; option slurm "--partition=main"', status=0)
    assert codes == ["unavailable"] and queued == ["first", "it"]


def test_the_tutorial_from_a_sheet_to_a_resumed_submission(tmp_path):
    """Saves its files and types its commands. `...` stands for any text, and a number from 4100 for any job's id."""
    tutorial = (Path(__file__).parents[2] / "docs/guide/tutorial.md").read_text()
    environment = {**os.environ, "LC_ALL": "C", "PATH": f"{Path(os.environ['JSL']).parent}:{os.environ['PATH']}"}
    for name, text in re.findall(r"`([\w.]+)`:\n\n```(?:jsl|text)\n(.*?)```", tutorial, re.S):
        (tmp_path / name).write_text(text)
    typed = re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", tutorial, re.M)
    assert any("--resume" in command for command, _ in typed)
    for command, shown in typed:
        said = subprocess.run(["bash", "-c", command], cwd=tmp_path, env=environment, text=True, timeout=280,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
        pattern = re.sub(r"\b41\d\d", r"\\d+", ".*".join(map(re.escape, shown.strip().split("..."))))
        assert re.fullmatch(pattern, said.strip(), re.S), f"$ {command}\n{said}"
