/* Spells options for sbatch, srun and scontrol. Only plain or quotable words get into a directive. */
#ifndef JSL_TARGET_SLURM_OPTIONS_H
#define JSL_TARGET_SLURM_OPTIONS_H

#include "compiler/target/slurm/slurm.h"

/* Writes options, each between two fixed texts. */
typedef struct {
    Text text;
    const char *before, *after;
} Options;

PRINTF_LIKE(2) void options_add(Options *options, const char *format, ...);
/* These add nothing for 0 or NULL. */
void options_add_number(Options *options, const char *name, int64_t number);
void options_add_text(Options *options, const char *name, const char *text);
void options_add_gpus(Options *options, const char *start, const char *model, int64_t count);
void options_add_quoted(Options *options, const char *name, const char *text);
void options_add_memory(Options *options, const char *name, int64_t mebibytes);
void options_add_nodes(Options *options, const SlurmPart *part);
void options_add_time(Options *options, const char *name, double duration);
/* Nodes, tasks, CPUs, GPUs and memory. */
void options_add_request(Options *options, const SlurmPart *part);
/* The same, with the options that are named. Leaves --gres to the caller, and returns its count of GPUs. */
int64_t options_add_spelled(Options *options, Arena *arena, const Job *job, const SlurmPart *part,
                            const char *names);
/* --chdir, --output and --error, where Slurm can see to them. */
void options_add_streams(Options *options, Arena *arena, const Job *job);

int64_t slurm_memory_of_cpu(const SlurmPart *part);
/* If the names have --mem-per-cpu, makes that what options_add_request writes. */
void slurm_keep_memory_by_cpu(SlurmPart *part, const char *names);

#endif
