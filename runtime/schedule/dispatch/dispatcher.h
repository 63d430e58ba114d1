/*
 * The decisions of a live scheduler: which waiting job starts, where and when. Jobs go by priority with
 * conservative backfill, around advance reservations. It knows no broker and no clock: the caller says what
 * has happened and what time it is, and then calls dispatcher_work. Times are milliseconds since the epoch.
 *
 * What is passed in is copied. Nothing is given twice, even to a job that outstays its end. A call that
 * fails changes nothing, and `error`, which may be NULL, says why in words for the user.
 */
#ifndef JSL_RUNTIME_SCHEDULE_DISPATCH_DISPATCHER_H
#define JSL_RUNTIME_SCHEDULE_DISPATCH_DISPATCHER_H

#include "runtime/schedule/booking.h"

typedef struct Dispatcher Dispatcher;

typedef struct {
    const char *name;
    jslm_plan plan;
    int64_t start, end;
    Names users, groups; /* who may use it; anyone, if both are empty */
    const char *bank;    /* or NULL */
    bool by_shape;       /* it names no hosts, and so may be moved */
    const jslm_allocation *allocation;
    const char *trouble; /* such as a host that is down; or NULL */
} LiveReservation;

typedef struct {
    uint64_t id;
    uint32_t priority;             /* the higher goes first; then the lower id */
    void *context;                 /* the caller's own, which `forgotten` gives back */
    const LiveReservation *within; /* or NULL */
    bool is_running;

    /* What it has; or if it waits, what is planned for it, which is NULL while nothing is. */
    const jslm_allocation *allocation;
    int64_t start, end; /* the end is JSLM_FOREVER for a job with no limit */

    int64_t estimate;   /* of a waiting job's start; 0 if none is known */
    const char *reason; /* why it waits; or NULL */
} LiveJob;

/* These are called only from dispatcher_work, but for `forgotten`. None may call the dispatcher. */
typedef struct {
    void *context;
    void (*started)(void *context, const LiveJob *job);
    void (*denied)(void *context, const LiveJob *job, const char *reason); /* it is then forgotten */
    void (*explained)(void *context, const LiveJob *job); /* its estimate or its reason has changed */
    void (*forgotten)(void *context, const LiveJob *job); /* once for each job, however it goes */
    void (*moved)(void *context, const LiveReservation *reservation); /* or its trouble has changed */
    void (*closed)(void *context,
                   const LiveReservation *reservation); /* its window is over; it is then freed */
} DispatchEvents;

/* The cluster must outlive it. Hosts start as the cluster has them. `policy` may be NULL. */
jslm_status dispatcher_new(const jslm_cluster *cluster, const jslm_policy *policy, DispatchEvents events,
                           Dispatcher **dispatcher, jslm_error *error);
void dispatcher_free(Dispatcher *dispatcher);

/*
 * Starts what can start, and plans on. It returns within about 20 ms, with the time at which it wants to be
 * called again: `now` if it has more to do, JSLM_FOREVER if only news could change anything. Call it also
 * after any other call here that changes something; once after several will do.
 */
int64_t dispatcher_work(Dispatcher *dispatcher, int64_t now);

/* ---- Jobs ---- */

typedef struct {
    uint64_t id;
    uint32_t priority;
    void *context;
    jslm_plan plan;          /* with its duration; it has been through admission */
    const char *reservation; /* or NULL */
    const char *user;        /* NULL for one whom every reservation admits */
    Names groups;
} LiveRequest;

/* JSLM_INVALID if it could never run, even with every host up; or may not use its reservation. */
jslm_status dispatcher_check(Dispatcher *dispatcher, const LiveRequest *request, int64_t now,
                             jslm_error *error);
/* Likewise, and for an id that is there. Otherwise the job waits. */
jslm_status dispatcher_submit(Dispatcher *dispatcher, const LiveRequest *request, int64_t now,
                              jslm_error *error);
/* Forgets a job that waits. False if there is none. */
bool dispatcher_cancel(Dispatcher *dispatcher, uint64_t id);
void dispatcher_prioritize(Dispatcher *dispatcher, uint64_t id, uint32_t priority);

typedef struct {
    uint64_t id;
    void *context;
    const jslm_allocation *allocation;
    int64_t start, end;
    const char *reservation; /* that it was started in, or NULL; one that is gone is no fault */
} RunningJob;

/* Takes in a job that is running already. Restore the reservations first. JSLM_INVALID if another has any of
 * it. */
jslm_status dispatcher_adopt(Dispatcher *dispatcher, const RunningJob *running, int64_t now,
                             jslm_error *error);
/* A running job gives back these hosts; or for NULL, all, and is forgotten. JSLM_INVALID if there is none. */
jslm_status dispatcher_release(Dispatcher *dispatcher, uint64_t id, const jslm_idset *ranks, int64_t now,
                               jslm_error *error);
/* Moves a running job's end. JSLM_INVALID if it would then run into a reservation, or out of its own. */
jslm_status dispatcher_set_end(Dispatcher *dispatcher, uint64_t id, int64_t end, int64_t now,
                               jslm_error *error);

/* NULL if there is none. */
const LiveJob *dispatcher_job(const Dispatcher *dispatcher, uint64_t id);
/* The job with the lowest id above `after`, or NULL; so a listing can go on after other calls. */
const LiveJob *dispatcher_next_job(const Dispatcher *dispatcher, uint64_t after);

/* ---- Hosts ---- */

/* Ranks that the cluster lacks are passed over. */
void dispatcher_set_down(Dispatcher *dispatcher, const jslm_idset *ranks, bool down);
bool dispatcher_is_down(const Dispatcher *dispatcher, uint32_t host_vertex);

/* ---- Reservations ---- */

typedef struct {
    /*
     * Its `end` and `trouble` are not read. With an `allocation`, it is one that was made earlier: it may
     * have begun, and gets just that; or if that is taken and it is by shape, an equal one.
     */
    LiveReservation reservation;
    bool may_start_later; /* it takes the earliest window from its start */
    bool is_dry_run;      /* `made` is then set to NULL */
} LiveReservationRequest;

/*
 * Running jobs and other reservations are in its way; waiting jobs are not. To ask again for one that is
 * there, with the same plan and start, only changes its users, groups and bank. JSLM_INVALID says why not.
 */
jslm_status dispatcher_reserve(Dispatcher *dispatcher, const LiveReservationRequest *request, int64_t now,
                               const LiveReservation **made, jslm_error *error);
/* Its running jobs go on to their ends, and its waiting ones are denied. False if there is none. */
bool dispatcher_unreserve(Dispatcher *dispatcher, const char *name, int64_t now);
/* In the order made; NULL past the last. */
const LiveReservation *dispatcher_reservation(const Dispatcher *dispatcher, uint32_t index);

#endif
