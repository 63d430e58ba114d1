/*
 * A job as container systems see it: some number of like containers, each running one sh script that starts
 * that container's tasks. container_job.c works out the shape, and container_script.c writes the script.
 *
 * Between them they do: the JSL_* variables, several kinds of task, files, `env`, `cwd`, `duration`,
 * `signal`, streams, `distribution`, `memory`, `gpu`, `per node`, and a batch with $JSL_LAUNCH in one
 * container. They pass over `where`, `via`, all but the first alternative and all but the least of a range,
 * which a target refuses.
 */
#ifndef JSL_EMIT_CONTAINER_JOB_H
#define JSL_EMIT_CONTAINER_JOB_H

#include "compiler/emit/target.h"

/* Where slots go that name no node. Those of a batch are always together. */
typedef enum { SLOTS_APART, SLOTS_TOGETHER } LooseSlots;

typedef struct {
    int64_t cores; /* 0 if none is named, on a whole node */
    int64_t gpus;
    int64_t memory, storage; /* in bytes; 0 if not asked for */
} ContainerSize;

/* The copies of one Task, spread evenly over a run of containers. */
typedef struct {
    const Task *task;
    int64_t first_rank, count;
    int64_t first_node, nodes;
    bool cyclic;
    int64_t cores;                        /* of each; 0 for a share of all that the container has */
    int64_t first_gpu, gpus, gpu_sharers; /* in one container, that many tasks divide those GPUs */
} TaskSpread;

typedef struct {
    const Job *job;
    int64_t nodes, tasks; /* how many containers, and how many tasks in all */
    ContainerSize size;   /* of each container */
    bool apart;           /* the job names nodes, so no two containers may share a machine */
    Span whole_node;      /* given if it wants its machines to itself */
    Span storage;         /* given if it asks for any */
    VECTOR(TaskSpread) spreads;
} ContainerJob;

/* Reports what does not fit the model, a missing `container` too. The result is usable even then. */
ContainerJob container_job(const Emitter *emitter, const Job *job, LooseSlots loose_slots);
/* The same, for containers in which a scheduler starts and signals the tasks. */
ContainerJob container_shape(const Emitter *emitter, const Job *job, LooseSlots loose_slots);

/* Reports a `signal` that the script cannot send. container_job has done so. */
void check_launcher_signal(const Emitter *emitter, const Job *job);

typedef struct {
    /*
     * The target's own sh, or NULL. It sets what the container's environment does not: JSL_JOB_ID, and with
     * several containers JSL_NODE_RANK and JSL_HOSTS. The names of its own variables start with `jsl_`.
     */
    const char *prologue;
    const char *ending;     /* sh that takes the place of the call of jsl_main, or NULL */
    bool files_are_mounted; /* at $JSL_FILES; else the script carries them */
    bool without_streams;   /* the target refuses them */
} ContainerScript;

/* To be run as `/bin/sh FILE`. */
void text_add_container_script(Text *text, const ContainerJob *shape, ContainerScript options);

#endif
