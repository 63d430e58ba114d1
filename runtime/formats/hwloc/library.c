/* Finding hwloc's functions at run time. */
#include "runtime/formats/hwloc/library.h"

#include <dlfcn.h>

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
