/* A stock Flux: each job is a v1 jobspec that runs a wrapper, and the driver, submit.py, submits them. */
#include "compiler/target/flux/flux.h"

#include "compiler/base/json.h"
#include "compiler/target/flux_pmi.h"
#include "compiler/target/jobspec/batch.h"
#include "compiler/target/rewrite.h"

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
    [FEATURE_PMI] = DONE("the shell's `pmi`"),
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

static Lowered lower(const Emitter *emitter, const Job *job);
static const JobspecForm flux_form = {.version = 1, .lower = lower};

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
    Job *draft = job_draft(emitter, with_shielded_scripts(emitter->scratch, job));
    draft->container = draft->pmi = draft->within = (TextSetting){0};
    add_default_cores(emitter, draft);
    lose_alternatives(&quiet, draft);
    rewrite_resources(emitter, draft, judge_refused, NULL);
    lose_other_types(emitter, draft, V1_ROLES);
    lose_v2_additions(emitter, draft);
    return draft;
}

/* Takes over `value`. It comes before the job's own `attr`s, so that a clash is blamed on those. */
static void put_attribute(const Emitter *emitter, Job *draft, const char *section, const char *key,
                          json_t *value)
{
    Arena *arena = emitter->scratch;
    Attribute note = {.value = json_owned_by(arena, value), .span = draft->span};
    PUSH(arena, note.path, "system");
    PUSH(arena, note.path, section);
    PUSH(arena, note.path, key);
    Attributes all = {0};
    PUSH(arena, all, note);
    EACH (attribute, draft->attributes)
        PUSH(arena, all, *attribute);
    draft->attributes = all;
}

static void tell_driver(const Emitter *emitter, Job *draft, const char *key, json_t *value)
{
    put_attribute(emitter, draft, "jsl", key, value);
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

/* Not for a batch itself, whose brokers meet by Flux's default. */
static void pass_pmi(const Emitter *emitter, Job *draft, const Job *job)
{
    const char *name = flux_pmi_option(job);
    if (name)
        put_attribute(emitter, draft, "shell", "options", json_pack("{s:s}", "pmi", name));
}

static void wrap_tasks(const Emitter *emitter, Job *draft, const Job *job, const Layout *layout)
{
    flux_wrap_tasks(emitter, draft, job, layout);
    pass_pmi(emitter, draft, job);
    tell_driver(emitter, draft, "tasks", json_integer(layout->tasks));
    if (flux_tasks_own_gpus(layout))
        tell_driver(emitter, draft, "gpus-per-task", json_true());
}

/* $JSL_LAUNCH submits a plain job of the batch's shape inside it. */
static void wrap_batch_script(const Emitter *emitter, Job *draft, const Job *job, const Layout *layout)
{
    claim_file_name(emitter, draft, "jsl-launch", "`$JSL_LAUNCH`");
    claim_file_name(emitter, draft, "jsl-launch.json", "`$JSL_LAUNCH`");
    Job plain = {.id = draft->id, .span = draft->span, .resources = draft->resources, .tasks = draft->tasks};
    wrap_tasks(emitter, &plain, job, layout);
    Lowered launch = v1_lower(emitter, &plain, &flux_form);
    tell_driver(emitter, draft, "tasks", json_integer(layout->tasks));
    tell_driver(emitter, draft, "launch", jobspec_document(emitter, launch, 1));
    /* In the shape of v1 already, these give no loss a second time. */
    draft->resources = launch.job->resources;
    draft->tasks = launch.job->tasks;
    flux_wrap_script(emitter, draft, job, layout);
}

/* The signals of the batch and of those around it, as batch_driver.py reads them. */
static json_t *signals_of(const Job *job)
{
    json_t *signals = json_array();
    for (int depth = 0; job; job = job->batch, depth++)
        if (job->signal.name)
            json_array_append_new(signals, json_pack("{s:i s:f s:i}", "number", job->signal.number, "before",
                                                     job->signal.before.seconds, "depth", depth));
    return signals;
}

/* Flux fills in the templates of output files only. */
static void expand_input_path(const Emitter *emitter, Job *draft)
{
    if (!draft->input.text)
        return;
    Strings parts = stream_path_parts(emitter->scratch, draft, draft->input.text);
    if (parts.count > 1)
        report_refusal(emitter, E_TARGET_LIMIT, draft->input.span, "on Flux, `stdin` cannot hold `{{id}}`");
    draft->input.text = parts.items[0];
}

static Lowered lower(const Emitter *emitter, const Job *job)
{
    flux_check_dependencies(emitter, job);
    check_flux_pmi(emitter, job);
    Job *draft = plain_draft(emitter, job);
    if (!draft->tasks.count)
        return (Lowered){draft, NULL};
    Layout layout = flux_merge_tasks(emitter, draft);
    pass_options(emitter, draft);
    expand_input_path(emitter, draft);
    if (!draft->jobs.count) {
        claim_file_name(emitter, draft, FLUX_WRAPPER, "the wrapper of its tasks");
        claim_file_name(emitter, draft, FLUX_WRAPPER ".data", "the wrapper of its tasks");
        claim_file_name(emitter, draft, FLUX_WRAPPER ".hosts", "the wrapper of its tasks");
    }
    if (draft->kind == JOB_PLAIN)
        wrap_tasks(emitter, draft, job, &layout);
    else if (!draft->jobs.count)
        wrap_batch_script(emitter, draft, job, &layout);
    else
        tell_driver(emitter, draft, "signals", signals_of(job));
    /* Flux would send it to the brokers, of which all but the first then shut down. */
    if (draft->kind != JOB_PLAIN)
        draft->signal = (Signal){0};
    return v1_lower(emitter, draft, &flux_form);
}

static void check_job(const Emitter *emitter, const Job *job)
{
    bool is_reservation = job->kind == JOB_RESERVATION;
    jobspec_check(emitter, &flux_form, is_reservation ? flux_deferred_batch(emitter, job, &(Jobs){0}) : job);
}

static void make_bundle(const Emitter *emitter, const Shipment *shipment, Bundle *bundle)
{
    Jobs jobs = {0};
    EACH (reservation, shipment->reservations)
        PUSH(emitter->scratch, jobs, flux_deferred_batch(emitter, *reservation, &shipment->jobs));
    EACH (job, shipment->jobs)
        if (!(*job)->reservation)
            PUSH(emitter->scratch, jobs, *job);
    bundle_add_json(bundle, "jobs.json",
                    json_owned_by(emitter->scratch, driver_jobs(emitter, jobs, &flux_form)));
    bundle_add_string(bundle, BUNDLE_DRIVER, BUNDLE_PROGRAM, flux_submit);
    bundle_add_string(bundle, "flux_driver.py", BUNDLE_DATA, jobspec_batch_driver);
    bundle_add_string(bundle, "flux_checks.py", BUNDLE_DATA, flux_checks);
    bundle_add_string(bundle, "flux_launch.py", BUNDLE_DATA, flux_launch);
}

const Target flux_target = {
    .name = "flux",
    .summary = "v1 jobspecs and a driver, for a stock Flux",
    .check = check_job,
    .handlings = handlings,
    .standing = "run on Flux",
    .bundle = make_bundle,
};
