/* Keeping an inventory of hosts, and making vertices of it. */
#include "runtime/formats/inventory.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/formats/bisect.h"
#include "runtime/formats/error.h"
#include "runtime/formats/rv1.h"

typedef struct {
    uint32_t host;
    const char *name;
} Property;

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
    return inventory->announced < JSLM_MAX_MEMBERS ||
           cluster_fail(inventory->error, CLUSTER_TOO_LARGE, value->position,
                        "this takes the cluster over the limit of %u vertices and properties",
                        JSLM_MAX_MEMBERS);
}

bool inventory_add_host(Inventory *inventory, uint32_t rank, jslm_position position)
{
    InventoryHost host = {.rank = rank, .vertex = JSLM_NONE, .position = position};
    return jslm_buffer_append(&inventory->hosts, &host, sizeof host) == JSLM_OK ||
           cluster_fail_memory(inventory->error);
}

static jslm_idset *add_holding(InventoryHost *host, const char *type)
{
    InventoryHolding *holding = malloc(sizeof *holding);
    if (!holding)
        return NULL;
    *holding = (InventoryHolding){.type = type, .next = host->holdings};
    host->holdings = holding;
    return &holding->ids;
}

bool inventory_give(Inventory *inventory, InventoryHost *host, const char *type, const jslm_idset *ids)
{
    jslm_idset *held = inventory_ids(host, type);
    for (size_t i = 0; i < ids->range_count; i++) {
        held = held ? held : add_holding(host, type);
        if (!held || jslm_idset_add(held, ids->ranges[i].first, ids->ranges[i].last) != JSLM_OK)
            return cluster_fail_memory(inventory->error);
    }
    return true;
}

bool inventory_check_property(Inventory *inventory, const char *name, const JsonValue *place)
{
    return rv1_is_property_name(name) ||
           json_value_fail(place, inventory->error,
                           "\"%.64s\" cannot be a property: it must not be empty or hold any of %s", name,
                           RV1_NOT_IN_PROPERTIES);
}

bool inventory_add_property(Inventory *inventory, uint32_t host, const char *name)
{
    return jslm_buffer_append(&inventory->properties, &(Property){host, name}, sizeof(Property)) == JSLM_OK ||
           cluster_fail_memory(inventory->error);
}

/* ---- Assembling --------------------------------------------------------------------------------------- */

bool inventory_assemble_node(const Inventory *inventory, InventoryHost *host, Assembly *assembly,
                             uint32_t parent)
{
    jslm_vertex node = {
        .type = "node", .name = name_table_name(&inventory->names, host->name), .id = -1, .rank = host->rank};
    assembly->position = host->position;
    host->vertex = assembly_add(assembly, parent, node);
    return host->vertex != JSLM_NONE;
}

bool inventory_assemble_holdings(const InventoryHost *host, Assembly *assembly)
{
    for (const InventoryHolding *holding = host->holdings; holding; holding = holding->next)
        if (!assembly_add_ids(assembly, host->vertex, holding->type, &holding->ids))
            return false;
    return true;
}

bool inventory_assemble_rest(const Inventory *inventory, Assembly *assembly, uint32_t parent)
{
    for (uint32_t i = 0; i < inventory_host_count(inventory); i++) {
        InventoryHost *host = inventory_host(inventory, i);
        if (host->vertex == JSLM_NONE && !host->left_out &&
            !(inventory_assemble_node(inventory, host, assembly, parent) &&
              inventory_assemble_holdings(host, assembly)))
            return false;
    }
    const Property *properties = (const Property *)inventory->properties.data;
    for (size_t i = 0; i < inventory->properties.length / sizeof *properties; i++) {
        const InventoryHost *host = inventory_host(inventory, properties[i].host);
        if (!host->left_out && !assembly_set_attribute(assembly, host->vertex, properties[i].name, NULL))
            return false;
    }
    return true;
}

void inventory_free(Inventory *inventory)
{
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
