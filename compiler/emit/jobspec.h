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

/* The job as that target would write it; a new reference. */
json_t *v1_document(const Emitter *emitter, const Job *job);
json_t *v2_document(const Emitter *emitter, const Job *job);
json_t *rfc14_document(const Emitter *emitter, const Job *job);

/* A job cut down to what a version can hold, and the shell options that this calls for, or NULL. */
typedef struct {
    const Job *job;
    json_t *shell_options;
} Lowered;

/* Appends the job as it stands. Its shell options go beside those of its settings. */
void jobspec_write(const Emitter *emitter, Lowered lowered, int version, Text *out);

/* Reports each `attr` that clashes with a setting or has a value that Flux would refuse. */
void jobspec_check_attributes(const Emitter *emitter, Lowered lowered);

/* These return a new reference. */
json_t *jobspec_document(const Emitter *emitter, Lowered lowered, int version);
json_t *jobspec_attributes(const Emitter *emitter, const Job *job, json_t *shell_options);
json_t *jobspec_environment(const Environment *environment); /* NULL if it is empty */
json_t *jobspec_constraints(const Job *job);                 /* NULL if it requires nothing */

#endif
