# shellcheck shell=bash disable=SC2154 # the driver sets RUN, and the last line KIND
# How `submit` talks to Kubernetes: through kubectl, in its current context and namespace. KIND is job or
# minicluster. A job's id is the name of each of its objects.

export SYSTEM_DELETES=yes

system_check() {
    has_command kubectl || return
    can_limit_retries=''
    [[ $KIND == job ]] || ! kubectl explain minicluster.spec.backoffLimit &>/dev/null || can_limit_retries=yes
    kubectl get "$KIND" jsl --ignore-not-found >/dev/null && return
    [[ $KIND == job ]] || say "the cluster needs the Flux operator"
    return 1
}

system_place() {
    local place
    has_command kubectl &&
        place=$(kubectl config view --minify -o 'jsonpath={.clusters[0].cluster.server} {.contexts[0].context.namespace}') || return
    [[ $place != *' ' ]] || place+=default
    echo "the namespace ${place##* } at ${place% *}"
}

system_show() {
    echo "kubectl create -f - <<'END'"
    cat "$1/objects.json" && echo END
}

system_cancel() {
    kubectl delete "$KIND,service,configmap" "$@" --ignore-not-found --wait=false >/dev/null
}

# Deleting the job then deletes the rest.
tie_to_job() {
    local owner parts=("configmap/$1")
    [[ $KIND != job ]] || parts+=("service/$1")
    owner=$(kubectl get "$KIND" "$1" \
        -o 'jsonpath="apiVersion": "{.apiVersion}", "kind": "{.kind}", "name": "{.metadata.name}", "uid": "{.metadata.uid}"') &&
        kubectl patch "${parts[@]}" --type=merge -p "{\"metadata\": {\"ownerReferences\": [{$owner}]}}" >/dev/null
}

# FILE: the operator replaces a lost pod 100 times. Release 0.2.1 refuses the field that lowers that, and later ones
# take 0 for its absence. A line break in a user's text is escaped, so only keys start a line.
with_few_retries() {
    if [[ $can_limit_retries ]] && ! grep -q '^ *"backoffLimit":' "$1"; then
        LC_ALL=C sed 's/^ \{6\}"spec": {$/& "backoffLimit": 1,/' "$1"
    else
        cat "$1"
    fi
}

# The last word of the built name is a digest, which stands nowhere in the file but in names.
system_claim() {
    local built
    built=$(<"$1/name") && echo "${built%-*}-$RUN"
}

system_start() {
    if ! with_few_retries "$1/objects.json" | LC_ALL=C sed "s/$(<"$1/name")/$2/g" | kubectl create -f - >/dev/null; then
        system_cancel "$2"
        return 1
    fi
    tie_to_job "$2" || say "deleting $2 will leave its ConfigMap behind"
    echo "$2"
}

# KIND FIELDS ID...: a line for each, and perhaps for others. Each name costs a request, so many are taken from a list of
# all. With a second name, even of nothing, one object comes as a list too.
rows_of() {
    local resource=$1 fields=$2
    shift 2
    if (($# > 10)); then set --; else set -- "$@" jsl; fi
    kubectl get "$resource" "$@" --ignore-not-found -o "jsonpath={range .items[*]}{.metadata.name}:$fields"'{"\n"}{end}'
}

# FIELDS ID...: a line for each of their pods, oldest first. Only a MiniCluster's first pod has anything to say.
pods_of() {
    local fields=$1 IFS=, selector
    shift
    selector="job-name in ($*)"
    (($# <= 100)) || selector=job-name
    [[ $KIND == job ]] || selector+=,batch.kubernetes.io/job-completion-index=0
    kubectl get pods -l "$selector" --sort-by=.metadata.creationTimestamp --ignore-not-found \
        -o "jsonpath={range .items[*]}$fields"'{"\n"}{end}'
}

# ID...: sets exits[ID] and causes[ID] by the last pod that ended by itself. A MiniCluster's pods always succeed, and the
# first leaves the job's exit status as its last words.
read_endings() {
    local rows id deleted phase why exit reason words ended='.status.containerStatuses[0].state.terminated' message=''
    [[ $KIND == job ]] || message="{$ended.message}"
    rows=$(pods_of "{.metadata.labels.job-name}|{.metadata.deletionTimestamp}|{.status.phase}|{.status.reason}|\
{$ended.exitCode}|{$ended.reason}|$message" "$@") || return
    while IFS='|' read -r id deleted phase why exit reason words; do
        case $KIND:$phase:$deleted in
        minicluster:Succeeded:*) exits[$id]=$words causes[$id]='' ;;
        *:Failed:)
            exits[$id]=${exit#0} causes[$id]=$why
            [[ $why != DeadlineExceeded ]] || causes[$id]='time limit'
            [[ $why != NodeLost && $why != Terminated ]] || causes[$id]='lost node'
            [[ $reason != OOMKilled ]] || causes[$id]='out of memory'
            ;;
        esac
    done <<<"$rows"
}

# A Job of one pod counts its attempts in failed pods. The operator makes a MiniCluster's Job a little later.
system_look() {
    local rows id pods ready succeeded failed conditions attempt unsure=()
    local -A unseen=() endings=() attempts=() exits=() causes=()
    for id; do unseen[$id]=yes; done
    rows=$(rows_of jobs '{.spec.parallelism}:{.status.ready}:{.status.succeeded}:{.status.failed}:'\
'{.status.conditions[?(@.status=="True")].type}' "$@") || return
    while IFS=: read -r id pods ready succeeded failed conditions; do
        [[ $id && ${unseen[$id]} ]] || continue
        unset "unseen[$id]"
        attempt=$((pods > 1 ? 1 : failed + 1))
        case " $conditions :$KIND" in
        *' Failed '*) unsure+=("$id") endings[$id]=failed attempts[$id]=$((attempt > 1 ? attempt - 1 : 1)) ;;
        *' Complete '*:job) report "$id" succeeded "$attempt" ;;
        *' Complete '*) unsure+=("$id") attempts[$id]=$attempt ;;
        *)
            if ((ready + succeeded >= pods)); then
                report "$id" running "$attempt"
            else
                report "$id" waiting $((pods > 1 ? failed > 0 : failed))
            fi
            ;;
        esac
    done <<<"$rows"
    ((${#unsure[@]} == 0)) || read_endings "${unsure[@]}" || return
    for id in "${unsure[@]}"; do
        case ${endings[$id]}:${exits[$id]} in
        :0) report "$id" succeeded "${attempts[$id]}" ;;
        :) say "the first pod of $id is gone, and the job's exit status with it" && report "$id" unknown 0 ;;
        *) report "$id" failed "${attempts[$id]}" "${exits[$id]}" "${causes[$id]}" ;;
        esac
    done
    [[ $KIND != job ]] && ((${#unseen[@]})) || return 0
    rows=$(rows_of "$KIND" '' "${!unseen[@]}") || return
    for id in ${rows//:/}; do
        report "$id" waiting 0
    done
}

# A stream is a pod that has started.
system_streams() {
    local rows name phase
    rows=$(pods_of '{.metadata.name} {.status.phase}' "$1") || return
    [[ $rows || $(system_look "$1") == "$1 waiting "* ]] || { say "the pods of $1 are gone, and its output with them" && return 1; }
    while read -r name phase; do
        [[ ! $name || $phase == Pending ]] || echo "$name"
    done <<<"$rows"
}

system_read() {
    kubectl logs "$1"
}
