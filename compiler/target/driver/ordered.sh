#!/bin/bash
# Submits a jsl program to a system that cannot keep its order:   submit [--dry-run] [--wait]
#
# A job is submitted once its dependencies are met and its limit leaves room, so this script must keep running
# while any job still waits. It asks the system every JSL_POLL_SECONDS (5). system.sh has the system's commands,
# and rules.sh says which outcomes meet each SCHEME.
# The file `order` has a line for each job, followed by what holds that job back:
#
#   job NUMBER NAME       its files are in jobs/NUMBER; NAME is a JSON string
#   sweep NUMBER          the first job of its sweep
#   wait SCHEME NUMBER    an earlier job; or sweepNUMBER, for all of that sweep
#   outside SCHEME ID     a job that was submitted before
#   not-before SECONDS
#   limit MOST            of its sweep
set -o pipefail
shopt -s extglob

BUNDLE=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd) || exit 2
RUN=$(printf '%x%04x%04x' "$(date +%s)" $(($$ % 65536)) "$RANDOM")
export RUN
SYSTEM_WAITS_FOR=0
MOST_FAILED_POLLS=10
# shellcheck source=/dev/null
. "$BUNDLE/rules.sh" && . "$BUNDLE/system.sh" || exit 2

# A job is held (here), chained (submitted; the system keeps its order), waiting, running, succeeded, failed or
# skipped. Jobs from outside are numbered after the program's own, and unknown until the system has answered.
names=() states=() ids=() waits=() begins=() limits=() groups=() members=() failed_polls=() active_in_group=()
declare -A verdicts=() pending=() # by SCHEME:NUMBER, for one pass over the jobs
job_count=0 held_count=0 interrupted=''

say() {
    printf 'submit: %s\n' "$*" >&2
}

read_order() {
    local kind first rest job outsider
    job_count=$(grep -c '^job ' "$BUNDLE/order")
    held_count=$job_count outsider=$job_count
    while read -r kind first rest; do
        case $kind in
        job) job=$first names[first]=$rest states[first]=held ;;
        wait) waits[job]+=" $first:$rest" ;;
        outside)
            names[outsider]=\"$rest\" ids[outsider]=$rest states[outsider]=unknown
            waits[job]+=" $first:$outsider"
            outsider=$((outsider + 1))
            ;;
        sweep) groups[job]=$first members[first]+=" $job" ;;
        not-before) begins[job]=$first ;;
        limit) limits[job]=$first ;;
        esac
    done <"$BUNDLE/order"
}

is_active() {
    [[ ${states[$1]} == @(chained|waiting|running) ]]
}

# Leaves nothing of a program that cannot be submitted whole.
roll_back() {
    local job cancelled=0
    trap '' INT TERM HUP PIPE
    say "$1"
    for ((job = job_count - 1; job >= 0; job--)); do
        is_active "$job" || continue
        if system_cancel "${ids[job]}" >&2; then
            cancelled=$((cancelled + 1))
        else
            say "cannot cancel ${names[job]}, which is ${ids[job]}"
        fi
    done
    say "cancelled $cancelled submitted job(s); $held_count never submitted"
    exit 2
}

give_up() {
    ((held_count == 0)) || roll_back "$1"
    say "$1; all jobs are submitted, and go on"
    exit 2
}

# Sets verdicts[WAIT] to met, unmet or never. If it is met once some jobs that the system has succeed, and the
# system can wait for as many, it is `chain`, and pending[WAIT] has their ids.
judge_wait() {
    local scheme=${1%:*} others=${1#*:} other result=met chain=()
    [[ $others != sweep* ]] || others=${members[${others#sweep}]}
    for other in $others; do
        rule "$scheme:${states[other]}"
        case $? in
        0) ;;
        2) result=never && break ;;
        *) [[ $scheme == afterok ]] && is_active "$other" && chain+=("${ids[other]}") || result=unmet ;;
        esac
    done
    if [[ $result == met ]] && ((${#chain[@]})); then
        ((${#chain[@]} <= SYSTEM_WAITS_FOR)) && result=chain pending[$1]=${chain[*]} || result=unmet
    fi
    verdicts[$1]=$result
}

# The same for all of a job's dependencies, in `verdict` and `awaited`.
judge() {
    local wait more
    verdict=met awaited=()
    for wait in ${waits[$1]}; do
        [[ ${verdicts[$wait]} ]] || judge_wait "$wait"
        case ${verdicts[$wait]} in
        never) verdict=never && return ;;
        unmet) verdict=unmet ;;
        chain) read -ra more <<<"${pending[$wait]}" && awaited+=("${more[@]}") ;;
        esac
    done
    [[ $verdict == unmet ]] || ((${#awaited[@]} == 0)) || verdict=chain
}

start() {
    local job=$1 state=$2 id
    # An interrupt waits until the id is known, or the job could not be cancelled.
    if ! id=$(trap '' INT TERM HUP && system_start "$BUNDLE/jobs/$job" "$job" "${awaited[@]}") || [[ ! $id ]]; then
        roll_back "cannot submit ${names[job]}"
    fi
    ids[job]=$id states[job]=$state held_count=$((held_count - 1))
    [[ ! ${limits[job]} ]] || ((active_in_group[groups[job]] += 1))
    id=${id//\\/\\\\}
    printf '{"job": %s, "id": "%s"}\n' "${names[job]}" "${id//\"/\\\"}"
}

skip() {
    if [[ ${states[$1]} == held ]]; then
        held_count=$((held_count - 1))
        printf '{"job": %s, "id": null}\n' "${names[$1]}"
    fi
    states[$1]=skipped
    say "${names[$1]} is skipped"
}

consider() {
    local job=$1
    if [[ ${limits[job]} ]] && ((active_in_group[groups[job]] >= limits[job])); then
        return
    fi
    ((begins[job] <= now)) || return
    if [[ $verdict == met ]]; then
        start "$job" waiting
    elif [[ $verdict == chain && ! ${limits[job]} ]] && ((${#awaited[@]} <= SYSTEM_WAITS_FOR)); then
        start "$job" chained
    fi
}

# Those that a job waits for come before it, so one pass carries a skip down a whole chain.
advance() {
    local job now verdict awaited
    now=$(date +%s) verdicts=()
    for ((job = 0; job < job_count; job++)); do
        [[ ${states[job]} == @(held|chained) ]] || continue
        [[ ! $interrupted ]] || give_up interrupted
        judge "$job"
        case ${states[job]}:$verdict in
        *:never) skip "$job" ;;
        chained:met) states[job]=waiting ;;
        held:*) consider "$job" ;;
        esac
    done
}

poll() {
    local job=$1 state
    if ! state=$(system_status "${ids[job]}") || [[ $state != @(waiting|running|succeeded|failed) ]]; then
        ((++failed_polls[job] < MOST_FAILED_POLLS)) || give_up "cannot learn the state of ${names[job]}"
        return
    fi
    states[job]=$state failed_polls[job]=0
    is_active "$job" && return
    say "${names[job]} $state"
    [[ ! ${limits[job]} ]] || ((active_in_group[groups[job]] -= 1))
}

poll_from() {
    local job
    for ((job = $1; job < ${#states[@]}; job++)); do
        [[ ! $interrupted ]] || give_up interrupted
        [[ ${states[job]} != @(unknown|waiting|running) ]] || poll "$job"
    done
}

pause() {
    sleep "${JSL_POLL_SECONDS:-5}" >/dev/null 2>&1 &
    wait $! || kill $! 2>/dev/null
}

any_job_is() {
    local job
    for ((job = 0; job < job_count; job++)); do
        [[ " $* " != *" ${states[job]} "* ]] || return 0
    done
    return 1
}

show() {
    local job wait
    for ((job = 0; job < job_count; job++)); do
        printf '# job %s' "${names[job]}"
        for wait in ${waits[job]}; do
            if [[ $wait == *:sweep* ]]; then
                printf ', %s the sweep of %s' "${wait%:*}" "${names[${wait#*:sweep}]}"
            else
                printf ', %s %s' "${wait%:*}" "${names[${wait#*:}]}"
            fi
        done
        printf '%s\n' "${begins[job]:+, not before @${begins[job]}}${limits[job]:+, limit ${limits[job]}}"
        system_show "$BUNDLE/jobs/$job" "$job" || exit 2
    done
}

main() {
    local argument dry_run='' until_ended=''
    for argument; do
        case $argument in
        --dry-run) dry_run=yes ;;
        --wait) until_ended=yes ;;
        *) say "usage: submit [--dry-run] [--wait]" && exit 2 ;;
        esac
    done
    [[ ${JSL_POLL_SECONDS:-5} =~ ^[0-9]*\.?[0-9]+$ ]] || { say "JSL_POLL_SECONDS is not a number" && exit 2; }
    read_order || exit 2
    [[ ! $dry_run ]] || { show && exit; }
    system_check || exit 2
    trap 'interrupted=yes' INT TERM HUP PIPE
    poll_from "$job_count"
    advance
    ((held_count == 0)) || say "$held_count job(s) wait here, not in the system: keep this running until they are submitted"
    while ((held_count)) || { [[ $until_ended ]] && any_job_is chained waiting running; }; do
        pause
        poll_from 0
        advance
    done
    [[ ! $until_ended ]] || ! any_job_is failed
}

main "$@"
