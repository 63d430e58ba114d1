/*
 * A job as container systems see it: some number of like containers, each running one sh script that starts
 * that container's tasks. job.c works out the shape, and script.c writes the script.
 *
 * Between them they do: the JSL_* variables, several kinds of task, files, `env`, `cwd`, `duration`,
 * `signal`, streams, `distribution`, `memory`, `gpu`, `per node`, and a batch with $JSL_LAUNCH in one
 * container. They pass over `where`, `via`, all but the first alternative and all but the least of a range,
 * which a target refuses.
 */
#ifndef JSL_TARGET_CONTAINER_JOB_H
#define JSL_TARGET_CONTAINER_JOB_H

#include "compiler/target/launcher/launcher.h"
#include "compiler/target/target.h"

/* Where slots go that name no node. Those of a batch are always together. */
typedef enum { SLOTS_APART, SLOTS_TOGETHER } LooseSlots;

typedef struct {
    const Job *job;
    Layout layout;   /* whose nodes are the containers */
    int64_t nodes;   /* of that */
    Amounts size;    /* of each container; no cores if none is named, on a whole node */
    bool apart;      /* the job names nodes, so no two containers may share a machine */
    Span whole_node; /* given if it wants its machines to itself */
    Span storage;    /* given if it asks for any */
    SignalRoute signal_route;
} ContainerJob;

/* Reports what does not fit the model, a missing `container` too. The result is usable even then. */
ContainerJob container_job(const Emitter *emitter, const Job *job, LooseSlots loose_slots);
/* The same, for containers in which a scheduler starts and signals the tasks. */
ContainerJob container_shape(const Emitter *emitter, const Job *job, LooseSlots loose_slots);

/* Reports a `signal` that the script cannot send. container_job has done so. */
void check_launcher_signal(const Emitter *emitter, const Job *job);

typedef struct {
    const char *library; /* the target's own functions, or NULL */
    /*
     * A call that sets what the container's environment does not: JSL_JOB_ID, and with several containers
     * JSL_NODE_RANK and JSL_HOSTS. Or NULL.
     */
    const char *prologue;
    /* The sh that has a scheduler start `jsl_task`, and goes on only for a batch's script. Or NULL. */
    const char *dispatch;
    const char *attempt;    /* a word of sh for JSL_ATTEMPT, or NULL for 1 */
    bool files_are_mounted; /* at $JSL_FILES; else the script carries them */
    bool without_streams;   /* the target refuses them */
} ContainerScript;

/* To be run as `/bin/sh FILE`. */
void text_add_container_script(Text *text, const ContainerJob *shape, ContainerScript options);

#endif
