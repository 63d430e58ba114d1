/* Holds an allocation's links and debits to the oracle's rules, once its grants have been replayed as picks.
 */
#include <string.h>

#include "tests/unit/runtime/match/property/audit.h"

/* In the model's numbers. */
typedef struct {
    int request, from, to;
    bool wanted; /* some pick has been found that asked for it */
} Link;

typedef struct {
    Link links[MOST_PICKS];
    int count;
} Links;

static const char *read_links(const Situation *situation, const jslm_cluster *built,
                              const jslm_allocation *allocation, Links *list)
{
    jslm_link link;
    list->count = 0;
    for (jslm_cursor cursor = {0}; jslm_allocation_next_link(allocation, &cursor, &link);) {
        if (link.request >= (uint32_t)situation->job->count || list->count == MOST_PICKS)
            return "a link is malformed";
        int from = model_vertex_of(situation->cluster, built, link.from),
            to = model_vertex_of(situation->cluster, built, link.to);
        Subsystem subsystem = model_subsystem(situation->cluster->vertices[from].kind);
        if (strcmp(link.subsystem, model_subsystem_name(subsystem)) != 0 ||
            !HAS(situation->cluster->vertices[to].upstream[subsystem], from))
            return "a link is not in the cluster";
        list->links[list->count++] = (Link){(int)link.request, from, to, false};
    }
    return NULL;
}

/* How often a pick's edge has `target` among these. */
static int times_picked(const Placement *placement, const Pick *link, int target)
{
    int times = 0;
    for (const Pick *pick = placement->picks + 1; pick < placement->picks + placement->count; pick++)
        times += pick->request == link->request && pick->parent == link->parent && pick->vertex == target;
    return times;
}

/* Makes a pick of the link that a source got. Slots on one host may share links; their grants tell whose is
 * which. */
static bool pick_link(const Situation *situation, Links *list, Pick wanted, Audit *audit)
{
    Placement *placement = &audit->placement;
    VertexSet targets = oracle_targets(situation, placement, wanted.request, wanted.parent, wanted.source);
    wanted.vertex = ABSENT;
    for (Link *link = list->links; link < list->links + list->count; link++) {
        if (link->request != wanted.request || link->to != wanted.source || !HAS(targets, link->from))
            continue;
        link->wanted = true;
        if (wanted.vertex == ABSENT ||
            times_picked(&audit->linked, &wanted, link->from) > times_picked(placement, &wanted, link->from))
            wanted.vertex = link->from;
    }
    if (wanted.vertex != ABSENT)
        placement->picks[placement->count++] = wanted;
    return wanted.vertex != ABSENT;
}

static const char *pick_links(const Situation *situation, Links *list, int edge, Audit *audit)
{
    const Placement *placement = &audit->placement;
    for (int pick = 0; pick < placement->count; pick++) {
        if (placement->picks[pick].request != situation->job->requests[edge].parent)
            continue;
        for (VertexSet left = oracle_sources(situation, placement, pick); left; left &= left - 1)
            if (!pick_link(situation, list,
                           (Pick){.request = edge, .parent = pick, .source = __builtin_ctzll(left)}, audit))
                return "a link is missing, or its target is unfit, taken or down";
    }
    for (const Link *link = list->links; link < list->links + list->count; link++)
        if (link->request == edge && !link->wanted)
            return "a link was made that nothing asked for";
    return NULL;
}

/* ---- What links take ----------------------------------------------------------------------------------- */

static int times_linked(const Placement *placement, int edge, int target)
{
    int times = 0;
    for (int pick = 1; pick < placement->count; pick++)
        times += placement->picks[pick].request == edge && placement->picks[pick].vertex == target;
    return times;
}

static int amount_granted(const Placement *grants, int request, VertexSet from)
{
    int amount = 0;
    for (int i = 1; i < grants->count; i++)
        if (grants->picks[i].request == request && HAS(from, grants->picks[i].vertex))
            amount += grants->picks[i].amount;
    return amount;
}

/* The target of a link to a type is granted. Any target gives what the block asks, once for each link. */
static const char *check_targets(const Situation *situation, int edge, Audit *audit)
{
    const ModelJob *job = situation->job;
    for (VertexSet left = situation->cluster->of_kind[job->requests[edge].kind]; left; left &= left - 1) {
        int target = __builtin_ctzll(left), times = times_linked(&audit->placement, edge, target);
        VertexSet subtree = situation->cluster->vertices[target].subtree;
        if (job->requests[edge].target == ABSENT &&
            (times > 0) != (amount_granted(&audit->linked, edge, ONLY(target)) > 0))
            return "the targets that were granted are not those linked to";
        for (int child = edge + 1; child < job->count && job->requests[child].parent == edge; child++)
            if (oracle_draws_from_pool(&job->requests[child]) &&
                amount_granted(&audit->linked, child, subtree) !=
                    times * oracle_amount(&job->requests[child],
                                          audit->counts.of[child] ? audit->counts.of[child] : 1))
                return "a link did not take its amount from its target";
    }
    return NULL;
}

/* What lies outside its parent was reached down a subsystem. */
static const char *check_edges_followed(const Situation *situation, const Links *list,
                                        const Placement *placement)
{
    for (const Link *link = list->links; link < list->links + list->count; link++) {
        if (situation->job->requests[link->request].form == JSLM_EDGE)
            continue;
        VertexSet reach = situation->cluster->vertices[link->to].subtree;
        int parent = situation->job->requests[link->request].parent;
        while (parent != ABSENT && situation->job->requests[parent].form != JSLM_RESOURCE)
            parent = situation->job->requests[parent].parent;
        bool joins = false;
        for (int pick = 1; pick < placement->count; pick++)
            joins |=
                placement->picks[pick].request == link->request && HAS(reach, placement->picks[pick].vertex);
        if (!joins || !times_linked(placement, parent, link->from))
            return "an edge was followed between vertices that the job did not get";
    }
    return NULL;
}

const char *audit_links(const Situation *situation, const jslm_cluster *built,
                        const jslm_allocation *allocation, Audit *audit)
{
    Links list;
    const char *fault = read_links(situation, built, allocation, &list);
    for (int edge = 0; !fault && edge < situation->job->count; edge++) {
        if (situation->job->requests[edge].form != JSLM_EDGE)
            continue;
        fault = pick_links(situation, &list, edge, audit);
        if (!fault)
            fault = check_targets(situation, edge, audit);
    }
    return fault ? fault : check_edges_followed(situation, &list, &audit->placement);
}

/* ---- Flows --------------------------------------------------------------------------------------------- */

static const char *record_debit(const Situation *situation, const jslm_cluster *built,
                                const jslm_debit *debit, Debits *debits, Usage *usage)
{
    int number = model_vertex_of(situation->cluster, built, debit->pool);
    const ModelVertex *pool = &situation->cluster->vertices[number];
    if (debit->request >= (uint32_t)situation->job->count ||
        !oracle_is_flow(&situation->job->requests[debit->request]) ||
        pool->kind != situation->job->requests[debit->request].kind ||
        pool->parent != model_vertex_of(situation->cluster, built, debit->owner) ||
        strcmp(debit->subsystem, model_subsystem_name(model_subsystem(pool->kind))) != 0)
        return "a debit is malformed";
    if (HAS(model_subtrees(situation->cluster, situation->down), number))
        return "a flow is drawn from a pool that is down";
    debits->of[model_subsystem(pool->kind)][pool->parent] += (int)debit->amount;
    usage->drawn[number] += (int)debit->amount;
    return usage->drawn[number] + situation->others.drawn[number] > pool->size ? "a flow is overdrawn" : NULL;
}

const char *audit_debits(const Situation *situation, const jslm_cluster *built,
                         const jslm_allocation *allocation, const Counts *best, Audit *audit)
{
    Debits drawn = {0}, due = {0};
    const char *fault = NULL;
    jslm_debit debit;
    for (jslm_cursor cursor = {0}; !fault && jslm_allocation_next_debit(allocation, &cursor, &debit);)
        fault = record_debit(situation, built, &debit, &drawn, &audit->usage);
    if (fault || !best)
        return fault;
    if (!oracle_draw_flows(situation, best, &audit->placement, &due))
        return "the placement cannot be supplied, or exceeds a budget";
    return memcmp(&drawn, &due, sizeof due) == 0 ? NULL : "the debits are not those of the supply paths";
}
