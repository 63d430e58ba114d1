/* Resizing allocations that no match would give, or whose hosts have gone down. */
#include "runtime/match/state/allocation.h"
#include "tests/unit/runtime/match/sketch.h"

#include <criterion/criterion.h>
#include <string.h>

/* What decoding lets through need not be what any match gave. */
static jslm_status resize_forged(Sketch *sketch, const char *job, jslm_allocation *forged,
                                 jslm_result *result)
{
    jslm_binding *binding = sketch_bind(sketch, job);
    cr_assert_eq(jslm_check_allocation(forged, NULL), JSLM_OK);
    cr_assert_eq(jslm_claim(sketch->state, forged, NULL), JSLM_OK);
    jslm_status status = jslm_resize(sketch->state, binding, sketch->workspace, forged,
                                     &(jslm_resize_options){.count = 2}, result, NULL);
    jslm_binding_free(binding);
    jslm_allocation_free(forged);
    return status;
}

Test(odd_resizes, refuses_what_the_job_only_claims_to_hold)
{
    const char *job = "slot 1..3 { core }";
    Sketch sketch = sketch_cluster("node { core 3 }");
    cr_assert_str_eq(sketch_match(&sketch, job), "allocated");
    jslm_allocation *forged = jslm_allocation_copy(sketch.result.allocation);
    forged->requests[1].covered = true;
    cr_expect_eq(resize_forged(&sketch, job, forged, &sketch.result), JSLM_INVALID);
    sketch_free(&sketch);
}

Test(odd_resizes, takes_no_link_from_beyond_its_picks)
{
    const char *job = "slot 1..3 { node { via storage rabbit } }";
    Sketch sketch = sketch_cluster("rack { rabbit; node 3 { core } }");
    sketch.options.dry_run = true;
    cr_assert_str_eq(sketch_match(&sketch, job), "allocated");
    jslm_allocation *forged = jslm_allocation_copy(sketch.result.allocation);
    /* The edge becomes a root, as that of a group is. */
    forged->requests[1].first_child = JSLM_NONE;
    forged->requests[forged->request_count - 1].next_sibling = 2;
    forged->requests[2].each = 3;
    cr_assert_eq(resize_forged(&sketch, job, forged, &sketch.result), JSLM_OK);
    jslm_grant grant;
    jslm_vertex_info info;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(sketch.result.allocation, &cursor, &grant);)
        if (grant.request == 2)
            cr_expect(jslm_cluster_vertex(sketch.cluster, grant.vertex, &info) &&
                      !strcmp(info.type, "rabbit"));
    sketch_free(&sketch);
}

Test(odd_resizes, shrinks_beside_a_host_that_is_down)
{
    const char *job = "slot 1..3 { node { power 10W } }";
    Sketch sketch = sketch_cluster("pdu { power 45W }; node 3 { power 10W; core }");
    jslm_binding *binding = sketch_bind(&sketch, job);
    cr_assert_str_eq(sketch_match(&sketch, job), "allocated");
    jslm_state_set_down(sketch.state, jslm_cluster_host(sketch.cluster, 0), true);
    jslm_result result;
    cr_assert_eq(jslm_resize(sketch.state, binding, sketch.workspace, sketch.result.allocation,
                             &(jslm_resize_options){.count = 2}, &result, NULL),
                 JSLM_OK);
    cr_expect_eq(result.verdict, JSLM_ALLOCATED);
    jslm_binding_free(binding);
    sketch_free(&sketch);
}
