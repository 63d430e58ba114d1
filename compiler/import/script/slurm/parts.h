/* Each option of sbatch is said in the language if it can be, and otherwise passed on as `option slurm`. */
#ifndef JSL_IMPORT_SCRIPT_SLURM_PARTS_H
#define JSL_IMPORT_SCRIPT_SLURM_PARTS_H

#include "compiler/import/script/parts.h"
#include "compiler/target/sbatch/option.h"

/* The options of a job, or of one component of a heterogeneous job. */
typedef struct {
    Script *script;
    ScriptOptions options;
} Sbatch;

/* sbatch.c */
void sbatch_translate(Script *script, const ScriptComponents *components);
/* Reports a placeholder, or a character that only looks right, if one of those is what is wrong. */
bool sbatch_explain_otherwise(const Script *script, const char *text, Span span);
/* Reports a value that sbatch would refuse, or the placeholder in it. */
void sbatch_reject(const Sbatch *sbatch, ScriptOption *option, const char *wanted);
/* Reports two options that exclude one another, unless either is NULL. */
void sbatch_reject_both(const Script *script, const ScriptOption *one, const ScriptOption *other);

typedef struct {
    int64_t count;        /* 0 for none; of memory, in MiB */
    ScriptOption *option; /* that says so, or NULL */
    const char *model;    /* of GPUs, or NULL */
} SbatchAmount;

typedef struct {
    SbatchAmount nodes; /* 0 if the tasks may land anywhere */
    int64_t most_nodes;
    const char *node_counts; /* as the language spells them, if not all of the range will do */
    SbatchAmount tasks;      /* on the least number of nodes */
    SbatchAmount cores, task_gpus, task_memory; /* of each task */
    SbatchAmount node_gpus, node_memory;
    ScriptOption *exclusive;
    const char *other_gres; /* what is left of `--gres`, once its GPUs are said; or NULL */
} SbatchRequest;

/* request.c: works out each count that a job leaves out, and marks the options used as done. */
SbatchRequest sbatch_request(const Sbatch *sbatch);

/* array.c: `1,3-9:2` as the language's range or list, with its ends; NULL if sbatch refuses it. */
const char *sbatch_spell_set(Arena *arena, const char *text, int64_t *least, int64_t *most);

/* tres.c: puts the options that it stands for in the place of `--tres-per-task`. */
void sbatch_expand_tres(Script *script, ScriptOptions *options);

/* These say what they can of the options, and mark those as done. */
void sbatch_say_array(const Sbatch *sbatch);
void sbatch_say_settings(const Sbatch *sbatch);
void sbatch_say_streams(const Sbatch *sbatch);
/* Returns the text of their `option slurm-request`. */
const char *sbatch_say_resources(const Sbatch *sbatch, bool is_alone);

#endif
