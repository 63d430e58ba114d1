/*
 * What a job may ask of a system that runs it. Each system has one row of Handlings, which both refuses what
 * it cannot do and fills its column of the manual's table.
 */
#ifndef JSL_TARGET_FEATURE_H
#define JSL_TARGET_FEATURE_H

#include "compiler/ir/program.h"

typedef enum {
    FEATURE_VARIABLES,
    FEATURE_SEVERAL_TASKS,
    FEATURE_FILES,
    FEATURE_BATCH,
    FEATURE_HELD_JOBS,
    FEATURE_CONFIG,
    FEATURE_SERVICE,
    FEATURE_READY,
    FEATURE_AFTER,
    FEATURE_AFTER_ANY,
    FEATURE_AFTER_FAILED,
    FEATURE_AFTER_STARTED,
    FEATURE_NOT_BEFORE,
    FEATURE_OUTSIDE_JOB,
    FEATURE_OTHER_DEPENDENCY,
    FEATURE_LIMIT,
    FEATURE_RETRY,
    FEATURE_SIGNAL,
    FEATURE_STREAMS,
    FEATURE_REQUIRE,
    FEATURE_QUEUE,
    FEATURE_BANK,
    FEATURE_PROJECT,
    FEATURE_PREEMPTIBLE,
    FEATURE_SETUP,
    FEATURE_CONTAINER,
    FEATURE_CONTAINER_COMMAND,
    FEATURE_PMI,
    FEATURE_ATTRIBUTES,
    FEATURE_DISTRIBUTION,
    FEATURE_MEMORY,
    FEATURE_GPUS,
    FEATURE_PER_NODE,
    FEATURE_WHERE,
    FEATURE_RANGES,
    FEATURE_ALTERNATIVES,
    FEATURE_VIA,
    FEATURE_RESERVATION,
    FEATURE_WITHIN,
    FEATURE_SLURM_RESOURCES,
    FEATURE_COUNT
} Feature;

typedef struct {
    bool is_done;
    /* A few words for the table. If it is not done, what --lossy does instead; NULL is "it is left out". */
    const char *how;
} Handling;

#define DONE(how)                                                                                            \
    {                                                                                                        \
        true, how                                                                                            \
    }
#define REFUSED(lossy_outcome)                                                                               \
    {                                                                                                        \
        false, lossy_outcome                                                                                 \
    }

typedef struct {
    const char *phrase; /* as messages and the manual name it */
    const char *kind;   /* the word for --lossy=WHAT */
} FeatureInfo;

const FeatureInfo *feature_info(Feature feature);

typedef void FeatureVisitor(Feature feature, Span span, const void *context);

/* Visits each use that the job itself makes of a feature, but not those of the jobs that it holds. */
void visit_features(const Job *job, FeatureVisitor *visit, const void *context);

#endif
