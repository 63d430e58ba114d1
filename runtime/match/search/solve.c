/*
 * Places demands that may compete. Each group of rivals is tried by the cheapest means first: in the order
 * written, then by counting, then with the scarcest first, and only then by splitting it over subtrees.
 */
#include "runtime/match/search/search.h"

enum { MAX_REORDERINGS = 3 };

size_t jslm_push_demand(Search *search, Demand demand)
{
    Demand *top = demand.count ? jslm_scratch(search, 1, sizeof *top) : NULL;
    if (top)
        *top = demand;
    return top != NULL;
}

size_t jslm_push_children(Search *search, Demand parent)
{
    size_t count = 0;
    for (uint32_t child = first_child(search, parent.request); child != JSLM_NONE;
         child = next_sibling(search, child))
        count += jslm_push_demand(search, child_demand(search, parent, child));
    return count;
}

static void move_forward(Demand *demands, size_t from, size_t to)
{
    Demand moved = demands[from];
    memmove(&demands[to + 1], &demands[to], (from - to) * sizeof *demands);
    demands[to] = moved;
}

/* Above the hosts, what is asked per node can set any request against any other, or against itself. */
static bool is_all_tangled(const Search *search, uint32_t scope)
{
    return search->per_node && search->binding->per_node_tangled && !in_host(search, scope);
}

/* Moves the first demand's rivals, and theirs, up behind it. Returns the size of the group. */
static size_t gather_rivals(const Search *search, Demand *demands, size_t count)
{
    Footprint group = search->requests[demands[0].request].footprint;
    size_t size = 1;
    for (size_t before = 0; before != size;) {
        before = size;
        for (size_t i = size; i < count; i++) {
            Footprint footprint = search->requests[demands[i].request].footprint;
            if (competes(group, footprint)) {
                group = joined(group, footprint);
                move_forward(demands, i, size++);
            }
        }
    }
    return size;
}

/* Returns the index of the first that fails, having taken back the others; `count` if none does. */
static size_t place_in_order(Search *search, const Demand *demands, size_t count, uint32_t scope)
{
    Checkpoint before = checkpoint(search);
    size_t placed = 0;
    while (placed < count && jslm_place(search, demands[placed], scope))
        placed++;
    if (placed < count)
        jslm_roll_back(search, before);
    return placed;
}

static bool enough_of_type(const Search *search, const Demand *demands, size_t count, uint32_t scope,
                           uint32_t type)
{
    uint64_t need = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t request = demands[i].request;
        uint64_t each = plus(search->requests[request].type == type,
                             jslm_need_within(search->binding, search->counts, request, type));
        need = plus(need, times(each, demands[i].count));
    }
    return need == 0 || need <= jslm_open_amount(search, type, scope);
}

/* Whether there is enough of each type for all of them, and room for each alone. */
static bool counts_allow(const Search *search, const Demand *demands, size_t count, uint32_t scope)
{
    const Shape *shape = shape_of(search->cluster, scope);
    for (uint32_t i = 0; i < shape->tally_count; i++)
        if (!enough_of_type(search, demands, count, scope,
                            search->cluster->tallies[shape->first_tally + i].type))
            return false;
    for (size_t i = 0; i < count; i++)
        if (demands[i].count == UINT64_MAX ||
            jslm_capacity(search, demands[i].request, scope, demands[i].count) < demands[i].count)
            return false;
    return true;
}

/* Replaces the slots anchored at `scope` by what they hold, or if there are none, splits. */
static bool open_slots_and_split(Search *search, Demand *demands, size_t count, uint32_t scope)
{
    size_t used = search->scratch_used;
    Demand *opened = jslm_scratch(search, 0, sizeof *opened);
    size_t opened_count = 0;
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        bool anchored = is_anchored_at(search, demands[i].request, scope);
        if (anchored)
            jslm_pick(search, demands[i], scope);
        opened_count += (anchored ? jslm_push_children : jslm_push_demand)(search, demands[i]);
        any |= anchored;
    }
    bool placed = !search->stopped && (any ? jslm_solve : jslm_split)(search, opened, opened_count, scope);
    search->scratch_used = used;
    return placed;
}

static bool solve_group(Search *search, Demand *demands, size_t count, uint32_t scope)
{
    size_t failed = place_in_order(search, demands, count, scope);
    if (failed == count)
        return true;
    bool alone = count == 1 && !search->requests[demands[0].request].nests && !is_all_tangled(search, scope);
    if (alone || search->stopped || !counts_allow(search, demands, count, scope))
        return false;
    for (size_t tries = smaller(count - 1, MAX_REORDERINGS); tries > 0 && failed > 0 && spend_step(search);
         tries--) {
        move_forward(demands, failed, 0);
        failed = place_in_order(search, demands, count, scope);
        if (failed == count)
            return true;
    }
    return spend_step(search) && open_slots_and_split(search, demands, count, scope);
}

bool jslm_solve(Search *search, Demand *demands, size_t count, uint32_t scope)
{
    while (count > 0 && !search->stopped) {
        size_t size = is_all_tangled(search, scope) ? count : gather_rivals(search, demands, count);
        if (!solve_group(search, demands, size, scope))
            return false;
        demands += size;
        count -= size;
    }
    return !search->stopped;
}
