/* An sbatch script while it is written. */
#ifndef JSL_TARGET_SLURM_SCRIPT_H
#define JSL_TARGET_SLURM_SCRIPT_H

#include "compiler/target/slurm/slurm.h"

typedef struct {
    const Emitter *emitter;
    Text code;
    Map functions;   /* by their bodies */
    uint32_t member; /* the index of the one being written */
    Map borrowed;    /* by name: the functions of other members that it calls */
    uint32_t job_count;
    bool is_heterogeneous, holds_jobs, needs_site_pmi, retries;
    bool entry_sets_index; /* SLURM_ARRAY_TASK_ID, which is then left out of each job's own variables */
} Script;

/* Takes the body. Returns the name of the first function that has it, as jobs share most; NULL if it is
 * empty. */
const char *script_add_function(Script *script, const char *name, Text *body);
/* Its two halves, for a body that is dear to write and has a shorter key. The first gives NULL if there is
 * none yet. */
const char *script_find_function(Script *script, const char *key);
const char *script_define_function(Script *script, const char *key, const char *name, const char *body);
/* Writes jsl_job_NUMBER. The outermost job also copies the script to its nodes, where `unpack` is run. */
void script_add_job(Script *script, const Job *job, uint32_t number, Text *unpack);

#endif
