/* The parts of the targets for Flux. */
#ifndef JSL_TARGET_FLUX_H
#define JSL_TARGET_FLUX_H

#include "compiler/target/jobspec/batch.h"
#include "compiler/target/launcher/launcher.h"
#include "compiler/target/target.h"

/* For an instance with any scheduler, and for one with jsl's. */
extern const JobspecForm flux_stock_form, flux_scheduled_form;
/* The advice for a loss that only a stock Flux has. */
extern const char flux_remedy[];

/* The jobs that a batch holds take the form `held`. */
Lowered flux_lower_stock(const Emitter *emitter, const Job *job, const JobspecForm *held);
Lowered flux_lower_envelope(const Emitter *emitter, const Job *job, const JobspecForm *held);
/* The resources and tasks as a v2 jobspec for the scheduler; a new reference. `lowered` is what it says. */
json_t *flux_v2_request(const Emitter *emitter, const Job *job, const Job **lowered);
/* How an envelope's one task is counted, so that Flux starts as many as the request is granted. */
TaskCount flux_envelope_count(const Emitter *emitter, const Job *request, json_t *shell_options);

/* A draft without the settings that its wrapper sees to. */
Job *flux_draft(const Emitter *emitter, const Job *job);
/* Takes over `value`, for `attributes.system.jsl`. */
void flux_tell_driver(const Emitter *emitter, Job *draft, const char *key, json_t *value);
void flux_pass_pmi(const Emitter *emitter, Job *draft, const Job *job);
/* Its options, streams and signals, and the names of the files that jsl adds. */
void flux_note_settings(const Emitter *emitter, Job *draft, const Job *job, const JobspecForm *held);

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
/* The same for an envelope, whose tasks are those of `request` and learn their places from the shell plugin.
 */
void flux_wrap_granted_tasks(const Emitter *emitter, Job *draft, const Job *job, const Job *request);
void flux_wrap_granted_script(const Emitter *emitter, Job *draft, const Job *job, const Job *request);

/* The shell code that the driver adds to a job which is recorded or retried, and that of its gates. */
void flux_add_witness(Bundle *bundle);

extern const Tracker flux_job_tracker;

#define FLUX_WRAPPER "jsl-task"
#define FLUX_NEST "jsl-nest"

/* What `sched.jsl-reserve` takes; a new reference. */
json_t *flux_reservation_request(const Emitter *emitter, const Job *reservation);
/* The batch that stands for a reservation, holding those of `jobs` that are within it. */
Job *flux_deferred_batch(const Emitter *emitter, const Job *reservation, const Jobs *jobs);
/* Refuses what would have to wait across the edge of a batch, or of a reservation that becomes one. */
void flux_check_dependencies(const Emitter *emitter, const Job *job, bool defers_reservations);

#endif
