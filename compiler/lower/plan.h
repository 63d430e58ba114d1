/* The match plan: a job's request as the byte string that libjslmatch reads. It adds no core. */
#ifndef JSL_LOWER_PLAN_H
#define JSL_LOWER_PLAN_H

#include "compiler/lower/emitter.h"
#include "jslmatch.h"

void plan_check(const Emitter *emitter, const Job *job);
void plan_emit(const Emitter *emitter, const Job *job, Text *out);
/* For callers that only match. It leaves out whatever a plan cannot say. */
void plan_write(const Job *job, Text *out);

/* Where the job's plan has that statement. */
jslm_position plan_position(const Job *job, Span span);
/* The statement that a refusal of the job's plan points at, and its resource; NULL for a constraint. */
Span plan_blame(const Job *job, const jslm_reason *reason, Resource **resource);

#endif
