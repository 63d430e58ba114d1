# shellcheck shell=bash
# What tracker.c runs, after a system's commands. The arguments are one of those functions, or these, and its own.
set -o pipefail

say() {
    printf '%s\n' "$*" >&2
}

# HANDLE...: prints each that stands for a job, and that job's id.
find_each() {
    local handle id
    for handle; do
        id=$(system_find "$handle") || return
        [[ ! $id ]] || echo "$handle $id"
    done
}

# ID
show_log() {
    local streams stream
    streams=$(system_streams "$1") || return
    for stream in $streams; do
        system_read "$stream" || return
    done
}

# ID: streams come and go with attempts, so each is read anew until the job has ended. One that was rotated starts over.
follow_log() {
    local streams stream state text old
    local -A shown=()
    has_poll_seconds || return
    while :; do
        state=$(system_look "$1") && streams=$(system_streams "$1") || return
        for stream in $streams; do
            text=$(system_read "$stream" && echo .) || return
            text=${text%.} old=${shown[$stream]}
            [[ ${text:0:${#old}} == "$old" ]] || old=''
            printf %s "${text:${#old}}" || return
            shown[$stream]=$text
        done
        [[ $'\n'$state == *$'\n'"$1 waiting "* || $'\n'$state == *$'\n'"$1 running "* ]] || return 0
        sleep "$JSL_POLL_SECONDS"
    done
}

"$@"
