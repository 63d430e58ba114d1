/* What a job waits for, and the one table of what each kind of dependency does with each outcome. */
#ifndef JSL_IR_DEPENDENCY_H
#define JSL_IR_DEPENDENCY_H

#include <jansson.h>

#include "compiler/base/source.h"
#include "compiler/base/text.h"

typedef struct Job Job;
typedef VECTOR(Job *) Jobs;

typedef enum {
    DEPENDENCY_OTHER, /* any other of RFC 26 */
    NOT_BEFORE,
    AFTER_OK, /* this and those below wait for jobs */
    AFTER_ANY,
    AFTER_FAILED,
    AFTER_STARTED,
    AFTER_READY,
    DEPENDENCY_KINDS
} DependencyKind;

/* What has become of a job. */
typedef enum {
    OUTCOME_RUNNING,
    OUTCOME_READY,
    OUTCOME_SUCCEEDED, /* this and those below are final */
    OUTCOME_FAILED,
    OUTCOME_UNSTARTED, /* it failed without having started */
    OUTCOME_SKIPPED,
    OUTCOME_CANCELLED, /* or stopped, as a service is */
    OUTCOME_COUNT
} JobOutcome;

/* A dependency that is met stays met. One that never will be gets its job skipped. */
typedef enum { VERDICT_MET, VERDICT_PENDING, VERDICT_NEVER } Verdict;

typedef struct {
    const char *scheme;    /* as RFC 26 and Slurm spell it */
    const char *condition; /* the word that follows `after`, if any */
    const char *verb;      /* "waits for it to ..." */
    bool met_by[OUTCOME_COUNT];
} DependencyRule;

extern const DependencyRule dependency_rules[DEPENDENCY_KINDS];
extern const char *const outcome_names[OUTCOME_COUNT];

Verdict dependency_verdict(DependencyKind kind, JobOutcome outcome);

/* In a jobspec it starts the scheme of a dependency whose value is the id of another job of the program. */
#define NAMED_SCHEME "jsl-"

typedef struct {
    DependencyKind kind;
    const char *scheme; /* of DEPENDENCY_OTHER */
    const char *value;  /* with `jobs`, the id of the one or the name of their sweep */
    Jobs jobs;          /* of this program: none, one, or all of a sweep, each of which must meet it */
    json_t *keys;       /* further keys, which may override `type` and `scope`; or NULL */
    Span span;
} Dependency;

/* One on something outside the program, from RFC 26's words. */
Dependency dependency_from(const char *scheme, const char *value, Span span);
/* One on a job, or on all of a sweep. The list is not copied. */
Dependency dependency_on(DependencyKind kind, Jobs jobs, Span span);

const char *dependency_scheme(const Dependency *dependency);
/* The kind that a NAMED_SCHEME spells, if the job that it names has not been found; else DEPENDENCY_OTHER. */
DependencyKind unresolved_kind(const Dependency *dependency);
/* Equal for those of one kind on the same jobs, so that a sweep is gone through once for all who wait. */
const char *dependency_key(Arena *arena, const Dependency *dependency);

bool jobs_wait_alike(const Job *a, const Job *b);
/* The latest `not-before` in seconds since the epoch, or 0. */
double job_begin_time(const Job *job);

#endif
