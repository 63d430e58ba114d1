/* The ranks of a job on this machine: on what the matcher gave it, or else on nodes that are pretended. */
#ifndef JSL_TARGET_LOCAL_RANKS_H
#define JSL_TARGET_LOCAL_RANKS_H

#include "compiler/ir/layout.h"
#include "compiler/target/local/host.h"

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
} Placement;

/* With no allocation, the nodes of the job's layout are pretended. */
Placement place_ranks(Arena *arena, const Host *host, const Job *job, const jslm_allocation *allocation);

#endif
