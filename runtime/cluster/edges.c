/* The last stage of finishing a cluster: lists each vertex's neighbours outside containment. */
#include "runtime/cluster/builder.h"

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

static bool supplies_few_hosts(const jslm_cluster *cluster, uint32_t vertex)
{
    enum { MOST_HOSTS = 256 };
    Range edges = neighbours_of(&cluster->supplied, vertex);
    const Neighbour *first = cluster->supplied.items + edges.first;
    for (const Neighbour *edge = first; edge < cluster->supplied.items + edges.end; edge++) {
        if (!shape_of(cluster, edge->vertex)->is_host || supplies_anything(cluster, edge->vertex) ||
            (edge > first && edge->vertex <= edge[-1].vertex) || edge->subsystem != first->subsystem ||
            cluster->vertices[edge->vertex].host - cluster->vertices[first->vertex].host >= MOST_HOSTS)
            return false;
    }
    return edges.first < edges.end && cluster->vertices[vertex].host == JSLM_NONE;
}

static void disqualify_contents(jslm_cluster *cluster, uint32_t vertex)
{
    const Shape *shape = shape_of(cluster, vertex);
    for (uint32_t i = 0; i < shape->tally_count; i++)
        cluster->types[cluster->tallies[shape->first_tally + i].type].supplied_locally = false;
}

static bool find_local_suppliers(jslm_cluster *cluster)
{
    cluster->local = new_array(words_for(cluster->vertex_count), sizeof *cluster->local);
    if (!cluster->local)
        return false;
    for (Type *type = cluster->types; type < cluster->types + cluster->type_count; type++)
        type->supplied_locally = type->pool && !type->foreign && !type->inside_hosts;
    for (const Edge *edge = cluster->edges; edge < cluster->edges + cluster->edge_count; edge++) {
        if (leads_to_flow_pool(cluster, *edge)) {
            cluster->types[shape_of(cluster, edge->to)->type].jointly_owned |=
                has_several_owners(cluster, edge->to);
            continue;
        }
        /* Each supplier is judged once, at its first edge, which is the first of its edges to come by. */
        bool is_first = cluster->supplied.items[cluster->supplied.starts[edge->from]].vertex == edge->to;
        if (is_first && supplies_few_hosts(cluster, edge->from))
            set_bit(cluster->local, edge->from);
        if (!has_bit(cluster->local, edge->from)) {
            disqualify_contents(cluster, edge->from);
            disqualify_contents(cluster, edge->to);
        }
    }
    return true;
}

bool jslm_index_edges(jslm_cluster *cluster)
{
    for (uint32_t i = 0; i < cluster->edge_count; i++)
        note_in_types(cluster, cluster->edges[i]);
    return cluster->edge_count == 0 ||
           (list_neighbours(cluster, &cluster->suppliers, SUPPLIERS) &&
            list_neighbours(cluster, &cluster->supplied, SUPPLIED) &&
            list_neighbours(cluster, &cluster->pools, POOLS) && find_local_suppliers(cluster));
}
