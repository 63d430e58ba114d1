/* Work that may take long is done by a child process, which an edit can end at once. */
#ifndef JSL_LSP_WORKSPACE_WORKER_H
#define JSL_LSP_WORKSPACE_WORKER_H

#include <sys/types.h>

#include "compiler/base/json.h"

/* Zeroed is idle. */
typedef struct {
    pid_t process;
    int descriptor;
    int keeper; /* if not 0, the socket of the keeper whose child does the work; `process` is the keeper */
    Text answer;
} Worker;

/* Calls `work` in a copy of this process. False if none can be made. */
bool worker_start(Worker *worker, json_t *(*work)(void *context), void *context);
/* Never waits. True once the worker is done and idle again; `answer` is NULL if it died. */
bool worker_finished(Worker *worker, json_t **answer);
/* Likewise, but the process is left to live on. */
bool worker_answered(Worker *worker, json_t **answer);
void worker_stop(Worker *worker);

/* The parts of worker_start, for keeper.c. The first two return as `fork` does. */
pid_t worker_fork(void);
pid_t worker_split(Worker *worker, int *answer_descriptor);
bool worker_answer(int descriptor, const json_t *answer);
void bury_the_dead(void);

#endif
