/* Chooses what a refused job is measured against, and says what stands around the claim: hosts and choices.
 */
#include "runtime/explain/explain.h"
#include "runtime/explain/phrase.h"

enum { MAX_LISTED = 12 };

static bool blame(Explainer *explainer, jslm_cause cause, uint32_t request)
{
    explainer->reason->cause = cause;
    explainer->reason->request = request;
    return true;
}

/* The first wanted request beneath `parent` that `explain` has something to say of. */
static bool explain_any(Explainer *explainer, uint32_t parent, bool (*explain)(Explainer *, uint32_t))
{
    const Search *search = &explainer->search;
    for (uint32_t child = first_child(search, parent); child != JSLM_NONE;
         child = next_sibling(search, child))
        if (explain(explainer, child) || explain_any(explainer, child, explain))
            return true;
    return false;
}

static bool explain_any_request(Explainer *explainer, bool (*explain)(Explainer *, uint32_t))
{
    const jslm_binding *binding = explainer->search.binding;
    return explain_any(explainer, binding->job, explain) ||
           explain_any(explainer, binding->per_node, explain);
}

/* ---- Alternatives ---- */

/* The innermost alternative that a request was written in, or JSLM_NONE. */
static uint32_t alternative_around(const Search *search, uint32_t request)
{
    uint32_t parent;
    while ((parent = search->requests[request].written_parent) != JSLM_NONE &&
           search->requests[parent].kind != JSLM_CHOICE)
        request = parent;
    return parent == JSLM_NONE ? JSLM_NONE : request;
}

/* Speaks of alternatives only if one is among the requests from `first` up to `end` that are wanted. */
static void say_alternative(Explainer *explainer, uint32_t first, uint32_t end)
{
    const Search *search = &explainer->search;
    bool any = false, later = false;
    for (uint32_t i = first; search->binding->has_choices && i < end; i++) {
        uint32_t chosen = job_total(search, i) ? alternative_around(search, i) : JSLM_NONE;
        any |= chosen != JSLM_NONE;
        later |=
            chosen != JSLM_NONE && search->requests[search->requests[chosen].parent].first_child != chosen;
    }
    if (any)
        jslm_say(explainer, "no alternative fits; for the first%s, ", later ? " that ever could" : "");
}

/* ---- What is lacking altogether ---- */

static void say_lacking(Explainer *explainer, uint32_t request)
{
    say_alternative(explainer, request, request + 1);
    if (explainer->search.requests[request].kind == JSLM_EDGE)
        jslm_say(explainer, "via %s %s", jslm_written(explainer, request, REQUEST_SUBSYSTEM),
                 jslm_noun(explainer, request));
    else
        jslm_say_written(explainer, request);
}

static bool explain_flaw(Explainer *explainer, uint32_t index)
{
    const jslm_cluster *cluster = explainer->search.cluster;
    const Request *request = &explainer->search.requests[index];
    const char *type = jslm_written(explainer, index, REQUEST_TYPE);
    if (!request->flaw)
        return false;
    say_lacking(explainer, index);
    if (request->flaw == FLAW_POOL_CONTENTS) {
        jslm_say(explainer,
                 " asked with something inside it; on this cluster %s is a pool, which holds nothing", type);
        return blame(explainer, JSLM_CAUSE_OTHER, index);
    }
    if (request->flaw == FLAW_UNIT) {
        jslm_say(explainer, " asked; the cluster measures %s in %s, which %s does not convert to", type,
                 string_at(&cluster->strings, cluster->types[request->type].unit),
                 jslm_written(explainer, index, REQUEST_UNIT));
        return blame(explainer, JSLM_CAUSE_UNIT, index);
    }
    jslm_say(explainer, " asked; the cluster has no %s", type);
    for (uint32_t i = 0; i < cluster->type_count && i <= MAX_LISTED; i++)
        jslm_say(explainer, "%s%s", i ? ", " : ", only ", i < MAX_LISTED ? type_name(cluster, i) : "...");
    return blame(explainer, JSLM_CAUSE_UNKNOWN_TYPE, index);
}

/* Lists the values that the vertices of a type have for the key of the request's test. */
static void say_known_values(Explainer *explainer, uint32_t index)
{
    const jslm_cluster *cluster = explainer->search.cluster;
    const PlanLayout *plan = &explainer->search.binding->layout;
    uint32_t type = explainer->search.requests[index].type;
    const char *key =
        plan_string(plan, plan_test(plan, word_at(plan_request(plan, index), REQUEST_FIRST_TEST)), TEST_KEY);
    uint32_t interned = jslm_find_string(&cluster->strings, key);
    uint32_t values[MAX_LISTED];
    uint32_t count = 0;
    for (uint32_t i = 0; i < cluster->attribute_count && count < MAX_LISTED; i++) {
        const Attribute *attribute = &cluster->attributes[i];
        uint32_t seen = 0;
        while (seen < count && values[seen] != attribute->value)
            seen++;
        if (attribute->key == interned && shape_of(cluster, attribute->vertex)->type == type && seen == count)
            values[count++] = attribute->value;
    }
    if (count == 0 && strcmp(key, "name") != 0 && strcmp(key, "id") != 0)
        jslm_say(explainer, ": no %s has the attribute %s", type_name(cluster, type), key);
    else if (count > 0)
        jslm_say(explainer, ": %s is", key);
    for (uint32_t i = 0; i < count; i++)
        jslm_say(explainer, "%s \"%s\"",
                 i == 0          ? ""
                 : i + 1 < count ? ","
                                 : " or",
                 string_at(&cluster->strings, values[i]));
}

static bool explain_test(Explainer *explainer, uint32_t index)
{
    const jslm_cluster *cluster = explainer->search.cluster;
    const Request *request = &explainer->search.requests[index];
    if (!request->passes)
        return false;
    const Type *type = &cluster->types[request->type];
    for (uint32_t position = type->first; position < type->end; position++)
        if (passes_tests_at(cluster, request, position))
            return false;
    say_lacking(explainer, index);
    jslm_say_tests(explainer, index);
    jslm_say(explainer, " asked; of the cluster's ");
    jslm_say_amount(explainer, index, type->amount);
    bool has_one_test = word_at(plan_request(&explainer->search.binding->layout, index), REQUEST_TESTS) == 1;
    jslm_say(explainer, ", none passes%s", has_one_test ? "" : " all of these tests");
    if (has_one_test)
        say_known_values(explainer, index);
    return blame(explainer, JSLM_CAUSE_TEST, index);
}

static bool explain_subsystem(Explainer *explainer, uint32_t index)
{
    const jslm_cluster *cluster = explainer->search.cluster;
    if (explainer->search.requests[index].kind != JSLM_EDGE || explainer->search.binding->links[index].match)
        return false;
    for (uint32_t edge = 0; edge < cluster->edge_count; edge++)
        if (cluster->edges[edge].subsystem == explainer->search.binding->links[index].subsystem)
            return false;
    say_lacking(explainer, index);
    jslm_say(explainer, " asked; the cluster has no %s links",
             jslm_written(explainer, index, REQUEST_SUBSYSTEM));
    return blame(explainer, JSLM_CAUSE_NO_LINK, index);
}

static bool explain_unreserved(Explainer *explainer, uint32_t index)
{
    const jslm_cluster *cluster = explainer->search.cluster;
    uint32_t type = explainer->search.requests[index].type;
    if (type == JSLM_NONE ||
        jslm_bitset_next(&explainer->idle->open, cluster->types[type].first) < cluster->types[type].end)
        return false;
    say_lacking(explainer, index);
    jslm_say(explainer, " asked; the reservation holds no %s", type_name(cluster, type));
    return blame(explainer, JSLM_CAUSE_NOT_OFFERED, index);
}

/* ---- Hosts ---- */

static bool is_allowed(const Explainer *explainer, uint32_t host)
{
    return !explainer->search.hosts || bitset_has(explainer->search.hosts, host);
}

/* How many hosts the job's queue has; JSLM_NONE if it is only a property. */
static uint32_t count_queue_hosts(const jslm_binding *binding)
{
    const jslm_cluster *cluster = binding->cluster;
    uint32_t key = jslm_find_string(&cluster->strings, binding->queue), at = 0, count = 0;
    while (at < cluster->queue_count && cluster->queues[at].name != key)
        at++;
    if (at == cluster->queue_count)
        return JSLM_NONE;
    for (uint32_t host = 0; host < cluster->host_count; host++)
        count += has_bit(hosts_of_queue(cluster, at), host);
    return count;
}

static bool is_held_only_by_queue(const Explainer *explainer)
{
    const jslm_binding *binding = explainer->search.binding;
    uint32_t allowed = 0;
    for (uint32_t host = 0; host < binding->cluster->host_count; host++)
        allowed += is_allowed(explainer, host);
    return binding->queue && !*binding->unknown && !binding->outsider &&
           count_queue_hosts(binding) == allowed;
}

/* Returns how many hosts it allows. */
static uint32_t say_constraint(Explainer *explainer)
{
    const jslm_binding *binding = explainer->search.binding;
    uint32_t allowed = jslm_say_hosts(explainer, is_allowed, true), all = binding->cluster->host_count;
    bool is_only_queue = is_held_only_by_queue(explainer);
    if (*binding->unknown)
        jslm_say(explainer, "the cluster has no %s, so ", binding->unknown);
    else if (binding->outsider)
        jslm_say(explainer, "%.64s is outside the queue %.64s, so ", binding->outsider, binding->queue);
    else if (binding->queue && count_queue_hosts(binding) != all && !is_only_queue)
        jslm_say(explainer, "the job is in the queue %.64s, so ", binding->queue);
    if (is_only_queue)
        jslm_say(explainer, "the queue %.64s has ", binding->queue);
    else
        jslm_say(explainer, "the constraint allows ");
    if (allowed == 0) {
        jslm_say(explainer, "none of the %u hosts", all);
    } else {
        jslm_say(explainer, "%u of the %u hosts (", allowed, all);
        jslm_say_hosts(explainer, is_allowed, false);
        jslm_say(explainer, "): ");
    }
    return allowed;
}

static void say_where(Explainer *explainer, const Claim *claim)
{
    if (claim->constrained && is_held_only_by_queue(explainer))
        jslm_say(explainer, " in the queue %.64s", explainer->search.binding->queue);
    else if (claim->constrained)
        jslm_say(explainer, " on the hosts that the constraint allows");
}

/* Whether a host that the part could use is down, wholly or in part. */
static bool is_down(const Explainer *explainer, uint32_t host)
{
    const jslm_cluster *cluster = explainer->search.cluster;
    const Availability *idle = explainer->idle, *up = &explainer->state->up;
    uint32_t vertex = cluster->hosts[host].vertex, position = cluster->vertices[vertex].position;
    return is_allowed(explainer, host) && (!explainer->usable || explainer->usable[vertex]) &&
           (bitset_has(&idle->idle, position) > bitset_has(&up->idle, position) ||
            bitset_has(&idle->open, position) > bitset_has(&up->open, position));
}

/* Of a part that is measured inside one of each request, any host that has a little of it may matter. */
static void say_what_is_down(Explainer *explainer, const Claim *claim)
{
    Search *search = &explainer->search;
    search->available = explainer->idle;
    for (uint32_t at = claim->subject; claim->kind == CLAIM_ROOM && at != JSLM_NONE;
         at = search->requests[at].parent)
        search->counts[at] = at == claim->subject ? claim->room + 1 : 1;
    explainer->usable = jslm_mark_usable_hosts(search);
    uint32_t hosts = jslm_say_hosts(explainer, is_down, true);
    jslm_say(explainer, hosts ? " while " : " while part of the cluster");
    jslm_say_hosts(explainer, is_down, hosts == 0);
    jslm_say(explainer, hosts > 1 ? " are down" : " is down");
}

/* ---- Verdicts ---- */

/* Of the whole job. If it fits, the counts are left with the alternatives that do; else with the first. */
static Outcome try_job(Explainer *explainer, const Availability *available, const Bitset *hosts)
{
    Search trial = explainer->search;
    trial.hosts = hosts;
    trial.steps = 0;
    trial.budget = TRIAL_STEPS;
    Outcome outcome =
        trial.binding->hopeless ? DOES_NOT_FIT : jslm_try_alternatives(&trial, available, false);
    explainer->search.out_of_memory |= trial.out_of_memory;
    if (outcome != FITS)
        jslm_reset_counts(&explainer->search);
    return outcome;
}

static Claim derive_claim(Explainer *explainer, Setting setting, const Availability *available)
{
    explainer->setting = setting;
    explainer->search.available = available;
    Claim claim = jslm_derive_claim(&explainer->search);
    say_alternative(explainer, 0, explainer->search.binding->job);
    return claim;
}

static void explain_in_cluster(Explainer *explainer)
{
    const jslm_binding *binding = explainer->search.binding;
    Claim claim = derive_claim(explainer, IN_CLUSTER, explainer->idle);
    bool has_hosts = !claim.constrained || say_constraint(explainer) > 0;
    if (has_hosts)
        jslm_say_claim(explainer, &claim);
    if (claim.constrained && (!has_hosts || try_job(explainer, explainer->idle, NULL) == FITS))
        blame(explainer, *binding->unknown ? JSLM_CAUSE_UNKNOWN_HOST : JSLM_CAUSE_CONSTRAINT,
              has_hosts && is_held_only_by_queue(explainer) ? explainer->reason->request : JSLM_NONE);
}

static void explain_in_reservation(Explainer *explainer)
{
    if (explain_any_request(explainer, explain_unreserved))
        return;
    Claim claim = derive_claim(explainer, IN_RESERVATION, explainer->idle);
    jslm_say_claim(explainer, &claim);
    say_where(explainer, &claim);
    if (try_job(explainer, &explainer->search.cluster->everything, explainer->search.hosts) == FITS)
        explainer->reason->cause = JSLM_CAUSE_NOT_OFFERED;
}

static void explain_never(Explainer *explainer)
{
    if (explain_any_request(explainer, explain_flaw) || explain_any_request(explainer, explain_test) ||
        explain_any_request(explainer, explain_subsystem))
        return;
    if (explainer->idle == &explainer->search.cluster->everything)
        explain_in_cluster(explainer);
    else
        explain_in_reservation(explainer);
}

static void explain_busy(Explainer *explainer)
{
    const Search *search = &explainer->search;
    const jslm_state *state = explainer->state;
    Outcome when_up = state->down_count ? try_job(explainer, &state->up, search->hosts) : FITS;
    /* An alternative that could never fit says nothing of what is in the way. */
    if (search->binding->has_choices && (when_up != FITS || !state->down_count))
        try_job(explainer, explainer->idle, search->hosts);
    Claim claim =
        when_up == DOES_NOT_FIT
            ? derive_claim(explainer, IN_WHAT_IS_UP, &state->up)
            : derive_claim(explainer, when_up == FITS ? IN_WHAT_IS_FREE : IN_WHAT_IS_LEFT, &state->now);
    jslm_say_claim(explainer, &claim);
    say_where(explainer, &claim);
    if (when_up == DOES_NOT_FIT)
        say_what_is_down(explainer, &claim);
    explainer->reason->cause = when_up == DOES_NOT_FIT ? JSLM_CAUSE_DOWN : JSLM_CAUSE_IN_USE;
    if (search->workspace->doubted == search->binding)
        jslm_say(explainer, " (whether it fits the idle %s was left undecided)",
                 explainer->idle == &search->cluster->everything ? "cluster" : "reservation");
}

jslm_status jslm_explain(jslm_state *state, const jslm_binding *binding, jslm_workspace *workspace,
                         jslm_verdict verdict, jslm_reason *reason, jslm_error *error)
{
    return jslm_explain_within(state, NULL, binding, workspace, verdict, (jslm_wording){0}, reason, error);
}

jslm_status jslm_explain_within(const jslm_state *state, const Availability *offered,
                                const jslm_binding *binding, jslm_workspace *workspace, jslm_verdict verdict,
                                jslm_wording wording, jslm_reason *reason, jslm_error *error)
{
    jslm_status status = jslm_check_same_cluster(state, binding, workspace, error);
    if (status != JSLM_OK)
        return status;
    if (verdict == JSLM_ALLOCATED || (unsigned)verdict > JSLM_UNDECIDED)
        return jslm_fail(error, JSLM_INVALID, "only a refusal has a reason");
    jslm_reason found = {.cause = JSLM_CAUSE_BUDGET};
    Explainer explainer = {.search = jslm_begin_search(binding, workspace, JSLM_DEFAULT_BUDGET),
                           .state = state,
                           .idle = offered ? offered : &state->cluster->everything,
                           .wording = wording,
                           .reason = &found};
    jslm_reset_counts(&explainer.search);
    if (verdict == JSLM_NEVER)
        explain_never(&explainer);
    else if (verdict == JSLM_BUSY)
        explain_busy(&explainer);
    else
        jslm_say(&explainer, "the search ran out of steps before it found a placement or ruled one out; a "
                             "larger budget may decide it");
    if (explainer.search.out_of_memory)
        return out_of_memory(error);
    found.position = jslm_plan_position(&binding->plan, found.request);
    *reason = found;
    return JSLM_OK;
}
