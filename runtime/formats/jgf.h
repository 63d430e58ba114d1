/* The JSON Graph Format as Flux uses it (RFC 40), in today's style and the older ones. */
#ifndef JSL_FORMATS_JGF_H
#define JSL_FORMATS_JGF_H

#include "runtime/formats/input.h"

jslm_cluster *jgf_read(Input *input, ClusterError *error);

#endif
