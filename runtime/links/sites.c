/* The vertices that a request could use when links count: its sites, or for an edge its targets. */
#include "runtime/links/links.h"

/* Once the search has backtracked, looking at this many sites costs a step. */
enum { VISITS_PER_STEP = 32 };

static bool is_slot(const Linker *linker, uint32_t request)
{
    return linker->requests[request].kind == JSLM_SLOT || linker->requests[request].kind == JSLM_CHOICE;
}

/* Whether a slot has nothing in the relaxed plan, and so no anchor. */
static bool is_hollow(const Linker *linker, uint32_t slot)
{
    return first_child(linker->search, slot) == JSLM_NONE;
}

static bool holds_a_resource(const Linker *linker, uint32_t slot)
{
    EACH_WANTED (child, linker, slot)
        if (is_slot(linker, child) ? holds_a_resource(linker, child)
                                   : !is_tie(linker->search->binding, child))
            return true;
    return false;
}

bool jslm_is_group(const Linker *linker, uint32_t request)
{
    if (request >= linker->search->binding->job)
        return request == linker->search->binding->job;
    if (!is_slot(linker, request))
        return false;
    return is_hollow(linker, request) ? holds_a_resource(linker, request)
                                      : anchoring_of(linker->search, request) != ANCHOR_HOST;
}

static bool goes_down_from(const Linker *linker, uint32_t request, uint32_t scope)
{
    return scope != ANYWHERE && scope != ROOT &&
           linker->links[request].supplier == shape_of(linker->search->cluster, scope)->type;
}

bool jslm_stays_at(const Linker *linker, uint32_t request, uint32_t scope)
{
    if (!is_slot(linker, request))
        return false;
    if (is_hollow(linker, request))
        return true;
    if (goes_down_from(linker, request, scope))
        return anchoring_of(linker->search, request) != ANCHOR_HOST;
    return is_anchored_at(linker->search, request, scope == ANYWHERE ? ROOT : scope);
}

bool jslm_ties_hosts(const Linker *linker, uint32_t tie, uint32_t request)
{
    uint32_t group = linker->requests[tie].parent;
    if (linker->links[request].in_edge || linker->requests[request].kind == JSLM_EDGE)
        return false;
    if (group == linker->search->binding->per_node)
        return true;
    while (request != JSLM_NONE && request != group)
        request = linker->requests[request].parent;
    return request == group && jslm_is_group(linker, group);
}

uint32_t jslm_landing_host(const Linker *linker, uint32_t request, uint32_t scope, uint32_t site)
{
    const jslm_cluster *cluster = linker->search->cluster;
    if (!linker->by_host || linker->links[request].in_edge || linker->requests[request].kind == JSLM_EDGE ||
        (scope != ANYWHERE && cluster->vertices[scope].host == cluster->vertices[site].host))
        return JSLM_NONE;
    return host_around(cluster, site);
}

bool jslm_has_landed(const Linker *linker, uint32_t group, uint32_t host)
{
    const Search *search = linker->search;
    if (group == search->binding->per_node)
        return has_bit(search->workspace->entered, search->cluster->vertices[host].host);
    const Progress *progress = &linker->progress[group];
    for (uint64_t next = linker->notes[host].landing; progress->open && next > progress->first_pick;
         next = pick_at(search, next - 1)->count)
        if (pick_at(search, next - 1)->first == group)
            return true;
    return false;
}

/* How many units of an edge's target each unit of their common parent has; UINT64_MAX if that varies. */
static uint64_t targets_wanted(const Linker *linker, uint32_t edge)
{
    const Link *link = &linker->links[edge];
    uint64_t count = 1;
    for (uint32_t above = link->target; above != link->common; above = linker->requests[above].parent) {
        if (above == linker->search->binding->per_node || linker->links[above].in_edge)
            return UINT64_MAX;
        count = times(count, linker->wanted[above]);
    }
    return count;
}

bool jslm_label_is_placed(const Linker *linker, uint32_t edge)
{
    const Link *link = &linker->links[edge];
    if (link->target == JSLM_NONE || !linker->progress[link->common].open)
        return false;
    uint64_t due = times(linker->progress[link->common].unit + 1, targets_wanted(linker, edge));
    return linker->progress[link->target].placed >= due;
}

bool jslm_label_means(const Linker *linker, uint32_t edge, uint32_t vertex)
{
    const Link *link = &linker->links[edge];
    return linker->notes[vertex].granted_to == link->target + 1 &&
           linker->notes[vertex].granted_at >= linker->progress[link->common].first_pick;
}

/* Whether a vertex is of an edge's type and free enough. The job's own picks do not stand in its way. */
static bool may_be_target(const Linker *linker, uint32_t edge, uint32_t vertex)
{
    const Search *search = linker->search;
    const Request *request = &linker->requests[edge];
    uint32_t position = search->cluster->vertices[vertex].position;
    return shape_of(search->cluster, vertex)->type == request->type &&
           bitset_has(request->exclusive ? &search->available->idle : &search->available->open, position) &&
           passes_tests_at(search->cluster, request, position) &&
           (!jslm_label_is_placed(linker, edge) || jslm_label_means(linker, edge, vertex));
}

/* What a `via` from this vertex may lead to is stamped as `supplies`, and listed. */
static Vertices linked_to(Linker *linker, uint32_t subsystem, uint32_t vertex, Range *supplied)
{
    const Neighbours *neighbours = &linker->search->cluster->supplied;
    Vertices upstream = jslm_upstream(linker, subsystem, vertex);
    *supplied = neighbours_of(neighbours, vertex);
    for (uint32_t i = supplied->first; i < supplied->end; i++)
        if (neighbours->items[i].subsystem == subsystem)
            linker->notes[neighbours->items[i].vertex].supplies = upstream.stamp;
    return upstream;
}

/* Asks the subsystem's own function of every vertex of the type; with no vertex to leave from, any will do.
 */
static uint32_t next_of_all_targets(Linker *linker, uint32_t edge, uint32_t vertex, uint32_t from,
                                    uint64_t stamp)
{
    const jslm_cluster *cluster = linker->search->cluster;
    const Type *type = &cluster->types[linker->requests[edge].type];
    const Link *link = &linker->links[edge];
    for (uint32_t position = jslm_position_from(cluster, linker->requests[edge].type, from);
         position < type->end; position++) {
        uint32_t target = cluster->vertex_at[position];
        if (may_be_target(linker, edge, target) &&
            (vertex == ANYWHERE || link->match(link->context, cluster, vertex - 1, target - 1,
                                               linker->notes[target].supplies == stamp)))
            return target;
    }
    return JSLM_NONE;
}

static uint32_t next_target(Linker *linker, uint32_t edge, uint32_t vertex, uint32_t from)
{
    Search *search = linker->search;
    if (linker->requests[edge].type == JSLM_NONE || vertex == ROOT)
        return JSLM_NONE;
    if (vertex == ANYWHERE)
        return next_of_all_targets(linker, edge, vertex, from, 0);
    size_t used = search->scratch_used;
    Range supplied;
    Vertices upstream = linked_to(linker, linker->links[edge].subsystem, vertex, &supplied);
    search->scratch_used = used;
    if (linker->links[edge].match)
        return next_of_all_targets(linker, edge, vertex, from, upstream.stamp);
    uint32_t first = JSLM_NONE;
    for (uint32_t i = 0; i < upstream.count + supplied.end - supplied.first; i++) {
        uint32_t target = i < upstream.count
                              ? upstream.items[i]
                              : search->cluster->supplied.items[supplied.first + i - upstream.count].vertex;
        if (target >= from && target < first && linker->notes[target].supplies == upstream.stamp &&
            may_be_target(linker, edge, target))
            first = target;
    }
    return first;
}

static void narrow(Linker *linker, Sites *sites, uint32_t request, uint64_t supplier)
{
    Range reach = jslm_reach(linker, linker->links[request].subsystem, (uint32_t)supplier,
                             linker->requests[request].kind == JSLM_EDGE);
    const jslm_cluster *cluster = linker->search->cluster;
    /* A site may hold what is reached. */
    if (reach.first < reach.end && in_host(linker->search, reach.first))
        reach.first = host_around(cluster, reach.first);
    sites->first = (uint32_t)larger(sites->first, reach.first);
    sites->end = (uint32_t)smaller(sites->end, reach.end);
}

/* Whether a tie leaves from a vertex at or inside each site of a request. */
static bool leaves_from_inside(const Linker *linker, uint32_t tie, uint32_t request)
{
    uint32_t above = linker->requests[tie].parent;
    if (jslm_is_group(linker, above))
        return false;
    while (above != request && above < linker->search->binding->job && !linker->links[above].apart &&
           linker->links[above].supplier == JSLM_NONE)
        above = linker->requests[above].parent;
    return above == request;
}

/* If a tie must lead to one known vertex, only what that reaches can be a site. */
static void narrow_by_tie(Linker *linker, Sites *sites, uint32_t request, uint32_t tie)
{
    const Link *link = &linker->links[tie];
    const Request *asked = &linker->requests[request];
    uint32_t parent = linker->requests[tie].parent;
    bool on_hosts = is_slot(linker, request) ? !jslm_is_group(linker, request)
                                             : asked->type != JSLM_NONE &&
                                                   !linker->search->cluster->types[asked->type].outside_hosts;
    if (!on_hosts || link->match ||
        (parent != request && !jslm_ties_hosts(linker, tie, request) &&
         !leaves_from_inside(linker, tie, request)))
        return;
    if (link->flow && jslm_is_group(linker, parent) && linker->progress[parent].open) {
        if (linker->progress[tie].hub != JSLM_NONE)
            narrow(linker, sites, tie, linker->progress[tie].hub);
    } else if (jslm_label_is_placed(linker, tie) && targets_wanted(linker, tie) == 1)
        narrow(linker, sites, tie, linker->progress[link->target].vertex);
}

Sites jslm_open_sites(Linker *linker, uint32_t request, uint32_t scope)
{
    const jslm_cluster *cluster = linker->search->cluster;
    Sites sites = {1, cluster->vertices[ROOT].end, NULL};
    if (linker->requests[request].kind == JSLM_EDGE)
        return sites;
    if (goes_down_from(linker, request, scope))
        narrow(linker, &sites, request, scope);
    else if (scope != ANYWHERE)
        sites = (Sites){scope + 1, cluster->vertices[scope].end, NULL};
    for (uint32_t i = 0; i < linker->tie_count && (scope == ANYWHERE || !in_host(linker->search, scope)); i++)
        narrow_by_tie(linker, &sites, request, linker->ties[i]);
    return sites;
}

static bool is_downstream(Linker *linker, uint32_t request, uint32_t scope, uint32_t site)
{
    size_t used = linker->search->scratch_used;
    uint64_t stamp = jslm_upstream(linker, linker->links[request].subsystem, site).stamp;
    linker->search->scratch_used = used;
    return site != scope && linker->notes[scope].seen == stamp;
}

static uint32_t next_foreign(const Linker *linker, uint32_t request, uint32_t from)
{
    const Search *search = linker->search;
    const jslm_cluster *cluster = search->cluster;
    const Request *asked = &linker->requests[request];
    if (asked->type == JSLM_NONE || asked->flaw || !cluster->types[asked->type].foreign)
        return JSLM_NONE;
    from = (uint32_t)larger(from, cluster->vertices[ROOT].end);
    return jslm_next_candidate(
        search, request,
        (Range){jslm_position_from(cluster, asked->type, from), cluster->types[asked->type].end});
}

static uint32_t next_site(Linker *linker, uint32_t request, uint32_t scope, Sites sites)
{
    const Search *search = linker->search;
    bool down = goes_down_from(linker, request, scope);
    uint32_t within = down || scope == ANYWHERE ? ROOT : scope;
    for (;;) {
        uint32_t site =
            sites.first < sites.end ? jslm_next_site(search, request, within, sites.first) : JSLM_NONE;
        if (site >= sites.end)
            site = within == ROOT ? next_foreign(linker, request, sites.first) : JSLM_NONE;
        if (site == JSLM_NONE ||
            (site >= sites.first && (!down || is_downstream(linker, request, scope, site))))
            return site;
        sites.first = site < sites.first ? search->cluster->vertices[site].end : site + 1;
    }
}

uint32_t jslm_first_site(Linker *linker, uint32_t request, uint32_t scope, Sites *sites)
{
    if (linker->search->stopped ||
        (linker->backtracked && ++linker->visits % VISITS_PER_STEP == 0 && !spend_step(linker->search)))
        return JSLM_NONE;
    if (sites->order)
        return sites->first < sites->end ? sites->order[sites->first].site : JSLM_NONE;
    uint32_t site = linker->requests[request].kind == JSLM_EDGE
                        ? next_target(linker, request, scope, sites->first)
                        : next_site(linker, request, scope, *sites);
    sites->first = site;
    return site;
}

Sites jslm_sites_after(const Linker *linker, uint32_t request, Sites sites, uint32_t site)
{
    const jslm_cluster *cluster = linker->search->cluster;
    const Request *asked = &linker->requests[request];
    bool may_lie_within = asked->kind == JSLM_EDGE || asked->nests || is_foreign_vertex(cluster, site);
    if (sites.order || (may_lie_within && !is_slot(linker, request)))
        sites.first++;
    else
        sites.first = cluster->vertices[site].end;
    return sites;
}

static bool has_edges(const jslm_cluster *cluster, const Neighbours *neighbours, uint32_t first,
                      uint32_t vertex)
{
    return neighbours->starts &&
           neighbours->starts[first] < neighbours->starts[cluster->vertices[vertex].end];
}

/* Whether nothing but its shape, its suppliers and its flow pools tells a vertex from another. */
static bool is_blank(const Linker *linker, uint32_t vertex)
{
    const Search *search = linker->search;
    const jslm_cluster *cluster = search->cluster;
    uint32_t type = shape_of(cluster, vertex)->type;
    uint32_t position = cluster->vertices[vertex].position;
    bool unused =
        bitset_has(&search->available->idle, position) && !has_bit(search->workspace->touched, position);
    return (unused || is_pool(cluster, vertex)) && (!search->hosts || in_host(search, vertex)) &&
           !(linker->tested & (type_bit(type) | cluster->types[type].holds)) &&
           !has_edges(cluster, &cluster->supplied, vertex, vertex) &&
           !has_edges(cluster, &cluster->suppliers, vertex + 1, vertex) &&
           !has_edges(cluster, &cluster->pools, vertex + 1, vertex);
}

static uint64_t drawn_from(const Search *search, uint32_t pool)
{
    uint32_t position = search->cluster->vertices[pool].position;
    return bitset_has(&search->available->open, position)
               ? search->available->drawn[position] + search->workspace->drawn[position]
               : UINT64_MAX;
}

static bool have_like_neighbours(const Search *search, const Neighbours *neighbours, uint32_t a, uint32_t b,
                                 bool however_used)
{
    Range left = neighbours_of(neighbours, a);
    Range right = neighbours_of(neighbours, b);
    for (; left.first < left.end && right.first < right.end; left.first++, right.first++) {
        Neighbour one = neighbours->items[left.first];
        Neighbour other = neighbours->items[right.first];
        bool alike =
            neighbours == &search->cluster->pools
                ? shape_of(search->cluster, one.vertex) == shape_of(search->cluster, other.vertex) &&
                      (however_used || drawn_from(search, one.vertex) == drawn_from(search, other.vertex))
                : one.vertex == other.vertex;
        if (!alike || one.subsystem != other.subsystem)
            return false;
    }
    return left.first == left.end && right.first == right.end;
}

static bool are_fed_alike(const Search *search, uint32_t a, uint32_t b, bool however_used)
{
    const jslm_cluster *cluster = search->cluster;
    return cluster->vertices[a].parent == cluster->vertices[b].parent &&
           shape_of(cluster, a) == shape_of(cluster, b) &&
           have_like_neighbours(search, &cluster->suppliers, a, b, however_used) &&
           have_like_neighbours(search, &cluster->pools, a, b, however_used);
}

/* Whether swapping two vertices turns any placement into another. */
static bool are_twins(const Linker *linker, uint32_t a, uint32_t b)
{
    return is_blank(linker, b) && are_fed_alike(linker->search, a, b, false);
}

uint32_t jslm_end_of_like_fed(Linker *linker, uint32_t vertex)
{
    const jslm_cluster *cluster = linker->search->cluster;
    if (linker->notes[vertex].fed_end)
        return linker->notes[vertex].fed_end;
    uint32_t end = vertex;
    while (end < cluster->vertices[ROOT].end && !has_edges(cluster, &cluster->supplied, end, end) &&
           are_fed_alike(linker->search, vertex, end, true) && !linker->notes[end].fed_end)
        end = cluster->vertices[end].end;
    for (uint32_t member = vertex; member < end; member = cluster->vertices[member].end)
        linker->notes[member].fed_end = end;
    return end;
}

Sites jslm_sites_unlike(Linker *linker, uint32_t request, uint32_t scope, Sites sites, uint32_t site)
{
    sites = jslm_sites_after(linker, request, sites, site);
    if (linker->requests[request].kind == JSLM_EDGE || !is_blank(linker, site))
        return sites;
    for (uint32_t next; (next = jslm_first_site(linker, request, scope, &sites)) != JSLM_NONE &&
                        are_twins(linker, site, next);)
        sites = jslm_sites_after(linker, request, sites, next);
    return sites;
}

static int by_cost(const void *left, const void *right)
{
    const Ranked *a = left;
    const Ranked *b = right;
    return a->vertex == b->vertex ? (a->site > b->site) - (a->site < b->site) : goes_before(*a, *b) ? -1 : 1;
}

Sites jslm_order_sites(Linker *linker, uint32_t request, uint32_t scope, Sites sites)
{
    Search *search = linker->search;
    if (!search->policy || linker->requests[request].kind == JSLM_EDGE || linker->requests[request].nests ||
        !jslm_policy_reorders(search, request, scope))
        return sites;
    Ranked *order = jslm_scratch(search, 0, sizeof *order);
    uint32_t count = 0;
    for (uint32_t site; (site = jslm_first_site(linker, request, scope, &sites)) != JSLM_NONE &&
                        jslm_scratch(search, 1, sizeof *order);
         sites = jslm_sites_after(linker, request, sites, site)) {
        uint32_t vertex =
            in_host(search, site) && !in_host(search, scope) ? host_around(search->cluster, site) : site;
        bool known = count > 0 && order[count - 1].vertex == vertex;
        order[count] =
            (Ranked){known ? order[count - 1].cost : jslm_cost(search, request, vertex), vertex, site};
        count++;
    }
    jslm_sort(order, count, sizeof *order, by_cost);
    return (Sites){0, count, order};
}
