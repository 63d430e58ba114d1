/* Gives each reservation its window, and then each job in turn the earliest time at which it fits. */
#ifndef JSL_SCHEDULE_SCHEDULER_H
#define JSL_SCHEDULE_SCHEDULER_H

#include "compiler/base/diagnostic.h"
#include "compiler/ir/program.h"
#include "compiler/schedule/schedule.h"

typedef struct {
    jslm_plan plan;
    const jslm_binding *binding; /* shared by all jobs with the same request */
    const Job *job;              /* NULL if only its plan was given */
} PlannedJob;

typedef struct {
    jslm_workspace *workspace;
    uint64_t budget;
    bool may_wait;     /* a job that is busy now gets a later start; one in a reservation always may */
    bool follows_jobs; /* dependencies, `not-before` and `limit` count */
    const char *user;  /* who asks, or NULL to skip that check */
    Strings groups;    /* of that user */
} SchedulerOptions;

typedef struct Scheduler Scheduler;

/*
 * Holds the bookings that the schedule has already, and moves or reports those whose hosts are down. The
 * scheduler lives in the schedule's arena. A reservation that cannot be made is an error among the
 * diagnostics.
 */
Scheduler *scheduler_start(Schedule *schedule, SchedulerOptions options, Diagnostics *diagnostics);
/* Each appends a booking, except for a reservation that is kept already, or that fails. */
void scheduler_add_reservation(Scheduler *scheduler, const PlannedJob *planned);
void scheduler_add_job(Scheduler *scheduler, const PlannedJob *planned);

/*
 * Drops the oldest booking of that name that has not ended, or else the oldest. Returns how many went: a
 * reservation takes its jobs along.
 */
size_t schedule_release(Schedule *schedule, const char *name);

#endif
