/* Making a cluster from the top down. */
#include "runtime/formats/model/assembly.h"

static void check(Assembly *assembly, jslm_status status, const jslm_error *cause)
{
    if (status != JSLM_OK)
        cluster_accepted(assembly->error, status, cause, assembly->position);
}

bool assembly_open(Assembly *assembly, jslm_position position, ClusterError *error)
{
    *assembly = (Assembly){jslm_builder_new(), error, position};
    return assembly->builder || cluster_fail_memory(error);
}

uint32_t assembly_add(Assembly *assembly, uint32_t parent, jslm_vertex vertex)
{
    uint32_t number = JSLM_NONE;
    jslm_error cause;
    vertex.api = JSLM_API;
    if (cluster_ok(assembly->error))
        check(assembly, jslm_builder_add_vertex(assembly->builder, &vertex, &number, &cause), &cause);
    if (parent != JSLM_NONE)
        assembly_link(assembly, (jslm_edge){NULL, parent, number});
    return number;
}

uint32_t assembly_add_plain(Assembly *assembly, uint32_t parent, const char *type, int64_t id)
{
    return assembly_add(assembly, parent, (jslm_vertex){.type = type, .id = id, .rank = -1});
}

void assembly_link(Assembly *assembly, jslm_edge edge)
{
    jslm_error cause;
    if (cluster_ok(assembly->error))
        check(assembly, jslm_builder_add_edge(assembly->builder, edge.subsystem, edge.from, edge.to, &cause),
              &cause);
}

void assembly_set_attribute(Assembly *assembly, uint32_t vertex, const char *key, const char *value)
{
    jslm_error cause;
    if (cluster_ok(assembly->error))
        check(assembly, jslm_builder_set_attribute(assembly->builder, vertex, key, value, &cause), &cause);
}

void assembly_add_queue(Assembly *assembly, jslm_queue queue)
{
    jslm_error cause;
    queue.api = JSLM_API;
    if (cluster_ok(assembly->error))
        check(assembly, jslm_builder_add_queue(assembly->builder, &queue, &cause), &cause);
}

jslm_cluster *assembly_finish(Assembly *assembly)
{
    jslm_cluster *cluster = NULL;
    jslm_error cause;
    if (cluster_ok(assembly->error))
        check(assembly, jslm_builder_finish(assembly->builder, &cluster, &cause), &cause);
    return cluster;
}

void assembly_close(Assembly *assembly)
{
    jslm_builder_free(assembly->builder);
}
