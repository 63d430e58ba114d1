/*
 * What some claims leave of an Availability, for a window of time that moves forward: claims come in at one
 * end and go out at the other, each at the cost of its own size.
 *
 * A position counts the claims on it, and is free at 0. A pool has a level, which follows the claims through
 * time, and remembers the peaks that the window has not yet passed: what is left of it is what its highest
 * peak leaves.
 *
 * Only the types that a search will read need be kept right; the others may look as they do in the base.
 */
#ifndef JSLM_TIME_OVERLAY_H
#define JSLM_TIME_OVERLAY_H

#include "runtime/match/state/state.h"
#include "runtime/time/claim.h"

enum { MOST_PLANES = 32, MOST_SPANS = 8 };

/* A count for each position. Plane K has bit K of them all, so that 64 are counted up or down at once. */
typedef struct {
    uint64_t *planes[MOST_PLANES];
    uint32_t height; /* the planes from this one on are 0 */
    uint32_t allocated;
} Counters;

typedef struct Level Level;

typedef struct {
    jslm_state state; /* as much of one as the search, policies and reasons read: it has no `uses` */
    const Availability *base;
    uint64_t types;          /* the type_bits of those that are kept right ... */
    Range spans[MOST_SPANS]; /* ... and their positions */
    uint32_t span_count;
    uint64_t spanned;         /* those, and the types in the gaps that a span takes in */
    Counters closed, touched; /* a pool with nothing left counts as closed once more */
    Level *levels;            /* by position */
    jslm_buffer peaks;
    uint64_t *changed; /* a bit for each block of positions that may differ from the base */
    bool gained;       /* set whenever something comes free */
    bool failed;       /* for lack of memory, so that it is wrong until it is reset */
} Overlay;

/* Makes it equal to a base. It starts from {0}. False when out of memory. */
bool jslm_overlay_reset(Overlay *overlay, const jslm_cluster *cluster, const Availability *base,
                        uint64_t types);
void jslm_overlay_free(Overlay *overlay);

/* A claim comes in, and raises the levels. */
void jslm_overlay_enter(Overlay *overlay, const Claim *claim);
/* It ends, which lowers them; but the window holds it still. Claims enter and end in order of time. */
void jslm_overlay_end(Overlay *overlay, const Claim *claim, int64_t time);
/* The window's start has passed its end, and is at `time`. */
void jslm_overlay_leave(Overlay *overlay, const Claim *claim, int64_t time);

/* Out of that order: adds or takes back a claim that has no draws, or holds from the window's start on and
 * has not ended. */
void jslm_overlay_amend(Overlay *overlay, const Claim *claim, bool adding, int64_t time);
/* Whether a claim draws on a pool that is kept right. */
bool jslm_overlay_sees_draws(const Overlay *overlay, const Claim *claim);

#endif
