/* The parts of an Rv1 document. Each function leaves any fault in the inventory's error. */
#ifndef JSL_FORMATS_RV1_PARTS_H
#define JSL_FORMATS_RV1_PARTS_H

#include "runtime/formats/jgf/jgf.h"
#include "runtime/formats/model/inventory.h"

typedef struct {
    JsonCollector document; /* all but the graph */
    const JsonValue *execution;
    Inventory inventory;       /* the hosts of "execution" */
    const JsonValue *topology; /* RFC 49's "children", or NULL */
    JgfReader *jgf;            /* NULL unless there is a graph */
    unsigned graph_depth;      /* objects and arrays that are open in the graph */
} Rv1Reader;

/* Reads the document, and assembles nothing. Close the reader either way. */
bool rv1_read_parts(Input *input, Rv1Reader *reader, ClusterError *error);
/* The graph as it was written, once. NULL after a fault. */
jslm_cluster *rv1_take_graph(Rv1Reader *reader);
void rv1_close(Rv1Reader *reader);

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
