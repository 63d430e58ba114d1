/* The steps that jobs and reservations share: finding a start, and holding what was found. */
#include "runtime/schedule/parts.h"

bool refuse_booking(Booking *booking, BookingStatus status, const char *reason)
{
    booking_set_allocation(booking, NULL);
    booking->status = status;
    return booking_set_reason(booking, "%s", reason);
}

bool find_start(const Schedule *schedule, jslm_timeline *timeline, const jslm_binding *binding,
                jslm_time_options times, Booking *booking)
{
    jslm_workspace *workspace = schedule->workspace;
    jslm_result result;
    jslm_reason reason;
    jslm_error error;
    int64_t start;
    times.api = JSLM_API;
    times.budget = schedule->budget;
    jslm_status status = jslm_timeline_match(timeline, binding, workspace, &times, &result, &start, &error);
    if (status == JSLM_OK && result.verdict != JSLM_ALLOCATED)
        status = jslm_timeline_explain(timeline, binding, workspace, &times, result.verdict, &reason, &error);
    if (status != JSLM_OK)
        return status != JSLM_NO_MEMORY && refuse_booking(booking, BOOKING_NEVER, error.message);
    if (result.verdict != JSLM_ALLOCATED) {
        booking->position = jslm_plan_position(&booking->plan, reason.request);
        return refuse_booking(booking, booking_status_of(result.verdict), reason.text);
    }
    booking_set_allocation(booking, jslm_allocation_copy(result.allocation));
    booking_set_times(booking, start, time_after(start, times.duration), schedule->now);
    return booking->allocation != NULL;
}

jslm_status hold_booking(jslm_timeline *timeline, Booking *booking, jslm_error *error)
{
    jslm_status status = jslm_timeline_hold(timeline, booking->allocation, booking->start, booking->end,
                                            &booking->hold, error);
    booking->is_held = status == JSLM_OK;
    return status;
}
