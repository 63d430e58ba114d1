/*
 * `setup` and `container`. Each becomes a starter: a bash script among the job's files, which does its part
 * and then becomes the command that its arguments name. So a task is `env ... SETUP CONTAINER COMMAND`.
 */
#ifndef JSL_TARGET_LAUNCHER_SOFTWARE_H
#define JSL_TARGET_LAUNCHER_SOFTWARE_H

#include "compiler/lower/emitter.h"

#define STARTER_SHELL "/bin/bash"

/* Whether the launcher starts a job's container. */
typedef enum {
    CONTAINER_NEVER,    /* the system does, or --lossy=container was given */
    CONTAINER_IF_FOUND, /* a bare --lossy allows the host, where the default runtime is missing */
    CONTAINER_ALWAYS,
} ContainerUse;

/* For a system that does not start them itself. */
ContainerUse container_use(const TargetOptions *options);

typedef enum {
    STARTED_COMMAND,   /* a job's task, or a batch's script */
    STARTED_BY_LAUNCH, /* a task of $JSL_LAUNCH, which has the script's environment */
    STARTED_PROBE,     /* the command of `ready` */
} Started;

/* The names of the files that go before such a command, each after STARTER_SHELL. */
Strings starters_of(Arena *arena, const Job *job, Started started, ContainerUse use);

/* Starters with the same `code` are the same file, which takes far longer to write out. */
typedef struct {
    const char *name, *library, *code;
} Starter;

typedef VECTOR(Starter) Starters;

Starters job_starters(Arena *arena, const Job *job, ContainerUse use);
EmbeddedFile starter_file(Arena *arena, const Starter *starter, Span span);
/* The job with its starters among its files, and its scripts shielded from its `signal`. */
Job *job_as_launched(Arena *arena, const Job *job, ContainerUse use);
/* Its `ready` as one shell command with the setups, for where the job's files are out of reach; or NULL. */
const char *ready_after_setups(Arena *arena, const Job *job);

/* Refuses what the starters could not do. */
void check_software(const Emitter *emitter, const Job *job, ContainerUse use);

#endif
