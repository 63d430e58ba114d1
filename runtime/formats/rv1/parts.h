/* The parts of an Rv1 document. Each function leaves any fault in the inventory's error. */
#ifndef JSL_FORMATS_RV1_PARTS_H
#define JSL_FORMATS_RV1_PARTS_H

#include "runtime/formats/model/inventory.h"

bool rv1_check_version(const JsonValue *root, ClusterError *error);
bool rv1_read_execution(const JsonValue *execution, Inventory *inventory);

/* Assembles the hosts that RFC 49's `children` describe. */
void rv1_assemble_topology(const JsonValue *children, Inventory *inventory, uint32_t root);

/* Assembles a copy of RFC 40's graph that has the inventory's hosts, by their names and ranks there. */
void rv1_assemble_graph(const jslm_cluster *graph, Inventory *inventory);

#endif
