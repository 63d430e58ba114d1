#include "compiler/ir/dependency.h"

#include <math.h>
#include <stdlib.h>

#include "compiler/ir/program.h"

const char *const outcome_names[OUTCOME_COUNT] = {"running",   "ready",   "succeeded", "failed",
                                                  "unstarted", "skipped", "cancelled"};

/* clang-format off */
const DependencyRule dependency_rules[DEPENDENCY_KINDS] = {
    /* Met by:                                               running ready succeeded failed unstarted skipped cancelled */
    [AFTER_OK]      = {"afterok",    NULL,      "succeed",  {0,      0,    1,        0,     0,        0,      0}},
    [AFTER_ANY]     = {"afterany",   "any",     "end",      {0,      0,    1,        1,     1,        1,      1}},
    [AFTER_FAILED]  = {"afternotok", "failed",  "fail",     {0,      0,    0,        1,     1,        0,      0}},
    [AFTER_STARTED] = {"after",      "started", "start",    {1,      1,    1,        1,     0,        0,      0}},
    [AFTER_READY]   = {"ready",      "ready",   "be ready", {0,      1,    0,        0,     0,        0,      0}},
    [NOT_BEFORE]    = {.scheme = "begin-time"},
};
/* clang-format on */

Verdict dependency_verdict(DependencyKind kind, JobOutcome outcome)
{
    if (dependency_rules[kind].met_by[outcome])
        return VERDICT_MET;
    return outcome < OUTCOME_SUCCEEDED ? VERDICT_PENDING : VERDICT_NEVER;
}

static DependencyKind kind_of_scheme(const char *scheme)
{
    for (DependencyKind kind = NOT_BEFORE; kind < DEPENDENCY_KINDS; kind++)
        if (same_text(dependency_rules[kind].scheme, scheme))
            return kind;
    return DEPENDENCY_OTHER;
}

static bool is_time(const char *text)
{
    char *end;
    return text && isfinite(strtod(text, &end)) && end != text && !*end;
}

Dependency dependency_from(const char *scheme, const char *value, Span span)
{
    DependencyKind kind = kind_of_scheme(scheme);
    /* No scheduler says when a job is ready. */
    if (kind == AFTER_READY || (kind == NOT_BEFORE && !is_time(value)))
        kind = DEPENDENCY_OTHER;
    return (Dependency){.kind = kind, .scheme = scheme, .value = value, .span = span};
}

Dependency dependency_on(DependencyKind kind, Jobs jobs, Span span)
{
    const char *value = jobs.count > 1 ? jobs.items[0]->sweep->name : jobs.items[0]->id;
    return (Dependency){.kind = kind, .value = value, .jobs = jobs, .span = span};
}

const char *dependency_scheme(const Dependency *dependency)
{
    return dependency->kind == DEPENDENCY_OTHER ? dependency->scheme
                                                : dependency_rules[dependency->kind].scheme;
}

DependencyKind unresolved_kind(const Dependency *dependency)
{
    if (dependency->kind != DEPENDENCY_OTHER || !dependency->scheme ||
        !starts_with(dependency->scheme, NAMED_SCHEME))
        return DEPENDENCY_OTHER;
    DependencyKind kind = kind_of_scheme(dependency->scheme + strlen(NAMED_SCHEME));
    return kind >= AFTER_OK ? kind : DEPENDENCY_OTHER;
}

const char *dependency_key(Arena *arena, const Dependency *dependency)
{
    return arena_printf(arena, "%d %u %p", dependency->kind, dependency->jobs.count,
                        (void *)dependency->jobs.items[0]);
}

bool jobs_wait_alike(const Job *a, const Job *b)
{
    bool alike = a->dependencies.count == b->dependencies.count;
    for (uint32_t i = 0; alike && i < a->dependencies.count; i++) {
        const Dependency *one = &a->dependencies.items[i], *other = &b->dependencies.items[i];
        alike = one->jobs.count == other->jobs.count && same_text(one->value, other->value) &&
                same_text(dependency_scheme(one), dependency_scheme(other));
    }
    return alike;
}

double job_begin_time(const Job *job)
{
    double latest = 0;
    EACH (dependency, job->dependencies)
        if (dependency->kind == NOT_BEFORE)
            latest = fmax(latest, strtod(dependency->value, NULL));
    return fmin(latest, 1e15);
}
