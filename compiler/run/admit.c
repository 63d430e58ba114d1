/*
 * Starts the jobs that the matcher finds room for. Each venue has a timeline, since only that can be confined
 * to a batch's share; a job holds its part from time 0 for ever, until it ends.
 *
 * With --oversubscribe, a job that waiting cannot help is pretended: it holds nothing, and others wait for
 * it.
 */
#include "compiler/emit/cluster.h"
#include "compiler/emit/rewrite.h"
#include "compiler/run/runner.h"

static const jslm_time_options right_now = {.api = JSLM_API, .duration = JSLM_FOREVER};
static const TargetOptions already_checked = {.lose_all = true};

/* A task needs a core, whether or not the job names one. */
static Job *with_cores(Arena *arena, const Job *job)
{
    const Emitter emitter = {"run", &already_checked, NULL, arena};
    Job *draft = job_draft(&emitter, job);
    add_default_cores(&emitter, draft);
    return draft;
}

static void gather_requests(Arena *arena, const Jobs *jobs, Jobs *requests)
{
    EACH (job, *jobs) {
        PUSH(arena, *requests, with_cores(arena, *job));
        gather_requests(arena, &(*job)->jobs, requests);
    }
}

void check_jobs_fit_here(const Jobs *jobs, const jslm_cluster *machine, Diagnostics *diagnostics)
{
    Arena scratch = {0};
    Jobs requests = {0};
    gather_requests(&scratch, jobs, &requests);
    check_jobs_fit(&requests, machine, diagnostics);
    arena_free(&scratch);
}

/* ---- Requests and queues ------------------------------------------------------------------------------ */

static void free_binding(void *binding)
{
    jslm_binding_free(binding);
}

/* NULL for a plan that the matcher does not take. */
static const jslm_binding *bind_plan(Runner *runner, const jslm_plan *plan)
{
    jslm_binding *binding = NULL;
    if (jslm_bind(runner->host.cluster, plan, &binding, NULL) == JSLM_NO_MEMORY)
        out_of_memory();
    arena_defer(runner->arena, free_binding, binding);
    return binding;
}

/* Such a job may have other rivals than the rest of its queue would. */
static bool follows_running_job(const Run *run)
{
    EACH (dependency, run->job->dependencies)
        if (same_text(dependency->scheme, "after") || same_text(dependency->scheme, "ready"))
            return true;
    return false;
}

static bool are_alike(const Run *a, const Run *b)
{
    return a->binding == b->binding && a->sweep_running == b->sweep_running &&
           !a->job->service.origin == !b->job->service.origin && !follows_running_job(a) &&
           !follows_running_job(b);
}

void bind_requests(Runner *runner)
{
    const Run *last = NULL;
    jslm_plan last_plan = {0};
    EACH (item, runner->all) {
        Run *run = *item;
        Arena scratch = {0};
        Text bytes = {0};
        jslm_plan plan;
        target_emit(target_named("plan"), &already_checked, with_cores(&scratch, run->job), &bytes);
        if (jslm_plan_open(text_string(&bytes), bytes.length, &plan, NULL) == JSLM_OK) {
            bool is_known = last && last->binding && jslm_plan_same_request(&last_plan, &plan);
            run->binding = is_known ? last->binding : bind_plan(runner, &plan);
            if (!is_known)
                last_plan =
                    (jslm_plan){arena_copy(runner->arena, plan.bytes, plan.size), plan.size, plan.hash};
        }
        run->queue = last && are_alike(last, run) ? last->queue : NEW(runner->arena, Queue);
        last = run;
        text_free(&bytes);
        arena_free(&scratch);
    }
}

/* A queue is on its venue's list for as long as it is not empty. */
void enqueue(Runner *runner, Run *run)
{
    if (!run->queue->runs.count)
        PUSH(runner->arena, run->venue->queues, run->queue);
    PUSH(runner->arena, run->queue->runs, run);
}

/* ---- Starting ----------------------------------------------------------------------------------------- */

static bool waits_for(const Run *run, const Run *other)
{
    EACH (dependency, run->job->dependencies)
        if (dependency->job == other->job)
            return true;
    return false;
}

/* Whether a job is running, or else a pretended one, that `run` should let end first. */
static bool has_rival(const Runner *runner, const Run *run, bool only_pretended)
{
    if (runner->options.oversubscribe && run->job->service.origin)
        return false;
    EACH (other, runner->running) {
        bool runs_beside =
            (*other)->job->service.origin || (runner->options.oversubscribe && waits_for(run, *other));
        if ((*other)->venue == run->venue && !runs_beside && (!only_pretended || (*other)->is_pretended))
            return true;
    }
    return false;
}

static jslm_result match(Runner *runner, const Run *run)
{
    jslm_result result = {.verdict = JSLM_NEVER};
    if (run->binding && jslm_timeline_match(run->venue->timeline, run->binding, runner->workspace, &right_now,
                                            &result, NULL, NULL) == JSLM_NO_MEMORY)
        out_of_memory();
    return result;
}

static void refuse(Runner *runner, Run *run, jslm_verdict verdict)
{
    jslm_reason reason = {.text = "the matcher does not take its request"};
    if (run->binding)
        jslm_timeline_explain(run->venue->timeline, run->binding, runner->workspace, &right_now, verdict,
                              &reason, NULL);
    finish_run(runner, run, STATE_FAILED,
               arena_printf(runner->arena, "%s (%s); `--oversubscribe` runs it anyway",
                            verdict == JSLM_BUSY ? "services hold what it needs" : "there is no room for it",
                            reason.text));
}

/* A pretended batch shares out the whole machine. */
static void open_venue(const Runner *runner, Venue *venue, const jslm_allocation *share)
{
    venue->timeline = share ? jslm_timeline_within(share) : jslm_timeline_new(runner->host.cluster);
    if (!venue->timeline)
        out_of_memory();
}

static void begin(Runner *runner, Run *run, const jslm_allocation *allocation)
{
    run->is_pretended = !allocation;
    run->layout = lay_out_tasks(&run->arena, &runner->host, run->job, allocation);
    if (run->inside)
        open_venue(runner, run->inside, allocation);
    if (allocation &&
        jslm_timeline_hold(run->venue->timeline, allocation, 0, JSLM_FOREVER, &run->hold, NULL) != JSLM_OK)
        out_of_memory();
    set_state(runner, run, STATE_RUNNING);
    const char *fault = start_run(runner, run);
    if (fault) {
        finish_run(runner, run, STATE_FAILED, fault);
        return;
    }
    announce(runner, run, "after");
    if (run->job->ready.text && is_awaited(run, "ready"))
        run->next_probe = run->started;
}

void release_resources(Run *run)
{
    if (!run->is_pretended && jslm_timeline_release(run->venue->timeline, run->hold, 0, NULL) != JSLM_OK)
        out_of_memory();
    if (run->inside)
        jslm_timeline_free(run->inside->timeline);
}

/* False if it has to wait. */
static bool try_run(Runner *runner, Run *run)
{
    if (run->state != STATE_WAITING)
        return true;
    if ((run->job->limit.jobs && *run->sweep_running >= run->job->limit.jobs) || has_rival(runner, run, true))
        return false;
    jslm_result result = match(runner, run);
    if (!result.allocation && has_rival(runner, run, false))
        return false;
    if (result.allocation || runner->options.oversubscribe)
        begin(runner, run, result.allocation);
    else
        refuse(runner, run, result.verdict);
    return true;
}

/* Starting a job may add to the queues, so they are walked by index. */
static bool admit_from_queues(Runner *runner, Venue *venue, bool services)
{
    bool has_moved = false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < venue->queues.count; i++) {
        Queue *queue = venue->queues.items[i];
        bool is_its_turn = (queue->runs.items[0]->job->service.origin != NULL) == services;
        while (is_its_turn && queue->first < queue->runs.count &&
               try_run(runner, queue->runs.items[queue->first])) {
            queue->first++;
            has_moved = true;
        }
        if (queue->first < queue->runs.count)
            venue->queues.items[kept++] = queue;
        else
            queue->first = queue->runs.count = 0;
    }
    venue->queues.count = kept;
    return has_moved;
}

bool admit_jobs(Runner *runner, Venue *venue)
{
    bool has_moved = admit_from_queues(runner, venue, true);
    has_moved |= admit_from_queues(runner, venue, false);
    for (uint32_t i = 0; i < runner->running.count; i++) {
        const Run *run = runner->running.items[i];
        if (run->venue == venue && run->inside)
            has_moved |= admit_jobs(runner, run->inside);
    }
    return has_moved;
}
