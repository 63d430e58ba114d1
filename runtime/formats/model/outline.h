/*
 * A cluster or an allocation as the one tree in which it is written down: its roots side by side, a flow pool
 * beneath its owner, and slots where they lie. fold.h then finds what repeats in it.
 * Functions that return bool return false, and those that return an item JSLM_NONE, when out of memory.
 */
#ifndef JSL_FORMATS_MODEL_OUTLINE_H
#define JSL_FORMATS_MODEL_OUTLINE_H

#include "runtime/formats/model/name_table.h"
#include "runtime/formats/model/records.h"

enum { OUTLINE_TOP }; /* the item that holds the roots */

typedef struct {
    uint32_t vertex;                    /* JSLM_NONE for a slot, and for the top */
    uint32_t parent, first_child, next; /* items */
    uint32_t type, id;                  /* the type's number in `types` */
    uint32_t twin;                      /* how many earlier siblings have the same type and id */
    uint64_t size;
    const char *unit, *label;

    bool slot, ranged, required; /* a slot of a range may be part of its minimum */
    bool exclusive, merged;      /* merged: another item stands for the same vertex */
    bool foreign;                /* it stands only in another subsystem, which links it to its parent */
    bool host, in_host;
    bool listed;  /* a host whose attributes and state are given in lists beside the tree */
    bool apart;   /* it must not be folded with any other */
    bool counted; /* its id goes without saying, and so do those of its kind */

    uint32_t tag;                               /* the writer's own: items fold only if theirs are equal */
    uint32_t shape, form, run_length, run_last; /* see fold.h */
} OutlineItem;

typedef struct {
    const jslm_cluster *cluster;
    jslm_buffer items;
    NameTable types;
    jslm_buffer edges; /* OutlineEdge, less those that the tree implies */
    bool is_allocation;
} Outline;

typedef struct {
    const char *subsystem;
    uint32_t from, to; /* items */
} OutlineEdge;

/* Free the outline either way. */
bool outline_cluster(Outline *outline, const jslm_cluster *cluster);
bool outline_allocation(Outline *outline, const jslm_cluster *cluster, const jslm_allocation *allocation);
void outline_free(Outline *outline);

static inline OutlineItem *outline_item(const Outline *outline, uint32_t item)
{
    return RECORDS(outline->items, OutlineItem) + item;
}

static inline uint32_t outline_count(const Outline *outline)
{
    return RECORD_COUNT(outline->items, OutlineItem);
}

jslm_vertex_info outline_vertex(const Outline *outline, uint32_t vertex);
const char *outline_type(const Outline *outline, uint32_t item);
/* The item after this one, depth first; JSLM_NONE after the last. */
uint32_t outline_next(const Outline *outline, uint32_t item);
/* The nearest item above that is no slot. */
uint32_t outline_holder(const Outline *outline, uint32_t item);

/* For making outlines: open, add items in any order, arrange. A `vertex` of JSLM_NONE adds a slot. */
bool outline_open(Outline *outline, const jslm_cluster *cluster);
uint32_t outline_add(Outline *outline, uint32_t parent, uint32_t vertex);
bool outline_add_edge(Outline *outline, const char *subsystem, uint32_t from, uint32_t to);
bool outline_arrange(Outline *outline);

#endif
