# Cuts the script of a sweep into arrays that the site takes, and writes each as partNUMBER.NAME.
#
# The first file has a line for each job: its number in the program, its number in the script, and the ids of its
# partners, which are the jobs that it alone waits for. The second is the script. It prints a line for each array:
#
#   FILE|INDICES|DEPENDENCIES|JOB:INDEX...
#
# name, limit, index_bound, most_jobs and most_bytes are given; so are bytes_added and bytes_each, which the driver
# adds to a script and for each of its jobs. A lone job gets no index, and is no array.

BEGIN {
    LONGEST_INDICES = 4000 # Slurm takes 4,096 characters
    section = "head"
}

FNR == NR {
    line_of[jobs++] = $0
    if ($2 >= index_bound) is_renumbered = 1
    next
}

/^#SBATCH --array=/ { next }
# Between the head and the tail, each function is a section. A job has those under its comment, and those it names.
/^# Job [0-9]+/ {
    owner = $3
    for (i = 5; i <= NF; i++) sections_of[owner] = sections_of[owner] " " $i "()"
    next
}
/^# All jobs$/ { section = "tail" }
section != "tail" && /^[a-z_0-9]+\(\) \{/ { sections_of[owner] = sections_of[owner] " " (section = $1) }
{
    text[section, lines[section]++] = $0
    bytes[section] += length($0) + 1
}

# Sets `waits`, and returns the index that aftercorr needs, or -1. The array waited for holds that index.
function find_waits(word, words,    i, part, wanted) {
    waits = ""
    wanted = -1
    for (i = 3; i <= words; i++) {
        if (split(word[i], part, "_") == 2 && wanted < 0) wanted = part[2] + 0
        waits = waits (word[i] ~ /_/ && part[2] == wanted ? " aftercorr:" part[1] : " afterok:" word[i])
    }
    return wanted
}

# With `takes`, the array gets the sections that it lacks.
function bytes_lacking(array, sections, takes,    count, i, each, sum) {
    count = split(sections, each, " ")
    for (i = 1; i <= count; i++) {
        if ((array, each[i]) in has) continue
        sum += bytes[each[i]]
        if (takes) section_of[array, section_count[array]++] = has[array, each[i]] = each[i]
    }
    return sum + bytes_each + 24 # and its entry in jsl_jobs
}

function indices(array) {
    return closed[array] first[array] (last[array] > first[array] ? "-" last[array] : "") \
        (step[array] > 1 ? ":" step[array] : "")
}

function add_index(array, index_,    gap) {
    gap = index_ - last[array]
    if (size[array] && (step[array] ? gap == step[array] : gap > 0)) {
        step[array] = gap
    } else {
        closed[array] = size[array] ? indices(array) "," : ""
        first[array] = index_
        step[array] = 0
    }
    last[array] = index_
}

function has_room(array, sections) {
    return array && size[array] < most_jobs && length(closed[array]) < LONGEST_INDICES &&
        used[array] + bytes_lacking(array, sections, 0) <= most_bytes
}

function place(line,    word, wanted, kind, sections, array) {
    wanted = find_waits(word, split(line, word, " "))
    kind = waits " " (wanted < 0 ? 0 : times_wanted[waits, wanted]++)
    sections = sections_of[word[2]]
    if (!has_room(array = open[kind], sections)) {
        array = open[kind] = ++arrays
        waits_of[array] = waits
        used[array] = bytes["head"] + bytes["tail"] + bytes_added + LONGEST_INDICES + 100
    }
    if (wanted < 0) wanted = is_renumbered ? size[array] + 0 : word[2] + 0
    used[array] += bytes_lacking(array, sections, 1)
    add_index(array, wanted)
    job_of[array, size[array]++] = word[1] " " word[2] " " wanted
}

function keeps_indices(array,    i, job) {
    for (i = 0; i < size[array]; i++) if (split(job_of[array, i], job, " ") && job[2] != job[3]) return 0
    return 1
}

function write_section(which, from, file, has_other_indices,    i) {
    for (i = from; i < lines[which]; i++)
        if (!has_other_indices || text[which, i] !~ / # by index$/) print text[which, i] > file
}

function write(array,    file, is_lone, spelled, i, job, table) {
    file = "part" array "." name
    is_lone = size[array] == 1 && (jobs > 1 || !index_bound)
    spelled = is_lone ? "" : indices(array) (limit && limit < size[array] ? "%" limit : "")
    if (is_lone) gsub(/aftercorr:[^ ]*/, "&_" last[array], waits_of[array])
    if (is_lone) gsub(/aftercorr/, "afterok", waits_of[array])
    printf "%s|%s|%s|", file, spelled, waits_of[array]
    print text["head", 0] (is_lone ? "" : "\n#SBATCH --array=" spelled) > file
    write_section("head", 1, file, is_lone || !keeps_indices(array))
    for (i = 0; i < size[array]; i++) {
        split(job_of[array, i], job, " ")
        printf "%s:%s ", job[1], is_lone ? "" : job[3]
        if (is_lone || job[2] != job[3]) print "jsl_jobs[" (is_lone ? 0 : job[3]) "]=" job[2] > file
    }
    print ""
    for (i = 0; i < section_count[array]; i++) write_section(section_of[array, i], 0, file)
    write_section("tail", 0, file)
    close(file)
}

END {
    for (number = 0; number < jobs; number++) place(line_of[number])
    for (number = 1; number <= arrays; number++) write(number)
}
