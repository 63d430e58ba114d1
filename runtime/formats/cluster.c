/* Picks the reader for a cluster from the start of its text. */
#include "runtime/formats/cluster.h"

#include "runtime/formats/error.h"
#include "runtime/formats/jgf.h"

static jslm_cluster *read_by_content(Input *input, ClusterError *error)
{
    if (input->chunk_size > 0 && input->chunk[0] == '<') {
        cluster_fail(error, CLUSTER_INVALID, input->position,
                     "this is XML; a cluster must be JGF, which is JSON");
        return NULL;
    }
    return jgf_read(input, error);
}

static jslm_cluster *read_input(Input *input, ClusterError *error)
{
    *error = (ClusterError){0};
    jslm_cluster *cluster = input_open(input, error) ? read_by_content(input, error) : NULL;
    input_close(input);
    return cluster;
}

jslm_cluster *cluster_read_file(FILE *file, ClusterError *error)
{
    return read_input(&(Input){.file = file}, error);
}

jslm_cluster *cluster_read_bytes(const void *bytes, size_t size, ClusterError *error)
{
    return read_input(&(Input){.rest = size ? bytes : "", .rest_size = size}, error);
}
