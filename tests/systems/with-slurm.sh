#!/bin/bash
# Runs a command beside a private Slurm of four nodes, which claim more than this machine has.
#
#   with-slurm.sh [--controller-only FILE] COMMAND...
#
# With --controller-only, the nodes and partitions are those that FILE declares, in slurm.conf's words. They have
# no daemon, so Slurm takes jobs and can run none.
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
clean_up() {
    [ ! -s "$folder/slurmctld.pid" ] || kill -KILL "$(<"$folder/slurmctld.pid")" || true # or it goes on writing there
    rm -rf "$folder"
}
trap clean_up EXIT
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
END
mkdir "$folder/state"

# await COMMAND... waits for it to succeed.
await() {
    for ((tries = 0; tries < 100; tries++)); do
        "$@" && return
        sleep 0.2
    done
    tail "$folder"/*.log >&2
    echo "Slurm did not start" >&2
    exit 2
}

if [ "$1" = --controller-only ]; then
    cat "$SLURM_CONF" "$2" >"$folder/controller.conf"
    SLURM_CONF=$folder/controller.conf slurmctld
    grep -Ev '^(NodeName|PartitionName)=' "$2" >>"$SLURM_CONF" # which each command would be slow to read
    await scontrol ping >/dev/null
    "${@:3}"
    exit
fi

cat >>"$SLURM_CONF" <<END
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
mkdir "$NODE_TMPDIR" "$folder"/spool-n{0..3}
slurmctld
for node in n{0..3}; do
    # shellcheck disable=SC2016
    unshare --mount sh -c 'mount -t tmpfs tmpfs "$NODE_TMPDIR" && slurmd -N "$0"' "$node"
done
all_are_idle() {
    [ "$(sinfo --noheader --partition=main --format='%t %D')" = "idle 4" ]
}
await all_are_idle
"$@"
