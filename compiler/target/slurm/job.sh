# shellcheck shell=bash disable=SC2016,SC2154 # code for other shells; the script sets jsl_folder
# The functions of an sbatch script. A script is shipped with only those that it calls.

jsl_fail() {
    echo "jsl: $*" >&2
    exit 1
}

jsl_use_hosts() {
    JSL_HOSTS=$(scontrol show hostnames "$1" | awk '!seen[$0]++' | paste -sd,) && jsl_commas=${JSL_HOSTS//[^,]/}
    export JSL_HOSTS JSL_NODES=$((${#jsl_commas} + 1)) JSL_LEADER=${JSL_HOSTS%%,*}
}

# A batch inside a batch has no nodes set aside, so its script is told of so many of the first.
jsl_keep_hosts() {
    jsl_use_hosts "$(cut -d, -f "1-$1" <<<"$JSL_HOSTS")"
}

jsl_enter_node() {
    jsl_hosts=,$JSL_HOSTS, && jsl_hosts=${jsl_hosts%%,"$SLURMD_NODENAME",*} && jsl_commas=${jsl_hosts//[^,]/}
    export JSL_NODE_RANK=${#jsl_commas} JSL_FILES=$jsl_folder/$1
}

# Copies this script to a folder on each node, unless they share it, and runs the function there.
# shellcheck disable=SC2064
jsl_copy_to_nodes() {
    jsl_folder=$([[ ${TMPDIR-} =~ ^/[A-Za-z0-9_./-]+$ && -d $TMPDIR ]] || unset TMPDIR; mktemp -ut "jsl-$SLURM_JOB_ID-XXXXXX") || exit
    jsl_clean_up='jsl_on_nodes "rm -rf \$0" /dev/null 2>/dev/null; rm -rf "$jsl_folder"' && trap "${jsl_at_exit-$jsl_clean_up}" EXIT
    jsl_on_nodes 'mkdir -p "${0%/*}"; mkdir -m 700 "$0" 2>/dev/null || { cat >/dev/null; test -O "$0"; exit; }
        mkdir "$0/files" && cat >"$0/job" && /bin/bash "$0/job" '"$1" "$0" ||
        { echo "jsl: cannot write $jsl_folder on every node" >&2 && exit 1; }
}

jsl_on_nodes() (
    [[ $JSL_NODES != 1 ]] || exec /bin/sh -c "$1" "$jsl_folder" <"$2"
    jsl_forget_request && srun --quiet --overlap --mpi=none --job-name=jsl --nodes="$JSL_NODES" \
        --ntasks="$JSL_NODES" --ntasks-per-node=1 --export=ALL --input=all /bin/sh -c "$1" "$jsl_folder" <"$2"
)

jsl_forget_request() { # which srun would take for its own options
    unset "${!SLURM_NTASKS@}" "${!SLURM_NPROCS@}" "${!SLURM_CPUS_PER@}" "${!SLURM_GPUS_PER@}" SLURM_GPUS \
        "${!SLURM_TRES_@}" "${!SLURM_MEM_PER@}" SLURM_DISTRIBUTION SRUN_CPUS_PER_TASK
}

# NODES SLOTS BLOCK...: prints a host for each task. A block is FIRST,PLACES,TASKS,ROUNDS: so many times, each of those
# places takes so many tasks. The places are the nodes, or else their slots, which Slurm counts as in 2(x3),1.
jsl_place() {
    scontrol show hostnames "$1" | awk -v slots="$2" -v blocks="${*:3}" '
        BEGIN {
            runs = split(slots, run, ",")
            for (i = 1; i <= runs; i++) {
                split(run[i], number, "[(x)]+")
                for (j = 0; j < (number[2] ? number[2] : 1); j++) slots_of[++nodes] = number[1]
            }
        }
        { for (i = 0; i < (runs ? slots_of[NR] : 1); i++) host[places++] = $1 }
        END {
            count = split(blocks, block, " ")
            for (i = 1; i <= count; i++) {
                split(block[i], number, ",")
                for (round = 0; round < number[4]; round++)
                    for (j = 0; j < number[2] * number[3]; j++) print host[(number[1] + int(j / number[3])) % places]
            }
        }'
}

# FILES FUNCTION: writes the program that $JSL_LAUNCH names.
jsl_write_launch() {
    jsl_srun=$(command -v srun) && mkdir -p "$jsl_folder/$1" || return
    printf '#!/bin/bash\nPATH=$PATH:%q exec /bin/bash %s/job %s "$@"\n' "${jsl_srun%/*}" "$jsl_folder" "$2" \
        >"$jsl_folder/$1.launch" && chmod 700 "$jsl_folder/$1.launch"
}

# FUNCTION [SIGNAL]: runs a batch's script, and passes on what Slurm sends to this shell in its place.
jsl_stand_in() {
    jsl_start_witness
    for jsl_signal in HUP INT QUIT TERM USR1 USR2 "${@:2}"; do
        # shellcheck disable=SC2064
        trap "jsl_pass_on $jsl_signal" "$jsl_signal"
    done
    { trap - INT QUIT && "$1"; } <&0 {jsl_witness}<&- & # `&` would have it ignore those
    jsl_child=$!
    jsl_wait
}

jsl_start_witness() {
    exec {jsl_witness}< <(exec tail --pid=$$ -f /dev/null)
}

# SIGNAL: one for the whole job also ends the witness, and the script has it already.
# shellcheck disable=SC2034 # jsl_wait reads it
jsl_pass_on() {
    jsl_waits=yes
    read -rt 0.2 -u "$jsl_witness"
    (($? <= 128)) || { kill -s "$1" "$jsl_child" 2>/dev/null; return; }
    exec {jsl_witness}<&-
    jsl_start_witness
}

# An array has one name, until its jobs start.
jsl_rename() {
    [[ $1 == "$SLURM_JOB_NAME" ]] || scontrol update "JobId=$JSL_JOB_ID" "JobName=$1"
}

# Runs the function that opens the job's output. Slurm's own is /dev/null, so a failure needs a place.
jsl_explain_failure() {
    jsl_reason=$( ("$1") 2>&1) || jsl_fail "$jsl_reason" 2>>"slurm-$JSL_JOB_ID.out"
    "$1"
}

# PATTERNS: sets jsl_options, with which env removes all variables but those, and what a job cannot do without.
jsl_keep_only() {
    jsl_options=()
    while IFS= read -rd '' jsl_variable; do
        [[ ${jsl_variable%%=*} == @(JSL_*|SLURM*|HOME|USER|LOGNAME|TMPDIR|PATH|$1) ]] ||
            jsl_options+=(-u "${jsl_variable%%=*}")
    done < <(env -0)
}

# The caller's variables go before srun starts, so all that a task has besides is from Slurm and its plugins.
jsl_srun_clean() {
    jsl_keep_only 'SRUN_*|LD_LIBRARY_PATH'
    env "${jsl_options[@]}" srun "$@"
}

# In such a task: runs env with these arguments, less what only srun and bash needed.
jsl_exec_cleaned() {
    PATH=/usr/local/bin:/usr/bin:/bin exec env -u LD_LIBRARY_PATH -u PWD -u OLDPWD -u SHLVL -u _ "$@"
}

# PATTERNS ARGUMENT...
jsl_exec_plain() {
    jsl_keep_only "$1"
    jsl_exec_cleaned "${jsl_options[@]}" "${@:2}"
}

# For a batch's script, which Slurm has already started. A step shows which variables are Slurm's.
jsl_exec_clean() {
    jsl_names=$(jsl_forget_request && jsl_srun_clean --quiet --overlap --mpi=none --job-name=jsl --nodes=1 --ntasks=1 \
        --nodelist="$SLURMD_NODENAME" --export=ALL --input=none "$BASH" -c 'compgen -e') || exit
    jsl_exec_plain "${jsl_names//$'\n'/|}" "$@"
}
