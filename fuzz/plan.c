/*
 * Any bytes are refused or are a plan. A plan can be bound and matched until the cluster is full, each
 * refusal has a reason, and releasing what it got restores the state.
 */
#include <jansson.h>
#include <string.h>

#include "fuzz/sample_cluster.h"

enum { MOST_COPIES = 4, BUDGET = 2000 };

static void check_allocation(const jslm_plan *plan, const jslm_allocation *allocation,
                             jslm_workspace *workspace)
{
    jslm_grant grant;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(allocation, &cursor, &grant);)
        REQUIRE(grant.request < jslm_plan_request_count(plan) && grant.count >= grant.minimum);
    jslm_link link;
    for (jslm_cursor cursor = {0}; jslm_allocation_next_link(allocation, &cursor, &link);)
        REQUIRE(link.request < jslm_plan_request_count(plan) && link.subsystem && link.from != JSLM_NONE &&
                link.to != JSLM_NONE);
    jslm_debit debit;
    for (jslm_cursor cursor = {0}; jslm_allocation_next_debit(allocation, &cursor, &debit);)
        REQUIRE(debit.request < jslm_plan_request_count(plan) && debit.amount > 0 &&
                debit.pool != debit.owner);
    jslm_buffer text = {0};
    REQUIRE(jslm_write_rv1(allocation, workspace, NULL, &text) == JSLM_OK);
    json_t *document = json_loadb(text.data, text.length, JSON_REJECT_DUPLICATES, NULL);
    REQUIRE(json_is_object(document));
    json_decref(document);
    jslm_buffer_free(&text);
}

/* Matches the job again and again, and releases the copies in the reverse order. */
static void fill(const jslm_plan *plan, const jslm_binding *binding, jslm_state *state,
                 jslm_workspace *workspace, int placed)
{
    uint64_t before = jslm_state_digest(state);
    jslm_result result;
    REQUIRE(jslm_match(state, binding, workspace, &(jslm_match_options){.budget = BUDGET}, &result, NULL) ==
            JSLM_OK);
    REQUIRE(result.verdict != (placed ? JSLM_NEVER : JSLM_BUSY));
    if (result.verdict == JSLM_ALLOCATED) {
        check_allocation(plan, result.allocation, workspace);
        jslm_allocation *copy = jslm_allocation_copy(result.allocation);
        if (placed + 1 < MOST_COPIES)
            fill(plan, binding, state, workspace, placed + 1);
        REQUIRE(jslm_release(state, copy, NULL) == JSLM_OK);
        jslm_allocation_free(copy);
    } else {
        jslm_reason reason;
        REQUIRE(jslm_explain(state, binding, workspace, result.verdict, &reason, NULL) == JSLM_OK);
        REQUIRE(reason.text[0] &&
                (reason.request == JSLM_NONE || reason.request < jslm_plan_request_count(plan)));
    }
    REQUIRE(jslm_state_digest(state) == before);
}

static void place(const jslm_plan *plan)
{
    static jslm_cluster *cluster;
    if (!cluster)
        cluster = build_cluster();
    jslm_binding *binding;
    jslm_error error;
    if (jslm_bind(cluster, plan, &binding, &error) != JSLM_OK) {
        REQUIRE((error.status == JSLM_INVALID || error.status == JSLM_UNSUPPORTED) && error.message[0]);
        return;
    }
    jslm_state *state = jslm_state_new(cluster);
    jslm_workspace *workspace = jslm_workspace_new(cluster);
    fill(plan, binding, state, workspace, 0);
    jslm_workspace_free(workspace);
    jslm_state_free(state);
    jslm_binding_free(binding);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    jslm_plan plan;
    jslm_error error;
    if (jslm_plan_open(data, size, &plan, &error) != JSLM_OK) {
        REQUIRE(error.status != JSLM_OK && error.message[0]);
        return 0;
    }
    REQUIRE(plan.size <= size && jslm_plan_same_request(&plan, &plan) && jslm_plan_duration(&plan) >= 0);
    REQUIRE(strlen(jslm_plan_name(&plan)) < plan.size && strlen(jslm_plan_file(&plan)) < plan.size);
    place(&plan);
    return 0;
}
