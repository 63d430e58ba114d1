/*
 * What is available throughout a window: whatever no booking in it holds, and of a pool what its peak use
 * leaves. A few views are kept, and a new booking is added to them, so jobs that start together share one.
 */
#include "runtime/match/timeline.h"

static void include(View *view, const Booking *booking)
{
    Availability *left = &view->state.now;
    const Claim *claim = &booking->claim;
    for (uint32_t i = 0; i < claim->owned_count; i++) {
        jslm_bitset_remove(&left->open, claim->owned[i].first, claim->owned[i].end);
        jslm_bitset_remove(&left->idle, claim->owned[i].first, claim->owned[i].end);
    }
    for (uint32_t i = 0; i < claim->touched_count; i++)
        jslm_bitset_remove(&left->idle, claim->touched[i].first, claim->touched[i].end);
    if (booking->window.from > view->last_start)
        view->last_start = booking->window.from;
    if (booking->window.until < view->first_end)
        view->first_end = booking->window.until;
}

static void raise_peak(View *view, uint32_t position, uint64_t level)
{
    Availability *left = &view->state.now;
    left->drawn[position] = larger(left->drawn[position], level);
    if (level == amount_at(view->state.cluster, position))
        jslm_bitset_remove(&left->open, position, position + 1);
}

typedef struct {
    View *view;
    uint64_t *levels;
} Sweep;

static void sweep_booking(void *context, const Booking *booking, bool ends)
{
    const Sweep *sweep = context;
    if (!ends)
        include(sweep->view, booking);
    for (uint32_t i = 0; i < booking->claim.draw_count; i++) {
        Draw draw = booking->claim.draws[i];
        if (ends)
            sweep->levels[draw.position] -= draw.amount;
        else
            raise_peak(sweep->view, draw.position, sweep->levels[draw.position] += draw.amount);
    }
}

static bool build(jslm_timeline *timeline, View *view, const Availability *base, Window window)
{
    const jslm_cluster *cluster = timeline->cluster;
    Availability left = view->state.now;
    if (!left.drawn && !jslm_availability_copy(&left, cluster)) {
        jslm_availability_free(&left);
        return false;
    }
    jslm_bitset_assign(&left.open, &base->open);
    jslm_bitset_assign(&left.idle, &base->idle);
    memcpy(left.drawn, base->drawn, cluster->pool_positions * sizeof(uint64_t));
    memcpy(timeline->levels, base->drawn, cluster->pool_positions * sizeof(uint64_t));
    *view = (View){
        .state = {.cluster = cluster, .now = left, .up = timeline->up, .down_count = timeline->down_count},
        .base = base,
        .last_start = INT64_MIN,
        .first_end = JSLM_FOREVER};
    jslm_line_visit(&timeline->line, window, sweep_booking, &(Sweep){view, timeline->levels});
    return true;
}

/* Whether a window overlaps the same bookings as the view's. Their peaks then lie in both. */
static bool serves(const View *view, const Line *line, Window window)
{
    return window.from >= view->window.from && window.from < view->first_end &&
           window.until > view->last_start &&
           (window.until <= view->window.until || jslm_next_start(line, view->window.until) >= window.until);
}

static View *find_view(jslm_timeline *timeline, const Availability *base, Window window)
{
    View *oldest = timeline->views;
    for (View *view = timeline->views; view < timeline->views + VIEW_COUNT; view++) {
        if (view->base == base && serves(view, &timeline->line, window))
            return view;
        if (view->last_used < oldest->last_used)
            oldest = view;
    }
    return build(timeline, oldest, base, window) ? oldest : NULL;
}

View *jslm_view(jslm_timeline *timeline, const Availability *base, Window window)
{
    View *view = find_view(timeline, base, window);
    if (view) {
        view->window = window;
        view->last_used = ++timeline->view_clock;
    }
    return view;
}

static bool overlaps(const View *view, Window window)
{
    return view->base && window.from < view->window.until && view->window.from < window.until;
}

static void forget(View *view)
{
    view->base = NULL;
    view->last_used = 0;
}

static void add_booking(View *view, const Booking *booking)
{
    const Claim *claim = &booking->claim;
    bool spans_peaks = booking->window.from <= view->window.from && booking->window.until > view->last_start;
    if (claim->draw_count > 0 && !spans_peaks) {
        forget(view);
        return;
    }
    include(view, booking);
    for (const Draw *draw = claim->draws; draw < claim->draws + claim->draw_count; draw++)
        raise_peak(view, draw->position, view->state.now.drawn[draw->position] + draw->amount);
}

void jslm_views_add(jslm_timeline *timeline, const Booking *booking)
{
    for (View *view = timeline->views; view < timeline->views + VIEW_COUNT; view++)
        if (overlaps(view, booking->window))
            add_booking(view, booking);
}

void jslm_views_forget(jslm_timeline *timeline, Window changed)
{
    for (View *view = timeline->views; view < timeline->views + VIEW_COUNT; view++)
        if (overlaps(view, changed))
            forget(view);
}
