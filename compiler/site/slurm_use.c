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
    const char *name = name_of(census, host);
    const SlurmRecord *record = map_get(&census->records, name);
    SlurmNode *node = map_get(&census->nodes, name);
    if (!node) {
        node = slurm_node_new(&census->scratch, census->cluster, host, record ? *record : (SlurmRecord){0});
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

static int64_t time_of(SlurmRecord record, const char *key)
{
    const char *value = field_of(record, key);
    bool is_seconds = !value[strspn(value, "0123456789")] && strlen(value) < 12;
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

static SlurmRecord skip_fields(SlurmRecord record, size_t count)
{
    return count < record.count ? (SlurmRecord){record.fields + count, record.count - count}
                                : (SlurmRecord){0};
}

/* It has no fields if none has the key. */
static SlurmRecord after_field(SlurmRecord record, const char *key)
{
    const SlurmField *field = slurm_field(&record, key);
    return skip_fields(record, field ? (size_t)(field - record.fields) + 1 : record.count);
}

static bool opens_with(SlurmRecord record, const char *key)
{
    return record.count && same_text(record.fields->key, key);
}

static void take_whole(Census *census, Holder *holder, const char *hostlist)
{
    Hosts hosts = hosts_named(&census->scratch, census->cluster, hostlist);
    EACH (host, hosts)
        PUSH(census->arena, holder->holdings, (jslm_holding){.vertex = *host});
}

/* `at` is the first of some groups "Nodes=n[0-1] CPU_IDs=0-3 Mem=1024 GRES=gpu:1(IDX:0)". */
static bool take_details(Census *census, Holder *job, SlurmRecord at)
{
    Arena *scratch = &census->scratch;
    for (; opens_with(at, "Nodes"); at = skip_fields(at, 4)) {
        jslm_idset cpus = {0};
        if (!idset_add_text(&cpus, field_of(at, "CPU_IDs")))
            return fail_on(census, job, "CPU_IDs");
        const char *gres = field_of(at, "GRES");
        Hosts hosts = hosts_named(scratch, census->cluster, field_of(at, "Nodes"));
        EACH (host, hosts) {
            Portion portion = slurm_job_portion(node_of(census, *host), &cpus, number_of(at, "Mem"), gres);
            holder_take(census->arena, job, census->cluster, *host, &portion);
        }
        jslm_idset_free(&cpus);
    }
    return true;
}

/* Just before the job's user stands its name, which is any text at all. */
static SlurmRecord past_name(SlurmRecord record)
{
    size_t user = 0;
    for (size_t i = 1; i < record.count && !(user && same_text(record.fields[i].key, "Restarts")); i++)
        user = same_text(record.fields[i].key, "UserId") ? i : user;
    return skip_fields(record, user);
}

static bool add_job(Census *census, SlurmRecord record)
{
    SlurmRecord facts = past_name(record);
    const char *state = field_of(facts, "JobState");
    if (!holds_nodes(state))
        return true;
    const char *user = field_of(facts, "UserId");
    Holder job = {.name = arena_strdup(census->arena, record.fields->value),
                  .user = arena_strndup(census->arena, user, strcspn(user, "(")),
                  .start = time_of(facts, "StartTime")};
    int64_t end = time_of(facts, "EndTime");
    bool is_ending = same_text(state, "COMPLETING");
    bool is_unlimited = same_text(field_of(facts, "TimeLimit"), "UNLIMITED");
    if (!job.start && !is_ending)
        return fail_on(census, &job, "StartTime");
    job.end = !is_ending && (is_unlimited || !end) ? JSLM_FOREVER : end_of_running(is_ending ? 0 : end);
    if (!slurm_field(&facts, "JOB_GRES"))
        take_whole(census, &job, field_of(facts, "NodeList"));
    else if (!take_details(census, &job, after_field(facts, "JOB_GRES")))
        return false;
    PUSH(census->arena, *census->holders, job);
    return true;
}

/* None for a list of those who may not, such as "-ann,-bob". */
static Strings names_in(Arena *arena, SlurmRecord record, const char *key)
{
    Strings names = {0};
    char *rest = arena_strdup(arena, field_of(record, key));
    while (rest && *rest && *rest != '-')
        PUSH(arena, names, strsep(&rest, ","));
    return names;
}

/* `at` is the first of some groups "NodeName=n0 CoreIDs=0-3". */
static bool take_reserved_cores(Census *census, Holder *reservation, SlurmRecord at)
{
    for (; opens_with(at, "NodeName"); at = skip_fields(at, 2)) {
        uint32_t host = jslm_cluster_find_host(census->cluster, field_of(at, "NodeName"));
        jslm_idset cores = {0};
        if (!idset_add_text(&cores, field_of(at, "CoreIDs")))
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
static void take_reserved_nodes(Census *census, Holder *reservation, SlurmRecord record)
{
    const char *hostlist = field_of(record, "Nodes");
    Hosts hosts = hosts_named(&census->scratch, census->cluster, hostlist);
    uint64_t cores = number_of(record, "CoreCnt"), all = 0;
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

/* It may hold blanks, where the reader has cut the text up. */
static const char *reservation_name(Arena *arena, SlurmRecord record)
{
    const SlurmField *next = slurm_field(&record, "StartTime");
    const char *start = record.fields->value;
    Text name = {0};
    text_add(&name, start);
    for (const char *at = start + strlen(start); next && at + 1 < next->key; at++)
        text_add_bytes(&name, *at ? at : " ", 1);
    return text_finish(&name, arena);
}

static bool add_reservation(Census *census, SlurmRecord record)
{
    Arena *arena = census->arena;
    Holder reservation = {.name = reservation_name(arena, record),
                          .is_reservation = true,
                          .start = time_of(record, "StartTime"),
                          .end = time_of(record, "EndTime"),
                          .users = names_in(arena, record, "Users"),
                          .groups = names_in(arena, record, "Groups")};
    if (!reservation.start || !reservation.end)
        return fail_on(census, &reservation, reservation.start ? "EndTime" : "StartTime");
    SlurmRecord cores = after_field(record, "Flags");
    if (!opens_with(cores, "NodeName"))
        take_reserved_nodes(census, &reservation, record);
    else if (!take_reserved_cores(census, &reservation, cores))
        return false;
    PUSH(arena, *census->holders, reservation);
    return true;
}

/* The latest that a job which runs on this node now can end, by the limits of its partitions. */
static int64_t latest_end(Census *census, SlurmRecord record, int64_t now)
{
    Strings partitions = names_in(&census->scratch, record, "Partitions");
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
        const SlurmRecord *record = entry->value;
        uint32_t host = jslm_cluster_find_host(census->cluster, entry->key);
        if (host == JSLM_NONE || !number_of(*record, "CPUAlloc"))
            continue;
        Holder jobs = {.name = arena_printf(census->arena, "jobs on %s", entry->key),
                       .start = now,
                       .end = latest_end(census, *record, now),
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
    Records nodes = {0}, jobs = {0}, reservations = {0};
    const SlurmRecordKind job_kind = {"JobId", .telltale_key = "JobId"};
    const SlurmRecordKind reservation_kind = {"ReservationName", .telltale_key = "ReservationName"};
    bool ok = records_of(scratch, answers->nodes, slurm_node_kind, &nodes, error) &&
              records_of(scratch, answers->jobs, job_kind, &jobs, error) &&
              records_of(scratch, answers->reservations, reservation_kind, &reservations, error);
    EACH (record, nodes)
        map_put(scratch, &census.records, record->fields->value, record);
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
