/*
 * What a job is given, as two keys of its folder in the KVS: `R`, for Flux, and `jsl`, the grant, which has
 * what R cannot say. docs/systems/flux-scheduler.md describes the grant.
 */
#ifndef JSL_FLUX_GRANT_H
#define JSL_FLUX_GRANT_H

#include <jansson.h>

#include "jslmatch.h"

/* Flux reads a count of tasks in 32 bits. */
#define TOO_MANY_TASKS "it has more than 2,147,483,647 tasks, which is the most that Flux allows"

typedef struct {
    const jslm_cluster *cluster;
    const char *digest;
    jslm_workspace *workspace;
    const jslm_allocation *allocation;
    int64_t start, end;                    /* milliseconds since the epoch; the end may be JSLM_FOREVER */
    const char *name, *bank, *reservation; /* each may be NULL */
    const char *request;                   /* the v2 jobspec of an envelope; NULL for any other job */
    bool is_from_jsl; /* its jobspec has `attributes.system.jsl`, so its tasks will want "rv2" */
    jslm_plan plan;   /* that was matched: the request, cut down to its queue's limits */
} GrantInputs;

/* Appends the two texts. JSLM_INVALID, with words for the user, if Flux could not run a job on that. */
jslm_status grant_write(const GrantInputs *inputs, jslm_buffer *r, jslm_buffer *grant, jslm_error *error);

/*
 * The allocation of a grant, to be freed. JSLM_INVALID if it is damaged, of a later version or another
 * cluster, or not the one that was written with the R that has this `start`. JSLM_NO_MEMORY.
 */
jslm_status grant_allocation(const json_t *grant, const jslm_cluster *cluster, const char *digest,
                             int64_t start, jslm_allocation **allocation);

#endif
