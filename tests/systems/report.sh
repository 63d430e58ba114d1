#!/bin/sh
# report JOB LABEL ACTIONS [ARGUMENT...] writes what this task sees to a file in reports/, which is beside it.
# ACTIONS may hold the words read, print, slow, serve and fail.
# It sets no variable, so that the environment that it reports is the one that it was given.
echo "+$1" >>reports/events
{
    printf '%s\0' "$#" "$@"
    pwd -P
    printf '\0'
    case $3 in *read*) cat ;; esac
    printf '\0'
    [ ! -e "${JSL_FILES-}/data" ] || cat "$JSL_FILES/data"
    printf '\0'
    env -0
} >"reports/$1@$2.$$"
case $3 in *print*) echo "out $JSL_RANK" && echo "err $JSL_RANK" >&2 ;; esac
case $3 in *slow*) sleep 0.3 ;; esac
case $3 in *serve*) echo "ready $1" >>reports/events && : >"$1.up" && exec sleep 600 ;; esac
echo "-$1" >>reports/events
case $3 in *fail*) exit 3 ;; esac
