/* Any bytes are refused with a place, or give a cluster that is the same once written as Rv2 and read back.
 */
#include "runtime/formats/rv2/rv2.h"

#include "compiler/import/cluster/compare.h"
#include "fuzz/require.h"

/* A few digits can ask for millions of vertices, which is allowed but slow. */
static bool has_long_number(const uint8_t *data, size_t size)
{
    size_t digits = 0;
    for (size_t i = 0; i < size && digits < 3; i++)
        digits = data[i] >= '0' && data[i] <= '9' ? digits + 1 : 0;
    return digits == 3;
}

static jslm_cluster *read_bytes(const void *bytes, size_t size, ClusterError *error)
{
    Input input = {.rest = size ? bytes : "", .rest_size = size};
    jslm_cluster *cluster = input_open(&input, error) ? rv2_read(&input, error) : NULL;
    input_close(&input);
    return cluster;
}

static void check_round_trip(const jslm_cluster *cluster)
{
    jslm_buffer text = {0};
    ClusterError error;
    Arena arena = {0};
    REQUIRE(rv2_write_cluster(cluster, &text) == JSLM_OK);
    jslm_cluster *again = read_bytes(text.data, text.length, &error);
    REQUIRE(again && jslm_cluster_vertex_count(again) == jslm_cluster_vertex_count(cluster));
    REQUIRE(jslm_cluster_edge_count(again) == jslm_cluster_edge_count(cluster));
    REQUIRE(!cluster_lacks(&arena, again, cluster, false).count &&
            !cluster_lacks(&arena, cluster, again, false).count);
    arena_free(&arena);
    jslm_cluster_free(again);
    jslm_buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (has_long_number(data, size))
        return -1;
    ClusterError error;
    jslm_cluster *cluster = read_bytes(data, size, &error);
    if (cluster)
        check_round_trip(cluster);
    else
        REQUIRE(error.status != CLUSTER_OK && error.message[0] && error.position.line >= 1);
    jslm_cluster_free(cluster);
    return 0;
}
