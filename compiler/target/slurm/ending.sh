# shellcheck shell=bash disable=SC2034,SC2154 # it shares variables with the job's script
# What a job does about its own end. A script with `retry` has the functions that it calls, and a driver that keeps
# a record adds the witness to every script that it submits. These run in traps, where a bare `return` would give the
# status from before the trap.

# RETRIES [APPENDS]: Slurm's own requeues count as attempts, so the last attempt forbids them.
jsl_retry() {
    jsl_retries=$1
    jsl_watch_end
    ((JSL_ATTEMPT <= $1 + 1)) || jsl_fail "all $(($1 + 1)) attempts are used up"
    ((JSL_ATTEMPT <= $1)) || jsl_on_own_cluster scontrol update "JobId=$JSL_JOB_ID" Requeue=0
    ((JSL_ATTEMPT == 1)) || jsl_is_again=yes
    for jsl_log in /dev/stdout /dev/stderr; do # which Slurm opens for appending
        [[ ${jsl_is_again-}${2-} || ! -f $jsl_log ]] || : >"$jsl_log"
    done
}

jsl_on_own_cluster() (
    unset "${!SQUEUE_@}" "${!SCONTROL_@}" SLURM_CLUSTERS
    SLURM_TIME_FORMAT=%s "$@"
)

# A batch's script may outlast the SIGTERM of its time limit, and then this shell is killed with it.
jsl_watch_end() {
    jsl_at_exit=jsl_end jsl_at_signal='jsl_conclude going' jsl_fate=running
    trap jsl_end EXIT
}

jsl_leave() {
    trap '' TERM
    jsl_result=$1
    exit "$1"
}

# When a signal kills the shell, $? is only that of its last command.
jsl_end() {
    jsl_result=${jsl_result-$(($? ? $? : -1))}
    trap '' TERM
    eval "${jsl_clean_up-}"
    jsl_conclude "$jsl_result"
    # Slurm puts a requeued job off for two minutes, unless it is put off already.
    [[ $jsl_fate != pending || ! ${jsl_retries-} ]] ||
        jsl_on_own_cluster scontrol update "JobId=$JSL_JOB_ID" StartTime=now+5 2>/dev/null
}

# STATUS, or `going`. With `incomplete`, Slurm requeues no job that was cancelled meanwhile.
jsl_conclude() {
    [[ $BASHPID == "$$" && $jsl_fate == running ]] || return 0
    jsl_learn_fate "$1"
    for jsl_try in 1 2 3; do
        [[ $jsl_fate == failed && $JSL_ATTEMPT -le ${jsl_retries-0} ]] || break
        ((jsl_try > 1)) || echo "jsl: attempt $JSL_ATTEMPT of $((jsl_retries + 1)) failed${jsl_why:+: $jsl_why}" >&2
        (trap '' TERM && jsl_on_own_cluster scontrol requeue ${jsl_still_runs:+incomplete} "$JSL_JOB_ID") || sleep 1
        jsl_learn_fate "$1"
    done
    [[ $jsl_fate == running ]] || ${jsl_at_fate-}
}

# STATUS: sets jsl_fate to a state of a record, and jsl_why to its cause. A job may exit with 0 though it was stopped,
# and Slurm shows any that it stops as COMPLETING. With no answer, a success is not certain, and it stays `running`.
jsl_learn_fate() {
    local +x pause id state restarts end preempted partition reason
    for pause in 1 4 16 ''; do
        IFS='|' read -r id state restarts end preempted partition reason < <(trap '' TERM && jsl_on_own_cluster squeue \
            --all --noheader --states=all --jobs="$SLURM_JOB_ID" 2>/dev/null \
            --Format='JobID:|,State:|,RestartCnt:|,EndTime:|,PreemptTime:|,Partition:|,Reason:' | grep "^$SLURM_JOB_ID|")
        [[ ! $id && $pause && $1 != going ]] || break
        sleep "$pause"
    done
    jsl_fate=failed jsl_why='' jsl_still_runs=''
    [[ ! $state =~ ^(|RUNNING|SIGNALING|RESIZING|SUSPENDED|STOPPED)$ ]] || jsl_still_runs=yes
    if ((restarts >= JSL_ATTEMPT)); then
        jsl_fate=pending
    elif [[ $jsl_still_runs && ($1 == going || $1$id == 0) ]]; then
        jsl_fate=running
    elif [[ $preempted == [1-9]* ]]; then
        jsl_why=preempted
    elif [[ $jsl_still_runs ]]; then
        if jsl_is_overdue "$end" "$partition"; then
            jsl_why='time limit'
        elif jsl_ran_out_of_memory "$1"; then
            jsl_why='out of memory'
        elif [[ $1 == 0 ]]; then
            jsl_fate=succeeded
        fi
    else
        case $reason in
        TimeLimit) jsl_why='time limit' ;;
        NodeDown) jsl_why='lost node' ;;
        *) jsl_fate=cancelled ;;
        esac
    fi
}

# END PARTITION: Slurm looks at time limits twice a minute, but also fails a job that ends past its own.
jsl_is_overdue() {
    local +x now grace
    printf -v now '%(%s)T' -1
    [[ $1 == [1-9]* ]] && ((now >= $1)) || return 1
    grace=$({ jsl_on_own_cluster scontrol show partition "$2" && jsl_on_own_cluster scontrol show config; } |
        sed -En 's/.*OverTimeLimit *= *([0-9]+|UNLIMITED).*/\1/p' | head -n 1)
    [[ $grace != UNLIMITED ]] && ((now >= $1 + grace * 60))
}

# STATUS: a kill in the script's own cgroup fails the job whatever its status. Of one in a step, the log tells.
jsl_ran_out_of_memory() {
    local +x kinds path
    while IFS=: read -r _ kinds path; do
        [[ $path == */step_batch* ]] && grep -qs '^oom_kill [1-9]' "/sys/fs/cgroup/$kinds$path"/memory.{events,oom_control} &&
            return 0
    done </proc/self/cgroup
    [[ $1 != 0 && -f /dev/stderr ]] && tail -c 4096 /dev/stderr | tac | sed '/^jsl: attempt /q' |
        grep -aqE "oom.kill event.* StepId=${SLURM_JOB_ID}[.]"
}

# The driver has set jsl_record, jsl_job_names by index, and jsl_tells_logs if it does not know them.
jsl_begin_witness() {
    [[ $JSL_JOB_ID == *_* ]] && jsl_name=${jsl_job_names[${JSL_JOB_ID#*_}]} || jsl_name=${jsl_job_names[0]}
    jsl_at_fate=jsl_testify
    jsl_watch_end
    jsl_testify
}

jsl_testify() {
    local +x more=''
    [[ $jsl_fate != failed || ! $jsl_why ]] || more=", \"cause\": \"$jsl_why\""
    [[ $jsl_fate != failed || $more || ${jsl_result-} != [1-9]* ]] || more=", \"exit\": $jsl_result"
    [[ ! $jsl_tells_logs ]] || more+=$(jsl_name_log log 1 && [[ ! /proc/$$/fd/1 -ef /proc/$$/fd/2 ]] && jsl_name_log errors 2)
    [[ ! ${jsl_reason-} ]] || more+=", \"log\": \"slurm-$JSL_JOB_ID.out\"" # see jsl_explain_failure
    echo "{\"job\": $jsl_name, \"state\": \"$jsl_fate\", \"attempt\": $JSL_ATTEMPT$more}" 2>/dev/null \
        >>"$jsl_record/witness/$HOSTNAME.jsonl"
}

# KEY DESCRIPTOR
jsl_name_log() {
    [[ ! -f /proc/$$/fd/$2 ]] || readlink -z "/proc/$$/fd/$2" | iconv -f UTF-8 -t UTF-8 2>/dev/null |
        sed -zn '/[[:cntrl:]]/d; s/["\\]/\\&/g; s/.*/, "'"$1"'": "&"/p' | tr -d '\0'
}
