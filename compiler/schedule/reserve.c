/* Making a reservation: exactly its window, or an error that says what is in the way. */
#include "compiler/schedule/lines.h"

enum { NAMED_RIVALS = 4 };

static bool names_hosts(json_t *constraint)
{
    for (void *at = json_object_iter(constraint); at; at = json_object_iter_next(constraint, at)) {
        const json_t *operands = json_object_iter_value(at);
        const char *name = json_object_iter_key(at);
        if (same_text(name, "hostlist") || same_text(name, "ranks"))
            return true;
        /* To avoid some hosts is not to ask for any. */
        for (size_t i = 0; !same_text(name, "not") && i < json_array_size(operands); i++)
            if (names_hosts(json_array_get(operands, i)))
                return true;
    }
    return false;
}

static void describe(Booking *booking, const Job *reservation)
{
    booking->is_reservation = booking->by_shape = true;
    booking->bank = reservation->bank.text;
    booking->users = reservation->window->users;
    booking->groups = reservation->window->groups;
    EACH (requirement, reservation->requirements)
        booking->by_shape &= !names_hosts(requirement->constraint);
}

/* The bookings in its window that hold what it would get from an empty cluster. */
static bool report_collision(Scheduler *scheduler, const PlannedJob *planned, Booking *booking,
                             jslm_time_options window)
{
    const char *reason = booking->reason;
    jslm_timeline *empty = owned_timeline(scheduler->arena, jslm_timeline_new(scheduler->schedule->cluster));
    if (!find_start(scheduler, empty, planned->binding, window, booking))
        return false;
    Diagnostic *collision = NULL;
    int named = 0;
    EACH (item, scheduler->schedule->bookings) {
        const Booking *other = *item;
        if (!other->allocation || other->within || other->start >= booking->end ||
            other->end <= booking->start ||
            !jslm_allocations_compete(other->allocation, booking->allocation) || named++ >= NAMED_RIVALS)
            continue;
        const Venue *venue = other->is_reservation ? map_get(&scheduler->venues, other->name) : NULL;
        if (named == 1)
            collision = report(scheduler->diagnostics, E_COLLISION, planned->job->span,
                               "reservation `%s` collides with %s `%s`", booking->name,
                               other->is_reservation ? "reservation" : "job", other->name);
        add_note_at(collision, venue ? venue->span : (Span){0}, "`%s` holds its resources from %s to %s",
                    other->name, time_text(scheduler->arena, other->start),
                    time_text(scheduler->arena, other->end));
    }
    add_note(collision, "%s", reason);
    add_advice(collision,
               "give it another window or fewer resources, or drop a kept booking with `--release`");
    booking->reason = reason;
    return named > 0;
}

/* A file may be given again and again with one state, and means the same reservation each time. */
static void confirm(Scheduler *scheduler, Venue *venue, const PlannedJob *planned, int64_t start,
                    int64_t duration)
{
    const Job *job = planned->job;
    Booking *kept = venue->booking;
    if (kept->end == later_by(start, duration) && jslm_plan_same_request(&kept->plan, &planned->plan)) {
        describe(kept, job);
        kept->kept = false;
        venue->span = job->span;
        return;
    }
    Diagnostic *other = report(scheduler->diagnostics, E_COLLISION, job->span,
                               "there is another reservation called `%s`", job->id);
    add_note_at(other, venue->span, "it is from %s to %s", time_text(scheduler->arena, kept->start),
                time_text(scheduler->arena, kept->end));
    add_advice(other,
               venue->span.origin ? "rename one of them"
                                  : "rename this one, or replace that one with `--release %s`",
               job->id);
}

void scheduler_add_reservation(Scheduler *scheduler, const PlannedJob *planned)
{
    const Job *job = planned->job;
    Booking *booking = booking_new(scheduler, planned);
    int64_t start = whole_seconds(job->window->start.seconds), now = scheduler->schedule->now;
    jslm_time_options window = {.earliest = start, .latest = start, .duration = booking_duration(booking)};
    Venue *venue = map_get(&scheduler->venues, booking->name);
    describe(booking, job);
    if (venue) {
        confirm(scheduler, venue, planned, start, window.duration);
    } else if (start < now) {
        add_advice(report(scheduler->diagnostics, E_TIME, job->window->start.span,
                          "the window of `%s` starts in the past: it is now %s", job->id,
                          time_text(scheduler->arena, now)),
                   "give it a later start, or plan from another moment with `--now`");
    } else if (find_start(scheduler, scheduler->timeline, planned->binding, window, booking)) {
        hold_booking(scheduler->timeline, booking, NULL);
        PUSH(scheduler->arena, scheduler->schedule->bookings, booking);
        open_venue(scheduler, booking)->span = job->span;
    } else if (booking->status != BOOKING_BUSY || !report_collision(scheduler, planned, booking, window)) {
        add_advice(report(scheduler->diagnostics, E_NEVER_FITS, job->span,
                          "reservation `%s` cannot be made, because %s", job->id, booking->reason),
                   "ask for less, or for other hosts");
    }
}
