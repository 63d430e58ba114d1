/* Making a reservation: its window, or a verdict that says what is in the way. */
#include <stdio.h>

#include "runtime/schedule/parts.h"
#include "runtime/schedule/state.h"

/* A reservation may be asked for again and again, and is the same one each time. */
static jslm_status confirm(Schedule *schedule, Booking *known, Booking *asked, bool may_start_later,
                           ReservationResult *result, jslm_error *error)
{
    jslm_status status = state_recall(schedule, known, error);
    if (status != JSLM_OK)
        return status;
    result->booking = known;
    bool suits = may_start_later ? known->end >= asked->end : known->end == asked->end;
    if (!suits || !jslm_plan_same_request(&known->plan, &asked->plan)) {
        result->verdict = RESERVATION_NAME_TAKEN;
        return JSLM_OK;
    }
    booking_swap_terms(known, asked);
    known->by_shape = asked->by_shape;
    known->kept = false;
    known->stored.text = NULL;
    return JSLM_OK;
}

static void give_reason(ReservationResult *result, const char *reason)
{
    result->verdict = RESERVATION_DOES_NOT_FIT;
    (void)snprintf(result->reason.text, sizeof result->reason.text, "%s", reason);
}

/* In its window, or if it may wait for good. */
static bool may_be_rival(const Booking *other, const Booking *asked, jslm_time_options window)
{
    return other->allocation && !other->within && other->end > later(other->start, window.earliest) &&
           (window.latest == JSLM_FOREVER ? other->end == JSLM_FOREVER : other->start < asked->end);
}

static void put_rival_first(ReservationResult *result, const Booking *rival)
{
    memmove(result->rivals + 1, result->rivals, (MOST_RIVALS - 1) * sizeof(Booking *));
    result->rivals[0] = rival;
    result->rival_count += result->rival_count < MOST_RIVALS;
    result->verdict = RESERVATION_COLLIDES;
}

/* Lets the bookings in one by one, newest first. One that would leave it no room is a rival, and stays out.
 */
static bool list_rivals(const Schedule *schedule, jslm_timeline *trial, const jslm_binding *binding,
                        jslm_time_options window, Booking *asked, ReservationResult *result)
{
    jslm_result match = {0};
    window.api = JSLM_API;
    window.budget = schedule->budget;
    for (uint32_t i = schedule->bookings.count, hold; i-- > 0 && match.verdict != JSLM_UNDECIDED;) {
        const Booking *other = schedule->bookings.items[i];
        if (!may_be_rival(other, asked, window))
            continue;
        jslm_status held =
            jslm_timeline_hold(trial, other->allocation, other->start, other->end, &hold, NULL);
        if (held == JSLM_NO_MEMORY)
            return false;
        if (!jslm_allocations_compete(other->allocation, asked->allocation))
            continue;
        match = (jslm_result){0};
        /* Live bookings may overlap, and cannot all be tried. */
        if (held == JSLM_OK &&
            (jslm_timeline_match(trial, binding, schedule->workspace, &window, &match, NULL, NULL) !=
                 JSLM_OK ||
             (!match.allocation && jslm_timeline_release(trial, hold, INT64_MIN, NULL) != JSLM_OK)))
            return false;
        if (match.allocation)
            booking_set_allocation(asked, jslm_allocation_copy(match.allocation));
        else
            put_rival_first(result, other);
        if (!asked->allocation)
            return false;
    }
    return true;
}

static bool find_rivals(const Schedule *schedule, const jslm_binding *binding, jslm_time_options window,
                        Booking *asked, ReservationResult *result)
{
    jslm_timeline *trial = jslm_timeline_new(schedule->cluster);
    bool had_memory = trial && find_start(schedule, trial, binding, window, asked);
    if (had_memory && asked->allocation) {
        had_memory = list_rivals(schedule, trial, binding, window, asked, result);
    } else if (had_memory) {
        give_reason(result, asked->reason);
        result->reason.cause = asked->status == BOOKING_BUSY ? JSLM_CAUSE_DOWN : JSLM_CAUSE_OTHER;
    }
    jslm_timeline_free(trial);
    return had_memory;
}

/* False when out of memory. */
static bool make(Schedule *schedule, const ReservationRequest *reservation, Booking *asked,
                 ReservationResult *result)
{
    const jslm_binding *binding = reservation->request.binding;
    jslm_time_options window = {.earliest = asked->start > schedule->now ? asked->start : schedule->now,
                                .latest = reservation->may_start_later ? JSLM_FOREVER : asked->start,
                                .duration = plan_seconds(&asked->plan)};
    jslm_error error;
    if (!find_start(schedule, schedule->timeline, binding, window, asked))
        return false;
    if (!asked->allocation) {
        give_reason(result, asked->reason);
        return asked->status != BOOKING_BUSY || find_rivals(schedule, binding, window, asked, result);
    }
    if (!explain_reservation(schedule, asked, reservation) || !schedule_reserve(schedule) ||
        !schedule_open_reservation(schedule, asked))
        return false;
    jslm_status status = hold_booking(schedule->timeline, asked, &error);
    if (status != JSLM_OK) {
        schedule_close_reservation(schedule, asked);
        give_reason(result, error.message);
        return status != JSLM_NO_MEMORY;
    }
    schedule_insert(schedule, schedule->bookings.count, asked);
    result->booking = asked;
    return true;
}

jslm_status schedule_add_reservation(Schedule *schedule, const ReservationRequest *reservation,
                                     ReservationResult *result, jslm_error *error)
{
    *result = (ReservationResult){.verdict = RESERVATION_MADE};
    Booking *asked = booking_for(&reservation->request, NULL);
    if (!asked || !names_add_all(&asked->users, reservation->users) ||
        !names_add_all(&asked->groups, reservation->groups)) {
        booking_free(asked);
        return out_of_memory(error);
    }
    asked->is_reservation = true;
    asked->by_shape = reservation->by_shape;
    asked->start = reservation->start;
    asked->end = time_after(asked->start, plan_seconds(&asked->plan));
    Booking *known = schedule_find_reservation(schedule, asked->name);
    jslm_status status = JSLM_OK;
    if (known)
        status = confirm(schedule, known, asked, reservation->may_start_later, result, error);
    else if (asked->start < schedule->now && !reservation->may_start_later)
        result->verdict = RESERVATION_IN_THE_PAST;
    else if (!make(schedule, reservation, asked, result))
        status = out_of_memory(error);
    if (result->booking != asked)
        booking_free(asked);
    return status;
}
