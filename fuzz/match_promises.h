/*
 * What the matcher promises. A cluster, also once written as Rv2, JGF or Rv1 and read again, gives the same
 * verdicts; no core is given twice, and releasing restores the state.
 */
#ifndef JSL_FUZZ_MATCH_PROMISES_H
#define JSL_FUZZ_MATCH_PROMISES_H

#include "compiler/lower/cluster.h"
#include "fuzz/matching.h"
#include "runtime/formats/rv2/rv2.h"

enum { ROUNDS = 2, BUDGET = 5000 };

/* A cluster being filled. */
typedef struct {
    Arena *arena;
    const jslm_cluster *cluster;
    jslm_state *state;
    jslm_workspace *workspace;
    VECTOR(jslm_allocation *) held;
    uint32_t *owners; /* of each vertex: the number, from 1, of the allocation that has it to itself */
    Text outcomes;
} Filling;

/* What lies in an exclusive vertex is its holder's too. Only within one job may grants nest. */
static void take_exclusive(Filling *filling, const jslm_allocation *allocation)
{
    bool *is_granted = arena_alloc(filling->arena, jslm_cluster_vertex_count(filling->cluster));
    jslm_grant grant;
    jslm_vertex_info vertex;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(allocation, &cursor, &grant);) {
        if (grant.slot || !grant.exclusive || !jslm_cluster_vertex(filling->cluster, grant.vertex, &vertex) ||
            vertex.pool)
            continue;
        REQUIRE(!same_text(vertex.type, "core") || !is_granted[grant.vertex]);
        is_granted[grant.vertex] = true;
        for (uint32_t *owner = &filling->owners[grant.vertex]; owner < &filling->owners[vertex.end];
             owner++) {
            REQUIRE(!*owner || *owner == filling->held.count);
            *owner = filling->held.count;
        }
    }
}

static void place(Filling *filling, const Job *job)
{
    jslm_binding *binding = bind_job(filling->cluster, job, filling->arena);
    uint64_t before = jslm_state_digest(filling->state);
    jslm_result result;
    REQUIRE(binding && jslm_match(filling->state, binding, filling->workspace,
                                  &(jslm_match_options){.budget = BUDGET}, &result, NULL) == JSLM_OK);
    text_printf(&filling->outcomes, "%s\n", jslm_verdict_name(result.verdict));
    if (result.verdict == JSLM_ALLOCATED) {
        PUSH(filling->arena, filling->held, jslm_allocation_copy(result.allocation));
        take_exclusive(filling, result.allocation);
        jslm_buffer placement = {0};
        REQUIRE(jslm_write_rv1(result.allocation, filling->workspace, NULL, &placement) == JSLM_OK);
        text_printf(&filling->outcomes, "%s\n", placement.data);
        jslm_buffer_free(&placement);
    } else {
        jslm_reason reason;
        REQUIRE(jslm_explain(filling->state, binding, filling->workspace, result.verdict, &reason, NULL) ==
                JSLM_OK);
        REQUIRE(reason.text[0] && jslm_state_digest(filling->state) == before);
    }
    jslm_binding_free(binding);
}

/* Places every job a few times over, and returns each verdict and placement. */
static const char *fill(const jslm_cluster *cluster, const Jobs *jobs, Arena *arena)
{
    Filling filling = {.arena = arena,
                       .cluster = cluster,
                       .state = jslm_state_new(cluster),
                       .workspace = jslm_workspace_new(cluster),
                       .owners = arena_alloc(arena, jslm_cluster_vertex_count(cluster) * sizeof(uint32_t))};
    uint64_t idle = jslm_state_digest(filling.state);
    for (int round = 0; round < ROUNDS; round++)
        EACH (job, *jobs)
            place(&filling, *job);
    EACH (allocation, filling.held) {
        REQUIRE(jslm_release(filling.state, *allocation, NULL) == JSLM_OK);
        jslm_allocation_free(*allocation);
    }
    REQUIRE(jslm_state_digest(filling.state) == idle);
    jslm_workspace_free(filling.workspace);
    jslm_state_free(filling.state);
    return text_finish(&filling.outcomes, arena);
}

static void require_same_matches(const jslm_cluster *cluster, const char *format, const Jobs *jobs,
                                 Arena *arena)
{
    jslm_buffer text = {0};
    REQUIRE(cluster_writer_named(format)(cluster, &text) == JSLM_OK);
    jslm_cluster *again = cluster_read_bytes(text.data, text.length, &(ClusterError){0});
    REQUIRE(again && same_text(fill(cluster, jobs, arena), fill(again, jobs, arena)));
    jslm_cluster_free(again);
    jslm_buffer_free(&text);
}

#endif
