/* Reads the Rv1 of one job into an allocation of a cluster. */
#include <inttypes.h>

#include "jslformats.h"
#include "runtime/formats/json/decimal.h"
#include "runtime/formats/rv1/parts.h"
#include "runtime/util/support.h"

typedef struct {
    JsonCollector document;
    bool is_passing; /* over the value of "scheduling", which may be huge */
    unsigned depth;  /* in that */
} Reader;

static bool read_token(void *context, const JsonToken *token)
{
    static const char key[] = "scheduling";
    Reader *reader = context;
    if (reader->is_passing) {
        reader->depth += (token->kind & (TOKEN_OBJECT | TOKEN_ARRAY)) != 0;
        reader->depth -= token->kind == TOKEN_END;
        reader->is_passing = reader->depth > 0;
        return true;
    }
    reader->is_passing = token->kind == TOKEN_KEY && reader->document.open == reader->document.root &&
                         token->length == strlen(key) && memcmp(token->text, key, strlen(key)) == 0;
    return json_collect(&reader->document, token);
}

typedef struct {
    const jslm_cluster *cluster;
    Inventory inventory;
    jslf_whole_hosts whole_hosts;
    jslm_buffer holdings;
} Grant;

static jslm_vertex_info vertex_of(const jslm_cluster *cluster, uint32_t vertex)
{
    jslm_vertex_info info = {0};
    jslm_cluster_vertex(cluster, vertex, &info);
    return info;
}

static uint32_t find_host(Grant *grant, const InventoryHost *host)
{
    const jslm_cluster *cluster = grant->cluster;
    uint32_t index;
    BISECT(index, jslm_cluster_host_count(cluster),
           vertex_of(cluster, jslm_cluster_host(cluster, index)).rank < host->rank);
    uint32_t vertex = jslm_cluster_host(cluster, index);
    jslm_vertex_info info = vertex_of(cluster, vertex);
    const char *name = name_table_name(&grant->inventory.names, host->name);
    if (vertex == JSLM_NONE || info.rank != host->rank)
        cluster_fail(grant->inventory.error, CLUSTER_INVALID, host->position, "the cluster has no rank %u",
                     host->rank);
    else if (strcmp(info.name, name) != 0)
        cluster_fail(grant->inventory.error, CLUSTER_INVALID, host->position,
                     "rank %u is %.64s here, but %.64s in the cluster", host->rank, name, info.name);
    return cluster_ok(grant->inventory.error) ? vertex : JSLM_NONE;
}

static bool hold(Grant *grant, uint32_t vertex, bool shared)
{
    return cluster_append(grant->inventory.error, &grant->holdings, &(jslm_holding){vertex, shared, 0},
                          sizeof(jslm_holding));
}

static bool is_among(const jslm_idset *ids, int64_t id)
{
    return ids && id <= UINT32_MAX && jslm_idset_contains(ids, (uint32_t)id);
}

/* Holds the vertices from `first` to `end` that are listed. An id that several of them have means them all.
 */
static void hold_listed(Grant *grant, const InventoryHost *host, const InventoryHolding *listed,
                        uint32_t first, uint32_t end)
{
    jslm_idset found = {0};
    for (uint32_t vertex = first; vertex < end; vertex++) {
        jslm_vertex_info info = vertex_of(grant->cluster, vertex);
        if (is_among(&listed->ids, info.id) && strcmp(info.type, listed->type) == 0 &&
            hold(grant, vertex, false) &&
            jslm_idset_add(&found, (uint32_t)info.id, (uint32_t)info.id) != JSLM_OK)
            cluster_fail_memory(grant->inventory.error);
    }
    for (size_t i = 0; i < listed->ids.range_count; i++)
        for (uint64_t id = listed->ids.ranges[i].first;
             id <= listed->ids.ranges[i].last && cluster_ok(grant->inventory.error); id++)
            if (!is_among(&found, (int64_t)id))
                cluster_fail(grant->inventory.error, CLUSTER_INVALID, host->position,
                             "the cluster has no %.64s %" PRIu64 " on rank %u", listed->type, id, host->rank);
    jslm_idset_free(&found);
}

/* False if the host has no core or GPU at all, since R then says nothing of it. */
static bool lists_all(const Grant *grant, const InventoryHost *host, uint32_t first, uint32_t end)
{
    bool has_any = false;
    for (uint32_t vertex = first; vertex < end; vertex++) {
        jslm_vertex_info info = vertex_of(grant->cluster, vertex);
        if (strcmp(info.type, "core") != 0 && strcmp(info.type, "gpu") != 0)
            continue;
        if (!is_among(inventory_ids(host, info.type), info.id))
            return false;
        has_any = true;
    }
    return has_any;
}

static void hold_host(Grant *grant, const InventoryHost *host)
{
    uint32_t vertex = find_host(grant, host);
    if (vertex == JSLM_NONE)
        return;
    uint32_t end = vertex_of(grant->cluster, vertex).end;
    size_t before = grant->holdings.length;
    for (const InventoryHolding *listed = host->holdings; listed; listed = listed->next)
        hold_listed(grant, host, listed, vertex + 1, end);
    bool is_whole = grant->whole_hosts == JSLF_WHOLE_ALWAYS ||
                    (grant->whole_hosts == JSLF_WHOLE_IF_ALL && lists_all(grant, host, vertex + 1, end));
    if (is_whole)
        grant->holdings.length = before;
    hold(grant, vertex, !is_whole);
}

static double read_time(const JsonValue *execution, const char *key, ClusterError *error)
{
    const JsonValue *value = json_value_optional(execution, key, TOKEN_NUMBER, error);
    double seconds = value ? decimal_read(value->text) : 0;
    if (value && !(seconds >= 0 && seconds < (double)JSLM_MAX_COUNT))
        JSON_FAIL(error, value, "\"%s\" must be the seconds since 1970", key);
    return seconds;
}

static void read_grant(Grant *grant, const JsonValue *root, jslm_allocation **allocation,
                       jslm_rv1_options *times)
{
    ClusterError *error = grant->inventory.error;
    const JsonValue *execution;
    if (!json_value_expect(root, TOKEN_OBJECT, "Rv1", error) ||
        !(execution = json_value_required(root, "execution", TOKEN_OBJECT, error)) ||
        !rv1_check_version(root, error) || !rv1_read_execution(execution, &grant->inventory))
        return;
    times->starttime = read_time(execution, "starttime", error);
    times->expiration = read_time(execution, "expiration", error);
    if (inventory_host_count(&grant->inventory) == 0)
        JSON_FAIL(error, execution, "this R has no hosts");
    for (uint32_t i = 0; i < inventory_host_count(&grant->inventory) && cluster_ok(error); i++)
        hold_host(grant, inventory_host(&grant->inventory, i));
    jslm_error cause;
    if (cluster_ok(error))
        cluster_accepted(error,
                         jslm_allocation_make(grant->cluster, RECORDS(grant->holdings, jslm_holding),
                                              RECORD_COUNT(grant->holdings, jslm_holding), allocation,
                                              &cause),
                         &cause, execution->position);
}

jslm_status jslf_read_allocation(const jslm_cluster *cluster, const char *text, size_t size,
                                 const jslf_allocation_options *options, jslm_allocation **allocation,
                                 jslm_rv1_options *times, jslm_error *error)
{
    jslf_allocation_options chosen = options ? *options : (jslf_allocation_options){0};
    if (chosen.api > JSLM_API)
        return jslm_check_api(chosen.api, error);
    if ((unsigned)chosen.whole_hosts > JSLF_WHOLE_NEVER)
        return jslm_fail(error, JSLM_INVALID, "`whole_hosts` is of no known kind");
    ClusterError fault;
    Input input = {.rest = size ? text : "", .rest_size = size};
    Reader reader = {.document = {.error = &fault}};
    Grant grant = {cluster, {.error = &fault}, chosen.whole_hosts, {0}};
    jslm_rv1_options read = {0};
    if (input_open(&input, &fault) && json_stream_read(&input, read_token, &reader, &fault))
        read_grant(&grant, reader.document.root, allocation, &read);
    if (times && cluster_ok(&fault)) {
        times->starttime = read.starttime;
        times->expiration = read.expiration;
    }
    jslm_buffer_free(&grant.holdings);
    inventory_free(&grant.inventory);
    json_collector_free(&reader.document);
    input_close(&input);
    return cluster_error_export(&fault, error);
}
