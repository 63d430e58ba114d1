/* From a job to its binding, for the harnesses that compile what they match. */
#ifndef JSL_FUZZ_MATCHING_H
#define JSL_FUZZ_MATCHING_H

#include "compiler/target/catalog/catalog.h"
#include "fuzz/require.h"
#include "jslmatch.h"

/* NULL if a plan cannot say the job. */
static inline jslm_binding *bind_job(const jslm_cluster *cluster, const Job *job, Arena *arena)
{
    const Target *target = target_named("plan");
    const TargetOptions options = {0};
    Diagnostics diagnostics = {.arena = arena};
    target_check(target, &options, job, &diagnostics);
    if (diagnostics.errors)
        return NULL;
    Text bytes = {0};
    jslm_plan plan;
    jslm_binding *binding;
    target_emit(target, &options, job, &bytes);
    REQUIRE(jslm_plan_open(bytes.data, bytes.length, &plan, NULL) == JSLM_OK);
    REQUIRE(jslm_bind(cluster, &plan, &binding, NULL) == JSLM_OK);
    text_free(&bytes);
    return binding;
}

#endif
