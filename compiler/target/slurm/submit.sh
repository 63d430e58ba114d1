# shellcheck shell=bash disable=SC2004,SC2034,SC2154,SC2317 # the variables are those of main; the plan calls what seems unused

GATE='a gate'

# ---- The plan ----

# expect CLUSTERS COUNT: the program has that many jobs there, and each job of an array counts.
expect() {
    on_clusters "$1"
    find_limit "$clusters" MaxJobCount "$2"
    (($2 <= answer)) || give_up "the program has $2 jobs, and Slurm holds at most $answer (MaxJobCount)." \
        "Submit a part of it at a time, or put a sweep in a \`batch\`, whose jobs do not count"
    note_clusters
    clear_submission
}

# reservation NAME SETTING...
reservation() {
    local +x command=(env TZ=UTC scontrol create reservation "ReservationName=$1" "${@:2}")
    [[ ! $checking ]] || { own_reservations+="$1 " && return; }
    [[ ! $dry_run ]] || { show "${command[@]}" && return; }
    # One that was there before must not be taken for ours, and deleted.
    ask find_reservation "$1" || give_up "cannot list the reservations"
    [[ ! $answer ]] || give_up "Slurm already has a reservation $1"
    note reservations "${reservations[*]} $1"
    if ! ask reserve_once "$1" "${command[@]}"; then
        [[ ! $was_ever_silent ]] || reservations+=("$1")
        was_silent && give_up "Slurm did not answer when the reservation $1 was made"
        give_up "Slurm refused the reservation $1"
    fi
    reservations+=("$1")
    echo "$answer" >&2
}

# The functions from here to `job` add to the coming submission.
clear_submission() {
    options=() dependencies='' listed=() jobs=() turn=() stays_held='' step_cpus='' host_choice=() coming_logs=-
    on_clusters -
}

# Of several, Slurm picks one for the first job, and the others follow it.
on_clusters() {
    clusters=${SBATCH_CLUSTERS:-${SLURM_CLUSTERS:-$1}}
}

after_id() {
    [[ ${listed[$1:$2]-} ]] || dependencies+=,$1:$2
    listed[$1:$2]=yes
    [[ $2 != *_* ]] || single_out "$2"
}

# SCHEME ID: a resume has seen that job queued or running on the usual cluster.
after_seen() {
    [[ $clusters == - ]] || give_up "a job on another cluster cannot wait for the job $2; resume once that has ended"
    after_id "$@"
    [[ $1 != afterok ]] || seen[$2]=yes
}

# ID_INDEX: give_records will see to it.
single_out() {
    local +x array=${chosen[$clusters]-}/${1%_*}
    [[ ! ${array_sizes[$array]-} || ${singled[${array}_${1#*_}]-} ]] || singled_in[$array]+=" ${1#*_}"
    singled[${array}_${1#*_}]=yes
}

# An id means another job on another cluster.
stay_with() {
    [[ ${job_clusters[$1]} == "$clusters" ]] || give_up "a job on another cluster cannot wait for ${names[$1]}"
}

# after SCHEME JOB
after() {
    stay_with "$2"
    after_id "$1" "${ids[$2]}"
}

# after_script SCHEME JOB: all the jobs of the script whose first job that is.
after_script() {
    local +x id
    stay_with "$2"
    for id in ${script_ids[$2]}; do
        after_id "$1" "$id"
    done
}

# after_all FUNCTION: that function of the plan waits for a whole sweep.
after_all() {
    [[ ${listed[$1]-} ]] || "$1"
    listed[$1]=yes
}

not_before() {
    local +x now
    printf -v now '%(%s)T' -1
    [[ $checking ]] || (($1 <= now)) || options+=("--begin=now+$(($1 - now))")
}

stay_held() {
    stays_held=yes
}

# CPUS: it is a batch, and each task of its jobs has a multiple of so many.
steps_of() {
    step_cpus=$1
}

named() {
    options+=("--job-name=$1")
}

# only_hosts ALLOWED EXCLUDED
only_hosts() {
    host_choice=("$@")
    [[ $checking ]] || exclude_others
}

# --nodelist would mean "at least these", so all others are excluded, through a file.
exclude_others() {
    ((${#host_choice[@]})) || return 0
    set -- "${host_choice[@]}"
    [[ ! $dry_run || $checking ]] || { options+=("--exclude=ALL-BUT-$1${2:+,$2}") && return; }
    if [[ ! ${hosts[$clusters]-} ]]; then
        if ! ask on "$clusters" sinfo --all --noheader --Node --format=%N; then
            no_answer "$(complaint)"
            return
        fi
        hosts[$clusters]=$(sort -u <<<"$answer")
    fi
    scontrol show hostnames "$1" | grep -vxFf <([[ ! $2 ]] || scontrol show hostnames "$2") >"$scratch/allowed"
    ! grep -vxFf "$scratch/allowed" <<<"${hosts[$clusters]}" >"$scratch/excluded" ||
        options+=("--exclude=$scratch/excluded")
}

# limit SWEEP LIMIT CLASS, where SWEEP is its first job. Scripts of one CLASS wait for the same; of 0, for nothing.
limit() {
    turn=("$@")
}

# job JOB JSON_NAME [INDEX PARTNER...]: a partner is a job that only this one of the script waits for.
job() {
    local +x line="$1 ${3-}" partner
    for partner in "${@:4}"; do
        stay_with "$partner"
        line+=" ${ids[partner]}"
    done
    names[$1]=$2 job_clusters[$1]=$clusters
    [[ $coming_logs == - ]] || job_logs[$1]=$coming_logs
    jobs+=("$line")
}

submission() {
    [[ ! $checking ]] || { check_script "$1" && return; }
    cp "$folder/$1" "$scratch/" || give_up "cannot read $1"
    submit_jobs "$1" "$1" '' "${jobs[0]%% *}:"
    clear_submission
}

# Cuts the script into arrays, and submits each.
arrays() {
    local +x settings file indices waits members wait base=$dependencies answer_each
    [[ ! $checking ]] || { check_script "$1" && return; }
    find_limit "$clusters" MaxArraySize 1001
    settings=(-v "name=$1" -v "limit=${turn[1]-0}" -v "index_bound=$answer" -v "most_jobs=$answer")
    find_limit "$clusters" max_array_tasks "$answer"
    ((answer >= ${settings[5]#*=})) || settings[7]=most_jobs=$answer
    measure_witness
    settings+=(-v "bytes_each=$answer_each" -v "bytes_added=$((answer + ${#base}))")
    find_limit "$clusters" max_script_size 4194304
    printf '%s\n' "${jobs[@]}" >"$scratch/jobs"
    (cd "$scratch" && LC_ALL=C awk "${settings[@]}" -v "most_bytes=$answer" -f "$folder/arrays.awk" jobs - \
        <"$folder/$1" >arrays) || give_up "cannot cut $1 into arrays"
    while IFS='|' read -r file indices waits members; do
        dependencies=$base listed=()
        for wait in $waits; do
            after_id "${wait%:*}" "${wait#*:}"
        done
        # shellcheck disable=SC2086 # a word a job
        submit_jobs "$1" "$file" "$indices" $members
    done <"$scratch/arrays"
    clear_submission
}

# ---- Submitting ----

# A sweep with `limit N` has N turns. A submission takes one for each job that it may run at once, and waits for those
# that had them last. One of those that is skipped ends early, so the one before it is waited for too.
wait_for_turns() {
    local +x at holder
    turns=()
    for ((at = 0; at < $1 && at < turn[1]; at++)); do
        turns+=("${turn[0]}:$((next_turns[turn[0]]++ % turn[1]))")
        for holder in ${holders[${turns[at]}]-}; do
            stay_with "${turn[0]}"
            after_id afterany "${holder%:*}"
            [[ ${holder#*:} != "${turn[2]}" || ${turn[2]} == -1 ]] || break
        done
    done
}

hold_turns() {
    local +x each earlier
    for each in "${turns[@]}"; do
        earlier=${holders[$each]-}
        [[ ${turn[2]} == -1 || ${earlier%% *} != *:"${turn[2]}" ]] || earlier=${earlier#* }
        [[ ${turn[2]} != 0 ]] || earlier=''
        holders[$each]="$id:${turn[2]} $earlier"
    done
}

# sbatch would let its variables overrule the script's directives.
run_sbatch() (
    local +x pair
    for pair in partition:PARTITION account:ACCOUNT time:TIMELIMIT reservation:RESERVATION wckey:WCKEY \
        constraint:CONSTRAINT job-name:JOB_NAME gres:GRES output:OUTPUT error:ERROR signal:SIGNAL \
        gpus-per-task:GPUS_PER_TASK mem:MEM_PER_NODE mem-per-cpu:MEM_PER_CPU; do
        if [[ -v SBATCH_${pair#*:} ]] && grep -q "^#SBATCH --${pair%:*}=" "${!#}"; then
            unset "SBATCH_${pair#*:}"
        fi
    done
    if [[ -v SBATCH_NO_REQUEUE || -v SBATCH_OPEN_MODE ]] && grep -qx '#SBATCH --requeue' "${!#}"; then
        unset SBATCH_NO_REQUEUE SBATCH_OPEN_MODE
    fi
    unset SBATCH_WAIT SBATCH_ARRAY_INX SLURM_ARRAY_JOB_ID SLURM_ARRAY_TASK_ID
    "$@"
)

# The controller may have taken the job and then fallen silent.
submit_once() {
    local +x each listing id name file=${!#}
    [[ ! $again ]] || for each in ${clusters//,/ }; do
        listing=$(list_own_jobs "$each") || return
        while read -r id _ name; do
            [[ $name != "${file##*/}" ]] || { echo "$id;$each" && return; }
        done <<<"$listing"
    done
    run_sbatch "$@"
}

# NAME: prints it, if Slurm has such a reservation.
find_reservation() {
    local +x listing
    listing=$(scontrol --oneliner show reservation) || return
    [[ $'\n'$listing != *$'\n'"ReservationName=$1 "* ]] || echo "$1"
}

# NAME COMMAND...
reserve_once() {
    local +x found=''
    [[ ! $again ]] || found=$(find_reservation "$1") || return
    if [[ $found ]]; then echo "Reservation created: $1"; else "${@:2}"; fi
}

# SHOWN FILE DEPENDENCIES OPTION...: submits a file of the scratch folder, and sets `id` and `cluster`.
submit_file() {
    local +x command=(sbatch --parsable --hold --ignore-pbs "${@:4}") script each
    [[ $clusters != *,* || ! ${chosen[$clusters]-} ]] || command+=("--clusters=${chosen[$clusters]}")
    if ((${#3} > 1000)) && [[ ! $dry_run ]]; then
        script=$(<"$scratch/$2")
        printf '%s\n' "${script%%$'\n'*}" "#SBATCH --dependency=${3#,}" "${script#*$'\n'}" >"$scratch/$2"
    elif [[ $3 ]]; then
        command+=("--dependency=${3#,}")
    fi
    answer=ID$((submission_count++))
    if [[ $dry_run ]]; then
        show "${command[@]}" "$1"
    elif ! ask submit_once "${command[@]}" "$scratch/$2"; then
        for each in ${clusters//,/ }; do
            submitted[$each]+=''
        done
        was_silent && give_up "Slurm did not answer when $1 was submitted"
        give_up "Slurm refused $1"
    fi
    answer=${answer##*$'\n'}
    id=${answer%%;*} cluster=${clusters%%,*}
    [[ $answer != *\;* ]] || cluster=${answer#*;}
    chosen[$clusters]=$cluster submitted[$cluster]+=" $id"
    [[ ! $interrupted ]] || give_up "interrupted"
}

# Slurm takes 128 KiB of dependencies. Beyond that, gates wait for the first of them: jobs that end at once.
add_gates() {
    local +x first gate
    while ((${#dependencies} > 100000)); do
        first=${dependencies:0:100000} gate=gate-$submission_count.sbatch
        first=${first%,*}
        {
            printf '%s\n' '#!/bin/sh' '#SBATCH --job-name=jsl-gate --time=1 --output=/dev/null --kill-on-invalid-dep=yes'
            grep -E '^#SBATCH (--(partition|account|wckey|qos|reservation|clusters?)[= ]|-[AMpq])' "$scratch/$1"
        } >"$scratch/$gate"
        submit_file "$gate" "$gate" "$first"
        dependencies=${dependencies:${#first}},afterok:$id
        open[$cluster/$id]=$GATE
    done
}

# SHOWN FILE: a job step takes whole cores. Where a core is two CPUs, two jobs of one CPU would not fit in a batch of
# two, and a service would keep its client out for ever. So such a batch asks for a core for each CPU, if it can have it.
make_room_for_steps() {
    local +x cpus=$step_cpus each is_uneven=''
    step_cpus=''
    if [[ ! ${threads[$clusters]-} ]]; then
        ask on "$clusters" sinfo --all --noheader --exact --format=%Z 2>/dev/null
        threads[$clusters]="1 $answer"
    fi
    for each in ${threads[$clusters]}; do
        [[ ! $each =~ ^[1-9][0-9]*$ ]] || ((cpus % each == 0)) || is_uneven=yes
    done
    [[ $is_uneven ]] || return 0
    if ask run_sbatch bounded sbatch --test-only --ignore-pbs "${options[@]}" --threads-per-core=1 "$scratch/$2" 2>/dev/null; then
        options+=(--threads-per-core=1)
    else
        say "$1 cannot have a whole core for each CPU, so fewer of its jobs may run at once than it has room for"
    fi
}

# SHOWN FILE INDICES JOB:INDEX...
submit_jobs() {
    local +x turns=() each is_paired=''
    [[ $dependencies != *aftercorr* ]] || is_paired=yes
    ((${#turn[@]} == 0)) || wait_for_turns $(($# - 3))
    [[ ! $step_cpus ]] || make_room_for_steps "$1" "$2"
    add_gates "$2"
    add_witness "$2" "${@:4}"
    submit_file "$1" "$2" "$dependencies" "${options[@]}" ${3:+"--array=$3"}
    hold_turns
    [[ ! $stays_held ]] || kept[$cluster/$id]=yes
    script_ids[${jobs[0]%% *}]+=" $id"
    [[ ! $3 ]] || array_sizes[$cluster/$id]=$(($# - 3))
    for each in "${@:4}"; do
        ids[${each%:*}]=$id${3:+_${each#*:}}
        [[ ! $is_paired ]] || single_out "${id}_${each#*:}"
    done
    tell_ids "${@:4}"
    [[ ! $is_paired ]] || (($# == 4)) || name_last_partners "${each#*:}"
}

# INDEX: newer Slurms do not follow aftercorr for the job that is left with the array's record, so it gets afterok.
name_last_partners() {
    local +x wait waits list=''
    IFS=, read -ra waits <<<"${dependencies#,}"
    for wait in "${waits[@]}"; do
        if [[ $wait == aftercorr:* && ${array_sizes[$cluster/${wait#*:}]-} ]]; then
            wait=afterok:${wait#*:}_$1
            single_out "${wait#*:}"
        fi
        list+=,$wait
    done
    [[ $list == "$dependencies" ]] || last_waits[$cluster/$id]="JobId=${id}_$1 Dependency=${list#,}"
}

# The waiting jobs of an array share one record, and holding some of them again gives each its own. Without that, a
# job would run though the one it waits for was cancelled; or, with aftercorr, though it failed some minutes ago.
give_records() {
    local +x array indices at list
    for array in "${!singled_in[@]}"; do
        read -ra indices <<<"${singled_in[$array]}"
        # Holding all that share the record would change nothing. Slurm may have taken the first out already, so the
        # last is spared, and keeps that record.
        ((${#indices[@]} < ${array_sizes[$array]})) || unset 'indices[-1]'
        for ((at = 0; at < ${#indices[@]}; at += 200)); do
            list=${indices[*]:at:200}
            ask on "${array%/*}" scontrol uhold "${array##*/}_[${list// /,}]" || give_up "cannot hold ${array##*/}"
        done
    done
    for array in "${!last_waits[@]}"; do
        list=${last_waits[$array]}
        ask on "${array%/*}" scontrol update "${list% *}" "${list#* }" || give_up "cannot update ${array##*/}"
    done
}

# Slurm 22.05 takes a job that it does not know for one that succeeded, and a job that shares its array's record leaves
# no trace when it is cancelled. Any update of only some that share it gives them their own.
hold_on_to_seen() {
    ((${#seen[@]})) || return 0
    local +x id own requeue indices at list
    local -A +x sharers=()
    ask list_jobs - --array --states=PENDING --Format='JobArrayID:|,JobID:|,Requeue:' || give_up "cannot list the jobs"
    while IFS='|' read -r id own requeue; do
        [[ $id != "$own"_* || ! ${seen[$id]-} ]] || sharers[$own $requeue]+=" ${id#*_}"
    done <<<"$answer"
    for own in "${!sharers[@]}"; do
        read -ra indices <<<"${sharers[$own]}"
        # The first goes last and alone, so that no update names all that are left sharing.
        for at in $(seq 1 200 $((${#indices[@]} - 1))) 0; do
            list=${indices[*]:at:(at ? 200 : 1)}
            ask scontrol update "JobId=${own% *}_[${list// /,}]" "Requeue=${own#* }" 2>/dev/null
        done
    done
    ask list_jobs - --array --states=all --format=%i || give_up "cannot list the jobs"
    while read -r id; do
        [[ ! $id ]] || seen[${id%+0}]=''
    done <<<"$answer"
    for id in "${!seen[@]}"; do
        [[ ! ${seen[$id]} ]] || give_up "Slurm no longer knows the job $id, which another was to wait for; resume again"
    done
}

# Slurm refuses to release a job that has started, as one may have if an answer was lost.
release() {
    local +x each some=()
    for each in "${@:2}"; do
        [[ ${kept[$1/$each]-} ]] || some+=("$each")
    done
    ((${#some[@]})) || return 0
    [[ ! $dry_run ]] || { show_on "$1" scontrol release "${some[@]}" && return; }
    [[ ! $interrupted ]] || give_up "interrupted"
    ask on "$1" scontrol release "${some[@]}" && return
    each=${some[*]}
    [[ $was_ever_silent ]] && ask list_own_jobs "$1" && ! grep -qE "^(${each// /|}) 0 " <<<"$answer" && return
    give_up "Slurm would not release the jobs"
}
