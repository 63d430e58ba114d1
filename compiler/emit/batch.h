/* A batch as a job that starts a nested Flux instance, the way `flux batch` does. */
#ifndef JSL_EMIT_BATCH_H
#define JSL_EMIT_BATCH_H

#include "compiler/emit/target.h"

/* A version of jobspec for the jobs that a batch holds. They are v1, for a stock Flux, if v1 can say them. */
typedef struct {
    void (*check)(const Emitter *emitter, const Job *job);
    json_t *(*document)(const Emitter *emitter, const Job *job);
} HeldForm;

/* The text of flux_driver.py, which submits the jobs of a batch. */
extern const char flux_driver[];

/*
 * If the draft is a batch, makes its task one broker a node, embeds what the instance needs, and adds to
 * `shell_options`. While checking, it reports what v1 cannot say of the jobs it holds.
 */
void lower_batch(const Emitter *emitter, Job *draft, json_t *shell_options, HeldForm own);

#endif
