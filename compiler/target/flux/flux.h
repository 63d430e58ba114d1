/* The parts of the target for a stock Flux. */
#ifndef JSL_TARGET_FLUX_H
#define JSL_TARGET_FLUX_H

#include "compiler/target/launcher/launcher.h"
#include "compiler/target/target.h"

/* The texts of submit.py and launch.py. */
extern const char flux_submit[], flux_checks[], flux_launch[];

/*
 * Leaves a draft of nodes, slots, cores and GPUs with one task, which stands for all that it had. Returns the
 * layout of those.
 */
Layout flux_merge_tasks(const Emitter *emitter, Job *draft);
/* Whether a node's GPUs, divided evenly among its tasks, give each its own. */
bool flux_tasks_own_gpus(const Layout *layout);

/* Makes the draft's one task start a wrapper: of the layout's tasks, or of a batch's script. */
void flux_wrap_tasks(const Emitter *emitter, Job *draft, const Job *job, const Layout *layout);
void flux_wrap_script(const Emitter *emitter, Job *draft, const Job *job, const Layout *layout);

#define FLUX_WRAPPER "jsl-task"

/* The batch that stands for a reservation, holding those of `jobs` that are within it. */
Job *flux_deferred_batch(const Emitter *emitter, const Job *reservation, const Jobs *jobs);
/* Refuses what would have to wait across the edge of a batch or reservation. */
void flux_check_dependencies(const Emitter *emitter, const Job *job);

#endif
