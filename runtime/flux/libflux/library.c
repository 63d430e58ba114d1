#include "runtime/flux/libflux/library.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "runtime/util/support.h"

#define LIBRARY_NAME "libflux-core.so.2"

enum { LOADING = RTLD_NOW | RTLD_GLOBAL };

static bool find_command(char found[PATH_MAX])
{
    for (const char *rest = getenv("PATH"); rest && *rest; rest += *rest == ':') {
        char path[PATH_MAX];
        size_t length = strcspn(rest, ":");
        (void)snprintf(path, sizeof path, "%.*s/flux", (int)length, rest);
        if (length && access(path, X_OK) == 0 && realpath(path, found))
            return true;
        rest += length;
    }
    return false;
}

static void *open_beside_command(void)
{
    static const char *const folders[] = {"lib", "lib64", "lib/*-linux-*"};
    char bin[PATH_MAX], pattern[PATH_MAX + 64];
    void *library = NULL;
    if (!find_command(bin))
        return NULL;
    *strrchr(bin, '/') = '\0';
    for (size_t i = 0; !library && i < sizeof folders / sizeof *folders; i++) {
        glob_t found = {0};
        (void)snprintf(pattern, sizeof pattern, "%s/../%s/" LIBRARY_NAME, bin, folders[i]);
        bool has_any = glob(pattern, GLOB_NOCHECK, NULL, &found) == 0;
        for (size_t k = 0; has_any && !library && k < found.gl_pathc; k++)
            library = dlopen(found.gl_pathv[k], LOADING);
        globfree(&found);
    }
    return library;
}

jslm_status libflux_load(Libflux *flux, jslm_error *error)
{
    void *library = dlopen(LIBRARY_NAME, LOADING | RTLD_NOLOAD);
    if (!library && !(library = open_beside_command()) && !(library = dlopen(LIBRARY_NAME, LOADING)))
        return jslm_fail(error, JSLM_UNSUPPORTED, "cannot find Flux's library; is `flux` on PATH? (%s)",
                         dlerror());
#define X(result, name, ...)                                                                                 \
    if (!(flux->name = (__typeof__(flux->name))dlsym(library, "flux_" #name)))                               \
        return jslm_fail(error, JSLM_UNSUPPORTED, "this release of Flux has no flux_" #name);
    LIBFLUX_FUNCTIONS(X)
#undef X
    return JSLM_OK;
}
