/*
 * Places a demand on the first sites that fit. Sites are disjoint subtrees, so unless other requests compete
 * for them, using one never spoils another and there is nothing to take back.
 *
 * Slots are never placed one by one: K slots of 4 cores on a host are 4K cores on that host.
 */
#include "runtime/match/search/search.h"

bool jslm_fill(Search *search, Demand parent, uint32_t scope)
{
    if (search->requests[parent.request].tangled ||
        (search->binding->per_node_tangled && !in_host(search, scope))) {
        size_t used = search->scratch_used;
        Demand *demands = jslm_scratch(search, 0, sizeof *demands);
        bool placed = jslm_solve(search, demands, jslm_push_children(search, parent), scope);
        search->scratch_used = used;
        return placed;
    }
    for (uint32_t child = first_child(search, parent.request); child != JSLM_NONE;
         child = next_sibling(search, child))
        if (!jslm_place(search, child_demand(search, parent, child), scope))
            return false;
    return true;
}

/* Where a slot's child should come from: the socket (or a part of one), unless that has none of its type. */
static uint32_t near_socket(const Search *search, uint32_t child, uint32_t socket, uint32_t anchor)
{
    const Request *request = &search->requests[child];
    const jslm_cluster *cluster = search->cluster;
    while (request->kind == JSLM_RESOURCE && socket != anchor &&
           !find_tally(cluster, shape_of(cluster, socket), request->type))
        socket = shape_of(cluster, socket)->type == cluster->socket_type ? anchor
                                                                         : cluster->vertices[socket].parent;
    return socket;
}

static bool fill_on_socket(Search *search, Demand slots, uint32_t socket, uint32_t anchor)
{
    Checkpoint before = checkpoint(search);
    for (uint32_t child = first_child(search, slots.request); child != JSLM_NONE;
         child = next_sibling(search, child)) {
        if (!jslm_place(search, child_demand(search, slots, child),
                        near_socket(search, child, socket, anchor))) {
            jslm_roll_back(search, before);
            return false;
        }
    }
    return true;
}

void jslm_take_from_socket(Search *search, Demand *slots, uint32_t socket, uint32_t anchor)
{
    uint64_t count = slots->count;
    for (uint32_t child = first_child(search, slots->request); child != JSLM_NONE && count > 1;
         child = next_sibling(search, child)) {
        uint64_t each = search->counts[child];
        count = jslm_capacity(search, child, near_socket(search, child, socket, anchor), times(count, each)) /
                each;
    }
    while (count > 0) {
        count = smaller(count, slots->count);
        if (count > 0 &&
            fill_on_socket(search, (Demand){slots->request, slots->first, count}, socket, anchor)) {
            split_off(slots, count);
            if (!search->requests[slots->request].tangled)
                return;
        } else {
            count /= 2;
        }
    }
}

/* Keeps each slot on one socket while there is room, and lets the rest straddle. */
static bool fill_by_sockets(Search *search, Demand slots, uint32_t anchor)
{
    const jslm_cluster *cluster = search->cluster;
    Range sockets = range_beneath(cluster, anchor, cluster->socket_type);
    if (sockets.end - sockets.first < 2)
        return false;
    Checkpoint before = checkpoint(search);
    for (; sockets.first < sockets.end && slots.count > 0; sockets.first++)
        jslm_take_from_socket(search, &slots, cluster->vertex_at[sockets.first], anchor);
    if (slots.count == 0 || jslm_fill(search, slots, anchor))
        return true;
    jslm_roll_back(search, before);
    return false;
}

static bool fill_closely(Search *search, Demand units, uint32_t site)
{
    if (search->policy)
        return search->workspace->policy_functions->fill(search, units, site);
    return search->requests[units.request].prefers_socket && fill_by_sockets(search, units, site);
}

/* Puts all these slots under one anchor, or one unit of a resource on a vertex; or changes nothing. */
static bool place_at(Search *search, Demand units, uint32_t site)
{
    Checkpoint before = checkpoint(search);
    if (fill_closely(search, units, site) || jslm_fill(search, units, site)) {
        jslm_pick(search, units, site);
        return true;
    }
    jslm_roll_back(search, before);
    return false;
}

static uint64_t take_slots(Search *search, Demand slots, uint32_t anchor)
{
    if (slots.count > 1 || search->requests[slots.request].prefers_socket)
        slots.count = jslm_capacity_for_children(search, slots.request, anchor, slots.count);
    if (slots.count == 0 || place_at(search, slots, anchor))
        return slots.count;

    /* Its children compete, so the capacity was too hopeful. */
    Checkpoint before = checkpoint(search);
    uint64_t fitting = 0;
    for (uint64_t failing = slots.count; failing - fitting > 1;) {
        slots.count = fitting + (failing - fitting) / 2;
        *(jslm_fill(search, slots, anchor) ? &fitting : &failing) = slots.count;
        jslm_roll_back(search, before);
    }
    slots.count = fitting;
    return fitting > 0 && place_at(search, slots, anchor) ? fitting : 0;
}

/* Takes as many units as one site gives, and returns how many. */
static uint64_t take_at(Search *search, Demand demand, uint32_t site)
{
    const Request *request = &search->requests[demand.request];
    if (request->kind != JSLM_RESOURCE)
        return take_slots(search, demand, site);
    if (request->first_child != JSLM_NONE)
        return place_at(search, split_off(&demand, 1), site);
    demand.count = jslm_units_at(search, demand.request, site, demand.count);
    jslm_pick(search, demand, site);
    return demand.count;
}

static uint64_t take_beneath(Search *search, Demand demand, uint32_t scope);

uint64_t jslm_take_from_host(Search *search, Demand demand, uint32_t host, uint32_t site)
{
    Checkpoint before = checkpoint(search);
    Demand per_node;
    uint64_t units = 0;
    if (!jslm_enter_host(search, host, &per_node) || jslm_fill(search, per_node, host))
        units = site == host ? take_at(search, demand, site) : take_beneath(search, demand, host);
    if (units == 0)
        jslm_roll_back(search, before);
    return units;
}

/* Where to look on. A host that the job has entered before has given what is asked per node already. */
static uint32_t after_full_host(const Search *search, uint32_t request, uint32_t vertex, bool none_entered)
{
    const jslm_cluster *cluster = search->cluster;
    uint32_t next = cluster->vertices[vertex].host + 1;
    uint32_t roomy = jslm_skip_full_hosts(search, request, next, none_entered);
    return roomy == next        ? cluster->vertices[vertex].end
           : roomy == JSLM_NONE ? roomy
                                : cluster->hosts[roomy].vertex;
}

static uint64_t take_beneath(Search *search, Demand demand, uint32_t scope)
{
    if (search->policy && search->workspace->policy_functions->reorders(search, demand.request, scope))
        return search->workspace->policy_functions->take(search, demand, scope);
    const jslm_cluster *cluster = search->cluster;
    uint64_t wanted = demand.count;
    bool entering = search->per_node && !in_host(search, scope), none_entered = search->hosts_entered == 0;
    for (uint32_t site, from = scope + 1;
         !search->stopped && (site = jslm_next_site(search, demand.request, scope, from)) != JSLM_NONE;) {
        uint32_t host = entering && in_host(search, site)
                            ? cluster->hosts[cluster->vertices[site].host].vertex
                            : JSLM_NONE;
        uint64_t units = host == JSLM_NONE ? take_at(search, demand, site)
                                           : jslm_take_from_host(search, demand, host, site);
        split_off(&demand, units);
        if (demand.count == 0)
            break;
        if (host != JSLM_NONE)
            from = units ? cluster->vertices[host].end
                         : after_full_host(search, demand.request, host, none_entered);
        else if (units > 0)
            from = jslm_after_site(search, demand.request, site, units);
        else
            from = jslm_skip_hopeless(search, demand.request, scope, site);
    }
    return wanted - demand.count;
}

bool jslm_place(Search *search, Demand demand, uint32_t scope)
{
    const Request *request = &search->requests[demand.request];
    if (!search->policy && in_host(search, scope)) {
        if (request->is_simple_leaf)
            return jslm_take_innermost(search, demand, scope);
        if (request->kind == JSLM_RESOURCE && request->first_child != JSLM_NONE && !request->nests &&
            !request->flaw)
            return jslm_take_holders(search, demand, scope);
    }
    if (is_anchored_at(search, demand.request, scope))
        return place_at(search, demand, scope);
    if (demand.count > 1 && !in_host(search, scope) && jslm_is_too_many(search, demand, scope))
        return false;
    return take_beneath(search, demand, scope) == demand.count;
}
