/* A match asks nothing of the heap, from the first on a new workspace; nor do a release and a warm write of
 * R. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "tests/unit/runtime/match/heap_count.h"
#include "tests/unit/runtime/match/property/generate.h"
#include "tests/unit/runtime/match/sketch.h"

enum { SEEDS = 400, JOBS = 8 };

static double scattered(void *context, const jslm_candidate *candidate)
{
    (void)context;
    return candidate->vertex * 2654435761U % 1009;
}

static const jslm_policy policies[] = {
    {.kind = JSLM_LOWEST_FIRST},
    {.kind = JSLM_HIGHEST_FIRST},
    {.kind = JSLM_BEST_FIT},
    {.kind = JSLM_BY_ATTRIBUTE, .attribute = "version"},
    {.kind = JSLM_BY_SCORE, .score = scattered},
};
enum { POLICIES = sizeof policies / sizeof *policies };

static void check_writing(const jslm_allocation *allocation, jslm_workspace *workspace, const char *name)
{
    jslm_buffer text = {0};
    cr_assert_eq(jslm_write_rv1(allocation, workspace, NULL, &text), JSLM_OK);
    text.length = 0;
    unsigned long before = heap_count();
    jslm_status status = jslm_write_rv1(allocation, workspace, NULL, &text);
    bool allocated = heap_count() != before;
    cr_assert(status == JSLM_OK && !allocated, "%s: writing R again allocated", name);
    jslm_buffer_free(&text);
}

/* Returns how often the match itself allocated. The job stays in the state unless `release` is set. */
static unsigned long run_job(Sketch *sketch, const jslm_binding *binding, bool release, const char *name)
{
    unsigned long before = heap_count();
    jslm_status status = jslm_match(sketch->state, binding, sketch->workspace, NULL, &sketch->result, NULL);
    unsigned long allocations = heap_count() - before;
    cr_assert_eq(status, JSLM_OK);
    if (!sketch->result.allocation)
        return allocations;
    jslm_allocation *allocation = jslm_allocation_copy(sketch->result.allocation);
    check_writing(allocation, sketch->workspace, name);
    before = heap_count();
    status = release ? jslm_release(sketch->state, allocation, NULL) : JSLM_OK;
    bool allocated = heap_count() != before;
    cr_assert(status == JSLM_OK && !allocated, "%s: the release allocated", name);
    jslm_allocation_free(allocation);
    return allocations;
}

/* Returns how many jobs were placed. */
static int run_random_jobs(int seed, bool linked)
{
    Dice dice = {(uint64_t)seed};
    ModelCluster model = {0};
    (linked ? generate_linked_cluster : generate_cluster)(&dice, &model);
    Sketch sketch = {.cluster = model_build_cluster(&model)};
    sketch.state = jslm_state_new(sketch.cluster);
    sketch.workspace = jslm_workspace_new(sketch.cluster);
    char name[32];
    snprintf(name, sizeof name, "seed %d", seed);
    int placed = 0;
    for (int i = 0; i < JOBS; i++) {
        ModelJob job = {0};
        (linked ? generate_linked_job : generate_job)(&dice, &model, &job);
        jslm_binding *binding = model_bind_job(&job, sketch.cluster);
        const jslm_policy *policy = &policies[(seed + i) % POLICIES];
        jslm_status status = jslm_workspace_set_policy(sketch.workspace, policy, NULL);
        cr_assert(status == JSLM_OK || policy->attribute); /* which some clusters lack */
        unsigned long allocations = run_job(&sketch, binding, dice_chance(&dice, 50), name);
        cr_assert_eq(allocations, 0, "%s: matching job %d allocated", name, i);
        placed += sketch.result.verdict == JSLM_ALLOCATED;
        jslm_binding_free(binding);
    }
    sketch_free(&sketch);
    return placed;
}

Test(no_allocation, on_random_clusters)
{
    for (int linked = 0; linked < 2; linked++) {
        int placed = 0;
        for (int seed = 1; seed <= SEEDS; seed++)
            placed += run_random_jobs(seed, linked);
        cr_expect(placed > SEEDS && placed < SEEDS * (JOBS - 1), "%d placed: both verdicts must be common",
                  placed);
    }
}

/* Places a job and releases it. Returns how often the match allocated. */
static unsigned long run_sketched(Sketch *sketch, const char *job)
{
    jslm_buffer bytes = {0};
    jslm_plan plan;
    jslm_binding *binding = NULL;
    cr_assert_eq(sketch_plan(job, NULL, &bytes, NULL), JSLM_OK);
    cr_assert_eq(jslm_plan_open(bytes.data, bytes.length, &plan, NULL), JSLM_OK);
    cr_assert_eq(jslm_bind(sketch->cluster, &plan, &binding, NULL), JSLM_OK);
    unsigned long allocations = run_job(sketch, binding, true, job);
    cr_assert_eq(sketch->result.verdict, JSLM_ALLOCATED, "%s", job);
    jslm_binding_free(binding);
    jslm_buffer_free(&bytes);
    return allocations;
}

/* Lists this long are beyond what libc's qsort sorts on the stack. */
Test(no_allocation, for_jobs_that_fill_a_large_cluster)
{
    const char *const jobs[] = {
        "node 400 { slot 1 { core 16; gpu 2 } }",
        "slot 6400 { core 1 }",
        "slot 6400 { core 1; memory 1GiB }",
        "slot 1.. { core 2; memory 1GiB }",
        "node 200 { slot 1 { core 1 }; via storage rabbit }",
        "node 400 { slot 16 { core 1; memory 1GiB }; power 1W }",
    };
    for (size_t i = 0; i < POLICIES * sizeof jobs / sizeof *jobs; i++) {
        Sketch sketch = sketch_cluster("rack 2 { rabbit; pdu { power 1000W }; "
                                       "node 200 @version=1 { core 16; gpu 2; memory 64GiB; power 9W } }");
        cr_assert_eq(jslm_workspace_set_policy(sketch.workspace, &policies[i % POLICIES], NULL), JSLM_OK);
        unsigned long allocations = run_sketched(&sketch, jobs[i / POLICIES]);
        cr_expect_eq(allocations, 0, "%s, policy %zu", jobs[i / POLICIES], i % POLICIES);
        sketch_free(&sketch);
    }
}

Test(no_allocation, but_once_for_a_placement_with_far_more_parts_than_the_cluster)
{
    Sketch sketch = sketch_cluster("node 2000 { memory 64GiB }");
    const char *job = "node 2000 { slot { memory 1GiB }; slot { memory 2GiB }; slot { memory 3GiB }; slot { "
                      "memory 4GiB } }";
    cr_expect_gt(run_sketched(&sketch, job), 0);
    cr_expect_eq(run_sketched(&sketch, job), 0);
    sketch_free(&sketch);
}

Test(no_allocation, is_not_for_want_of_seeing_inside_libc)
{
    unsigned long before = heap_count();
    char *path = realpath(".", NULL);
    bool allocated = heap_count() != before;
    cr_expect(path && allocated);
    free(path);
}
