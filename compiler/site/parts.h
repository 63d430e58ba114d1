/* What asking each scheduler comes to. Each is as live_cluster. */
#ifndef JSL_SITE_PARTS_H
#define JSL_SITE_PARTS_H

#include "compiler/site/live.h"
#include "runtime/formats/error.h"

jslm_cluster *ask_slurm(Arena *arena, ClusterError *error);
jslm_cluster *ask_flux(Arena *arena, ClusterError *error);

/* Passes a cluster on, or turns a reader's fault into a sentence about what `program` printed. */
jslm_cluster *understood(jslm_cluster *cluster, const char *program, ClusterError *error);

#endif
