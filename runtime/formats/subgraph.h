/* Some or all of a cluster's vertices and of its edges outside containment: what a graph writer writes. */
#ifndef JSL_FORMATS_SUBGRAPH_H
#define JSL_FORMATS_SUBGRAPH_H

#include "jslmatch.h"

typedef struct {
    uint32_t vertex;
    bool exclusive;
    uint64_t amount; /* drawn from a pool, in the finest unit of its type; 0 stands for the whole vertex */
} SubgraphVertex;

/* Start from {.cluster = ...}, and free it whether or not filling it succeeds. */
typedef struct {
    const jslm_cluster *cluster;
    jslm_buffer vertices; /* of SubgraphVertex, ascending */
    jslm_buffer edges;    /* of jslm_edge */
} Subgraph;

/* Each returns false when out of memory. */
bool subgraph_of_cluster(Subgraph *subgraph);
/* What the job holds or draws on, and every vertex that contains some of that. */
bool subgraph_of_allocation(Subgraph *subgraph, const jslm_allocation *allocation);
void subgraph_free(Subgraph *subgraph);

static inline size_t subgraph_vertex_count(const Subgraph *subgraph)
{
    return subgraph->vertices.length / sizeof(SubgraphVertex);
}

static inline size_t subgraph_edge_count(const Subgraph *subgraph)
{
    return subgraph->edges.length / sizeof(jslm_edge);
}

#endif
