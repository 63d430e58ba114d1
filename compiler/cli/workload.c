#include "compiler/cli/workload.h"

#include <stdlib.h>

#include "compiler/cli/input.h"
#include "compiler/cli/message.h"
#include "compiler/import/format.h"

/* Takes over the bytes. `jobs` are those that the plans were made from, if they are known. */
static Status add_plans(Workload *workload, Text plans, Jobs jobs, const char *file)
{
    arena_defer(workload->arena, free, plans.data);
    for (size_t at = 0, index = 0; at < plans.length; index++) {
        PlannedJob job = {.job = index < jobs.count ? jobs.items[index] : NULL};
        jslm_error error;
        if (jslm_plan_open(plans.data + at, plans.length - at, &job.plan, &error) != JSLM_OK)
            return show_fault(E_PLAN, file, (Position){0},
                              arena_printf(workload->arena, "the plan at byte %zu: %s", at, error.message));
        PUSH(workload->arena, workload->jobs, job);
        at += job.plan.size;
    }
    return STATUS_OK;
}

static Status add_program(Workload *workload, const Arguments *arguments, const Source *source,
                          Diagnostics *diagnostics)
{
    const Target *target = target_named("plan");
    const TargetOptions options = {0};
    const Program *program = input_program(arguments, source, diagnostics);
    if (!program->clusters.count && !program->reservations.count)
        expect_jobs(program, source, diagnostics);
    cluster_take_own(&workload->choice, program, diagnostics);
    Jobs jobs = {0};
    EACH (reservation, program->reservations)
        PUSH(workload->arena, jobs, *reservation);
    EACH (job, program->jobs)
        PUSH(workload->arena, jobs, *job);
    EACH (job, jobs)
        target_check(target, &options, *job, diagnostics);
    input_conclude(arguments, source, diagnostics);
    if (show_diagnostics(diagnostics) != STATUS_OK)
        return STATUS_BAD_INPUT;
    Text plans = {0};
    EACH (job, jobs)
        target_emit(target, &options, *job, &plans);
    return add_plans(workload, plans, jobs, source->name);
}

Status workload_add_file(Workload *workload, const Arguments *arguments, const char *path)
{
    Diagnostics diagnostics = {.arena = workload->arena};
    const Source *source;
    Status status = input_read(path, &diagnostics, &source);
    if (status != STATUS_OK)
        return status;
    if (input_format(source->text, source->length) != FORMAT_PLAN)
        return add_program(workload, arguments, source, &diagnostics);
    Text plans = {0};
    text_add_bytes(&plans, source->text, source->length);
    return add_plans(workload, plans, (Jobs){0}, source->name);
}

Status show_runtime_error(const jslm_plan *plan, const jslm_error *error)
{
    if (error->status == JSLM_NO_MEMORY)
        out_of_memory();
    Text message = {0};
    text_printf(&message, "`%s` cannot be matched: %s", jslm_plan_name(plan), error->message);
    Status status = show_fault(E_TARGET_LIMIT, jslm_plan_file(plan),
                               (Position){error->position.line, error->position.column}, message.data);
    text_free(&message);
    return status;
}

static void free_binding(void *binding)
{
    jslm_binding_free(binding);
}

static Status bind_job(Workload *workload, PlannedJob *job)
{
    jslm_binding *binding;
    jslm_error error;
    if (jslm_bind(workload->choice.cluster, &job->plan, &binding, &error) != JSLM_OK)
        return show_runtime_error(&job->plan, &error);
    arena_defer(workload->arena, free_binding, binding);
    job->binding = binding;
    return STATUS_OK;
}

Status workload_bind(Workload *workload)
{
    /* A hash table, never more than half full, of the first job with each request. */
    size_t size = 2 * (size_t)workload->jobs.count + 1;
    const PlannedJob **firsts = arena_alloc(workload->arena, size * sizeof(PlannedJob *));
    Status status = STATUS_OK;
    EACH (job, workload->jobs) {
        size_t at = job->plan.hash % size;
        while (firsts[at] && !jslm_plan_same_request(&firsts[at]->plan, &job->plan))
            at = (at + 1) % size;
        if (firsts[at]) {
            job->binding = firsts[at]->binding;
        } else {
            firsts[at] = job;
            status = worse(status, bind_job(workload, job));
        }
    }
    return status;
}
