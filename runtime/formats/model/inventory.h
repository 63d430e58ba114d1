/* Hosts as Flux's core knows them, from R or its configuration: a name, a rank, ids by type, and properties.
 */
#ifndef JSL_FORMATS_MODEL_INVENTORY_H
#define JSL_FORMATS_MODEL_INVENTORY_H

#include "runtime/formats/json/value.h"
#include "runtime/formats/model/assembly.h"
#include "runtime/formats/model/name_table.h"
#include "runtime/formats/model/records.h"
#include "runtime/util/property.h"

typedef struct InventoryHolding {
    const char *type;
    jslm_idset ids;
    struct InventoryHolding *next;
} InventoryHolding;

typedef struct {
    uint32_t rank;
    uint32_t name;   /* its number in the inventory's names */
    uint32_t vertex; /* JSLM_NONE until it is assembled */
    bool left_out;
    jslm_position position;
    InventoryHolding *holdings;
} InventoryHost;

typedef struct {
    uint32_t host; /* its index */
    const char *name;
} InventoryProperty;

/* Start from {.error = ...}. It borrows the names of types and properties. */
typedef struct {
    ClusterError *error;
    jslm_buffer hosts; /* of InventoryHost, in order of rank */
    NameTable names;
    jslm_buffer properties; /* of InventoryProperty */
    uint64_t announced;
    Assembly assembly; /* open it before assembling */
} Inventory;

static inline uint32_t inventory_host_count(const Inventory *inventory)
{
    return RECORD_COUNT(inventory->hosts, InventoryHost);
}

static inline InventoryHost *inventory_host(const Inventory *inventory, uint32_t index)
{
    return (InventoryHost *)inventory->hosts.data + index;
}

/* The index of the first host with this rank or a higher one. */
uint32_t inventory_from_rank(const Inventory *inventory, uint32_t rank);
/* NULL if the host has none of the type. */
jslm_idset *inventory_ids(const InventoryHost *host, const char *type);

/* Those that follow leave any fault in the error. */

/* Counts what `value` is about to add against the limit, before any of it is made. False after any fault. */
bool inventory_announce(Inventory *inventory, uint64_t count, const JsonValue *value);
bool inventory_add_host(Inventory *inventory, uint32_t rank, jslm_position position);
/* Adds to what the host has of the type. */
bool inventory_give(Inventory *inventory, InventoryHost *host, const char *type, const jslm_idset *ids);
bool inventory_check_property(Inventory *inventory, const char *name, const JsonValue *place);
bool inventory_add_property(Inventory *inventory, uint32_t host, const char *name);

/* Adds a node for the host, with nothing in it. */
void inventory_assemble_node(Inventory *inventory, InventoryHost *host, uint32_t parent);
/* Adds to the host's node those ids of a holding that are not among `placed`, which may be NULL. */
void inventory_assemble_ids(Inventory *inventory, const InventoryHost *host, const InventoryHolding *holding,
                            const jslm_idset *placed);
void inventory_assemble_holdings(Inventory *inventory, const InventoryHost *host);
/* Adds every host that has no vertex yet, then the properties of all. */
void inventory_assemble_rest(Inventory *inventory, uint32_t parent);
/* Adds the queue, on the hosts whose flag is set. */
void inventory_assemble_queue(Inventory *inventory, jslm_queue queue, const bool *is_member);
void inventory_free(Inventory *inventory);

#endif
