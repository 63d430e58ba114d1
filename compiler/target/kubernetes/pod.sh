# shellcheck shell=sh
# What a pod's script has besides the functions of any container's. It is shipped with only those that it calls.

# Names the job's pods. Kubernetes starts them one by one, so this gives them a minute to appear in DNS.
jsl_name_pods() {
    JSL_HOSTS='' jsl_pod=0 jsl_patience=60
    while [ $jsl_pod -lt "$JSL_NODES" ]; do
        jsl_host=$JSL_JOB_ID-$jsl_pod.$JSL_JOB_ID
        JSL_HOSTS=$JSL_HOSTS${JSL_HOSTS:+,}$jsl_host jsl_pod=$((jsl_pod + 1))
        while [ "$JSL_NODES" -gt 1 ] && [ $jsl_patience -gt 0 ] && command -v getent >/dev/null; do
            getent hosts "$jsl_host" >/dev/null && break
            sleep 1
            jsl_patience=$((jsl_patience - 1))
        done
    done
}

# LEADER, then the script's arguments: the two ways in which the operator and Flux call it. The operator mounts files
# without their modes, so each pod makes a copy that can be run.
jsl_serve_flux() {
    export JSL_FILES="${TMPDIR:-/tmp}/jsl-files"
    case $#:${2-} in
    2:--jsl-files)
        mkdir -p "$JSL_FILES" || exit
        [ ! -d "${0%/*}/files" ] || { cp -RL "${0%/*}/files/." "$JSL_FILES" && chmod -R u+x "$JSL_FILES"; }
        exit
        ;;
    *:--jsl-task)
        JSL_NODE_RANK=$(flux getattr rank)
        jsl_enter "$1"
        shift 2
        export JSL_RANK="$FLUX_TASK_RANK" JSL_LOCAL_RANK="$FLUX_TASK_LOCAL_ID" JSL_NODE_RANK
        jsl_task "$@"
        ;;
    esac
}

# OPTION... COMMAND...: Flux would bind cores and GPUs by the machine's numbers, not the pod's.
jsl_flux_run() {
    export JSL_HOSTS
    exec flux run --nodes="$JSL_NODES" -o exit-timeout=none -o exit-on-error -o cpu-affinity=off -o gpu-affinity=off "$@"
}
