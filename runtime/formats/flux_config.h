/* The resources in Flux's configuration as `flux config get` prints it: all, `resource` or `resource.config`.
 */
#ifndef JSL_FORMATS_FLUX_CONFIG_H
#define JSL_FORMATS_FLUX_CONFIG_H

#include "runtime/formats/input.h"

jslm_cluster *flux_config_read(Input *input, ClusterError *error);

#endif
