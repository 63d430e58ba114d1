/* A dispatcher's life, its time and its hosts. */
#include <time.h>

#include "runtime/schedule/dispatch/parts.h"
#include "runtime/util/bisect.h"

static const double slice_seconds = 0.01;
enum { SLICES_FOR_EACH_TURN = 4 };

double monotonic_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

bool has_time(const Dispatcher *dispatcher)
{
    return monotonic_seconds() < dispatcher->deadline;
}

static jslm_state *state_with_all_up(const jslm_cluster *cluster)
{
    jslm_state *state = jslm_state_new(cluster);
    jslm_vertex_info info;
    for (uint32_t vertex = 0; state && jslm_cluster_vertex(cluster, vertex, &info); vertex++)
        if (info.down)
            jslm_state_set_down(state, vertex, false);
    return state;
}

jslm_status dispatcher_new(const jslm_cluster *cluster, const jslm_policy *policy, DispatchEvents events,
                           Dispatcher **dispatcher, jslm_error *error)
{
    Dispatcher *made = malloc(sizeof *made);
    if (!made)
        return out_of_memory(error);
    *made = (Dispatcher){.cluster = cluster,
                         .events = events,
                         .workspace = jslm_workspace_new(cluster),
                         .state = state_with_all_up(cluster),
                         .idle = state_with_all_up(cluster),
                         .timeline = jslm_timeline_new(cluster),
                         .is_down = new_array(jslm_cluster_host_count(cluster), sizeof(bool)),
                         .next_end = JSLM_FOREVER,
                         .pass = 1};
    jslm_status status = made->workspace && made->state && made->idle && made->timeline && made->is_down
                             ? jslm_workspace_set_policy(made->workspace, policy, error)
                             : out_of_memory(error);
    jslm_vertex_info host;
    for (uint32_t i = 0;
         status == JSLM_OK && jslm_cluster_vertex(cluster, jslm_cluster_host(cluster, i), &host); i++)
        made->is_down[i] = host.down;
    if (status == JSLM_OK)
        *dispatcher = made;
    else
        dispatcher_free(made);
    return status;
}

void dispatcher_free(Dispatcher *dispatcher)
{
    if (!dispatcher)
        return;
    while (dispatcher->waiting.count)
        stop_waiting(dispatcher, dispatcher->waiting.count - 1);
    while (dispatcher->jobs.count)
        forget_job(dispatcher, dispatcher->jobs.items[dispatcher->jobs.count - 1]);
    drop_spare_class(dispatcher);
    drop_survey(dispatcher);
    for (uint32_t i = 0; i < dispatcher->reservations.count; i++)
        free_reservation(dispatcher->reservations.items[i]);
    free(dispatcher->jobs.items);
    free(dispatcher->waiting.items);
    free(dispatcher->classes.items);
    free(dispatcher->reservations.items);
    free(dispatcher->is_down);
    jslm_timeline_free(dispatcher->timeline);
    jslm_state_free(dispatcher->state);
    jslm_state_free(dispatcher->idle);
    jslm_workspace_free(dispatcher->workspace);
    free(dispatcher);
}

/* ---- Time ---- */

static bool renew(Dispatcher *dispatcher, jslm_timeline **timeline, const jslm_allocation *within)
{
    jslm_timeline *fresh = new_timeline(dispatcher, within);
    if (fresh) {
        jslm_timeline_free(*timeline);
        *timeline = fresh;
    }
    return went_well(dispatcher, fresh ? JSLM_OK : JSLM_NO_MEMORY);
}

/* Even releasing a hold takes memory, so one may have been left behind, or lost. */
static void renew_timelines(Dispatcher *dispatcher)
{
    unplan(dispatcher);
    dispatcher->lacked_memory = false;
    if (!renew(dispatcher, &dispatcher->timeline, NULL))
        return;
    for (uint32_t i = 0; i < dispatcher->reservations.count; i++) {
        Reservation *each = dispatcher->reservations.items[i];
        if (!each->is_gone && renew(dispatcher, &each->inner, each->shown.allocation))
            went_well(dispatcher, jslm_timeline_hold(dispatcher->timeline, each->shown.allocation,
                                                     each->shown.start, each->shown.end, &each->hold, NULL));
    }
    for (uint32_t i = 0; i < dispatcher->jobs.count; i++) {
        Job *job = dispatcher->jobs.items[i];
        job->is_held = false;
        if (job->shown.is_running)
            hold_running(dispatcher, job);
    }
    dispatcher->must_mend = true;
}

/* Time never goes back here, though a clock may. */
void catch_up(Dispatcher *dispatcher, int64_t now)
{
    now = dispatcher->now = later(dispatcher->now, now);
    if (dispatcher->lacked_memory)
        renew_timelines(dispatcher);
    jslm_timeline_advance(dispatcher->timeline, now);
    for (uint32_t i = 0; i < dispatcher->reservations.count; i++)
        jslm_timeline_advance(((Reservation *)dispatcher->reservations.items[i])->inner, now);
    if (now < dispatcher->next_end)
        return;
    dispatcher->next_end = JSLM_FOREVER;
    for (uint32_t i = 0; i < dispatcher->jobs.count; i++) {
        Job *job = dispatcher->jobs.items[i];
        if (!job->shown.is_running)
            continue;
        if (job->held_until <= now) {
            unplan(dispatcher);
            hold_running(dispatcher, job);
        }
        dispatcher->next_end = earlier(dispatcher->next_end, job->held_until);
    }
}

static int64_t work(Dispatcher *dispatcher, int64_t now)
{
    int64_t next = tend_reservations(dispatcher);
    if (next <= dispatcher->now)
        return now;
    dispatcher->is_behind = !start_jobs(dispatcher);
    /* Where jobs end faster than a pass does, the survey still gets a turn now and then. */
    if (dispatcher->is_behind &&
        (dispatcher->is_unsorted || ++dispatcher->late_slices % SLICES_FOR_EACH_TURN))
        return now;
    if (dispatcher->is_behind)
        dispatcher->deadline = monotonic_seconds() + slice_seconds;
    next = earlier(next, survey_jobs(dispatcher));
    if (next <= dispatcher->now || dispatcher->is_stale || dispatcher->is_behind)
        return now;
    return dispatcher->waiting.count ? earlier(next, dispatcher->next_end) : next;
}

int64_t dispatcher_work(Dispatcher *dispatcher, int64_t now)
{
    dispatcher->deadline = monotonic_seconds() + slice_seconds;
    catch_up(dispatcher, now);
    int64_t next = dispatcher->lacked_memory ? JSLM_FOREVER : work(dispatcher, now);
    return dispatcher->lacked_memory ? now + SECOND : next;
}

/* ---- Hosts ---- */

static void mark_host(Dispatcher *dispatcher, jslm_timeline *timeline, uint32_t vertex, bool down)
{
    went_well(dispatcher, jslm_timeline_set_down(timeline, vertex, down));
}

jslm_timeline *new_timeline(const Dispatcher *dispatcher, const jslm_allocation *within)
{
    const jslm_cluster *cluster = dispatcher->cluster;
    jslm_timeline *timeline = within ? jslm_timeline_within(within) : jslm_timeline_new(cluster);
    for (uint32_t i = 0; timeline && i < jslm_cluster_host_count(cluster); i++) {
        if (jslm_timeline_set_down(timeline, jslm_cluster_host(cluster, i), dispatcher->is_down[i]) !=
            JSLM_OK) {
            jslm_timeline_free(timeline);
            return NULL;
        }
    }
    if (timeline)
        jslm_timeline_advance(timeline, dispatcher->now);
    return timeline;
}

static int64_t rank_of(const jslm_cluster *cluster, uint32_t vertex)
{
    jslm_vertex_info info = {.rank = -1};
    jslm_cluster_vertex(cluster, vertex, &info);
    return info.rank;
}

static uint32_t hosts_below(const jslm_cluster *cluster, int64_t rank)
{
    uint32_t index;
    BISECT(index, jslm_cluster_host_count(cluster),
           rank_of(cluster, jslm_cluster_host(cluster, index)) < rank);
    return index;
}

void dispatcher_set_down(Dispatcher *dispatcher, const jslm_idset *ranks, bool down)
{
    const jslm_cluster *cluster = dispatcher->cluster;
    for (size_t r = 0; r < ranks->range_count; r++) {
        uint32_t end = hosts_below(cluster, (int64_t)ranks->ranges[r].last + 1);
        for (uint32_t host = hosts_below(cluster, ranks->ranges[r].first); host < end; host++) {
            uint32_t vertex = jslm_cluster_host(cluster, host);
            dispatcher->is_down[host] = down;
            mark_host(dispatcher, dispatcher->timeline, vertex, down);
            for (uint32_t i = 0; i < dispatcher->reservations.count; i++)
                mark_host(dispatcher, ((Reservation *)dispatcher->reservations.items[i])->inner, vertex,
                          down);
        }
    }
    dispatcher->must_mend = true;
    replan(dispatcher);
}

bool dispatcher_is_down(const Dispatcher *dispatcher, uint32_t host_vertex)
{
    int64_t rank = rank_of(dispatcher->cluster, host_vertex);
    return rank >= 0 && dispatcher->is_down[hosts_below(dispatcher->cluster, rank)];
}
