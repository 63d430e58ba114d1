#!/bin/bash
# Stands in for Slurm's commands, by the name of the link to it. It takes every job, runs none, and says that each
# has completed. In $MOCK_STATE it logs `calls` and keeps each script; `config` and `nodes` there describe the site.
# Each --test-only is logged in `trials` instead, and refused if its script has the first word of a line of `refusals`.
cd "$MOCK_STATE" || exit
if [[ $* == --test-only*/request ]]; then
    echo "$* $(grep ^#SBATCH "${!#}" | paste -sd ' ')" >>trials
    [[ ! -e refusals ]] || while read -r word refusal; do
        ! grep -qFe "$word" "${!#}" || { printf '%b\n' "$refusal" >&2 && exit 1; }
    done <refusals
    exit 0
fi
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
    echo "$id|COMPLETED|0|0|n0|None" >>queue
    cluster=$(sed -n 's/^#SBATCH --clusters=\(.*,\)*//p' "$id.sbatch")
    echo "$id${cluster:+;$cluster}"
    ;;
esac
