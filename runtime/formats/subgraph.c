/* An allocation's vertices are listed as they come, repeats and all, then sorted and merged. */
#include "runtime/formats/subgraph.h"

#include <stdlib.h>
#include <string.h>

static bool add_vertex(Subgraph *subgraph, SubgraphVertex vertex)
{
    return jslm_buffer_append(&subgraph->vertices, &vertex, sizeof vertex) == JSLM_OK;
}

static bool add_edge(Subgraph *subgraph, jslm_edge edge)
{
    return jslm_buffer_append(&subgraph->edges, &edge, sizeof edge) == JSLM_OK;
}

bool subgraph_of_cluster(Subgraph *subgraph)
{
    for (uint32_t vertex = 0; vertex < jslm_cluster_vertex_count(subgraph->cluster); vertex++)
        if (!add_vertex(subgraph, (SubgraphVertex){.vertex = vertex}))
            return false;
    jslm_edge edge;
    for (uint32_t i = 0; jslm_cluster_edge(subgraph->cluster, i, &edge); i++)
        if (!add_edge(subgraph, edge))
            return false;
    return true;
}

/* ---- An allocation's vertices ------------------------------------------------------------------------- */

static bool add_with_ancestors(Subgraph *subgraph, SubgraphVertex vertex)
{
    jslm_vertex_info info;
    for (; jslm_cluster_vertex(subgraph->cluster, vertex.vertex, &info);
         vertex = (SubgraphVertex){.vertex = info.parent})
        if (!add_vertex(subgraph, vertex))
            return false;
    return true;
}

static bool add_grant(Subgraph *subgraph, const jslm_grant *grant)
{
    jslm_vertex_info info;
    if (grant->slot || !jslm_cluster_vertex(subgraph->cluster, grant->vertex, &info))
        return true;
    bool drawn = info.pool && !grant->exclusive;
    for (uint32_t inside = grant->vertex + 1; grant->exclusive && inside < info.end; inside++)
        if (!add_vertex(subgraph, (SubgraphVertex){.vertex = inside, .exclusive = true}))
            return false;
    return add_with_ancestors(
        subgraph, (SubgraphVertex){grant->vertex, grant->exclusive || drawn, drawn ? grant->amount : 0});
}

static bool add_holdings(Subgraph *subgraph, const jslm_allocation *allocation)
{
    jslm_grant grant;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(allocation, &cursor, &grant);)
        if (!add_grant(subgraph, &grant))
            return false;
    jslm_debit debit;
    for (jslm_cursor cursor = {0}; jslm_allocation_next_debit(allocation, &cursor, &debit);)
        if (!add_with_ancestors(subgraph, (SubgraphVertex){debit.pool, true, debit.amount}) ||
            !add_with_ancestors(subgraph, (SubgraphVertex){.vertex = debit.owner}))
            return false;
    jslm_link link;
    for (jslm_cursor cursor = {0}; jslm_allocation_next_link(allocation, &cursor, &link);)
        if (!add_with_ancestors(subgraph, (SubgraphVertex){.vertex = link.from}) ||
            !add_with_ancestors(subgraph, (SubgraphVertex){.vertex = link.to}))
            return false;
    return true;
}

static int compare(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

static int by_vertex(const void *left, const void *right)
{
    return compare(((const SubgraphVertex *)left)->vertex, ((const SubgraphVertex *)right)->vertex);
}

static bool is_held_whole(const SubgraphVertex *vertex)
{
    return vertex->exclusive && vertex->amount == 0;
}

static void merge_vertices(Subgraph *subgraph)
{
    SubgraphVertex *vertices = (SubgraphVertex *)subgraph->vertices.data;
    size_t count = subgraph_vertex_count(subgraph), last = 0;
    qsort(vertices, count, sizeof *vertices, by_vertex);
    for (size_t i = 1; i < count; i++) {
        if (vertices[i].vertex != vertices[last].vertex) {
            vertices[++last] = vertices[i];
            continue;
        }
        bool whole = is_held_whole(&vertices[last]) || is_held_whole(&vertices[i]);
        vertices[last].amount = whole ? 0 : vertices[last].amount + vertices[i].amount;
        vertices[last].exclusive |= vertices[i].exclusive;
    }
    subgraph->vertices.length = (last + 1) * sizeof *vertices;
}

/* ---- An allocation's edges ---------------------------------------------------------------------------- */

static bool has_vertex(const Subgraph *subgraph, uint32_t vertex)
{
    return bsearch(&(SubgraphVertex){.vertex = vertex}, subgraph->vertices.data,
                   subgraph_vertex_count(subgraph), sizeof(SubgraphVertex), by_vertex);
}

static int by_ends(const void *left, const void *right)
{
    const jslm_edge *a = left, *b = right;
    if (a->from != b->from)
        return compare(a->from, b->from);
    return a->to != b->to ? compare(a->to, b->to) : strcmp(a->subsystem, b->subsystem);
}

static void merge_edges(Subgraph *subgraph)
{
    jslm_edge *edges = (jslm_edge *)subgraph->edges.data;
    size_t count = subgraph_edge_count(subgraph), last = 0;
    if (count == 0)
        return;
    qsort(edges, count, sizeof *edges, by_ends);
    for (size_t i = 1; i < count; i++)
        if (by_ends(&edges[last], &edges[i]) != 0)
            edges[++last] = edges[i];
    subgraph->edges.length = (last + 1) * sizeof *edges;
}

/* The cluster's own edges among the vertices, and those links of the job that pass over others. */
static bool add_edges(Subgraph *subgraph, const jslm_allocation *allocation)
{
    jslm_edge edge;
    for (uint32_t i = 0; jslm_cluster_edge(subgraph->cluster, i, &edge); i++)
        if (has_vertex(subgraph, edge.from) && has_vertex(subgraph, edge.to) && !add_edge(subgraph, edge))
            return false;
    merge_edges(subgraph);
    size_t own = subgraph_edge_count(subgraph);
    jslm_link link;
    for (jslm_cursor cursor = {0}; jslm_allocation_next_link(allocation, &cursor, &link);) {
        jslm_edge reverse = {link.subsystem, link.to, link.from};
        bool known = own && bsearch(&reverse, subgraph->edges.data, own, sizeof reverse, by_ends);
        if (!known && !add_edge(subgraph, (jslm_edge){link.subsystem, link.from, link.to}))
            return false;
    }
    merge_edges(subgraph);
    return true;
}

bool subgraph_of_allocation(Subgraph *subgraph, const jslm_allocation *allocation)
{
    if (!add_holdings(subgraph, allocation))
        return false;
    if (subgraph_vertex_count(subgraph) == 0)
        return true;
    merge_vertices(subgraph);
    return add_edges(subgraph, allocation);
}

void subgraph_free(Subgraph *subgraph)
{
    jslm_buffer_free(&subgraph->vertices);
    jslm_buffer_free(&subgraph->edges);
}
