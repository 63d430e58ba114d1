/* Starting the tasks of one job, watching them, and ending them. */
#ifndef JSL_TARGET_LOCAL_PROCESS_H
#define JSL_TARGET_LOCAL_PROCESS_H

#include <signal.h>
#include <stdbool.h>

#include "compiler/base/arena.h"
#include "compiler/target/local/mpi/world.h"

/* Tells a supervisor to end its tasks. It passes other signals on to them. */
#define STOP_SIGNAL SIGRTMIN

typedef struct {
    Strings command;
    Strings variables; /* NAME=VALUE sets one, and NAME alone removes it */
    const char *cpus;  /* an idset; empty leaves it unbound */
    uint32_t app;      /* which of the job's commands it runs, as MPI_APPNUM tells */
} Process;

typedef VECTOR(Process) Processes;

/* Times are those of clock_seconds. */
typedef struct {
    double time;
    int signal_number;
    bool spares_programs; /* it goes to each task itself, not to its process group */
} Alarm;

typedef struct {
    Arena *arena;
    Processes tasks;
    const char *input; /* a file that each task reads; with none, the first has our standard input */
    double deadline;   /* or INFINITY */
    VECTOR(Alarm) alarms;
    bool adopts; /* all that the tasks start is ours to end, wherever it goes */
    PmiKind pmi;
    const char *folder; /* for temporary files */
} Supervision;

typedef enum {
    ENDING_UNKNOWN,
    ENDING_SUCCESS,
    ENDING_TASK_FAILED,
    ENDING_MPI_FAILED,
    ENDING_TIMEOUT,
    ENDING_STOPPED
} EndingKind;

typedef struct {
    EndingKind kind;
    uint32_t rank; /* of the task that failed first */
    int status;    /* and what waitpid said of it */
    News mpi;      /* or how their world failed */
} Ending;

/* Returns once all tasks have ended, which it brings about if one fails. It leaves all signals blocked. */
Ending supervise(Supervision *supervision);

void apply_variables(const Strings *variables);

/* descendants.c: signals every process beneath this one. */
void signal_descendants(int signal_number);

#endif
