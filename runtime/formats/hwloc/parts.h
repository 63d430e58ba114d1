/* The steps from lstopo's XML to a cluster, before and after hwloc loads it. */
#ifndef JSL_FORMATS_HWLOC_PARTS_H
#define JSL_FORMATS_HWLOC_PARTS_H

#include "runtime/formats/error.h"
#include "runtime/formats/hwloc/library.h"

/*
 * Checks that the text is XML in UTF-8, with a <topology> element. Appends that element to `tidy`, without
 * comments or carriage returns, and gives its place. The text's comments and declaration may be changed.
 */
bool xml_outline_topology(jslm_buffer *text, jslm_buffer *tidy, jslm_position *start, ClusterError *error);

/* Makes a cluster of one node. A fault is reported at `position`. */
jslm_cluster *machine_to_cluster(const HwlocLibrary *hwloc, hwloc_topology_t topology, jslm_position position,
                                 ClusterError *error);

#endif
