/* Giving a job's range another count, while every unit that stays keeps what it has. */
#include "runtime/links/links.h"
#include "runtime/match/state/state.h"

#include <inttypes.h>

static bool is_allowed(const jslm_binding *binding, uint32_t request, uint64_t count)
{
    return count > 0 &&
           jslm_largest_count(&binding->layout, plan_request(&binding->layout, request), count) == count;
}

static uint32_t chosen_children(const jslm_binding *binding, const jslm_allocation *old, uint32_t choice)
{
    uint32_t count = 0;
    for (uint32_t i = binding->requests[choice].first_child; i != JSLM_NONE;
         i = binding->requests[i].next_sibling)
        count += old->requests[i].count > 0;
    return count;
}

static bool agrees(const jslm_binding *binding, const jslm_allocation *old, uint32_t index)
{
    const Request *request = &binding->requests[index];
    const Granted *granted = &old->requests[index];
    bool is_tied = binding->links && is_tie(binding, index);
    bool is_optional =
        request->parent == binding->per_node || binding->requests[request->parent].kind == JSLM_CHOICE;
    if (granted->hold != jslm_hold_of(binding, index) || (granted->flow && !is_tied) ||
        granted->covered != request->covered ||
        (granted->parent != request->parent && !(is_tied && granted->parent == JSLM_NONE)) ||
        (granted->count ? !is_allowed(binding, index, granted->count) : !is_optional) ||
        (!is_tied && granted->each != jslm_scale_up(granted->count, request->to_pool_unit)) ||
        (request->kind == JSLM_CHOICE && chosen_children(binding, old, index) != 1))
        return false;
    const Pick *picks = allocation_picks(old) + granted->first_pick;
    for (uint32_t i = 0; granted->hold >= HOLD_SHARED && i < granted->pick_count; i++)
        if (shape_of(binding->cluster, picks[i].vertex)->type != request->type ||
            (picks[i].count == 0 && !is_tied))
            return false;
    return true;
}

static bool is_of_binding(const jslm_binding *binding, const jslm_allocation *old)
{
    bool agreeing = old->cluster == binding->cluster && old->request_count == request_total(binding);
    for (uint32_t i = 0; agreeing && i < binding->job; i++)
        agreeing = agrees(binding, old, i);
    return agreeing;
}

/* The outermost range of slots or of resources that are no amounts, of those that the job got; or JSLM_NONE.
 */
static uint32_t find_range(const jslm_binding *binding, const jslm_allocation *old)
{
    for (uint32_t i = 0; i < binding->range_count; i++) {
        uint32_t range = binding->ranges[i];
        if (old->requests[range].pick_count > 0 && !binding->requests[range].pool &&
            binding->requests[range].kind != JSLM_EDGE)
            return range;
    }
    return JSLM_NONE;
}

uint64_t jslm_resizable_count(const jslm_binding *binding, const jslm_allocation *allocation)
{
    uint32_t range =
        allocation->request_count == request_total(binding) ? find_range(binding, allocation) : JSLM_NONE;
    return range == JSLM_NONE ? 0 : allocation->requests[range].count;
}

static jslm_status check_count(const jslm_binding *binding, uint32_t range, uint64_t count, jslm_error *error)
{
    const Request *request = &binding->requests[range];
    if (count < request->min)
        return jslm_fail(error, JSLM_INVALID, "the job requires at least %" PRIu64, request->min);
    if (count > request->max)
        return jslm_fail(error, JSLM_INVALID, "the job takes at most %" PRIu64, request->max);
    uint64_t below = jslm_largest_count(&binding->layout, plan_request(&binding->layout, range), count);
    if (below != count)
        return jslm_fail(error, JSLM_INVALID,
                         "the job's range skips %" PRIu64 "; the nearest below is %" PRIu64, count, below);
    return JSLM_OK;
}

/* Gives a copy of a plain binding requests of its own, and links that lead nowhere. */
static bool add_bare_links(jslm_binding *binding)
{
    uint32_t count = request_total(binding);
    Request *requests = malloc(count * sizeof *requests);
    binding->links = requests ? jslm_new_links(count) : NULL;
    if (!binding->links) {
        free(requests);
        return false;
    }
    binding->requests = memcpy(requests, binding->requests, count * sizeof *requests);
    jslm_settle_links(binding);
    return true;
}

static jslm_status check_call(const jslm_binding *binding, const jslm_workspace *workspace,
                              const jslm_allocation *allocation, const jslm_resize_options *options,
                              uint32_t *range, jslm_error *error)
{
    jslm_status status = jslm_check_api(options->api, error);
    if (status != JSLM_OK)
        return status;
    if (workspace->cluster != binding->cluster || !is_of_binding(binding, allocation))
        return jslm_fail(error, JSLM_INVALID, "the allocation was not made for this request and cluster");
    if ((*range = find_range(binding, allocation)) == JSLM_NONE)
        return jslm_fail(error, JSLM_INVALID, "the job has no count that is a range");
    return at_position(error, jslm_plan_position(&binding->plan, *range),
                       check_count(binding, *range, options->count, error));
}

jslm_status jslm_begin_resize(Resize *resize, const jslm_binding *binding, jslm_workspace *workspace,
                              const jslm_allocation *allocation, const jslm_resize_options *options,
                              jslm_error *error)
{
    uint32_t range = 0;
    jslm_status status = check_call(binding, workspace, allocation, options, &range, error);
    if (status != JSLM_OK)
        return status;
    *resize = (Resize){.binding = *binding,
                       .workspace = workspace,
                       .options = *options,
                       .pins = {.old = jslm_allocation_copy(allocation),
                                .used = new_array(words_for(allocation->pick_count), sizeof(uint64_t)),
                                .range = range,
                                .grows = options->count > allocation->requests[range].count}};
    /* Only the search with links takes pins. */
    resize->is_plain = !binding->links;
    if (resize->pins.old && resize->pins.used && (binding->links || add_bare_links(&resize->binding)))
        return JSLM_OK;
    jslm_end_resize(resize);
    return out_of_memory(error);
}

void jslm_end_resize(Resize *resize)
{
    if (resize->is_plain && resize->binding.links) {
        free(resize->binding.links);
        free(resize->binding.requests);
    }
    jslm_allocation_free(resize->pins.old);
    free(resize->pins.used);
}

static void set_counts(Search *search, const Resize *resize)
{
    const jslm_binding *binding = search->binding;
    jslm_reset_counts(search);
    for (uint32_t i = 0; i < binding->job; i++) {
        uint64_t count =
            i == resize->pins.range ? resize->options.count : resize->pins.old->requests[i].count;
        search->workspace->granted[i] = count;
        search->counts[i] = jslm_scale_up(count, search->requests[i].to_pool_unit);
    }
    search->per_node = first_child(search, binding->per_node) != JSLM_NONE;
}

static Outcome attempt(Search *search, const Resize *resize, const Availability *available)
{
    search->available = available;
    search->stopped = search->out_of_memory;
    if (jslm_place_pinned(search, &resize->pins))
        return FITS;
    return search->stopped ? UNKNOWN : DOES_NOT_FIT;
}

jslm_status jslm_search_resize(Resize *resize, jslm_state *state, const Availability *idle,
                               jslm_result *result, jslm_error *error)
{
    jslm_workspace *workspace = resize->workspace;
    uint64_t budget = resize->options.budget ? resize->options.budget : JSLM_DEFAULT_BUDGET;
    Search search = jslm_begin_search(&resize->binding, workspace, budget);
    set_counts(&search, resize);
    Outcome outcome = attempt(&search, resize, &state->now);
    jslm_verdict verdict = outcome == FITS ? JSLM_ALLOCATED : JSLM_UNDECIDED;
    if (outcome == FITS && workspace->policy && resize->pins.grows) {
        jslm_policy_watch(workspace->policy, state);
        search.policy = workspace->policy;
        attempt(&search, resize, &state->now);
    }
    if (outcome == DOES_NOT_FIT && (outcome = attempt(&search, resize, idle)) != UNKNOWN)
        verdict = outcome == FITS ? JSLM_BUSY : JSLM_NEVER;
    if (search.out_of_memory)
        return out_of_memory(error);
    *result = (jslm_result){.verdict = verdict, .steps = search.steps};
    if (verdict == JSLM_ALLOCATED)
        result->allocation = (const jslm_allocation *)workspace->allocation.data;
    return JSLM_OK;
}

/* A job that shrinks may keep what is down. It has just released that, so nothing else has closed it. */
static jslm_status shrink_despite_outages(Resize *resize, const jslm_state *state, jslm_result *result,
                                          jslm_error *error)
{
    const jslm_allocation *old = resize->pins.old;
    jslm_state lenient = *state;
    lenient.now.rooms = NULL;
    if (!jslm_bitset_copy(&lenient.now.open, &state->now.open))
        return out_of_memory(error);
    for (const Pick *pick = allocation_picks(old), *end = pick + old->pick_count; pick < end; pick++) {
        uint32_t position = state->cluster->vertices[pick->vertex].position;
        if (holds_resources(&old->requests[pick->request]))
            jslm_bitset_add(&lenient.now.open, position, position + 1);
    }
    jslm_status status = jslm_search_resize(resize, &lenient, &state->cluster->everything, result, error);
    jslm_bitset_free(&lenient.now.open);
    return status;
}

jslm_status jslm_resize(jslm_state *state, const jslm_binding *binding, jslm_workspace *workspace,
                        const jslm_allocation *allocation, const jslm_resize_options *options,
                        jslm_result *result, jslm_error *error)
{
    Resize resize;
    jslm_status status = jslm_begin_resize(&resize, binding, workspace, allocation, options, error);
    if (status != JSLM_OK)
        return status;
    if ((status = jslm_release(state, resize.pins.old, error)) == JSLM_OK) {
        status = resize.pins.grows || state->down_count == 0
                     ? jslm_search_resize(&resize, state, &state->cluster->everything, result, error)
                     : shrink_despite_outages(&resize, state, result, error);
        jslm_commit(state, status == JSLM_OK && result->allocation ? result->allocation : resize.pins.old);
    }
    jslm_end_resize(&resize);
    return status;
}
