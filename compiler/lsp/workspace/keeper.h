/*
 * A child process that loads something large and keeps it, so that the server never waits for it. Work that
 * needs it is done by a copy of the keeper, which is told in an order what has changed since.
 */
#ifndef JSL_LSP_WORKSPACE_KEEPER_H
#define JSL_LSP_WORKSPACE_KEEPER_H

#include <stdio.h>

#include "compiler/lsp/workspace/worker.h"

/* Zeroed is absent. */
typedef struct {
    Worker loader; /* for worker_answered, which gives the result of `load` */
    int orders;
} Keeper;

typedef struct {
    json_t *(*load)(void *context);
    json_t *(*work)(void *context, FILE *order);
    void *context;
} Keeping;

/* These are false if no process can be made, or the keeper is gone. */
bool keeper_start(Keeper *keeper, Keeping keeping);
/* A keeper has one worker at a time, which must be stopped before the keeper is. */
bool keeper_employ(const Keeper *keeper, Worker *worker, const Text *order);
void keeper_stop(Keeper *keeper);

#endif
