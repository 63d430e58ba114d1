# shellcheck shell=sh
# Names the job's pods. Kubernetes starts them one by one, so this gives them a minute to appear in DNS.
JSL_HOSTS='' jsl_pod=0 jsl_patience=60
while [ $jsl_pod -lt "$JSL_NODES" ]; do
    jsl_host=$JSL_JOB_ID-$jsl_pod.$JSL_JOB_ID
    JSL_HOSTS=$JSL_HOSTS${JSL_HOSTS:+,}$jsl_host jsl_pod=$((jsl_pod + 1))
    while [ "$JSL_NODES" -gt 1 ] && [ $jsl_patience -gt 0 ] && command -v getent >/dev/null; do
        getent hosts "$jsl_host" >/dev/null && break
        sleep 1
        jsl_patience=$((jsl_patience - 1))
    done
done
