/*
 * The search for a plan that reaches outside containment: by a `via`, a flow, or a request matched down
 * another subsystem. Such requests stand *apart*. With their counts at 0 the plan is *relaxed*: a plain one,
 * which the search of search/search.h bounds and places as ever. Search.counts are the relaxed ones here.
 *
 * A supply joins subtrees that containment keeps disjoint, so this search does not split. It goes depth
 * first, first fit, and backtracks. Counting refutes most of what cannot fit before that starts, like sites
 * are not tried twice, and whatever no link can affect is left to the plain search.
 *
 *   bind.c            finds what stands apart and what is settled, and gives the core its LinkFunctions
 *   supply.c          walks upstream, and draws flows
 *   sites.c           the vertices that a request could use
 *   leaps.c           passes over many of them at once
 *   bounds.c          how many units they could take at most
 *   shares.c          how many one target of a label allows
 *   search.c          the goals and the backtracking
 *   result.c          sets a search up, and turns its picks into an allocation
 *   resize.c          gives a placed job another count
 *   pins.c            holds what such a job keeps in its place
 *   parts.h           refutes a job, with links or without, by its parts
 *
 * The roots pick nothing, so their Picks record other things: the job's are links (see state/allocation.h),
 * and while the search runs the per-node root's are landings (see search.c).
 */
#ifndef JSLM_LINKS_H
#define JSLM_LINKS_H

#include "runtime/policy/policy.h"

/* What a binding with links knows of each request, besides its Request. */
struct Link {
    jslm_match_function *match;
    void *context;
    uint32_t subsystem; /* a string of the cluster, or JSLM_NONE */
    uint32_t name;      /* of the subsystem, in the binding's labels */
    uint32_t supplier;  /* the type whose edges it is matched down, or JSLM_NONE */
    uint32_t target;    /* the labelled request that an edge leads to, or JSLM_NONE */
    uint32_t common;    /* the lowest request that is or holds both the edge and its target */
    bool flow, apart;
    bool is_target, holds_target, is_common;
    bool in_edge; /* it is taken from the target of an edge */
    bool linked;  /* it or something in it is apart or a target */
    bool settled; /* it is not linked, and competes only with siblings that are settled too */
};

#define NO_LINK ((Link){.supplier = JSLM_NONE, .target = JSLM_NONE, .common = JSLM_NONE})

enum { SHORT_PATH = 4 };

/* What the search has noted of a vertex. A stamp is a number that no earlier walk or count has had. */
struct Note {
    uint64_t seen, supplies; /* stamps: a walk came to it; and did so by an edge */
    uint64_t budgeted;       /* stamp: an outer budget has paid here already */
    uint64_t counted;        /* stamp of the count that `poured` belongs to */
    uint64_t poured;
    uint64_t granted_to, granted_at; /* a target request, plus 1; and how many picks there were then */
    uint64_t landing;                /* its latest among the picks, plus 1 */
    /* These follow from the cluster alone, so each is worked out once. 0 means not yet. */
    Range reach;                                   /* what is in or downstream of it ... */
    uint32_t reach_in;                             /* ... in this subsystem */
    enum { ORDER_UNKNOWN, ORDERLY, UNRULY } order; /* of the first of a type: see is_orderly in leaps.c */
    uint32_t path_of; /* the flow type, plus 1, of which this is its supply path: */
    uint32_t path_length, path[SHORT_PATH];
    union {
        uint32_t next_source; /* of a flow pool: see next_source in supply.c */
        uint32_t fed_end;     /* of a contained vertex: see jslm_end_of_like_fed */
    };
};

_Static_assert(sizeof(Note) <= NOTE_SIZE, "a workspace has too little room for the notes");

/* Of the units of a request that were placed last. */
typedef struct {
    uint64_t vertex, unit, first_pick;
    uint64_t open;     /* what is inside them is still being placed */
    uint64_t placed;   /* how many units there have been so far */
    uint64_t hub;      /* for a group's flow: a supplier that all its hosts must have */
    uint64_t numbered; /* for a group's edge: how many units its hosts have asked for */
} Progress;

/* What a job that is being resized has now. */
typedef struct {
    jslm_allocation *old;
    uint64_t *used; /* a bit for each of its picks; see keep_link in pins.c */
    uint32_t range; /* the request whose count changes */
    bool grows;
} Pins;

/* The first `count` units of a demand are those of the old allocation from `first` on. */
typedef struct {
    uint64_t first, count;
} Kept;

typedef struct Goal Goal;
typedef struct Retry Retry;

typedef struct {
    Search *search;
    const Request *requests;
    const Link *links;
    const Pins *pins; /* NULL unless the job is being resized */
    Note *notes;
    uint64_t *wanted; /* the true counts */
    Progress *progress;
    uint32_t *ties; /* the edges and flows that are wanted */
    uint32_t tie_count;
    uint64_t tested; /* the type_bit of each type whose vertices may differ unseen */
    bool by_host;    /* something is asked of each host that the job or a slot uses */
    Goal *goals;
    Retry *retries;
    bool backtracked;
    bool leaps;        /* over sites that fail for one reason; not while that reason is being looked for */
    uint64_t visits;   /* to sites since then */
    uint32_t tightest; /* the latest supplier that a count found to have too little */
    size_t scratch_used;
} Linker;

/* A list on top of the scratch stack. */
typedef struct {
    uint32_t *items;
    uint32_t count;
    uint64_t stamp;
} Vertices;

/* The sites that are left: vertices first..end-1 and the foreign ones, or these entries of a policy's order.
 */
typedef struct {
    uint32_t first, end;
    const Ranked *order;
} Sites;

/* As a scope: the whole cluster, whatever a request lies in or is linked to. */
#define ANYWHERE JSLM_NONE

static inline uint32_t first_wanted(const Linker *linker, uint32_t parent)
{
    return first_wanted_child(linker->requests, linker->wanted, parent);
}

#define EACH_WANTED(child, linker, parent)                                                                   \
    for (uint32_t child = first_wanted(linker, parent); (child) != JSLM_NONE;                                \
         (child) = next_wanted_sibling((linker)->requests, (linker)->wanted, child))

/* An edge or a flow, which leaves from whatever its parent got. */
static inline bool is_tie(const jslm_binding *binding, uint32_t request)
{
    return binding->links[request].flow || binding->requests[request].kind == JSLM_EDGE;
}

static inline uint64_t pick_count(const Search *search)
{
    return search->workspace->picks.length / sizeof(Pick);
}

static inline Pick *pick_at(const Search *search, uint64_t index)
{
    return (Pick *)search->workspace->picks.data + index;
}

/* The host vertex that a vertex is or lies in, or JSLM_NONE. */
static inline uint32_t host_around(const jslm_cluster *cluster, uint32_t vertex)
{
    uint32_t host = cluster->vertices[vertex].host;
    return host == JSLM_NONE ? host : cluster->hosts[host].vertex;
}

/* ---- bind.c ---- */

/* Of requests that stand in containment alone. NULL when out of memory. */
Link *jslm_new_links(uint32_t count);
/* Works out what is linked and what is settled, once the requests have been studied. */
void jslm_settle_links(jslm_binding *binding);
/* Sets to 0 the counts of what stands apart, and of the slots that this empties. */
void jslm_relax(const jslm_binding *binding, uint64_t *counts);

/* ---- supply.c ---- */

/* A vertex, its ancestors, and what is upstream of those. */
Vertices jslm_upstream(Linker *linker, uint32_t subsystem, uint32_t vertex);
/* A range that covers the contained vertices in or downstream of a vertex; perhaps also its suppliers. */
Range jslm_reach(Linker *linker, uint32_t subsystem, uint32_t vertex, bool with_suppliers);
/* JSLM_NONE if it has none in this subsystem. */
uint32_t jslm_first_supplier(const jslm_cluster *cluster, uint32_t subsystem, uint32_t vertex);
/* The first vertex at or above this one that has pools of a flow, or JSLM_NONE. */
uint32_t jslm_nearest_owner(const Linker *linker, uint32_t flow, uint32_t vertex);
bool jslm_owns(const Linker *linker, uint32_t flow, uint32_t vertex);
/* How much an owner's pools have left, up to `limit`. */
uint64_t jslm_flow_left(const Linker *linker, uint32_t flow, uint32_t owner, uint64_t limit);
/* How much of a type of flow a request's own block asks for; and how much the blocks inside that do. */
uint64_t jslm_own_flow(const Linker *linker, uint32_t request, uint32_t type);
uint64_t jslm_inner_flow(const Linker *linker, uint32_t request, uint32_t type);
/* Stamps the suppliers at which the budgets around `request` have paid, and returns the stamp. */
uint64_t jslm_mark_budgeted(Linker *linker, uint32_t flow, uint32_t request);
/* How many times a flow could be drawn at a vertex, up to `limit`. */
uint64_t jslm_flow_capacity(Linker *linker, uint32_t flow, uint32_t vertex, uint64_t limit);
bool jslm_draw_flow(Linker *linker, uint32_t flow, uint32_t vertex, uint64_t amount);
/* The first hub for a group's flow from the pool at `*position` on, or JSLM_NONE. */
uint32_t jslm_next_hub(Linker *linker, uint32_t flow, uint32_t *position);
/* A budget needs no common supplier, since what is inside it is drawn anyway. Then its hub is JSLM_NONE. */
bool jslm_may_lack_hub(Linker *linker, uint32_t flow);
/* Draws a group's flow from the suppliers common to its hosts, once all that it holds is placed. */
bool jslm_draw_group_flow(Linker *linker, uint32_t flow);

/* ---- sites.c ---- */

/* Whether a request is the job or a slot above the hosts: its ties leave from the hosts it uses. */
bool jslm_is_group(const Linker *linker, uint32_t request);
/* Whether a request is a slot that lies at `scope` itself. */
bool jslm_stays_at(const Linker *linker, uint32_t request, uint32_t scope);
/* Whether a tie is asked of each host that `request` lands on. */
bool jslm_ties_hosts(const Linker *linker, uint32_t tie, uint32_t request);
/* The host that a request lands on by going from `scope` to `site`, if anything is asked of it; or JSLM_NONE.
 */
uint32_t jslm_landing_host(const Linker *linker, uint32_t request, uint32_t scope, uint32_t site);
/* Whether the open unit of a group, or the job for the per-node root, uses this host already. */
bool jslm_has_landed(const Linker *linker, uint32_t group, uint32_t host);
/* Whether all that an edge's label may mean has been placed; and whether that includes a vertex. */
bool jslm_label_is_placed(const Linker *linker, uint32_t edge);
bool jslm_label_means(const Linker *linker, uint32_t edge, uint32_t vertex);
/* For an edge, the scope is the vertex it leaves from, and the sites are its targets. */
Sites jslm_open_sites(Linker *linker, uint32_t request, uint32_t scope);
/* Moves on to the first site that is left, and returns it; or JSLM_NONE. */
uint32_t jslm_first_site(Linker *linker, uint32_t request, uint32_t scope, Sites *sites);
Sites jslm_sites_after(const Linker *linker, uint32_t request, Sites sites, uint32_t site);
/* Likewise, and after the sites that follow it and are in every way like it. */
Sites jslm_sites_unlike(Linker *linker, uint32_t request, uint32_t scope, Sites sites, uint32_t site);
/* The end of the run of siblings from a vertex on that have its shape, its suppliers and like flow pools. */
uint32_t jslm_end_of_like_fed(Linker *linker, uint32_t vertex);
/* Puts sites in the order of the search's policy, on the scratch stack. */
Sites jslm_order_sites(Linker *linker, uint32_t request, uint32_t scope, Sites sites);

/* ---- leaps.c ---- */

/* Call right after jslm_begin_links. */
void jslm_allow_leaps(Linker *linker);
/* False if too few hosts are free and have power for a request of them. It is much quicker than counting. */
bool jslm_hosts_suffice(const Linker *linker);
/* The sites after one that takes nothing, less those next in line that must fail too. */
Sites jslm_sites_past(Linker *linker, uint32_t request, uint32_t scope, Sites sites, uint32_t site);
/* For a request of suppliers: its sites, less the first ones that reach no host for what they must supply. */
Sites jslm_sites_with_consumers(Linker *linker, uint32_t request, Sites sites);

/* ---- bounds.c. Each count is up to `limit`, and never too low. ---- */

/* How many units of a request one of its sites takes. */
uint64_t jslm_site_capacity(Linker *linker, uint32_t request, uint32_t scope, uint32_t site, uint64_t limit);
uint64_t jslm_sites_capacity(Linker *linker, uint32_t request, uint32_t scope, Sites sites, uint64_t limit);
uint64_t jslm_linked_capacity(Linker *linker, uint32_t request, uint32_t scope, uint64_t limit);
/* How many units of a request the whole job needs, at least. */
uint64_t jslm_total_wanted(const Linker *linker, uint32_t request);
/* Whether it makes sense to count a request's units ANYWHERE. */
bool jslm_counts_anywhere(const Linker *linker, uint32_t request);
/* A flow that is a budget for more than itself, or JSLM_NONE. */
uint32_t jslm_exceeded_budget(const Linker *linker);
/* False if counting over the whole job rules it out. */
bool jslm_totals_allow(Linker *linker);

/* ---- shares.c ---- */

/* False if a label's targets cannot serve all that ask for it. With one, searching is as quick. */
bool jslm_labels_allow(Linker *linker);

/* ---- search.c and result.c ---- */

bool jslm_pursue_goals(Linker *linker);
/* Relaxes the search's counts until jslm_end_links, which must follow even if this fails. */
bool jslm_begin_links(Linker *linker, Search *search);
/* Also takes back every pick. */
void jslm_end_links(Linker *linker);
/* Places the job with the counts as they stand, and leaves the workspace clear. */
bool jslm_place_linked(Search *search, bool keep);
/* Likewise for a job that is being resized; it keeps the allocation. */
bool jslm_place_pinned(Search *search, const Pins *pins);
/* How many units of a request there is room for in the whole job, at most. */
uint64_t jslm_linked_bound(Search *search, uint32_t request, uint64_t limit);

/* ---- pins.c ---- */

/* Keeps a job's new units from all that it has, before the search comes to that. */
void jslm_mark_pins(Linker *linker);
/* Takes that back for an amount which is about to be picked. */
void jslm_unmark_amount(Linker *linker, Demand units, uint32_t pool);
Kept jslm_kept_of_child(const Linker *linker, Kept parent, uint32_t child);
Kept jslm_kept_per_node(const Linker *linker, uint32_t host);
/* For the first unit of an edge that is asked of each host. */
Kept jslm_kept_of_host(Linker *linker, Demand demand, uint32_t host);
/* Where the first kept unit lay, and how many lie there with it; JSLM_NONE for a choice. */
uint32_t jslm_pinned_site(const Linker *linker, uint32_t request, Kept kept, uint64_t *units);

/* ---- resize.c ---- */

typedef struct {
    jslm_binding binding; /* a copy, with links */
    jslm_workspace *workspace;
    jslm_resize_options options;
    Pins pins;
    bool is_plain;
} Resize;

/* If this succeeds, jslm_end_resize must follow. */
jslm_status jslm_begin_resize(Resize *resize, const jslm_binding *binding, jslm_workspace *workspace,
                              const jslm_allocation *allocation, const jslm_resize_options *options,
                              jslm_error *error);
/* In a state that does not hold the job. `idle` is what there would be with no other job. */
jslm_status jslm_search_resize(Resize *resize, jslm_state *state, const Availability *idle,
                               jslm_result *result, jslm_error *error);
void jslm_end_resize(Resize *resize);

#endif
