/*
 * What is available throughout a window: whatever no booking in it holds, and of a pool what its peak use
 * leaves. A few views are kept, and a new booking is added to them, so jobs that start together share one.
 * A view that is built anew copies back only the blocks that bookings changed, so its cost does not grow with
 * the cluster.
 */
#include "runtime/match/rooms.h"
#include "runtime/match/timeline.h"

/* The positions that one word of a bit set's first summary stands for. */
enum { BLOCK = WORD_BITS * WORD_BITS };

static uint32_t block_count(const jslm_cluster *cluster)
{
    return cluster->position_count / BLOCK + 1;
}

bool jslm_prepare_view(View *view, const jslm_cluster *cluster)
{
    if (view->origin)
        return true;
    view->changed = new_array(words_for(block_count(cluster)), sizeof(uint64_t));
    view->state.now.rooms = jslm_rooms_new(cluster);
    if (!view->changed || !view->state.now.rooms || !jslm_availability_copy(&view->state.now, cluster)) {
        jslm_free_view(view);
        return false;
    }
    view->origin = cluster->everything.open.levels[0];
    return true;
}

void jslm_free_view(View *view)
{
    jslm_availability_free(&view->state.now);
    free(view->changed);
    *view = (View){0};
}

static void restore_bits(Bitset *set, const Bitset *base, uint32_t block)
{
    size_t first = (size_t)block * WORD_BITS;
    memcpy(set->levels[0] + first, base->levels[0] + first,
           smaller(WORD_BITS, words_for(set->size) - first) * sizeof(uint64_t));
    set->levels[1][block] = base->levels[1][block];
    set->levels[2][block / WORD_BITS] = base->levels[2][block / WORD_BITS];
}

static void restore_block(View *view, const jslm_cluster *cluster, const Availability *base, uint32_t block)
{
    size_t first = (size_t)block * BLOCK;
    restore_bits(&view->state.now.open, &base->open, block);
    restore_bits(&view->state.now.idle, &base->idle, block);
    if (first < cluster->pool_positions)
        memcpy(view->state.now.drawn + first, base->drawn + first,
               smaller(BLOCK, cluster->pool_positions - first) * sizeof(uint64_t));
}

/* Makes a view equal to its base again. */
static void restore(View *view, const jslm_cluster *cluster, const Availability *base)
{
    uint32_t count = block_count(cluster);
    for (uint32_t first = 0; first < count; first += WORD_BITS) {
        uint64_t *changed = &view->changed[first / WORD_BITS];
        if (view->origin != base->open.levels[0])
            *changed = range_mask(first, count);
        for (; *changed; *changed &= *changed - 1)
            restore_block(view, cluster, base, first + lowest_bit(*changed));
    }
    view->origin = base->open.levels[0];
    jslm_rooms_forget(view->state.now.rooms, ROOT);
}

static void take_out(View *view, Bitset *set, Range range)
{
    for (uint32_t block = range.first / BLOCK; block * BLOCK < range.end; block++)
        set_bit(view->changed, block);
    jslm_remove_run(set, range.first, range.end);
}

/* What is drawn from is also touched, which marks its block. */
static void include(View *view, const Booking *booking)
{
    Availability *left = &view->state.now;
    const Claim *claim = &booking->claim;
    for (uint32_t i = 0; i < claim->owned_count; i++) {
        jslm_remove_run(&left->open, claim->owned[i].first, claim->owned[i].end);
        take_out(view, &left->idle, claim->owned[i]);
    }
    for (uint32_t i = 0; i < claim->touched_count; i++)
        take_out(view, &left->idle, claim->touched[i]);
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
    bool drew;
} Sweep;

static void sweep_booking(void *context, const Booking *booking, bool ends)
{
    Sweep *sweep = context;
    sweep->drew |= booking->claim.draw_count > 0;
    if (!ends)
        include(sweep->view, booking);
    for (uint32_t i = 0; i < booking->claim.draw_count; i++) {
        Draw draw = booking->claim.draws[i];
        if (ends)
            sweep->levels[draw.position] -= draw.amount;
        else
            raise_peak(sweep->view, draw.position,
                       sweep->view->base->drawn[draw.position] +
                           (sweep->levels[draw.position] += draw.amount));
    }
}

static void clear_levels(void *levels, const Booking *booking, bool ends)
{
    for (uint32_t i = 0; !ends && i < booking->claim.draw_count; i++)
        ((uint64_t *)levels)[booking->claim.draws[i].position] = 0;
}

static bool build(jslm_timeline *timeline, View *view, const Availability *base, Window window)
{
    if (!jslm_prepare_view(view, timeline->cluster))
        return false;
    restore(view, timeline->cluster, base);
    view->state = (jslm_state){.cluster = timeline->cluster,
                               .now = view->state.now,
                               .up = timeline->up,
                               .down_count = timeline->down_count};
    view->base = base;
    view->last_start = INT64_MIN;
    view->first_end = JSLM_FOREVER;
    Sweep sweep = {view, timeline->levels, false};
    jslm_line_visit(&timeline->line, window, sweep_booking, &sweep);
    if (sweep.drew)
        jslm_line_visit(&timeline->line, window, clear_levels, timeline->levels);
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
