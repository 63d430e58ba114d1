# Google Batch's commands, for the driver beside this file. The project and the location are those of `gcloud`:
# set them with `gcloud config set`, or with CLOUDSDK_CORE_PROJECT and CLOUDSDK_BATCH_LOCATION.
# shellcheck shell=bash

system_check() {
    has_command gcloud
}

system_place() {
    has_command gcloud && gcloud config list --format='value[separator=" in "](core.project,batch.location)' --quiet
}

# An id cannot be used twice, even after its job has ended.
system_claim() {
    printf '%s-%s-%s' "$(<"$1/name")" "$RUN" "$2"
}

system_show() {
    echo "gcloud batch jobs submit $(system_claim "$1" "$2") --config=jobs/$2/job.json"
    cat "$1/job.json"
}

system_start() {
    gcloud batch jobs submit "$2" --config="$1/job.json" --format=none --quiet >&2 && echo "$2"
}

# gcloud fetches all the location's jobs for any list, so a few are asked for by name. Only a list shows that one is gone.
job_rows() {
    local id row needs_list='' fields='status.state,taskGroups[0].taskSpec.maxRetryCount,status.statusEvents[].description'
    for id; do
        if [[ $id == */* ]] || (($# <= 3)); then
            row=$(gcloud batch jobs describe "$id" --format="value[separator='|']($fields)" --quiet 2>/dev/null) &&
                echo "$id|$row" && continue
        fi
        needs_list=yes
    done
    [[ ! $needs_list ]] || gcloud batch jobs list --format="value[separator='|'](name.basename(),$fields)" --quiet
}

# A job's events give the exit status only in words, and do not count its attempts.
system_look() {
    local rows id state retries events attempt exit
    rows=$(job_rows "$@") || return
    while IFS='|' read -r id state retries events; do
        attempt=1 exit=0
        [[ ${retries:-0} == 0 || $state != @(RUNNING|SUCCEEDED|FAILED) ]] || attempt='?'
        [[ ! $events =~ .*with\ exit\ code\ ([0-9]+) ]] || exit=${BASH_REMATCH[1]}
        [[ $state == SUCCEEDED || $state$events == *RUNNING* || $exit != 0 ]] || attempt=0
        [[ $state:$attempt != CANCELLATION_IN_PROGRESS:0 ]] || state=QUEUED
        case $state:$exit in
        QUEUED:* | SCHEDULED:*) report "$id" waiting "$attempt" ;;
        RUNNING:* | CANCELLATION_IN_PROGRESS:*) report "$id" running "$attempt" ;;
        SUCCEEDED:*) report "$id" succeeded "$attempt" ;;
        CANCELLED:* | DELETION_IN_PROGRESS:*) report "$id" cancelled "$attempt" ;;
        FAILED:50005) report "$id" failed "$attempt" 0 'time limit' ;;
        FAILED:5000[12]) report "$id" failed "$attempt" 0 'lost node' ;;
        FAILED:5????) report "$id" failed "$attempt" 0 "Batch's code $exit" ;;
        FAILED:*) report "$id" failed "$attempt" "$exit" ;;
        esac
    done <<<"$rows"
}

# One that has just ended, or is being cancelled, needs nothing more.
system_cancel() {
    local id status=0
    for id; do
        gcloud batch jobs cancel "$id" --format=none --quiet ||
            [[ $(job_rows "$id") == "$id|"@(SUCCEEDED|FAILED|CANCEL|DELETION)* ]] || status=1
    done
    return $status
}

# All tasks and attempts write to one stream, under the job's uid. No entry is older than the job.
system_streams() {
    gcloud batch jobs describe "$1" --format="value[separator='@'](uid,createTime)" --quiet
}

system_read() {
    gcloud logging read "log_id(\"batch_task_logs\") AND labels.job_uid=\"${1%@*}\" AND timestamp>=\"${1#*@}\"" \
        --order=asc --format='value(textPayload)' --quiet
}
