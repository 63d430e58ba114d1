/* The Slurm target: what it can do, and the checks of all that does not depend on a job's resources. */
#include "compiler/target/slurm/slurm.h"

#include <ctype.h>

#include "compiler/target/slurm/tracker/tracker.h"

#define EARLIEST_SIGNAL 65535          /* seconds before the time limit */
#define LONGEST_DURATION 31536000000.0 /* a thousand years, well within Slurm's count of minutes */
#define MOST_CORES_OF_A_TASK 65533
#define MOST_TASKS INT32_MAX
#define MOST_RETRIES 65534

static const Handling handlings[FEATURE_COUNT] = {
    [FEATURE_VARIABLES] = DONE(NULL),
    [FEATURE_SEVERAL_TASKS] = DONE("one job, heterogeneous if need be"),
    [FEATURE_FILES] = DONE("in the script"),
    [FEATURE_BATCH] = DONE("`srun`"),
    [FEATURE_HELD_JOBS] = DONE("job steps"),
    [FEATURE_CONFIG] = REFUSED(NULL),
    [FEATURE_SERVICE] = DONE(NULL),
    [FEATURE_READY] = DONE(NULL),
    [FEATURE_AFTER] = DONE(NULL),
    [FEATURE_AFTER_ANY] = DONE(NULL),
    [FEATURE_AFTER_FAILED] = DONE(NULL),
    [FEATURE_AFTER_STARTED] = DONE(NULL),
    [FEATURE_NOT_BEFORE] = DONE("`--begin`"),
    [FEATURE_OUTSIDE_JOB] = DONE(NULL),
    [FEATURE_OTHER_DEPENDENCY] = REFUSED(NULL),
    [FEATURE_LIMIT] = DONE("an array's throttle, or dependencies"),
    [FEATURE_RETRY] = DONE("a requeue"),
    [FEATURE_SIGNAL] = DONE("`--signal`"),
    [FEATURE_STREAMS] = DONE(NULL),
    [FEATURE_REQUIRE] = DONE("features and hosts"),
    [FEATURE_PMI] = DONE("`srun --mpi`"),
    [FEATURE_QUEUE] = DONE("`--partition`"),
    [FEATURE_BANK] = DONE("`--account`"),
    [FEATURE_PROJECT] = DONE("`--wckey`"),
    [FEATURE_PREEMPTIBLE] = REFUSED(NULL),
    [FEATURE_SETUP] = DONE(NULL),
    [FEATURE_CONTAINER] = DONE("Apptainer by default"),
    [FEATURE_CONTAINER_COMMAND] = DONE(NULL),
    [FEATURE_ATTRIBUTES] = REFUSED(NULL),
    [FEATURE_DISTRIBUTION] = DONE("block, cyclic"),
    [FEATURE_MEMORY] = DONE(NULL),
    [FEATURE_GPUS] = DONE(NULL),
    [FEATURE_PER_NODE] = DONE("memory, GPUs"),
    [FEATURE_WHERE] = DONE("a GPU's `model ==`"),
    [FEATURE_RANGES] = DONE("of nodes"),
    [FEATURE_ALTERNATIVES] = REFUSED("only the first is asked for"),
    [FEATURE_VIA] = REFUSED("the link is left out"),
    [FEATURE_RESERVATION] = DONE("`scontrol`"),
    [FEATURE_WITHIN] = DONE("`--reservation`"),
    [FEATURE_SLURM_RESOURCES] = DONE(NULL),
};

static void check_dependencies(const Emitter *emitter, const Job *job)
{
    EACH (dependency, job->dependencies) {
        if (dependency->jobs.count || dependency->kind < AFTER_OK)
            continue;
        Loss loss = {"dependency", "it is left out", dependency->span};
        if (job->batch)
            report_loss(emitter, loss, "that a job inside a batch waits for one outside it");
        else if (!slurm_is_job_id(dependency->value))
            report_loss(emitter, loss, "a job id that is not a number, as `1234` and `1234_5` are");
    }
}

static void check_as_batch(const Emitter *emitter, const char *kind, TextSetting own, TextSetting outer)
{
    if (own.text && !same_text(own.text, outer.text))
        report_loss(emitter, (Loss){kind, "the batch's holds", own.span},
                    "that a job inside a batch has a `%s` of its own", kind);
}

/* A step has what its allocation has. The same setting on both, as `defaults` gives, is no loss. */
static void check_held(const Emitter *emitter, const Job *job)
{
    const Job *outer = job;
    while (outer->batch)
        outer = outer->batch;
    check_as_batch(emitter, "queue", job->queue, outer->queue);
    check_as_batch(emitter, "bank", job->bank, outer->bank);
    check_as_batch(emitter, "project", job->project, outer->project);
    EACH (own, job->requirements) {
        bool shared = false;
        EACH (other, outer->requirements)
            shared |= json_equal(own->constraint, other->constraint) != 0;
        if (!shared)
            report_loss(emitter, (Loss){"require", "any of the batch's nodes will do", own->span},
                        "that a job inside a batch has a `require` of its own");
    }
    EACH (own, job->options) {
        bool shared = !same_text(own->target, "slurm");
        EACH (other, outer->options)
            shared |= same_text(own->text, other->text);
        if (!shared)
            report_loss(emitter, (Loss){"option", "it is left out", own->span},
                        "that a job inside a batch has an `option` of its own");
    }
    if (job->signal.name && (job->jobs.count || job->duration.seconds <= 0))
        report_loss(emitter, (Loss){"signal", "none is sent", job->signal.before.span},
                    "a `signal` inside a batch, but for a job with a command and a `duration`");
}

static void check_submitted(const Emitter *emitter, const Job *job, const SlurmShape *shape)
{
    SlurmConstraint constraint = slurm_constraint(emitter, job, shape);
    slurm_check_together(emitter, job, &constraint);
    slurm_check_request(emitter, job);
    slurm_check_name(emitter, "a reservation", job->within);
    if (job->signal.name && job->signal.before.seconds > EARLIEST_SIGNAL)
        report_refusal(emitter, E_TARGET_LIMIT, job->signal.before.span,
                       "slurm sends a signal at most %d seconds before the time limit", EARLIEST_SIGNAL);
}

/* Slurm reads `-bob` as "all but bob", and `+bob` as an addition. */
static void check_member(const Emitter *emitter, const char *what, TextSetting name)
{
    if (name.text && strspn(name.text, "+-"))
        report_refusal(emitter, E_TARGET_LIMIT, name.span,
                       "in a reservation, slurm takes no name of %s that starts with `-` or `+`", what);
}

static void check_members(const Emitter *emitter, const char *what, const Strings *names, Span span)
{
    EACH (name, *names) {
        slurm_check_name(emitter, what, (TextSetting){*name, span});
        check_member(emitter, what, (TextSetting){*name, span});
    }
}

static void check_reservation(const Emitter *emitter, const Job *reservation)
{
    const Window *window = reservation->window;
    Text unused = {0};
    slurm_add_reservation(emitter, reservation, &unused);
    text_free(&unused);
    slurm_check_name(emitter, "a reservation", (TextSetting){reservation->id, reservation->span});
    if (window->may_start_later)
        report_loss(emitter,
                    (Loss){"earliest-window", "it starts at exactly that time, or Slurm refuses it",
                           window->start.span},
                    "a reservation at the earliest from some time");
    check_members(emitter, "a user", &window->users, reservation->span);
    check_members(emitter, "a group", &window->groups, reservation->span);
    check_member(emitter, "an account", reservation->bank);
    EACH (option, reservation->options)
        if (same_text(option->target, "slurm") &&
            !(isalpha((unsigned char)*option->text) && strchr(option->text, '=')))
            report_refusal(emitter, E_TARGET_LIMIT, option->span,
                           "an option of a reservation is one setting of scontrol, such as `Flags=MAINT`");
    if (window->users.count && window->groups.count)
        report_refusal(emitter, E_TARGET_LIMIT, reservation->span,
                       "slurm gives a reservation to `users` or to `groups`, not to both");
}

static void check_shape(const Emitter *emitter, const Job *job, const SlurmShape *shape)
{
    EACH (part, shape->parts)
        if (part->cores > MOST_CORES_OF_A_TASK || part->tasks > MOST_TASKS || part->units > MOST_TASKS)
            report_refusal(emitter, E_TARGET_LIMIT, job->span,
                           "slurm takes at most %d tasks, of %d cores each", MOST_TASKS,
                           MOST_CORES_OF_A_TASK);
    EACH (task, job->tasks)
        if (task->attributes && json_object_size(task->attributes))
            report_loss(emitter, (Loss){"task-attributes", "they are left out", task->span},
                        "a task's attributes");
}

static void slurm_check(const Emitter *emitter, const Job *job)
{
    slurm_check_name(emitter, "a partition", job->queue);
    slurm_check_name(emitter, "an account", job->bank);
    slurm_check_name(emitter, "a project", job->project);
    slurm_check_name(emitter, "an MPI plugin", job->pmi);
    if (job->duration.seconds > LONGEST_DURATION) {
        report_refusal(emitter, E_TARGET_LIMIT, job->duration.span, "this is longer than slurm can count");
        return;
    }
    if (job->kind == JOB_RESERVATION) {
        check_reservation(emitter, job);
        return;
    }
    if (job->retry.times > MOST_RETRIES)
        report_refusal(emitter, E_TARGET_LIMIT, job->retry.span, "slurm counts at most %d retries",
                       MOST_RETRIES);
    slurm_check_given(emitter, job);
    SlurmShape shape = slurm_shape(emitter, job);
    check_shape(emitter, job, &shape);
    check_dependencies(emitter, job);
    if (job->batch)
        check_held(emitter, job);
    else
        check_submitted(emitter, job, &shape);
    EACH (held, job->jobs)
        if (!(*held)->damaged)
            slurm_check(emitter, *held);
}

const Target slurm_target = {
    .name = "slurm",
    .summary = "sbatch scripts, and a driver that submits them",
    .check = slurm_check,
    .handlings = handlings,
    .starts_containers = true,
    .standing = "run on Slurm 22.05 and 26.05",
    .bundle = slurm_bundle,
    .tracker = &slurm_tracker,
};
