/*
 * A timeline holds a thing once, and a real cluster may give it out twice: to a reservation and the jobs in
 * it, or to jobs that share cores. So each holds, host by host, only what the earlier ones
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

/* What is left to hold of a share, for a time. */
typedef struct {
    const Booking *booking;
    int64_t start, end;
    HoldingList holdings;
} Piece;

/* Of a vertex. They are asked for too often to look them up each time. */
typedef struct {
    uint32_t end, host;
    uint64_t size;
} Extent;

typedef struct {
    Schedule *schedule;
    Arena arena;
    Shares **by_host;        /* by vertex */
    Extent *extents;         /* likewise */
    VECTOR(Shares) reserved; /* the shares of each reservation */
    VECTOR(uint64_t) free;   /* of each vertex of one host that has no children */
    HoldingList rest;
    VECTOR(Piece) pieces; /* of one timeline */
} Tenancy;

/* ---- What is left of a host ---- */

static const Extent *extent_of(const Tenancy *tenancy, uint32_t vertex)
{
    Extent *extent = &tenancy->extents[vertex];
    if (!extent->end) {
        const char *unit;
        jslm_vertex_info info = vertex_info(tenancy->schedule->cluster, vertex);
        *extent =
            (Extent){info.end, info.host, jslm_cluster_amount(tenancy->schedule->cluster, vertex, &unit)};
    }
    return extent;
}

static void count_share(Tenancy *tenancy, const Share *share, bool is_offered)
{
    for (const jslm_holding *held = share->holdings; held < share->holdings + share->count; held++) {
        uint32_t end = extent_of(tenancy, held->vertex)->end;
        for (uint32_t vertex = held->vertex; vertex < end; vertex++) {
            uint64_t *left = &tenancy->free.items[vertex - share->host];
            uint64_t amount = held->amount ? held->amount : extent_of(tenancy, vertex)->size;
            *left = is_offered ? *left + amount : *left > amount ? *left - amount : 0;
        }
    }
}

/* Adds what is free of a holding to `rest`, and says whether that is all of it. */
static bool add_rest(Tenancy *tenancy, uint32_t host, jslm_holding wanted)
{
    uint32_t end = extent_of(tenancy, wanted.vertex)->end, before = tenancy->rest.count;
    uint64_t amount = wanted.amount ? wanted.amount : extent_of(tenancy, wanted.vertex)->size;
    uint64_t left = tenancy->free.items[wanted.vertex - host];
    bool is_whole = left >= amount;
    for (uint32_t child = wanted.vertex + 1; child < end; child = extent_of(tenancy, child)->end)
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
    uint32_t size = extent_of(tenancy, share->host)->end - share->host;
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
static void cut_share(Tenancy *tenancy, const Share *share, const Share *offer)
{
    const Booking *booking = share->booking, *window = offer ? offer->booking : booking;
    int64_t start = booking->start > window->start ? booking->start : window->start;
    int64_t end = booking->end < window->end ? booking->end : window->end;
    for (start = start > tenancy->schedule->now ? start : tenancy->schedule->now; start < end;) {
        int64_t change = find_rest(tenancy, share, offer, start);
        HoldingList rest = tenancy->rest;
        if (rest.count) {
            rest.items = arena_copy(&tenancy->arena, rest.items, rest.count * sizeof *rest.items);
            PUSH(&tenancy->arena, tenancy->pieces,
                 (Piece){booking, start, change < end ? change : end, rest});
        }
        start = change;
    }
}

static int compare_windows(const void *left, const void *right)
{
    const Piece *a = left, *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : (a->end < b->end) - (a->end > b->end);
}

/* In order of time, as a timeline is slow to go back. A refusal means that the state's bookings hold it. */
static void hold_pieces(Tenancy *tenancy, Booking *reservation)
{
    if (tenancy->pieces.count)
        qsort(tenancy->pieces.items, tenancy->pieces.count, sizeof(Piece), compare_windows);
    EACH (piece, tenancy->pieces) {
        jslm_allocation *allocation = NULL;
        jslm_status status = jslm_allocation_make(tenancy->schedule->cluster, piece->holdings.items,
                                                  piece->holdings.count, &allocation, NULL);
        if (status == JSLM_OK)
            status = schedule_hold_for(tenancy->schedule, reservation, piece->booking, allocation,
                                       piece->start, piece->end);
        must_have_memory(status != JSLM_NO_MEMORY);
        jslm_allocation_free(allocation);
    }
    tenancy->pieces.count = 0;
}

/* ---- Bookings ---- */

static Shares shares_of(Tenancy *tenancy, const Booking *booking, HoldingList holdings)
{
    Shares shares = {0};
    EACH (holding, holdings) {
        uint32_t host = extent_of(tenancy, holding->vertex)->host;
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
        uint32_t end = share->holdings->vertex == share->host ? 0 : extent_of(tenancy, share->host)->end;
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
    EACH (share, shares)
        cut_share(tenancy, share, NULL);
    if (holder->is_reservation)
        PUSH(&tenancy->arena, tenancy->reserved, shares_of(tenancy, booking, offered));
    return booking;
}

/* A job that runs on a reservation's hosts is in the way of the jobs there, whether it is one of them or not.
 */
static void cut_into_reservation(Tenancy *tenancy, const Share *offer)
{
    EACH (share, *tenancy->by_host[offer->host])
        if ((share->booking->is_live || offer->booking->is_live) &&
            takes_from(share->booking, offer->booking))
            cut_share(tenancy, share, offer);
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
    uint32_t vertex_count = jslm_cluster_vertex_count(schedule->cluster);
    tenancy.by_host = arena_alloc(&tenancy.arena, vertex_count * sizeof(Shares *));
    tenancy.extents = arena_alloc(&tenancy.arena, vertex_count * sizeof(Extent));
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
    hold_pieces(&tenancy, NULL);
    EACH (offers, tenancy.reserved) {
        EACH (offer, *offers)
            cut_into_reservation(&tenancy, offer);
        if (offers->count)
            hold_pieces(&tenancy, (Booking *)offers->items->booking);
    }
    arena_free(&tenancy.arena);
}
