# shellcheck shell=bash disable=SC2154 # the driver sets jsl_flux, jsl_record, jsl_job, jsl_node and jsl_node_tasks
# What the driver adds to a job that is recorded or retried, and the script of an attempt's gates. Much of it runs
# in a trap, where a bare `return` would give the status from before the trap.

# Prints the first of the events, in JSON, that ends the job.
jsl_first_end() {
    while IFS='' TMOUT=0 read -r jsl_event; do
        case $jsl_event in
        *'"name":"finish"'* | *'"name":"exception"'*'"severity":0'*) echo "$jsl_event" && return 0 ;;
        esac
    done
}

jsl_end_of() {
    "$jsl_flux" job eventlog --format=json "$1" </dev/null | jsl_first_end
}

# FLUX OUTCOME ID...: whether one of these attempts has that outcome. One that Flux has purged has none.
jsl_gate() {
    jsl_flux=$1
    for jsl_id in "${@:3}"; do
        case $2:$(jsl_end_of "$jsl_id") in
        *'"name":"finish"'*'"status":0}'*) [[ $2 == failed ]] || return 0 ;;
        succeeded:* | failed: | failed:*'"type":"cancel"'*) ;;
        *) return 0 ;;
        esac
    done
    return 1
}

jsl_cancel_self() {
    "$jsl_flux" job raise --type=cancel --message="its job was cancelled" "$FLUX_JOB_ID"
}

# A job with attempts is known by the id of its last gate, which a memo names. To cancel that ends the attempt.
jsl_heed_gate() {
    [[ $FLUX_TASK_RANK == 0 ]] || return 0
    [[ $("$jsl_flux" job eventlog --format=json "$FLUX_JOB_ID" </dev/null) =~ \"jsl_job\":\"([[:alnum:]]+)\" ]] || return 0
    set -- "${BASH_REMATCH[1]}"
    [[ ! $(jsl_end_of "$1") ]] || { jsl_cancel_self </dev/null && exit 1; }
    jsl_watcher=$(
        exec 2>/dev/null </dev/null
        trap '' {1..64}
        "$jsl_flux" job wait-event "$1" clean | { TMOUT=0 read -r && jsl_cancel_self; } >/dev/null &
        jobs -p
    )
}

# STATE [MORE]
jsl_tell() {
    TMOUT=0 read -r jsl_host </proc/sys/kernel/hostname &&
        echo "{\"job\": $jsl_job, \"state\": \"$1\", \"attempt\": $JSL_ATTEMPT$2}" >>"$jsl_record/witness/$jsl_host.jsonl"
}

# Whether all other tasks have succeeded too. Those of a node count in a file, and the nodes in the job's KVS.
jsl_is_last() {
    if [[ $jsl_node_tasks != 1 ]]; then
        echo >>"$0.$FLUX_JOB_ID.done" && mapfile jsl_done <"$0.$FLUX_JOB_ID.done" || return 1
        [[ ${#jsl_done[@]} == "$jsl_node_tasks" ]] || return 1
    fi
    [[ $FLUX_JOB_NNODES != 1 ]] || return 0
    "$jsl_flux" kvs put "jsl-done.$jsl_node=1" &&
        "$jsl_flux" kvs ls -1 jsl-done | { mapfile jsl_done && [[ ${#jsl_done[@]} == "$FLUX_JOB_NNODES" ]]; }
}

# Sets jsl_end to the exception that ends this job, if there is one. The log lags, but not behind a memo of our own.
# A key that is no name in Python would break `flux jobs`.
jsl_ask_end() {
    "$jsl_flux" job memo "$FLUX_JOB_ID" jsl_ends=1 &&
        jsl_end=$("$jsl_flux" job wait-event --timeout=30 --verbose --format=json -m jsl_ends=1 "$FLUX_JOB_ID" memo) &&
        jsl_end=$(echo "$jsl_end" | jsl_first_end)
}

# STATUS. With jsl_end, as report_of in tracker.py has it.
jsl_tell_failure() {
    [[ ! $jsl_end =~ \"task\ [0-9]+\ ended\ with\ status\ ([0-9]+) ]] || set -- "${BASH_REMATCH[1]}"
    case $jsl_end in
    *'"type":"cancel"'*) jsl_tell cancelled ;;
    *'"type":"timeout"'*) jsl_tell failed ', "cause": "time limit"' ;;
    *'"type":"node-failure"'*) jsl_tell failed ', "cause": "lost node"' ;;
    *) if (($1 > 128 && $1 <= 192)); then
        jsl_tell failed ", \"signal\": $(($1 - 128))"
    else
        jsl_tell failed ", \"exit\": $1"
    fi ;;
    esac
}

# STATUS. Of a node's tasks that fail, the first speaks. The others wait for it, as their exit may end the shell.
jsl_testify() {
    jsl_end=''
    if [[ $1 == 0 ]]; then
        # Bash also leaves with 0 if it dies of a signal before the command has run.
        [[ $jsl_status == 0 ]] && jsl_is_last && jsl_ask_end || return 0
        if [[ $jsl_end ]]; then jsl_tell_failure 0; else jsl_tell succeeded; fi
    elif [[ $FLUX_JOB_SIZE == 1 ]]; then
        jsl_ask_end
        jsl_tell_failure "$1"
    elif (set -C && : >"$0.$FLUX_JOB_ID.failed"); then
        jsl_end=$("$jsl_flux" job wait-event --timeout=1 --format=json -m severity=0 "$FLUX_JOB_ID" exception)
        jsl_tell_failure "$1"
        echo >>"$0.$FLUX_JOB_ID.failed"
    else
        for _ in {1..30}; do
            [[ -s $0.$FLUX_JOB_ID.failed ]] || command -p sleep 0.1
        done
    fi
}

jsl_leave() {
    set -- "$?"
    trap '' {1..64}
    trap - CHLD
    [[ ! $jsl_watcher ]] || kill -KILL "$jsl_watcher"
    [[ ! $jsl_record ]] || jsl_testify "$1"
}

# From here on the task tells the record, if there is one, how the job goes.
jsl_witness() {
    jsl_watcher='' jsl_status=''
    [[ $jsl_record && -d $jsl_record/witness ]] || jsl_record=''
    [[ ! $jsl_record || $FLUX_TASK_RANK != 0 ]] || jsl_tell running 2>/dev/null
    trap 'jsl_leave >/dev/null 2>&1 </dev/null' EXIT
}

jsl_become() {
    exec /usr/bin/env -u SHLVL -u _ -u OLDPWD -- "${jsl_kept[@]}" "$@"
}

# COMMAND...: a batch has ended only once its brokers have, so it is they that are watched.
jsl_run_broker() {
    # shellcheck disable=SC2034 # for jsl_pass
    jsl_child='' jsl_is_ending=''
    jsl_keep_variables
    jsl_run '' true jsl_become "$@"
}
