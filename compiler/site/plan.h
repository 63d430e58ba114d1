/* The plan of jsl's own scheduler in a Flux instance: what runs, what it will start and when, and its
 * reservations. */
#ifndef JSL_SITE_PLAN_H
#define JSL_SITE_PLAN_H

#include "compiler/base/text.h"

typedef struct {
    const char *name; /* a job's id */
    bool is_reservation, is_running;
    const jslm_allocation
        *allocation;    /* NULL for a job with no place yet, or a reservation that is damaged */
    int64_t start, end; /* the end may be JSLM_FOREVER */
    Strings users, groups;
    const char *title, *user, *bank, *within, *reason; /* each may be NULL */
} PlanEntry;

typedef struct {
    bool is_known;             /* other schedulers tell only what runs */
    VECTOR(PlanEntry) entries; /* reservations first */
} LivePlan;

#endif
