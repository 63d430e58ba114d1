/* The bookings of earlier runs: holding them again, and mending those whose hosts have gone down. */
#include "compiler/schedule/lines.h"

static const char *down_name(const Scheduler *scheduler, const Booking *booking)
{
    const jslm_cluster *cluster = scheduler->schedule->cluster;
    jslm_vertex_info info;
    if (booking->end <= scheduler->schedule->now ||
        !jslm_cluster_vertex(cluster, jslm_allocation_down_vertex(booking->allocation), &info))
        return NULL;
    if (info.host != JSLM_NONE)
        jslm_cluster_vertex(cluster, info.host, &info);
    return info.name ? info.name : arena_printf(scheduler->arena, "%s%lld", info.type, (long long)info.id);
}

static bool place_again(Scheduler *scheduler, jslm_timeline *timeline, Booking *booking, int64_t earliest,
                        int64_t end)
{
    jslm_binding *binding;
    jslm_status status = jslm_bind(scheduler->schedule->cluster, &booking->plan, &binding, NULL);
    if (status == JSLM_NO_MEMORY)
        out_of_memory();
    if (status != JSLM_OK)
        return false;
    Booking moved = *booking;
    bool placed = find_start(
        scheduler, timeline, binding,
        (jslm_time_options){.earliest = earliest, .latest = earliest, .duration = end - earliest}, &moved);
    jslm_binding_free(binding);
    if (placed)
        *booking = moved;
    return placed;
}

/* Its jobs keep their times. If one has started or does not fit the new hosts, nothing is moved. */
static bool move_reservation(Scheduler *scheduler, Booking *reservation, uint32_t handle)
{
    const Schedule *schedule = scheduler->schedule;
    VECTOR(Booking) before = {0};
    EACH (job, schedule->bookings)
        if ((*job)->within == reservation && (*job)->start < schedule->now)
            return false;
    Booking old = *reservation;
    if (jslm_timeline_release(scheduler->timeline, handle, reservation->start, NULL) != JSLM_OK)
        out_of_memory();
    bool moved = place_again(scheduler, scheduler->timeline, reservation,
                             old.start > schedule->now ? old.start : schedule->now, old.end);
    jslm_timeline *inner =
        moved ? owned_timeline(scheduler->arena, jslm_timeline_within(reservation->allocation)) : NULL;
    EACH (job, schedule->bookings) {
        if ((*job)->within != reservation)
            continue;
        PUSH(scheduler->arena, before, **job);
        moved = moved && place_again(scheduler, inner, *job, (*job)->start, (*job)->end) &&
                hold_booking(inner, *job, NULL);
    }
    if (!moved) {
        uint32_t restored = 0;
        *reservation = old;
        EACH (job, schedule->bookings)
            if ((*job)->within == reservation && restored < before.count)
                **job = before.items[restored++];
    }
    hold_booking(scheduler->timeline, reservation, NULL);
    return moved;
}

static void mend(Scheduler *scheduler, Booking *booking, uint32_t handle)
{
    const char *down = down_name(scheduler, booking);
    if (!down)
        return;
    if (booking->is_reservation && booking->by_shape && move_reservation(scheduler, booking, handle))
        booking->reason = arena_printf(scheduler->arena, "it was moved, as %s is down", down);
    else
        booking->reason = arena_printf(scheduler->arena, "%s is down%s", down,
                                       !booking->is_reservation ? ""
                                       : booking->by_shape ? ", and it could not be moved to equal free hosts"
                                                           : ", and it was asked for by name");
}

static void hold_again(Scheduler *scheduler, jslm_timeline *timeline, const Booking *booking,
                       uint32_t *handle)
{
    if (!hold_booking(timeline, booking, handle))
        add_advice(report(scheduler->diagnostics, E_COLLISION, (Span){0},
                          "in the state file, `%s` collides with an earlier booking", booking->name),
                   "drop it with `--release %s`", booking->name);
}

void hold_kept(Scheduler *scheduler)
{
    const Bookings *bookings = &scheduler->schedule->bookings;
    uint32_t *handles = arena_alloc(scheduler->arena, bookings->count * sizeof *handles);
    for (uint32_t i = 0; i < bookings->count; i++) {
        Booking *booking = bookings->items[i];
        booking->status = booking->start > scheduler->schedule->now ? BOOKING_RESERVED : BOOKING_ALLOCATED;
        if (!booking->within)
            hold_again(scheduler, scheduler->timeline, booking, &handles[i]);
    }
    for (uint32_t i = 0; i < bookings->count && !scheduler->diagnostics->errors; i++) {
        Booking *booking = bookings->items[i];
        mend(scheduler, booking, handles[i]);
        const Venue *venue = booking->within ? map_get(&scheduler->venues, booking->within->name) : NULL;
        if (booking->is_reservation)
            open_venue(scheduler, booking);
        else
            map_put(scheduler->arena, &scheduler->jobs, booking->name, booking);
        if (venue)
            hold_again(scheduler, venue->timeline, booking, NULL);
    }
}

static const Booking *find_oldest(const Schedule *schedule, const char *name, int64_t ending_after)
{
    EACH (booking, schedule->bookings)
        if ((*booking)->end > ending_after && same_text((*booking)->name, name))
            return *booking;
    return NULL;
}

size_t schedule_release(Schedule *schedule, const char *name)
{
    const Booking *released = find_oldest(schedule, name, schedule->now);
    released = released ? released : find_oldest(schedule, name, INT64_MIN);
    uint32_t left = 0, before = schedule->bookings.count;
    EACH (booking, schedule->bookings)
        if (!released || (*booking != released && (*booking)->within != released))
            schedule->bookings.items[left++] = *booking;
    schedule->bookings.count = left;
    return before - left;
}
