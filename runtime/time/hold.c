/* Holding part of what a timeline offers for a time, and changing a hold. */
#include "runtime/links/links.h"
#include "runtime/time/timeline.h"

/* Numbers wrap around, so the serial is the latest that ends in this one and is still there. Or NULL. */
static Booking *find_booking(const jslm_timeline *timeline, uint32_t number)
{
    const Line *line = &timeline->line;
    const uint64_t lap = (uint64_t)1 << 32;
    uint32_t count = booking_count(line), at;
    for (uint64_t end = timeline->next_serial, back = (uint32_t)(end - number);
         count && back <= end - booking_at(line, 0)->serial; back += lap) {
        BISECT(at, count, booking_at(line, at)->serial < end - back);
        if (at < count && booking_at(line, at)->serial == end - back)
            return booking_at(line, at);
    }
    return NULL;
}

static bool reserve(jslm_timeline *timeline)
{
    jslm_views_drop_points(timeline);
    return jslm_line_reserve(&timeline->line);
}

/* A hold that has been dropped or forgotten has no booking. */
static jslm_status look_up(jslm_timeline *timeline, uint32_t hold, Booking **booking, jslm_error *error)
{
    jslm_tidy_timeline(timeline);
    if (hold >= timeline->next_serial)
        return jslm_fail(error, JSLM_INVALID, "the timeline has no hold %u", hold);
    if (!reserve(timeline))
        return out_of_memory(error);
    *booking = find_booking(timeline, hold);
    if (*booking && is_empty((*booking)->window))
        *booking = NULL;
    return JSLM_OK;
}

static jslm_status check_room(jslm_timeline *timeline, const Claim *claim, Window window, jslm_error *error)
{
    const jslm_cluster *cluster = timeline->cluster;
    window.from = higher(window.from, timeline->now);
    if (is_empty(window))
        return JSLM_OK;
    /* The view that found the allocation is likely still there, but it leaves out what is down. */
    bool all_up =
        down_count(timeline) == 0 || jslm_claim_fits(claim, cluster, &timeline->up, timeline->vectors);
    const View *view = jslm_view(timeline, all_up ? &timeline->up : &timeline->offered, claim->types, window);
    if (!view)
        return out_of_memory(error);
    if (jslm_claim_fits(claim, cluster, &view->overlay.state.now, timeline->vectors))
        return JSLM_OK;
    return jslm_fail(error, JSLM_INVALID,
                     jslm_claim_fits(claim, cluster, &timeline->offered, timeline->vectors)
                         ? "some of the allocation is already held during that time"
                         : "the allocation holds more than the timeline offers");
}

static void move_end(jslm_timeline *timeline, Booking *booking, int64_t end)
{
    Amounts amounts = jslm_measure_claim(timeline, &booking->claim);
    jslm_views_remove(timeline, booking);
    jslm_line_move_end(&timeline->line, booking, end, &amounts);
    jslm_views_add(timeline, booking);
    timeline->garbage++;
}

static void note_release(jslm_timeline *timeline, Booking *booking)
{
    if (is_empty(booking->window))
        jslm_free_claim(&booking->claim);
    jslm_clear_memo(&timeline->memo);
}

static jslm_status make_claim(jslm_timeline *timeline, const jslm_allocation *allocation, Claim *claim,
                              jslm_error *error)
{
    if (allocation->cluster != timeline->cluster)
        return jslm_fail(error, JSLM_INVALID, "the allocation and the timeline are not of one cluster");
    if (booking_count(&timeline->line) == JSLM_MAX_MEMBERS)
        return jslm_fail(error, JSLM_TOO_LARGE, "a timeline takes at most %u holds at a time",
                         JSLM_MAX_MEMBERS);
    /* Within an allocation, even a private flow may be more than is offered. */
    bool made = reserve(timeline) && jslm_make_claim(claim, allocation, timeline->within);
    return made ? JSLM_OK : out_of_memory(error);
}

/* Takes the claim over, or frees it. What lies before `now` is left out, since nothing there is checked. */
static jslm_status book(jslm_timeline *timeline, Claim claim, Window window, uint32_t *hold,
                        jslm_error *error)
{
    jslm_status status = check_room(timeline, &claim, window, error);
    window.from = higher(window.from, timeline->now);
    if (status != JSLM_OK || is_empty(window))
        jslm_free_claim(&claim);
    if (status != JSLM_OK)
        return status;
    while (timeline->next_serial > UINT32_MAX && find_booking(timeline, (uint32_t)timeline->next_serial))
        timeline->next_serial++;
    Booking booking = {.window = window, .claim = claim, .serial = timeline->next_serial++};
    if (hold)
        *hold = (uint32_t)booking.serial;
    if (is_empty(window))
        return JSLM_OK;
    Amounts amounts = jslm_measure_claim(timeline, &claim);
    jslm_views_add(timeline, jslm_line_add(&timeline->line, booking, &amounts));
    return JSLM_OK;
}

jslm_status jslm_timeline_hold(jslm_timeline *timeline, const jslm_allocation *allocation, int64_t start,
                               int64_t end, uint32_t *hold, jslm_error *error)
{
    if (start >= end)
        return jslm_fail(error, JSLM_INVALID, "a hold must end after it starts");
    jslm_tidy_timeline(timeline);
    Claim claim = {0};
    jslm_status status = make_claim(timeline, allocation, &claim, error);
    return status == JSLM_OK ? book(timeline, claim, (Window){start, end}, hold, error) : status;
}

jslm_status jslm_timeline_release(jslm_timeline *timeline, uint32_t hold, int64_t at, jslm_error *error)
{
    Booking *booking = NULL;
    jslm_status status = look_up(timeline, hold, &booking, error);
    if (!booking || at >= booking->window.until)
        return status;
    move_end(timeline, booking, higher(at, booking->window.from));
    note_release(timeline, booking);
    return JSLM_OK;
}

static jslm_status has_ended(uint32_t hold, jslm_error *error)
{
    return jslm_fail(error, JSLM_INVALID, "hold %u has ended", hold);
}

jslm_status jslm_timeline_set_end(jslm_timeline *timeline, uint32_t hold, int64_t end, jslm_error *error)
{
    Booking *booking = NULL;
    jslm_status status = look_up(timeline, hold, &booking, error);
    if (status != JSLM_OK)
        return status;
    if (!booking || booking->window.until <= timeline->now)
        return has_ended(hold, error);
    if (end <= booking->window.until)
        return jslm_timeline_release(timeline, hold, end, error);
    status = check_room(timeline, &booking->claim, (Window){booking->window.until, end}, error);
    if (status == JSLM_OK)
        move_end(timeline, booking, end);
    return status;
}

jslm_status jslm_timeline_exchange(jslm_timeline *timeline, uint32_t *hold, const jslm_allocation *allocation,
                                   int64_t at, jslm_error *error)
{
    Booking *booking = NULL;
    Claim claim = {0};
    jslm_status status = look_up(timeline, *hold, &booking, error);
    if (status != JSLM_OK)
        return status;
    if (!booking || booking->window.until <= higher(at, timeline->now))
        return has_ended(*hold, error);
    if ((status = make_claim(timeline, allocation, &claim, error)) != JSLM_OK)
        return status;
    Window rest = {higher(at, booking->window.from), booking->window.until};
    move_end(timeline, booking, rest.from);
    status = book(timeline, claim, rest, hold, error);
    if (status == JSLM_OK)
        note_release(timeline, booking);
    else
        move_end(timeline, booking, rest.until);
    return status;
}

/* What stays is never checked against the other holds, so it must be this hold's own. */
static jslm_status check_held(const jslm_timeline *timeline, const Booking *booking,
                              const jslm_allocation *allocation, jslm_error *error)
{
    Claim claim;
    if (!jslm_make_claim(&claim, allocation, timeline->within))
        return out_of_memory(error);
    bool held = jslm_same_claim(&claim, &booking->claim);
    jslm_free_claim(&claim);
    return held ? JSLM_OK
                : jslm_fail(error, JSLM_INVALID, "hold %u holds another allocation",
                            (uint32_t)booking->serial);
}

/* The hold is set aside for the search. A job that shrinks may keep what is down. */
static jslm_status search_resize(jslm_timeline *timeline, Booking *booking, Resize *resize,
                                 jslm_result *result, jslm_error *error)
{
    Window rest = {higher(higher(resize->options.at, timeline->now), booking->window.from),
                   booking->window.until};
    move_end(timeline, booking, rest.from);
    View *view =
        jslm_view(timeline, resize->pins.grows ? &timeline->up : &timeline->offered, UINT64_MAX, rest);
    jslm_status status =
        view ? jslm_search_resize(resize, &view->overlay.state, &timeline->offered, result, error)
             : out_of_memory(error);
    move_end(timeline, booking, rest.until);
    return status;
}

jslm_status jslm_timeline_resize(jslm_timeline *timeline, uint32_t hold, const jslm_binding *binding,
                                 jslm_workspace *workspace, const jslm_allocation *allocation,
                                 const jslm_resize_options *options, jslm_result *result, jslm_error *error)
{
    Booking *booking = NULL;
    Resize resize;
    if (binding->cluster != timeline->cluster)
        return jslm_fail(error, JSLM_INVALID, "the binding and the timeline are not of one cluster");
    jslm_status status = look_up(timeline, hold, &booking, error);
    if (status != JSLM_OK)
        return status;
    if (!booking || booking->window.until <= higher(options->at, timeline->now))
        return has_ended(hold, error);
    if ((status = jslm_begin_resize(&resize, binding, workspace, allocation, options, error)) != JSLM_OK)
        return status;
    if ((status = check_held(timeline, booking, allocation, error)) == JSLM_OK)
        status = search_resize(timeline, booking, &resize, result, error);
    jslm_end_resize(&resize);
    return status;
}
