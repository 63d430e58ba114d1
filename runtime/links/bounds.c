/*
 * Upper bounds on what fits when supplies are shared.
 *
 * Each tie is counted alone, by pouring: site after site offers its units, and its suppliers pass as many as
 * they still have room for. A flow is followed along each vertex's first supplier only. That makes the
 * suppliers a forest, through which pouring passes the most that can pass, in whatever order it is done.
 */
#include "runtime/links/links.h"

/* One count of one tie. */
typedef struct {
    uint32_t tie, request;
    uint64_t each; /* of the tie for each unit offered */
    uint64_t stamp;
} Meter;

static Meter new_meter(Linker *linker, uint32_t tie, uint32_t request, uint64_t each)
{
    return (Meter){tie, request, each, ++linker->search->workspace->stamp};
}

static uint64_t poured_at(const Linker *linker, const Meter *meter, uint32_t vertex)
{
    return linker->notes[vertex].counted == meter->stamp ? linker->notes[vertex].poured : 0;
}

/* On the trail, since counting one site may take a count of its own. */
static void pour_at(Linker *linker, const Meter *meter, uint32_t vertex, uint64_t units)
{
    Note *note = &linker->notes[vertex];
    jslm_change(linker->search, &note->poured, plus(poured_at(linker, meter, vertex), units));
    jslm_change(linker->search, &note->counted, meter->stamp);
}

/* Lists the owners on the way up the forest that no outer budget has paid, and returns how many there are. */
static size_t list_chain(Linker *linker, const Meter *meter, uint32_t vertex, uint32_t chain[JSLM_MAX_DEPTH])
{
    const jslm_cluster *cluster = linker->search->cluster;
    uint64_t budgeted = jslm_mark_budgeted(linker, meter->tie, meter->request);
    uint64_t stamp = ++linker->search->workspace->stamp;
    uint32_t nearest = jslm_nearest_owner(linker, meter->tie, vertex);
    size_t count = 0;
    for (bool by_edge = false;
         vertex != JSLM_NONE && linker->notes[vertex].seen != stamp && count < JSLM_MAX_DEPTH;) {
        linker->notes[vertex].seen = stamp;
        if ((by_edge ? jslm_owns(linker, meter->tie, vertex) : vertex == nearest) &&
            linker->notes[vertex].budgeted != budgeted)
            chain[count++] = vertex;
        uint32_t supplier = jslm_first_supplier(cluster, linker->links[meter->tie].subsystem, vertex);
        by_edge = supplier != JSLM_NONE;
        vertex = by_edge || supplies_anything(cluster, vertex) ? supplier : cluster->vertices[vertex].parent;
    }
    return count;
}

static uint64_t pour_flow(Linker *linker, const Meter *meter, uint32_t vertex, uint64_t units)
{
    uint32_t chain[JSLM_MAX_DEPTH];
    size_t count = list_chain(linker, meter, vertex, chain);
    for (size_t i = 0; i < count && units > 0; i++) {
        uint64_t poured = poured_at(linker, meter, chain[i]);
        uint64_t room =
            jslm_flow_left(linker, meter->tie, chain[i], times(plus(poured, units), meter->each)) /
                meter->each -
            poured;
        linker->tightest = room < units ? chain[i] : linker->tightest;
        units = room;
    }
    for (size_t i = 0; i < count && units > 0; i++)
        pour_at(linker, meter, chain[i], units);
    return units;
}

/* Every target is offered all the units, so with several this may pass more than were offered. */
static uint64_t pour_edge(Linker *linker, const Meter *meter, uint32_t vertex, uint64_t units)
{
    uint64_t passed = 0;
    Sites targets = jslm_open_sites(linker, meter->tie, vertex);
    for (uint32_t target; (target = jslm_first_site(linker, meter->tie, vertex, &targets)) != JSLM_NONE;
         targets.first++) {
        uint64_t poured = poured_at(linker, meter, target);
        uint64_t room = jslm_site_capacity(linker, meter->tie, ANYWHERE, target, plus(poured, units));
        room -= smaller(room, poured);
        pour_at(linker, meter, target, room);
        passed = plus(passed, room);
    }
    return passed;
}

/* For a flow, in units offered; for an edge, in its own. */
static uint64_t pour(Linker *linker, const Meter *meter, uint32_t vertex, uint64_t units)
{
    if (linker->links[meter->tie].flow)
        return pour_flow(linker, meter, vertex, units);
    return pour_edge(linker, meter, vertex, times(units, meter->each));
}

static uint64_t units_passed(const Linker *linker, const Meter *meter, uint64_t passed)
{
    return linker->links[meter->tie].flow || passed == UINT64_MAX ? passed : passed / meter->each;
}

static uint64_t children_capacity(Linker *linker, uint32_t request, uint32_t vertex, uint64_t limit)
{
    bool group = jslm_is_group(linker, request);
    EACH_WANTED (child, linker, request) {
        if (limit == 0 || (group && is_tie(linker->search->binding, child)))
            continue;
        uint64_t each = linker->wanted[child];
        if (linker->links[child].flow) {
            limit = jslm_flow_capacity(linker, child, vertex, limit);
            continue;
        }
        uint64_t units = jslm_linked_capacity(linker, child, vertex, times(limit, each));
        limit = units < times(limit, each) ? units / each : limit;
    }
    return limit;
}

/* Whether a host can give what the job and the slots around a request ask of it. */
static bool may_land(Linker *linker, uint32_t request, uint32_t host)
{
    uint32_t per_node = linker->search->binding->per_node;
    for (uint32_t i = 0; i < linker->tie_count; i++) {
        uint32_t tie = linker->ties[i];
        uint32_t group = linker->requests[tie].parent;
        if (group == per_node || !jslm_ties_hosts(linker, tie, request) ||
            jslm_has_landed(linker, group, host))
            continue;
        if (linker->links[tie].flow
                ? !jslm_flow_capacity(linker, tie, host, 1)
                : jslm_linked_capacity(linker, tie, host, linker->wanted[tie]) < linker->wanted[tie])
            return false;
    }
    return jslm_has_landed(linker, per_node, host) || children_capacity(linker, per_node, host, 1);
}

/* Counting overrates children that compete, so in a host they are tried. */
static bool rivals_fit(Search *search, uint32_t request, uint32_t site)
{
    if (!search->requests[request].tangled || !in_host(search, site))
        return true;
    Checkpoint before = checkpoint(search);
    bool fit = jslm_fill(search, (Demand){request, 0, 1}, site);
    jslm_roll_back(search, before);
    return fit;
}

uint64_t jslm_site_capacity(Linker *linker, uint32_t request, uint32_t scope, uint32_t site, uint64_t limit)
{
    const Request *asked = &linker->requests[request];
    uint32_t host = jslm_landing_host(linker, request, scope, site);
    if (host != JSLM_NONE && !may_land(linker, request, host))
        return 0;
    if (asked->pool)
        return jslm_units_at(linker->search, request, site, limit);
    limit = children_capacity(linker, request, site, asked->kind == JSLM_RESOURCE ? 1 : limit);
    return limit > 0 && rivals_fit(linker->search, request, site) ? limit : 0;
}

typedef struct {
    uint32_t site;
    uint64_t units;
} Offer;

/* Moves on to the first site that takes any units; they are 0 if there is none. */
static Offer next_offer(Linker *linker, uint32_t request, uint32_t scope, Sites *sites, uint64_t limit)
{
    Offer offer = {0};
    while ((offer.site = jslm_first_site(linker, request, scope, sites)) != JSLM_NONE &&
           !(offer.units = jslm_site_capacity(linker, request, scope, offer.site, limit)))
        *sites = jslm_sites_past(linker, request, scope, *sites, offer.site);
    return offer;
}

/* With a meter, only the units that it passes count. */
static uint64_t count_units(Linker *linker, uint32_t request, uint32_t scope, Sites sites, uint64_t limit,
                            const Meter *meter)
{
    uint64_t passed = 0;
    uint64_t found = 0;
    for (Offer offer; found < limit && (offer = next_offer(linker, request, scope, &sites, limit)).units;
         sites = jslm_sites_after(linker, request, sites, offer.site)) {
        uint64_t units = offer.units;
        passed = plus(passed, meter ? pour(linker, meter, offer.site, units) : units);
        found = meter ? units_passed(linker, meter, passed) : passed;
    }
    return smaller(found, limit);
}

/* For a tie asked of each host: the hosts that it passes, each taken to be as roomy as the roomiest. */
static uint64_t count_by_hosts(Linker *linker, uint32_t request, uint32_t scope, Sites sites, uint64_t limit,
                               const Meter *meter)
{
    uint64_t free_units = 0, passed = 0, roomiest = 0, on_host = 0, found = 0;
    uint32_t latest = JSLM_NONE;
    for (Offer offer; found < limit && (offer = next_offer(linker, request, scope, &sites, limit)).units;
         sites = jslm_sites_after(linker, request, sites, offer.site)) {
        uint64_t units = offer.units;
        uint32_t host = jslm_landing_host(linker, request, scope, offer.site);
        if (host == JSLM_NONE || jslm_has_landed(linker, linker->requests[meter->tie].parent, host)) {
            free_units = plus(free_units, units);
        } else {
            passed = host == latest ? passed : plus(passed, pour(linker, meter, host, 1));
            on_host = host == latest ? plus(on_host, units) : units;
            roomiest = larger(roomiest, on_host);
            latest = host;
        }
        found = plus(free_units, times(units_passed(linker, meter, passed), roomiest));
    }
    return smaller(found, limit);
}

/* How much of a tie each unit of a request asks at its own site: in its block, or in slots that stay there.
 */
static uint64_t asked_at_site(const Linker *linker, uint32_t tie, uint32_t request)
{
    const Request *asked = &linker->requests[request];
    bool in_hosts =
        asked->kind == JSLM_RESOURCE
            ? asked->type != JSLM_NONE && !linker->search->cluster->types[asked->type].outside_hosts
            : asked->kind != JSLM_EDGE && !jslm_is_group(linker, request);
    uint64_t each = linker->wanted[tie];
    for (uint32_t above = linker->requests[tie].parent; above != request;
         above = linker->requests[above].parent) {
        if (!in_hosts || above >= linker->search->binding->job || linker->requests[above].type != JSLM_NONE ||
            linker->links[above].supplier != JSLM_NONE)
            return 0;
        each = times(each, linker->wanted[above]);
    }
    return jslm_is_group(linker, linker->requests[tie].parent) ? 0 : each;
}

/* Sets `*counted` if that has taken every site's own capacity into account. */
static uint64_t count_by_tie(Linker *linker, uint32_t request, uint32_t scope, Sites sites, uint64_t limit,
                             uint32_t tie, bool *counted)
{
    bool flow = linker->links[tie].flow;
    uint32_t parent = linker->requests[tie].parent;
    if (!flow && linker->requests[tie].first_child == JSLM_NONE)
        return limit;
    uint64_t each = asked_at_site(linker, tie, request);
    Checkpoint before = checkpoint(linker->search);
    Meter meter = new_meter(linker, tie, each ? request : parent, each ? each : linker->wanted[tie]);
    if (each)
        limit = count_units(linker, request, scope, sites, limit, &meter);
    else if (jslm_ties_hosts(linker, tie, request) && !(flow && jslm_is_group(linker, parent)))
        limit = count_by_hosts(linker, request, scope, sites, limit, &meter);
    jslm_roll_back(linker->search, before);
    *counted |= each && flow;
    return limit;
}

uint64_t jslm_sites_capacity(Linker *linker, uint32_t request, uint32_t scope, Sites sites, uint64_t limit)
{
    bool counted = false;
    for (uint32_t i = 0; i < linker->tie_count && limit > 1; i++)
        limit = count_by_tie(linker, request, scope, sites, limit, linker->ties[i], &counted);
    return counted ? limit : count_units(linker, request, scope, sites, limit, NULL);
}

uint64_t jslm_linked_capacity(Linker *linker, uint32_t request, uint32_t scope, uint64_t limit)
{
    uint32_t within = scope == ANYWHERE ? ROOT : scope;
    if (!linker->links[request].linked && (!linker->by_host || in_host(linker->search, within)))
        return jslm_capacity(linker->search, request, within, limit);
    if (jslm_stays_at(linker, request, scope))
        return children_capacity(linker, request, scope, limit);
    return jslm_sites_capacity(linker, request, scope, jslm_open_sites(linker, request, scope), limit);
}

uint64_t jslm_total_wanted(const Linker *linker, uint32_t request)
{
    uint64_t total = 1;
    for (; request < linker->search->binding->job; request = linker->requests[request].parent)
        total = times(total, linker->wanted[request]);
    return request == linker->search->binding->job ? total : 0;
}

/* A slot lands on whatever holds it, so its sites are hosts only if that is no part of one. */
bool jslm_counts_anywhere(const Linker *linker, uint32_t request)
{
    const Request *requests = linker->requests;
    if (requests[request].kind == JSLM_RESOURCE || requests[request].kind == JSLM_EDGE)
        return !linker->links[request].flow;
    if (jslm_stays_at(linker, request, ROOT))
        return false;
    while (request != JSLM_NONE && requests[request].type == JSLM_NONE)
        request = requests[request].parent;
    return request == JSLM_NONE || (requests[request].kind == JSLM_RESOURCE &&
                                    !linker->search->cluster->types[requests[request].type].inside_hosts);
}

uint32_t jslm_exceeded_budget(const Linker *linker)
{
    for (uint32_t i = 0; i < linker->tie_count; i++) {
        const Request *tie = &linker->requests[linker->ties[i]];
        if (linker->links[linker->ties[i]].flow &&
            jslm_inner_flow(linker, tie->parent, tie->type) > jslm_own_flow(linker, tie->parent, tie->type))
            return linker->ties[i];
    }
    return JSLM_NONE;
}

/* Whether a tie is a flow of this type that lies in no budget, and whose sites can be counted. */
static bool is_outermost_flow(const Linker *linker, uint32_t tie, uint32_t type)
{
    uint32_t parent = linker->requests[tie].parent;
    if (!linker->links[tie].flow || linker->requests[tie].type != type ||
        parent >= linker->search->binding->job || !jslm_counts_anywhere(linker, parent) ||
        jslm_is_group(linker, parent))
        return false;
    while ((parent = linker->requests[parent].parent) != JSLM_NONE)
        if (jslm_own_flow(linker, parent, type) && !jslm_is_group(linker, parent))
            return false;
    return true;
}

/* Pours all that the sites of a flow's parent could draw, in units of the meter, and returns how many pass.
 */
static uint64_t pour_everywhere(Linker *linker, const Meter *meter)
{
    uint32_t request = meter->request;
    uint64_t total = jslm_total_wanted(linker, request);
    uint64_t passed = 0;
    Sites sites = jslm_open_sites(linker, request, ANYWHERE);
    for (uint32_t site; (site = jslm_first_site(linker, request, ANYWHERE, &sites)) != JSLM_NONE;
         sites = jslm_sites_after(linker, request, sites, site)) {
        uint64_t units = jslm_site_capacity(linker, request, ANYWHERE, site, total);
        passed = plus(passed,
                      pour_flow(linker, meter, site, times(units, linker->wanted[meter->tie] / meter->each)));
    }
    return passed;
}

/* Whether the supplies can feed all the requests for one type of flow at once. */
static bool flows_fit_together(Linker *linker, uint32_t type)
{
    Meter meter = new_meter(linker, 0, 0, 0);
    uint64_t count = 0, asked = 0, passed = 0;
    for (uint32_t i = 0; i < linker->tie_count; i++) {
        if (is_outermost_flow(linker, linker->ties[i], type)) {
            meter.each = common_divisor(meter.each, linker->wanted[linker->ties[i]]);
            asked = plus(asked, jslm_total_wanted(linker, linker->ties[i]));
            count++;
        }
    }
    if (count < 2 || meter.each == 0 || (linker->tested & type_bit(type)))
        return true;
    Checkpoint before = checkpoint(linker->search);
    for (uint32_t i = 0; i < linker->tie_count; i++) {
        meter.tie = linker->ties[i];
        meter.request = linker->requests[meter.tie].parent;
        if (is_outermost_flow(linker, meter.tie, type))
            passed = plus(passed, pour_everywhere(linker, &meter));
    }
    jslm_roll_back(linker->search, before);
    return passed >= asked / meter.each;
}

/* Whether the cluster has enough of a type for all the requests that want it, if there are several. */
static bool type_suffices(Linker *linker, uint32_t type)
{
    const Search *search = linker->search;
    if (search->cluster->types[type].flows_in)
        return flows_fit_together(linker, type);
    uint64_t count = 0;
    uint64_t asked = 0;
    for (uint32_t i = 0; i < search->binding->job; i++) {
        if (linker->requests[i].type == type && linker->requests[i].kind == JSLM_RESOURCE) {
            asked = plus(asked, jslm_total_wanted(linker, i));
            count++;
        }
    }
    return count < 2 || search->cluster->types[type].foreign || asked <= jslm_open_amount(search, type, ROOT);
}

bool jslm_totals_allow(Linker *linker)
{
    uint64_t seen = 0;
    for (uint32_t i = 0; i < linker->search->binding->job; i++) {
        uint32_t type = linker->requests[i].type;
        uint64_t total = jslm_total_wanted(linker, i);
        if (total == 0)
            continue;
        if (linker->requests[i].flaw || total == UINT64_MAX ||
            (jslm_counts_anywhere(linker, i) &&
             (linker->links[i].linked || linker->requests[i].parent == linker->search->binding->job) &&
             jslm_linked_capacity(linker, i, ANYWHERE, total) < total))
            return false;
        if (type != JSLM_NONE && !(seen & type_bit(type)) && !type_suffices(linker, type))
            return false;
        seen |= type == JSLM_NONE ? 0 : type_bit(type);
    }
    return true;
}
