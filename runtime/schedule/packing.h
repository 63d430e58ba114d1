/* Keeping a job whose slots may spread to the number of nodes that its queue allows. */
#ifndef JSL_RUNTIME_SCHEDULE_PACKING_H
#define JSL_RUNTIME_SCHEDULE_PACKING_H

#include "jslmatch.h"

typedef struct {
    uint64_t most_hosts;          /* 0 if it needs no packing */
    uint64_t cores, gpus, memory; /* what it asks in all; the last in the cluster's finest unit */
} Packing;

/* Has the workspace try the hosts with most room for the job first. `packing` must outlast its matches. */
jslm_status pack_in(jslm_workspace *workspace, const Packing *packing);
/* UINT64_MAX when out of memory. */
uint64_t allocation_host_count(const jslm_cluster *cluster, const jslm_allocation *allocation);

#endif
