#!/bin/bash
# Runs a command beside a private Slurm of four nodes, which claim more than this machine has.
#
#   with-slurm.sh [--set LINE | --hyperthreads | --whole-nodes | --accounting | --user NAME]...
#                 [--four-gpus | --controller-only FILE] COMMAND...
#
# Each --set is a line of slurm.conf, such as MaxArraySize=4, in place of any that has its key.
# With --hyperthreads, a node's 32 CPUs are the threads of 16 cores. With --whole-nodes, jobs share no node.
# With --accounting, a slurmdbd and a MariaDB of its own keep the jobs that have ended.
# With --user, that user runs the command, in a folder that has copies of tests/ and of $JSL.
# Two of the nodes have two GPUs each. With --four-gpus, every node has four.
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
    # A background shell ignores SIGINT, and jobs would inherit that from slurmd.
    exec env --default-signal=INT,QUIT unshare --net --pid --mount-proc --kill-child bash "$0" "$@"
fi

settings=() threads=1 sharing=NO user='' has_accounting=''
while true; do
    case $1 in
    --set) settings+=("$2") && shift ;;
    --hyperthreads) threads=2 ;;
    --whole-nodes) sharing=EXCLUSIVE ;;
    --accounting) has_accounting=yes ;;
    --user) user=$2 && shift ;;
    *) break ;;
    esac
    shift
done

folder=$(mktemp -d)
clean_up() {
    for file in "$folder"/{slurmctld,slurmdbd,mariadb}.pid; do
        [ ! -s "$file" ] || kill -KILL "$(<"$file")" || true # or it goes on writing there
    done
    rm -rf "$folder"
}
trap clean_up EXIT
export SLURM_CONF=$folder/slurm.conf XDG_STATE_HOME=$folder/home/state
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
    for ((tries = 0; tries < 300; tries++)); do
        "$@" && return
        sleep 0.2
    done
    tail "$folder"/*.log >&2
    echo "Slurm did not start" >&2
    exit 2
}

apply_settings() {
    for setting in "${settings[@]}"; do
        [[ $setting =~ ^(NodeName|PartitionName)= ]] || sed -i "/^${setting%%=*}=/d" "$SLURM_CONF"
        echo "$setting" >>"$SLURM_CONF"
    done
}

add_cluster() {
    sacctmgr --immediate add cluster jsl &>"$folder/sacctmgr.log"
}

start_accounting() {
    local database=(--no-defaults --user=root --datadir="$folder/database" --innodb-log-file-size=8M
        --innodb-flush-log-at-trx-commit=0 --innodb-file-per-table=0)
    mkdir "$folder/database"
    mariadbd "${database[@]}" --skip-grant-tables --bind-address=127.0.0.1 --socket="$folder/mariadb.socket" \
        --pid-file="$folder/mariadb.pid" &>"$folder/mariadb.log" &
    disown
    await test -S "$folder/mariadb.socket"
    install -m 600 /dev/stdin "$folder/slurmdbd.conf" <<END
AuthType=auth/none
DbdHost=localhost
SlurmUser=root
PidFile=$folder/slurmdbd.pid
LogFile=$folder/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
END
    printf '%s\n' AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=127.0.0.1 >>"$SLURM_CONF"
    slurmdbd
    await add_cluster
}
[ ! "$has_accounting" ] || start_accounting

if [ "$1" = --controller-only ]; then
    apply_settings
    cat "$SLURM_CONF" "$2" >"$folder/controller.conf"
    SLURM_CONF=$folder/controller.conf slurmctld
    # Each command would be slow to read the nodes. A line that ends in a backslash goes on.
    sed -E ':more; /\\$/ { N; b more }; /^(NodeName|PartitionName)=/Id' "$2" >>"$SLURM_CONF"
    await scontrol ping >/dev/null
    "${@:3}"
    exit
fi

gpu_nodes='n[2-3]' devices=/dev/null,/dev/zero ssd_gres='' big_gres=Gres=gpu:a100:2
if [ "$1" = --four-gpus ]; then
    gpu_nodes='n[0-3]' devices+=,/dev/full,/dev/random ssd_gres=Gres=gpu:a100:4 big_gres=Gres=gpu:a100:4
    shift
fi

# No nodes are kept free for a large job: a running one may wait for a small one that is queued behind it.
cat >>"$SLURM_CONF" <<END
DefMemPerCPU=100
GresTypes=gpu
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,bf_interval=1,batch_sched_delay=0,sched_min_interval=0,bf_min_age_reserve=3600
KillWait=2
TmpFS=$folder/local
ReturnToService=2
NodeName=DEFAULT Sockets=2 CoresPerSocket=$((16 / threads)) ThreadsPerCore=$threads RealMemory=65536
NodeName=n0 NodeAddr=127.0.0.1 Port=7000 Features=ssd $ssd_gres
NodeName=n1 NodeAddr=127.0.0.1 Port=7001 Features=ssd $ssd_gres
NodeName=n2 NodeAddr=127.0.0.1 Port=7002 Features=big $big_gres
NodeName=n3 NodeAddr=127.0.0.1 Port=7003 Features=big $big_gres
PartitionName=DEFAULT OverSubscribe=$sharing
PartitionName=main Nodes=ALL Default=YES
PartitionName=debug Nodes=ALL
END
apply_settings
echo "NodeName=$gpu_nodes Name=gpu Type=a100 File=$devices" >"$folder/gres.conf"
echo CgroupPlugin=cgroup/v1 >"$folder/cgroup.conf"

export NODE_TMPDIR=$folder/local # a different file system on each node
mkdir "$NODE_TMPDIR" "$folder"/spool-n{0..3}
slurmctld
for node in n{0..3}; do
    # shellcheck disable=SC2016
    unshare --mount sh -c 'mount -t tmpfs tmpfs "$NODE_TMPDIR" && mount -t tmpfs tmpfs /dev/shm && slurmd -N "$0"' "$node"
done
all_are_idle() {
    [ "$(sinfo --noheader --partition=main --format='%t %D')" = "idle 4" ]
}
await all_are_idle
export OMPI_MCA_btl_tcp_if_include=lo # the only network, which Open MPI would pass over
if [ "$user" ]; then
    # The checkout may lie where only root can look.
    mkdir "$folder/home" && cp -r "$(dirname "$0")/.." "$folder/home/tests"
    [ -z "${JSL-}" ] || { cp "$JSL" "$folder/home/jsl" && export JSL=$folder/home/jsl; }
    chmod 755 "$folder" && chown -R "$user" "$folder/home" "$NODE_TMPDIR" && cd "$folder/home"
    set -- setpriv --reuid="$user" --regid="$(id -g "$user")" --clear-groups \
        env HOME="$PWD" USER="$user" LOGNAME="$user" "$@"
fi
"$@"
