# Google Batch's commands, for the driver beside this file. The project and the location are those of `gcloud`:
# set them with `gcloud config set`, or with CLOUDSDK_CORE_PROJECT and CLOUDSDK_BATCH_LOCATION.
# shellcheck shell=bash

system_check() {
    command -v gcloud >/dev/null || { say "gcloud is not on PATH" && return 1; }
}

# An id cannot be used twice, even after its job has ended.
new_id() {
    printf '%s-%s-%s' "$(<"$1/name")" "$RUN" "$2"
}

system_show() {
    echo "gcloud batch jobs submit $(new_id "$1" "$2") --config=jobs/$2/job.json"
    cat "$1/job.json"
}

system_start() {
    local id
    id=$(new_id "$1" "$2")
    gcloud batch jobs submit "$id" --config="$1/job.json" --format=none --quiet >&2 && echo "$id"
}

system_status() {
    case $(gcloud batch jobs describe "$1" --format='value(status.state)' --quiet) in
    QUEUED | SCHEDULED) echo waiting ;;
    RUNNING | CANCELLATION_IN_PROGRESS) echo running ;;
    SUCCEEDED) echo succeeded ;;
    FAILED | CANCELLED | DELETION_IN_PROGRESS) echo failed ;;
    *) return 1 ;;
    esac
}

system_cancel() {
    gcloud batch jobs cancel "$1" --quiet
}
