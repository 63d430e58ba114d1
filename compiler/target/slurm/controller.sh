#!/bin/bash
# Submits the jobs of this folder to Slurm: all are held until every one is accepted, and then released.
#
#   submit [--dry-run] [--wait] [--check | --no-check] [--record FOLDER]
#
# First Slurm is asked whether it could run each. --check does only that, and prints the objections as JSON.
# With --record, which jsl gives, it and the jobs write in that folder what becomes of them.
# The file `plan` lists them, as calls of the functions under "The plan".
# Variables are `local +x`, so that one of the user's with the same name reaches the jobs unchanged.
# shellcheck disable=SC2034,SC2154 # the variables are those of main

# ---- Talking to the controller ----

say() {
    echo "jsl: $*" >&2
}

show() {
    local +x line
    printf -v line '%q ' "$@"
    line=${line//\\,/,}
    echo "${line% }"
}

was_silent() {
    grep -qE 'Unable to contact|timed out|Zero Bytes|[Cc]onnection (refused|reset|failure)|in standby mode' \
        "$scratch/complaint"
}

was_unreachable() {
    was_silent || grep -qE 'no answer in|configuration (source|file)|authentication (error|cred)|protocol version' \
        "$scratch/complaint"
}

# Prints what the last command said, on one line.
complaint() {
    sed -E -e '/^Try "sbatch --help"/d; /^[[:space:]]*$/d; s/[[:cntrl:]]/ /g' \
        -e 's/^s[a-z]+: ((error|fatal): )?//; s/^allocation failure: //; $!s/$/;/' "$scratch/complaint" |
        paste -sd ' ' | sed 's/;$//'
}

# REASON: a dry run goes on without Slurm.
no_answer() {
    [[ $dry_run ]] || give_up "Slurm does not answer: $1"
    # A machine that has only Slurm's commands, and no controller to ask, is no news.
    if [[ $checking && ! $is_absent && -s $scratch/complaint ]] && was_unreachable &&
        ! grep -qE 'configuration (source|file)' "$scratch/complaint"; then
        say "the jobs were not checked, as Slurm does not answer: $(complaint)"
    fi
    [[ ! $only_checks ]] || exit 3
    is_absent=yes
}

# COMMAND...: what only looks is cut short if it hangs.
bounded() {
    local +x seconds=${dry_run:+5} status
    [[ $dry_run || $checking ]] || { "$@"; return; }
    [[ ! ${JSL_TIMEOUT-} =~ ^[0-9]*\.?[0-9]*$ || ${JSL_TIMEOUT-} != *[1-9]* ]] || seconds=$JSL_TIMEOUT
    timeout --signal=KILL "${seconds:=30}" "$@"
    status=$?
    ((status != 137)) || echo "no answer in $seconds s" >"$scratch/complaint"
    return "$status"
}

# COMMAND...: sets `answer`. While the controller is silent it is asked again, with `again` set, for a minute and more.
ask() {
    local +x pause status again='' began=$SECONDS
    [[ ! $is_absent ]] || { answer='' && return 1; }
    for pause in 1 2 4 8 16 32 ''; do
        # An interruption must not come between Slurm's taking a job and our learning its id.
        answer=$(trap '' INT TERM HUP && "$@" 2>"$scratch/complaint" </dev/null)
        status=$?
        [[ $status != 0 && ! $dry_run ]] && was_silent && was_ever_silent=yes || pause=''
        [[ ! $checking ]] || ((SECONDS - began < 30)) || pause='' # nothing is at stake yet
        [[ $pause && ! $interrupted ]] || break
        say "Slurm does not answer; trying again in $pause s"
        sleep "$pause"
        again=yes
    done
    [[ $checking || ! -s $scratch/complaint ]] || cat "$scratch/complaint" >&2
    return "$status"
}

# CLUSTER COMMAND ARGUMENT...: the cluster is `-` for the usual one.
on() {
    if [[ $1 == - ]]; then bounded "${@:2}"; else bounded "$2" "--clusters=$1" "${@:3}"; fi
}

show_on() {
    if [[ $1 == - ]]; then show "${@:2}"; else show "$2" "--clusters=$1" "${@:3}"; fi
}

# CLUSTER OPTION...
list_jobs() (
    unset "${!SQUEUE_@}"
    on "$1" squeue --all --noheader --user="$UID" "${@:2}"
)

# CLUSTER: prints "ID PRIORITY FILE" for each job from this driver. Slurm keeps the path of a job's script.
list_own_jobs() {
    local +x listing id priority path
    listing=$(list_jobs "$1" '--format=%i %Q %o') || return
    while read -r id priority path; do
        [[ $path != */"${scratch##*/}"/* ]] || echo "${id%%[_+]*} $priority ${path##*/}"
    done <<<"$listing"
}

# CLUSTERS: reads their settings, once. With no controller, a dry run keeps Slurm's defaults.
read_limits() {
    local +x each
    [[ ${limits[$1]-} ]] || for each in ${1//,/ }; do
        if [[ $dry_run ]]; then
            ask on "$each" scontrol show config 2>/dev/null || no_answer ''
        elif ! ask on "$each" scontrol show config && was_unreachable; then
            no_answer "$(complaint)"
        fi
        limits[$1]+=$answer$'\n'
    done
}

# CLUSTERS NAME DEFAULT: sets `answer` to the least value that a setting has on them.
find_limit() {
    local +x rest pattern="[[:space:],]$2 *= *([0-9]+)(.*)"
    read_limits "$1"
    rest=$'\n'${limits[$1]} answer=''
    while [[ $rest =~ $pattern ]]; do
        [[ $answer ]] && ((answer < BASH_REMATCH[1])) || answer=${BASH_REMATCH[1]}
        rest=${BASH_REMATCH[2]}
    done
    answer=${answer:-$3}
}

# ---- Taking back ----

# CLUSTER FUNCTION: calls it with the cluster and its submissions, a hundred at a time.
for_submissions() {
    local +x at all status=0
    read -ra all <<<"${submitted[$1]}"
    for ((at = 0; at < ${#all[@]}; at += 100)); do
        "$2" "$1" "${all[@]:at:100}" || status=1
    done
    return "$status"
}

cancel() {
    ask on "$1" scancel "${@:2}" || { say "could not cancel all of: ${*:2}" && return 1; }
}

# A request that timed out may still have been granted. Such a job is held, so it has not run.
cancel_strays() {
    local +x each id
    [[ $was_ever_silent ]] || return 0
    for each in "${!submitted[@]}"; do
        ask list_own_jobs "$each" || { say "could not look for jobs that were submitted twice" && return 1; }
        while read -r id _; do
            [[ ! $id || "${submitted[$each]} " == *" $id "* ]] || cancel "$each" "$id" || return
        done < <(sort -un <<<"$answer")
    done
}

# Slurm refuses for as long as a cancelled job is still leaving it.
delete_reservation() {
    local +x try
    for try in 1 2 3; do
        scontrol delete "ReservationName=$1" && say "deleted the reservation $1" && return
        sleep "$try"
    done
    return 1
}

give_up() {
    trap '' INT TERM HUP
    [[ ! $interrupted ]] || set -- interrupted # which is then why a command failed
    local +x each interrupted='' is_left=''
    say "$@"
    [[ ! $dry_run ]] || exit 2
    local +x checking='' # nothing has been submitted then
    for each in "${!submitted[@]}"; do
        [[ ${submitted[$each]} ]] || continue
        for_submissions "$each" cancel && say "cancelled what was submitted:${submitted[$each]}" || is_left=yes
    done
    cancel_strays || is_left=yes
    for each in "${reservations[@]}"; do
        delete_reservation "$each" || { say "could not delete the reservation $each" && is_left=yes; }
    done
    [[ $is_left ]] || tell '{"phase": "withdrawn"}'
    exit 2
}
