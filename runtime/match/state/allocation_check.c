/*
 * Judges a decoded allocation. The rest of the library trusts an allocation, so all that it relies on is
 * checked here: the requests are a tree, their picks fill their units, and the cluster has room for them.
 */
#include "runtime/match/state/allocation.h"

#define UNSEEN (JSLM_NONE - 1) /* the parent of a request that the walk has not reached */

static bool is_vertex(const jslm_cluster *cluster, uint32_t vertex)
{
    return vertex != ROOT && vertex < cluster->vertex_count;
}

static bool is_run(const jslm_cluster *cluster, const Pick *pick)
{
    return pick->count <= 1 || (is_leaf(cluster, pick->vertex) && !is_foreign_vertex(cluster, pick->vertex) &&
                                pick->count <= cluster->vertices[pick->vertex].run_end - pick->vertex);
}

static bool is_sound_pick(const jslm_allocation *allocation, const Pick *pick)
{
    const jslm_cluster *cluster = allocation->cluster;
    const Granted *request = &allocation->requests[pick->request];
    if (request->hold == HOLD_SLOT)
        return pick->count > 0 && !request->flow;
    if (pick->vertex == ROOT ||
        (request->flow && (request->hold != HOLD_AMOUNT || owner_of(cluster, pick->vertex) == JSLM_NONE)))
        return false;
    if (is_link(allocation, pick))
        return link_request(pick) < allocation->request_count && is_vertex(cluster, (uint32_t)pick->first);
    if (request->hold == HOLD_AMOUNT)
        return is_pool(cluster, pick->vertex) && pick->count > 0 &&
               pick->count <= shape_of(cluster, pick->vertex)->amount;
    bool borrowed = pick->count == 0 && request->hold == HOLD_EXCLUSIVE && !request->covered;
    return comes_in_runs(request) && (borrowed || (pick->count > 0 && is_run(cluster, pick)));
}

/* Whether a request's picks are its `units`, each once and in order. */
static bool fills_units(const jslm_allocation *allocation, const Granted *request, uint64_t units)
{
    if (request->flow)
        return request->each == 0;
    if (request->hold == HOLD_NOTHING) {
        bool per_node = request == &allocation->requests[allocation->request_count - 1];
        return request->each <= (per_node ? allocation->cluster->host_count : 1);
    }
    const Pick *picks = allocation_picks(allocation) + request->first_pick;
    uint64_t filled = 0;
    for (uint32_t i = 0; i < request->pick_count; i++) {
        if (picks[i].first != filled)
            return false;
        filled = plus(filled, larger(picks[i].count, 1));
    }
    return filled == units && units < UINT64_MAX;
}

/* Where the walk is: under `parent`, which has `units`, with `level` requests above, `depth` of them seen by
 * callers. */
typedef struct {
    uint32_t parent, level, depth;
    uint64_t units;
} Above;

static bool walk_siblings(jslm_allocation *allocation, uint32_t index, Above above)
{
    for (; index != JSLM_NONE; index = allocation->requests[index].next_sibling) {
        Granted *request = &allocation->requests[index];
        uint64_t units = times(above.units, request->each);
        if (request->parent != UNSEEN || above.level > 2 * JSLM_MAX_DEPTH || above.depth > JSLM_MAX_DEPTH ||
            !fills_units(allocation, request, units))
            return false;
        request->parent = above.parent;
        request->depth = above.depth;
        Above inside = {index, above.level + 1, above.depth + (request->hold != HOLD_NOTHING), units};
        if (!walk_siblings(allocation, request->first_child, inside))
            return false;
    }
    return true;
}

static bool is_tree(jslm_allocation *allocation)
{
    uint32_t job = allocation->request_count - 2;
    Granted *requests = allocation->requests;
    for (uint32_t i = 0; i < allocation->request_count; i++)
        requests[i].parent = UNSEEN;
    if (requests[job].each != 1 || requests[job].hold != HOLD_NOTHING ||
        !walk_siblings(allocation, job, (Above){.parent = JSLM_NONE, .units = 1}))
        return false;
    for (uint32_t i = 0; i < allocation->request_count; i++)
        if (requests[i].parent == UNSEEN)
            return false;
    return true;
}

/* A slot takes no room of its own, so without this a few bytes could name more than could ever be walked. */
static bool slots_are_bounded(const jslm_allocation *allocation)
{
    const Pick *picks = allocation_picks(allocation);
    uint64_t held = 0;
    uint64_t slots = 0;
    for (uint32_t i = 0; i < allocation->pick_count; i++) {
        Hold hold = allocation->requests[picks[i].request].hold;
        if (hold == HOLD_SLOT)
            slots = plus(slots, picks[i].count);
        else if (hold != HOLD_NOTHING)
            held = plus(held, picks[i].count);
    }
    return allocation->slot_count <= slots && slots <= plus(times(held, JSLM_MAX_DEPTH), JSLM_MAX_MEMBERS);
}

static int by_vertex_then_largest(const void *left, const void *right)
{
    const Pick *a = left;
    const Pick *b = right;
    if (a->vertex != b->vertex)
        return a->vertex < b->vertex ? -1 : 1;
    return (a->count < b->count) - (a->count > b->count);
}

/* Whether no pool is overdrawn, and each exclusive vertex is held exactly once. `picks` are by vertex. */
static bool has_room(const jslm_allocation *allocation, const Pick *picks)
{
    uint64_t held_end = 0;
    uint64_t drawn = 0;
    for (uint32_t i = 0; i < allocation->pick_count; i++) {
        const Pick *pick = &picks[i];
        const Granted *request = &allocation->requests[pick->request];
        if (i > 0 && picks[i - 1].vertex != pick->vertex)
            drawn = 0;
        if (holds_resources(request) && request->hold == HOLD_AMOUNT) {
            drawn = plus(drawn, pick->count);
            if (drawn > shape_of(allocation->cluster, pick->vertex)->amount)
                return false;
        } else if (holds_resources(request) && request->hold == HOLD_EXCLUSIVE) {
            if ((pick->vertex < held_end) != (pick->count == 0))
                return false;
            held_end = larger(held_end, pick->vertex + pick->count);
        }
    }
    return true;
}

jslm_status jslm_check_allocation(jslm_allocation *allocation, jslm_error *error)
{
    const Pick *picks = allocation_picks(allocation);
    for (uint32_t i = 0; i < allocation->pick_count; i++)
        if (!is_sound_pick(allocation, &picks[i]))
            return jslm_fail(error, JSLM_INVALID, "the allocation names resources that the cluster lacks");
    if (!is_tree(allocation) || !slots_are_bounded(allocation))
        return jslm_fail(error, JSLM_INVALID, "the allocation's requests do not agree with what they got");
    Pick *sorted = new_array(allocation->pick_count, sizeof *sorted);
    if (!sorted)
        return out_of_memory(error);
    memcpy(sorted, picks, allocation->pick_count * sizeof *sorted);
    qsort(sorted, allocation->pick_count, sizeof *sorted, by_vertex_then_largest);
    bool fits = has_room(allocation, sorted);
    free(sorted);
    return fits ? JSLM_OK : jslm_fail(error, JSLM_INVALID, "the allocation holds a resource twice");
}
