# shellcheck shell=sh disable=SC2034,SC2154 # it shares the variables of container_launcher.sh
# Takes the place of container_launcher.sh's last line in a MiniCluster, where Flux starts the tasks.

# The operator mounts files without their modes, so each pod makes a copy that can be run.
jsl_copy_files() {
    mkdir -p "$JSL_FILES" || return
    [ ! -d "${0%/*}/files" ] || { cp -RL "${0%/*}/files/." "$JSL_FILES" && chmod -R u+x "$JSL_FILES"; }
}

jsl_become_task() {
    [ "$JSL_RANK" != "$FLUX_TASK_RANK" ] || exec env "$@"
}

# Flux would bind cores and GPUs by the machine's numbers, not the pod's.
jsl_flux_run() {
    jsl_count=--ntasks=$JSL_TASKS
    [ $((JSL_TASKS % JSL_NODES)) != 0 ] || jsl_count=--tasks-per-node=$((JSL_TASKS / JSL_NODES))
    export JSL_HOSTS
    exec flux run --nodes="$JSL_NODES" "$jsl_count" --taskmap="manual:$jsl_taskmap" \
        -o exit-timeout=none -o exit-on-error -o cpu-affinity=off -o gpu-affinity=off \
        ${jsl_limit:+"--time-limit=${jsl_limit}s"} \
        ${jsl_signal:+"--signal=$jsl_signal@$((jsl_limit - jsl_signal_after))s"} \
        /bin/sh "$0" --jsl-task "$@"
}

export JSL_FILES="${TMPDIR:-/tmp}/jsl-files"
jsl_describe
case $#:${1-}:$jsl_batch in
1:--jsl-files:*) jsl_copy_files ;;
*:--jsl-task:*)
    shift
    JSL_NODE_RANK=$(flux getattr rank) jsl_starter=jsl_become_task
    jsl_enter
    jsl_each_kind "$@"
    echo "jsl: Flux started task $FLUX_TASK_RANK on the wrong node" >&2
    exit 125
    ;;
0::) jsl_prepare && jsl_flux_run ;;
0::yes) jsl_main ;;
*)
    # $JSL_LAUNCH, within the batch's own time limit.
    jsl_limit='' jsl_signal=''
    jsl_flux_run "$@"
    ;;
esac
