/* Reads a cluster with the reader that its content calls for. */
#include "runtime/formats/cluster.h"

#include "runtime/formats/detect.h"

static jslm_cluster *read_input(Input *input, ClusterError *error)
{
    *error = (ClusterError){0};
    ClusterReader *reader = input_open(input, error) ? detect_reader(input, error) : NULL;
    jslm_cluster *cluster = reader ? reader(input, error) : NULL;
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

bool cluster_is_in(const void *bytes, size_t size)
{
    Input input = {.rest = size ? bytes : "", .rest_size = size};
    bool is_cluster = input_open(&input, &(ClusterError){0}) && detect_cluster(&input);
    input_close(&input);
    return is_cluster;
}
