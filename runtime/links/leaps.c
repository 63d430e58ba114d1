/*
 * Passing over sites that must fail, so that a match costs no more on a large cluster than on a small one:
 * hosts whose suppliers are spent, and suppliers whose hosts are taken.
 */
#include "runtime/links/links.h"
#include "runtime/match/state/rooms.h"

/* ---- Hosts without supplies ---- */

/* Whether each unit of a request is a host, or a slot whose site is one. */
static bool lies_at_host(const Linker *linker, uint32_t request)
{
    const Request *requests = linker->requests;
    if (request >= linker->search->binding->job || linker->links[request].in_edge)
        return false;
    if (requests[request].kind != JSLM_SLOT)
        return requests[request].kind == JSLM_RESOURCE && requests[request].picks_hosts;
    if (first_child(linker->search, request) == JSLM_NONE || jslm_is_group(linker, request))
        return false;
    while (request != JSLM_NONE && requests[request].type == JSLM_NONE)
        request = requests[request].parent;
    return request == JSLM_NONE || requests[request].picks_hosts ||
           !linker->search->cluster->types[requests[request].type].inside_hosts;
}

static bool is_in_budget(const Linker *linker, uint32_t flow)
{
    uint32_t above = linker->requests[flow].parent;
    while ((above = linker->requests[above].parent) != JSLM_NONE)
        if (jslm_own_flow(linker, above, linker->requests[flow].type) && !jslm_is_group(linker, above))
            return true;
    return false;
}

static void add_supply(Linker *linker, uint32_t tie, uint32_t amount)
{
    Search *search = linker->search;
    uint32_t lane = jslm_room_lane(search->available->rooms, linker->requests[amount].type);
    Supply *supply = lane >= FIRST_SUPPLY_LANE ? jslm_scratch(search, 1, sizeof *supply) : NULL;
    if (!supply)
        return;
    *supply = (Supply){linker->requests[tie].parent, tie, lane, linker->wanted[amount]};
    search->supplies_end = supply + 1;
}

void jslm_allow_leaps(Linker *linker)
{
    Search *search = linker->search;
    linker->leaps = true;
    search->supplies = search->supplies_end = jslm_scratch(search, 0, 1);
    for (uint32_t i = 0; search->available->rooms && i < linker->tie_count; i++) {
        uint32_t tie = linker->ties[i], parent = linker->requests[tie].parent;
        if (!lies_at_host(linker, parent) || linker->links[tie].match)
            continue;
        if (linker->links[tie].flow && !is_in_budget(linker, tie))
            add_supply(linker, tie, tie);
        EACH_WANTED (child, linker, tie)
            if (linker->requests[child].pool && !linker->links[child].apart)
                add_supply(linker, tie, child);
    }
}

/* Of the hosts from this one on: the end of those that have its supplier, if that is local and skips none. */
static uint32_t end_of_fed(const jslm_cluster *cluster, uint32_t supplier, uint32_t host)
{
    if (!is_local_supplier(cluster, supplier))
        return host + 1;
    Range edges = neighbours_of(&cluster->supplied, supplier);
    uint32_t first = cluster->vertices[cluster->supplied.items[edges.first].vertex].host;
    uint32_t end = cluster->vertices[cluster->supplied.items[edges.end - 1].vertex].host + 1;
    return end - first == edges.end - edges.first ? end : host + 1;
}

/* Counts free nodes a supplier at a time, and no more than it can feed. It gives up before that gets long. */
static bool may_be_fed(const Linker *linker, uint32_t request, uint32_t flow)
{
    enum { MOST_SUPPLIERS = 256 };
    const jslm_cluster *cluster = linker->search->cluster;
    const Availability *available = linker->search->available;
    const Bitset *free_set = linker->requests[request].exclusive ? &available->idle : &available->open;
    const Type *nodes = &cluster->types[linker->requests[request].type];
    uint64_t missing = jslm_total_wanted(linker, request);
    for (uint32_t position = nodes->first, seen = 0; missing > 0 && seen < MOST_SUPPLIERS; seen++) {
        if ((position = jslm_bitset_next(free_set, position)) >= nodes->end)
            return false;
        uint32_t supplier =
            jslm_first_supplier(cluster, linker->links[flow].subsystem, cluster->vertex_at[position]);
        if (supplier == JSLM_NONE)
            return true;
        uint32_t end = nodes->first + end_of_fed(cluster, supplier, position - nodes->first);
        uint64_t left = jslm_left_at_owner(available, cluster, supplier, linker->requests[flow].type),
                 count = 0;
        for (; left >= linker->wanted[flow] && position < end; position = next_word_start(position))
            count += count_bits(free_set->levels[0][position / WORD_BITS] & range_mask(position, end));
        missing -= count ? smaller(missing, smaller(count, left / linker->wanted[flow])) : 0;
        position = end;
    }
    return true;
}

bool jslm_hosts_suffice(const Linker *linker)
{
    const Search *search = linker->search;
    for (const Supply *supply = search->supplies; supply < search->supplies_end; supply++)
        if (linker->links[supply->tie].flow && linker->requests[supply->request].picks_hosts &&
            !may_be_fed(linker, supply->request, supply->tie))
            return false;
    return true;
}

/* Whether a tie that leaves from a site fails for want of what its suppliers have. */
static bool is_starved(Linker *linker, uint32_t request, uint32_t site)
{
    if (jslm_is_group(linker, request))
        return false;
    EACH_WANTED (child, linker, request) {
        uint64_t each = linker->wanted[child];
        linker->tightest = JSLM_NONE;
        if (linker->links[child].flow
                ? !jslm_flow_capacity(linker, child, site, 1) && linker->tightest != site
            : linker->requests[child].kind == JSLM_EDGE
                ? !linker->links[child].match && jslm_linked_capacity(linker, child, site, each) < each
                : linker->links[child].linked && jslm_stays_at(linker, child, site) &&
                      is_starved(linker, child, site))
            return true;
    }
    return false;
}

Sites jslm_sites_past(Linker *linker, uint32_t request, uint32_t scope, Sites sites, uint32_t site)
{
    const Search *search = linker->search;
    const Link *link = &linker->links[request];
    sites = jslm_sites_after(linker, request, sites, site);
    sites = jslm_sites_with_consumers(linker, request, sites);
    if (!linker->leaps || sites.order || sites.first >= sites.end || link->in_edge ||
        linker->requests[request].kind == JSLM_EDGE || linker->requests[request].nests)
        return sites;
    uint32_t within = scope == ANYWHERE || link->supplier != JSLM_NONE ? ROOT : scope;
    uint64_t next = larger(sites.first, jslm_skip_hopeless(search, request, within, site));
    if (link->linked && next < jslm_end_of_like_fed(linker, site) && is_starved(linker, request, site))
        next = jslm_end_of_like_fed(linker, site);
    sites.first = (uint32_t)smaller(next, sites.end);
    return sites;
}

/* ---- Suppliers without hosts ---- */

static uint32_t find_descent(const Linker *linker, uint32_t parent, uint32_t supplier_type)
{
    EACH_WANTED (child, linker, parent) {
        if (linker->links[child].supplier != supplier_type)
            continue;
        uint32_t found = lies_at_host(linker, child) ? child
                         : linker->requests[child].kind == JSLM_RESOURCE
                             ? JSLM_NONE
                             : find_descent(linker, child, supplier_type);
        if (found != JSLM_NONE)
            return found;
    }
    return JSLM_NONE;
}

/* A request for hosts that each site of a supplier must reach, or JSLM_NONE. */
static uint32_t find_consumer(const Linker *linker, uint32_t supplier)
{
    const Link *links = linker->links;
    uint32_t descent = find_descent(linker, supplier, linker->requests[supplier].type);
    if (descent != JSLM_NONE)
        return descent;
    /* With several targets, some may go without. */
    bool is_sole_target = links[supplier].is_target && jslm_total_wanted(linker, supplier) == 1;
    for (uint32_t i = 0; is_sole_target && i < linker->tie_count; i++) {
        uint32_t edge = linker->ties[i], parent = linker->requests[edge].parent;
        if (links[edge].target == supplier && !links[edge].match && lies_at_host(linker, parent) &&
            jslm_total_wanted(linker, parent) > 0)
            return parent;
    }
    return JSLM_NONE;
}

/* The hosts of a local supplier, as vertices. */
static Range supplied_by(const jslm_cluster *cluster, uint32_t position)
{
    Range edges = neighbours_of(&cluster->supplied, cluster->vertex_at[position]);
    return (Range){cluster->supplied.items[edges.first].vertex,
                   cluster->supplied.items[edges.end - 1].vertex + 1};
}

/* Whether all of a type are local suppliers and hold no hosts, each one's hosts coming after the last one's.
 */
static bool is_orderly(Linker *linker, const Type *type)
{
    const jslm_cluster *cluster = linker->search->cluster;
    Note *note = &linker->notes[cluster->vertex_at[type->first]];
    if (note->order != ORDER_UNKNOWN)
        return note->order == ORDERLY;
    note->order = type->meets_hosts ? UNRULY : ORDERLY;
    for (uint32_t position = type->first; position < type->end && note->order == ORDERLY; position++) {
        uint32_t vertex = cluster->vertex_at[position];
        Range upstream = neighbours_of(&cluster->suppliers, vertex);
        bool fits = is_local_supplier(cluster, vertex) &&
                    (position == type->first ||
                     supplied_by(cluster, position - 1).end <= supplied_by(cluster, position).first);
        /* A `via` also leads to what the vertex that it leaves from supplies. */
        for (; fits && upstream.first < upstream.end; upstream.first++)
            fits = !in_host(linker->search, cluster->suppliers.items[upstream.first].vertex);
        note->order = fits ? ORDERLY : UNRULY;
    }
    return note->order == ORDERLY;
}

/* The first host from a vertex on that may have room for a unit of a request, as a vertex; or JSLM_NONE. */
static uint32_t next_consumer(const Search *search, uint32_t request, uint32_t from)
{
    uint32_t host = jslm_skip_full_hosts(search, request, search->cluster->vertices[from].host, false);
    return host == JSLM_NONE ? host : search->cluster->hosts[host].vertex;
}

Sites jslm_sites_with_consumers(Linker *linker, uint32_t request, Sites sites)
{
    const jslm_cluster *cluster = linker->search->cluster;
    const Request *asked = &linker->requests[request];
    if (!linker->leaps || sites.order || asked->kind != JSLM_RESOURCE || asked->flaw ||
        !cluster->types[asked->type].supplies)
        return sites;
    const Type *type = &cluster->types[asked->type];
    uint32_t consumer = find_consumer(linker, request);
    uint32_t first = jslm_position_from(cluster, asked->type, sites.first), passed;
    if (consumer == JSLM_NONE || first >= type->end || !is_orderly(linker, type))
        return sites;
    uint32_t host = next_consumer(linker->search, consumer, supplied_by(cluster, first).first);
    BISECT(passed, type->end - first, supplied_by(cluster, first + passed).end <= host);
    sites.first = first + passed < type->end ? cluster->vertex_at[first + passed] : cluster->vertex_count;
    return sites;
}
