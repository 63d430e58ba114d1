/* What a booking says that it waits for is what docs/guide/schedule.md says rules out the second before. */
#ifndef JSL_FUZZ_SCHEDULE_WAITS_H
#define JSL_FUZZ_SCHEDULE_WAITS_H

#include "fuzz/schedule/terms.h"

static WaitKind expected_wait(const Layout *layout, const Order *order)
{
    const Job *job = order->planned.job;
    const Booking *booking = order->booking;
    if (booking->start == layout->schedule->now || (job->window && !job->window->may_start_later))
        return WAIT_NONE;
    if (booking->within && booking->start == booking->within->start)
        return WAIT_RESERVATION;
    if (booking->start == not_before(job))
        return WAIT_NOT_BEFORE;
    if (booking->start == dependencies_met(layout, job))
        return WAIT_DEPENDENCY;
    bool is_full =
        job->limit.jobs && siblings_running(layout, job, order, booking->start - 1) == job->limit.jobs;
    return is_full ? WAIT_LIMIT : WAIT_RESOURCES;
}

static bool is_named(const Booking *waiting, const Booking *other)
{
    const AwaitedList *list = waiting->waits.jobs;
    for (uint32_t i = 0; list && i < list->count; i++)
        if (list->items[i].booking == other)
            return true;
    return false;
}

/* On a new timeline, of what was placed before it; of the bookings that it names, all stay or only one or
 * none. */
static jslm_verdict try_sooner(const Layout *layout, const Order *order, int64_t earliest, bool all_stay,
                               const Booking *staying)
{
    const Schedule *schedule = layout->schedule;
    const Booking *booking = order->booking;
    jslm_timeline *timeline = booking->within ? jslm_timeline_within(booking->within->allocation)
                                              : jslm_timeline_new(schedule->cluster);
    for (Booking **item = schedule->bookings.items; *item != booking; item++) {
        const Booking *other = *item;
        if (other->allocation && other->end > schedule->now && other->within == booking->within &&
            (all_stay || other == staying || !is_named(booking, other)))
            REQUIRE(jslm_timeline_hold(timeline, other->allocation, other->start, other->end, NULL, NULL) ==
                    JSLM_OK);
    }
    double seconds = ceil(jslm_plan_duration(&order->planned.plan));
    jslm_time_options times = {JSLM_API, schedule->budget, earliest, booking->start - 1,
                               seconds > 0 ? (int64_t)seconds : FOREVER};
    jslm_result result;
    REQUIRE(jslm_timeline_match(timeline, order->planned.binding, schedule->workspace, &times, &result, NULL,
                                NULL) == JSLM_OK);
    jslm_timeline_free(timeline);
    return result.verdict;
}

/* It fits no sooner, would without all that it names, and would not if any one of those stayed. */
static void require_true_rivals(const Layout *layout, const Order *order)
{
    const Job *job = order->planned.job;
    const Booking *booking = order->booking;
    int64_t before = booking->start - 1;
    int64_t ready = later_of(later_of(layout->schedule->now, booking->within ? booking->within->start : 0),
                             later_of(not_before(job), dependencies_met(layout, job)));
    REQUIRE(try_sooner(layout, order, job->limit.jobs ? before : ready, true, NULL) != JSLM_ALLOCATED);
    jslm_verdict without_all = try_sooner(layout, order, before, false, NULL);
    REQUIRE(without_all == JSLM_ALLOCATED || without_all == JSLM_UNDECIDED);
    bool has_spare = false, is_decided = without_all == JSLM_ALLOCATED;
    EACH (awaited, *booking->waits.jobs) {
        jslm_verdict verdict = try_sooner(layout, order, before, false, awaited->booking);
        has_spare |= verdict == JSLM_ALLOCATED;
        is_decided &= verdict != JSLM_UNDECIDED;
    }
    REQUIRE(!has_spare || !is_decided);
}

static void require_true_wait(const Layout *layout, const Order *order)
{
    const Job *job = order->planned.job;
    const Booking *booking = order->booking;
    WaitKind kind = booking->waits.kind;
    REQUIRE(kind == expected_wait(layout, order));
    REQUIRE(!booking->waits.jobs ==
            (kind == WAIT_NONE || kind == WAIT_RESERVATION || kind == WAIT_NOT_BEFORE));
    if (!booking->waits.jobs)
        return;
    EACH (awaited, *booking->waits.jobs) {
        const Booking *other = awaited->booking;
        REQUIRE(same_text(awaited->name, other->name));
        /* A skipped job stands for what skipped it, which may be one that was refused at that time. */
        REQUIRE(booking_is_placed(other) || (kind == WAIT_DEPENDENCY && other->status != BOOKING_SKIPPED));
        REQUIRE(other->end == booking->start || (kind == WAIT_DEPENDENCY && other->start == booking->start));
    }
    EACH (dependency, job->dependencies) {
        EACH (awaited, dependency->jobs) {
            const Booking *other = booking_of(layout, *awaited);
            if (kind == WAIT_DEPENDENCY && booking_is_placed(other) &&
                time_met(dependency->kind, other) == booking->start)
                REQUIRE(is_named(booking, other));
        }
    }
    for (const Order *other = layout->orders.items; kind == WAIT_LIMIT && other < order; other++)
        if (other->booking && booking_is_placed(other->booking))
            REQUIRE(is_named(booking, other->booking) ==
                    (other->planned.job->sweep == job->sweep && other->booking->end == booking->start));
    /* A timeline does not know how many nodes a queue allows. */
    if (kind == WAIT_RESOURCES && !order->planned.packing)
        require_true_rivals(layout, order);
}

#endif
