/* Small clusters and jobs as plain data, shared by the generators, the brute-force matcher and the checks. */
#ifndef JSL_TESTS_MATCH_ORACLE_MODEL_H
#define JSL_TESTS_MATCH_ORACLE_MODEL_H

#include <stdio.h>

#include "jslmatch.h"

enum { MODEL_VERTICES = 64, MODEL_REQUESTS = 32, MODEL_CONSTRAINTS = 8, MODEL_GRADES = 3, ABSENT = -1 };

/*
 * From the outside in. Memory and SSDs are pools of GiB; sockets to memory are inside nodes; the last two are
 * flows, whose pools have their owner for a parent.
 */
typedef enum {
    ROOT,
    PFS,
    PANEL,
    PDU,
    RACK,
    RABBIT,
    SSD,
    NODE,
    SOCKET,
    CORE,
    GPU,
    MEMORY,
    POWER,
    BANDWIDTH,
    KIND_COUNT
} Kind;

/* Rabbits supply storage, panels and PDUs the grid, and file systems I/O. */
typedef enum { STORAGE, GRID, IO, SUBSYSTEM_COUNT } Subsystem;

typedef uint64_t VertexSet;

#define ONLY(vertex) ((VertexSet)1 << (vertex))
#define HAS(set, vertex) (((set)&ONLY(vertex)) != 0)

typedef struct {
    Kind kind;
    int parent, id, size;
    int rank;                             /* of a node */
    int grade;                            /* what `where` tests look at, or ABSENT */
    bool fast;                            /* a property of a node */
    bool apart;                           /* it stands only in its own subsystem */
    VertexSet suppliers[SUBSYSTEM_COUNT]; /* those with an edge to it */

    /* model_derive works these out. */
    VertexSet subtree;                   /* itself and all beneath it */
    VertexSet upstream[SUBSYSTEM_COUNT]; /* what reaches it, or something it lies in, by edges */
    VertexSet reach;                     /* its subtree, and all that it is upstream of */
} ModelVertex;

/* Parents come first. Vertex 0 stands for the whole cluster. */
typedef struct {
    ModelVertex vertices[MODEL_VERTICES];
    int count;
    VertexSet of_kind[KIND_COUNT];
    bool forest; /* the library is not told of vertex 0 */
} ModelCluster;

typedef struct {
    jslm_request_kind form;
    int parent; /* or ABSENT */
    Kind kind;
    jslm_count count;
    const char *unit;
    jslm_sharing sharing;
    bool per_node;
    int grade; /* that its test compares with, or ABSENT */
    jslm_comparison comparison;
    bool numeric;
    int target; /* the request whose label an edge names, or ABSENT; `kind` is that one's */
} ModelRequest;

typedef struct {
    jslm_constraint_kind kind;
    int first_operand, operand_count;
    char value[32];
} ModelConstraint;

/* Requests are in the order written, parents first, so they have the numbers that a plan gives them. */
typedef struct {
    ModelRequest requests[MODEL_REQUESTS];
    int count;
    ModelConstraint constraints[MODEL_CONSTRAINTS]; /* the first is the root */
    int constraint_count;
    VertexSet forbidden; /* the nodes that fail the constraint */
} ModelJob;

const char *model_kind_name(Kind kind);
/* What a test compares with. */
const char *model_grade_text(int grade, bool numeric);
bool model_is_pool(Kind kind);
bool model_is_flow(Kind kind);
/* The subsystem that a kind supplies, or flows in. */
Subsystem model_subsystem(Kind kind);
const char *model_subsystem_name(Subsystem subsystem);
/* Fills in what follows from the vertices' kinds, parents and suppliers. */
void model_derive(ModelCluster *cluster);
/* The vertices of `set` and all beneath them. */
VertexSet model_subtrees(const ModelCluster *cluster, VertexSet set);

/* The same cluster and job for the library. */
jslm_cluster *model_build_cluster(const ModelCluster *cluster);
jslm_binding *model_bind_job(const ModelJob *job, const jslm_cluster *cluster);
/* The model's number for a vertex of the library's cluster. */
int model_vertex_of(const ModelCluster *cluster, const jslm_cluster *built, uint32_t vertex);

void model_print_cluster(const ModelCluster *cluster, FILE *out);
void model_print_job(const ModelJob *job, FILE *out);

#endif
