/* Asks the matcher whether each job can ever run, and if not, how much less of it could. */
#include <stdio.h>

#include "compiler/ir/total.h"
#include "compiler/lower/cluster.h"
#include "compiler/lower/plan.h"

enum { SHRUNK_RESOURCES = 32, SMALL_AMOUNT = 1000 };

typedef struct {
    const jslm_cluster *cluster;
    Diagnostics *diagnostics;
    jslm_state *state;
    jslm_workspace *workspace;
    Text fitting; /* the plan of the last job that fitted, as a sweep's next job probably will */
} Trial;

static bool is_known_to_fit(const Trial *trial, const jslm_plan *plan)
{
    jslm_plan last;
    return trial->fitting.length &&
           jslm_plan_open(trial->fitting.data, trial->fitting.length, &last, NULL) == JSLM_OK &&
           jslm_plan_same_request(&last, plan);
}

static jslm_verdict match_plan(Trial *trial, const jslm_plan *plan, jslm_reason *reason)
{
    jslm_binding *binding = NULL;
    jslm_result result = {.verdict = JSLM_NEVER};
    jslm_error error;
    jslm_status status = jslm_bind(trial->cluster, plan, &binding, &error);
    if (status == JSLM_OK)
        status = jslm_match(trial->state, binding, trial->workspace,
                            &(jslm_match_options){.api = JSLM_API, .dry_run = true}, &result, &error);
    if (status == JSLM_OK && reason && result.verdict > JSLM_BUSY)
        status = jslm_explain(trial->state, binding, trial->workspace, result.verdict, reason, &error);
    jslm_binding_free(binding);
    must_have_memory(status != JSLM_NO_MEMORY);
    if (status != JSLM_OK && reason) {
        *reason = (jslm_reason){.position = error.position};
        snprintf(reason->text, sizeof reason->text, "%s", error.message);
    }
    return result.verdict;
}

/* `reason` may be NULL. */
static jslm_verdict try_job(Trial *trial, const Job *job, jslm_reason *reason)
{
    Text bytes = {0};
    jslm_plan plan;
    jslm_verdict verdict = JSLM_ALLOCATED;
    plan_write(job, &bytes);
    if (jslm_plan_open(text_string(&bytes), bytes.length, &plan, NULL) == JSLM_OK &&
        !is_known_to_fit(trial, &plan))
        verdict = match_plan(trial, &plan, reason);
    if (verdict <= JSLM_BUSY) {
        Text earlier = trial->fitting;
        trial->fitting = bytes;
        bytes = earlier;
    }
    text_free(&bytes);
    return verdict;
}

/* A count under trial, and what it was. */
typedef struct {
    Resource *resource;
    Count count;
    const char *unit;
    int64_t asked; /* the least, in the unit that the resource has now */
} Shrunk;

/* An amount moves to a smaller unit, since less than 1TiB is 400GiB and not nothing. */
static Shrunk shrink(Resource *resource)
{
    Shrunk shrunk = {resource, resource->count, resource->unit, resource->count.min};
    const Unit *unit = resource->unit ? unit_named(resource->unit) : NULL;
    if (unit && unit->smaller && shrunk.asked < SMALL_AMOUNT) {
        shrunk.asked *= unit->scale / unit_named(unit->smaller)->scale;
        resource->unit = unit->smaller;
    }
    resource->count = count_exactly(1);
    return shrunk;
}

/* From a count of 1, which fits. Describes the resource if it stays smaller than was asked. */
static void regrow(Trial *trial, const Job *job, const Shrunk *shrunk, Text *words)
{
    Resource *resource = shrunk->resource;
    int64_t low = 1;
    for (int64_t high = shrunk->asked, middle = high; low < high; middle = high - (high - low) / 2) {
        resource->count = count_exactly(middle);
        if (try_job(trial, job, NULL) <= JSLM_BUSY)
            low = middle;
        else
            high = middle - 1;
    }
    resource->count = count_exactly(low);
    if (low == shrunk->asked)
        return;
    const Resource *written =
        resource->implied && resource->children.count ? resource->children.items[0] : resource;
    const Unit *unit = resource->unit ? unit_named(resource->unit) : NULL;
    long double amount = unit ? (long double)low * unit->scale : low;
    text_printf(words, "%s`%s ", words->length ? " with " : "", written->type->name);
    text_add_total(words, (Total){amount, amount, unit, NULL});
    text_add_char(words, '`');
}

/* Shrinks these resources, and gives back as much as fits to each in turn. The job is left as it was. */
static bool try_smaller(Trial *trial, const Job *job, Resource *const *resources, size_t count, Text *words)
{
    Shrunk shrunk[SHRUNK_RESOURCES];
    for (size_t i = 0; i < count; i++)
        shrunk[i] = shrink(resources[i]);
    bool fits = count && try_job(trial, job, NULL) <= JSLM_BUSY;
    for (size_t i = count; fits && i-- > 0;)
        regrow(trial, job, &shrunk[i], words);
    for (size_t i = 0; i < count; i++) {
        resources[i]->count = shrunk[i].count;
        resources[i]->unit = shrunk[i].unit;
    }
    return fits && words->length;
}

static bool can_shrink(const Resource *resource)
{
    return resource->type && (resource->count.min > 1 || resource->unit);
}

/* One count if that will do, the blamed one first and then those around it; otherwise all, inner ones last.
 */
static bool describe_largest(Trial *trial, const Job *job, Resource *blamed, Text *words)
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

static void check_job_fits(Trial *trial, const Job *job)
{
    jslm_reason reason;
    jslm_verdict verdict = try_job(trial, job, &reason);
    if (verdict <= JSLM_BUSY)
        return;
    Resource *blamed;
    Span span = plan_blame(job, &reason, &blamed);
    if (verdict == JSLM_UNDECIDED) {
        add_advice(report(trial->diagnostics, W_UNDECIDED, span,
                          "it is not known whether `%s` fits the cluster: %s", job->id, reason.text),
                   "try `jsl match` with a larger `--budget`");
        return;
    }
    Diagnostic *never = report(trial->diagnostics, E_NEVER_FITS, span, "`%s` can never fit, because %s",
                               job->id, reason.text);
    Text largest = {0};
    if (never && describe_largest(trial, job, blamed, &largest))
        add_advice(never, "the largest request that would fit has %s", largest.data);
    else
        add_advice(never, "no smaller count would fit; change or remove this statement");
    text_free(&largest);
}

void check_jobs_fit(const Jobs *jobs, const jslm_cluster *cluster, Diagnostics *diagnostics)
{
    Trial trial = {cluster, diagnostics, jslm_state_new(cluster), jslm_workspace_new(cluster), {0}};
    must_have_memory(trial.state && trial.workspace);
    EACH (job, *jobs) {
        size_t earlier_errors = diagnostics->errors;
        Arena scratch = {0};
        if (!(*job)->damaged)
            plan_check(&(Emitter){"plan", &(TargetOptions){0}, diagnostics, &scratch}, *job);
        arena_free(&scratch);
        if (!(*job)->damaged && diagnostics->errors == earlier_errors)
            check_job_fits(&trial, *job);
    }
    text_free(&trial.fitting);
    jslm_workspace_free(trial.workspace);
    jslm_state_free(trial.state);
}

void check_program_fits(const Program *program, const jslm_cluster *cluster, Diagnostics *diagnostics)
{
    check_jobs_fit(&program->reservations, cluster, diagnostics);
    check_jobs_fit(&program->jobs, cluster, diagnostics);
}
