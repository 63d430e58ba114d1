/* Keeping an inventory of hosts, and making vertices of it. */
#include "runtime/formats/model/inventory.h"

uint32_t inventory_from_rank(const Inventory *inventory, uint32_t rank)
{
    uint32_t at;
    BISECT(at, inventory_host_count(inventory), inventory_host(inventory, at)->rank < rank);
    return at;
}

jslm_idset *inventory_ids(const InventoryHost *host, const char *type)
{
    for (InventoryHolding *holding = host->holdings; holding; holding = holding->next)
        if (strcmp(holding->type, type) == 0)
            return &holding->ids;
    return NULL;
}

bool inventory_announce(Inventory *inventory, uint64_t count, const JsonValue *value)
{
    inventory->announced += count;
    return (inventory->announced < JSLM_MAX_MEMBERS && cluster_ok(inventory->error)) ||
           cluster_fail(inventory->error, CLUSTER_TOO_LARGE, value->position,
                        "this takes the cluster over the limit of %u vertices and properties",
                        JSLM_MAX_MEMBERS);
}

bool inventory_add_host(Inventory *inventory, uint32_t rank, jslm_position position)
{
    InventoryHost host = {.rank = rank, .vertex = JSLM_NONE, .position = position};
    return cluster_append(inventory->error, &inventory->hosts, &host, sizeof host);
}

bool inventory_give(Inventory *inventory, InventoryHost *host, const char *type, const jslm_idset *ids)
{
    jslm_idset *held = inventory_ids(host, type);
    if (!held && ids->range_count > 0) {
        InventoryHolding *holding = malloc(sizeof *holding);
        if (!holding)
            return cluster_fail_memory(inventory->error);
        *holding = (InventoryHolding){.type = type, .next = host->holdings};
        host->holdings = holding;
        held = &holding->ids;
    }
    for (size_t i = 0; i < ids->range_count; i++)
        if (jslm_idset_add(held, ids->ranges[i].first, ids->ranges[i].last) != JSLM_OK)
            return cluster_fail_memory(inventory->error);
    return true;
}

bool inventory_check_property(Inventory *inventory, const char *name, const JsonValue *place)
{
    return is_property_name(name) ||
           JSON_FAIL(inventory->error, place,
                     "\"%.64s\" cannot be a property: it must not be empty or hold any of %s", name,
                     NOT_IN_PROPERTIES);
}

bool inventory_add_property(Inventory *inventory, uint32_t host, const char *name)
{
    return cluster_append(inventory->error, &inventory->properties, &(InventoryProperty){host, name},
                          sizeof(InventoryProperty));
}

/* ---- Assembling --------------------------------------------------------------------------------------- */

void inventory_assemble_node(Inventory *inventory, InventoryHost *host, uint32_t parent)
{
    jslm_vertex node = {
        .type = "node", .name = name_table_name(&inventory->names, host->name), .id = -1, .rank = host->rank};
    inventory->assembly.position = host->position;
    host->vertex = assembly_add(&inventory->assembly, parent, node);
}

void inventory_assemble_ids(Inventory *inventory, const InventoryHost *host, const InventoryHolding *holding,
                            const jslm_idset *placed)
{
    for (size_t i = 0; i < holding->ids.range_count; i++)
        for (int64_t id = holding->ids.ranges[i].first; id <= holding->ids.ranges[i].last; id++)
            if (!placed || !jslm_idset_contains(placed, (uint32_t)id))
                assembly_add_plain(&inventory->assembly, host->vertex, holding->type, id);
}

void inventory_assemble_holdings(Inventory *inventory, const InventoryHost *host)
{
    for (const InventoryHolding *holding = host->holdings; holding; holding = holding->next)
        inventory_assemble_ids(inventory, host, holding, NULL);
}

void inventory_assemble_rest(Inventory *inventory, uint32_t parent)
{
    for (uint32_t i = 0; i < inventory_host_count(inventory) && cluster_ok(inventory->error); i++) {
        InventoryHost *host = inventory_host(inventory, i);
        if (host->vertex == JSLM_NONE && !host->left_out) {
            inventory_assemble_node(inventory, host, parent);
            inventory_assemble_holdings(inventory, host);
        }
    }
    const InventoryProperty *properties = RECORDS(inventory->properties, InventoryProperty);
    for (uint32_t i = 0; i < RECORD_COUNT(inventory->properties, InventoryProperty); i++) {
        const InventoryHost *host = inventory_host(inventory, properties[i].host);
        if (!host->left_out)
            assembly_set_attribute(&inventory->assembly, host->vertex, properties[i].name, NULL);
    }
}

void inventory_assemble_queue(Inventory *inventory, jslm_queue queue, const bool *is_member)
{
    NameTable seen = {0};
    jslm_buffer names = {0}, hostlist = {0}, idset = {0};
    jslm_idset ranks = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < inventory_host_count(inventory); i++) {
        const InventoryHost *host = inventory_host(inventory, i);
        if (!is_member[i] || host->left_out)
            continue;
        const char *name = name_table_name(&inventory->names, host->name);
        uint32_t next = seen.count, number = name_table_add(&seen, name);
        ok = number != JSLM_NONE && (number != next || RECORD_ADD(names, name)) &&
             jslm_idset_add(&ranks, host->rank, host->rank) == JSLM_OK;
    }
    ok = ok && jslm_hostlist_format(RECORDS(names, const char *), seen.count, &hostlist) == JSLM_OK &&
         jslm_idset_format(&ranks, &idset) == JSLM_OK;
    queue.hosts = hostlist.length ? hostlist.data : "";
    /* The brokers of a test instance share one name. */
    queue.ranks =
        idset.length && inventory->names.count < inventory_host_count(inventory) ? idset.data : NULL;
    if (ok || cluster_fail_memory(inventory->error))
        assembly_add_queue(&inventory->assembly, queue);
    name_table_free(&seen);
    jslm_buffer_free(&names);
    jslm_buffer_free(&hostlist);
    jslm_buffer_free(&idset);
    jslm_idset_free(&ranks);
}

void inventory_free(Inventory *inventory)
{
    assembly_close(&inventory->assembly);
    for (uint32_t i = 0; i < inventory_host_count(inventory); i++)
        for (InventoryHolding *holding = inventory_host(inventory, i)->holdings, *next; holding;
             holding = next) {
            next = holding->next;
            jslm_idset_free(&holding->ids);
            free(holding);
        }
    jslm_buffer_free(&inventory->hosts);
    jslm_buffer_free(&inventory->properties);
    name_table_free(&inventory->names);
}
