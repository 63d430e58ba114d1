/* Gives the hosts of an Rv2 file their names and ranks, and what is said of them by rank. */
#include <inttypes.h>

#include "runtime/formats/model/queue_json.h"
#include "runtime/formats/rv2/reader.h"

typedef struct {
    Rv2Reader *reader;
    const Rv2Host *next;
} Naming;

/* What to do to some hosts: set an attribute or, with no key, mark them down. */
typedef struct {
    const char *key, *value;
    uint64_t period, repeat;
} Mark;

static const char *roster_noun(Rv2Roster roster)
{
    return roster == RV2_NODES ? "nodes" : "other hosts";
}

static bool give_ranks(Rv2Reader *reader, Rv2Roster roster, const JsonValue *object)
{
    const JsonValue *ranks = json_value_optional(object, "ranks", TOKEN_STRING | TOKEN_ARRAY, reader->error);
    Rv2Host *hosts = RECORDS(reader->rosters[roster], Rv2Host);
    uint32_t count = RECORD_COUNT(reader->rosters[roster], Rv2Host);
    for (uint32_t i = 0; i < count; i++) {
        hosts[i].rank = RECORD_COUNT(reader->hosts, Rv2Host) + i;
        hosts[i].rank_source = reader->header;
    }
    uint64_t given = 0;
    RV2_EACH (part, ranks) {
        jslm_idset set = json_value_idset(part, reader->error);
        uint64_t at = given;
        given += jslm_idset_count(&set);
        for (size_t i = 0; i < set.range_count; i++)
            for (uint64_t rank = set.ranges[i].first; rank <= set.ranges[i].last && at < count; rank++, at++)
                hosts[at] = (Rv2Host){(uint32_t)rank, hosts[at].vertex, part};
        jslm_idset_free(&set);
    }
    if (ranks && given != count)
        return JSON_FAIL(reader->error, ranks, "\"ranks\" has %" PRIu64 " ranks, but the tree has %u %s",
                         given, count, roster_noun(roster));
    for (uint32_t i = 0; i < count; i++)
        if (hosts[i].rank == JSLM_NONE)
            return cluster_fail(reader->error, CLUSTER_TOO_LARGE, hosts[i].rank_source->position,
                                "a rank is over the limit of %u", JSLM_NONE - 1);
    return cluster_ok(reader->error);
}

static jslm_status name_next_host(void *context, const char *name)
{
    Naming *naming = context;
    Rv2Reader *reader = naming->reader;
    const Rv2Host *host = naming->next++;
    Rv2Named *named = name_table_value(&reader->host_names, name, sizeof *named);
    if (!named)
        return JSLM_NO_MEMORY;
    *named = (Rv2Named){named->count + 1, host->vertex};
    return jslm_builder_set_host(reader->assembly.builder, host->vertex, name, host->rank, NULL);
}

static bool give_default_names(Naming *naming, uint32_t count)
{
    jslm_status status = JSLM_OK;
    for (uint32_t i = 0; i < count && status == JSLM_OK; i++) {
        const jslm_vertex *vertex = &rv2_vertex(naming->reader, naming->next->vertex)->entry->vertex;
        char *made;
        if (asprintf(&made, "%s%u", vertex->type, naming->next->rank) < 0)
            return cluster_fail_memory(naming->reader->error);
        status = name_next_host(naming, vertex->name ? vertex->name : made);
        free(made);
    }
    return status == JSLM_OK || cluster_fail_memory(naming->reader->error);
}

static bool give_names(Rv2Reader *reader, Rv2Roster roster, const JsonValue *object)
{
    ClusterError *error = reader->error;
    const JsonValue *nodelist = json_value_optional(object, "nodelist", TOKEN_STRING | TOKEN_ARRAY, error);
    Naming naming = {reader, RECORDS(reader->rosters[roster], Rv2Host)};
    uint32_t count = RECORD_COUNT(reader->rosters[roster], Rv2Host);
    if (!nodelist)
        return give_default_names(&naming, count);
    uint64_t given = 0;
    RV2_EACH (list, nodelist)
        if (json_value_expect(list, TOKEN_STRING, NULL, error))
            given += json_value_count_hosts(list, error);
    if (given != count || !cluster_ok(error))
        return JSON_FAIL(error, nodelist, "\"nodelist\" has %" PRIu64 " names, but the tree has %u %s", given,
                         count, roster_noun(roster));
    RV2_EACH (list, nodelist)
        if (jslm_hostlist_each(list->text, name_next_host, &naming, NULL) != JSLM_OK)
            return cluster_fail_memory(error);
    return true;
}

static bool read_roster(Rv2Reader *reader, Rv2Roster roster, const JsonValue *object)
{
    const jslm_buffer *hosts = &reader->rosters[roster];
    return give_ranks(reader, roster, object) && give_names(reader, roster, object) &&
           cluster_append(reader->error, &reader->hosts, hosts->data, hosts->length);
}

static int by_rank(const void *left, const void *right)
{
    return compare_keys(&((const Rv2Host *)left)->rank, &((const Rv2Host *)right)->rank, 1);
}

static bool sort_by_rank(Rv2Reader *reader)
{
    RECORDS_SORT(reader->hosts, Rv2Host, by_rank);
    const Rv2Host *hosts = RECORDS(reader->hosts, Rv2Host);
    for (uint32_t i = 1; i < RECORD_COUNT(reader->hosts, Rv2Host); i++)
        if (hosts[i - 1].rank == hosts[i].rank)
            return JSON_FAIL(reader->error, hosts[i].rank_source, "duplicate rank %u: two hosts have it",
                             hosts[i].rank);
    return true;
}

static bool mark_host(Rv2Reader *reader, const Mark *mark, uint64_t rank, const JsonValue *source)
{
    Rv2Host wanted = {.rank = (uint32_t)rank};
    const Rv2Host *host = rank < JSLM_NONE ? RECORDS_FIND(reader->hosts, wanted, by_rank) : NULL;
    if (!host)
        return JSON_FAIL(reader->error, source, "no host has the rank %" PRIu64, rank);
    jslm_error cause;
    jslm_status status = mark->key ? jslm_builder_set_attribute(reader->assembly.builder, host->vertex,
                                                                mark->key, mark->value, &cause)
                                   : jslm_builder_set_down(reader->assembly.builder, host->vertex, &cause);
    return cluster_accepted(reader->error, status, &cause, source->position);
}

static bool mark_hosts(Rv2Reader *reader, const Mark *mark, const JsonValue *ranks)
{
    jslm_idset set = json_value_idset(ranks, reader->error);
    bool ok = cluster_ok(reader->error);
    for (size_t i = 0; ok && i < set.range_count; i++)
        for (uint64_t rank = set.ranges[i].first; ok && rank <= set.ranges[i].last; rank++)
            for (uint64_t turn = 0; ok && turn < mark->repeat; turn++)
                ok = mark_host(reader, mark, rank + turn * mark->period, ranks);
    jslm_idset_free(&set);
    return ok;
}

bool rv2_read_hosts(Rv2Reader *reader)
{
    ClusterError *error = reader->error;
    const JsonValue *others = json_value_optional(reader->header, "other_hosts", TOKEN_OBJECT, error);
    const JsonValue *properties = json_value_optional(reader->header, "properties", TOKEN_OBJECT, error);
    const JsonValue *down = json_value_optional(reader->header, "down", TOKEN_STRING, error);
    if (!cluster_ok(error) || !read_roster(reader, RV2_NODES, reader->header) ||
        !read_roster(reader, RV2_OTHER_HOSTS, others) || !sort_by_rank(reader))
        return false;
    for (const JsonValue *member = json_value_first(properties); member; member = member->next)
        if (!mark_hosts(reader, &(Mark){.key = member->key, .repeat = 1}, member))
            return false;
    return mark_hosts(reader, &(Mark){.repeat = 1}, down);
}

bool rv2_add_attribute(Rv2Reader *reader, const JsonValue *object)
{
    ClusterError *error = reader->error;
    const JsonValue *key = json_value_required(object, "key", TOKEN_STRING, error);
    const JsonValue *value =
        json_value_optional(object, "value", TOKEN_STRING | TOKEN_NUMBER | TOKEN_BOOLEAN, error);
    const JsonValue *ranks = json_value_required(object, "ranks", TOKEN_STRING, error);
    Mark mark = {.key = key ? key->text : NULL,
                 .value = value ? value->text : NULL,
                 .period = (uint64_t)json_value_number(object, "period", 1, JSLM_NONE, error),
                 .repeat = (uint64_t)json_value_number(object, "repeat", 1, JSLM_MAX_MEMBERS, error)};
    return mark_hosts(reader, &mark, ranks);
}

static jslm_status check_queue_host(void *context, const char *name)
{
    Rv2Reader *reader = context;
    if (name_table_find(&reader->host_names, name) != JSLM_NONE)
        return JSLM_OK;
    cluster_fail(reader->error, CLUSTER_INVALID, reader->assembly.position,
                 "this queue names %.64s, which is no host", name);
    return JSLM_INVALID;
}

bool rv2_add_queue(Rv2Reader *reader, const JsonValue *object)
{
    jslm_queue queue;
    if (!queue_read_json(object, &queue, reader->error))
        return false;
    reader->assembly.position = object->position;
    assembly_add_queue(&reader->assembly, queue);
    return cluster_ok(reader->error) &&
           (!queue.hosts || jslm_hostlist_each(queue.hosts, check_queue_host, reader, NULL) == JSLM_OK ||
            cluster_fail_memory(reader->error));
}
