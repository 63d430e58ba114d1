/*
 * RFC 49: each entry's "topo" becomes a tree of domains, which is then laid over each of its hosts. A
 * topology shows the whole machine even in a job's R, so a host gets only the cores and GPUs that R_lite
 * gives it.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/formats/bisect.h"
#include "runtime/formats/decimal.h"
#include "runtime/formats/error.h"
#include "runtime/formats/rv1_parts.h"

enum { CORES, GPUS, KIND_COUNT };

static const struct {
    const char *key, *type;
} kinds[KIND_COUNT] = {{"cores", "core"}, {"gpus", "gpu"}};

/* A locality domain or, with a size, a pool in one. */
typedef struct Domain {
    const char *type, *unit, *path;
    uint64_t size;
    int64_t id;
    jslm_idset ids[KIND_COUNT];
    struct Domain *first, *next;
} Domain;

typedef struct {
    Inventory *inventory;
    Assembly *assembly;
    ClusterError *error;
    uint32_t root;
    /* Of the entry being read: */
    jslm_idset placed[KIND_COUNT];
    NameTable types;
    jslm_buffer type_counts; /* an int64_t for each */
    uint64_t domain_count;
} Topology;

static void free_domains(Domain *domain)
{
    for (Domain *next; domain; domain = next) {
        next = domain->next;
        free_domains(domain->first);
        for (int kind = 0; kind < KIND_COUNT; kind++)
            jslm_idset_free(&domain->ids[kind]);
        free(domain);
    }
}

/* The index of the first range that ends at or after the id. */
static size_t first_range_from(const jslm_idset *set, uint32_t id)
{
    size_t at;
    BISECT(at, set->range_count, set->ranges[at].last < id);
    return at;
}

/* The lowest id of the set in first..last; -1 if there is none. */
static int64_t first_within(const jslm_idset *set, int64_t first, uint32_t last)
{
    size_t index = set && first <= last ? first_range_from(set, (uint32_t)first) : SIZE_MAX;
    if (!set || index >= set->range_count || set->ranges[index].first > last)
        return -1;
    return set->ranges[index].first > first ? set->ranges[index].first : first;
}

/* ---- Reading "topo" ----------------------------------------------------------------------------------- */

/* Domains are numbered across their node in the order written, so that ids hold in any part of it. */
static Domain *add_domain(Topology *topology, Domain *parent, const char *type)
{
    uint32_t next = topology->types.count, index = name_table_add(&topology->types, type);
    bool counted = index != JSLM_NONE &&
                   (index != next ||
                    jslm_buffer_append(&topology->type_counts, &(int64_t){0}, sizeof(int64_t)) == JSLM_OK);
    Domain *domain = counted ? malloc(sizeof *domain) : NULL;
    if (!domain) {
        cluster_fail_memory(topology->error);
        return NULL;
    }
    *domain =
        (Domain){.type = type, .id = ((int64_t *)topology->type_counts.data)[index]++, .next = parent->first};
    topology->domain_count++;
    return parent->first = domain;
}

/* A fraction moves the amount to a finer unit: 1.5 TiB is 1536 GiB. */
static bool read_amount(Topology *topology, const JsonValue *number, const char *unit, Domain *pool)
{
    static const char *const ladders[][6] = {{"PiB", "TiB", "GiB", "MiB"}, {"PB", "TB", "GB", "MB"}};
    double amount = decimal_read(number->text);
    for (int ladder = 0; ladder < 2; ladder++)
        for (const char *const *step = ladders[ladder]; step[1] && amount != floor(amount); step++)
            if (strcmp(unit, *step) == 0) {
                amount = round(amount * (ladder == 0 ? 1024 : 1000) * 1e6) / 1e6;
                unit = step[1];
            }
    if (!(amount >= 1 && amount < 0x1p63))
        return json_value_fail(number, topology->error, "\"%s\" must be from 1 %.32s up to 2^63, not %.32s",
                               number->key, unit, number->text);
    pool->size = (uint64_t)amount;
    pool->unit = unit;
    return true;
}

static bool add_pool(Topology *topology, Domain *parent, const char *type, const JsonValue *number,
                     const char *unit, const char *path)
{
    if (decimal_read(number->text) == 0)
        return true;
    Domain *pool = add_domain(topology, parent, type);
    if (pool)
        pool->path = path;
    return pool && read_amount(topology, number, unit, pool);
}

static bool read_storage(Topology *topology, Domain *parent, const JsonValue *storage)
{
    ClusterError *error = topology->error;
    const JsonValue *path = json_value_required(storage, "path", TOKEN_STRING, error), *unit;
    const JsonValue *capacity = path ? json_value_required(storage, "capacity", TOKEN_NUMBER, error) : NULL;
    return capacity && json_value_optional(storage, "unit", TOKEN_STRING, &unit, error) &&
           add_pool(topology, parent, "storage", capacity, unit ? unit->text : "GiB", path->text);
}

static bool read_ids(Topology *topology, Domain *domain, int kind, const JsonValue *object)
{
    const JsonValue *value;
    jslm_idset *ids = &domain->ids[kind], *placed = &topology->placed[kind];
    if (!json_value_optional(object, kinds[kind].key, TOKEN_STRING, &value, topology->error) ||
        (value && !json_value_idset(value, ids, topology->error)))
        return false;
    for (size_t i = 0; value && i < ids->range_count; i++) {
        int64_t repeated = first_within(placed, ids->ranges[i].first, ids->ranges[i].last);
        if (repeated >= 0)
            return json_value_fail(value, topology->error, "%s %u is in two domains of this topology",
                                   kinds[kind].type, (unsigned)repeated);
        if (jslm_idset_add(placed, ids->ranges[i].first, ids->ranges[i].last) != JSLM_OK)
            return cluster_fail_memory(topology->error);
    }
    return true;
}

static bool read_domain(Topology *topology, Domain *domain, const JsonValue *object);

static bool read_list(Topology *topology, Domain *parent, const JsonValue *list)
{
    if (list->kind != TOKEN_ARRAY || !*list->key)
        return json_value_fail(list, topology->error,
                               "\"%.64s\" in a topology must be \"cores\", \"gpus\", \"memory\" or an array",
                               list->key);
    bool is_storage = strcmp(list->key, "storage") == 0;
    for (const JsonValue *item = list->first; item; item = item->next) {
        if (!json_value_expect(item, TOKEN_OBJECT, is_storage ? "storage" : "a domain", topology->error))
            return false;
        Domain *domain = is_storage ? NULL : add_domain(topology, parent, list->key);
        if (is_storage ? !read_storage(topology, parent, item)
                       : !domain || !read_domain(topology, domain, item))
            return false;
    }
    return true;
}

static bool read_domain(Topology *topology, Domain *domain, const JsonValue *object)
{
    const JsonValue *memory;
    if (!read_ids(topology, domain, CORES, object) || !read_ids(topology, domain, GPUS, object) ||
        !json_value_optional(object, "memory", TOKEN_NUMBER, &memory, topology->error) ||
        (memory && !add_pool(topology, domain, "memory", memory, "GiB", NULL)))
        return false;
    for (const JsonValue *member = object->first; member; member = member->next) {
        bool done = member == memory || member->kind == TOKEN_NULL ||
                    strcmp(member->key, kinds[CORES].key) == 0 || strcmp(member->key, kinds[GPUS].key) == 0;
        if (!done && !read_list(topology, domain, member))
            return false;
    }
    return true;
}

/* ---- Laying it over a host ---------------------------------------------------------------------------- */

typedef enum { LISTS_NONE, HOST_HAS_NONE, HOST_HAS_SOME } Share;

/* Of the cores and GPUs at or beneath a domain. */
static Share share_of(const Domain *domain, const InventoryHost *host)
{
    Share share = LISTS_NONE;
    for (int kind = 0; kind < KIND_COUNT; kind++)
        for (size_t i = 0; i < domain->ids[kind].range_count; i++) {
            jslm_id_range range = domain->ids[kind].ranges[i];
            if (first_within(inventory_ids(host, kinds[kind].type), range.first, range.last) >= 0)
                return HOST_HAS_SOME;
            share = HOST_HAS_NONE;
        }
    for (const Domain *child = domain->first; child && share != HOST_HAS_SOME; child = child->next) {
        Share beneath = share_of(child, host);
        share = beneath > share ? beneath : share;
    }
    return share;
}

static bool add_held_ids(Assembly *assembly, const Domain *domain, int kind, const InventoryHost *host,
                         uint32_t vertex)
{
    const jslm_idset *held = inventory_ids(host, kinds[kind].type);
    for (size_t i = 0; i < domain->ids[kind].range_count; i++) {
        jslm_id_range range = domain->ids[kind].ranges[i];
        for (int64_t id = range.first; (id = first_within(held, id, range.last)) >= 0; id++)
            if (assembly_add_plain(assembly, vertex, kinds[kind].type, id) == JSLM_NONE)
                return false;
    }
    return true;
}

static bool add_contents(Assembly *assembly, const Domain *domain, const InventoryHost *host, uint32_t vertex)
{
    for (const Domain *child = domain->first; child; child = child->next) {
        if (share_of(child, host) == HOST_HAS_NONE)
            continue;
        jslm_vertex made = {
            .type = child->type, .id = child->id, .rank = -1, .size = child->size, .unit = child->unit};
        uint32_t inner = assembly_add(assembly, vertex, made);
        if (inner == JSLM_NONE ||
            (child->path && !assembly_set_attribute(assembly, inner, "path", child->path)) ||
            !add_contents(assembly, child, host, inner))
            return false;
    }
    return add_held_ids(assembly, domain, CORES, host, vertex) &&
           add_held_ids(assembly, domain, GPUS, host, vertex);
}

/* What R_lite has and the topology does not mention lies directly in the node. */
static bool add_unplaced(Topology *topology, const InventoryHolding *holding, uint32_t node)
{
    const jslm_idset *placed = &(jslm_idset){0};
    for (int kind = 0; kind < KIND_COUNT; kind++)
        if (strcmp(holding->type, kinds[kind].type) == 0)
            placed = &topology->placed[kind];
    for (size_t i = 0; i < holding->ids.range_count; i++)
        for (int64_t id = holding->ids.ranges[i].first; id <= holding->ids.ranges[i].last; id++)
            if (!jslm_idset_contains(placed, (uint32_t)id) &&
                assembly_add_plain(topology->assembly, node, holding->type, id) == JSLM_NONE)
                return false;
    return true;
}

static bool add_host(Topology *topology, const Domain *top, InventoryHost *host, const JsonValue *ranks)
{
    if (host->vertex != JSLM_NONE)
        return json_value_fail(ranks, topology->error, "duplicate rank %u: an earlier topology has it",
                               host->rank);
    if (!inventory_assemble_node(topology->inventory, host, topology->assembly, topology->root) ||
        !add_contents(topology->assembly, top, host, host->vertex))
        return false;
    for (const InventoryHolding *holding = host->holdings; holding; holding = holding->next)
        if (!add_unplaced(topology, holding, host->vertex))
            return false;
    return true;
}

static bool add_hosts(Topology *topology, const Domain *top, const JsonValue *ranks, jslm_id_range range)
{
    Inventory *inventory = topology->inventory;
    uint32_t first = inventory_from_rank(inventory, range.first), end = first;
    while (end < inventory_host_count(inventory) && inventory_host(inventory, end)->rank <= range.last)
        end++;
    if (!inventory_announce(inventory, (end - first) * topology->domain_count, ranks))
        return false;
    for (uint32_t i = first; i < end; i++)
        if (!add_host(topology, top, inventory_host(inventory, i), ranks))
            return false;
    return true;
}

static bool read_entry(Topology topology, const JsonValue *entry)
{
    ClusterError *error = topology.error;
    if (!json_value_expect(entry, TOKEN_OBJECT, "an entry of \"children\"", error))
        return false;
    const JsonValue *ranks = json_value_required(entry, "ranks", TOKEN_STRING, error);
    const JsonValue *topo = ranks ? json_value_required(entry, "topo", TOKEN_OBJECT, error) : NULL;
    Domain above = {0}, *top = topo ? add_domain(&topology, &above, "node") : NULL;
    topology.domain_count = 0;
    jslm_idset set = {0};
    bool ok = top && json_value_idset(ranks, &set, error) && read_domain(&topology, top, topo);
    for (size_t i = 0; ok && i < set.range_count; i++)
        ok = add_hosts(&topology, top, ranks, set.ranges[i]);
    jslm_idset_free(&set);
    free_domains(top);
    for (int kind = 0; kind < KIND_COUNT; kind++)
        jslm_idset_free(&topology.placed[kind]);
    name_table_free(&topology.types);
    jslm_buffer_free(&topology.type_counts);
    return ok;
}

bool rv1_assemble_topology(const JsonValue *children, Inventory *inventory, Assembly *assembly, uint32_t root)
{
    for (const JsonValue *entry = children->first; entry; entry = entry->next)
        if (!read_entry(
                (Topology){
                    .inventory = inventory, .assembly = assembly, .error = inventory->error, .root = root},
                entry))
            return false;
    return true;
}
