/* The copy of a job's output in the record. Home folders have quotas, so a long one keeps only its end. */
#ifndef JSL_TARGET_LOCAL_LOG_H
#define JSL_TARGET_LOCAL_LOG_H

#include "compiler/base/text.h"

/* Set `path`, and `file` to -1. The file is made when there is something to put in it. */
typedef struct {
    const char *path;
    int file;
    size_t size;        /* of the output that it holds, after the line on what is left out */
    uint64_t left_out;  /* bytes */
    const void *writer; /* whose line is unfinished, or NULL */
    int error;          /* the errno of a write that failed, after which it takes no more */
} Log;

/* With a `label`, each line has that in front, and no other writer's joins it. `log` may be NULL. */
void log_add(Log *log, const void *writer, const char *label, const char *bytes, size_t length);
/* A line of jsl's own. */
void log_say(Log *log, const char *message);
/* Until more is added. */
void log_close(Log *log);
/* Closes it for good. `spent` counts the bytes in the run's finished logs: past a budget, less is kept. */
void log_finish(Log *log, bool has_succeeded, uint64_t *spent);

#endif
