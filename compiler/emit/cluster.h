/* From a `cluster` block to the runtime's cluster, and whether a job can ever run on one. */
#ifndef JSL_EMIT_CLUSTER_H
#define JSL_EMIT_CLUSTER_H

#include "compiler/base/diagnostic.h"
#include "compiler/ir/program.h"
#include "jslmatch.h"

/* cluster_expand.c: for jslm_cluster_free. NULL after an error, and for a damaged one. */
jslm_cluster *cluster_expand(const Cluster *cluster, Diagnostics *diagnostics);

/* cluster_fit.c: reports each job that could not run even if the cluster were idle and every host up. */
void check_jobs_fit(const Jobs *jobs, const jslm_cluster *cluster, Diagnostics *diagnostics);

#endif
