/* Nothing is given twice at one time: judged from the grants alone, with no help from a timeline. */
#ifndef JSL_FUZZ_SCHEDULE_HOLDINGS_H
#define JSL_FUZZ_SCHEDULE_HOLDINGS_H

#include "compiler/schedule/schedule.h"
#include "fuzz/require.h"

/* What a booking has of one vertex. */
typedef struct {
    bool is_used, is_whole;
    uint64_t amount;
} Share;

typedef struct {
    const Booking *booking;
    Share *shares; /* by vertex */
} Holder;

typedef VECTOR(Holder) Holders;

static Share *shares_of(const jslm_cluster *cluster, const jslm_allocation *allocation, Arena *arena)
{
    Share *shares = arena_alloc(arena, jslm_cluster_vertex_count(cluster) * sizeof *shares);
    jslm_grant grant;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(allocation, &cursor, &grant);) {
        if (grant.slot)
            continue;
        jslm_vertex_info vertex = vertex_info(cluster, grant.vertex);
        for (uint32_t above = grant.vertex; above != JSLM_NONE; above = vertex_info(cluster, above).parent)
            REQUIRE(!vertex_info(cluster, above).down);
        shares[grant.vertex].is_used = true;
        shares[grant.vertex].amount += vertex.pool ? grant.amount : 0;
        for (uint32_t inside = grant.vertex; grant.exclusive && !vertex.pool && inside < vertex.end; inside++)
            shares[inside].is_whole = true;
    }
    jslm_debit debit;
    for (jslm_cursor cursor = {0}; jslm_allocation_next_debit(allocation, &cursor, &debit);)
        shares[debit.pool].amount += debit.amount;
    return shares;
}

static bool runs_at(const Booking *booking, int64_t time)
{
    return booking_is_placed(booking) && booking->start <= time && time < booking->end;
}

/* Amounts are in the finest unit of their type, and a vertex's size is not. */
static bool pool_has(const jslm_cluster *cluster, uint32_t pool, uint64_t amount)
{
    jslm_allocation *allocation = NULL;
    jslm_status status =
        jslm_allocation_make(cluster, &(jslm_holding){pool, true, amount}, 1, &allocation, NULL);
    jslm_allocation_free(allocation);
    return status == JSLM_OK;
}

/* Use is at its highest when some booking starts, so those are the times to look at. */
static void require_room_at_start(const jslm_cluster *cluster, const Holders *holders, const Holder *holder)
{
    const Booking *booking = holder->booking;
    const Share *offers = NULL;
    EACH (other, *holders)
        offers = other->booking == booking->within ? other->shares : offers;
    for (uint32_t vertex = 0, count = jslm_cluster_vertex_count(cluster); vertex < count; vertex++) {
        Share own = holder->shares[vertex];
        if (!own.is_used && !own.is_whole && !own.amount)
            continue;
        uint64_t drawn = own.amount;
        EACH (other, *holders) {
            if (other == holder || other->booking->within != booking->within ||
                !runs_at(other->booking, booking->start))
                continue;
            Share theirs = other->shares[vertex];
            REQUIRE(!(own.is_whole && (theirs.is_whole || theirs.is_used)) &&
                    !(own.is_used && theirs.is_whole));
            drawn += theirs.amount;
        }
        REQUIRE(!own.amount || pool_has(cluster, vertex, drawn));
        if (offers && !offers[vertex].is_whole)
            REQUIRE(!own.is_whole && drawn <= offers[vertex].amount);
    }
}

static void require_nothing_given_twice(const Schedule *schedule, Arena *arena)
{
    Holders holders = {0};
    EACH (booking, schedule->bookings)
        if ((*booking)->allocation && (*booking)->end > schedule->now)
            PUSH(arena, holders,
                 (Holder){*booking, shares_of(schedule->cluster, (*booking)->allocation, arena)});
    EACH (holder, holders)
        require_room_at_start(schedule->cluster, &holders, holder);
}

#endif
