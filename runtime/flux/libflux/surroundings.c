/* Finding jsl's own files. */
#include <limits.h>
#include <unistd.h>

#include "runtime/flux/libflux/session.h"
#include "runtime/flux/values.h"

/* In the build folder they lie side by side. Installed, the program is in bin and the rest in lib/jsl. */
static const char *find_file(Session *session, const char *self, const char *installed, const char *name)
{
    const char *slash = strrchr(self, '/'), *folders[] = {".", installed};
    for (size_t i = 0; slash && i < sizeof folders / sizeof *folders; i++) {
        char path[PATH_MAX], real[PATH_MAX];
        (void)snprintf(path, sizeof path, "%.*s/%s/%s", (int)(slash - self), self, folders[i], name);
        if (realpath(path, real))
            return session_keep(session, json_string_nocheck(real));
    }
    return NULL;
}

void find_files(Session *session, const char *self)
{
    char real[PATH_MAX];
    if (!self || !realpath(self, real))
        return;
    session->setup.module = find_file(session, real, "../lib/jsl", MODULE_NAME ".so");
    session->setup.program = find_file(session, real, "../../bin", "jsl");
}
