# AWS Batch's commands, for the driver beside this file. The account and region are those of `aws`.
# shellcheck shell=bash

export SYSTEM_WAITS_FOR=20
CANCELLED='cancelled by jsl'

aws_text() {
    AWS_PAGER='' AWS_CLI_FILE_ENCODING=UTF-8 aws "$@" --output text
}

system_check() {
    has_command aws
}

system_place() {
    local account
    has_command aws && account=$(aws_text sts get-caller-identity --query Account) || return
    echo "account $account in ${AWS_REGION:-${AWS_DEFAULT_REGION:-$(aws configure get region)}}"
}

system_show() {
    echo "aws batch register-job-definition --cli-input-json file://jobs/$2/definition.json"
    cat "$1/definition.json"
    echo "aws batch submit-job --cli-input-json file://jobs/$2/request.json"
    cat "$1/request.json"
}

# AWS chooses a job's id, but no other job has the revision made here. The handle is DEFINITION@QUEUE.
system_claim() {
    local definition
    cd "$1" && definition=$(aws_text batch register-job-definition --cli-input-json file://definition.json \
        --query jobDefinitionArn) || return
    [[ $(<request.json) =~ \"jobQueue\":\ \"([[:alnum:]_:/-]+)\" ]]
    echo "$definition@${BASH_REMATCH[1]}"
}

system_find() {
    aws_text batch list-jobs --job-queue "${1#*@}" --filters "name=JOB_DEFINITION,values=${1%@*}" \
        --query 'jobSummaryList[].[jobId]'
}

# The request is bound to that revision, as someone else may register the same name meanwhile.
system_start() {
    local folder=$1 definition=${2%@*} order=()
    shift 2
    (($# == 0)) || order=(--depends-on "${@/#/jobId=}")
    cd "$folder" || return
    aws_text batch submit-job --cli-input-json file://request.json --job-definition "$definition" "${order[@]}" \
        --query jobId && return
    aws_text batch deregister-job-definition --job-definition "$definition" >&2
    return 1
}

# QUERY ID...: a call takes 100 ids.
describe() {
    local query=$1
    shift
    while (($#)); do
        aws_text batch describe-jobs --jobs "${@:1:100}" --query "$query" || return
        shift $(($# < 100 ? $# : 100))
    done
}

# `attempts` has those that have ended. A cancelled job stays PENDING until those that it waits for have ended.
system_look() {
    local id status ended started stopped exit reason rows
    # shellcheck disable=SC2016
    rows=$(describe 'jobs[].[jobId, status, length(attempts || `[]`), startedAt, isCancelled || isTerminated,
        attempts[-1].container.exitCode, attempts[-1].container.reason, statusReason]' "$@") || return
    while read -r id status ended started stopped exit reason; do
        [[ $reason != *"$CANCELLED" ]] || stopped=True
        [[ $status:$ended:$started:$exit != FAILED:1:None:None ]] || ended=0
        case $status:$stopped:$reason in
        SUCCEEDED:*) report "$id" succeeded $((ended ? ended : 1)) ;;
        RUNNING:*) report "$id" running $((ended + 1)) ;;
        FAILED:*'duration exceeded timeout') report "$id" failed "$ended" 0 'time limit' ;;
        FAILED:True:* | PENDING:True:*) report "$id" cancelled "$ended" ;;
        FAILED:*'Dependent Job failed') report "$id" skipped 0 ;;
        FAILED:*OutOfMemory*) report "$id" failed "$ended" "$exit" 'out of memory' ;;
        FAILED:*'Host EC2'* | FAILED:*'Spot Task was interrupted'*) report "$id" failed "$ended" 0 'lost node' ;;
        FAILED:*)
            reason=${reason#None$'\t'}
            [[ $exit == None && $reason != None ]] || reason=''
            report "$id" failed "$ended" "$exit" "${reason%%$'\t'*}"
            ;;
        SUBMITTED:* | PENDING:* | RUNNABLE:* | STARTING:*) report "$id" waiting "$ended" ;;
        esac
    done <<<"$rows"
}

system_cancel() {
    local id status=0
    for id; do
        aws_text batch terminate-job --job-id "$id" --reason "$CANCELLED" || status=1
    done
    return $status
}

# A stream is GROUP:NAME. Each attempt has one, on each node.
system_streams() {
    local nodes node ids=() rows group names name
    local -A listed=()
    nodes=$(describe 'jobs[].[nodeProperties.numNodes]' "$1") || return
    [[ $nodes ]] || { say "AWS Batch no longer knows $1; its output may still be in CloudWatch" && return 1; }
    [[ $nodes != None ]] || ids=("$1") nodes=0
    for ((node = 0; node < nodes; node++)); do
        ids+=("$1#$node")
    done
    # shellcheck disable=SC2016
    rows=$(describe 'jobs[].[container.logConfiguration.options."awslogs-group" || `"/aws/batch/job"`,
        join(`" "`, [attempts[].container.logStreamName, container.logStreamName][] | [?@])]' "${ids[@]}") || return
    while read -r group names; do
        for name in $names; do
            [[ ${listed[$name]} ]] || echo "$group:$name"
            listed[$name]=yes
        done
    done <<<"$rows"
}

system_read() {
    aws_text logs filter-log-events --log-group-name "${1%%:*}" --log-stream-names "${1#*:}" --query 'events[].[message]'
}
