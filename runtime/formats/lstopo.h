/* A machine's topology as `lstopo --of xml` writes it. */
#ifndef JSL_FORMATS_LSTOPO_H
#define JSL_FORMATS_LSTOPO_H

#include "runtime/formats/input.h"

jslm_cluster *lstopo_read(Input *input, ClusterError *error);

#endif
