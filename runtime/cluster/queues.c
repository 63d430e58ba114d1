/* A cluster's queues: what each allows, and a bit for each of its hosts. */
#include <math.h>

#include "runtime/cluster/builder.h"

enum { MOST_QUEUES = 65535 };

static jslm_status check_bounds(const jslm_queue *queue, jslm_bounds bounds, const char *what,
                                jslm_error *error)
{
    if (!bounds.has_max || bounds.min <= bounds.max)
        return JSLM_OK;
    return jslm_fail(error, JSLM_INVALID, "the queue %.80s takes at least %ju %s, but at most %ju",
                     queue->name, (uintmax_t)bounds.min, what, (uintmax_t)bounds.max);
}

static bool is_duration(double seconds)
{
    return seconds >= 0 && isfinite(seconds);
}

static jslm_status check_settings(const jslm_queue *queue, jslm_error *error)
{
    if (!queue->name || (!*queue->name && !queue->is_default))
        return jslm_fail(error, JSLM_INVALID, "only the default queue may have no name");
    if (!is_duration(queue->default_duration) || !is_duration(queue->max_duration))
        return jslm_fail(error, JSLM_INVALID, "a duration of the queue %.80s is negative or not finite",
                         queue->name);
    jslm_status status = check_bounds(queue, queue->nodes, "nodes", error);
    status = status == JSLM_OK ? check_bounds(queue, queue->cores, "cores", error) : status;
    status = status == JSLM_OK ? check_bounds(queue, queue->gpus, "GPUs", error) : status;
    if (status == JSLM_OK && queue->hosts)
        status = jslm_hostlist_count(queue->hosts, &(size_t){0}, error);
    jslm_idset ranks = {0};
    if (status == JSLM_OK && queue->ranks)
        status = jslm_idset_parse(queue->ranks, &ranks, error);
    jslm_idset_free(&ranks);
    return status;
}

static jslm_status check_rivals(const jslm_builder *builder, const jslm_queue *queue, jslm_error *error)
{
    const ClusterQueue *earlier = (const ClusterQueue *)builder->queues.data;
    size_t count = builder->queues.length / sizeof *earlier;
    uint32_t name = jslm_find_string(&builder->strings, queue->name);
    if (count == MOST_QUEUES)
        return jslm_fail(error, JSLM_TOO_LARGE, "the cluster is over the limit of %d queues", MOST_QUEUES);
    for (size_t i = 0; i < count; i++) {
        if (earlier[i].name == name)
            return jslm_fail(error, JSLM_INVALID, "there is already a queue %.80s", queue->name);
        if (earlier[i].settings.is_default && queue->is_default)
            return jslm_fail(error, JSLM_INVALID, "both %.80s and %.80s are the default queue",
                             string_at(&builder->strings, earlier[i].name), queue->name);
    }
    return JSLM_OK;
}

typedef struct {
    const jslm_cluster *cluster;
    const char *queue;
    uint64_t *hosts;
    jslm_error *error;
} Marker;

static jslm_status mark_host(void *context, const char *name)
{
    const Marker *marker = context;
    uint32_t probe = 0, host = jslm_next_host_named(marker->cluster, name, &probe);
    if (host == JSLM_NONE)
        return jslm_fail(marker->error, JSLM_INVALID, "the queue %.80s names %.80s, which is no host",
                         marker->queue, name);
    for (; host != JSLM_NONE; host = jslm_next_host_named(marker->cluster, name, &probe))
        set_bit(marker->hosts, host);
    return JSLM_OK;
}

static jslm_status mark_hosts(const jslm_cluster *cluster, const jslm_queue *queue, uint64_t *hosts,
                              jslm_error *error)
{
    jslm_idset ranks = {0};
    jslm_status status = queue->ranks ? jslm_idset_parse(queue->ranks, &ranks, error) : JSLM_OK;
    if (status == JSLM_OK && queue->hosts)
        status =
            jslm_hostlist_each(queue->hosts, mark_host, &(Marker){cluster, queue->name, hosts, error}, error);
    for (uint32_t host = 0; host < cluster->host_count; host++)
        if (queue->ranks && !jslm_idset_contains(&ranks, cluster->hosts[host].rank))
            hosts[host / WORD_BITS] &= ~bit_of(host);
        else if (!queue->hosts)
            set_bit(hosts, host);
    jslm_idset_free(&ranks);
    return status;
}

static jslm_status index_queues(jslm_cluster *cluster, const jslm_builder *builder, const uint32_t *numbers,
                                jslm_error *error)
{
    (void)numbers;
    size_t count = builder->queues.length / sizeof(ClusterQueue);
    if (count * words_for(cluster->host_count) > JSLM_MAX_MEMBERS)
        return jslm_fail(error, JSLM_TOO_LARGE, "%zu queues are too many for %u hosts", count,
                         cluster->host_count);
    cluster->queues = new_array(count, sizeof(ClusterQueue));
    cluster->queue_hosts = new_array(count * words_for(cluster->host_count), sizeof(uint64_t));
    if (!cluster->queues || !cluster->queue_hosts)
        return out_of_memory(error);
    memcpy(cluster->queues, builder->queues.data, builder->queues.length);
    cluster->queue_count = (uint32_t)count;
    jslm_status status = JSLM_OK;
    jslm_queue queue;
    for (uint32_t i = 0; status == JSLM_OK && jslm_cluster_queue(cluster, i, &queue); i++)
        status = mark_hosts(cluster, &queue, hosts_of_queue(cluster, i), error);
    return status;
}

jslm_status jslm_builder_add_queue(jslm_builder *builder, const jslm_queue *queue, jslm_error *error)
{
    jslm_status status = jslm_check_api(queue->api, error);
    status = status == JSLM_OK ? check_settings(queue, error) : status;
    status = status == JSLM_OK ? check_rivals(builder, queue, error) : status;
    if (status != JSLM_OK)
        return status;
    ClusterQueue added = {*queue, jslm_intern(&builder->strings, queue->name),
                          jslm_intern(&builder->strings, queue->hosts),
                          jslm_intern(&builder->strings, queue->ranks)};
    added.settings.name = "";
    added.settings.hosts = queue->hosts ? "" : NULL;
    added.settings.ranks = queue->ranks ? "" : NULL;
    if (added.name == JSLM_NONE || added.hosts == JSLM_NONE || added.ranks == JSLM_NONE ||
        jslm_buffer_append(&builder->queues, &added, sizeof added) != JSLM_OK)
        return out_of_memory(error);
    builder->index_queues = index_queues;
    return JSLM_OK;
}

uint32_t jslm_cluster_queue_count(const jslm_cluster *cluster)
{
    return cluster->queue_count;
}

bool jslm_cluster_queue(const jslm_cluster *cluster, uint32_t index, jslm_queue *queue)
{
    if (index >= cluster->queue_count)
        return false;
    const ClusterQueue *kept = &cluster->queues[index];
    *queue = kept->settings;
    queue->api = JSLM_API;
    queue->name = string_at(&cluster->strings, kept->name);
    queue->hosts = queue->hosts ? string_at(&cluster->strings, kept->hosts) : NULL;
    queue->ranks = queue->ranks ? string_at(&cluster->strings, kept->ranks) : NULL;
    return true;
}

bool jslm_cluster_queue_has(const jslm_cluster *cluster, uint32_t index, uint32_t vertex)
{
    uint32_t host = vertex < cluster->vertex_count - 1 ? cluster->vertices[vertex + 1].host : JSLM_NONE;
    return index < cluster->queue_count && host != JSLM_NONE && has_bit(hosts_of_queue(cluster, index), host);
}
