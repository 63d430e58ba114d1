/*
 * Depth-first search without recursion. What is left to do is a list of Goals on the scratch stack. A goal
 * that could have been met another way leaves a Retry, and failure goes back to the latest of those. The
 * units of a request take their sites in order, so no two orders of them are both tried.
 *
 * A landing records that a group uses a host. It is a Pick of the per-node root, whose `first` is the group
 * and whose `count` is the host's previous landing.
 */
#include "runtime/links/links.h"

typedef enum {
    PLACE, /* the demand on `sites`, beneath `vertex` */
    OPEN,  /* the demand at `vertex`, and start on what it holds */
    CLOSE, /* the demand at `vertex`, now that all it holds is placed */
    HUB,   /* choose one for a group's flow, from the pool at `sites.first` on */
} Aim;

struct Goal {
    Goal *next;
    Demand demand;
    Kept kept;
    Sites sites;   /* {0} until they have been looked for */
    uint64_t most; /* on the first of the sites */
    uint32_t vertex;
    Aim aim;
    bool retried; /* the first site has failed with more than `most` */
    bool doubted; /* count before going on */
};

struct Retry {
    Retry *previous;
    Goal goal;
    Checkpoint checkpoint;
};

static Goal new_goal(Aim aim, Demand demand, uint32_t vertex)
{
    return (Goal){.aim = aim, .demand = demand, .vertex = vertex, .most = UINT64_MAX, .doubted = true};
}

static Goal keeping(Kept kept, Goal goal)
{
    goal.kept = kept;
    return goal;
}

static void push_goal(Linker *linker, Goal goal)
{
    Goal *top = goal.demand.count ? jslm_scratch(linker->search, 1, sizeof *top) : NULL;
    if (!top)
        return;
    *top = goal;
    top->next = linker->goals;
    linker->goals = top;
}

static void push_retry(Linker *linker, Goal goal)
{
    Retry *top = jslm_scratch(linker->search, 1, sizeof *top);
    if (!top)
        return;
    *top = (Retry){linker->retries, goal, checkpoint(linker->search)};
    top->goal.next = linker->goals;
    linker->retries = top;
}

/* Nothing lies above a goal on top of the stack, so no retry needs it again. */
static Goal pop_goal(Linker *linker)
{
    Goal goal = *linker->goals;
    if ((void *)(linker->goals + 1) == jslm_scratch(linker->search, 0, 1))
        linker->search->scratch_used -= sizeof goal;
    linker->goals = goal.next;
    return goal;
}

static Goal pop_retry(Linker *linker)
{
    Search *search = linker->search;
    Retry retry = *linker->retries;
    search->scratch_used = (size_t)((char *)linker->retries - search->workspace->scratch);
    jslm_roll_back(search, retry.checkpoint);
    linker->retries = retry.previous;
    linker->goals = retry.goal.next;
    linker->backtracked = true;
    return retry.goal;
}

/* ---- Opening and closing units ------------------------------------------------------------------------ */

/* Whether the plain search may place a request beneath `scope`, once and for all. */
static bool is_settled(const Linker *linker, uint32_t request, uint32_t scope)
{
    return linker->links[request].settled &&
           (!linker->by_host || !shape_of(linker->search->cluster, scope)->holds_hosts);
}

/* Whether the plain search can place slots whole, which keeps each on a socket if it can. */
static bool is_settled_slot(const Linker *linker, uint32_t slot, uint32_t vertex)
{
    if (!linker->requests[slot].prefers_socket || !in_host(linker->search, vertex) ||
        first_child(linker->search, slot) == JSLM_NONE)
        return false;
    EACH_WANTED (child, linker, slot)
        if (!is_tie(linker->search->binding, child) && !is_settled(linker, child, vertex))
            return false;
    return true;
}

static Demand wanted_of(const Linker *linker, Demand parent, uint32_t child)
{
    return (Demand){child, parent.first * linker->wanted[child], times(parent.count, linker->wanted[child])};
}

static bool place_settled(Linker *linker, Demand units, uint32_t vertex)
{
    Search *search = linker->search;
    if (is_settled_slot(linker, units.request, vertex))
        return jslm_place(search, units, vertex);
    size_t used = search->scratch_used;
    Demand *demands = jslm_scratch(search, 0, sizeof *demands);
    size_t count = 0;
    EACH_WANTED (child, linker, units.request)
        if (is_settled(linker, child, vertex))
            count += jslm_push_demand(search, wanted_of(linker, units, child));
    bool per_node = search->per_node;
    search->per_node = false; /* there is no host to enter, or it is an edge's target */
    bool placed = jslm_solve(search, demands, count, vertex);
    search->per_node = per_node;
    search->scratch_used = used;
    return placed;
}

/* Hubs and labels come before what depends on them; of rivals, the one with the fewest sites comes first. */
static uint64_t urgency(Linker *linker, const Goal *goal, uint64_t limit)
{
    uint32_t request = goal->demand.request;
    if (goal->aim == HUB)
        return 0;
    if (linker->links[request].holds_target)
        return 1;
    if (linker->requests[request].kind == JSLM_EDGE || goal->kept.count ||
        !linker->requests[linker->requests[request].parent].tangled)
        return 2;
    return 2 + jslm_linked_capacity(linker, request, goal->vertex, limit);
}

/* Sets each `most` to the urgency. Only the order matters, so the roomiest rival is not counted to the end.
 */
static void rank_goals(Linker *linker, Goal *goals, size_t count)
{
    size_t unranked = count;
    for (uint64_t limit = 0; unranked > 1; limit = smaller(limit * 16 + 2, JSLM_MAX_MEMBERS)) {
        for (size_t i = 0; i < count; i++) {
            uint64_t rank = goals[i].most == UINT64_MAX ? urgency(linker, &goals[i], limit) : UINT64_MAX;
            if (goals[i].most == UINT64_MAX && (rank < 2 + limit || limit == JSLM_MAX_MEMBERS)) {
                goals[i].most = rank;
                unranked--;
            }
        }
    }
}

static int most_urgent_last(const void *left, const void *right)
{
    const Goal *a = left;
    const Goal *b = right;
    if (a->most != b->most)
        return a->most < b->most ? 1 : -1;
    return a->demand.request < b->demand.request ? 1 : -1;
}

/* Reorders the goals that lie side by side from `first` up to the top. */
static void sort_goals(Linker *linker, Goal *first)
{
    size_t count = (size_t)((Goal *)jslm_scratch(linker->search, 0, 1) - first);
    if (count < 2)
        return;
    Goal *after = first->next;
    rank_goals(linker, first, count);
    jslm_sort(first, count, sizeof *first, most_urgent_last);
    for (size_t i = 0; i < count; i++) {
        first[i].most = UINT64_MAX;
        first[i].next = i ? &first[i - 1] : after;
    }
}

static bool start_children(Linker *linker, Demand units, uint32_t vertex, Kept kept)
{
    bool group = jslm_is_group(linker, units.request);
    Goal *first = jslm_scratch(linker->search, 0, 1);
    EACH_WANTED (child, linker, units.request) {
        Demand demand = wanted_of(linker, units, child);
        if (linker->links[child].flow && group)
            push_goal(linker, new_goal(HUB, demand, vertex));
        else if (linker->links[child].flow && !jslm_draw_flow(linker, child, vertex, demand.count))
            return false;
        else if (!linker->links[child].flow && (kept.count || !is_settled(linker, child, vertex)) &&
                 !(group && linker->requests[child].kind == JSLM_EDGE))
            push_goal(linker,
                      keeping(jslm_kept_of_child(linker, kept, child), new_goal(PLACE, demand, vertex)));
    }
    if (!kept.count && !place_settled(linker, units, vertex))
        return false;
    sort_goals(linker, first);
    return true;
}

static void note_progress(Linker *linker, Demand units, uint32_t vertex)
{
    Search *search = linker->search;
    Progress *progress = &linker->progress[units.request];
    jslm_change(search, &progress->vertex, vertex);
    jslm_change(search, &progress->unit, units.first);
    jslm_change(search, &progress->first_pick, pick_count(search));
    jslm_change(search, &progress->placed, progress->placed + units.count);
    jslm_change(search, &progress->open, true);
    if (linker->links[units.request].is_target) {
        jslm_change(search, &linker->notes[vertex].granted_to, units.request + 1);
        jslm_change(search, &linker->notes[vertex].granted_at, pick_count(search));
    }
}

/* What a host gave on landing may have come out of the site. */
static bool is_still_free(const Search *search, Demand units, uint32_t vertex)
{
    uint32_t position = search->cluster->vertices[vertex].position;
    return shape_of(search->cluster, vertex)->is_host ||
           (jslm_next_candidate(search, units.request, (Range){position, position + 1}) == vertex &&
            jslm_units_at(search, units.request, vertex, units.count) == units.count);
}

static bool open_units(Linker *linker, Demand units, uint32_t vertex, Kept kept)
{
    const Request *request = &linker->requests[units.request];
    if (request->kind == JSLM_RESOURCE && !kept.count && !is_still_free(linker->search, units, vertex))
        return false;
    if (request->kind == JSLM_RESOURCE && !request->pool)
        jslm_reserve(linker->search, vertex);
    note_progress(linker, units, vertex);
    push_goal(linker, keeping(kept, new_goal(CLOSE, units, vertex)));
    return start_children(linker, units, vertex, kept);
}

/* Edges that were given a target before their label was placed must have guessed right. */
static bool labels_hold(const Linker *linker, uint32_t common)
{
    const Search *search = linker->search;
    for (uint64_t i = linker->progress[common].first_pick; i < pick_count(search); i++) {
        const Pick *pick = pick_at(search, i);
        if (pick->request != search->binding->job)
            continue;
        uint32_t edge = link_request(pick);
        if (linker->links[edge].common == common && !jslm_label_means(linker, edge, pick->vertex))
            return false;
    }
    return true;
}

static bool close_units(Linker *linker, Demand units, uint32_t vertex, Kept kept)
{
    Search *search = linker->search;
    if (linker->links[units.request].is_common && !labels_hold(linker, units.request))
        return false;
    EACH_WANTED (child, linker, units.request)
        if (linker->links[child].flow && jslm_is_group(linker, units.request) &&
            !jslm_draw_group_flow(linker, child))
            return false;
    jslm_change(search, &linker->progress[units.request].open, false);
    if (linker->requests[units.request].kind == JSLM_EDGE) {
        search->stopped |= units.count > JSLM_MAX_MEMBERS;
        while (units.count > 0 && !search->stopped)
            jslm_pick(search, split_off(&units, 1), vertex);
    } else if (units.request < search->binding->job &&
               (kept.count || !is_settled_slot(linker, units.request, vertex))) {
        if (kept.count && linker->requests[units.request].pool)
            jslm_unmark_amount(linker, units, vertex);
        jslm_pick(search, units, vertex);
    }
    return true;
}

/* ---- Landing on a host -------------------------------------------------------------------------------- */

static void land_group(Linker *linker, uint32_t group, uint32_t host)
{
    Search *search = linker->search;
    jslm_pick(search, (Demand){search->binding->per_node, group, linker->notes[host].landing}, host);
    jslm_change(search, &linker->notes[host].landing, pick_count(search));
    EACH_WANTED (edge, linker, group) {
        if (linker->requests[edge].kind != JSLM_EDGE)
            continue;
        uint64_t *numbered = &linker->progress[edge].numbered;
        push_goal(linker, new_goal(PLACE, (Demand){edge, *numbered, linker->wanted[edge]}, host));
        jslm_change(search, numbered, *numbered + linker->wanted[edge]);
    }
}

static void land(Linker *linker, uint32_t request, uint32_t host)
{
    for (uint32_t i = 0; i < linker->tie_count; i++) {
        uint32_t group = linker->requests[linker->ties[i]].parent;
        if (group != linker->search->binding->per_node && group != request &&
            jslm_ties_hosts(linker, linker->ties[i], request) && !jslm_has_landed(linker, group, host))
            land_group(linker, group, host);
    }
    Demand per_node;
    if (jslm_enter_host(linker->search, host, &per_node))
        push_goal(linker, keeping(jslm_kept_per_node(linker, host), new_goal(OPEN, per_node, host)));
}

/* ---- Choosing ----------------------------------------------------------------------------------------- */

/* Whether units that share a site must still be opened one at a time, because each has choices of its own. */
static bool goes_singly(const Linker *linker, uint32_t request)
{
    if (linker->links[request].is_common ||
        (linker->requests[request].kind == JSLM_EDGE && linker->wanted[request] > 1))
        return true;
    EACH_WANTED (child, linker, request)
        if (is_tie(linker->search->binding, child) &&
            (jslm_is_group(linker, request) || (!linker->links[child].flow && linker->wanted[child] > 1)))
            return true;
    return false;
}

/* Puts some of a goal's units on a site, and leaves the rest for later. */
static void take(Linker *linker, Goal goal, uint32_t site, uint64_t count)
{
    uint32_t request = goal.demand.request;
    uint32_t host = jslm_landing_host(linker, request, goal.vertex, site);
    bool edge = linker->requests[request].kind == JSLM_EDGE;
    Demand units = split_off(&goal.demand, count);
    Kept kept = {goal.kept.first, smaller(goal.kept.count, count)};
    goal.kept = (Kept){kept.first + count, goal.kept.count - kept.count};
    push_goal(linker, goal);
    push_goal(linker, keeping(kept, new_goal(OPEN, units, site)));
    if (edge)
        jslm_pick(linker->search, (Demand){linker->search->binding->job, link_key(request, goal.vertex), 0},
                  site);
    else if (site != goal.vertex &&
             linker->links[request].supplier == shape_of(linker->search->cluster, goal.vertex)->type &&
             goal.vertex != ROOT)
        jslm_pick(linker->search, (Demand){linker->search->binding->job, link_key(request, site), 0},
                  goal.vertex);
    if (host != JSLM_NONE)
        land(linker, request, host);
}

/* An edge that takes nothing from a known target is as well off with one as with another. */
static bool any_site_will_do(const Linker *linker, uint32_t request)
{
    return linker->requests[request].kind == JSLM_EDGE &&
           linker->requests[request].first_child == JSLM_NONE &&
           (linker->links[request].target == JSLM_NONE || jslm_label_is_placed(linker, request));
}

static void take_first_site(Linker *linker, Goal goal, uint32_t site, uint64_t count)
{
    uint32_t request = goal.demand.request;
    bool singly = goes_singly(linker, request);
    count = singly ? 1 : count;
    Goal retry = goal;
    retry.most = count - 1;
    retry.retried = true;
    if (!any_site_will_do(linker, request))
        push_retry(linker, retry);
    bool distinct = linker->requests[request].kind == JSLM_RESOURCE ||
                    (linker->requests[request].kind == JSLM_EDGE && linker->wanted[request] > 1);
    if (goal.retried && linker->requests[request].pool)
        goal.sites = jslm_sites_unlike(linker, request, goal.vertex, goal.sites, site);
    else if (distinct || !singly)
        goal.sites = jslm_sites_after(linker, request, goal.sites, site);
    goal.most = UINT64_MAX;
    goal.retried = goal.doubted = false;
    take(linker, goal, site, count);
}

/* After the first site has failed with more than `most`: whether the others can make up for it. */
static bool reconsider(Linker *linker, Goal *goal)
{
    uint32_t request = goal->demand.request;
    uint32_t site = jslm_first_site(linker, request, goal->vertex, &goal->sites);
    if (site == JSLM_NONE)
        return false;
    Sites others = goal->most == 0 || linker->requests[request].pool
                       ? jslm_sites_unlike(linker, request, goal->vertex, goal->sites, site)
                       : jslm_sites_after(linker, request, goal->sites, site);
    uint64_t rest = goal->demand.count - goal->most;
    if (goal->most == 0) {
        goal->sites = jslm_sites_with_consumers(linker, request, others);
        goal->most = UINT64_MAX;
        goal->retried = false;
    }
    goal->doubted = false;
    return (rest == 1 && !goal->retried) ||
           jslm_sites_capacity(linker, request, goal->vertex, others, rest) == rest;
}

static bool place(Linker *linker, Goal goal)
{
    uint32_t request = goal.demand.request;
    uint64_t count = goal.demand.count;
    if (linker->pins && !goal.kept.count)
        goal.kept = jslm_kept_of_host(linker, goal.demand, goal.vertex);
    if (goal.kept.count) {
        uint32_t site = jslm_pinned_site(linker, request, goal.kept, &count);
        take(linker, goal, site == JSLM_NONE ? goal.vertex : site, count);
        return true;
    }
    if (jslm_stays_at(linker, request, goal.vertex)) {
        take(linker, goal, goal.vertex, goes_singly(linker, request) ? 1 : count);
        return true;
    }
    if (goal.sites.first == 0 && !goal.sites.order)
        goal.sites =
            jslm_order_sites(linker, request, goal.vertex, jslm_open_sites(linker, request, goal.vertex));
    /* The job's totals were counted just now. */
    goal.doubted &= linker->pins || goal.vertex != ROOT || linker->by_host || pick_count(linker->search) > 0;
    if (goal.retried ? !reconsider(linker, &goal)
                     : goal.doubted && count > 1 &&
                           jslm_sites_capacity(linker, request, goal.vertex, goal.sites, count) < count)
        return false;
    for (uint32_t site; (site = jslm_first_site(linker, request, goal.vertex, &goal.sites)) != JSLM_NONE;
         goal.sites = jslm_sites_past(linker, request, goal.vertex, goal.sites, site)) {
        uint64_t units = jslm_site_capacity(linker, request, goal.vertex, site, smaller(count, goal.most));
        if (units > 0) {
            take_first_site(linker, goal, site, units);
            return true;
        }
        goal.most = UINT64_MAX;
        goal.retried = false;
    }
    return false;
}

static bool choose_hub(Linker *linker, Goal goal)
{
    uint32_t hub = jslm_next_hub(linker, goal.demand.request, &goal.sites.first);
    if (hub != JSLM_NONE)
        push_retry(linker, goal);
    else if (!jslm_may_lack_hub(linker, goal.demand.request))
        return false;
    jslm_change(linker->search, &linker->progress[goal.demand.request].hub, hub);
    return true;
}

static bool pursue(Linker *linker, Goal goal)
{
    if (goal.aim == PLACE)
        return place(linker, goal);
    if (goal.aim == HUB)
        return choose_hub(linker, goal);
    return (goal.aim == OPEN ? open_units : close_units)(linker, goal.demand, goal.vertex, goal.kept);
}

bool jslm_pursue_goals(Linker *linker)
{
    Search *search = linker->search;
    Kept all = {0, linker->pins != NULL};
    for (Goal goal = keeping(all, new_goal(OPEN, (Demand){search->binding->job, 0, 1}, ROOT));;) {
        bool met = pursue(linker, goal);
        if (search->stopped || (!met && (!linker->retries || !spend_step(search))))
            return false;
        if (met && !linker->goals)
            return true;
        goal = met ? pop_goal(linker) : pop_retry(linker);
    }
}
