/* What a timeline offers, and holding parts of that for a time. */
#include "runtime/match/timeline.h"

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
        return timeline->within || timeline->down_count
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

static Amounts measure(const jslm_timeline *timeline, const Claim *claim)
{
    Amounts amounts = {0};
    for (uint32_t i = 0; i < timeline->line.gauge_count; i++)
        amounts.of[i] = amount_claimed(timeline, timeline->gauged[i], claim);
    return amounts;
}

static void add_gauge(jslm_timeline *timeline, uint32_t type)
{
    const Type *stored = &timeline->cluster->types[type];
    if (timeline->line.gauge_count == MOST_GAUGES || stored->amount > INT64_MAX / 4)
        return;
    timeline->capacity.of[timeline->line.gauge_count] =
        amount_up(timeline, type, (Range){stored->first, stored->end});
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
    jslm_remove_run(&offered->open, 0, cluster->position_count);
    jslm_remove_run(&offered->idle, 0, cluster->position_count);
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
        !jslm_make_claim(&claim, allocation))
        return false;
    offer_claim(&timeline->offered, timeline->cluster, &claim);
    jslm_free_claim(&claim);
    return true;
}

static bool intersect(Bitset *both, const Bitset *a, const Bitset *b)
{
    if (!jslm_bitset_init(both, a->size))
        return false;
    for (uint32_t word = 0; word < words_for(a->size); word++)
        both->levels[0][word] = a->levels[0][word] & b->levels[0][word];
    jslm_bitset_summarize(both);
    return true;
}

static bool leave_out_down(jslm_timeline *timeline)
{
    const jslm_cluster *cluster = timeline->cluster;
    const Availability *offered = &timeline->offered;
    Availability *up = &timeline->up;
    timeline->down_count = jslm_count_bits(timeline->vectors, cluster->down, 1, cluster->vertex_count);
    if (timeline->down_count == 0) {
        *up = *offered;
        return true;
    }
    jslm_state *state = jslm_state_new(cluster);
    up->drawn = offered->drawn;
    bool made = state && intersect(&up->open, &offered->open, &state->up.open) &&
                intersect(&up->idle, &offered->idle, &state->up.idle);
    jslm_state_free(state);
    return made;
}

static jslm_timeline *new_timeline(const jslm_cluster *cluster, const jslm_allocation *within)
{
    jslm_timeline *timeline = new_array(1, sizeof *timeline);
    if (!timeline)
        return NULL;
    timeline->cluster = cluster;
    timeline->within = within != NULL;
    timeline->vectors = jslm_has_vectors();
    timeline->line.root = JSLM_NONE;
    timeline->levels = new_array(cluster->pool_positions, sizeof(uint64_t));
    if (!timeline->levels || !offer(timeline, within) || !leave_out_down(timeline) ||
        !jslm_prepare_view(timeline->views, cluster)) {
        jslm_timeline_free(timeline);
        return NULL;
    }
    choose_gauges(timeline);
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
        jslm_free_view(&timeline->views[i]);
    if (timeline->within)
        jslm_availability_free(&timeline->offered);
    if (timeline->down_count) {
        jslm_bitset_free(&timeline->up.open);
        jslm_bitset_free(&timeline->up.idle);
    }
    jslm_line_free(&timeline->line);
    jslm_clear_memo(&timeline->memo);
    free(timeline->levels);
    free(timeline);
}

/* ---- Holding and releasing ---- */

static jslm_status check_room(jslm_timeline *timeline, const Claim *claim, Window window, jslm_error *error)
{
    /* The view that found the allocation is likely still there, but it leaves out what is down. */
    bool all_up = timeline->down_count == 0 || jslm_claim_fits(claim, timeline, &timeline->up);
    const View *view = jslm_view(timeline, all_up ? &timeline->up : &timeline->offered, window);
    if (!view)
        return out_of_memory(error);
    if (jslm_claim_fits(claim, timeline, &view->state.now))
        return JSLM_OK;
    return jslm_fail(error, JSLM_INVALID,
                     jslm_claim_fits(claim, timeline, &timeline->offered)
                         ? "some of the allocation is already held during that time"
                         : "the allocation holds more than the timeline offers");
}

jslm_status jslm_timeline_hold(jslm_timeline *timeline, const jslm_allocation *allocation, int64_t start,
                               int64_t end, uint32_t *hold, jslm_error *error)
{
    if (allocation->cluster != timeline->cluster)
        return jslm_fail(error, JSLM_INVALID, "the allocation and the timeline are not of one cluster");
    if (start >= end)
        return jslm_fail(error, JSLM_INVALID, "a hold must end after it starts");
    if (booking_count(&timeline->line) == JSLM_MAX_MEMBERS)
        return jslm_fail(error, JSLM_TOO_LARGE, "a timeline takes at most %u holds", JSLM_MAX_MEMBERS);
    Claim claim;
    if (!jslm_line_reserve(&timeline->line) || !jslm_make_claim(&claim, allocation))
        return out_of_memory(error);
    jslm_status status = check_room(timeline, &claim, (Window){start, end}, error);
    if (status != JSLM_OK) {
        jslm_free_claim(&claim);
        return status;
    }
    Amounts amounts = measure(timeline, &claim);
    uint32_t number = jslm_line_add(&timeline->line, (Window){start, end}, claim, &amounts);
    jslm_views_add(timeline, booking_at(&timeline->line, number));
    if (hold)
        *hold = number;
    return JSLM_OK;
}

jslm_status jslm_timeline_release(jslm_timeline *timeline, uint32_t hold, int64_t at, jslm_error *error)
{
    Line *line = &timeline->line;
    if (hold >= booking_count(line))
        return jslm_fail(error, JSLM_INVALID, "the timeline has no hold %u", hold);
    Window held = booking_at(line, hold)->window;
    Window freed = {at > held.from ? at : held.from, held.until};
    if (freed.from >= freed.until)
        return JSLM_OK;
    if (!jslm_line_reserve(line))
        return out_of_memory(error);
    Amounts amounts = measure(timeline, &booking_at(line, hold)->claim);
    jslm_line_shorten(line, hold, freed.from, &amounts);
    jslm_views_forget(timeline, held);
    jslm_clear_memo(&timeline->memo);
    return JSLM_OK;
}
