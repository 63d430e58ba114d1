/*
 * What is in use and what is down. The truth is a Use for each vertex and the amounts drawn; the bit sets
 * that a search reads follow from those. Taking clears bits a range at a time, and giving back works them out
 * again, so the order of releases never matters.
 */
#ifndef JSLM_MATCH_STATE_H
#define JSLM_MATCH_STATE_H

#include "runtime/match/state/allocation.h"

typedef struct {
    uint32_t
        beneath; /* its children that are down or have a `beneath` of their own, and picks of its children */
    unsigned sharers : 30, exclusive : 1, down : 1;
} Use;

struct jslm_state {
    const jslm_cluster *cluster;
    Use *uses;
    Availability now;
    Availability up; /* as it would be with no jobs */
    uint32_t down_count;
    const void *watcher; /* a policy that relies on nothing coming free; NULL once something may have */
};

static inline bool state_is_pristine(const jslm_state *state)
{
    return state->uses[ROOT].beneath == 0;
}

/* Takes an allocation that a search has just found in this state. */
void jslm_commit(jslm_state *state, const jslm_allocation *allocation);

#endif
