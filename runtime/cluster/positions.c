/* The third stage of finishing a cluster: positions, runs of leaves, and the ranges beneath each vertex. */
#include "runtime/cluster/builder.h"

/* Leaves in each type's `end` how many vertices it has. */
static void count_types(jslm_cluster *cluster)
{
    const Shape *root = shape_of(cluster, ROOT);
    for (uint32_t i = 0; i < root->tally_count; i++) {
        const Tally *tally = &cluster->tallies[root->first_tally + i];
        cluster->types[tally->type].end = tally->count;
        cluster->types[tally->type].amount = tally->amount;
    }
    for (uint32_t vertex = cluster->vertices[ROOT].end; vertex < cluster->vertex_count; vertex++) {
        Type *type = &cluster->types[shape_of(cluster, vertex)->type];
        type->end++;
        type->amount = plus(type->amount, shape_of(cluster, vertex)->amount);
        type->foreign = true;
    }
}

/* Gives each of the pool types, or each of the others, room for its positions. They fill it later. */
static void reserve_positions(jslm_cluster *cluster, bool pools)
{
    for (Type *type = cluster->types; type < cluster->types + cluster->type_count; type++) {
        if (type->pool != pools)
            continue;
        type->first = cluster->position_count;
        cluster->position_count += type->end;
        type->end = type->first;
    }
}

static void note_holdings(jslm_cluster *cluster, const Shape *shape)
{
    Type *type = &cluster->types[shape->type];
    type->meets_hosts |= shape->is_host || shape->holds_hosts;
    for (uint32_t i = 0; i < shape->tally_count; i++) {
        uint32_t held = cluster->tallies[shape->first_tally + i].type;
        type->holds |= type_bit(held);
        type->nests |= held == shape->type;
    }
}

/* Where the like siblings with consecutive ids that start at a leaf end. */
static uint32_t find_run_end(const jslm_cluster *cluster, uint32_t first)
{
    const Vertex *vertices = cluster->vertices;
    Vertex leaf = vertices[first];
    uint32_t end = first + 1;
    uint32_t limit = shape_of(cluster, first)->is_host ? end : vertices[leaf.parent].end;
    while (end < limit && vertices[end].shape == leaf.shape && vertices[end].id == ++leaf.id)
        end++;
    return end;
}

/* Gives positions to a vertex and the rest of its run, and returns the vertex after them. */
static uint32_t place_run(jslm_cluster *cluster, uint32_t first)
{
    Vertex *vertices = cluster->vertices;
    uint32_t *vertex_at = cluster->vertex_at;
    const Shape *shape = shape_of(cluster, first);
    Type *type = &cluster->types[shape->type];
    if (vertices[first].host == JSLM_NONE)
        type->outside_hosts = true;
    else if (!shape->is_host)
        type->inside_hosts = type->meets_hosts = true;
    uint32_t end = shape->tally_count ? first + 1 : find_run_end(cluster, first);
    uint32_t position = type->end;
    for (uint32_t vertex = first; vertex < end; vertex++) {
        vertices[vertex].position = position;
        vertices[vertex].run_end = end;
        vertex_at[position++] = vertex;
    }
    type->end = position;
    return end;
}

static bool add_starts(jslm_cluster *cluster, uint32_t vertex, jslm_buffer *starts)
{
    const Shape *shape = shape_of(cluster, vertex);
    size_t first = starts->length / sizeof(uint32_t);
    if (first + shape->tally_count >= JSLM_NONE ||
        !buffer_push(starts, shape->tally_count * sizeof(uint32_t)))
        return false;
    cluster->starts = (uint32_t *)starts->data;
    cluster->vertices[vertex].first_start = (uint32_t)first;
    for (uint32_t i = 0; i < shape->tally_count; i++)
        cluster->starts[first + i] = cluster->types[cluster->tallies[shape->first_tally + i].type].end;
    return true;
}

static jslm_status check_amounts(const jslm_cluster *cluster, jslm_error *error)
{
    for (uint32_t i = 0; i < cluster->type_count; i++) {
        const Type *type = &cluster->types[i];
        if (type->amount > JSLM_MAX_COUNT)
            return at_vertex(error, jslm_origin_of(cluster, cluster->vertex_at[type->first]).added,
                             jslm_fail(error, JSLM_TOO_LARGE,
                                       "the cluster's %.60s adds up to over the limit of 2^63 - 1",
                                       type_name(cluster, i)));
    }
    return JSLM_OK;
}

jslm_status jslm_assign_positions(jslm_cluster *cluster, jslm_error *error)
{
    count_types(cluster);
    reserve_positions(cluster, true);
    cluster->pool_positions = cluster->position_count;
    reserve_positions(cluster, false);
    for (const Shape *shape = cluster->shapes; shape < cluster->shapes + cluster->shape_count; shape++)
        if (shape->example != ROOT)
            note_holdings(cluster, shape);
    cluster->vertex_at = new_dense_array(cluster->vertex_count, sizeof(uint32_t));
    if (!cluster->vertex_at)
        return out_of_memory(error);
    cluster->vertex_at[cluster->position_count] = ROOT;
    jslm_buffer starts = {0};
    for (uint32_t vertex = ROOT, next; vertex < cluster->vertex_count; vertex = next) {
        next = vertex == ROOT ? ROOT + 1 : place_run(cluster, vertex);
        if ((vertex == ROOT || !is_leaf(cluster, vertex)) && !add_starts(cluster, vertex, &starts))
            return out_of_memory(error);
    }
    return check_amounts(cluster, error);
}
