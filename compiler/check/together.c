/* Rules that hold between the jobs of a sweep or a batch. */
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

void check_waits_for_services(Checker *checker, const Job *job)
{
    EACH (dependency, job->dependencies) {
        const Job *awaited = dependency->job;
        bool awaits_ready = same_text(dependency->scheme, "ready");
        if (!awaited || awaited->damaged)
            continue;
        if (awaits_ready && !awaited->ready.text)
            add_advice(report(checker->diagnostics, E_SERVICE, dependency->span,
                              "`%s` does not say when it is ready", awaited->id),
                       "give it `ready \"COMMAND\"`, or wait with `after started`");
        else if (!awaits_ready && awaited->service.origin && !same_text(dependency->scheme, "after"))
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
