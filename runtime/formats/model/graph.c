/* Turns a file's vertex ids into the builder's numbers, and the builder's refusals into places in the file.
 */
#include "runtime/formats/model/graph.h"

#include "runtime/formats/error.h"
#include "runtime/formats/model/cycle.h"
#include "runtime/formats/model/records.h"

typedef struct {
    jslm_position position;
    uint32_t parent; /* JSLM_NONE until an edge gives one */
    bool needs_parent;
} VertexRecord;

static VertexRecord *record_of(const Graph *graph, uint32_t vertex)
{
    return (VertexRecord *)graph->vertices.data + vertex;
}

static bool fail_at_vertex(Graph *graph, uint32_t vertex, const jslm_error *cause)
{
    ClusterStatus status = cluster_status_of(cause->status);
    if (vertex >= graph->ids.count)
        return cluster_fail(graph->error, status, graph->queues, "%s", cause->message);
    return cluster_fail(graph->error, status, record_of(graph, vertex)->position, "vertex \"%.64s\": %s",
                        name_table_name(&graph->ids, vertex), cause->message);
}

bool graph_open(Graph *graph, ClusterError *error)
{
    *graph = (Graph){.builder = jslm_builder_new(), .error = error};
    return graph->builder || cluster_fail_memory(error);
}

bool graph_add_vertex(Graph *graph, const char *id, const jslm_vertex *vertex, bool needs_parent,
                      jslm_position position)
{
    uint32_t next = graph->ids.count, number = name_table_add(&graph->ids, id);
    if (number == JSLM_NONE)
        return cluster_fail_memory(graph->error);
    if (number != next) {
        jslm_position first = record_of(graph, number)->position;
        return cluster_fail(graph->error, CLUSTER_INVALID, position,
                            "duplicate vertex id \"%.64s\"; the first is at line %u, column %u", id,
                            first.line, first.column);
    }
    VertexRecord record = {.position = position, .parent = JSLM_NONE, .needs_parent = needs_parent};
    jslm_error cause;
    return cluster_append(graph->error, &graph->vertices, &record, sizeof record) &&
           (jslm_builder_add_vertex(graph->builder, vertex, NULL, &cause) == JSLM_OK ||
            fail_at_vertex(graph, number, &cause));
}

bool graph_set_attribute(Graph *graph, const char *key, const char *value)
{
    uint32_t vertex = graph->ids.count - 1;
    jslm_error cause;
    return jslm_builder_set_attribute(graph->builder, vertex, key, value, &cause) == JSLM_OK ||
           fail_at_vertex(graph, vertex, &cause);
}

/* ---- Edges -------------------------------------------------------------------------------------------- */

static bool build_edge(Graph *graph, const GraphEdge *edge, uint32_t from, uint32_t to)
{
    jslm_error cause;
    return jslm_builder_add_edge(graph->builder, edge->subsystem, from, to, &cause) == JSLM_OK ||
           cluster_fail(graph->error, cluster_status_of(cause.status), edge->position,
                        "edge from \"%.48s\" to \"%.48s\": %s", edge->from, edge->to, cause.message);
}

static bool contain(Graph *graph, const GraphEdge *edge, uint32_t from, uint32_t to)
{
    uint32_t *parent = &record_of(graph, to)->parent;
    if (from == to)
        return cluster_fail(graph->error, CLUSTER_INVALID, edge->position,
                            "vertex \"%.64s\" contains itself, which is a cycle", edge->to);
    if (*parent == from)
        return true;
    if (*parent != JSLM_NONE)
        return cluster_fail(graph->error, CLUSTER_INVALID, edge->position,
                            "vertex \"%.64s\" has two parents in containment, \"%.64s\" and \"%.64s\"",
                            edge->to, name_table_name(&graph->ids, *parent), edge->from);
    *parent = from;
    return build_edge(graph, edge, from, to);
}

static bool link_once(Graph *graph, const GraphEdge *edge, uint32_t from, uint32_t to)
{
    char *key;
    if (asprintf(&key, "%u %u %s", from, to, edge->subsystem) < 0)
        return cluster_fail_memory(graph->error);
    uint32_t next = graph->links.count, number = name_table_add(&graph->links, key);
    free(key);
    Arc arc = {.key = {name_table_add(&graph->subsystems, edge->subsystem), from, to},
               .position = edge->position};
    if (number == JSLM_NONE || arc.key[ARC_SUBSYSTEM] == JSLM_NONE)
        return cluster_fail_memory(graph->error);
    return number != next || (cluster_append(graph->error, &graph->arcs, &arc, sizeof arc) &&
                              build_edge(graph, edge, from, to));
}

static bool connect_vertices(Graph *graph, const GraphEdge *edge)
{
    uint32_t from = name_table_find(&graph->ids, edge->from), to = name_table_find(&graph->ids, edge->to);
    if (from == JSLM_NONE || to == JSLM_NONE)
        return cluster_fail(graph->error, CLUSTER_INVALID, edge->position,
                            "dangling edge from \"%.64s\" to \"%.64s\": no vertex has the id \"%.64s\"",
                            edge->from, edge->to, from == JSLM_NONE ? edge->from : edge->to);
    if (strcmp(edge->subsystem, CONTAINMENT) == 0)
        return contain(graph, edge, from, to);
    return link_once(graph, edge, from, to);
}

/* A waiting edge is its position and then its three strings. */
static bool keep_waiting(Graph *graph, const GraphEdge *edge)
{
    jslm_buffer *waiting = &graph->waiting;
    return cluster_append(graph->error, waiting, &edge->position, sizeof edge->position) &&
           cluster_append(graph->error, waiting, edge->subsystem, strlen(edge->subsystem) + 1) &&
           cluster_append(graph->error, waiting, edge->from, strlen(edge->from) + 1) &&
           cluster_append(graph->error, waiting, edge->to, strlen(edge->to) + 1);
}

static void connect_waiting(Graph *graph)
{
    for (size_t at = 0; at < graph->waiting.length && cluster_ok(graph->error);) {
        GraphEdge edge;
        memcpy(&edge.position, graph->waiting.data + at, sizeof edge.position);
        edge.subsystem = graph->waiting.data + at + sizeof edge.position;
        edge.from = edge.subsystem + strlen(edge.subsystem) + 1;
        edge.to = edge.from + strlen(edge.from) + 1;
        at = (size_t)(edge.to - graph->waiting.data) + strlen(edge.to) + 1;
        connect_vertices(graph, &edge);
    }
    jslm_buffer_free(&graph->waiting);
}

bool graph_add_edge(Graph *graph, const GraphEdge *edge)
{
    if (graph->edge_count++ == JSLM_MAX_MEMBERS)
        return cluster_fail(graph->error, CLUSTER_TOO_LARGE, edge->position,
                            "the cluster has more edges than the limit of %u", JSLM_MAX_MEMBERS);
    return graph->ids.count == 0 ? keep_waiting(graph, edge) : connect_vertices(graph, edge);
}

/* ---- Finishing ---------------------------------------------------------------------------------------- */

/* An orphan would become a root, and its cores would silently belong to no node. */
static void check_parents(Graph *graph)
{
    for (uint32_t vertex = 0; vertex < graph->ids.count; vertex++) {
        const VertexRecord *record = record_of(graph, vertex);
        if (record->needs_parent && record->parent == JSLM_NONE)
            cluster_fail(graph->error, CLUSTER_INVALID, record->position,
                         "vertex \"%.64s\" has a parent in its path, but no containment edge leads to it",
                         name_table_name(&graph->ids, vertex));
    }
}

static void check_cycles(Graph *graph)
{
    const Arc *closing = cycle_find(&graph->arcs);
    if (closing)
        cluster_fail(graph->error, CLUSTER_INVALID, closing->position,
                     "the subsystem %.64s has a cycle: vertex \"%.64s\" supplies itself",
                     name_table_name(&graph->subsystems, closing->key[ARC_SUBSYSTEM]),
                     name_table_name(&graph->ids, closing->key[ARC_TO]));
}

bool graph_add_queue(Graph *graph, const jslm_queue *queue, jslm_position position)
{
    jslm_error cause;
    graph->queues = graph->queues.line ? graph->queues : position;
    return cluster_accepted(graph->error, jslm_builder_add_queue(graph->builder, queue, &cause), &cause,
                            position);
}

jslm_cluster *graph_finish(Graph *graph)
{
    connect_waiting(graph);
    check_parents(graph);
    check_cycles(graph);
    jslm_cluster *cluster = NULL;
    jslm_error cause;
    if (cluster_ok(graph->error) && jslm_builder_finish(graph->builder, &cluster, &cause) != JSLM_OK)
        fail_at_vertex(graph, cause.vertex, &cause);
    return cluster;
}

void graph_close(Graph *graph)
{
    jslm_builder_free(graph->builder);
    name_table_free(&graph->ids);
    name_table_free(&graph->links);
    name_table_free(&graph->subsystems);
    jslm_buffer_free(&graph->arcs);
    jslm_buffer_free(&graph->vertices);
    jslm_buffer_free(&graph->waiting);
}
