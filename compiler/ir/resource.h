/* The resources that a job asks for: a tree whose counts multiply inward. */
#ifndef JSL_IR_RESOURCE_H
#define JSL_IR_RESOURCE_H

#include <jansson.h>

#include "compiler/base/quantity.h"
#include "compiler/base/source.h"

/* The eight types of jobspec v2, which the language and the targets treat specially. */
typedef enum {
    ROLE_OTHER,
    ROLE_NODE,
    ROLE_SOCKET,
    ROLE_CORE,
    ROLE_THREAD,
    ROLE_GPU,
    ROLE_MEMORY,
    ROLE_STORAGE,
    ROLE_SLOT,
} Role;

/* A set of roles. */
typedef unsigned Roles;
#define ROLE_BIT(role) (1U << (role))
#define CPU_ROLES (ROLE_BIT(ROLE_CORE) | ROLE_BIT(ROLE_THREAD))
#define SPINE_ROLES (ROLE_BIT(ROLE_NODE) | ROLE_BIT(ROLE_SOCKET) | CPU_ROLES)
#define COMPUTE_ROLES (SPINE_ROLES | ROLE_BIT(ROLE_GPU))

/* A graph of links other than containment. */
typedef struct {
    const char *name;
    bool is_flow; /* its pools are drawn along the whole supply path */
    Span span;
} Subsystem;

typedef struct Type {
    const char *name;
    Role role;
    bool is_pool;
    Dimension dimension;                /* of a pool's amounts; none if any number will do */
    VECTOR(const struct Type *) within; /* empty: anywhere */
    const Subsystem *subsystem;         /* NULL: containment */
    Span span;                          /* of its name, where it is declared */
} Type;

/* A type known only by its name, as a jobspec's are. */
Type *type_new(Arena *arena, const char *name);

typedef enum { COUNT_EXACT, COUNT_RANGE, COUNT_LIST } CountKind;
typedef VECTOR(int64_t) Integers;

typedef struct {
    CountKind kind;
    char step_operator; /* a range's: + * or ^ */
    int64_t min, max;   /* for every kind; `max` is 0 for an open range */
    int64_t step;
    const Integers *choices; /* a list's, ascending */
} Count;

Count count_exactly(int64_t number);
/* Why RFC 14 forbids the range, or NULL. */
const char *count_range_fault(Count range);
/* As jsl writes it: `4`, `2..64 by *2`, `4GiB..`. `unit` may be NULL. */
void text_add_count(Text *text, Count count, const char *unit);

typedef enum { SHARING_DEFAULT, SHARING_EXCLUSIVE, SHARING_SHARED } Sharing;

/* `where KEY COMPARISON VALUE` */
typedef struct {
    const char *key;
    const char *comparison; /* == != < <= > >= */
    json_t *value;          /* a string, number or boolean */
    Span span;
} Test;

typedef VECTOR(Test) Tests;

typedef struct Resource Resource;
typedef VECTOR(Resource *) Resources;

struct Resource {
    const Type *type; /* NULL only for an edge to a label */
    Count count;
    const char *unit;  /* or NULL */
    const char *label; /* every slot has one; on an edge, the label it leads to */
    const char *edge;  /* the subsystem, if this is a `via` */
    const char *id;    /* a jobspec's `id`: which ones will do; or NULL */
    Tests tests;
    Resources children;
    Resource *parent;
    int64_t total;        /* `slot 5 total`: how many of the slots run tasks; else 0 */
    uint32_t alternative; /* of slots joined by `or`, which are neighbours: 1 for the first, 2 ...; else 0 */
    uint32_t position;    /* among its siblings */
    Sharing sharing;
    bool per_node;
    bool miscounted; /* an error spoilt its count, which stands at 1 */
    bool implied;    /* the compiler added it */
    Span span;       /* its header; for an implied one, that of what implied it */
};

/* Its tests, and those that say its `id`: a run of numbers, or else a name. False for any other `id`. */
bool resource_all_tests(Arena *arena, const Resource *resource, Tests *tests);

/* False for every edge. */
bool resource_is(const Resource *resource, Roles roles);
bool resource_is_slot(const Resource *resource);
/* The first with one of `roles`, depth first and not through edges; or NULL. */
Resource *resources_find(const Resources *resources, Roles roles);
Resource *resources_find_type(const Resources *resources, const char *type);
/* The nearest with one of `roles` strictly above; or NULL. */
Resource *resource_above(const Resource *resource, Roles roles);
bool resource_contains(const Resource *outer, const Resource *inner); /* also if they are the same */
/* As it says, or else by whether it is in a slot. */
bool resource_is_exclusive(const Resource *resource);

/* How many of a resource there are at the least, when the counts above it are multiplied in. */
typedef struct {
    int64_t least; /* INT64_MAX if it overflowed */
    bool exact;    /* no count on the way is a range or a list */
    bool overflow;
} Multiple;

/* In one `outer`, whose own count is left out; in the whole job if `outer` is NULL. */
Multiple resource_multiple(const Resource *resource, const Resource *outer);
/* Gives a slot that has a `total` its share of that under each parent, rounded up. */
void resource_spread_total(Resource *slot);

static inline int64_t resource_least(const Resource *resource, const Resource *outer)
{
    return resource_multiple(resource, outer).least;
}

/* Appends to `parent`'s children, or to `roots` if it is NULL. */
void resource_attach(Arena *arena, Resources *roots, Resource *parent, Resource *child);
/* The one after `resource` in depth-first order, edges too; the first if it is NULL. NULL at the end. */
Resource *resource_next(const Resources *roots, const Resource *resource);

#define EACH_RESOURCE(name, roots)                                                                           \
    for (Resource *name = resource_next(roots, NULL); name; name = resource_next(roots, name))

#endif
