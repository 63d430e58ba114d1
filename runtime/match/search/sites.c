/* Where a request could go, and how often: all of the search's reading of bit sets. */
#include "runtime/match/search/search.h"
#include "runtime/match/state/rooms.h"

/* The positions in one word that a request could pick, the constraint aside. */
static inline uint64_t candidates(const Search *search, const Request *request, uint32_t word)
{
    uint64_t bits = request->exclusive
                        ? search->available->idle.levels[0][word] & ~search->workspace->touched[word]
                        : search->available->open.levels[0][word] & ~search->workspace->taken[word];
    if (request->borrows)
        bits = search->available->open.levels[0][word];
    if (request->passes)
        bits &= request->passes[word - search->cluster->types[request->type].first / WORD_BITS];
    return bits;
}

__attribute__((noinline)) static uint32_t next_candidate(const Search *search, const Request *request,
                                                         Range range)
{
    const Bitset *set = request->exclusive ? &search->available->idle : &search->available->open;
    while (range.first < range.end) {
        uint64_t bits =
            candidates(search, request, range.first / WORD_BITS) & range_mask(range.first, range.end);
        if (bits)
            return range.first / WORD_BITS * WORD_BITS + lowest_bit(bits);
        range.first = next_word_start(range.first);
        if (range.first < range.end)
            range.first = jslm_bitset_next(set, range.first);
    }
    return JSLM_NONE;
}

/* Likewise, where the very first position will mostly do. */
__attribute__((noinline)) static uint32_t near_candidate(const Search *search, const Request *request,
                                                         Range range)
{
    if (range.first < range.end && candidates(search, request, range.first / WORD_BITS) & bit_of(range.first))
        return range.first;
    return next_candidate(search, request, range);
}

uint32_t jslm_next_candidate(const Search *search, uint32_t request, Range range)
{
    uint32_t position = next_candidate(search, &search->requests[request], range);
    return position == JSLM_NONE ? JSLM_NONE : search->cluster->vertex_at[position];
}

/* The first position in `range`, all of one type, whose vertex is at or after `vertex`. */
static uint32_t position_from(const jslm_cluster *cluster, uint32_t type, Range range, uint32_t vertex)
{
    if (shape_of(cluster, vertex)->type == type)
        return cluster->vertices[vertex].position;
    Range beneath = range_beneath(cluster, vertex, type);
    if (beneath.end)
        return beneath.first;
    if (range.first == range.end || cluster->vertex_at[range.first] >= vertex)
        return range.first;
    return position_in(cluster, range, vertex);
}

static bool all_hosts_allowed(const Search *search, uint32_t vertex)
{
    Range hosts = jslm_hosts_under(search->cluster, vertex);
    for (; hosts.first < hosts.end; hosts.first = next_word_start(hosts.first))
        if (~search->hosts->levels[0][hosts.first / WORD_BITS] & range_mask(hosts.first, hosts.end))
            return false;
    return true;
}

/* `vertex` if the constraint allows it; else the first vertex after it that it might. */
static uint32_t first_allowed(const Search *search, const Request *request, uint32_t vertex)
{
    const jslm_cluster *cluster = search->cluster;
    uint32_t host = cluster->vertices[vertex].host;
    if (host == JSLM_NONE)
        return !request->exclusive || all_hosts_allowed(search, vertex) ? vertex : vertex + 1;
    if (bitset_has(search->hosts, host))
        return vertex;
    if (cluster->types[request->type].outside_hosts)
        return cluster->vertices[cluster->hosts[host].vertex].end;
    host = jslm_bitset_next(search->hosts, host);
    return host == JSLM_NONE ? JSLM_NONE : cluster->hosts[host].vertex;
}

/* When the hosts are just the nodes, both have one order, and the constraint is met a word at a time. */
static uint32_t next_allowed_node(const Search *search, const Request *request, Range range)
{
    const uint64_t *allowed = search->hosts->levels[0];
    uint32_t first = search->cluster->types[request->type].first;
    while ((range.first = next_candidate(search, request, range)) != JSLM_NONE) {
        uint32_t host = range.first - first, shift = range.first % WORD_BITS;
        uint64_t ahead = allowed[host / WORD_BITS] >> host % WORD_BITS;
        uint64_t both = ahead & (candidates(search, request, range.first / WORD_BITS) &
                                 range_mask(range.first, range.end)) >>
                                    shift;
        if (both)
            return search->cluster->vertex_at[range.first + lowest_bit(both)];
        host = jslm_bitset_next(search->hosts, host + WORD_BITS - (uint32_t)larger(shift, host % WORD_BITS));
        if (host == JSLM_NONE)
            break;
        range.first = first + host;
    }
    return JSLM_NONE;
}

__attribute__((noinline)) static uint32_t next_allowed_vertex(const Search *search, const Request *request,
                                                              Range range, uint32_t end)
{
    const jslm_cluster *cluster = search->cluster;
    if (request->picks_hosts)
        return next_allowed_node(search, request, range);
    for (uint32_t position; (position = next_candidate(search, request, range)) != JSLM_NONE;) {
        uint32_t vertex = cluster->vertex_at[position], from = first_allowed(search, request, vertex);
        if (from == vertex)
            return vertex;
        if (from >= end)
            break;
        range.first = position_from(cluster, request->type, range, from);
    }
    return JSLM_NONE;
}

static uint32_t next_vertex(const Search *search, const Request *request, uint32_t scope, uint32_t from)
{
    const jslm_cluster *cluster = search->cluster;
    uint32_t end = cluster->vertices[scope].end;
    if (request->flaw || from >= end)
        return JSLM_NONE;
    Range range = range_beneath(cluster, scope, request->type);
    if (from > scope + 1)
        range.first = position_from(cluster, request->type, range, from);
    if (search->hosts && !in_host(search, scope))
        return next_allowed_vertex(search, request, range, end);
    uint32_t position = near_candidate(search, request, range);
    return position == JSLM_NONE ? JSLM_NONE : cluster->vertex_at[position];
}

/* The anchor strictly beneath `scope` that holds a vertex, or JSLM_NONE. */
static uint32_t anchor_above(const Search *search, uint32_t slot, uint32_t scope, uint32_t vertex)
{
    const jslm_cluster *cluster = search->cluster;
    uint32_t above = cluster->vertices[vertex].parent;
    if (anchoring_of(search, slot) == ANCHOR_HOST)
        return in_host(search, above) ? cluster->hosts[cluster->vertices[above].host].vertex : JSLM_NONE;
    while (above != scope && !is_anchored_at(search, slot, above))
        above = cluster->vertices[above].parent;
    return above == scope ? JSLM_NONE : above;
}

uint32_t jslm_next_site(const Search *search, uint32_t request, uint32_t scope, uint32_t from)
{
    if (search->requests[request].kind == JSLM_RESOURCE)
        return next_vertex(search, &search->requests[request], scope, from);
    uint32_t resource = request;
    while (search->requests[resource].kind != JSLM_RESOURCE)
        resource = first_child(search, resource);
    for (;;) {
        uint32_t vertex = next_vertex(search, &search->requests[resource], scope, from);
        if (vertex == JSLM_NONE)
            return vertex;
        uint32_t anchor = anchor_above(search, request, scope, vertex);
        if (anchor != JSLM_NONE)
            return anchor;
        from = vertex + 1;
    }
}

/* The outermost site at or after `from` that could hold `vertex`; `vertex` itself if there is none. */
static uint32_t site_around(const Search *search, uint32_t request, uint32_t vertex, uint32_t from)
{
    const jslm_cluster *cluster = search->cluster;
    uint32_t site = vertex;
    for (; vertex >= from; vertex = cluster->vertices[vertex].parent)
        if (shape_of(cluster, vertex)->type == search->requests[request].type ||
            is_anchored_at(search, request, vertex))
            site = vertex;
    return site;
}

/* Adds what `units` of a request in one host must find there. Returns the cores among that. */
static uint64_t add_needs(const Search *search, uint32_t request, uint64_t units, Needs *needs)
{
    const Request *asked = &search->requests[request];
    const Rooms *rooms = search->available->rooms;
    bool consumes = asked->kind == JSLM_RESOURCE && (asked->exclusive || asked->pool) && !asked->flaw;
    uint32_t lane = consumes ? jslm_room_lane(rooms, asked->type) : ROOM_LANES;
    if (lane < SOCKET_LANE)
        need_at_least(needs, lane, plus(needs->amounts[lane], units));
    if (consumes && asked->picks_hosts)
        need_at_least(needs, HOST_LANE, 1);
    for (const Supply *supply = search->supplies; supply < search->supplies_end; supply++)
        if (supply->request == request)
            need_at_least(needs, supply->lane, supply->amount);
    uint64_t cores = 0;
    for (uint32_t child = first_child(search, request); child != JSLM_NONE;
         child = next_sibling(search, child))
        cores = plus(cores, times(search->counts[child],
                                  add_needs(search, child, times(units, search->counts[child]), needs)));
    if (asked->kind == JSLM_RESOURCE && asked->type == search->cluster->socket_type)
        need_at_least(needs, SOCKET_LANE, cores);
    return plus(cores, consumes && asked->type == search->cluster->core_type);
}

/* Whether each unit of a request lies in one host, of whose room something is known. */
static bool has_rooms(const Search *search, uint32_t request)
{
    const Request *asked = &search->requests[request];
    if (!search->available->rooms || asked->flaw)
        return false;
    return asked->kind == JSLM_RESOURCE ? !search->cluster->types[asked->type].outside_hosts
                                        : anchoring_of(search, request) == ANCHOR_HOST;
}

uint32_t jslm_skip_full_hosts(const Search *search, uint32_t request, uint32_t host, bool with_per_node)
{
    Needs needs = {0};
    if (has_rooms(search, request)) {
        add_needs(search, request, 1, &needs);
        if (with_per_node)
            add_needs(search, search->binding->per_node, 1, &needs);
        host = jslm_next_roomy_host(search->available, &needs, host);
    }
    return host;
}

/*
 * The latest vertex at which some innermost resource of `request` is first found after `site`; or the later
 * host that is the first with room for what lies around that resource.
 */
static uint32_t scarcest_find(const Search *search, uint32_t request, uint32_t scope, uint32_t site,
                              bool above_hosts)
{
    if (search->requests[request].first_child == JSLM_NONE)
        return next_vertex(search, &search->requests[request], scope, site + 1);
    const jslm_cluster *cluster = search->cluster;
    bool enters_host = above_hosts && has_rooms(search, request);
    uint32_t latest = site;
    for (uint32_t child = first_child(search, request); child != JSLM_NONE && latest != JSLM_NONE;
         child = next_sibling(search, child))
        latest =
            (uint32_t)larger(latest, scarcest_find(search, child, scope, site, above_hosts && !enters_host));
    if (!enters_host || latest == JSLM_NONE || !in_host(search, latest))
        return latest;
    uint32_t host = jslm_skip_full_hosts(search, request, cluster->vertices[latest].host, false);
    return host == JSLM_NONE ? host : (uint32_t)larger(latest, cluster->hosts[host].vertex);
}

uint32_t jslm_skip_hopeless(const Search *search, uint32_t request, uint32_t scope, uint32_t site)
{
    uint32_t end = search->cluster->vertices[site].end;
    uint32_t found = scarcest_find(search, request, scope, site, !in_host(search, scope));
    if (found == JSLM_NONE)
        return JSLM_NONE;
    return found < end ? jslm_after_site(search, request, site, 1) : site_around(search, request, found, end);
}

static uint64_t amount_left(const Search *search, uint32_t position)
{
    return shape_of(search->cluster, search->cluster->vertex_at[position])->amount -
           search->available->drawn[position] - search->workspace->drawn[position];
}

static inline uint64_t units_at(const Search *search, const Request *request, uint32_t site,
                                uint32_t position, uint64_t limit)
{
    if (request->pool)
        return smaller(limit, amount_left(search, position));
    if (limit == 1 || !is_leaf(search->cluster, site))
        return 1;
    uint32_t end = position + (uint32_t)smaller(limit, search->cluster->vertices[site].run_end - site);
    for (uint32_t first = position; first < end; first = next_word_start(first)) {
        uint64_t gaps = ~candidates(search, request, first / WORD_BITS) & range_mask(first, end);
        if (gaps)
            return first / WORD_BITS * WORD_BITS + lowest_bit(gaps) - position;
    }
    return end - position;
}

uint64_t jslm_units_at(const Search *search, uint32_t request, uint32_t site, uint64_t limit)
{
    return units_at(search, &search->requests[request], site, search->cluster->vertices[site].position,
                    limit);
}

/* Nothing here asks about hosts or nesting, so the sites are simply the candidates of one range in turn. */
bool jslm_take_innermost(Search *search, Demand demand, uint32_t scope)
{
    const Request *request = &search->requests[demand.request];
    Range range = range_beneath(search->cluster, scope, request->type);
    while (demand.count > 0 && (range.first = near_candidate(search, request, range)) != JSLM_NONE) {
        uint32_t site = search->cluster->vertex_at[range.first];
        uint64_t units = units_at(search, request, site, range.first, demand.count);
        jslm_pick(search, split_off(&demand, units), site);
        range.first += request->pool ? 1 : (uint32_t)units;
    }
    return demand.count == 0 && !search->stopped;
}

/* No such site holds another, so here too they are the candidates in turn. A host has few to pass over. */
bool jslm_take_holders(Search *search, Demand demand, uint32_t scope)
{
    const Request *request = &search->requests[demand.request];
    Range range = range_beneath(search->cluster, scope, request->type);
    for (; demand.count > 0 && !search->stopped &&
           (range.first = near_candidate(search, request, range)) != JSLM_NONE;
         range.first++) {
        uint32_t site = search->cluster->vertex_at[range.first];
        Checkpoint before = checkpoint(search);
        if (jslm_fill(search, (Demand){demand.request, demand.first, 1}, site))
            jslm_pick(search, split_off(&demand, 1), site);
        else
            jslm_roll_back(search, before);
    }
    return demand.count == 0;
}

uint32_t jslm_after_site(const Search *search, uint32_t request, uint32_t site, uint64_t units)
{
    const Request *asked = &search->requests[request];
    if (is_leaf(search->cluster, site) && !asked->pool)
        return site + (uint32_t)units;
    return asked->nests ? site + 1 : search->cluster->vertices[site].end;
}

uint64_t jslm_capacity_for_children(const Search *search, uint32_t request, uint32_t scope, uint64_t limit)
{
    for (uint32_t child = first_child(search, request); child != JSLM_NONE && limit > 0;
         child = next_sibling(search, child)) {
        uint64_t each = search->counts[child];
        uint64_t wanted = times(limit, each);
        uint64_t units = jslm_capacity(search, child, scope, wanted);
        if (units < wanted)
            limit = units / each;
    }
    return limit;
}

static uint64_t count_candidates(const Search *search, const Request *request, Range range, uint64_t limit)
{
    uint64_t count = 0;
    for (; count < limit && (range.first = next_candidate(search, request, range)) != JSLM_NONE;
         range.first = next_word_start(range.first))
        count += count_bits(candidates(search, request, range.first / WORD_BITS) &
                            range_mask(range.first, range.end));
    return smaller(count, limit);
}

bool jslm_is_too_many(const Search *search, Demand demand, uint32_t scope)
{
    const Request *asked = &search->requests[demand.request];
    return asked->kind == JSLM_RESOURCE && !asked->pool && !asked->flaw &&
           count_candidates(search, asked, range_beneath(search->cluster, scope, asked->type), demand.count) <
               demand.count;
}

uint64_t jslm_capacity(const Search *search, uint32_t request, uint32_t scope, uint64_t limit)
{
    const Request *asked = &search->requests[request];
    bool innermost = asked->first_child == JSLM_NONE;
    if (is_anchored_at(search, request, scope))
        return jslm_capacity_for_children(search, request, scope, limit);
    if (innermost && !asked->pool && !asked->flaw &&
        (in_host(search, scope) || (!search->hosts && !asked->nests)))
        return count_candidates(search, asked, range_beneath(search->cluster, scope, asked->type), limit);

    uint64_t found = 0;
    for (uint32_t site, from = scope + 1;
         found < limit && (site = jslm_next_site(search, request, scope, from)) != JSLM_NONE;) {
        uint64_t most = asked->kind == JSLM_RESOURCE && !innermost ? 1 : limit - found;
        uint64_t units = innermost ? jslm_units_at(search, request, site, most)
                                   : jslm_capacity_for_children(search, request, site, most);
        found += units;
        from = units ? jslm_after_site(search, request, site, units)
                     : jslm_skip_hopeless(search, request, scope, site);
    }
    return found;
}

uint64_t jslm_open_amount(const Search *search, uint32_t type, uint32_t scope)
{
    Request any = {.type = type};
    Range range = range_beneath(search->cluster, scope, type);
    if (!search->cluster->types[type].pool)
        return count_candidates(search, &any, range, UINT64_MAX);
    uint64_t amount = 0;
    for (; (range.first = next_candidate(search, &any, range)) != JSLM_NONE; range.first++)
        amount += amount_left(search, range.first);
    return amount;
}
