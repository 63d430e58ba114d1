/* Bookings that a live scheduler has placed, on this same cluster. */
#include "runtime/schedule/parts.h"

static jslm_status hold_part(const Schedule *schedule, const Booking *booking, jslm_holding holding,
                             int64_t start)
{
    jslm_allocation *part = NULL;
    jslm_status status = jslm_allocation_make(schedule->cluster, &holding, 1, &part, NULL);
    if (status == JSLM_OK)
        status = jslm_timeline_hold(timeline_of(schedule, booking), part, start, booking->end, NULL, NULL);
    jslm_allocation_free(part);
    return status;
}

/*
 * It may overlap a job that outstays its end, which is given one second, or a booking of the state. It then
 * holds from a second later, and failing that each of its parts that is free.
 */
static jslm_status hold_planned(const Schedule *schedule, const Booking *booking)
{
    jslm_timeline *timeline = timeline_of(schedule, booking);
    int64_t start = booking->start > schedule->now ? booking->start : schedule->now;
    jslm_status status = jslm_timeline_hold(timeline, booking->allocation, start, booking->end, NULL, NULL);
    if (status == JSLM_INVALID)
        status = jslm_timeline_hold(timeline, booking->allocation, start + 1, booking->end, NULL, NULL);
    jslm_grant grant;
    for (jslm_cursor cursor = {0};
         status == JSLM_INVALID && jslm_allocation_next(booking->allocation, &cursor, &grant);) {
        jslm_vertex_info info;
        if (!grant.slot && jslm_cluster_vertex(schedule->cluster, grant.vertex, &info) &&
            (info.pool || grant.exclusive) &&
            hold_part(schedule, booking, (jslm_holding){grant.vertex, .amount = info.pool ? grant.amount : 0},
                      start) == JSLM_NO_MEMORY)
            status = JSLM_NO_MEMORY;
    }
    return memory_status(status != JSLM_NO_MEMORY);
}

jslm_status schedule_add_planned(Schedule *schedule, const Booking *like, Booking **added)
{
    Booking *booking = booking_named(like->name, strlen(like->name));
    if (!booking)
        return JSLM_NO_MEMORY;
    booking->is_reservation = like->is_reservation;
    booking->is_live = booking->kept = true;
    booking->within = like->within;
    booking->status = BOOKING_BUSY;
    booking->end = JSLM_FOREVER;
    if (like->allocation) {
        booking_set_allocation(booking, jslm_allocation_copy(like->allocation));
        booking_set_times(booking, like->start, like->end, schedule->now);
    }
    bool is_open = like->is_reservation && like->allocation;
    if (!booking->allocation != !like->allocation || !booking_copy_terms(booking, like) ||
        (like->reason && !booking_set_reason(booking, "%s", like->reason)) || !schedule_reserve(schedule) ||
        (is_open && !schedule_open_reservation(schedule, booking))) {
        booking_free(booking);
        return JSLM_NO_MEMORY;
    }
    schedule_insert(schedule, schedule->bookings.count, booking);
    *added = booking;
    return booking->allocation ? hold_planned(schedule, booking) : JSLM_OK;
}
