/* Leaves requests out of a job, and refutes a job by one of its parts. */
#include "runtime/links/parts.h"

/* Refuting tries this many parts, and spends about this many budgets on them. */
enum { MOST_PARTS = 256, MOST_BUDGETS = 4 };

uint64_t *jslm_copy_counts(Search *search)
{
    uint32_t total = request_total(search->binding);
    uint64_t *copy = jslm_scratch(search, total, sizeof *copy);
    return copy ? memcpy(copy, search->counts, total * sizeof *copy) : NULL;
}

void jslm_restore_counts(Search *search, const uint64_t *counts)
{
    memcpy(search->counts, counts, request_total(search->binding) * sizeof *counts);
}

bool jslm_relax_copy(Search *search)
{
    if (!search->binding->links)
        return true;
    search->counts = jslm_copy_counts(search);
    if (search->counts)
        jslm_relax(search->binding, search->counts);
    return search->counts != NULL;
}

bool jslm_is_led_to(const Search *search, uint32_t request)
{
    const Link *links = search->binding->links;
    for (uint32_t i = 0; links && links[request].holds_target && i < search->binding->job; i++)
        if (links[i].target != JSLM_NONE && job_total(search, i) &&
            lies_within(search, links[i].target, request) && !lies_within(search, i, request))
            return true;
    return false;
}

/* What decides where a slot lies. */
typedef struct {
    uint64_t types; /* of the resources in containment that are in it, or in its slots */
    bool above_hosts, has_resource;
} Makeup;

static void add_makeup(const Search *search, uint32_t slot, Makeup *makeup)
{
    const Link *links = search->binding->links;
    EACH_CHILD(child, search, slot)
    {
        uint32_t type = search->requests[child].type;
        if (asks_tie(search, child))
            continue;
        makeup->has_resource = true;
        if (search->requests[child].kind != JSLM_RESOURCE) {
            add_makeup(search, child, makeup);
        } else if (type != JSLM_NONE && !(links && links[child].apart)) {
            makeup->types |= type_bit(type);
            makeup->above_hosts |= !search->cluster->types[type].inside_hosts;
        }
    }
}

static Makeup makeup_of(const Search *search, uint32_t slot)
{
    Makeup makeup = {0};
    add_makeup(search, slot, &makeup);
    return makeup;
}

/* Whether a slot lies where it did when a request in it is left out. */
static bool keeps_anchor(Search *search, uint32_t slot, uint32_t request)
{
    Makeup with = makeup_of(search, slot);
    uint64_t count = search->counts[request];
    search->counts[request] = 0;
    Makeup without = makeup_of(search, slot);
    search->counts[request] = count;
    return without.has_resource && (with.types == without.types || (without.types && !with.above_hosts));
}

static bool has_other_resource(const Search *search, uint32_t request)
{
    EACH_CHILD(other, search, search->requests[request].parent)
    if (other != request && !asks_tie(search, other))
        return true;
    return false;
}

static bool lands_on_hosts(const Search *search, uint32_t parent, uint32_t except)
{
    EACH_CHILD(child, search, parent)
    {
        uint32_t type = search->requests[child].type;
        if (child != except && !asks_tie(search, child) &&
            ((type != JSLM_NONE && !search->cluster->types[type].outside_hosts) ||
             lands_on_hosts(search, child, except)))
            return true;
    }
    return false;
}

/* Whether a tie of the job, or of a slot around a request, would have no host to leave from without it. */
static bool strands_tie(const Search *search, uint32_t request)
{
    for (uint32_t at = request; search->binding->links && (at = search->requests[at].parent) != JSLM_NONE;) {
        bool has_tie = false;
        EACH_CHILD(child, search, at)
        has_tie |= asks_tie(search, child);
        if (has_tie && search->requests[at].kind == JSLM_SLOT && !lands_on_hosts(search, at, request) &&
            lands_on_hosts(search, at, JSLM_NONE))
            return true;
    }
    return false;
}

/* A lone slot right inside a node lies there whatever it holds, even if that is only ties. */
static bool is_fixed_slot(const Search *search, uint32_t slot)
{
    const Request *request = &search->requests[slot];
    uint32_t around = slot < search->binding->job ? search->requests[request->parent].type : JSLM_NONE;
    return request->kind == JSLM_SLOT && request->min == 1 && search->counts[slot] == 1 &&
           around != JSLM_NONE && !search->cluster->types[around].outside_hosts &&
           search->requests[request->parent].kind == JSLM_RESOURCE;
}

static bool may_drop(Search *search, uint32_t request)
{
    const Request *requests = search->requests;
    if (jslm_is_led_to(search, request))
        return false;
    uint32_t above = requests[request].parent;
    if (is_fixed_slot(search, above))
        return first_child(search, above) != request || next_sibling(search, request) != JSLM_NONE;
    if (asks_tie(search, request))
        return true;
    if (strands_tie(search, request))
        return false;
    if (above == search->binding->job)
        return has_other_resource(search, request);
    for (; above < search->binding->job &&
           (requests[above].kind == JSLM_SLOT || requests[above].kind == JSLM_CHOICE);
         above = requests[above].parent)
        if (!keeps_anchor(search, above, request))
            return false;
    return true;
}

bool jslm_drop(Search *search, uint32_t request)
{
    if (!may_drop(search, request))
        return false;
    search->counts[request] = 0;
    return true;
}

bool jslm_drop_siblings(Search *search, uint32_t request)
{
    bool dropped = false;
    /* A label can go only after the requests that lead to it. */
    for (int round = 0; round < 2; round++)
        EACH_CHILD(other, search, search->requests[request].parent)
    if (other != request && !asks_tie(search, other))
        dropped |= jslm_drop(search, other);
    return dropped;
}

static bool shapes_rule_out(Search search)
{
    Shortfall lack;
    return jslm_relax_copy(&search) && jslm_find_shortfall(search.binding, search.counts, &lack) &&
           lack.within != search.binding->per_node;
}

Outcome jslm_try_part(Search *search, uint64_t budget)
{
    if (shapes_rule_out(*search))
        return DOES_NOT_FIT;
    Search trial = *search;
    trial.steps = 0;
    trial.budget = budget;
    trial.per_node = first_child(search, search->binding->per_node) != JSLM_NONE;
    Outcome outcome = jslm_attempt(&trial, false);
    search->steps = plus(search->steps, trial.steps);
    search->out_of_memory |= trial.out_of_memory;
    return outcome;
}

/* Fewer hosts have more suppliers in common, so the flows around a part go too. */
static bool keep_only(Search *search, uint32_t request)
{
    bool dropped = jslm_drop_siblings(search, request);
    for (uint32_t at = request; dropped && at < search->binding->job; at = search->requests[at].parent) {
        jslm_drop_siblings(search, at);
        EACH_CHILD(other, search, search->requests[at].parent)
        if (asks_flow(search, other))
            jslm_drop(search, other);
    }
    return dropped;
}

static bool is_part(const Search *search, uint32_t request)
{
    return job_total(search, request) && !asks_tie(search, request) &&
           lies_within(search, request, search->binding->job) &&
           !(search->binding->links && search->binding->links[request].in_edge) &&
           has_other_resource(search, request);
}

static bool some_part_fails(Search *search, uint64_t budget)
{
    const uint64_t *whole = jslm_copy_counts(search);
    bool fails = false;
    /* Once the hard parts have used the steps up, the rest still get what counting settles. */
    for (uint32_t i = 0, tried = 0; whole && !fails && i < search->binding->job && tried < MOST_PARTS; i++) {
        if (!is_part(search, i))
            continue;
        tried++;
        uint64_t steps = search->steps < times(budget, MOST_BUDGETS) ? budget : 1;
        fails = keep_only(search, i) && jslm_try_part(search, steps) == DOES_NOT_FIT;
        jslm_restore_counts(search, whole);
    }
    return fails;
}

bool jslm_rules_out(Search *search, uint64_t budget)
{
    Search trial = *search;
    trial.steps = 0;
    trial.budget = budget;
    bool ruled_out = jslm_find_excess(&trial, false, &(Excess){0}) || some_part_fails(&trial, budget);
    search->steps = smaller(search->budget, plus(search->steps, ruled_out ? trial.steps : 0));
    search->out_of_memory |= trial.out_of_memory;
    return ruled_out;
}

Outcome jslm_settle(Search *search, bool keep)
{
    /* Nearly every job is decided in fewer steps, and pays nothing for this. */
    enum { PATIENCE = 2048 };
    uint64_t budget = search->budget, before = search->steps;
    search->budget = smaller(budget, plus(before, PATIENCE));
    Outcome outcome = jslm_attempt(search, keep);
    search->budget = budget;
    if (outcome != UNKNOWN || search->out_of_memory)
        return outcome;
    if (jslm_rules_out(search, smaller(budget, PATIENCE)))
        return DOES_NOT_FIT;
    if (search->steps == budget)
        return UNKNOWN;
    search->steps = before;
    outcome = jslm_attempt(search, keep);
    return outcome == UNKNOWN && jslm_rules_out(search, budget) ? DOES_NOT_FIT : outcome;
}
