"""`jsl cancel` on a real Slurm. Run it inside with-slurm.sh, as root."""
import os
import shutil
import subprocess
import tempfile

from test_slurm_live import AS_NOBODY, JSL, occupy, reserve, run, until


def refusal(*jsl, name="ours"):
    done = subprocess.run([*jsl, "cancel", "--reservation", name], text=True, capture_output=True)
    assert done.returncode == 2 and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def test_a_reservation_is_cancelled():
    reserve("ours", 0, 60, "Nodes=n0")
    assert "there is none of that name" in refusal(JSL, name="other")
    with tempfile.TemporaryDirectory() as folder:
        for path in folder, os.path.dirname(os.environ["SLURM_CONF"]):
            os.chmod(path, 0o755)
        assert "only Slurm's operators" in refusal(*AS_NOBODY, shutil.copy(JSL, folder))
    job, _ = occupy("--reservation=ours", "--time=10")
    assert f"{job} of root" in run(JSL, "schedule", "--cluster", "live")
    assert "still has jobs in it" in refusal(JSL)
    run("scancel", job)
    until(lambda: not run("squeue", "--noheader"))
    run(JSL, "cancel", "--reservation", "ours")
    assert "ours" not in run("scontrol", "show", "reservation")
