#!/bin/bash
# Runs a command beside a private Slurm of four nodes, which claim more than this machine has.
# Slurm lives in network and process namespaces of its own: nothing can reach it, and nothing outlives it.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

if [ $$ != 1 ]; then
    if [ "$(id -u)" != 0 ]; then
        echo "slurmd runs only as root, even in a user namespace; run this as root" >&2
        exit 2
    fi
    exec unshare --net --pid --mount-proc --kill-child bash "$0" "$@"
fi

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export SLURM_CONF=$folder/slurm.conf
ip link set lo up
ip address add 127.0.0.2/8 dev lo # the resolver ignores IPv4 if 127.0.0.1 is the only address

cat >"$SLURM_CONF" <<END
ClusterName=jsl
SlurmctldHost=$(hostname -s)(127.0.0.1)
AuthType=auth/none
CredType=cred/none
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool-%n
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/%n.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/%n.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
GresTypes=gpu
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,bf_interval=1,batch_sched_delay=0,sched_min_interval=0
KillWait=2
ReturnToService=2
NodeName=DEFAULT Sockets=2 CoresPerSocket=16 ThreadsPerCore=1 RealMemory=65536
NodeName=n0 NodeAddr=127.0.0.1 Port=7000 Features=ssd
NodeName=n1 NodeAddr=127.0.0.1 Port=7001 Features=ssd
NodeName=n2 NodeAddr=127.0.0.1 Port=7002 Features=big Gres=gpu:a100:2
NodeName=n3 NodeAddr=127.0.0.1 Port=7003 Features=big Gres=gpu:a100:2
PartitionName=main Nodes=ALL Default=YES
PartitionName=debug Nodes=ALL
END
echo "NodeName=n[2-3] Name=gpu Type=a100 File=/dev/null,/dev/zero" >"$folder/gres.conf"
echo CgroupPlugin=cgroup/v1 >"$folder/cgroup.conf"

export NODE_TMPDIR=$folder/local # a different file system on each node
mkdir "$NODE_TMPDIR" "$folder/state" "$folder"/spool-n{0..3}
slurmctld
for node in n{0..3}; do
    # shellcheck disable=SC2016
    unshare --mount sh -c 'mount -t tmpfs tmpfs "$NODE_TMPDIR" && slurmd -N "$0"' "$node"
done
for ((tries = 0; tries < 100; tries++)); do
    if [ "$(sinfo --noheader --partition=main --format='%t %D')" = "idle 4" ]; then
        "$@"
        exit
    fi
    sleep 0.2
done
tail "$folder"/*.log
echo "Slurm did not start" >&2
exit 2
