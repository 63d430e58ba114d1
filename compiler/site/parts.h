/* What asking each scheduler comes to. Each is as live_cluster. */
#ifndef JSL_SITE_PARTS_H
#define JSL_SITE_PARTS_H

#include "compiler/site/live.h"
#include "runtime/formats/error.h"

/* Both are NULL if only the cluster is wanted. */
typedef struct {
    Arena *arena;
    Holders *holders;
} Question;

jslm_cluster *ask_slurm(const Question *question, Arena *scratch, ClusterError *error);
jslm_cluster *ask_flux(const Question *question, Arena *scratch, ClusterError *error);

/* Says that a call printed none of what was `wanted`, and how its output starts. */
void fail_on_answer(const Call *call, const char *wanted, ClusterError *error);
/* Passes a cluster on, or turns a reader's fault into a sentence about what `program` printed. */
jslm_cluster *understood(jslm_cluster *cluster, const char *program, ClusterError *error);

#endif
