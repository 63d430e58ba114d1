# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # it shares the variables of `load`, below
# The supervisor runs the jobs that a batch holds as job steps, each once its dependencies are met.
# Slurm makes a step wait until the allocation has room for it.

MOST_STEPS_AT_ONCE=512
SECONDS_TO_STOP=10

# find_step JOB FORMAT prints nothing unless the job's step is running.
find_step() {
    (unset "${!SQUEUE_@}" && squeue --noheader --steps --jobs="$SLURM_JOB_ID" --format="%j $2") |
        sed -n "s/^jsl-$1 //p"
}

await_ready() {
    signal_after=''
    export_place
    until (become /bin/sh -c "$ready") &>/dev/null; do
        sleep 0.25
    done
}

# Leaves a mark when the job has started, and another when it is ready.
watch_job() {
    local +x nodes=$SLURMD_NODENAME
    while [[ $kind == plain ]]; do
        nodes=$(find_step "$number" %N)
        [[ ! $nodes ]] || break
        sleep 0.5
    done
    : >"$folder/after-$number"
    [[ $ready ]] || return
    forget_request
    nodes=$(host_names "$nodes")
    srun --quiet --overlap --mpi=none --job-name=jsl-ready --nodes=1 --ntasks=1 --nodelist="${nodes%%,*}" \
        --export=ALL "$BASH" "$folder/job" ready "$number" &>/dev/null && : >"$folder/ready-$number"
}

# Runs in a process group of its own, which takes its watcher and timer along when it ends.
run_held() {
    local +x group=$BASHPID
    set +m
    trap : TERM # what it waits for is in the group too
    load "$1"
    JSL_JOB_ID+=.$1
    enter || exit
    [[ ! ${awaited[$1]-} ]] || watch_job &
    if [[ $kind != plain ]] && ((seconds)); then
        (sleep "$seconds" && echo "jsl: $name ran out of time" >&2 && kill -- "-$group") &
    fi
    run_job
}

# Returns 0 if the dependency is met, 1 if it may yet be, and 2 if it never will.
judge() {
    local +x scheme=${1%:*} other=${1#*:}
    [[ ! -e $folder/$scheme-$other ]] || return 0
    case $scheme:${states[other]} in
    *:waiting | *:running) return 1 ;;
    afterany:* | afterok:succeeded | afternotok:failed | after:succeeded | after:failed) return 0 ;;
    *) return 2 ;;
    esac
}

consider() {
    local +x each blocked=''
    load "$1"
    for each in "${waits[@]}"; do
        judge "$each"
        case $? in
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
    set -m
    run_held "$1" </dev/null &
    set +m
    states[$1]=running groups[$1]=$!
}

collect() {
    load "$1"
    if wait "${groups[$1]}"; then
        states[$1]=succeeded
    else
        echo "jsl: $name failed with status $?" >&2
        states[$1]=failed outcome=1
    fi
    kill -- "-${groups[$1]}" 2>/dev/null
    unset "groups[$1]"
    ((limit == 0)) || running[sweep]=$((running[sweep] - 1))
}

# A terminated srun kills its tasks outright, so they are asked first.
stop_all() {
    local +x job step group asked=() deadline=$((SECONDS + SECONDS_TO_STOP))
    for job in "${!groups[@]}"; do
        step=$(find_step "$job" %i)
        [[ $step ]] && scancel --signal=TERM "$step" && asked+=("${groups[job]}")
    done
    for group in "${asked[@]}"; do
        while ((SECONDS < deadline)) && kill -0 "$group" 2>/dev/null; do
            sleep 0.1
        done
    done
    for group in "${groups[@]}"; do
        kill -- "-$group" 2>/dev/null
    done
    wait
}

supervise() {
    local +x members=("${held[@]}") states=() groups=() running=() awaited=() services=() outcome=0
    local +x job each now busy=yes
    trap 'stop_all; exit 143' TERM
    for job in "${members[@]}"; do
        load "$job"
        states[job]=waiting services[job]=$service
        for each in "${waits[@]}"; do
            [[ $each != after:* && $each != ready:* ]] || awaited[${each#*:}]=yes
        done
    done
    while [[ $busy ]]; do
        busy=''
        printf -v now '%(%s)T' -1
        for job in "${members[@]}"; do
            [[ ${states[job]} != running ]] || kill -0 "${groups[job]}" 2>/dev/null || collect "$job"
            [[ ${states[job]} != waiting ]] || consider "$job"
            [[ ${services[job]} || ! ${states[job]} =~ waiting|running ]] || busy=yes
        done
        [[ ! $busy ]] || sleep 0.2
    done
    stop_all
    return "$outcome"
}

