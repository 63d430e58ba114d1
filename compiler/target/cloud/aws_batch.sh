# AWS Batch's commands, for the driver beside this file. The account and region are those of `aws`.
# shellcheck shell=bash

export SYSTEM_WAITS_FOR=20

aws_batch() {
    AWS_PAGER='' AWS_CLI_FILE_ENCODING=UTF-8 aws batch "$@" --output text
}

system_check() {
    command -v aws >/dev/null || { say "aws is not on PATH" && return 1; }
}

system_show() {
    echo "aws batch register-job-definition --cli-input-json file://jobs/$2/definition.json"
    cat "$1/definition.json"
    echo "aws batch submit-job --cli-input-json file://jobs/$2/request.json"
    cat "$1/request.json"
}

# The request is bound to the revision just made, as someone else may register the same name meanwhile.
system_start() {
    local folder=$1 definition order=()
    shift 2
    (($# == 0)) || order=(--depends-on "${@/#/jobId=}")
    cd "$folder" || return
    definition=$(aws_batch register-job-definition --cli-input-json file://definition.json \
        --query jobDefinitionArn) || return
    aws_batch submit-job --cli-input-json file://request.json --job-definition "$definition" "${order[@]}" \
        --query jobId && return
    aws_batch deregister-job-definition --job-definition "$definition" >&2
    return 1
}

system_status() {
    case $(aws_batch describe-jobs --jobs "$1" --query 'jobs[0].status') in
    SUBMITTED | PENDING | RUNNABLE | STARTING) echo waiting ;;
    RUNNING) echo running ;;
    SUCCEEDED) echo succeeded ;;
    FAILED) echo failed ;;
    *) return 1 ;;
    esac
}

system_cancel() {
    aws_batch terminate-job --job-id "$1" --reason "the rest of its program was not submitted"
}
