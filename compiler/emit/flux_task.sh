#!/bin/bash -p
# Starts one task of a jsl job under Flux, or the script of a batch, with the JSL_* variables set.
#
#   jsl-task task|batch JOB_ID NODE_RANK HOST NODE_CORES
#
# The commands are in jsl-task.data, where Flux expands nothing; flux_launch.py writes it. With -p, bash runs
# none of the caller's start-up files or functions. The names here start with jsl_ to leave the job's alone.
jsl_role=$1 jsl_host=$4 jsl_node_cores=$5
export JSL_JOB_ID=$2 JSL_NODE_RANK=$3 JSL_FILES=${0%/*}

# Sets jsl_command and the arguments of env for this rank, and counts the tasks.
jsl_read_tasks() {
    local jsl_record jsl_value jsl_cores jsl_sharers jsl_mine=
    jsl_command=() jsl_unsettings=() jsl_settings=() jsl_leader_may_move=0 JSL_TASKS=0
    while IFS= read -r -d '' jsl_record; do
        jsl_value=${jsl_record#*:}
        case ${jsl_record%%:*},$jsl_mine in
        flux,*) jsl_flux=$jsl_value ;;
        leader,*) jsl_leader_may_move=1 ;;
        count,*)
            jsl_mine=$((JSL_RANK >= JSL_TASKS && JSL_RANK < JSL_TASKS + jsl_value))
            JSL_TASKS=$((JSL_TASKS + jsl_value))
            ;;
        cores,1) jsl_cores=$jsl_value ;;
        sharers,1) jsl_sharers=$jsl_value ;;
        unset,1) jsl_unsettings+=(-u "$jsl_value") ;;
        set,1) jsl_settings+=("$jsl_value") ;;
        word,1) jsl_command+=("$jsl_value") ;;
        file,1) jsl_command+=("$JSL_FILES/$jsl_value") ;;
        esac
    done <"$0.data"
    JSL_CORES=$((${jsl_cores:-$jsl_node_cores} / ${jsl_sharers:-1}))
    ((JSL_CORES)) || JSL_CORES=1
}

# One task on each node asks Flux, and the others wait for its answer. If it fails, Flux ends the job.
jsl_share_hosts() {
    if ((JSL_LOCAL_RANK == 0)); then
        JSL_HOSTS=$("$jsl_flux" hostlist --expand --delimiter=, local </dev/null) || return
        JSL_LEADER=${JSL_HOSTS%%,*}
        if ((jsl_leader_may_move)); then
            JSL_LEADER=$("$jsl_flux" job taskmap --hostname=0 "$FLUX_JOB_ID" </dev/null) || return
        fi
        echo "$JSL_LEADER $JSL_HOSTS" >"$0.hosts"
        return
    fi
    # A line that is only partly written has no end yet, so `read` fails on it.
    until IFS=' ' read -r JSL_LEADER JSL_HOSTS 2>/dev/null <"$0.hosts"; do
        command -p sleep 0.1
    done
}

jsl_find_hosts() {
    if [[ $jsl_role == batch ]]; then
        JSL_NODES=$("$jsl_flux" getattr size) || return
    else
        JSL_NODES=$FLUX_JOB_NNODES
    fi
    JSL_HOSTS=$jsl_host JSL_LEADER=$jsl_host
    if ((JSL_NODES > 1)) && [[ $jsl_role == batch ]]; then
        JSL_HOSTS=$("$jsl_flux" hostlist --expand --delimiter=, instance </dev/null)
    elif ((JSL_NODES > 1)); then
        jsl_share_hosts
    fi
}

# Flux's exit-on-error looks only at the first task to exit, so each stays to report its own failure.
# Flux signals the whole process group: the command gets what is ignored here.
jsl_run_and_report() {
    local jsl_signal jsl_status
    for jsl_signal in {1..64}; do
        trap : "$jsl_signal" 2>/dev/null
    done
    "$@"
    jsl_status=$?
    if ((jsl_status)); then
        "$jsl_flux" job raise --type=exec --message="task $JSL_RANK ended with status $jsl_status" \
            "$FLUX_JOB_ID" </dev/null 2>/dev/null
    fi
    exit "$jsl_status"
}

if [[ $jsl_role == batch ]]; then
    export JSL_RANK=0 JSL_LOCAL_RANK=0 JSL_LAUNCH=$JSL_FILES/jsl-launch
else
    export JSL_RANK=$FLUX_TASK_RANK JSL_LOCAL_RANK=$FLUX_TASK_LOCAL_ID
    unset JSL_LAUNCH
fi
jsl_read_tasks
jsl_find_hosts || exit
export JSL_TASKS JSL_CORES JSL_NODES JSL_HOSTS JSL_LEADER
if ((${#jsl_command[@]} == 0)); then
    echo "jsl: this job has no task of rank $JSL_RANK" >&2
    exit 1
fi

# env would take a program whose name holds `=` for a variable, and `-` for an option.
if [[ ${jsl_command[0]} == *=* || ${jsl_command[0]} == - ]]; then
    jsl_command=(/bin/bash -pc 'exec -- "$@"' jsl "${jsl_command[@]}")
fi
set -- /usr/bin/env "${jsl_unsettings[@]}" -- "${jsl_settings[@]}" "${jsl_command[@]}"
if [[ $jsl_role == batch ]] || ((JSL_TASKS == 1)); then
    exec "$@"
fi
jsl_run_and_report "$@"
