/* What a job asks the matcher for. */
#ifndef JSL_TARGET_LOCAL_REQUEST_H
#define JSL_TARGET_LOCAL_REQUEST_H

#include "compiler/ir/program.h"
#include "jslmatch.h"

/* Set the first two and leave the rest zeroed. */
typedef struct {
    Arena *arena; /* comes to own the bindings */
    const jslm_cluster *machine;
    jslm_plan last_plan;
    jslm_binding *last_binding;
} Binder;

/* Neighbours that ask for the same get the same binding. NULL for a request that the matcher does not take.
 */
const jslm_binding *bind_job(Binder *binder, const Job *job);
/* Finds room from time 0 for ever, and holds nothing. A NULL binding never fits. */
jslm_result match_now(jslm_timeline *timeline, const jslm_binding *binding, jslm_workspace *workspace);

#endif
