# shellcheck shell=bash disable=SC2034,SC2154 # the variables are those of main

# ---- The record ----

# LINE...
tell() {
    [[ $record && ! $checking && ! $is_untold ]] && (($#)) || return 0
    printf '%s\n' "$@" 2>/dev/null >>"$record/author.jsonl" && return
    say "warning: cannot write to $record, so \`jsl status\` and --resume will not know all the jobs"
    is_untold=yes
    # Or it would seem cut short, and its jobs be cancelled. A rename needs no room.
    [[ $is_released ]] || mv "$record/author.jsonl" "$record/author.abandoned" 2>/dev/null
    return 0
}

# KEY TEXT
note() {
    local +x text=${2//\\/\\\\}
    tell "{\"note\": \"$1\", \"value\": \"${text//\"/\\\"}\"}"
}

# The jobs are known by the folder of their scripts, which Slurm keeps with them. All clusters are noted before the
# first submission, as the plan expects its jobs first.
note_clusters() {
    [[ $record && ! $checking ]] || return 0
    [[ $noted_clusters ]] || note mark "${scratch##*/}"
    if [[ $clusters == - && ${limits[-]} =~ (^|$'\n')ClusterName\ *=\ *([[:graph:]]+) ]]; then
        note cluster "${BASH_REMATCH[2]}"
    fi
    noted_clusters+=${noted_clusters:+,}$clusters
    note clusters "$noted_clusters"
}

# KEYS: those of the jobs that follow, with a tab for the id. The others write to slurm-ID.out.
logs() {
    coming_logs=$1
}

# JOB:INDEX...: they were just submitted.
tell_ids() {
    [[ $record ]] || return 0
    local +x each job keys where='' lines=()
    [[ $cluster == - ]] || where=", \"cluster\": \"$cluster\""
    for each; do
        job=${each%:*}
        keys=${job_logs[job]-$', "log": "slurm-\t.out"'}
        [[ ! ${SBATCH_OUTPUT-} || $keys != *$'slurm-\t.out"'* ]] || keys=''
        lines+=("{\"job\": ${names[job]}, \"id\": \"${ids[job]}\"$where${keys//$'\t'/${ids[job]}}}")
    done
    tell "${lines[@]}"
}

# Sets `answer` to the most bytes that add_witness puts in a script, and `answer_each` to those for each job.
measure_witness() {
    local +x line LC_ALL=C
    answer=0 answer_each=0
    [[ $record ]] || return 0
    answer=$(($(wc -c <"$folder/witness") + 4 * ${#record} + 100))
    for line in "${jobs[@]}"; do
        printf -v line %q "${names[${line%% *}]}"
        ((answer_each >= ${#line} + 11)) || answer_each=$((${#line} + 11))
    done
}

# FILE JOB:INDEX...
add_witness() {
    [[ $record ]] || return 0
    local +x each index tells_logs=${SBATCH_OUTPUT:+yes}${SBATCH_ERROR:+yes} LC_ALL=C
    {
        head -n -1 "$scratch/$1"
        printf 'jsl_job_names=('
        for each in "${@:2}"; do
            index=${each#*:}
            printf ' [%s]=%q' "${index:-0}" "${names[${each%:*}]}"
            [[ ${job_logs[${each%:*}]-default} ]] || tells_logs=yes
        done
        printf ')\njsl_record=%q jsl_tells_logs=%s\n' "$record" "$tells_logs"
        cat "$folder/witness"
        tail -n 1 "$scratch/$1"
        echo 'jsl_leave $?'
    } >"$scratch/witnessed" || give_up "cannot write in $scratch"
    mv "$scratch/witnessed" "$scratch/$1" || give_up "cannot write in $scratch"
}

# JOB STATE RESTARTS EXIT NODES, as squeue gave them: adds a line to `news`, unless it is none. Slurm spells EXIT as
# a wait status, or as STATUS:SIGNAL.
add_news() {
    local +x state=$2 attempt=$(($3 + (${#5} > 0))) status=${4%:*} signal=${4#*:} more=''
    [[ $4 == *:* ]] || status=$((status >> 8 & 255)) signal=$((signal & 127))
    case $state in
    PENDING | REQUEUE* | RESV_DEL_HOLD | SPECIAL_EXIT) state=pending ;;
    COMPLETING) return ;;
    COMPLETED) state=succeeded ;;
    CANCELLED) state=cancelled ;;
    SKIPPED) state=skipped ;;
    FAILED) state=failed more=", \"exit\": $status, \"signal\": $signal" ;;
    *) if [[ ${causes[$state]-} ]]; then more=", \"cause\": \"${causes[$state]}\"" state=failed; else state=running; fi ;;
    esac
    [[ ${told[$1]-pending 0} != "$state $attempt" ]] || return 0
    told[$1]="$state $attempt"
    news+=("{\"job\": ${open[$1]}, \"state\": \"$state\", \"attempt\": $attempt$more}")
}
