/*
 * A keeper supervises the tasks of one job at a time. Forking a process as large as jsl costs more than a
 * short job does, so a keeper that has nothing left beneath it takes the next.
 */
#ifndef JSL_TARGET_LOCAL_KEEPER_H
#define JSL_TARGET_LOCAL_KEEPER_H

#include "compiler/target/local/process.h"

enum { STREAM_COUNT = 2 }; /* output and error */

/* What all the processes of a job see, starting from jsl's own environment and directory. */
typedef struct {
    const char *directory; /* or NULL */
    bool is_clean, has_gpus;
    Strings variables;
} Surroundings;

typedef struct {
    Supervision supervision;
    Surroundings surroundings;
} Assignment;

typedef struct {
    pid_t process; /* 0 if there is none */
    int socket;    /* readable once its job has ended */
    bool is_stopped;
} Keeper;

typedef struct {
    Arena *arena;
    VECTOR(Keeper) idle;
    /* In a new keeper, which may live long: closes the files and sockets of the jobs that are running. */
    void (*close_others)(void *context);
    void *context;
} Keepers;

/* With no `files`, the output is thrown away. False, with errno set, if no process can be had. */
bool assign_keeper(Keepers *keepers, Keeper *keeper, Assignment *assignment, const int *files);
void stop_keeper(Keeper *keeper);
/* Waits until nothing of its job is running, and leaves `keeper` empty. */
Ending await_keeper(Keepers *keepers, Keeper *keeper);
void dismiss_keepers(Keepers *keepers);

/* environment.c: gives this process their variables. */
void enter_environment(Arena *arena, const Surroundings *surroundings);

#endif
