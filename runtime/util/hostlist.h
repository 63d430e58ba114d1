/* What the rest of the library needs to know of RFC 29 hostlists. */
#ifndef JSLM_UTIL_HOSTLIST_H
#define JSLM_UTIL_HOSTLIST_H

#include "runtime/util/support.h"

typedef struct {
    const char *text;
    size_t length;
} NamePart;

/* The names that have `count` numbers from `first` on between a prefix and a suffix; with none, the prefix.
 */
typedef struct {
    NamePart prefix, suffix; /* within the hostlist's text */
    uint64_t first, count;
    unsigned width;
} HostRun;

typedef jslm_status HostRunVisitor(void *context, const HostRun *run);

/* Like jslm_hostlist_count. It visits each run as it is read, so also those before a mistake. */
jslm_status jslm_hostlist_runs(const char *text, HostRunVisitor *visit, void *context, size_t *count,
                               jslm_error *error);

typedef struct {
    jslm_host_visitor *visit;
    void *context;
    jslm_buffer name; /* to be freed */
} HostExpander;

/* Visits each name of a run. Its context is a HostExpander. */
HostRunVisitor jslm_expand_run;

/* Whether a hostlist can hold this name: it has no blank, control character, comma or square bracket. */
bool jslm_is_host_name(const char *name);
/* The names must all pass jslm_is_host_name. */
void jslm_write_hostlist(Writer *writer, const char *const *names, size_t count);

#endif
