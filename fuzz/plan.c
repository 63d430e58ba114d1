/*
 * Any bytes are refused or are a plan. A plan can be bound and matched until the cluster is full, each
 * refusal has a reason, it gets only what is free, and releasing that restores the state. Written again in
 * the latest format it is placed alike, and with a lie in what is precomputed it is refused.
 */
#include <jansson.h>
#include <string.h>

#include "fuzz/sample_cluster.h"
#include "runtime/match/bind/binding.h"

enum { MOST_COPIES = 4, BUDGET = 2000, LIES = 8 };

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

/* Matches the job again and again, and releases the copies in the reverse order. `digest` sums up the states.
 */
static void fill(const jslm_plan *plan, const jslm_binding *binding, jslm_state *state,
                 jslm_workspace *workspace, int placed, uint64_t *digest)
{
    uint64_t before = jslm_state_digest(state);
    jslm_result result;
    REQUIRE(jslm_match(state, binding, workspace, &(jslm_match_options){.budget = BUDGET, .dry_run = true},
                       &result, NULL) == JSLM_OK);
    REQUIRE(result.verdict != (placed ? JSLM_NEVER : JSLM_BUSY));
    if (result.verdict == JSLM_ALLOCATED) {
        check_allocation(plan, result.allocation, workspace);
        jslm_allocation *copy = jslm_allocation_copy(result.allocation);
        REQUIRE(jslm_claim(state, copy, NULL) == JSLM_OK); /* which refuses what is in use */
        *digest = hash_mix(*digest, jslm_state_digest(state));
        if (placed + 1 < MOST_COPIES)
            fill(plan, binding, state, workspace, placed + 1, digest);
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

static void check_plain_binding(const jslm_plan *plan, const jslm_binding *full)
{
    jslm_binding *plain = NULL;
    REQUIRE(jslm_bind_plain(full->cluster, plan, &plain, NULL) == (full->links ? JSLM_UNSUPPORTED : JSLM_OK));
    /* The totals rule out nothing that the counts allow. */
    REQUIRE(!plain || !plain->hopeless || jslm_is_hopeless(plain, NULL));
    jslm_binding_free(plain);
}

/* Returns a digest of what it got. */
static uint64_t place(const jslm_plan *plan)
{
    static jslm_cluster *cluster;
    if (!cluster)
        cluster = build_cluster();
    jslm_binding *binding;
    jslm_error error;
    uint64_t digest = 0;
    if (jslm_bind(cluster, plan, &binding, &error) != JSLM_OK) {
        REQUIRE(error.status == JSLM_INVALID && error.message[0]);
        return digest;
    }
    check_plain_binding(plan, binding);
    jslm_state *state = jslm_state_new(cluster);
    jslm_workspace *workspace = jslm_workspace_new(cluster);
    fill(plan, binding, state, workspace, 0, &digest);
    jslm_workspace_free(workspace);
    jslm_state_free(state);
    jslm_binding_free(binding);
    return digest;
}

/* `bytes` are the plan's own. */
static void tell_lies(const jslm_plan *plan, unsigned char *bytes)
{
    uint32_t size = precomputed_size(plan);
    uint64_t random = plan->hash;
    for (int i = 0; i < LIES; i++) {
        random = hash_mix(random, (uint64_t)i);
        unsigned char *byte = bytes + plan->size - 1 - random % size, truth = *byte;
        jslm_plan opened;
        *byte ^= (unsigned char)(1 + (random >> 32) % UINT8_MAX);
        REQUIRE(jslm_plan_open(bytes, plan->size, &opened, NULL) != JSLM_OK);
        *byte = truth;
    }
}

/* Adds a constraint that allows every host. */
static void write_again(const jslm_plan *plan, uint64_t digest)
{
    jslm_buffer bytes = {0};
    jslm_plan again, opened;
    jslm_status status =
        jslm_plan_constrain(plan, &(jslm_constraint){.kind = JSLM_AND}, &bytes, &again, NULL);
    REQUIRE(status == JSLM_OK || status == JSLM_TOO_LARGE);
    if (status == JSLM_OK) {
        REQUIRE(jslm_plan_open(bytes.data, bytes.length, &opened, NULL) == JSLM_OK);
        REQUIRE(opened.size == again.size && jslm_plan_same_request(&opened, &again));
        REQUIRE(place(&again) == digest);
        tell_lies(&again, (unsigned char *)bytes.data);
    }
    jslm_buffer_free(&bytes);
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
    write_again(&plan, place(&plan));
    return 0;
}
