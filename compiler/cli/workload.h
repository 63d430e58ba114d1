/* What there is to match: the plans of all the files given, and the cluster that they are bound to. */
#ifndef JSL_CLI_WORKLOAD_H
#define JSL_CLI_WORKLOAD_H

#include "compiler/cli/cluster.h"
#include "compiler/schedule/scheduler.h"

/* Set `arena`, which comes to own everything, and `choice.arguments`, and leave the rest zeroed. */
typedef struct {
    Arena *arena;
    VECTOR(PlannedJob) jobs;
    ClusterChoice choice;
    bool needs_whole_jobs; /* set it if a plan and a bank are not enough, as to follow dependencies */
} Workload;

/* Each says what went wrong. A file may hold a program, jobspecs or plans. */
Status workload_add_file(Workload *workload, const Arguments *arguments, const char *path);

/* Holds each job to its queue first. */
Status workload_bind(Workload *workload);
/* Finds what the jobs of each file wait for in the others, numbers all anew, and puts each after those. */
Status workload_order(Workload *workload);

/* Shows an error that the runtime gave for a job. */
Status show_runtime_error(const jslm_plan *plan, const jslm_error *error);

#endif
