/* The last stage of finishing a cluster: lists each vertex's neighbours outside containment. */
#include "runtime/match/builder.h"

typedef enum { SUPPLIERS, SUPPLIED, POOLS } Relation;

static bool leads_to_flow_pool(const jslm_cluster *cluster, Edge edge)
{
    return is_foreign_vertex(cluster, edge.to) && is_pool(cluster, edge.to);
}

/* The vertex that lists an edge, or JSLM_NONE. */
static uint32_t lister(const jslm_cluster *cluster, Edge edge, Relation relation)
{
    if (relation == SUPPLIERS)
        return edge.to;
    return leads_to_flow_pool(cluster, edge) == (relation == POOLS) ? edge.from : JSLM_NONE;
}

static bool list_neighbours(jslm_cluster *cluster, Neighbours *list, Relation relation)
{
    list->starts = new_array(cluster->vertex_count + 1, sizeof *list->starts);
    list->items = new_array(cluster->edge_count, sizeof *list->items);
    if (!list->starts || !list->items)
        return false;
    for (uint32_t i = 0; i < cluster->edge_count; i++) {
        uint32_t vertex = lister(cluster, cluster->edges[i], relation);
        if (vertex != JSLM_NONE)
            list->starts[vertex]++;
    }
    for (uint32_t vertex = 1; vertex <= cluster->vertex_count; vertex++)
        list->starts[vertex] += list->starts[vertex - 1];
    for (uint32_t i = cluster->edge_count; i-- > 0;) {
        Edge edge = cluster->edges[i];
        uint32_t vertex = lister(cluster, edge, relation);
        if (vertex != JSLM_NONE)
            list->items[--list->starts[vertex]] =
                (Neighbour){edge.subsystem, relation == SUPPLIERS ? edge.from : edge.to};
    }
    return true;
}

static void note_in_types(jslm_cluster *cluster, Edge edge)
{
    Type *from = &cluster->types[shape_of(cluster, edge.from)->type];
    uint32_t to = shape_of(cluster, edge.to)->type;
    if (leads_to_flow_pool(cluster, edge)) {
        cluster->types[to].flows_in = edge.subsystem;
    } else if (edge.to < edge.from || edge.to >= cluster->vertices[edge.from].end) {
        from->supplies_in = edge.subsystem;
        from->supplies |= type_bit(to);
    }
}

bool jslm_index_edges(jslm_cluster *cluster)
{
    for (uint32_t i = 0; i < cluster->edge_count; i++)
        note_in_types(cluster, cluster->edges[i]);
    return cluster->edge_count == 0 || (list_neighbours(cluster, &cluster->suppliers, SUPPLIERS) &&
                                        list_neighbours(cluster, &cluster->supplied, SUPPLIED) &&
                                        list_neighbours(cluster, &cluster->pools, POOLS));
}
