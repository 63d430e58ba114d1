/* Turns a builder into a cluster: runs the stages, then indexes hosts and edges. */
#include "runtime/cluster/builder.h"
#include "runtime/util/hostlist.h"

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
    uint64_t hash = hash_mix(0, host->name);
    cluster->names_may_repeat |= jslm_table_next(&cluster->hosts_by_name, hash, &(uint32_t){0}) != JSLM_NONE;
    if (host->name == JSLM_NONE || !jslm_table_add(&cluster->hosts_by_name, hash, index))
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
    if (!copy_edges(cluster, builder, numbers) || (builder->index_edges && !builder->index_edges(cluster)) ||
        !jslm_number_foreign_vertices(cluster) || !make_everything_available(cluster))
        return out_of_memory(error);
    if (builder->index_attributes)
        status = builder->index_attributes(cluster, builder, numbers, error);
    status = status == JSLM_OK ? index_hosts(cluster, error) : status;
    return status == JSLM_OK && builder->index_queues
               ? builder->index_queues(cluster, builder, numbers, error)
               : status;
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
