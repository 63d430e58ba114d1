/* What asking each scheduler comes to. Each is as live_cluster. */
#ifndef JSL_SITE_PARTS_H
#define JSL_SITE_PARTS_H

#include "compiler/base/json.h"
#include "compiler/site/live.h"
#include "runtime/formats/error.h"

/* `holders` is NULL if only the cluster is wanted. */
typedef struct {
    Arena *arena;
    Holders *holders;
    LivePlan *plan;
} Question;

jslm_cluster *ask_slurm(const Question *question, Arena *scratch, ClusterError *error);
jslm_cluster *ask_flux(const Question *question, Arena *scratch, ClusterError *error);

/* Clears the error, and fills it in if `scheduler` is NULL. */
bool has_scheduler(const char *scheduler, ClusterError *error);

/* flux_plan.c: the cluster of jsl's own scheduler, with the queues of the `instance`; and its plan. */
jslm_cluster *scheduled_cluster(Arena *arena, const char *rv2, const jslm_cluster *instance,
                                ClusterError *error);
bool read_plan(const Question *question, const jslm_cluster *cluster, const json_t *plan,
               ClusterError *error);

/* Says that a call printed none of what was `wanted`, and how its output starts. */
void fail_on_answer(const Call *call, const char *wanted, ClusterError *error);
/* Passes a cluster on, or turns a reader's fault into a sentence about what `program` printed. */
jslm_cluster *understood(jslm_cluster *cluster, const char *program, ClusterError *error);

#endif
