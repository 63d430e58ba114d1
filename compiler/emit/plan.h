/* The match plan: a job's request as the byte string that libjslmatch reads. It adds no core. */
#ifndef JSL_EMIT_PLAN_H
#define JSL_EMIT_PLAN_H

#include "compiler/emit/target.h"

void plan_check(const Emitter *emitter, const Job *job);
void plan_emit(const Emitter *emitter, const Job *job, Text *out);

#endif
