# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # it shares variables with the job's script
# The supervisor runs the jobs that a batch holds as job steps, each once its dependencies are met.
# Slurm makes a step wait until the allocation has room for it.

MOST_STEPS_AT_ONCE=512

load_order() {
    name='' waits=() begin=0 service='' sweep='' limit=0 retries=0
    "order_$1"
}

# Sets verdicts[WAIT] as `rule` would, for all the jobs that are waited for. A step leaves a mark on starting,
# and on becoming ready.
judge() {
    local +x scheme=${1%:*} others=("${1#*:}") other
    [[ $1 != *:sweep_* ]] || "${1#*:}"
    verdicts[$1]=0
    for other in "${others[@]}"; do
        [[ -e $jsl_folder/$scheme-$other ]] || rule "$scheme:${states[other]}" || verdicts[$1]=$?
        [[ ${verdicts[$1]} != 2 ]] || return
    done
}

# Has the marks made for the jobs whose start or readiness is waited for.
ask_for_marks() {
    local +x others=("${1#*:}") other
    verdicts[$1]=1
    rule "${1%:*}:ready" || return
    [[ $1 != *:sweep_* ]] || "${1#*:}"
    for other in "${others[@]}"; do
        awaited[other]=yes
    done
}

consider() {
    local +x each blocked=''
    load_order "$1"
    for each in "${waits[@]}"; do
        [[ ${verdicts[$each]-} ]] || judge "$each"
        case ${verdicts[$each]} in
        1) blocked=yes ;;
        2)
            states[$1]=skipped
            echo "jsl: $name is skipped" >&2
            return
            ;;
        esac
    done
    [[ ! $blocked ]] && ((begin <= now && ${#groups[@]} < MOST_STEPS_AT_ONCE)) || return
    ((limit == 0 || running[${sweep:-0}] < limit)) || return
    ((limit == 0)) || running[sweep]=$((running[sweep] + 1))
    launch "$1"
}

launch() {
    attempts[$1]=$((attempts[$1] + 1))
    set -m
    run_held "$1" </dev/null &
    set +m
    states[$1]=launched groups[$1]=$! ticks_between_looks=2
}

collect() {
    local +x status=0
    load_order "$1"
    wait "${groups[$1]}" || status=$?
    kill -- "-${groups[$1]}" 2>/dev/null
    if ((status == 0)); then
        states[$1]=succeeded
    elif ((attempts[$1] <= retries)); then
        echo "jsl: $name failed with status $status, in attempt ${attempts[$1]} of $((retries + 1))" >&2
        rm -f "$jsl_folder"/{sought,step}-"$1"
        launch "$1"
        return
    else
        echo "jsl: $name failed with status $status" >&2
        states[$1]=failed outcome=1
    fi
    unset "groups[$1]"
    ticks_between_looks=2
    ((limit == 0)) || running[sweep]=$((running[sweep] - 1))
}

supervise() {
    local +x members=("$@") states=() groups=() running=() awaited=() services=() attempts=() outcome=0
    local +x job each now busy=yes name waits begin service sweep limit retries ticks=0 ticks_between_looks=2
    local -A +x verdicts=() # for one pass over the jobs, each of which comes after those it waits for
    trap 'stop_all; exit 143' TERM
    for job in "${members[@]}"; do
        load_order "$job"
        [[ ! ${jsl_is_again-} ]] || rm -f "$jsl_folder"/{sought,step,after,ready}-"$job" # of the batch's last attempt
        states[job]=waiting services[job]=$service
        for each in "${waits[@]}"; do
            [[ ${verdicts[$each]-} ]] || ask_for_marks "$each"
        done
    done
    while [[ $busy ]]; do
        busy='' verdicts=()
        printf -v now '%(%s)T' -1
        for job in "${members[@]}"; do
            [[ ${states[job]} != launched ]] || kill -0 "${groups[job]}" 2>/dev/null || collect "$job"
            [[ ${states[job]} != waiting ]] || consider "$job"
            [[ ${services[job]} || ! ${states[job]} =~ waiting|launched ]] || busy=yes
        done
        [[ ! $busy ]] || { sleep 0.2 && look_for_steps; }
    done
    stop_all
    return "$outcome"
}

