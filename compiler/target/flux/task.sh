# shellcheck shell=bash disable=SC2034 # the launcher reads jsl_node_cores, jsl_kept and jsl_waits
# The prologue of a task under Flux. A wrapper is shipped with only the functions that it calls.

# JOB_ID NODE_RANK HOST NODE_CORES FLUX, which are the wrapper's arguments
jsl_enter() {
    export JSL_JOB_ID=$1 JSL_NODE_RANK=$2 JSL_HOSTS=$3 JSL_LEADER=$3 JSL_FILES=${0%/*}
    jsl_node_cores=$4 jsl_flux=$5 jsl_child='' jsl_is_ending=''
    jsl_keep_variables
}

# Bash drops or changes the variables that mean something to it, so env gets them as Flux gave them.
jsl_keep_variables() {
    jsl_kept=()
    while IFS='' TMOUT=0 read -rd '' jsl_entry; do
        case ${jsl_entry%%=*} in
        BASH_FUNC_*) ;;
        BASH* | COMP_WORDBREAKS | DIRSTACK | EPOCH*S | EPOCHREALTIME | EUID | FUNCNAME | GROUPS | HISTCMD | IFS | \
            LINENO | OLDPWD | OPTARG | OPTERR | OPTIND | PIPESTATUS | POSIXLY_CORRECT | PPID | PS[0-4] | RANDOM | \
            SECONDS | SHELLOPTS | SHLVL | SRANDOM | UID | _) jsl_kept+=("$jsl_entry") ;;
        esac
    done </proc/$$/environ
    set +o posix
}

# UMASK DIRECTORY. Flux goes to /tmp if it cannot enter a directory.
jsl_settle() {
    umask "$1"
    [[ . -ef $2 ]] && return
    echo "jsl: cannot enter the directory $2" >&2
    return 1
}

jsl_enter_task() {
    jsl_enter "$@"
    export JSL_RANK=$FLUX_TASK_RANK JSL_LOCAL_RANK=$FLUX_TASK_LOCAL_ID JSL_TASKS=$FLUX_JOB_SIZE JSL_NODES=$FLUX_JOB_NNODES
    unset JSL_LAUNCH
}

jsl_enter_batch() {
    jsl_enter "$@"
    JSL_NODES=$("$jsl_flux" getattr size) && export JSL_NODES JSL_LAUNCH=$JSL_FILES/jsl-launch || return
    ((JSL_NODES == 1)) || JSL_HOSTS=$("$jsl_flux" hostlist --expand --delimiter=, instance </dev/null)
}

# COMMAND, which may change JSL_LEADER. One task on each node asks Flux, and the others wait for its answer. If it
# fails, Flux ends the job. A line that is only partly written has no end yet, so `read` fails on it.
jsl_share_hosts() {
    ((JSL_NODES > 1)) || return 0
    if ((JSL_LOCAL_RANK == 0)); then
        JSL_HOSTS=$("$jsl_flux" hostlist --expand --delimiter=, local </dev/null) && JSL_LEADER=${JSL_HOSTS%%,*} &&
            "$1" && echo "$JSL_LEADER $JSL_HOSTS" >"$0.hosts"
        return
    fi
    until IFS=' ' read -r JSL_LEADER JSL_HOSTS 2>/dev/null <"$0.hosts"; do
        command -p sleep 0.1
    done
}

# MESSAGE: ends the job.
jsl_raise() {
    "$jsl_flux" job raise --type=exec --message="$1" "$FLUX_JOB_ID" </dev/null 2>/dev/null
}

# MESSAGE. It is raised, since what a task prints as it fails can be lost.
jsl_need_pmix() {
    [[ -z $PMIX_NAMESPACE ]] || return 0
    jsl_raise "$1"
    exit 1
}

jsl_find_leader() {
    JSL_LEADER=$("$jsl_flux" job taskmap --hostname=0 "$FLUX_JOB_ID" </dev/null)
}

# Flux's exit-on-error looks only at the first task to exit, so each reports its own failure. Nor does Flux see which
# signal ended the wrapper's child.
jsl_fail() {
    jsl_status=$? jsl_cause=''
    ((jsl_status > 128)) && jsl_cause=$(kill -l "$jsl_status" 2>/dev/null)
    [[ $JSL_TASKS == 1 && ! $jsl_cause ]] ||
        jsl_raise "task $JSL_RANK ended with status $jsl_status${jsl_cause:+ (SIG$jsl_cause)}"
    exit "$jsl_status"
}

# FUNCTION [ARGUMENT...]: under `-o pty` only the wrapper's process group may read, so the command stays in it.
jsl_run_at_terminal() {
    trap : {1..64} 2>/dev/null
    ("$@") || jsl_fail
    jsl_status=0
    exit
}

# ENDINGS WARNINGS FUNCTION [ARGUMENT...]: runs it in a process group of its own and passes signals on. Flux ends a job
# with the ENDINGS, which become one TERM. WARNINGS is a command that sets the timers of a batch's signals.
jsl_run() {
    for jsl_signal in {1..64}; do
        # shellcheck disable=SC2064
        trap "jsl_pass $jsl_signal" "$jsl_signal" 2>/dev/null
    done
    trap - CHLD
    for jsl_signal in $1; do
        trap 'jsl_pass 15 ending' "$jsl_signal"
    done
    set -m
    "${@:3}" <&0 &
    jsl_child=$!
    set +m
    [[ ! $PMI_FD ]] || exec {PMI_FD}>&-
    exec {jsl_pipe}> >(
        set -m
        jsl_guard "$2" <&0 >/dev/null &
    )
    jsl_wait
    echo >&"$jsl_pipe"
    return "$jsl_status"
}

# WARNINGS. KILL cannot be passed on, so this sends it, from a third group, if the wrapper dies without a last word.
jsl_guard() {
    set +m
    "$1"
    exec 2>/dev/null
    TMOUT=0 read -r || kill -KILL -- "-$jsl_child"
    kill -KILL -- "-$BASHPID"
}

# NUMBER [ending]: after an ending, the command is left in peace over its TERM, which is 15.
jsl_pass() {
    jsl_waits=yes
    [[ ${jsl_child:=$!} ]] || exit 1
    [[ $1 == 15 && $jsl_is_ending ]] || kill "-$1" -- "-$jsl_child" 2>/dev/null
    jsl_is_ending+=$2
}

# SIGNAL WHOM SECONDS [--parent...]: sends it that long before the time limit of this instance, or of one around it.
# WHOM is `script`, `programs`, or `jobs` for the programs and all the jobs of this instance.
jsl_warn() {
    jsl_left=$("$jsl_flux" "${@:4}" job timeleft </dev/null) || return
    ((jsl_left < 1 << 31 && (jsl_left > $3 || $# == 3))) || return
    {
        command -p sleep $((jsl_left > $3 ? jsl_left - $3 : 1)) || exit
        [[ $2 == script ]] || jsl_child=-$jsl_child
        kill -s "$1" -- "$jsl_child"
        [[ $2 != jobs ]] || "$jsl_flux" job killall --force --signal="$1"
    } 2>/dev/null &
}

# INDEX: an envelope's task takes that one of the places that the shell plugin has left for this node.
# shellcheck disable=SC2154 # the file sets jsl_places and jsl_shows_gpus
jsl_take_place() {
    if ! [[ -f $0.places ]]; then
        jsl_cause="this job needs jsl's shell plugin, which Flux did not load; no task was started"
        echo "jsl: $jsl_cause" >&2
        [[ ! $FLUX_JOB_ID ]] || jsl_raise "$jsl_cause"
        exit 1
    fi
    # shellcheck source=/dev/null
    . "$0.places" || exit
    IFS=' ' read -r jsl_kind jsl_cores jsl_named_cores jsl_gpus <<<"${jsl_places[$1]}" || exit
    [[ ! $jsl_shows_gpus ]] || export CUDA_VISIBLE_DEVICES=$jsl_gpus
    export JSL_ALLOCATION=$0.rv2
}
