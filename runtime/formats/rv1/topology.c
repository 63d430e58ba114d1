/*
 * RFC 49: each entry's "topo" becomes a tree of domains, which is then laid over each of its hosts. A
 * topology shows the whole machine even in a job's R, so a host gets only the cores and GPUs that R_lite
 * gives it.
 */
#include <math.h>

#include "runtime/formats/json/decimal.h"
#include "runtime/formats/rv1/parts.h"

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
    ClusterError *error;
    uint32_t root;
    /* Of the entry being read: */
    jslm_idset placed[KIND_COUNT];
    NameTable types; /* how many domains there are of each */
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

/* The lowest id of the set in first..last; -1 if there is none. */
static int64_t first_within(const jslm_idset *set, int64_t first, uint32_t last)
{
    size_t count = set && first <= last ? set->range_count : 0, at;
    BISECT(at, count, set->ranges[at].last < first);
    if (at == count || set->ranges[at].first > last)
        return -1;
    return set->ranges[at].first > first ? set->ranges[at].first : first;
}

/* ---- Reading "topo" ----------------------------------------------------------------------------------- */

/* Domains are numbered across their node in the order written, so that ids hold in any part of it. */
static Domain *add_domain(Topology *topology, Domain *parent, const char *type)
{
    int64_t *count = name_table_value(&topology->types, type, sizeof *count);
    Domain *domain = count ? malloc(sizeof *domain) : NULL;
    if (!domain) {
        cluster_fail_memory(topology->error);
        return NULL;
    }
    *domain = (Domain){.type = type, .id = (*count)++, .next = parent->first};
    topology->domain_count++;
    return parent->first = domain;
}

/* A fraction moves the amount to a finer unit: 1.5 TiB is 1536 GiB. An amount of 0 is no pool. */
static void add_pool(Topology *topology, Domain *parent, const char *type, const JsonValue *number,
                     const char *unit, const char *path)
{
    static const char *const ladders[][6] = {{"PiB", "TiB", "GiB", "MiB"}, {"PB", "TB", "GB", "MB"}};
    double amount = decimal_read(number->text);
    Domain *pool = amount == 0 ? NULL : add_domain(topology, parent, type);
    if (!pool)
        return;
    for (int ladder = 0; ladder < 2; ladder++)
        for (const char *const *step = ladders[ladder]; step[1] && amount != floor(amount); step++)
            if (strcmp(unit, *step) == 0) {
                amount = round(amount * (ladder == 0 ? 1024 : 1000) * 1e6) / 1e6;
                unit = step[1];
            }
    pool->unit = unit;
    pool->path = path;
    if (amount >= 1 && amount < 0x1p63)
        pool->size = (uint64_t)amount;
    else
        JSON_FAIL(topology->error, number, "\"%s\" must be from 1 %.32s up to 2^63, not %.32s", number->key,
                  unit, number->text);
}

static void read_storage(Topology *topology, Domain *parent, const JsonValue *storage)
{
    const JsonValue *path = json_value_required(storage, "path", TOKEN_STRING, topology->error);
    const JsonValue *capacity = json_value_required(storage, "capacity", TOKEN_NUMBER, topology->error);
    const JsonValue *unit = json_value_optional(storage, "unit", TOKEN_STRING, topology->error);
    if (path && capacity)
        add_pool(topology, parent, "storage", capacity, unit ? unit->text : "GiB", path->text);
}

static void read_ids(Topology *topology, Domain *domain, int kind, const JsonValue *object)
{
    const JsonValue *value = json_value_optional(object, kinds[kind].key, TOKEN_STRING, topology->error);
    jslm_idset *ids = &domain->ids[kind], *placed = &topology->placed[kind];
    *ids = json_value_idset(value, topology->error);
    for (size_t i = 0; value && i < ids->range_count; i++) {
        int64_t repeated = first_within(placed, ids->ranges[i].first, ids->ranges[i].last);
        if (repeated >= 0)
            JSON_FAIL(topology->error, value, "%s %u is in two domains of this topology", kinds[kind].type,
                      (unsigned)repeated);
        if (jslm_idset_add(placed, ids->ranges[i].first, ids->ranges[i].last) != JSLM_OK)
            cluster_fail_memory(topology->error);
    }
}

static void read_domain(Topology *topology, Domain *domain, const JsonValue *object);

static void read_list(Topology *topology, Domain *parent, const JsonValue *list)
{
    if (list->kind != TOKEN_ARRAY || !*list->key)
        JSON_FAIL(topology->error, list,
                  "\"%.64s\" in a topology must be \"cores\", \"gpus\", \"memory\" or an array", list->key);
    bool is_storage = strcmp(list->key, "storage") == 0;
    for (const JsonValue *item = list->first; item && cluster_ok(topology->error); item = item->next) {
        if (!json_value_expect(item, TOKEN_OBJECT, is_storage ? "storage" : "a domain", topology->error))
            return;
        if (is_storage)
            read_storage(topology, parent, item);
        else
            read_domain(topology, add_domain(topology, parent, list->key), item);
    }
}

/* `domain` is NULL if there was no memory for it. */
static void read_domain(Topology *topology, Domain *domain, const JsonValue *object)
{
    if (!domain)
        return;
    read_ids(topology, domain, CORES, object);
    read_ids(topology, domain, GPUS, object);
    const JsonValue *memory = json_value_optional(object, "memory", TOKEN_NUMBER, topology->error);
    if (memory)
        add_pool(topology, domain, "memory", memory, "GiB", NULL);
    for (const JsonValue *member = object->first; member; member = member->next)
        if (member != memory && member->kind != TOKEN_NULL && strcmp(member->key, kinds[CORES].key) != 0 &&
            strcmp(member->key, kinds[GPUS].key) != 0)
            read_list(topology, domain, member);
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

static void add_contents(Assembly *assembly, const Domain *domain, const InventoryHost *host, uint32_t vertex)
{
    for (const Domain *child = domain->first; child; child = child->next) {
        if (share_of(child, host) == HOST_HAS_NONE)
            continue;
        jslm_vertex made = {
            .type = child->type, .id = child->id, .rank = -1, .size = child->size, .unit = child->unit};
        uint32_t inner = assembly_add(assembly, vertex, made);
        if (child->path)
            assembly_set_attribute(assembly, inner, "path", child->path);
        add_contents(assembly, child, host, inner);
    }
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        const jslm_idset *held = inventory_ids(host, kinds[kind].type), *ids = &domain->ids[kind];
        for (size_t i = 0; i < ids->range_count; i++)
            for (int64_t id = ids->ranges[i].first; (id = first_within(held, id, ids->ranges[i].last)) >= 0;
                 id++)
                assembly_add_plain(assembly, vertex, kinds[kind].type, id);
    }
}

static const jslm_idset *placed_ids(const Topology *topology, const char *type)
{
    for (int kind = 0; kind < KIND_COUNT; kind++)
        if (strcmp(type, kinds[kind].type) == 0)
            return &topology->placed[kind];
    return NULL;
}

/* What R_lite has and the topology does not mention lies directly in the node. */
static void add_host(Topology *topology, const Domain *top, InventoryHost *host)
{
    inventory_assemble_node(topology->inventory, host, topology->root);
    add_contents(&topology->inventory->assembly, top, host, host->vertex);
    for (const InventoryHolding *holding = host->holdings; holding; holding = holding->next)
        inventory_assemble_ids(topology->inventory, host, holding, placed_ids(topology, holding->type));
}

static void add_hosts(Topology *topology, const Domain *top, const JsonValue *ranks, jslm_id_range range)
{
    Inventory *inventory = topology->inventory;
    uint32_t first = inventory_from_rank(inventory, range.first), end = first;
    while (end < inventory_host_count(inventory) && inventory_host(inventory, end)->rank <= range.last)
        end++;
    inventory_announce(inventory, (end - first) * topology->domain_count, ranks);
    for (uint32_t i = first; i < end && cluster_ok(topology->error); i++) {
        InventoryHost *host = inventory_host(inventory, i);
        if (host->left_out)
            continue;
        if (host->vertex == JSLM_NONE)
            add_host(topology, top, host);
        else
            JSON_FAIL(topology->error, ranks, "duplicate rank %u: an earlier topology has it", host->rank);
    }
}

static void read_entry(Topology topology, const JsonValue *entry)
{
    ClusterError *error = topology.error;
    if (!json_value_expect(entry, TOKEN_OBJECT, "an entry of \"children\"", error))
        return;
    const JsonValue *ranks = json_value_required(entry, "ranks", TOKEN_STRING, error);
    const JsonValue *topo = json_value_required(entry, "topo", TOKEN_OBJECT, error);
    Domain above = {0}, *top = topo ? add_domain(&topology, &above, "node") : NULL;
    topology.domain_count = 0;
    jslm_idset set = json_value_idset(ranks, error);
    read_domain(&topology, top, topo);
    for (size_t i = 0; top && i < set.range_count; i++)
        add_hosts(&topology, top, ranks, set.ranges[i]);
    jslm_idset_free(&set);
    free_domains(top);
    for (int kind = 0; kind < KIND_COUNT; kind++)
        jslm_idset_free(&topology.placed[kind]);
    name_table_free(&topology.types);
}

void rv1_assemble_topology(const JsonValue *children, Inventory *inventory, uint32_t root)
{
    Topology blank = {.inventory = inventory, .error = inventory->error, .root = root};
    for (const JsonValue *entry = json_value_first(children); entry; entry = entry->next)
        read_entry(blank, entry);
}
