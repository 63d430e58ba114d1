/* A cluster block on its way into the runtime's builder. */
#ifndef JSL_LOWER_EXPANSION_H
#define JSL_LOWER_EXPANSION_H

#include "compiler/lower/cluster.h"

/* A vertex that links may start from, lead to or pass through. They are listed depth first. */
typedef struct {
    const Part *part;
    const char *name;
    int64_t id;
    uint32_t vertex;      /* the builder's number */
    uint32_t parent, end; /* positions in the list; the parent may be JSLM_NONE */
    uint32_t host;        /* likewise, of the host that it lies strictly in */
} Made;

typedef VECTOR(uint32_t) Positions;

typedef struct {
    const Cluster *cluster;
    Diagnostics *diagnostics;
    Arena arena;
    jslm_builder *builder;
    struct PartState *states; /* by the part's number */
    VECTOR(struct Selection *) selections;
    VECTOR(Made) made;
    Positions *made_by_part; /* by the part's number; for an addition, the hosts that got it */
    Strings subsystems;
    jslm_buffer arcs; /* the edges outside containment, in which to look for a cycle */
    bool failed;
} Expansion;

/* Each marks the expansion as failed when it reports. */
Diagnostic *expansion_fail(Expansion *expansion, Code code, Span span, const char *format, ...)
    PRINTF_LIKE(4);
bool expansion_check(Expansion *expansion, jslm_status status, const jslm_error *error, Span span);

/* cluster_links.c */
void expansion_add_edge(Expansion *expansion, const char *subsystem, uint32_t from, uint32_t to, Span span);
/* Adds the edges of other subsystems, written or implied by nesting, and refuses a cycle. */
void link_subsystems(Expansion *expansion);
/* The `via` that supplies a vertex in that subsystem, which may be NULL; or else its own statement. */
Span span_of_vertex(const Expansion *expansion, uint32_t vertex, const char *subsystem);
/* Whether the part is a pool that is drawn along a supply path. */
bool is_flow_pool(const Part *part);

#endif
