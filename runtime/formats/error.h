/* Filling in a ClusterError. Each function returns false, so that a reader can fail in one statement. */
#ifndef JSL_FORMATS_ERROR_H
#define JSL_FORMATS_ERROR_H

#include "runtime/formats/cluster.h"

#define NOWHERE ((jslm_position){0, 0})

/* The message may quote the input: control characters and broken UTF-8 in it become '?'. */
__attribute__((format(printf, 4, 5))) bool cluster_fail(ClusterError *error, ClusterStatus status,
                                                        jslm_position position, const char *format, ...);

bool cluster_fail_memory(ClusterError *error);

/* What a failure of libjslmatch's builder means for the file being read. */
ClusterStatus cluster_status_of(jslm_status status);

#endif
