/*
 * A second matcher, written to be plainly right rather than fast, and sharing nothing with the library.
 * oracle_rules.c says what a placement may do; oracle_search.c tries every one.
 */
#ifndef JSL_TESTS_ORACLE_H
#define JSL_TESTS_ORACLE_H

#include "tests/unit/match/oracle_model.h"

/* What one job holds, or several. */
typedef struct {
    VertexSet used;  /* in any way */
    VertexSet owned; /* exclusive vertices and all beneath them */
    int drawn[MODEL_VERTICES];
} Usage;

typedef struct {
    const ModelCluster *cluster;
    const ModelJob *job;
    Usage others;
    VertexSet down; /* as marked; what lies beneath is down too */
} Situation;

/* The count of each request under each of its parents; for a choice, the request that it stands for. */
typedef struct {
    uint64_t of[MODEL_REQUESTS];
} Counts;

/* One vertex or slot that a request got. */
typedef struct {
    int request; /* ABSENT for the job itself, which is pick 0 */
    int parent;  /* the pick it belongs to */
    int vertex;  /* a slot's is the one it lies under */
    int amount;  /* GiB from a pool */
} Pick;

enum { MOST_PICKS = 512 };

/* Parents come first. */
typedef struct {
    Pick picks[MOST_PICKS];
    int count;
} Placement;

#define EMPTY_PLACEMENT ((Placement){.picks = {{.request = ABSENT, .parent = ABSENT}}, .count = 1})

/* ---- The rules ---- */

uint64_t oracle_least_count(const jslm_count *count);
/* The next count allowed after `value`, or 0. */
uint64_t oracle_next_count(const jslm_count *count, uint64_t value);
/* An amount in the request's unit as whole GiB. */
int oracle_amount(const ModelRequest *request, uint64_t count);
bool oracle_is_exclusive(const ModelJob *job, int request);
bool oracle_draws_from_pool(const ModelRequest *request);

/* The vertices that a slot may lie under, if its parent is at `within`. */
VertexSet oracle_slot_homes(const Situation *situation, const Counts *counts, int slot, int within);
/* The vertices beneath `within` that a request may take for pick `parent`, beside the picks so far. */
VertexSet oracle_candidates(const Situation *situation, const Placement *placement, int request, int parent,
                            int within);
/* The nodes that a `per node` request is asked of. */
VertexSet oracle_nodes_landed_on(const Situation *situation, const Placement *placement);
void oracle_add_usage(Usage *usage, const Usage *more);

/* ---- The search ---- */

/* Fills in `counts` when allocated. JSLM_UNDECIDED if there are too many placements to try. */
jslm_verdict oracle_match(const Situation *situation, Counts *counts);

#endif
