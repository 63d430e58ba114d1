/*
 * What a job got, in one block that can be copied as it is: this header, a Granted for each request, the
 * Picks sorted by request and unit, and the labels.
 *
 * No tree is stored. All that a request got, under all its parents, is numbered in units: vertices, slots, or
 * a pool's units. If it gets `each` under a parent, the parent's unit U holds its units U * each up to (U +
 * 1) * each. So a thousand slots on one host are one Pick, and their cores a few more.
 */
#ifndef JSLM_MATCH_STATE_ALLOCATION_H
#define JSLM_MATCH_STATE_ALLOCATION_H

#include "runtime/cluster/cluster.h"

/* Units first..first+count-1 of a request: a run of vertices, an amount of one pool, or slots on one anchor.
 * An edge has one for each unit; with a count of 0, another pick holds that vertex for it.
 */
typedef struct {
    uint32_t request, vertex;
    uint64_t first, count;
} Pick;

/* These numbers are in the encoded form: add at the end. */
typedef enum {
    HOLD_NOTHING, /* a choice or a root, which callers do not see */
    HOLD_SLOT,
    HOLD_SHARED,
    HOLD_EXCLUSIVE,
    HOLD_AMOUNT,
} Hold;

typedef struct {
    uint64_t each;           /* units under each parent; 0 for an alternative that was not chosen */
    uint64_t count, minimum; /* in the request's own unit */
    uint32_t parent, first_child, next_sibling;
    uint32_t first_pick, pick_count;
    uint32_t label, depth;
    uint32_t subsystem; /* of its links, among the labels */
    Hold hold;
    bool flow;    /* its picks are debits, which have no units */
    bool ranged;  /* its count was not exact */
    bool covered; /* it lies in an exclusive vertex, which holds it already */
} Granted;

struct jslm_allocation {
    const jslm_cluster *cluster;
    size_t size;
    uint64_t slot_count;
    uint32_t request_count; /* the last two are the roots: the job, and what is per node */
    uint32_t pick_count;
    Granted requests[];
};

static inline const Pick *allocation_picks(const jslm_allocation *allocation)
{
    return (const Pick *)(allocation->requests + allocation->request_count);
}

static inline const char *labels_of(const jslm_allocation *allocation)
{
    return (const char *)(allocation_picks(allocation) + allocation->pick_count);
}

static inline size_t labels_size(const jslm_allocation *allocation)
{
    return allocation->size - (size_t)(labels_of(allocation) - (const char *)allocation);
}

/* The job's own picks are its links: `vertex` is the supplier, and `first` is this key. */
static inline uint64_t link_key(uint32_t request, uint32_t supplied)
{
    return (uint64_t)request << 32 | supplied;
}

static inline uint32_t link_request(const Pick *link)
{
    return (uint32_t)(link->first >> 32);
}

static inline bool is_link(const jslm_allocation *allocation, const Pick *pick)
{
    return pick->request == allocation->request_count - 2;
}

static inline bool comes_in_runs(const Granted *request)
{
    return request->hold == HOLD_SHARED || request->hold == HOLD_EXCLUSIVE;
}

/* The pick that has a unit of a request. */
const Pick *jslm_find_pick(const jslm_allocation *allocation, const Granted *request, uint64_t unit);

/* Judges one whose indexes are all in range, and fills in its requests' `parent` and `depth`. */
jslm_status jslm_check_allocation(jslm_allocation *allocation, jslm_error *error);

/* Whether a request's picks change the state. */
static inline bool holds_resources(const Granted *request)
{
    return request->hold >= HOLD_SHARED && !request->covered;
}

#endif
