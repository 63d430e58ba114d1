#include "compiler/eval/settings/setting.h"

#define ONE(usage)                                                                                           \
    {                                                                                                        \
        usage, PART_ARGUMENT, PART_ARGUMENT                                                                  \
    }
#define TWO(usage)                                                                                           \
    {                                                                                                        \
        usage, PART_PAIR, PART_PAIR                                                                          \
    }
#define SOME(usage)                                                                                          \
    {                                                                                                        \
        usage, PART_ARGUMENTS, PART_ARGUMENTS                                                                \
    }
#define KEYED(usage)                                                                                         \
    {                                                                                                        \
        usage, PART_ASSIGNMENT, PART_ASSIGNMENT                                                              \
    }
#define FIELD(name) offsetof(Job, name)

/* clang-format off */
static const Setting settings[] = {
    {"duration", ONE("duration 2h"), REACH_JOB, apply_duration, 0,
     "The time limit, or `unlimited`."},
    {"name", ONE("name \"TEXT\""), REACH_JOB, apply_text, FIELD(name),
     "The name that the scheduler shows. Dependencies still use the job's own name."},
    {"cwd", ONE("cwd \"PATH\""), REACH_JOB, apply_path, FIELD(cwd),
     "The folder that the tasks start in."},
    {"queue", ONE("queue \"NAME\""), REACH_JOB, apply_outer_text, FIELD(queue),
     "The queue, which Slurm calls a partition."},
    {"bank", ONE("bank \"NAME\""), REACH_JOB, apply_outer_text, FIELD(bank),
     "The bank that is charged, which Slurm calls an account."},
    {"project", ONE("project \"NAME\""), REACH_JOB, apply_outer_text, FIELD(project),
     "The accounting project."},
    {"preemptible-after", ONE("preemptible-after 1h"), REACH_JOB, apply_preemption, 0,
     "After this much run time the job may be cancelled to make way for others."},
    {"container", ONE("container \"IMAGE\""), REACH_JOB, apply_text, FIELD(container),
     "The image that each task starts in, with the job's directory, files, variables and GPUs."},
    {"container-command", ONE("container-command [\"ch-run\", \"{{image}}\", \"--\"]"), REACH_JOB,
     apply_container_command, 0,
     "What starts the `container`. The image goes where `{{image}}` stands, or else last. By default it is "
     "`apptainer exec`, or `singularity exec` where only that is found."},
    {"setup", {"setup \"LINE\"` or `setup <<TAG", PART_ARGUMENT | PART_DOCUMENT, PART_ARGUMENT | PART_DOCUMENT},
     REACH_JOB, apply_setup, 0,
     "Bash that prepares the environment: every task sees what it exports. Setups add up, defaults first. "
     "If one fails, so does the job."},
    {"pmi", ONE("pmi \"pmix\""), REACH_JOB, apply_text, FIELD(pmi),
     "How MPI's ranks meet, by the names of `srun --mpi`: \"pmi2\", \"pmix\" or \"none\"."},
    {"stdin", ONE("stdin \"PATH\""), REACH_JOB, apply_output, FIELD(input),
     "The file that the tasks read as standard input."},
    {"stdout", ONE("stdout \"PATH\""), REACH_JOB, apply_output, FIELD(output),
     "The file for standard output. `{{id}}` and `{{name}}` stand for the job's."},
    {"stderr", ONE("stderr \"PATH\""), REACH_JOB, apply_output, FIELD(error),
     "The file for standard error. `{{id}}` and `{{name}}` stand for the job's."},
    {"inherit-env", ONE("inherit-env false"), REACH_JOB, apply_inheritance, 0,
     "Whether the job starts with the environment of whoever submits it."},
    {"signal", TWO("signal \"USR1\", 10m"), REACH_JOB, apply_signal, 0,
     "Sends that signal that long before the time limit."},
    {"require", ONE("require \"ssd and not host:n[1-4]\""), REACH_JOB, apply_require, 0,
     "Which hosts the job may use, by property, `host:` or `rank:`."},
    {"option", TWO("option slurm \"--mail-type=END\""), REACH_JOB, apply_option, 0,
     "Passes an option to one target, or to Slurm's `srun`. The others ignore it."},
    {"attr", KEYED("attr user.KEY = VALUE"), REACH_JOB, apply_attr, 0,
     "Any other attribute of the jobspec, under `user` or `system`."},
    {"not-before", ONE("not-before \"2027-01-05T08:00Z\""), REACH_JOB, apply_not_before, 0,
     "A job waits until that time, and nothing is held for it. A reservation takes the earliest window from then."},
    {"dependency", ONE("dependency \"SCHEME:VALUE?KEY=VALUE\""), REACH_JOB, apply_dependency, 0,
     "Any dependency of Flux's RFC 26, as written."},
    {"limit", ONE("limit 10"), REACH_JOB, apply_limit, 0,
     "No more than this many of the sweep's jobs run at once."},
    {"service", {"service", 0, 0}, REACH_JOB, apply_service, 0,
     "In a batch: the job is stopped once the others have ended."},
    {"ready", ONE("ready \"COMMAND\""), REACH_JOB, apply_ready, FIELD(ready),
     "In a batch: `after ready` waits until this shell command succeeds."},
    {"retry", ONE("retry 3"), REACH_JOB, apply_retry, 0,
     "After a failure, a lost node or its time limit, the job runs again, at most this many more times. "
     "`JSL_ATTEMPT` counts from 1."},
    {"config", KEYED("config tbon.topo = \"kary:4\""), REACH_JOB, apply_config, 0,
     "Configures the batch's own Flux instance."},
    {"within", ONE("within NAME"), REACH_JOB, apply_within, 0,
     "The job runs only in that reservation; in quotes, one that someone else made."},
    {"start", ONE("start \"2027-01-05T08:00Z\""), REACH_JOB, apply_start, 0,
     "When a reservation's window opens."},
    {"users", SOME("users \"alice\", \"bob\""), REACH_JOB, apply_members, 0,
     "Who may use a reservation."},
    {"groups", SOME("groups \"physics\""), REACH_JOB, apply_members, 0,
     "The groups whose members may use a reservation."},
    {"env", KEYED("env NAME = VALUE"), REACH_TASK, apply_env, 0,
     "Sets an environment variable, for the job or for the tasks of this block."},
    {"unset", SOME("unset NAME"), REACH_TASK, apply_unset, 0,
     "Removes an environment variable."},
    {"tasks", {"tasks COUNT [per TYPE]", PART_ARGUMENT | PART_PHRASE, PART_ARGUMENT}, REACH_TASK, apply_tasks, 0,
     "How many tasks run: in all, per slot, or per a type in or above the slot."},
    {"distribution", ONE("distribution \"block\""), REACH_TASK, apply_distribution, 0,
     "How tasks are dealt out to the slots."},
    {"task", {"task { ... }", PART_BLOCK, PART_BLOCK}, REACH_RESOURCE, apply_task, 0,
     "Groups one command with its own `tasks`, `env` and `distribution`."},
    {"script", {"script <<TAG` or `script \"PATH\"", PART_ARGUMENT | PART_DOCUMENT, PART_ARGUMENT | PART_DOCUMENT},
     REACH_TASK, apply_script, 0,
     "A script that each task runs: the lines up to TAG, or a file."},
    {"file", {"file \"NAME\" = VALUE`, `file \"NAME\" <<TAG` or `file \"NAME\" from \"PATH\"",
              PART_ASSIGNMENT | PART_ARGUMENT | PART_DOCUMENT | PART_PHRASE, PART_ASSIGNMENT | PART_ARGUMENT},
     REACH_TASK, apply_file, 0,
     "Embeds a file, which the tasks find in `$JSL_FILES`."},
};
/* clang-format on */

const Setting *setting_at(size_t index)
{
    return index < LENGTH_OF(settings) ? &settings[index] : NULL;
}

const Setting *setting_named(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(settings); i++)
        if (same_text(settings[i].name, name))
            return &settings[i];
    return NULL;
}
