/*
 * Tries every placement. With all counts fixed, a job is a list of goals; meeting the first makes a pick and
 * puts that pick's children in front of the rest. Amounts from pools are only noted, and dealt out
 * afterwards. Links are made once all else is placed, and flows are drawn last.
 */
#include <string.h>

#include "tests/unit/runtime/match/oracle/oracle.h"

enum { MOST_STEPS = 20000, MOST_UNITS = 256 };

typedef struct Goal {
    int request;
    uint64_t left; /* how many more it needs */
    int parent;    /* pick */
    int within;    /* vertex; the source of a link */
    int lowest;    /* vertex; a request takes its vertices in ascending order, as order means nothing */
    const struct Goal *next;
} Goal;

typedef struct {
    const Situation *situation;
    Counts counts;
    Placement placement;
    Goal amounts[MOST_PICKS]; /* the goals that are for pools */
    int amount_count;
    int steps;
} Search;

/* ---- Pools: a bipartite matching of each GiB asked for to one that is free ---------------------------- */

typedef struct {
    int free_count, asked_count;
    int vertex_of_free[MOST_UNITS], taker_of_free[MOST_UNITS];
    VertexSet sources_of_asked[MOST_UNITS];
    bool visited[MOST_UNITS];
} Dealing;

static bool deal(Dealing *dealing, int asked)
{
    for (int unit = 0; unit < dealing->free_count; unit++) {
        if (dealing->visited[unit] || !HAS(dealing->sources_of_asked[asked], dealing->vertex_of_free[unit]))
            continue;
        dealing->visited[unit] = true;
        if (dealing->taker_of_free[unit] == ABSENT || deal(dealing, dealing->taker_of_free[unit])) {
            dealing->taker_of_free[unit] = asked;
            return true;
        }
    }
    return false;
}

static void list_free_units(const Situation *situation, Dealing *dealing)
{
    dealing->free_count = dealing->asked_count = 0;
    for (int number = 0; number < situation->cluster->count; number++) {
        const ModelVertex *vertex = &situation->cluster->vertices[number];
        for (int unit = situation->others.drawn[number]; model_is_pool(vertex->kind) && unit < vertex->size;
             unit++) {
            dealing->vertex_of_free[dealing->free_count] = number;
            dealing->taker_of_free[dealing->free_count++] = ABSENT;
        }
    }
}

static bool pools_suffice(const Search *search)
{
    const Situation *situation = search->situation;
    if (search->amount_count == 0)
        return true;
    Dealing dealing;
    list_free_units(situation, &dealing);
    for (const Goal *goal = search->amounts; goal < search->amounts + search->amount_count; goal++) {
        VertexSet sources =
            oracle_candidates(situation, &search->placement, goal->request, goal->parent, goal->within);
        for (int left = oracle_amount(&situation->job->requests[goal->request], goal->left); left > 0;
             left--) {
            dealing.sources_of_asked[dealing.asked_count] = sources;
            memset(dealing.visited, 0, sizeof dealing.visited);
            if (!deal(&dealing, dealing.asked_count++))
                return false;
        }
    }
    return true;
}

/* ---- Placing fixed counts ----------------------------------------------------------------------------- */

static bool meet(Search *search, const Goal *goal);

static Goal goal_for(const Search *search, int request, int parent, int within, const Goal *next)
{
    if (search->situation->job->requests[request].form == JSLM_CHOICE)
        request = (int)search->counts.of[request];
    return (Goal){request, search->counts.of[request], parent, within, 0, next};
}

/* Meets the goals of the latest pick's children, and then the rest. */
static bool meet_children(Search *search, const Goal *rest)
{
    const ModelJob *job = search->situation->job;
    int number = search->placement.count - 1;
    const Pick *pick = &search->placement.picks[number];
    Goal goals[MODEL_REQUESTS];
    for (int child = job->count - 1; child >= 0; child--) {
        const ModelRequest *request = &job->requests[child];
        if (request->parent == pick->request && !request->per_node && request->form != JSLM_EDGE &&
            !oracle_is_flow(request)) {
            goals[child] = goal_for(search, child, number, pick->vertex, rest);
            rest = &goals[child];
        }
    }
    return meet(search, rest);
}

/* Meets the `per node` requests from number `first` on, of each of `nodes`, and then the rest. */
static bool meet_per_node(Search *search, VertexSet nodes, int first, const Goal *rest)
{
    const ModelJob *job = search->situation->job;
    if (!nodes)
        return meet(search, rest);
    if (first == job->count)
        return meet_per_node(search, nodes & (nodes - 1), 0, rest);
    Goal goal = goal_for(search, first, 0, __builtin_ctzll(nodes), rest);
    bool needs_picks = job->requests[first].per_node && !oracle_is_flow(&job->requests[first]);
    return meet_per_node(search, nodes, first + 1, needs_picks ? &goal : rest);
}

static bool meet_amount(Search *search, const Goal *goal)
{
    search->amounts[search->amount_count++] = *goal;
    bool met = pools_suffice(search) && meet(search, goal->next);
    search->amount_count--;
    return met;
}

/* Whether an earlier candidate is a leaf that nothing tells apart from this one: then it has been tried. */
static bool has_earlier_twin(const Situation *situation, VertexSet candidates, int number)
{
    const ModelVertex *vertex = &situation->cluster->vertices[number];
    for (int other = 0; other < number && vertex->kind >= CORE; other++) {
        const ModelVertex *twin = &situation->cluster->vertices[other];
        if (HAS(candidates, other) && twin->parent == vertex->parent && twin->grade == vertex->grade &&
            HAS(situation->others.used, other) == HAS(situation->others.used, number))
            return true;
    }
    return false;
}

static bool meet_with_pick(Search *search, const Goal *goal)
{
    const Situation *situation = search->situation;
    Placement *placement = &search->placement;
    bool slot = situation->job->requests[goal->request].form == JSLM_SLOT, met = false;
    VertexSet candidates =
        slot ? oracle_slot_homes(situation, &search->counts, goal->request, goal->within)
             : oracle_candidates(situation, placement, goal->request, goal->parent, goal->within);
    candidates &= ~(ONLY(goal->lowest) - 1);
    for (int vertex = 0; vertex < situation->cluster->count && !met; vertex++) {
        if (!HAS(candidates, vertex) || has_earlier_twin(situation, candidates, vertex))
            continue;
        Goal others = *goal;
        others.left--;
        others.lowest = vertex;
        placement->picks[placement->count++] =
            (Pick){.request = goal->request, .parent = goal->parent, .vertex = vertex};
        met = meet_children(search, others.left ? &others : goal->next);
        placement->count--;
    }
    return met;
}

static bool meet_link(Search *search, const Goal *goal)
{
    Placement *placement = &search->placement;
    VertexSet targets =
        oracle_targets(search->situation, placement, goal->request, goal->parent, goal->within);
    bool met = false;
    for (; targets && !met; targets &= targets - 1) {
        placement->picks[placement->count++] = (Pick){.request = goal->request,
                                                      .parent = goal->parent,
                                                      .vertex = __builtin_ctzll(targets),
                                                      .source = goal->within};
        met = meet_children(search, goal->next);
        placement->count--;
    }
    return met;
}

/* Meets every edge in the block of every pick, from each of its sources. */
static bool meet_links(Search *search)
{
    const ModelJob *job = search->situation->job;
    Goal goals[MOST_PICKS], *room = goals;
    const Goal *first = NULL;
    for (int edge = 0; edge < job->count; edge++) {
        for (int pick = 0; job->requests[edge].form == JSLM_EDGE && pick < search->placement.count; pick++) {
            if (search->placement.picks[pick].request != job->requests[edge].parent)
                continue;
            for (VertexSet left = oracle_sources(search->situation, &search->placement, pick); left;
                 left &= left - 1) {
                *room = goal_for(search, edge, pick, __builtin_ctzll(left), first);
                first = room++;
            }
        }
    }
    return meet(search, first);
}

/* The last goals of the job itself; only then are its nodes and labelled vertices known. */
static const Goal each_node = {.request = ABSENT}, each_link = {.request = ABSENT};

static bool meet(Search *search, const Goal *goal)
{
    const Situation *situation = search->situation;
    if (++search->steps > MOST_STEPS)
        return false;
    if (!goal)
        return pools_suffice(search) &&
               oracle_draw_flows(situation, &search->counts, &search->placement, &(Debits){0});
    if (goal == &each_node)
        return meet_per_node(search, oracle_nodes_landed_on(situation, &search->placement, 0), 0, &each_link);
    if (goal == &each_link)
        return meet_links(search);
    if (situation->job->requests[goal->request].form == JSLM_EDGE)
        return meet_link(search, goal);
    if (oracle_draws_from_pool(&situation->job->requests[goal->request]))
        return meet_amount(search, goal);
    return meet_with_pick(search, goal);
}

static bool fits(Search *search)
{
    return meet_children(search, &each_node);
}

/* ---- Choosing the counts ------------------------------------------------------------------------------ */

/* Takes for each choice, from request `first` on, the first alternative with which the minimums fit. */
static bool fit_minimums(Search *search, int first)
{
    const ModelJob *job = search->situation->job;
    if (first == job->count)
        return fits(search);
    if (job->requests[first].form != JSLM_CHOICE) {
        search->counts.of[first] = oracle_least_count(&job->requests[first].count);
        return fit_minimums(search, first + 1);
    }
    for (int alternative = first + 1; alternative < job->count; alternative++) {
        search->counts.of[first] = (uint64_t)alternative;
        if (job->requests[alternative].parent == first && fit_minimums(search, first + 1))
            return true;
    }
    return false;
}

/* How many slots and resources a request stands in; ABSENT if it is in an alternative not taken. */
static int depth_of(const Search *search, int request)
{
    const ModelRequest *requests = search->situation->job->requests;
    int depth = 0;
    for (int parent; (parent = requests[request].parent) != ABSENT; request = parent) {
        if (requests[parent].form != JSLM_CHOICE)
            depth++;
        else if (search->counts.of[parent] != (uint64_t)request)
            return ABSENT;
    }
    return depth;
}

/* A count that does not fit has no larger one that does. */
static void grow(Search *search, int request)
{
    uint64_t *count = &search->counts.of[request], best;
    do {
        best = *count;
        *count = oracle_next_count(&search->situation->job->requests[request].count, best);
    } while (*count && fits(search));
    *count = best;
}

static void grow_outermost_first(Search *search)
{
    int count = search->situation->job->count;
    for (int depth = 0; depth < count; depth++)
        for (int request = 0; request < count; request++)
            if (depth_of(search, request) == depth)
                grow(search, request);
}

jslm_verdict oracle_match(const Situation *situation, Counts *counts)
{
    Situation idle = {.cluster = situation->cluster, .job = situation->job};
    Search search = {.situation = situation, .placement = EMPTY_PLACEMENT};
    jslm_verdict verdict = JSLM_ALLOCATED;
    if (fit_minimums(&search, 0)) {
        grow_outermost_first(&search);
        *counts = search.counts;
    } else {
        search.situation = &idle;
        verdict = fit_minimums(&search, 0) ? JSLM_BUSY : JSLM_NEVER;
    }
    return search.steps > MOST_STEPS ? JSLM_UNDECIDED : verdict;
}
