/* What an allocation keeps from others, in the form that is quickest to lay over a cluster. */
#ifndef JSLM_TIME_CLAIM_H
#define JSLM_TIME_CLAIM_H

#include "runtime/match/state/allocation.h"

typedef struct {
    uint32_t position;
    uint64_t amount;
} Draw;

/* Each list ascends, without overlaps; all lie in one block. */
typedef struct {
    Draw *draws;
    Range *owned;   /* exclusive vertices and all in them */
    Range *touched; /* shared, drawn from, or above something used */
    uint32_t draw_count, owned_count, touched_count;
    uint64_t types; /* the type_bit of each type picked: where these are free, the rest is too */
} Claim;

/*
 * Unless `in_full`, it leaves out what an overlay has no need of: that pools are touched, and flows drawn
 * from a vertex that the allocation owns, which stand in no one's way.
 */
bool jslm_make_claim(Claim *claim, const jslm_allocation *allocation, bool in_full);
void jslm_free_claim(Claim *claim);
bool jslm_same_claim(const Claim *a, const Claim *b);
bool jslm_claim_owns(const Claim *claim, uint32_t position);
/* `vectors` is as in util/wide.h. */
bool jslm_claim_fits(const Claim *claim, const jslm_cluster *cluster, const Availability *available,
                     bool vectors);

#endif
