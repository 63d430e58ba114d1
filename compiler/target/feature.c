#include "compiler/target/feature.h"

#include "compiler/target/sbatch/option.h"

static const FeatureInfo features[FEATURE_COUNT] = {
    [FEATURE_VARIABLES] = {"the `JSL_*` variables", "variables"},
    [FEATURE_SEVERAL_TASKS] = {"several kinds of task", "tasks"},
    [FEATURE_FILES] = {"scripts and files", "files"},
    [FEATURE_BATCH] = {"a batch with `$JSL_LAUNCH`", "batch"},
    [FEATURE_HELD_JOBS] = {"jobs inside a batch", "held-jobs"},
    [FEATURE_CONFIG] = {"`config`", "config"},
    [FEATURE_SERVICE] = {"`service`", "service"},
    [FEATURE_READY] = {"`after ready`", "ready"},
    [FEATURE_AFTER] = {"`after`", "after"},
    [FEATURE_AFTER_ANY] = {"`after any`", "after"},
    [FEATURE_AFTER_FAILED] = {"`after failed`", "after"},
    [FEATURE_AFTER_STARTED] = {"`after started`", "after"},
    [FEATURE_NOT_BEFORE] = {"`not-before`", "not-before"},
    [FEATURE_OUTSIDE_JOB] = {"`after` a job's id", "dependency"},
    [FEATURE_OTHER_DEPENDENCY] = {"any other `dependency`", "dependency"},
    [FEATURE_LIMIT] = {"`limit`", "limit"},
    [FEATURE_RETRY] = {"`retry`", "retry"},
    [FEATURE_SIGNAL] = {"`signal`", "signal"},
    [FEATURE_STREAMS] = {"`stdin`, `stdout` and `stderr`", "streams"},
    [FEATURE_REQUIRE] = {"`require`", "require"},
    [FEATURE_QUEUE] = {"`queue`", "queue"},
    [FEATURE_BANK] = {"`bank`", "bank"},
    [FEATURE_PROJECT] = {"`project`", "project"},
    [FEATURE_PREEMPTIBLE] = {"`preemptible-after`", "preemptible-after"},
    [FEATURE_SETUP] = {"`setup`", "setup"},
    [FEATURE_CONTAINER] = {"`container`", "container"},
    [FEATURE_CONTAINER_COMMAND] = {"`container-command`", "container"},
    [FEATURE_PMI] = {"`pmi`", "pmi"},
    [FEATURE_ATTRIBUTES] = {"`attr`", "attr"},
    [FEATURE_DISTRIBUTION] = {"`distribution`", "distribution"},
    [FEATURE_MEMORY] = {"`memory`", "memory"},
    [FEATURE_GPUS] = {"`gpu`", "gpu"},
    [FEATURE_PER_NODE] = {"`per node`", "per-node"},
    [FEATURE_WHERE] = {"`where`", "where"},
    [FEATURE_RANGES] = {"a range or list of counts", "range"},
    [FEATURE_ALTERNATIVES] = {"`or`", "alternatives"},
    [FEATURE_VIA] = {"`via`", "via"},
    [FEATURE_RESERVATION] = {"a `reservation`", "reservation"},
    [FEATURE_WITHIN] = {"`within`", "reservation"},
    [FEATURE_SLURM_RESOURCES] = {"resources that only an `option slurm` asks for", "option"},
};

const FeatureInfo *feature_info(Feature feature)
{
    return &features[feature];
}

typedef struct {
    FeatureVisitor *visit;
    const void *context;
} Survey;

/* A setting that was not given has no span. */
static void note(const Survey *survey, Feature feature, Span span)
{
    if (span.origin)
        survey->visit(feature, span, survey->context);
}

static Feature feature_of_dependency(const Dependency *dependency)
{
    static const Feature kinds[DEPENDENCY_KINDS] = {[DEPENDENCY_OTHER] = FEATURE_OTHER_DEPENDENCY,
                                                    [NOT_BEFORE] = FEATURE_NOT_BEFORE,
                                                    [AFTER_OK] = FEATURE_AFTER,
                                                    [AFTER_ANY] = FEATURE_AFTER_ANY,
                                                    [AFTER_FAILED] = FEATURE_AFTER_FAILED,
                                                    [AFTER_STARTED] = FEATURE_AFTER_STARTED,
                                                    [AFTER_READY] = FEATURE_READY};
    return dependency->kind >= AFTER_OK && !dependency->jobs.count ? FEATURE_OUTSIDE_JOB
                                                                   : kinds[dependency->kind];
}

static void note_resource(const Survey *survey, const Resource *resource)
{
    const bool uses[FEATURE_COUNT] = {
        [FEATURE_MEMORY] = resource_is(resource, ROLE_BIT(ROLE_MEMORY)),
        [FEATURE_GPUS] = resource_is(resource, ROLE_BIT(ROLE_GPU)),
        [FEATURE_PER_NODE] = resource->per_node,
        [FEATURE_WHERE] = resource->tests.count > 0,
        [FEATURE_RANGES] = resource->count.min != resource->count.max,
        [FEATURE_ALTERNATIVES] = resource->alternative > 1,
        [FEATURE_VIA] = resource->edge != NULL,
    };
    for (Feature feature = FEATURE_MEMORY; feature <= FEATURE_VIA; feature++)
        if (uses[feature])
            note(survey, feature, resource->span);
}

static void note_settings(const Survey *survey, const Job *job)
{
    note(survey, FEATURE_SERVICE, job->service);
    note(survey, FEATURE_LIMIT, job->limit.span);
    note(survey, FEATURE_RETRY, job->retry.span);
    note(survey, FEATURE_SIGNAL, job->signal.before.span);
    note(survey, FEATURE_STREAMS, job->input.span);
    note(survey, FEATURE_STREAMS, job->output.span);
    note(survey, FEATURE_STREAMS, job->error.span);
    note(survey, FEATURE_QUEUE, job->queue.span);
    note(survey, FEATURE_BANK, job->bank.span);
    note(survey, FEATURE_PROJECT, job->project.span);
    note(survey, FEATURE_PREEMPTIBLE, job->preemptible_after.span);
    note(survey, FEATURE_CONTAINER, job->container.span);
    note(survey, FEATURE_CONTAINER_COMMAND, job->container_command.span);
    note(survey, FEATURE_PMI, job->pmi.span);
    note(survey, FEATURE_WITHIN, job->within.span);
    EACH (setup, job->setups)
        note(survey, FEATURE_SETUP, setup->span);
    EACH (setting, job->config)
        note(survey, FEATURE_CONFIG, setting->span);
    EACH (attribute, job->attributes)
        note(survey, FEATURE_ATTRIBUTES, attribute->span);
    EACH (requirement, job->requirements)
        note(survey, FEATURE_REQUIRE, requirement->span);
    EACH (option, job->options)
        if (slurm_option_demand(job, option).is_more)
            note(survey, FEATURE_SLURM_RESOURCES, option->span);
    EACH (file, job->files)
        note(survey, FEATURE_FILES, file->span);
    EACH (dependency, job->dependencies)
        note(survey, feature_of_dependency(dependency), dependency->span);
}

void visit_features(const Job *job, FeatureVisitor *visit, const void *context)
{
    const Survey survey = {visit, context};
    if (job->kind == JOB_RESERVATION)
        note(&survey, FEATURE_RESERVATION, job->span);
    if (job->kind == JOB_BATCH)
        note(&survey, job->jobs.count ? FEATURE_HELD_JOBS : FEATURE_BATCH, job->span);
    note_settings(&survey, job);
    EACH (task, job->tasks) {
        note(&survey, FEATURE_DISTRIBUTION, task->distribution.span);
        if (task > job->tasks.items && job->kind == JOB_PLAIN && task->slot->alternative <= 1)
            note(&survey, FEATURE_SEVERAL_TASKS, task->span);
    }
    EACH_RESOURCE (resource, &job->resources)
        note_resource(&survey, resource);
}
