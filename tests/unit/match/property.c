/*
 * Plays random stories (jobs come and go, hosts fail and return) to libjslmatch and to a brute-force matcher.
 * A failure prints the story and its seed. The environment may set JSL_SEED, the first seed; JSL_STORIES, how
 * many to play; and JSL_FAILURES, after how many failures to stop.
 */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "tests/unit/match/property_audit.h"
#include "tests/unit/match/property_generate.h"

enum { DEFAULT_STORIES = 4000, EVENTS = 12 };

typedef struct {
    long verdicts[JSLM_UNDECIDED + 1]; /* the oracle's */
    long jobs, grown, later_alternatives, per_node, releases;
} Tally;

typedef struct {
    jslm_allocation *allocation;
    Usage usage;
    int event;
} Running;

typedef struct {
    Dice dice;
    ModelCluster model;
    VertexSet down;
    Running running[EVENTS];
    int running_count, event;

    jslm_cluster *cluster;
    jslm_state *state;
    jslm_workspace *workspace;

    FILE *log;
    const char *fault; /* the first */
    Tally *tally;
} Story;

static bool expect(Story *story, bool holds, const char *fault)
{
    if (!holds && !story->fault)
        story->fault = fault;
    return !story->fault;
}

static bool expect_no(Story *story, const char *fault)
{
    return expect(story, !fault, fault);
}

static jslm_result match(Story *story, const jslm_binding *binding, jslm_match_options options)
{
    jslm_result result = {.verdict = JSLM_UNDECIDED};
    jslm_status status = jslm_match(story->state, binding, story->workspace, &options, &result, NULL);
    expect(story, status == JSLM_OK, "the match returned an error");
    return result;
}

/* ---- One job ------------------------------------------------------------------------------------------ */

static void log_placement(Story *story, const ModelJob *job, const Placement *placement)
{
    for (const Pick *pick = placement->picks + 1; pick < placement->picks + placement->count; pick++) {
        const ModelRequest *request = &job->requests[pick->request];
        fprintf(story->log, " %s#%d", request->form == JSLM_SLOT ? "slot@" : "", pick->vertex);
        if (oracle_draws_from_pool(request))
            fprintf(story->log, "*%d", pick->amount);
    }
}

static void compare_counts(Story *story, const ModelJob *job, const Counts *got, const Counts *best)
{
    for (int i = 0; i < job->count; i++) {
        const ModelRequest *request = &job->requests[i];
        if (got->of[i] == 0)
            continue;
        if (got->of[i] != best->of[i])
            fprintf(story->log, "; request %d got %d, not %d", i, (int)got->of[i], (int)best->of[i]);
        if (request->form == JSLM_CHOICE) {
            expect(story, got->of[i] == best->of[i], "the first alternative that fits was not taken");
            story->tally->later_alternatives += got->of[i] > (uint64_t)i + 1;
        } else {
            expect(story, got->of[i] == best->of[i], "a range did not grow to the largest count that fits");
            story->tally->grown += got->of[i] > oracle_least_count(&request->count);
            story->tally->per_node += request->per_node;
        }
    }
}

/* `best` is NULL if the oracle gave up. */
static void check_allocation(Story *story, const Situation *situation, const jslm_allocation *allocation,
                             const Counts *best)
{
    Audit audit;
    expect_no(story, audit_allocation(situation, story->cluster, allocation, &audit));
    log_placement(story, situation->job, &audit.placement);
    if (best)
        compare_counts(story, situation->job, &audit.counts, best);
    jslm_buffer text = {0};
    if (expect(story, jslm_write_rv1(allocation, story->workspace, NULL, &text) == JSLM_OK,
               "no Rv1 was written"))
        expect_no(story, audit_rv1(&story->model, &audit.usage, text.data));
    jslm_buffer_free(&text);
    story->running[story->running_count++] =
        (Running){jslm_allocation_copy(allocation), audit.usage, story->event};
}

static void check_release_and_claim(Story *story, const jslm_allocation *allocation, uint64_t before)
{
    uint64_t after = jslm_state_digest(story->state);
    expect(story, after != before, "the match left no mark on the state");
    expect(story, jslm_release(story->state, allocation, NULL) == JSLM_OK, "the release was refused");
    expect(story, jslm_state_digest(story->state) == before, "the release did not restore the state");
    expect(story, jslm_claim(story->state, allocation, NULL) == JSLM_OK, "the claim was refused");
    expect(story, jslm_state_digest(story->state) == after, "the claim did not take what the match took");
}

static void check_refusal(Story *story, const jslm_binding *binding, jslm_verdict verdict, uint64_t before)
{
    jslm_reason reason = {0};
    jslm_status status = jslm_explain(story->state, binding, story->workspace, verdict, &reason, NULL);
    fprintf(story->log, " (%s)", reason.text);
    expect(story, status == JSLM_OK && reason.text[0], "the refusal has no reason");
    expect(story, jslm_state_digest(story->state) == before, "the refusal changed the state");
}

static void start_job(Story *story)
{
    ModelJob job;
    generate_job(&story->dice, &story->model, &job);
    model_print_job(&job, story->log);
    Situation situation = {.cluster = &story->model, .job = &job, .down = story->down};
    for (int i = 0; i < story->running_count; i++)
        oracle_add_usage(&situation.others, &story->running[i].usage);
    Counts best;
    jslm_verdict right = oracle_match(&situation, &best);
    story->tally->verdicts[right]++;
    story->tally->jobs++;

    jslm_binding *binding = model_bind_job(&job, story->cluster);
    uint64_t before = jslm_state_digest(story->state), budget = (uint64_t)dice_roll(&story->dice, 1, 8);
    jslm_verdict hurried =
        match(story, binding, (jslm_match_options){.budget = budget, .dry_run = true}).verdict;
    expect(story, jslm_state_digest(story->state) == before, "a dry run changed the state");
    jslm_result result = match(story, binding, (jslm_match_options){0});
    fprintf(story->log, "\n    oracle: %s; library: %s", jslm_verdict_name(right),
            jslm_verdict_name(result.verdict));
    expect(story, right == result.verdict || right == JSLM_UNDECIDED, "the verdicts differ");
    expect(story, hurried == result.verdict || hurried == JSLM_UNDECIDED || result.verdict == JSLM_UNDECIDED,
           "a small budget gave a false verdict");
    if (result.verdict == JSLM_ALLOCATED) {
        check_allocation(story, &situation, result.allocation, right == JSLM_ALLOCATED ? &best : NULL);
        check_release_and_claim(story, story->running[story->running_count - 1].allocation, before);
    } else {
        check_refusal(story, binding, result.verdict, before);
    }
    jslm_binding_free(binding);
}

/* ---- One story ---------------------------------------------------------------------------------------- */

static void end_some_job(Story *story)
{
    Running *job = &story->running[dice_roll(&story->dice, 0, story->running_count - 1)];
    if (!story->fault)
        fprintf(story->log, " release %d", job->event);
    expect(story, jslm_release(story->state, job->allocation, NULL) == JSLM_OK, "the release was refused");
    jslm_allocation_free(job->allocation);
    *job = story->running[--story->running_count];
}

static void set_down(Story *story, uint32_t vertex, bool down)
{
    VertexSet only = ONLY(model_vertex_of(&story->model, story->cluster, vertex));
    story->down = down ? story->down | only : story->down & ~only;
    expect(story, jslm_state_set_down(story->state, vertex, down) == JSLM_OK, "a vertex could not be marked");
}

/* Mostly a host. */
static void toggle_some_vertex(Story *story)
{
    Dice *dice = &story->dice;
    int hosts = (int)jslm_cluster_host_count(story->cluster);
    uint32_t vertex = jslm_cluster_host(story->cluster, (uint32_t)dice_roll(dice, 0, hosts - 1));
    if (dice_chance(dice, 30))
        vertex = (uint32_t)dice_roll(dice, 0, (int)jslm_cluster_vertex_count(story->cluster) - 1);
    int number = model_vertex_of(&story->model, story->cluster, vertex);
    set_down(story, vertex, !HAS(story->down, number));
    fprintf(story->log, " #%d goes %s", number, HAS(story->down, number) ? "down" : "up");
}

static void play_events(Story *story)
{
    uint64_t idle = jslm_state_digest(story->state);
    for (; story->event < EVENTS && !story->fault; story->event++) {
        fprintf(story->log, "%d:", story->event);
        if (story->running_count > 0 && dice_chance(&story->dice, 18)) {
            end_some_job(story);
            story->tally->releases++;
        } else if (dice_chance(&story->dice, 7)) {
            toggle_some_vertex(story);
        } else {
            start_job(story);
        }
        fputc('\n', story->log);
    }
    while (story->running_count > 0)
        end_some_job(story);
    for (uint32_t vertex = 0; vertex < jslm_cluster_vertex_count(story->cluster); vertex++)
        set_down(story, vertex, false);
    expect(story, jslm_state_digest(story->state) == idle, "the state is not idle after every release");
}

static bool play_story(long seed, Tally *tally)
{
    char *text = NULL;
    size_t length = 0;
    Story story = {.dice = {(uint64_t)seed}, .log = open_memstream(&text, &length), .tally = tally};
    generate_cluster(&story.dice, &story.model);
    model_print_cluster(&story.model, story.log);
    story.cluster = model_build_cluster(&story.model);
    story.state = jslm_state_new(story.cluster);
    story.workspace = jslm_workspace_new(story.cluster);
    play_events(&story);
    jslm_workspace_free(story.workspace);
    jslm_state_free(story.state);
    jslm_cluster_free(story.cluster);
    fclose(story.log);
    if (story.fault)
        fprintf(stderr, "\nJSL_SEED=%ld JSL_STORIES=1: %s%s\n", seed, story.fault, text);
    free(text);
    return !story.fault;
}

static long setting(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

/* Agreement means little if the stories never reach the hard cases. */
static void check_reach(const Tally *tally)
{
    cr_log_info("%ld jobs: %ld allocated, %ld busy, %ld never, %ld too hard for brute force", tally->jobs,
                tally->verdicts[JSLM_ALLOCATED], tally->verdicts[JSLM_BUSY], tally->verdicts[JSLM_NEVER],
                tally->verdicts[JSLM_UNDECIDED]);
    for (jslm_verdict verdict = JSLM_ALLOCATED; verdict <= JSLM_NEVER; verdict++)
        cr_expect_gt(tally->verdicts[verdict], tally->jobs / 10, "too few are %s",
                     jslm_verdict_name(verdict));
    cr_expect_lt(tally->verdicts[JSLM_UNDECIDED], tally->jobs / 100);
    cr_expect_gt(tally->grown, tally->jobs / 20);
    cr_expect_gt(tally->releases, tally->jobs / 20);
    cr_expect_gt(tally->per_node, tally->jobs / 100);
    cr_expect_gt(tally->later_alternatives, tally->jobs / 200);
}

Test(property, matcher_agrees_with_brute_force)
{
    long first = setting("JSL_SEED", 1), stories = setting("JSL_STORIES", DEFAULT_STORIES);
    Tally tally = {0};
    int failures = 0;
    for (long seed = first; seed < first + stories && failures < setting("JSL_FAILURES", 3); seed++)
        failures += !play_story(seed, &tally);
    cr_assert_eq(failures, 0, "the matcher failed the stories printed above");
    if (stories >= DEFAULT_STORIES)
        check_reach(&tally);
}
