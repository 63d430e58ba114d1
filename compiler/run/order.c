/* Which jobs wait for which, and what follows when one starts, becomes ready or ends. */
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "compiler/run/runner.h"

static double seconds_since_epoch(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* ---- Setting up --------------------------------------------------------------------------------------- */

static void add_dependencies(Runner *runner, Run *run, const Map *siblings)
{
    EACH (dependency, run->job->dependencies) {
        Run *awaited = dependency->job ? map_get(siblings, dependency->job->id) : NULL;
        if (awaited) {
            PUSH(runner->arena, awaited->waiters, (Waiter){dependency->scheme, run});
            run->unmet++;
        } else if (same_text(dependency->scheme, "begin-time")) {
            run->not_before = fmax(run->not_before, strtod(dependency->value, NULL));
        }
    }
    if (run->not_before > 0) {
        PUSH(runner->arena, runner->delayed, run);
        run->unmet++;
    }
}

static int64_t *counter_of_sweep(Arena *arena, Map *counters, const Sweep *sweep)
{
    const char *name = sweep ? sweep->name : "";
    if (!map_get(counters, name))
        map_put(arena, counters, name, NEW(arena, int64_t));
    return map_get(counters, name);
}

static Run *add_run(Runner *runner, Venue *venue, const Job *job)
{
    Run *run = NEW(runner->arena, Run);
    *run = (Run){.job = job,
                 .name = venue->batch ? arena_printf(runner->arena, "%s/%s", venue->batch->name, job->id)
                                      : job->id,
                 .serial = runner->all.count + 1,
                 .venue = venue,
                 .files = {-1, -1},
                 .relays = {{.source = -1}, {.source = -1}},
                 .next_probe = INFINITY};
    PUSH(runner->arena, runner->all, run);
    PUSH(runner->arena, venue->runs, run);
    runner->counts[STATE_WAITING]++;
    venue->unfinished++;
    venue->work_left += !job->service.origin;
    if (!job->jobs.count) {
        runner->command_count++;
        runner->name_width = (int)fmax(runner->name_width, (double)strlen(run->name));
    }
    return run;
}

static void fill_venue(Runner *runner, Venue *venue, const Jobs *jobs)
{
    Map siblings = {0}, counters = {0};
    EACH (job, *jobs) {
        Run *run = add_run(runner, venue, *job);
        map_put(runner->arena, &siblings, (*job)->id, run);
        run->sweep_running = counter_of_sweep(runner->arena, &counters, (*job)->sweep);
        if ((*job)->jobs.count) {
            run->inside = NEW(runner->arena, Venue);
            run->inside->batch = run;
            fill_venue(runner, run->inside, &(*job)->jobs);
        }
    }
    EACH (run, venue->runs)
        add_dependencies(runner, *run, &siblings);
}

void set_up_runs(Runner *runner, const Jobs *jobs)
{
    fill_venue(runner, &runner->top, jobs);
    bind_requests(runner);
    EACH (run, runner->all)
        if (!(*run)->unmet)
            enqueue(runner, *run);
}

/* ---- Waiting ------------------------------------------------------------------------------------------ */

static void meet_one(Runner *runner, Run *run)
{
    if (--run->unmet == 0 && run->state == STATE_WAITING)
        enqueue(runner, run);
}

void announce(Runner *runner, Run *run, const char *happening)
{
    uint32_t kept = 0;
    EACH (waiter, run->waiters) {
        if (same_text(waiter->scheme, happening))
            meet_one(runner, waiter->run);
        else
            run->waiters.items[kept++] = *waiter;
    }
    run->waiters.count = kept;
}

bool is_awaited(const Run *run, const char *scheme)
{
    EACH (waiter, run->waiters)
        if (same_text(waiter->scheme, scheme))
            return true;
    return false;
}

double release_delayed(Runner *runner)
{
    double now = seconds_since_epoch(), next = INFINITY;
    uint32_t kept = 0;
    EACH (run, runner->delayed) {
        if ((*run)->not_before <= now) {
            meet_one(runner, *run);
        } else {
            next = fmin(next, (*run)->not_before - now);
            runner->delayed.items[kept++] = *run;
        }
    }
    runner->delayed.count = kept;
    return next;
}

/* ---- Ending ------------------------------------------------------------------------------------------- */

void set_state(Runner *runner, Run *run, State state)
{
    if (state == STATE_RUNNING) {
        PUSH(runner->arena, runner->running, run);
    } else if (run->state == STATE_RUNNING) {
        uint32_t kept = 0;
        EACH (other, runner->running)
            if (*other != run)
                runner->running.items[kept++] = *other;
        runner->running.count = kept;
    }
    *run->sweep_running += (state == STATE_RUNNING) - (run->state == STATE_RUNNING);
    runner->counts[run->state]--;
    runner->counts[state]++;
    run->state = state;
}

void finish_run(Runner *runner, Run *run, State state, const char *reason)
{
    if (run->verdict == STATE_WAITING) {
        run->verdict = state;
        run->reason = reason;
    }
    if (run->state == STATE_RUNNING) {
        release_resources(run);
        clear_up(runner, run);
    }
    set_state(runner, run, run->verdict);
    if (run->state == STATE_FAILED)
        console_say(&runner->console, "%s failed: %s", run->name, run->reason);
    PUSH(runner->arena, runner->ended, run);
    if (run->inside)
        EACH (held, run->inside->runs)
            stop_run(runner, *held, run->state == STATE_FAILED ? STATE_SKIPPED : run->state, NULL);
}

void stop_run(Runner *runner, Run *run, State verdict, const char *reason)
{
    if (run->verdict != STATE_WAITING)
        return;
    run->verdict = verdict;
    run->reason = reason;
    if (run->state == STATE_WAITING)
        finish_run(runner, run, verdict, reason);
    else if (run->keeper.process)
        kill(run->keeper.process, STOP_SIGNAL);
    else if (run->inside)
        EACH (held, run->inside->runs)
            stop_run(runner, *held, verdict == STATE_STOPPED ? STATE_STOPPED : STATE_CANCELLED, NULL);
}

static void tell_waiters(Runner *runner, Run *run)
{
    announce(runner, run, "afterany");
    if (run->state == STATE_SUCCEEDED || run->state == STATE_FAILED)
        announce(runner, run, run->state == STATE_SUCCEEDED ? "afterok" : "afternotok");
    EACH (waiter, run->waiters)
        stop_run(runner, waiter->run, STATE_SKIPPED, NULL);
}

static void tell_venue(Runner *runner, const Run *run)
{
    Venue *venue = run->venue;
    venue->has_failure |= run->state == STATE_FAILED;
    if (!run->job->service.origin && --venue->work_left == 0)
        EACH (service, venue->runs)
            stop_run(runner, *service, STATE_STOPPED, NULL);
    if (--venue->unfinished == 0 && venue->batch && venue->batch->state == STATE_RUNNING)
        finish_run(runner, venue->batch, venue->has_failure ? STATE_FAILED : STATE_SUCCEEDED,
                   "a job in it failed");
}

/* From a list and not by recursion, as one failure may skip a very long chain. */
void draw_consequences(Runner *runner)
{
    for (uint32_t i = 0; i < runner->ended.count; i++) {
        Run *run = runner->ended.items[i];
        tell_waiters(runner, run);
        tell_venue(runner, run);
    }
    runner->ended.count = 0;
}
