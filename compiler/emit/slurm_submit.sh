#!/bin/bash
# Submits the jobs of this folder to Slurm: all are held until every one is accepted, and then released.
#
#   submit [--dry-run] [--wait]
#
# The file `plan` lists them, as calls of the functions under "The plan".
# Variables are `local +x`, so that one of the user's with the same name reaches the jobs unchanged.
# shellcheck disable=SC2317 # the plan calls what seems unused

say() {
    echo "jsl: $*" >&2
}

give_up() {
    trap '' INT TERM HUP
    local +x each
    say "$1"
    if ((${#ids[@]})) && [[ ! $dry_run ]]; then
        if scancel "${ids[@]}"; then say "cancelled what was submitted: ${ids[*]}"; else
            say "could not cancel all of: ${ids[*]}"
        fi
    fi
    for each in "${reservations[@]}"; do
        delete_reservation "$each" || say "could not delete the reservation $each"
    done
    exit 2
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

show() {
    local +x line
    printf -v line '%q ' "$@"
    line=${line//\\,/,}
    echo "${line% }"
}

# ---- The plan ----

# reservation NAME SETTING...
reservation() {
    local +x command=(env TZ=UTC scontrol create reservation "ReservationName=$1" "${@:2}")
    if [[ $dry_run ]]; then
        show "${command[@]}"
    else
        "${command[@]}" >&2 || give_up "Slurm refused the reservation $1"
        reservations+=("$1")
    fi
}

# The next five add to the coming submission. after SCHEME SUBMISSION [INDEX]
after() {
    after_id "$1" "${ids[$2]}${3:+_$3}"
}

after_id() {
    dependencies+=${dependencies:+,}$1:$2
}

not_before() {
    local +x now
    printf -v now '%(%s)T' -1
    (($1 <= now)) || options+=("--begin=now+$(($1 - now))")
}

named() {
    options+=("--job-name=$1")
}

# only_hosts ALLOWED [EXCLUDED]: --nodelist would mean "at least these", so all others are excluded.
only_hosts() {
    local +x all others="ALL-BUT-$1"
    if [[ ! $dry_run ]]; then
        all=$(sinfo --all --noheader --Node --format=%N) || give_up "cannot list the nodes"
        others=$(sort -u <<<"$all" | grep -vxFf <(scontrol show hostnames "$1") | paste -sd,)
    fi
    [[ ! $others ]] || options+=("--exclude=$others${2:+,$2}")
}

# sbatch would let its variables overrule the script's directives.
run_sbatch() (
    local +x pair
    for pair in partition:PARTITION account:ACCOUNT time:TIMELIMIT reservation:RESERVATION wckey:WCKEY \
        constraint:CONSTRAINT job-name:JOB_NAME gres:GRES output:OUTPUT error:ERROR signal:SIGNAL \
        gpus-per-task:GPUS_PER_TASK mem:MEM_PER_NODE mem-per-cpu:MEM_PER_CPU; do
        if [[ -v SBATCH_${pair#*:} ]] && grep -q "^#SBATCH --${pair%:*}=" "${!#}"; then
            unset "SBATCH_${pair#*:}"
        fi
    done
    unset SBATCH_WAIT SBATCH_ARRAY_INX
    exec "$@"
)

# When this runs inside a job, the new jobs must not take what describes that one for their own.
leave_job() {
    local +x variable
    for variable in "${!SLURM_@}"; do
        [[ $variable =~ ^SLURM_(CONF|CLUSTERS|JWT|TIME_FORMAT|MPI_TYPE) ]] || unset "$variable"
    done
}

submission() {
    local +x command=(sbatch --parsable --hold --ignore-pbs "${options[@]}") id="ID${#ids[@]}"
    command+=(${dependencies:+"--dependency=$dependencies"})
    if [[ $dry_run ]]; then
        show "${command[@]}" "$1"
    else
        # An interruption must not come between Slurm's taking the job and our learning its id.
        id=$(trap '' INT TERM HUP && run_sbatch "${command[@]}" "$folder/$1") || give_up "Slurm refused $1"
    fi
    ids+=("${id%%;*}")
    options=() dependencies=''
    [[ ! $interrupted ]] || give_up "interrupted"
}

# job JSON_NAME [INDEX]: one of the last submission.
job() {
    local +x id=${ids[${#ids[@]} - 1]}${2:+_$2}
    names[$id]=$1
    results+=("{\"job\": $1, \"id\": \"$id\"}")
}

# ---- Releasing and waiting ----

release() {
    local +x at
    for ((at = 0; at < ${#ids[@]}; at += 1000)); do
        if [[ $dry_run ]]; then
            show scontrol release "${ids[@]:at:1000}"
        else
            scontrol release "${ids[@]:at:1000}" || give_up "Slurm would not release the jobs"
        fi
        [[ ! $interrupted ]] || give_up "interrupted"
    done
}

# Reads squeue's lines, tells of each job that has ended, and notes in `active` the submissions that have not.
survey() {
    local +x id state reason
    while read -r id state reason; do
        [[ $id && ${open[${id%%[_+]*}]-} && $id != *+[1-9]* && ! ${ended[$id]-} ]] || continue
        seen[${id%%[_+]*}]=yes
        case $state:$reason in
        COMPLETED:*) ;;
        CANCELLED:Dependency*) say "${names[${id%+0}]-job} ($id) is skipped" ;;
        CANCELLED:* | FAILED:* | TIMEOUT:* | NODE_FAIL:* | OUT_OF_MEMORY:* | BOOT_FAIL:* | DEADLINE:* | PREEMPTED:*)
            say "${names[${id%+0}]-job} ($id) ended as $state"
            outcome=1
            ;;
        *)
            active[${id%%[_+]*}]=yes
            continue
            ;;
        esac
        ended[$id]=yes
    done
}

wait_for_jobs() {
    local +x outcome=0 id listing failures=0 open=() active seen
    local -A +x ended=()
    trap 'say "no longer waiting; the jobs go on. To stop them: scancel ${ids[*]}"; exit 2' INT TERM HUP
    for id in "${ids[@]}"; do
        open[id]=yes
    done
    while ((${#open[@]})); do
        sleep $((SECONDS < 60 ? 1 : 10))
        if ! listing=$(unset "${!SQUEUE_@}" && squeue --all --noheader --array --states=all --user="$UID" \
            --format='%i %T %r'); then
            ((++failures < 30)) || { say "Slurm does not answer; the jobs go on" && return 2; }
            continue
        fi
        failures=0 active=() seen=()
        survey <<<"$listing"
        for id in "${!open[@]}"; do
            [[ ${seen[id]-} ]] || { say "Slurm has forgotten how job $id ended" && outcome=1; }
            [[ ${active[id]-} ]] || unset "open[$id]"
        done
    done
    return "$outcome"
}

main() {
    local +x folder dry_run='' waits='' interrupted='' dependencies='' word
    local +x ids=() reservations=() options=() results=()
    local -A +x names=()
    folder=$(dirname "$0")
    for word in "$@"; do
        case $word in
        --dry-run) dry_run=yes ;;
        --wait) waits=yes ;;
        *) give_up "usage: $0 [--dry-run] [--wait]" ;;
        esac
    done
    [[ $dry_run ]] || command -v sbatch >/dev/null || give_up "sbatch is not on PATH"
    [[ -r $folder/plan ]] || give_up "cannot read $folder/plan"
    [[ ! ${SLURM_JOB_ID-} ]] || leave_job
    trap 'interrupted=yes' INT TERM HUP
    # shellcheck source=/dev/null
    source "$folder/plan"
    release
    [[ ! $dry_run ]] && ((${#results[@]})) || return 0
    printf '%s\n' "${results[@]}"
    [[ ! $waits ]] || wait_for_jobs
}

main "$@"
