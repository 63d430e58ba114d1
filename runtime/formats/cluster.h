/*
 * Reads a cluster in any format we know, told by content: JGF, Rv1, Rv2, Flux's or Slurm's configuration,
 * scontrol's output or lstopo's XML. Writes JGF and Rv1; rv2/rv2.h writes Rv2. Like libjslmatch, these
 * functions never print or exit.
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
    char file[256];         /* the included file that has the fault; "" for the one that was given */
} ClusterError;

/*
 * Reads to the end of `file`, which may be a pipe, holding only a piece of the text at a time.
 * Returns a cluster for jslm_cluster_free, or NULL with `error` filled in.
 */
jslm_cluster *cluster_read_file(FILE *file, ClusterError *error);
/* The same, when `size` bytes have been read from the file already. */
jslm_cluster *cluster_read_rest(const char *start, size_t size, FILE *file, ClusterError *error);
/* The same, for text in memory. */
jslm_cluster *cluster_read_bytes(const void *bytes, size_t size, ClusterError *error);
/* The same, for the text of the file at `path`, which may include others. */
jslm_cluster *cluster_read_named(const void *bytes, size_t size, const char *path, ClusterError *error);

/* Whether a text that must hold a cluster is JSON or XML, and so not a program. */
bool cluster_starts_foreign(const char *start);
/* Whether these bytes, which may be only the start of a file, show it to be in one of those formats. */
bool cluster_is_in(const void *bytes, size_t size);

/* The part of this machine that this process may use. CLUSTER_UNREADABLE if hwloc is missing or fails. */
jslm_cluster *cluster_read_this_machine(ClusterError *error);

/* Each writer appends one line of JSON, without a newline. It fails only with JSLM_NO_MEMORY. */
jslm_status cluster_write_jgf(const jslm_cluster *cluster, jslm_buffer *out);
/* With the whole graph in "scheduling" if R_lite, nodelist and properties alone would lose something. */
jslm_status cluster_write_rv1(const jslm_cluster *cluster, jslm_buffer *out);
/* What the job holds and the vertices above that, with the ids that cluster_write_jgf gives them. */
jslm_status allocation_write_jgf(const jslm_cluster *cluster, const jslm_allocation *allocation,
                                 jslm_buffer *out);

#endif
