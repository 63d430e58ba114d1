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

/* The bookings that hold what it would get from an empty cluster: in its window, or if it may wait for good.
 */
static bool find_rivals(const Schedule *schedule, const jslm_binding *binding, jslm_time_options window,
                        Booking *asked, ReservationResult *result)
{
    jslm_timeline *empty = jslm_timeline_new(schedule->cluster);
    bool had_memory = empty && find_start(schedule, empty, binding, window, asked);
    jslm_timeline_free(empty);
    if (!had_memory)
        return false;
    if (!asked->allocation) {
        give_reason(result, asked->reason);
        return true;
    }
    EACH_BOOKING (item, schedule) {
        const Booking *other = *item;
        if (result->rival_count == MOST_RIVALS || !other->allocation || other->within ||
            (other->start >= asked->end && window.latest != JSLM_FOREVER) || other->end <= asked->start ||
            (window.latest == JSLM_FOREVER && other->end != JSLM_FOREVER) ||
            !jslm_allocations_compete(other->allocation, asked->allocation))
            continue;
        result->verdict = RESERVATION_COLLIDES;
        result->rivals[result->rival_count++] = other;
    }
    return true;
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
