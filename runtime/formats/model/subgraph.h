/* Some or all of a cluster's vertices and of its edges outside containment: what a graph writer writes. */
#ifndef JSL_FORMATS_MODEL_SUBGRAPH_H
#define JSL_FORMATS_MODEL_SUBGRAPH_H

#include "runtime/formats/model/records.h"

typedef struct {
    uint32_t vertex;
    bool exclusive;
    uint64_t amount; /* drawn from a pool, in the finest unit of its type; 0 stands for the whole vertex */
} SubgraphVertex;

typedef struct {
    const jslm_cluster *cluster;
    jslm_buffer vertices; /* of SubgraphVertex, ascending */
    jslm_buffer edges;    /* of jslm_edge */
    bool failed;          /* memory ran out; free it all the same */
} Subgraph;

Subgraph subgraph_of_cluster(const jslm_cluster *cluster);
/* What the job holds or draws on, and every vertex that contains some of that. */
Subgraph subgraph_of_allocation(const jslm_cluster *cluster, const jslm_allocation *allocation);
void subgraph_free(Subgraph *subgraph);

#endif
