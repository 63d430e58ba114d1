/*
 * Resizes random jobs beside other jobs, and holds each result to the brute-force matcher's rules. The
 * environment may set JSL_STORIES, how many to play.
 */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/runtime/match/property/audit.h"
#include "tests/unit/runtime/match/property/generate.h"
#include "tests/unit/runtime/match/sketch.h"

typedef struct {
    long seed;
    Dice dice;
    ModelCluster model;
    ModelJob job;
    Situation situation;
    jslm_cluster *cluster;
    jslm_state *state;
    jslm_workspace *workspace;
    jslm_binding *binding;
} Story;

#define CHECK(story, holds, fault) cr_assert(holds, "seed %ld: %s", (story)->seed, fault)

static Audit audited(const Story *story, const jslm_allocation *allocation)
{
    Audit audit;
    const char *fault = audit_allocation(&story->situation, story->cluster, allocation, &audit);
    fault = fault ? fault : audit_links(&story->situation, story->cluster, allocation, &audit);
    fault = fault ? fault : audit_debits(&story->situation, story->cluster, allocation, NULL, &audit);
    CHECK(story, !fault, fault);
    return audit;
}

static bool goes_by_host(const ModelJob *job, int request)
{
    while (request != ABSENT && !job->requests[request].per_node && job->requests[request].form != JSLM_EDGE)
        request = job->requests[request].parent;
    return request != ABSENT;
}

/* The next grant that does not belong to a unit of the range beyond the first `count`. */
static bool next_kept(const Story *story, const jslm_allocation *allocation, jslm_cursor *cursor,
                      uint32_t range, uint64_t count, uint64_t *turn, jslm_grant *grant)
{
    for (uint32_t dropped_at = JSLM_NONE; jslm_allocation_next(allocation, cursor, grant);) {
        if (grant->depth > dropped_at)
            continue;
        dropped_at = grant->request == range && (*turn)++ % grant->count >= count ? grant->depth : JSLM_NONE;
        if (dropped_at == JSLM_NONE && !goes_by_host(&story->job, (int)grant->request))
            return true;
    }
    return false;
}

static void check_kept(const Story *story, const jslm_allocation *small, const jslm_allocation *large)
{
    Audit less = audited(story, small), more = audited(story, large);
    uint32_t range = 0;
    while (range < MODEL_REQUESTS - 1 && less.counts.of[range] == more.counts.of[range])
        range++;
    jslm_cursor cursors[2] = {0};
    uint64_t turns[2] = {0};
    for (jslm_grant a, b; next_kept(story, small, &cursors[0], range, less.counts.of[range], &turns[0], &a);)
        CHECK(story,
              next_kept(story, large, &cursors[1], range, less.counts.of[range], &turns[1], &b) &&
                  a.request == b.request && a.vertex == b.vertex && a.amount == b.amount,
              "a unit that stays has moved");
    CHECK(story, !(less.usage.owned & ~more.usage.owned), "the smaller holds what the larger does not");
    for (int i = 0; i < story->model.count; i++)
        CHECK(story,
              model_is_flow(story->model.vertices[i].kind) || less.usage.drawn[i] <= more.usage.drawn[i],
              "the smaller draws on a pool that the larger does not");
}

/* A copy of the result, or NULL if it is refused. */
static jslm_allocation *resized(Story *story, const jslm_allocation *old, uint64_t count, jslm_status *status)
{
    jslm_result result = {0};
    uint64_t before = jslm_state_digest(story->state);
    *status = jslm_resize(story->state, story->binding, story->workspace, old,
                          &(jslm_resize_options){.count = count}, &result, NULL);
    CHECK(story, result.allocation || jslm_state_digest(story->state) == before,
          "a refusal changed the state");
    return result.allocation ? jslm_allocation_copy(result.allocation) : NULL;
}

static bool has_flow_of_group(const ModelJob *job)
{
    for (const ModelRequest *request = job->requests; request < job->requests + job->count; request++)
        if (request->target != ABSENT ||
            (oracle_is_flow(request) &&
             (request->parent == ABSENT || job->requests[request->parent].form != JSLM_RESOURCE)))
            return true;
    return false;
}

/* A match takes all it can, so the job is shrunk, and then must be able to grow back. Returns whether it was.
 */
static bool shrink_and_regrow(Story *story, const jslm_allocation *full)
{
    Counts had = audited(story, full).counts;
    jslm_status status;
    uint64_t count = (uint64_t)dice_roll(&story->dice, 1, 3);
    jslm_allocation *small = resized(story, full, count, &status);
    if (!small) {
        bool grows = false;
        for (int i = 0; i < story->job.count; i++)
            grows |= jslm_allocation_was_range(full, (uint32_t)i) && had.of[i] && had.of[i] < count;
        CHECK(story, status == JSLM_INVALID || grows || has_flow_of_group(&story->job), "it cannot shrink");
        jslm_release(story->state, full, NULL);
        return false;
    }
    Counts has = audited(story, small).counts;
    int range = 0;
    while (range < story->job.count && has.of[range] == had.of[range])
        range++;
    bool shrank = range < story->job.count && has.of[range] < had.of[range];
    check_kept(story, shrank ? small : full, shrank ? full : small);
    jslm_allocation *large = shrank ? resized(story, small, had.of[range], &status) : NULL;
    CHECK(story, !shrank || large || has_flow_of_group(&story->job), "it cannot grow back");
    if (large)
        check_kept(story, small, large);
    CHECK(story, jslm_release(story->state, large ? large : small, NULL) == JSLM_OK,
          "the state lacks the result");
    jslm_allocation_free(small);
    jslm_allocation_free(large);
    return large != NULL;
}

static jslm_allocation *match(Story *story, bool linked)
{
    (linked ? generate_linked_job : generate_job)(&story->dice, &story->model, &story->job);
    jslm_binding_free(story->binding);
    story->binding = model_bind_job(&story->job, story->cluster);
    jslm_result result = {0};
    jslm_match(story->state, story->binding, story->workspace, NULL, &result, NULL);
    return result.allocation ? jslm_allocation_copy(result.allocation) : NULL;
}

static int play_seed(long seed, bool linked)
{
    Story story = {.seed = seed, .dice = {(uint64_t)seed}};
    (linked ? generate_linked_cluster : generate_cluster)(&story.dice, &story.model);
    story.situation = (Situation){.cluster = &story.model, .job = &story.job};
    story.cluster = model_build_cluster(&story.model);
    story.state = jslm_state_new(story.cluster);
    story.workspace = jslm_workspace_new(story.cluster);
    jslm_allocation *other = dice_chance(&story.dice, 30) ? match(&story, linked) : NULL;
    if (other)
        story.situation.others = audited(&story, other).usage;
    uint64_t digest = jslm_state_digest(story.state);
    int regrown = 0;
    for (int i = 0; i < 20; i++) {
        jslm_policy policy = {.kind =
                                  (jslm_policy_kind)dice_roll(&story.dice, JSLM_LOWEST_FIRST, JSLM_BEST_FIT)};
        jslm_workspace_set_policy(story.workspace, &policy, NULL);
        jslm_allocation *full = match(&story, linked);
        regrown += full && shrink_and_regrow(&story, full);
        CHECK(&story, jslm_state_digest(story.state) == digest, "something is left in the state");
        jslm_allocation_free(full);
    }
    jslm_allocation_free(other);
    jslm_binding_free(story.binding);
    jslm_workspace_free(story.workspace);
    jslm_state_free(story.state);
    jslm_cluster_free(story.cluster);
    return regrown;
}

static void play(bool linked)
{
    const char *stories = getenv("JSL_STORIES");
    int regrown = 0;
    for (long seed = stories ? strtol(stories, NULL, 10) : 1500; seed > 0; seed--)
        regrown += play_seed(seed, linked);
    cr_assert_gt(regrown, 200, "only %d jobs shrank and grew", regrown);
}

Test(resize, in_containment)
{
    play(false);
}

Test(resize, with_links)
{
    play(true);
}

Test(resize, on_a_timeline)
{
    Sketch sketch = sketch_cluster("pdu { power 45W }; node 6 { power 10W; core }");
    jslm_binding *binding = sketch_bind(&sketch, "slot 2..5 { node { power 10W } }"),
                 *rigid = sketch_bind(&sketch, "slot 2 { node { power 10W } }");
    jslm_timeline *timeline = jslm_timeline_new(sketch.cluster);
    jslm_result result;
    jslm_error error;
    uint32_t hold, rival;
    jslm_time_options times = {.duration = 10};
    jslm_timeline_match(timeline, binding, sketch.workspace, &times, &result, NULL, NULL);
    jslm_allocation *four = jslm_allocation_copy(result.allocation);
    cr_assert_eq(jslm_resizable_count(binding, four), 4);
    cr_assert_eq(jslm_resizable_count(rigid, four), 0);
    cr_assert_eq(jslm_timeline_hold(timeline, four, 0, 10, &hold, NULL), JSLM_OK);

#define RESIZE(with, old, to, from)                                                                          \
    jslm_timeline_resize(timeline, hold, with, sketch.workspace, old,                                        \
                         &(jslm_resize_options){.count = (to), .at = (from)}, &result, &error)
    cr_expect(RESIZE(binding, four, 1, 3) == JSLM_INVALID && strstr(error.message, "requires at least 2"));
    cr_expect(RESIZE(binding, four, 6, 3) == JSLM_INVALID && strstr(error.message, "at most 5"));
    cr_expect(RESIZE(binding, four, 2, 10) == JSLM_INVALID && strstr(error.message, "has ended"));
    cr_expect(RESIZE(rigid, four, 2, 3) == JSLM_INVALID &&
              strstr(error.message, "not made for this request"));
    cr_expect(RESIZE(binding, four, 5, 3) == JSLM_OK && result.verdict == JSLM_NEVER);
    cr_assert(RESIZE(binding, four, 2, 3) == JSLM_OK && result.allocation);
    jslm_allocation *two = jslm_allocation_copy(result.allocation);
    cr_assert_eq(jslm_timeline_exchange(timeline, &hold, two, 3, NULL), JSLM_OK);

    cr_expect(RESIZE(binding, four, 3, 4) == JSLM_INVALID && strstr(error.message, "another allocation"));

    /* The power that it gave back is there for another job from then on. */
    int64_t start = 0;
    times = (jslm_time_options){.latest = JSLM_FOREVER, .duration = 2};
    jslm_timeline_match(timeline, rigid, sketch.workspace, &times, &result, &start, NULL);
    cr_assert_eq(start, 3);
    cr_assert_eq(jslm_timeline_hold(timeline, result.allocation, 3, 5, &rival, NULL), JSLM_OK);
    cr_expect(RESIZE(binding, two, 3, 4) == JSLM_OK && result.verdict == JSLM_BUSY);
    cr_expect(RESIZE(binding, two, 3, 5) == JSLM_OK && jslm_allocation_slot_count(result.allocation) == 3);

    jslm_allocation_free(two);
    jslm_allocation_free(four);
    jslm_timeline_free(timeline);
    jslm_binding_free(binding);
    jslm_binding_free(rigid);
    sketch_free(&sketch);
}
