/*
 * One job may have all of a host's cores while another has all of its GPUs, and each has a share of 1. So
 * that no node counts twice, shares that add up to more than their host, or than their reservation's share of
 * it, shrink in proportion for as long as they do.
 */
#ifndef JSL_SCHEDULE_VIEW_OVERLAP_H
#define JSL_SCHEDULE_VIEW_OVERLAP_H

#include "compiler/schedule/view/survey.h"

/* For a time, by how many nodes the shares overstate what jobs use, and what is reserved but unused. */
typedef struct {
    int64_t start, end;
    double used, idle;
} Excess;

typedef struct {
    double *node_seconds; /* by entry: how much its shares shrink. 0 for one that has no end */
    VECTOR(Excess) excesses;
} Overlap;

Overlap overlap_of(Survey *survey);

#endif
