/*
 * A second matcher, written to be plainly right rather than fast, and sharing nothing with the library.
 * rules.c and links.c say what a placement may do; search.c tries every one.
 */
#ifndef JSL_TESTS_MATCH_ORACLE_H
#define JSL_TESTS_MATCH_ORACLE_H

#include "tests/unit/runtime/match/oracle/model.h"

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

/* One vertex, slot or link that a request got. Flows have no picks: they follow from the others. */
typedef struct {
    int request; /* ABSENT for the job itself, which is pick 0 */
    int parent;  /* the pick it belongs to */
    int vertex;  /* a slot's is the one it lies under, a link's its target */
    int amount;  /* GiB from a pool */
    int source;  /* the vertex that a link leaves from */
} Pick;

typedef struct {
    int of[SUBSYSTEM_COUNT][MODEL_VERTICES];
} Debits;

enum { MOST_PICKS = 512 };

/* Parents come first. */
typedef struct {
    Pick picks[MOST_PICKS];
    int count;
} Placement;

#define EMPTY_PLACEMENT ((Placement){.picks = {{.request = ABSENT, .parent = ABSENT}}, .count = 1})

/* ---- The rules ----------------------------------------------------------------------------------------- */

uint64_t oracle_least_count(const jslm_count *count);
/* The next count allowed after `value`, or 0. */
uint64_t oracle_next_count(const jslm_count *count, uint64_t value);
/* An amount in the request's unit as whole GiB. */
int oracle_amount(const ModelRequest *request, uint64_t count);
bool oracle_is_exclusive(const ModelJob *job, int request);
bool oracle_draws_from_pool(const ModelRequest *request);
bool oracle_is_flow(const ModelRequest *request);
bool oracle_passes_test(const ModelRequest *request, const ModelVertex *vertex);
/* Whether a pick is `ancestor` or a part of it. */
bool oracle_belongs_to(const Placement *placement, int pick, int ancestor);
/* What is down, forbidden to the job, or another's alone. */
VertexSet oracle_closed(const Situation *situation);

/* The vertices that a slot may lie under, if its parent is at `within`. */
VertexSet oracle_slot_homes(const Situation *situation, const Counts *counts, int slot, int within);
/* The vertices beneath `within` that a request may take for pick `parent`, beside the picks so far. */
VertexSet oracle_candidates(const Situation *situation, const Placement *placement, int request, int parent,
                            int within);
/* The nodes that a pick and its parts use. Those of pick 0 are what a `per node` request is asked of. */
VertexSet oracle_nodes_landed_on(const Situation *situation, const Placement *placement, int pick);
void oracle_add_usage(Usage *usage, const Usage *more);

/* ---- Links and flows ----------------------------------------------------------------------------------- */

/* The vertices that the links and flows written in a pick's block leave from. */
VertexSet oracle_sources(const Situation *situation, const Placement *placement, int pick);
/* What an edge in the block of pick `parent` may link `source` to. */
VertexSet oracle_targets(const Situation *situation, const Placement *placement, int request, int parent,
                         int source);
/* Adds what a whole placement's flows draw to `debits`, by owner. False if they cannot all be drawn. */
bool oracle_draw_flows(const Situation *situation, const Counts *counts, const Placement *placement,
                       Debits *debits);

/* ---- The search ---------------------------------------------------------------------------------------- */

/* Fills in `counts` when allocated. JSLM_UNDECIDED if there are too many placements to try. */
jslm_verdict oracle_match(const Situation *situation, Counts *counts);

#endif
