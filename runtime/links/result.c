/* Sets up a search with links, and turns what it found into an allocation. */
#include "runtime/links/links.h"

static void list_ties(Linker *linker, uint32_t parent)
{
    EACH_WANTED (child, linker, parent) {
        const Request *request = &linker->requests[child];
        if (request->passes || request->borrows)
            linker->tested |= type_bit(request->type);
        if (linker->links[child].match)
            linker->tested = UINT64_MAX; /* a match function may tell any two vertices apart */
        if (is_tie(linker->search->binding, child)) {
            linker->ties[linker->tie_count++] = child;
            linker->by_host |= jslm_is_group(linker, parent);
        }
        list_ties(linker, child);
    }
}

bool jslm_begin_links(Linker *linker, Search *search)
{
    const jslm_binding *binding = search->binding;
    uint32_t total = request_total(binding);
    *linker = (Linker){.search = search,
                       .requests = search->requests,
                       .links = binding->links,
                       .notes = search->workspace->notes,
                       .wanted = search->counts,
                       .by_host = search->per_node,
                       .tightest = JSLM_NONE,
                       .scratch_used = search->scratch_used};
    uint64_t *relaxed = jslm_scratch(search, total, 2 * sizeof(uint64_t) + sizeof(Progress));
    if (!relaxed)
        return false;
    search->counts = memcpy(relaxed, linker->wanted, total * sizeof *relaxed);
    linker->progress = memset(relaxed + total, 0, total * sizeof(Progress));
    linker->ties = (uint32_t *)(linker->progress + total);
    jslm_relax(binding, relaxed);
    list_ties(linker, binding->job);
    list_ties(linker, binding->per_node);
    return true;
}

void jslm_end_links(Linker *linker)
{
    jslm_roll_back(linker->search, (Checkpoint){0});
    linker->search->counts = linker->wanted;
    linker->search->supplies = linker->search->supplies_end = NULL;
    linker->search->scratch_used = linker->scratch_used;
}

/* Requests that compete are refuted far sooner by the plain search than by backtracking here. */
static bool relaxed_plan_fits(Search *search)
{
    bool tangled = search->per_node;
    for (uint32_t i = 0; i < request_total(search->binding); i++)
        tangled |= search->requests[i].tangled;
    if (!tangled)
        return true;
    bool fits = jslm_fill(search, (Demand){search->binding->job, 0, 1}, ROOT);
    jslm_roll_back(search, (Checkpoint){0});
    return fits;
}

/* A vertex is held exclusively once, however many edges lead to it: their other picks get a count of 0. */
static void hold_targets_once(Linker *linker)
{
    Search *search = linker->search;
    uint64_t stamp = ++search->workspace->stamp;
    for (jslm_request_kind kind = JSLM_RESOURCE; kind <= JSLM_EDGE; kind += JSLM_EDGE - JSLM_RESOURCE) {
        for (uint64_t i = 0; i < pick_count(search); i++) {
            Pick *pick = pick_at(search, i);
            const Request *request = &linker->requests[pick->request];
            if (request->kind != kind || !request->exclusive || request->covered)
                continue;
            if (linker->notes[pick->vertex].seen == stamp)
                pick->count = 0;
            for (uint32_t j = 0; j < pick->count; j++)
                linker->notes[pick->vertex + j].seen = stamp;
        }
    }
}

/* An edge to a label that takes nothing from it is a link and no more. */
static bool is_bare_link(const Linker *linker, uint32_t request)
{
    return linker->links[request].target != JSLM_NONE && linker->requests[request].first_child == JSLM_NONE;
}

static void drop_working_picks(Linker *linker)
{
    Search *search = linker->search;
    uint64_t kept = 0;
    for (uint64_t i = 0; i < pick_count(search); i++) {
        Pick pick = *pick_at(search, i);
        if (pick.request != search->binding->per_node && !is_bare_link(linker, pick.request))
            *pick_at(search, kept++) = pick;
    }
    search->workspace->picks.length = kept * sizeof(Pick);
}

/* A group's edge has units for each host, not for each parent, so it becomes a root like the per-node one. */
static void make_root(jslm_allocation *allocation, uint32_t edge)
{
    Granted *granted = allocation->requests;
    Granted *per_node = &granted[allocation->request_count - 1];
    uint32_t *place = &granted[granted[edge].parent].first_child;
    while (*place != edge)
        place = &granted[*place].next_sibling;
    *place = granted[edge].next_sibling;
    granted[edge].parent = JSLM_NONE;
    granted[edge].each = granted[edge].pick_count;
    granted[edge].next_sibling = per_node->next_sibling;
    per_node->next_sibling = edge;
}

static void describe_links(const Linker *linker, jslm_allocation *allocation)
{
    Granted *granted = allocation->requests;
    for (uint32_t i = 0; i < linker->tie_count; i++) {
        uint32_t tie = linker->ties[i];
        granted[tie].flow = linker->links[tie].flow;
        if (granted[tie].flow || is_bare_link(linker, tie))
            granted[tie].each = 0;
        else if (jslm_is_group(linker, granted[tie].parent))
            make_root(allocation, tie);
    }
    for (uint32_t i = 0; i < linker->search->binding->job; i++) {
        granted[i].subsystem = linker->links[i].name;
        granted[i].depth = 0;
        for (uint32_t above = granted[i].parent; above != JSLM_NONE; above = granted[above].parent)
            granted[i].depth += granted[above].hold != HOLD_NOTHING;
    }
}

static void keep_allocation(Linker *linker)
{
    Search *search = linker->search;
    uint64_t *relaxed = search->counts;
    drop_working_picks(linker);
    hold_targets_once(linker);
    search->counts = linker->wanted;
    jslm_keep_allocation(search);
    search->counts = relaxed;
    if (!search->out_of_memory)
        describe_links(linker, (jslm_allocation *)search->workspace->allocation.data);
}

bool jslm_place_linked(Search *search, bool keep)
{
    Linker linker;
    bool known_to_fit = search->policy != NULL;
    bool begun = jslm_begin_links(&linker, search);
    if (begun)
        jslm_allow_leaps(&linker);
    bool placed = begun && jslm_exceeded_budget(&linker) == JSLM_NONE &&
                  (known_to_fit || (jslm_hosts_suffice(&linker) && jslm_totals_allow(&linker) &&
                                    jslm_labels_allow(&linker) && relaxed_plan_fits(search))) &&
                  jslm_pursue_goals(&linker);
    if (placed && keep)
        keep_allocation(&linker);
    jslm_end_links(&linker);
    return placed && !search->out_of_memory;
}

bool jslm_place_pinned(Search *search, const Pins *pins)
{
    Linker linker;
    bool begun = jslm_begin_links(&linker, search);
    linker.pins = pins;
    if (begun) {
        jslm_allow_leaps(&linker);
        jslm_mark_pins(&linker);
    }
    bool placed = begun && jslm_exceeded_budget(&linker) == JSLM_NONE && jslm_pursue_goals(&linker);
    if (placed)
        keep_allocation(&linker);
    jslm_end_links(&linker);
    return placed && !search->out_of_memory;
}

static uint64_t room_anywhere(Linker *linker, uint32_t request, uint64_t limit)
{
    if (jslm_counts_anywhere(linker, request))
        return jslm_linked_capacity(linker, request, ANYWHERE, limit);
    EACH_WANTED (child, linker, request) {
        uint64_t wanted = times(limit, linker->wanted[child]);
        uint64_t room =
            is_tie(linker->search->binding, child) ? wanted : room_anywhere(linker, child, wanted);
        limit = room < wanted ? room / linker->wanted[child] : limit;
    }
    return limit;
}

uint64_t jslm_linked_bound(Search *search, uint32_t request, uint64_t limit)
{
    Linker linker;
    search->stopped = search->out_of_memory;
    if (jslm_begin_links(&linker, search)) {
        uint64_t counted = room_anywhere(&linker, request, limit);
        limit = search->stopped ? limit : counted;
    }
    jslm_end_links(&linker);
    return limit;
}
