/* A batch as a job that starts a nested Flux instance, the way `flux batch` does. */
#ifndef JSL_TARGET_JOBSPEC_BATCH_H
#define JSL_TARGET_JOBSPEC_BATCH_H

#include "compiler/target/jobspec/jobspec.h"

/* The text of batch_driver.py, which submits the jobs of a batch. */
extern const char jobspec_batch_driver[];

/*
 * If the draft is a batch, makes its task one broker a node, embeds what the instance needs, and adds to
 * `shell_options`. The jobs that it holds take the form, or with `prefers_v1` that of a stock Flux if it can
 * say them.
 */
void lower_batch(const Emitter *emitter, Job *draft, json_t *shell_options, const JobspecForm *form,
                 bool prefers_v1);

#define V1_ROLES (ROLE_BIT(ROLE_NODE) | ROLE_BIT(ROLE_SLOT) | ROLE_BIT(ROLE_CORE) | ROLE_BIT(ROLE_GPU))
/* The job in the shape of v1; any jobs that it holds take the given form. */
Lowered v1_lower(const Emitter *emitter, const Job *job, const JobspecForm *held);

/* The jobs as batch_driver.py reads them; a new reference. */
json_t *driver_jobs(const Emitter *emitter, Jobs jobs, const JobspecForm *form);

/* Refuses a file of the job that has this name, which is needed for `use`. True if there is none. */
bool claim_file_name(const Emitter *emitter, const Job *job, const char *name, const char *use);

/* A broker takes a leading `-` for its own option, and gives a lone word with a blank to a shell. */
bool broker_would_misread(const Strings *command);
/* The slot of an `or` that `resource` is, or is in; or NULL. */
const Resource *alternative_around(const Resource *resource);

#endif
