#include "compiler/schedule/lines.h"

#include "compiler/base/timestamp.h"
#include <math.h>

static void free_timeline(void *timeline)
{
    jslm_timeline_free(timeline);
}

static void free_allocation(void *allocation)
{
    jslm_allocation_free(allocation);
}

jslm_timeline *owned_timeline(Arena *arena, jslm_timeline *timeline)
{
    if (!timeline)
        out_of_memory();
    arena_defer(arena, free_timeline, timeline);
    return timeline;
}

int64_t later_by(int64_t time, int64_t seconds)
{
    return seconds == FOREVER || time >= FOREVER - seconds ? FOREVER : time + seconds;
}

int64_t whole_seconds(double seconds)
{
    return seconds < 0x1p62 ? (int64_t)ceil(fmax(seconds, 0)) : FOREVER;
}

int64_t booking_duration(const Booking *booking)
{
    double seconds = jslm_plan_duration(&booking->plan);
    return seconds > 0 ? whole_seconds(seconds) : FOREVER;
}

const char *time_text(Arena *arena, int64_t time)
{
    Text text = {0};
    text_add_timestamp(&text, time);
    return text_finish(&text, arena);
}

static bool refuse(Scheduler *scheduler, Booking *booking, BookingStatus status, const char *reason)
{
    booking->status = status;
    booking->allocation = NULL;
    booking->reason = arena_strdup(scheduler->arena, reason);
    return false;
}

bool find_start(Scheduler *scheduler, jslm_timeline *timeline, const jslm_binding *binding,
                jslm_time_options times, Booking *booking)
{
    jslm_workspace *workspace = scheduler->options.workspace;
    jslm_result result;
    jslm_reason reason;
    jslm_error error;
    int64_t start;
    times.api = JSLM_API;
    times.budget = scheduler->options.budget;
    jslm_status status = jslm_timeline_match(timeline, binding, workspace, &times, &result, &start, &error);
    if (status == JSLM_OK && result.verdict != JSLM_ALLOCATED)
        status = jslm_timeline_explain(timeline, binding, workspace, &times, result.verdict, &reason, &error);
    if (status == JSLM_NO_MEMORY)
        out_of_memory();
    if (status != JSLM_OK)
        return refuse(scheduler, booking, BOOKING_NEVER, error.message);
    if (result.verdict != JSLM_ALLOCATED) {
        booking->position = jslm_plan_position(&booking->plan, reason.request);
        return refuse(scheduler, booking, booking_status_of(result.verdict), reason.text);
    }
    jslm_allocation *copy = jslm_allocation_copy(result.allocation);
    if (!copy)
        out_of_memory();
    arena_defer(scheduler->arena, free_allocation, copy);
    booking->allocation = copy;
    booking->reason = NULL;
    booking->start = start;
    booking->end = later_by(start, times.duration);
    booking->status = start > scheduler->schedule->now ? BOOKING_RESERVED : BOOKING_ALLOCATED;
    return true;
}

bool hold_booking(jslm_timeline *timeline, const Booking *booking, uint32_t *handle)
{
    uint32_t unused;
    jslm_error error;
    jslm_status status = jslm_timeline_hold(timeline, booking->allocation, booking->start, booking->end,
                                            handle ? handle : &unused, &error);
    if (status == JSLM_NO_MEMORY)
        out_of_memory();
    return status == JSLM_OK;
}

Booking *booking_new(Scheduler *scheduler, const PlannedJob *job)
{
    Booking *booking = NEW(scheduler->arena, Booking);
    booking->name = jslm_plan_name(&job->plan);
    booking->plan = job->plan;
    booking->bank = job->job ? job->job->bank.text : NULL;
    booking->user = scheduler->options.user;
    return booking;
}

Venue *open_venue(Scheduler *scheduler, Booking *reservation)
{
    Venue *venue = NEW(scheduler->arena, Venue);
    venue->booking = reservation;
    venue->timeline = owned_timeline(scheduler->arena, jslm_timeline_within(reservation->allocation));
    map_put(scheduler->arena, &scheduler->venues, reservation->name, venue);
    return venue;
}

Scheduler *scheduler_start(Schedule *schedule, SchedulerOptions options, Diagnostics *diagnostics)
{
    Scheduler *scheduler = NEW(schedule->arena, Scheduler);
    *scheduler = (Scheduler){
        .schedule = schedule, .arena = schedule->arena, .options = options, .diagnostics = diagnostics};
    scheduler->timeline = owned_timeline(schedule->arena, jslm_timeline_new(schedule->cluster));
    hold_kept(scheduler);
    return scheduler;
}
