/* Runs a scheduler's commands side by side, for a bounded time, and keeps what they print. */
#ifndef JSL_SITE_CALL_H
#define JSL_SITE_CALL_H

#include "compiler/base/text.h"
#include "runtime/formats/cluster.h"

/* Set the first four, of which only `words` is needed, and leave the rest zeroed. */
typedef struct {
    const char *const *words;   /* ends in NULL; the first is looked for on PATH */
    const char *name;           /* what messages call it; by default its words */
    const char *const *without; /* ends in NULL; variables whose names start so are kept from it */
    const char *with;           /* NAME=VALUE, to add */

    const char *output, *complaint; /* its standard output and standard error, each with a NUL after it */
    size_t output_size;
    int status; /* as a shell gives it */
} Call;

bool is_on_path(Arena *arena, const char *program);

/*
 * True if all ended by themselves, with whatever status. False, with CLUSTER_UNREADABLE and a whole sentence,
 * if one cannot be started or is still running after JSL_TIMEOUT seconds, 20 by default. They read nothing,
 * and nothing that they start outlives this function, or this process.
 */
bool calls_run(Arena *arena, Call *calls, size_t count, ClusterError *error);
/* Whether its status is 0. If not, fills in `error` as above, quoting its complaint. */
bool call_succeeded(const Call *call, ClusterError *error);

#endif
