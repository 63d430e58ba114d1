/*
 * The jobspec targets. Each rewrites a copy of the job into what its version can hold (rewrite.h), and all
 * share one writer of documents.
 */
#ifndef JSL_EMIT_JOBSPEC_H
#define JSL_EMIT_JOBSPEC_H

#include "compiler/emit/target.h"

void v2_check(const Emitter *emitter, const Job *job);
void v2_emit(const Emitter *emitter, const Job *job, Text *out);
void rfc14_check(const Emitter *emitter, const Job *job);
void rfc14_emit(const Emitter *emitter, const Job *job, Text *out);
void v1_check(const Emitter *emitter, const Job *job);
void v1_emit(const Emitter *emitter, const Job *job, Text *out);

/* Appends the job as it stands. `shell_options`, which may be NULL, go beside those of its settings. */
void jobspec_write(const Emitter *emitter, const Job *job, int version, json_t *shell_options, Text *out);

/* Reports each `attr` that clashes with a setting or has a value that Flux would refuse. */
void jobspec_check_attributes(const Emitter *emitter, const Job *job, json_t *shell_options);

/* These return a new reference. */
json_t *jobspec_attributes(const Emitter *emitter, const Job *job, json_t *shell_options);
json_t *jobspec_environment(const Environment *environment); /* NULL if it is empty */
json_t *jobspec_constraints(const Job *job);                 /* NULL if it requires nothing */

#endif
