/* The readers of formats that offer nothing else. JGF and Rv2 have headers of their own. */
#ifndef JSL_FORMATS_READERS_H
#define JSL_FORMATS_READERS_H

#include "runtime/formats/input.h"

/* Any of the formats in JSON, told by content. */
jslm_cluster *json_cluster_read(Input *input, ClusterError *error);
/* Whether the input shows itself to be such a cluster, and not something like one. */
bool is_json_cluster(Input *input);

/* Version 1 of Flux's R (RFC 20), alone or with a graph (RFC 40) or a topology (RFC 49) in "scheduling". */
jslm_cluster *rv1_read(Input *input, ClusterError *error);
/* Flux's configuration as `flux config get` prints it: all, `resource` or `resource.config`. */
jslm_cluster *flux_config_read(Input *input, ClusterError *error);
/* The same in TOML. The test looks only at the first chunk. */
jslm_cluster *flux_toml_read(Input *input, ClusterError *error);
bool is_flux_toml(const Input *input);
/* slurm.conf, or what `scontrol show node` and `show partition` print. Likewise. */
jslm_cluster *slurm_read(Input *input, ClusterError *error);
bool is_slurm_cluster(const Input *input);
/* A machine's topology as `lstopo --of xml` writes it. */
jslm_cluster *lstopo_read(Input *input, ClusterError *error);

#endif
