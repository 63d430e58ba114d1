/*
 * The part of an envelope's grant that lets the shell plugin put each task on its slot:
 *
 *   {"hosts": [{"name", "rank", "cores", "threads", "gpus"}, ...],
 *    "slots": {LABEL: [[host, turn, cores, threads, gpus, named cores], ...], ...},
 *    "kinds": [{"task", "slot", "count", "cyclic"}, ...]}
 *
 * An entry of "slots" is a place: a slot, or its part on one host, which it names by its index in "hosts".
 * A label's tasks are counted out to its places by "turn". Cores and GPUs are idsets, and a thread is [core,
 * index in it]. "task" is an index in the request's tasks; one whose alternative was not taken has no kind.
 * Nothing is listed for each task, so the size is bounded by the allocation's and the request's.
 * compiler/target/flux/places.py reads it.
 */
#ifndef JSL_RUNTIME_FLUX_SHELL_SLOTS_H
#define JSL_RUNTIME_FLUX_SHELL_SLOTS_H

#include <jansson.h>

#include "jslmatch.h"

typedef struct {
    json_t *part;
    int64_t task_count;
    jslm_idset busy_ranks; /* of the hosts that run a task */
} GrantedSlots;

/* `tasks` are those of a request that jslf_read_jobspec accepts. Free the result either way. */
jslm_status granted_slots_find(const jslm_cluster *cluster, const jslm_allocation *allocation,
                               const json_t *tasks, GrantedSlots *slots);
void granted_slots_free(GrantedSlots *slots);

#endif
