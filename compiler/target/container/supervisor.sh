# shellcheck shell=sh
# Starts one container's tasks, and ends when they all have or one fails. It needs only what BusyBox has. A script is
# shipped with only the functions that it calls.

# What happens is written to descriptor 9, a line an event, since sh cannot wait for whichever child ends first.
jsl_begin() {
    jsl_running=0 jsl_status=0 jsl_pids=' ' jsl_timers='' jsl_input=/dev/null jsl_rank=0 jsl_passed_on=''
    jsl_work=$(mktemp -d) && mkfifo "$jsl_work/events" && exec 9<>"$jsl_work/events" || exit 125
    trap 'rm -rf "$jsl_work"' EXIT
    trap 'echo stop >&9' TERM INT HUP
}

# The number, from 1, of the host that runs rank 0
jsl_enter() {
    export JSL_NODE_RANK="${JSL_NODE_RANK:-0}" JSL_HOSTS="${JSL_HOSTS:-$(uname -n)}" JSL_LOCAL_RANK=0
    JSL_LEADER=$(echo "$JSL_HOSTS," | cut -d, -f"$1")
    export JSL_LEADER JSL_JOB_ID JSL_FILES JSL_RANK
}

# FUNCTION ARGUMENT...
jsl_start() {
    jsl_running=$((jsl_running + 1))
    (
        ("$@" <"$jsl_input" 9>&-) &
        # shellcheck disable=SC2086
        trap '' TERM $jsl_passed_on
        echo "started $!" >&9
        wait $! 2>/dev/null
        echo "ended $! $?" >&9
    ) &
}

# FIRST_NODE NODES TASKS ROUNDS ARGUMENT...: starts this container's tasks of the next block of ranks.
jsl_start_block() {
    jsl_node=$((JSL_NODE_RANK - $1)) jsl_nodes=$2 jsl_each=$3 jsl_tasks=$(($3 * $4)) jsl_started=0
    shift 4
    while [ $((jsl_node >= 0 && jsl_node < jsl_nodes && jsl_started < jsl_tasks)) = 1 ]; do
        jsl_round=$((jsl_started / jsl_each))
        JSL_RANK=$((jsl_rank + (jsl_round * jsl_nodes + jsl_node) * jsl_each + jsl_started % jsl_each))
        jsl_start jsl_task "$@"
        JSL_LOCAL_RANK=$((JSL_LOCAL_RANK + 1)) jsl_started=$((jsl_started + 1))
    done
    jsl_rank=$((jsl_rank + jsl_nodes * jsl_tasks))
}

# SECONDS EVENT
jsl_timer() {
    (
        trap 'kill -s KILL $!; exit' TERM
        sleep "$1" 9>&- &
        wait $! && echo "$2" >&9
    ) >/dev/null 2>&1 &
    jsl_timers="$jsl_timers $!"
}

# SIGNAL...
jsl_pass_on() {
    jsl_passed_on=$*
    for jsl_signal; do
        # shellcheck disable=SC2064
        trap "echo send $jsl_signal - >&9" "$jsl_signal"
    done
}

# SIGNAL [-]: with `-`, also to the programs of each task that leads a process group.
jsl_send() {
    for jsl_pid in $jsl_pids; do
        kill "-$1" "${2-}$jsl_pid" 2>/dev/null || kill "-$1" "$jsl_pid" 2>/dev/null
    done
}

# STATUS: the first reason to stop is the one that counts.
jsl_stop() {
    [ "$jsl_status" = 0 ] || return 0
    jsl_status=$1
    jsl_send TERM -
    jsl_timer 10 'send KILL -'
}

jsl_watch() {
    while [ "$jsl_running" -gt 0 ]; do
        read -r jsl_event jsl_what jsl_code <&9 || continue
        case $jsl_event in
        started)
            jsl_pids="$jsl_pids$jsl_what "
            [ "$jsl_status" = 0 ] || kill "$jsl_what" 2>/dev/null
            ;;
        ended)
            jsl_running=$((jsl_running - 1)) jsl_pids="${jsl_pids%% "$jsl_what" *} ${jsl_pids#* "$jsl_what" }"
            [ "$jsl_code" = 0 ] || jsl_stop "$jsl_code"
            ;;
        send) jsl_send "$jsl_what" "$jsl_code" ;;
        limit) echo "jsl: the job has reached its time limit" >&2 && jsl_stop 124 ;;
        stop) jsl_stop 143 ;;
        esac
    done
    # shellcheck disable=SC2086
    [ -z "$jsl_timers" ] || kill $jsl_timers 2>/dev/null
    exit "$jsl_status"
}

# With arguments, this script is $JSL_LAUNCH.
jsl_offer_launch() {
    JSL_LAUNCHER=$(cd "$(dirname "$0")" && pwd)/${0##*/} && export JSL_LAUNCHER JSL_LAUNCH="$jsl_work/launch" || return
    # shellcheck disable=SC2016
    printf '#!/bin/sh\n: "${1?a command is needed}"\nexec /bin/sh "$JSL_LAUNCHER" "$@"\n' >"$JSL_LAUNCH" &&
        chmod +x "$JSL_LAUNCH"
}
