#include "runtime/schedule/packing.h"

#include <math.h>

static double share(const jslm_candidate *candidate, const char *type, uint64_t asked)
{
    return asked ? (double)jslm_free_amount(candidate, candidate->vertex, type) / (double)asked : INFINITY;
}

/* The part of the job that the vertex has room for. */
static double room(void *context, const jslm_candidate *candidate)
{
    const Packing *packing = context;
    return fmin(share(candidate, "core", packing->cores),
                fmin(share(candidate, "gpu", packing->gpus), share(candidate, "memory", packing->memory)));
}

jslm_status pack_in(jslm_workspace *workspace, const Packing *packing)
{
    return jslm_workspace_set_policy(
        workspace, &(jslm_policy){JSLM_API, JSLM_BY_SCORE, .score = room, .context = (void *)packing}, NULL);
}

uint64_t allocation_host_count(const jslm_cluster *cluster, const jslm_allocation *allocation)
{
    jslm_idset ranks = {0};
    jslm_grant grant;
    jslm_vertex_info info;
    bool has_memory = true;
    for (jslm_cursor cursor = {0}; has_memory && jslm_allocation_next(allocation, &cursor, &grant);)
        if (!grant.slot && jslm_cluster_vertex(cluster, grant.vertex, &info) && info.rank >= 0)
            has_memory = jslm_idset_add(&ranks, (uint32_t)info.rank, (uint32_t)info.rank) == JSLM_OK;
    uint64_t count = has_memory ? jslm_idset_count(&ranks) : UINT64_MAX;
    jslm_idset_free(&ranks);
    return count;
}
