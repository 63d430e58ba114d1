/* Slurm's running jobs and reservations, and the jobs that it hides. */
#include <time.h>

#include "compiler/base/map.h"
#include "compiler/site/scontrol.h"
#include "compiler/site/slurm_node.h"
#include "runtime/formats/error.h"

typedef struct {
    Arena *arena, scratch; /* the first is for the holders */
    const jslm_cluster *cluster;
    Map records, nodes; /* by the host's name */
    Holders *holders;
    ClusterError *error;
} Census;

static const char *name_of(const Census *census, uint32_t host)
{
    jslm_vertex_info info;
    jslm_cluster_vertex(census->cluster, host, &info);
    return info.name;
}

static SlurmNode *node_of(Census *census, uint32_t host)
{
    const char *name = name_of(census, host), *record = map_get(&census->records, name);
    SlurmNode *node = map_get(&census->nodes, name);
    if (!node) {
        node = slurm_node_new(&census->scratch, census->cluster, host, record ? record : "");
        map_put(&census->scratch, &census->nodes, name, node);
    }
    return node;
}

static bool fail_on(const Census *census, const Holder *holder, const char *key)
{
    return cluster_fail(census->error, CLUSTER_UNREADABLE, NOWHERE,
                        "cannot read what `scontrol` printed: %s %s has no %s that can be understood",
                        holder->is_reservation ? "reservation" : "job", holder->name, key);
}

static int64_t time_of(const char *record, const char *key)
{
    const char *value = field_at(record, key);
    bool is_seconds = value && strspn(value, "0123456789") == strcspn(value, " ") && strcspn(value, " ") < 12;
    return is_seconds ? (int64_t)number_of(record, key) : 0;
}

/* A suspended job will go on where it is. */
static bool holds_nodes(const char *state)
{
    static const char *const states[] = {"RUNNING", "SUSPENDED", "COMPLETING", "CONFIGURING",
                                         "STOPPED", "SIGNALING", "RESIZING"};
    for (size_t i = 0; i < LENGTH_OF(states); i++)
        if (same_text(states[i], state))
            return true;
    return false;
}

static const char *next_word(const char *at)
{
    at += strcspn(at, " ");
    return at + strspn(at, " ");
}

static void take_whole(Census *census, Holder *holder, const char *hostlist)
{
    Hosts hosts = hosts_named(&census->scratch, census->cluster, hostlist);
    EACH (host, hosts)
        PUSH(census->arena, holder->holdings, (jslm_holding){.vertex = *host});
}

/* `at` is the first of some groups "Nodes=n[0-1] CPU_IDs=0-3 Mem=1024 GRES=gpu:1(IDX:0)". */
static bool take_details(Census *census, Holder *job, const char *at)
{
    Arena *scratch = &census->scratch;
    for (; starts_with(at, "Nodes="); at = next_word(next_word(next_word(next_word(at))))) {
        jslm_idset cpus = {0};
        if (!idset_add_text(&cpus, field_of(scratch, at, "CPU_IDs=")))
            return fail_on(census, job, "CPU_IDs");
        const char *gres = field_of(scratch, at, "GRES=");
        Hosts hosts = hosts_named(scratch, census->cluster, field_of(scratch, at, "Nodes="));
        EACH (host, hosts) {
            Portion portion = slurm_job_portion(node_of(census, *host), &cpus, number_of(at, "Mem="), gres);
            holder_take(census->arena, job, census->cluster, *host, &portion);
        }
        jslm_idset_free(&cpus);
    }
    return true;
}

/* Just before the job's user stands its name, which is any text at all. */
static const char *past_name(const char *record)
{
    const char *user = NULL, *restarts = strstr(record, " Restarts=");
    for (const char *at = record; (at = strstr(at + 1, " UserId=")) && (!user || at < restarts);)
        user = at;
    return user ? user : record;
}

static bool add_job(Census *census, const char *record)
{
    Arena *scratch = &census->scratch;
    const char *facts = past_name(record), *state = field_of(scratch, facts, "JobState=");
    if (!holds_nodes(state))
        return true;
    const char *user = field_of(scratch, facts, "UserId=");
    Holder job = {.name = field_of(census->arena, record, "JobId="),
                  .user = arena_strndup(census->arena, user, strcspn(user, "(")),
                  .start = time_of(facts, "StartTime=")};
    int64_t end = time_of(facts, "EndTime=");
    bool is_ending = same_text(state, "COMPLETING");
    bool is_unlimited = same_text(field_of(scratch, facts, "TimeLimit="), "UNLIMITED");
    if (!job.start && !is_ending)
        return fail_on(census, &job, "StartTime");
    job.end = !is_ending && (is_unlimited || !end) ? JSLM_FOREVER : end_of_running(is_ending ? 0 : end);
    const char *details = field_at(facts, "JOB_GRES=");
    if (!details)
        take_whole(census, &job, field_of(scratch, facts, "NodeList="));
    else if (!take_details(census, &job, next_word(details)))
        return false;
    PUSH(census->arena, *census->holders, job);
    return true;
}

/* None for a list of those who may not, such as "-ann,-bob". */
static Strings names_in(Arena *arena, const char *record, const char *key)
{
    Strings names = {0};
    char *rest = arena_strdup(arena, field_of(arena, record, key));
    while (rest && *rest && *rest != '-')
        PUSH(arena, names, strsep(&rest, ","));
    return names;
}

/* `at` is the first of some groups "NodeName=n0 CoreIDs=0-3". */
static bool take_reserved_cores(Census *census, Holder *reservation, const char *at)
{
    for (; starts_with(at, "NodeName="); at = next_word(next_word(at))) {
        uint32_t host = jslm_cluster_find_host(census->cluster, field_of(&census->scratch, at, "NodeName="));
        jslm_idset cores = {0};
        if (!idset_add_text(&cores, field_of(&census->scratch, at, "CoreIDs=")))
            return fail_on(census, reservation, "CoreIDs");
        if (host != JSLM_NONE) {
            Portion portion = slurm_reserved_portion(node_of(census, host), &cores);
            holder_take(census->arena, reservation, census->cluster, host, &portion);
        }
        jslm_idset_free(&cores);
    }
    return true;
}

/* Slurm 22.05 often leaves out which cores a reservation has, and then only their number tells that it has
 * some. */
static void take_reserved_nodes(Census *census, Holder *reservation, const char *record)
{
    const char *hostlist = field_of(&census->scratch, record, "Nodes=");
    Hosts hosts = hosts_named(&census->scratch, census->cluster, hostlist);
    uint64_t cores = number_of(record, "CoreCnt="), all = 0;
    EACH (host, hosts)
        all += slurm_usable_cores(node_of(census, *host));
    if (!cores || cores >= all) {
        take_whole(census, reservation, hostlist);
        return;
    }
    EACH (host, hosts) {
        Portion portion =
            slurm_guessed_portion(node_of(census, *host), (cores + hosts.count - 1) / hosts.count);
        holder_take(census->arena, reservation, census->cluster, *host, &portion);
    }
}

static bool add_reservation(Census *census, const char *record)
{
    Arena *arena = census->arena;
    const char *name = field_at(record, "ReservationName="), *facts = strstr(name, " StartTime=");
    Holder reservation = {.name =
                              arena_strndup(arena, name, facts ? (size_t)(facts - name) : strcspn(name, " ")),
                          .is_reservation = true,
                          .start = time_of(record, "StartTime="),
                          .end = time_of(record, "EndTime="),
                          .users = names_in(arena, record, "Users="),
                          .groups = names_in(arena, record, "Groups=")};
    if (!reservation.start || !reservation.end)
        return fail_on(census, &reservation, reservation.start ? "EndTime" : "StartTime");
    const char *flags = field_at(record, "Flags="), *cores = flags ? next_word(flags) : "";
    if (!starts_with(cores, "NodeName="))
        take_reserved_nodes(census, &reservation, record);
    else if (!take_reserved_cores(census, &reservation, cores))
        return false;
    PUSH(arena, *census->holders, reservation);
    return true;
}

/* The latest that a job which runs on this node now can end, by the limits of its partitions. */
static int64_t latest_end(Census *census, const char *record, int64_t now)
{
    Strings partitions = names_in(&census->scratch, record, "Partitions=");
    double longest = 0;
    jslm_queue queue;
    for (uint32_t i = 0; jslm_cluster_queue(census->cluster, i, &queue); i++) {
        if (!strings_contain(&partitions, queue.name))
            continue;
        if (queue.max_duration <= 0)
            return JSLM_FOREVER;
        longest = queue.max_duration > longest ? queue.max_duration : longest;
    }
    return longest > 0 ? now + (int64_t)longest : JSLM_FOREVER;
}

static void add_hidden_jobs(Census *census)
{
    int64_t now = time(NULL);
    EACH (entry, census->records.entries) {
        uint32_t host = jslm_cluster_find_host(census->cluster, entry->key);
        if (host == JSLM_NONE || !number_of(entry->value, "CPUAlloc="))
            continue;
        Holder jobs = {.name = arena_printf(census->arena, "jobs on %s", entry->key),
                       .start = now,
                       .end = latest_end(census, entry->value, now),
                       .is_unknown = true};
        Portion portion = slurm_unexplained_portion(node_of(census, host));
        holder_take(census->arena, &jobs, census->cluster, host, &portion);
        PUSH(census->arena, *census->holders, jobs);
    }
}

bool slurm_holders(Arena *arena, const jslm_cluster *cluster, const SlurmAnswers *answers, Holders *holders,
                   ClusterError *error)
{
    Census census = {.arena = arena, .cluster = cluster, .holders = holders, .error = error};
    Arena *scratch = &census.scratch;
    Strings nodes = records_of(scratch, answers->nodes, "NodeName=");
    Strings jobs = records_of(scratch, answers->jobs, "JobId=");
    Strings reservations = records_of(scratch, answers->reservations, "ReservationName=");
    EACH (record, nodes)
        map_put(scratch, &census.records, field_of(scratch, *record, "NodeName="), *record);
    bool ok = true;
    EACH (record, jobs)
        ok = ok && add_job(&census, *record);
    EACH (record, reservations)
        ok = ok && add_reservation(&census, *record);
    /* Otherwise a difference is only a job that ended between two answers. */
    if (answers->hides_jobs)
        add_hidden_jobs(&census);
    arena_free(scratch);
    return ok;
}
