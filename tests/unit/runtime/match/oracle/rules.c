/* What a match means, as docs/reference/matching.md says it: each rule is a few operations on sets of
 * vertices. */
#include <string.h>

#include "tests/unit/runtime/match/oracle/oracle.h"

/* ---- Counts and amounts ------------------------------------------------------------------------------- */

uint64_t oracle_least_count(const jslm_count *count)
{
    return count->kind == JSLM_COUNT_LIST ? count->values[0] : count->min;
}

uint64_t oracle_next_count(const jslm_count *count, uint64_t value)
{
    for (size_t i = 0; i < count->value_count; i++)
        if (count->values[i] > value)
            return count->values[i];
    if (count->kind != JSLM_COUNT_RANGE)
        return 0;
    uint64_t next = count->op == '+' ? value + count->operand : value * count->operand;
    if (count->op == '^') {
        next = 1;
        for (uint64_t i = 0; i < count->operand; i++)
            next *= value;
    }
    return count->max == 0 || next <= count->max ? next : 0;
}

int oracle_amount(const ModelRequest *request, uint64_t count)
{
    const uint64_t gibibyte = 1 << 30;
    uint64_t unit = gibibyte;
    if (request->unit && strcmp(request->unit, "MiB") == 0)
        unit = 1 << 20;
    if (request->unit && strcmp(request->unit, "GB") == 0)
        unit = 1000000000;
    return (int)((count * unit + gibibyte - 1) / gibibyte);
}

bool oracle_draws_from_pool(const ModelRequest *request)
{
    return request->form == JSLM_RESOURCE && model_is_pool(request->kind);
}

bool oracle_is_flow(const ModelRequest *request)
{
    return request->form == JSLM_RESOURCE && model_is_flow(request->kind);
}

bool oracle_is_exclusive(const ModelJob *job, int request)
{
    if (job->requests[request].form == JSLM_EDGE)
        return job->requests[request].sharing == JSLM_EXCLUSIVE;
    if (job->requests[request].form != JSLM_RESOURCE || oracle_draws_from_pool(&job->requests[request]))
        return false;
    if (job->requests[request].sharing != JSLM_SHARING_DEFAULT)
        return job->requests[request].sharing == JSLM_EXCLUSIVE;
    for (int above = request; above != ABSENT; above = job->requests[above].parent)
        if (job->requests[above].form == JSLM_SLOT)
            return true;
    return false;
}

/* ---- Where a slot lies -------------------------------------------------------------------------------- */

/* A bit for each kind that a request is of, looking through slots and into the alternative taken. */
static unsigned kinds_in(const ModelJob *job, const Counts *counts, int request)
{
    if (job->requests[request].form == JSLM_EDGE || oracle_is_flow(&job->requests[request]))
        return 0;
    if (job->requests[request].form == JSLM_RESOURCE)
        return 1U << job->requests[request].kind;
    if (job->requests[request].form == JSLM_CHOICE)
        return kinds_in(job, counts, (int)counts->of[request]);
    unsigned kinds = 0;
    for (int child = 0; child < job->count; child++)
        if (job->requests[child].parent == request)
            kinds |= kinds_in(job, counts, child);
    return kinds;
}

static VertexSet lowest_containing(const ModelCluster *cluster, unsigned kinds)
{
    VertexSet containing = 0, lowest = 0;
    for (int vertex = cluster->count - 1; vertex >= 0; vertex--) {
        VertexSet beneath = cluster->vertices[vertex].subtree & ~ONLY(vertex);
        bool has_all = true;
        for (int kind = 0; kind < KIND_COUNT; kind++)
            has_all &= !HAS(kinds, kind) || beneath & cluster->of_kind[kind];
        if (has_all && !(beneath & containing))
            lowest |= ONLY(vertex);
        if (has_all)
            containing |= ONLY(vertex);
    }
    return lowest;
}

VertexSet oracle_slot_homes(const Situation *situation, const Counts *counts, int slot, int within)
{
    const ModelCluster *cluster = situation->cluster;
    VertexSet reach = cluster->vertices[within].reach;
    unsigned kinds = kinds_in(situation->job, counts, slot);
    bool inside_nodes = (kinds & ((1U << SOCKET) - 1)) == 0;
    if (inside_nodes)
        return cluster->vertices[within].kind >= NODE ? ONLY(within) : reach & cluster->of_kind[NODE];
    if (__builtin_popcount(kinds) > 1)
        return reach & lowest_containing(cluster, kinds);
    return ONLY(within);
}

/* ---- What a request may take -------------------------------------------------------------------------- */

bool oracle_passes_test(const ModelRequest *request, const ModelVertex *vertex)
{
    if (request->grade == ABSENT)
        return true;
    int order = vertex->grade - request->grade;
    const bool outcomes[] = {
        [JSLM_EQUAL] = (order == 0),  [JSLM_NOT_EQUAL] = (order != 0),
        [JSLM_LESS] = (order < 0),    [JSLM_LESS_EQUAL] = (order <= 0),
        [JSLM_GREATER] = (order > 0), [JSLM_GREATER_EQUAL] = (order >= 0),
    };
    return vertex->grade != ABSENT && outcomes[request->comparison];
}

bool oracle_belongs_to(const Placement *placement, int pick, int ancestor)
{
    while (pick > ancestor)
        pick = placement->picks[pick].parent;
    return pick == ancestor;
}

/* What the job's earlier picks deny to a new one, beyond those that the new one is a part of. */
static void add_own_picks(const Situation *situation, const Placement *placement, int parent,
                          VertexSet *closed, VertexSet *used)
{
    for (int i = 1; i < placement->count; i++) {
        const Pick *pick = &placement->picks[i];
        const ModelRequest *request = &situation->job->requests[pick->request];
        if (request->form != JSLM_RESOURCE || oracle_belongs_to(placement, parent, i))
            continue;
        *used |= ONLY(pick->vertex);
        if (oracle_is_exclusive(situation->job, pick->request))
            *closed |= situation->cluster->vertices[pick->vertex].subtree;
        else if (!oracle_draws_from_pool(request))
            *closed |= ONLY(pick->vertex);
    }
}

VertexSet oracle_closed(const Situation *situation)
{
    const ModelCluster *cluster = situation->cluster;
    VertexSet closed =
        situation->others.owned | model_subtrees(cluster, situation->down | situation->job->forbidden);
    /* A flow's pool is not contained in its owner, so it keeps nobody from that. */
    return closed & ~(cluster->of_kind[POWER] | cluster->of_kind[BANDWIDTH]);
}

VertexSet oracle_candidates(const Situation *situation, const Placement *placement, int request, int parent,
                            int within)
{
    const ModelCluster *cluster = situation->cluster;
    const ModelRequest *wanted = &situation->job->requests[request];
    VertexSet closed = oracle_closed(situation), used = situation->others.used;
    /* A link may draw on a target that the job itself holds exclusively. */
    if (wanted->parent == ABSENT || situation->job->requests[wanted->parent].form != JSLM_EDGE)
        add_own_picks(situation, placement, parent, &closed, &used);

    bool exclusive = oracle_is_exclusive(situation->job, request);
    VertexSet candidates = cluster->of_kind[wanted->kind] & cluster->vertices[within].reach & ~closed;
    for (VertexSet left = candidates; left; left &= left - 1) {
        int number = __builtin_ctzll(left);
        const ModelVertex *vertex = &cluster->vertices[number];
        if (!oracle_passes_test(wanted, vertex) || (exclusive && vertex->subtree & (used | closed)))
            candidates &= ~ONLY(number);
    }
    return candidates;
}

VertexSet oracle_nodes_landed_on(const Situation *situation, const Placement *placement, int pick)
{
    const ModelVertex *vertices = situation->cluster->vertices;
    VertexSet reached = 0;
    for (int i = 1; i < placement->count; i++)
        if (!situation->job->requests[placement->picks[i].request].per_node &&
            oracle_belongs_to(placement, i, pick))
            for (int vertex = placement->picks[i].vertex; vertex != ABSENT; vertex = vertices[vertex].parent)
                reached |= ONLY(vertex);
    return reached & situation->cluster->of_kind[NODE];
}

void oracle_add_usage(Usage *usage, const Usage *more)
{
    usage->used |= more->used;
    usage->owned |= more->owned;
    for (int vertex = 0; vertex < MODEL_VERTICES; vertex++)
        usage->drawn[vertex] += more->drawn[vertex];
}
