# shellcheck shell=bash
# shellcheck disable=SC2016,SC2030,SC2031,SC2034 # code for other shells; variables that the other parts read
# What follows is the same in every script. Slurm runs it with no arguments; it then copies itself to each
# node, where srun runs it again for every task. Above it, `job_N` functions set the variables of `load`.
# Variables are `local +x`, so that one of the user's with the same name reaches the tasks unchanged.

fail() {
    echo "jsl: $*" >&2
    exit 1
}

load() {
    number=$1 name='' kind=plain cwd='' input='' output='' error='' clean='' sweep='' limit=0 service='' ready=''
    seconds=0 signal='' signal_after='' begin=0 placed='' renamed=''
    environment=() files=() steps=() counts=() cores=() parts=() held=() waits=()
    "job_$1"
}

unpack() {
    local +x at each
    load "$1"
    mkdir "$folder/files-$1" || exit
    for ((at = 0; at < ${#files[@]}; at += 3)); do
        each=$folder/files-$1/${files[at]}
        mkdir -p "${each%/*}" && "${files[at + 2]}" >"$each" && chmod "${files[at + 1]}" "$each" || exit
    done
    printf '#!/bin/sh\nPATH=$PATH:%q exec %q %s/job launch %s "$@"\n' "${srun%/*}" "$BASH" "$folder" "$1" \
        >"$folder/launch-$1"
    chmod 700 "$folder/launch-$1"
    for each in "${held[@]}"; do
        unpack "$each"
    done
}

# Prints a variable of Slurm's for one part of a heterogeneous job, or for the whole of any other.
of_part() {
    local +x variable=$1${SLURM_HET_SIZE:+_HET_GROUP_$2}
    echo "${!variable}"
}

host_names() {
    scontrol show hostnames "$1" | awk '!seen[$0]++' | paste -sd,
}

# srun would take these for its own options.
forget_request() {
    unset "${!SLURM_NTASKS@}" "${!SLURM_NPROCS@}" "${!SLURM_CPUS_PER_TASK@}" "${!SLURM_GPUS_PER@}" \
        "${!SLURM_MEM_PER@}" SLURM_DISTRIBUTION SRUN_CPUS_PER_TASK
}

on_every_node() (
    local +x part nodes
    forget_request
    for ((part = 0; part < ${SLURM_HET_SIZE:-1}; part++)); do
        nodes=$(of_part SLURM_JOB_NUM_NODES $part)
        srun ${SLURM_HET_SIZE:+"--het-group=$part"} --quiet --overlap --mpi=none --job-name=jsl --nodes="$nodes" \
            --ntasks="$nodes" --ntasks-per-node=1 --export=ALL --input=all /bin/sh -c "$1" "$folder" <"$2" || exit
    done
)

clean_up() {
    [[ $JSL_HOSTS != *,* ]] || on_every_node 'rm -rf "$0"' /dev/null 2>/dev/null
    rm -rf "$folder"
}

stage() {
    local +x base=/tmp
    [[ ! ${TMPDIR-} =~ ^/[A-Za-z0-9_./-]+$ || ! -d $TMPDIR ]] || base=$TMPDIR
    folder=$(mktemp -d "$base/jsl-$SLURM_JOB_ID-XXXXXX") || exit
    trap clean_up EXIT
    cp "$0" "$folder/job" || exit
    (unpack "$1") || fail "cannot write the job's files in $folder"
    [[ $JSL_HOSTS == *,* ]] || return 0
    # Where the folder is on a shared file system, it is there already.
    tar -cf "$folder/all.tar" -C "$folder" --exclude=all.tar --warning=no-file-changed .
    on_every_node 'mkdir -p "${0%/*}"; mkdir -m 700 "$0" 2>/dev/null && exec tar -xf - -C "$0"
        test -O "$0" && cat >/dev/null' "$folder/all.tar" || fail "cannot copy the job's files to its nodes"
}

# Sets `path` to $1 with the job's {{id}} and {{name}}.
expand_path() {
    local +x rest=$1
    path=''
    while [[ $rest ]]; do
        case $rest in
        '{{id}}'*) path+=$JSL_JOB_ID rest=${rest:6} ;;
        '{{name}}'*) path+=$name rest=${rest:8} ;;
        *) path+=${rest:0:1} rest=${rest:1} ;;
        esac
    done
}

# Goes to the job's directory and opens its streams.
enter() {
    local +x path
    [[ ! $cwd || $cwd == /* ]] || cwd=./$cwd
    [[ ! $cwd ]] || cd "$cwd" || return
    if [[ $input ]]; then
        expand_path "$input" && exec <"$path" || return
    fi
    if [[ $output ]]; then
        expand_path "$output" && : >"$path" && exec >>"$path" || return
        [[ $error ]] || exec 2>&1
    fi
    if [[ $error ]]; then
        expand_path "$error" && : >"$path" && exec 2>>"$path"
    fi
}

# Replaces this process with the command, in an environment changed by each NAME=VALUE and NAME to unset.
become() {
    local +x each unsets=() values=() self=$BASHPID
    if [[ $signal_after ]]; then
        (timeout "$signal_after" tail --pid="$self" -f /dev/null || kill -s "$signal" "$self") &>/dev/null &
    fi
    if [[ $clean ]]; then
        while IFS= read -rd '' each; do
            case ${each%%=*} in
            JSL_* | SLURM* | PMI* | *_VISIBLE_DEVICES | HOME | USER | LOGNAME | TMPDIR) ;;
            *) unsets+=(-u "${each%%=*}") ;;
            esac
        done < <(env -0)
        values=(PATH=/usr/local/bin:/usr/bin:/bin)
    fi
    for each in "${environment[@]}"; do
        if [[ $each == *=* ]]; then values+=("$each"); else unsets+=(-u "$each"); fi
    done
    [[ $1 != *=* && $1 != - ]] || set -- nice -n 0 -- "$@" # or env would take it for a variable or an option
    exec env "${unsets[@]}" -- "${values[@]}" "$@"
}

# Sets `command` and `environment` for the task of this position.
choose_task() {
    local +x own=() script='' each kept=() change
    command=()
    "task_${number}_$1"
    [[ ! $script ]] || command[0]=$JSL_FILES/$script
    for each in "${environment[@]}"; do
        for change in "${own[@]}"; do
            [[ ${each%%=*} != "${change%%=*}" ]] || continue 2
        done
        kept+=("$each")
    done
    environment=("${kept[@]}" "${own[@]}")
}

export_place() {
    local +x before=,$JSL_HOSTS,
    before=${before%%,"$SLURMD_NODENAME",*}
    before=${before//[^,]/}
    local +x commas=${JSL_HOSTS//[^,]/}
    export JSL_NODE_RANK=${#before} JSL_NODES=$((${#commas} + 1)) JSL_LEADER=${JSL_HOSTS%%,*}
    export JSL_FILES=$folder/files-$number
}

# Prints each number of a list such as 2(x3),1 on a line of its own.
expand_counts() {
    tr , '\n' <<<"$1" | awk -F '[(x)]+' '{ for (i = 0; i < ($2 ? $2 : 1); i++) print $1 }'
}

# With a command, it is one of the tasks of $JSL_LAUNCH, which have the environment of the batch's script.
run_task() {
    local +x position=0 rank=$SLURM_PROCID command neighbours
    while ((position + 1 < ${#counts[@]} && rank >= counts[position])); do
        rank=$((rank - counts[position++]))
    done
    ((${#steps[@]} > 1)) || JSL_HOSTS=$(host_names "$SLURM_STEP_NODELIST")
    export_place
    export JSL_RANK=$SLURM_PROCID JSL_TASKS=$SLURM_NTASKS JSL_LOCAL_RANK=$SLURM_LOCALID JSL_CORES=${cores[position]}
    if ((JSL_CORES == 0)); then
        neighbours=$(expand_counts "$SLURM_STEP_TASKS_PER_NODE" | sed -n "$((SLURM_NODEID + 1))p")
        JSL_CORES=$((SLURM_CPUS_ON_NODE > neighbours ? SLURM_CPUS_ON_NODE / neighbours : 1))
    fi
    (($# == 0)) || environment=() clean='' signal_after=''
    choose_task "$position"
    (($# == 0)) || command=("$@")
    become "${command[@]}"
}

# Prints a host for each task of a part, spreading each kind of task evenly over what Slurm calls its tasks.
place_tasks() {
    local +x position totals=''
    for position in "${!counts[@]}"; do
        ((parts[position] != $1)) || totals+=" ${counts[position]}"
    done
    paste <(scontrol show hostnames "$(of_part SLURM_JOB_NODELIST "$1")") \
        <(expand_counts "$(of_part SLURM_TASKS_PER_NODE "$1")") | awk -v totals="$totals" '
        { for (i = 0; i < $2; i++) hosts[units++] = $1 }
        END {
            kinds = split(totals, total, " ")
            for (kind = 1; kind <= kinds; kind++)
                for (i = 0; i < total[kind]; i++) print hosts[int(i * units / total[kind])]
        }'
}

start_tasks() (
    local +x part words=() options
    for part in "${!steps[@]}"; do
        read -ra options <<<"${steps[part]}"
        ((part == 0)) || words+=(:)
        ((${#steps[@]} == 1)) || words+=("--het-group=$part")
        words+=("${options[@]}" --export=ALL --kill-on-bad-exit=1 --wait=0)
        if [[ ${steps[part]} == *=arbitrary* ]]; then
            place_tasks "$part" >"$folder/hosts-$BASHPID-$part"
            words+=("--nodelist=$folder/hosts-$BASHPID-$part")
        fi
    done
    [[ ! $placed ]] || forget_request
    exec srun "${words[@]}" "$BASH" "$folder/job" task "$number" "$@"
)

run_script() {
    local +x command each tasks=0
    for each in "${counts[@]}"; do
        tasks=$((tasks + each))
    done
    export_place
    export JSL_RANK=0 JSL_LOCAL_RANK=0 JSL_TASKS=$tasks JSL_CORES=${cores[0]} JSL_LAUNCH=$folder/launch-$number
    ((tasks)) || JSL_TASKS=$(expand_counts "$SLURM_TASKS_PER_NODE" | awk '{ sum += $1 } END { print sum }')
    ((JSL_CORES)) || JSL_CORES=$SLURM_CPUS_ON_NODE
    choose_task 0
    become "${command[@]}"
}

# Slurm signals this shell, and the script is the one that is meant.
run_script_with_signal() {
    local +x child status interrupted=yes
    set -m
    run_script <&0 &
    child=$!
    set +m
    trap 'interrupted=yes; kill -s "$signal" "$child"' "$signal"
    while [[ $interrupted ]]; do
        interrupted=''
        wait "$child"
        status=$?
    done
    return "$status"
}

run_job() {
    case $kind in
    plain) start_tasks ;;
    holder) (supervise) ;;
    batch) if [[ $signal && ! $signal_after ]]; then run_script_with_signal; else (run_script); fi ;;
    esac
}

run_allocation() {
    local +x part lists='' srun reason
    [[ ${SLURM_JOB_ID-} ]] || fail "this script is for sbatch; run ./submit"
    srun=$(command -v srun) || fail "srun is not on PATH"
    for ((part = 0; part < ${SLURM_HET_SIZE:-1}; part++)); do
        lists+=${lists:+,}$(of_part SLURM_JOB_NODELIST $part)
    done
    JSL_HOSTS=$(host_names "$lists")
    export JSL_HOSTS JSL_JOB_ID=$SLURM_JOB_ID
    [[ ! ${SLURM_ARRAY_JOB_ID-} ]] || JSL_JOB_ID=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
    unset JSL_LAUNCH
    load "$(first_job)"
    # An array has one name, until its jobs start.
    [[ ! $renamed || $name == "$SLURM_JOB_NAME" ]] || scontrol update "JobId=$JSL_JOB_ID" "JobName=$name"
    # Slurm's own file is /dev/null when the job names another, so a failure to open that needs a place.
    if [[ $cwd$input$output$error ]] && ! reason=$( (input=${input:+/dev/null} && enter) 2>&1); then
        [[ ! $output ]] || exec 2>>"slurm-$JSL_JOB_ID.out"
        fail "$reason"
    fi
    enter || exit
    stage "$number"
    run_job
    exit
}

main() {
    local +x folder=${0%/*} number name kind cwd input output error clean sweep limit service ready seconds
    local +x signal signal_after begin placed renamed environment files steps counts cores parts held waits
    (($#)) || run_allocation
    load "$2"
    case $1 in
    task) run_task "${@:3}" ;;
    ready) await_ready ;;
    launch)
        (($# > 2)) || fail 'usage: $JSL_LAUNCH COMMAND [ARGUMENT...]'
        start_tasks "${@:3}"
        ;;
    esac
}

main "$@"
