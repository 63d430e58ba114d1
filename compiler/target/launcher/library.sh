# shellcheck shell=sh
# The launcher's functions. A script is shipped with only those that it calls. They need only what BusyBox has.
# Under Flux they run with the job's own PATH.

# NAME MODE, with the contents on standard input
jsl_write_file() {
    mkdir -p "$(dirname "$JSL_FILES/$1")" && cat >"$JSL_FILES/$1" && chmod "$2" "$JSL_FILES/$1"
}

# INDEX FIRST END ALL: this is task INDEX of a kind that has FIRST to END of ALL the tasks in its slots.
jsl_locate() {
    jsl_index=$1 jsl_first=$2 jsl_end=$3 jsl_all=$4
}

# PLACES [PLACE]: counts the tasks out to that many nodes or slots, and looks only at the one that this task is in.
jsl_narrow() {
    jsl_place=${2:-0}
    while
        jsl_low=$(((jsl_first + $1 - 1 - jsl_place) / $1)) jsl_high=$(((jsl_end + $1 - 1 - jsl_place) / $1))
        [ $((jsl_index >= jsl_high - jsl_low && jsl_place < $1 - 1)) = 1 ]
    do
        jsl_index=$((jsl_index - jsl_high + jsl_low)) jsl_place=$((jsl_place + 1))
    done
    jsl_first=$jsl_low jsl_end=$jsl_high jsl_all=$(((jsl_all + $1 - 1 - jsl_place) / $1))
}

# FIRST COUNT: shows the task its part of its slot's GPUs. The node's slots have COUNT each, from FIRST on.
jsl_show_gpus() {
    jsl_visible=${CUDA_VISIBLE_DEVICES-} CUDA_VISIBLE_DEVICES='' jsl_index=$((jsl_first + jsl_index))
    jsl_gpu=$((jsl_index * $2 / jsl_all))
    while [ -z "$CUDA_VISIBLE_DEVICES" ] || [ $jsl_gpu -lt $(((jsl_index + 1) * $2 / jsl_all)) ]; do
        jsl_device=$(($1 + jsl_place * $2 + jsl_gpu)) jsl_gpu=$((jsl_gpu + 1))
        # shellcheck disable=SC2086
        [ -z "$jsl_visible" ] ||
            jsl_device=$(IFS=, && set -- $jsl_visible && shift $((jsl_device % $#)) && echo "${1:-$jsl_device}")
        CUDA_VISIBLE_DEVICES=$CUDA_VISIBLE_DEVICES${CUDA_VISIBLE_DEVICES:+,}$jsl_device
    done
    export CUDA_VISIBLE_DEVICES
}

# SIGNAL WHOM SECONDS FUNCTION: runs a batch's script, and passes the signal on, or sends it after that many seconds
# unless those are empty. WHOM is `-` for all its programs, or else empty. This one needs bash and GNU coreutils.
jsl_run_and_signal() {
    set -m
    "$4" <&0 &
    jsl_child=$! jsl_signal=$1 jsl_whom=$2$!
    set +m
    trap 'jsl_waits=yes; kill -- "-$jsl_child"' TERM HUP
    trap 'jsl_waits=yes; kill -s "$jsl_signal" -- "$jsl_whom"' "$1"
    if [ -n "$3" ]; then
        { PATH=$PATH:/usr/bin:/bin timeout "$3" tail --pid="$jsl_child" -f /dev/null ||
            kill -s "$1" -- "$jsl_whom"; } >/dev/null 2>&1 &
    fi
    jsl_wait
}

# For jsl_child, and returns its status. A trap cuts `wait` short, so each sets jsl_waits.
jsl_wait() {
    jsl_waits=yes
    while [ -n "$jsl_waits" ]; do
        jsl_waits=''
        wait "$jsl_child"
        jsl_status=$?
        [ -z "$jsl_waits" ] || ${jsl_at_signal-}
    done
    return "$jsl_status"
}
