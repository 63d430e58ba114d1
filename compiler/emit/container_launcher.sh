#!/bin/sh
# Starts one container's tasks, and ends when they all have or one fails. It needs only what BusyBox has.
#
# After it come the job's own jsl_describe, jsl_prepare, jsl_each_kind and jsl_script, and a call of jsl_main.
# With arguments, it is $JSL_LAUNCH. All names start with jsl_, so that none of the image's variables changes.
# Lines that hold only a comment are not shipped.
jsl_batch='' jsl_leader=0 jsl_limit='' jsl_signal='' jsl_signal_after='' jsl_input=/dev/null

# NAME MODE, with the contents on standard input
jsl_file() {
    mkdir -p "$(dirname "$JSL_FILES/$1")" && cat >"$JSL_FILES/$1" && chmod "$2" "$JSL_FILES/$1"
}

# What happens is written to descriptor 9, a line an event, since sh cannot wait for whichever child ends first.
jsl_start() {
    jsl_running=$((jsl_running + 1))
    (
        (exec env "$@" <"$jsl_input" 9>&-) &
        echo "started $!" >&9
        wait $! 2>/dev/null
        echo "ended $! $?" >&9
    ) &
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

# FIRST COUNT SHARERS: gives task $jsl_index its part of those GPUs, as places among the visible ones.
jsl_bind_gpus() {
    jsl_gpu=$(($1 + jsl_index * $2 / $3)) jsl_gpus=''
    while [ -z "$jsl_gpus" ] || [ $jsl_gpu -lt $(($1 + (jsl_index + 1) * $2 / $3)) ]; do
        jsl_device=$jsl_gpu
        [ -z "$jsl_visible" ] || jsl_device=$(echo "$jsl_visible," | cut -d, -f$((jsl_gpu + 1)))
        jsl_gpus=$jsl_gpus${jsl_gpus:+,}$jsl_device jsl_gpu=$((jsl_gpu + 1))
    done
    export CUDA_VISIBLE_DEVICES="$jsl_gpus"
}

# FIRST_RANK COUNT FIRST_NODE NODES CYCLIC CORES FIRST_GPU GPUS SHARERS, then the arguments of env.
jsl_kind() {
    jsl_node=$((JSL_NODE_RANK - $3)) jsl_index=0 jsl_share="$7 $8 $9"
    [ $jsl_node -ge 0 ] && [ $jsl_node -lt "$4" ] || return 0
    JSL_RANK=$(($1 + (jsl_node * $2 + $4 - 1) / $4)) jsl_end=$(($1 + ((jsl_node + 1) * $2 + $4 - 1) / $4)) jsl_step=1
    [ "$5" = 0 ] || JSL_RANK=$(($1 + jsl_node)) jsl_end=$(($1 + $2)) jsl_step=$4
    JSL_CORES=$6
    [ "$6" != 0 ] || JSL_CORES=$(($(nproc) / (($2 + $4 - 1) / $4)))
    [ "$JSL_CORES" != 0 ] || JSL_CORES=1
    shift 9
    while [ $JSL_RANK -lt $jsl_end ]; do
        # shellcheck disable=SC2086
        case $jsl_share in
        *' 0 '*) jsl_show_all_gpus ;;
        *) jsl_bind_gpus $jsl_share ;;
        esac
        $jsl_starter "$@"
        JSL_RANK=$((JSL_RANK + jsl_step)) JSL_LOCAL_RANK=$((JSL_LOCAL_RANK + 1)) jsl_index=$((jsl_index + 1))
    done
}

jsl_show_all_gpus() {
    unset CUDA_VISIBLE_DEVICES
    [ -z "$jsl_visible" ] || export CUDA_VISIBLE_DEVICES="$jsl_visible"
}

jsl_send() {
    for jsl_pid in $jsl_pids; do kill -s "$1" "$jsl_pid" 2>/dev/null; done
}

# STATUS: the first reason to stop is the one that counts.
jsl_stop() {
    [ "$jsl_status" = 0 ] || return 0
    jsl_status=$1
    jsl_send TERM
    jsl_timer 10 kill
}

jsl_watch() {
    while [ "$jsl_running" -gt 0 ]; do
        read -r jsl_event jsl_task jsl_code <&9 || continue
        case $jsl_event in
        started)
            jsl_pids="$jsl_pids$jsl_task "
            [ "$jsl_status" = 0 ] || kill "$jsl_task" 2>/dev/null
            ;;
        ended)
            jsl_running=$((jsl_running - 1)) jsl_pids="${jsl_pids%% "$jsl_task" *} ${jsl_pids#* "$jsl_task" }"
            [ "$jsl_code" = 0 ] || jsl_stop "$jsl_code"
            ;;
        signal) jsl_send "$jsl_signal" ;;
        limit) echo "jsl: the job has reached its time limit" >&2 && jsl_stop 124 ;;
        stop) jsl_stop 143 ;;
        kill) jsl_send KILL ;;
        esac
    done
}

jsl_enter() {
    : "${JSL_NODE_RANK:=0}" "${JSL_HOSTS:=$(uname -n)}"
    export JSL_NODE_RANK JSL_HOSTS JSL_JOB_ID JSL_NODES JSL_TASKS JSL_RANK JSL_CORES JSL_FILES
    export JSL_LOCAL_RANK=0 JSL_LEADER
    JSL_LEADER=$(echo "$JSL_HOSTS," | cut -d, -f$((jsl_leader + 1)))
    jsl_visible=${CUDA_VISIBLE_DEVICES-}
}

jsl_offer_launch() {
    export JSL_LAUNCH="$jsl_work/launch" JSL_LAUNCHER="$jsl_self"
    # shellcheck disable=SC2016
    printf '#!/bin/sh\nexec /bin/sh "$JSL_LAUNCHER" "$@"\n' >"$JSL_LAUNCH" && chmod +x "$JSL_LAUNCH"
}

jsl_main() {
    jsl_running=0 jsl_status=0 jsl_pids=' ' jsl_timers='' jsl_starter=jsl_start
    jsl_self=$(cd "$(dirname "$0")" && pwd)/${0##*/}
    jsl_work=$(mktemp -d) && mkfifo "$jsl_work/events" && exec 9<>"$jsl_work/events" || exit 125
    trap 'rm -rf "$jsl_work"' EXIT
    jsl_describe
    if [ $# = 0 ]; then
        jsl_prepare || exit 125
        [ -z "$jsl_limit" ] || jsl_timer "$jsl_limit" limit
        [ -z "$jsl_signal" ] || jsl_timer "$jsl_signal_after" signal
    fi
    trap 'echo stop >&9' TERM INT HUP
    jsl_enter
    if [ $# = 0 ] && [ -n "$jsl_batch" ]; then
        jsl_offer_launch && jsl_script || exit 125
    else
        jsl_each_kind "$@"
    fi
    jsl_watch
    # shellcheck disable=SC2086
    [ -z "$jsl_timers" ] || kill $jsl_timers 2>/dev/null
    exit "$jsl_status"
}
