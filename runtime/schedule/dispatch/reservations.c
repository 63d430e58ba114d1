/* Advance reservations: each is a hold on the timeline, and a timeline of its own for its jobs. */
#include <stdio.h>

#include "runtime/formats/timestamp.h"
#include "runtime/schedule/dispatch/parts.h"

void free_reservation(Reservation *reservation)
{
    if (!reservation)
        return;
    booking_free(reservation->terms);
    jslm_binding_free(reservation->binding);
    jslm_timeline_free(reservation->inner);
    jslm_timeline_free(reservation->surveyed);
    free(reservation);
}

const LiveReservation *dispatcher_reservation(const Dispatcher *dispatcher, uint32_t index)
{
    for (uint32_t i = 0; i < dispatcher->reservations.count; i++) {
        const Reservation *each = dispatcher->reservations.items[i];
        if (!each->is_gone && index-- == 0)
            return &each->shown;
    }
    return NULL;
}

Reservation *find_reservation(const Dispatcher *dispatcher, const char *name)
{
    for (uint32_t i = 0; i < dispatcher->reservations.count; i++) {
        Reservation *each = dispatcher->reservations.items[i];
        if (!each->is_gone && strcmp(each->shown.name, name) == 0)
            return each;
    }
    return NULL;
}

static void show_terms(Reservation *reservation)
{
    const Booking *terms = reservation->terms;
    reservation->shown =
        (LiveReservation){terms->name,   terms->plan, terms->start,    terms->end,        terms->users,
                          terms->groups, terms->bank, terms->by_shape, terms->allocation, terms->reason};
}

/* ---- Making one ---- */

static jslm_status refuse_window(Dispatcher *dispatcher, const jslm_binding *binding,
                                 jslm_time_options window, bool may_start_later, jslm_error *error)
{
    jslm_result result;
    jslm_reason reason;
    jslm_status status = jslm_timeline_match(dispatcher->timeline, binding, dispatcher->workspace, &window,
                                             &result, NULL, error);
    if (status == JSLM_OK)
        status = jslm_timeline_explain(dispatcher->timeline, binding, dispatcher->workspace, &window,
                                       result.verdict, &reason, error);
    if (status != JSLM_OK)
        return status;
    int64_t start = 0;
    window.latest = window.earliest + FORESEEABLE;
    if (!may_start_later && find_room(dispatcher, dispatcher->timeline, binding, window, &start))
        return jslm_fail(error, JSLM_INVALID,
                         "running jobs or other reservations are in its way; it could start at %s",
                         timestamp_of((start + SECOND - 1) / SECOND).text);
    return jslm_fail(error, JSLM_INVALID, "%s%s",
                     reason.cause == JSLM_CAUSE_IN_USE ? "jobs with no time limit are in its way: " : "",
                     reason.text);
}

static jslm_status find_window(Dispatcher *dispatcher, Reservation *made,
                               const LiveReservationRequest *request, jslm_error *error)
{
    Booking *terms = made->terms;
    const jslm_allocation *found = request->reservation.allocation;
    bool may_start_later = request->may_start_later && !found;
    int64_t duration = terms->end - terms->start, start = later(terms->start, dispatcher->now);
    if (!may_start_later && terms->end <= dispatcher->now)
        return jslm_fail(error, JSLM_INVALID, "its window ended at %s",
                         timestamp_of(terms->end / SECOND).text);
    jslm_time_options window = {JSLM_API, search_budget(dispatcher, &terms->plan), start,
                                may_start_later ? start + FORESEEABLE : start,
                                may_start_later ? duration : terms->end - start};
    bool is_held = found && jslm_timeline_hold(dispatcher->timeline, found, start, terms->end, &made->hold,
                                               NULL) == JSLM_OK;
    if (found && !is_held && !terms->by_shape)
        return jslm_fail(error, JSLM_INVALID, "running jobs or other reservations have its hosts");
    if (!is_held && !(found = find_room(dispatcher, dispatcher->timeline, made->binding, window, &start)))
        return refuse_window(dispatcher, made->binding, window, may_start_later, error);
    if (may_start_later) {
        terms->start = start;
        terms->end = start + duration;
    }
    if (!is_held &&
        jslm_timeline_hold(dispatcher->timeline, found, start, terms->end, &made->hold, NULL) != JSLM_OK)
        return out_of_memory(error);
    terms->allocation = jslm_allocation_copy(found);
    made->inner = terms->allocation ? new_timeline(dispatcher, terms->allocation) : NULL;
    if (!made->inner || request->is_dry_run)
        release_hold(dispatcher, dispatcher->timeline, made->hold);
    return made->inner ? JSLM_OK : out_of_memory(error);
}

static jslm_status confirm(Reservation *known, Booking *asked, const LiveReservationRequest *request,
                           jslm_error *error)
{
    bool has_that_start =
        request->may_start_later ? known->shown.start >= asked->start : known->shown.start == asked->start;
    if (!has_that_start || !jslm_plan_same_request(&known->shown.plan, &asked->plan))
        return jslm_fail(error, JSLM_INVALID, "there is another reservation called %.100s, from %s to %s",
                         known->shown.name, timestamp_of(known->shown.start / SECOND).text,
                         timestamp_of(known->shown.end / SECOND).text);
    if (!request->is_dry_run)
        booking_swap_terms(known->terms, asked);
    show_terms(known);
    return JSLM_OK;
}

static Reservation *new_reservation(const LiveReservation *asked, int64_t duration)
{
    Reservation *made = new_array(1, sizeof *made);
    Booking *terms = made ? made->terms =
                                booking_for(&(Request){.plan = asked->plan, .bank = asked->bank}, asked->name)
                          : NULL;
    if (!terms || !names_add_all(&terms->users, asked->users) ||
        !names_add_all(&terms->groups, asked->groups)) {
        free_reservation(made);
        return NULL;
    }
    terms->start = asked->start;
    terms->end = asked->start + duration;
    terms->by_shape = asked->by_shape;
    return made;
}

jslm_status dispatcher_reserve(Dispatcher *dispatcher, const LiveReservationRequest *request, int64_t now,
                               const LiveReservation **made, jslm_error *error)
{
    const LiveReservation *asked = &request->reservation;
    int64_t duration = whole_seconds(jslm_plan_duration(&asked->plan) * SECOND);
    catch_up(dispatcher, now);
    *made = NULL;
    if (duration <= 0 || duration >= FORESEEABLE / 2 || asked->start < 0 ||
        asked->start - dispatcher->now >= FORESEEABLE / 2)
        return jslm_fail(error, JSLM_INVALID,
                         "a reservation needs a duration, and must lie within the next thirty years");
    Reservation *known = find_reservation(dispatcher, asked->name), *fresh = new_reservation(asked, duration);
    jslm_status status = fresh && roster_reserve(&dispatcher->reservations) ? JSLM_OK : out_of_memory(error);
    if (status == JSLM_OK && known) {
        status = confirm(known, fresh->terms, request, error);
    } else if (status == JSLM_OK && (status = jslm_bind(dispatcher->cluster, &fresh->terms->plan,
                                                        &fresh->binding, error)) == JSLM_OK) {
        unplan(dispatcher);
        status =
            dispatcher->lacked_memory ? out_of_memory(error) : find_window(dispatcher, fresh, request, error);
    }
    if (status == JSLM_OK && !request->is_dry_run)
        *made = known ? &known->shown : &fresh->shown;
    if (!*made || known) {
        free_reservation(fresh);
        return status;
    }
    show_terms(fresh);
    drop_survey(dispatcher);
    roster_insert(&dispatcher->reservations, dispatcher->reservations.count, fresh);
    dispatcher->must_mend = true;
    return JSLM_OK;
}

/* ---- Ending one ---- */

/* Its running jobs become ordinary ones. */
static void give_up_window(Dispatcher *dispatcher, Reservation *reservation)
{
    unplan(dispatcher);
    drop_survey(dispatcher);
    reservation->is_gone = true;
    release_hold(dispatcher, dispatcher->timeline, reservation->hold);
    for (uint32_t i = 0; i < dispatcher->jobs.count; i++) {
        Job *job = dispatcher->jobs.items[i];
        if (job->within != reservation || !job->shown.is_running)
            continue;
        drop_hold(dispatcher, job);
        job->within = NULL;
        job->shown.within = NULL;
        hold_running(dispatcher, job);
    }
}

bool dispatcher_unreserve(Dispatcher *dispatcher, const char *name, int64_t now)
{
    catch_up(dispatcher, now);
    Reservation *reservation = find_reservation(dispatcher, name);
    if (reservation)
        give_up_window(dispatcher, reservation);
    return reservation != NULL;
}

/* False if it ran out of time first. */
static bool turn_away_jobs(Dispatcher *dispatcher, const Reservation *reservation)
{
    char reason[160];
    (void)snprintf(reason, sizeof reason, "its reservation %.100s %s", reservation->shown.name,
                   reservation->shown.end <= dispatcher->now ? "has ended" : "was cancelled");
    for (uint32_t i = dispatcher->waiting.count; i-- > 0;) {
        if (waiting_at(dispatcher, i)->within != reservation)
            continue;
        deny_waiting(dispatcher, i, reason);
        if (!has_time(dispatcher))
            return false;
    }
    drop_spare_class(dispatcher);
    return true;
}

/* ---- Hosts that are down ---- */

static bool is_running_in(const Job *job, const Reservation *reservation)
{
    return job->within == reservation && job->shown.is_running;
}

/* A timeline within the new allocation, if that has all that the reservation's running jobs do. */
static jslm_timeline *timeline_with_jobs(Dispatcher *dispatcher, const Reservation *reservation,
                                         const jslm_allocation *allocation)
{
    jslm_timeline *inner = new_timeline(dispatcher, allocation);
    for (uint32_t i = 0; inner && i < dispatcher->jobs.count; i++) {
        const Job *job = dispatcher->jobs.items[i];
        uint32_t hold;
        if (!is_running_in(job, reservation))
            continue;
        if (jslm_timeline_hold(inner, job->shown.allocation, dispatcher->now, JSLM_FOREVER, &hold, NULL) !=
                JSLM_OK ||
            jslm_timeline_release(inner, hold, INT64_MIN, NULL) != JSLM_OK) {
            jslm_timeline_free(inner);
            inner = NULL;
        }
    }
    return inner;
}

static bool move(Dispatcher *dispatcher, Reservation *reservation)
{
    Booking *terms = reservation->terms;
    int64_t start = later(terms->start, dispatcher->now);
    unplan(dispatcher);
    release_hold(dispatcher, dispatcher->timeline, reservation->hold);
    const jslm_allocation *found =
        find_room(dispatcher, dispatcher->timeline, reservation->binding,
                  (jslm_time_options){JSLM_API, search_budget(dispatcher, &terms->plan), start, start,
                                      terms->end - start},
                  NULL);
    jslm_allocation *allocation = found ? jslm_allocation_copy(found) : NULL;
    jslm_timeline *inner = allocation ? timeline_with_jobs(dispatcher, reservation, allocation) : NULL;
    if (inner) {
        booking_set_allocation(terms, allocation);
        jslm_timeline_free(reservation->inner);
        reservation->inner = inner;
        drop_survey(dispatcher);
    } else {
        jslm_allocation_free(allocation);
    }
    went_well(dispatcher, jslm_timeline_hold(dispatcher->timeline, terms->allocation, start, terms->end,
                                             &reservation->hold, NULL));
    show_terms(reservation);
    for (uint32_t i = 0; inner && i < dispatcher->jobs.count; i++) {
        Job *job = dispatcher->jobs.items[i];
        job->is_held &= !is_running_in(job, reservation);
        if (is_running_in(job, reservation))
            hold_running(dispatcher, job);
    }
    return inner != NULL;
}

static void mend(Dispatcher *dispatcher, Reservation *reservation)
{
    Booking *terms = reservation->terms;
    Down down = find_down(dispatcher->cluster, dispatcher->timeline, terms->allocation);
    bool is_moved = down.name && terms->by_shape && move(dispatcher, reservation);
    char trouble[200] = "";
    if (down.name && !is_moved)
        (void)snprintf(trouble, sizeof trouble, "%.64s%s is down, and it %s", down.name, down.id,
                       why_not_moved(terms));
    if (!is_moved && strcmp(trouble, terms->reason ? terms->reason : "") == 0)
        return;
    booking_clear_reason(terms);
    if (*trouble)
        booking_set_reason(terms, "%s", trouble);
    show_terms(reservation);
    dispatcher->events.moved(dispatcher->events.context, &reservation->shown);
}

int64_t tend_reservations(Dispatcher *dispatcher)
{
    int64_t now = dispatcher->now, next = JSLM_FOREVER;
    for (uint32_t i = dispatcher->reservations.count; i-- > 0;) {
        Reservation *each = dispatcher->reservations.items[i];
        if (!each->is_gone && each->shown.end <= now) {
            give_up_window(dispatcher, each);
            dispatcher->events.closed(dispatcher->events.context, &each->shown);
        }
        if (each->is_gone && !turn_away_jobs(dispatcher, each))
            return now;
        if (each->is_gone) {
            roster_remove(&dispatcher->reservations, i);
            free_reservation(each);
            continue;
        }
        if (dispatcher->must_mend)
            mend(dispatcher, each);
        if (!each->has_opened && each->shown.start <= now) {
            each->has_opened = true;
            replan(dispatcher);
        }
        next = earlier(next, each->has_opened ? each->shown.end : each->shown.start);
    }
    dispatcher->must_mend = false;
    return next;
}
