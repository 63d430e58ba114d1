/*
 * Any bytes give a well-formed cluster that survives being written and read again, or one printable line
 * about a place that is in the input.
 */
#include <string.h>

#include "fuzz/long_range.h"
#include "fuzz/require.h"
#include "runtime/formats/cluster.h"
#include "runtime/util/utf8.h"

/* A short slurm.conf can make millions, which are only slow to check. */
enum { MOST_VERTICES = 20000 };

static bool is_text(const char *text)
{
    return utf8_valid_prefix(text, strlen(text)) == strlen(text);
}

static void check_error(const ClusterError *error, const uint8_t *data, size_t size)
{
    REQUIRE(error->status == CLUSTER_INVALID || error->status == CLUSTER_TOO_LARGE);
    REQUIRE(error->message[0] && is_text(error->message) && !strpbrk(error->message, "\n\r\033"));
    REQUIRE(!error->file[0]); /* bytes have no path, so they include nothing */
    if (size && !memchr(data, '\n', size) && memchr(data, '\r', size))
        return; /* Slurm's readers then count lines by CR, and the others do not */
    uint32_t line = 1, width = 0;
    for (size_t i = 0; i < size; i++) {
        width += line == error->position.line && data[i] != '\n';
        line += data[i] == '\n';
    }
    REQUIRE(error->position.line >= 1 && error->position.line <= line);
    REQUIRE(error->position.column >= 1 && error->position.column <= width + 1);
}

static void check_vertices(const jslm_cluster *cluster)
{
    uint32_t count = jslm_cluster_vertex_count(cluster);
    REQUIRE(count > 0);
    for (uint32_t number = 0; number < count; number++) {
        jslm_vertex_info vertex, parent;
        REQUIRE(jslm_cluster_vertex(cluster, number, &vertex));
        REQUIRE(vertex.end > number && vertex.end <= count && vertex.size >= 1);
        REQUIRE(is_text(vertex.type) && is_text(vertex.unit) && (!vertex.name || is_text(vertex.name)));
        if (jslm_cluster_vertex(cluster, vertex.parent, &parent))
            REQUIRE(vertex.parent < number && vertex.end <= parent.end);
    }
}

static void check_hosts(const jslm_cluster *cluster)
{
    int64_t previous_rank = -1;
    for (uint32_t i = 0; i < jslm_cluster_host_count(cluster); i++) {
        jslm_vertex_info host;
        REQUIRE(jslm_cluster_vertex(cluster, jslm_cluster_host(cluster, i), &host));
        REQUIRE(host.rank > previous_rank && jslm_cluster_find_host(cluster, host.name) != JSLM_NONE);
        previous_rank = host.rank;
    }
}

static void check_queues(const jslm_cluster *cluster)
{
    jslm_queue queue;
    for (uint32_t i = 0; jslm_cluster_queue(cluster, i, &queue); i++)
        REQUIRE(is_text(queue.name) && (!queue.hosts || is_text(queue.hosts)));
}

/* Writing may add a root, and nothing else. */
static void check_round_trip(const jslm_cluster *cluster,
                             jslm_status write(const jslm_cluster *, jslm_buffer *))
{
    jslm_buffer text = {0};
    ClusterError error;
    REQUIRE(write(cluster, &text) == JSLM_OK);
    jslm_cluster *again = cluster_read_bytes(text.data, text.length, &error);
    REQUIRE(again || error.status == CLUSTER_TOO_LARGE); /* that root may be one level too many */
    if (again) {
        REQUIRE(jslm_cluster_vertex_count(again) - jslm_cluster_vertex_count(cluster) <= 1);
        REQUIRE(jslm_cluster_host_count(again) == jslm_cluster_host_count(cluster));
        REQUIRE(jslm_cluster_edge_count(again) == jslm_cluster_edge_count(cluster));
    }
    jslm_cluster_free(again);
    jslm_buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (has_long_range(data, size, 3))
        return -1;
    ClusterError error;
    jslm_cluster *cluster = cluster_read_bytes(data, size, &error);
    if (!cluster) {
        check_error(&error, data, size);
    } else if (jslm_cluster_vertex_count(cluster) <= MOST_VERTICES) {
        check_vertices(cluster);
        check_hosts(cluster);
        check_queues(cluster);
        check_round_trip(cluster, cluster_write_jgf);
        check_round_trip(cluster, cluster_write_rv1);
    }
    jslm_cluster_free(cluster);
    return 0;
}
