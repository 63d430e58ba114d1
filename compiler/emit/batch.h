/* A batch as a job that starts a nested Flux instance, the way `flux batch` does. */
#ifndef JSL_EMIT_BATCH_H
#define JSL_EMIT_BATCH_H

#include "compiler/emit/jobspec.h"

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
/* The same, but the jobs it holds take that form even if v1 can say them. */
void lower_batch_as(const Emitter *emitter, Job *draft, json_t *shell_options, HeldForm form);

/* The job in the shape of v1; any jobs that it holds take the given form. */
Lowered v1_lower(const Emitter *emitter, const Job *job, HeldForm held);

/* The jobs as flux_driver.py reads them; a new reference. */
json_t *driver_jobs(const Emitter *emitter, Jobs jobs, HeldForm form);

/* Refuses a file of the job that has this name, which is needed for `use`. True if there is none. */
bool claim_file_name(const Emitter *emitter, const Job *job, const char *name, const char *use);

/* A broker takes a leading `-` for its own option, and gives a lone word with a blank to a shell. */
bool broker_would_misread(const Strings *command);
/* The slot of an `or` that `resource` is, or is in; or NULL. */
const Resource *alternative_around(const Resource *resource);

#endif
