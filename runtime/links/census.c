/*
 * Marks the vertices that a request could use if it were alone, with its tests, links and constraint. Any
 * set of requests for one type needs as many marked vertices as it asks for in all (Hall's condition).
 */
#include "runtime/links/parts.h"

/* Requests beyond the eighth share a mark with an earlier one, which only counts them together. */
enum { MARKS = 8, MARK_SETS = 1 << MARKS, MOST_COUNTED = 256 };

/* How much of a type the sites of an exclusive request hold: `poorest` hold the least, the rest `next` or
 * more. */
typedef struct {
    uint64_t least, poorest, next;
} Holdings;

typedef struct {
    Search search;
    jslm_binding binding; /* with links, even if it has none that matter */
    Linker linker;
    uint8_t *marks; /* by vertex */
    bool as_written;

    /* Of the request whose sites are being marked. */
    uint32_t request, type;
    uint8_t mark;
    Holdings holdings;
} Census;

static uint8_t *new_marks(Search *search)
{
    size_t words = search->cluster->vertex_count / sizeof(uint64_t) + 1;
    uint8_t *marks = jslm_scratch(search, words, sizeof(uint64_t));
    return marks ? memset(marks, 0, search->cluster->vertex_count) : NULL;
}

static bool begin_census(Census *census, const Search *search, uint8_t *marks)
{
    *census = (Census){.search = *search, .binding = *search->binding};
    census->search.binding = &census->binding;
    census->search.stopped = false;
    census->search.per_node = first_child(search, search->binding->per_node) != JSLM_NONE;
    census->marks = marks ? marks : new_marks(&census->search);
    uint32_t total = request_total(search->binding);
    if (!census->binding.links) {
        census->binding.links = jslm_scratch(&census->search, total, sizeof(Link));
        for (uint32_t i = 0; census->binding.links && i < total; i++)
            census->binding.links[i] = NO_LINK;
    }
    return !census->search.stopped && jslm_begin_links(&census->linker, &census->search);
}

static void note_holding(Holdings *holdings, uint64_t held)
{
    if (held < holdings->least)
        *holdings = (Holdings){held, 1, holdings->least};
    else if (held == holdings->least)
        holdings->poorest++;
    else
        holdings->next = smaller(holdings->next, held);
}

static uint64_t least_held_by(Holdings holdings, uint64_t sites)
{
    uint64_t poor = smaller(sites, holdings.poorest);
    return plus(times(poor, holdings.least), times(sites - poor, holdings.next));
}

static void mark_held(Census *census, uint32_t site)
{
    const jslm_cluster *cluster = census->search.cluster;
    Range held = range_beneath(cluster, site, census->type);
    note_holding(&census->holdings, held.end - held.first);
    for (; held.first < held.end; held.first++)
        census->marks[cluster->vertex_at[held.first]] |= census->mark;
}

static void mark_hosts(Census *census, uint32_t site)
{
    const jslm_cluster *cluster = census->search.cluster;
    if (in_host(&census->search, site))
        census->marks[host_around(cluster, site)] = 1;
    for (Range hosts = jslm_hosts_under(cluster, site); hosts.first < hosts.end; hosts.first++)
        census->marks[cluster->hosts[hosts.first].vertex] = 1;
}

static void mark_site(Census *census, uint32_t site)
{
    if (census->type == JSLM_NONE)
        mark_hosts(census, site);
    else if (census->linker.requests[census->request].type == census->type)
        census->marks[site] |= census->mark;
    else
        mark_held(census, site);
}

/* Goes down the requests from `parent`, which lies at `scope`, to the one that is being counted. */
static void mark_sites(Census *census, uint32_t parent, uint32_t scope)
{
    Linker *linker = &census->linker;
    uint32_t request = census->request;
    while (linker->requests[request].parent != parent)
        request = linker->requests[request].parent;
    if (request != census->request && jslm_stays_at(linker, request, scope)) {
        mark_sites(census, request, scope);
        return;
    }
    Sites sites = jslm_open_sites(linker, request, scope);
    for (uint32_t site; (site = jslm_first_site(linker, request, scope, &sites)) != JSLM_NONE;
         sites = jslm_sites_after(linker, request, sites, site)) {
        if (!jslm_site_capacity(linker, request, scope, site, 1))
            continue;
        if (request == census->request || (census->type == JSLM_NONE && in_host(&census->search, site)))
            mark_site(census, site);
        else
            mark_sites(census, request, site);
    }
}

static bool takes_all_held(const Census *census, uint32_t index)
{
    const Request *request = &census->linker.requests[index];
    const Type *types = census->search.cluster->types;
    return !census->as_written && request->kind == JSLM_RESOURCE && request->exclusive &&
           request->type != JSLM_NONE && !census->linker.links[index].in_edge && !types[census->type].pool &&
           !types[census->type].nests && (types[request->type].holds & type_bit(census->type));
}

/* Whether a request takes vertices or amounts of the type that no other does, and a known number of them. */
static bool is_counted(const Census *census, uint32_t index)
{
    const Linker *linker = &census->linker;
    const Request *request = &linker->requests[index];
    bool asks = request->kind == JSLM_RESOURCE && request->type == census->type &&
                (request->pool || !linker->links[index].in_edge);
    if (!(asks || takes_all_held(census, index)) || !jslm_total_wanted(linker, index))
        return false;
    for (uint32_t at = request->parent; at != census->binding.job; at = linker->requests[at].parent)
        if (takes_all_held(census, at) ||
            (linker->requests[at].kind == JSLM_EDGE && jslm_is_group(linker, linker->requests[at].parent)))
            return false;
    return true;
}

static bool is_asked(const Census *census, uint32_t index)
{
    const Request *request = &census->linker.requests[index];
    Search unrelaxed = {.requests = census->linker.requests, .counts = census->linker.wanted};
    return request->kind == JSLM_RESOURCE && request->type == census->type && job_total(&unrelaxed, index);
}

static uint32_t list_counted(const Census *census, uint32_t counted[MOST_COUNTED])
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < census->binding.job; i++) {
        if (count < MOST_COUNTED && is_counted(census, i))
            counted[count++] = i;
        else if (census->as_written && is_asked(census, i))
            return 0;
    }
    return count;
}

/* Adds up how much of the type has each set of marks, and clears them. */
static void weigh_marks(Census *census, uint64_t amounts[MARK_SETS])
{
    const jslm_cluster *cluster = census->search.cluster;
    const Type *type = &cluster->types[census->type];
    for (uint32_t position = type->first; position < type->end; position++) {
        uint8_t *marks = &census->marks[cluster->vertex_at[position]];
        uint64_t amount =
            type->pool ? amount_at(cluster, position) - census->search.available->drawn[position] : 1;
        amounts[*marks] = plus(amounts[*marks], amount);
        *marks = 0;
    }
}

static bool type_is_exceeded(Census *census, Excess *excess)
{
    uint32_t counted[MOST_COUNTED];
    uint64_t asked[MARKS] = {0}, amounts[MARK_SETS] = {0};
    uint32_t count = list_counted(census, counted);
    if (count < 2)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        census->request = counted[i];
        census->mark = (uint8_t)(1U << i % MARKS);
        census->holdings = (Holdings){UINT64_MAX, 0, UINT64_MAX};
        mark_sites(census, census->binding.job, ROOT);
        uint64_t units = jslm_total_wanted(&census->linker, counted[i]);
        bool is_holder = census->linker.requests[counted[i]].type != census->type;
        asked[i % MARKS] = plus(asked[i % MARKS], is_holder ? least_held_by(census->holdings, units) : units);
    }
    weigh_marks(census, amounts);
    unsigned all = (1U << smaller(count, MARKS)) - 1;
    for (unsigned set = all; set >= (census->as_written ? all : 1) && !census->search.stopped; set--) {
        *excess = (Excess){.request = counted[0]};
        for (unsigned i = 0; i < MARKS; i++)
            excess->asked = plus(excess->asked, set >> i & 1 ? asked[i] : 0);
        for (unsigned marks = 1; marks <= all; marks++)
            excess->reached = plus(excess->reached, marks & set ? amounts[marks] : 0);
        if (excess->asked > excess->reached)
            return true;
    }
    return false;
}

bool jslm_find_excess(const Search *search, bool as_written, Excess *excess)
{
    Census census;
    if (!begin_census(&census, search, NULL))
        return false;
    census.as_written = as_written;
    bool found = false;
    uint64_t seen = 0;
    for (uint32_t i = 0; !found && i < search->binding->job; i++) {
        census.type = search->requests[i].type;
        if (census.type == JSLM_NONE || census.linker.links[i].flow || (seen & type_bit(census.type)))
            continue;
        seen |= type_bit(census.type);
        found = type_is_exceeded(&census, excess);
    }
    jslm_end_links(&census.linker);
    return found;
}

const uint8_t *jslm_mark_usable_hosts(Search *search)
{
    Census census;
    uint8_t *marks = new_marks(search);
    if (!marks || !begin_census(&census, search, marks))
        return NULL;
    census.type = JSLM_NONE;
    for (census.request = 0; census.request < search->binding->job; census.request++) {
        const Request *request = &search->requests[census.request];
        if (request->kind == JSLM_RESOURCE && request->type != JSLM_NONE &&
            !census.linker.links[census.request].in_edge && !census.linker.links[census.request].flow &&
            (request->exclusive || !search->cluster->types[request->type].outside_hosts) &&
            jslm_total_wanted(&census.linker, census.request))
            mark_sites(&census, search->binding->job, ROOT);
    }
    jslm_end_links(&census.linker);
    return census.search.stopped ? NULL : marks;
}
