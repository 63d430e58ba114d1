/* What jobs come to once their counts are multiplied, in numbers and in words. */
#ifndef JSL_IR_USAGE_H
#define JSL_IR_USAGE_H

#include "compiler/ir/program.h"
#include "compiler/ir/total.h"

typedef enum {
    USED_NODES,
    USED_TASKS,
    USED_CORES,
    USED_THREADS,
    USED_GPUS,
    USED_MEMORY,
    USED_PLAIN_MEMORY, /* written with no unit, so it cannot be added to the rest */
    USED_CORE_HOURS,
    USED_KINDS
} UsedKind;

/* Zeroed is nothing. */
typedef struct {
    Total amounts[USED_KINDS];
    const char *taken_whole; /* a type whose contents, which only the cluster knows, all go to a job */
    uint32_t unlimited_jobs; /* which add no core-hours */
} Usage;

/* A batch counts as its allocation, with the tasks of the jobs it holds. */
Usage job_usage(const Job *job);
void usage_add(Usage *sum, const Usage *more);
/* "4 nodes, 8 tasks, 64..128 cores" */
void text_add_usage(Text *text, const Usage *usage);

/* How many of the resource the job has, if it is granted. */
Total resource_instances(const Resource *resource);

#endif
