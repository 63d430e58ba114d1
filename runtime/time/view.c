/*
 * What is available throughout a window. A few views are kept and told of new bookings, so jobs that start
 * together share one; and a view slides on to a later window when that is less work than beginning anew.
 */
#include "runtime/time/timeline.h"

static void forget(View *view)
{
    view->window = (Window){0};
    view->has_points = false;
    view->last_used = 0;
}

static void enter(void *context, const Booking *booking)
{
    View *view = context;
    jslm_overlay_enter(&view->overlay, &booking->claim);
    view->last_start = higher(view->last_start, booking->window.from);
    view->booking_count++;
}

/* Lets the levels fall for the bookings that end up to a time. */
static void move_edge(View *view, const Line *line, int64_t time)
{
    const Point *point = view->after_edge;
    for (; point && point->time <= time; point = point_at(line, point->next))
        EACH_ENDING (booking, line, point)
            if (booking->claim.draw_count && (booking->claim.types & view->overlay.spanned))
                jslm_overlay_end(&view->overlay, &booking->claim, point->time);
    view->edge = higher(view->edge, time);
    view->after_edge = point;
}

/* The edge stays at the last start, so that a shorter window with the same bookings has the same view. */
static void move_end(View *view, const Line *line, int64_t until)
{
    const Point *point = until < view->window.until ? jslm_point_from(line, until) : view->beyond;
    for (; point && point->time < until; point = point_at(line, point->next)) {
        if (point->own_reach <= point->time)
            continue;
        move_edge(view, line, point->time);
        EACH_STARTING (booking, line, point)
            if (!is_empty(booking->window))
                enter(view, booking);
    }
    view->window.until = until;
    view->beyond = point;
}

static void move_start(View *view, const Line *line, int64_t from)
{
    const Point *point = view->after_start;
    move_edge(view, line, from);
    for (; point && point->time <= from; point = point_at(line, point->next)) {
        EACH_ENDING (booking, line, point) {
            jslm_overlay_leave(&view->overlay, &booking->claim, from);
            view->booking_count--;
        }
    }
    view->window.from = from;
    view->after_start = point;
}

static void find_points(View *view, const Line *line)
{
    if (view->has_points)
        return;
    view->after_start = jslm_point_from(line, view->window.from + 1);
    view->after_edge = jslm_point_from(line, view->edge + 1);
    view->beyond = jslm_point_from(line, view->window.until);
    view->has_points = true;
}

int64_t jslm_next_end(const View *view, const Line *line)
{
    const Point *point = view->after_start;
    while (point && point->ending == JSLM_NONE)
        point = point_at(line, point->next);
    return point ? point->time : JSLM_FOREVER;
}

static bool begin_at(jslm_timeline *timeline, View *view, const Availability *base, uint64_t types,
                     int64_t moment)
{
    if (!jslm_overlay_reset(&view->overlay, timeline->cluster, base, types))
        return false;
    view->overlay.state.up = timeline->up;
    view->overlay.state.down_count = down_count(timeline);
    view->window = (Window){moment, moment + 1};
    view->edge = moment;
    view->last_start = INT64_MIN;
    view->booking_count = 0;
    jslm_line_visit(&timeline->line, moment, enter, view);
    return true;
}

/* A view that knows of far more types than are wanted is slow to slide, unless it need not move. */
static bool can_reach(const View *view, const Availability *base, uint64_t types, Window window)
{
    return !is_empty(view->window) && view->overlay.base == base && window.from >= view->window.from &&
           window.until > view->last_start &&
           (window.from == view->window.from ? !(types & ~view->overlay.types)
                                             : types == view->overlay.types);
}

/* Sliding past a point costs about twice what entering a booking does. */
static bool is_near(const View *view, const Line *line, int64_t from)
{
    return from == view->window.from || (view->has_points && from <= jslm_next_end(view, line)) ||
           jslm_points_before(line, from) - jslm_points_before(line, view->window.from) <=
               view->booking_count / 2 + 8;
}

View *jslm_view(jslm_timeline *timeline, const Availability *base, uint64_t types, Window window)
{
    View *view = NULL, *oldest = timeline->views;
    for (View *each = timeline->views; each < timeline->views + VIEW_COUNT; each++) {
        if (can_reach(each, base, types, window) && (!view || each->window.from > view->window.from))
            view = each;
        if (each->last_used < oldest->last_used)
            oldest = each;
    }
    if (!view || !is_near(view, &timeline->line, window.from)) {
        view = oldest;
        forget(view);
        if (!begin_at(timeline, view, base, types, window.from))
            return NULL;
    }
    find_points(view, &timeline->line);
    move_end(view, &timeline->line, window.until);
    move_start(view, &timeline->line, window.from);
    view->last_used = ++timeline->view_clock;
    if (!view->overlay.failed)
        return view;
    forget(view);
    return NULL;
}

void jslm_view_let_in(View *view, const Line *line, const Booking *booking)
{
    move_edge(view, line, booking->window.from);
    enter(view, booking);
    forget(view);
}

static void amend(View *view, const Booking *booking, bool adding)
{
    Window window = booking->window;
    view->has_points = false;
    if (is_empty((Window){higher(window.from, view->window.from), lower(window.until, view->window.until)}))
        return;
    bool spans_peaks = window.from <= view->window.from && window.until > view->edge;
    if (!spans_peaks && jslm_overlay_sees_draws(&view->overlay, &booking->claim)) {
        forget(view);
        return;
    }
    jslm_overlay_amend(&view->overlay, &booking->claim, adding, view->window.from);
    view->last_start = higher(view->last_start, window.from);
    view->booking_count += adding ? 1 : -1U;
    if (view->overlay.failed)
        forget(view);
}

void jslm_views_add(jslm_timeline *timeline, const Booking *booking)
{
    timeline->obstacle.plan.length = 0;
    for (View *view = timeline->views; view < timeline->views + VIEW_COUNT; view++)
        amend(view, booking, true);
}

void jslm_views_remove(jslm_timeline *timeline, const Booking *booking)
{
    timeline->obstacle.plan.length = 0;
    for (View *view = timeline->views; view < timeline->views + VIEW_COUNT; view++)
        amend(view, booking, false);
}

void jslm_views_drop_points(jslm_timeline *timeline)
{
    for (View *view = timeline->views; view < timeline->views + VIEW_COUNT; view++)
        view->has_points = false;
}

void jslm_views_forget(jslm_timeline *timeline)
{
    timeline->obstacle.plan.length = 0;
    for (View *view = timeline->views; view < timeline->views + VIEW_COUNT; view++)
        forget(view);
}
