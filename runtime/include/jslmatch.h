/*
 * libjslmatch places jobs on a cluster. It needs only libc.
 *
 *   jslm_job ── encode ── bytes ── open ── jslm_plan ──┐
 *                                                      ├─ bind ── jslm_binding ──┐
 *   jslm_builder ── finish ── jslm_cluster ────────────┤                         ├─ match ── jslm_allocation
 *                                                      └─ jslm_state ────────────┘
 *
 * Errors. No function prints, exits or aborts. One that can fail returns a jslm_status and, if it takes a
 * jslm_error (which may be NULL), says why in it. A call that fails, also for lack of memory, changes
 * nothing.
 *
 * Structs. Zero-initialise every struct you pass in: zero is each field's default. Those with an `api` field
 * may grow, as may the structs they point to; set it to JSLM_API (0 is read as 1), and later releases will
 * read the layout you compiled against. Strings you pass are copied. Strings you get belong to the object
 * they came from. Every *_free accepts NULL.
 *
 * Threads. There are no globals. Plans, clusters and bindings never change and may be shared; a state, a
 * timeline or a workspace is for one thread at a time. A cluster must outlive everything made from it.
 */
#ifndef JSLMATCH_H
#define JSLMATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define JSLM_API 1
#define JSLM_MAX_MEMBERS                                                                                     \
    (1U << 24)                  /* vertices or edges of a cluster; members of a list, idset or hostlist      \
                                 */
#define JSLM_MAX_DEPTH 256      /* nesting of requests, of constraints and of a cluster's vertices */
#define JSLM_MAX_REQUESTS 65535 /* requests in one plan */
#define JSLM_MAX_COUNT ((uint64_t)INT64_MAX)
#define JSLM_DEFAULT_BUDGET 1000000
#define JSLM_NONE UINT32_MAX /* no vertex, request or grant */

/* ---- Errors and text ---------------------------------------------------------------------------------- */

typedef enum {
    JSLM_OK,
    JSLM_NO_MEMORY,
    JSLM_INVALID,     /* an argument, plan or cluster is malformed */
    JSLM_TOO_LARGE,   /* one of the limits above; the message names it */
    JSLM_UNSUPPORTED, /* well formed, but beyond this release */
} jslm_status;

/* A place in a source file, counted from 1. Zero is unknown. */
typedef struct {
    uint32_t line, column;
} jslm_position;

typedef struct {
    jslm_status status;
    jslm_position position; /* of the request or constraint at fault, if any */
    uint32_t vertex;        /* builder's number of the vertex at fault, or JSLM_NONE */
    char message[256];
} jslm_error;

/*
 * Growing bytes. Functions append to it and keep a NUL after `length`. Start from {0}; set `length` to 0 to
 * use it again without allocating.
 */
typedef struct {
    char *data;
    size_t length, capacity;
} jslm_buffer;

jslm_status jslm_buffer_append(jslm_buffer *buffer, const void *bytes, size_t length);
void jslm_buffer_free(jslm_buffer *buffer);

/* ---- Idsets (RFC 22) and hostlists (RFC 29) ----------------------------------------------------------- */

typedef struct {
    uint32_t first, last; /* both included */
} jslm_id_range;

/* Ascending ranges that neither touch nor overlap. Start from {0}. */
typedef struct {
    jslm_id_range *ranges;
    size_t range_count, capacity;
} jslm_idset;

/* Reads "1-3,5" or "[1-3,5]" into a new set; "" is the empty set. JSLM_INVALID, JSLM_TOO_LARGE. */
jslm_status jslm_idset_parse(const char *text, jslm_idset *set, jslm_error *error);
/* Adds first..last, in any order; ascending is fastest. */
jslm_status jslm_idset_add(jslm_idset *set, uint32_t first, uint32_t last);
bool jslm_idset_contains(const jslm_idset *set, uint32_t id);
uint64_t jslm_idset_count(const jslm_idset *set);
/* Appends "1-3,5", without brackets. */
jslm_status jslm_idset_format(const jslm_idset *set, jslm_buffer *out);
void jslm_idset_free(jslm_idset *set);

/* Gets each name in turn; `name` lasts for the call. Any status but JSLM_OK ends the walk and is returned. */
typedef jslm_status jslm_host_visitor(void *context, const char *name);

/* Checks a hostlist and counts its names without expanding it. JSLM_INVALID, JSLM_TOO_LARGE. */
jslm_status jslm_hostlist_count(const char *text, size_t *count, jslm_error *error);
/* Checks the whole hostlist, then visits its names in order. */
jslm_status jslm_hostlist_each(const char *text, jslm_host_visitor *visit, void *context, jslm_error *error);
/* Appends a hostlist that expands to exactly these names in this order: "n[0-3,7],login". */
jslm_status jslm_hostlist_format(const char *const *names, size_t count, jslm_buffer *out);

/* ---- Describing a job --------------------------------------------------------------------------------- */

typedef enum {
    JSLM_COUNT_EXACT, /* min */
    JSLM_COUNT_RANGE, /* min, min OP operand, ... up to max; max 0 leaves it open */
    JSLM_COUNT_LIST,  /* one of values, which ascend */
} jslm_count_kind;

typedef struct {
    jslm_count_kind kind;
    uint64_t min, max;
    char op;          /* '+', '*' or '^'; 0 is '+' */
    uint64_t operand; /* 0 is 1 */
    const uint64_t *values;
    size_t value_count;
} jslm_count;

typedef enum {
    JSLM_EQUAL,
    JSLM_NOT_EQUAL,
    JSLM_LESS,
    JSLM_LESS_EQUAL,
    JSLM_GREATER,
    JSLM_GREATER_EQUAL,
} jslm_comparison;

/*
 * A `where` test of an attribute; "name" and "id" fall back on the vertex's own. A vertex without the
 * attribute fails every test. Strings order as versions ("1.10" > "1.9"). With `numeric`, both sides are
 * decimal numbers, each perhaps with a unit ("1.5", "40GiB"). Write a boolean as "true" or "false".
 */
typedef struct {
    const char *key;
    jslm_comparison comparison;
    const char *value;
    bool numeric;
} jslm_test;

typedef enum {
    JSLM_RESOURCE, /* `count` of `type`, each holding `children` */
    JSLM_SLOT,     /* `count` groups of `children` */
    JSLM_CHOICE,   /* the first of `children`, all slots, that fits: a group of xor_slot. It has no count. */
    JSLM_EDGE,     /* a link in `subsystem` to the request labelled `target`, or else to `count` of `type` */
} jslm_request_kind;

typedef enum {
    JSLM_SHARING_DEFAULT, /* exclusive in a slot, shared outside; on a slot, it is what its contents inherit
                           */
    JSLM_EXCLUSIVE,
    JSLM_SHARED,
} jslm_sharing;

typedef struct jslm_request {
    jslm_request_kind kind;
    const char *type;
    jslm_count count;
    const char *unit; /* of an amount from a pool; NULL means the pool's own */
    const char *label;
    jslm_sharing sharing;
    bool per_node; /* asked of each node that the rest of the job lands on */
    const jslm_test *tests;
    size_t test_count;
    const char *subsystem, *target; /* of an edge */
    const struct jslm_request *children;
    size_t child_count;
    jslm_position position;
} jslm_request;

typedef enum {
    JSLM_AND,        /* all `operands`; true if there are none */
    JSLM_OR,         /* any of `operands`; true if there are none */
    JSLM_NOT,        /* not all of `operands`; false if there are none */
    JSLM_PROPERTIES, /* every one of `values`; "^name" must be absent */
    JSLM_HOSTLIST,   /* in any of the hostlists in `values` */
    JSLM_RANKS,      /* in any of the idsets in `values` */
    JSLM_QUEUE,      /* in those queues; with no named ones, JSLM_PROPERTIES but for values that none has */
} jslm_constraint_kind;

/* Which hosts a job may use (RFC 31). */
typedef struct jslm_constraint {
    jslm_constraint_kind kind;
    const struct jslm_constraint *operands;
    size_t operand_count;
    const char *const *values;
    size_t value_count;
} jslm_constraint;

typedef struct {
    unsigned api;
    const char *name, *file; /* may be NULL */
    double duration;         /* seconds; 0 is unlimited */
    const jslm_request *requests;
    size_t request_count;
    const jslm_constraint *constraint; /* may be NULL */
    jslm_position constraint_position;
} jslm_job;

/* ---- Plans -------------------------------------------------------------------------------------------- */

/*
 * A plan is a job as a flat byte string: the same on every machine, at any alignment. It starts with
 * JSLM_PLAN_MAGIC, its format version and its own length, so a file may hold many back to back.
 * Its requests are numbered from 0 in the order written, parents first.
 */
#define JSLM_PLAN_MAGIC "\x89JSLPLAN"
#define JSLM_PLAN_MAGIC_SIZE 8
#define JSLM_PLAN_VERSION 2

/* A checked plan: a view of your bytes, made only by the calls below. The next plan starts `size` bytes on.
 */
typedef struct {
    const unsigned char *bytes;
    size_t size;
    uint64_t hash; /* equal for plans that jslm_plan_same_request calls the same */
} jslm_plan;

/* Appends the job's plan to `out`. JSLM_INVALID and JSLM_TOO_LARGE give the position of the request. */
jslm_status jslm_plan_encode(const jslm_job *job, jslm_buffer *out, jslm_error *error);
/* Likewise, and opens it at no further cost. `plan` is a view of `out`, until that next changes. */
jslm_status jslm_plan_make(const jslm_job *job, jslm_buffer *out, jslm_plan *plan, jslm_error *error);
/*
 * Likewise, for the job of `plan` on the hosts that `constraint` allows too, such as those of a queue. `plan`
 * may lie in `out`, and may be `constrained` itself.
 */
jslm_status jslm_plan_constrain(const jslm_plan *plan, const jslm_constraint *constraint, jslm_buffer *out,
                                jslm_plan *constrained, jslm_error *error);
/*
 * The job of a plan, to read, or to change and encode again; NULL when out of memory. Its strings lie in the
 * plan. All its requests lie in one array that starts at `requests`, each after its parent. Open ranges have
 * JSLM_MAX_COUNT as their `max`.
 */
jslm_job *jslm_plan_decode(const jslm_plan *plan);
/* Only for what jslm_plan_decode gave. */
void jslm_job_free(jslm_job *job);
/* Whether the bytes start with the magic. */
bool jslm_is_plan(const void *bytes, size_t size);
/* Checks the first plan in any bytes at all. JSLM_INVALID; JSLM_UNSUPPORTED for a later format version. */
jslm_status jslm_plan_open(const void *bytes, size_t size, jslm_plan *plan, jslm_error *error);

const char *jslm_plan_name(const jslm_plan *plan); /* "" if it has none */
const char *jslm_plan_file(const jslm_plan *plan); /* "" if it has none */
double jslm_plan_duration(const jslm_plan *plan);
uint32_t jslm_plan_request_count(const jslm_plan *plan);
/* Where a request was written; for JSLM_NONE, the constraint. */
jslm_position jslm_plan_position(const jslm_plan *plan, uint32_t request);
/* Whether two plans differ at most in format, name, file and positions, so one binding serves both. */
bool jslm_plan_same_request(const jslm_plan *a, const jslm_plan *b);

/* ---- Building a cluster ------------------------------------------------------------------------------- */

typedef struct jslm_builder jslm_builder;
typedef struct jslm_cluster jslm_cluster;

/*
 * A host is a vertex of type "node", or any other that has a rank, is no pool, and neither holds nor lies in
 * a host (a storage_node). What is inside a host takes its rank. A type is a pool if any of its vertices has
 * a unit or a size over 1.
 */
typedef struct {
    unsigned api;
    const char *type;
    const char *name;      /* NULL is the type followed by the id */
    int64_t id;            /* negative: the next of its type in its host, or outside hosts in the cluster */
    int64_t rank;          /* negative: none; a node then gets the lowest unused one, in the order added */
    uint64_t size;         /* 0 is 1 */
    const char *unit;      /* NULL or "" is none; case is forgiven ("KW") */
    const char *subsystem; /* NULL or "containment", unless the vertex stands only in that other subsystem */
    bool down;             /* it and everything in it is unavailable */
} jslm_vertex;

/* NULL when out of memory. */
jslm_builder *jslm_builder_new(void);
/* Adds a vertex, in any order. Vertices are numbered from 0 as they are added; `number` may be NULL. */
jslm_status jslm_builder_add_vertex(jslm_builder *builder, const jslm_vertex *vertex, uint32_t *number,
                                    jslm_error *error);
/*
 * Links two vertices already added. With a `subsystem` of NULL or "containment", `from` contains `to`; a
 * second, different parent is JSLM_INVALID. A cluster may have several roots. In other subsystems `from` is
 * the supplier or parent.
 */
jslm_status jslm_builder_add_edge(jslm_builder *builder, const char *subsystem, uint32_t from, uint32_t to,
                                  jslm_error *error);
/* Likewise for containment alone; a program that adds only these does not link the indexing of other edges.
 */
jslm_status jslm_builder_add_child(jslm_builder *builder, uint32_t parent, uint32_t child, jslm_error *error);
/* Sets an attribute; the last value wins. One whose value is NULL or "" is a property. */
jslm_status jslm_builder_set_attribute(jslm_builder *builder, uint32_t vertex, const char *key,
                                       const char *value, jslm_error *error);
/* Changes a vertex's name (unless NULL) and rank (unless negative), for formats that give them late. */
jslm_status jslm_builder_set_host(jslm_builder *builder, uint32_t vertex, const char *name, int64_t rank,
                                  jslm_error *error);
jslm_status jslm_builder_set_down(jslm_builder *builder, uint32_t vertex, jslm_error *error);
/*
 * Fills a host with a copy of the vertices in another, the model, far faster than adding them. Their
 * attributes are copied, but not their down marks or edges outside containment. Copies get no builder's
 * numbers: their `added` is the original's. By the finish, both must be hosts of one type, size and unit,
 * `host` must contain nothing else, and the model must be no copy. A `model` of JSLM_NONE takes the copy
 * back.
 */
jslm_status jslm_builder_copy_contents(jslm_builder *builder, uint32_t host, uint32_t model,
                                       jslm_error *error);

typedef struct {
    uint64_t min, max;
    bool has_max;
} jslm_bounds;

/* A queue, or partition. A binding keeps a job on its queue's hosts; the rest is for a scheduler to apply. */
typedef struct {
    unsigned api;
    const char *name;  /* "" for the default queue of a cluster that has limits, but no queues to name */
    const char *hosts; /* a hostlist; NULL is every host, and "" is none */
    const char *ranks; /* an idset, for clusters whose names repeat: only those of the hosts; or NULL */
    bool is_default;
    bool down;                                /* it starts no jobs now */
    bool as_flux, as_slurm;                   /* its limits are read as that scheduler reads them */
    double default_duration, max_duration;    /* seconds; 0 is none */
    jslm_bounds nodes, cores, gpus;           /* of a whole job */
    uint64_t max_node_cores, max_node_memory; /* of a job on one node, the second in bytes; 0 is none */
    uint64_t max_core_memory;                 /* bytes; a job with more gets more cores; 0 is none */
} jslm_queue;

/* JSLM_INVALID for a second of one name, a second default, or a least that is over its most. */
jslm_status jslm_builder_add_queue(jslm_builder *builder, const jslm_queue *queue, jslm_error *error);
/*
 * Makes the cluster; free the builder afterwards either way. JSLM_INVALID (a cycle, a duplicate rank, pools
 * of one type in units that do not convert, a queue's unknown host) and JSLM_TOO_LARGE give any vertex.
 */
jslm_status jslm_builder_finish(jslm_builder *builder, jslm_cluster **cluster, jslm_error *error);
void jslm_builder_free(jslm_builder *builder);
void jslm_cluster_free(jslm_cluster *cluster);

/* ---- Reading a cluster -------------------------------------------------------------------------------- */

/*
 * A cluster numbers its vertices anew, depth first, siblings by lowest rank, type and id. So what vertex V
 * contains is V+1 up to its `end`: its first child is V+1, and each child's `end` is the next.
 */
typedef struct {
    const char *type;
    const char *name;      /* NULL when it is the type followed by the id; a host always has one */
    const char *unit;      /* as given; "" if none */
    const char *subsystem; /* "containment", or the one it was added to */
    int64_t id, rank;      /* the rank of its host; -1 outside hosts */
    uint64_t size;
    uint32_t parent, end, host; /* parent and host may be JSLM_NONE */
    uint32_t added;             /* the builder's number for it */
    uint32_t attribute_count;
    bool pool, down; /* down: as marked on this vertex when it was built */
} jslm_vertex_info;

typedef struct {
    const char *key, *value; /* the value of a property is "" */
} jslm_attribute;

typedef struct {
    const char *subsystem;
    uint32_t from, to;
} jslm_edge;

/* Those that return bool return false, and those that return a vertex JSLM_NONE, past the end. */
uint32_t jslm_cluster_vertex_count(const jslm_cluster *cluster);
bool jslm_cluster_vertex(const jslm_cluster *cluster, uint32_t vertex, jslm_vertex_info *info);
bool jslm_cluster_attribute(const jslm_cluster *cluster, uint32_t vertex, uint32_t index,
                            jslm_attribute *out);
/* A vertex's size in the finest unit that its type has, as grants count it, and that unit. 0 past the end. */
uint64_t jslm_cluster_amount(const jslm_cluster *cluster, uint32_t vertex, const char **unit);
uint32_t jslm_cluster_host_count(const jslm_cluster *cluster);
/* The hosts in order of rank. */
uint32_t jslm_cluster_host(const jslm_cluster *cluster, uint32_t index);
/* The host of that name; the lowest-ranked if the name repeats. */
uint32_t jslm_cluster_find_host(const jslm_cluster *cluster, const char *name);
/* The edges outside containment, in the order added. */
uint32_t jslm_cluster_edge_count(const jslm_cluster *cluster);
bool jslm_cluster_edge(const jslm_cluster *cluster, uint32_t index, jslm_edge *edge);
/* The queues, in the order added, and whether a vertex is, or lies in, a host of one. */
uint32_t jslm_cluster_queue_count(const jslm_cluster *cluster);
bool jslm_cluster_queue(const jslm_cluster *cluster, uint32_t index, jslm_queue *queue);
bool jslm_cluster_queue_has(const jslm_cluster *cluster, uint32_t index, uint32_t vertex);
/*
 * A digest of the structure: types, ids, sizes, nesting, edges, and the hosts' names and ranks. What is down,
 * queues, attributes, properties and the order of building leave it as it is. It is the same on every machine
 * and in every release. It takes time in proportion to the cluster.
 */
uint64_t jslm_cluster_digest(const jslm_cluster *cluster);

/* ---- Matching ----------------------------------------------------------------------------------------- */

typedef struct jslm_state jslm_state;           /* what is in use and what is down */
typedef struct jslm_workspace jslm_workspace;   /* the search's memory, and its latest result */
typedef struct jslm_binding jslm_binding;       /* a plan resolved against one cluster */
typedef struct jslm_allocation jslm_allocation; /* what one job got */

/* An idle cluster, with the vertices down that were built so. NULL when out of memory. */
jslm_state *jslm_state_new(const jslm_cluster *cluster);
/* Takes a vertex out of service or puts it back. Jobs on it keep what they hold. */
jslm_status jslm_state_set_down(jslm_state *state, uint32_t vertex, bool down);
/* A digest of everything in the state: the same before a match and after its release. */
uint64_t jslm_state_digest(const jslm_state *state);
void jslm_state_free(jslm_state *state);

/* NULL when out of memory. */
jslm_workspace *jslm_workspace_new(const jslm_cluster *cluster);
void jslm_workspace_free(jslm_workspace *workspace);

/*
 * Resolves types, units, tests and the constraint, once for any number of matches. The plan's bytes need not
 * outlive the call. A type or host that the cluster lacks is no error: the match says JSLM_NEVER.
 * JSLM_INVALID for a link to a label that no resource has.
 */
jslm_status jslm_bind(const jslm_cluster *cluster, const jslm_plan *plan, jslm_binding **binding,
                      jslm_error *error);
/*
 * Likewise, but a program that binds only so does not link the search for edges and flows. JSLM_UNSUPPORTED
 * for a plan that reaches outside containment on this cluster.
 */
jslm_status jslm_bind_plain(const jslm_cluster *cluster, const jslm_plan *plan, jslm_binding **binding,
                            jslm_error *error);
void jslm_binding_free(jslm_binding *binding);

/*
 * Whether a `via` may lead from `vertex` to `target`; `linked` is what the cluster's edges say. It is called
 * during matches, and must give the same answer for as long as the binding lives.
 */
typedef bool jslm_match_function(void *context, const jslm_cluster *cluster, uint32_t vertex, uint32_t target,
                                 bool linked);

/* A subsystem with a match function of its own. It needs no edges in the cluster. */
typedef struct {
    const char *name;
    jslm_match_function *match;
    void *context; /* must outlive the binding */
} jslm_subsystem;

typedef struct {
    unsigned api;
    const jslm_subsystem *subsystems;
    size_t subsystem_count;
} jslm_bind_options;

/* Like jslm_bind. `options` may be NULL. */
jslm_status jslm_bind_with(const jslm_cluster *cluster, const jslm_plan *plan,
                           const jslm_bind_options *options, jslm_binding **binding, jslm_error *error);

typedef enum {
    JSLM_ALLOCATED,
    JSLM_BUSY,      /* not now, and not shown to be never; the reason says if that was left open */
    JSLM_NEVER,     /* not even on the idle cluster with every host up */
    JSLM_UNDECIDED, /* the budget ran out before it was placed or ruled out for now */
} jslm_verdict;

/* "allocated", "busy", "never" or "undecided". */
const char *jslm_verdict_name(jslm_verdict verdict);

typedef struct {
    unsigned api;
    uint64_t budget; /* backtracking steps; 0 is JSLM_DEFAULT_BUDGET */
    bool dry_run;    /* find the placement but leave the state as it is */
} jslm_match_options;

typedef struct {
    jslm_verdict verdict;
    /* NULL unless allocated. It lies in the workspace until the next call that uses that; copy it to keep it.
     */
    const jslm_allocation *allocation;
    uint64_t steps; /* of the budget */
} jslm_result;

/*
 * Places one job and marks what it got as in use. `options` may be NULL. A refusal is a verdict, not an
 * error. JSLM_INVALID if the arguments belong to different clusters. It allocates no memory, with one
 * exception: a workspace starts with room for about one grant a vertex, so it grows, and stays grown, for a
 * job whose several requests each draw on the same vertices across most of the cluster.
 */
jslm_status jslm_match(jslm_state *state, const jslm_binding *binding, jslm_workspace *workspace,
                       const jslm_match_options *options, jslm_result *result, jslm_error *error);

/* Gives back what a match took. JSLM_INVALID if the state does not hold it. */
jslm_status jslm_release(jslm_state *state, const jslm_allocation *allocation, jslm_error *error);
/* Takes exactly these resources: after a dry run or a release. JSLM_INVALID if any is in use or down. */
jslm_status jslm_claim(jslm_state *state, const jslm_allocation *allocation, jslm_error *error);

typedef struct {
    unsigned api;
    uint64_t count; /* for the job's outermost range that is no amount; under each parent, as it is written */
    uint64_t budget; /* as for a match */
    int64_t at;      /* on a timeline: from when on */
} jslm_resize_options;

/* The count that resizing this job would change; 0 if it has no such range. */
uint64_t jslm_resizable_count(const jslm_binding *binding, const jslm_allocation *allocation);
/*
 * Shrinks or grows a job that the state holds. Its first units stay just where they are, with all that they
 * hold; the last are dropped, or new ones placed. On JSLM_ALLOCATED the state holds the result in place of
 * the old allocation; JSLM_BUSY and JSLM_NEVER are about growing from where the job lies. JSLM_INVALID if the
 * job has no range, the range does not allow the count, or the allocation is not of this binding's request.
 */
jslm_status jslm_resize(jslm_state *state, const jslm_binding *binding, jslm_workspace *workspace,
                        const jslm_allocation *allocation, const jslm_resize_options *options,
                        jslm_result *result, jslm_error *error);

typedef enum {
    JSLM_CAUSE_OTHER,           /* none of the others, or the steps ran out before one was found */
    JSLM_CAUSE_UNKNOWN_TYPE,    /* the cluster has none of a type */
    JSLM_CAUSE_UNIT,            /* the amount does not convert to the pool's unit */
    JSLM_CAUSE_TEST,            /* too few pass a `where` test */
    JSLM_CAUSE_TOO_MANY,        /* more than the cluster has */
    JSLM_CAUSE_TOO_MANY_WITHIN, /* more than one node, socket, ... has */
    JSLM_CAUSE_UNKNOWN_HOST,    /* the constraint names a host, rank or property that the cluster lacks */
    JSLM_CAUSE_CONSTRAINT,      /* the constraint leaves too little */
    JSLM_CAUSE_IN_USE,
    JSLM_CAUSE_DOWN,
    JSLM_CAUSE_BUDGET,
    JSLM_CAUSE_NO_LINK,       /* nothing has the link that a `via` asks for */
    JSLM_CAUSE_FEW_LINKED,    /* too few are linked to one target, or to any */
    JSLM_CAUSE_LINKED_AMOUNT, /* the targets have too little of what a `via` takes from them */
    JSLM_CAUSE_FLOW,          /* a pool on the supply path has too little */
    JSLM_CAUSE_NOT_OFFERED,   /* it fits the cluster, but not the allocation that it must lie within */
} jslm_cause;

typedef struct {
    jslm_cause cause;
    uint32_t request;       /* to blame, or JSLM_NONE for the constraint; see jslm_plan_position */
    jslm_position position; /* of that, in the plan that was bound */
    char text[512];         /* "6 gpus per node asked; the largest node has 4" */
} jslm_reason;

/* Says why a match just gave `verdict`, any but JSLM_ALLOCATED. It leaves the state as it is. */
jslm_status jslm_explain(jslm_state *state, const jslm_binding *binding, jslm_workspace *workspace,
                         jslm_verdict verdict, jslm_reason *reason, jslm_error *error);

/* ---- Policies ----------------------------------------------------------------------------------------- */

typedef enum {
    JSLM_LOWEST_FIRST,
    JSLM_HIGHEST_FIRST,
    JSLM_BEST_FIT,     /* the host with the least free, and in it the smallest domain that holds a slot */
    JSLM_BY_ATTRIBUTE, /* numbers by value, then text as versions, then the vertices without it */
    JSLM_BY_SCORE,     /* the highest score first */
} jslm_policy_kind;

/* A vertex that a request might use, or a host or socket to look in. It lasts for the call that gets it. */
typedef struct {
    const jslm_cluster *cluster;
    uint32_t vertex;
    uint32_t request;   /* its number in the plan */
    const void *search; /* the library's own */
} jslm_candidate;

/*
 * Of equal scores the lowest-numbered vertex goes first, and NaN goes last: a score rules nothing out. It may
 * be asked of one vertex several times, and must leave the state and the workspace alone.
 */
typedef double jslm_score_function(void *context, const jslm_candidate *candidate);

/*
 * For a scoring function: how much of a type, at or beneath any vertex, is up and used by no other job. For a
 * pool that is the amount left, in the finest unit that its type has. 0 for an unknown type or vertex.
 */
uint64_t jslm_free_amount(const jslm_candidate *candidate, uint32_t vertex, const char *type);

typedef struct {
    unsigned api;
    jslm_policy_kind kind;
    const char *attribute; /* these two are for JSLM_BY_ATTRIBUTE */
    bool descending;
    jslm_score_function *score; /* and these for JSLM_BY_SCORE */
    void *context;
} jslm_policy;

/*
 * Sets which resources the matches in this workspace prefer; NULL is lowest first, as in a new one. No policy
 * changes a verdict, a count or the alternative taken. JSLM_INVALID for an unknown kind, a missing function,
 * or an attribute that no vertex has.
 */
jslm_status jslm_workspace_set_policy(jslm_workspace *workspace, const jslm_policy *policy,
                                      jslm_error *error);

/* ---- Allocations -------------------------------------------------------------------------------------- */

/* A copy that outlives the workspace and the binding. NULL when out of memory. */
jslm_allocation *jslm_allocation_copy(const jslm_allocation *allocation);
/* Frees a copy; it releases nothing. */
void jslm_allocation_free(jslm_allocation *allocation);

/* One thing that a job holds. */
typedef struct {
    uint32_t vertex;
    bool shared;     /* other jobs may use it too, and what is in it; a pool always is */
    uint64_t amount; /* of a pool, in the finest unit that its type has; 0 is all of it */
} jslm_holding;

/*
 * Makes an allocation, to be freed, of what some other scheduler gave a job. It has no slots. JSLM_INVALID if
 * it names what the cluster lacks, or more than a pool has. With a flow pool of a vertex that supplies no
 * other, it has a share of that vertex too.
 */
jslm_status jslm_allocation_make(const jslm_cluster *cluster, const jslm_holding *holdings, size_t count,
                                 jslm_allocation **allocation, jslm_error *error);
/*
 * Likewise, of what an allocation still holds once these hosts are given back. What it takes from outside the
 * hosts, such as a PDU's power, stays whole.
 */
jslm_status jslm_allocation_without_ranks(const jslm_allocation *allocation, const jslm_idset *ranks,
                                          jslm_allocation **rest, jslm_error *error);

#define JSLM_ALLOCATION_VERSION 1

/*
 * Appends the allocation as bytes that any machine and any later release can decode. They hold for every
 * cluster with the same jslm_cluster_digest: keep that beside them, and compare it before decoding.
 */
jslm_status jslm_allocation_encode(const jslm_allocation *allocation, jslm_buffer *out);
/*
 * Checks any bytes at all against the cluster, and makes a copy to be freed. It takes nothing: claim or hold
 * it. JSLM_INVALID; JSLM_UNSUPPORTED for a later format version.
 */
jslm_status jslm_allocation_decode(const jslm_cluster *cluster, const void *bytes, size_t size,
                                   jslm_allocation **allocation, jslm_error *error);

/* One vertex or slot that a request got. What lies in an exclusive vertex is held too, listed or not. */
typedef struct {
    uint32_t request; /* its number in the plan */
    uint32_t depth;   /* 0 at the top; else it belongs to the latest grant whose depth is one less */
    uint32_t vertex;  /* for a slot, the vertex it lies under, or JSLM_NONE if that is the whole cluster */
    bool slot, exclusive;
    const char *label; /* "" if none */
    uint64_t amount;   /* drawn from a pool, in the finest unit that its type has in the cluster; else 1 */
    uint64_t count;    /* what the request was granted under each parent, in the request's unit */
    uint64_t minimum;  /* the least it asked for */
} jslm_grant;

/* Start from {0}. */
typedef struct {
    uint32_t request;
    uint64_t unit;
} jslm_cursor;

/* Gives the next grant, parents first; false at the end. A `per node` grant has depth 0. */
bool jslm_allocation_next(const jslm_allocation *allocation, jslm_cursor *cursor, jslm_grant *grant);

/* An edge that a `via` got, or that a request followed down a subsystem. */
typedef struct {
    uint32_t request;
    const char *subsystem;
    uint32_t from, to; /* the target or supplier, and the vertex that asked for it */
} jslm_link;

/* An amount drawn from one pool on a supply path. */
typedef struct {
    uint32_t request;
    const char *subsystem;
    uint32_t pool, owner; /* the pool vertex, and the vertex it hangs on */
    uint64_t amount;      /* in the finest unit that its type has in the cluster */
} jslm_debit;

/*
 * Each gives the next, from a cursor of its own; false at the end. Two vertices may be linked, and a pool
 * debited, more than once. A flow has debits and no grants. The target of a `via` to a type is also a grant
 * of that request, with what was taken from it beneath.
 */
bool jslm_allocation_next_link(const jslm_allocation *allocation, jslm_cursor *cursor, jslm_link *link);
bool jslm_allocation_next_debit(const jslm_allocation *allocation, jslm_cursor *cursor, jslm_debit *debit);

/* Whether a request's count was a range or a list, so that it might have got another number. */
bool jslm_allocation_was_range(const jslm_allocation *allocation, uint32_t request);
/* How many slots it has, not counting those that only hold other slots. */
uint64_t jslm_allocation_slot_count(const jslm_allocation *allocation);

typedef struct {
    unsigned api;
    double starttime, expiration; /* seconds since the epoch; 0 leaves the key out */
} jslm_rv1_options;

/*
 * Appends the allocation as one line of Rv1 (RFC 20) JSON, without a newline: R_lite with the cores and GPUs
 * held exclusively or asked for, nodelist, nslots and properties. `options` may be NULL. An allocation that
 * lies in the workspace stays valid.
 */
jslm_status jslm_write_rv1(const jslm_allocation *allocation, jslm_workspace *workspace,
                           const jslm_rv1_options *options, jslm_buffer *out);

/* ---- Time --------------------------------------------------------------------------------------------- */

/* Times are whole numbers, in any one unit and from any origin. An interval excludes its end. */
#define JSLM_FOREVER INT64_MAX

typedef struct jslm_timeline jslm_timeline; /* what is held, and when */

/* An idle cluster, with the vertices down that were built so. NULL when out of memory. */
jslm_timeline *jslm_timeline_new(const jslm_cluster *cluster);
/*
 * Likewise, but it offers only what the allocation holds: its exclusive vertices with all in them, its
 * amounts of pools and flows, and a share of what it shares or lies in. The allocation need not outlive the
 * call.
 */
jslm_timeline *jslm_timeline_within(const jslm_allocation *allocation);
void jslm_timeline_free(jslm_timeline *timeline);

typedef struct {
    unsigned api;
    uint64_t budget;          /* backtracking steps for each start tried; 0 is JSLM_DEFAULT_BUDGET */
    int64_t earliest, latest; /* the start lies between them, both included; `latest` may be JSLM_FOREVER */
    int64_t duration;         /* 1 or more, or JSLM_FOREVER */
} jslm_time_options;

/*
 * Finds the earliest start from which the job's minimum fits for its whole duration, and places it there as
 * jslm_match would. It holds nothing. JSLM_ALLOCATED sets `start`, which may be NULL. JSLM_BUSY: it fits at
 * no allowed start, and is not shown to be too much for what the timeline offers, idle and with every host
 * up. JSLM_UNDECIDED: the budget ran out at some start, so no later one is known to be the earliest.
 */
jslm_status jslm_timeline_match(jslm_timeline *timeline, const jslm_binding *binding,
                                jslm_workspace *workspace, const jslm_time_options *options,
                                jslm_result *result, int64_t *start, jslm_error *error);
/* Says why such a match just gave `verdict`; for JSLM_BUSY, what is in the way at the latest start. */
jslm_status jslm_timeline_explain(jslm_timeline *timeline, const jslm_binding *binding,
                                  jslm_workspace *workspace, const jslm_time_options *options,
                                  jslm_verdict verdict, jslm_reason *reason, jslm_error *error);

/* For a caller that knows whose the holds are. Each may be NULL, and stands before "room for only 2". */
typedef struct {
    const char *when;    /* "in the end " */
    const char *holders; /* "reservations leave", in place of the words for other jobs */
} jslm_wording;

jslm_status jslm_timeline_explain_as(jslm_timeline *timeline, const jslm_binding *binding,
                                     jslm_workspace *workspace, const jslm_time_options *options,
                                     jslm_verdict verdict, jslm_wording wording, jslm_reason *reason,
                                     jslm_error *error);

typedef struct {
    uint32_t holds; /* how many meet the job's interval at its latest start */
    bool varies;    /* an earlier start may have more room than that one */
    uint32_t hold;  /* if it has one start and could begin then: a later hold that stops it; else JSLM_NONE */
} jslm_obstacle;

/* What is in the way of a job for which such a match just gave JSLM_BUSY. */
jslm_status jslm_timeline_obstacle(jslm_timeline *timeline, const jslm_binding *binding,
                                   jslm_workspace *workspace, const jslm_time_options *options,
                                   jslm_obstacle *obstacle, jslm_error *error);

/*
 * Holds an allocation from `start` until `end`, and gives the hold's number in `hold`, which may be NULL. The
 * allocation need not outlive the call. JSLM_INVALID if the interval is empty, or some of it is held then or
 * is not offered; being down is no obstacle. JSLM_TOO_LARGE beyond JSLM_MAX_MEMBERS holds at a time.
 */
jslm_status jslm_timeline_hold(jslm_timeline *timeline, const jslm_allocation *allocation, int64_t start,
                               int64_t end, uint32_t *hold, jslm_error *error);
/* Ends a hold at `at`, unless it has ended by then; at or before its start, that drops it. */
jslm_status jslm_timeline_release(jslm_timeline *timeline, uint32_t hold, int64_t at, jslm_error *error);
/* Moves a hold's end either way. JSLM_INVALID if it has ended, or some of it is held in the time added. */
jslm_status jslm_timeline_set_end(jslm_timeline *timeline, uint32_t hold, int64_t end, jslm_error *error);
/*
 * From `at` to its end, a hold holds this allocation instead, under a new number; until `at` it goes on under
 * the old one. JSLM_INVALID if it has ended by then, or as for jslm_timeline_hold.
 */
jslm_status jslm_timeline_exchange(jslm_timeline *timeline, uint32_t *hold, const jslm_allocation *allocation,
                                   int64_t at, jslm_error *error);
/*
 * As jslm_resize, for the rest of the hold that has this allocation. It holds nothing: pass the result to
 * jslm_timeline_exchange. JSLM_INVALID also if the hold has ended by then, or holds something else.
 */
jslm_status jslm_timeline_resize(jslm_timeline *timeline, uint32_t hold, const jslm_binding *binding,
                                 jslm_workspace *workspace, const jslm_allocation *allocation,
                                 const jslm_resize_options *options, jslm_result *result, jslm_error *error);

/*
 * Says that the time is `now`, or later if that was said before. No match starts earlier from here on, and
 * the holds that have ended are forgotten; releasing one does nothing. A timeline that lives long needs this.
 */
void jslm_timeline_advance(jslm_timeline *timeline, int64_t now);
/* Takes a vertex out of service, for all times, or puts it back. Holds on it stay. */
jslm_status jslm_timeline_set_down(jslm_timeline *timeline, uint32_t vertex, bool down);
/* A vertex that is down in the timeline and takes some of the allocation away; or JSLM_NONE. */
uint32_t jslm_timeline_down_vertex(const jslm_timeline *timeline, const jslm_allocation *allocation);

/* What jslm_timeline_rivals remembers. Free it once a hold is changed, or a timeline advances, has an outage
 * or is freed. */
typedef struct jslm_endings jslm_endings;
void jslm_endings_free(jslm_endings *endings);

/* About a job that fits at `start`, does not a moment sooner, and holds nothing yet. */
typedef struct {
    unsigned api;
    jslm_timeline *timeline;
    const void *const
        *owners; /* by hold number; holds may share one, and a hold without one is never named */
    size_t owner_count;
    const jslm_allocation *allocation; /* what it gets; not a workspace's own */
    int64_t start, duration;
    /* The rest may be left out. The answer is then those that hold its allocation. */
    const jslm_binding *binding;
    uint64_t budget;               /* for each trial; once one runs out, no more owners are left out */
    jslm_workspace *workspaces[2]; /* any second one is for when the first's allocation is not accepted */
    bool (*accepts)(void *context, const jslm_allocation *allocation); /* NULL accepts all */
    void *context;
} jslm_rival_query;

/*
 * Says whose end the job waits for: it appends to `owners`, as pointers and oldest first, owners of holds
 * that end at `start`. Without them all it would fit sooner, and with any one it would not. `*endings` starts
 * as NULL.
 */
jslm_status jslm_timeline_rivals(const jslm_rival_query *query, jslm_endings **endings, jslm_buffer *owners,
                                 jslm_error *error);

/* Whether one holds exclusively what the other uses, or both draw on one pool. True when out of memory. */
bool jslm_allocations_compete(const jslm_allocation *a, const jslm_allocation *b);
/* A vertex that the cluster was built with down and that takes some of the allocation away; or JSLM_NONE. */
uint32_t jslm_allocation_down_vertex(const jslm_allocation *allocation);

#ifdef __cplusplus
}
#endif

#endif
