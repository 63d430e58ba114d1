/*
 * Reads a cluster in any format we know; the format is told by content. Today that is JGF.
 * Like libjslmatch, these functions never print or exit.
 */
#ifndef JSL_FORMATS_CLUSTER_H
#define JSL_FORMATS_CLUSTER_H

#include <stdio.h>

#include "jslmatch.h"

typedef enum {
    CLUSTER_OK,
    CLUSTER_INVALID,    /* the input is wrong */
    CLUSTER_TOO_LARGE,  /* it is past a limit, which the message names */
    CLUSTER_UNREADABLE, /* reading failed; the message is the system's */
    CLUSTER_NO_MEMORY,
} ClusterStatus;

typedef struct {
    ClusterStatus status;
    jslm_position position; /* the column counts characters; zero if the fault has no place */
    char message[384];      /* UTF-8, one line, without the file's name */
} ClusterError;

/*
 * Reads to the end of `file`, which may be a pipe, holding only a piece of the text at a time.
 * Returns a cluster for jslm_cluster_free, or NULL with `error` filled in.
 */
jslm_cluster *cluster_read_file(FILE *file, ClusterError *error);

/* The same, for text in memory. */
jslm_cluster *cluster_read_bytes(const void *bytes, size_t size, ClusterError *error);

#endif
