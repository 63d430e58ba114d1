/* What `--resume` runs: what has not succeeded, what has changed, and what waits for either. */
#ifndef JSL_RECORD_RESUME_H
#define JSL_RECORD_RESUME_H

#include "compiler/ir/program.h"
#include "compiler/record/history.h"

typedef enum {
    REASON_SUCCEEDED,
    REASON_NEEDLESS, /* a dependency can no longer be met */
    REASON_ACTIVE,
    REASON_AWAITED, /* it was active when the resume began, and has ended without success */
    REASON_NEW,     /* this and those below run */
    REASON_CHANGED,
    REASON_FAILED,
    REASON_UNKNOWN,
    REASON_UNFINISHED,
    REASON_STALE,
    REASONS
} Reason;

typedef struct {
    Job *job;
    Entry *entry;       /* in the new record */
    Entry *earlier;     /* the origin of its latest run, or NULL */
    bool is_superseded; /* since then its sweep has run without it, and with a job that has now left */
    Reason reason;
    VECTOR(Dependency) dependencies; /* those that it has once the others are left out */
} Step;

/* Set the first five. */
typedef struct {
    History *history;
    Record *record; /* the new one, with an entry for each of the jobs */
    const Jobs *jobs;
    const Map *awaited; /* by awaited_key */
    bool can_name_ids;  /* the target can wait for a job by its id */

    VECTOR(Step) steps;
    const Record *latest; /* of those that it draws on, or NULL */
    Entries outdated;     /* queued, but changed or gone from the program: to be cancelled */
    Entries lingering;    /* active as they were, and left to go on */
    Entries blockers;     /* active, and no scheduler can be told to wait for them */
} Resume;

/* False, with a trouble in the history, if it cannot be known whether some job is still active. */
bool resume_plan(Resume *resume);
/* The jobs to run, changed to wait only for each other and for ids. The plan must have no blockers. */
Jobs resume_apply(const Resume *resume);

static inline const char *awaited_key(Arena *arena, const Entry *origin)
{
    return arena_printf(arena, "%u %s", origin->record->number, origin->name);
}

#endif
