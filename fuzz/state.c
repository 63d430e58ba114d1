/*
 * Any bytes are refused, or are an allocation or a state file. An allocation can be walked, outlined, held
 * and given back, and encodes to bytes that decode. A state is written as text that reads back the same.
 */
#include "compiler/schedule/state.h"
#include "fuzz/sample_cluster.h"
#include "runtime/formats/model/outline.h"
#include "runtime/util/table.h"

enum { MOST_GRANTS = 2000 };

static void check_views(const jslm_cluster *cluster, const jslm_allocation *allocation)
{
    jslm_grant grant;
    int grants = 0;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(allocation, &cursor, &grant);) {
        REQUIRE(grant.slot || grant.vertex < jslm_cluster_vertex_count(cluster));
        if (++grants > MOST_GRANTS)
            return;
    }
    Outline outline = {0};
    REQUIRE(outline_allocation(&outline, cluster, allocation));
    outline_free(&outline);
    jslm_workspace *workspace = jslm_workspace_new(cluster);
    jslm_buffer text = {0};
    REQUIRE(jslm_write_rv1(allocation, workspace, NULL, &text) == JSLM_OK);
    jslm_buffer_free(&text);
    jslm_workspace_free(workspace);
}

static void check_holding(const jslm_cluster *cluster, const jslm_allocation *allocation)
{
    jslm_state *state = jslm_state_new(cluster);
    uint64_t idle = jslm_state_digest(state);
    REQUIRE(jslm_claim(state, allocation, NULL) == JSLM_OK &&
            jslm_release(state, allocation, NULL) == JSLM_OK);
    REQUIRE(jslm_state_digest(state) == idle);
    jslm_state_free(state);
    jslm_timeline *timeline = jslm_timeline_new(cluster);
    uint32_t hold;
    REQUIRE(jslm_timeline_hold(timeline, allocation, 0, 10, &hold, NULL) == JSLM_OK);
    REQUIRE(jslm_timeline_release(timeline, hold, 0, NULL) == JSLM_OK);
    jslm_timeline_free(timeline);
    jslm_timeline_free(jslm_timeline_within(allocation));
}

static void try_allocation(const jslm_cluster *cluster, const uint8_t *data, size_t size)
{
    jslm_allocation *allocation, *again;
    jslm_error error;
    if (jslm_allocation_decode(cluster, data, size, &allocation, &error) != JSLM_OK) {
        REQUIRE(error.status != JSLM_OK && error.message[0]);
        return;
    }
    check_views(cluster, allocation);
    check_holding(cluster, allocation);
    jslm_buffer bytes = {0};
    REQUIRE(jslm_allocation_encode(allocation, &bytes) == JSLM_OK);
    REQUIRE(jslm_allocation_decode(cluster, bytes.data, bytes.length, &again, NULL) == JSLM_OK);
    jslm_buffer_free(&bytes);
    jslm_allocation_free(again);
    jslm_allocation_free(allocation);
}

static jslm_status append(void *text, const char *bytes, size_t length)
{
    return jslm_buffer_append(text, bytes, length);
}

/* Returns the text as it is written again, or NULL if it was refused. `anew` copies no booking through. */
static const char *rewrite(Arena *arena, const jslm_cluster *cluster, const char *text, size_t length,
                           bool anew)
{
    enum { NOW = 1798761600 + 5400 }; /* the seed's bookings have ended by then */
    Schedule *schedule = schedule_in(arena, cluster);
    schedule->now = NOW;
    const char *fault = state_load(arena, schedule, text, length, anew);
    REQUIRE(!fault || (fault[0] && (anew || schedule->bookings.count == 0)));
    if (fault)
        return NULL;
    EACH (booking, schedule->bookings)
        if (anew)
            (*booking)->stored.text = NULL;
    Text written = {0};
    REQUIRE(state_write(schedule, append, &written, NULL) == JSLM_OK);
    return text_finish(&written, arena);
}

/* The checksum is put right, or nothing behind it would be reached. */
static void try_state(const jslm_cluster *cluster, const char *data, size_t size)
{
    Arena arena = {0};
    Text sealed = {0};
    rewrite(&arena, cluster, data, size, false);
    text_add_bytes(&sealed, data, size > STATE_SEAL_SIZE ? size - STATE_SEAL_SIZE : 0);
    text_add(&sealed, state_seal(hash_fnv1a(data, sealed.length)).text);
    for (int anew = 0; anew <= 1; anew++) {
        const char *once = rewrite(&arena, cluster, sealed.data, sealed.length, anew);
        REQUIRE(!once || same_text(once, rewrite(&arena, cluster, once, strlen(once), anew)));
    }
    text_free(&sealed);
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static jslm_cluster *cluster;
    if (!cluster)
        cluster = build_cluster();
    try_allocation(cluster, data, size);
    try_state(cluster, (const char *)data, size);
    return 0;
}
