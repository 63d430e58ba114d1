/* The cluster that a command works on: that of --cluster, else the program's own, else this machine. */
#ifndef JSL_CLI_CLUSTER_H
#define JSL_CLI_CLUSTER_H

#include "compiler/cli/command.h"
#include "compiler/ir/program.h"
#include "compiler/site/holder.h"
#include "compiler/site/plan.h"
#include "jslmatch.h"

/* Set `arguments`, whose arena comes to own the cluster, and perhaps `wants_holders`; leave the rest zeroed.
 */
typedef struct {
    const Arguments *arguments;
    bool wants_holders; /* what is in use, if the cluster is live */
    Holders holders;
    LivePlan plan; /* in place of the holders, from a scheduler that tells it */
    const jslm_cluster *cluster;
    const char *declared_at; /* tells one `cluster` block from another */
    const char *scheduler;   /* that it came from, if it is live */
    Status failure;          /* of cluster_settle, which complains only once */
    double seconds;          /* spent on making it */
} ClusterChoice;

/* Whether --cluster asks for the live cluster, and that is Slurm's. A block called `live` would still win. */
bool cluster_is_live_slurm(const Arguments *arguments);
/* Takes the program's own cluster, unless --cluster names a file. Its faults go to the diagnostics. */
void cluster_take_own(ClusterChoice *choice, const Program *program, Diagnostics *diagnostics);
/* If no program gave one, reads the file of --cluster, the live one or this machine. Says what went wrong. */
Status cluster_settle(ClusterChoice *choice);
/*
 * Reads a cluster in any format, a program's included. Says what went wrong. Unless `jobs` is NULL, a file
 * that holds no cluster is no fault, and comes back whole there.
 */
Status cluster_read(ClusterChoice *choice, const char *path, const Source **jobs);

#endif
