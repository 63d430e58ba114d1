/* One machine as hwloc describes it, made into a cluster of one node. */
#ifndef JSL_FORMATS_MACHINE_H
#define JSL_FORMATS_MACHINE_H

#include "runtime/formats/hwloc_library.h"

/* A fault is reported at `position`. */
jslm_cluster *machine_to_cluster(const HwlocLibrary *hwloc, hwloc_topology_t topology, jslm_position position,
                                 ClusterError *error);

#endif
