"""Holds jsl's check of options, names and paths to sbatch and srun, before the controller of declared-nodes.conf."""
import json
import os
import re
import shlex
import subprocess

import pytest

JSL = os.environ["JSL"]


def run(*command, stdin=""):
    return subprocess.run(command, input=stdin, text=True, capture_output=True, timeout=120, check=False)


def errors(statement):
    done = run(JSL, "check", "--to", "slurm", "-", stdin=f"job a {{\n{statement}\nrun true\n}}")
    lines = set(re.findall(r"^error.*\n *--> <stdin>:(\d+)", done.stderr, re.MULTILINE))
    assert done.returncode == bool(lines) and lines <= {"2"}, done.stderr
    return bool(lines)


def sbatch_refuses(options):
    done = run("sbatch", "--hold", "--parsable", stdin=f"#!/bin/sh\n#SBATCH {options}\n")
    if not done.returncode:
        run("scancel", done.stdout.strip())
    return bool(done.returncode)


def cases(taken, refused):
    return [pytest.param(text, is_refused, id=text[:40])
            for texts, is_refused in [(taken, False), (refused, True)] for text in texts.split(" | ")]


SBATCH = cases(
    "--comment='a --array b' | --comm x | --comment= | -OsN2 | --mail-type=end,typo | --nice | --nice=5 | -t 1-2:3"
    " | -t UNLIMITED | --tmp=4gb | --mem=0 | -N 1-2 | --tasks=2 | --signal=B:SIGUSR1@60 | --signal=10"
    " | -d singleton | -d afterany:1+5,singleton | -m block:*:cyclic,nopack | -m plane=1 | --hint=nomultithread"
    " | --exclusive=user | -G a100:2 | --begin=now+1hour | -b 2099-01-05T08:00 | -b 4:00pm"
    " | -b tomorrow | -b 01/05/99 | -b now+90 | --switches=1@10:00"
    " | -x n[1-2,4],n5 | -B 1:*:1 | --mem-bind=verbose,map_mem:0,1 | --cpu-freq=low-high:ondemand | --open-mode=a"
    f" | --gres-flags=enforce-binding | -k | --no-kill=off | --requeue # note | --comment={'x' * 1024}",
    "--comment='a | --comment=a b | --comment | --comment '' | --hold=yes | --nice 5 | -Y | - | --con=a | --qo$=a"
    " | --workdir=/ | --cpu-bind=cores | --mail-type=finish | -t 1h | --time-min=1:2:3:4 | --tmp=1.5G | --mem=4GiB"
    " | -N two | -N 4-2 | -n0 | -c -1 | --ntasks-per-node=1.5 | --signal=USR3 | --signal=USR1@1m | -d afterok"
    " | -d before:1 | -m random | --hint=fast | --exclusive=yes | -N= | --nodes= | -b 4pm"
    " | -b now+1month | --begin=soon | --switches=x | -x n[1-"
    " | -B two | --mem-bind=near | --cpu-freq=fast | --open-mode=w | --gres-flags=bind | --no-kill=yes | --requeue=1"
    " | --kill-on-invalid-dep=1 | --wait-all-nodes=2 | --profile=cpu | --mem=1G --mem-per-cpu=1G | -S1 --thread-spec=1"
    " | -c2 -G1 --cpus-per-gpu=2 | --ntasks-per-gpu=1 --gpus-per-task=1 | -G2 --ntasks-per-gpu=1 --ntasks-per-node=2"
    f" | -G2 --ntasks-per-gpu=1 --gpus-per-socket=1 | --bb=a --bbf=/dev/null | --comment={'x' * 1025}")


@pytest.mark.parametrize("text, is_refused", SBATCH)
def test_an_option_of_sbatch(text, is_refused):
    assert sbatch_refuses(text) == is_refused
    assert errors(f"option slurm {json.dumps(text)}") == is_refused


@pytest.mark.parametrize("text, is_refused", cases(
    "--cpu-bind=v,cores | --cpu-bind map_cpu:0,1*2 | -lu | -K | -K1 | -W 5 | --exact | --label -m cyclic",
    "--cpu-bind=core-wise | --cpu-bind | --label=1 | --requeue | -a 1 | -W | -W soon | -Kyes | --ex | -m random"))
def test_an_option_of_srun(text, is_refused):
    # These nodes are never up, so an srun that takes its options fails later, at the controller.
    done = run("srun", "--test-only", "--job-name=x", *shlex.split(text), "true")
    assert ("allocation failure" not in done.stderr) == is_refused
    assert errors(f"option srun {json.dumps(text)}") == is_refused


@pytest.mark.parametrize("setting, option, most", [
    ("name", "--job-name", 1024), ("bank", "--account", 1024), ("project", "--wckey", 1024),
    ("cwd", "--chdir", 4096), ("stdout", "--output", 4096), ("stderr", "--error", 4096), ("stdin", "--input", 4096)])
@pytest.mark.parametrize("excess", [0, 1])
def test_the_longest_name_and_path(setting, option, most, excess):
    text = "/abcdefg" * (most // 8) + "h" * excess
    assert sbatch_refuses(f"{option}={text}") == errors(f'{setting} "{text}"') == bool(excess)


@pytest.mark.parametrize("least, is_refused", [("2", False), ("2:01", True)])
def test_the_least_time_is_within_the_duration(least, is_refused):
    assert sbatch_refuses(f"-t 1:30 --time-min={least}") == is_refused
    assert errors(f'duration 90s; option slurm "--time-min={least}"') == is_refused
