/*
 * The options of sbatch and srun: one table, and a reader of the text of an `option slurm` or `option srun`.
 * Every target reads the first, since the resources that it asks for are lost on all but Slurm.
 */
#ifndef JSL_TARGET_SBATCH_OPTION_H
#define JSL_TARGET_SBATCH_OPTION_H

#include "compiler/base/option.h"
#include "compiler/ir/program.h"
#include "runtime/formats/slurm/text.h"

#define SBATCH_BLANKS " \t\r\v\f"

/* ---- table.c ---- */

enum { SLURM_LONGEST_NAME = 1024, SLURM_LONGEST_PATH = 4096 }; /* in bytes */

extern const KnownOption sbatch_options[], srun_options[];
extern const char *const slurm_synonyms[][2];

/* Whether a site's plugin could add an option of this name. */
bool slurm_may_add(const char *name);
/* What to write, if Slurm refuses this value of the option at every site; else NULL. */
const char *slurm_wanted_value(const char *name, const char *value);

/* ---- read.c ---- */

typedef enum {
    SLURM_SOUND,
    SLURM_UNKNOWN,   /* but a plugin may add it */
    SLURM_STRAY,     /* a word that is no option */
    SLURM_AMBIGUOUS, /* `known` or `rival` */
    SLURM_LACKS_VALUE,
    SLURM_EXTRA_VALUE,
    SLURM_OPEN_QUOTE,
} SlurmFault;

typedef struct {
    const char *name;  /* in full, as `--time`; as written if it is not known */
    const char *value; /* or NULL */
    const KnownOption *known, *rival;
    SlurmFault fault;
} SlurmOption;

typedef VECTOR(SlurmOption) SlurmOptions;

/* Splits the text as sbatch does a directive. False if a quote is left open. */
bool slurm_split_words(Arena *arena, const char *text, Strings *words);
/* `table` is sbatch_options or srun_options. */
SlurmOptions slurm_read_options(Arena *arena, const KnownOption *table, const char *text);
/* The last of that name, or NULL. */
const SlurmOption *slurm_find_option(const SlurmOptions *options, const char *name);

/* The job's last `option slurm` that gives this option, by its letter or any prefix too; or NULL. */
const Option *slurm_own_option(const Job *job, const char *name);
/* The value that it gives, or NULL. */
const char *slurm_own_value(Arena *arena, const Job *job, const char *name);

/* ---- amounts.c: each reader is false for what sbatch refuses ---- */

/* With an optional `k` or `m`, and nothing after that. */
bool sbatch_read_count(const char *text, int64_t *count);
bool sbatch_read_mebibytes(const char *text, int64_t *mebibytes);
/* The parts between separators, empty ones too. */
Strings sbatch_split(Arena *arena, const char *text, const char *separators);

/* ---- overrides.c ---- */

/*
 * Gives the job the queue, duration and hosts that sbatch would, here and now. What comes from a variable has
 * the span of the job's name.
 */
void slurm_apply_overrides(Arena *arena, Job *job);
/* Slurm holds --time-min to a partition's limit, and shortens the job as far as that. */
void slurm_take_least_time(Arena *arena, Job *job);

/* ---- demand.c ---- */

/* How the resources that an option asks for compare with those that its job states. */
typedef struct {
    bool is_more;              /* or cannot be counted */
    const Resource *overruled; /* whose amount Slurm does not get, or NULL */
} SlurmDemand;

SlurmDemand slurm_option_demand(const Job *job, const Option *option);

#endif
