/* Bookings that a live scheduler has placed, on this same cluster. */
#include "runtime/schedule/parts.h"

static jslm_status hold_part(Schedule *schedule, const Booking *booking, jslm_holding holding, int64_t start)
{
    jslm_allocation *part = NULL;
    jslm_status status = jslm_allocation_make(schedule->cluster, &holding, 1, &part, NULL);
    if (status == JSLM_OK)
        status = schedule_hold_for(schedule, booking->within, booking, part, start, booking->end);
    jslm_allocation_free(part);
    return status;
}

/*
 * It may overlap a job that outstays its end, which is given one second, or a booking of the state. It then
 * holds from a second later, and failing that each of its parts that is free.
 */
static jslm_status hold_planned(Schedule *schedule, const Booking *booking)
{
    int64_t start = booking->start > schedule->now ? booking->start : schedule->now;
    jslm_status status =
        schedule_hold_for(schedule, booking->within, booking, booking->allocation, start, booking->end);
    if (status == JSLM_INVALID)
        status = schedule_hold_for(schedule, booking->within, booking, booking->allocation, start + 1,
                                   booking->end);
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

/* Its request is not known, only what it is to get. Dependencies are met before a live scheduler sees a job.
 */
static bool explain_planned(Schedule *schedule, Booking *job)
{
    if (!schedule->records_waits || job->is_reservation || job->start <= schedule->now)
        return true;
    if (job->within && job->within->start == job->start) {
        job->waits.kind = WAIT_RESERVATION;
        return true;
    }
    bool had_memory = wait_for_resources(schedule, job, NULL, NULL);
    if (!job->waits.jobs) /* then it waits for its turn */
        job->waits.kind = WAIT_NONE;
    return had_memory;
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
    if (!booking->allocation)
        return JSLM_OK;
    return explain_planned(schedule, booking) ? hold_planned(schedule, booking) : JSLM_NO_MEMORY;
}
