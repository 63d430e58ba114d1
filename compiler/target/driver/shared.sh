# shellcheck shell=bash
# What the driver, jsl's tracker and each system's commands have in common. The system's own follow.

: "${SYSTEM_WAITS_FOR:=0}" "${SYSTEM_DELETES:=}"

# ID STATE ATTEMPT [EXIT [CAUSE]]: a line of system_look. A container's script exits with 124 at its time limit.
report() {
    local LC_ALL=C exit=0 cause=${5:0:200}
    [[ $2 != failed || ! $4 =~ ^[1-9][0-9]{0,2}$ ]] || exit=$4
    [[ $cause || $exit != 124 ]] || cause='time limit'
    echo "$1 $2 $3 $exit ${cause//[^ -~]/?}"
}

system_find() {
    echo "$1"
}

has_command() {
    command -v "$1" >/dev/null || { say "$1 is not on PATH" && return 1; }
}

has_poll_seconds() {
    [[ ${JSL_POLL_SECONDS:=5} =~ ^[0-9]*\.?[0-9]+$ ]] || { say "JSL_POLL_SECONDS is not a number" && return 1; }
}

