/* One match: the first alternatives whose minimums fit, then each range as large as it goes, then the
 * verdict. */
#include "runtime/match/search/search.h"
#include "runtime/match/state/state.h"

static void set_count(Search *search, uint32_t request, uint64_t count)
{
    search->workspace->granted[request] = count;
    search->counts[request] = jslm_scale_up(count, search->requests[request].to_pool_unit);
}

/* Whether every alternative that a request was written in has been chosen. */
static bool is_in_play(const Search *search, uint32_t request)
{
    do
        request = search->requests[request].written_parent;
    while (request != JSLM_NONE && search->counts[request] > 0);
    return request == JSLM_NONE;
}

/* Gives each choice from `first` on its first alternative, and settles what is then asked per node. */
static void reset_choices(Search *search, uint32_t first)
{
    const jslm_binding *binding = search->binding;
    const Request *requests = search->requests;
    for (uint32_t i = first; i < binding->job; i++)
        for (uint32_t child = requests[i].first_child; requests[i].kind == JSLM_CHOICE && child != JSLM_NONE;
             child = requests[child].next_sibling)
            set_count(search, child, child == requests[i].first_child ? requests[child].min : 0);
    for (uint32_t child = requests[binding->per_node].first_child; child != JSLM_NONE;
         child = requests[child].next_sibling)
        set_count(search, child, is_in_play(search, child) ? requests[child].min : 0);
    search->per_node = first_child(search, binding->per_node) != JSLM_NONE;
}

void jslm_reset_counts(Search *search)
{
    const jslm_binding *binding = search->binding;
    for (uint32_t i = 0; i < request_total(binding); i++) {
        search->counts[i] = binding->least[i];
        search->workspace->granted[i] = search->requests[i].min;
    }
    reset_choices(search, binding->has_choices ? 0 : binding->job);
}

/* Moves on like an odometer, the last choice fastest; false after the last combination. */
static bool next_alternatives(Search *search)
{
    const Request *requests = search->requests;
    for (uint32_t choice = search->binding->has_choices ? search->binding->job : 0; choice-- > 0;) {
        if (requests[choice].kind != JSLM_CHOICE || !is_in_play(search, choice))
            continue;
        uint32_t chosen = first_wanted_child(requests, search->counts, choice);
        uint32_t next = chosen == JSLM_NONE ? JSLM_NONE : requests[chosen].next_sibling;
        if (next == JSLM_NONE)
            continue;
        set_count(search, chosen, 0);
        set_count(search, next, requests[next].min);
        reset_choices(search, choice + 1);
        return true;
    }
    return false;
}

Search jslm_begin_search(const jslm_binding *binding, jslm_workspace *workspace, uint64_t budget)
{
    return (Search){.cluster = binding->cluster,
                    .binding = binding,
                    .requests = binding->requests,
                    .hosts = binding->constrained ? &binding->hosts : NULL,
                    .workspace = workspace,
                    .counts = workspace->counts,
                    .budget = budget};
}

static bool place_plain(Search *search, bool keep)
{
    bool placed = jslm_fill(search, (Demand){search->binding->job, 0, 1}, ROOT) && !search->out_of_memory;
    if (placed && keep)
        jslm_keep_allocation(search);
    jslm_roll_back(search, (Checkpoint){0});
    return placed;
}

Outcome jslm_attempt(Search *search, bool keep)
{
    search->stopped = search->out_of_memory;
    const LinkFunctions *functions = search->binding->links ? search->binding->link_functions : NULL;
    if (functions ? functions->place(search, keep) : place_plain(search, keep))
        return FITS;
    return search->stopped ? UNKNOWN : DOES_NOT_FIT;
}

static Outcome settle(Search *search, bool keep)
{
    const LinkFunctions *functions = search->binding->link_functions;
    return functions ? functions->settle(search, keep) : jslm_attempt(search, keep);
}

Outcome jslm_try_alternatives(Search *search, const Availability *available, bool keep)
{
    search->available = available;
    jslm_reset_counts(search);
    Outcome outcome = settle(search, keep);
    for (uint32_t tried = 1; outcome == DOES_NOT_FIT && next_alternatives(search); tried++) {
        /* Reading down one list of alternatives is no backtracking; trying combinations of several is. */
        bool affordable = tried < search->binding->job || spend_step(search);
        outcome = affordable ? settle(search, keep) : UNKNOWN;
    }
    return outcome;
}

/* A count that a request cannot exceed, by what the whole cluster has free. */
static uint64_t count_bound(Search *search, uint32_t index)
{
    const Request *request = &search->requests[index];
    uint64_t parents = 1;
    for (uint32_t above = request->parent; above < search->binding->job;
         above = search->requests[above].parent)
        parents = times(parents, search->counts[above]);
    uint64_t limit = times(parents, jslm_scale_up(request->max, request->to_pool_unit));
    uint64_t total = search->binding->links ? search->binding->link_functions->bound(search, index, limit)
                                            : jslm_capacity(search, index, ROOT, limit);
    uint64_t each = total / larger(parents, 1);
    return jslm_scale_down(each, (Ratio){request->to_pool_unit.denominator, request->to_pool_unit.numerator});
}

/* Fewer of anything always fits where more does, so the largest count is found by halving. */
static void grow(Search *search, uint32_t request)
{
    const PlanLayout *plan = &search->binding->layout;
    const unsigned char *record = plan_request(plan, request);
    uint64_t best = search->workspace->granted[request];
    uint64_t high = jslm_largest_count(plan, record, count_bound(search, request));
    /* No allowed count above `best` and up to `low` is left to try. */
    for (uint64_t low = best, middle = high; low < high; middle = high - (high - low) / 2) {
        uint64_t count = jslm_largest_count(plan, record, middle);
        set_count(search, request, count);
        if (count == best || jslm_attempt(search, true) == FITS) {
            best = count;
            low = middle;
        } else {
            high = count - 1;
        }
    }
    set_count(search, request, best);
}

static void grow_ranges(Search *search)
{
    for (uint32_t i = 0; i < search->binding->range_count; i++) {
        uint32_t request = search->binding->ranges[i];
        if (search->counts[request] > 0 && is_in_play(search, request))
            grow(search, request);
    }
}

/* Places a job that fits once more, in the policy's order. If that fails, the placement it has stands. */
static void follow_policy(Search *search)
{
    search->policy = search->workspace->policy;
    if (search->policy)
        jslm_attempt(search, true);
}

Outcome jslm_place_job(Search *search, const Availability *available)
{
    Outcome outcome = jslm_try_alternatives(search, available, true);
    if (outcome == FITS) {
        grow_ranges(search);
        follow_policy(search);
    }
    return outcome;
}

static jslm_verdict decide(Search *search, const jslm_state *state)
{
    if (search->binding->hopeless)
        return JSLM_NEVER;
    Outcome outcome = jslm_place_job(search, &state->now);
    if (outcome == FITS)
        return JSLM_ALLOCATED;
    if (outcome == UNKNOWN)
        return JSLM_UNDECIDED;
    if (!state_is_pristine(state)) {
        search->budget =
            smaller(search->budget, plus(search->steps, idle_budget(search->budget, search->steps)));
        outcome = jslm_try_alternatives(search, &search->cluster->everything, false);
    }
    return verdict_when_idle(search->workspace, search->binding, outcome);
}

jslm_status jslm_check_same_cluster(const jslm_state *state, const jslm_binding *binding,
                                    const jslm_workspace *workspace, jslm_error *error)
{
    if (state->cluster == binding->cluster && state->cluster == workspace->cluster)
        return JSLM_OK;
    return jslm_fail(error, JSLM_INVALID, "the state, the binding and the workspace are not of one cluster");
}

jslm_status jslm_match(jslm_state *state, const jslm_binding *binding, jslm_workspace *workspace,
                       const jslm_match_options *options, jslm_result *result, jslm_error *error)
{
    jslm_match_options chosen = options ? *options : (jslm_match_options){0};
    jslm_status status = jslm_check_api(chosen.api, error);
    status = status == JSLM_OK ? jslm_check_same_cluster(state, binding, workspace, error) : status;
    if (status != JSLM_OK)
        return status;
    Search search =
        jslm_begin_search(binding, workspace, chosen.budget ? chosen.budget : JSLM_DEFAULT_BUDGET);
    if (workspace->policy)
        workspace->policy_functions->watch(workspace->policy, state);
    jslm_verdict verdict = decide(&search, state);
    if (search.out_of_memory)
        return out_of_memory(error);
    *result = (jslm_result){.verdict = verdict, .steps = search.steps};
    if (verdict != JSLM_ALLOCATED)
        return JSLM_OK;
    result->allocation = (const jslm_allocation *)workspace->allocation.data;
    if (!chosen.dry_run)
        jslm_commit(state, result->allocation);
    return JSLM_OK;
}

const char *jslm_verdict_name(jslm_verdict verdict)
{
    static const char *const names[] = {"allocated", "busy", "never", "undecided"};
    return (unsigned)verdict <= JSLM_UNDECIDED ? names[verdict] : "unknown";
}
