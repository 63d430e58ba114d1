/* The steps that jobs and reservations share: finding a start, and holding what was found. */
#include <stdio.h>

#include "runtime/formats/timestamp.h"
#include "runtime/schedule/parts.h"
#include "runtime/util/bisect.h"

bool refuse_booking(Booking *booking, BookingStatus status, const char *reason)
{
    booking_set_allocation(booking, NULL);
    booking->status = status;
    return booking_set_reason(booking, "%s", reason);
}

/* ---- What is in the way. The matcher sees only holds, and calls them all other jobs. ---- */

typedef struct {
    const Schedule *schedule;
    jslm_timeline *timeline;
    const jslm_binding *binding;
    jslm_time_options times;
    jslm_reason *reason;
    bool has_memory;
} Refusal;

static bool is_in_last_window(const Refusal *refusal, const Booking *other)
{
    int64_t start = earlier(refusal->times.latest, JSLM_FOREVER - 1);
    return other->is_held && timeline_of(refusal->schedule, other) == refusal->timeline &&
           other->end > start && other->start < time_after(start, refusal->times.duration);
}

/* What it would get if it ran for so long from its latest start; or NULL. */
static const jslm_allocation *try_duration(Refusal *refusal, int64_t duration)
{
    jslm_time_options times = refusal->times;
    jslm_result result = {0};
    times.earliest = times.latest;
    times.duration = duration;
    refusal->has_memory &=
        jslm_timeline_match(refusal->timeline, refusal->binding, refusal->schedule->workspace, &times,
                            &result, NULL, NULL) != JSLM_NO_MEMORY;
    return result.allocation;
}

/* For a job that could start, but not run to its end: the booking at whose start it would have to stop. */
static const Booking *find_later_obstacle(Refusal *refusal)
{
    int64_t start = refusal->times.latest, last = start, longest;
    EACH_BOOKING (other, refusal->schedule)
        last = is_in_last_window(refusal, *other) ? later(last, (*other)->start) : last;
    if (last == start || !try_duration(refusal, 1))
        return NULL;
    BISECT(longest, (size_t)(last - start), try_duration(refusal, (int64_t)longest + 1));
    const jslm_allocation *allocation = longest ? try_duration(refusal, longest) : NULL;
    EACH_BOOKING (other, refusal->schedule)
        if (allocation && is_in_last_window(refusal, *other) && (*other)->start == start + longest &&
            jslm_allocations_compete((*other)->allocation, allocation))
            return *other;
    return NULL;
}

static void say_runs_into(const Refusal *refusal, const Booking *obstacle)
{
    bool is_endless = refusal->times.duration == JSLM_FOREVER;
    (void)snprintf(refusal->reason->text, sizeof refusal->reason->text,
                   "it %s%s, so it would run into the %s %.100s, which starts at %s",
                   is_endless ? "has no duration" : "lasts ",
                   is_endless ? "" : duration_of((double)refusal->times.duration).text,
                   obstacle->is_reservation ? "reservation" : "job", obstacle->name,
                   timestamp_of(obstacle->start).text);
}

static void name_reservations(const Refusal *refusal)
{
    static const char others[] = "other jobs leave";
    const char *name = NULL;
    size_t jobs = 0, reservations = 0;
    EACH_BOOKING (other, refusal->schedule) {
        if (is_in_last_window(refusal, *other)) {
            ++*((*other)->is_reservation ? &reservations : &jobs);
            name = (*other)->name;
        }
    }
    jslm_reason said = *refusal->reason;
    const char *clause = strrchr(said.text, ';');
    clause = clause ? strstr(clause, others) : NULL;
    if (!reservations || !clause)
        return;
    char holders[128];
    if (jobs || reservations > 1)
        (void)snprintf(holders, sizeof holders, "%sreservations leave", jobs ? "other jobs and " : "");
    else
        (void)snprintf(holders, sizeof holders, "the reservation %.100s leaves", name);
    (void)snprintf(refusal->reason->text, sizeof said.text, "%.*s%s%s", (int)(clause - said.text), said.text,
                   holders, clause + strlen(others));
}

static bool name_obstacle(Refusal *refusal)
{
    const Booking *obstacle = find_later_obstacle(refusal);
    if (obstacle)
        say_runs_into(refusal, obstacle);
    else
        name_reservations(refusal);
    return refusal->has_memory;
}

/* ---- Starting and holding ---- */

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
        if (reason.cause == JSLM_CAUSE_IN_USE &&
            !name_obstacle(&(Refusal){schedule, timeline, binding, times, &reason, true}))
            return false;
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
