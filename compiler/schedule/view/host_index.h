/* A cluster's hosts, and what each has. The views number them by their place in order of rank. */
#ifndef JSL_SCHEDULE_VIEW_HOST_INDEX_H
#define JSL_SCHEDULE_VIEW_HOST_INDEX_H

#include "compiler/schedule/schedule.h"

/* A type of what hosts hand out: the host itself, cores, GPUs, then the pools and leaves that they have. */
typedef struct {
    const char *type, *unit;
} Kind;

enum { KIND_HOST, KIND_CORE, KIND_GPU };
#define KIND_NONE UINT32_MAX /* of what only holds other things, such as a socket */

typedef struct {
    const char *name;
    uint64_t *stock, *usable; /* by kind; the second leaves out what is down */
    bool down;
} Host;

typedef struct {
    uint32_t host; /* JSLM_NONE outside hosts */
    uint32_t end, kind;
    uint64_t size, offset; /* the offset is how much of its kind comes before it in its host */
    bool pool, down;
} VertexPlace;

typedef struct {
    VECTOR(Host) hosts;
    VECTOR(Kind) kinds;
    VertexPlace *places; /* by vertex */
} HostIndex;

HostIndex host_index_of(Arena *arena, const jslm_cluster *cluster);

#endif
