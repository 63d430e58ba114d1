/* Taking resources and giving them back. */
#include "runtime/match/state/state.h"

#include "runtime/match/state/rooms.h"

static void set_member(Bitset *set, uint32_t position, bool member)
{
    (member ? jslm_bitset_add : jslm_bitset_remove)(set, position, position + 1);
}

static void close_range(Availability *availability, Range range)
{
    for (; range.first < range.end; range.first = next_word_start(range.first)) {
        uint64_t bits = range_mask(range.first, range.end);
        bitset_remove_bits(&availability->open, range.first / WORD_BITS, bits);
        bitset_remove_bits(&availability->idle, range.first / WORD_BITS, bits);
    }
}

/* Closes a run of vertices and all they hold. Only leaves come in runs of more than one. */
static void close_vertices(Availability *availability, const jslm_cluster *cluster, uint32_t vertex,
                           uint32_t count)
{
    uint32_t position = cluster->vertices[vertex].position;
    close_range(availability, (Range){position, position + count});
    for (uint32_t i = 0; i < shape_of(cluster, vertex)->tally_count; i++)
        close_range(availability, tally_range(cluster, vertex, i));
}

static void occupy_ancestors(jslm_state *state, uint32_t vertex)
{
    const Vertex *vertices = state->cluster->vertices;
    while (vertex != ROOT) {
        vertex = vertices[vertex].parent;
        if (state->uses[vertex].beneath++ > 0)
            return;
        if (vertex != ROOT)
            bitset_remove_bits(&state->now.idle, vertices[vertex].position / WORD_BITS,
                               bit_of(vertices[vertex].position));
    }
}

static bool closes(Use use)
{
    return use.exclusive || use.down;
}

static bool is_closed_from_above(const jslm_state *state, uint32_t vertex)
{
    while (vertex != ROOT && !closes(state->uses[state->cluster->vertices[vertex].parent]))
        vertex = state->cluster->vertices[vertex].parent;
    return vertex != ROOT;
}

/* Whether a vertex is a flow pool whose owner is down, or lies in something that is. */
static bool is_cut_off(const jslm_state *state, uint32_t vertex)
{
    vertex = owner_of(state->cluster, vertex);
    while (vertex != JSLM_NONE && !state->uses[vertex].down)
        vertex = state->cluster->vertices[vertex].parent;
    return vertex != JSLM_NONE;
}

/* Works out the bits of a vertex that nothing above it closes. */
static void refresh(jslm_state *state, uint32_t vertex)
{
    const jslm_cluster *cluster = state->cluster;
    uint32_t position = cluster->vertices[vertex].position;
    Use use = state->uses[vertex];
    uint64_t drawn = is_pool(cluster, vertex) ? state->now.drawn[position] : 0;
    bool open = !closes(use) && drawn < shape_of(cluster, vertex)->amount &&
                !(is_foreign_vertex(cluster, vertex) && is_cut_off(state, vertex));
    set_member(&state->now.open, position, open);
    set_member(&state->now.idle, position, open && !drawn && !use.sharers && !use.beneath);
}

/* Works out the bits of a vertex that has ceased to be closed, and of all it holds. */
static void reopen(jslm_state *state, uint32_t vertex)
{
    const jslm_cluster *cluster = state->cluster;
    refresh(state, vertex);
    if (closes(state->uses[vertex]))
        return;
    if (state->uses[vertex].beneath) {
        for (uint32_t child = vertex + 1; child < cluster->vertices[vertex].end;
             child = cluster->vertices[child].end)
            reopen(state, child);
        return;
    }
    for (uint32_t i = 0; i < shape_of(cluster, vertex)->tally_count; i++) {
        Range range = tally_range(cluster, vertex, i);
        jslm_bitset_add(&state->now.open, range.first, range.end);
        jslm_bitset_add(&state->now.idle, range.first, range.end);
    }
}

static void vacate_ancestors(jslm_state *state, uint32_t vertex)
{
    while (vertex != ROOT) {
        vertex = state->cluster->vertices[vertex].parent;
        if (--state->uses[vertex].beneath > 0)
            return;
        if (vertex != ROOT && !is_closed_from_above(state, vertex))
            refresh(state, vertex);
    }
}

static uint32_t run_length(const Pick *pick, Hold hold)
{
    return hold == HOLD_AMOUNT ? 1 : (uint32_t)pick->count;
}

static void take(jslm_state *state, const Pick *pick, Hold hold)
{
    const jslm_cluster *cluster = state->cluster;
    uint32_t position = cluster->vertices[pick->vertex].position;
    uint32_t length = run_length(pick, hold);
    Use *uses = &state->uses[pick->vertex];
    occupy_ancestors(state, pick->vertex);
    if (hold == HOLD_EXCLUSIVE) {
        for (uint32_t i = 0; i < length; i++)
            uses[i].exclusive = true;
        close_vertices(&state->now, cluster, pick->vertex, length);
        return;
    }
    jslm_bitset_remove(&state->now.idle, position, position + length);
    for (uint32_t i = 0; hold == HOLD_SHARED && i < length; i++)
        uses[i].sharers++;
    if (hold == HOLD_AMOUNT &&
        (state->now.drawn[position] += pick->count) == shape_of(cluster, pick->vertex)->amount)
        set_member(&state->now.open, position, false);
}

static void give_back(jslm_state *state, const Pick *pick, Hold hold)
{
    bool closed = is_closed_from_above(state, pick->vertex);
    if (hold != HOLD_SHARED || state->cluster->vertices[pick->vertex].host != JSLM_NONE)
        jslm_rooms_forget(state->now.rooms, pick->vertex);
    for (uint32_t vertex = pick->vertex; vertex < pick->vertex + run_length(pick, hold); vertex++) {
        if (hold == HOLD_AMOUNT)
            state->now.drawn[state->cluster->vertices[vertex].position] -= pick->count;
        else if (hold == HOLD_SHARED)
            state->uses[vertex].sharers--;
        else
            state->uses[vertex].exclusive = false;
        if (!closed)
            (hold == HOLD_EXCLUSIVE ? reopen : refresh)(state, vertex);
    }
    vacate_ancestors(state, pick->vertex);
}

typedef bool PickTest(const jslm_state *state, const Pick *pick, Hold hold);
typedef void PickChange(jslm_state *state, const Pick *pick, Hold hold);

static bool is_held(const jslm_state *state, const Pick *pick, Hold hold)
{
    const Vertex *vertex = &state->cluster->vertices[pick->vertex];
    if (state->uses[vertex->parent].beneath == 0)
        return false;
    if (hold == HOLD_AMOUNT)
        return state->now.drawn[vertex->position] >= pick->count;
    for (uint32_t i = 0; i < pick->count; i++) {
        Use use = state->uses[pick->vertex + i];
        if (hold == HOLD_SHARED ? !use.sharers : !use.exclusive)
            return false;
    }
    return true;
}

static bool has_amount(const jslm_state *state, const Pick *pick, Hold hold)
{
    uint32_t position = state->cluster->vertices[pick->vertex].position;
    return hold != HOLD_AMOUNT ||
           shape_of(state->cluster, pick->vertex)->amount - state->now.drawn[position] >= pick->count;
}

/* Changes the picks before `end` in turn, as long as they pass `test` (if any). Returns where it stopped. */
static uint32_t change_picks(jslm_state *state, const jslm_allocation *allocation, uint32_t end,
                             PickTest *test, PickChange *change)
{
    const Pick *picks = allocation_picks(allocation);
    for (uint32_t i = 0; i < end; i++) {
        const Granted *request = &allocation->requests[picks[i].request];
        if (!holds_resources(request))
            continue;
        if (test && !test(state, &picks[i], request->hold))
            return i;
        change(state, &picks[i], request->hold);
    }
    return end;
}

static bool change_all_or_none(jslm_state *state, const jslm_allocation *allocation, PickTest *test,
                               PickChange *change, PickChange *undo)
{
    uint32_t done = change_picks(state, allocation, allocation->pick_count, test, change);
    if (done < allocation->pick_count)
        change_picks(state, allocation, done, NULL, undo);
    return done == allocation->pick_count;
}

void jslm_commit(jslm_state *state, const jslm_allocation *allocation)
{
    change_picks(state, allocation, allocation->pick_count, NULL, take);
}

jslm_status jslm_release(jslm_state *state, const jslm_allocation *allocation, jslm_error *error)
{
    state->watcher = NULL;
    if (allocation->cluster == state->cluster &&
        change_all_or_none(state, allocation, is_held, give_back, take))
        return JSLM_OK;
    return jslm_fail(error, JSLM_INVALID, "the state does not hold this allocation");
}

static bool is_available(const jslm_state *state, const jslm_allocation *allocation)
{
    const Pick *picks = allocation_picks(allocation);
    for (uint32_t i = 0; i < allocation->pick_count; i++) {
        const Granted *request = &allocation->requests[picks[i].request];
        const Bitset *set = request->hold == HOLD_EXCLUSIVE ? &state->now.idle : &state->now.open;
        for (uint32_t j = 0; holds_resources(request) && j < run_length(&picks[i], request->hold); j++)
            if (!bitset_has(set, state->cluster->vertices[picks[i].vertex].position + j))
                return false;
    }
    return true;
}

jslm_status jslm_claim(jslm_state *state, const jslm_allocation *allocation, jslm_error *error)
{
    if (allocation->cluster == state->cluster && is_available(state, allocation) &&
        change_all_or_none(state, allocation, has_amount, take, give_back))
        return JSLM_OK;
    return jslm_fail(error, JSLM_INVALID, "some of the allocation is in use, down or of another cluster");
}

static void close_in_up(jslm_state *state, uint32_t vertex)
{
    const Vertex *vertices = state->cluster->vertices;
    close_vertices(&state->up, state->cluster, vertex, 1);
    while ((vertex = vertices[vertex].parent) != ROOT)
        set_member(&state->up.idle, vertices[vertex].position, false);
}

static void rebuild_up(jslm_state *state)
{
    const Vertex *vertices = state->cluster->vertices;
    jslm_bitset_add(&state->up.open, 0, state->cluster->position_count);
    jslm_bitset_add(&state->up.idle, 0, state->cluster->position_count);
    for (uint32_t vertex = 1; vertex < state->cluster->vertex_count;) {
        if (state->uses[vertex].down || is_cut_off(state, vertex))
            close_in_up(state, vertex);
        vertex = state->uses[vertex].beneath ? vertex + 1 : vertices[vertex].end;
    }
}

/* Works out the bits of the flow pools of a vertex and all it holds. */
static void refresh_flow_pools(jslm_state *state, uint32_t vertex)
{
    const jslm_cluster *cluster = state->cluster;
    uint32_t end = neighbours_of(&cluster->pools, cluster->vertices[vertex].end - 1).end;
    for (uint32_t i = neighbours_of(&cluster->pools, vertex).first; i < end; i++) {
        refresh(state, cluster->pools.items[i].vertex);
        if (state->uses[vertex].down)
            close_in_up(state, cluster->pools.items[i].vertex);
    }
}

jslm_status jslm_state_set_down(jslm_state *state, uint32_t vertex, bool down)
{
    const jslm_cluster *cluster = state->cluster;
    if (vertex >= jslm_cluster_vertex_count(cluster))
        return JSLM_INVALID;
    uint32_t number = vertex + 1;
    if (state->uses[number].down == down)
        return JSLM_OK;
    state->uses[number].down = down;
    refresh_flow_pools(state, number);
    state->watcher = NULL;
    if (down) {
        state->down_count++;
        occupy_ancestors(state, number);
        close_vertices(&state->now, cluster, number, 1);
        close_in_up(state, number);
        return JSLM_OK;
    }
    state->down_count--;
    jslm_rooms_forget(state->now.rooms, number);
    if (!is_closed_from_above(state, number))
        reopen(state, number);
    vacate_ancestors(state, number);
    rebuild_up(state);
    return JSLM_OK;
}

jslm_state *jslm_state_new(const jslm_cluster *cluster)
{
    enum { SMALL_PAGE = 4096 };
    jslm_state *state = new_array(1, sizeof *state);
    if (!state)
        return NULL;
    state->cluster = cluster;
    state->uses = new_array(cluster->vertex_count, sizeof(Use));
    if (!state->uses || !jslm_availability_copy(&state->now, cluster) ||
        !jslm_availability_copy(&state->up, cluster) || !(state->now.rooms = jslm_rooms_new(cluster))) {
        jslm_state_free(state);
        return NULL;
    }
    /* Small pages come in now, not in the first matches; huge ones are few enough to wait until needed. */
    size_t early = jslm_prefer_huge_pages(state->uses, cluster->vertex_count * sizeof(Use));
    for (size_t at = 0; at < early; at += SMALL_PAGE)
        ((volatile char *)state->uses)[at] = 0;
    for (uint32_t word = 0; word < words_for(cluster->vertex_count); word++)
        for (uint64_t down = cluster->down[word]; down; down &= down - 1)
            jslm_state_set_down(state, word * WORD_BITS + (uint32_t)__builtin_ctzll(down) - 1, true);
    return state;
}

void jslm_state_free(jslm_state *state)
{
    if (!state)
        return;
    jslm_availability_free(&state->now);
    jslm_availability_free(&state->up);
    free(state->uses);
    free(state);
}

static uint64_t digest_bitset(uint64_t digest, const Bitset *set)
{
    uint32_t size = set->size;
    for (int level = 0; level < BITSET_LEVELS; level++) {
        size = words_for(size);
        digest = hash_mix(digest, jslm_hash_bytes(set->levels[level], size * sizeof(uint64_t)));
    }
    return digest;
}

uint64_t jslm_state_digest(const jslm_state *state)
{
    const jslm_cluster *cluster = state->cluster;
    uint64_t digest = jslm_hash_bytes(state->uses, cluster->vertex_count * sizeof(Use));
    digest = hash_mix(digest, jslm_hash_bytes(state->now.drawn, cluster->pool_positions * sizeof(uint64_t)));
    return digest_bitset(digest_bitset(digest, &state->now.open), &state->now.idle);
}
