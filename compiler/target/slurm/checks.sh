# shellcheck shell=bash disable=SC2034,SC2154 # the variables are those of main and check_jobs

# ---- Checking ----

# Follows the plan without submitting. Slurm takes a held job that it could never run, so only --test-only tells.
check_jobs() {
    local +x checking=yes requests=() own_reservations=' ' request name
    local -A +x refusals=() for_now=() askers=() surveys=()
    command -v sbatch >/dev/null || no_answer "sbatch is not on PATH"
    # shellcheck source=/dev/null
    [[ $is_absent ]] || source "$folder/plan"
    [[ ! $is_absent ]] || return 0
    for request in "${requests[@]}"; do
        [[ ${refusals[$request]} ]] || continue
        if [[ $only_checks ]]; then print_refusal; else say_refusal; fi
    done
    [[ ! $is_refused ]] || give_up "nothing was submitted; --no-check would submit without asking"
}

print_refusal() {
    local +x words=${refusals[$request]//\\/\\\\} name
    while read -r name; do
        printf '{"job": %s, "refusal": "%s", "for_now": %s}\n' "$name" "${words//\"/\\\"}" "${for_now[$request]}"
    done <<<"${askers[$request]%$'\n'}"
}

say_refusal() {
    local +x all who
    readarray -t all <<<"${askers[$request]%$'\n'}"
    who=${all[0]}
    ((${#all[@]} == 1)) || who+=" and $((${#all[@]} - 1)) more like it"
    if [[ ${for_now[$request]} == true ]]; then
        say "warning: $who must wait for what is down, drained or reserved. Slurm says: ${refusals[$request]}"
    else
        say "Slurm refuses $who: ${refusals[$request]}"
        is_refused=yes
    fi
}

# FILE: takes the place of its submission.
check_script() {
    local +x line head='' request="$clusters ${host_choice[*]}" within=${SBATCH_RESERVATION-}
    [[ -r $folder/$1 ]] || give_up "cannot read $1"
    while IFS= read -r line && [[ $line == \#* ]]; do
        [[ $line != '#SBATCH --array='* ]] || continue
        head+=$line$'\n'
        [[ $line != '#SBATCH --reservation'[=\ ]* ]] || within=${line:22}
        [[ $line =~ ^#SBATCH\ --(job-name|output|error|input|chdir|export|kill-on-invalid-dep)=[^\ ]*$ ||
            $line =~ ^#SBATCH\ --(output|error|input|chdir)=\"[^\"]*\"$ ]] || request+=$'\n'$line
    done <"$folder/$1"
    if [[ ! ${askers[$request]-} && ! $is_absent ]]; then
        requests+=("$request")
        printf '%s\n' "$head" : >"$scratch/request"
        try_request
    fi
    for line in "${jobs[@]}"; do
        askers[$request]+=${names[${line%% *}]}$'\n'
    done
    [[ ! $interrupted ]] || give_up "interrupted"
    clear_submission
}

# OPTION...: sets `words` to Slurm's objection, if it has one.
test_only() {
    words=''
    ask run_sbatch bounded sbatch --test-only --ignore-pbs --dependency= "${options[@]}" "$@" "$scratch/request" && return
    words=$(complaint)
    words=${words:-sbatch failed, and did not say why}
    ! was_unreachable || no_answer "$words"
}

try_request() {
    local +x words start
    exclude_others
    [[ $own_reservations != *" $within "* ]] || { options+=(--reservation=) && within=''; }
    test_only --begin=now
    # So Slurm says of a reservation that has not begun.
    if [[ $within && $words == *'Invalid time specified'* ]]; then
        survey_nodes "${clusters%%,*}"
        start=$(grep -F "ReservationName=$within " "$scratch/survey-${clusters%%,*}" | grep -o ' StartTime=[^ ]*')
        [[ ! $start ]] || test_only "--begin=${start#*=}"
    fi
    refusals[$request]=$words for_now[$request]=false
    case $words in
    # A real submission waits these out.
    *'nodes are busy'* | *'temporarily unavailable'* | *'temporarily disabled'* | *MaxJobCount*) refusals[$request]='' ;;
    *'(down, drained or reserved)'* | *'DOWN state'* | *'reservation not usable now'*) for_now[$request]=true ;;
    *'Invalid time specified'*) [[ ! $within ]] || for_now[$request]=true ;;
    *'configuration is not available'* | *'configuration not available now'*)
        ! waits_for_nodes || for_now[$request]=true
        ;;
    esac
}

# CLUSTER: writes its reservations and nodes to a file, once.
survey_nodes() {
    [[ ! ${surveys[$1]-} ]] || return 0
    surveys[$1]=yes
    SLURM_TIME_FORMAT=standard ask on "$1" scontrol --oneliner show reservation || no_answer "$(complaint)"
    echo "$answer" >"$scratch/survey-$1"
    ask list_nodes "$1" || no_answer "$(complaint)"
    echo "$answer" >>"$scratch/survey-$1"
}

list_nodes() (
    unset "${!SINFO_@}"
    on "$1" sinfo --all --noheader --Node '--format=%N|%P|%T|%c|%m|%s|%G|%f'
)

# Slurm has the same words for nodes that are drained as for nodes that do not exist.
waits_for_nodes() {
    local +x each is_routed='' counts_memory=''
    [[ ! ${limits[$clusters]-} =~ JobSubmitPlugins\ *=\ *[[:alpha:]] ]] || is_routed=yes
    [[ ! ${limits[$clusters]-} =~ SelectTypeParameters\ *=\ *[A-Z_,]*MEMORY ]] || counts_memory=yes
    [[ ${#host_choice[@]} != 0 ]] || : >"$scratch/excluded"
    for each in ${clusters//,/ }; do
        survey_nodes "$each"
        (cd "$scratch" && WITHIN=$within LC_ALL=C awk -v "is_routed=$is_routed" -v "counts_memory=$counts_memory" \
            -f "$folder/nodes.awk" request excluded "survey-$each") && return
    done
    return 1
}
