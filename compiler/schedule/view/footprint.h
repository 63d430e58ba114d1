/* Which hosts an allocation holds, and how much of each: what the views draw and what accounting charges. */
#ifndef JSL_SCHEDULE_VIEW_FOOTPRINT_H
#define JSL_SCHEDULE_VIEW_FOOTPRINT_H

#include "compiler/schedule/view/host_index.h"

typedef enum {
    HOLD_OWN,
    HOLD_DRAWN,  /* from a pool */
    HOLD_SHARED, /* others may hold the very same */
} Hold;

/* The same part of each of some neighbouring hosts. One of which nothing else is held is a shared KIND_HOST.
 */
typedef struct {
    uint32_t first_host, host_count, kind;
    Hold hold;
    uint64_t offset, amount;
} Take;

/* The same share of each of some neighbouring hosts: by cores, or else by GPUs, or else the largest. */
typedef struct {
    uint32_t first_host, host_count;
    double share;
    bool may_overlap; /* it is not of cores, or they are shared, so the host's shares may add up to over 1 */
} Patch;

typedef struct {
    VECTOR(Take) takes;    /* by first host */
    VECTOR(Patch) patches; /* by host */
    double nodes;          /* the sum of its shares */
    uint64_t *amounts;     /* by kind; NULL if it has no hosts */
    uint32_t host_count;
    const char *hostlist; /* "" if it has no hosts */
} Footprint;

Footprint footprint_of(Arena *arena, const HostIndex *index, const jslm_allocation *allocation);

#endif
