/* Copying an allocation, and walking it as the tree that its numbering implies. */
#include "runtime/match/state/allocation.h"

jslm_allocation *jslm_allocation_copy(const jslm_allocation *allocation)
{
    jslm_allocation *copy = malloc(allocation->size);
    return copy ? memcpy(copy, allocation, allocation->size) : NULL;
}

void jslm_allocation_free(jslm_allocation *allocation)
{
    free(allocation);
}

uint64_t jslm_allocation_slot_count(const jslm_allocation *allocation)
{
    return allocation->slot_count;
}

bool jslm_allocation_was_range(const jslm_allocation *allocation, uint32_t request)
{
    return request < allocation->request_count && allocation->requests[request].ranged;
}

const Pick *jslm_find_pick(const jslm_allocation *allocation, const Granted *request, uint64_t unit)
{
    const Pick *picks = allocation_picks(allocation) + request->first_pick;
    uint32_t at;
    BISECT(at, request->pick_count, picks[at].first <= unit);
    return &picks[at ? at - 1 : 0];
}

/* A cursor holds its request plus one, so that {0} is the start. Moves it to `request` or a later sibling. */
static bool enter(const jslm_allocation *allocation, jslm_cursor *cursor, uint32_t request,
                  uint64_t parent_unit)
{
    while (request != JSLM_NONE && allocation->requests[request].each == 0)
        request = allocation->requests[request].next_sibling;
    if (request != JSLM_NONE)
        *cursor = (jslm_cursor){request + 1, parent_unit * allocation->requests[request].each};
    return request != JSLM_NONE;
}

/* Moves past the `units` at the cursor: into them, on to more of the same, to a sibling, or up. */
static void advance(const jslm_allocation *allocation, jslm_cursor *cursor, uint64_t units)
{
    uint32_t index = cursor->request - 1;
    uint64_t next_unit = cursor->unit + units;
    if (enter(allocation, cursor, allocation->requests[index].first_child, cursor->unit))
        return;
    for (; index != JSLM_NONE; index = allocation->requests[index].parent) {
        const Granted *request = &allocation->requests[index];
        if (next_unit % request->each != 0) {
            *cursor = (jslm_cursor){index + 1, next_unit};
            return;
        }
        next_unit /= request->each;
        if (enter(allocation, cursor, request->next_sibling, next_unit - 1))
            return;
    }
    cursor->request = JSLM_NONE;
}

bool jslm_allocation_next(const jslm_allocation *allocation, jslm_cursor *cursor, jslm_grant *grant)
{
    if (cursor->request == 0)
        enter(allocation, cursor, allocation->request_count - 2, 0);
    while (cursor->request != JSLM_NONE && allocation->requests[cursor->request - 1].hold == HOLD_NOTHING)
        advance(allocation, cursor, 1);
    if (cursor->request == JSLM_NONE)
        return false;

    const Granted *request = &allocation->requests[cursor->request - 1];
    const Pick *pick = jslm_find_pick(allocation, request, cursor->unit);
    uint64_t offset = cursor->unit - pick->first;
    bool run = comes_in_runs(request);
    uint64_t left_in_parent = request->each - cursor->unit % request->each;
    *grant = (jslm_grant){
        .request = pick->request,
        .depth = request->depth,
        .vertex = pick->vertex == ROOT ? JSLM_NONE : pick->vertex - 1 + (run ? (uint32_t)offset : 0),
        .slot = request->hold == HOLD_SLOT,
        .exclusive = request->hold == HOLD_EXCLUSIVE,
        .label = labels_of(allocation) + request->label,
        .amount = request->hold == HOLD_AMOUNT ? smaller(pick->count - offset, left_in_parent) : 1,
        .count = request->count,
        .minimum = request->minimum,
    };
    advance(allocation, cursor, grant->amount);
    return true;
}

bool jslm_allocation_next_link(const jslm_allocation *allocation, jslm_cursor *cursor, jslm_link *link)
{
    const Granted *job = &allocation->requests[allocation->request_count - 2];
    if (cursor->unit >= job->pick_count)
        return false;
    const Pick *pick = allocation_picks(allocation) + job->first_pick + cursor->unit++;
    *link =
        (jslm_link){.request = link_request(pick),
                    .subsystem = labels_of(allocation) + allocation->requests[link_request(pick)].subsystem,
                    .from = pick->vertex - 1,
                    .to = (uint32_t)pick->first - 1};
    return true;
}

bool jslm_allocation_next_debit(const jslm_allocation *allocation, jslm_cursor *cursor, jslm_debit *debit)
{
    const jslm_cluster *cluster = allocation->cluster;
    const Pick *picks = allocation_picks(allocation);
    while (cursor->unit < allocation->pick_count && !allocation->requests[picks[cursor->unit].request].flow)
        cursor->unit++;
    if (cursor->unit >= allocation->pick_count)
        return false;
    const Pick *pick = &picks[cursor->unit++];
    *debit = (jslm_debit){
        .request = pick->request,
        .subsystem =
            string_at(&cluster->strings, cluster->types[shape_of(cluster, pick->vertex)->type].flows_in),
        .pool = pick->vertex - 1,
        .owner = owner_of(cluster, pick->vertex) - 1,
        .amount = pick->count,
    };
    return true;
}
