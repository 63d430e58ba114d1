/* The steps that jobs and reservations share: finding a start, and holding what was found. */
#include <stdio.h>

#include "runtime/formats/timestamp.h"
#include "runtime/schedule/parts.h"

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
    uint32_t reservations;      /* that meet its interval at its latest start */
    const Booking *reservation; /* one of them */
    bool has_live_reservation;  /* of which it is not known how many holds it has */
} Refusal;

static void count_reservation(Refusal *refusal, const Booking *other)
{
    int64_t start = earlier(refusal->times.latest, JSLM_FOREVER - 1);
    if (!(other->is_held || other->is_live) || other->end <= start ||
        other->start >= time_after(start, refusal->times.duration))
        return;
    refusal->reservations++;
    refusal->reservation = other;
    refusal->has_live_reservation |= other->is_live;
}

/* Of jobs and reservations together, either kind may hold nothing that the job could use, so none is named.
 */
static const char *name_holders(Refusal *refusal, uint32_t holds, char *words, size_t size)
{
    if (refusal->timeline == refusal->schedule->timeline)
        for (const Booking *other = NULL; (other = schedule_next_reservation(refusal->schedule, other));)
            count_reservation(refusal, other);
    if (!refusal->reservations)
        return NULL;
    if (refusal->reservations != holds || refusal->has_live_reservation)
        return "what is free has";
    if (holds > 1)
        return "reservations leave";
    (void)snprintf(words, size, "the reservation %.100s leaves", refusal->reservation->name);
    return words;
}

/* The numbers are of the latest start only. */
static const char *name_last_start(const Refusal *refusal, char *words, size_t size)
{
    if (refusal->times.latest == JSLM_FOREVER)
        return "no start has enough, and in the end ";
    (void)snprintf(words, size, "no start has enough, and at the last, %s, ",
                   timestamp_of(refusal->times.latest).text);
    return words;
}

static const Booking *owner_of(const Refusal *refusal, uint32_t hold)
{
    EACH_BOOKING (other, refusal->schedule)
        if ((*other)->is_held && (*other)->hold == hold &&
            timeline_of(refusal->schedule, *other) == refusal->timeline)
            return *other;
    return NULL;
}

static void say_runs_into(const Refusal *refusal, const Booking *obstacle, jslm_reason *reason)
{
    bool is_endless = refusal->times.duration == JSLM_FOREVER;
    (void)snprintf(
        reason->text, sizeof reason->text, "it %s%s, so it would run into the %s %.100s, which starts at %s",
        is_endless ? "has no duration" : "lasts ",
        is_endless ? "" : duration_of((double)refusal->times.duration).text,
        obstacle->is_reservation ? "reservation" : "job", obstacle->name, timestamp_of(obstacle->start).text);
}

static jslm_status explain(Refusal *refusal, jslm_verdict verdict, jslm_reason *reason, jslm_error *error)
{
    jslm_workspace *workspace = refusal->schedule->workspace;
    jslm_obstacle obstacle = {.hold = JSLM_NONE};
    jslm_wording wording = {0};
    char when[96], holders[128];
    if (verdict == JSLM_BUSY) {
        jslm_status status = jslm_timeline_obstacle(refusal->timeline, refusal->binding, workspace,
                                                    &refusal->times, &obstacle, error);
        if (status != JSLM_OK)
            return status;
        wording.when = obstacle.varies ? name_last_start(refusal, when, sizeof when) : NULL;
        wording.holders = name_holders(refusal, obstacle.holds, holders, sizeof holders);
    }
    jslm_status status = jslm_timeline_explain_as(refusal->timeline, refusal->binding, workspace,
                                                  &refusal->times, verdict, wording, reason, error);
    const Booking *owner = obstacle.hold == JSLM_NONE ? NULL : owner_of(refusal, obstacle.hold);
    if (status == JSLM_OK && owner)
        say_runs_into(refusal, owner, reason);
    return status;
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
        status =
            explain(&(Refusal){schedule, timeline, binding, .times = times}, result.verdict, &reason, &error);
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
