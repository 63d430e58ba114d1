# shellcheck shell=bash disable=SC2016,SC2153,SC2154 # code for the image's shell
# What starts a task in its container. It is shipped with only the functions that it calls, and software.c sets
# jsl_image, jsl_runtime, jsl_set, jsl_unset and jsl_has_gpus. Runtimes differ in the directory and variables that they
# keep, so the image's /bin/sh reads those from a private file; on a command line, any user could see them.
# Even a local starts with jsl_, or it would hide a variable of the job's.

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
    local jsl_outer=JSL_OUTER_$1 jsl_now=${!1} jsl_added='' jsl_parts jsl_part
    if [[ $jsl_now == *:"${!jsl_outer}" ]]; then
        jsl_added=${jsl_now%:"${!jsl_outer}"}
    else
        IFS=: read -ra jsl_parts <<<"$jsl_now"
        for jsl_part in "${jsl_parts[@]}"; do
            [[ :${!jsl_outer}: == *:"$jsl_part":* ]] || jsl_added+=${jsl_added:+:}$jsl_part
        done
    fi
    [[ ! $jsl_added ]] || { jsl_quote "$jsl_added" && echo "export $1=$jsl_word\${$1:+:\$$1}"; }
}

# Prints what the image's shell does. A name that is none to a shell has to go through env.
jsl_write_entry() {
    local jsl_name jsl_odd=''
    for jsl_name in $JSL_SETUP_NAMES; do
        if [[ $jsl_name == ?(LD_LIBRARY_)PATH ]]; then jsl_carry_path "$jsl_name"; else jsl_set+=("$jsl_name"); fi
    done
    for jsl_name in "${jsl_unset[@]}"; do
        [[ $jsl_name != [A-Za-z_]*([A-Za-z0-9_]) ]] || [[ ${!jsl_name+set} ]] || echo "unset $jsl_name"
    done
    for jsl_name in "${jsl_set[@]}" "${!JSL_@}" CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES CUDA_DEVICE_ORDER; do
        if [[ $jsl_name != [A-Za-z_]*([A-Za-z0-9_]) ]]; then
            jsl_word=$(command -p printenv -- "$jsl_name" && echo .) &&
                jsl_quote "$jsl_name=${jsl_word%$'\n.'}" && jsl_odd+=" $jsl_word"
        elif [[ ${!jsl_name+set} ]]; then
            jsl_quote "${!jsl_name}" && echo "export $jsl_name=$jsl_word"
        fi
    done
    jsl_quote "$jsl_inner_files" && echo "JSL_FILES=$jsl_word"
    [[ ! $JSL_ALLOCATION ]] ||
        { command -p cp "$JSL_ALLOCATION" "$jsl_entry.rv2" && echo 'JSL_ALLOCATION=$0.rv2'; } || return
    # Left empty, it would run the command once, and succeed.
    [[ ! $JSL_LAUNCH ]] || echo 'JSL_LAUNCH=/JSL_LAUNCH-cannot-be-used-inside-a-container'
    jsl_quote "$jsl_inner_cwd" && echo "cd $jsl_word || exit 125"
    echo 'unset JSL_SETUP_NAMES JSL_OUTER_PATH JSL_OUTER_LD_LIBRARY_PATH; [ -d "${TMPDIR-}" ] || unset TMPDIR'
    echo "exec${jsl_odd:+ env --$jsl_odd} \"\$@\""
}

jsl_prepare_apptainer() {
    local jsl_path
    case $jsl_image in
    /* | ./* | ../* | *://* | *.sif | *.simg | *.img | *.sqsh) ;;
    docker-archive:* | docker-daemon:* | oci:* | oci-archive:*) ;;
    *) [[ -f $jsl_image || -d $jsl_image/.singularity.d || -L $jsl_image/bin/sh || -f $jsl_image/bin/sh ]] ||
        jsl_image=docker://$jsl_image ;;
    esac
    for jsl_path in "$jsl_cwd" "$jsl_files"; do
        case $jsl_path in
        /) ;;
        *[,:]*) jsl_options+=(--mount "type=bind,\"source=${jsl_path//\"/\"\"}\",\"destination=${jsl_path//\"/\"\"}\"") ;;
        *) jsl_options+=(--bind "$jsl_path") ;;
        esac
    done
    jsl_options+=(--pwd "$jsl_cwd")
    [[ $jsl_has_gpus ]] || return 0
    if [[ -e /dev/kfd && ! -e /dev/nvidiactl ]]; then jsl_options+=(--rocm); else jsl_options+=(--nv); fi
}

# PATH SPARE: sets jsl_word to where the task finds it. Charliecloud mounts only on a folder that the image has.
jsl_bind_for_charliecloud() {
    local jsl_top=${1#/} && jsl_top=/${jsl_top%%/*} jsl_word=$1
    if [[ $jsl_top == /tmp ]]; then
        jsl_shares_tmp=yes
    elif [[ $jsl_top != / && -d $jsl_image$jsl_top && ! $(command -p ls -A -- "$jsl_image$jsl_top") ]]; then
        [[ ${jsl_options[0]} == "--bind=$jsl_top" ]] || jsl_options+=("--bind=$jsl_top")
    else
        [[ $jsl_top != / && -d $jsl_image$1 ]] || jsl_word=$2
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
    local jsl_each jsl_words=() jsl_command=()
    jsl_cwd=$(pwd -P) jsl_files=$(cd "$JSL_FILES" && pwd -P) jsl_options=()
    jsl_inner_cwd=$jsl_cwd jsl_inner_files=$jsl_files
    jsl_each=$(jsl_find_program "${jsl_runtime[0]}") || jsl_refuse "found no ${jsl_runtime[0]} to run $jsl_image"
    jsl_runtime[0]=$jsl_each
    case ${jsl_runtime[0]##*/} in
    apptainer | singularity) jsl_prepare_apptainer ;;
    ch-run) jsl_prepare_charliecloud ;;
    esac
    jsl_entry=$(command -p mktemp "$jsl_files/.jsl-entry-XXXXXX") && jsl_write_entry >"$jsl_entry" || exit 125
    [[ ! ${jsl_shares_tmp-} ]] || unset TMPDIR # which Charliecloud would mount there
    [[ ${jsl_runtime[*]} == *'{{image}}'* ]] || jsl_runtime+=('{{image}}')
    for jsl_each in "${jsl_runtime[@]}"; do
        [[ $jsl_each != *'{{image}}'* ]] || { jsl_words+=("${jsl_options[@]}") && jsl_options=(); }
        jsl_each=${jsl_each//'{{cwd}}'/"$jsl_cwd"} && jsl_each=${jsl_each//'{{tmpdir}}'/"$jsl_files"}
        jsl_each=${jsl_each//'{{image}}'/"$jsl_image"} && jsl_words+=("$jsl_each")
    done
    for jsl_each; do
        jsl_each=${jsl_each/#"$JSL_FILES"\//"$jsl_inner_files"/} && jsl_command+=("$jsl_each")
    done
    exec -- "${jsl_words[@]}" /bin/sh -c '[ -r "$0" ] && . "$0"
        echo "jsl: the container cannot see ${0%/*}; have container-command mount {{tmpdir}}" >&2; exit 125' \
        "$jsl_inner_files/${jsl_entry##*/}" "${jsl_command[@]}"
}
