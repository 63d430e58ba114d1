/*
 * Policies. A match is decided lowest first whatever the policy; only then is the job placed once more, with
 * the same counts, visiting sites in the policy's order. If that runs out of budget the first placement
 * stands. So a policy cannot change a verdict, and the default pays for none of this.
 *
 * A policy gives each vertex a cost, and the cheapest goes first. From above the hosts it chooses among whole
 * hosts, and then among the sites in the one it has chosen.
 *
 *   policy.c             sets one up, and works out costs
 *   attribute.c          ranks the vertices by an attribute
 *   queue.c              hands out sites in order of cost, without looking at every host
 *   place.c              places in that order; the core calls it through PolicyFunctions
 */
#ifndef JSLM_POLICY_H
#define JSLM_POLICY_H

#include "runtime/match/search/search.h"

typedef struct {
    double cost;
    uint32_t vertex; /* the site, or the host it lies in */
    uint32_t site;   /* the first at or in `vertex` */
} Ranked;

/* A few neighbouring hosts, which a queue looks at or passes over together. */
typedef struct {
    Ranked best;     /* none of them goes before this while it is idle */
    Range vertices;  /* from the first host to the end of the last */
    Range positions; /* of the hosts */
} Batch;

/* How many of the best batches are known to have none of a type left. */
typedef struct {
    uint32_t to_share, to_own;
} Spent;

struct Policy {
    jslm_policy_kind kind;
    jslm_score_function *score;
    void *context;
    uint32_t *ranks;      /* by vertex, for an attribute */
    bool varies_in_hosts; /* something inside a host has that attribute */
    Batch *batches;       /* best first; none for a scoring function, whose costs cannot be foreseen */
    uint32_t batch_count;
    Spent *spent; /* by type, so that filling a cluster does not pass the same full hosts each time */
    const jslm_state *state; /* in which that was found */
};

static inline bool goes_before(Ranked a, Ranked b)
{
    return a.cost < b.cost || (a.cost == b.cost && a.vertex < b.vertex);
}

/* ---- policy.c and attribute.c ---- */

/* Before a match: forgets which hosts were used up, unless that still holds in this state. */
void jslm_policy_watch(Policy *policy, jslm_state *state);
double jslm_cost(const Search *search, uint32_t request, uint32_t vertex);
/* Whether the policy could visit a request's sites beneath `scope` in any other order than lowest first. */
bool jslm_policy_reorders(const Search *search, uint32_t request, uint32_t scope);
/*
 * The next type of vertex beneath `anchor` that each of these units should be kept inside, the smallest
 * first. Start with an `after` of JSLM_NONE, which is also the end.
 */
uint32_t jslm_next_domain_type(const Search *search, Demand units, uint32_t anchor, uint32_t after);
jslm_status jslm_rank_by_attribute(Policy *policy, const jslm_cluster *cluster, const jslm_policy *wanted,
                                   jslm_error *error);

/* ---- queue.c. A queue lies on the scratch stack, and is empty if that has no room. ---- */

typedef struct {
    Search *search;
    uint32_t request, scope;
    Ranked *heap;
    size_t count;
    const Batch *batch, *batches_end; /* still to be looked at */
} Queue;

/* Of a request's sites beneath `scope`. */
Queue jslm_queue_sites(Search *search, uint32_t request, uint32_t scope);
/* Of the vertices of a type beneath `anchor`. */
Queue jslm_queue_domains(Search *search, uint32_t request, uint32_t anchor, uint32_t type);
/* Of up to `room` vertices that the caller adds. */
Queue jslm_queue_open(Search *search, uint32_t request, size_t room);
void jslm_queue_add(Queue *queue, uint32_t vertex, uint32_t site);
/* Takes out the cheapest; false if there is none, or the search has stopped. */
bool jslm_queue_next(Queue *queue, Ranked *next);

/* ---- place.c ---- */

/* Takes as many units as the sites beneath `scope` give, and returns how many. */
uint64_t jslm_take_by_policy(Search *search, Demand demand, uint32_t scope);
/* Keeps each slot in one domain while there is room, and lets the rest straddle; or changes nothing. */
bool jslm_fill_by_domains(Search *search, Demand slots, uint32_t anchor);
/* Sorts vertices that lie `stride` words apart, unless the search stops. */
void jslm_sort_by_policy(Search *search, uint32_t request, uint32_t *first, size_t count, size_t stride);

#endif
