# shellcheck shell=bash disable=SC2034,SC2154 # it shares variables with the script and its supervisor
# Starts, watches and stops job steps: those of $JSL_LAUNCH, and the jobs that a batch holds.
# A script has only the functions that it calls.

# Prints "NAME STEP NODES" for each running step. jsl's are named jsl-JOB, and jsl-JOB@HOST-PID by $JSL_LAUNCH.
jsl_ask_for_steps() (
    jsl_parts=$(printenv SLURM_JOB_ID "${!SLURM_JOB_ID_HET_GROUP_@}" | sort -u | paste -sd,)
    unset "${!SQUEUE_@}" && squeue --noheader --steps --jobs="$jsl_parts" --format='%j %i %N'
)

# The same with JOB for NAME.
jsl_list_steps() {
    jsl_ask_for_steps | sed -En 's/^jsl-([0-9]+)[^ ]*/\1/p'
}

# SRUN...: srun ends as the tasks that it killed did. This ends as the one that failed, if the log leaves no doubt.
jsl_report_cause() {
    jsl_log_size=$(stat -Lc %s /dev/stderr); "$@"; jsl_status=$?
    [[ $jsl_status =~ 137|143 && $jsl_log_size && -f /dev/stderr ]] || return "$jsl_status"
    jsl_cause=$(tail -c "+$jsl_log_size" /dev/stderr | sed -En '/DUE TO TIME/p; / 1(37|43)$/d; s/srun: .*: Exited with exit code //p' | sort -u)
    [[ $jsl_cause =~ ^[1-9][0-9]{0,2}$ ]] && ((jsl_cause < 256)) && return "$jsl_cause" || return "$jsl_status"
}

# SRUN...: runs it, and passes signals on to its tasks. srun does that for USR1 and USR2, but on others kills them.
jsl_relay() {
    set -m # so that a signal to the script's group does not reach srun
    "$@" <&0 &
    jsl_srun=$! jsl_waits=yes
    { tail --pid=$$ -f /dev/null && kill "$jsl_srun"; } &>/dev/null & # SIGKILL cannot be passed on
    jsl_guards=("-$!")
    set +m
    trap 'jsl_waits=yes; kill -USR1 "$jsl_srun"' USR1
    trap 'jsl_waits=yes; kill -USR2 "$jsl_srun"' USR2
    for jsl_signal in HUP INT QUIT TERM; do
        # shellcheck disable=SC2064
        trap "jsl_waits=yes; jsl_signal_tasks $jsl_signal" "$jsl_signal"
    done
    while [[ $jsl_waits ]]; do
        jsl_waits=''
        wait "$jsl_srun"
        jsl_status=$?
    done
    kill -- "${jsl_guards[@]}" 2>/dev/null
    return "$jsl_status"
}

# Sets jsl_steps, and fails if this launch has none running.
jsl_find_own_steps() {
    mapfile -t jsl_steps < <(jsl_ask_for_steps | awk -v name="$HOSTNAME-$$" 'sub(/.*@/, "", $1) && $1 == name { print $2 }')
    ((${#jsl_steps[@]}))
}

# SIGNAL: a step that still waits for room is given up. Tasks that outlast a TERM and their script have ten seconds.
jsl_signal_tasks() {
    # scancel also fails if the tasks end while it signals them, and srun must then be left to report them.
    { jsl_find_own_steps && { scancel --signal="$1" "${jsl_steps[@]}" || { sleep 2 && ! jsl_find_own_steps; }; }; } ||
        kill -s "$1" "$jsl_srun" 2>/dev/null
    jsl_log_size='' # the cause is known
    [[ $1 == TERM ]] || return 0
    (while kill -0 "$PPID"; do sleep 1; done && sleep 10 && kill "$jsl_srun") &>/dev/null &
    jsl_guards+=("$!")
}

# OPTION...: sets room aside with a step that idles until this shell ends, and sets jsl_held_nodes and jsl_held_slots.
# Slurm takes a host for each task only once the nodes are known.
jsl_hold() {
    jsl_forget_request
    set -m # signals are for the tasks
    # shellcheck disable=SC2016
    coproc jsl_holder {
        exec srun "$@" --mpi=none --job-name=jsl-room --export=ALL --input=all /bin/sh -c \
            '[ "$SLURM_PROCID" != 0 ] || echo "jsl-room $SLURM_STEP_NODELIST $SLURM_STEP_TASKS_PER_NODE"; exec cat'
    }
    set +m
    # shellcheck disable=SC2064
    trap "kill $! 2>/dev/null" EXIT
    until read -r jsl_word jsl_held_nodes jsl_held_slots <&"${jsl_holder[0]}" || return; [[ $jsl_word == jsl-room ]]; do
        : # a site's prolog may print too
    done
    trap - EXIT
}

# JOB: sets jsl_step and jsl_step_nodes, once the supervisor has seen the job's step.
jsl_await_step() {
    : >"$jsl_folder/sought-$1"
    until read -r jsl_step jsl_step_nodes 2>/dev/null <"$jsl_folder/step-$1"; do
        sleep 0.2
    done
}

# One call serves all who wait for a step. It grows rarer, until a job starts or ends and so a step may start.
look_for_steps() {
    local +x job step sought=''
    ((++ticks >= ticks_between_looks)) || return
    for job in "${!groups[@]}"; do
        [[ ! -e $jsl_folder/sought-$job || -e $jsl_folder/step-$job ]] || sought=yes
    done
    [[ $sought ]] || return
    ticks=0 ticks_between_looks=$((ticks_between_looks < 50 ? ticks_between_looks * 2 : 64))
    while read -r job step; do
        [[ -e $jsl_folder/step-$job ]] || echo "$step" >"$jsl_folder/step-$job"
    done < <(jsl_list_steps)
}

# JOB PROBE NODES: leaves a mark that the job has started, and another once the function PROBE, if any, succeeds.
jsl_mark() {
    : >"$jsl_folder/after-$1"
    [[ $2 ]] || return
    jsl_forget_request
    srun --quiet --overlap --mpi=none --job-name=jsl-ready --nodes=1 --ntasks=1 --export=ALL \
        --nodelist="$(scontrol show hostnames "$3" | head -n 1)" "$BASH" "$jsl_folder/job" jsl_probe "$2" &>/dev/null &&
        : >"$jsl_folder/ready-$1"
}

jsl_probe() {
    until ("$1"); do
        sleep 0.25
    done
}

# JOB PROBE: has the marks made, if another job waits for them.
jsl_mark_step() {
    [[ ! ${awaited[$1]-} ]] || { jsl_await_step "$1" && jsl_mark "$@" "$jsl_step_nodes"; } &
}

jsl_mark_batch() {
    [[ ! ${awaited[$1]-} ]] || jsl_mark "$@" "$SLURMD_NODENAME" &
}

# JOB SIGNAL SECONDS
jsl_signal_step() {
    jsl_await_step "$1" && sleep "$3" && scancel --signal="$2" "$jsl_step"
}

# SECONDS NAME: a batch inside a batch is no step, so Slurm does not time it.
jsl_limit_time() {
    (sleep "$1" && echo "jsl: $2 ran out of time" >&2 && kill -- "-$jsl_group") &
}

# Runs in a process group of its own, which takes its watchers and timers along when it ends.
run_held() {
    set +m
    trap : TERM # what it waits for is in the group too
    jsl_group=$BASHPID JSL_JOB_ID+=.$1 JSL_ATTEMPT=${attempts[$1]}
    ((JSL_ATTEMPT == 1)) || jsl_is_again=yes
    "jsl_job_$1"
}

# A terminated srun kills its tasks outright, so they are asked first, and have ten seconds.
stop_all() {
    jsl_asked=() jsl_deadline=$((SECONDS + 10))
    ((${#groups[@]} == 0)) || while read -r jsl_job jsl_step _; do
        [[ ${groups[jsl_job]-} ]] && scancel --signal=TERM "$jsl_step" && jsl_asked+=("${groups[jsl_job]}")
    done < <(jsl_list_steps)
    for jsl_pid in "${jsl_asked[@]}"; do
        while ((SECONDS < jsl_deadline)) && kill -0 "$jsl_pid" 2>/dev/null; do
            sleep 0.1
        done
    done
    for jsl_pid in "${groups[@]}"; do
        kill -- "-$jsl_pid" 2>/dev/null
    done
    wait
}
