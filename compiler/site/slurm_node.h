/* One of Slurm's nodes: turns its numbers for cores and GPUs into the cluster's, and counts what is taken. */
#ifndef JSL_SITE_SLURM_NODE_H
#define JSL_SITE_SLURM_NODE_H

#include "compiler/site/scontrol.h"

typedef struct SlurmNode SlurmNode;

/* `record` is from `scontrol --details show node`, and must last as long as the arena. */
SlurmNode *slurm_node_new(Arena *arena, const jslm_cluster *cluster, uint32_t host, SlurmRecord record);
uint32_t slurm_usable_cores(const SlurmNode *node);

/* By a job's CPU_IDs, Mem and GRES. */
Portion slurm_job_portion(SlurmNode *node, const jslm_idset *cpus, uint64_t mebibytes, const char *gres);
/* By a reservation's CoreIDs. */
Portion slurm_reserved_portion(SlurmNode *node, const jslm_idset *cores);
/* Of a reservation that says only how many cores it has: the first that no job has so far. */
Portion slurm_guessed_portion(const SlurmNode *node, uint64_t cores);
/* What the node says is allocated, beyond the portions of jobs so far. */
Portion slurm_unexplained_portion(SlurmNode *node);

#endif
