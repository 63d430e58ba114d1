/* What a job asks Slurm for, once each count that it leaves out has been worked out from the others. */
#ifndef JSL_IMPORT_SBATCH_REQUEST_H
#define JSL_IMPORT_SBATCH_REQUEST_H

#include "compiler/import/sbatch_parts.h"

typedef struct {
    int64_t count;        /* 0 for none; of memory, in MiB */
    SbatchOption *option; /* that says so, or NULL */
    const char *model;    /* of GPUs, or NULL */
} SbatchAmount;

typedef struct {
    SbatchAmount nodes; /* 0 if the tasks may land anywhere */
    int64_t most_nodes;
    SbatchAmount tasks;                         /* on the least number of nodes */
    SbatchAmount cores, task_gpus, task_memory; /* of each task */
    SbatchAmount node_gpus, node_memory;
    SbatchOption *exclusive;
} SbatchRequest;

/* Marks the options that the result accounts for as done. */
SbatchRequest sbatch_request(const Sbatch *sbatch);

#endif
