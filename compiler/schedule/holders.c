/*
 * A timeline holds a thing once, and a real cluster may give it out twice: to a reservation and the jobs in
 * it, or to jobs that share cores. So one that collides holds, host by host, only what the earlier ones
 * leave.
 */
#include "compiler/schedule/holders.h"

#include <stdlib.h>

#include "compiler/schedule/parts.h"

/* What a booking has of one host. */
typedef struct {
    const Booking *booking;
    const jslm_holding *holdings;
    uint32_t count, host, number; /* the last is its place among the host's shares */
} Share;

typedef VECTOR(Share) Shares;

typedef struct {
    Schedule *schedule;
    Arena arena;
    Shares **by_host;        /* by vertex */
    VECTOR(Shares) reserved; /* the shares of each reservation */
    VECTOR(uint64_t) free;   /* of each vertex of one host that has no children */
    HoldingList rest;
} Tenancy;

static bool try_hold(const Tenancy *tenancy, jslm_timeline *timeline, HoldingList holdings, int64_t start,
                     int64_t end)
{
    jslm_allocation *allocation = NULL;
    jslm_status status =
        jslm_allocation_make(tenancy->schedule->cluster, holdings.items, holdings.count, &allocation, NULL);
    if (status == JSLM_OK)
        status = jslm_timeline_hold(timeline, allocation, start, end, NULL, NULL);
    must_have_memory(status != JSLM_NO_MEMORY);
    jslm_allocation_free(allocation);
    return status == JSLM_OK;
}

/* ---- What is left of a host ---- */

static uint64_t size_of(const Tenancy *tenancy, uint32_t vertex)
{
    const char *unit;
    return jslm_cluster_amount(tenancy->schedule->cluster, vertex, &unit);
}

static void count_share(Tenancy *tenancy, const Share *share, bool is_offered)
{
    for (const jslm_holding *held = share->holdings; held < share->holdings + share->count; held++) {
        uint32_t end = vertex_info(tenancy->schedule->cluster, held->vertex).end;
        for (uint32_t vertex = held->vertex; vertex < end; vertex++) {
            uint64_t *left = &tenancy->free.items[vertex - share->host];
            uint64_t amount = held->amount ? held->amount : size_of(tenancy, vertex);
            *left = is_offered ? *left + amount : *left > amount ? *left - amount : 0;
        }
    }
}

/* Adds what is free of a holding to `rest`, and says whether that is all of it. */
static bool add_rest(Tenancy *tenancy, uint32_t host, jslm_holding wanted)
{
    const jslm_cluster *cluster = tenancy->schedule->cluster;
    uint32_t end = vertex_info(cluster, wanted.vertex).end, before = tenancy->rest.count;
    uint64_t amount = wanted.amount ? wanted.amount : size_of(tenancy, wanted.vertex);
    uint64_t left = tenancy->free.items[wanted.vertex - host];
    bool is_whole = left >= amount;
    for (uint32_t child = wanted.vertex + 1; child < end; child = vertex_info(cluster, child).end)
        is_whole &= add_rest(tenancy, host, (jslm_holding){.vertex = child});
    if (is_whole)
        tenancy->rest.count = before;
    if (is_whole || (left && end == wanted.vertex + 1))
        PUSH(&tenancy->arena, tenancy->rest,
             (jslm_holding){wanted.vertex, .amount = is_whole ? wanted.amount : left});
    return is_whole;
}

/* Whether it takes from the timeline of this reservation, or from the cluster's for NULL. */
static bool takes_from(const Booking *booking, const Booking *reservation)
{
    return booking->within ? booking->within == reservation : !(reservation && booking->is_reservation);
}

/* Sets `rest` to what the earlier shares leave of this one at `time`, and returns when that may change. */
static int64_t find_rest(Tenancy *tenancy, const Share *share, const Share *offer, int64_t time)
{
    const Share all = {.holdings = &(jslm_holding){.vertex = share->host}, .count = 1, .host = share->host};
    uint32_t size = vertex_info(tenancy->schedule->cluster, share->host).end - share->host;
    for (tenancy->free.count = 0; tenancy->free.count < size;)
        PUSH(&tenancy->arena, tenancy->free, 0);
    count_share(tenancy, offer ? offer : &all, true);
    int64_t change = FOREVER;
    for (uint32_t i = 0; i < share->number; i++) {
        const Share *earlier = &tenancy->by_host[share->host]->items[i];
        const Booking *other = earlier->booking;
        if (other->end <= time || !takes_from(other, offer ? offer->booking : NULL))
            continue;
        if (other->start <= time)
            count_share(tenancy, earlier, false);
        int64_t next = other->start <= time ? other->end : other->start;
        change = next < change ? next : change;
    }
    tenancy->rest.count = 0;
    for (uint32_t i = 0; i < share->count; i++)
        add_rest(tenancy, share->host, share->holdings[i]);
    return change;
}

/* In the reservation that has this `offer` of the host, or on the cluster's timeline for NULL. */
static void hold_rest(Tenancy *tenancy, const Share *share, const Share *offer)
{
    const Booking *booking = share->booking, *window = offer ? offer->booking : booking;
    int64_t start = booking->start > window->start ? booking->start : window->start;
    int64_t end = booking->end < window->end ? booking->end : window->end;
    for (start = start > tenancy->schedule->now ? start : tenancy->schedule->now; start < end;) {
        int64_t change = find_rest(tenancy, share, offer, start);
        if (tenancy->rest.count)
            try_hold(tenancy, offer ? window->inner : tenancy->schedule->timeline, tenancy->rest, start,
                     change < end ? change : end);
        start = change;
    }
}

/* ---- Bookings ---- */

static Shares shares_of(Tenancy *tenancy, const Booking *booking, HoldingList holdings)
{
    Shares shares = {0};
    EACH (holding, holdings) {
        uint32_t host = vertex_info(tenancy->schedule->cluster, holding->vertex).host;
        if (!shares.count || shares.items[shares.count - 1].host != host)
            PUSH(&tenancy->arena, shares, (Share){booking, holding, .host = host});
        shares.items[shares.count - 1].count++;
    }
    return shares;
}

static Shares enter(Tenancy *tenancy, const Booking *booking, HoldingList holdings)
{
    Shares shares = shares_of(tenancy, booking, holdings);
    EACH (share, shares) {
        Shares **others = &tenancy->by_host[share->host];
        *others = *others ? *others : NEW(&tenancy->arena, Shares);
        share->number = (*others)->count;
        PUSH(&tenancy->arena, **others, *share);
    }
    return shares;
}

static int compare_vertices(const void *left, const void *right)
{
    uint32_t a = ((const jslm_holding *)left)->vertex, b = ((const jslm_holding *)right)->vertex;
    return (a > b) - (a < b);
}

static void enter_kept(Tenancy *tenancy, const Booking *booking)
{
    HoldingList holdings = {0};
    jslm_grant grant;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(booking->allocation, &cursor, &grant);) {
        jslm_vertex_info info = vertex_info(tenancy->schedule->cluster, grant.vertex);
        if (!grant.slot && info.host != JSLM_NONE && (info.pool || grant.exclusive))
            PUSH(&tenancy->arena, holdings,
                 (jslm_holding){grant.vertex, .amount = info.pool ? grant.amount : 0});
    }
    if (holdings.count)
        qsort(holdings.items, holdings.count, sizeof *holdings.items, compare_vertices);
    Shares shares = enter(tenancy, booking, holdings);
    if (booking->is_reservation)
        PUSH(&tenancy->arena, tenancy->reserved, shares);
}

/* A reservation of some cores keeps no memory and no GPUs from others, but its jobs may have them. */
static HoldingList offered_by(Tenancy *tenancy, const Holder *reservation)
{
    const jslm_cluster *cluster = tenancy->schedule->cluster;
    HoldingList offered = {0};
    Shares shares = shares_of(tenancy, NULL, reservation->holdings);
    EACH (share, shares) {
        for (uint32_t i = 0; i < share->count; i++)
            PUSH(&tenancy->arena, offered, share->holdings[i]);
        uint32_t end = share->holdings->vertex == share->host ? 0 : vertex_info(cluster, share->host).end;
        for (uint32_t vertex = share->host + 1; vertex < end; vertex++) {
            const char *type = vertex_info(cluster, vertex).type;
            if (same_text(type, "memory") || same_text(type, "gpu"))
                PUSH(&tenancy->arena, offered, (jslm_holding){.vertex = vertex});
        }
    }
    return offered;
}

/* NULL if it counts for nothing: it has ended, has no hosts, or is a reservation that the state has too. */
static Booking *add_holder(Tenancy *tenancy, const Holder *holder)
{
    Schedule *schedule = tenancy->schedule;
    const Booking *namesake =
        holder->is_reservation ? schedule_find_reservation(schedule, holder->name) : NULL;
    int64_t start = holder->is_reservation || holder->start < schedule->now ? holder->start : schedule->now;
    if (holder->end <= schedule->now || holder->end <= start || !holder->holdings.count ||
        (namesake && namesake->end > schedule->now))
        return NULL;
    HoldingList offered = holder->is_reservation ? offered_by(tenancy, holder) : holder->holdings;
    Booking like = {.name = holder->name,
                    .start = start,
                    .end = holder->end,
                    .is_reservation = holder->is_reservation,
                    .is_unknown = holder->is_unknown,
                    .user = holder->user,
                    .users = names_of(holder->users),
                    .groups = names_of(holder->groups)};
    Booking *booking = NULL;
    must_have_memory(schedule_add_live(schedule, &like, offered.items, offered.count, &booking) !=
                     JSLM_NO_MEMORY);
    if (!booking)
        return NULL;
    Shares shares = enter(tenancy, booking, holder->holdings);
    if (!try_hold(tenancy, schedule->timeline, holder->holdings, start, holder->end))
        EACH (share, shares)
            hold_rest(tenancy, share, NULL);
    if (holder->is_reservation)
        PUSH(&tenancy->arena, tenancy->reserved, shares_of(tenancy, booking, offered));
    return booking;
}

/* A job that runs on a reservation's hosts is in the way of the jobs there, whether it is one of them or not.
 */
static void hold_in_reservation(Tenancy *tenancy, const Share *offer)
{
    EACH (share, *tenancy->by_host[offer->host])
        if ((share->booking->is_live || offer->booking->is_live) &&
            takes_from(share->booking, offer->booking))
            hold_rest(tenancy, share, offer);
}

/* Reservations first; then the last to end, so that a job seldom has to be cut in time. */
static int compare_holders(const void *left, const void *right)
{
    const Holder *a = *(const Holder *const *)left, *b = *(const Holder *const *)right;
    if (a->is_reservation != b->is_reservation)
        return a->is_reservation ? -1 : 1;
    return a->end != b->end ? (a->end < b->end) - (a->end > b->end) : (a > b) - (a < b);
}

void scheduler_add_holders(Scheduler *scheduler, const Holders *holders)
{
    if (!holders->count)
        return;
    Schedule *schedule = scheduler->schedule;
    Tenancy tenancy = {.schedule = schedule};
    tenancy.by_host =
        arena_alloc(&tenancy.arena, jslm_cluster_vertex_count(schedule->cluster) * sizeof(Shares *));
    EACH (booking, schedule->bookings)
        if ((*booking)->allocation && (*booking)->end > schedule->now)
            enter_kept(&tenancy, *booking);
    const Holder **in_order = arena_alloc(&tenancy.arena, holders->count * sizeof(Holder *));
    for (uint32_t i = 0; i < holders->count; i++)
        in_order[i] = &holders->items[i];
    qsort(in_order, holders->count, sizeof(Holder *), compare_holders);
    for (uint32_t i = 0; i < holders->count; i++) {
        const Booking *booking = add_holder(&tenancy, in_order[i]);
        if (booking && !booking->is_reservation && scheduler->options.follows_jobs)
            map_put(scheduler->arena, &scheduler->jobs, booking->name, booking);
    }
    EACH (offers, tenancy.reserved)
        EACH (offer, *offers)
            hold_in_reservation(&tenancy, offer);
    arena_free(&tenancy.arena);
}
