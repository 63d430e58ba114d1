#include "compiler/site/live.h"

#include <stdlib.h>

#include "compiler/site/parts.h"

const char *live_scheduler(Arena *arena)
{
    bool has_flux = is_on_path(arena, "flux");
    if (is_on_path(arena, "sbatch") && !(has_flux && getenv("FLUX_URI")))
        return "slurm";
    return has_flux ? "flux" : NULL;
}

jslm_cluster *understood(jslm_cluster *cluster, const char *program, ClusterError *error)
{
    if (cluster)
        return cluster;
    ClusterError fault = *error;
    must_have_memory(fault.status != CLUSTER_NO_MEMORY);
    *error = (ClusterError){0};
    cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE, "cannot read what `%s` printed: %s", program,
                 fault.message);
    return NULL;
}

jslm_cluster *live_cluster(const char *scheduler, ClusterError *error)
{
    *error = (ClusterError){0};
    if (!scheduler) {
        cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE,
                     "there is no live cluster, as neither `sbatch` nor `flux` is on PATH");
        return NULL;
    }
    Arena arena = {0};
    jslm_cluster *cluster = (same_text(scheduler, "slurm") ? ask_slurm : ask_flux)(&arena, error);
    arena_free(&arena);
    return cluster;
}
