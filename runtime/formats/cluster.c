/* Reads a cluster with the reader that its content calls for. */
#include "runtime/formats/cluster.h"

#include <string.h>

#include "runtime/formats/readers.h"

static bool is_xml(const Input *input)
{
    size_t at = 0;
    while (at < input->chunk_size && input->chunk[at] && strchr(" \t\r\n", input->chunk[at]))
        at++;
    return at < input->chunk_size && input->chunk[at] == '<';
}

static jslm_cluster *read_input(Input *input, ClusterError *error)
{
    jslm_cluster *cluster = NULL;
    if (input_open(input, error))
        cluster = is_xml(input)             ? lstopo_read(input, error)
                  : is_slurm_cluster(input) ? slurm_read(input, error)
                  : is_flux_toml(input)     ? flux_toml_read(input, error)
                                            : json_cluster_read(input, error);
    input_close(input);
    return cluster;
}

jslm_cluster *cluster_read_file(FILE *file, ClusterError *error)
{
    return cluster_read_rest("", 0, file, error);
}

jslm_cluster *cluster_read_rest(const char *start, size_t size, FILE *file, ClusterError *error)
{
    return read_input(&(Input){.file = file, .rest = start, .rest_size = size}, error);
}

jslm_cluster *cluster_read_bytes(const void *bytes, size_t size, ClusterError *error)
{
    return cluster_read_named(bytes, size, NULL, error);
}

jslm_cluster *cluster_read_named(const void *bytes, size_t size, const char *path, ClusterError *error)
{
    return read_input(&(Input){.path = path, .rest = size ? bytes : "", .rest_size = size}, error);
}

bool cluster_starts_foreign(const char *start)
{
    start += strspn(start, "\xEF\xBB\xBF \t\r\n");
    return *start && strchr("{[<", *start);
}

bool cluster_is_in(const void *bytes, size_t size)
{
    Input input = {.rest = size ? bytes : "", .rest_size = size};
    bool is_cluster =
        input_open(&input, &(ClusterError){0}) &&
        (is_xml(&input) || is_slurm_cluster(&input) || is_flux_toml(&input) || is_json_cluster(&input));
    input_close(&input);
    return is_cluster;
}
