/* A booking keeps to the terms of its job: duration, dependencies, limit, reservation and queue. */
#ifndef JSL_FUZZ_SCHEDULE_TERMS_H
#define JSL_FUZZ_SCHEDULE_TERMS_H

#include <math.h>

#include "fuzz/schedule/holdings.h"
#include "fuzz/schedule/layout.h"

/* From the manual's table, in which a placed job has succeeded. FOREVER if it is never met. */
static int64_t time_met(DependencyKind kind, const Booking *other)
{
    if (!booking_is_placed(other))
        return kind == AFTER_ANY && other->status == BOOKING_SKIPPED ? other->end : FOREVER;
    return kind == AFTER_STARTED ? other->start : kind == AFTER_FAILED ? FOREVER : other->end;
}

static int64_t later_of(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t dependencies_met(const Layout *layout, const Job *job)
{
    int64_t met = INT64_MIN;
    EACH (dependency, job->dependencies)
        EACH (other, dependency->jobs)
            met = later_of(met, time_met(dependency->kind, booking_of(layout, *other)));
    return met;
}

static int64_t not_before(const Job *job)
{
    return (int64_t)ceil(job->window ? job->window->start.seconds : job_begin_time(job));
}

/* How many of its sweep, among the orders before `end`, run at that time. */
static int64_t siblings_running(const Layout *layout, const Job *job, const Order *end, int64_t time)
{
    int64_t count = 0;
    for (const Order *other = layout->orders.items; other < end; other++)
        count += other->planned.job->sweep == job->sweep && other->booking && runs_at(other->booking, time);
    return count;
}

static void require_within_reservation(const Job *job, const Booking *booking)
{
    const Booking *reservation = booking->within;
    REQUIRE(same_text(job->within.text, reservation ? reservation->name : NULL));
    if (!reservation)
        return;
    REQUIRE(reservation->is_reservation && reservation->start <= booking->start &&
            booking->end <= reservation->end);
    bool is_admitted = !reservation->users.count && !reservation->groups.count;
    EACH (user, reservation->users)
        is_admitted |= same_text(*user, ASKING_USER);
    EACH (group, reservation->groups)
        is_admitted |= same_text(*group, ASKING_GROUP);
    REQUIRE(is_admitted);
}

static void require_within_queue(const Layout *layout, const Order *order)
{
    const jslm_cluster *cluster = layout->schedule->cluster;
    const Booking *booking = order->booking;
    jslm_queue queue;
    if (!jslm_cluster_queue(cluster, order->queue, &queue))
        return;
    const char *named = order->planned.job->queue.text;
    REQUIRE(!queue.down && (named ? same_text(named, queue.name) : queue.is_default));
    REQUIRE(queue.max_duration == 0 || (double)booking->end - (double)booking->start <= queue.max_duration);
    /* Flux counts no nodes for slots that are in none. */
    if (queue.nodes.has_max && !queue.as_flux)
        REQUIRE(allocation_host_count(cluster, booking->allocation) <= queue.nodes.max);
    jslm_grant grant;
    for (jslm_cursor cursor = {0};
         queue.hosts && jslm_allocation_next(booking->allocation, &cursor, &grant);) {
        /* A generated queue has the hosts from some number on, and a host's number is its rank. */
        int64_t rank = grant.slot ? -1 : vertex_info(cluster, grant.vertex).rank;
        REQUIRE(rank < 0 || rank >= strtol(queue.hosts + strspn(queue.hosts, "n["), NULL, 10));
    }
}

static void require_terms_kept(const Layout *layout, const Order *order)
{
    const Job *job = order->planned.job;
    const Booking *booking = order->booking;
    int64_t now = layout->schedule->now, met = dependencies_met(layout, job);
    REQUIRE(order->planned.refusal || (booking->status == BOOKING_SKIPPED) == (met == FOREVER));
    if (!booking_is_placed(booking)) {
        REQUIRE(!booking->allocation && booking->reason && *booking->reason);
        return;
    }
    REQUIRE(!order->planned.refusal && booking->start < booking->end);
    REQUIRE((booking->status == BOOKING_RESERVED) == (booking->start > now));
    REQUIRE(booking->start >= later_of(met, not_before(job)));
    if (job->duration.seconds > 0)
        REQUIRE(booking->end - booking->start == (int64_t)ceil(job->duration.seconds));
    if (job->window) {
        REQUIRE(job->window->may_start_later || booking->start == not_before(job));
        REQUIRE(booking->users.count == job->window->users.count &&
                booking->groups.count == job->window->groups.count);
        return;
    }
    REQUIRE(booking->start >= now);
    const Order *end = layout->orders.items + layout->orders.count;
    REQUIRE(!job->limit.jobs || siblings_running(layout, job, end, booking->start) <= job->limit.jobs);
    require_within_reservation(job, booking);
    require_within_queue(layout, order);
}

#endif
