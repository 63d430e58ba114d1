/* A `cluster` block: a tree of parts whose counts multiply inward. */
#ifndef JSL_IR_CLUSTER_H
#define JSL_IR_CLUSTER_H

#include "compiler/ir/resource.h"
#include "jslmatch.h"

/* Settings keep the span of their statement, for targets that must refuse one. No span: not given. */
typedef struct {
    const char *text;
    Span span;
} TextSetting;

/* An attribute, a property (its value is "") or, with no key, `down`. */
typedef struct {
    const char *key, *value;
    bool of_hosts;     /* it is for the hosts in the part, not for the part's own vertices */
    TextSetting hosts; /* only these of them; not given: all */
} Mark;

/* `via SUBSYSTEM TARGET`: the nearest targets supply the part's vertices. */
typedef struct {
    const Subsystem *subsystem;
    const char *target; /* a label, or else a type */
    VECTOR(Test) tests;
    Span span;
} Link;

typedef struct Part Part;
typedef VECTOR(Part *) Parts;

struct Part {
    const Type *type; /* NULL for an addition, and for a root that is no vertex */
    int64_t count;    /* under each parent */
    int64_t size;     /* of each vertex of a pool */
    const char *unit, *label;
    TextSetting ids, name, ranks;
    TextSetting hosts; /* names its hosts in turn; for an addition, picks the hosts that get it */
    VECTOR(Mark) marks;
    VECTOR(Link) links;
    Parts parts;
    Parts additions; /* `on "HOSTS" { ... }` */
    bool holds_nodes;
    uint32_t number; /* in its cluster */
    Span span;
};

typedef struct {
    jslm_queue settings;
    Span span, hosts_span;
} ClusterQueue;

typedef struct {
    const char *name;
    Span span; /* of the name */
    Part *root;
    Parts parts; /* all, by number */
    VECTOR(ClusterQueue) queues;
    bool damaged;
} Cluster;

typedef VECTOR(Cluster *) Clusters;

#endif
