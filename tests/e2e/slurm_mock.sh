#!/bin/bash
# Stands in for Slurm's commands, by the name of the link to it. It takes every job, runs none, and says that each
# has completed. In $MOCK_STATE it logs `calls` and keeps each script; `config` and `nodes` there describe the site.
cd "$MOCK_STATE" || exit
echo "${0##*/} $*" >>calls
case "${0##*/} $*" in
"scontrol"*"show config") cat config ;;
"scontrol show hostnames"*) tr , '\n' <<<"$3" ;;
sinfo*) cat nodes ;;
squeue*) cat queue ;;
sbatch*)
    id=$(grep -c ^sbatch calls)
    cp "${!#}" "$id.sbatch"
    [[ $* =~ --exclude=([^ ]*) ]] && cp "${BASH_REMATCH[1]}" excluded
    echo "$id COMPLETED None" >>queue
    cluster=$(sed -n 's/^#SBATCH --clusters=\(.*,\)*//p' "$id.sbatch")
    echo "$id${cluster:+;$cluster}"
    ;;
esac
