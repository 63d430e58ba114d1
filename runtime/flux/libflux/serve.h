/* The scheduler as a client of the instance that this process runs in, in place of the one that is there. */
#ifndef JSL_FLUX_LIBFLUX_SERVE_H
#define JSL_FLUX_LIBFLUX_SERVE_H

#include "jslmatch.h"

typedef struct {
    const jslm_cluster *cluster; /* these two may be NULL */
    const char *policy;
    void (*ready)(void *context);                     /* it is scheduling */
    void (*warn)(void *context, const char *message); /* of its cluster, before that */
    void *context;
} ServeOptions;

/*
 * Returns when the instance ends. It also returns if it cannot start, or at SIGINT, SIGTERM or SIGHUP, and
 * has then put the earlier scheduler back.
 */
jslm_status flux_serve(const ServeOptions *options, jslm_error *error);

#endif
