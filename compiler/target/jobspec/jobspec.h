/*
 * The jobspec targets. Each rewrites a copy of the job into what its version can hold (target/rewrite.h), and
 * all share one writer of documents.
 */
#ifndef JSL_TARGET_JOBSPEC_H
#define JSL_TARGET_JOBSPEC_H

#include "compiler/lower/attributes.h"
#include "compiler/target/target.h"

/* A job cut down to what a version can hold, and the shell options that this calls for, or NULL. */
typedef struct {
    const Job *job;
    json_t *shell_options;
} Lowered;

struct JobspecForm {
    int version;
    /* Reports what it has to leave out. */
    Lowered (*lower)(const Emitter *emitter, const Job *job);
};

extern const JobspecForm v1_form, v2_form, rfc14_form;

/* Also reports each `attr` that clashes with a setting or has a value that Flux would refuse. */
void jobspec_check(const Emitter *emitter, const JobspecForm *form, const Job *job);
void jobspec_emit(const Emitter *emitter, const JobspecForm *form, const Job *job, Text *out);

/* A document that readers of both YAML 1.1 and 1.2 take back unchanged. */
void text_add_yaml(Text *text, const json_t *value);

/* The job as it stands, with its shell options beside those of its settings; a new reference. */
json_t *jobspec_document(const Emitter *emitter, Lowered lowered, int version);

#endif
