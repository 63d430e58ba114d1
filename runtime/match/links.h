/*
 * The search for a plan that reaches outside containment: by a `via`, a flow, or a request matched down
 * another subsystem. Such requests stand *apart*. With their counts at 0 the plan is *relaxed*: a plain one,
 * which the search of search.h bounds and places as ever. Search.counts are the relaxed ones here.
 *
 * A supply joins subtrees that containment keeps disjoint, so this search does not split. It goes depth
 * first, first fit, and backtracks. Counting refutes most of what cannot fit before that starts, like sites
 * are not tried twice, and whatever no link can affect is left to the plain search.
 *
 *   bind_links.c      finds what stands apart, what each label means, and what is settled
 *   supply.c          walks upstream, and draws flows
 *   link_sites.c      the vertices that a request could use
 *   link_bounds.c     how many units they could take at most
 *   link_search.c     the goals and the backtracking
 *   link_result.c     sets a search up, and turns its picks into an allocation
 *   explain_links.c   says which link or flow is to blame
 *
 * The roots pick nothing, so their Picks record other things: the job's are links (see allocation.h), and
 * while the search runs the per-node root's are landings (see link_search.c).
 */
#ifndef JSLM_LINKS_H
#define JSLM_LINKS_H

#include "runtime/match/policy.h"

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

/* What the search has noted of a vertex. A stamp is a number that no earlier walk or count has had. */
struct Note {
    uint64_t seen, supplies; /* stamps: a walk came to it; and did so by an edge */
    uint64_t budgeted;       /* stamp: an outer budget has paid here already */
    uint64_t counted;        /* stamp of the count that `poured` belongs to */
    uint64_t poured;
    uint64_t granted_to, granted_at; /* a target request, plus 1; and how many picks there were then */
    uint64_t landing;                /* its latest among the picks, plus 1 */
    /* These follow from the cluster alone, so each is worked out once. 0 means not yet. */
    Range reach;       /* what is in or downstream of it ... */
    uint32_t reach_in; /* ... in this subsystem */
    union {
        uint32_t next_source; /* of a flow pool: see next_source in supply.c */
        uint32_t fed_end;     /* of a contained vertex: see jslm_end_of_like_fed */
    };
};

/* Of the units of a request that were placed last. */
typedef struct {
    uint64_t vertex, unit, first_pick;
    uint64_t open;     /* what is inside them is still being placed */
    uint64_t placed;   /* how many units there have been so far */
    uint64_t hub;      /* for a group's flow: a supplier that all its hosts must have */
    uint64_t numbered; /* for a group's edge: how many units its hosts have asked for */
} Progress;

typedef struct Goal Goal;
typedef struct Retry Retry;

typedef struct {
    Search *search;
    const Request *requests;
    const Link *links;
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

static inline uint32_t next_wanted_after(const Linker *linker, uint32_t child)
{
    return next_wanted_sibling(linker->requests, linker->wanted, child);
}

#define EACH_WANTED(child, linker, parent)                                                                   \
    for (uint32_t child = first_wanted(linker, parent); (child) != JSLM_NONE;                                \
         (child) = next_wanted_after(linker, child))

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

/* ---- bind_links.c ---- */

/* Sets `links` if anything stands apart. It comes before the requests are studied. */
jslm_status jslm_bind_links(jslm_binding *binding, const jslm_bind_options *options, jslm_error *error);
/* And this comes after. */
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

/* ---- link_sites.c ---- */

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

/* ---- link_bounds.c. Each count is up to `limit`, and never too low. ---- */

/* How many units of a request one of its sites takes. */
uint64_t jslm_site_capacity(Linker *linker, uint32_t request, uint32_t scope, uint32_t site, uint64_t limit);
/* The sites after one that takes nothing, less those next in line that must fail too. */
Sites jslm_sites_past(Linker *linker, uint32_t request, uint32_t scope, Sites sites, uint32_t site);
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

/* In explain_links.c: false if a label's targets cannot serve all that ask for it. With one, searching is as
 * quick. */
bool jslm_labels_allow(Linker *linker);

/* ---- link_search.c and link_result.c ---- */

bool jslm_pursue_goals(Linker *linker);
/* Relaxes the search's counts until jslm_end_links, which must follow even if this fails. */
bool jslm_begin_links(Linker *linker, Search *search);
/* Also takes back every pick. */
void jslm_end_links(Linker *linker);
/* Places the job with the counts as they stand, and leaves the workspace clear. */
bool jslm_place_linked(Search *search, bool keep);
/* How many units of a request there is room for in the whole job, at most. */
uint64_t jslm_linked_bound(Search *search, uint32_t request, uint64_t limit);

#endif
