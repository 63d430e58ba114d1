/* Asks the matcher whether each job can ever run, and if not, how much less of it could. */
#include <stdio.h>

#include "compiler/ir/total.h"
#include "compiler/lower/admission.h"
#include "compiler/lower/cluster.h"
#include "compiler/lower/plan.h"

enum { SHRUNK_RESOURCES = 32, SMALL_AMOUNT = 1000 };

typedef struct {
    const jslm_cluster *cluster;
    Diagnostics *diagnostics;
    jslm_state *state;
    jslm_workspace *workspace;
    Gate *gate;
    Admission admission; /* of the job last tried */
    Text fitting;        /* the plan of the last job that fitted, as a sweep's next job probably will */
    jslm_verdict fitting_verdict;
    const SchedulerReply *reply; /* or NULL */
} Trial;

static bool is_known_to_fit(const Trial *trial, const jslm_plan *plan)
{
    jslm_plan last;
    return trial->fitting.length &&
           jslm_plan_open(trial->fitting.data, trial->fitting.length, &last, NULL) == JSLM_OK &&
           jslm_plan_same_request(&last, plan);
}

static jslm_verdict match_in(Trial *trial, jslm_state *state, const jslm_plan *plan, jslm_reason *reason)
{
    jslm_binding *binding = NULL;
    jslm_result result = {.verdict = JSLM_NEVER};
    jslm_error error;
    jslm_status status = jslm_bind(trial->cluster, plan, &binding, &error);
    if (status == JSLM_OK)
        status = jslm_match(state, binding, trial->workspace,
                            &(jslm_match_options){.api = JSLM_API, .dry_run = true}, &result, &error);
    if (status == JSLM_OK && reason && result.verdict != JSLM_ALLOCATED)
        status = jslm_explain(state, binding, trial->workspace, result.verdict, reason, &error);
    jslm_binding_free(binding);
    must_have_memory(status != JSLM_NO_MEMORY);
    if (status != JSLM_OK && reason) {
        *reason = (jslm_reason){.position = error.position};
        snprintf(reason->text, sizeof reason->text, "%s", error.message);
    }
    return result.verdict;
}

/* The matcher's `busy` need not fit with every host up. This one does. */
static jslm_verdict match_plan(Trial *trial, const jslm_plan *plan, jslm_reason *reason)
{
    jslm_verdict verdict = match_in(trial, trial->state, plan, reason);
    if (verdict != JSLM_BUSY)
        return verdict;
    jslm_state *idle = gate_idle_state(trial->gate);
    must_have_memory(idle != NULL);
    verdict = match_in(trial, idle, plan, reason);
    return verdict == JSLM_ALLOCATED ? JSLM_BUSY : verdict;
}

/* `reason` may be NULL. It is not set for a job that its queue refuses, or that is like the last. */
static jslm_verdict try_job(Trial *trial, const Job *job, jslm_reason *reason)
{
    Text bytes = {0};
    jslm_plan plan;
    plan_write(job, &bytes);
    trial->admission = (Admission){.queue = JSLM_NONE};
    jslm_verdict verdict = JSLM_ALLOCATED;
    if (jslm_plan_open(text_string(&bytes), bytes.length, &plan, NULL) == JSLM_OK) {
        trial->admission = admit_job(trial->gate, job, &plan);
        plan = trial->admission.plan;
        verdict = trial->admission.verdict > ADMITTED_TO_WAIT ? JSLM_NEVER
                  : is_known_to_fit(trial, &plan)             ? trial->fitting_verdict
                                                              : match_plan(trial, &plan, reason);
    }
    if (verdict <= JSLM_BUSY && trial->admission.plan.bytes) {
        text_truncate(&trial->fitting, 0);
        text_add_bytes(&trial->fitting, (const char *)plan.bytes, plan.size);
        trial->fitting_verdict = verdict;
    }
    text_free(&bytes);
    return verdict;
}

/* A count under trial, and what it was. */
typedef struct {
    Resource *resource;
    Count count;
    int64_t total;
    const char *unit;
    int64_t asked; /* the least, in the unit that the resource has now */
} Shrunk;

static void set_count(Resource *resource, int64_t count)
{
    if (resource->total)
        resource->total = count;
    else
        resource->count = count_exactly(count);
}

/* With fewer nodes, each gets more of a total. */
static void spread_totals(const Job *job)
{
    EACH_RESOURCE (resource, &job->resources)
        if (resource->total)
            resource_spread_total(resource);
}

static bool fits_as_changed(Trial *trial, const Job *job)
{
    spread_totals(job);
    return try_job(trial, job, NULL) <= JSLM_BUSY;
}

/* An amount moves to a smaller unit, since less than 1TiB is 400GiB and not nothing. */
static Shrunk shrink(Resource *resource)
{
    Shrunk shrunk = {resource, resource->count, resource->total, resource->unit,
                     resource->total ? resource->total : resource->count.min};
    const Unit *unit = resource->unit ? unit_named(resource->unit) : NULL;
    if (unit && unit->smaller && shrunk.asked < SMALL_AMOUNT) {
        shrunk.asked *= unit->scale / unit_named(unit->smaller)->scale;
        resource->unit = unit->smaller;
    }
    set_count(resource, 1);
    return shrunk;
}

/* From a count of 1, which fits. Describes the resource if it stays smaller than was asked. */
static void regrow(Trial *trial, const Job *job, const Shrunk *shrunk, Text *words)
{
    Resource *resource = shrunk->resource;
    int64_t low = 1;
    for (int64_t high = shrunk->asked, middle = high; low < high; middle = high - (high - low) / 2) {
        set_count(resource, middle);
        if (fits_as_changed(trial, job))
            low = middle;
        else
            high = middle - 1;
    }
    set_count(resource, low);
    if (low == shrunk->asked)
        return;
    const Resource *written =
        resource->implied && resource->children.count ? resource->children.items[0] : resource;
    const Unit *unit = resource->unit ? unit_named(resource->unit) : NULL;
    long double amount = unit ? (long double)low * unit->scale : low;
    text_printf(words, "%s`%s ", words->length ? " and " : "", written->type->name);
    text_add_total(words, (Total){amount, amount, unit, NULL});
    text_printf(words, "%s`", resource->total ? " total" : "");
}

/* Shrinks these resources, and gives back as much as fits to each in turn. The job is left as it was. */
static bool try_smaller(Trial *trial, const Job *job, Resource *const *resources, size_t count, Text *words)
{
    Shrunk shrunk[SHRUNK_RESOURCES];
    for (size_t i = 0; i < count; i++)
        shrunk[i] = shrink(resources[i]);
    bool fits = count && fits_as_changed(trial, job);
    for (size_t i = count; fits && i-- > 0;)
        regrow(trial, job, &shrunk[i], words);
    for (size_t i = 0; i < count; i++) {
        resources[i]->count = shrunk[i].count;
        resources[i]->total = shrunk[i].total;
        resources[i]->unit = shrunk[i].unit;
    }
    spread_totals(job);
    return fits && words->length;
}

static bool can_shrink(const Resource *resource)
{
    return resource->type && (resource->count.min > 1 || resource->total > 1 || resource->unit);
}

/* One count if that will do, the blamed one first and then those around it; otherwise all, inner ones last.
 */
static bool describe_smaller(Trial *trial, const Job *job, Resource *blamed, Text *words)
{
    for (Resource *resource = blamed; resource; resource = resource->parent)
        if (can_shrink(resource) && try_smaller(trial, job, &resource, 1, words))
            return true;
    Resource *all[SHRUNK_RESOURCES];
    size_t count = 0;
    EACH_RESOURCE (resource, &job->resources)
        if (can_shrink(resource) && count < SHRUNK_RESOURCES)
            all[count++] = resource;
    return try_smaller(trial, job, all, count, words);
}

static const char *queues_that_fit(const Trial *trial, const Job *job, const Admission *admission)
{
    Text bytes = {0};
    jslm_plan plan;
    plan_write(job, &bytes);
    const char *words = NULL;
    if (job->kind != JOB_RESERVATION &&
        jslm_plan_open(text_string(&bytes), bytes.length, &plan, NULL) == JSLM_OK)
        words = other_queues(trial->diagnostics->arena, trial->gate, &plan, admission);
    text_free(&bytes);
    return words;
}

static void advise(Trial *trial, const Job *job, Admission admission, Resource *blamed, Diagnostic *never)
{
    const char *nearest = nearest_queue(trial->cluster, &admission);
    const char *queues = nearest ? NULL : queues_that_fit(trial, job, &admission);
    bool is_about_size = admission.verdict <= ADMITTED_TO_WAIT || admission.verdict == REFUSED_SIZE;
    Text smaller_request = {0};
    if (nearest)
        add_advice(never, "did you mean `%s`?", nearest);
    if (queues)
        add_advice(never, "%s", queues);
    if (is_about_size && describe_smaller(trial, job, blamed, &smaller_request))
        add_advice(never, "it would fit with %s", smaller_request.data);
    else if (admission.verdict == REFUSED_DURATION)
        add_advice(never, "give it a `duration` that the queue allows");
    else if (!nearest && !queues)
        add_advice(never, is_about_size ? "no smaller count would fit; change or remove this statement"
                                        : "name a queue; `jsl import` lists those of a cluster");
    text_free(&smaller_request);
}

/* The model is doubted if the job reaches the scheduler otherwise than it is written, or in parts. */
static bool is_surely_never(const Trial *trial, const Job *job, const Objection *objection, bool lacks_nodes)
{
    const SchedulerReply *reply = trial->reply;
    if (!reply || (objection && !objection->is_for_now))
        return true;
    if (job->kind == JOB_RESERVATION)
        return !job->options.count;
    AdmissionVerdict verdict = trial->admission.verdict;
    bool passes_limit = (verdict == REFUSED_DURATION || (verdict == REFUSED_SIZE && job->tasks.count < 2)) &&
                        !trial->admission.is_doubtful;
    /* Slurm tries each part of a job alone, but starts them only on nodes of their own. */
    bool has_too_many_parts = lacks_nodes && job->tasks.count > 1;
    return (passes_limit || has_too_many_parts || (objection && !reply->has_losses)) && !job->within.text &&
           !reply->may_overrule(reply->context, job);
}

/* Where a setting is put that comes from one of sbatch's variables. */
static bool is_at_name(const Job *job, Span span)
{
    return span.origin && span.origin == job->span.origin && span.start == job->span.start && !job->given_id;
}

static Diagnostic *report_never(Trial *trial, const Job *job, const jslm_reason *reason,
                                const Objection *objection)
{
    Admission admission = trial->admission;
    bool is_admitted = admission.verdict <= ADMITTED_TO_WAIT;
    Resource *blamed = NULL;
    Span span =
        plan_blame(job, is_admitted ? reason : &(jslm_reason){.position = admission.position}, &blamed);
    bool lacks_nodes = is_admitted && blamed && resource_is(blamed, ROLE_BIT(ROLE_NODE)) &&
                       (reason->cause == JSLM_CAUSE_TOO_MANY || reason->cause == JSLM_CAUSE_CONSTRAINT);
    bool is_certain = is_surely_never(trial, job, objection, lacks_nodes);
    if (!is_certain && !objection && trial->reply->has_losses)
        return NULL;
    Diagnostic *never =
        report(trial->diagnostics, is_certain ? E_NEVER_FITS : W_MAY_NOT_FIT,
               is_admitted ? span : admission_blame(job, &admission),
               is_certain ? "`%s` can never fit, because %s" : "`%s` may never start, because %s", job->id,
               is_admitted ? reason->text : admission.reason);
    if (admission.verdict == REFUSED_DURATION && is_at_name(job, job->duration.span))
        add_note(never, "its duration is that of SBATCH_TIMELIMIT");
    if (admission.verdict > ADMITTED_TO_WAIT && is_at_name(job, job->queue.span))
        add_note(never, "its queue is that of SBATCH_PARTITION");
    const char *meant = never && is_admitted && reason->cause == JSLM_CAUSE_UNKNOWN_HOST
                            ? nearest_property(trial->diagnostics->arena, trial->cluster, job)
                            : NULL;
    if (meant)
        add_advice(never, "did you mean `%s`?", meant);
    else if (never)
        advise(trial, job, admission, blamed, never);
    return never;
}

static void check_job_fits(Trial *trial, const Job *job)
{
    Diagnostics *diagnostics = trial->diagnostics;
    const Objection *objection = trial->reply ? map_get(&trial->reply->objections, job->id) : NULL;
    jslm_reason reason = {.text = "the hosts that it needs are down", .request = JSLM_NONE};
    jslm_verdict verdict = trial->cluster ? try_job(trial, job, &reason) : JSLM_ALLOCATED;
    Resource *blamed;
    Diagnostic *said = NULL;
    if (verdict == JSLM_NEVER) {
        said = report_never(trial, job, &reason, objection);
    } else if (objection && !objection->is_for_now) {
        said = report(diagnostics, E_REFUSED, job->span, "%s would refuse `%s`: %s", trial->reply->scheduler,
                      job->id, objection->words);
        objection = NULL;
    } else if (trial->admission.verdict == ADMITTED_TO_WAIT) {
        said = report(diagnostics, W_UNAVAILABLE, admission_blame(job, &trial->admission),
                      "`%s` cannot start, because %s", job->id, trial->admission.reason);
    } else if (verdict == JSLM_BUSY && trial->reply) {
        said =
            report(diagnostics, W_UNAVAILABLE, job->span, "`%s` will wait, because %s", job->id, reason.text);
    } else if (objection) {
        said = report(diagnostics, W_UNAVAILABLE, job->span, "`%s` cannot start now", job->id);
    } else if (verdict == JSLM_UNDECIDED) {
        add_advice(report(diagnostics, W_UNDECIDED, plan_blame(job, &reason, &blamed),
                          "it is not known whether `%s` fits the cluster: %s", job->id, reason.text),
                   "try `jsl match` with a larger `--budget`");
    }
    if (objection)
        add_note(said, "%s says: %s", trial->reply->scheduler, objection->words);
    bool is_all_up = trial->cluster && verdict == JSLM_ALLOCATED && trial->admission.verdict == ADMITTED;
    if (said && said->code == W_UNAVAILABLE && is_all_up)
        add_advice(
            said,
            "its hosts are up, so they may be reserved; a shorter `duration` may end before that begins");
    else if (said && said->code == W_UNAVAILABLE)
        add_advice(said, "ask the site when it will be back, or give the job other hosts");
    else if (said && trial->reply && said->severity == SEVERITY_ERROR)
        add_advice(said, "`--no-check` submits it all the same");
}

/* What a plan cannot say is no fault in a job that goes to a scheduler. */
static bool has_sound_plan(const Trial *trial, const Job *job)
{
    size_t earlier_errors = trial->diagnostics->errors;
    Arena scratch = {0};
    if (!trial->reply)
        plan_check(&(Emitter){"plan", &(TargetOptions){0}, trial->diagnostics, &scratch}, job);
    arena_free(&scratch);
    return trial->diagnostics->errors == earlier_errors;
}

void check_jobs_fit_for(const SchedulerReply *reply, const Jobs *jobs, const jslm_cluster *cluster,
                        Diagnostics *diagnostics)
{
    Arena scratch = {0};
    Trial trial = {.cluster = cluster, .diagnostics = diagnostics, .reply = reply};
    if (cluster) {
        trial.state = jslm_state_new(cluster);
        trial.workspace = jslm_workspace_new(cluster);
        trial.gate = gate_in(&scratch, cluster);
        must_have_memory(trial.state && trial.workspace);
    }
    EACH (job, *jobs)
        if (!(*job)->damaged && has_sound_plan(&trial, *job))
            check_job_fits(&trial, *job);
    text_free(&trial.fitting);
    jslm_workspace_free(trial.workspace);
    jslm_state_free(trial.state);
    arena_free(&scratch);
}

void check_jobs_fit(const Jobs *jobs, const jslm_cluster *cluster, Diagnostics *diagnostics)
{
    check_jobs_fit_for(NULL, jobs, cluster, diagnostics);
}

void check_program_fits(const Program *program, const jslm_cluster *cluster, Diagnostics *diagnostics)
{
    check_jobs_fit(&program->reservations, cluster, diagnostics);
    check_jobs_fit(&program->jobs, cluster, diagnostics);
    check_queue_properties(&program->jobs, cluster, diagnostics);
    check_required_hosts(&program->jobs, cluster, diagnostics);
}
