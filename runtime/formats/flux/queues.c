/*
 * RFC 33's `queues` and `policy`. A queue's policy is the global one, then its parent's, then its own, each
 * overriding the last key by key. Its hosts are those that have its `requires`, or its parent's.
 */
#include "runtime/formats/flux/duration.h"
#include "runtime/formats/flux/parts.h"

/* Each term of a `requires` is tried on each host. */
#define MOST_TESTS (UINT64_C(1) << 28)

typedef struct {
    Inventory *inventory;
    ClusterError *error;
    FluxTrust trust;
    NameTable holders; /* for each property, an idset of the hosts' indexes */
    bool *is_member;   /* by host */
    uint64_t tests;
    const JsonValue *stopped; /* the names of the queues that are down, or NULL */
} Reader;

static bool is_listed(const char *key, const char *list)
{
    size_t length = strlen(key);
    for (; *list; list += strspn(list, ", ")) {
        size_t listed = strcspn(list, ",");
        if (listed == length && memcmp(list, key, length) == 0)
            return true;
        list += listed;
    }
    return false;
}

static void check_keys(const Reader *reader, const JsonValue *table, const char *keys)
{
    for (const JsonValue *member = json_value_first(table); member; member = member->next)
        if (reader->trust == FLUX_AS_WRITTEN && !is_listed(member->key, keys))
            JSON_FAIL(reader->error, member, "unknown key \"%.64s\"; the keys of \"%.64s\" are %s",
                      member->key, table->key, keys);
}

/* NULL if it is absent, as `outer` may be. */
static const JsonValue *table_in(const Reader *reader, const JsonValue *outer, const char *name,
                                 const char *keys)
{
    const JsonValue *table = json_value_optional(outer, name, TOKEN_OBJECT, reader->error);
    check_keys(reader, table, keys);
    return table;
}

/* ---- Policy ------------------------------------------------------------------------------------------- */

static void read_duration(const Reader *reader, const JsonValue *table, double *seconds)
{
    const JsonValue *duration = json_value_optional(table, "duration", TOKEN_STRING, reader->error);
    if (duration && flux_duration_is_infinite(duration->text))
        *seconds = 0;
    else if (duration && !flux_duration(duration->text, 1, seconds))
        JSON_FAIL(
            reader->error, duration,
            "\"%.64s\" is no duration; Flux takes one number and one of ms, s, m, h and d, as in \"1.5h\"",
            duration->text);
}

/* -1 lifts a limit. */
static void read_bounds(const Reader *reader, const JsonValue *min, const JsonValue *max, const char *key,
                        jslm_bounds *bounds)
{
    if (json_value_optional(min, key, TOKEN_NUMBER, reader->error)) {
        int64_t least = json_value_number(min, key, -1, INT32_MAX, reader->error);
        bounds->min = least < 0 ? 0 : (uint64_t)least;
    }
    if (json_value_optional(max, key, TOKEN_NUMBER, reader->error)) {
        int64_t most = json_value_number(max, key, -1, INT32_MAX, reader->error);
        bounds->has_max = most >= 0;
        bounds->max = most < 0 ? 0 : (uint64_t)most;
    }
}

/* Applies the `policy` of `owner`, which may be NULL. Returns the default queue that it names, if any. */
static const JsonValue *apply_policy(const Reader *reader, const JsonValue *owner, jslm_queue *queue)
{
    static const char counts[] = "nnodes, ncores, ngpus";
    const JsonValue *policy = table_in(reader, owner, "policy", "jobspec, limits, access, scheduler");
    const JsonValue *jobspec = table_in(reader, policy, "jobspec", "defaults");
    const JsonValue *defaults = table_in(reader, jobspec, "defaults", "system");
    const JsonValue *system = table_in(reader, defaults, "system", "duration, queue");
    const JsonValue *limits = table_in(reader, policy, "limits", "duration, job-size");
    const JsonValue *size = table_in(reader, limits, "job-size", "min, max");
    const JsonValue *min = table_in(reader, size, "min", counts),
                    *max = table_in(reader, size, "max", counts);
    read_duration(reader, system, &queue->default_duration);
    read_duration(reader, limits, &queue->max_duration);
    read_bounds(reader, min, max, "nnodes", &queue->nodes);
    read_bounds(reader, min, max, "ncores", &queue->cores);
    read_bounds(reader, min, max, "ngpus", &queue->gpus);
    return json_value_optional(system, "queue", TOKEN_STRING, reader->error);
}

static bool has_bounds(jslm_bounds bounds)
{
    return bounds.min > 0 || bounds.has_max;
}

static bool has_policy(const jslm_queue *queue)
{
    return queue->default_duration > 0 || queue->max_duration > 0 || has_bounds(queue->nodes) ||
           has_bounds(queue->cores) || has_bounds(queue->gpus);
}

/* Flux starts with a least over a most, and refuses every job. So such a queue gets no hosts. */
static void close_if_empty(jslm_queue *queue, jslm_bounds *bounds)
{
    if (bounds->has_max && bounds->min > bounds->max) {
        bounds->min = bounds->max;
        queue->hosts = "";
    }
}

/* ---- Hosts -------------------------------------------------------------------------------------------- */

static bool index_properties(Reader *reader)
{
    const Inventory *inventory = reader->inventory;
    const InventoryProperty *properties = RECORDS(inventory->properties, InventoryProperty);
    for (uint32_t i = 0; i < RECORD_COUNT(inventory->properties, InventoryProperty); i++) {
        jslm_idset *hosts = name_table_value(&reader->holders, properties[i].name, sizeof *hosts);
        if (!hosts || jslm_idset_add(hosts, properties[i].host, properties[i].host) != JSLM_OK)
            return cluster_fail_memory(reader->error);
    }
    reader->is_member = calloc(inventory_host_count(inventory) + 1, sizeof(bool));
    return reader->is_member || cluster_fail_memory(reader->error);
}

static bool keep_holders(Reader *reader, const JsonValue *term)
{
    uint32_t count = inventory_host_count(reader->inventory);
    if (!json_value_expect(term, TOKEN_STRING, NULL, reader->error))
        return false;
    bool is_negated = term->text[0] == '^';
    if (!inventory_check_property(reader->inventory, term->text + is_negated, term))
        return false;
    if ((reader->tests += count) > MOST_TESTS)
        return cluster_fail(reader->error, CLUSTER_TOO_LARGE, term->position,
                            "the queues require too many properties for %u hosts", count);
    uint32_t number = name_table_find(&reader->holders, term->text + is_negated);
    const jslm_idset *holders =
        number == JSLM_NONE ? NULL : RECORDS(reader->holders.values, jslm_idset) + number;
    for (uint32_t i = 0; i < count; i++)
        reader->is_member[i] &= (holders && jslm_idset_contains(holders, i)) != is_negated;
    return true;
}

/* `requires` may be NULL. */
static void add_queue(Reader *reader, jslm_queue queue, const JsonValue *requires, const JsonValue *place)
{
    queue.as_flux = true;
    for (const JsonValue *name = json_value_first(reader->stopped); name; name = name->next)
        queue.down |= name->kind == TOKEN_STRING && strcmp(name->text, queue.name) == 0;
    const JsonValue *first = json_value_first(requires);
    if (first)
        memset(reader->is_member, true, inventory_host_count(reader->inventory));
    for (const JsonValue *term = first; term; term = term->next)
        if (!keep_holders(reader, term))
            return;
    close_if_empty(&queue, &queue.nodes);
    close_if_empty(&queue, &queue.cores);
    close_if_empty(&queue, &queue.gpus);
    reader->inventory->assembly.position = place->position;
    if (first && !queue.hosts)
        inventory_assemble_queue(reader->inventory, queue, reader->is_member);
    else
        assembly_add_queue(&reader->inventory->assembly, queue);
}

/* ---- Queues ------------------------------------------------------------------------------------------- */

static const JsonValue *queue_named(const Reader *reader, const JsonValue *queues, const JsonValue *name)
{
    const JsonValue *found =
        name ? json_value_optional(queues, name->text, TOKEN_OBJECT, reader->error) : NULL;
    if (name && !found)
        JSON_FAIL(reader->error, name, "\"%s\" names \"%.64s\", which is not in \"queues\"", name->key,
                  name->text);
    return found;
}

static void read_queue(Reader *reader, const JsonValue *entry, jslm_queue queue)
{
    ClusterError *error = reader->error;
    if (!json_value_expect(entry, TOKEN_OBJECT, NULL, error))
        return;
    check_keys(reader, entry, "requires, policy, parent");
    const JsonValue *parent_name = json_value_optional(entry, "parent", TOKEN_STRING, error);
    const JsonValue *parent = queue_named(reader, entry->parent, parent_name);
    const JsonValue *requires = json_value_optional(entry, "requires", TOKEN_ARRAY, error);
    if (!*entry->key)
        JSON_FAIL(error, entry, "a queue's name cannot be empty");
    if (parent && requires)
        JSON_FAIL(error, requires, "a queue with a \"parent\" has its parent's hosts, and no \"requires\"");
    if (json_value_optional(parent, "parent", TOKEN_STRING, error))
        JSON_FAIL(error, parent_name, "%.64s has a parent itself, so it cannot be one", parent_name->text);
    apply_policy(reader, parent, &queue);
    const JsonValue *own_default = apply_policy(reader, entry, &queue);
    if (own_default)
        JSON_FAIL(error, own_default, "only the global policy may name the default queue");
    queue.name = entry->key;
    add_queue(reader, queue, parent ? json_value_optional(parent, "requires", TOKEN_ARRAY, error) : requires,
              entry);
}

bool flux_add_queues(Inventory *inventory, const JsonValue *root, FluxTrust trust)
{
    ClusterError *error = inventory->error;
    Reader reader = {.inventory = inventory, .error = error, .trust = trust};
    if (trust == FLUX_ACCEPTED)
        reader.stopped = json_value_optional(root, "stopped-queues", TOKEN_ARRAY, error);
    jslm_queue global = {.name = ""};
    const JsonValue *queues = json_value_optional(root, "queues", TOKEN_OBJECT, error);
    const JsonValue *usual = queue_named(&reader, queues, apply_policy(&reader, root, &global));
    const JsonValue *first = json_value_first(queues);
    if (first && index_properties(&reader)) {
        for (const JsonValue *entry = first; entry && cluster_ok(error); entry = entry->next) {
            global.is_default = entry == usual;
            read_queue(&reader, entry, global);
        }
    } else if (!first && root && (has_policy(&global) || json_value_first(reader.stopped))) {
        global.is_default = true;
        add_queue(&reader, global, NULL, root);
    }
    for (uint32_t i = 0; i < RECORD_COUNT(reader.holders.values, jslm_idset); i++)
        jslm_idset_free(RECORDS(reader.holders.values, jslm_idset) + i);
    name_table_free(&reader.holders);
    free(reader.is_member);
    return cluster_ok(error);
}
