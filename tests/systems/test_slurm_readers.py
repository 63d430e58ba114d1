"""A slurm.conf gives the cluster that a real slurmctld makes of it. Run it as root; it starts its own controller."""
import os
import subprocess
from pathlib import Path

import pytest

WITH_SLURM = Path(__file__).with_name("with-slurm.sh")

# Every address is this machine's. Slurm 22.05 hides cloud nodes without that PrivateData.
CONF = r"""
GresTypes=gpu,tmp
PrivateData=cloud
SlurmdTimeout=0
NodeName=bare @1
NodeName=flat CPUs=6 @1
NodeName=procs Procs=8 ThreadsPerCore=2 @1
NodeName=cores CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 @1
NodeName=overruled CPUs=12 Sockets=2 @1
NodeName=odd CPUs=12 CoresPerSocket=5 @1
NodeName=boards Boards=2 SocketsPerBoard=2 CoresPerSocket=3 @1
NodeName=DEFAULT Sockets=2 CoresPerSocket=4
nodename=default threadspercore=2 realmemory=64k
NodeName=r[1-2]n[08-10] Features="ib,ssd" @6 \
    Gres=gpu:a100:2,gpu:v100:1,tmp:100G # two kinds
NodeName=kept CoreSpecCount=3 MemSpecLimit=1024 Gres=gpu:4 @1
NodeName=listed CpuSpecList=0,1,3 Feature=ssd @1
NodeName=n[9-11] State=CLOUD Gres=gpu:1g.5gb:7 @3
NodeName=drained State=DRAIN Reason="a fan" @1
NodeName=failed State=FAIL Reason=old @1
NodeName=down State=DOWN Reason=gone @1
DownNodes=r2n[09-10] Reason="no power"
NodeSet=disks Feature=ssd
NodeSet=few Nodes=bare,n[10-11]
PartitionName=DEFAULT MaxTime=2-12 DefaultTime=10:30
PartitionName=first Nodes=ALL Default=YES
PartitionName=main Nodes=disks,few,flat Default=yes MinNodes=2 MaxNodes=4
PartitionName=short Nodes=r1n[08-10] MaxTime=5 MaxCPUsPerNode=4 MaxMemPerNode=2048 Hidden=YES
PartitionName=long Nodes=kept MaxTime=INFINITE DefaultTime=1-2:03:04 State=DRAIN
PartitionName=empty Nodes=""
"""


def with_addresses(conf):
    """Each @N becomes N ports of this machine."""
    head, *parts = conf.split("@")
    for i, part in enumerate(parts):
        first = 7000 + 10 * i
        head += f"NodeAddr=127.0.0.1 Port=[{first}-{first + int(part[0]) - 1}]{part[1:]}"
    return head


def imported(path):
    return subprocess.run([os.environ["JSL"], "import", path], text=True, stdout=subprocess.PIPE, check=True).stdout


@pytest.mark.parametrize("script", [
    "scontrol --all --oneliner show node; scontrol --all --oneliner show partition",
    "scontrol --all show partition; scontrol --all --details show node",
    r"""scontrol update NodeName=flat Comment=$'MemSpecLimit=9 State=DOWN\nNodeName=ghost CPUs=1'
        scontrol update NodeName=drained State=DRAIN Reason=$'Gres=gpu:8\nRealMemory=2'
        scontrol --all --oneliner show node; scontrol --all show partition""",
], ids=["oneliner", "many-lines", "free-text"])
def test_the_file_and_the_controller_agree(tmp_path, script):
    conf, shown = tmp_path / "slurm.conf", tmp_path / "shown.txt"
    conf.write_text(with_addresses(CONF))
    with shown.open("w") as out:
        subprocess.run(["bash", WITH_SLURM, "--controller-only", conf, "bash", "-ec", script], stdout=out, check=True)
    block = imported(conf)
    assert block == imported(shown)
    assert all(word in block for word in ('"a100"', '"1g.5gb"', "r2n[08-10]", 'queue "short"', "down "))
