/*
 * The stages of reading Rv2. The first object's tree becomes entries (entry.c), which are counted and
 * then expanded into vertices (expand.c); hosts get their names and ranks (hosts.c); later objects
 * add edges (edges.c) between the vertices that paths name (path.c). Each returns false after filling
 * in the error.
 */
#ifndef JSL_FORMATS_RV2_READER_H
#define JSL_FORMATS_RV2_READER_H

#include "runtime/formats/json/value.h"
#include "runtime/formats/model/assembly.h"
#include "runtime/formats/model/name_table.h"
#include "runtime/formats/model/records.h"

/* Hosts take their names and ranks from one of two lists. */
typedef enum { RV2_NODES, RV2_OTHER_HOSTS, RV2_NO_HOST } Rv2Roster;

typedef struct Rv2Entry {
    const JsonValue *source, *attributes;
    struct Rv2Entry *parent, *first_child, *next;
    const struct Rv2Entry *scope; /* the ancestor that "ids_under" names */
    jslm_vertex vertex;           /* all but the id and the rank */
    jslm_idset *ids;
    uint32_t id_sets;      /* how many there are of those */
    uint32_t array_length; /* of the arrays on its branch so far; 0 for none */
    uint32_t type, twin;
    uint32_t number; /* entries are counted from 0 */
    Rv2Roster roster;
    bool slot, follows, merges, in_host;
} Rv2Entry;

/* Numbered as the builder numbers them. */
typedef struct {
    const Rv2Entry *entry;
    uint32_t parent, id;
} Rv2Vertex;

typedef struct {
    uint32_t rank, vertex;
    const JsonValue *rank_source;
} Rv2Host;

/* The hosts that have one name. */
typedef struct {
    uint32_t count, vertex;
} Rv2Named;

/* A node whose contents are left to the builder, which copies the model's. */
typedef struct {
    uint32_t vertex, model;
} Rv2Replica;

typedef struct {
    ClusterError *error;
    Assembly assembly;
    const JsonValue *header;
    Rv2Entry top; /* its children are the roots */
    uint32_t entry_count;
    NameTable types;
    jslm_buffer vertices;                 /* Rv2Vertex */
    jslm_buffer replicas;                 /* Rv2Replica, by vertex */
    jslm_buffer tree_order;               /* once those are filled: the vertices as the tree lists them */
    jslm_buffer rosters[RV2_NO_HOST];     /* Rv2Host, in the order of expansion */
    jslm_buffer hosts;                    /* Rv2Host, by rank */
    NameTable host_names;                 /* Rv2Named */
    uint32_t *first_child, *next_sibling; /* made for the first path; the roots hang on one more at the end */
    uint64_t siblings_passed;             /* by all paths so far */
    jslm_buffer by_id;                    /* every vertex by parent and id, once those are many */
    NameTable subsystems;
    jslm_buffer edges; /* Arc */
} Rv2Reader;

static inline const Rv2Vertex *rv2_vertex(const Rv2Reader *reader, uint32_t vertex)
{
    return RECORDS(reader->vertices, Rv2Vertex) + vertex;
}

/* Goes through an array, or through one value that stands for an array of itself. */
#define RV2_EACH(item, list)                                                                                 \
    for (const JsonValue *item = (list) && (list)->kind == TOKEN_ARRAY ? (list)->first : (list); item;       \
         item = item == (list) ? NULL : item->next)

bool rv2_read_entries(Rv2Reader *reader, const JsonValue *resources);
void rv2_free_entries(Rv2Entry *first);
/* The ids of an entry at one position of its branch's arrays. */
const jslm_idset *rv2_entry_ids(const Rv2Entry *entry, uint32_t position);
/* How many positions an entry runs through itself: more than 1 only for the first array of a branch. */
uint32_t rv2_entry_turns(const Rv2Entry *entry);

bool rv2_expand(Rv2Reader *reader);
/* Gives every replica vertices of its own, for a path to name. That outdates `first_child`. */
bool rv2_fill_replicas(Rv2Reader *reader);
bool rv2_link(Rv2Reader *reader, const char *subsystem, uint32_t from, uint32_t to, const JsonValue *source);
bool rv2_add_edge(Rv2Reader *reader, const JsonValue *object);
bool rv2_finish_edges(Rv2Reader *reader);
/* Appends the numbers of the vertices that a path names: at least one. */
bool rv2_resolve_path(Rv2Reader *reader, const JsonValue *path, jslm_buffer *found);

/* Names and ranks the hosts, and applies the first object's "properties" and "down". */
bool rv2_read_hosts(Rv2Reader *reader);
bool rv2_add_attribute(Rv2Reader *reader, const JsonValue *object);
bool rv2_add_queue(Rv2Reader *reader, const JsonValue *object);

#endif
