/* What `jsl run` can do. What only matters to a shared scheduler, such as a bank, has nothing to do here. */
#include "compiler/target/target.h"
#include "compiler/ir/pmi.h"
#include "compiler/lower/plan.h"
#include "compiler/target/local/ranks.h"

static const Handling handlings[FEATURE_COUNT] = {
    [FEATURE_VARIABLES] = DONE(NULL),
    [FEATURE_SEVERAL_TASKS] = DONE(NULL),
    [FEATURE_FILES] = DONE("a temporary folder"),
    [FEATURE_BATCH] = DONE(NULL),
    [FEATURE_HELD_JOBS] = DONE("within its share"),
    [FEATURE_CONFIG] = REFUSED(NULL),
    [FEATURE_SERVICE] = DONE(NULL),
    [FEATURE_READY] = DONE(NULL),
    [FEATURE_AFTER] = DONE(NULL),
    [FEATURE_AFTER_ANY] = DONE(NULL),
    [FEATURE_AFTER_FAILED] = DONE(NULL),
    [FEATURE_AFTER_STARTED] = DONE(NULL),
    [FEATURE_NOT_BEFORE] = DONE(NULL),
    [FEATURE_OUTSIDE_JOB] = REFUSED("the job does not wait for it"),
    [FEATURE_OTHER_DEPENDENCY] = REFUSED("the job does not wait for it"),
    [FEATURE_LIMIT] = DONE(NULL),
    [FEATURE_RETRY] = DONE(NULL),
    [FEATURE_SIGNAL] = DONE(NULL),
    [FEATURE_STREAMS] = DONE(NULL),
    [FEATURE_REQUIRE] = DONE("of this machine"),
    [FEATURE_QUEUE] = DONE("there is only one"),
    [FEATURE_BANK] = DONE("nothing is charged"),
    [FEATURE_PROJECT] = DONE("nothing is charged"),
    [FEATURE_PREEMPTIBLE] = DONE("never preempted"),
    [FEATURE_SETUP] = DONE(NULL),
    [FEATURE_CONTAINER] = DONE("Apptainer by default"),
    [FEATURE_CONTAINER_COMMAND] = DONE(NULL),
    [FEATURE_PMI] = DONE("none, pmi2, pmix"),
    [FEATURE_ATTRIBUTES] = REFUSED(NULL),
    [FEATURE_DISTRIBUTION] = DONE("block, cyclic"),
    [FEATURE_MEMORY] = DONE("counted, not enforced"),
    [FEATURE_GPUS] = DONE("`CUDA_VISIBLE_DEVICES`"),
    [FEATURE_PER_NODE] = DONE(NULL),
    [FEATURE_WHERE] = DONE(NULL),
    [FEATURE_RANGES] = DONE(NULL),
    [FEATURE_ALTERNATIVES] = DONE(NULL),
    [FEATURE_VIA] = DONE("only pretended"),
    [FEATURE_RESERVATION] = REFUSED("nothing is held"),
    [FEATURE_WITHIN] = REFUSED("the job runs as soon as it can"),
};

static void check_size(const Emitter *emitter, const Job *job)
{
    bool too_large = job_layout(emitter->scratch, job).tasks > MAX_LOCAL_TASKS;
    EACH_RESOURCE (resource, &job->resources)
        too_large |= resource_is(resource, ROLE_BIT(ROLE_NODE) | ROLE_BIT(ROLE_SLOT)) &&
                     resource_multiple(resource, NULL).least > MAX_LOCAL_TASKS;
    if (too_large)
        add_advice(report_refusal(emitter, E_TARGET_LIMIT, job->span,
                                  "`%s` has more than %d tasks, slots or nodes, too many for one machine",
                                  job->id, MAX_LOCAL_TASKS),
                   "make its size a `param`, and try a smaller one with `-D`");
}

static void check_task(const Emitter *emitter, const Task *task)
{
    const char *distribution = task->distribution.text;
    if (distribution && !same_text(distribution, "block") && !same_text(distribution, "cyclic"))
        report_loss(emitter, (Loss){"distribution", "it is \"block\"", task->distribution.span},
                    "the distribution \"%s\"", distribution);
    if (json_object_size(task->attributes))
        report_loss(emitter, (Loss){"task-attributes", "they are left out", task->span},
                    "a task's attributes");
}

static void check_job(const Emitter *emitter, const Job *job)
{
    if (job->kind == JOB_RESERVATION || job->damaged)
        return;
    plan_check(emitter, job);
    check_size(emitter, job);
    EACH (task, job->tasks)
        check_task(emitter, task);
    if (pmi_kind(job->pmi.text) == PMI_OTHER)
        add_advice(report_loss(emitter, (Loss){"pmi", "both PMI-1 and PMIx are served", job->pmi.span},
                               "`pmi \"%s\"`", job->pmi.text),
                   "it serves \"pmi2\", \"pmix\" and \"none\"");
    EACH (option, job->options)
        if (same_text(option->target, emitter->name))
            report_loss(emitter, (Loss){"option", "it is left out", option->span}, "any `option`");
    EACH (held, job->jobs)
        check_job(emitter, *held);
}

/* Once the run is dead, nobody has seen how its jobs ended. */
static const char *look(Record *record, const Entries *entries)
{
    if (record->has_author)
        EACH (entry, *entries)
            (*entry)->now = (*entry)->told;
    return NULL;
}

static const Tracker tracker = {.look = look};

const Target run_target = {
    .name = "run",
    .summary = "this machine, for `jsl run` and `jsl check`",
    .check = check_job,
    .handlings = handlings,
    .starts_containers = true,
    .standing = "running it",
    .tracker = &tracker,
};
