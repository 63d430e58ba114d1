/* A cluster while it is being described: vertices in the order added, each knowing only its parent. */
#ifndef JSLM_CLUSTER_BUILDER_H
#define JSLM_CLUSTER_BUILDER_H

#include "runtime/cluster/cluster.h"

typedef struct {
    uint32_t kind, name;
    uint32_t id, rank, parent; /* each may be JSLM_NONE */
    unsigned model : 31;       /* one more than the draft whose contents it copies, or 0 */
    unsigned down : 1;
} Draft;

typedef jslm_status FinishingStage(jslm_cluster *cluster, const jslm_builder *builder,
                                   const uint32_t *numbers, jslm_error *error);

struct jslm_builder {
    Strings strings;
    jslm_buffer drafts, kinds, attributes, edges,
        queues; /* arrays of Draft, Kind, Attribute, Edge and ClusterQueue */
    HashTable kind_index;
    uint32_t latest_kind;
    bool has_copies;
    /* Set with the first attribute, queue or such edge, so that only a program with any links these. */
    FinishingStage *index_attributes, *index_queues;
    bool (*index_edges)(jslm_cluster *cluster);
};

static inline uint32_t draft_count(const jslm_builder *builder)
{
    return (uint32_t)(builder->drafts.length / sizeof(Draft));
}

static inline Draft *draft_at(const jslm_builder *builder, uint32_t index)
{
    return (Draft *)builder->drafts.data + index;
}

jslm_status jslm_over_limit(jslm_error *error, const char *what);

/* Finds shapes. The cluster points at them and their tallies as they grow, and keeps them. */
typedef struct {
    jslm_cluster *cluster;
    jslm_buffer shapes, tallies;
    HashTable index;
    uint32_t *tally_of;   /* by type: where the newest shape to hold it tallies it */
    uint32_t *leaf_shape; /* by kind: one more than the shape of a leaf that is no host, or 0 */
} Indexer;

/* Each returns false when out of memory. Close the indexer either way. */
bool jslm_indexer_open(Indexer *indexer, jslm_cluster *cluster);
/* Replaces the kind in a vertex's `shape` by its shape. Its children have theirs already. */
bool jslm_find_shape(Indexer *indexer, uint32_t vertex);
void jslm_indexer_close(Indexer *indexer);

/* The stages of jslm_builder_finish, in order. Each fills in more of the cluster. */
jslm_status jslm_gather_types(jslm_cluster *cluster, const jslm_builder *builder, jslm_error *error);
/* Leaves in numbers[i] the vertex that draft i became. */
jslm_status jslm_order_vertices(jslm_cluster *cluster, const jslm_builder *builder, uint32_t *numbers,
                                jslm_error *error);
jslm_status jslm_assign_positions(jslm_cluster *cluster, jslm_error *error);
bool jslm_index_edges(jslm_cluster *cluster);
bool jslm_number_foreign_vertices(jslm_cluster *cluster);
FinishingStage jslm_index_attributes;

#endif
