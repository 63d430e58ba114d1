/*
 * Starts the jobs that the matcher finds room for. Each venue has a timeline, since only that can be confined
 * to a batch's share; a job holds its part from time 0 for ever, until it ends.
 *
 * With --oversubscribe, a job that waiting cannot help is pretended: it holds nothing, and others wait for
 * it.
 */
#include "compiler/run/request.h"
#include "compiler/run/runner.h"

/* ---- Queues -------------------------------------------------------------------------------------------- */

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
    Binder binder = {.arena = runner->arena, .machine = runner->host.cluster};
    const Run *last = NULL;
    EACH (run, runner->all) {
        (*run)->binding = bind_job(&binder, (*run)->job);
        (*run)->queue = last && are_alike(last, *run) ? last->queue : NEW(runner->arena, Queue);
        last = *run;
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

static void refuse(Runner *runner, Run *run, jslm_verdict verdict)
{
    finish_run(runner, run, STATE_FAILED,
               verdict == JSLM_BUSY ? "services hold what it needs; `--oversubscribe` runs it anyway"
                                    : "the matcher found no room for it; `--oversubscribe` runs it anyway");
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
    jslm_result result = match_now(run->venue->timeline, run->binding, runner->workspace);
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
