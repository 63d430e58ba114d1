/*
 * Runs a program on this machine. The jsl process decides what starts when, and shows the output. Each job
 * has a keeper, which starts the tasks, keeps the time limit, and adopts whatever they leave behind:
 *
 *     jsl ── keeper ── task ...
 *         └─ keeper ── a batch's script ── $JSL_LAUNCH ── task ...
 */
#ifndef JSL_TARGET_LOCAL_RUN_H
#define JSL_TARGET_LOCAL_RUN_H

#include "compiler/base/diagnostic.h"
#include "compiler/ir/program.h"
#include "compiler/record/record.h"
#include "compiler/target/launcher/software.h"
#include "jslmatch.h"

typedef struct {
    const jslm_cluster *machine;
    bool oversubscribe;   /* a job that the machine cannot hold runs on pretended nodes */
    bool colour;          /* in the names before lines of output */
    Record *record;       /* of which the run is the author; or NULL */
    bool withholds_input; /* the program has several jobs, though a resume may run only one */
    ContainerUse container_use;
} RunOptions;

typedef enum { RUN_SUCCEEDED, RUN_FAILED, RUN_TROUBLE } RunResult;

/* Reports the jobs, also those in batches, that the machine could never hold. */
void check_jobs_fit_here(const Jobs *jobs, const jslm_cluster *machine, Diagnostics *diagnostics);

/* For jobs that passed run_target's check. After a signal such as SIGINT it clears up and dies of that
 * signal. */
RunResult run_jobs(Arena *arena, const Jobs *jobs, RunOptions options);

#endif
