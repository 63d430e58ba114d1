/*
 * Conservative backfill: a job starts now only if that leaves each job before it its earliest start. Those
 * plans are made only once some later job could start, and only as far ahead as can bear on it. So a full
 * cluster costs one search for each kind of job, however many wait.
 */
#include "runtime/schedule/dispatch/parts.h"

static void drop_last_plan(Dispatcher *dispatcher)
{
    drop_hold(dispatcher, waiting_at(dispatcher, --dispatcher->planned));
}

void unplan(Dispatcher *dispatcher)
{
    while (dispatcher->planned)
        drop_last_plan(dispatcher);
    replan(dispatcher);
}

static int by_turn(const void *left, const void *right)
{
    const Job *a = *(Job *const *)left, *b = *(Job *const *)right;
    return a == b ? 0 : goes_before(a->shown.priority, a->shown.id, b) ? -1 : 1;
}

static bool begin_pass(Dispatcher *dispatcher)
{
    while (dispatcher->planned) {
        drop_last_plan(dispatcher);
        if (!has_time(dispatcher))
            return false;
    }
    if (dispatcher->is_unsorted)
        qsort(dispatcher->waiting.items, dispatcher->waiting.count, sizeof(Job *), by_turn);
    dispatcher->pass++;
    dispatcher->scanned = dispatcher->blocked_classes = 0;
    dispatcher->is_stale = dispatcher->is_unsorted = dispatcher->is_cut_short = false;
    return true;
}

static const jslm_allocation *room_now(Dispatcher *dispatcher, const Class *class)
{
    return find_room(dispatcher, timeline_for(dispatcher, class->within), class->binding,
                     starts_of(dispatcher, class, dispatcher->now), NULL);
}

/* False if a job that has outstayed its end is still there, or for lack of memory. */
static bool start(Dispatcher *dispatcher, uint32_t index, const jslm_allocation *found)
{
    Job *job = waiting_at(dispatcher, index);
    int64_t now = dispatcher->now, end = end_of(dispatcher, job->class, now);
    jslm_allocation *allocation = jslm_allocation_copy(found);
    bool is_claimed = allocation && jslm_claim(dispatcher->state, allocation, NULL) == JSLM_OK;
    uint32_t hold;
    if (!is_claimed || !went_well(dispatcher, jslm_timeline_hold(timeline_for(dispatcher, job->within),
                                                                 allocation, now, end, &hold, NULL))) {
        if (is_claimed)
            jslm_release(dispatcher->state, allocation, NULL);
        dispatcher->lacked_memory |= !allocation;
        jslm_allocation_free(allocation);
        return false;
    }
    stop_waiting(dispatcher, index);
    job->shown.is_running = job->is_held = true;
    job->shown.allocation = allocation;
    job->shown.start = now;
    job->shown.end = end - now < NO_LIMIT ? end : JSLM_FOREVER;
    job->hold = hold;
    job->held_until = end;
    dispatcher->next_end = earlier(dispatcher->next_end, end);
    dispatcher->starts++;
    survey_note_start(dispatcher, job);
    dispatcher->events.started(dispatcher->events.context, &job->shown);
    return true;
}

/* Takes their hosts out of service, or undoes that. False if no running job lacks a hold. */
static bool hide_late_hosts(const Dispatcher *dispatcher, jslm_timeline *timeline, bool hide)
{
    bool has_any = false;
    for (uint32_t i = 0; i < dispatcher->jobs.count; i++) {
        const Job *job = dispatcher->jobs.items[i];
        if (!job->shown.is_running || job->is_held)
            continue;
        has_any = true;
        jslm_cursor cursor = {0};
        jslm_vertex_info info;
        for (jslm_grant grant; jslm_allocation_next(job->shown.allocation, &cursor, &grant);)
            if (!grant.slot && jslm_cluster_vertex(dispatcher->cluster, grant.vertex, &info) &&
                info.host != JSLM_NONE)
                jslm_timeline_set_down(timeline, info.host,
                                       hide || dispatcher_is_down(dispatcher, info.host));
    }
    return has_any;
}

/* A job that is still there when a reservation of its hosts opens is on no timeline, which so offers them. */
static bool start_beside_late_jobs(Dispatcher *dispatcher, const Class *class)
{
    jslm_timeline *timeline = timeline_for(dispatcher, class->within);
    if (!hide_late_hosts(dispatcher, timeline, true))
        return false;
    const jslm_allocation *found = room_now(dispatcher, class);
    hide_late_hosts(dispatcher, timeline, false);
    return found && start(dispatcher, dispatcher->scanned, found);
}

/* Plans that were left out may lie within a further one, and then all are made again. */
static void widen_horizon(Dispatcher *dispatcher, int64_t needed)
{
    int64_t now = dispatcher->now;
    int64_t horizon = now + earlier(2 * (needed - now), NO_LIMIT + FORESEEABLE);
    dispatcher->is_stale = dispatcher->is_cut_short && horizon > dispatcher->horizon + SECOND;
    dispatcher->horizon = later(dispatcher->horizon, horizon);
}

/* False if that took no search. */
static bool plan_next(Dispatcher *dispatcher)
{
    Job *job = waiting_at(dispatcher, dispatcher->planned++);
    Class *class = job->class;
    if (class->distant_in == dispatcher->pass)
        return false;
    jslm_timeline *timeline = timeline_for(dispatcher, class->within);
    int64_t at;
    const jslm_allocation *found = find_room(dispatcher, timeline, class->binding,
                                             starts_of(dispatcher, class, dispatcher->horizon), &at);
    job->is_held =
        found && went_well(dispatcher, jslm_timeline_hold(timeline, found, at, end_of(dispatcher, class, at),
                                                          &job->hold, NULL));
    class->distant_in = found ? 0 : dispatcher->pass;
    dispatcher->is_cut_short |= !found;
    if (found && end_of(dispatcher, class, at) > dispatcher->horizon)
        widen_horizon(dispatcher, end_of(dispatcher, class, at));
    return true;
}

/* The first plans are the likeliest to be in a job's way, so it is tried again each time that they double. */
static void plan_some(Dispatcher *dispatcher)
{
    uint32_t goal = (uint32_t)smaller(2 * (uint64_t)dispatcher->planned + 1, dispatcher->scanned);
    while (dispatcher->planned < goal && !dispatcher->is_stale)
        if (plan_next(dispatcher) && !has_time(dispatcher))
            return;
}

static void consider_next(Dispatcher *dispatcher)
{
    Class *class = waiting_at(dispatcher, dispatcher->scanned)->class;
    const jslm_allocation *found = room_now(dispatcher, class);
    int64_t end = end_of(dispatcher, class, dispatcher->now);
    if (found && dispatcher->scanned && end > dispatcher->horizon) {
        widen_horizon(dispatcher, end);
    } else if (found && dispatcher->planned < dispatcher->scanned) {
        plan_some(dispatcher);
    } else if (!found || !(start(dispatcher, dispatcher->scanned, found) ||
                           start_beside_late_jobs(dispatcher, class))) {
        class->blocked_in = dispatcher->pass;
        dispatcher->blocked_classes++;
    }
}

bool start_jobs(Dispatcher *dispatcher)
{
    do {
        if ((dispatcher->is_stale && !begin_pass(dispatcher)) || dispatcher->lacked_memory)
            return false;
        if (dispatcher->blocked_classes == dispatcher->classes.count)
            return true;
        while (dispatcher->scanned < dispatcher->waiting.count &&
               waiting_at(dispatcher, dispatcher->scanned)->class->blocked_in == dispatcher->pass)
            dispatcher->scanned++;
        if (dispatcher->scanned == dispatcher->waiting.count)
            return true;
        consider_next(dispatcher);
    } while (has_time(dispatcher));
    return false;
}
