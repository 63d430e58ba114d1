/* When a job may start: inside its reservation, under its limit, and as early as it fits. */
#include "runtime/formats/timestamp.h"
#include "runtime/schedule/parts.h"

/* A job on its way to a booking. Each step returns false when out of memory. */
typedef struct {
    Schedule *schedule;
    const JobRequest *job;
    Booking *booking;
    jslm_time_options times;
    int64_t
        ready; /* from when only its limit and resources keep it waiting; its `waits` say why not before */
} Attempt;

/* The caller then gives the reason. */
static Booking *give_up(const Attempt *attempt, BookingStatus status)
{
    Booking *booking = attempt->booking;
    booking_set_allocation(booking, NULL);
    booking->status = status;
    booking->start = booking->end = attempt->times.earliest;
    return booking;
}

static bool names_contain(Names names, const char *wanted)
{
    for (uint32_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i], wanted) == 0)
            return true;
    return false;
}

bool reservation_admits(const Booking *reservation, const char *user, Names groups)
{
    if (!user || (!reservation->users.count && !reservation->groups.count) ||
        names_contain(reservation->users, user))
        return true;
    for (uint32_t i = 0; i < groups.count; i++)
        if (names_contain(reservation->groups, groups.items[i]))
            return true;
    return false;
}

static bool wait_for_limit(const Attempt *attempt)
{
    Booking *booking = attempt->booking;
    Limiter *limiter = attempt->job->limiter;
    uint32_t newest = limiter_newest_ending(limiter, booking->start);
    if (limiter->list && limiter->listed == newest) {
        booking->waits = (Waits){WAIT_LIMIT, limiter->list};
        return true;
    }
    jslm_buffer jobs = {0};
    bool had_memory = limiter_list_ending(limiter, newest, &jobs) &&
                      set_waits(attempt->schedule, booking, WAIT_LIMIT, &jobs);
    jslm_buffer_free(&jobs);
    limiter->listed = newest;
    limiter->list = had_memory ? booking->waits.jobs : NULL;
    return had_memory;
}

/* What rules out the second before its start. */
static bool record_wait(const Attempt *attempt)
{
    Booking *booking = attempt->booking;
    const JobRequest *job = attempt->job;
    if (!attempt->schedule->records_waits || booking->start == attempt->schedule->now) {
        booking->waits = (Waits){0};
        return true;
    }
    if (booking->start == attempt->ready)
        return true;
    if (job->limiter && limiter_is_full(job->limiter, booking->start - 1))
        return wait_for_limit(attempt);
    return wait_for_resources(attempt->schedule, booking, job->request.binding, &job->packing);
}

static bool hold(const Attempt *attempt)
{
    Booking *booking = attempt->booking;
    Limiter *limiter = attempt->job->limiter;
    jslm_error error;
    if (booking->within && booking->end > booking->within->end)
        booking->end = booking->within->end;
    if ((limiter && !limiter_reserve(limiter)) || !record_wait(attempt))
        return false;
    jslm_status status = hold_booking(timeline_of(attempt->schedule, booking), booking, &error);
    if (status != JSLM_OK)
        return status != JSLM_NO_MEMORY && refuse_booking(booking, BOOKING_NEVER, error.message);
    if (limiter)
        limiter_add(limiter, booking);
    return true;
}

/* A live job may run on a reservation's hosts without being one of its jobs. */
static bool competes(const Booking *other, const Booking *job)
{
    return other->is_live ? other->allocation != NULL : other->is_held && other->within == job->within;
}

/* The earliest end after that time among the bookings that compete with this one. */
static int64_t next_release(const Attempt *attempt, int64_t after)
{
    int64_t next = JSLM_FOREVER;
    EACH_BOOKING (other, attempt->schedule)
        if (competes(*other, attempt->booking) && (*other)->end > after && (*other)->end < next)
            next = (*other)->end;
    return next;
}

/* False if memory has run out, before or now. */
static bool is_too_spread(const Attempt *attempt, bool *has_memory)
{
    const jslm_allocation *allocation = attempt->booking->allocation;
    uint64_t most = attempt->job->packing.most_hosts;
    if (!*has_memory || !allocation || !most)
        return false;
    uint64_t hosts = allocation_host_count(attempt->schedule->cluster, allocation);
    *has_memory = hosts != UINT64_MAX;
    return *has_memory && hosts > most;
}

/* A job that the policy would spread over too many hosts is packed, and if need be waits for more room. */
static bool find_packed_start(const Attempt *attempt)
{
    Booking *booking = attempt->booking;
    const JobRequest *job = attempt->job;
    jslm_timeline *timeline = timeline_of(attempt->schedule, booking);
    jslm_time_options times = attempt->times;
    bool has_memory = find_start(attempt->schedule, timeline, job->request.binding, times, booking);
    if (!is_too_spread(attempt, &has_memory))
        return has_memory;
    Schedule packer = *attempt->schedule;
    packer.workspace = jslm_workspace_new(packer.cluster);
    has_memory = packer.workspace && pack_in(packer.workspace, &job->packing) == JSLM_OK;
    for (times.earliest = booking->start; is_too_spread(attempt, &has_memory);
         times.earliest = next_release(attempt, booking->start)) {
        if (times.earliest == JSLM_FOREVER || times.earliest > times.latest)
            has_memory =
                booking_set_reason(give_up(attempt, BOOKING_BUSY),
                                   "what is free lies on more than the %ju nodes that its queue allows",
                                   (uintmax_t)job->packing.most_hosts);
        else
            has_memory = find_start(&packer, timeline, job->request.binding, times, booking);
    }
    jslm_workspace_free(packer.workspace);
    return has_memory;
}

/* Resources and the limit each push the start on, until both agree. */
static bool place(Attempt *attempt)
{
    Booking *booking = attempt->booking;
    Limiter *limiter = attempt->job->limiter;
    jslm_time_options *times = &attempt->times;
    do {
        if (limiter)
            times->earliest = limiter_first_room(limiter, times->earliest, times->duration);
        if (times->earliest == JSLM_FOREVER || times->earliest > times->latest)
            return booking_set_reason(give_up(attempt, BOOKING_BUSY),
                                      "the limit of its sweep leaves it no time to start");
        if (!find_packed_start(attempt))
            return false;
        if (!booking->allocation)
            return true;
        times->earliest = booking->start;
    } while (limiter && limiter_first_room(limiter, booking->start, times->duration) != booking->start);
    return hold(attempt);
}

static bool place_within(Attempt *attempt, Booking *reservation)
{
    jslm_time_options *times = &attempt->times;
    if (!reservation_admits(reservation, attempt->job->request.user, attempt->job->groups))
        return booking_set_reason(give_up(attempt, BOOKING_NEVER), "%s may not use the reservation %s",
                                  attempt->job->request.user, reservation->name);
    attempt->booking->within = reservation;
    if (reservation->start >= times->earliest) {
        attempt->ready = times->earliest = reservation->start;
        attempt->booking->waits = (Waits){.kind = WAIT_RESERVATION};
    }
    /* With no duration of its own it runs until the window closes. */
    times->latest = reservation->end - (times->duration == JSLM_FOREVER ? 1 : times->duration);
    if (times->latest >= times->earliest)
        return place(attempt);
    return booking_set_reason(
        give_up(attempt, BOOKING_NEVER),
        "it cannot start before %s, and so would outlast the reservation %s, which ends at %s",
        timestamp_of(times->earliest).text, reservation->name, timestamp_of(reservation->end).text);
}

static bool begin(Attempt *attempt, Schedule *schedule, const JobRequest *job)
{
    int64_t earliest = later(job->earliest, schedule->now);
    *attempt = (Attempt){schedule,
                         job,
                         booking_for(&job->request, NULL),
                         {.earliest = earliest,
                          .latest = job->may_wait ? JSLM_FOREVER : earliest,
                          .duration = plan_seconds(&job->request.plan)},
                         earliest};
    if (attempt->booking)
        attempt->booking->waits = job->waits;
    return attempt->booking && schedule_reserve(schedule);
}

static jslm_status conclude(const Attempt *attempt, bool had_memory, Booking **added)
{
    if (!had_memory) {
        booking_free(attempt->booking);
        return JSLM_NO_MEMORY;
    }
    if (!booking_is_placed(attempt->booking) && attempt->booking->end != attempt->ready)
        attempt->booking->waits = (Waits){0};
    schedule_insert(attempt->schedule, attempt->schedule->bookings.count, attempt->booking);
    *added = attempt->booking;
    return JSLM_OK;
}

jslm_status schedule_add_job(Schedule *schedule, const JobRequest *job, Booking **added)
{
    Attempt attempt;
    bool had_memory = begin(&attempt, schedule, job) &&
                      (job->within ? place_within(&attempt, job->within) : place(&attempt));
    return conclude(&attempt, had_memory, added);
}

jslm_status schedule_add_refused(Schedule *schedule, const JobRequest *job, BookingStatus status,
                                 const char *reason, Booking **added)
{
    Attempt attempt;
    bool had_memory =
        begin(&attempt, schedule, job) && booking_set_reason(give_up(&attempt, status), "%s", reason);
    return conclude(&attempt, had_memory, added);
}
