/* A cluster's file, in whichever format its content shows. */
#ifndef JSL_SITE_FILE_H
#define JSL_SITE_FILE_H

#include "compiler/base/disk.h"
#include "runtime/formats/cluster.h"

/* One of the three is set. */
typedef struct {
    jslm_cluster *cluster; /* for jslm_cluster_free */
    const Source *source;  /* in the arena: the file is in no cluster's format, so it may be a program */
    ClusterError error;    /* if `file` is not empty, the fault is in that included file */
} ClusterFile;

/*
 * Reads `path`, which may be a pipe, or standard input if it is NULL. `jobs_limit` is NULL if the file must
 * give a cluster; else it may hold jobs, up to that size. A source a little past its limit is cut there, so
 * that its reader can refuse it.
 */
ClusterFile cluster_file_read(Arena *arena, const char *path, const char *name, SizeLimit *jobs_limit);

#endif
