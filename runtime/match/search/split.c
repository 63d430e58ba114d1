/* Sets up a split, and carries out the shares that were chosen. */
#include "runtime/match/search/split.h"

/* Whether a unit of one request could stand in for a unit of the other. */
static bool asks_the_same(const Search *search, uint32_t a, uint32_t b)
{
    const Request *left = &search->requests[a];
    const Request *right = &search->requests[b];
    if (a == b)
        return true;
    if (left->kind != right->kind || left->type != right->type || left->exclusive != right->exclusive ||
        left->anchoring != right->anchoring || left->flaw != right->flaw || left->passes || right->passes ||
        left->kind == JSLM_CHOICE)
        return false;
    for (a = first_child(search, a), b = first_child(search, b); a != JSLM_NONE && b != JSLM_NONE;
         a = next_sibling(search, a), b = next_sibling(search, b))
        if (search->counts[a] != search->counts[b] || !asks_the_same(search, a, b))
            return false;
    return a == b;
}

static bool find_kinds(Split *split, Demand *demands, size_t count)
{
    for (size_t end = 0; end < count; split->kind_starts[++split->kind_count] = end) {
        if (split->kind_count == MAX_KINDS) {
            split->search->stopped = true;
            return false;
        }
        uint32_t request = demands[end].request;
        for (size_t i = end; i < count; i++) {
            Demand demand = demands[i];
            if (!asks_the_same(split->search, request, demand.request))
                continue;
            split->totals[split->kind_count] = plus(split->totals[split->kind_count], demand.count);
            demands[i] = demands[end];
            demands[end++] = demand;
        }
    }
    return true;
}

static bool find_bins(Split *split, uint32_t scope)
{
    Search *search = split->search;
    const jslm_cluster *cluster = search->cluster;
    uint32_t sites[MAX_KINDS] = {0};
    split->bins = jslm_scratch(search, 0, sizeof(Bin));
    for (uint32_t from = scope + 1;;) {
        uint32_t vertex = JSLM_NONE;
        for (size_t kind = 0; kind < split->kind_count; kind++) {
            if (sites[kind] < from)
                sites[kind] = jslm_next_site(search, request_of_kind(split, kind), scope, from);
            vertex = (uint32_t)smaller(vertex, sites[kind]);
        }
        if (vertex == JSLM_NONE)
            return true;
        if (search->per_node && in_host(search, vertex) && !in_host(search, scope))
            vertex = cluster->hosts[cluster->vertices[vertex].host].vertex;
        if (!jslm_scratch(search, 1, sizeof(Bin)))
            return false;
        split->bins[split->bin_count++] = (Bin){.vertex = vertex};
        from = cluster->vertices[vertex].end;
    }
}

/* The bins that come first are filled first. */
static bool order_bins(Split *split)
{
    Search *search = split->search;
    if (!search->policy)
        return true;
    search->workspace->policy_functions->sort(search, request_of_kind(split, 0), &split->bins->vertex,
                                              split->bin_count, sizeof(Bin) / sizeof(uint32_t));
    return !search->stopped;
}

static bool can_pick(const Search *search, uint32_t request, uint32_t vertex)
{
    const jslm_cluster *cluster = search->cluster;
    return search->requests[request].type == shape_of(cluster, vertex)->type &&
           jslm_next_site(search, request, cluster->vertices[vertex].parent, vertex) == vertex;
}

/* Places the demands beneath a vertex, except that one unit of `picker`, if any, takes the vertex itself. */
static bool place_around(Search *search, uint32_t vertex, const Demand *demands, size_t count,
                         const Demand *picker)
{
    Checkpoint before = checkpoint(search);
    size_t used = search->scratch_used;
    Demand *inside = jslm_scratch(search, 0, sizeof *inside);
    size_t inside_count = 0;
    Demand unit = {0};
    for (size_t i = 0; i < count; i++) {
        Demand rest = demands[i];
        if (&demands[i] == picker) {
            unit = split_off(&rest, 1);
            inside_count += jslm_push_children(search, unit);
        }
        inside_count += jslm_push_demand(search, rest);
    }
    Demand per_node;
    if (jslm_enter_host(search, vertex, &per_node))
        inside_count += jslm_push_children(search, per_node);
    bool placed = jslm_solve(search, inside, inside_count, vertex);
    search->scratch_used = used;
    if (!placed)
        jslm_roll_back(search, before);
    else if (picker)
        jslm_pick(search, unit, vertex);
    return placed;
}

static bool place_at_or_beneath(Search *search, uint32_t vertex, Demand *demands, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Request *request = &search->requests[demands[i].request];
        if (!can_pick(search, demands[i].request, vertex))
            continue;
        if (request->pool) {
            uint64_t amount = jslm_units_at(search, demands[i].request, vertex, demands[i].count);
            jslm_pick(search, split_off(&demands[i], amount), vertex);
        } else if ((!request->exclusive || (count == 1 && demands[i].count == 1)) &&
                   place_around(search, vertex, demands, count, &demands[i])) {
            return true;
        }
    }
    return place_around(search, vertex, demands, count, NULL);
}

/* Pushes `wanted` units of a kind, after the first `skipped`. Returns how many demands that made. */
static size_t push_units(const Split *split, size_t kind, uint64_t skipped, uint64_t wanted)
{
    size_t count = 0;
    for (size_t i = split->kind_starts[kind]; i < split->kind_starts[kind + 1] && wanted > 0; i++) {
        Demand demand = split->demands[i];
        skipped -= split_off(&demand, smaller(skipped, demand.count)).count;
        demand.count = smaller(demand.count, wanted);
        wanted -= demand.count;
        count += jslm_push_demand(split->search, demand);
    }
    return count;
}

bool jslm_place_share(const Split *split, uint32_t vertex, const uint64_t *share, const uint64_t *given)
{
    Search *search = split->search;
    size_t used = search->scratch_used;
    Demand *demands = jslm_scratch(search, 0, sizeof *demands);
    size_t count = 0;
    for (size_t kind = 0; kind < split->kind_count; kind++)
        count += push_units(split, kind, given ? given[kind] : 0, share[kind]);
    bool placed = count == 0 || place_at_or_beneath(search, vertex, demands, count);
    search->scratch_used = used;
    return placed && !search->stopped;
}

static bool place_chosen_shares(const Split *split)
{
    uint64_t given[MAX_KINDS] = {0};
    for (size_t i = 0; i < split->bin_count; i++) {
        const Bin *bin = &split->bins[i];
        const uint64_t *share = &bin->menu->shares[bin->chosen * split->kind_count];
        if (!jslm_place_share(split, bin->vertex, share, given))
            return false;
        for (size_t kind = 0; kind < split->kind_count; kind++)
            given[kind] = plus(given[kind], share[kind]);
    }
    return true;
}

bool jslm_split(Search *search, Demand *demands, size_t count, uint32_t scope)
{
    size_t used = search->scratch_used;
    Split split = {.search = search, .demands = demands};
    search->split_depth++;
    bool chosen = find_kinds(&split, demands, count) && find_bins(&split, scope) && order_bins(&split) &&
                  jslm_list_menus(&split) && jslm_choose_shares(&split);
    search->split_depth--;
    bool placed = chosen && place_chosen_shares(&split);
    search->scratch_used = used;
    return placed;
}
