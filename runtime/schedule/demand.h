/* How much a job asks of what a queue limits. */
#ifndef JSL_RUNTIME_SCHEDULE_DEMAND_H
#define JSL_RUNTIME_SCHEDULE_DEMAND_H

#include "jslmatch.h"

typedef enum {
    MEASURE_NODES, /* those that it names */
    MEASURE_CORES, /* a slot that names none has one, or one for each of its nodes */
    MEASURE_GPUS,
    MEASURE_MEMORY,      /* in bytes */
    MEASURE_LOOSE_SLOTS, /* that neither lie in a node nor hold one, and so may spread over any number */
    MEASURE_WHOLE_NODES,
    MEASURE_NODE_CORES, /* this and the next are of its largest node, or loose slot */
    MEASURE_NODE_MEMORY,
    MEASURE_COUNT
} Measure;

typedef struct {
    uint64_t of[MEASURE_COUNT];
} Demand;

typedef enum { AT_LEAST, AT_MOST } Extreme;

/*
 * The job is one from jslm_plan_decode. Its ranges and choices are taken at one extreme before `turn`, and at
 * the other from there on. With no `turn` all are taken at the first.
 */
Demand demand_of(const jslm_job *job, Extreme first, const jslm_request *turn);
/* The request that does most for a measure, to blame it on. */
const jslm_request *demand_source(const jslm_job *job, Measure measure);

uint64_t count_at(jslm_count count, Extreme extreme);

#endif
