/* The earliest start: each that neither the memo nor the gauges rule out is searched, in order of time. */
#include "runtime/match/phrase.h"
#include "runtime/match/timeline.h"

typedef struct {
    jslm_timeline *timeline;
    const jslm_binding *binding;
    jslm_workspace *workspace;
    jslm_time_options options;
    const Refusals *refusals;
    Amounts limits; /* the most that others may use of each gauged type */
    Outcome when_idle;
    bool tried_idle, out_of_memory;
    uint64_t steps;
} Inquiry;

static jslm_status check_call(const jslm_timeline *timeline, const jslm_binding *binding,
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

/* False if the job needs more of some type than is up. */
static bool set_limits(Inquiry *inquiry)
{
    const jslm_timeline *timeline = inquiry->timeline;
    const jslm_binding *binding = inquiry->binding;
    for (uint32_t i = 0; i < timeline->line.gauge_count; i++) {
        /* Links may share their targets, so their counts do not add up to a need. */
        uint64_t need =
            binding->links ? 0 : jslm_need_within(binding, binding->least, binding->job, timeline->gauged[i]);
        if (need > (uint64_t)timeline->capacity.of[i])
            return false;
        inquiry->limits.of[i] = timeline->capacity.of[i] - (int64_t)need;
    }
    return true;
}

/* Places the job in a view; without one, only asks whether it fits all that is offered. */
static Outcome search_in(Inquiry *inquiry, View *view)
{
    uint64_t budget = inquiry->options.budget ? inquiry->options.budget : JSLM_DEFAULT_BUDGET;
    Search search = jslm_begin_search(inquiry->binding, inquiry->workspace, budget);
    if (view && inquiry->workspace->policy)
        jslm_policy_watch(inquiry->workspace->policy, &view->state);
    Outcome outcome = view ? jslm_place_job(&search, &view->state.now)
                           : jslm_try_alternatives(&search, &inquiry->timeline->offered, false);
    inquiry->steps = plus(inquiry->steps, search.steps);
    inquiry->out_of_memory |= search.out_of_memory;
    return search.out_of_memory ? UNKNOWN : outcome;
}

static Outcome fits_when_idle(Inquiry *inquiry)
{
    if (!inquiry->tried_idle)
        inquiry->when_idle = inquiry->refusals ? FITS : search_in(inquiry, NULL);
    inquiry->tried_idle = true;
    return inquiry->when_idle;
}

/* The first allowed start from `from` on that is worth a search, or JSLM_FOREVER. */
static int64_t next_candidate(const Inquiry *inquiry, int64_t from)
{
    const jslm_time_options *options = &inquiry->options;
    for (;;) {
        int64_t unrefused = jslm_skip_refused(inquiry->refusals, from, options->duration);
        if (unrefused > options->latest || unrefused == JSLM_FOREVER)
            return JSLM_FOREVER;
        from = jslm_next_room(&inquiry->timeline->line, &inquiry->limits, unrefused, options->latest,
                              options->duration);
        if (from == unrefused)
            return from;
    }
}

/* Stops at the first start that the job fits or may fit. */
static Outcome find_start(Inquiry *inquiry, int64_t *start)
{
    jslm_timeline *timeline = inquiry->timeline;
    *start = set_limits(inquiry) ? next_candidate(inquiry, inquiry->options.earliest) : JSLM_FOREVER;
    while (*start != JSLM_FOREVER) {
        View *view = jslm_view(timeline, &timeline->up, window_of(*start, inquiry->options.duration));
        inquiry->out_of_memory |= !view;
        Outcome outcome = view ? search_in(inquiry, view) : UNKNOWN;
        if (outcome != DOES_NOT_FIT || fits_when_idle(inquiry) == DOES_NOT_FIT)
            return outcome;
        /* Until one of these bookings ends, a later window holds them all. */
        *start = next_candidate(inquiry, view->first_end);
    }
    return DOES_NOT_FIT;
}

static jslm_verdict decide(Inquiry *inquiry, int64_t *start)
{
    const jslm_time_options *options = &inquiry->options;
    if (inquiry->binding->hopeless)
        return JSLM_NEVER;
    Outcome outcome = find_start(inquiry, start);
    Outcome possible = outcome == DOES_NOT_FIT ? fits_when_idle(inquiry) : outcome;
    if (possible != FITS)
        return possible == UNKNOWN ? JSLM_UNDECIDED : JSLM_NEVER;
    Window refused = {options->earliest, outcome == FITS ? *start : window_of(options->latest, 1).until};
    if (refused.from < refused.until)
        jslm_note_refusal(&inquiry->timeline->memo, inquiry->binding, refused, options->duration);
    return outcome == FITS ? JSLM_ALLOCATED : JSLM_BUSY;
}

jslm_status jslm_timeline_match(jslm_timeline *timeline, const jslm_binding *binding,
                                jslm_workspace *workspace, const jslm_time_options *options,
                                jslm_result *result, int64_t *start, jslm_error *error)
{
    jslm_status status = check_call(timeline, binding, workspace, options, error);
    if (status != JSLM_OK)
        return status;
    Inquiry inquiry = {.timeline = timeline,
                       .binding = binding,
                       .workspace = workspace,
                       .options = *options,
                       .refusals = jslm_find_refusals(&timeline->memo, binding)};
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

jslm_status jslm_timeline_explain(jslm_timeline *timeline, const jslm_binding *binding,
                                  jslm_workspace *workspace, const jslm_time_options *options,
                                  jslm_verdict verdict, jslm_reason *reason, jslm_error *error)
{
    jslm_status status = check_call(timeline, binding, workspace, options, error);
    if (status != JSLM_OK)
        return status;
    int64_t last = options->latest < JSLM_FOREVER ? options->latest : JSLM_FOREVER - 1;
    if (verdict == JSLM_BUSY && options->earliest > last) {
        *reason = (jslm_reason){.request = JSLM_NONE, .text = "its earliest start is later than its latest"};
        return JSLM_OK;
    }
    /* The last allowed start shows what stays in the way, not what would have passed. */
    View *view = jslm_view(timeline, &timeline->up, window_of(last, options->duration));
    if (!view)
        return out_of_memory(error);
    return jslm_explain_within(&view->state, timeline->within ? &timeline->offered : NULL, binding, workspace,
                               verdict, reason, error);
}
