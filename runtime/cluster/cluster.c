/* Looking things up in a finished cluster, for the library and for its callers. */
#include "runtime/cluster/cluster.h"

void jslm_cluster_free(jslm_cluster *cluster)
{
    if (!cluster)
        return;
    void *arrays[] = {cluster->vertices,
                      cluster->vertex_at,
                      cluster->starts,
                      cluster->origins,
                      cluster->shapes,
                      cluster->tallies,
                      cluster->types,
                      cluster->kinds,
                      cluster->hosts,
                      cluster->hosts_by_rank,
                      cluster->attributes,
                      cluster->edges,
                      cluster->portable,
                      cluster->suppliers.starts,
                      cluster->suppliers.items,
                      cluster->supplied.starts,
                      cluster->supplied.items,
                      cluster->pools.starts,
                      cluster->pools.items,
                      cluster->local,
                      cluster->down,
                      cluster->queues,
                      cluster->queue_hosts,
                      cluster->traits.data,
                      cluster->holders.data,
                      cluster->hosts_by_name.entries};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    jslm_free_strings(&cluster->strings);
    jslm_availability_free(&cluster->everything);
    free(cluster);
}

bool jslm_availability_copy(Availability *copy, const jslm_cluster *cluster)
{
    copy->drawn = new_array(cluster->pool_positions, sizeof(uint64_t));
    return copy->drawn && jslm_bitset_copy(&copy->open, &cluster->everything.open) &&
           jslm_bitset_copy(&copy->idle, &cluster->everything.idle);
}

void jslm_availability_free(Availability *availability)
{
    jslm_bitset_free(&availability->open);
    jslm_bitset_free(&availability->idle);
    free(availability->drawn);
    free(availability->rooms);
}

uint32_t jslm_find_type(const jslm_cluster *cluster, const char *name)
{
    for (uint32_t low = 0, high = cluster->type_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const char *known = type_name(cluster, middle);
        int order = *known == *name ? strcmp(known, name) : (unsigned char)*known - (unsigned char)*name;
        if (order == 0)
            return middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return JSLM_NONE;
}

/* In an array of structs that start with a vertex and are sorted by it: the first at or after `vertex`. */
static uint32_t first_from_vertex(const void *items, uint32_t count, size_t size, uint32_t vertex)
{
    uint32_t at;
    BISECT(at, count, *(const uint32_t *)((const char *)items + at * size) < vertex);
    return at;
}

uint32_t jslm_position_from(const jslm_cluster *cluster, uint32_t type, uint32_t vertex)
{
    return position_in(cluster, (Range){cluster->types[type].first, cluster->types[type].end}, vertex);
}

Range jslm_hosts_under(const jslm_cluster *cluster, uint32_t vertex)
{
    return (Range){
        first_from_vertex(cluster->hosts, cluster->host_count, sizeof(Host), vertex),
        first_from_vertex(cluster->hosts, cluster->host_count, sizeof(Host), cluster->vertices[vertex].end)};
}

Range jslm_attributes_of(const jslm_cluster *cluster, uint32_t vertex)
{
    uint32_t count = cluster->attribute_count;
    uint32_t first = first_from_vertex(cluster->attributes, count, sizeof(Attribute), vertex);
    if (first == count || cluster->attributes[first].vertex != vertex)
        return (Range){first, first};
    return (Range){first, first_from_vertex(cluster->attributes, count, sizeof(Attribute), vertex + 1)};
}

uint32_t jslm_find_origin(const jslm_cluster *cluster, uint32_t vertex)
{
    return first_from_vertex(cluster->origins, cluster->origin_count, sizeof(Origin), vertex + 1) - 1;
}

Origin jslm_origin_of(const jslm_cluster *cluster, uint32_t vertex)
{
    Origin first = cluster->origins[jslm_find_origin(cluster, vertex)];
    bool is_host = shape_of(cluster, vertex)->is_host;
    return (Origin){vertex, first.added + (vertex - first.vertex),
                    is_host ? cluster->hosts[cluster->vertices[vertex].host].name : first.name};
}

uint32_t jslm_next_host_named(const jslm_cluster *cluster, const char *name, uint32_t *probe)
{
    uint32_t interned = jslm_find_string(&cluster->strings, name);
    for (;;) {
        uint32_t host = jslm_table_next(&cluster->hosts_by_name, hash_mix(0, interned), probe);
        if (host == JSLM_NONE || cluster->hosts[host].name == interned)
            return host;
    }
}

uint32_t jslm_cluster_vertex_count(const jslm_cluster *cluster)
{
    return cluster->vertex_count - 1;
}

bool jslm_cluster_vertex(const jslm_cluster *cluster, uint32_t vertex, jslm_vertex_info *info)
{
    if (vertex >= jslm_cluster_vertex_count(cluster))
        return false;
    uint32_t number = vertex + 1;
    const Vertex *stored = &cluster->vertices[number];
    const Kind *kind = &cluster->kinds[shape_of(cluster, number)->kind];
    const Host *host = stored->host == JSLM_NONE ? NULL : &cluster->hosts[stored->host];
    Range attributes = jslm_attributes_of(cluster, number);
    Origin origin = jslm_origin_of(cluster, number);
    *info = (jslm_vertex_info){
        .type = type_name(cluster, kind->type),
        .name = origin.name ? string_at(&cluster->strings, origin.name) : NULL,
        .unit = string_at(&cluster->strings, kind->unit),
        .subsystem = is_foreign_vertex(cluster, number) ? string_at(&cluster->strings, kind->subsystem)
                                                        : "containment",
        .id = stored->id,
        .rank = host ? (int64_t)host->rank : -1,
        .size = kind->size,
        .parent = stored->parent == ROOT ? JSLM_NONE : stored->parent - 1,
        .end = stored->end - 1,
        .host = host ? host->vertex - 1 : JSLM_NONE,
        .added = origin.added,
        .attribute_count = attributes.end - attributes.first,
        .pool = cluster->types[kind->type].pool,
        .down = has_bit(cluster->down, number),
    };
    return true;
}

uint64_t jslm_cluster_amount(const jslm_cluster *cluster, uint32_t vertex, const char **unit)
{
    *unit = "";
    if (vertex >= jslm_cluster_vertex_count(cluster))
        return 0;
    const Kind *kind = &cluster->kinds[shape_of(cluster, vertex + 1)->kind];
    *unit = string_at(&cluster->strings, cluster->types[kind->type].unit);
    return kind->amount;
}

bool jslm_cluster_attribute(const jslm_cluster *cluster, uint32_t vertex, uint32_t index, jslm_attribute *out)
{
    if (vertex >= jslm_cluster_vertex_count(cluster))
        return false;
    Range range = jslm_attributes_of(cluster, vertex + 1);
    if (index >= range.end - range.first)
        return false;
    const Attribute *attribute = &cluster->attributes[range.first + index];
    *out = (jslm_attribute){string_at(&cluster->strings, attribute->key),
                            string_at(&cluster->strings, attribute->value)};
    return true;
}

uint32_t jslm_cluster_host_count(const jslm_cluster *cluster)
{
    return cluster->host_count;
}

uint32_t jslm_cluster_host(const jslm_cluster *cluster, uint32_t index)
{
    return index < cluster->host_count ? cluster->hosts[cluster->hosts_by_rank[index]].vertex - 1 : JSLM_NONE;
}

uint32_t jslm_cluster_find_host(const jslm_cluster *cluster, const char *name)
{
    uint32_t lowest = JSLM_NONE;
    uint32_t probe = 0;
    for (uint32_t host; (host = jslm_next_host_named(cluster, name, &probe)) != JSLM_NONE;)
        lowest = (uint32_t)smaller(lowest, cluster->hosts[host].rank_order);
    return jslm_cluster_host(cluster, lowest);
}

uint32_t jslm_cluster_edge_count(const jslm_cluster *cluster)
{
    return cluster->edge_count;
}

bool jslm_cluster_edge(const jslm_cluster *cluster, uint32_t index, jslm_edge *edge)
{
    if (index >= cluster->edge_count)
        return false;
    const Edge *stored = &cluster->edges[index];
    *edge = (jslm_edge){string_at(&cluster->strings, stored->subsystem), stored->from - 1, stored->to - 1};
    return true;
}
