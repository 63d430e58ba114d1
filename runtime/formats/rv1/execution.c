/* Reads the "execution" key of Rv1: R_lite gives the ranks, and nodelist their names in ascending order. */
#include <inttypes.h>

#include "runtime/formats/rv1/parts.h"

enum { MAX_CHILD_TYPES = 256 };

/* ---- R_lite ------------------------------------------------------------------------------------------- */

static uint64_t count_ids(const JsonValue *value, ClusterError *error)
{
    jslm_idset ids = json_value_idset(value, error);
    uint64_t count = jslm_idset_count(&ids);
    jslm_idset_free(&ids);
    return count;
}

/* Checks the entry and counts what it holds, without expanding it. */
static bool announce_entry(Inventory *inventory, const JsonValue *entry)
{
    ClusterError *error = inventory->error;
    if (!json_value_expect(entry, TOKEN_OBJECT, "an entry of R_lite", error))
        return false;
    const JsonValue *rank = json_value_required(entry, "rank", TOKEN_STRING, error);
    const JsonValue *children = json_value_required(entry, "children", TOKEN_OBJECT, error);
    uint64_t hosts = count_ids(rank, error), each = 1, types = 0;
    for (const JsonValue *child = json_value_first(children); child; child = child->next) {
        if (types++ == MAX_CHILD_TYPES)
            return cluster_fail(error, CLUSTER_TOO_LARGE, child->position,
                                "\"children\" has more types than the limit of %d", MAX_CHILD_TYPES);
        if (!*child->key)
            return JSON_FAIL(error, child, "a type in \"children\" has no name");
        json_value_optional(children, child->key, TOKEN_STRING, error); /* to refuse a repeated key */
        each += count_ids(child, error);
    }
    return inventory_announce(inventory, hosts * each, entry);
}

static bool add_entry(Inventory *inventory, const JsonValue *entry)
{
    ClusterError *error = inventory->error;
    const JsonValue *rank = json_value_required(entry, "rank", TOKEN_STRING, error);
    const JsonValue *children = json_value_required(entry, "children", TOKEN_OBJECT, error);
    uint32_t first = inventory_host_count(inventory);
    jslm_idset ranks = json_value_idset(rank, error);
    for (size_t i = 0; i < ranks.range_count; i++)
        for (uint64_t next = ranks.ranges[i].first; next <= ranks.ranges[i].last; next++)
            inventory_add_host(inventory, (uint32_t)next, rank->position);
    jslm_idset_free(&ranks);
    for (const JsonValue *child = json_value_first(children); child; child = child->next) {
        jslm_idset ids = json_value_idset(child, error);
        for (uint32_t i = first; ids.range_count > 0 && i < inventory_host_count(inventory); i++)
            inventory_give(inventory, inventory_host(inventory, i), child->key, &ids);
        jslm_idset_free(&ids);
    }
    return cluster_ok(error);
}

static int by_rank_and_place(const void *left, const void *right)
{
    const InventoryHost *a = left, *b = right;
    return compare_keys((uint32_t[]){a->rank, a->position.line, a->position.column},
                        (uint32_t[]){b->rank, b->position.line, b->position.column}, 3);
}

static bool sort_hosts(Inventory *inventory)
{
    RECORDS_SORT(inventory->hosts, InventoryHost, by_rank_and_place);
    const InventoryHost *hosts = RECORDS(inventory->hosts, InventoryHost);
    for (uint32_t i = 1; i < inventory_host_count(inventory); i++)
        if (hosts[i].rank == hosts[i - 1].rank)
            return cluster_fail(inventory->error, CLUSTER_INVALID, hosts[i].position,
                                "duplicate rank %u in R_lite; the first is at line %u, column %u",
                                hosts[i].rank, hosts[i - 1].position.line, hosts[i - 1].position.column);
    return true;
}

static bool read_r_lite(Inventory *inventory, const JsonValue *r_lite)
{
    for (const JsonValue *entry = r_lite->first; entry; entry = entry->next)
        if (!announce_entry(inventory, entry))
            return false;
    for (const JsonValue *entry = r_lite->first; entry; entry = entry->next)
        if (!add_entry(inventory, entry))
            return false;
    return sort_hosts(inventory);
}

/* ---- nodelist ----------------------------------------------------------------------------------------- */

typedef struct {
    Inventory *inventory;
    uint32_t next;
} Naming;

static jslm_status name_next_host(void *context, const char *name)
{
    Naming *naming = context;
    uint32_t number = name_table_add(&naming->inventory->names, name);
    inventory_host(naming->inventory, naming->next++)->name = number;
    return number == JSLM_NONE ? JSLM_NO_MEMORY : JSLM_OK;
}

static bool read_nodelist(Inventory *inventory, const JsonValue *nodelist)
{
    uint64_t total = 0;
    for (const JsonValue *hostlist = nodelist->first; hostlist; hostlist = hostlist->next)
        total += json_value_count_hosts(hostlist, inventory->error);
    uint32_t ranks = inventory_host_count(inventory);
    if (total != ranks || !cluster_ok(inventory->error))
        return JSON_FAIL(inventory->error, nodelist,
                         "\"nodelist\" names %" PRIu64 " host%s, but R_lite has %u rank%s", total,
                         total == 1 ? "" : "s", ranks, ranks == 1 ? "" : "s");
    Naming naming = {inventory, 0};
    for (const JsonValue *hostlist = nodelist->first; hostlist; hostlist = hostlist->next)
        if (jslm_hostlist_each(hostlist->text, name_next_host, &naming, NULL) != JSLM_OK)
            return cluster_fail_memory(inventory->error);
    return true;
}

/* ---- properties --------------------------------------------------------------------------------------- */

static void add_property(Inventory *inventory, const JsonValue *property, jslm_id_range ranks)
{
    uint32_t host = inventory_from_rank(inventory, ranks.first);
    for (uint64_t rank = ranks.first; rank <= ranks.last && cluster_ok(inventory->error); rank++, host++) {
        if (host < inventory_host_count(inventory) && inventory_host(inventory, host)->rank == rank)
            inventory_add_property(inventory, host, property->key);
        else
            JSON_FAIL(inventory->error, property,
                      "the property \"%.64s\" is on rank %" PRIu64 ", which is not in R_lite", property->key,
                      rank);
    }
}

static void read_property(Inventory *inventory, const JsonValue *property)
{
    jslm_idset ranks = json_value_idset(property, inventory->error);
    inventory_check_property(inventory, property->key, property);
    inventory_announce(inventory, jslm_idset_count(&ranks), property);
    for (size_t i = 0; i < ranks.range_count; i++)
        add_property(inventory, property, ranks.ranges[i]);
    jslm_idset_free(&ranks);
}

bool rv1_read_execution(const JsonValue *execution, Inventory *inventory)
{
    ClusterError *error = inventory->error;
    const JsonValue *r_lite = json_value_required(execution, "R_lite", TOKEN_ARRAY, error);
    const JsonValue *nodelist = json_value_required(execution, "nodelist", TOKEN_ARRAY, error);
    const JsonValue *properties = json_value_optional(execution, "properties", TOKEN_OBJECT, error);
    if (!cluster_ok(error) || !read_r_lite(inventory, r_lite) || !read_nodelist(inventory, nodelist))
        return false;
    for (const JsonValue *property = json_value_first(properties); property; property = property->next)
        read_property(inventory, property);
    return cluster_ok(error);
}
