/* Asks Flux. */
#include "compiler/site/parts.h"

jslm_cluster *ask_flux(Arena *arena, ClusterError *error)
{
    Call call = {.words = (const char *[]){"flux", "resource", "R", NULL}};
    if (!calls_run(arena, &call, 1, error) || !call_succeeded(&call, error))
        return NULL;
    return understood(cluster_read_bytes(call.output, call.output_size, error), "flux", error);
}
