/* A job as a stock Flux takes it: a v1 jobspec that runs a wrapper. */
#include "compiler/base/json.h"
#include "compiler/target/flux/flux.h"
#include "compiler/target/rewrite.h"

static Fate judge_refused(const Emitter *emitter, Resource *resource, const void *context)
{
    (void)emitter;
    (void)context;
    if (resource->edge || resource_is(resource, ROLE_BIT(ROLE_MEMORY)))
        return REMOVE;
    resource->tests.count = 0;
    resource->count = count_exactly(resource->count.min);
    return KEEP;
}

/* A copy with only nodes, slots, cores and GPUs. What the handlings refuse has been reported already. */
static Job *plain_draft(const Emitter *emitter, const Job *job)
{
    const Emitter quiet = {emitter->name, emitter->options, NULL, emitter->scratch};
    Job *draft = flux_draft(emitter, job);
    draft->within = (TextSetting){0};
    add_default_cores(emitter, draft);
    lose_alternatives(&quiet, draft);
    rewrite_resources(emitter, draft, judge_refused, NULL);
    lose_other_types(emitter, draft, V1_ROLES);
    lose_v2_additions(emitter, draft);
    return draft;
}

static void wrap_tasks(const Emitter *emitter, Job *draft, const Job *job, const Layout *layout)
{
    flux_wrap_tasks(emitter, draft, job, layout);
    flux_pass_pmi(emitter, draft, job);
    flux_tell_driver(emitter, draft, "tasks", json_integer(layout->tasks));
    if (flux_tasks_own_gpus(layout))
        flux_tell_driver(emitter, draft, "gpus-per-task", json_true());
}

/* $JSL_LAUNCH submits a plain job of the batch's shape inside it. */
static void wrap_batch_script(const Emitter *emitter, Job *draft, const Job *job, const Layout *layout)
{
    Job plain = {.id = draft->id, .span = draft->span, .resources = draft->resources, .tasks = draft->tasks};
    wrap_tasks(emitter, &plain, job, layout);
    Lowered launch = v1_lower(emitter, &plain, &flux_stock_form);
    flux_tell_driver(emitter, draft, "tasks", json_integer(layout->tasks));
    flux_tell_driver(emitter, draft, "launch", jobspec_document(emitter, launch, 1));
    /* In the shape of v1 already, these give no loss a second time. */
    draft->resources = launch.job->resources;
    draft->tasks = launch.job->tasks;
    flux_wrap_script(emitter, draft, job, layout);
}

Lowered flux_lower_stock(const Emitter *emitter, const Job *job, const JobspecForm *held)
{
    Job *draft = plain_draft(emitter, job);
    if (!draft->tasks.count)
        return (Lowered){draft, NULL};
    Layout layout = flux_merge_tasks(emitter, draft);
    flux_note_settings(emitter, draft, job, held);
    if (draft->kind == JOB_PLAIN)
        wrap_tasks(emitter, draft, job, &layout);
    else if (!draft->jobs.count)
        wrap_batch_script(emitter, draft, job, &layout);
    return v1_lower(emitter, draft, held);
}
