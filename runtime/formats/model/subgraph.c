/* An allocation's vertices are listed as they come, repeats and all, then sorted and merged. */
#include "runtime/formats/model/subgraph.h"

static void add_vertex(Subgraph *subgraph, SubgraphVertex vertex)
{
    subgraph->failed |= !RECORD_ADD(subgraph->vertices, vertex);
}

static void add_edge(Subgraph *subgraph, jslm_edge edge)
{
    subgraph->failed |= !RECORD_ADD(subgraph->edges, edge);
}

Subgraph subgraph_of_cluster(const jslm_cluster *cluster)
{
    Subgraph subgraph = {.cluster = cluster};
    for (uint32_t vertex = 0; vertex < jslm_cluster_vertex_count(cluster); vertex++)
        add_vertex(&subgraph, (SubgraphVertex){.vertex = vertex});
    jslm_edge edge;
    for (uint32_t i = 0; jslm_cluster_edge(cluster, i, &edge); i++)
        add_edge(&subgraph, edge);
    return subgraph;
}

/* ---- An allocation's vertices ------------------------------------------------------------------------- */

static void add_with_ancestors(Subgraph *subgraph, SubgraphVertex vertex)
{
    jslm_vertex_info info;
    for (; jslm_cluster_vertex(subgraph->cluster, vertex.vertex, &info);
         vertex = (SubgraphVertex){.vertex = info.parent})
        add_vertex(subgraph, vertex);
}

static void add_grant(Subgraph *subgraph, const jslm_grant *grant)
{
    jslm_vertex_info info;
    if (grant->slot || !jslm_cluster_vertex(subgraph->cluster, grant->vertex, &info))
        return;
    bool drawn = info.pool && !grant->exclusive;
    for (uint32_t inside = grant->vertex + 1; grant->exclusive && inside < info.end; inside++)
        add_vertex(subgraph, (SubgraphVertex){.vertex = inside, .exclusive = true});
    add_with_ancestors(subgraph,
                       (SubgraphVertex){grant->vertex, grant->exclusive || drawn, drawn ? grant->amount : 0});
}

static void add_holdings(Subgraph *subgraph, const jslm_allocation *allocation)
{
    jslm_grant grant;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(allocation, &cursor, &grant);)
        add_grant(subgraph, &grant);
    jslm_debit debit;
    for (jslm_cursor cursor = {0}; jslm_allocation_next_debit(allocation, &cursor, &debit);) {
        add_with_ancestors(subgraph, (SubgraphVertex){debit.pool, true, debit.amount});
        add_with_ancestors(subgraph, (SubgraphVertex){.vertex = debit.owner});
    }
    jslm_link link;
    for (jslm_cursor cursor = {0}; jslm_allocation_next_link(allocation, &cursor, &link);) {
        add_with_ancestors(subgraph, (SubgraphVertex){.vertex = link.from});
        add_with_ancestors(subgraph, (SubgraphVertex){.vertex = link.to});
    }
}

static int by_vertex(const void *left, const void *right)
{
    return compare_keys(&((const SubgraphVertex *)left)->vertex, &((const SubgraphVertex *)right)->vertex, 1);
}

static bool is_held_whole(const SubgraphVertex *vertex)
{
    return vertex->exclusive && vertex->amount == 0;
}

static void merge_vertices(Subgraph *subgraph)
{
    SubgraphVertex *vertices = RECORDS(subgraph->vertices, SubgraphVertex);
    size_t count = RECORD_COUNT(subgraph->vertices, SubgraphVertex), last = 0;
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
    return RECORDS_FIND(subgraph->vertices, (SubgraphVertex){.vertex = vertex}, by_vertex);
}

static int by_ends(const void *left, const void *right)
{
    const jslm_edge *a = left, *b = right;
    int order = compare_keys((uint32_t[]){a->from, a->to}, (uint32_t[]){b->from, b->to}, 2);
    return order ? order : strcmp(a->subsystem, b->subsystem);
}

/* The cluster's own edges among the vertices, and those links of the job that pass over others. */
static void add_edges(Subgraph *subgraph, const jslm_allocation *allocation)
{
    jslm_edge edge;
    for (uint32_t i = 0; jslm_cluster_edge(subgraph->cluster, i, &edge); i++)
        if (has_vertex(subgraph, edge.from) && has_vertex(subgraph, edge.to))
            add_edge(subgraph, edge);
    RECORDS_SORT(subgraph->edges, jslm_edge, by_ends);
    size_t own = RECORD_COUNT(subgraph->edges, jslm_edge);
    jslm_link link;
    for (jslm_cursor cursor = {0}; jslm_allocation_next_link(allocation, &cursor, &link);) {
        jslm_edge reverse = {link.subsystem, link.to, link.from};
        if (!own || !bsearch(&reverse, subgraph->edges.data, own, sizeof reverse, by_ends))
            add_edge(subgraph, (jslm_edge){link.subsystem, link.from, link.to});
    }
    RECORDS_SORT(subgraph->edges, jslm_edge, by_ends);
    records_drop_repeats(&subgraph->edges, sizeof edge, by_ends);
}

Subgraph subgraph_of_allocation(const jslm_cluster *cluster, const jslm_allocation *allocation)
{
    Subgraph subgraph = {.cluster = cluster};
    add_holdings(&subgraph, allocation);
    if (subgraph.vertices.length > 0) {
        merge_vertices(&subgraph);
        add_edges(&subgraph, allocation);
    }
    return subgraph;
}

void subgraph_free(Subgraph *subgraph)
{
    jslm_buffer_free(&subgraph->vertices);
    jslm_buffer_free(&subgraph->edges);
}
