/*
 * Says why a job was refused: what was asked, what there is, and which request is to blame. Each explain_*
 * function looks for one cause and returns whether it found it; the plainest causes are looked for first.
 */
#include "runtime/explain/phrase.h"
#include "runtime/links/links.h"

enum { MAX_LISTED = 12 };

static bool blame(Explainer *explainer, jslm_cause cause, uint32_t request)
{
    explainer->reason->cause = cause;
    explainer->reason->request = request;
    return true;
}

/* Leaves out edges and flows, until the counts are next reset. */
static void keep_to_containment(Explainer *explainer)
{
    if (explainer->search.binding->links)
        jslm_relax(explainer->search.binding, explainer->search.counts);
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

static bool explain_flaw(Explainer *explainer, uint32_t index)
{
    const jslm_cluster *cluster = explainer->search.cluster;
    const Request *request = &explainer->search.requests[index];
    const char *type = jslm_written(explainer, index, REQUEST_TYPE);
    if (!request->flaw)
        return false;
    jslm_say_units(explainer, index, explainer->search.counts[index]);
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

/* Lists the values that the vertices of a type have for the key of the request's first test. */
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

/* How many units of a request the whole job needs; for one per node, each node. */
static uint64_t job_total(const Search *search, uint32_t request)
{
    uint64_t total = 1;
    for (; request != JSLM_NONE; request = search->requests[request].parent)
        total = times(total, search->counts[request]);
    return total;
}

static bool explain_test(Explainer *explainer, uint32_t index)
{
    const jslm_cluster *cluster = explainer->search.cluster;
    const Request *request = &explainer->search.requests[index];
    if (!request->passes)
        return false;
    const Type *type = &cluster->types[request->type];
    uint64_t passing = 0;
    for (uint32_t position = type->first; position < type->end; position++)
        if (has_bit(request->passes, position - type->first / WORD_BITS * WORD_BITS))
            passing += shape_of(cluster, cluster->vertex_at[position])->amount;
    uint64_t total = job_total(&explainer->search, index);
    if (passing >= (request->kind == JSLM_EDGE ? 1 : total) || passing == type->amount)
        return false;
    jslm_say_units(explainer, index, total);
    jslm_say_tests(explainer, index);
    jslm_say(explainer, " asked; of the cluster's ");
    jslm_say_amount(explainer, request->type, type->amount);
    jslm_say(explainer, passing ? ", only " : ", none passes");
    if (passing) {
        jslm_say_amount(explainer, request->type, passing);
        jslm_say(explainer, passing == 1 ? " passes" : " pass");
    } else {
        say_known_values(explainer, index);
    }
    return blame(explainer, JSLM_CAUSE_TEST, index);
}

static uint32_t first_of_type(const Search *search, uint32_t parent, uint32_t type)
{
    for (uint32_t child = first_child(search, parent); child != JSLM_NONE;
         child = next_sibling(search, child)) {
        uint32_t found = search->requests[child].type == type ? child : first_of_type(search, child, type);
        if (found != JSLM_NONE)
            return found;
    }
    return JSLM_NONE;
}

static bool explain_shortfall(Explainer *explainer)
{
    const Search *search = &explainer->search;
    const jslm_binding *binding = search->binding;
    Shortfall lack;
    keep_to_containment(explainer);
    if (!jslm_find_shortfall(binding, search->counts, &lack))
        return false;
    uint32_t request = first_of_type(search, lack.within, lack.type);
    uint32_t around = search->requests[lack.within].type;
    const char *container = around == JSLM_NONE ? "node" : type_name(search->cluster, around);
    jslm_say_units(explainer, request, lack.needed);
    if (lack.within == binding->job) {
        jslm_say(explainer, " asked; the cluster has ");
        jslm_say_amount(explainer, lack.type, lack.most);
        return blame(explainer, JSLM_CAUSE_TOO_MANY, request);
    }
    if (around == JSLM_NONE && lack.within != binding->per_node)
        jslm_say(explainer, " per slot asked, and a slot lies on one node; ");
    else
        jslm_say(explainer, " per %s asked; ", container);
    jslm_say(explainer, lack.most ? "the largest %s has " : "no %s has any", container);
    if (lack.most)
        jslm_say_amount(explainer, lack.type, lack.most);
    return blame(explainer, JSLM_CAUSE_TOO_MANY_WITHIN, request);
}

/* A request of which the whole cluster has too few, even with nothing else to place. */
typedef struct {
    uint32_t request;
    uint64_t asked, found;
} Scarcity;

/* Innermost first, or outermost first: what is lacking, or how much of the job there is room for. */
static bool find_scarcity(const Search *search, uint32_t parent, bool innermost, Scarcity *scarcity)
{
    for (uint32_t child = first_child(search, parent); child != JSLM_NONE;
         child = next_sibling(search, child)) {
        const Request *request = &search->requests[child];
        /* A lone slot or a choice says less than what it holds. */
        bool wrapper = request->kind != JSLM_RESOURCE && search->counts[child] == 1;
        if ((innermost || wrapper) && find_scarcity(search, child, innermost, scarcity))
            return true;
        uint64_t asked = job_total(search, child);
        *scarcity = (Scarcity){child, asked, jslm_capacity(search, child, ROOT, asked)};
        if (scarcity->found < asked)
            return true;
    }
    return false;
}

/* Slots of one node each are what `node 8` comes to, so they are spoken of as nodes. */
static uint32_t as_written(const Search *search, uint32_t request)
{
    uint32_t only = search->requests[request].kind == JSLM_SLOT ? first_child(search, request) : JSLM_NONE;
    bool is_one_node = only != JSLM_NONE && next_sibling(search, only) == JSLM_NONE &&
                       search->counts[only] == 1 && search->requests[only].kind == JSLM_RESOURCE &&
                       search->requests[only].type != JSLM_NONE &&
                       search->requests[only].type == search->cluster->node_type;
    return is_one_node ? only : request;
}

static void say_asked(Explainer *explainer, Scarcity scarcity)
{
    scarcity.request = as_written(&explainer->search, scarcity.request);
    const Request *request = &explainer->search.requests[scarcity.request];
    jslm_say_units(explainer, scarcity.request, scarcity.asked);
    if (request->exclusive && request->type != JSLM_NONE &&
        explainer->search.cluster->types[request->type].holds)
        jslm_say(explainer, " exclusive");
    jslm_say_tests(explainer, scarcity.request);
    jslm_say_contents(explainer, scarcity.request);
    jslm_say(explainer, " asked; ");
}

/* Says what is scarce, between two phrases; or if nothing is, that the parts do not fit together. */
static uint32_t say_scarcity(Explainer *explainer, bool innermost, const char *before, const char *after)
{
    const Search *search = &explainer->search;
    const jslm_binding *binding = search->binding;
    Scarcity scarcity;
    keep_to_containment(explainer);
    if (find_scarcity(search, binding->job, innermost, &scarcity) ||
        find_scarcity(search, binding->per_node, innermost, &scarcity)) {
        say_asked(explainer, scarcity);
        jslm_say(explainer, "%s %s", before, scarcity.found ? "only " : "none");
        if (scarcity.found)
            jslm_say_amount(explainer, search->requests[scarcity.request].type, scarcity.found);
        jslm_say(explainer, "%s", after);
        return scarcity.request;
    }
    if (binding->links && jslm_explain_links(explainer))
        return explainer->reason->request;
    jslm_say(explainer, "the job");
    jslm_say_contents(explainer, binding->job);
    if (search->per_node) {
        jslm_say(explainer, " and per node");
        jslm_say_contents(explainer, binding->per_node);
    }
    jslm_say(explainer, " asked; %s each part%s, but not all of them together", before, after);
    return first_child(search, search->per_node ? binding->per_node : binding->job);
}

static bool fits(Explainer *explainer, const Availability *available)
{
    Search trial = explainer->search;
    bool fitting = jslm_try_alternatives(&trial, available, false) == FITS;
    explainer->search.out_of_memory |= trial.out_of_memory;
    jslm_reset_counts(&explainer->search);
    return fitting;
}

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

static bool explain_constraint(Explainer *explainer)
{
    Search *search = &explainer->search;
    const jslm_binding *binding = search->binding;
    search->hosts = NULL;
    if (!binding->constrained || !fits(explainer, search->available))
        return false;
    search->hosts = &binding->hosts;
    uint32_t allowed = jslm_say_hosts(explainer, is_allowed, true);
    uint32_t all = search->cluster->host_count, in_queue = binding->queue ? count_queue_hosts(binding) : all;
    bool is_only_queue = in_queue == allowed && !*binding->unknown && !binding->outsider;
    if (*binding->unknown)
        jslm_say(explainer, "the cluster has no %s, so ", binding->unknown);
    else if (binding->outsider)
        jslm_say(explainer, "%.64s is outside the queue %.64s, so ", binding->outsider, binding->queue);
    else if (in_queue != all && !is_only_queue)
        jslm_say(explainer, "the job is in the queue %.64s, so ", binding->queue);
    if (is_only_queue && binding->queue)
        jslm_say(explainer, "the queue %.64s has ", binding->queue);
    else
        jslm_say(explainer, "the constraint allows ");
    uint32_t scarce = JSLM_NONE;
    if (allowed == 0) {
        jslm_say(explainer, "none of the %u hosts", all);
    } else {
        jslm_say(explainer, "%u of the %u hosts (", allowed, all);
        jslm_say_hosts(explainer, is_allowed, false);
        jslm_say(explainer, "): ");
        scarce = say_scarcity(explainer, false, "there is room there for", "");
    }
    return blame(explainer, *binding->unknown ? JSLM_CAUSE_UNKNOWN_HOST : JSLM_CAUSE_CONSTRAINT,
                 is_only_queue ? scarce : JSLM_NONE);
}

static void explain_never(Explainer *explainer)
{
    explainer->search.available = &explainer->search.cluster->everything;
    if (explain_any_request(explainer, explain_flaw) || explain_any_request(explainer, explain_test) ||
        explain_shortfall(explainer) || explain_constraint(explainer))
        return;
    Scarcity scarcity;
    keep_to_containment(explainer);
    bool scarce = find_scarcity(&explainer->search, explainer->search.binding->job, true, &scarcity);
    explainer->reason->cause =
        scarce ? JSLM_CAUSE_TOO_MANY : JSLM_CAUSE_OTHER; /* unless a link is to blame */
    explainer->reason->request = say_scarcity(explainer, true, "the cluster has room for", "");
}

/* Whether a host that the job may use is down, wholly or in part. */
static bool is_down(const Explainer *explainer, uint32_t host)
{
    const jslm_cluster *cluster = explainer->search.cluster;
    return is_allowed(explainer, host) &&
           !bitset_has(&explainer->state->up.idle, cluster->vertices[cluster->hosts[host].vertex].position);
}

/* Says how much of the job there is room for in what is available. */
static void explain_room(Explainer *explainer, const Availability *available, jslm_cause cause,
                         const char *before)
{
    explainer->search.available = available;
    const char *where = explainer->search.hosts ? " on the hosts that the constraint allows" : "";
    blame(explainer, cause, say_scarcity(explainer, false, before, where));
}

static void explain_busy(Explainer *explainer)
{
    const jslm_state *state = explainer->state;
    if (state->down_count == 0 || fits(explainer, &state->up)) {
        explain_room(explainer, &state->now, JSLM_CAUSE_IN_USE, "other jobs leave room for");
        return;
    }
    explain_room(explainer, &state->up, JSLM_CAUSE_DOWN, "there is room for");
    uint32_t hosts = jslm_say_hosts(explainer, is_down, true);
    jslm_say(explainer, hosts ? " while " : " while part of the cluster");
    jslm_say_hosts(explainer, is_down, hosts == 0);
    jslm_say(explainer, hosts > 1 ? " are down" : " is down");
}

jslm_status jslm_explain(jslm_state *state, const jslm_binding *binding, jslm_workspace *workspace,
                         jslm_verdict verdict, jslm_reason *reason, jslm_error *error)
{
    return jslm_explain_within(state, NULL, binding, workspace, verdict, reason, error);
}

jslm_status jslm_explain_within(const jslm_state *state, const Availability *offered,
                                const jslm_binding *binding, jslm_workspace *workspace, jslm_verdict verdict,
                                jslm_reason *reason, jslm_error *error)
{
    jslm_status status = jslm_check_same_cluster(state, binding, workspace, error);
    if (status != JSLM_OK)
        return status;
    if (verdict == JSLM_ALLOCATED || (unsigned)verdict > JSLM_UNDECIDED)
        return jslm_fail(error, JSLM_INVALID, "only a refusal has a reason");
    jslm_reason found = {.cause = JSLM_CAUSE_BUDGET};
    Explainer explainer = {jslm_begin_search(binding, workspace, JSLM_DEFAULT_BUDGET), state, &found, 0};
    jslm_reset_counts(&explainer.search);
    if (verdict != JSLM_UNDECIDED && binding->has_choices)
        jslm_say(&explainer, "no alternative fits; for the first, ");
    if (verdict == JSLM_NEVER && offered && !binding->hopeless &&
        fits(&explainer, &state->cluster->everything))
        explain_room(&explainer, offered, JSLM_CAUSE_NOT_OFFERED, "the reservation has room for");
    else if (verdict == JSLM_NEVER)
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
