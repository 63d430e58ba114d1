/* The parts of Flux's configuration. Each function leaves any fault in the error. */
#ifndef JSL_FORMATS_FLUX_PARTS_H
#define JSL_FORMATS_FLUX_PARTS_H

#include "runtime/formats/model/inventory.h"

/* All of the configuration, its `resource` or its `resource.config`. */
jslm_cluster *flux_config_to_cluster(const JsonValue *root, ClusterError *error);

/* What Flux has accepted may have keys of a later release, and may name hosts that its R has dropped. */
typedef enum { FLUX_AS_WRITTEN, FLUX_ACCEPTED } FluxTrust;

/* Leaves out the hosts of `resource.exclude`. */
bool flux_exclude_hosts(Inventory *inventory, const JsonValue *exclude, FluxTrust trust);
/* Adds `queues` and `policy` to the inventory's assembly, once its hosts are there. */
bool flux_add_queues(Inventory *inventory, const JsonValue *root, FluxTrust trust);

#endif
