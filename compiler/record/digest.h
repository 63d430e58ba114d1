/* How a job is known again by a later run: which job it is, and whether what it does has changed. */
#ifndef JSL_RECORD_DIGEST_H
#define JSL_RECORD_DIGEST_H

#include "compiler/ir/program.h"
#include "compiler/record/record.h"

/* What an option says besides when and where its job runs; NULL for nothing. */
typedef const char *OptionEssence(Arena *arena, const Option *option);

/*
 * Gives the record an entry for each of these jobs, in their order. They are a program's, with all that they
 * wait for. Digests are stored, so a job that could be written for an earlier release must keep its own.
 * `container_loss` is NULL, or says how far they may do without their containers.
 */
void record_add_jobs(Record *record, const Jobs *jobs, OptionEssence *essence, const char *container_loss);

#endif
