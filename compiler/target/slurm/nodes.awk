# Slurm has found no nodes for a request. Exits with 0 if that may be only because some are down, drained or reserved.
#
# The files are `request`, a script's directives; `excluded`, hosts that it must avoid; and the reservations from
# scontrol, followed by the nodes from sinfo. WITHIN in the environment is the job's reservation. With is_routed, a
# plugin may choose the partition; with counts_memory, Slurm adds up the memory of a node's tasks.
# What is not understood counts as no demand. So if the request seems to fit the nodes
# that are up, Slurm knows more of it, and the refusal stands.

BEGIN {
    split("N nodes n ntasks c cpus-per-task p partition C constraint G gpus w nodelist x exclude O overcommit", pair, " ")
    for (i = 1; i in pair; i += 2) proper[pair[i]] = proper[pair[i + 1]] = pair[i + 1]
    split("ntasks-per-node mem mem-per-cpu gres gpus-per-node gpus-per-task", pair, " ")
    for (i in pair) proper[pair[i]] = pair[i]
    parts = 1
}

function full_name(name,    each) {
    if (name in proper) return proper[name]
    if (length(name) > 2) for (each in proper) if (index(each, name) == 1) return proper[each]
}

FILENAME == "request" && $1 == "#SBATCH" {
    if ($2 == "hetjob") parts++
    gsub(/["']/, "")
    for (i = 2; i <= NF && $i !~ /^#/; i++) {
        if ($i !~ /^-/) continue
        name = $i ~ /^--/ ? substr($i, 3) : substr($i, 2, 1) (length($i) > 2 ? "=" substr($i, 3) : "")
        value = index(name, "=") ? substr(name, index(name, "=") + 1) : $(i + 1)
        sub(/=.*/, "", name)
        asked[parts, full_name(name)] = value
    }
}
FILENAME == "request" { next }
FILENAME == "excluded" { excluded[$1] = 1; next }

function add_hosts(list, set,    command, host) {
    if (list !~ /^[A-Za-z0-9_][][A-Za-z0-9_.,-]*$/) return
    command = "scontrol show hostnames '" list "'"
    while ((command | getline host) > 0) set[host] = 1
    close(command)
}

/^ReservationName=/ {
    list = match($0, / Nodes=[^ ]*/) ? substr($0, RSTART + 7, RLENGTH - 7) : ""
    if ($1 != "ReservationName=" ENVIRON["WITHIN"]) add_hosts(list, reserved)
    else if ((is_confined = $0 !~ / Flags=[^ ]*(FLEX|ANY_NODES)/)) add_hosts(list, within)
    next
}
/\|/ { node_line[node_count++] = $0 }

function larger(a, b) { return a + 0 > b + 0 ? a + 0 : b + 0 }
function smaller(a, b) { return a + 0 < b + 0 ? a + 0 : b + 0 }

function mebibytes(text) {
    return text * (text ~ /[Kk]/ ? 1 / 1024 : text ~ /[Gg]/ ? 1024 : text ~ /[Tt]/ ? 1048576 : 1)
}

# Of [MODEL:]COUNT. It sets `model`.
function gpus_asked(text,    word, words) {
    words = split(text, word, ":")
    if (words && word[1] !~ /^[0-9]+$/) model = word[1]
    return word[words] ~ /^[0-9]+$/ ? word[words] + 0 : words > 0
}

function gpus_offered(gres,    each, i, word, words, sum) {
    gsub(/\([^)]*\)/, "", gres)
    for (i = split(gres, each, ","); i > 0; i--) {
        words = split(each[i], word, ":")
        if (word[1] == "gpu" && (model == "" || tolower(word[2]) == tolower(model)))
            sum += word[words] ~ /^[0-9]/ ? word[words] : 1
    }
    return sum + 0
}

# Only a list that is all `&` or all `|` is judged.
function has_features(wanted, features,    each, count, i, found) {
    if (wanted == "") return 1
    if (wanted ~ /[][()*!]/ || (wanted ~ /\|/ && wanted ~ /[&,]/)) return is_unjudged = 1
    for (i = count = split(wanted, each, /[&,|]/); i > 0; i--) found += index("," features ",", "," each[i] ",") > 0
    return wanted ~ /\|/ ? found > 0 : found == count
}

# Sets what a part needs of each node and in all.
function read_needs(part) {
    model = ""
    nodes = larger(asked[part, "nodes"], 1)
    tasks = asked[part, "ntasks"] + 0
    node_tasks = larger(asked[part, "ntasks-per-node"], 1)
    if (!tasks) tasks = nodes * node_tasks
    if (tasks != nodes * node_tasks) node_tasks = 1 # it is then only the most that a node gets
    most_nodes = asked[part, "nodes"] ~ /^[0-9]+$/ ? nodes : tasks
    task_cpus = (part, "overcommit") in asked ? 0 : larger(asked[part, "cpus-per-task"], 1)
    task_memory = counts_memory ? task_cpus * mebibytes(asked[part, "mem-per-cpu"]) : 0
    task_gpus = gpus_asked(asked[part, "gpus-per-task"])
    all_gpus = gpus_asked(asked[part, "gpus"])
    node_gpus = gpus_asked(asked[part, "gpus-per-node"])
    if (match("," asked[part, "gres"], /,gpu:[^,]*/))
        node_gpus = gpus_asked(substr(asked[part, "gres"], RSTART + 4, RLENGTH - 5))
    node_memory = mebibytes(asked[part, "mem"])
}

# How many of the part's tasks a node has room for.
function room(field,    gpus, count) {
    gpus = gpus_offered(field[7])
    if (gpus < node_gpus || field[5] + 0 < node_memory) return 0
    count = tasks
    if (task_cpus) count = smaller(count, int(field[4] / task_cpus))
    if (task_memory) count = smaller(count, int(field[5] / task_memory))
    if (task_gpus) count = smaller(count, int(gpus / task_gpus))
    return count < node_tasks ? 0 : count
}

# Whether some partition would hold the part on the nodes that are up, or on all. It sets `is_hindered` if one is not up.
function fits(part, only_up,    is_up, named, wanted, avoided, i, field, queue, is_default, count, found, held, largest, gpus, hindered, bound, any) {
    read_needs(part)
    wanted = asked[part, "partition"] != "" ? asked[part, "partition"] : ENVIRON["SBATCH_PARTITION"]
    split("", avoided)
    split("", named)
    add_hosts(asked[part, "nodelist"], named)
    add_hosts(asked[part, "exclude"], avoided)
    for (i = 0; i < node_count; i++) {
        split(node_line[i], field, "|")
        queue = field[2]
        is_default = sub(/\*$/, "", queue)
        if (wanted != "" ? !index("," wanted ",", "," queue ",") : !is_default && !is_routed && !is_confined) continue
        if (field[1] in excluded || field[1] in avoided || (is_confined && !(field[1] in within))) continue
        if (split(field[6], bound, "-") == 2 && bound[2] ~ /^[0-9]+$/ && nodes > bound[2] + 0) continue
        if (!has_features(asked[part, "constraint"], field[8]) || !(count = room(field))) continue
        is_up = field[3] ~ /^(idle|mixed|allocated|completing)[-+~]?$/ && !(field[1] in reserved)
        if (only_up && !is_up && field[1] in named) return 0
        if (only_up && !is_up) continue
        found[queue]++
        held[queue] += count
        largest[queue] = larger(largest[queue], count)
        gpus[queue] += gpus_offered(field[7])
        if (!is_up) hindered[queue] = 1
    }
    for (queue in found) {
        if (found[queue] < nodes || gpus[queue] < all_gpus) continue
        if (held[queue] < tasks || largest[queue] * most_nodes < tasks) continue
        any = 1
        if (queue in hindered) is_hindered = 1
    }
    return any
}

END {
    for (part = 1; part <= parts; part++) if (!fits(part, 0)) exit 1
    exit !is_hindered || (parts == 1 && !is_unjudged && fits(1, 1))
}
