/* What the files of the Slurm target share. Checking and emitting take the same path through them. */
#ifndef JSL_EMIT_SLURM_H
#define JSL_EMIT_SLURM_H

#include "compiler/base/map.h"
#include "compiler/emit/target.h"

/* One component of a Slurm job. A unit is what Slurm calls a task: one of the job's, unless it is pooled. */
typedef struct {
    int64_t nodes, most_nodes; /* 0: Slurm chooses */
    int64_t units, units_per_node;
    int64_t cores, gpus, memory; /* of a unit; memory is in MiB, and no cores means a share of the node's */
    int64_t node_gpus, node_memory;
    const char *model; /* of the GPUs, or NULL */
    int64_t tasks;
    bool exclusive;
    bool keeps_memory_by_cpu; /* rather than adding it up for the node */
    bool pooled;              /* a unit is a slot or a node, which its tasks share */
} SlurmPart;

/* One of Job.tasks. */
typedef struct {
    const Task *task;
    int64_t count, cores;
    uint32_t part;
} SlurmTask;

typedef struct {
    VECTOR(SlurmPart) parts;
    VECTOR(SlurmTask) tasks;
} SlurmShape;

SlurmShape slurm_shape(const Emitter *emitter, const Job *job);

/* What `require` comes to. Each may be NULL. */
typedef struct {
    const char *features, *only_hosts, *excluded_hosts;
    bool takes_all_hosts; /* the job needs every one of `only_hosts` */
} SlurmConstraint;

SlurmConstraint slurm_constraint(const Emitter *emitter, const Job *job, const SlurmShape *shape);

#define SLURM_PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./,:+@"

/* The list, which may be NULL, with one more item. */
const char *slurm_joined(Arena *arena, const char *list, char joint, const char *item);
/* Whether the text means itself in a directive, unquoted. */
bool slurm_is_plain(const char *text);
/* Whether the text of an `option slurm` gives this option. */
bool slurm_has_option(const char *text, const char *option);
/* A stream's path as Slurm's own pattern; NULL if the script has to open it. */
const char *slurm_stream_pattern(const Emitter *emitter, const Job *job, TextSetting stream);
/* The #SBATCH lines of a job, but for its name and array. */
const char *slurm_directives(const Emitter *emitter, const Job *job);
/* The options of srun that start a part's tasks. */
const char *slurm_step_options(const Emitter *emitter, const Job *job, const SlurmShape *shape,
                               uint32_t part);
/* Appends the settings for `scontrol create reservation`. */
void slurm_add_reservation(const Emitter *emitter, const Job *reservation, Text *out);

/* What one call of sbatch submits: a job, or an array of them. */
typedef struct {
    Jobs jobs;
    Integers indices; /* of an array's jobs; else empty */
    uint32_t number;
} SlurmSubmission;

/* Appends a blank and a word that bash reads back byte for byte, and in which no line begins. */
void slurm_add_word(Text *text, const char *word);
void slurm_add_script(const Emitter *emitter, const SlurmSubmission *submission, Text *out);
/* The name that Slurm shows. */
const char *slurm_name(const SlurmSubmission *submission);
/* The latest `not-before` in seconds since the epoch, or 0. */
int64_t slurm_begin_time(const Job *job);
/* Whether Slurm has this scheme of dependency on a job. */
bool slurm_knows_scheme(const char *scheme);
bool slurm_is_job_id(const char *text);

void slurm_bundle(const Emitter *emitter, const Shipment *shipment, Bundle *bundle);

#endif
