/* Starting the tasks of one job, watching them, and ending them. */
#ifndef JSL_RUN_PROCESS_H
#define JSL_RUN_PROCESS_H

#include <signal.h>
#include <stdbool.h>

#include "compiler/base/arena.h"

/* Tells a supervisor to end its tasks. It passes other signals on to them. */
#define STOP_SIGNAL SIGRTMIN

typedef struct {
    Strings command;
    Strings variables; /* NAME=VALUE sets one, and NAME alone removes it */
    const char *cpus;  /* an idset; empty leaves it unbound */
} Process;

typedef VECTOR(Process) Processes;

/* Times are those of clock_seconds. */
typedef struct {
    double time;
    int signal_number;
} Alarm;

typedef struct {
    Arena *arena;
    Processes tasks;
    const char *input; /* a file that each task reads; with none, the first has our standard input */
    double deadline;   /* or INFINITY */
    VECTOR(Alarm) alarms;
    bool adopts; /* all that the tasks start is ours to end, wherever it goes */
} Supervision;

typedef enum {
    ENDING_UNKNOWN,
    ENDING_SUCCESS,
    ENDING_TASK_FAILED,
    ENDING_TIMEOUT,
    ENDING_STOPPED
} EndingKind;

typedef struct {
    EndingKind kind;
    uint32_t rank; /* of the task that failed first */
    int status;    /* and what waitpid said of it */
} Ending;

/* Returns once all tasks have ended, which it brings about if one fails. It leaves all signals blocked. */
Ending supervise(Supervision *supervision);

void apply_variables(const Strings *variables);

/* descendants.c: signals every process beneath this one. */
void signal_descendants(int signal_number);

#endif
