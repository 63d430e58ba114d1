/* What is in the way of a job that is busy in time, by experiment. */
#include "runtime/links/links.h"
#include "runtime/time/timeline.h"

/* So that a reason costs little beside the refusal. */
enum { MOST_STEPS = 1 << 15, MOST_SUSPECTS = 64 };

typedef struct {
    jslm_timeline *timeline;
    const jslm_binding *binding;
    jslm_workspace *workspace;
    int64_t start;
    uint64_t budget;
    bool is_undecided, out_of_memory;
} Probe;

static View *view_until(Probe *probe, int64_t end)
{
    uint64_t types = jslm_types_read(probe->binding, probe->workspace);
    View *view = jslm_view(probe->timeline, &probe->timeline->up, types, (Window){probe->start, end});
    probe->out_of_memory |= !view;
    return view;
}

static bool fits_in(Probe *probe, const View *view)
{
    if (!view || probe->is_undecided || view->overlay.failed)
        return false;
    Search search = jslm_begin_search(probe->binding, probe->workspace, probe->budget);
    Outcome outcome = jslm_try_alternatives(&search, &view->overlay.state.now, false);
    probe->is_undecided |= outcome == UNKNOWN;
    probe->out_of_memory |= search.out_of_memory;
    return outcome == FITS;
}

/* Of the points from `from` on, which must be more than `nth`. */
static int64_t time_of_point(const Line *line, int64_t from, uint32_t nth, int64_t last)
{
    uint32_t before = jslm_points_before(line, from) + nth;
    int64_t offset;
    if (nth == 0)
        return jslm_point_from(line, from)->time;
    BISECT(offset, (size_t)(last - from), jslm_points_before(line, from + offset + 1) <= before);
    return from + offset;
}

/* The latest point that the job could run until; or NULL. */
static const Point *find_stop(Probe *probe, int64_t last_start)
{
    const Line *line = &probe->timeline->line;
    int64_t from = probe->start + 1;
    uint32_t points = jslm_points_before(line, last_start + 1) - jslm_points_before(line, from), reached;
    BISECT(reached, points,
           fits_in(probe, view_until(probe, time_of_point(line, from, reached, last_start))));
    return reached ? jslm_point_from(line, time_of_point(line, from, reached - 1, last_start)) : NULL;
}

/* Lets the holds that start then in one by one. The first that leaves the job no room is no bystander. */
static const Booking *find_culprit(Probe *probe, const Point *stop)
{
    const Line *line = &probe->timeline->line;
    const Booking *suspects[MOST_SUSPECTS];
    uint32_t count = 0, at = 0;
    EACH_STARTING (other, line, stop) {
        if (count == MOST_SUSPECTS)
            return NULL;
        suspects[count] = other;
        count += !is_empty(other->window);
    }
    if (count < 2)
        return count ? suspects[0] : NULL;
    View *view = view_until(probe, stop->time);
    if (!view)
        return NULL;
    for (; at + 1 < count; at++) {
        jslm_view_let_in(view, line, suspects[count - 1 - at]);
        if (!fits_in(probe, view))
            break;
    }
    probe->out_of_memory |= view->overlay.failed;
    return suspects[count - 1 - at];
}

static bool is_known(const Probe *probe, Window window)
{
    const KnownObstacle *known = &probe->timeline->obstacle;
    jslm_plan plan;
    return known->plan.length && known->window.from == window.from && known->window.until == window.until &&
           known->budget == probe->budget &&
           jslm_plan_open(known->plan.data, known->plan.length, &plan, NULL) == JSLM_OK &&
           jslm_plan_same_request(&plan, &probe->binding->plan);
}

/* Leaves the answer in the timeline. False when out of memory. */
static bool find_obstacle(Probe *probe, Window window, int64_t last_start)
{
    KnownObstacle *known = &probe->timeline->obstacle;
    const Point *stop = find_stop(probe, last_start);
    const Booking *culprit = stop ? find_culprit(probe, stop) : NULL;
    known->plan.length = 0;
    known->window = window;
    known->budget = probe->budget;
    known->hold = culprit && !probe->is_undecided ? (uint32_t)culprit->serial : JSLM_NONE;
    return !probe->out_of_memory &&
           buffer_append(&known->plan, probe->binding->plan.bytes, probe->binding->plan.size);
}

jslm_status jslm_timeline_obstacle(jslm_timeline *timeline, const jslm_binding *binding,
                                   jslm_workspace *workspace, const jslm_time_options *options,
                                   jslm_obstacle *obstacle, jslm_error *error)
{
    jslm_status status = jslm_check_time_call(timeline, binding, workspace, options, error);
    if (status != JSLM_OK)
        return status;
    const View *view = jslm_view_last_window(timeline, options);
    if (!view)
        return out_of_memory(error);
    int64_t first = lower(higher(options->earliest, timeline->now), view->window.from);
    const Point *change = jslm_point_from(&timeline->line, first + 1);
    bool may_wait = first < view->window.from;
    *obstacle = (jslm_obstacle){.holds = view->booking_count,
                                .varies = may_wait && change && change->time < view->window.until,
                                .hold = JSLM_NONE};
    if (may_wait || view->last_start <= first)
        return JSLM_OK;
    Probe probe = {timeline, binding, workspace, first,
                   .budget = smaller(options->budget ? options->budget : MOST_STEPS, MOST_STEPS)};
    if (!is_known(&probe, view->window) && !find_obstacle(&probe, view->window, view->last_start))
        return out_of_memory(error);
    obstacle->hold = timeline->obstacle.hold;
    return JSLM_OK;
}
