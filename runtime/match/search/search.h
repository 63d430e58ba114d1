/*
 * The search. It only reads the state, as an Availability; what the job has picked so far lies over that in
 * the workspace, and is taken back to a Checkpoint when an attempt fails.
 *
 *   match.c     chooses alternatives and counts, so that the rest sees one plain tree of exact counts
 *   place.c     takes the first sites that fit. While no two requests compete this is complete, and linear.
 *   solve.c     sorts siblings into groups that compete; tries each in a few orders, and by counting
 *   split.c     decides what is left, by dealing the group out over disjoint subtrees
 *   sites.c     finds the next vertex that a request could use, and bounds how many there are
 *
 * Recursion follows the depth of the request and of the cluster, never a count.
 *
 * Completeness rests on solve.c and split.c alone, so a policy may change the order in which place.c visits
 * sites without changing a verdict. A plan with edges or flows has a search of its own, built on this one:
 * see links/links.h.
 *
 * A function that fails may leave picks behind: whoever carries on rolls them back.
 */
#ifndef JSLM_MATCH_SEARCH_H
#define JSLM_MATCH_SEARCH_H

#include "runtime/match/bind/binding.h"
#include "runtime/match/state/allocation.h"

/* A word of the workspace as it was before the search changed it. */
typedef struct {
    uint64_t *word;
    uint64_t old;
} Change;

/* Units first..first+count-1 of a request, still to be placed. */
typedef struct {
    uint32_t request;
    uint64_t first, count;
} Demand;

/* A workspace has room for links/ to note this much of each vertex, so that a match need not allocate. */
typedef struct Note Note;
enum { NOTE_SIZE = 128 };

typedef struct Policy Policy;

/* How the core reaches policy/, which only a program that sets a policy links. See policy/policy.h. */
typedef struct {
    void (*watch)(Policy *policy, jslm_state *state);
    bool (*reorders)(const Search *search, uint32_t request, uint32_t scope);
    uint64_t (*take)(Search *search, Demand demand, uint32_t scope);
    bool (*fill)(Search *search, Demand slots, uint32_t anchor);
    void (*sort)(Search *search, uint32_t request, uint32_t *first, size_t count, size_t stride);
    void (*free)(Policy *policy);
} PolicyFunctions;

struct jslm_workspace {
    const jslm_cluster *cluster;
    Policy *policy; /* NULL for lowest first */
    const PolicyFunctions *policy_functions;

    /* The job's picks so far. All zero between searches. */
    uint64_t *taken;   /* positions picked, drained, or in an exclusive pick */
    uint64_t *touched; /* those, and the ones above or partly drawn from, which cannot be had exclusively */
    uint64_t *drawn;   /* by position */
    uint64_t *entered; /* hosts that have given what is asked per node */
    jslm_buffer picks, trail;
    Note *notes;    /* by vertex; see links/links.h */
    uint64_t stamp; /* the latest in them */

    uint64_t *counts, *granted; /* by request: in the cluster's units, and in its own */
    char *scratch;              /* a stack for the search */
    size_t scratch_size;
    jslm_buffer allocation;
    const jslm_binding *doubted; /* of the latest refusal, if that left the idle cluster undecided */

    /* For writing R. */
    Bitset listed_hosts;  /* by rank order */
    uint32_t *latest_run; /* by rank order */
    jslm_buffer runs, entries, groups, names, properties, text;
};

/* What each host of a request must be supplied with, in a lane of state/rooms.h. */
typedef struct {
    uint32_t request, tie, lane;
    uint64_t amount;
} Supply;

struct Search {
    const jslm_cluster *cluster;
    const jslm_binding *binding;
    const Request *requests;
    const Availability *available;
    const Bitset *hosts;                   /* that may be used; NULL for all */
    const Policy *policy;                  /* NULL until the verdict is in; see policy/policy.h */
    const Supply *supplies, *supplies_end; /* only a search with links has any */
    jslm_workspace *workspace;
    uint64_t *counts;
    uint64_t steps, budget;
    uint64_t hosts_entered;
    size_t scratch_used;
    unsigned split_depth;
    bool per_node; /* something is asked of each host */
    bool stopped;  /* the budget or memory ran out, so a failure proves nothing */
    bool out_of_memory;
};

typedef struct {
    size_t picks, trail;
    uint64_t hosts_entered;
} Checkpoint;

static inline uint32_t first_child(const Search *search, uint32_t parent)
{
    return first_wanted_child(search->requests, search->counts, parent);
}

static inline uint32_t next_sibling(const Search *search, uint32_t child)
{
    return next_wanted_sibling(search->requests, search->counts, child);
}

/* What the units of `parent` need of one of its children. */
static inline Demand child_demand(const Search *search, Demand parent, uint32_t child)
{
    return (Demand){child, parent.first * search->counts[child], times(parent.count, search->counts[child])};
}

/* The first `count` units of a demand, which keeps the rest. */
static inline Demand split_off(Demand *demand, uint64_t count)
{
    Demand part = {demand->request, demand->first, count};
    demand->first += count;
    demand->count -= count;
    return part;
}

static inline bool in_host(const Search *search, uint32_t vertex)
{
    return search->cluster->vertices[vertex].host != JSLM_NONE;
}

static inline Anchoring anchoring_of(const Search *search, uint32_t slot)
{
    Anchoring anchoring = search->requests[slot].anchoring;
    return anchoring == ANCHOR_VARIES ? jslm_anchoring(search->binding, search->counts, slot) : anchoring;
}

/* Whether a request is a slot that lies under `scope` itself, not under something beneath it. */
static inline bool is_anchored_at(const Search *search, uint32_t request, uint32_t scope)
{
    const Request *slot = &search->requests[request];
    if (slot->kind == JSLM_RESOURCE)
        return false;
    Anchoring anchoring = anchoring_of(search, request);
    if (anchoring != ANCHOR_LOWEST)
        return anchoring == ANCHOR_PARENT || in_host(search, scope);
    if (slot->anchor_shapes)
        return has_bit(slot->anchor_shapes, search->cluster->vertices[scope].shape);
    return jslm_is_lowest(search->binding, search->counts, request, shape_of(search->cluster, scope));
}

/* Counts one step of backtracking; false once the search must stop. */
static inline bool spend_step(Search *search)
{
    search->stopped |= search->steps == search->budget;
    search->steps += !search->stopped;
    return !search->stopped;
}

/* ---- workspace.c ---- */

static inline Checkpoint checkpoint(const Search *search)
{
    return (Checkpoint){search->workspace->picks.length, search->workspace->trail.length,
                        search->hosts_entered};
}

void jslm_roll_back(Search *search, Checkpoint to);
/* Sets a word until the search rolls back. */
void jslm_change(Search *search, uint64_t *word, uint64_t value);
/* Keeps the job's other requests from a vertex, but not from what it holds, ahead of its pick. */
void jslm_reserve(Search *search, uint32_t vertex);
/* Records that `units` lie at `vertex`. An exclusive pick comes after the picks inside it. */
void jslm_pick(Search *search, Demand units, uint32_t vertex);
/* If `vertex` is a host that has not yet given what is asked per node, marks it and gives that demand. */
bool jslm_enter_host(Search *search, uint32_t vertex, Demand *per_node);
/* Uninitialised, until `scratch_used` is set back. NULL, with the search stopped, if there is no room. */
void *jslm_scratch(Search *search, size_t count, size_t size);

/* ---- sites.c. A site is a vertex that a resource could pick, or an anchor for a slot. ---- */

/* The first site strictly beneath `scope` and at or after `from`, or JSLM_NONE. */
uint32_t jslm_next_site(const Search *search, uint32_t request, uint32_t scope, uint32_t from);
/* The vertex at the first of these positions that a resource could pick, the constraint aside; or JSLM_NONE.
 */
uint32_t jslm_next_candidate(const Search *search, uint32_t request, Range range);
/* After a site has failed: the first vertex from which looking on is of any use. */
uint32_t jslm_skip_hopeless(const Search *search, uint32_t request, uint32_t scope, uint32_t site);
/* The first host from this one on that may have room for a unit, and for what is asked per node; or
 * JSLM_NONE. */
uint32_t jslm_skip_full_hosts(const Search *search, uint32_t request, uint32_t host, bool with_per_node);
/* How many units, up to `limit`, a request without children gets from a site and the run that it starts. */
uint64_t jslm_units_at(const Search *search, uint32_t request, uint32_t site, uint64_t limit);
/* Picks all the units of an innermost resource, from the first sites beneath a `scope` in a host. */
bool jslm_take_innermost(Search *search, Demand demand, uint32_t scope);
/* Likewise for a resource that has children, and whose type does not nest. */
bool jslm_take_holders(Search *search, Demand demand, uint32_t scope);
/* Where to look on after a site has given `units`. */
uint32_t jslm_after_site(const Search *search, uint32_t request, uint32_t site, uint64_t units);
/* Whether the bit sets alone show that so many do not fit beneath `scope`. */
bool jslm_is_too_many(const Search *search, Demand demand, uint32_t scope);
/* How many units fit beneath `scope`, up to `limit`. Exact unless requests compete; never too few. */
uint64_t jslm_capacity(const Search *search, uint32_t request, uint32_t scope, uint64_t limit);
/* Likewise, how many times the request's children fit. */
uint64_t jslm_capacity_for_children(const Search *search, uint32_t request, uint32_t scope, uint64_t limit);
/* How much of a type beneath `scope` is open. */
uint64_t jslm_open_amount(const Search *search, uint32_t type, uint32_t scope);

/* ---- place.c, solve.c and split.c ---- */

/* Places one demand beneath `scope`, as if nothing competed with it. */
bool jslm_place(Search *search, Demand demand, uint32_t scope);
/* Puts as many of the slots on one socket, or a part of one, as it readily takes, and removes those. */
void jslm_take_from_socket(Search *search, Demand *slots, uint32_t socket, uint32_t anchor);
/* Takes as many units as a site or its host gives, once that has given what is asked per node. */
uint64_t jslm_take_from_host(Search *search, Demand demand, uint32_t host, uint32_t site);
/* Places the children of these units beneath `scope`, if they fit in any way at all. */
bool jslm_fill(Search *search, Demand parent, uint32_t scope);
/*
 * Likewise for any demands, which it may reorder. The array must lie on top of the scratch stack when
 * jslm_push_children adds to it; that returns how many it added.
 */
bool jslm_solve(Search *search, Demand *demands, size_t count, uint32_t scope);
size_t jslm_push_children(Search *search, Demand parent);
size_t jslm_push_demand(Search *search, Demand demand);
/* Likewise, for demands among which no slot is anchored at `scope`. */
bool jslm_split(Search *search, Demand *demands, size_t count, uint32_t scope);

/* ---- match.c and result.c ---- */

/*
 * The steps for telling `busy` from `never`, once a job has been refused in `spent`. It cannot start either
 * way, so a quick refusal is not held up for the whole budget.
 */
static inline uint64_t idle_budget(uint64_t budget, uint64_t spent)
{
    enum { LEAST = 1 << 14, SHARE = 16 };
    return smaller(budget, plus(LEAST + budget / SHARE, times(spent, 2)));
}

/* Of a job that is ruled out for now, given how it did on the idle cluster. */
static inline jslm_verdict verdict_when_idle(jslm_workspace *workspace, const jslm_binding *binding,
                                             Outcome outcome)
{
    workspace->doubted = outcome == UNKNOWN ? binding : NULL;
    return outcome == DOES_NOT_FIT ? JSLM_NEVER : JSLM_BUSY;
}

jslm_status jslm_check_same_cluster(const jslm_state *state, const jslm_binding *binding,
                                    const jslm_workspace *workspace, jslm_error *error);
Search jslm_begin_search(const jslm_binding *binding, jslm_workspace *workspace, uint64_t budget);
/* Tries the counts as they stand, and leaves the workspace clear. */
Outcome jslm_attempt(Search *search, bool keep);
/* Tries each choice of alternatives in turn, and leaves the counts of the one that fits. */
Outcome jslm_try_alternatives(Search *search, const Availability *available, bool keep);
/* Likewise; then grows the ranges, follows the policy and keeps the allocation. */
Outcome jslm_place_job(Search *search, const Availability *available);
/* Sets the counts back to the least and the first alternatives. */
void jslm_reset_counts(Search *search);
Hold jslm_hold_of(const jslm_binding *binding, uint32_t index);
/* Turns the picks into the workspace's allocation. */
void jslm_keep_allocation(Search *search);

#endif
