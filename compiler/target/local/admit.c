/*
 * Starts the jobs that the matcher finds room for. Each instance has a timeline, since only that can be
 * confined to a batch's share; a job holds its part from time 0 for ever, until it ends.
 *
 * With --oversubscribe, a job that waiting cannot help is pretended: it holds nothing, and others wait for
 * it.
 */
#include "compiler/target/local/request.h"
#include "compiler/target/local/runner.h"
#include "runtime/formats/rv2/rv2.h"

/* ---- Queues -------------------------------------------------------------------------------------------- */

/* Such a job may have other rivals than the rest of its queue would. */
static bool follows_running_job(const Run *run)
{
    EACH (dependency, run->job->dependencies)
        if (dependency_verdict(dependency->kind, OUTCOME_READY) == VERDICT_MET)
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
    Binder binder = {.arena = runner->arena, .machine = runner->host.cluster};
    const Run *last = NULL;
    EACH (run, runner->all) {
        (*run)->binding = bind_job(&binder, (*run)->job);
        (*run)->queue = last && are_alike(last, *run) ? last->queue : NEW(runner->arena, Queue);
        last = *run;
    }
}

/* A queue is on its instance's list for as long as it is not empty. */
void enqueue(Runner *runner, Run *run)
{
    if (!run->queue->runs.count)
        PUSH(runner->arena, run->instance->queues, run->queue);
    PUSH(runner->arena, run->queue->runs, run);
}

/* ---- Starting ----------------------------------------------------------------------------------------- */

static bool waits_for(const Run *run, const Run *other)
{
    EACH (dependency, run->job->dependencies)
        if (dependency->jobs.count > 1 ? dependency->jobs.items[0]->sweep == other->job->sweep
                                       : dependency->jobs.count && dependency->jobs.items[0] == other->job)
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
        if ((*other)->instance == run->instance && !runs_beside &&
            (!only_pretended || (*other)->is_pretended))
            return true;
    }
    return false;
}

static void refuse(Runner *runner, Run *run, jslm_verdict verdict)
{
    const char *reason = verdict == JSLM_BUSY
                             ? "services hold what it needs; `--oversubscribe` runs it anyway"
                             : "the matcher found no room for it; `--oversubscribe` runs it anyway";
    fail_run(runner, run, (Failure){reason, .cause = "there was no room for it"});
}

/* A pretended batch shares out the whole machine. */
static void open_instance(const Runner *runner, Instance *instance, const jslm_allocation *share)
{
    instance->timeline = share ? jslm_timeline_within(share) : jslm_timeline_new(runner->host.cluster);
    if (!instance->timeline)
        out_of_memory();
}

static const char *as_rv2(Arena *arena, const jslm_cluster *cluster, const jslm_allocation *allocation)
{
    jslm_buffer text = {0};
    if (rv2_write_allocation(cluster, allocation, &(Rv2Options){.as_array = true}, &text) != JSLM_OK)
        out_of_memory();
    const char *line = arena_printf(arena, "%.*s\n", (int)text.length, text.data);
    jslm_buffer_free(&text);
    return line;
}

static void begin(Runner *runner, Run *run, const jslm_allocation *allocation)
{
    if (++run->attempt > 1 && run->inside)
        renew_instance(runner, run->inside);
    run->is_pretended = !allocation;
    run->placement = place_ranks(&run->arena, &runner->host, run->job, allocation);
    run->allocation = allocation ? as_rv2(&run->arena, runner->host.cluster, allocation) : NULL;
    if (run->inside)
        open_instance(runner, run->inside, allocation);
    if (allocation &&
        jslm_timeline_hold(run->instance->timeline, allocation, 0, JSLM_FOREVER, &run->hold, NULL) != JSLM_OK)
        out_of_memory();
    set_state(runner, run, STATE_RUNNING);
    const char *fault = start_run(runner, run);
    if (fault) {
        fail_run(runner, run, (Failure){fault, .cause = fault});
        return;
    }
    run->has_started = true;
    announce(runner, run, OUTCOME_RUNNING);
    if (run->job->ready.text && is_awaited(run, AFTER_READY))
        run->next_probe = run->started;
}

void release_resources(Run *run)
{
    if (!run->is_pretended && jslm_timeline_release(run->instance->timeline, run->hold, 0, NULL) != JSLM_OK)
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
    jslm_result result = match_now(run->instance->timeline, run->binding, runner->workspace);
    if (!result.allocation && has_rival(runner, run, false))
        return false;
    if (result.allocation || runner->options.oversubscribe)
        begin(runner, run, result.allocation);
    else
        refuse(runner, run, result.verdict);
    return true;
}

/* Starting a job may add to the queues, so they are walked by index. */
static bool admit_from_queues(Runner *runner, Instance *instance, bool services)
{
    bool has_moved = false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < instance->queues.count; i++) {
        Queue *queue = instance->queues.items[i];
        bool is_its_turn = (queue->runs.items[0]->job->service.origin != NULL) == services;
        while (is_its_turn && queue->first < queue->runs.count &&
               try_run(runner, queue->runs.items[queue->first])) {
            queue->first++;
            has_moved = true;
        }
        if (queue->first < queue->runs.count)
            instance->queues.items[kept++] = queue;
        else
            queue->first = queue->runs.count = 0;
    }
    instance->queues.count = kept;
    return has_moved;
}

bool admit_jobs(Runner *runner, Instance *instance)
{
    bool has_moved = admit_from_queues(runner, instance, true);
    has_moved |= admit_from_queues(runner, instance, false);
    for (uint32_t i = 0; i < runner->running.count; i++) {
        const Run *run = runner->running.items[i];
        if (run->instance == instance && run->inside)
            has_moved |= admit_jobs(runner, run->inside);
    }
    return has_moved;
}
