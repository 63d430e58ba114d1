/*
 * Holding a job to its queue. One that is admitted gets a new plan: on the queue's hosts, with its default
 * duration, and with its ranges and alternatives cut down to the limits.
 */
#ifndef JSL_RUNTIME_SCHEDULE_ADMISSION_H
#define JSL_RUNTIME_SCHEDULE_ADMISSION_H

#include "runtime/schedule/packing.h"

typedef enum {
    ADMITTED,
    ADMITTED_TO_WAIT, /* its queue is down */
    REFUSED_NO_QUEUE, /* it names none, and there is no default */
    REFUSED_UNKNOWN_QUEUE,
    REFUSED_DURATION,
    REFUSED_SIZE,
} AdmissionVerdict;

/* What it points to lasts until the gate's next use, and as long as the plan that was given. */
typedef struct {
    AdmissionVerdict verdict;
    jslm_plan plan; /* the one that was given, if it is refused */
    Packing packing;
    bool is_doubtful;       /* whether the queue refuses this depends on how its site is set up */
    bool is_endless;        /* for the caller to note that it used gate_make_endless */
    uint32_t queue;         /* JSLM_NONE if it is in none */
    jslm_position position; /* to blame: a request for its size, and else the constraint */
    char unknown[64];       /* the name that no queue has */
    char reason[256];       /* unless it is ADMITTED */
} Admission;

typedef struct Gate Gate;

/* NULL when out of memory. */
Gate *gate_new(const jslm_cluster *cluster);
void gate_free(Gate *gate);
/* The gate's own, for dry runs: the cluster with no job and every host up. NULL when out of memory. */
jslm_state *gate_idle_state(Gate *gate);

/*
 * To the queue that the plan names; of several, as in "a,b", the first that it fits. One that names none goes
 * to the default queue, unless it `may_have_no_queue`. On a cluster without queues, every plan stays as it
 * is. These fail only for lack of memory.
 */
jslm_status gate_admit(Gate *gate, const jslm_plan *plan, bool may_have_no_queue, Admission *admission);
/*
 * Applies only the limits and the default duration of a queue that the cluster need not have, for a job whose
 * constraint has its hosts already.
 */
jslm_status gate_limit(Gate *gate, const jslm_plan *plan, const jslm_queue *queue, Admission *admission);
/*
 * A plan's duration of 0 is none, and takes the queue's default. This appends to `bytes` one that insists on
 * having no end, which is only for the functions here.
 */
jslm_status gate_make_endless(const jslm_plan *plan, jslm_buffer *bytes, jslm_plan *endless);
/* Appends "a, b or c": the named queues but `except` where the job could ever run. */
jslm_status gate_list_fitting(Gate *gate, const jslm_plan *plan, uint32_t except, jslm_buffer *names);

#endif
