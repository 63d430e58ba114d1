/* Which jobs wait for which, and what follows when one starts, becomes ready or ends. */
#include <math.h>
#include <time.h>

#include "compiler/target/local/runner.h"

static double seconds_since_epoch(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* ---- Setting up --------------------------------------------------------------------------------------- */

static Wait *wait_of(Arena *arena, const Dependency *dependency, const Map *siblings, Map *waits)
{
    const char *key = dependency_key(arena, dependency);
    Wait *wait = map_get(waits, key);
    if (wait)
        return wait;
    map_put(arena, waits, key, wait = NEW(arena, Wait));
    *wait = (Wait){.kind = dependency->kind, .unmet = dependency->jobs.count};
    EACH (job, dependency->jobs) {
        Run *awaited = map_get(siblings, (*job)->id);
        PUSH(arena, awaited->waits, wait);
    }
    return wait;
}

static void add_dependencies(Runner *runner, Run *run, Map *waits)
{
    EACH (dependency, run->job->dependencies) {
        if (!dependency->jobs.count)
            continue;
        Wait *wait = wait_of(runner->arena, dependency, &run->instance->by_id, waits);
        PUSH(runner->arena, wait->waiters, run);
        run->unmet++;
    }
    run->not_before = job_begin_time(run->job);
    if (run->not_before > 0) {
        if (!run->is_delayed)
            PUSH(runner->arena, runner->delayed, run);
        run->is_delayed = true;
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

static Run *add_run(Runner *runner, Instance *instance, const Job *job)
{
    Run *run = NEW(runner->arena, Run);
    *run =
        (Run){.job = job,
              .name = instance->batch ? arena_printf(runner->arena, "%s/%s", instance->batch->name, job->id)
                                      : job->id,
              .serial = runner->all.count + 1,
              .instance = instance,
              .files = {-1, -1},
              .relays = {{.source = -1}, {.source = -1}},
              .next_probe = INFINITY};
    PUSH(runner->arena, runner->all, run);
    PUSH(runner->arena, instance->runs, run);
    runner->counts[STATE_WAITING]++;
    if (!job->jobs.count) {
        runner->command_count++;
        runner->name_width = (int)fmax(runner->name_width, (double)strlen(run->name));
    }
    return run;
}

static void fill_instance(Runner *runner, Instance *instance, const Jobs *jobs)
{
    Map counters = {0};
    EACH (job, *jobs) {
        Run *run = add_run(runner, instance, *job);
        map_put(runner->arena, &instance->by_id, (*job)->id, run);
        run->sweep_running = counter_of_sweep(runner->arena, &counters, (*job)->sweep);
        if ((*job)->jobs.count) {
            run->inside = NEW(runner->arena, Instance);
            run->inside->batch = run;
            fill_instance(runner, run->inside, &(*job)->jobs);
        }
    }
}

void renew_instance(Runner *runner, Instance *instance)
{
    instance->failed = NULL;
    instance->queues.count = instance->work_left = 0;
    instance->unfinished = instance->runs.count;
    EACH (item, instance->runs) {
        Run *run = *item;
        set_state(runner, run, STATE_WAITING);
        run->verdict = STATE_WAITING;
        run->has_started = false;
        run->attempt = run->unmet = run->waits.count = run->queue->first = run->queue->runs.count = 0;
        instance->work_left += !run->job->service.origin;
        if (run->inside)
            renew_instance(runner, run->inside);
    }
    Map waits = {0};
    EACH (run, instance->runs) {
        add_dependencies(runner, *run, &waits);
        if (!(*run)->unmet)
            enqueue(runner, *run);
    }
}

void set_up_runs(Runner *runner, const Jobs *jobs)
{
    fill_instance(runner, &runner->top, jobs);
    bind_requests(runner);
    renew_instance(runner, &runner->top);
}

/* ---- Waiting ------------------------------------------------------------------------------------------ */

static void meet_one(Runner *runner, Run *run)
{
    if (--run->unmet == 0 && run->state == STATE_WAITING)
        enqueue(runner, run);
}

void announce(Runner *runner, Run *run, JobOutcome outcome)
{
    uint32_t kept = 0;
    EACH (item, run->waits) {
        Wait *wait = *item;
        Verdict verdict = dependency_verdict(wait->kind, outcome);
        if (verdict == VERDICT_PENDING) {
            run->waits.items[kept++] = wait;
        } else if (verdict == VERDICT_NEVER) {
            EACH (waiter, wait->waiters)
                stop_run(runner, *waiter, STATE_SKIPPED);
            wait->waiters.count = 0;
        } else if (--wait->unmet == 0) {
            EACH (waiter, wait->waiters)
                meet_one(runner, *waiter);
        }
    }
    run->waits.count = kept;
}

bool is_awaited(const Run *run, DependencyKind kind)
{
    EACH (wait, run->waits)
        if ((*wait)->kind == kind)
            return true;
    return false;
}

double release_delayed(Runner *runner)
{
    double now = seconds_since_epoch(), next = INFINITY;
    uint32_t kept = 0;
    EACH (run, runner->delayed) {
        if ((*run)->not_before <= now) {
            (*run)->is_delayed = false;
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

static bool is_to_be_retried(const Run *run)
{
    return run->state == STATE_RUNNING && run->verdict == STATE_FAILED &&
           run->attempt <= run->job->retry.times;
}

/* Nobody who waits hears of an attempt that is not the last. */
void finish_run(Runner *runner, Run *run, State state)
{
    if (run->verdict == STATE_WAITING)
        run->verdict = state;
    bool is_retried = is_to_be_retried(run);
    if (run->state == STATE_RUNNING) {
        release_resources(run);
        clear_up(runner, run);
    }
    if (run->verdict == STATE_FAILED)
        show_failure(runner, run, is_retried);
    if (is_retried)
        run->verdict = STATE_WAITING;
    set_state(runner, run, run->verdict);
    report_state(runner, run);
    if (is_retried) {
        enqueue(runner, run);
        return;
    }
    PUSH(runner->arena, runner->ended, run);
    if (run->inside)
        EACH (held, run->inside->runs)
            stop_run(runner, *held, run->state == STATE_FAILED ? STATE_SKIPPED : run->state);
}

void fail_run(Runner *runner, Run *run, Failure failure)
{
    if (run->verdict == STATE_WAITING)
        run->failure = failure;
    finish_run(runner, run, STATE_FAILED);
}

void stop_run(Runner *runner, Run *run, State verdict)
{
    if (run->verdict != STATE_WAITING && !is_to_be_retried(run))
        return;
    run->verdict = verdict;
    if (run->state == STATE_WAITING)
        finish_run(runner, run, verdict);
    else if (run->keeper.process)
        stop_keeper(&run->keeper);
    else if (run->inside)
        EACH (held, run->inside->runs)
            stop_run(runner, *held, verdict == STATE_STOPPED ? STATE_STOPPED : STATE_CANCELLED);
}

static JobOutcome outcome_of(const Run *run)
{
    if (run->state == STATE_FAILED)
        return run->has_started ? OUTCOME_FAILED : OUTCOME_UNSTARTED;
    if (run->state == STATE_SUCCEEDED)
        return OUTCOME_SUCCEEDED;
    return run->state == STATE_SKIPPED ? OUTCOME_SKIPPED : OUTCOME_CANCELLED;
}

static void tell_instance(Runner *runner, const Run *run)
{
    Instance *instance = run->instance;
    if (run->state == STATE_FAILED && !instance->failed)
        instance->failed = run;
    if (!run->job->service.origin && --instance->work_left == 0)
        EACH (service, instance->runs)
            stop_run(runner, *service, STATE_STOPPED);
    if (--instance->unfinished || !instance->batch || instance->batch->state != STATE_RUNNING)
        return;
    if (instance->failed)
        fail_run(runner, instance->batch,
                 (Failure){"a job in it failed",
                           .cause = arena_printf(runner->arena, "%s failed", instance->failed->name)});
    else
        finish_run(runner, instance->batch, STATE_SUCCEEDED);
}

/* From a list and not by recursion, as one failure may skip a very long chain. */
void draw_consequences(Runner *runner)
{
    for (uint32_t i = 0; i < runner->ended.count; i++) {
        Run *run = runner->ended.items[i];
        announce(runner, run, outcome_of(run));
        tell_instance(runner, run);
    }
    runner->ended.count = 0;
}
