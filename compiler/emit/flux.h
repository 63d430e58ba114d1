/* The parts of the target for a stock Flux. */
#ifndef JSL_EMIT_FLUX_H
#define JSL_EMIT_FLUX_H

#include "compiler/emit/target.h"

/* The texts of flux_submit.py, flux_launch.py and flux_task.sh. */
extern const char flux_submit[], flux_launch[], flux_task[];

/*
 * Leaves a draft of nodes, slots, cores and GPUs with one task, which stands for all that it had. Returns
 * those as flux_launch.py describes them, owned by the scratch arena.
 */
json_t *flux_merge_tasks(const Emitter *emitter, Job *draft);
/* Whether each task of such a draft has GPUs that are its alone. */
bool flux_tasks_own_gpus(const Job *draft);

/* The batch that stands for a reservation, holding those of `jobs` that are within it. */
Job *flux_deferred_batch(const Emitter *emitter, const Job *reservation, const Jobs *jobs);

#endif
