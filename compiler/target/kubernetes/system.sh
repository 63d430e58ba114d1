# shellcheck shell=bash disable=SC2154 # the driver sets RUN, and the last line KIND
# How `submit` talks to Kubernetes: through kubectl, in its current context and namespace. KIND is job or
# minicluster. A job's id is the name of each of its objects.

system_check() {
    command -v kubectl >/dev/null || { say "kubectl is not on PATH" && return 1; }
    can_limit_retries=''
    [[ $KIND == job ]] || ! kubectl explain minicluster.spec.backoffLimit &>/dev/null || can_limit_retries=yes
    kubectl get "$KIND" jsl --ignore-not-found >/dev/null && return
    [[ $KIND == job ]] || say "the cluster needs the Flux operator"
    return 1
}

system_show() {
    echo "kubectl create -f - <<'END'"
    cat "$1/objects.json" && echo END
}

system_cancel() {
    kubectl delete "$KIND,service,configmap" "$1" --ignore-not-found --wait=false >/dev/null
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
system_start() {
    local built id
    built=$(<"$1/name") || return
    id=${built%-*}-$RUN
    if ! with_few_retries "$1/objects.json" | LC_ALL=C sed "s/$built/$id/g" | kubectl create -f - >/dev/null; then
        system_cancel "$id"
        return 1
    fi
    tie_to_job "$id" || say "deleting $id will leave its ConfigMap behind"
    echo "$id"
}

# A MiniCluster's pods always succeed. The first leaves the job's exit status as its last words.
flux_outcome() {
    local statuses
    statuses=$(kubectl get pods -l "job-name=$1,batch.kubernetes.io/job-completion-index=0" \
        -o 'jsonpath={.items[?(@.status.phase=="Succeeded")].status.containerStatuses[0].state.terminated.message}') || return
    case $statuses in
    0) echo succeeded ;;
    '') say "the first pod of $1 is gone, and the job's exit status with it" && return 1 ;;
    *) echo failed ;;
    esac
}

# The operator makes a MiniCluster's Job a little later. A job of this run that someone deleted has failed.
status_of_absent() {
    local found
    found=$(kubectl get "$KIND" "$1" --ignore-not-found -o name) || return
    if [[ $found ]]; then
        echo waiting
    elif [[ $1 == *-"$RUN" ]]; then
        echo failed
    else
        say "there is no $KIND $1" && return 1
    fi
}

system_status() {
    local state pods ready ended conditions
    state=$(kubectl get job "$1" --ignore-not-found \
        -o 'jsonpath={.spec.parallelism}:{.status.ready}:{.status.succeeded}:{.status.conditions[?(@.status=="True")].type}') || return
    IFS=: read -r pods ready ended conditions <<<"$state"
    case " $conditions :$KIND:$pods" in
    *:) status_of_absent "$1" ;;
    *' Failed '*) echo failed ;;
    *' Complete '*:job:*) echo succeeded ;;
    *' Complete '*) flux_outcome "$1" ;;
    *) ((ready + ended >= pods)) && echo running || echo waiting ;;
    esac
}

