/*
 * A stock Flux: each job is a v1 jobspec that runs a wrapper, flux_task.sh. What the wrapper is to start is
 * data under `attributes.system.jsl`, which the driver, flux_submit.py, turns into files of the job.
 */
#include "compiler/emit/flux.h"

#include "compiler/base/json.h"
#include "compiler/emit/batch.h"
#include "compiler/emit/rewrite.h"
#include "compiler/emit/systems.h"

#define WRAPPER_FILE "jsl-task"
#define V1_ROLES (ROLE_BIT(ROLE_NODE) | ROLE_BIT(ROLE_SLOT) | ROLE_BIT(ROLE_CORE) | ROLE_BIT(ROLE_GPU))

static const Handling handlings[FEATURE_COUNT] = {
    [FEATURE_VARIABLES] = DONE("by a wrapper"),
    [FEATURE_SEVERAL_TASKS] = DONE("on slots of one size"),
    [FEATURE_FILES] = DONE("in the jobspec"),
    [FEATURE_BATCH] = DONE("a nested instance"),
    [FEATURE_HELD_JOBS] = DONE("a nested instance"),
    [FEATURE_CONFIG] = DONE(NULL),
    [FEATURE_SERVICE] = DONE(NULL),
    [FEATURE_READY] = DONE(NULL),
    [FEATURE_AFTER] = DONE("`afterok`"),
    [FEATURE_AFTER_ANY] = DONE("`afterany`"),
    [FEATURE_AFTER_FAILED] = DONE("`afternotok`"),
    [FEATURE_AFTER_STARTED] = DONE("`after`"),
    [FEATURE_NOT_BEFORE] = DONE("`begin-time`"),
    [FEATURE_OUTSIDE_JOB] = DONE("outside a batch"),
    [FEATURE_OTHER_DEPENDENCY] = DONE("if the instance knows it"),
    [FEATURE_LIMIT] = DONE("chains of `afterany`"),
    [FEATURE_SIGNAL] = DONE(NULL),
    [FEATURE_STREAMS] = DONE(NULL),
    [FEATURE_REQUIRE] = DONE(NULL),
    [FEATURE_QUEUE] = DONE(NULL),
    [FEATURE_BANK] = DONE("for flux-accounting"),
    [FEATURE_PROJECT] = DONE("for flux-accounting"),
    [FEATURE_PREEMPTIBLE] = DONE(NULL),
    [FEATURE_CONTAINER] = REFUSED("the job runs on the host"),
    [FEATURE_ATTRIBUTES] = DONE(NULL),
    [FEATURE_DISTRIBUTION] = DONE("`taskmap`"),
    [FEATURE_MEMORY] = REFUSED(NULL),
    [FEATURE_GPUS] = DONE("bound per task"),
    [FEATURE_PER_NODE] = DONE("beside one slot"),
    [FEATURE_WHERE] = REFUSED("the test is left out"),
    [FEATURE_RANGES] = REFUSED("the least is asked for"),
    [FEATURE_ALTERNATIVES] = REFUSED("only the first is asked for"),
    [FEATURE_VIA] = REFUSED("the link is left out"),
    [FEATURE_RESERVATION] = REFUSED("it becomes a batch that starts no earlier, if resources are free"),
    [FEATURE_WITHIN] = REFUSED("the job runs in the batch that the reservation becomes, or else anywhere"),
};

static void check_job(const Emitter *emitter, const Job *job);
static json_t *job_document(const Emitter *emitter, const Job *job);
static const HeldForm flux_form = {check_job, job_document};

static Fate judge_refused(const Emitter *emitter, Resource *resource, const void *context)
{
    (void)emitter;
    (void)context;
    if (resource->edge || resource_is(resource, ROLE_BIT(ROLE_MEMORY)))
        return REMOVE;
    resource->tests.count = 0;
    resource->count = count_exactly(resource->count.min);
    return KEEP;
}

/* A copy with only nodes, slots, cores and GPUs. What `handlings` refuses has been reported already. */
static Job *plain_draft(const Emitter *emitter, const Job *job)
{
    const Emitter quiet = {emitter->name, emitter->options, NULL, emitter->scratch};
    Job *draft = job_draft(emitter, job);
    draft->container = draft->within = (TextSetting){0};
    add_default_cores(emitter, draft);
    lose_alternatives(&quiet, draft);
    rewrite_resources(emitter, draft, judge_refused, NULL);
    lose_other_types(emitter, draft, V1_ROLES);
    lose_v2_additions(emitter, draft);
    return draft;
}

/* Takes over `value`. It comes before the job's own `attr`s, so that a clash is blamed on those. */
static void tell_driver(const Emitter *emitter, Job *draft, const char *key, json_t *value)
{
    Arena *arena = emitter->scratch;
    Attribute note = {.value = json_owned_by(arena, value), .span = draft->span};
    PUSH(arena, note.path, "system");
    PUSH(arena, note.path, "jsl");
    PUSH(arena, note.path, key);
    Attributes all = {0};
    PUSH(arena, all, note);
    EACH (attribute, draft->attributes)
        PUSH(arena, all, *attribute);
    draft->attributes = all;
}

static void pass_options(const Emitter *emitter, Job *draft)
{
    json_t *options = json_owned_by(emitter->scratch, json_array());
    EACH (option, draft->options)
        if (same_text(option->target, "flux"))
            json_array_append_new(options, json_string_nocheck(option->text));
    if (json_array_size(options))
        tell_driver(emitter, draft, "options", json_incref(options));
}

/* Flux fills in the templates; flux_task.sh says what they are for. */
static Strings wrapper_command(Arena *arena, const char *role)
{
    const char *const words[] = {("{{tmpdir}}/" WRAPPER_FILE),
                                 role,
                                 "{{id.f58plain}}",
                                 "{{node.id}}",
                                 "{{node.name}}",
                                 "{{node.ncores}}"};
    Strings command = {0};
    for (size_t i = 0; i < LENGTH_OF(words); i++)
        PUSH(arena, command, words[i]);
    return command;
}

static void wrap_tasks(const Emitter *emitter, Job *draft, json_t *tasks)
{
    draft->tasks.items[0].command = wrapper_command(emitter->scratch, "task");
    tell_driver(emitter, draft, "tasks", json_incref(tasks));
    if (flux_tasks_own_gpus(draft))
        tell_driver(emitter, draft, "gpus-per-task", json_true());
}

/* $JSL_LAUNCH submits a plain job of the batch's shape inside it. */
static void wrap_batch_script(const Emitter *emitter, Job *draft, json_t *tasks)
{
    claim_file_name(emitter, draft, "jsl-launch", "`$JSL_LAUNCH`");
    claim_file_name(emitter, draft, "jsl-launch.json", "`$JSL_LAUNCH`");
    Job plain = {.id = draft->id, .span = draft->span, .resources = draft->resources, .tasks = draft->tasks};
    wrap_tasks(emitter, &plain, tasks);
    Lowered launch = v1_lower(emitter, &plain, flux_form);
    tell_driver(emitter, draft, "tasks", json_incref(tasks));
    tell_driver(emitter, draft, "launch", jobspec_document(emitter, launch, 1));
    /* In the shape of v1 already, these give no loss a second time. */
    draft->resources = launch.job->resources;
    draft->tasks = launch.job->tasks;
    draft->tasks.items[0].command = wrapper_command(emitter->scratch, "batch");
}

/* Flux fills in the templates of output files only. */
static void expand_input_path(const Emitter *emitter, Job *draft)
{
    if (!draft->input.text)
        return;
    if (strstr(draft->input.text, "{{id}}"))
        report_refusal(emitter, E_TARGET_LIMIT, draft->input.span, "on Flux, `stdin` cannot hold `{{id}}`");
    Text path = {0};
    const char *rest = draft->input.text;
    for (const char *found; (found = strstr(rest, "{{name}}")); rest = found + strlen("{{name}}")) {
        text_add_bytes(&path, rest, (size_t)(found - rest));
        text_add(&path, draft->name.text ? draft->name.text : draft->id);
    }
    text_add(&path, rest);
    draft->input.text = text_finish(&path, emitter->scratch);
}

static Lowered lower(const Emitter *emitter, const Job *job)
{
    Job *draft = plain_draft(emitter, job);
    if (!draft->tasks.count)
        return (Lowered){draft, NULL};
    json_t *tasks = flux_merge_tasks(emitter, draft);
    pass_options(emitter, draft);
    expand_input_path(emitter, draft);
    if (!draft->jobs.count) {
        claim_file_name(emitter, draft, WRAPPER_FILE, "the wrapper of its tasks");
        claim_file_name(emitter, draft, WRAPPER_FILE ".data", "the wrapper of its tasks");
        claim_file_name(emitter, draft, WRAPPER_FILE ".hosts", "the wrapper of its tasks");
    }
    if (draft->kind == JOB_PLAIN)
        wrap_tasks(emitter, draft, tasks);
    else if (!draft->jobs.count)
        wrap_batch_script(emitter, draft, tasks);
    return v1_lower(emitter, draft, flux_form);
}

/* A nested instance knows no job outside it, and the outer one none inside. */
static void check_dependencies(const Emitter *emitter, const Job *job)
{
    EACH (dependency, job->dependencies) {
        if (dependency->job && dependency->job->reservation != job->reservation && !job->batch)
            report_refusal(
                emitter, E_TARGET_LIMIT, dependency->span,
                "on Flux, a job can wait only for one that is within the same reservation, or none");
        else if (!dependency->job && starts_with(dependency->scheme, "after") &&
                 (job->batch || job->reservation))
            report_refusal(emitter, E_TARGET_LIMIT, dependency->span,
                           "on Flux, a job in a %s cannot wait for one outside it",
                           job->batch ? "batch" : "reservation");
    }
}

static void check_job(const Emitter *emitter, const Job *job)
{
    if (job->kind == JOB_RESERVATION)
        job = flux_deferred_batch(emitter, job, &(Jobs){0});
    check_dependencies(emitter, job);
    jobspec_check_attributes(emitter, lower(emitter, job));
}

static json_t *job_document(const Emitter *emitter, const Job *job)
{
    return jobspec_document(emitter, lower(emitter, job), 1);
}

static void make_bundle(const Emitter *emitter, const Shipment *shipment, Bundle *bundle)
{
    Jobs jobs = {0};
    EACH (reservation, shipment->reservations)
        PUSH(emitter->scratch, jobs, flux_deferred_batch(emitter, *reservation, &shipment->jobs));
    EACH (job, shipment->jobs)
        if (!(*job)->reservation)
            PUSH(emitter->scratch, jobs, *job);
    Text document = {0};
    text_add_json(&document, json_owned_by(emitter->scratch, driver_jobs(emitter, jobs, flux_form)),
                  JSON_INDENTED);
    text_add_char(&document, '\n');
    bundle_add(bundle, "jobs.json", BUNDLE_DOCUMENT, &document);
    bundle_add_string(bundle, BUNDLE_DRIVER, BUNDLE_PROGRAM, flux_submit);
    bundle_add_string(bundle, "flux_driver.py", BUNDLE_DATA, flux_driver);
    bundle_add_string(bundle, "flux_launch.py", BUNDLE_DATA, flux_launch);
    bundle_add_string(bundle, WRAPPER_FILE, BUNDLE_DATA, flux_task);
}

const Target flux_target = {
    .name = "flux",
    .summary = "v1 jobspecs and a driver, for a stock Flux",
    .check = check_job,
    .handlings = handlings,
    .standing = "run on Flux",
    .bundle = make_bundle,
};
