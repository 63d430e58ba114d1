/* What the parts of importing a cluster share. */
#ifndef JSL_IMPORT_CLUSTER_PARTS_H
#define JSL_IMPORT_CLUSTER_PARTS_H

#include "compiler/import/print/modules.h"
#include "compiler/import/print/write.h"
#include "runtime/formats/model/fold.h"

typedef VECTOR(uint32_t) Items;

/* A type, as the program will have it. */
typedef struct {
    const char *name;
    const char *subsystem; /* NULL: containment */
    const char *unit;      /* of its first vertex */
    bool is_pool;
    bool is_met, is_declared; /* by a vertex; by a module */
} BlockType;

typedef struct {
    Arena *arena;
    Outline outline;
    Text text;
    uint32_t root;           /* the item that the block itself stands for, or the top */
    BlockType *types;        /* by the outline's numbers */
    Map flows;               /* the subsystems that are flows */
    const char **host_names; /* these three by item, or NULL */
    const char **labels;
    const char **vias;   /* its `via` statements */
    bool ranks_by_entry; /* no one list will do for the nodes */
} Importer;

/* types.c: the unit as jsl spells it; "" if it has no such unit. */
const char *block_unit(const char *unit);
/* Decides on the types, and writes the `use`, `subsystem` and `type` lines. */
void declare_types(Importer *importer);

/* links.c: finds the labels and `via` statements that give the cluster's edges. */
void plan_links(Importer *importer);

/* hosts.c: gives each host a name of its own, and decides where ranks are written. */
void plan_hosts(Importer *importer);
/* The statements about all the nodes. */
void write_node_lists(Importer *importer);
/* What the block of these hosts must say itself. */
void write_own_lists(Importer *importer, const Items *hosts);
/* Writes the hosts as a quoted hostlist. */
void write_names(Importer *importer, const char *before, const Items *hosts, const char *after);
void write_attribute(Importer *importer, jslm_attribute attribute);
/* Writes `WORD "IDSET"`, and frees the set. */
void write_idset(Importer *importer, const char *word, jslm_idset *set);

/* queues.c */
void write_queues(Importer *importer);

#endif
