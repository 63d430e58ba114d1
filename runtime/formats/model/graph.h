/*
 * Makes a cluster of vertices that a file names by ids of its own, and of edges between those ids, which come
 * all before or all after them. It remembers where each vertex was written, so that a fault found only at the
 * end has a place.
 */
#ifndef JSL_FORMATS_MODEL_GRAPH_H
#define JSL_FORMATS_MODEL_GRAPH_H

#include "runtime/formats/cluster.h"
#include "runtime/formats/model/name_table.h"

#define CONTAINMENT "containment"

typedef struct {
    const char *subsystem, *from, *to;
    jslm_position position;
} GraphEdge;

typedef struct {
    jslm_builder *builder;
    ClusterError *error;
    NameTable ids;        /* numbered as the builder numbers the vertices */
    jslm_buffer vertices; /* a VertexRecord for each */
    NameTable links;      /* the edges outside containment, so that a repeated one counts once */
    NameTable subsystems;
    jslm_buffer arcs;    /* the same edges, to look for cycles in */
    jslm_buffer waiting; /* edges that came before their vertices */
    uint32_t edge_count;
    jslm_position queues; /* of the first, to blame for a host that one names and the graph lacks */
} Graph;

/* Each returns false or NULL after filling in the error. Close the graph either way. */
bool graph_open(Graph *graph, ClusterError *error);
/* With `needs_parent`, it is an error if no containment edge leads to the vertex. */
bool graph_add_vertex(Graph *graph, const char *id, const jslm_vertex *vertex, bool needs_parent,
                      jslm_position position);
/* Of the vertex added last. */
bool graph_set_attribute(Graph *graph, const char *key, const char *value);
bool graph_add_edge(Graph *graph, const GraphEdge *edge);
bool graph_add_queue(Graph *graph, const jslm_queue *queue, jslm_position position);
jslm_cluster *graph_finish(Graph *graph);
void graph_close(Graph *graph);

#endif
