/* Follows the jobs of a record on Slurm. They are ours if the path of their script has the record's mark. */
#ifndef JSL_TARGET_SLURM_TRACKER_H
#define JSL_TARGET_SLURM_TRACKER_H

#include "compiler/record/record.h"

extern const Tracker slurm_tracker;

/* The states, besides FAILED, in which a job has failed. The last is NULL. */
typedef struct {
    const char *state, *cause;
} SlurmFailure;

extern const SlurmFailure slurm_failures[];

#endif
