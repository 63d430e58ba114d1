/*
 * Filling in a ClusterError. It keeps the first fault and ignores later ones, so a reader may take several
 * steps and check once. Each cluster_fail returns false, so that a reader can fail in one statement.
 */
#ifndef JSL_FORMATS_ERROR_H
#define JSL_FORMATS_ERROR_H

#include "runtime/formats/cluster.h"
#include "runtime/util/writer.h"

#define NOWHERE ((jslm_position){0, 0})

static inline bool cluster_ok(const ClusterError *error)
{
    return error->status == CLUSTER_OK;
}

/* Control characters and broken UTF-8 become '?'. */
void make_printable(char *text);
/* The message may quote the input: control characters and broken UTF-8 in it become '?'. */
__attribute__((format(printf, 4, 5))) bool cluster_fail(ClusterError *error, ClusterStatus status,
                                                        jslm_position position, const char *format, ...);

bool cluster_fail_memory(ClusterError *error);

static inline bool cluster_append(ClusterError *error, jslm_buffer *buffer, const void *bytes, size_t size)
{
    return buffer_append(buffer, bytes, size) || cluster_fail_memory(error);
}

/* What a failure of libjslmatch's builder means for the file being read. */
ClusterStatus cluster_status_of(jslm_status status);
/* Turns a refusal by libjslmatch into a fault at a place. */
bool cluster_accepted(ClusterError *error, jslm_status status, const jslm_error *cause,
                      jslm_position position);

/* Gives the status, and any fault in `error`, which may be NULL, as the public functions do. */
jslm_status cluster_error_export(const ClusterError *fault, jslm_error *error);

#define UNICODE_ADVICE "if the file is Latin-1, save it as UTF-8"

/* What to say of a curly quote or a no-break space at the start of `text`; NULL for anything else. */
const char *unicode_lookalike(const char *text, size_t length);

#endif
