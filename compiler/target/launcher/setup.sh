# shellcheck shell=bash disable=SC1090,SC1091,SC2034,SC2064,SC2154,SC2317,SC2319 # software.c writes the lines between these functions
# What runs a task's `setup` and then becomes its command. It is shipped with only the functions that it calls.

# COMMAND... A setup's own trap would replace ours, and the task would not keep it.
jsl_begin_setup() {
    jsl_command=("$@") jsl_setup='' jsl_first=0 jsl_assigned=''
    [[ $(declare -p PATH) == 'declare -x'* ]] || export PATH=/usr/local/bin:/usr/bin:/bin
    declare -F module >/dev/null || jsl_offer_module
    trap 'jsl_setup_failed "exited with status $?"' EXIT
    trap 'jsl_setup_failed "failed with status $?"' ERR
    trap() {
        local IFS=' '
        if [[ $BASHPID != "$$" || ${1-} == -[lp] || " ${*^^} " != *\ @(0|EXIT|ERR|DEBUG)\ * ]]; then
            builtin trap "$@"
        elif [[ $# -gt 1 && $1 != - ]]; then
            echo "jsl: this has no effect in a setup, and belongs in a script: trap $*" >&2
        fi
    }
    set -T && builtin trap 'jsl_watch_setup "$_"' DEBUG
}

# Comes before each command; its argument keeps $_. A function, such as `module`, counts only by its status.
jsl_watch_setup() {
    local IFS=' '
    if [[ ${FUNCNAME[*]} != jsl_watch_setup*( source)?( main) ]]; then
        set +e
    elif [[ $BASHPID == "$$" ]]; then
        set -e
    fi
    [[ $BASHPID == "$$" ]] || return 0
    [[ $BASH_COMMAND != *=* ]] || jsl_assigned+=" $BASH_COMMAND"
    [[ $BASH_COMMAND != *exec\ * ]] ||
        [[ $BASH_COMMAND != *(+([A-Za-z0-9_])=*([![:space:]\'\"\(]) |command |builtin )exec\ [!0-9\<\>\&\{]* ]] ||
        jsl_setup_failed "would replace the task with exec"
}

# HOW. It shows the line of the setup that was running, or all of them if that is not known.
jsl_setup_failed() {
    local status=$? line=$((BASH_LINENO[${#FUNCNAME[@]} - 2] - jsl_first)) lines
    builtin trap - EXIT ERR DEBUG
    mapfile -t lines <<<"$jsl_setup"
    [[ $1 != exited* ]] && ((line >= 0 && line < ${#lines[@]})) && jsl_setup=${lines[line]}
    printf 'jsl: setup %s: %s\n' "$1" "${jsl_setup%$'\n'}" >&2
    exit $((status ? status : 1))
}

jsl_end_setup() {
    builtin trap - EXIT ERR DEBUG
    set +eT
    exec -- "${jsl_command[@]}"
}

# `module` is a function of login shells. Where one is installed, the first call brings it in.
jsl_offer_module() {
    jsl_inits=()
    for jsl_init in ${MODULESHOME:+"$MODULESHOME/init/bash"} /etc/profile.d/*{lmod,modules}.sh \
        /{usr/share,usr/local,opt,opt/apps}/{lmod/lmod,Modules,modules}/init/bash; do
        [[ ! -r $jsl_init ]] || jsl_inits+=("$jsl_init")
    done
    ((${#jsl_inits[@]})) || return 0
    module() { jsl_find_module && module "$@"; }
    ml() { jsl_find_module && ml "$@"; }
}

jsl_find_module() {
    local - && set +eu && unset -f module ml
    for jsl_init in "${jsl_inits[@]}"; do
        declare -F module >/dev/null || . "$jsl_init"
    done
}

# So is `conda`. It is looked for at the first call, since an earlier line may put it on PATH.
jsl_offer_conda() {
    declare -F conda >/dev/null || conda() { jsl_find_conda && conda "$@"; }
}

jsl_find_conda() {
    local - found && set +eu && unset -f conda
    for found in "$CONDA_EXE" "$(type -P conda)" "$MAMBA_EXE" "$(type -P micromamba)" \
        {~,/opt}/{miniforge3,miniconda3,anaconda3,mambaforge,conda}/bin/conda ~/.local/bin/micromamba ''; do
        [[ -x $found ]] && break
    done
    case $found in
    '') echo 'jsl: found no conda or micromamba; put one on PATH, or set CONDA_EXE' >&2 && return 127 ;;
    *mamba) eval "$("$found" shell hook --shell bash)" && eval "conda() { ${found##*/} \"\$@\"; }" ;;
    *) . "${found%/*}/../etc/profile.d/conda.sh" 2>/dev/null || eval "$("$found" shell.bash hook)" ;;
    esac
}

# NAME... To Lmod, `load -x` unloads x, and to conda an empty name is `base`.
jsl_check_names() {
    for jsl_name; do
        [[ $jsl_name == [!-]* ]] ||
            { echo "jsl: '$jsl_name' is no name: it is empty, or starts with -" >&2 && return 1; }
    done
}

# This and the next two are for std.env.
jsl_modules() {
    (($# == 0)) || { jsl_check_names "$@" && module load "$@"; }
}

jsl_conda() {
    jsl_offer_conda && jsl_check_names "$1" && conda activate "${1/#\~\//~/}"
}

# One that was moved would leave the system's Python in its place.
jsl_venv() {
    jsl_venv=${1/#\~\//~/} && . -- "${jsl_venv:-.}/bin/activate" || return
    [[ $VIRTUAL_ENV -ef $jsl_venv ]] ||
        { echo "jsl: $1 was made as $VIRTUAL_ENV, and works only there" >&2 && return 1; }
}

# This and the next tell container.sh what the setups changed, or set to what it was.
jsl_remember_exports() {
    declare -gA jsl_before
    for jsl_name in $(compgen -e); do jsl_before[$jsl_name]=${!jsl_name}; done
}

jsl_note_exports() {
    builtin trap - DEBUG
    local IFS=$'\n' jsl_changed=''
    for jsl_name in $(compgen -e); do
        [[ ${jsl_before[$jsl_name]+set} && ${jsl_before[$jsl_name]} == "${!jsl_name-}" &&
            $jsl_assigned != *" $jsl_name="* ]] || jsl_changed+=" $jsl_name"
    done
    export JSL_SETUP_NAMES=$jsl_changed JSL_OUTER_PATH=${jsl_before[PATH]-}
    export JSL_OUTER_LD_LIBRARY_PATH=${jsl_before[LD_LIBRARY_PATH]-}
}
