/* Turns a builder into a cluster: runs the stages, then indexes hosts, attributes and edges. */
#include "runtime/match/builder.h"
#include "runtime/match/hostlist.h"
#include "runtime/match/traits.h"

static int by_vertex_and_key(const void *left, const void *right)
{
    const Attribute *a = left;
    const Attribute *b = right;
    if (a->vertex != b->vertex)
        return a->vertex < b->vertex ? -1 : 1;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static bool copy_attributes(jslm_cluster *cluster, const jslm_builder *builder, const uint32_t *numbers)
{
    size_t count = builder->attributes.length / sizeof(Attribute);
    Attribute *attributes = cluster->attributes = new_array(count, sizeof(Attribute));
    if (!attributes)
        return false;
    for (size_t i = 0; i < count; i++) {
        attributes[i] = ((const Attribute *)builder->attributes.data)[i];
        attributes[i].vertex = numbers[attributes[i].vertex];
    }
    qsort(attributes, count, sizeof *attributes, by_vertex_and_key);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || attributes[i + 1].vertex != attributes[i].vertex ||
            attributes[i + 1].key != attributes[i].key)
            attributes[cluster->attribute_count++] = attributes[i];
    return true;
}

static void write_attributes(Writer *writer, const jslm_cluster *cluster, Range range, uint32_t shift)
{
    for (uint32_t i = range.first; i < range.end; i++) {
        Attribute attribute = cluster->attributes[i];
        attribute.vertex += shift;
        write_bytes(writer, &attribute, sizeof attribute);
    }
}

/* Gives the vertices in each copy the attributes of their originals. */
static jslm_status spread_attributes(jslm_cluster *cluster, const jslm_builder *builder,
                                     const uint32_t *numbers, jslm_error *error)
{
    jslm_buffer all = {0};
    Writer writer = writer_open(&all);
    uint32_t next = 0;
    for (uint32_t i = 0; i < cluster->host_count && all.length / sizeof(Attribute) <= JSLM_MAX_MEMBERS; i++) {
        uint32_t host = cluster->hosts[i].vertex;
        const Draft *draft = draft_at(builder, jslm_origin_of(cluster, host).added);
        if (!draft->model)
            continue;
        uint32_t model = numbers[draft->model - 1];
        Range inside = {jslm_attributes_of(cluster, model).end,
                        jslm_attributes_of(cluster, cluster->vertices[model].end - 1).end};
        Range before = {next, jslm_attributes_of(cluster, host).end};
        write_attributes(&writer, cluster, before, 0);
        write_attributes(&writer, cluster, inside, host - model);
        next = before.end;
    }
    write_attributes(&writer, cluster, (Range){next, cluster->attribute_count}, 0);
    free(cluster->attributes);
    cluster->attributes = (Attribute *)all.data;
    cluster->attribute_count = (uint32_t)(all.length / sizeof(Attribute));
    if (writer.failed)
        return out_of_memory(error);
    return cluster->attribute_count > JSLM_MAX_MEMBERS ? jslm_over_limit(error, "attributes") : JSLM_OK;
}

/* Whether a vertex strictly inside a host has an attribute. */
static bool has_inner_attributes(const jslm_cluster *cluster)
{
    for (uint32_t i = 0; i < cluster->attribute_count; i++) {
        uint32_t vertex = cluster->attributes[i].vertex;
        if (cluster->vertices[vertex].host != JSLM_NONE && !shape_of(cluster, vertex)->is_host)
            return true;
    }
    return false;
}

static bool copy_edges(jslm_cluster *cluster, const jslm_builder *builder, const uint32_t *numbers)
{
    cluster->edge_count = (uint32_t)(builder->edges.length / sizeof(Edge));
    cluster->edges = new_array(cluster->edge_count, sizeof(Edge));
    for (uint32_t i = 0; cluster->edges && i < cluster->edge_count; i++) {
        Edge edge = ((const Edge *)builder->edges.data)[i];
        cluster->edges[i] = (Edge){edge.subsystem, numbers[edge.from], numbers[edge.to]};
    }
    return cluster->edges != NULL;
}

static uint32_t default_name(jslm_cluster *cluster, uint32_t vertex, jslm_buffer *scratch)
{
    scratch->length = 0;
    Writer writer = writer_open(scratch);
    write_text(&writer, type_name(cluster, shape_of(cluster, vertex)->type));
    jslm_write_number(&writer, cluster->vertices[vertex].id, 0);
    return jslm_writer_close(&writer) == JSLM_OK ? jslm_intern(&cluster->strings, scratch->data) : JSLM_NONE;
}

static jslm_status index_host(jslm_cluster *cluster, uint32_t index, jslm_buffer *scratch, jslm_error *error)
{
    Host *host = &cluster->hosts[index];
    if (!host->name)
        host->name = default_name(cluster, host->vertex, scratch);
    if (host->name == JSLM_NONE || !jslm_table_add(&cluster->hosts_by_name, hash_mix(0, host->name), index))
        return out_of_memory(error);
    if (!jslm_is_host_name(host_name(cluster, index)))
        return at_vertex(error, jslm_origin_of(cluster, host->vertex).added,
                         jslm_fail(error, JSLM_INVALID,
                                   "the host name \"%.80s\" holds a blank, a comma or a square bracket",
                                   host_name(cluster, index)));
    Range attributes = jslm_attributes_of(cluster, host->vertex);
    host->first_attribute = attributes.first;
    host->attribute_count = attributes.end - attributes.first;
    return JSLM_OK;
}

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static jslm_status duplicate_rank(const jslm_cluster *cluster, uint32_t a, uint32_t b, jslm_error *error)
{
    uint64_t later = larger(jslm_origin_of(cluster, cluster->hosts[a].vertex).added,
                            jslm_origin_of(cluster, cluster->hosts[b].vertex).added);
    return at_vertex(error, (uint32_t)later,
                     jslm_fail(error, JSLM_INVALID, "duplicate rank %u: both %.80s and %.80s have it",
                               cluster->hosts[a].rank, host_name(cluster, a), host_name(cluster, b)));
}

static jslm_status sort_hosts_by_rank(jslm_cluster *cluster, jslm_error *error)
{
    uint32_t *sorted = cluster->hosts_by_rank = new_array(cluster->host_count, sizeof(uint32_t));
    uint64_t *keys = sorted ? new_array(cluster->host_count, sizeof *keys) : NULL;
    if (!keys)
        return out_of_memory(error);
    for (uint32_t i = 0; i < cluster->host_count; i++)
        keys[i] = (uint64_t)cluster->hosts[i].rank << 32 | i;
    qsort(keys, cluster->host_count, sizeof *keys, ascending);
    for (uint32_t i = 0; i < cluster->host_count; i++) {
        sorted[i] = (uint32_t)keys[i];
        cluster->hosts[sorted[i]].rank_order = i;
    }
    free(keys);
    for (uint32_t i = 1; i < cluster->host_count; i++)
        if (cluster->hosts[sorted[i - 1]].rank == cluster->hosts[sorted[i]].rank)
            return duplicate_rank(cluster, sorted[i - 1], sorted[i], error);
    return JSLM_OK;
}

static jslm_status index_hosts(jslm_cluster *cluster, jslm_error *error)
{
    jslm_buffer scratch = {0};
    jslm_status status = JSLM_OK;
    for (uint32_t i = 0; i < cluster->host_count && status == JSLM_OK; i++)
        status = index_host(cluster, i, &scratch, error);
    jslm_buffer_free(&scratch);
    return status == JSLM_OK ? sort_hosts_by_rank(cluster, error) : status;
}

static bool make_everything_available(jslm_cluster *cluster)
{
    Availability *everything = &cluster->everything;
    everything->drawn = new_array(cluster->pool_positions, sizeof(uint64_t));
    if (!everything->drawn || !jslm_bitset_init(&everything->open, cluster->position_count))
        return false;
    jslm_bitset_add(&everything->open, 0, cluster->position_count);
    return jslm_bitset_copy(&everything->idle, &everything->open);
}

static jslm_status run_stages(jslm_cluster *cluster, const jslm_builder *builder, uint32_t *numbers,
                              jslm_error *error)
{
    if (!cluster || !numbers || !jslm_copy_strings(&cluster->strings, &builder->strings))
        return out_of_memory(error);
    jslm_status status = jslm_gather_types(cluster, builder, error);
    status = status == JSLM_OK ? jslm_order_vertices(cluster, builder, numbers, error) : status;
    status = status == JSLM_OK ? jslm_assign_positions(cluster, error) : status;
    if (status != JSLM_OK)
        return status;
    if (!copy_attributes(cluster, builder, numbers) || !copy_edges(cluster, builder, numbers) ||
        !jslm_index_edges(cluster) || !jslm_number_foreign_vertices(cluster) ||
        !make_everything_available(cluster))
        return out_of_memory(error);
    if (builder->has_copies && has_inner_attributes(cluster))
        status = spread_attributes(cluster, builder, numbers, error);
    if (status != JSLM_OK)
        return status;
    return jslm_index_traits(cluster) ? index_hosts(cluster, error) : out_of_memory(error);
}

jslm_status jslm_builder_finish(jslm_builder *builder, jslm_cluster **cluster, jslm_error *error)
{
    jslm_cluster *made = new_array(1, sizeof *made);
    uint32_t *numbers = new_array(draft_count(builder) + 1, sizeof *numbers);
    jslm_status status = run_stages(made, builder, numbers, error);
    free(numbers);
    if (status == JSLM_OK)
        *cluster = made;
    else
        jslm_cluster_free(made);
    return status;
}
