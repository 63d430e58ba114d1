/* When a job may start: after what it waits for, inside its reservation, and under its sweep's limit. */
#include <stdlib.h>

#include "compiler/schedule/lines.h"

/* A job on its way to a booking. */
typedef struct {
    Scheduler *scheduler;
    const PlannedJob *planned;
    Booking *booking;
    jslm_timeline *timeline;
    jslm_time_options times;
} Attempt;

static bool PRINTF_LIKE(3) give_up(const Attempt *attempt, BookingStatus status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    attempt->booking->status = status;
    attempt->booking->reason = arena_vprintf(attempt->scheduler->arena, format, arguments);
    va_end(arguments);
    attempt->booking->allocation = NULL;
    /* When its fate is known, which is what `after any` waits for. */
    attempt->booking->start = attempt->booking->end = attempt->times.earliest;
    return false;
}

static void not_before(Attempt *attempt, int64_t time)
{
    if (time > attempt->times.earliest)
        attempt->times.earliest = time;
}

/* Every job is taken to run its full duration and succeed. */
static bool wait_for(Attempt *attempt, const char *scheme, Booking *other)
{
    bool needs_start = same_text(scheme, "after"), needs_only_end = same_text(scheme, "afterany");
    PUSH(attempt->scheduler->arena, attempt->booking->waits, other);
    if (!other->allocation && !(needs_only_end && other->status == BOOKING_SKIPPED))
        return give_up(attempt, BOOKING_SKIPPED, "it waits for %s, which does not run", other->name);
    not_before(attempt, needs_start ? other->start : other->end);
    if (attempt->times.earliest == FOREVER)
        return give_up(attempt, BOOKING_SKIPPED, "it waits for %s, which has no end", other->name);
    if (same_text(scheme, "afternotok"))
        return give_up(attempt, BOOKING_SKIPPED, "it waits for %s to fail, and every job is taken to succeed",
                       other->name);
    return true;
}

/* A job that is neither here nor in the state is taken to have done what is waited for. */
static bool follow_dependencies(Attempt *attempt, const Job *job)
{
    EACH (dependency, job->dependencies) {
        const char *scheme = dependency->scheme + (starts_with(dependency->scheme, "jsl-") ? 4 : 0);
        Booking *other =
            starts_with(scheme, "after") ? map_get(&attempt->scheduler->jobs, dependency->value) : NULL;
        if (same_text(scheme, "begin-time"))
            not_before(attempt, whole_seconds(strtod(dependency->value, NULL)));
        else if (other && !wait_for(attempt, scheme, other))
            return false;
    }
    return true;
}

static bool admits(const Booking *reservation, const SchedulerOptions *options)
{
    if (!options->user || (!reservation->users.count && !reservation->groups.count) ||
        strings_contain(&reservation->users, options->user))
        return true;
    EACH (group, options->groups)
        if (strings_contain(&reservation->groups, *group))
            return true;
    return false;
}

static bool enter_reservation(Attempt *attempt, const char *name)
{
    Scheduler *scheduler = attempt->scheduler;
    const Venue *venue = map_get(&scheduler->venues, name);
    if (!venue)
        return give_up(attempt, BOOKING_NEVER,
                       "there is no reservation %s; give its file, or the state that keeps it", name);
    Booking *reservation = venue->booking;
    if (!admits(reservation, &scheduler->options))
        return give_up(attempt, BOOKING_NEVER, "%s may not use the reservation %s", scheduler->options.user,
                       name);
    not_before(attempt, reservation->start);
    attempt->booking->within = reservation;
    attempt->timeline = venue->timeline;
    /* With no duration of its own it runs until the window closes. */
    int64_t needed = attempt->times.duration == FOREVER ? 1 : attempt->times.duration;
    attempt->times.latest = reservation->end - needed;
    if (attempt->times.latest < attempt->times.earliest)
        return give_up(attempt, BOOKING_NEVER,
                       "it cannot start before %s, and so would outlast the reservation %s, which ends at %s",
                       time_text(scheduler->arena, attempt->times.earliest), name,
                       time_text(scheduler->arena, reservation->end));
    return true;
}

static Limiter *limiter_of(Scheduler *scheduler, const Job *job)
{
    if (!scheduler->options.follows_jobs || !job || !job->limit.jobs)
        return NULL;
    Limiter *limiter = map_get(&scheduler->limiters, job->sweep->name);
    if (!limiter)
        map_put(scheduler->arena, &scheduler->limiters, job->sweep->name,
                limiter = NEW(scheduler->arena, Limiter));
    return limiter;
}

/* Resources and the limit each push the start on, until both agree. */
static bool place(Attempt *attempt)
{
    Scheduler *scheduler = attempt->scheduler;
    Booking *booking = attempt->booking;
    const Job *job = attempt->planned->job;
    Limiter *limiter = limiter_of(scheduler, job);
    jslm_time_options *times = &attempt->times;
    do {
        if (limiter)
            times->earliest = limiter_first_room(limiter, job->limit.jobs, times->earliest, times->duration);
        if (times->earliest == FOREVER || times->earliest > times->latest)
            return give_up(attempt, BOOKING_BUSY, "the limit of its sweep leaves it no time to start");
        if (!find_start(scheduler, attempt->timeline, attempt->planned->binding, *times, booking))
            return false;
        times->earliest = booking->start;
    } while (limiter &&
             limiter_first_room(limiter, job->limit.jobs, booking->start, times->duration) != booking->start);
    if (booking->within && booking->end > booking->within->end)
        booking->end = booking->within->end;
    if (limiter)
        limiter_add(scheduler->arena, limiter, booking->start, booking->end);
    return hold_booking(attempt->timeline, booking, NULL);
}

void scheduler_add_job(Scheduler *scheduler, const PlannedJob *planned)
{
    const Job *job = planned->job;
    Booking *booking = booking_new(scheduler, planned);
    int64_t now = scheduler->schedule->now;
    Attempt attempt = {scheduler,
                       planned,
                       booking,
                       scheduler->timeline,
                       {.earliest = now,
                        .latest = scheduler->options.may_wait ? FOREVER : now,
                        .duration = booking_duration(booking)}};
    bool may_run = !job || !scheduler->options.follows_jobs || follow_dependencies(&attempt, job);
    if (may_run && (!job || !job->within.text || enter_reservation(&attempt, job->within.text)))
        place(&attempt);
    PUSH(scheduler->arena, scheduler->schedule->bookings, booking);
    map_put(scheduler->arena, &scheduler->jobs, booking->name, booking);
}
