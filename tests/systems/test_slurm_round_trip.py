"""Imports sbatch scripts and builds them again, before the controller of declared-nodes.conf, which runs nothing."""
import os

import pytest

from slurm_round_trip import Failure, array_size, compare, gpus, read_built, read_held, run_jsl

JSL = os.environ["JSL"]


@pytest.fixture
def script(tmp_path):
    def write(directives, before="", after=""):
        path = tmp_path / "job.sh"
        path.write_text(f"#!/bin/bash\n{before}#SBATCH {directives}\ntrue\n{after}")
        return path
    return write


def rebuilt(path):
    return read_built(JSL, run_jsl(JSL, "import", path))


@pytest.mark.parametrize("directives, shown", [
    ("--time=90", "TimeLimit=01:30:00"),
    ("--time=10:30", "TimeLimit=00:11:00"),
    ("--time=01:10:00", "TimeLimit=01:10:00"),
    ("--time=1-12", "TimeLimit=1-12:00:00"),
    ("--time=0", "TimeLimit=UNLIMITED"),
    ("-J plain", "TimeLimit=00:37:00 NumTasks=1 MinMemoryCPU=37M"),
    ("-N3 -n12 --gpus-per-task=1 --mem-per-cpu=4G", "NumNodes=3-3 NumTasks=12 MinMemoryCPU=4G TresPerTask=gres:gpu:1"),
    ("-N2 --gres=gpu:a100:2", "TresPerNode=gres:gpu:a100:2"),
    ("-N2 --gpus=2", "NumNodes=2-2"),
    ("-N2 --gpus=3", "TresPerJob=gres:gpu:3"),
    ("-N2 --mem=4000", "MinMemoryNode=4000M"),
    ("-N2 --mem=4gb", "MinMemoryNode=4G"),
    ("-N2", "NumTasks=2 OverSubscribe=OK"),
    ("-c4", "NumNodes=1 NumTasks=1 CPUs/Task=4"),
    ("-N1 --ntasks-per-node=4", "NtasksPerN:B:S:C=4:0:*:*"),
    ("-n8", "NumTasks=8"),
    ("-N1 -c4 --mem=8G", "NumNodes=1-1 CPUs/Task=4 MinMemoryNode=8G"),
    ("-N2 -n5", "NumNodes=2-2 NumTasks=5"),
    ("-N4 -n2", "NumNodes=2-2"),
    ("-N2 --ntasks-per-node=4 -c2 --mem=8G", "NumCPUs=16 MinMemoryNode=8G"),
    ("-N2 -n4 --ntasks-per-node=4", "NumTasks=4"),
    ("-N2-4 --ntasks-per-node=2", "NumNodes=2-4"),
    ("-N2-4 -n8", "NumNodes=2-4 NumTasks=8"),
    ("-n4 --mem=8G", "MinMemoryNode=8G"),
    ("-n4 -c2 --mem-per-cpu=2G", "MinMemoryCPU=2G"),
    ("-c4 --mem-per-cpu=2G", "MinMemoryCPU=2G"),
    ("--ntasks-per-node=4", "NumTasks=4"),
    ("-n8 --ntasks-per-node=4", "NumTasks=8"),
    ("-n9 --ntasks-per-node=4", "NumTasks=9"),
    ("--mem=0", "MinMemoryNode=0"),
    ("-N2 --exclusive", "OverSubscribe=NO"),
    ("-n8 --exclusive", "OverSubscribe=NO"),
    ("-N1 -n4 --exclusive --mem-per-cpu=1G", "MinMemoryCPU=1G"),
    ("--gres=gpu:2 --cpus-per-gpu=4 --mem-per-gpu=4G", "CpusPerTres=gres:gpu:4 MemPerTres=gres:gpu:4096"),
    ("-N2 --exclusive --gres=gpu:2 --cpus-per-gpu=4", "TresPerNode=gres:gpu:2"),
    ("-N1 --gres=gpu:2,tmp:10", "NumNodes=1-1"),
    ("--array=1-1500 -c2", "CPUs/Task=2"),
])
def test_slurm_reads_the_same_request(script, directives, shown):
    path = script(directives)
    original, built = read_held(path), rebuilt(path)
    assert compare(original, built) == set()
    assert gpus(built[0][0]) == gpus(original[0])
    assert sum(array_size(components[0]) for components in built) == array_size(original[0])
    assert set(shown.split()) <= {f"{field}={value}" for field, value in built[0][0].items()}


def test_what_sbatch_passes_over_is_not_applied(script):
    path = script("-n2 # -n3", before="##SBATCH -N9\n", after="#SBATCH -N5\n")
    assert compare(read_held(path), rebuilt(path)) == set()


def test_an_untidy_file_asks_for_what_the_clean_one_does(script):
    path = script("\t-N2\t--mem=1G")
    original = read_held(path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert compare(original, rebuilt(path)) == set()


@pytest.mark.parametrize("one, other, topic", [
    ("-n8", "-N1 -n8", "nodes"),
    ("-N2 -n4", "-N2-4 -n4", "nodes"),
    ("-n9 --ntasks-per-node=4", "-N3 -n9", "nodes"),
    ("-N1 -n4", "-N1 -c4", "tasks"),
    ("-c2", "-c3", "CPUs"),
    ("--gpus=1 --cpus-per-gpu=2", "--gpus=1", "CPUs"),
    ("--mem=4000", "--mem=4G", "memory"),
    ("--mem=0", "-n1", "memory"),
    ("-c2 --mem-per-cpu=1G", "-c2 --mem=1G", "memory"),
    ("-N1 -n4 --mem-per-cpu=1G", "-N1 -n4 --mem=4G", "memory"),
    ("--exclusive --mem-per-cpu=1G", "--exclusive --mem=1G", "memory"),
    ("--time=0", "-n1", "time"),
])
def test_the_comparison_tells_requests_apart(script, one, other, topic):
    with pytest.raises(Failure) as raised:
        compare(read_held(script(one)), [read_held(script(other))])
    assert raised.value.kind == f"{topic} differ"
