#!/bin/bash
# Submits a jsl program to a system that cannot keep its order:   submit [--dry-run] [--wait] [--record FOLDER]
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
MOST_FAILED_POLLS=10
# shellcheck source=/dev/null
. "$BUNDLE/rules.sh" && . "$BUNDLE/system.sh" || exit 2

# A job is held (here), chained (submitted; the system keeps its order), waiting, running, succeeded, failed,
# cancelled or skipped. Jobs from outside are numbered after the program's own, and unknown until the system has answered.
# Its attempt is 0 until it has started.
names=() states=() ids=() waits=() begins=() limits=() groups=() members=() failed_polls=() active_in_group=()
attempts=() told=() stopped=()
declare -A verdicts=() pending=() # by SCHEME:NUMBER, for one pass over the jobs
declare -A numbers=()             # by id
declare -A doomed=() files_read=() # the end that `jsl cancel` wants for a name, and its files
job_count=0 held_count=0 interrupted='' record='' author=''

say() {
    printf 'submit: %s\n' "$*" >&2
}

quote() {
    quoted=${1//\\/\\\\}
    quoted=\"${quoted//\"/\\\"}\"
}

# KEYS: of a line of the record.
tell() {
    [[ ! $author ]] || printf '{%s}\n' "$1" 2>/dev/null >>"$author" && return
    say "warning: cannot write $author; the jobs go on, but jsl will not know of them all"
    # Or jobs with no id there would seem never to have started, and run twice. A rename needs no room.
    [[ $held_count -eq 0 && $1 != *'"id"'* ]] || mv "$author" "$record/author.abandoned" 2>/dev/null
    author=''
}

# NUMBER STATE [EXIT [CAUSE]]
tell_state() {
    local keys="\"state\": \"${2/waiting/pending}\"" quoted
    [[ ${attempts[$1]} != [1-9]* ]] || keys+=", \"attempt\": ${attempts[$1]}"
    ((${3:-0} == 0)) || keys+=", \"exit\": $3"
    [[ ! $4 ]] || { quote "$4" && keys+=", \"cause\": $quoted"; }
    (($1 >= job_count)) || [[ ${told[$1]} == "$keys" ]] || tell "\"job\": ${names[$1]}, $keys"
    told[$1]=$keys
}

begin_record() {
    local place quoted
    author=$record/author.jsonl
    place=$(system_place 2>/dev/null) && quote "${place//[[:cntrl:]]/}" && tell "\"note\": \"place\", \"value\": $quoted"
    tell '"phase": "released"'
}

# Each file appears whole. A line has a state if its job only goes because of another.
read_dooms() {
    local file line pattern='^\{"job": ("([^"\\]|\\.)*")(, "state": "(skipped)")?'
    [[ $record ]] || return 0
    for file in "$record"/cancel-*.jsonl; do
        [[ -r $file && ! ${files_read[$file]} ]] || continue
        while read -r line; do
            [[ ! $line =~ $pattern ]] || doomed[${BASH_REMATCH[1]}]=${BASH_REMATCH[4]:-cancelled}
        done <"$file" && files_read[$file]=yes
    done
}

is_doomed() {
    (($1 < job_count)) && [[ ${doomed[${names[$1]}]} ]]
}

# `jsl cancel` may have looked before the job had its id. If not, this only repeats what it did.
stop_if_doomed() {
    if is_doomed "$1" && [[ ! ${stopped[$1]} ]] && system_cancel "${ids[$1]}" &>/dev/null; then
        stopped[$1]=yes
    fi
}

read_order() {
    local kind first rest job outsider
    job_count=$(grep -c '^job ' "$BUNDLE/order")
    held_count=$job_count outsider=$job_count
    while read -r kind first rest; do
        case $kind in
        job) job=$first names[first]=$rest states[first]=held attempts[first]=0 ;;
        wait) waits[job]+=" $first:$rest" ;;
        outside)
            if [[ ! ${numbers[$rest]} ]]; then
                names[outsider]=\"$rest\" ids[outsider]=$rest states[outsider]=unknown numbers[$rest]=$outsider
                outsider=$((outsider + 1))
            fi
            waits[job]+=" $first:${numbers[$rest]}"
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
    local job cancelled=0 is_whole=yes
    trap '' INT TERM HUP PIPE
    say "$1"
    for ((job = job_count - 1; job >= 0; job--)); do
        is_active "$job" || continue
        if system_cancel "${ids[job]}" >&2; then
            cancelled=$((cancelled + 1))
            tell_state "$job" cancelled
        else
            say "cannot cancel ${names[job]}, which is ${ids[job]}"
            is_whole=''
        fi
    done
    [[ ! $is_whole ]] || tell '"phase": "withdrawn"'
    say "cancelled $cancelled submitted job(s); $held_count never submitted"
    exit 2
}

give_up() {
    ((held_count == 0)) || roll_back "$1"
    say "$1; all jobs are submitted, and go on"
    exit 2
}

# Sets `outcome` to the job's state as the rules name it. One that waits for its next attempt has started.
outcome_of() {
    case ${states[$1]}:${attempts[$1]:-0} in
    failed:0) outcome=unstarted ;;
    waiting:0 | cancelled:0) outcome=${states[$1]} ;;
    waiting:*) outcome=running ;;
    cancelled:*) outcome=failed ;;
    *) outcome=${states[$1]} ;;
    esac
}

# Sets verdicts[WAIT] to met, unmet or never. If it is met once some jobs that the system has succeed, and the
# system can wait for as many, it is `chain`, and pending[WAIT] has their ids.
judge_wait() {
    local scheme=${1%:*} others=${1#*:} other outcome result=met chain=()
    [[ $others != sweep* ]] || others=${members[${others#sweep}]}
    for other in $others; do
        outcome_of "$other"
        rule "$scheme:$outcome"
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

# The handle is written first, so that the job can be found even if this script is killed before it has the id.
start() {
    local job=$1 state=$2 handle id quoted
    if ! handle=$(trap '' INT TERM HUP && system_claim "$BUNDLE/jobs/$job" "$job") || [[ ! $handle ]]; then
        roll_back "cannot submit ${names[job]}"
    fi
    quote "$handle" && tell "\"job\": ${names[job]}, \"part\": $quoted"
    read_dooms
    if is_doomed "$job"; then
        drop "$job" "${doomed[${names[job]}]}"
        return
    fi
    # An interrupt waits until the id is known, or the job could not be cancelled.
    if ! id=$(trap '' INT TERM HUP && system_start "$BUNDLE/jobs/$job" "$handle" "${awaited[@]}") || [[ ! $id ]]; then
        # It may have been only the answer that was lost.
        id=$(system_find "$handle" 2>/dev/null) && [[ $id ]] && system_cancel "$id" &>/dev/null
        roll_back "cannot submit ${names[job]}"
    fi
    ids[job]=$id numbers[$id]=$job states[job]=$state held_count=$((held_count - 1))
    [[ ! ${limits[job]} ]] || ((active_in_group[groups[job]] += 1))
    quote "$id" && tell "\"job\": ${names[job]}, \"id\": $quoted"
    printf '{"job": %s, "id": %s}\n' "${names[job]}" "$quoted"
    read_dooms
    stop_if_doomed "$job"
}

# NUMBER STATE: the job will never start.
drop() {
    if [[ ${states[$1]} == held ]]; then
        held_count=$((held_count - 1))
        printf '{"job": %s, "id": null}\n' "${names[$1]}"
    fi
    states[$1]=$2
    tell_state "$1" "$2"
    say "${names[$1]} is $2"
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
        ! is_doomed "$job" || verdict=doomed
        case ${states[job]}:$verdict in
        held:doomed) drop "$job" "${doomed[${names[job]}]}" ;;
        *:never) drop "$job" skipped ;;
        chained:met | chained:doomed) states[job]=waiting ;;
        held:*) consider "$job" ;;
        esac
    done
}

# NUMBER STATE ATTEMPT EXIT CAUSE
take_report() {
    local job=$1
    states[job]=${2/gone/failed} attempts[job]=$3 failed_polls[job]=0
    [[ $2:$3 != @(cancelled|skipped):0 ]] || ! is_doomed "$job" || states[job]=${doomed[${names[job]}]}
    [[ $2 == gone ]] || tell_state "$job" "${states[job]}" "$4" "$5"
    is_active "$job" && stop_if_doomed "$job" && return
    say "${names[job]} ${states[job]}"
    [[ ! ${limits[job]} ]] || ((active_in_group[groups[job]] -= 1))
}

# Where cancelling a job deletes it, one of ours that someone else deleted counts as failed, though its end is not known.
poll_from() {
    local job asked=() lines id report has_answer=yes reports=() state attempt exit cause
    for ((job = $1; job < ${#states[@]}; job++)); do
        [[ ${states[job]} != @(unknown|waiting|running) ]] || asked[job]=${ids[job]}
    done
    [[ ! $interrupted ]] || give_up interrupted
    ((${#asked[@]} == 0)) || lines=$(system_look "${asked[@]}") || has_answer=''
    [[ ! $interrupted ]] || give_up interrupted
    read_dooms
    while read -r id report; do
        [[ ! $id || ! ${numbers[$id]} ]] || reports[${numbers[$id]}]=$report
    done <<<"$lines"
    for job in "${!asked[@]}"; do
        read -r state attempt exit cause <<<"${reports[job]}"
        if [[ $state && $state != unknown ]]; then
            take_report "$job" "$state" "$attempt" "$exit" "$cause"
        elif [[ ! $state && $has_answer && $SYSTEM_DELETES ]] && ((job < job_count)); then
            is_doomed "$job" && state=cancelled || state=gone
            take_report "$job" "$state" "${attempts[job]}"
        else
            ((++failed_polls[job] < MOST_FAILED_POLLS)) || give_up "cannot learn the state of ${names[job]}"
        fi
    done
}

pause() {
    sleep "$JSL_POLL_SECONDS" >/dev/null 2>&1 &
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
    local dry_run='' until_ended=''
    while (($#)); do
        case $1:${2+more} in
        --dry-run:*) dry_run=yes ;;
        --wait:*) until_ended=yes ;;
        --record:more) record=$2 && shift ;;
        *) say "usage: submit [--dry-run] [--wait] [--record FOLDER]" && exit 2 ;;
        esac
        shift
    done
    has_poll_seconds && read_order || exit 2
    [[ ! $dry_run ]] || { show && exit; }
    system_check || exit 2
    [[ ! $record ]] || begin_record
    trap 'interrupted=yes' INT TERM HUP PIPE
    poll_from "$job_count"
    advance
    ((held_count == 0)) || say "$held_count job(s) wait here, not in the system: keep this running until they are submitted"
    while ((held_count)) || { [[ $until_ended ]] && any_job_is chained waiting running; }; do
        pause
        poll_from 0
        advance
    done
    [[ ! $until_ended ]] || ! any_job_is failed cancelled
}

main "$@"
