/* Turns jobs into requests, and finds out before anything starts whether each could ever be met. */
#include "compiler/target/local/request.h"

#include "compiler/lower/cluster.h"
#include "compiler/lower/plan.h"
#include "compiler/target/local/run.h"
#include "compiler/target/rewrite.h"

static const TargetOptions already_checked = {.lose_all = true};

/* A task needs a core, whether or not the job names one. */
static Job *with_cores(Arena *arena, const Job *job)
{
    const Emitter emitter = {"run", &already_checked, NULL, arena};
    Job *draft = job_draft(&emitter, job);
    add_default_cores(&emitter, draft);
    return draft;
}

static void free_binding(void *binding)
{
    jslm_binding_free(binding);
}

static const jslm_binding *bind_plan(Binder *binder, const jslm_plan *plan)
{
    if (binder->last_binding && jslm_plan_same_request(&binder->last_plan, plan))
        return binder->last_binding;
    binder->last_plan =
        (jslm_plan){arena_copy(binder->arena, plan->bytes, plan->size), plan->size, plan->hash};
    binder->last_binding = NULL;
    if (jslm_bind(binder->machine, plan, &binder->last_binding, NULL) == JSLM_NO_MEMORY)
        out_of_memory();
    arena_defer(binder->arena, free_binding, binder->last_binding);
    return binder->last_binding;
}

const jslm_binding *bind_job(Binder *binder, const Job *job)
{
    Arena scratch = {0};
    Text bytes = {0};
    jslm_plan plan;
    plan_write(with_cores(&scratch, job), &bytes);
    bool is_plan = jslm_plan_open(text_string(&bytes), bytes.length, &plan, NULL) == JSLM_OK;
    const jslm_binding *binding = is_plan ? bind_plan(binder, &plan) : NULL;
    text_free(&bytes);
    arena_free(&scratch);
    return binding;
}

jslm_result match_now(jslm_timeline *timeline, const jslm_binding *binding, jslm_workspace *workspace)
{
    static const jslm_time_options now = {.api = JSLM_API, .duration = JSLM_FOREVER};
    jslm_result result = {.verdict = JSLM_NEVER};
    if (binding &&
        jslm_timeline_match(timeline, binding, workspace, &now, &result, NULL, NULL) == JSLM_NO_MEMORY)
        out_of_memory();
    return result;
}

/* ---- Before the run ------------------------------------------------------------------------------------ */

static void gather_requests(Arena *arena, const Jobs *jobs, Jobs *requests)
{
    EACH (job, *jobs) {
        PUSH(arena, *requests, with_cores(arena, *job));
        gather_requests(arena, &(*job)->jobs, requests);
    }
}

static void reject_held_job(const Job *job, Diagnostics *diagnostics)
{
    Diagnostic *never =
        report(diagnostics, E_NEVER_FITS, job->span,
               "`%s` can never fit, because it asks for something that its batch does not hold", job->id);
    add_note_at(never, job->batch->span, "the batch is here");
    add_advice(never, "have the batch ask for it too, or for a whole node");
}

/* Tries the jobs in an idle instance, which it frees, and those that they hold in the share that they get
 * there.
 */
static void check_shares(Binder *binder, jslm_workspace *workspace, jslm_timeline *instance, const Jobs *jobs,
                         Diagnostics *diagnostics)
{
    if (!instance || !workspace)
        out_of_memory();
    EACH (item, *jobs) {
        const Job *job = *item;
        jslm_result result = match_now(instance, bind_job(binder, job), workspace);
        if (result.verdict == JSLM_NEVER && job->batch)
            reject_held_job(job, diagnostics);
        if (result.allocation && job->jobs.count)
            check_shares(binder, workspace, jslm_timeline_within(result.allocation), &job->jobs, diagnostics);
    }
    jslm_timeline_free(instance);
}

void check_jobs_fit_here(const Jobs *jobs, const jslm_cluster *machine, Diagnostics *diagnostics)
{
    Arena scratch = {0};
    Jobs requests = {0};
    gather_requests(&scratch, jobs, &requests);
    check_jobs_fit(&requests, machine, diagnostics);
    if (!diagnostics->errors) {
        jslm_workspace *workspace = jslm_workspace_new(machine);
        check_shares(&(Binder){.arena = &scratch, .machine = machine}, workspace, jslm_timeline_new(machine),
                     jobs, diagnostics);
        jslm_workspace_free(workspace);
    }
    arena_free(&scratch);
}
