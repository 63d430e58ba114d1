#include "compiler/site/live.h"

#include <stdlib.h>

#include "compiler/site/parts.h"

enum { MAX_QUOTED_BYTES = 80 };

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

void fail_on_answer(const Call *call, const char *wanted, ClusterError *error)
{
    const char *said = call->output + strspn(call->output, " \t\r\n");
    size_t length = strcspn(said, "\r\n");
    cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE, "`%s` printed no %s%s%.*s", call->name, wanted,
                 length ? ", but: " : "", length < MAX_QUOTED_BYTES ? (int)length : MAX_QUOTED_BYTES, said);
}

jslm_cluster *live_cluster(const char *scheduler, ClusterError *error)
{
    return live_cluster_in_use(scheduler, NULL, NULL, NULL, error);
}

bool has_scheduler(const char *scheduler, ClusterError *error)
{
    *error = (ClusterError){0};
    return scheduler || cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE,
                                     "there is no live cluster, as neither `sbatch` nor `flux` is on PATH");
}

jslm_cluster *live_cluster_in_use(const char *scheduler, Arena *arena, Holders *holders, LivePlan *plan,
                                  ClusterError *error)
{
    if (!has_scheduler(scheduler, error))
        return NULL;
    Arena scratch = {0};
    jslm_cluster *cluster = (same_text(scheduler, "slurm") ? ask_slurm : ask_flux)(
        &(Question){arena, holders, plan}, &scratch, error);
    arena_free(&scratch);
    return cluster;
}
