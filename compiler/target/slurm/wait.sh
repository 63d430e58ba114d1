# shellcheck shell=bash disable=SC2034 # the other parts of the driver use the variables of main

# ---- Waiting ----

# CLUSTER: reads squeue's lines, and tells of each job that has ended.
survey() {
    local +x id state restarts code nodes reason job news=()
    while IFS='|' read -r id state restarts code nodes reason; do
        job=$1/${id%+0}
        [[ ${open[$job]-} ]] || continue
        if [[ $state:$reason == CANCELLED:DependencyNeverSatisfied ]]; then
            state=SKIPPED
            say "${open[$job]} ($id) is skipped"
        elif [[ $state == CANCELLED || $state == FAILED || ${causes[$state]-} ]]; then
            say "${open[$job]} ($id) ended as $state"
            outcome=1
        elif [[ $state != COMPLETED ]]; then
            active[$job]=${open[$job]}
        fi
        [[ ! $record || ${open[$job]} == "$GATE" ]] || add_news "$job" "$state" "$restarts" "$code" "$nodes"
        unset 'open[$job]'
    done
    tell "${news[@]}"
}

# One call for all the jobs of a cluster.
look_at_jobs() {
    local +x each listings=() at=0
    local -A +x active=()
    for each in "${!submitted[@]}"; do
        ask list_jobs "$each" --array --states=all \
            --Format='JobArrayID:|,State:|,RestartCnt:|,exit_code:|,NodeList:|,Reason:' || return
        listings+=("$answer")
    done
    for each in "${!submitted[@]}"; do
        survey "$each" <<<"${listings[at++]}"
    done
    for each in "${!open[@]}"; do
        say "Slurm no longer knows ${open[$each]} (${each#*/}): it was cancelled while it waited, or ended long ago"
        outcome=1
    done
    open=()
    for each in "${!active[@]}"; do
        open[$each]=${active[$each]}
    done
}

# The pause is a quarter of the time waited, but so short that Slurm forgets no job meanwhile.
wait_for_jobs() {
    local +x outcome=0 failures=0 started=$SECONDS longest=60 pause each
    trap '[[ ! $record ]] || { say "no longer waiting; the jobs go on, and \`jsl cancel\` would stop them"; exit 2; }
        say "no longer waiting; the jobs go on. To stop them:"
        for each in "${!submitted[@]}"; do for_submissions "$each" show_cancel >&2; done; exit 2' INT TERM HUP
    for each in "${!chosen[@]}"; do
        find_limit "$each" MinJobAge 300
        ((answer == 0 || answer / 2 >= longest)) || longest=$((answer / 2))
    done
    while ((${#open[@]})); do
        pause=$(((SECONDS - started) / 4))
        sleep $((pause < 1 || longest < 1 ? 1 : pause < longest ? pause : longest))
        look_at_jobs && failures=0 || ((++failures < 10)) || { say "Slurm does not answer; the jobs go on" && return 2; }
    done
    return "$outcome"
}

show_cancel() {
    show_on "$1" scancel "${@:2}"
}

# ---- The whole ----

# When this runs inside a job, the new jobs must not take what describes that one for their own.
leave_job() {
    local +x variable
    for variable in "${!SLURM_@}"; do
        [[ $variable =~ ^SLURM_(CONF|CLUSTERS|JWT|TIME_FORMAT|MPI_TYPE) ]] || unset "$variable"
    done
}

print_jobs() {
    local +x job cluster
    for job in "${!ids[@]}"; do
        cluster=${chosen[${job_clusters[job]}]}
        open[$cluster/${ids[job]}]=${names[job]}
        [[ $cluster == - ]] && cluster='' || cluster=", \"cluster\": \"$cluster\""
        printf '{"job": %s, "id": "%s"%s}\n' "${names[job]}" "${ids[job]}" "$cluster"
    done
}

main() {
    local +x folder scratch dry_run='' waiting='' interrupted='' was_ever_silent='' submission_count=0 answer word
    local +x checks=yes only_checks='' checking='' is_absent='' is_refused='' record='' is_untold='' is_released='' noted_clusters=''
    local +x host_choice clusters dependencies options jobs turn stays_held step_cpus coming_logs id cluster # of one submission
    local +x ids=() names=() job_clusters=() job_logs=() script_ids=() next_turns=() reservations=() # by the number of a job
    local -A +x listed=() holders=() open=() limits=() hosts=() threads=() chosen=() submitted=()
    local -A +x array_sizes=() singled=() singled_in=() last_waits=() kept=() seen=() told=()
    local +x usage="usage: $0 [--dry-run] [--wait] [--check | --no-check] [--record FOLDER]"
    while (($#)); do
        case $1 in
        --dry-run) dry_run=yes ;;
        --wait) waiting=yes ;;
        --check) only_checks=yes ;;
        --no-check) checks='' ;;
        --record) if [[ ${2-} ]]; then record=$2 && shift; else give_up "$usage"; fi ;;
        *) give_up "$usage" ;;
        esac
        shift
    done
    [[ ! $record || $record == /* ]] || record=$PWD/$record
    [[ ! $dry_run$only_checks ]] || record=''
    [[ $checks || ! $only_checks ]] || give_up "give only one of --check and --no-check"
    [[ $0 == /* ]] && folder=${0%/*} || folder=$PWD/$(dirname "$0")
    [[ $dry_run ]] || command -v sbatch >/dev/null || give_up "sbatch is not on PATH"
    [[ -r $folder/plan ]] || give_up "cannot read $folder/plan"
    [[ ! ${SLURM_JOB_ID-} ]] || leave_job
    trap 'interrupted=yes' INT TERM HUP
    scratch=$(mktemp -d -t jsl-XXXXXXXXXX) || give_up "cannot make a temporary folder"
    # shellcheck disable=SC2064 # the variable is gone by then
    trap "rm -rf $(printf %q "$scratch")" EXIT
    clear_submission
    [[ ! $checks ]] || check_jobs
    [[ ! $only_checks ]] || return 0
    # shellcheck source=/dev/null
    source "$folder/plan"
    [[ $dry_run ]] || { give_records; hold_on_to_seen; }
    cancel_strays || give_up "a job may have been submitted twice"
    ((${#kept[@]} == 0)) || note held "${!kept[*]}"
    tell '{"phase": "submitted"}'
    for word in "${!submitted[@]}"; do
        for_submissions "$word" release
    done
    [[ ! $interrupted ]] || give_up "interrupted"
    [[ ! $dry_run ]] || return 0
    tell '{"phase": "released"}'
    is_released=yes
    print_jobs
    [[ ! $waiting ]] || wait_for_jobs
}

main "$@"
