/* The bookings of earlier runs, held again and mended if hosts have gone down; and a live cluster's. */
#include <inttypes.h>
#include <stdio.h>

#include "runtime/schedule/parts.h"

/* Another place for a booking. */
typedef struct {
    Booking *booking;
    Booking moved; /* it borrows the plan */
} Move;

/* A match takes all that is free, which would undo a resizing. JSLM_INVALID if it cannot have its old size.
 */
static jslm_status restore_size(const Schedule *schedule, jslm_timeline *timeline,
                                const jslm_binding *binding, Move *move)
{
    Booking *moved = &move->moved;
    jslm_resize_options options = {.api = JSLM_API,
                                   .count = jslm_resizable_count(binding, move->booking->allocation),
                                   .budget = schedule->budget,
                                   .at = moved->start};
    if (options.count == 0 || options.count == jslm_resizable_count(binding, moved->allocation))
        return JSLM_OK;
    jslm_result result;
    jslm_status status = jslm_timeline_resize(timeline, moved->hold, binding, schedule->workspace,
                                              moved->allocation, &options, &result, NULL);
    if (status != JSLM_OK)
        return status;
    return result.allocation ? exchange_allocation(timeline, moved, result.allocation, NULL) : JSLM_INVALID;
}

/* A job is also held there. JSLM_INVALID if there is no room. */
static jslm_status find_move(const Schedule *schedule, jslm_timeline *timeline, Move *move)
{
    const Booking *booking = move->booking;
    int64_t start = later(booking->start, schedule->now);
    jslm_time_options window = {.earliest = start, .latest = start, .duration = booking->end - start};
    jslm_binding *binding;
    jslm_status status = jslm_bind(schedule->cluster, &booking->plan, &binding, NULL);
    if (status != JSLM_OK)
        return status;
    move->moved.plan = booking->plan;
    status = memory_status(find_start(schedule, timeline, binding, window, &move->moved));
    if (status == JSLM_OK && !move->moved.allocation)
        status = JSLM_INVALID;
    if (status == JSLM_OK && booking->within &&
        (status = hold_booking(timeline, &move->moved, NULL)) == JSLM_OK)
        status = restore_size(schedule, timeline, binding, move);
    jslm_binding_free(binding);
    return status;
}

/* The first is the reservation's, and the rest are its jobs'. */
static jslm_status find_moves(const Schedule *schedule, Move *moves, size_t count)
{
    jslm_status status = find_move(schedule, schedule->timeline, moves);
    if (status != JSLM_OK)
        return status;
    jslm_timeline *inner = jslm_timeline_within(moves->moved.allocation);
    status = memory_status(inner);
    for (Move *move = moves + 1; status == JSLM_OK && move < moves + count; move++)
        status = find_move(schedule, inner, move);
    jslm_timeline_free(inner);
    return status;
}

static void conclude_move(const Schedule *schedule, Move *move, bool is_made)
{
    if (!is_made) {
        booking_set_allocation(&move->moved, NULL);
        return;
    }
    booking_set_allocation(move->booking, move->moved.allocation);
    booking_set_times(move->booking, move->moved.start, move->moved.end, schedule->now);
}

/*
 * Its jobs keep their times. If one has started or does not fit the new hosts, nothing is moved. False when
 * out of memory.
 */
static bool move_reservation(Schedule *schedule, Booking *reservation, bool *moved)
{
    size_t count = 1;
    EACH_BOOKING (job, schedule) {
        if ((*job)->within == reservation && (*job)->start < schedule->now)
            return true;
        count += (*job)->within == reservation;
    }
    Move *moves = new_array(count, sizeof *moves), *next = moves;
    if (!moves)
        return false;
    EACH_BOOKING (booking, schedule)
        if (*booking == reservation || (*booking)->within == reservation)
            next++->booking = *booking;
    jslm_status status = jslm_timeline_release(schedule->timeline, reservation->hold, INT64_MIN, NULL);
    if (status == JSLM_OK)
        status = find_moves(schedule, moves, count);
    *moved = status == JSLM_OK;
    for (Move *move = moves; move < next; move++)
        conclude_move(schedule, move, *moved);
    free(moves);
    return status != JSLM_NO_MEMORY && hold_booking(schedule->timeline, reservation, NULL) != JSLM_NO_MEMORY;
}

Down find_down(const jslm_cluster *cluster, const jslm_timeline *timeline, const jslm_allocation *allocation)
{
    jslm_vertex_info info;
    if (!jslm_cluster_vertex(cluster, jslm_timeline_down_vertex(timeline, allocation), &info))
        return (Down){0};
    if (info.host != JSLM_NONE)
        jslm_cluster_vertex(cluster, info.host, &info);
    Down down = {.name = info.name ? info.name : info.type};
    if (!info.name)
        (void)snprintf(down.id, sizeof down.id, "%" PRId64, info.id);
    return down;
}

bool note_down_host(const Schedule *schedule, Booking *job)
{
    Down down = find_down(schedule->cluster, schedule->timeline, job->allocation);
    return !down.name || booking_set_reason(job, "%s%s is down", down.name, down.id);
}

const char *why_not_moved(const Booking *reservation)
{
    return reservation->by_shape ? "could not be moved to equal free hosts" : "was asked for by name";
}

static bool mend(Schedule *schedule, Booking *booking)
{
    if (!booking->is_reservation)
        return note_down_host(schedule, booking);
    Down down = find_down(schedule->cluster, schedule->timeline, booking->allocation);
    bool moved = false;
    if (!down.name)
        return true;
    if (booking->by_shape && !move_reservation(schedule, booking, &moved))
        return false;
    if (moved)
        return booking_set_reason(booking, "it was moved, as %s%s is down", down.name, down.id);
    return booking_set_reason(booking, "%s%s is down, and it %s", down.name, down.id, why_not_moved(booking));
}

static jslm_status hold_again(const Schedule *schedule, Booking *booking)
{
    jslm_timeline *timeline = timeline_of(schedule, booking);
    jslm_status status = timeline ? hold_booking(timeline, booking, NULL) : JSLM_OK;
    booking->collides = status != JSLM_OK && status != JSLM_NO_MEMORY;
    return booking->collides ? JSLM_INVALID : status;
}

/* A reservation comes before its jobs, so it has been moved by the time that they are held in it. */
static jslm_status settle(Schedule *schedule, Booking *booking)
{
    bool has_ended = booking->end <= schedule->now;
    if ((!has_ended && !mend(schedule, booking)) ||
        (booking->is_reservation && !schedule_open_reservation(schedule, booking)))
        return JSLM_NO_MEMORY;
    return booking->within && !has_ended ? hold_again(schedule, booking) : JSLM_OK;
}

jslm_status schedule_start(Schedule *schedule)
{
    schedule->timeline = jslm_timeline_new(schedule->cluster);
    jslm_status status = memory_status(schedule->timeline);
    EACH_BOOKING (booking, schedule) {
        if (status == JSLM_NO_MEMORY || (*booking)->within || (*booking)->end <= schedule->now)
            continue;
        jslm_status held = hold_again(schedule, *booking);
        status = held == JSLM_OK ? status : held;
    }
    EACH_BOOKING (booking, schedule)
        if (status == JSLM_OK)
            status = settle(schedule, *booking);
    return status;
}

jslm_status schedule_add_live(Schedule *schedule, const Booking *like, const jslm_holding *holdings,
                              size_t count, Booking **added)
{
    Booking *booking = booking_named(like->name, strlen(like->name));
    if (!booking)
        return JSLM_NO_MEMORY;
    jslm_allocation *allocation = NULL;
    jslm_status status = jslm_allocation_make(schedule->cluster, holdings, count, &allocation, NULL);
    booking_set_allocation(booking, allocation);
    booking_set_times(booking, like->start, like->end, schedule->now);
    booking->is_reservation = like->is_reservation;
    booking->is_unknown = like->is_unknown;
    booking->is_live = booking->kept = true;
    if (status == JSLM_OK)
        status = memory_status(booking_copy_terms(booking, like) && schedule_reserve(schedule) &&
                               (!booking->is_reservation || schedule_open_reservation(schedule, booking)));
    if (status != JSLM_OK) {
        booking_free(booking);
        return status;
    }
    schedule_insert(schedule, schedule->bookings.count, booking);
    *added = booking;
    return JSLM_OK;
}
