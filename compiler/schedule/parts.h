/* The scheduler's own state, which jobs and reservations share. */
#ifndef JSL_SCHEDULE_PARTS_H
#define JSL_SCHEDULE_PARTS_H

#include "compiler/schedule/scheduler.h"

struct Scheduler {
    Schedule *schedule;
    Arena *arena;
    SchedulerOptions options;
    Diagnostics *diagnostics;

    /* If jobs are followed: */
    Map jobs;        /* the latest booking of each name */
    Bookings placed; /* by the job's position */
    Map waits;       /* for sweeps, by dependency_key */
    Map limiters;    /* by the name of the sweep */
};

static inline Request request_of(const Scheduler *scheduler, const PlannedJob *planned)
{
    const Job *job = planned->job;
    return (Request){planned->plan, planned->binding, job ? job->bank.text : NULL, scheduler->options.user,
                     job ? job->name.text : NULL};
}

static inline Names names_of(Strings strings)
{
    return (Names){strings.items, strings.count};
}

#endif
