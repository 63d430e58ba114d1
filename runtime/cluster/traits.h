/*
 * Who has which attribute. A trait is a key with one value, and lists its holders as runs of like words of a
 * bit set. So a property or a test is bound by the values that there are, not by the vertices.
 */
#ifndef JSLM_CLUSTER_TRAITS_H
#define JSLM_CLUSTER_TRAITS_H

#include "runtime/cluster/cluster.h"

typedef enum { BY_POSITION, BY_HOST } Numbering;

typedef struct {
    uint32_t key, value; /* strings */
    uint32_t latest[2];  /* by Numbering: the last of its runs in the cluster's `holders`, or JSLM_NONE */
} Trait;

static inline Trait *first_trait(const jslm_cluster *cluster)
{
    return (Trait *)cluster->traits.data;
}

static inline Trait *traits_end(const jslm_cluster *cluster)
{
    return cluster->traits.data ? (Trait *)(cluster->traits.data + cluster->traits.length) : NULL;
}

/* Needs the attributes, positions and hosts. False when out of memory. */
bool jslm_index_traits(jslm_cluster *cluster);
/* Sets the bits of a trait's holders in a range, counted from the word of its first. False if it has none
 * anywhere. */
bool jslm_add_holders(const jslm_cluster *cluster, const Trait *trait, Numbering numbering, uint64_t *bits,
                      Range range);

#endif
