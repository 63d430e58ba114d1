# shellcheck shell=bash disable=SC2016,SC2153,SC2154 # code for the image's shell
# What starts a task in its container. It is shipped with only the functions that it calls, and software.c sets
# jsl_image, jsl_runtime, jsl_set, jsl_unset and jsl_has_gpus. Runtimes differ in the directory and variables that they
# keep, so the image's /bin/sh reads those from a private file; on a command line, any user could see them.

jsl_refuse() {
    echo "jsl: $*" >&2
    exit 125
}

# NAME. The job's PATH may be meant for the image.
jsl_find_program() {
    PATH=$PATH:/usr/local/bin:/usr/bin:/bin type -P -- "$1"
}

jsl_find_runtime() {
    jsl_runtime=("$(jsl_find_program apptainer || jsl_find_program singularity)" exec)
    [[ ${jsl_runtime[0]} ]]
}

jsl_need_runtime() {
    jsl_find_runtime || jsl_refuse "found neither apptainer nor singularity to run $jsl_image;" \
        'load one in a `setup`, name another with `container-command`, or run on the host with --lossy=container'
}

# COMMAND...: under a bare --lossy.
jsl_try_runtime() {
    jsl_find_runtime && return
    echo "jsl: found neither apptainer nor singularity, so --lossy runs this on the host and not in $jsl_image" >&2
    exec -- "$@"
}

# Sets jsl_word to the text, quoted for any sh.
jsl_quote() {
    jsl_word=${1//\'/\'\\\'\'} && jsl_word=\'$jsl_word\'
}

# NAME: the image has its own search path, so only what the setups added is put before that.
jsl_carry_path() {
    local outer=JSL_OUTER_$1 added='' parts part
    IFS=: read -ra parts <<<"${!1}"
    for part in "${parts[@]}"; do
        [[ :${!outer}: == *:"$part":* ]] || added+=${added:+:}$part
    done
    [[ ! $added ]] || { jsl_quote "$added" && echo "export $1=$jsl_word\${$1:+:\$$1}"; }
}

# Prints what the image's shell does. A name that is none to a shell has to go through env.
jsl_write_entry() {
    local name odd=''
    for name in $JSL_SETUP_NAMES; do
        if [[ $name == ?(LD_LIBRARY_)PATH ]]; then jsl_carry_path "$name"; else jsl_set+=("$name"); fi
    done
    for name in "${jsl_unset[@]}"; do
        [[ $name != [A-Za-z_]*([A-Za-z0-9_]) ]] || [[ ${!name+set} ]] || echo "unset $name"
    done
    for name in "${jsl_set[@]}" "${!JSL_@}" CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES CUDA_DEVICE_ORDER; do
        if [[ $name != [A-Za-z_]*([A-Za-z0-9_]) ]]; then
            jsl_word=$(command -p printenv -- "$name" && echo .) &&
                jsl_quote "$name=${jsl_word%$'\n.'}" && odd+=" $jsl_word"
        elif [[ ${!name+set} ]]; then
            jsl_quote "${!name}" && echo "export $name=$jsl_word"
        fi
    done
    jsl_quote "$jsl_inner_files" && echo "JSL_FILES=$jsl_word"
    [[ ! $JSL_ALLOCATION ]] ||
        { command -p cp "$JSL_ALLOCATION" "$jsl_entry.rv2" && echo 'JSL_ALLOCATION=$0.rv2'; } || return
    # Left empty, it would run the command once, and succeed.
    [[ ! $JSL_LAUNCH ]] || echo 'JSL_LAUNCH=/JSL_LAUNCH-cannot-be-used-inside-a-container'
    jsl_quote "$jsl_inner_cwd" && echo "cd $jsl_word || exit 125"
    echo 'unset JSL_SETUP_NAMES JSL_OUTER_PATH JSL_OUTER_LD_LIBRARY_PATH; [ -d "${TMPDIR-}" ] || unset TMPDIR'
    echo "exec${odd:+ env --$odd} \"\$@\""
}

jsl_prepare_apptainer() {
    local path
    case $jsl_image in
    /* | ./* | ../* | *://* | *.sif | *.simg | *.img | *.sqsh) ;;
    docker-archive:* | docker-daemon:* | oci:* | oci-archive:*) ;;
    *) [[ -f $jsl_image || -d $jsl_image/.singularity.d || -L $jsl_image/bin/sh || -f $jsl_image/bin/sh ]] ||
        jsl_image=docker://$jsl_image ;;
    esac
    for path in "$jsl_cwd" "$jsl_files"; do
        case $path in
        /) ;;
        *[,:]*) jsl_options+=(--mount "type=bind,\"source=${path//\"/\"\"}\",\"destination=${path//\"/\"\"}\"") ;;
        *) jsl_options+=(--bind "$path") ;;
        esac
    done
    jsl_options+=(--pwd "$jsl_cwd")
    [[ $jsl_has_gpus ]] || return 0
    if [[ -e /dev/kfd && ! -e /dev/nvidiactl ]]; then jsl_options+=(--rocm); else jsl_options+=(--nv); fi
}

# PATH SPARE: sets jsl_word to where the task finds it. Charliecloud mounts only on a folder that the image has.
jsl_bind_for_charliecloud() {
    local top=${1#/} && top=/${top%%/*} jsl_word=$1
    if [[ $top == /tmp ]]; then
        unset TMPDIR # which it would mount there
    elif [[ $top != / && -d $jsl_image$top && ! $(command -p ls -A -- "$jsl_image$top") ]]; then
        [[ ${jsl_options[0]} == "--bind=$top" ]] || jsl_options+=("--bind=$top")
    else
        [[ $top != / && -d $jsl_image$1 ]] || jsl_word=$2
        jsl_options+=("--bind=$1:$jsl_word")
    fi
}

jsl_prepare_charliecloud() {
    export USER=${USER:-$(command -p id -un)}
    [[ $(declare -p PATH) == 'declare -x'* ]] || export PATH=/usr/local/bin:/usr/bin:/bin
    jsl_bind_for_charliecloud "$jsl_cwd" /mnt/8 && jsl_inner_cwd=$jsl_word
    jsl_bind_for_charliecloud "$jsl_files" /mnt/9 && jsl_inner_files=$jsl_word
}

# COMMAND...
jsl_enter_container() {
    local word words=() command=()
    jsl_cwd=$(pwd -P) jsl_files=$(cd "$JSL_FILES" && pwd -P) jsl_options=()
    jsl_inner_cwd=$jsl_cwd jsl_inner_files=$jsl_files
    word=$(jsl_find_program "${jsl_runtime[0]}") || jsl_refuse "found no ${jsl_runtime[0]} to run $jsl_image"
    jsl_runtime[0]=$word
    case ${jsl_runtime[0]##*/} in
    apptainer | singularity) jsl_prepare_apptainer ;;
    ch-run) jsl_prepare_charliecloud ;;
    esac
    jsl_entry=$(command -p mktemp "$jsl_files/.jsl-entry-XXXXXX") && jsl_write_entry >"$jsl_entry" || exit 125
    [[ ${jsl_runtime[*]} == *'{{image}}'* ]] || jsl_runtime+=('{{image}}')
    for word in "${jsl_runtime[@]}"; do
        [[ $word != *'{{image}}'* ]] || { words+=("${jsl_options[@]}") && jsl_options=(); }
        word=${word//'{{cwd}}'/"$jsl_cwd"} && word=${word//'{{tmpdir}}'/"$jsl_files"}
        word=${word//'{{image}}'/"$jsl_image"} && words+=("$word")
    done
    for word; do
        word=${word/#"$JSL_FILES"\//"$jsl_inner_files"/} && command+=("$word")
    done
    exec -- "${words[@]}" /bin/sh -c '[ -r "$0" ] && . "$0"
        echo "jsl: the container cannot see ${0%/*}; have container-command mount {{tmpdir}}" >&2; exit 125' \
        "$jsl_inner_files/${jsl_entry##*/}" "${command[@]}"
}
