#include "compiler/check/checks.h"

typedef enum {
    NEEDS_NOTHING,
    NEEDS_ALL_RESOURCES, /* it speaks of what is missing, which an earlier error may explain */
    NEEDS_NO_ERROR,      /* it judges counts, and a bad count was replaced by 1 */
} Prerequisite;

static const struct {
    Prerequisite needs;
    CheckResource *of_resource;
    CheckJob *of_job;
} checks[] = {
    {NEEDS_NOTHING, check_nesting, NULL},
    {NEEDS_NOTHING, check_pool_contents, NULL},
    {NEEDS_NOTHING, check_sharing, NULL},
    {NEEDS_NOTHING, check_total, NULL},
    {NEEDS_NOTHING, check_per_node, NULL},
    {NEEDS_ALL_RESOURCES, check_empty_slot, NULL},
    {NEEDS_ALL_RESOURCES, NULL, check_beside},
    {NEEDS_NOTHING, NULL, check_signal},
    {NEEDS_NOTHING, NULL, check_launchers},
    {NEEDS_NOTHING, NULL, check_read_loops},
    {NEEDS_NOTHING, check_memory_unit, NULL},
    {NEEDS_NOTHING, NULL, check_dependency_count},
    {NEEDS_NOTHING, NULL, check_waits_for_services},
    {NEEDS_NO_ERROR, check_budget, NULL},
    {NEEDS_NO_ERROR, NULL, check_has_work},
    {NEEDS_NO_ERROR, NULL, check_limit},
    {NEEDS_NO_ERROR, NULL, check_fit},
    {NEEDS_NO_ERROR, check_whole_node, NULL},
    {NEEDS_NO_ERROR, check_whole_socket, NULL},
};

static void check_job(Checker *checker, Job *job)
{
    checker->job = job;
    checker->first_node = resources_find(&job->resources, ROLE_BIT(ROLE_NODE));
    for (size_t i = 0; i < LENGTH_OF(checks); i++) {
        if ((checks[i].needs == NEEDS_ALL_RESOURCES && job->incomplete) ||
            (checks[i].needs == NEEDS_NO_ERROR && job->damaged))
            continue;
        size_t earlier_errors = checker->diagnostics->errors;
        if (checks[i].of_job)
            checks[i].of_job(checker, job);
        else
            EACH_RESOURCE (resource, &job->resources)
                checks[i].of_resource(checker, resource);
        job->damaged |= checker->diagnostics->errors > earlier_errors;
    }
}

static void check_jobs(Checker *checker, Jobs *jobs, bool batch_is_sound)
{
    EACH (item, *jobs) {
        Job *job = *item;
        checker->batch_is_sound = batch_is_sound;
        if (job->sweep && job->reservation != job->sweep->jobs.items[0]->reservation)
            ((Sweep *)job->sweep)->is_split = true;
        check_job(checker, job);
        size_t earlier_errors = checker->diagnostics->errors;
        if (job->jobs.count)
            check_jobs(checker, &job->jobs, !job->damaged);
        job->damaged |= checker->diagnostics->errors > earlier_errors;
        EACH (inner, job->jobs)
            job->damaged |= (*inner)->damaged;
    }
    order_jobs(jobs, checker->diagnostics);
}

void check_program(Program *program, Diagnostics *diagnostics)
{
    Checker checker = {.diagnostics = diagnostics};
    check_jobs(&checker, &program->reservations, false);
    check_jobs(&checker, &program->jobs, false);
}
