/* Replays an allocation's grants as picks, checking each as the oracle would have before making it. */
#include "tests/unit/runtime/match/property/audit.h"

#include <jansson.h>

static bool allows(const jslm_count *count, uint64_t value)
{
    uint64_t allowed = oracle_least_count(count);
    while (allowed && allowed < value)
        allowed = oracle_next_count(count, allowed);
    return allowed && allowed == value;
}

static const char *record_count(const ModelJob *job, const jslm_grant *grant, int parent_request,
                                Counts *counts)
{
    const ModelRequest *request = &job->requests[grant->request];
    int parent = request->parent;
    if (parent != ABSENT && job->requests[parent].form == JSLM_CHOICE) {
        if (counts->of[parent] && counts->of[parent] != grant->request)
            return "two alternatives of one choice were granted";
        counts->of[parent] = grant->request;
        parent = job->requests[parent].parent;
    }
    if (parent != parent_request)
        return "a grant stands under the wrong request";
    if (!allows(&request->count, grant->count) || grant->minimum != oracle_least_count(&request->count))
        return "a count was granted that the request does not allow";
    if (counts->of[grant->request] && counts->of[grant->request] != grant->count)
        return "a request got unequal counts under its parents";
    counts->of[grant->request] = grant->count;
    return NULL;
}

static const char *record_usage(const Situation *situation, const Pick *pick, Audit *audit)
{
    const ModelVertex *vertex = &situation->cluster->vertices[pick->vertex];
    Usage *usage = &audit->usage;
    usage->used |= ONLY(pick->vertex);
    if (oracle_is_exclusive(situation->job, pick->request))
        usage->owned |= vertex->subtree;
    if (model_is_pool(vertex->kind))
        usage->drawn[pick->vertex] += pick->amount;
    bool overdrawn = usage->drawn[pick->vertex] + situation->others.drawn[pick->vertex] > vertex->size;
    return overdrawn ? "a pool is overdrawn" : NULL;
}

static const char *record_resource(const Situation *situation, const Pick *pick, Audit *audit)
{
    int within = audit->placement.picks[pick->parent].vertex;
    if (!HAS(oracle_candidates(situation, &audit->placement, pick->request, pick->parent, within),
             pick->vertex))
        return "a vertex was granted that is taken, down, forbidden, unfit or out of reach";
    return record_usage(situation, pick, audit);
}

static bool is_linked(const ModelJob *job, int request)
{
    return request != ABSENT &&
           (job->requests[request].form == JSLM_EDGE || is_linked(job, job->requests[request].parent));
}

/* Whether it is the right target, and the right amount, is left to audit_links. */
static const char *record_linked(const Situation *situation, const jslm_grant *grant, const Pick *pick,
                                 Audit *audit)
{
    const ModelRequest *request = &situation->job->requests[pick->request];
    if (situation->cluster->vertices[pick->vertex].kind != request->kind ||
        HAS(oracle_closed(situation), pick->vertex))
        return "a link took a vertex that is taken, down or of another type";
    if (request->form == JSLM_EDGE && request->target == ABSENT &&
        grant->exclusive != oracle_is_exclusive(situation->job, pick->request))
        return "a target is exclusive that should be shared, or the reverse";
    audit->linked.picks[audit->linked.count++] = *pick;
    const char *fault = request->form == JSLM_EDGE
                            ? NULL
                            : record_count(situation->job, grant, request->parent, &audit->counts);
    return fault ? fault : record_usage(situation, pick, audit);
}

static const char *record_grant(const Situation *situation, const jslm_grant *grant, const Pick *pick,
                                Audit *audit)
{
    const ModelJob *job = situation->job;
    const Pick *parent = &audit->placement.picks[pick->parent];
    const ModelRequest *request = &job->requests[pick->request];
    if (request->form != (grant->slot ? JSLM_SLOT : JSLM_RESOURCE))
        return "a grant is not of its request's form";
    if (!HAS(situation->cluster->vertices[parent->vertex].reach, pick->vertex))
        return "a grant lies outside its parent";
    const char *fault = record_count(job, grant, parent->request, &audit->counts);
    if (fault || grant->slot)
        return fault;
    if (!oracle_draws_from_pool(request) && grant->exclusive != oracle_is_exclusive(job, pick->request))
        return "a grant is exclusive that should be shared, or the reverse";
    return record_resource(situation, pick, audit);
}

/* ---- Is anything missing? ----------------------------------------------------------------------------- */

static bool got_its_count(const Situation *situation, const Audit *audit, int request, int parent, int within)
{
    const ModelRequest *wanted = &situation->job->requests[request];
    uint64_t count = audit->counts.of[request];
    if (count == 0)
        return false;
    if (wanted->form == JSLM_CHOICE)
        return got_its_count(situation, audit, (int)count, parent, within);
    int got = 0;
    for (const Pick *pick = audit->placement.picks; pick < audit->placement.picks + audit->placement.count;
         pick++)
        if (pick->request == request && pick->parent == parent &&
            HAS(situation->cluster->vertices[within].reach, pick->vertex))
            got += pick->amount;
    return got == (oracle_draws_from_pool(wanted) ? oracle_amount(wanted, count) : (int)count);
}

static bool got_its_count_per_node(const Situation *situation, const Audit *audit, int request)
{
    VertexSet nodes = oracle_nodes_landed_on(situation, &audit->placement, 0);
    for (int node = 0; node < situation->cluster->count; node++)
        if (HAS(nodes, node) && !got_its_count(situation, audit, request, 0, node))
            return false;
    VertexSet inside = model_subtrees(situation->cluster, nodes);
    for (int pick = 1; pick < audit->placement.count; pick++)
        if (audit->placement.picks[pick].request == request &&
            !HAS(inside, audit->placement.picks[pick].vertex))
            return false;
    return true;
}

static const char *check_children(const Situation *situation, const Audit *audit, int number)
{
    const Pick *pick = &audit->placement.picks[number];
    for (int child = 0; child < situation->job->count; child++) {
        const ModelRequest *request = &situation->job->requests[child];
        if (request->parent == pick->request && request->form != JSLM_EDGE && !oracle_is_flow(request) &&
            !(request->per_node ? got_its_count_per_node(situation, audit, child)
                                : got_its_count(situation, audit, child, number, pick->vertex)))
            return "a request did not get its count";
    }
    return NULL;
}

/* The library may name a tighter vertex than the rule's, such as a socket; the pick is moved to the rule's.
 */
static const char *check_slot(const Situation *situation, Audit *audit, int number)
{
    Pick *picks = audit->placement.picks, *slot = &picks[number];
    if (number == 0 || situation->job->requests[slot->request].form != JSLM_SLOT)
        return NULL;
    VertexSet homes = oracle_slot_homes(situation, &audit->counts, slot->request, picks[slot->parent].vertex);
    for (; homes; homes &= homes - 1) {
        if (HAS(situation->cluster->vertices[__builtin_ctzll(homes)].reach, slot->vertex)) {
            slot->vertex = __builtin_ctzll(homes);
            return NULL;
        }
    }
    return "a slot is spread too widely";
}

const char *audit_allocation(const Situation *situation, const jslm_cluster *built,
                             const jslm_allocation *allocation, Audit *audit)
{
    *audit = (Audit){.placement = EMPTY_PLACEMENT, .linked = EMPTY_PLACEMENT};
    Placement *placement = &audit->placement;
    int parent_at_depth[MODEL_REQUESTS + 1] = {0};
    const char *fault = NULL;
    jslm_grant grant;
    for (jslm_cursor cursor = {0}; !fault && jslm_allocation_next(allocation, &cursor, &grant);) {
        if (grant.request >= (uint32_t)situation->job->count || grant.depth > grant.request ||
            grant.amount == 0 || placement->count == MOST_PICKS)
            return "a grant is malformed";
        Pick pick = {(int)grant.request, parent_at_depth[grant.depth],
                     model_vertex_of(situation->cluster, built, grant.vertex), (int)grant.amount, 0};
        if (is_linked(situation->job, pick.request)) {
            fault = record_linked(situation, &grant, &pick, audit);
            continue;
        }
        fault = record_grant(situation, &grant, &pick, audit);
        parent_at_depth[grant.depth + 1] = placement->count;
        placement->picks[placement->count++] = pick;
    }
    for (int pick = 0; !fault && pick < placement->count; pick++)
        fault = check_children(situation, audit, pick);
    for (int pick = 0; !fault && pick < placement->count; pick++)
        fault = check_slot(situation, audit, pick);
    return fault;
}

/* ---- Rv1 ---------------------------------------------------------------------------------------------- */

static bool idset_has(const json_t *text, int id)
{
    jslm_idset set = {0};
    bool has = json_is_string(text) && jslm_idset_parse(json_string_value(text), &set, NULL) == JSLM_OK &&
               jslm_idset_contains(&set, (uint32_t)id);
    jslm_idset_free(&set);
    return has;
}

static int times_listed(const json_t *entries, const ModelCluster *cluster, const ModelVertex *vertex)
{
    const ModelVertex *node = vertex;
    while (node->kind != NODE)
        node = &cluster->vertices[node->parent];
    int times = 0;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i), *children = json_object_get(entry, "children");
        times += idset_has(json_object_get(entry, "rank"), node->rank) &&
                 idset_has(json_object_get(children, model_kind_name(vertex->kind)), vertex->id);
    }
    return times;
}

const char *audit_rv1(const ModelCluster *cluster, const Usage *usage, const char *text)
{
    json_t *document = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    const json_t *entries = json_object_get(json_object_get(document, "execution"), "R_lite");
    const char *fault = json_is_array(entries) ? NULL : "Rv1 is malformed";
    for (int number = 0; !fault && number < cluster->count; number++) {
        const ModelVertex *vertex = &cluster->vertices[number];
        if ((vertex->kind == CORE || vertex->kind == GPU) &&
            times_listed(entries, cluster, vertex) != HAS(usage->used | usage->owned, number))
            fault = "Rv1 does not list exactly the cores and GPUs that the job holds";
    }
    json_decref(document);
    return fault;
}
