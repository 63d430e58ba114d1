/* The index of each host's room only saves time: with it and without it, every job gets the same. */
#include "runtime/match/state/state.h"
#include "tests/unit/runtime/match/sketch.h"

#include <criterion/criterion.h>
#include <stdio.h>

enum { STEPS = 6000, MOST_HELD = 700 };

static const char plain_cluster[] =
    "rack 20 { node 9 { socket 2 { core 6; gpu; memory 3000MiB } }; node 6 { core "
    "5; nic 2; memory 9GiB }; ssd 2 }";

/* Each takes two numbers from 1 to 6. */
static const char *const plain_jobs[] = {
    "slot %u { core %u }",
    "slot { core %u; memory %uGiB }",
    "node %u { core %u!; gpu 1! }",
    "node %u { socket { slot { core %u } } }",
    "node { socket 2 { core %u!; memory %u00MiB } }",
    "rack { node %u { slot 2 { core %u } } }",
    "slot %u { core 3 }; memory %uGiB /node",
    "slot %u { core; nic }; slot { core %u }; memory 1GiB /node",
    "node %u..7 { slot { core %u..9 } }",
    "or { slot %u { core 7; gpu }; slot %u { core 4; nic } }",
    "slot { node %u { core %u } }",
    "slot { rack }; node %u { core %u~ }",
};

static const char linked_cluster[] =
    "panel { power 900W }; rack 8 { pdu { power 130W }; chassis 3 { rabbit { ssd 14GiB; ssd 9GiB }; node 7 { "
    "power 12W; socket 2 { core 4; gpu } } } }";

static const char *const linked_jobs[] = {
    "slot { node %u { power 1%uW } }",
    "slot { node %u { power %uW } }",
    "slot { core %u; power %uW }",
    "node %u { slot 2 { core 2; power %uW } }",
    "slot { node %u { via storage rabbit { ssd %uGiB } } }",
    "node %u { slot { core 3; gpu }; power 4W; via storage rabbit { ssd %uGiB } }",
    "rabbit 1 #r { ssd %uGiB }; slot %u { node { via storage #r } }",
    "pdu { slot %u { node { power %uW } } }",
    "pdu { slot %u { core %u } }",
    "power 40W; slot { node %u { power %uW } }",
    "rack { power 30W; slot { node %u { power %uW } } }",
    "slot { chassis }; node %u { core %u~ }",
    "slot { rabbit }; slot %u { core %u }",
};

static unsigned pick(uint64_t *seed, unsigned count)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*seed >> 33) % count;
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void churn(const char *cluster, const char *const *jobs, unsigned job_count, unsigned most_held)
{
    Sketch sketch = sketch_cluster(cluster);
    jslm_allocation *held[MOST_HELD] = {0};
    uint64_t seed = 1;
    unsigned verdicts[JSLM_UNDECIDED + 1] = {0};
    uint32_t down = 0;
    for (int step = 0; step < STEPS; step++) {
        jslm_allocation **place = &held[pick(&seed, most_held)];
        if (*place)
            cr_assert_eq(jslm_release(sketch.state, *place, NULL), JSLM_OK);
        jslm_allocation_free(*place);
        jslm_state_set_down(sketch.state, down, false);
        down = pick(&seed, 2) ? pick(&seed, jslm_cluster_vertex_count(sketch.cluster)) : 1;
        jslm_state_set_down(sketch.state, down, true);

        char job[96], expected[4096];
        unsigned first = 1 + pick(&seed, 6), second = 1 + pick(&seed, 6);
        snprintf(job, sizeof job, jobs[pick(&seed, job_count)], first, second);
        Rooms *rooms = sketch.state->now.rooms;
        sketch.state->now.rooms = NULL;
        sketch.options.dry_run = true;
        const char *verdict = sketch_match(&sketch, job);
        snprintf(expected, sizeof expected, "%s",
                 sketch.result.allocation ? sketch.rv1.data : sketch.reason.text);
        sketch.state->now.rooms = rooms;
        sketch.options.dry_run = false;
        cr_assert_str_eq(sketch_match(&sketch, job), verdict, "step %d: %s", step, job);
        cr_assert_str_eq(sketch.result.allocation ? sketch.rv1.data : sketch.reason.text, expected,
                         "step %d: %s", step, job);
        verdicts[sketch.result.verdict]++;
        *place = sketch.result.allocation ? jslm_allocation_copy(sketch.result.allocation) : NULL;
    }
    cr_expect(verdicts[JSLM_ALLOCATED] > STEPS / 5 && verdicts[JSLM_BUSY] > STEPS / 5, "%u placed, %u busy",
              verdicts[JSLM_ALLOCATED], verdicts[JSLM_BUSY]);
    for (int i = 0; i < MOST_HELD; i++)
        jslm_allocation_free(held[i]);
    sketch_free(&sketch);
}

Test(rooms, change_no_placement)
{
    churn(plain_cluster, plain_jobs, sizeof plain_jobs / sizeof *plain_jobs, MOST_HELD);
}

Test(rooms, change_no_placement_with_links)
{
    churn(linked_cluster, linked_jobs, sizeof linked_jobs / sizeof *linked_jobs, 150);
}
