/* What the files of the Slurm target share. Checking and emitting take the same path through them. */
#ifndef JSL_TARGET_SLURM_H
#define JSL_TARGET_SLURM_H

#include "compiler/base/map.h"
#include "compiler/ir/layout.h"
#include "compiler/target/launcher/launcher.h"
#include "compiler/target/sbatch/option.h"
#include "compiler/target/target.h"

/* One component of a Slurm job. A unit is what Slurm calls a task: one of the job's, unless it is pooled. */
typedef struct {
    int64_t nodes, most_nodes; /* 0: Slurm chooses */
    Count node_count;          /* which of a range will do */
    int64_t units, units_per_node;
    int64_t cores, gpus, memory; /* of a unit; memory is in MiB, and no cores means a share of the node's */
    int64_t node_gpus, node_memory;
    const char *model;        /* of the GPUs, or NULL */
    const char *distribution; /* or NULL */
    int64_t tasks;
    bool exclusive;
    bool keeps_memory_by_cpu; /* rather than adding it up for the node */
    bool pooled;              /* a unit is a slot or a node, which its tasks share */
    TaskKinds kinds;          /* a run of the layout's */
} SlurmPart;

typedef struct {
    const Job *job; /* less what Slurm cannot say */
    Layout layout;
    VECTOR(SlurmPart) parts;
} SlurmShape;

SlurmShape slurm_shape(const Emitter *emitter, const Job *job);

/* Whether Slurm itself shows each task its own GPUs. */
static inline bool slurm_binds_gpus(const SlurmPart *part)
{
    return part->gpus && part->tasks <= part->units;
}

/* What `require` comes to. Each may be NULL. */
typedef struct {
    const char *features, *only_hosts, *excluded_hosts;
    bool takes_all_hosts; /* the job needs every one of `only_hosts` */
} SlurmConstraint;

SlurmConstraint slurm_constraint(const Emitter *emitter, const Job *job, const SlurmShape *shape);

/* The list, which may be NULL, with one more item. */
const char *slurm_joined(Arena *arena, const char *list, char joint, const char *item);
/* Whether the text means itself in a directive, unquoted. */
bool slurm_is_plain(const char *text);
/* Whether it does in double quotes. */
bool slurm_is_quotable(const char *text);
/* The clusters that the job's options send it to, or NULL. */
const char *slurm_clusters(Arena *arena, const Job *job);
/* Lines that enter the job's directory, and open the outputs that Slurm does not. True if Slurm's is
 * /dev/null. */
bool slurm_add_opening(const Launcher *launcher, Text *out);
/* Whether the job's own --open-mode keeps what its logs held before. */
bool slurm_appends(Arena *arena, const Job *job);
/* The `log` and `errors` of a record's line, with a tab for the job's id. Empty if its own options name them.
 */
const char *slurm_logs(Arena *arena, const Job *job);
/* The #SBATCH lines of a job, but for its name and array. */
const char *slurm_directives(const Emitter *emitter, const Job *job);
/* Warns of an `option slurm` that overrules the job's resources, and checks each `option slurm-request`. */
void slurm_check_request(const Emitter *emitter, const Job *job);
/* The options of srun that start a part's tasks. It `inherits` unless sbatch's variables are unset. */
const char *slurm_step_options(Arena *arena, const Job *job, const SlurmPart *request, bool inherits);
/* Those that set aside what a part asks for, within a batch. */
const char *slurm_held_request(Arena *arena, const SlurmPart *request);
/* Appends the words of each `option srun` of the job and its batches. True if one is --mpi. */
bool slurm_add_srun_options(Arena *arena, const Job *job, Text *out);
/* The greatest common divisor of `divisor` and the CPUs of each task of the jobs that the job holds. */
int64_t slurm_cpus_of_steps(const Emitter *emitter, const Job *job, int64_t divisor);
/* A line that sets jsl_site_pmi. */
extern const char slurm_find_site_pmi[];
/* Appends the settings for `scontrol create reservation`. */
void slurm_add_reservation(const Emitter *emitter, const Job *reservation, Text *out);

/* These refuse what Slurm would: in a name, in a job's paths and each of its options, and in those together.
 */
void slurm_check_name(const Emitter *emitter, const char *what, TextSetting name);
void slurm_check_given(const Emitter *emitter, const Job *job);
void slurm_check_together(const Emitter *emitter, const Job *job, const SlurmConstraint *constraint);

/* What `option slurm-request` may name; and the options that multiply a node's tasks. NULL ends each. */
extern const char *const slurm_request_options[], *const slurm_task_factors[];
/* The names for that part of the job, which are the last given if it has none of its own; or NULL. */
const char *slurm_spelling(const Job *job, uint32_t part);
/* Whether it has its own. The script may then count on it being a component. */
bool slurm_spells_part(const Job *job, uint32_t part);
/* Whether --export sees to `inherit-env false`. */
bool slurm_spells_export(const Job *job);
/* Whether an imported script can do without the job step that copies its files, which would be its step 0. */
bool slurm_needs_only_first_node(const Job *job);
void slurm_check_spelling(const Emitter *emitter, const Option *option);
/* How many hosts the value of --nodelist insists on; 0 if it names a file. */
int64_t slurm_count_hosts(const char *list);

typedef struct {
    const Job *job;
    uint32_t number; /* its position in the shipment */
    uint32_t index;  /* in its script; also in its array, if the site allows */
    Jobs partners;   /* the members of other sweeps that it waits for, and not all of its script do */
} SlurmMember;

typedef VECTOR(SlurmMember) SlurmMembers;

enum { WAITS_UNLIKE_ANY = -1, WAITS_FOR_NOTHING };

/* The jobs of one sbatch script: a job, or those of a sweep that the driver cuts into arrays. */
typedef struct {
    SlurmMembers members;
    uint32_t number;
    int64_t wait_class; /* equal for scripts that wait for the same */
    bool is_array;
} SlurmScript;

typedef VECTOR(const SlurmScript *) SlurmScripts;

/* Each comes after those that it waits for. */
SlurmScripts slurm_scripts(const Emitter *emitter, const Jobs *jobs);

/* The last directives of an array, if Slurm can open its logs. arrays.awk drops them if it changes an index.
 */
void slurm_add_array_streams(Arena *arena, const SlurmMembers *members, Text *out);
/* Appends a blank and a word that bash reads back byte for byte, and in which no line begins. */
void slurm_add_word(Text *text, const char *word);
void slurm_add_script(const Emitter *emitter, const SlurmScript *whole, Text *out);
/* What a driver that keeps a record puts before the last line of a script. */
void slurm_add_witness(Text *out);
/* The name that Slurm shows. */
const char *slurm_name(const SlurmScript *script);
bool slurm_is_job_id(const char *text);
/* The latest `not-before` in seconds since the epoch, or 0. */
int64_t slurm_begin_time(const Job *job);

void slurm_bundle(const Emitter *emitter, const Shipment *shipment, Bundle *bundle);

/* Appends what supervisor.sh needs to know of a batch's jobs, which are numbered from `first_number`. */
void slurm_add_held_order(const Emitter *emitter, const Job *batch, uint32_t first_number, Text *out);
void slurm_add_supervisor(Text *out);

#endif
