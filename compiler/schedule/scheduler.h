/* From jobs to the runtime's schedule: what they wait for, and the diagnostics for what it refuses. */
#ifndef JSL_SCHEDULE_SCHEDULER_H
#define JSL_SCHEDULE_SCHEDULER_H

#include "compiler/base/diagnostic.h"
#include "compiler/ir/program.h"
#include "compiler/schedule/schedule.h"

/* Why its queue does not let a job start. */
typedef struct {
    BookingStatus status;
    const char *reason;
    jslm_position position;
} Refusal;

typedef struct {
    jslm_plan plan;
    const jslm_binding *binding; /* shared by all jobs with the same request */
    const Job *job;              /* NULL if only its plan was given */
    const Refusal *refusal;      /* or NULL */
    const Packing *packing;      /* or NULL */
} PlannedJob;

typedef struct {
    bool may_wait;     /* a job that is busy now gets a later start; one in a reservation always may */
    bool follows_jobs; /* dependencies, `not-before` and `limit` count; no two jobs share a position */
    const char *user;  /* who asks, or NULL to skip that check */
    Strings groups;    /* of that user */
} SchedulerOptions;

typedef struct Scheduler Scheduler;

/*
 * Starts the schedule. The scheduler lives in the arena of the diagnostics, among which a reservation that
 * cannot be made is an error. After an error here, nothing may be added.
 */
Scheduler *scheduler_start(Schedule *schedule, SchedulerOptions options, Diagnostics *diagnostics);
/* Each appends a booking, except for a reservation that is kept already, or that fails. */
void scheduler_add_reservation(Scheduler *scheduler, const PlannedJob *planned);
void scheduler_add_job(Scheduler *scheduler, const PlannedJob *planned);

#endif
