/* Timelines at the edges of what their shortcuts assume. */
#include "tests/unit/runtime/match/sketch.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

static Sketch sketch;
static jslm_timeline *timeline;

static void open_timeline(const char *cluster)
{
    sketch = sketch_cluster(cluster);
    timeline = jslm_timeline_new(sketch.cluster);
}

static void close_timeline(void)
{
    jslm_timeline_free(timeline);
    sketch_free(&sketch);
}

TestSuite(corners, .fini = close_timeline);

/* Leaves the allocation in the sketch's result. */
static int64_t first_start(const char *job, int64_t earliest, int64_t duration)
{
    jslm_binding *binding = sketch_bind(&sketch, job);
    jslm_time_options options = {.earliest = earliest, .latest = JSLM_FOREVER, .duration = duration};
    int64_t start = JSLM_FOREVER;
    cr_assert_eq(
        jslm_timeline_match(timeline, binding, sketch.workspace, &options, &sketch.result, &start, NULL),
        JSLM_OK);
    jslm_binding_free(binding);
    return start;
}

static void book(const char *job, int64_t start, int64_t end)
{
    cr_assert_eq(first_start(job, start, end - start), start, "%s", job);
    cr_assert_eq(jslm_timeline_hold(timeline, sketch.result.allocation, start, end, NULL, NULL), JSLM_OK,
                 "%s", job);
}

Test(corners, a_pool_between_many_wanted_types_comes_free_again)
{
    open_timeline("node { x { a 4GiB; b 4GiB; c 4GiB; d 4GiB; e 4GiB; f 4GiB }; "
                  "y { g 4GiB; h 4GiB; i 4GiB; j 4GiB; k 4GiB; l 4GiB }; "
                  "z { m 4GiB; n 4GiB; o 4GiB; p 4GiB; q 4GiB } }; gpu");
    const char *wide = "slot { node { x { a 1GiB; c 1GiB; e 1GiB }; y { g 1GiB; i 1GiB; k 1GiB }; "
                       "z { m 1GiB; o 1GiB; q 1GiB } } }";
    book("p 4GiB", 0, 10);
    cr_assert_eq(first_start(wide, 0, 5), 10);
    cr_expect_eq(jslm_timeline_hold(timeline, sketch.result.allocation, 10, 15, NULL, NULL), JSLM_OK);
}

Test(corners, a_larger_budget_is_not_refused_for_a_smaller_one)
{
    open_timeline("node 2 { power 20W; socket { core } }; gpu");
    book("slot { gpu }", 0, 10);
    char job[128];
    snprintf(job, sizeof job, "or { slot { node { power %dW; socket { power 8W } } }; slot { gpu } }", 5);
    cr_expect_eq(first_start(job, 0, 5), 10);
    snprintf(job, sizeof job, "or { slot { node { power %dW; socket { power 8W } } }; slot { gpu } }", 9);
    cr_expect_eq(first_start(job, 0, 5), 0);
}

Test(corners, explains_at_the_end_of_time)
{
    open_timeline("node { core }");
    jslm_timeline_advance(timeline, JSLM_FOREVER);
    cr_expect_eq(first_start("slot { core }", 0, 1), JSLM_FOREVER);
    jslm_binding *binding = sketch_bind(&sketch, "slot { core 2 }");
    jslm_time_options options = {.latest = JSLM_FOREVER, .duration = 1};
    cr_expect_eq(jslm_timeline_explain(timeline, binding, sketch.workspace, &options, JSLM_NEVER,
                                       &sketch.reason, NULL),
                 JSLM_OK);
    cr_expect(strstr(sketch.reason.text, "core"), "%s", sketch.reason.text);
    jslm_binding_free(binding);
}

Test(corners, a_flow_that_outlasts_its_hosts_is_not_drawn_twice)
{
    open_timeline("rack 2 { power 10W; node { core } }");
    cr_assert_eq(first_start("slot { node 2 { power 8W } }", 0, 10), 0);
    jslm_allocation *rest = NULL;
    jslm_idset first = {.ranges = &(jslm_id_range){0, 0}, .range_count = 1};
    cr_assert_eq(jslm_allocation_without_ranks(sketch.result.allocation, &first, &rest, NULL), JSLM_OK);
    uint32_t hold;
    cr_assert_eq(jslm_timeline_hold(timeline, rest, 0, 10, &hold, NULL), JSLM_OK);
    book("slot { rack { power 8W } }", 10, 20);
    cr_expect_eq(jslm_timeline_set_end(timeline, hold, 15, NULL), JSLM_INVALID);
    jslm_allocation_free(rest);
}

static uint32_t add(jslm_builder *builder, jslm_vertex vertex, const char *subsystem, uint32_t from)
{
    uint32_t number;
    vertex.id = vertex.rank = -1;
    cr_assert_eq(jslm_builder_add_vertex(builder, &vertex, &number, NULL), JSLM_OK);
    cr_assert(from == JSLM_NONE || jslm_builder_add_edge(builder, subsystem, from, number, NULL) == JSLM_OK);
    return number;
}

/* Four nodes of one core. One pool of 10 W hangs on nodes 0 and 3, or on a PDU for 0-1 and one for 2-3. */
static void open_with_joint_pool(bool on_pdus)
{
    jslm_builder *builder = jslm_builder_new();
    uint32_t root = add(builder, (jslm_vertex){.type = "cluster"}, NULL, JSLM_NONE), owners[2];
    for (int half = 0; half < 2; half++) {
        owners[half] = add(builder, (jslm_vertex){.type = "pdu"}, NULL, root);
        for (uint32_t i = 0, pdu = owners[half]; i < 2; i++) {
            uint32_t node = add(builder, (jslm_vertex){.type = "node"}, NULL, root);
            add(builder, (jslm_vertex){.type = "core"}, NULL, node);
            if (on_pdus)
                cr_assert_eq(jslm_builder_add_edge(builder, "power", pdu, node, NULL), JSLM_OK);
            else if (i == (uint32_t)half)
                owners[half] = node;
        }
    }
    jslm_vertex power = {.type = "power", .size = 10, .unit = "W", .subsystem = "power"};
    uint32_t pool = add(builder, power, "power", owners[0]);
    cr_assert_eq(jslm_builder_add_edge(builder, "power", owners[1], pool, NULL), JSLM_OK);
    cr_assert_eq(jslm_builder_finish(builder, &sketch.cluster, NULL), JSLM_OK);
    jslm_builder_free(builder);
    sketch.state = jslm_state_new(sketch.cluster);
    sketch.workspace = jslm_workspace_new(sketch.cluster);
    timeline = jslm_timeline_new(sketch.cluster);
}

Test(corners, a_pool_of_two_hosts_is_not_drawn_twice)
{
    open_with_joint_pool(false);
    book("slot { node { power 8W } }", 0, 10);
    cr_expect_eq(first_start("slot { node { power 8W } }", 0, 5), 10);
}

Test(corners, a_pool_of_two_suppliers_comes_free_for_both)
{
    open_with_joint_pool(true);
    cr_assert_str_eq(sketch_match(&sketch, "node { power 10W }"), "allocated");
    jslm_allocation *all = jslm_allocation_copy(sketch.result.allocation);
    cr_assert_str_eq(sketch_match(&sketch, "slot { core; power 5W }"), "busy");
    cr_assert_eq(jslm_release(sketch.state, all, NULL), JSLM_OK);
    cr_assert_str_eq(sketch_match(&sketch, "slot 2 { core }"), "allocated");
    cr_expect_str_eq(sketch_match(&sketch, "node { core; power 5W }"), "allocated");
    jslm_allocation_free(all);
}
