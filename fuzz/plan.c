/*
 * Any bytes are refused or are a plan. A plan can be bound and matched until the cluster is full, each
 * refusal has a reason, and releasing what it got restores the state.
 */
#include <jansson.h>
#include <string.h>

#include "fuzz/require.h"
#include "jslmatch.h"

enum { NODES = 3, MOST_COPIES = 4, BUDGET = 2000 };

static uint32_t add(jslm_builder *builder, uint32_t parent, const char *type, uint64_t gibibytes)
{
    jslm_vertex vertex = {
        .type = type, .id = -1, .rank = -1, .size = gibibytes, .unit = gibibytes ? "GiB" : NULL};
    uint32_t number;
    REQUIRE(jslm_builder_add_vertex(builder, &vertex, &number, NULL) == JSLM_OK);
    REQUIRE(parent == JSLM_NONE || jslm_builder_add_edge(builder, NULL, parent, number, NULL) == JSLM_OK);
    return number;
}

static void supply(jslm_builder *builder, const char *subsystem, uint32_t from, uint32_t to)
{
    REQUIRE(jslm_builder_add_edge(builder, subsystem, from, to, NULL) == JSLM_OK);
}

/* Adds a vertex that stands only in its subsystem. */
static uint32_t add_apart(jslm_builder *builder, const char *subsystem, const char *type, uint64_t size,
                          const char *unit)
{
    jslm_vertex vertex = {
        .type = type, .id = -1, .rank = -1, .size = size, .unit = unit, .subsystem = subsystem};
    uint32_t number;
    REQUIRE(jslm_builder_add_vertex(builder, &vertex, &number, NULL) == JSLM_OK);
    return number;
}

static void add_power(jslm_builder *builder, uint32_t owner, uint64_t watts)
{
    supply(builder, "power", owner, add_apart(builder, "power", "power", watts, "W"));
}

static uint32_t add_node(jslm_builder *builder, uint32_t rack, int sockets)
{
    uint32_t node = add(builder, rack, "node", 0);
    REQUIRE(jslm_builder_set_attribute(builder, node, sockets > 1 ? "fast" : "slow", "", NULL) == JSLM_OK);
    for (int i = 0; i < sockets; i++) {
        uint32_t socket = add(builder, node, "socket", 0), gpu = add(builder, socket, "gpu", 0);
        REQUIRE(jslm_builder_set_attribute(builder, gpu, "version", i ? "1.10" : "1.9", NULL) == JSLM_OK);
        add(builder, socket, "memory", 8);
        for (int core = 0; core < 3; core++)
            add(builder, socket, "core", 0);
    }
    if (sockets > 1)
        add_power(builder, node, 400);
    return node;
}

/* Rabbits follow the racks and PDUs cross them. The last node has both PDUs; only the first PDU has a limit.
 */
static void add_supplies(jslm_builder *builder, uint32_t root, const uint32_t *nodes)
{
    uint32_t panel = add_apart(builder, "power", "powerpanel", 0, NULL),
             pfs = add_apart(builder, "io", "pfs", 0, NULL);
    uint32_t pdus[] = {add(builder, root, "pdu", 0), add(builder, root, "pdu", 0)};
    add_power(builder, panel, 1000);
    add_power(builder, pdus[0], 500);
    supply(builder, "power", panel, pdus[0]);
    supply(builder, "power", panel, pdus[1]);
    supply(builder, "power", pdus[1], nodes[NODES - 1]);
    supply(builder, "io", pfs, add_apart(builder, "io", "bandwidth", 100, "Gbps"));
    for (int i = 0; i < NODES; i++) {
        supply(builder, "power", pdus[i % 2], nodes[i]);
        supply(builder, "io", pfs, nodes[i]);
    }
}

static jslm_cluster *build_cluster(void)
{
    jslm_builder *builder = jslm_builder_new();
    uint32_t root = add(builder, JSLM_NONE, "cluster", 0), rack = JSLM_NONE, rabbit = JSLM_NONE, nodes[NODES];
    for (int i = 0; i < NODES; i++) {
        if (i % 2 == 0) {
            rack = add(builder, root, "rack", 0);
            add(builder, rack, "ssd", 100);
            rabbit = add(builder, rack, "rabbit", 0);
            add(builder, rabbit, "ssd", 100);
        }
        nodes[i] = add_node(builder, rack, i ? 2 : 1);
        supply(builder, "storage", rabbit, nodes[i]);
    }
    add_supplies(builder, root, nodes);
    jslm_cluster *cluster;
    REQUIRE(jslm_builder_finish(builder, &cluster, NULL) == JSLM_OK);
    jslm_builder_free(builder);
    return cluster;
}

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
