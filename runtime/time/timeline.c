/* What a timeline offers, less what is down; and forgetting the holds that are over. */
#include "runtime/time/timeline.h"

#include "runtime/util/wide.h"

/* ---- Gauges: the types whose use is added up, to rule starts out without a search ---- */

/* How much is available at those of these positions that are of one type. */
static int64_t amount_up(const jslm_timeline *timeline, uint32_t type, Range range)
{
    const jslm_cluster *cluster = timeline->cluster;
    const Availability *up = &timeline->up;
    uint32_t first = (uint32_t)larger(range.first, cluster->types[type].first);
    uint32_t end = (uint32_t)smaller(range.end, cluster->types[type].end);
    uint64_t amount = 0;
    if (!cluster->types[type].pool && first < end)
        return timeline->within || down_count(timeline)
                   ? jslm_count_bits(timeline->vectors, up->open.levels[0], first, end)
                   : end - first;
    for (; first < end; first++)
        if (bitset_has(&up->open, first))
            amount += amount_at(cluster, first) - up->drawn[first];
    return (int64_t)amount;
}

/* How much of a type a claim takes from what is up. Claims at one time never take the same. */
static int64_t amount_claimed(const jslm_timeline *timeline, uint32_t type, const Claim *claim)
{
    const Type *stored = &timeline->cluster->types[type];
    int64_t amount = 0;
    for (uint32_t i = 0; i < claim->owned_count; i++)
        amount += amount_up(timeline, type, claim->owned[i]);
    for (const Draw *draw = claim->draws; draw < claim->draws + claim->draw_count; draw++)
        if (draw->position >= stored->first && draw->position < stored->end &&
            bitset_has(&timeline->up.open, draw->position) && !jslm_claim_owns(claim, draw->position))
            amount += (int64_t)draw->amount;
    return amount;
}

Amounts jslm_measure_claim(const jslm_timeline *timeline, const Claim *claim)
{
    Amounts amounts = {0};
    for (uint32_t i = 0; i < timeline->line.gauge_count; i++)
        amounts.of[i] = amount_claimed(timeline, timeline->gauged[i], claim);
    return amounts;
}

static void add_gauge(jslm_timeline *timeline, uint32_t type)
{
    const Type *stored = &timeline->cluster->types[type];
    if (timeline->line.gauge_count < MOST_GAUGES && stored->amount <= INT64_MAX / 4)
        timeline->gauged[timeline->line.gauge_count++] = type;
}

static void choose_gauges(jslm_timeline *timeline)
{
    const jslm_cluster *cluster = timeline->cluster;
    for (int usual = 1; usual >= 0; usual--)
        for (uint32_t type = 0; type < cluster->type_count; type++)
            if (usual ==
                (type == cluster->node_type || type == cluster->core_type || type == cluster->gpu_type))
                add_gauge(timeline, type);
}

/* ---- Making one ---- */

/* What a claim only touches may be shared, so that jobs can reach what lies beneath it. */
static void offer_claim(Availability *offered, const jslm_cluster *cluster, const Claim *claim)
{
    jslm_bitset_remove(&offered->open, 0, cluster->position_count);
    jslm_bitset_remove(&offered->idle, 0, cluster->position_count);
    for (const Range *range = claim->touched; range < claim->touched + claim->touched_count; range++)
        jslm_bitset_add(&offered->open, (uint32_t)larger(range->first, cluster->pool_positions), range->end);
    for (const Range *range = claim->owned; range < claim->owned + claim->owned_count; range++) {
        jslm_bitset_add(&offered->open, range->first, range->end);
        jslm_bitset_add(&offered->idle, range->first, range->end);
    }
    for (const Draw *draw = claim->draws; draw < claim->draws + claim->draw_count; draw++) {
        jslm_bitset_add(&offered->open, draw->position, draw->position + 1);
        if (!jslm_claim_owns(claim, draw->position))
            offered->drawn[draw->position] = amount_at(cluster, draw->position) - draw->amount;
    }
}

static bool offer(jslm_timeline *timeline, const jslm_allocation *allocation)
{
    Claim claim;
    if (!allocation) {
        timeline->offered = timeline->cluster->everything;
        return true;
    }
    if (!jslm_availability_copy(&timeline->offered, timeline->cluster) ||
        !jslm_make_claim(&claim, allocation, true))
        return false;
    offer_claim(&timeline->offered, timeline->cluster, &claim);
    jslm_free_claim(&claim);
    return true;
}

static void free_outages(jslm_timeline *timeline)
{
    if (timeline->up.open.levels[0] != timeline->offered.open.levels[0]) {
        jslm_bitset_free(&timeline->up.open);
        jslm_bitset_free(&timeline->up.idle);
    }
    jslm_state_free(timeline->outages);
    free(timeline->down);
}

/* From here on `up` has bit sets of its own. */
static bool track_outages(jslm_timeline *timeline)
{
    const jslm_cluster *cluster = timeline->cluster;
    Availability up = {.drawn = timeline->offered.drawn};
    size_t size = words_for(cluster->vertex_count) * sizeof(uint64_t);
    uint64_t *down = malloc(size);
    jslm_state *outages = jslm_state_new(cluster);
    if (down && outages && jslm_bitset_init(&up.open, cluster->position_count) &&
        jslm_bitset_init(&up.idle, cluster->position_count)) {
        timeline->up = up;
        timeline->outages = outages;
        timeline->down = memcpy(down, cluster->down, size);
        return true;
    }
    jslm_bitset_free(&up.open);
    jslm_state_free(outages);
    free(down);
    return false;
}

static jslm_timeline *new_timeline(const jslm_cluster *cluster, const jslm_allocation *within)
{
    jslm_timeline *timeline = malloc(sizeof *timeline);
    if (!timeline)
        return NULL;
    *timeline = (jslm_timeline){.cluster = cluster,
                                .within = within != NULL,
                                .vectors = jslm_has_vectors(),
                                .outdated = true,
                                .now = INT64_MIN,
                                .line.root = JSLM_NONE};
    bool offers = offer(timeline, within);
    bool any_down = jslm_count_bits(timeline->vectors, cluster->down, 1, cluster->vertex_count) > 0;
    timeline->up = timeline->offered;
    if (!offers || (any_down && !track_outages(timeline)) ||
        !jslm_overlay_reset(&timeline->views->overlay, cluster, &cluster->everything, 0)) {
        jslm_timeline_free(timeline);
        return NULL;
    }
    choose_gauges(timeline);
    jslm_tidy_timeline(timeline);
    return timeline;
}

jslm_timeline *jslm_timeline_new(const jslm_cluster *cluster)
{
    return new_timeline(cluster, NULL);
}

jslm_timeline *jslm_timeline_within(const jslm_allocation *allocation)
{
    return new_timeline(allocation->cluster, allocation);
}

void jslm_timeline_free(jslm_timeline *timeline)
{
    if (!timeline)
        return;
    for (int i = 0; i < VIEW_COUNT; i++)
        jslm_overlay_free(&timeline->views[i].overlay);
    free_outages(timeline);
    if (timeline->within)
        jslm_availability_free(&timeline->offered);
    jslm_line_free(&timeline->line);
    jslm_buffer_free(&timeline->obstacle.plan);
    jslm_clear_memo(&timeline->memo);
    free(timeline);
}

/* ---- Keeping it up to date ---- */

jslm_status jslm_timeline_set_down(jslm_timeline *timeline, uint32_t vertex, bool down)
{
    if (vertex >= jslm_cluster_vertex_count(timeline->cluster))
        return JSLM_INVALID;
    if (!timeline->outages && !down)
        return JSLM_OK;
    if (!timeline->outages && !track_outages(timeline))
        return JSLM_NO_MEMORY;
    uint32_t number = vertex + 1;
    if (has_bit(timeline->down, number) == down)
        return JSLM_OK;
    timeline->down[number / WORD_BITS] ^= bit_of(number);
    timeline->outdated = true;
    return jslm_state_set_down(timeline->outages, vertex, down);
}

void jslm_timeline_advance(jslm_timeline *timeline, int64_t now)
{
    const Line *line = &timeline->line;
    if (now <= timeline->now)
        return;
    for (const Point *point = jslm_point_from(line, timeline->now + 1); point && point->time <= now;
         point = point_at(line, point->next))
        EACH_ENDING (booking, line, point)
            timeline->garbage++;
    timeline->now = now;
    jslm_tidy_timeline(timeline);
}

static void intersect(Bitset *both, const Bitset *a, const Bitset *b)
{
    jslm_bitset_remove(both, 0, both->size);
    for (uint32_t word = 0; word < words_for(a->size); word++)
        bitset_add_bits(both, word, a->levels[0][word] & b->levels[0][word]);
}

static void leave_out_down(jslm_timeline *timeline)
{
    if (timeline->outages) {
        intersect(&timeline->up.open, &timeline->offered.open, &timeline->outages->up.open);
        intersect(&timeline->up.idle, &timeline->offered.idle, &timeline->outages->up.idle);
        for (int i = 0; i < VIEW_COUNT; i++)
            timeline->views[i].overlay.base = NULL;
    }
    for (uint32_t i = 0; i < timeline->line.gauge_count; i++)
        timeline->capacity.of[i] = amount_up(timeline, timeline->gauged[i], (Range){0, UINT32_MAX});
    jslm_clear_memo(&timeline->memo);
}

/* The line is made anew from the bookings that still matter. Doing so seldom keeps the cost a hold constant.
 */
void jslm_tidy_timeline(jslm_timeline *timeline)
{
    enum { LEAST_GARBAGE = 64 };
    Line *line = &timeline->line;
    uint32_t count = booking_count(line);
    bool full = count == JSLM_MAX_MEMBERS && timeline->garbage > 0;
    if (!timeline->outdated && !full && timeline->garbage < count / 2 + LEAST_GARBAGE)
        return;
    if (timeline->outdated)
        leave_out_down(timeline);
    timeline->outdated = false;
    timeline->garbage = 0;
    jslm_views_forget(timeline);
    jslm_line_empty(line);
    for (uint32_t i = 0; i < count; i++) {
        Booking *booking = booking_at(line, i);
        if (is_empty(booking->window) || booking->window.until <= timeline->now) {
            jslm_free_claim(&booking->claim);
        } else {
            Amounts amounts = jslm_measure_claim(timeline, &booking->claim);
            jslm_line_add(line, *booking, &amounts);
        }
    }
}
