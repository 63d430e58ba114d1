/*
 * Steps that bring a job closer to what a target can hold. They change a copy, never the IR, and report each
 * change of meaning as a loss. What one step removes the next does not see, so a statement is blamed once.
 */
#ifndef JSL_TARGET_REWRITE_H
#define JSL_TARGET_REWRITE_H

#include "compiler/base/arithmetic.h"
#include "compiler/ir/layout.h"
#include "compiler/target/target.h"

/* A copy in the scratch arena whose resources and tasks may be changed, and which may get more files,
 * attributes and variables. */
Job *job_draft(const Emitter *emitter, const Job *job);
/* A new `type 1` that belongs to no tree yet. */
Resource *draft_resource(const Emitter *emitter, const char *type, Span span);

typedef enum {
    KEEP,
    REMOVE,   /* with all that is in it, and the tasks that run there */
    DISSOLVE, /* what is in it takes its place, multiplied by its count */
} Fate;

typedef Fate Judge(const Emitter *emitter, Resource *resource, const void *context);
/* Asks `judge` about each resource, parents first. It may change the resource's own fields. */
void rewrite_resources(const Emitter *emitter, Job *draft, Judge *judge, const void *context);

/* If the job names no core or thread, gives `core 1` to each slot that runs a task. */
void add_default_cores(const Emitter *emitter, Job *draft);
/* Leaves the first of each group of alternatives. */
void lose_alternatives(const Emitter *emitter, Job *draft);
/* Leaves only types that have one of `roles`; a loss has the type's name as its kind. */
void lose_other_types(const Emitter *emitter, Job *draft, Roles roles);
/* Leaves no `via`, `where` or `per node`. */
void lose_v2_additions(const Emitter *emitter, Job *draft);
/* Leaves out the memory, `where`, `via`, ranges and alternatives that are not done, if `--lossy` allows it.
 */
void lose_accepted(const Emitter *emitter, Job *draft, const Handling *handlings);
/* Leaves the first task, and no slot that only another one ran in. */
void lose_further_tasks(const Emitter *emitter, Job *draft);

/* The resource as jsl writes its type and count: "memory 4GiB". */
const char *resource_phrase(const Emitter *emitter, const Resource *resource);

#endif
