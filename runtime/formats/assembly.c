/* Making a cluster from the top down. */
#include "runtime/formats/assembly.h"

#include "runtime/formats/error.h"

static bool succeeded(Assembly *assembly, jslm_status status, const jslm_error *cause)
{
    return status == JSLM_OK ||
           cluster_fail(assembly->error, cluster_status_of(status), assembly->position, "%s", cause->message);
}

bool assembly_open(Assembly *assembly, jslm_position position, ClusterError *error)
{
    *assembly = (Assembly){jslm_builder_new(), error, position};
    return assembly->builder || cluster_fail_memory(error);
}

uint32_t assembly_add(Assembly *assembly, uint32_t parent, jslm_vertex vertex)
{
    uint32_t number;
    jslm_error cause;
    vertex.api = JSLM_API;
    if (!succeeded(assembly, jslm_builder_add_vertex(assembly->builder, &vertex, &number, &cause), &cause))
        return JSLM_NONE;
    return parent == JSLM_NONE || assembly_link(assembly, &(jslm_edge){NULL, parent, number}) ? number
                                                                                              : JSLM_NONE;
}

uint32_t assembly_add_plain(Assembly *assembly, uint32_t parent, const char *type, int64_t id)
{
    return assembly_add(assembly, parent, (jslm_vertex){.type = type, .id = id, .rank = -1});
}

uint32_t assembly_add_pool(Assembly *assembly, uint32_t parent, const char *type, uint64_t size,
                           const char *unit)
{
    return assembly_add(assembly, parent,
                        (jslm_vertex){.type = type, .id = -1, .rank = -1, .size = size, .unit = unit});
}

bool assembly_add_ids(Assembly *assembly, uint32_t parent, const char *type, const jslm_idset *ids)
{
    for (size_t i = 0; i < ids->range_count; i++)
        for (int64_t id = ids->ranges[i].first; id <= ids->ranges[i].last; id++)
            if (assembly_add_plain(assembly, parent, type, id) == JSLM_NONE)
                return false;
    return true;
}

bool assembly_link(Assembly *assembly, const jslm_edge *edge)
{
    jslm_error cause;
    return succeeded(assembly,
                     jslm_builder_add_edge(assembly->builder, edge->subsystem, edge->from, edge->to, &cause),
                     &cause);
}

bool assembly_set_attribute(Assembly *assembly, uint32_t vertex, const char *key, const char *value)
{
    jslm_error cause;
    return succeeded(assembly, jslm_builder_set_attribute(assembly->builder, vertex, key, value, &cause),
                     &cause);
}

jslm_cluster *assembly_finish(Assembly *assembly)
{
    jslm_cluster *cluster;
    jslm_error cause;
    return succeeded(assembly, jslm_builder_finish(assembly->builder, &cluster, &cause), &cause) ? cluster
                                                                                                 : NULL;
}

void assembly_close(Assembly *assembly)
{
    jslm_builder_free(assembly->builder);
}
