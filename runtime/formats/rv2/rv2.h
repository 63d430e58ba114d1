/* Rv2, the compact form of a cluster or an allocation: a stream of JSON objects. See docs/reference/rv2.md.
 */
#ifndef JSL_FORMATS_RV2_H
#define JSL_FORMATS_RV2_H

#include "runtime/formats/input.h"

/* Reads a cluster, or an allocation as the cluster of what it holds. The stream may be one JSON array. */
jslm_cluster *rv2_read(Input *input, ClusterError *error);

/* Appends the cluster, one object a line. Fails only for lack of memory. */
jslm_status rv2_write_cluster(const jslm_cluster *cluster, jslm_buffer *out);

typedef struct {
    double starttime, expiration; /* seconds since the epoch; 0 is not known */
    bool as_array;                /* one JSON array with no newline, instead of one object a line */
} Rv2Options;

/* Appends an allocation that was made on `cluster`. `options` may be NULL. Fails only for lack of memory. */
jslm_status rv2_write_allocation(const jslm_cluster *cluster, const jslm_allocation *allocation,
                                 const Rv2Options *options, jslm_buffer *out);

#endif
