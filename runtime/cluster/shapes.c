/* Finds the shape of each vertex as the vertices are numbered: identical subtrees share one. */
#include "runtime/cluster/builder.h"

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
    if (!buffer_append(&indexer->tallies, &more, sizeof more))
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
    if (!buffer_append(&indexer->shapes, &shape, sizeof shape))
        return false;
    cluster->shapes = (Shape *)indexer->shapes.data;
    cluster->vertices[vertex].shape = cluster->shape_count++;
    return true;
}

static bool look_up_shape(Indexer *indexer, uint32_t vertex)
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

bool jslm_find_shape(Indexer *indexer, uint32_t vertex)
{
    jslm_cluster *cluster = indexer->cluster;
    if (vertex == ROOT || !is_leaf(cluster, vertex) || is_host(cluster, vertex))
        return look_up_shape(indexer, vertex);
    uint32_t *shape = &cluster->vertices[vertex].shape;
    uint32_t *known = &indexer->leaf_shape[*shape];
    if (!*known) {
        if (!add_shape(indexer, vertex, *shape))
            return false;
        *known = *shape + 1;
    }
    *shape = *known - 1;
    return true;
}

bool jslm_indexer_open(Indexer *indexer, jslm_cluster *cluster)
{
    *indexer = (Indexer){.cluster = cluster,
                         .tally_of = new_array(cluster->type_count, sizeof(uint32_t)),
                         .leaf_shape = new_array(cluster->kind_count, sizeof(uint32_t))};
    if (!indexer->tally_of || !indexer->leaf_shape || !buffer_reserve(&indexer->tallies, sizeof(Tally)))
        return false;
    cluster->tallies = (Tally *)indexer->tallies.data;
    return true;
}

void jslm_indexer_close(Indexer *indexer)
{
    free(indexer->tally_of);
    free(indexer->leaf_shape);
    free(indexer->index.entries);
}
