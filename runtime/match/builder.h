/* A cluster while it is being described: vertices in the order added, each knowing only its parent. */
#ifndef JSLM_BUILDER_H
#define JSLM_BUILDER_H

#include "runtime/match/cluster.h"

typedef struct {
    uint32_t kind, name;
    uint32_t id, rank, parent; /* each may be JSLM_NONE */
    bool down;
} Draft;

struct jslm_builder {
    Strings strings;
    jslm_buffer drafts, kinds, attributes, edges; /* arrays of Draft, Kind, Attribute and Edge */
    Table kind_index;
};

static inline uint32_t draft_count(const jslm_builder *builder)
{
    return (uint32_t)(builder->drafts.length / sizeof(Draft));
}

static inline Draft *draft_at(const jslm_builder *builder, uint32_t index)
{
    return (Draft *)builder->drafts.data + index;
}

/* The stages of jslm_builder_finish, in order. Each fills in more of the cluster. */
jslm_status jslm_gather_types(jslm_cluster *cluster, const jslm_builder *builder, jslm_error *error);
/* Leaves each vertex's kind in its `shape`, and in numbers[i] the vertex that draft i became. */
jslm_status jslm_order_vertices(jslm_cluster *cluster, const jslm_builder *builder, uint32_t *numbers,
                                jslm_error *error);
jslm_status jslm_index_shapes(jslm_cluster *cluster, jslm_error *error);
bool jslm_index_edges(jslm_cluster *cluster);
bool jslm_number_foreign_vertices(jslm_cluster *cluster);

#endif
