/* Walks the edges outside containment, and draws flows from the pools on a supply path. */
#include "runtime/links/links.h"

static uint64_t new_stamp(Linker *linker)
{
    return ++linker->search->workspace->stamp;
}

static Vertices open_list(Linker *linker)
{
    return (Vertices){jslm_scratch(linker->search, 0, 1), 0, new_stamp(linker)};
}

/* The stack stays aligned for whatever is pushed next, so it grows by two items at a time. */
static void visit(Linker *linker, Vertices *list, uint32_t vertex)
{
    if (linker->notes[vertex].seen == list->stamp ||
        (list->count % 2 == 0 && !jslm_scratch(linker->search, 2, sizeof vertex)))
        return;
    linker->notes[vertex].seen = list->stamp;
    list->items[list->count++] = vertex;
}

static void follow_edges(Linker *linker, Vertices *list, const Neighbours *neighbours, uint32_t subsystem)
{
    for (uint32_t i = 0; i < list->count; i++) {
        for (Range range = neighbours_of(neighbours, list->items[i]); range.first < range.end;
             range.first++) {
            Neighbour next = neighbours->items[range.first];
            if (next.subsystem != subsystem)
                continue;
            linker->notes[next.vertex].supplies = list->stamp;
            visit(linker, list, next.vertex);
        }
    }
}

Vertices jslm_upstream(Linker *linker, uint32_t subsystem, uint32_t vertex)
{
    const jslm_cluster *cluster = linker->search->cluster;
    Vertices list = open_list(linker);
    for (; vertex != ROOT; vertex = cluster->vertices[vertex].parent)
        visit(linker, &list, vertex);
    follow_edges(linker, &list, &cluster->suppliers, subsystem);
    return list;
}

static Range cover(const jslm_cluster *cluster, Range reach, uint32_t vertex)
{
    return is_foreign_vertex(cluster, vertex)
               ? reach
               : (Range){(uint32_t)smaller(reach.first, vertex),
                         (uint32_t)larger(reach.end, cluster->vertices[vertex].end)};
}

/* Most of what is reached supplies nothing in turn, and needs no note. */
static Range walk_down(Linker *linker, uint32_t subsystem, uint32_t vertex)
{
    const jslm_cluster *cluster = linker->search->cluster;
    size_t used = linker->search->scratch_used;
    Range reach = cover(cluster, (Range){cluster->vertices[ROOT].end, 0}, vertex);
    Vertices list = open_list(linker);
    visit(linker, &list, vertex);
    for (uint32_t i = 0; i < list.count; i++) {
        for (Range range = neighbours_of(&cluster->supplied, list.items[i]); range.first < range.end;
             range.first++) {
            Neighbour next = cluster->supplied.items[range.first];
            if (next.subsystem != subsystem)
                continue;
            reach = cover(cluster, reach, next.vertex);
            if (supplies_anything(cluster, next.vertex))
                visit(linker, &list, next.vertex);
        }
    }
    linker->search->scratch_used = used;
    return reach;
}

Range jslm_reach(Linker *linker, uint32_t subsystem, uint32_t vertex, bool with_suppliers)
{
    const jslm_cluster *cluster = linker->search->cluster;
    Note *note = &linker->notes[vertex];
    if (!note->reach_in || note->reach_in != subsystem) {
        note->reach = walk_down(linker, subsystem, vertex);
        note->reach_in = linker->search->stopped ? 0 : subsystem;
    }
    Range reach = note->reach;
    for (Range range = neighbours_of(&cluster->suppliers, vertex); with_suppliers && range.first < range.end;
         range.first++)
        if (cluster->suppliers.items[range.first].subsystem == subsystem)
            reach = cover(cluster, reach, cluster->suppliers.items[range.first].vertex);
    return reach;
}

uint32_t jslm_first_supplier(const jslm_cluster *cluster, uint32_t subsystem, uint32_t vertex)
{
    for (Range range = neighbours_of(&cluster->suppliers, vertex); range.first < range.end; range.first++)
        if (cluster->suppliers.items[range.first].subsystem == subsystem)
            return cluster->suppliers.items[range.first].vertex;
    return JSLM_NONE;
}

bool jslm_owns(const Linker *linker, uint32_t flow, uint32_t vertex)
{
    const jslm_cluster *cluster = linker->search->cluster;
    for (Range range = neighbours_of(&cluster->pools, vertex); range.first < range.end; range.first++)
        if (shape_of(cluster, cluster->pools.items[range.first].vertex)->type == linker->requests[flow].type)
            return true;
    return false;
}

uint32_t jslm_nearest_owner(const Linker *linker, uint32_t flow, uint32_t vertex)
{
    while (vertex != JSLM_NONE && !jslm_owns(linker, flow, vertex))
        vertex = linker->search->cluster->vertices[vertex].parent;
    return vertex;
}

static Vertices walk_supply_path(Linker *linker, uint32_t flow, uint32_t vertex)
{
    Vertices list = jslm_upstream(linker, linker->links[flow].subsystem, vertex);
    uint32_t nearest = jslm_nearest_owner(linker, flow, vertex);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        uint32_t item = list.items[i];
        if (item == nearest || (linker->notes[item].supplies == list.stamp && jslm_owns(linker, flow, item)))
            list.items[kept++] = item;
        else
            linker->notes[item].seen = 0;
    }
    list.count = kept;
    return list;
}

/* The owners that a flow asked at a vertex is drawn from. They alone are `seen` with the list's stamp. */
static Vertices supply_path(Linker *linker, uint32_t flow, uint32_t vertex)
{
    Note *note = &linker->notes[vertex];
    uint32_t key = linker->requests[flow].type + 1;
    if (note->path_of == key) {
        Vertices list = open_list(linker);
        for (uint32_t i = 0; i < note->path_length; i++)
            visit(linker, &list, note->path[i]);
        return list;
    }
    Vertices list = walk_supply_path(linker, flow, vertex);
    if (list.count <= SHORT_PATH && !linker->search->stopped) {
        memcpy(note->path, list.items, list.count * sizeof *list.items);
        note->path_length = list.count;
        note->path_of = key;
    }
    return list;
}

static uint64_t pool_left(const Linker *linker, uint32_t flow, uint32_t pool)
{
    const Search *search = linker->search;
    const Request *request = &linker->requests[flow];
    uint32_t position = search->cluster->vertices[pool].position;
    if (shape_of(search->cluster, pool)->type != request->type || request->flaw ||
        !bitset_has(&search->available->open, position) ||
        !passes_tests_at(search->cluster, request, position))
        return 0;
    return jslm_units_at(search, flow, pool, UINT64_MAX);
}

uint64_t jslm_flow_left(const Linker *linker, uint32_t flow, uint32_t owner, uint64_t limit)
{
    const Neighbours *pools = &linker->search->cluster->pools;
    uint64_t left = 0;
    for (Range range = neighbours_of(pools, owner); range.first < range.end && left < limit; range.first++)
        left += pool_left(linker, flow, pools->items[range.first].vertex);
    return smaller(left, limit);
}

static bool debit(Linker *linker, uint32_t flow, uint32_t owner, uint64_t amount)
{
    Search *search = linker->search;
    const Neighbours *pools = &search->cluster->pools;
    for (Range range = neighbours_of(pools, owner); range.first < range.end && amount > 0; range.first++) {
        uint32_t pool = pools->items[range.first].vertex;
        uint64_t part = smaller(amount, pool_left(linker, flow, pool));
        if (part == 0)
            continue;
        uint64_t *drawn = &search->workspace->drawn[search->cluster->vertices[pool].position];
        jslm_change(search, drawn, *drawn + part);
        jslm_pick(search, (Demand){flow, 0, part}, pool);
        amount -= part;
    }
    return amount == 0;
}

uint64_t jslm_own_flow(const Linker *linker, uint32_t request, uint32_t type)
{
    uint64_t amount = 0;
    EACH_WANTED (child, linker, request)
        if (linker->links[child].flow && linker->requests[child].type == type)
            amount = plus(amount, linker->wanted[child]);
    return amount;
}

uint64_t jslm_inner_flow(const Linker *linker, uint32_t request, uint32_t type)
{
    uint64_t amount = 0;
    EACH_WANTED (child, linker, request) {
        uint64_t own = jslm_own_flow(linker, child, type);
        amount = plus(amount, times(linker->wanted[child], own ? own : jslm_inner_flow(linker, child, type)));
    }
    return amount;
}

uint64_t jslm_mark_budgeted(Linker *linker, uint32_t flow, uint32_t request)
{
    uint64_t stamp = new_stamp(linker);
    size_t used = linker->search->scratch_used;
    while ((request = linker->requests[request].parent) != JSLM_NONE) {
        if (!jslm_own_flow(linker, request, linker->requests[flow].type) || jslm_is_group(linker, request))
            continue;
        /* Where a budget is only being counted, what is inside it stands in for it. */
        if (!linker->progress[request].open)
            continue;
        Vertices path = supply_path(linker, flow, (uint32_t)linker->progress[request].vertex);
        for (uint32_t i = 0; i < path.count; i++)
            linker->notes[path.items[i]].budgeted = stamp;
    }
    linker->search->scratch_used = used;
    return stamp;
}

/* How many times a flow fits in all the owners on a path. */
static uint64_t path_capacity(Linker *linker, uint32_t flow, Vertices path, uint64_t budgeted, uint64_t limit)
{
    uint64_t each = linker->wanted[flow];
    for (uint32_t i = 0; i < path.count && limit > 0; i++) {
        if (linker->notes[path.items[i]].budgeted == budgeted)
            continue;
        limit = jslm_flow_left(linker, flow, path.items[i], times(limit, each)) / each;
        linker->tightest = limit ? linker->tightest : path.items[i];
    }
    return path.count ? limit : 0;
}

uint64_t jslm_flow_capacity(Linker *linker, uint32_t flow, uint32_t vertex, uint64_t limit)
{
    uint32_t parent = linker->requests[flow].parent;
    size_t used = linker->search->scratch_used;
    uint64_t budgeted = jslm_mark_budgeted(linker, flow, parent);
    Vertices path = supply_path(linker, flow, vertex);
    if (!jslm_is_group(linker, parent))
        limit = path_capacity(linker, flow, path, budgeted, limit);
    else if (linker->progress[parent].open && linker->progress[flow].hub != JSLM_NONE
                 ? linker->notes[linker->progress[flow].hub].seen != path.stamp
                 : path.count == 0)
        limit = 0;
    linker->search->scratch_used = used;
    return limit;
}

bool jslm_draw_flow(Linker *linker, uint32_t flow, uint32_t vertex, uint64_t amount)
{
    size_t used = linker->search->scratch_used;
    uint64_t budgeted = jslm_mark_budgeted(linker, flow, linker->requests[flow].parent);
    Vertices path = supply_path(linker, flow, vertex);
    bool drawn = path.count > 0;
    for (uint32_t i = 0; i < path.count && drawn; i++)
        drawn =
            linker->notes[path.items[i]].budgeted == budgeted || debit(linker, flow, path.items[i], amount);
    linker->search->scratch_used = used;
    return drawn;
}

/* What is upstream of a common supplier is common too, so only those with no owner upstream need be tried. */
static bool is_source(Linker *linker, uint32_t flow, uint32_t owner)
{
    const jslm_cluster *cluster = linker->search->cluster;
    uint32_t subsystem = linker->links[flow].subsystem;
    uint32_t supplier = jslm_first_supplier(cluster, subsystem, owner);
    if (supplier != JSLM_NONE && !supplies_anything(cluster, owner) && jslm_owns(linker, flow, supplier))
        return false; /* as most are, and this needs no walk */
    size_t used = linker->search->scratch_used;
    Vertices list = open_list(linker);
    visit(linker, &list, owner);
    follow_edges(linker, &list, &cluster->suppliers, subsystem);
    uint32_t next = 1;
    while (next < list.count && !jslm_owns(linker, flow, list.items[next]))
        next++;
    linker->search->scratch_used = used;
    return next >= list.count || linker->notes[owner].supplies == list.stamp; /* a cycle has no top */
}

static uint32_t owner_at(const jslm_cluster *cluster, uint32_t position)
{
    return owner_of(cluster, cluster->vertex_at[position]);
}

/* The first source with a pool of a flow from `*position` on, which moves past its pools; or JSLM_NONE. */
static uint32_t next_source(Linker *linker, uint32_t flow, uint32_t *position)
{
    const jslm_cluster *cluster = linker->search->cluster;
    const Type *type = &cluster->types[linker->requests[flow].type];
    uint32_t at = (uint32_t)larger(*position, type->first);
    if (at >= type->end)
        return JSLM_NONE;
    uint32_t *known = &linker->notes[cluster->vertex_at[at]].next_source; /* its position, plus 1 */
    if (*known)
        at = *known - 1;
    while (!*known && at < type->end &&
           (owner_at(cluster, at) == JSLM_NONE || !is_source(linker, flow, owner_at(cluster, at))))
        at++;
    if (!linker->search->stopped)
        *known = at + 1;
    uint32_t owner = at < type->end ? owner_at(cluster, at) : JSLM_NONE;
    while (at < type->end && owner_at(cluster, at) == owner)
        at++;
    *position = at;
    return owner;
}

uint32_t jslm_next_hub(Linker *linker, uint32_t flow, uint32_t *position)
{
    uint64_t budgeted = jslm_mark_budgeted(linker, flow, linker->requests[flow].parent);
    uint32_t owner = JSLM_NONE;
    do
        owner = next_source(linker, flow, position);
    while (owner != JSLM_NONE && !path_capacity(linker, flow, (Vertices){&owner, 1, 0}, budgeted, 1));
    return owner;
}

bool jslm_may_lack_hub(Linker *linker, uint32_t flow)
{
    const Request *request = &linker->requests[flow];
    if (jslm_inner_flow(linker, request->parent, request->type) == 0)
        return false;
    uint32_t position = 0;
    uint32_t first = next_source(linker, flow, &position), other = first;
    while (other == first && other != JSLM_NONE)
        other = next_source(linker, flow, &position);
    return other != JSLM_NONE;
}

static void keep_common(Linker *linker, uint32_t flow, Vertices *common, uint32_t host)
{
    size_t used = linker->search->scratch_used;
    uint64_t stamp = supply_path(linker, flow, host).stamp;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < common->count; i++)
        if (linker->notes[common->items[i]].seen == stamp)
            common->items[kept++] = common->items[i];
    common->count = kept;
    linker->search->scratch_used = used;
}

static Vertices common_suppliers(Linker *linker, uint32_t flow, uint32_t group)
{
    const Search *search = linker->search;
    Vertices common = {0};
    for (uint64_t i = linker->progress[group].first_pick; i < pick_count(search); i++) {
        const Pick *landing = pick_at(search, i);
        if (landing->request != search->binding->per_node || landing->first != group)
            continue;
        if (common.items)
            keep_common(linker, flow, &common, landing->vertex);
        else
            common = supply_path(linker, flow, landing->vertex);
    }
    return common;
}

static bool all_supplied(Linker *linker, uint32_t flow, uint32_t group)
{
    Search *search = linker->search;
    size_t used = search->scratch_used;
    bool supplied = true;
    for (uint64_t i = linker->progress[group].first_pick; i < pick_count(search) && supplied; i++) {
        const Pick *landing = pick_at(search, i);
        if (landing->request == search->binding->per_node && landing->first == group)
            supplied = supply_path(linker, flow, landing->vertex).count > 0;
        search->scratch_used = used;
    }
    return supplied;
}

/* How much of a flow has been drawn from an owner since a group was opened. */
static uint64_t drawn_inside(Linker *linker, uint32_t flow, uint32_t group, uint32_t owner)
{
    const Search *search = linker->search;
    uint64_t amount = 0;
    for (uint64_t i = linker->progress[group].first_pick; i < pick_count(search); i++) {
        const Pick *pick = pick_at(search, i);
        if (linker->links[pick->request].flow &&
            linker->requests[pick->request].type == linker->requests[flow].type &&
            owner_of(search->cluster, pick->vertex) == owner)
            amount += pick->count;
    }
    return amount;
}

/* What is inside was drawn before the common suppliers were known, so they are only topped up. */
bool jslm_draw_group_flow(Linker *linker, uint32_t flow)
{
    uint32_t group = linker->requests[flow].parent;
    uint64_t budget = jslm_own_flow(linker, group, linker->requests[flow].type);
    size_t used = linker->search->scratch_used;
    uint64_t budgeted = jslm_mark_budgeted(linker, flow, group);
    Vertices common = common_suppliers(linker, flow, group);
    bool drawn =
        common.count > 0 || (linker->progress[flow].hub == JSLM_NONE && all_supplied(linker, flow, group));
    for (uint32_t i = 0; i < common.count && drawn; i++) {
        uint32_t owner = common.items[i];
        if (linker->notes[owner].budgeted != budgeted)
            drawn = debit(linker, flow, owner,
                          budget - smaller(budget, drawn_inside(linker, flow, group, owner)));
    }
    linker->search->scratch_used = used;
    return drawn;
}
