/* Finding hwloc's functions at run time. */
#include "runtime/formats/hwloc/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "runtime/formats/error.h"

_Static_assert(HWLOC_API_VERSION >> 16 == 2, "every hwloc 2, and no other, is libhwloc.so.15");

static bool fail_to_load(ClusterError *error)
{
    return cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE,
                        "reading a machine's topology needs hwloc 2 (Debian's libhwloc15): %s", dlerror());
}

bool load_hwloc_library(HwlocLibrary *library, ClusterError *error)
{
    *error = (ClusterError){0};
    void *handle = dlopen("libhwloc.so.15", RTLD_LAZY);
    if (!handle)
        return fail_to_load(error);
#define X(name)                                                                                              \
    if (!(library->name = (__typeof__(library->name))dlsym(handle, "hwloc_" #name)))                         \
        return fail_to_load(error);
    HWLOC_FUNCTIONS(X)
#undef X
    return true;
}

hwloc_topology_t load_hwloc_topology(const HwlocLibrary *hwloc, const char *xml)
{
    hwloc_topology_t topology;
    if (hwloc->topology_init(&topology) != 0)
        return NULL;
    if (hwloc->topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT) == 0 &&
        (!xml || hwloc->topology_set_xmlbuffer(topology, xml, (int)strlen(xml) + 1) == 0) &&
        hwloc->topology_load(topology) == 0)
        return topology;
    int cause = errno;
    hwloc->topology_destroy(topology);
    errno = cause;
    return NULL;
}
