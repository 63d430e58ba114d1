/*
 * A plan resolved against one cluster: a tree of Requests with types as numbers, amounts in their pools'
 * units, and tests and the constraint as bit sets.
 *
 * Two roots of our own follow the plan's requests. `job` holds the top-level ones; `per_node` holds every
 * request marked so, wherever it was written.
 *
 * Counts are kept apart, in an array by request, because a match varies them: it raises a range's, and gives
 * 0 to each alternative it has not chosen. A request whose count is 0 is skipped with all it holds.
 */
#ifndef JSLM_MATCH_BIND_BINDING_H
#define JSLM_MATCH_BIND_BINDING_H

#include "runtime/cluster/cluster.h"
#include "runtime/plan/precomputed.h"
#include "runtime/util/units.h"

/* What one slot must lie under: its anchor. */
typedef enum {
    ANCHOR_PARENT, /* whatever its parent got, so it may spread */
    ANCHOR_HOST,
    ANCHOR_LOWEST, /* a lowest vertex that holds all its types */
    ANCHOR_VARIES, /* one of those, by the alternatives chosen inside it */
} Anchoring;

/* Why a resource request can get nothing at all from this cluster. */
typedef enum { FLAW_NONE, FLAW_TYPE, FLAW_UNIT, FLAW_POOL_CONTENTS } Flaw;

/* The types that some requests pick, and those they keep others from: these, and all in an exclusive one. */
typedef struct {
    uint64_t uses, blocks;
} Footprint;

typedef struct {
    uint32_t parent, first_child, next_sibling;
    uint32_t written_parent, depth; /* as in the plan, where a choice is no level of its own */
    uint32_t type;                  /* JSLM_NONE unless a resource of a known type */
    jslm_request_kind kind;         /* the two roots count as slots */
    Anchoring anchoring;
    Flaw flaw;
    uint32_t label; /* offset in `labels` */
    uint64_t min, max;
    Ratio to_pool_unit;
    Footprint footprint;     /* of it and all it holds */
    uint64_t *passes;        /* positions that pass its tests, from the word of its type's first; or NULL */
    uint64_t *anchor_shapes; /* for ANCHOR_LOWEST */
    bool pool, exclusive;    /* a pool is drawn from, never exclusive */
    bool covered;            /* it lies in an exclusive request */
    bool nests;              /* one vertex it picks may lie in another */
    bool tangled;            /* its children may compete, so that taking the first that fits can be wrong */
    bool contested;          /* the search may come back to what it picked, so its picks must be marked */
    bool tested;             /* it or something in it has tests */
    bool borrows;            /* an amount from an edge's target, which the job may also hold exclusively */
    bool picks_hosts;        /* its type is that of all the hosts, and of nothing else */
    bool is_simple_leaf;     /* a resource that holds no request, and whose sites never nest */
    bool prefers_socket, holds_resources;
} Request;

typedef struct Link Link;
typedef struct Search Search;

typedef enum { FITS, DOES_NOT_FIT, UNKNOWN } Outcome;

/* How the core reaches links/, which a program that has no use for it then does not link. */
typedef struct {
    /* Sets a binding's `links`, and studies its requests. */
    jslm_status (*bind)(jslm_binding *binding, const Precomputed *known, const jslm_bind_options *options,
                        jslm_error *error);
    bool (*place)(Search *search, bool keep);
    uint64_t (*bound)(Search *search, uint32_t request, uint64_t limit);
    Outcome (*settle)(Search *search, bool keep); /* for any plan; see links/parts.h */
} LinkFunctions;

struct jslm_binding {
    const jslm_cluster *cluster;
    jslm_plan plan; /* our own copy */
    PlanLayout layout;
    Request *requests;
    Link *links; /* by request; NULL for a plan that stays in containment. See links/links.h. */
    const LinkFunctions *link_functions;
    uint32_t job, per_node; /* `job` is also the number of requests in the plan */
    uint64_t *least;        /* the counts that hold whichever alternatives are chosen */
    uint32_t *ranges;       /* requests whose count may grow, outermost first */
    uint32_t range_count;
    Strings labels; /* only text, in this block, until links make it their own */
    Bitset hosts;   /* that the constraint allows; only if `constrained` */
    bool constrained, has_choices;
    bool per_node_tangled; /* the per-node requests compete with the others */
    bool hopeless;         /* the cluster's shapes alone rule it out */
    const char *queue;     /* that narrows the hosts, or NULL */
    const char *outsider;  /* a host that is asked for by name and is not in that queue, or NULL */
    char unknown[160]; /* the first host, rank or property that the constraint wants and the cluster lacks */
};

static inline uint32_t request_total(const jslm_binding *binding)
{
    return binding->per_node + 1;
}

static inline bool passes_tests_at(const jslm_cluster *cluster, const Request *request, uint32_t position)
{
    return !request->passes ||
           has_bit(request->passes, position - cluster->types[request->type].first / WORD_BITS * WORD_BITS);
}

static inline bool competes(Footprint a, Footprint b)
{
    return ((a.uses & b.blocks) | (a.blocks & b.uses)) != 0;
}

static inline Footprint joined(Footprint a, Footprint b)
{
    return (Footprint){a.uses | b.uses, a.blocks | b.blocks};
}

/* `request`, or its next sibling with a count; JSLM_NONE if there is none. */
static inline uint32_t next_wanted(const Request *requests, const uint64_t *counts, uint32_t request)
{
    while (request != JSLM_NONE && counts[request] == 0)
        request = requests[request].next_sibling;
    return request;
}

static inline uint32_t first_wanted_child(const Request *requests, const uint64_t *counts, uint32_t parent)
{
    return next_wanted(requests, counts, requests[parent].first_child);
}

static inline uint32_t next_wanted_sibling(const Request *requests, const uint64_t *counts, uint32_t child)
{
    return next_wanted(requests, counts, requests[child].next_sibling);
}

/* The resource or edge that a request stands in, or JSLM_NONE. */
uint32_t jslm_holder_of(const jslm_binding *binding, uint32_t request);
/* Whether a resource is found down the edges of the one it is in: `pdu { node }`, not `rabbit { ssd }`. */
bool jslm_goes_down(const jslm_binding *binding, uint32_t request);

/* With no `link_functions`, a plan that needs them is refused. */
jslm_status jslm_bind_by(const LinkFunctions *link_functions, const jslm_cluster *cluster,
                         const jslm_plan *plan, const jslm_bind_options *options, jslm_binding **binding,
                         jslm_error *error);

/* The stages of that. False means out of memory. */
bool jslm_bind_tests(jslm_binding *binding, uint32_t request);
bool jslm_bind_constraint(jslm_binding *binding, const Precomputed *known);
/* Works out which requests compete, and whether all is hopeless. `totals` is as for jslm_is_hopeless. */
bool jslm_study_requests(jslm_binding *binding, const Precomputed *totals);
bool jslm_bind_slot(jslm_binding *binding, uint32_t slot);

/* For a slot whose anchoring varies: what it is with these counts, and whether a shape is then a lowest. */
Anchoring jslm_anchoring(const jslm_binding *binding, const uint64_t *counts, uint32_t slot);
bool jslm_is_lowest(const jslm_binding *binding, const uint64_t *counts, uint32_t slot, const Shape *shape);

/* The text of a vertex's attribute, or NULL. `spare` has room for a default name or an id. */
enum { SPARE_TEXT_SIZE = 128 };
const char *jslm_attribute_text(const jslm_cluster *cluster, uint32_t vertex, const char *key, char *spare);

/* Reads a decimal number in any locale. Returns its unit, or NULL if the text is no number. */
const char *jslm_read_number(const char *text, long double *value);
/* -1, 0 or 1, with runs of digits compared by value. */
int jslm_compare_versions(const char *a, const char *b);

/* How much of a type the children of one `request` need together. */
uint64_t jslm_need_within(const jslm_binding *binding, const uint64_t *counts, uint32_t request,
                          uint32_t type);

/* A need that no vertex of the cluster is large enough for. */
typedef struct {
    uint32_t within; /* the request it is needed in: a resource, a slot on a host, or one of the roots */
    uint32_t type;
    uint64_t needed, most;
} Shortfall;

/* Finds one by the cluster's shapes alone, innermost first. */
bool jslm_find_shortfall(const jslm_binding *binding, const uint64_t *counts, Shortfall *shortfall);
/* Whether the least counts have one. `totals` is NULL unless the plan's totals are true of those counts. */
bool jslm_is_hopeless(const jslm_binding *binding, const Precomputed *totals);

#endif
