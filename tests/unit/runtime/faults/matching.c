/* Plans, bindings, matches, allocations and the timeline, with each allocation failing in turn. */
#include <criterion/criterion.h>
#include <stdio.h>

#include "runtime/formats/rv2/rv2.h"
#include "tests/unit/runtime/faults/shortage.h"
#include "tests/unit/runtime/match/sketch.h"

enum { ROUNDS = 4, DURATION = 10 };

typedef struct {
    const jslm_cluster *cluster;
    const char *job;
    const jslm_constraint *constraint;
    const jslm_policy *policy;
    bool is_large; /* so that it is only matched */
} Scene;

typedef struct {
    const Scene *scene;
    jslm_buffer *record;
    jslm_binding *binding;
    jslm_workspace *workspace;
    jslm_state *state;
} Stage;

static void bind_job(Stage *stage)
{
    const Scene *scene = stage->scene;
    jslm_buffer bytes = {0};
    jslm_plan plan;
    ATTEMPT(sketch_plan(scene->job, scene->constraint, &bytes, NULL), bytes.length);
    ATTEMPT(jslm_plan_open(bytes.data, bytes.length, &plan, NULL), 0);
    if (scene->constraint)
        ATTEMPT(jslm_plan_constrain(&plan, scene->constraint, &bytes, &plan, NULL), bytes.length);
    record_number(stage->record, plan.hash);
    ATTEMPT(jslm_bind(scene->cluster, &plan, &stage->binding, NULL), (uintptr_t)stage->binding);
    jslm_buffer_free(&bytes);
}

static void write_rv1(Stage *stage, const jslm_allocation *allocation)
{
    jslm_buffer text = {0};
    ATTEMPT(jslm_write_rv1(allocation, stage->workspace, NULL, &text), text.length);
    record_text(stage->record, text.data);
    jslm_buffer_free(&text);
}

static void write_graphs(Stage *stage, const jslm_allocation *allocation)
{
    jslm_buffer text = {0};
    ATTEMPT(rv2_write_allocation(stage->scene->cluster, allocation, NULL, &text), text.length);
    ATTEMPT(allocation_write_jgf(stage->scene->cluster, allocation, &text), text.length);
    record_text(stage->record, text.data);
    jslm_buffer_free(&text);
}

/* Copies it, takes that through bytes, and gives back and takes again what comes out. */
static void pass_around(Stage *stage, const jslm_allocation *allocation)
{
    jslm_allocation *copy = NULL, *decoded = NULL;
    jslm_buffer bytes = {0};
    ATTEMPT(MADE(copy = jslm_allocation_copy(allocation)), 0);
    ATTEMPT(jslm_allocation_encode(copy, &bytes), bytes.length);
    ATTEMPT(jslm_allocation_decode(stage->scene->cluster, bytes.data, bytes.length, &decoded, NULL),
            (uintptr_t)decoded);
    ATTEMPT(jslm_release(stage->state, decoded, NULL), jslm_state_digest(stage->state));
    ATTEMPT(jslm_claim(stage->state, decoded, NULL), jslm_state_digest(stage->state));
    write_graphs(stage, decoded);
    jslm_buffer_free(&bytes);
    jslm_allocation_free(copy);
    jslm_allocation_free(decoded);
}

static void match_now(Stage *stage, bool is_first)
{
    jslm_state *state = stage->state;
    jslm_result result;
    jslm_reason reason;
    ATTEMPT(jslm_match(state, stage->binding, stage->workspace, NULL, &result, NULL),
            jslm_state_digest(state));
    record_number(stage->record, jslm_state_digest(state));
    if (result.allocation) {
        write_rv1(stage, result.allocation);
        if (is_first)
            pass_around(stage, result.allocation);
        return;
    }
    ATTEMPT(jslm_explain(state, stage->binding, stage->workspace, result.verdict, &reason, NULL),
            jslm_state_digest(state));
    record_text(stage->record, reason.text);
}

/* A timeline has no digest: a change would show in the starts, resources and numbers of the later holds. */
static const jslm_allocation *match_in_time(Stage *stage, jslm_timeline *timeline, int64_t latest)
{
    jslm_time_options options = {.latest = latest, .duration = DURATION};
    jslm_result result;
    jslm_reason reason;
    int64_t start = 0;
    uint32_t hold = 0;
    ATTEMPT(jslm_timeline_match(timeline, stage->binding, stage->workspace, &options, &result, &start, NULL),
            0);
    if (!result.allocation) {
        ATTEMPT(jslm_timeline_explain(timeline, stage->binding, stage->workspace, &options, result.verdict,
                                      &reason, NULL),
                0);
        record_text(stage->record, reason.text);
        return NULL;
    }
    ATTEMPT(jslm_timeline_hold(timeline, result.allocation, start, start + DURATION, &hold, NULL), 0);
    ATTEMPT(jslm_timeline_release(timeline, hold, start + DURATION - 1 - hold % 2, NULL), 0);
    ATTEMPT(jslm_timeline_set_end(timeline, hold, start + DURATION, NULL), 0);
    jslm_allocation *rest = NULL;
    jslm_idset first_rank = {.ranges = &(jslm_id_range){0, 0}, .range_count = 1};
    ATTEMPT(jslm_allocation_without_ranks(result.allocation, &first_rank, &rest, NULL), 0);
    ATTEMPT(jslm_timeline_exchange(timeline, &hold, rest, start + DURATION - 1, NULL), 0);
    jslm_allocation_free(rest);
    record_number(stage->record, (uint64_t)start);
    record_number(stage->record, hold);
    write_rv1(stage, result.allocation);
    return result.allocation;
}

static void lay_out_in_time(Stage *stage)
{
    jslm_timeline *timeline = NULL, *within = NULL;
    ATTEMPT(MADE(timeline = jslm_timeline_new(stage->scene->cluster)), 0);
    const jslm_allocation *first = match_in_time(stage, timeline, JSLM_FOREVER);
    if (first) {
        ATTEMPT(MADE(within = jslm_timeline_within(first)), 0);
        match_in_time(stage, within, 0);
        match_in_time(stage, within, 0);
    }
    for (int round = 0; round < ROUNDS; round++)
        match_in_time(stage, timeline, JSLM_FOREVER);
    ATTEMPT(jslm_timeline_set_down(timeline, 1, true), 0);
    match_in_time(stage, timeline, JSLM_FOREVER);
    jslm_timeline_free(within);
    jslm_timeline_free(timeline);
}

static void play(const void *context, jslm_buffer *record)
{
    const Scene *scene = context;
    Stage stage = {.scene = scene, .record = record};
    bind_job(&stage);
    ATTEMPT(MADE(stage.state = jslm_state_new(scene->cluster)), 0);
    ATTEMPT(MADE(stage.workspace = jslm_workspace_new(scene->cluster)), 0);
    ATTEMPT(jslm_workspace_set_policy(stage.workspace, scene->policy, NULL), 0);
    for (int round = 0; round < ROUNDS; round++)
        match_now(&stage, round == 0 && !scene->is_large);
    if (!scene->is_large)
        lay_out_in_time(&stage);
    jslm_state_free(stage.state);
    jslm_workspace_free(stage.workspace);
    jslm_binding_free(stage.binding);
}

static void play_on(const char *cluster, Scene scene)
{
    Sketch sketch = sketch_cluster(cluster);
    scene.cluster = sketch.cluster;
    fail_each_allocation(play, &scene, scene.job);
    sketch_free(&sketch);
}

static const char racks[] =
    "panel { power 900W }; rack 2 { rabbit { ssd 8GiB }; pdu { power 300W }; "
    "node 2 @version=1 { socket 2 { core 2; gpu @model=a }; memory 8GiB; power 90W } }";

Test(shortage, for_jobs_of_each_kind)
{
    const char *const jobs[] = {
        "node 2 { slot 1.. { core 1; gpu @model=a; memory 1GiB } }",
        "slot 6 { core 1 }; memory 2GiB/node",
        "or { slot { gpu 9 }; slot 2 { node } }",
        "rack { rabbit 1~#r; node 2 { slot { core }; via storage #r } }",
        "node 2 { slot { core 3 }; power 50W; via storage rabbit { ssd 2GiB } }",
        "pdu { node 2 { slot { core 4 } } }",
        "node { gpu 3 }",
        "node { power 95W }",
    };
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
        play_on(racks, (Scene){.job = jobs[i]});
}

static double by_number(void *context, const jslm_candidate *candidate)
{
    (void)context;
    return candidate->vertex;
}

Test(shortage, under_each_policy_with_a_constraint)
{
    const jslm_policy policies[] = {{.kind = JSLM_HIGHEST_FIRST},
                                    {.kind = JSLM_BEST_FIT},
                                    {.kind = JSLM_BY_ATTRIBUTE, .attribute = "version"},
                                    {.kind = JSLM_BY_SCORE, .score = by_number}};
    const jslm_constraint any[] = {
        {.kind = JSLM_HOSTLIST, .values = (const char *[]){"node[0-1]"}, .value_count = 1},
        {.kind = JSLM_RANKS, .values = (const char *[]){"1,3"}, .value_count = 1},
        {.kind = JSLM_PROPERTIES, .values = (const char *[]){"fast"}, .value_count = 1},
    };
    const jslm_constraint constraint = {.kind = JSLM_OR, .operands = any, .operand_count = 3};
    for (size_t i = 0; i < sizeof policies / sizeof *policies; i++)
        play_on(racks,
                (Scene){.job = "slot 2 { core 3 }", .constraint = &constraint, .policy = &policies[i]});
}

Test(shortage, while_a_workspace_grows)
{
    play_on("node 200 { memory 8GiB }",
            (Scene){.job = "node 200 { slot { memory 1GiB }; slot { memory 1GiB }; slot { memory 1GiB }; "
                           "slot { memory 1GiB }; slot { memory 1GiB }; slot { memory 1GiB } }",
                    .is_large = true});
}

Test(shortage, for_a_plan_too_large_for_the_stack)
{
    enum { NAMES = 600 };
    const char *job =
        "node { core; core; core; core; core; core }; node { core; core; core; core; core; core }; "
        "node { core; core; core; core; core; core }; node { core; core; core; core; core; core }";
    char names[NAMES][16];
    const char *values[NAMES];
    for (int i = 0; i < NAMES; i++) {
        (void)snprintf(names[i], sizeof names[i], "node%d", i);
        values[i] = names[i];
    }
    jslm_constraint hosts = {.kind = JSLM_HOSTLIST, .values = values, .value_count = NAMES};
    play_on("node 4 { core 64 }", (Scene){.job = job, .constraint = &hosts, .is_large = true});
}
