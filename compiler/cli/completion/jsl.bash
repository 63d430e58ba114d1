# shellcheck shell=bash
# Completion of jsl for bash. Commands, flags, targets and codes are read from jsl's own help.

# The rows under a heading of the help: _jsl_section HEADING COMMAND...
_jsl_section() {
    "${@:2}" --help 2> /dev/null | sed -n "/^$1:\$/,/^\$/s/^  //p"
}

# What may follow a flag, a word a line. Fails for a flag that takes a file.
_jsl_values() {
    local program=$1 command=$2 flag=$3
    case $flag in
    --to) _jsl_section Targets "$program" "$command" | cut -d ' ' -f 1 ;;
    --policy) printf '%s\n' low high best-fit attr: ;;
    --format) printf '%s\n' rv1 rv2 jgf ;;
    --cluster | --state | --output | -o) return 1 ;;
    esac
}

_jsl_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
    [[ ${COMPREPLY[*]} != attr: ]] || compopt -o nospace
}

_jsl() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 command=${COMP_WORDS[1]} flags values
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $command == help && $COMP_CWORD == 2 ]]; then
        values=$(_jsl_section Commands "$program" | cut -d ' ' -f 1)
        ((COMP_CWORD > 1)) || values+=' help --help --version'
        _jsl_offer "$values" "$word"
        return
    fi
    # Bash splits `--to=v1` into three words.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    flags=$(_jsl_section Flags "$program" "$command")
    if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
        compopt -o default
    elif [[ $previous == -* && $flags =~ (^|[[:space:]])"$previous"(,\ --[a-z-]+)?\ [A-Z] ]]; then
        values=$(_jsl_values "$program" "$command" "$previous") || compopt -o default
        _jsl_offer "$values" "$word"
        # Bash offers files only where nothing else is offered.
        if [[ $previous == --cluster && $command != build && live == "$word"* ]]; then
            compopt -o filenames
            mapfile -t COMPREPLY < <(echo live && compgen -f -- "$word")
        fi
    elif [[ $word == -* ]]; then
        _jsl_offer "$(grep -oE '^(-., )?--[a-z-]+' <<< "$flags" | tr -d ,)" "$word"
    elif [[ $command == explain ]]; then
        _jsl_offer "systems $("$program" explain 2> /dev/null | sed -n 's/^  \([^ ]*\) .*/\1/p')" "$word"
    elif [[ $command != lsp && $command != serve && $command != help ]]; then
        compopt -o default
    fi
}

complete -F _jsl jsl
