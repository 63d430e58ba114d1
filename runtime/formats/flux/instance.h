/* A running Flux instance as a cluster. */
#ifndef JSL_FORMATS_FLUX_INSTANCE_H
#define JSL_FORMATS_FLUX_INSTANCE_H

#include "runtime/formats/cluster.h"

/*
 * `r` is the instance's Rv1, as `flux kvs get resource.R` prints it, and `config` is the JSON of
 * `flux config get`, which may be empty. The cluster has the configuration's queues and policy, and lacks the
 * hosts that it excludes. `down_ranks` may be NULL, and may hold ranks that `r` lacks. The queues
 * listed under a further key of `config`, "stopped-queues", are down; "" is the one with no name. For a fault
 * in `config`, the error's `file` is "flux config get".
 */
jslm_cluster *flux_read_instance(const char *r, size_t r_size, const char *config, size_t config_size,
                                 const jslm_idset *down_ranks, ClusterError *error);

#endif
