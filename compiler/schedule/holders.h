/* Puts what a live cluster's own jobs and reservations hold on the schedule. */
#ifndef JSL_SCHEDULE_HOLDERS_H
#define JSL_SCHEDULE_HOLDERS_H

#include "compiler/schedule/scheduler.h"
#include "compiler/site/holder.h"
#include "compiler/site/plan.h"

/*
 * Call it before adding any job. Each becomes a booking that `is_live`. It never fails: what several of them
 * hold, or a booking of the state as well, is in use for as long as any has it.
 */
void scheduler_add_holders(Scheduler *scheduler, const Holders *holders);
/* Likewise, and jobs that it has not started yet count too. */
void scheduler_add_plan(Scheduler *scheduler, const LivePlan *plan);

#endif
