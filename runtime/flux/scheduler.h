/*
 * The scheduler of a Flux instance (RFCs 27, 28 and 33). It speaks Flux's protocol, and leaves each decision
 * to the dispatcher. Whoever starts it has registered the services `sched` and `feasibility`, and runs the
 * broker.
 */
#ifndef JSL_FLUX_SCHEDULER_H
#define JSL_FLUX_SCHEDULER_H

#include "runtime/flux/broker.h"
#include "runtime/flux/cluster/instance_cluster.h"
#include "runtime/schedule/booking.h"

typedef struct Scheduler Scheduler;

/* Each member may be left zero. What they point to must outlive the scheduler. */
typedef struct {
    const jslm_cluster *file; /* the cluster that it was given */
    jslm_policy policy;
    InstanceParent parent;

    /* For sched.jsl-info: two paths, and the module's arguments. */
    const char *module, *program;
    Names arguments;

    void *context;
    void (*warn)(void *context, const char *message); /* of its cluster; that is logged too */
    void (*ready)(void *context);                     /* it is scheduling */
    /* It can do no more. `fault` says why it could not start, and is NULL if the instance is ending. */
    void (*ended)(void *context, const char *fault);
} SchedulerSetup;

/* NULL when out of memory; or later, `ended` says so, perhaps before this returns. */
Scheduler *flux_scheduler_start(Broker broker, const SchedulerSetup *setup);
/* To end one: stop it, have the broker cancel what is unanswered, and free it while `release` still works. */
void flux_scheduler_stop(Scheduler *scheduler);
void flux_scheduler_free(Scheduler *scheduler);

#endif
