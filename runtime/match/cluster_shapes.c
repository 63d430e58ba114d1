/* The third stage of finishing a cluster: shapes, positions, and the ranges beneath each vertex. */
#include "runtime/match/builder.h"

typedef struct {
    jslm_cluster *cluster;
    jslm_buffer shapes, tallies; /* the cluster points at them as they grow, and keeps them */
    Table index;
    uint32_t *tally_of; /* by type: where the newest shape to hold it tallies it */
    size_t start_count;
} Indexer;

static bool is_host(const jslm_cluster *cluster, uint32_t vertex)
{
    uint32_t host = cluster->vertices[vertex].host;
    return host != JSLM_NONE && cluster->hosts[host].vertex == vertex;
}

static bool same_children(const jslm_cluster *cluster, uint32_t a, uint32_t b)
{
    const Vertex *vertices = cluster->vertices;
    if (vertices[a].end - a != vertices[b].end - b)
        return false;
    for (uint32_t child = a + 1; child < vertices[a].end; child = vertices[child].end)
        if (vertices[child].shape != vertices[child - a + b].shape)
            return false;
    return true;
}

static bool add_tally(Indexer *indexer, Shape *shape, Tally more)
{
    jslm_cluster *cluster = indexer->cluster;
    uint32_t *index = &indexer->tally_of[more.type];
    if (*index - shape->first_tally < shape->tally_count && cluster->tallies[*index].type == more.type) {
        cluster->tallies[*index].count += more.count;
        cluster->tallies[*index].amount = plus(cluster->tallies[*index].amount, more.amount);
        return true;
    }
    if (jslm_buffer_append(&indexer->tallies, &more, sizeof more) != JSLM_OK)
        return false;
    cluster->tallies = (Tally *)indexer->tallies.data;
    *index = shape->first_tally + shape->tally_count++;
    return true;
}

static bool add_shape(Indexer *indexer, uint32_t vertex, uint32_t kind)
{
    jslm_cluster *cluster = indexer->cluster;
    Shape shape = {
        .amount = vertex == ROOT ? 0 : cluster->kinds[kind].amount,
        .type = vertex == ROOT ? JSLM_NONE : cluster->kinds[kind].type,
        .kind = kind,
        .first_tally = (uint32_t)(indexer->tallies.length / sizeof(Tally)),
        .example = vertex,
        .is_host = is_host(cluster, vertex),
    };
    for (uint32_t child = vertex + 1; child < cluster->vertices[vertex].end;
         child = cluster->vertices[child].end) {
        const Shape *part = shape_of(cluster, child);
        shape.holds_hosts |= part->is_host || part->holds_hosts;
        if (!add_tally(indexer, &shape, (Tally){part->type, 1, part->amount}))
            return false;
        for (uint32_t i = 0; i < part->tally_count; i++)
            if (!add_tally(indexer, &shape, cluster->tallies[part->first_tally + i]))
                return false;
    }
    if (jslm_buffer_append(&indexer->shapes, &shape, sizeof shape) != JSLM_OK)
        return false;
    cluster->shapes = (Shape *)indexer->shapes.data;
    cluster->vertices[vertex].shape = cluster->shape_count++;
    return true;
}

/* Replaces the vertex's kind by its shape. Its children have theirs already. */
static bool find_shape(Indexer *indexer, uint32_t vertex)
{
    jslm_cluster *cluster = indexer->cluster;
    Vertex *vertices = cluster->vertices;
    uint32_t kind = vertices[vertex].shape;
    uint64_t hash = hash_mix(1, kind);
    for (uint32_t child = vertex + 1; child < vertices[vertex].end; child = vertices[child].end)
        hash = hash_mix(hash + 1, vertices[child].shape);
    uint32_t probe = 0;
    for (uint32_t known; (known = jslm_table_next(&indexer->index, hash, &probe)) != JSLM_NONE;) {
        const Shape *shape = &cluster->shapes[known];
        if (shape->kind == kind && shape->is_host == is_host(cluster, vertex) &&
            same_children(cluster, vertex, shape->example)) {
            vertices[vertex].shape = known;
            return true;
        }
    }
    return add_shape(indexer, vertex, kind) && jslm_table_add(&indexer->index, hash, vertices[vertex].shape);
}

static bool find_shapes(Indexer *indexer)
{
    jslm_cluster *cluster = indexer->cluster;
    if (!buffer_reserve(&indexer->tallies, sizeof(Tally)))
        return false;
    cluster->tallies = (Tally *)indexer->tallies.data;
    for (uint32_t vertex = cluster->vertex_count; vertex-- > 0;) {
        if (!find_shape(indexer, vertex))
            return false;
        indexer->start_count += shape_of(cluster, vertex)->tally_count;
    }
    return indexer->start_count < JSLM_NONE;
}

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

static void assign_position(jslm_cluster *cluster, uint32_t number)
{
    Vertex *vertex = &cluster->vertices[number];
    const Shape *shape = shape_of(cluster, number);
    Type *type = &cluster->types[shape->type];
    vertex->position = type->end++;
    cluster->vertex_at[vertex->position] = number;
    type->inside_hosts |= vertex->host != JSLM_NONE && !shape->is_host;
    type->outside_hosts |= vertex->host == JSLM_NONE;
    type->meets_hosts |= vertex->host != JSLM_NONE || shape->holds_hosts;
    for (uint32_t i = 0; i < shape->tally_count; i++) {
        uint32_t held = cluster->tallies[shape->first_tally + i].type;
        type->holds |= type_bit(held);
        type->nests |= held == shape->type;
    }
}

static void assign_positions(jslm_cluster *cluster)
{
    count_types(cluster);
    reserve_positions(cluster, true);
    cluster->pool_positions = cluster->position_count;
    reserve_positions(cluster, false);
    uint32_t start_count = 0;
    for (uint32_t vertex = ROOT; vertex < cluster->vertex_count; vertex++) {
        const Shape *shape = shape_of(cluster, vertex);
        if (vertex != ROOT)
            assign_position(cluster, vertex);
        cluster->vertices[vertex].first_start = start_count;
        for (uint32_t i = 0; i < shape->tally_count; i++)
            cluster->starts[start_count++] =
                cluster->types[cluster->tallies[shape->first_tally + i].type].end;
    }
}

static void find_runs(jslm_cluster *cluster)
{
    uint32_t end = cluster->vertices[ROOT].end;
    for (uint32_t number = cluster->vertex_count; number-- > 1;) {
        Vertex *vertex = &cluster->vertices[number];
        const Vertex *next = vertex + 1;
        if (!is_leaf(cluster, number))
            continue;
        bool continues = number + 1 < end && next->shape == vertex->shape && next->parent == vertex->parent &&
                         next->host == vertex->host && next->id == vertex->id + 1;
        vertex->run_end = continues ? next->run_end : number + 1;
    }
}

static jslm_status check_amounts(const jslm_cluster *cluster, jslm_error *error)
{
    for (uint32_t i = 0; i < cluster->type_count; i++) {
        const Type *type = &cluster->types[i];
        if (type->amount > JSLM_MAX_COUNT)
            return at_vertex(error, cluster->vertices[cluster->vertex_at[type->first]].added,
                             jslm_fail(error, JSLM_TOO_LARGE,
                                       "the cluster's %.60s adds up to over the limit of 2^63 - 1",
                                       type_name(cluster, i)));
    }
    return JSLM_OK;
}

jslm_status jslm_index_shapes(jslm_cluster *cluster, jslm_error *error)
{
    Indexer indexer = {.cluster = cluster, .tally_of = new_array(cluster->type_count, sizeof(uint32_t))};
    bool found = indexer.tally_of && find_shapes(&indexer);
    free(indexer.tally_of);
    free(indexer.index.entries);
    if (!found)
        return out_of_memory(error);
    cluster->starts = new_array(indexer.start_count, sizeof(uint32_t));
    cluster->vertex_at = new_array(cluster->vertex_count, sizeof(uint32_t));
    if (!cluster->starts || !cluster->vertex_at)
        return out_of_memory(error);
    assign_positions(cluster);
    find_runs(cluster);
    return check_amounts(cluster, error);
}
