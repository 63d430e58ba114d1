/* A cluster as a program: the compact `cluster` block, and the declarations that it needs. */
#ifndef JSL_IMPORT_CLUSTER_H
#define JSL_IMPORT_CLUSTER_H

#include "compiler/base/diagnostic.h"
#include "jslmatch.h"

/* Appends the program, formatted. It is read back, and each difference is a warning about `file`. */
void import_cluster(const jslm_cluster *cluster, Span file, Diagnostics *diagnostics, Text *out);

#endif
