/* The parts of an Rv1 document. Each function returns false after filling in the inventory's error. */
#ifndef JSL_FORMATS_RV1_PARTS_H
#define JSL_FORMATS_RV1_PARTS_H

#include "runtime/formats/inventory.h"

bool rv1_read_execution(const JsonValue *execution, Inventory *inventory);

/* Assembles the hosts that RFC 49's `children` describe. */
bool rv1_assemble_topology(const JsonValue *children, Inventory *inventory, Assembly *assembly,
                           uint32_t root);

/*
 * Assembles a copy of RFC 40's graph that has the inventory's hosts, by their names and ranks there. `*root`
 * is where hosts that the graph lacks belong; JSLM_NONE is the top.
 */
bool rv1_assemble_graph(const jslm_cluster *graph, Inventory *inventory, Assembly *assembly, uint32_t *root);

#endif
