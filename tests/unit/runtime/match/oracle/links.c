/* What a link may lead to and what a flow draws, as docs/reference/matching.md says it. */
#include "tests/unit/runtime/match/oracle/oracle.h"

VertexSet oracle_sources(const Situation *situation, const Placement *placement, int pick)
{
    const Pick *holder = &placement->picks[pick];
    bool group = pick == 0 || situation->job->requests[holder->request].form == JSLM_SLOT;
    if (group && situation->cluster->vertices[holder->vertex].kind < NODE)
        return oracle_nodes_landed_on(situation, placement, pick);
    return ONLY(holder->vertex);
}

/* ---- Links --------------------------------------------------------------------------------------------- */

/* What a labelled request got under the nearest pick that holds both it and `pick`. */
static VertexSet granted_beside(const Placement *placement, int request, int pick)
{
    VertexSet granted = 0;
    for (; pick != ABSENT && !granted; pick = placement->picks[pick].parent)
        for (int i = 1; i < placement->count; i++)
            if (placement->picks[i].request == request && oracle_belongs_to(placement, i, pick))
                granted |= ONLY(placement->picks[i].vertex);
    return granted;
}

VertexSet oracle_targets(const Situation *situation, const Placement *placement, int request, int parent,
                         int source)
{
    const ModelCluster *cluster = situation->cluster;
    const ModelRequest *edge = &situation->job->requests[request];
    VertexSet targets = cluster->vertices[source].upstream[model_subsystem(edge->kind)];
    if (edge->target != ABSENT)
        return targets & granted_beside(placement, edge->target, parent);
    VertexSet closed = oracle_closed(situation);
    targets &= cluster->of_kind[edge->kind] & ~closed;
    for (VertexSet left = targets; left; left &= left - 1) {
        const ModelVertex *target = &cluster->vertices[__builtin_ctzll(left)];
        bool disturbed = target->subtree & (closed | situation->others.used);
        if (!oracle_passes_test(edge, target) || (edge->sharing == JSLM_EXCLUSIVE && disturbed))
            targets &= ~ONLY(__builtin_ctzll(left));
    }
    return targets;
}

/* ---- Flows --------------------------------------------------------------------------------------------- */

/* The flows of one kind in one placement. */
typedef struct {
    const Situation *situation;
    const Placement *placement;
    Kind kind;
    VertexSet owners;              /* of pools of that kind */
    int asked[MODEL_REQUESTS + 1]; /* in the block of each request, after the job's own */
} Flows;

static int asked_in(const Flows *flows, int pick)
{
    return flows->asked[flows->placement->picks[pick].request + 1];
}

/* The nearest owner that a vertex is or lies in, and those upstream. */
static VertexSet supply_path(const Flows *flows, int vertex)
{
    const ModelVertex *vertices = flows->situation->cluster->vertices;
    VertexSet path = vertices[vertex].upstream[model_subsystem(flows->kind)];
    while (vertex != 0 && !HAS(flows->owners, vertex))
        vertex = vertices[vertex].parent;
    return (path | ONLY(vertex)) & flows->owners;
}

static VertexSet common_supply_path(const Flows *flows, int pick)
{
    VertexSet common = flows->owners;
    for (VertexSet left = oracle_sources(flows->situation, flows->placement, pick); left; left &= left - 1)
        common &= supply_path(flows, __builtin_ctzll(left));
    return common;
}

/* The nearest pick above this one that asks for the flow too, or ABSENT. */
static int budget_of(const Flows *flows, int pick)
{
    do
        pick = flows->placement->picks[pick].parent;
    while (pick != ABSENT && !asked_in(flows, pick));
    return pick;
}

static bool stays_within_budget(const Flows *flows, int budget)
{
    int inside = 0;
    for (int pick = budget + 1; pick < flows->placement->count; pick++)
        if (budget_of(flows, pick) == budget)
            inside += asked_in(flows, pick);
    return inside <= asked_in(flows, budget);
}

/* A budget for several nodes needs no common supplier, as long as each of them has one. */
static bool is_only_a_cap(const Flows *flows, int budget)
{
    bool holds_flow = false;
    for (int pick = budget + 1; pick < flows->placement->count; pick++)
        holds_flow |= budget_of(flows, pick) == budget && asked_in(flows, pick);
    for (VertexSet left = oracle_sources(flows->situation, flows->placement, budget); left; left &= left - 1)
        holds_flow &= supply_path(flows, __builtin_ctzll(left)) != 0;
    return holds_flow;
}

static void debit(VertexSet owners, int amount, int *debits)
{
    for (; owners; owners &= owners - 1)
        debits[__builtin_ctzll(owners)] += amount;
}

static bool draw(const Flows *flows, int pick, int *debits)
{
    VertexSet path = common_supply_path(flows, pick);
    if ((!path && !is_only_a_cap(flows, pick)) || !stays_within_budget(flows, pick))
        return false;
    for (int budget = budget_of(flows, pick); budget != ABSENT; budget = budget_of(flows, budget))
        path &= ~common_supply_path(flows, budget);
    debit(path, asked_in(flows, pick), debits);
    return true;
}

static bool draw_per_node(const Flows *flows, int amount, int *debits)
{
    for (VertexSet nodes = oracle_sources(flows->situation, flows->placement, 0); nodes; nodes &= nodes - 1) {
        VertexSet path = supply_path(flows, __builtin_ctzll(nodes));
        if (!path)
            return false;
        debit(path, amount, debits);
    }
    return true;
}

static bool owners_can_pay(const Flows *flows, const int *debits)
{
    const Situation *situation = flows->situation;
    const ModelCluster *cluster = situation->cluster;
    int left[MODEL_VERTICES] = {0};
    VertexSet pools = cluster->of_kind[flows->kind] & ~model_subtrees(cluster, situation->down);
    for (; pools; pools &= pools - 1) {
        int pool = __builtin_ctzll(pools);
        left[cluster->vertices[pool].parent] += cluster->vertices[pool].size - situation->others.drawn[pool];
    }
    for (int owner = 0; owner < cluster->count; owner++)
        if (debits[owner] > left[owner])
            return false;
    return true;
}

static bool draw_kind(const Situation *situation, const Counts *counts, const Placement *placement, Kind kind,
                      int *debits)
{
    Flows flows = {.situation = situation, .placement = placement, .kind = kind};
    for (VertexSet pools = situation->cluster->of_kind[kind]; pools; pools &= pools - 1)
        flows.owners |= ONLY(situation->cluster->vertices[__builtin_ctzll(pools)].parent);
    for (int i = 0; i < situation->job->count; i++) {
        const ModelRequest *request = &situation->job->requests[i];
        if (!oracle_is_flow(request) || request->kind != kind)
            continue;
        if (!request->per_node)
            flows.asked[request->parent + 1] = (int)counts->of[i];
        else if (!draw_per_node(&flows, (int)counts->of[i], debits))
            return false;
    }
    for (int pick = 0; pick < placement->count; pick++)
        if (asked_in(&flows, pick) && !draw(&flows, pick, debits))
            return false;
    return owners_can_pay(&flows, debits);
}

bool oracle_draw_flows(const Situation *situation, const Counts *counts, const Placement *placement,
                       Debits *debits)
{
    return draw_kind(situation, counts, placement, POWER, debits->of[GRID]) &&
           draw_kind(situation, counts, placement, BANDWIDTH, debits->of[IO]);
}
