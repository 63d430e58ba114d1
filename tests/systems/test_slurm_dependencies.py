"""Dependencies on the Slurm of with-slurm.sh."""
import json
import subprocess

import pytest

from test_real_slurm import JSL, slurm, submit

from ordering import TABLE, TABLE_RAN, ran  # test_real_slurm has put it on the path


@pytest.mark.parametrize("source", [TABLE, f"batch all {{ node {{ core 4 }}\n{TABLE} }}"], ids=["alone", "in a batch"])
def test_the_table(tmp_path, source):
    done = submit(tmp_path, source, "--wait")
    assert done.returncode == 1, done.stderr
    assert ran(tmp_path) == TABLE_RAN


def test_in_a_batch_a_whole_sweep_gets_ready(tmp_path):
    done = submit(tmp_path, r"""batch all { node { core 4 }
        job db for i in 1..2 { service; ready "test -e up-\(i)"; run sh -c 'sleep $0; touch up-$0; sleep 99' \(i) }
        job use { after ready db; run sh -c 'cat up-1 up-2 > ran-use' } }""", "--wait")
    assert (done.returncode, ran(tmp_path)) == (0, {"use"})


def test_a_job_cancelled_while_it_waits_is_not_called_skipped(tmp_path):
    (tmp_path / "p.jsl").write_text(
        "job a { run sh -c 'until test -e go; do sleep 0.2; done' }; job b { after a; run x }")
    with subprocess.Popen([JSL, "submit", "--to", "slurm", "--wait", "p.jsl"], cwd=tmp_path, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as driver:
        driver.stdout.readline()
        slurm("scancel", json.loads(driver.stdout.readline())["id"])
        (tmp_path / "go").touch()
        assert "CANCELLED" in driver.stderr.read() and driver.wait() == 1
