/* The earliest start: each that neither the memo nor the gauges rule out is searched, in order of time. */
#include "runtime/explain/explain.h"
#include "runtime/links/links.h"
#include "runtime/time/timeline.h"

typedef struct {
    jslm_timeline *timeline;
    const jslm_binding *binding;
    jslm_workspace *workspace;
    jslm_time_options options;
    Family *family;
    Window unrefused; /* the starts that the memo has last been asked about */
    Amounts limits;   /* the most that others may use of each gauged type */
    Outcome when_idle;
    bool tried_idle, out_of_memory;
    uint64_t steps, fruitless;
} Inquiry;

jslm_status jslm_check_time_call(const jslm_timeline *timeline, const jslm_binding *binding,
                                 const jslm_workspace *workspace, const jslm_time_options *options,
                                 jslm_error *error)
{
    if (binding->cluster != timeline->cluster || workspace->cluster != timeline->cluster)
        return jslm_fail(error, JSLM_INVALID,
                         "the timeline, the binding and the workspace are not of one cluster");
    jslm_status status = jslm_check_api(options ? options->api : 0, error);
    if (status == JSLM_OK && (!options || options->duration < 1))
        return jslm_fail(error, JSLM_INVALID, "a match in time needs a duration of 1 or more");
    return status;
}

bool jslm_gauge_limits(const jslm_timeline *timeline, const jslm_binding *binding, jslm_workspace *workspace,
                       Amounts *limits)
{
    uint64_t *counts = workspace->counts;
    memcpy(counts, binding->least, request_total(binding) * sizeof *counts);
    /* Links may share their targets, so their counts do not add up to a need. */
    if (binding->links)
        jslm_relax(binding, counts);
    for (uint32_t i = 0; i < timeline->line.gauge_count; i++) {
        uint64_t need = jslm_need_within(binding, counts, binding->job, timeline->gauged[i]);
        if (need > (uint64_t)timeline->capacity.of[i])
            return false;
        limits->of[i] = need ? timeline->capacity.of[i] - (int64_t)need : -1;
    }
    return true;
}

uint64_t jslm_types_read(const jslm_binding *binding, const jslm_workspace *workspace)
{
    const jslm_cluster *cluster = binding->cluster;
    uint64_t types = 0;
    bool splits = binding->per_node_tangled;
    for (uint32_t i = 0; i < request_total(binding); i++) {
        const Request *request = &binding->requests[i];
        types |= request->type == JSLM_NONE ? 0 : type_bit(request->type);
        splits |= request->tangled || (binding->links && request->anchoring >= ANCHOR_LOWEST);
    }
    /* Backtracking takes idle sites of one shape to be alike, and a slot's site may be of any type. */
    for (const Shape *shape = cluster->shapes;
         (splits || binding->links) && shape < cluster->shapes + cluster->shape_count; shape++)
        if (shape->type != JSLM_NONE && (shape->is_host || (splits && shape->tally_count)))
            types |= type_bit(shape->type);
    return workspace->policy ? UINT64_MAX : types;
}

/* Places the job in a view; without one, only asks whether it fits all that is offered. */
static Outcome search_in(Inquiry *inquiry, View *view)
{
    uint64_t budget = inquiry->options.budget ? inquiry->options.budget : JSLM_DEFAULT_BUDGET;
    budget = view ? budget : idle_budget(budget, inquiry->steps);
    Search search = jslm_begin_search(inquiry->binding, inquiry->workspace, budget);
    if (view && inquiry->workspace->policy)
        jslm_policy_watch(inquiry->workspace->policy, &view->overlay.state);
    Outcome outcome = view ? jslm_place_job(&search, &view->overlay.state.now)
                           : jslm_try_alternatives(&search, &inquiry->timeline->offered, false);
    inquiry->steps = plus(inquiry->steps, search.steps);
    inquiry->out_of_memory |= search.out_of_memory;
    return search.out_of_memory ? UNKNOWN : outcome;
}

static Outcome fits_when_idle(Inquiry *inquiry)
{
    if (!inquiry->tried_idle)
        inquiry->when_idle = search_in(inquiry, NULL);
    inquiry->tried_idle = true;
    return inquiry->when_idle;
}

/* The first allowed start from `from` on that is worth a search, or JSLM_FOREVER. */
static int64_t next_candidate(Inquiry *inquiry, int64_t from)
{
    const jslm_time_options *options = &inquiry->options;
    for (;;) {
        if (from >= inquiry->unrefused.until) {
            inquiry->unrefused = jslm_unrefused(inquiry->family, inquiry->binding, from, options->duration);
            from = inquiry->unrefused.from;
        }
        if (from > options->latest || from == JSLM_FOREVER)
            return JSLM_FOREVER;
        /* Once the gauges have ruled nothing out three times in a row, they are asked only now and then. */
        if (inquiry->fruitless > 2 && ++inquiry->fruitless % 8 != 0)
            return from;
        int64_t asked = from;
        from = jslm_next_room(&inquiry->timeline->line, &inquiry->limits, from, options->latest,
                              options->duration);
        inquiry->fruitless = from == asked ? inquiry->fruitless + 1 : 0;
        if (from < inquiry->unrefused.until)
            return from;
    }
}

/* Stops at the first start that the job fits or may fit. */
static Outcome find_start(Inquiry *inquiry, int64_t *start)
{
    /* Most jobs find a start soon, and need not be asked whether they ever could. */
    enum { PATIENCE = 256 };
    jslm_timeline *timeline = inquiry->timeline;
    uint64_t types = jslm_types_read(inquiry->binding, inquiry->workspace);
    const View *refused = NULL;
    bool is_enough_up = jslm_gauge_limits(timeline, inquiry->binding, inquiry->workspace, &inquiry->limits);
    *start = is_enough_up ? next_candidate(inquiry, inquiry->options.earliest) : JSLM_FOREVER;
    for (uint64_t tries = 1; *start != JSLM_FOREVER; tries++) {
        View *view = jslm_view(timeline, &timeline->up, types, window_of(*start, inquiry->options.duration));
        inquiry->out_of_memory |= !view;
        if (!view)
            return UNKNOWN;
        Outcome outcome = view != refused || view->overlay.gained ? search_in(inquiry, view) : DOES_NOT_FIT;
        if (outcome != DOES_NOT_FIT)
            return outcome;
        if ((tries == PATIENCE || inquiry->steps > PATIENCE) && fits_when_idle(inquiry) == DOES_NOT_FIT)
            break;
        view->overlay.gained = false;
        refused = view;
        /* Until a booking ends, a later window holds all that this one does. */
        *start = next_candidate(inquiry, jslm_next_end(view, &timeline->line));
    }
    return DOES_NOT_FIT;
}

static jslm_verdict decide(Inquiry *inquiry, int64_t *start)
{
    const jslm_time_options *options = &inquiry->options;
    if (inquiry->binding->hopeless)
        return JSLM_NEVER;
    Outcome outcome = find_start(inquiry, start);
    if (outcome == UNKNOWN)
        return JSLM_UNDECIDED;
    Outcome possible = outcome == FITS ? FITS : fits_when_idle(inquiry);
    jslm_verdict refusal = verdict_when_idle(inquiry->workspace, inquiry->binding, possible);
    if (possible != FITS)
        return refusal;
    Window refused = {options->earliest, outcome == FITS ? *start : window_of(options->latest, 1).until};
    if (!is_empty(refused))
        jslm_note_refusal(inquiry->family, inquiry->binding, refused, options->duration);
    return outcome == FITS ? JSLM_ALLOCATED : JSLM_BUSY;
}

jslm_status jslm_timeline_match(jslm_timeline *timeline, const jslm_binding *binding,
                                jslm_workspace *workspace, const jslm_time_options *options,
                                jslm_result *result, int64_t *start, jslm_error *error)
{
    jslm_status status = jslm_check_time_call(timeline, binding, workspace, options, error);
    if (status != JSLM_OK)
        return status;
    jslm_tidy_timeline(timeline);
    Inquiry inquiry = {.timeline = timeline,
                       .binding = binding,
                       .workspace = workspace,
                       .options = *options,
                       .family = jslm_find_family(&timeline->memo, binding),
                       .unrefused = {INT64_MIN, INT64_MIN}};
    inquiry.options.earliest = higher(options->earliest, timeline->now);
    int64_t found = 0;
    jslm_verdict verdict = decide(&inquiry, &found);
    if (inquiry.out_of_memory)
        return out_of_memory(error);
    *result = (jslm_result){.verdict = verdict, .steps = inquiry.steps};
    if (verdict != JSLM_ALLOCATED)
        return JSLM_OK;
    result->allocation = (const jslm_allocation *)workspace->allocation.data;
    if (start)
        *start = found;
    return JSLM_OK;
}

/* The last allowed start shows what stays in the way, not what would have passed. */
View *jslm_view_last_window(jslm_timeline *timeline, const jslm_time_options *options)
{
    jslm_tidy_timeline(timeline);
    int64_t last = lower(higher(options->latest, timeline->now), JSLM_FOREVER - 1);
    return jslm_view(timeline, &timeline->up, UINT64_MAX, window_of(last, options->duration));
}

jslm_status jslm_timeline_explain(jslm_timeline *timeline, const jslm_binding *binding,
                                  jslm_workspace *workspace, const jslm_time_options *options,
                                  jslm_verdict verdict, jslm_reason *reason, jslm_error *error)
{
    return jslm_timeline_explain_as(timeline, binding, workspace, options, verdict, (jslm_wording){0}, reason,
                                    error);
}

jslm_status jslm_timeline_explain_as(jslm_timeline *timeline, const jslm_binding *binding,
                                     jslm_workspace *workspace, const jslm_time_options *options,
                                     jslm_verdict verdict, jslm_wording wording, jslm_reason *reason,
                                     jslm_error *error)
{
    jslm_status status = jslm_check_time_call(timeline, binding, workspace, options, error);
    if (status != JSLM_OK)
        return status;
    int64_t last = options->latest < JSLM_FOREVER ? options->latest : JSLM_FOREVER - 1;
    if (verdict == JSLM_BUSY && higher(options->earliest, timeline->now) > last) {
        *reason = (jslm_reason){.request = JSLM_NONE, .text = "its earliest start is later than its latest"};
        return JSLM_OK;
    }
    View *view = jslm_view_last_window(timeline, options);
    if (!view)
        return out_of_memory(error);
    return jslm_explain_within(&view->overlay.state, timeline->within ? &timeline->offered : NULL, binding,
                               workspace, verdict, wording, reason, error);
}
