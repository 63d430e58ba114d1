/* What an allocation keeps from other jobs, as a few ranges of positions however many picks it has. */
#include "runtime/time/claim.h"

#include "runtime/time/timeline.h"
#include "runtime/util/wide.h"

/* Picks mostly ascend, so a new range continues the latest of its type, and that is among the last few. */
enum { RECENT_RANGES = 8 };

typedef struct {
    const jslm_cluster *cluster;
    jslm_buffer draws, owned, touched;
    uint64_t types;
    uint32_t last_parent;
    bool in_full, failed;
} Gatherer;

static bool extend(Range *range, Range more)
{
    if (more.first < range->first || more.first > range->end)
        return false;
    range->end = (uint32_t)larger(range->end, more.end);
    return true;
}

static void add_range(Gatherer *gatherer, jslm_buffer *list, Range range)
{
    size_t count = list->length / sizeof(Range);
    for (size_t back = 1; back <= smaller(count, RECENT_RANGES); back++)
        if (extend((Range *)list->data + count - back, range))
            return;
    gatherer->failed |= !buffer_append(list, &range, sizeof range);
}

static void touch_ancestors(Gatherer *gatherer, uint32_t vertex)
{
    const Vertex *vertices = gatherer->cluster->vertices;
    if (vertices[vertex].parent == gatherer->last_parent)
        return;
    gatherer->last_parent = vertices[vertex].parent;
    while ((vertex = vertices[vertex].parent) != ROOT)
        add_range(gatherer, &gatherer->touched,
                  (Range){vertices[vertex].position, vertices[vertex].position + 1});
}

static uint32_t vertices_in(const Pick *pick, Hold hold)
{
    return hold == HOLD_AMOUNT ? 1 : (uint32_t)pick->count;
}

/* The last of the picks before `end` that follow this one as like siblings with no gap. */
static const Pick *last_alike(const jslm_cluster *cluster, const Pick *pick, const Pick *end)
{
    for (; pick + 1 < end && pick[1].count == 1 && pick->count == 1; pick++) {
        const Vertex *one = &cluster->vertices[pick->vertex], *next = &cluster->vertices[pick[1].vertex];
        if (pick[1].vertex != one->end || next->parent != one->parent || next->shape != one->shape ||
            is_foreign_vertex(cluster, pick[1].vertex))
            break;
    }
    return pick;
}

/* Takes in the picks from `pick` to `last`, which last_alike has found to make one range of each type. */
static void gather(Gatherer *gatherer, const Pick *pick, const Pick *last, Hold hold)
{
    const jslm_cluster *cluster = gatherer->cluster;
    uint32_t position = cluster->vertices[pick->vertex].position;
    gatherer->types |= type_bit(shape_of(cluster, pick->vertex)->type);
    touch_ancestors(gatherer, pick->vertex);
    if (hold != HOLD_AMOUNT || gatherer->in_full)
        add_range(gatherer, hold == HOLD_EXCLUSIVE ? &gatherer->owned : &gatherer->touched,
                  (Range){position, cluster->vertices[last->vertex].position + vertices_in(last, hold)});
    for (uint32_t i = 0; hold == HOLD_EXCLUSIVE && i < shape_of(cluster, pick->vertex)->tally_count; i++)
        add_range(
            gatherer, &gatherer->owned,
            (Range){tally_range(cluster, pick->vertex, i).first, tally_range(cluster, last->vertex, i).end});
    Draw draw = {position, pick->count};
    if (hold == HOLD_AMOUNT)
        gatherer->failed |= !buffer_append(&gatherer->draws, &draw, sizeof draw);
}

/* Orders Ranges and Draws alike, since each starts with a position. */
static int by_position(const void *left, const void *right)
{
    return compare_keys(left, right, 1);
}

static uint32_t sort_by_position(jslm_buffer *list, size_t size)
{
    if (list->length > size)
        jslm_sort(list->data, list->length / size, size, by_position);
    return (uint32_t)(list->length / size);
}

/* `merged` may be the list's own. */
static uint32_t merge_ranges(jslm_buffer *list, Range *merged)
{
    uint32_t count = sort_by_position(list, sizeof(Range));
    const Range *ranges = (const Range *)list->data;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        if (kept == 0 || !extend(&merged[kept - 1], ranges[i]))
            merged[kept++] = ranges[i];
    return kept;
}

static uint32_t merge_draws(jslm_buffer *list, Draw *merged)
{
    uint32_t count = sort_by_position(list, sizeof(Draw));
    const Draw *draws = (const Draw *)list->data;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (kept > 0 && merged[kept - 1].position == draws[i].position)
            merged[kept - 1].amount = plus(merged[kept - 1].amount, draws[i].amount);
        else
            merged[kept++] = draws[i];
    }
    return kept;
}

static bool pack(Claim *claim, Gatherer *gatherer)
{
    claim->draws = new_array(gatherer->draws.length + gatherer->owned.length + gatherer->touched.length, 1);
    if (!claim->draws)
        return false;
    claim->draw_count = merge_draws(&gatherer->draws, claim->draws);
    claim->owned = (Range *)(claim->draws + claim->draw_count);
    claim->owned_count = merge_ranges(&gatherer->owned, claim->owned);
    claim->touched = claim->owned + claim->owned_count;
    claim->touched_count = merge_ranges(&gatherer->touched, claim->touched);
    return true;
}

static void gather_request(Gatherer *gatherer, const jslm_allocation *allocation, const Granted *request)
{
    const Pick *pick = allocation_picks(allocation) + request->first_pick;
    for (const Pick *end = pick + request->pick_count; pick < end; pick++) {
        const Pick *last = request->hold == HOLD_EXCLUSIVE ? last_alike(gatherer->cluster, pick, end) : pick;
        if (pick->count > 0) /* else another pick holds its vertex */
            gather(gatherer, pick, last, request->hold);
        pick = last;
    }
}

/* No other job can reach the private pools of a vertex that this one owns. */
static void gather_shared_flows(Gatherer *gatherer, const jslm_allocation *allocation, const Granted *request)
{
    const jslm_cluster *cluster = gatherer->cluster;
    Claim so_far = {.owned = (Range *)gatherer->owned.data};
    so_far.owned_count = merge_ranges(&gatherer->owned, so_far.owned);
    gatherer->owned.length = so_far.owned_count * sizeof(Range);
    const Pick *pick = allocation_picks(allocation) + request->first_pick;
    for (const Pick *end = pick + request->pick_count; pick < end; pick++) {
        uint32_t owner = owner_of(cluster, pick->vertex);
        if (!is_private_pool(cluster, pick->vertex) ||
            !jslm_claim_owns(&so_far, cluster->vertices[owner].position))
            gather(gatherer, pick, pick, HOLD_AMOUNT);
    }
}

bool jslm_make_claim(Claim *claim, const jslm_allocation *allocation, bool in_full)
{
    Gatherer gatherer = {.cluster = allocation->cluster, .last_parent = ROOT, .in_full = in_full};
    const Granted *end = allocation->requests + allocation->request_count;
    for (const Granted *request = allocation->requests; request < end; request++)
        if (holds_resources(request) && (in_full || !request->flow))
            gather_request(&gatherer, allocation, request);
    for (const Granted *request = allocation->requests; request < end && !in_full; request++)
        if (holds_resources(request) && request->flow)
            gather_shared_flows(&gatherer, allocation, request);
    *claim = (Claim){.types = gatherer.types};
    bool made = !gatherer.failed && pack(claim, &gatherer);
    jslm_buffer_free(&gatherer.draws);
    jslm_buffer_free(&gatherer.owned);
    jslm_buffer_free(&gatherer.touched);
    return made;
}

void jslm_free_claim(Claim *claim)
{
    free(claim->draws);
    *claim = (Claim){0};
}

bool jslm_same_claim(const Claim *a, const Claim *b)
{
    bool same = a->draw_count == b->draw_count && a->owned_count == b->owned_count &&
                a->touched_count == b->touched_count &&
                memcmp(a->owned, b->owned, a->owned_count * sizeof(Range)) == 0 &&
                memcmp(a->touched, b->touched, a->touched_count * sizeof(Range)) == 0;
    for (uint32_t i = 0; same && i < a->draw_count; i++)
        same = a->draws[i].position == b->draws[i].position && a->draws[i].amount == b->draws[i].amount;
    return same;
}

static bool owns_any(const Claim *claim, Range range)
{
    uint32_t at;
    BISECT(at, claim->owned_count, claim->owned[at].end <= range.first);
    return at < claim->owned_count && claim->owned[at].first < range.end;
}

bool jslm_claim_owns(const Claim *claim, uint32_t position)
{
    return owns_any(claim, (Range){position, position + 1});
}

bool jslm_claim_fits(const Claim *claim, const jslm_cluster *cluster, const Availability *available,
                     bool vectors)
{
    for (uint32_t i = 0; i < claim->owned_count; i++)
        if (!jslm_all_bits(vectors, available->idle.levels[0], claim->owned[i].first, claim->owned[i].end))
            return false;
    /* A drained pool is not open, yet what lies in it may be. */
    for (uint32_t i = 0; i < claim->touched_count; i++)
        if (!jslm_all_bits(vectors, available->open.levels[0],
                           (uint32_t)larger(claim->touched[i].first, cluster->pool_positions),
                           claim->touched[i].end))
            return false;
    for (const Draw *draw = claim->draws; draw < claim->draws + claim->draw_count; draw++)
        if (!bitset_has(&available->open, draw->position) ||
            draw->amount > amount_at(cluster, draw->position) - available->drawn[draw->position])
            return false;
    return true;
}

static bool stands_in_way(const Claim *claim, const Claim *other)
{
    for (uint32_t i = 0; i < other->owned_count; i++)
        if (owns_any(claim, other->owned[i]))
            return true;
    for (uint32_t i = 0; i < other->touched_count; i++)
        if (owns_any(claim, other->touched[i]))
            return true;
    for (uint32_t i = 0; i < other->draw_count; i++)
        if (bsearch(&other->draws[i], claim->draws, claim->draw_count, sizeof(Draw), by_position))
            return true;
    return false;
}

bool jslm_allocations_compete(const jslm_allocation *a, const jslm_allocation *b)
{
    if (a->cluster != b->cluster)
        return false;
    Claim first = {0};
    Claim second = {0};
    bool compete = !jslm_make_claim(&first, a, true) || !jslm_make_claim(&second, b, true) ||
                   stands_in_way(&first, &second) || stands_in_way(&second, &first);
    jslm_free_claim(&first);
    jslm_free_claim(&second);
    return compete;
}

static uint32_t down_at_or_above(const jslm_cluster *cluster, const uint64_t *marks, uint32_t vertex)
{
    while (vertex != JSLM_NONE && !has_bit(marks, vertex))
        vertex = cluster->vertices[vertex].parent;
    return vertex;
}

static uint32_t down_in_pick(const jslm_cluster *cluster, const uint64_t *marks, const Pick *pick, Hold hold)
{
    uint32_t down = down_at_or_above(cluster, marks, pick->vertex);
    if (down == JSLM_NONE)
        down = down_at_or_above(cluster, marks, owner_of(cluster, pick->vertex));
    uint32_t last = pick->vertex + vertices_in(pick, hold) - 1;
    uint32_t end = hold == HOLD_EXCLUSIVE ? cluster->vertices[last].end : last + 1;
    for (uint32_t first = pick->vertex; down == JSLM_NONE && first < end; first = next_word_start(first)) {
        uint64_t bits = marks[first / WORD_BITS] & range_mask(first, end);
        if (bits)
            down = first / WORD_BITS * WORD_BITS + lowest_bit(bits);
    }
    return down;
}

static uint32_t down_in_allocation(const jslm_allocation *allocation, const uint64_t *marks)
{
    const Pick *picks = allocation_picks(allocation);
    for (uint32_t i = 0; i < allocation->pick_count; i++) {
        const Granted *request = &allocation->requests[picks[i].request];
        if (!holds_resources(request) || picks[i].count == 0)
            continue;
        uint32_t down = down_in_pick(allocation->cluster, marks, &picks[i], request->hold);
        if (down != JSLM_NONE)
            return down - 1;
    }
    return JSLM_NONE;
}

uint32_t jslm_allocation_down_vertex(const jslm_allocation *allocation)
{
    return down_in_allocation(allocation, allocation->cluster->down);
}

uint32_t jslm_timeline_down_vertex(const jslm_timeline *timeline, const jslm_allocation *allocation)
{
    bool may_be_down = allocation->cluster == timeline->cluster && down_count(timeline) > 0;
    return may_be_down ? down_in_allocation(allocation, timeline->down) : JSLM_NONE;
}
