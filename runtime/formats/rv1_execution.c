/* Reads the "execution" key of Rv1: R_lite gives the ranks, and nodelist their names in ascending order. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/formats/error.h"
#include "runtime/formats/rv1_parts.h"

enum { MAX_CHILD_TYPES = 256 };

/* ---- R_lite ------------------------------------------------------------------------------------------- */

/* Of the hosts from `first` on, which the entry has just added. */
static bool give_children(Inventory *inventory, uint32_t first, const JsonValue *child)
{
    jslm_idset ids;
    bool ok = json_value_idset(child, &ids, inventory->error);
    for (uint32_t i = first; ok && ids.range_count > 0 && i < inventory_host_count(inventory); i++)
        ok = inventory_give(inventory, inventory_host(inventory, i), child->key, &ids);
    jslm_idset_free(&ids);
    return ok;
}

static bool add_ranks(Inventory *inventory, const JsonValue *rank)
{
    jslm_idset ranks;
    bool ok = json_value_idset(rank, &ranks, inventory->error);
    for (size_t i = 0; ok && i < ranks.range_count; i++)
        for (uint64_t next = ranks.ranges[i].first; ok && next <= ranks.ranges[i].last; next++)
            ok = inventory_add_host(inventory, (uint32_t)next, rank->position);
    jslm_idset_free(&ranks);
    return ok;
}

static bool count_ids(const JsonValue *value, uint64_t *total, ClusterError *error)
{
    jslm_idset ids;
    if (!json_value_idset(value, &ids, error))
        return false;
    *total += jslm_idset_count(&ids);
    jslm_idset_free(&ids);
    return true;
}

static bool check_child(const JsonValue *children, const JsonValue *child, int index, ClusterError *error)
{
    if (index == MAX_CHILD_TYPES)
        return cluster_fail(error, CLUSTER_TOO_LARGE, child->position,
                            "\"children\" has more types than the limit of %d", MAX_CHILD_TYPES);
    if (!*child->key)
        return json_value_fail(child, error, "a type in \"children\" has no name");
    const JsonValue *only;
    return json_value_optional(children, child->key, TOKEN_STRING, &only, error);
}

/* Checks the entry and counts what it holds, without expanding it. */
static bool announce_entry(Inventory *inventory, const JsonValue *entry)
{
    ClusterError *error = inventory->error;
    if (!json_value_expect(entry, TOKEN_OBJECT, "an entry of R_lite", error))
        return false;
    const JsonValue *rank = json_value_required(entry, "rank", TOKEN_STRING, error);
    const JsonValue *children = rank ? json_value_required(entry, "children", TOKEN_OBJECT, error) : NULL;
    uint64_t hosts = 0, each = 1;
    if (!children || !count_ids(rank, &hosts, error))
        return false;
    int index = 0;
    for (const JsonValue *child = children->first; child; child = child->next)
        if (!check_child(children, child, index++, error) || !count_ids(child, &each, error))
            return false;
    return inventory_announce(inventory, hosts * each, entry);
}

static bool add_entry(Inventory *inventory, const JsonValue *entry)
{
    uint32_t first = inventory_host_count(inventory);
    if (!add_ranks(inventory, json_value_required(entry, "rank", TOKEN_STRING, inventory->error)))
        return false;
    const JsonValue *children = json_value_required(entry, "children", TOKEN_OBJECT, inventory->error);
    for (const JsonValue *child = children->first; child; child = child->next)
        if (!give_children(inventory, first, child))
            return false;
    return true;
}

static int by_rank_and_place(const void *left, const void *right)
{
    const InventoryHost *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->position.line != b->position.line)
        return a->position.line < b->position.line ? -1 : 1;
    return (a->position.column > b->position.column) - (a->position.column < b->position.column);
}

static bool sort_hosts(Inventory *inventory)
{
    InventoryHost *hosts = inventory_host(inventory, 0);
    qsort(hosts, inventory_host_count(inventory), sizeof *hosts, by_rank_and_place);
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
    return inventory_host_count(inventory) == 0 || sort_hosts(inventory);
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
    for (const JsonValue *hostlist = nodelist->first; hostlist; hostlist = hostlist->next) {
        size_t count;
        if (!json_value_count_hosts(hostlist, &count, inventory->error))
            return false;
        total += count;
    }
    uint32_t ranks = inventory_host_count(inventory);
    if (total != ranks)
        return json_value_fail(nodelist, inventory->error,
                               "\"nodelist\" names %" PRIu64 " host%s, but R_lite has %u rank%s", total,
                               total == 1 ? "" : "s", ranks, ranks == 1 ? "" : "s");
    Naming naming = {inventory, 0};
    for (const JsonValue *hostlist = nodelist->first; hostlist; hostlist = hostlist->next)
        if (jslm_hostlist_each(hostlist->text, name_next_host, &naming, NULL) != JSLM_OK)
            return cluster_fail_memory(inventory->error);
    return true;
}

/* ---- properties --------------------------------------------------------------------------------------- */

static bool add_property(Inventory *inventory, const JsonValue *property, jslm_id_range ranks)
{
    uint32_t host = inventory_from_rank(inventory, ranks.first);
    for (uint64_t rank = ranks.first; rank <= ranks.last; rank++, host++) {
        if (host == inventory_host_count(inventory) || inventory_host(inventory, host)->rank != rank)
            return json_value_fail(property, inventory->error,
                                   "the property \"%.64s\" is on rank %" PRIu64 ", which is not in R_lite",
                                   property->key, rank);
        if (!inventory_add_property(inventory, host, property->key))
            return false;
    }
    return true;
}

static bool read_property(Inventory *inventory, const JsonValue *property)
{
    jslm_idset ranks;
    bool ok = json_value_idset(property, &ranks, inventory->error) &&
              inventory_check_property(inventory, property->key, property) &&
              inventory_announce(inventory, jslm_idset_count(&ranks), property);
    for (size_t i = 0; ok && i < ranks.range_count; i++)
        ok = add_property(inventory, property, ranks.ranges[i]);
    jslm_idset_free(&ranks);
    return ok;
}

bool rv1_read_execution(const JsonValue *execution, Inventory *inventory)
{
    ClusterError *error = inventory->error;
    const JsonValue *r_lite = json_value_required(execution, "R_lite", TOKEN_ARRAY, error);
    const JsonValue *nodelist =
        r_lite ? json_value_required(execution, "nodelist", TOKEN_ARRAY, error) : NULL;
    const JsonValue *properties;
    if (!nodelist || !json_value_optional(execution, "properties", TOKEN_OBJECT, &properties, error) ||
        !read_r_lite(inventory, r_lite) || !read_nodelist(inventory, nodelist))
        return false;
    for (const JsonValue *property = properties ? properties->first : NULL; property;
         property = property->next)
        if (!read_property(inventory, property))
            return false;
    return true;
}
