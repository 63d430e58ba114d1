/* Which hosts an allocation holds, and how much of each: what the views draw and what accounting charges. */
#ifndef JSL_SCHEDULE_FOOTPRINT_H
#define JSL_SCHEDULE_FOOTPRINT_H

#include "compiler/base/text.h"
#include "jslmatch.h"

typedef struct {
    const char *name;
    uint64_t cores, gpus;
    bool down;
} Host;

/* A cluster's hosts. Everything here numbers them by their place in order of rank. */
typedef struct {
    const jslm_cluster *cluster;
    VECTOR(Host) hosts;
    struct Place *places; /* by vertex */
} HostIndex;

/* The same stretch of each of some neighbouring hosts. A host reaches from 0 to 1, its cores in order. */
typedef struct {
    uint32_t first_host, host_count;
    double offset, share; /* the share is 0 if it holds only what is not a core */
} Patch;

typedef struct {
    VECTOR(Patch) patches; /* by host */
    double nodes;          /* the sum of its shares */
    uint64_t cores, gpus;
    uint32_t host_count;
    const char *hostlist; /* "" if it has no hosts */
} Footprint;

HostIndex host_index_of(Arena *arena, const jslm_cluster *cluster);
Footprint footprint_of(Arena *arena, const HostIndex *index, const jslm_allocation *allocation);
bool footprints_share_a_host(const Footprint *a, const Footprint *b);

#endif
