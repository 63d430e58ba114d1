/* What a cluster's queues make of a job, in the program's terms. */
#ifndef JSL_LOWER_ADMISSION_H
#define JSL_LOWER_ADMISSION_H

#include "compiler/base/diagnostic.h"
#include "compiler/ir/program.h"
#include "runtime/schedule/admission.h"

/* It is freed with the arena. */
Gate *gate_in(Arena *arena, const jslm_cluster *cluster);
/* `job` is NULL if only its plan is known. No queue holds a reservation, nor a job in one that names none. */
Admission admit_job(Gate *gate, const Job *job, const jslm_plan *plan);
/* The statement to blame for any verdict but ADMITTED. */
Span admission_blame(const Job *job, const Admission *admission);
/* The queue that an unknown one probably meant, or NULL. */
const char *nearest_queue(const jslm_cluster *cluster, const Admission *admission);
/* Likewise for a property that the job requires. */
const char *nearest_property(Arena *arena, const jslm_cluster *cluster, const Job *job);
/* "it would fit the queue a or b", or NULL. */
const char *other_queues(Arena *arena, Gate *gate, const jslm_plan *plan, const Admission *admission);
/* On a cluster without queues: warns of each `queue` that names no property, if hosts have any. */
void check_queue_properties(const Jobs *jobs, const jslm_cluster *cluster, Diagnostics *diagnostics);
/* Warns of each `require` that leaves out a host that the cluster does not have. */
void check_required_hosts(const Jobs *jobs, const jslm_cluster *cluster, Diagnostics *diagnostics);
/* Whether it names no hosts, and so may be moved. */
bool reservation_is_by_shape(const Job *reservation);

#endif
