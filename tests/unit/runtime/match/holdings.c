/* Allocations that are made from a list, or by giving hosts back. */
#include "tests/unit/runtime/match/sketch.h"

#include <criterion/criterion.h>
#include <string.h>

static void expect_rv1(Sketch *sketch, const jslm_allocation *allocation, const char *lite)
{
    sketch->rv1.length = 0;
    cr_assert_eq(jslm_write_rv1(allocation, sketch->workspace, NULL, &sketch->rv1), JSLM_OK);
    cr_expect(strstr(sketch->rv1.data, lite), "%s", sketch->rv1.data);
}

static uint32_t nth_of_type(const jslm_cluster *cluster, const char *type, int index)
{
    jslm_vertex_info info;
    uint32_t vertex = 0;
    while (jslm_cluster_vertex(cluster, vertex, &info) && (strcmp(info.type, type) != 0 || index-- > 0))
        vertex++;
    return vertex;
}

Test(holdings, are_claimed_written_and_stored)
{
    Sketch sketch = sketch_cluster("node 2 { core 2; memory 8GiB }");
    jslm_holding holdings[] = {{.vertex = nth_of_type(sketch.cluster, "core", 3)},
                               {.vertex = nth_of_type(sketch.cluster, "memory", 1), .amount = 6},
                               {.vertex = nth_of_type(sketch.cluster, "node", 0)},
                               {.vertex = nth_of_type(sketch.cluster, "core", 3)}};
    jslm_allocation *made = NULL, *decoded = NULL;
    jslm_buffer bytes = {0};
    cr_assert_eq(jslm_allocation_make(sketch.cluster, holdings, 4, &made, NULL), JSLM_OK);
    cr_assert_eq(jslm_allocation_encode(made, &bytes), JSLM_OK);
    cr_assert_eq(jslm_allocation_decode(sketch.cluster, bytes.data, bytes.length, &decoded, NULL), JSLM_OK);
    expect_rv1(
        &sketch, decoded,
        "[{\"rank\":\"0\",\"children\":{\"core\":\"0-1\"}},{\"rank\":\"1\",\"children\":{\"core\":\"1\"}}]");
    cr_assert_eq(jslm_claim(sketch.state, decoded, NULL), JSLM_OK);
    cr_expect_str_eq(sketch_match(&sketch, "slot { core; memory 3GiB }"), "busy");
    cr_expect_str_eq(sketch_match(&sketch, "slot { core 2 }"), "busy");
    cr_expect_str_eq(sketch_match(&sketch, "slot { core; memory 2GiB }"), "allocated");
    jslm_allocation_free(made);
    jslm_allocation_free(decoded);

    holdings[1].amount = 9;
    cr_expect_eq(jslm_allocation_make(sketch.cluster, holdings, 2, &made, NULL), JSLM_INVALID);
    holdings[0].vertex = jslm_cluster_vertex_count(sketch.cluster);
    cr_expect_eq(jslm_allocation_make(sketch.cluster, holdings, 1, &made, NULL), JSLM_INVALID);
    jslm_buffer_free(&bytes);
    sketch_free(&sketch);
}

/* Leaves the state with what a job holds but for ranks 1 and 2. */
static void give_two_back(Sketch *sketch, const char *job)
{
    jslm_idset ranks = {.ranges = &(jslm_id_range){1, 2}, .range_count = 1};
    jslm_allocation *rest = NULL;
    sketch->options.dry_run = true;
    cr_assert_str_eq(sketch_match(sketch, job), "allocated");
    cr_assert_eq(jslm_allocation_without_ranks(sketch->result.allocation, &ranks, &rest, NULL), JSLM_OK);
    cr_assert_eq(jslm_claim(sketch->state, rest, NULL), JSLM_OK);
    expect_rv1(sketch, rest, "[{\"rank\":\"0,3\",");
    jslm_allocation_free(rest);
}

Test(holdings, give_back_hosts_of_a_whole_rack)
{
    Sketch sketch = sketch_cluster("rack { ssd 5GiB; node 4 { core 2 } }");
    give_two_back(&sketch, "slot { rack }");
    cr_expect_str_eq(sketch_match(&sketch, "slot { node 2 }"), "allocated");
    cr_expect_str_eq(sketch_match(&sketch, "slot 5 { core }"), "busy");
    cr_expect_str_eq(sketch_match(&sketch, "ssd 1GiB"), "busy");
    sketch_free(&sketch);
}

Test(holdings, keep_what_a_supplier_gave)
{
    Sketch sketch = sketch_cluster("rack { pdu { power 50W }; node 4 { power 10W; core 2 } }");
    give_two_back(&sketch, "slot { node 4 { power 10W } }");
    cr_expect_str_eq(sketch_match(&sketch, "slot { node { power 10W } }"), "allocated");
    cr_expect_str_eq(sketch_match(&sketch, "slot { node 2 { power 6W } }"), "busy");
    sketch_free(&sketch);
}
