/*
 * The two targets for Flux, whose driver is submit.py. Under jsl's scheduler, a job that a stock Flux could
 * not take goes as an envelope. A batch that holds such a job starts that scheduler for itself.
 */
#include "compiler/target/flux/flux.h"

#include "compiler/base/json.h"

/* clang-format off */
#define UNDER_ANY_SCHEDULER \
    [FEATURE_VARIABLES] = DONE("by a wrapper"), \
    [FEATURE_FILES] = DONE("in the jobspec"), \
    [FEATURE_BATCH] = DONE("a nested instance"), \
    [FEATURE_HELD_JOBS] = DONE("a nested instance"), \
    [FEATURE_CONFIG] = DONE(NULL), \
    [FEATURE_SERVICE] = DONE(NULL), \
    [FEATURE_READY] = DONE(NULL), \
    [FEATURE_AFTER] = DONE("`afterok`"), \
    [FEATURE_AFTER_ANY] = DONE("`afterany`"), \
    [FEATURE_AFTER_FAILED] = DONE("`afternotok`"), \
    [FEATURE_AFTER_STARTED] = DONE("`after`"), \
    [FEATURE_NOT_BEFORE] = DONE("`begin-time`"), \
    [FEATURE_OUTSIDE_JOB] = DONE("outside a batch"), \
    [FEATURE_OTHER_DEPENDENCY] = DONE("if the instance knows it"), \
    [FEATURE_LIMIT] = DONE("chains of `afterany`"), \
    [FEATURE_RETRY] = DONE("a chain of jobs"), \
    [FEATURE_SIGNAL] = DONE(NULL), \
    [FEATURE_STREAMS] = DONE(NULL), \
    [FEATURE_REQUIRE] = DONE(NULL), \
    [FEATURE_QUEUE] = DONE(NULL), \
    [FEATURE_BANK] = DONE("for flux-accounting"), \
    [FEATURE_PROJECT] = DONE("for flux-accounting"), \
    [FEATURE_PREEMPTIBLE] = DONE(NULL), \
    [FEATURE_SETUP] = DONE(NULL), \
    [FEATURE_CONTAINER] = DONE("Apptainer by default"), \
    [FEATURE_CONTAINER_COMMAND] = DONE(NULL), \
    [FEATURE_PMI] = DONE("the shell's `pmi`"), \
    [FEATURE_ATTRIBUTES] = DONE(NULL), \
    [FEATURE_DISTRIBUTION] = DONE("`taskmap`"), \
    [FEATURE_GPUS] = DONE("bound per task")
/* clang-format on */

static const Handling stock_handlings[FEATURE_COUNT] = {
    UNDER_ANY_SCHEDULER,
    [FEATURE_SEVERAL_TASKS] = DONE("on slots of one size"),
    [FEATURE_MEMORY] = REFUSED(NULL),
    [FEATURE_PER_NODE] = DONE("beside one slot"),
    [FEATURE_WHERE] = REFUSED("the test is left out"),
    [FEATURE_RANGES] = REFUSED("the least is asked for"),
    [FEATURE_ALTERNATIVES] = REFUSED("only the first is asked for"),
    [FEATURE_VIA] = REFUSED("the link is left out"),
    [FEATURE_RESERVATION] = REFUSED("it becomes a batch that starts no earlier, if resources are free"),
    [FEATURE_WITHIN] = REFUSED("the job runs in the batch that the reservation becomes, or else anywhere"),
};

static const Handling scheduled_handlings[FEATURE_COUNT] = {
    UNDER_ANY_SCHEDULER,
    [FEATURE_SEVERAL_TASKS] = DONE(NULL),
    [FEATURE_MEMORY] = DONE("placed, not enforced"),
    [FEATURE_PER_NODE] = DONE(NULL),
    [FEATURE_WHERE] = DONE(NULL),
    [FEATURE_RANGES] = DONE(NULL),
    [FEATURE_ALTERNATIVES] = DONE(NULL),
    [FEATURE_VIA] = DONE(NULL),
    [FEATURE_RESERVATION] = DONE("by the instance's owner"),
    [FEATURE_WITHIN] = DONE(NULL),
};

/* ---- Which jobs need the scheduler ---- */

const char flux_remedy[] =
    "jsl's own scheduler for Flux would carry this: see `jsl serve --help` and `--to flux-jsl`";

/* The kinds of loss that are the same under any scheduler. */
static const char *const lasting_losses[] = {"pmi", "option", "task-attributes"};

/* tasks.c knows which distributions an envelope has. */
static const char *remedy_for(const char *kind)
{
    for (size_t i = 0; i < LENGTH_OF(lasting_losses); i++)
        if (same_text(kind, lasting_losses[i]))
            return NULL;
    return same_text(kind, "distribution") ? NULL : flux_remedy;
}

static void try_feature(Feature feature, Span span, const void *emitter)
{
    if (!stock_handlings[feature].is_done)
        report_loss(emitter, (Loss){feature_info(feature)->kind, "", span}, "it");
}

static Lowered as_it_is(const Emitter *emitter, const Job *job)
{
    (void)emitter;
    return (Lowered){job, NULL};
}

/* Whether a stock Flux would lose more of the job itself than `allowed` lets it. */
static bool needs_envelope(const Job *job, const TargetOptions *allowed)
{
    static const JobspecForm unexamined = {.version = 1, .lower = as_it_is};
    Arena scratch = {0};
    Diagnostics trial = {.arena = &scratch};
    TargetOptions options = {.lose_all = allowed->lose_all};
    EACH (kind, allowed->losses)
        PUSH(&scratch, options.losses, *kind);
    for (size_t i = 0; i < LENGTH_OF(lasting_losses); i++)
        PUSH(&scratch, options.losses, lasting_losses[i]);
    const Emitter emitter = {"flux", &options, &trial, &scratch};
    visit_features(job, try_feature, &emitter);
    if (!trial.errors)
        flux_lower_stock(&emitter, job, &unexamined);
    bool loses = false;
    EACH (diagnostic, trial.list)
        loses = loses || (*diagnostic)->code == E_TARGET;
    arena_free(&scratch);
    return loses;
}

static const TargetOptions no_losses;

/* The batch that stands for a reservation is itself a loss, and stays as a stock Flux has it. */
static bool nests_scheduler(const Job *batch, const TargetOptions *allowed)
{
    EACH (job, batch->jobs)
        if (!batch->window && !(*job)->damaged && needs_envelope(*job, allowed))
            return true;
    return false;
}

/* On a stock Flux, a loss that was allowed starts no scheduler. Under jsl's, none is needed. */
static const Handling *handlings_inside(const Emitter *emitter, const Handling *outside, const Job *batch)
{
    return nests_scheduler(batch, outside == stock_handlings ? emitter->options : &no_losses)
               ? scheduled_handlings
               : stock_handlings;
}

static const JobspecForm *form_inside(const Emitter *emitter, const Handling *outside, const Job *batch)
{
    return handlings_inside(emitter, outside, batch) == stock_handlings ? &flux_stock_form
                                                                        : &flux_scheduled_form;
}

static Lowered lower_stock(const Emitter *emitter, const Job *job)
{
    flux_check_dependencies(emitter, job, true);
    return flux_lower_stock(emitter, job, form_inside(emitter, stock_handlings, job));
}

static Lowered lower_scheduled(const Emitter *emitter, const Job *job)
{
    flux_check_dependencies(emitter, job, false);
    return (needs_envelope(job, &no_losses) ? flux_lower_envelope : flux_lower_stock)(
        emitter, job, form_inside(emitter, scheduled_handlings, job));
}

const JobspecForm flux_stock_form = {.version = 1, .lower = lower_stock};
const JobspecForm flux_scheduled_form = {.version = 1, .lower = lower_scheduled};

/* ---- The targets ---- */

static void check_stock(const Emitter *emitter, const Job *job)
{
    bool is_reservation = job->kind == JOB_RESERVATION;
    jobspec_check(emitter, &flux_stock_form,
                  is_reservation ? flux_deferred_batch(emitter, job, &(Jobs){0}) : job);
}

static void check_scheduled(const Emitter *emitter, const Job *job)
{
    if (job->kind == JOB_RESERVATION)
        json_decref(flux_reservation_request(emitter, job));
    else
        jobspec_check(emitter, &flux_scheduled_form, job);
}

/* Takes over `jobs`. */
static void add_files(Bundle *bundle, json_t *jobs)
{
    extern const char flux_submit[], flux_checks[], flux_launch[], flux_scheduler[], flux_nest[],
        flux_plugin[], flux_places[], flux_options[], flux_attempts[], flux_author[], flux_tracker[];
    bundle_add_json(bundle, "jobs.json", jobs);
    json_decref(jobs);
    bundle_add_string(bundle, BUNDLE_DRIVER, BUNDLE_PROGRAM, flux_submit);
    bundle_add_string(bundle, "flux_driver.py", BUNDLE_DATA, jobspec_batch_driver);
    bundle_add_string(bundle, "flux_checks.py", BUNDLE_DATA, flux_checks);
    bundle_add_string(bundle, "flux_launch.py", BUNDLE_DATA, flux_launch);
    bundle_add_string(bundle, "flux_options.py", BUNDLE_DATA, flux_options);
    bundle_add_string(bundle, "flux_scheduler.py", BUNDLE_DATA, flux_scheduler);
    bundle_add_string(bundle, "flux_nest.py", BUNDLE_DATA, flux_nest);
    bundle_add_string(bundle, "flux_plugin.lua", BUNDLE_DATA, flux_plugin);
    bundle_add_string(bundle, "flux_places.py", BUNDLE_DATA, flux_places);
    bundle_add_string(bundle, "flux_attempts.py", BUNDLE_DATA, flux_attempts);
    bundle_add_string(bundle, "flux_author.py", BUNDLE_DATA, flux_author);
    bundle_add_string(bundle, "flux_tracker.py", BUNDLE_DATA, flux_tracker);
    flux_add_witness(bundle);
}

static void bundle_stock(const Emitter *emitter, const Shipment *shipment, Bundle *bundle)
{
    Jobs jobs = {0};
    EACH (reservation, shipment->reservations)
        PUSH(emitter->scratch, jobs, flux_deferred_batch(emitter, *reservation, &shipment->jobs));
    EACH (job, shipment->jobs)
        if (!(*job)->reservation)
            PUSH(emitter->scratch, jobs, *job);
    add_files(bundle, driver_jobs(emitter, jobs, &flux_stock_form));
}

static void bundle_scheduled(const Emitter *emitter, const Shipment *shipment, Bundle *bundle)
{
    json_t *jobs = driver_jobs(emitter, shipment->jobs, &flux_scheduled_form), *reservations = json_array();
    EACH (reservation, shipment->reservations)
        json_array_append_new(reservations, flux_reservation_request(emitter, *reservation));
    json_put_text(jobs, "scheduler", "jsl");
    json_put(jobs, "reservations", reservations);
    add_files(bundle, jobs);
}

const Target flux_target = {
    .name = "flux",
    .summary = "v1 jobspecs and a driver, for a stock Flux",
    .check = check_stock,
    .handlings = stock_handlings,
    .handlings_inside = handlings_inside,
    .remedy = remedy_for,
    .starts_containers = true,
    .standing = "run on Flux",
    .bundle = bundle_stock,
    .tracker = &flux_job_tracker,
};

const Target flux_jsl_target = {
    .name = "flux-jsl",
    .summary = "the same, for a Flux whose scheduler is jsl's",
    .check = check_scheduled,
    .handlings = scheduled_handlings,
    .handlings_inside = handlings_inside,
    .starts_containers = true,
    .standing = "run on Flux",
    .bundle = bundle_scheduled,
    .tracker = &flux_job_tracker,
};
