/* Where each task of a job runs: on what the matcher gave it, or else on nodes that are pretended. */
#ifndef JSL_RUN_LAYOUT_H
#define JSL_RUN_LAYOUT_H

#include "compiler/ir/program.h"
#include "compiler/run/host.h"

/* Of the tasks, slots or nodes of one job. */
enum { MAX_LOCAL_TASKS = 4096 };

typedef struct {
    Vertices cores; /* or threads, where those were asked for */
    Vertices gpus;
} Devices;

typedef struct {
    const Task *task;
    uint32_t node, local_rank;
    int64_t core_count;
    Devices devices; /* none on a pretended node */
} Rank;

typedef struct {
    VECTOR(Rank) ranks;
    uint32_t node_count;
    Devices devices; /* of the whole job */
} Layout;

/* With no allocation, the job gets the least that it asks for, and the first of its alternatives. */
Layout lay_out_tasks(Arena *arena, const Host *host, const Job *job, const jslm_allocation *allocation);

#endif
