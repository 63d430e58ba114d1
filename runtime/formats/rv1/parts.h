/* The parts of an Rv1 document. Each function leaves any fault in the inventory's error. */
#ifndef JSL_FORMATS_RV1_PARTS_H
#define JSL_FORMATS_RV1_PARTS_H

#include "runtime/formats/model/inventory.h"

bool rv1_check_version(const JsonValue *root, ClusterError *error);
bool rv1_read_execution(const JsonValue *execution, Inventory *inventory);

/* Assembles the hosts that RFC 49's `children` describe. */
void rv1_assemble_topology(const JsonValue *children, Inventory *inventory, uint32_t root);

/* Assembles a copy of RFC 40's graph that has the inventory's hosts, by their names and ranks there. */
void rv1_assemble_graph(const jslm_cluster *graph, Inventory *inventory, bool with_queues);

/* What another source says of an R's hosts. It gives the queues, so any in the graph are passed over. */
typedef struct {
    bool (*before_assembly)(Inventory *inventory, const void *context);
    bool (*after_assembly)(Inventory *inventory, const void *context);
    const void *context;
} Rv1Amendment;

jslm_cluster *rv1_read_amended(Input *input, const Rv1Amendment *amendment, ClusterError *error);

#endif
