/* Version 1 of Flux's R (RFC 20), alone or with a graph (RFC 40) or a topology (RFC 49) in "scheduling". */
#ifndef JSL_FORMATS_RV1_H
#define JSL_FORMATS_RV1_H

#include <string.h>

#include "runtime/formats/input.h"

#define RV1_NOT_IN_PROPERTIES "!&'\"^`|()"

jslm_cluster *rv1_read(Input *input, ClusterError *error);

static inline bool rv1_is_property_name(const char *name)
{
    return *name && !strpbrk(name, RV1_NOT_IN_PROPERTIES);
}

#endif
