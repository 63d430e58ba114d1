/*
 * Pins: the units that a job keeps when it is resized. The search goes through them as through any others, so
 * that links and flows come out right, but each has just the one site that it had.
 */
#include "runtime/links/links.h"

/* Whether a request's units are numbered by the hosts that it leaves from, and not by its parent's units. */
static bool goes_by_host(const Linker *linker, uint32_t request)
{
    uint32_t parent = linker->requests[request].parent;
    return linker->requests[request].kind == JSLM_EDGE &&
           (parent == linker->search->binding->per_node || jslm_is_group(linker, parent));
}

static bool holds_range(const Linker *linker, uint32_t request)
{
    uint32_t above = linker->pins->range;
    while (above != JSLM_NONE && above != request)
        above = linker->requests[above].parent;
    return above == request && request != linker->pins->range;
}

void jslm_mark_pins(Linker *linker)
{
    Search *search = linker->search;
    const jslm_allocation *old = linker->pins->old;
    for (const Pick *pick = allocation_picks(old), *end = pick + old->pick_count; pick < end; pick++) {
        if (linker->requests[pick->request].kind != JSLM_RESOURCE || linker->links[pick->request].flow)
            continue;
        if (holds_range(linker, pick->request))
            jslm_reserve(search, pick->vertex);
        else
            jslm_pick(search, (Demand){pick->request, pick->first, pick->count}, pick->vertex);
        search->workspace->picks.length = 0;
    }
}

void jslm_unmark_amount(Linker *linker, Demand units, uint32_t pool)
{
    Search *search = linker->search;
    uint64_t *drawn = &search->workspace->drawn[search->cluster->vertices[pool].position];
    jslm_change(search, drawn, *drawn - smaller(*drawn, units.count));
}

Kept jslm_kept_of_child(const Linker *linker, Kept parent, uint32_t child)
{
    if (!parent.count || goes_by_host(linker, child))
        return (Kept){0};
    const Granted *old = &linker->pins->old->requests[child];
    if (old->parent != linker->requests[child].parent)
        return (Kept){0}; /* it is forged, and its units do not follow its parent's */
    return (Kept){parent.first * old->each, smaller(old->each, linker->wanted[child])};
}

/* The first resource of each unit of what is asked per node tells which host gave it. */
Kept jslm_kept_per_node(const Linker *linker, uint32_t host)
{
    const jslm_allocation *old = linker->pins ? linker->pins->old : NULL;
    uint32_t request = linker->search->binding->per_node;
    uint64_t each = 1;
    while (old && request != JSLM_NONE && linker->requests[request].kind != JSLM_RESOURCE) {
        request = first_child(linker->search, request);
        each = request == JSLM_NONE ? each : times(each, old->requests[request].each);
    }
    if (!old || request == JSLM_NONE)
        return (Kept){0};
    const Pick *pick = allocation_picks(old) + old->requests[request].first_pick;
    for (const Pick *end = pick + old->requests[request].pick_count; pick < end; pick++)
        if (host_around(linker->search->cluster, pick->vertex) == host)
            return (Kept){pick->first / each, 1};
    return (Kept){0};
}

/* The first unit not yet kept whose target is the one of an old link. */
static Kept keep_link(Linker *linker, uint32_t edge, const Pick *link)
{
    const Pins *pins = linker->pins;
    const Pick *picks = allocation_picks(pins->old);
    uint32_t first = pins->old->requests[edge].first_pick;
    for (uint32_t i = first; i < first + pins->old->requests[edge].pick_count; i++) {
        if (picks[i].vertex != link->vertex || has_bit(pins->used, i))
            continue;
        jslm_change(linker->search, &pins->used[i / WORD_BITS], pins->used[i / WORD_BITS] | bit_of(i));
        return (Kept){picks[i].first, 1};
    }
    return (Kept){0};
}

Kept jslm_kept_of_host(Linker *linker, Demand demand, uint32_t host)
{
    if (!linker->pins || !goes_by_host(linker, demand.request))
        return (Kept){0};
    const jslm_allocation *old = linker->pins->old;
    const Granted *job = &old->requests[linker->search->binding->job];
    const Pick *links = allocation_picks(old) + job->first_pick;
    uint64_t key = link_key(demand.request, host), at;
    BISECT(at, job->pick_count, links[at].first < key);
    at += demand.first % linker->wanted[demand.request];
    return at < job->pick_count && links[at].first == key ? keep_link(linker, demand.request, &links[at])
                                                          : (Kept){0};
}

uint32_t jslm_pinned_site(const Linker *linker, uint32_t request, Kept kept, uint64_t *units)
{
    const jslm_allocation *old = linker->pins->old;
    const Granted *granted = &old->requests[request];
    *units = 1;
    if (granted->hold == HOLD_NOTHING)
        return JSLM_NONE;
    const Pick *pick = jslm_find_pick(old, granted, kept.first);
    uint64_t offset = kept.first - pick->first;
    if (linker->requests[request].kind == JSLM_RESOURCE && linker->requests[request].first_child == JSLM_NONE)
        *units = smaller(kept.count, pick->count - offset);
    return pick->vertex + (comes_in_runs(granted) ? (uint32_t)offset : 0);
}
