/* Rules that hold between the jobs of a sweep or a batch. */
#include "compiler/base/limits.h"
#include "compiler/check/checks.h"

void check_limit(Checker *checker, const Job *job)
{
    const Job *first = job->sweep ? job->sweep->jobs.items[0] : job;
    if (!first->damaged && job->limit.jobs != first->limit.jobs)
        add_advice(
            report(checker->diagnostics, E_BAD_VALUE, job->limit.jobs ? job->limit.span : first->limit.span,
                   "`%s` and `%s` have different limits", first->id, job->id),
            "a limit is for the whole sweep, so give it a value that does not depend on the variables");
}

/* A jobspec lists each job of a sweep, and is made in memory. */
void check_dependency_count(Checker *checker, const Job *job)
{
    uint64_t listed = 0;
    EACH (dependency, job->dependencies) {
        if ((listed += dependency->jobs.count) <= MAX_DEPENDENCIES)
            continue;
        add_advice(report(checker->diagnostics, E_LIMIT, dependency->span,
                          "a job may have at most 1,000,000 dependencies, with each job of a sweep counted"),
                   "name each sweep once");
        return;
    }
}

static bool can_meet(const Job *awaited, DependencyKind kind)
{
    if (awaited->damaged)
        return true;
    if (kind == AFTER_READY)
        return awaited->ready.text != NULL;
    return !awaited->service.origin || dependency_verdict(kind, OUTCOME_RUNNING) == VERDICT_MET;
}

/* The first of its jobs that cannot meet it, or else the last. */
static const Job *job_to_judge(Checker *checker, const Dependency *dependency)
{
    Job **job = dependency->jobs.items, **last = job + dependency->jobs.count - 1;
    if (job == last)
        return *job;
    Arena *arena = checker->diagnostics->arena;
    const char *key = dependency_key(arena, dependency);
    const Job *known = map_get(&checker->judged, key);
    if (known)
        return known;
    while (job < last && can_meet(*job, dependency->kind))
        job++;
    map_put(arena, &checker->judged, key, *job);
    return *job;
}

void check_waits_for_services(Checker *checker, const Job *job)
{
    EACH (dependency, job->dependencies) {
        const Job *awaited = dependency->jobs.count ? job_to_judge(checker, dependency) : NULL;
        if (!awaited || can_meet(awaited, dependency->kind))
            continue;
        if (dependency->kind == AFTER_READY)
            add_advice(report(checker->diagnostics, E_SERVICE, dependency->span,
                              "`%s` does not say when it is ready", awaited->id),
                       "give it `ready \"COMMAND\"`, or wait with `after started`");
        else
            add_advice(report(checker->diagnostics, E_SERVICE, dependency->span,
                              "the service `%s` does not end before this job does", awaited->id),
                       "wait with `after ready` or `after started`");
    }
}

void check_has_work(Checker *checker, const Job *batch)
{
    EACH (job, batch->jobs)
        if (!(*job)->service.origin)
            return;
    if (batch->jobs.count)
        add_advice(report(checker->diagnostics, E_SERVICE, batch->span,
                          "`%s` holds only services, which would be stopped at once", batch->id),
                   "add the job that uses them, or remove `service`");
}
