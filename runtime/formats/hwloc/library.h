/*
 * hwloc, loaded only when it is needed: linking it would add a third of a millisecond to every command. Only
 * its header's types are used directly, since its inline functions call into the library.
 */
#ifndef JSL_FORMATS_HWLOC_LIBRARY_H
#define JSL_FORMATS_HWLOC_LIBRARY_H

#include <hwloc.h>

#include "runtime/formats/cluster.h"

#define HWLOC_FUNCTIONS(X)                                                                                   \
    X(topology_init)                                                                                         \
    X(topology_set_io_types_filter)                                                                          \
    X(topology_set_xmlbuffer)                                                                                \
    X(topology_load)                                                                                         \
    X(topology_restrict)                                                                                     \
    X(topology_destroy)                                                                                      \
    X(get_obj_by_depth)                                                                                      \
    X(get_cpubind)                                                                                           \
    X(bitmap_alloc)                                                                                          \
    X(bitmap_free)

typedef struct {
#define X(name) __typeof__(hwloc_##name) *name;
    HWLOC_FUNCTIONS(X)
#undef X
} HwlocLibrary;

/* The library stays loaded. CLUSTER_UNREADABLE if it is not installed. */
bool load_hwloc_library(HwlocLibrary *library, ClusterError *error);
/* With no XML, it is this machine's. hwloc trusts the XML. NULL on failure, with errno set. */
hwloc_topology_t load_hwloc_topology(const HwlocLibrary *hwloc, const char *xml);

#endif
