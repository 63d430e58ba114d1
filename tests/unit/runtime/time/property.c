/*
 * Books random jobs on timelines, and checks each start against the brute-force matcher, asked about every
 * second in turn. The environment may set JSL_SEED, the first seed, and JSL_STORIES, how many to play.
 */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/runtime/match/property/audit.h"
#include "tests/unit/runtime/match/property/generate.h"

/* Every hold starts before the horizon, and ends before it or never. */
enum {
    EVENTS = 14,
    JOBS = 3,
    LONGEST = 5,
    LATEST_EARLIEST = 8,
    HORIZON = LATEST_EARLIEST + EVENTS * LONGEST + 1
};

typedef struct {
    Usage usage;
    int64_t start, end;
    uint32_t number;
} Held;

typedef struct {
    int delayed, busy, released, within;
} Reach;

typedef struct {
    long seed;
    Dice dice;
    ModelCluster model;
    ModelJob jobs[JOBS]; /* few, so that they come again */
    jslm_cluster *cluster;
    jslm_workspace *workspace;
    jslm_timeline *timeline;
    Usage outside; /* what the timeline does not offer */
    Held holds[EVENTS];
    int hold_count;
    Reach *reach;
} Diary;

#define CHECK(diary, holds, fault) cr_assert(holds, "JSL_SEED=%ld JSL_STORIES=1: %s", (diary)->seed, fault)

static Situation situation_during(const Diary *diary, const ModelJob *job, int64_t start, int64_t end)
{
    Situation situation = {.cluster = &diary->model, .job = job};
    for (int64_t second = start; second < end && second <= HORIZON; second++) {
        Usage now = diary->outside;
        for (const Held *held = diary->holds; held < diary->holds + diary->hold_count; held++)
            if (held->start <= second && second < held->end)
                oracle_add_usage(&now, &held->usage);
        situation.others.used |= now.used;
        situation.others.owned |= now.owned;
        for (int vertex = 0; vertex < MODEL_VERTICES; vertex++)
            if (now.drawn[vertex] > situation.others.drawn[vertex])
                situation.others.drawn[vertex] = now.drawn[vertex];
    }
    return situation;
}

static int64_t end_of(int64_t start, int64_t duration)
{
    return duration == JSLM_FOREVER ? JSLM_FOREVER : start + duration;
}

static jslm_verdict brute_force(const Diary *diary, const ModelJob *job, const jslm_time_options *options,
                                int64_t *start, Counts *best)
{
    jslm_verdict idle = oracle_match(&(Situation){&diary->model, job, diary->outside, 0}, best);
    if (idle != JSLM_ALLOCATED)
        return idle == JSLM_UNDECIDED ? idle : JSLM_NEVER;
    Usage refused = diary->outside;
    for (*start = options->earliest; *start <= options->latest && *start <= HORIZON; ++*start) {
        Situation situation = situation_during(diary, job, *start, end_of(*start, options->duration));
        if (*start > options->earliest && memcmp(&refused, &situation.others, sizeof refused) == 0)
            continue;
        jslm_verdict verdict = oracle_match(&situation, best);
        if (verdict != JSLM_BUSY)
            return verdict;
        refused = situation.others;
    }
    return JSLM_BUSY;
}

static void hold(Diary *diary, const ModelJob *job, const jslm_allocation *allocation, Held held,
                 const Counts *best)
{
    Situation situation = situation_during(diary, job, held.start, held.end);
    Audit audit;
    const char *fault = audit_allocation(&situation, diary->cluster, allocation, &audit);
    for (int i = 0; !fault && i < job->count; i++)
        CHECK(diary, !audit.counts.of[i] || audit.counts.of[i] == best->of[i], "a count is not the best");
    fault = fault ? fault : audit_links(&situation, diary->cluster, allocation, &audit);
    fault = fault ? fault : audit_debits(&situation, diary->cluster, allocation, best, &audit);
    CHECK(diary, !fault, fault);
    held.usage = audit.usage;
    jslm_status status =
        jslm_timeline_hold(diary->timeline, allocation, held.start, held.end, &held.number, NULL);
    CHECK(diary, status == JSLM_OK, "the hold was refused");
    if (held.usage.owned) {
        status = jslm_timeline_hold(diary->timeline, allocation, held.start - 1, held.start + 1, NULL, NULL);
        CHECK(diary, status == JSLM_INVALID, "something exclusive was held twice");
        CHECK(diary, jslm_allocations_compete(allocation, allocation), "it does not compete with itself");
    }
    diary->holds[diary->hold_count++] = held;
}

static jslm_time_options roll_options(Dice *dice)
{
    jslm_time_options options = {.latest = JSLM_FOREVER, .duration = JSLM_FOREVER};
    options.earliest = dice_chance(dice, 50) ? 0 : dice_roll(dice, 0, LATEST_EARLIEST);
    if (dice_chance(dice, 20))
        options.latest = options.earliest + dice_roll(dice, -1, 4);
    if (dice_chance(dice, 95))
        options.duration = dice_roll(dice, 1, LONGEST);
    return options;
}

static void book(Diary *diary, const ModelJob *job)
{
    jslm_time_options options = roll_options(&diary->dice);
    int64_t right_start = 0, start = 0;
    Counts best;
    jslm_verdict right = brute_force(diary, job, &options, &right_start, &best);
    if (right == JSLM_UNDECIDED)
        return;
    jslm_policy policy = {.kind =
                              (jslm_policy_kind)dice_roll(&diary->dice, JSLM_LOWEST_FIRST, JSLM_BEST_FIT)};
    if (dice_chance(&diary->dice, 25))
        CHECK(diary, jslm_workspace_set_policy(diary->workspace, &policy, NULL) == JSLM_OK, "no policy");
    jslm_binding *binding = model_bind_job(job, diary->cluster);
    jslm_result result;
    for (int hurried = dice_roll(&diary->dice, 0, 1); hurried >= 0; hurried--) {
        options.budget = (uint64_t)hurried;
        jslm_status status =
            jslm_timeline_match(diary->timeline, binding, diary->workspace, &options, &result, &start, NULL);
        CHECK(diary, status == JSLM_OK, "the match returned an error");
        bool is_vaguer =
            result.verdict == JSLM_UNDECIDED || (result.verdict == JSLM_BUSY && right == JSLM_NEVER);
        CHECK(diary, result.verdict == right || (hurried && is_vaguer), "the verdicts differ");
        CHECK(diary, !result.allocation || start == right_start, "the start is not the earliest");
    }
    if (result.allocation) {
        hold(diary, job, result.allocation, (Held){.start = start, .end = end_of(start, options.duration)},
             &best);
    } else {
        jslm_reason reason = {0};
        jslm_timeline_explain(diary->timeline, binding, diary->workspace, &options, right, &reason, NULL);
        CHECK(diary, reason.text[0], "the refusal has no reason");
    }
    diary->reach->delayed += result.allocation && start > options.earliest;
    diary->reach->within += result.allocation && diary->outside.used;
    diary->reach->busy += right == JSLM_BUSY;
    jslm_binding_free(binding);
}

static void release(Diary *diary, Held *held)
{
    int64_t at = held->start + dice_roll(&diary->dice, -1, LONGEST - 1);
    CHECK(diary, jslm_timeline_release(diary->timeline, held->number, at, NULL) == JSLM_OK, "no release");
    diary->reach->released += at < held->end;
    held->end = at < held->end ? at : held->end;
}

/* To the oracle, all that the allocation lacks is another job's. */
static void leave_outside(Diary *diary, const Usage *offered)
{
    for (int number = 1; number < diary->model.count; number++) {
        const ModelVertex *vertex = &diary->model.vertices[number];
        if (HAS(offered->owned, number) && !model_is_flow(vertex->kind))
            continue;
        if (model_is_pool(vertex->kind) || model_is_flow(vertex->kind))
            diary->outside.drawn[number] = vertex->size - offered->drawn[number];
        if (model_is_flow(vertex->kind))
            continue;
        diary->outside.used |= ONLY(number);
        if (!(vertex->subtree & offered->used))
            diary->outside.owned |= ONLY(number);
    }
}

/* Makes the timeline one within what a job gets, if that fits. */
static void narrow(Diary *diary, const ModelJob *job)
{
    jslm_binding *binding = model_bind_job(job, diary->cluster);
    jslm_result result = {0};
    Audit audit;
    jslm_timeline_match(diary->timeline, binding, diary->workspace, &(jslm_time_options){.duration = 1},
                        &result, NULL, NULL);
    Situation idle = {.cluster = &diary->model, .job = job};
    if (result.allocation) {
        const char *fault = audit_allocation(&idle, diary->cluster, result.allocation, &audit);
        fault = fault ? fault : audit_links(&idle, diary->cluster, result.allocation, &audit);
        fault = fault ? fault : audit_debits(&idle, diary->cluster, result.allocation, NULL, &audit);
        CHECK(diary, !fault, fault);
        leave_outside(diary, &audit.usage);
        jslm_timeline_free(diary->timeline);
        diary->timeline = jslm_timeline_within(result.allocation);
    }
    jslm_binding_free(binding);
}

static void play_seed(long seed, bool linked, Reach *reach)
{
    Diary diary = {.seed = seed, .dice = {(uint64_t)seed}, .reach = reach};
    (linked ? generate_linked_cluster : generate_cluster)(&diary.dice, &diary.model);
    for (int i = 0; i < JOBS; i++)
        (linked ? generate_linked_job : generate_job)(&diary.dice, &diary.model, &diary.jobs[i]);
    diary.cluster = model_build_cluster(&diary.model);
    diary.workspace = jslm_workspace_new(diary.cluster);
    diary.timeline = jslm_timeline_new(diary.cluster);
    if (dice_chance(&diary.dice, 30))
        narrow(&diary, &diary.jobs[0]);
    for (int event = 0; event < EVENTS; event++) {
        if (diary.hold_count > 0 && dice_chance(&diary.dice, 15))
            release(&diary, &diary.holds[dice_roll(&diary.dice, 0, diary.hold_count - 1)]);
        else
            book(&diary, &diary.jobs[dice_roll(&diary.dice, 0, JOBS - 1)]);
    }
    jslm_timeline_free(diary.timeline);
    jslm_workspace_free(diary.workspace);
    jslm_cluster_free(diary.cluster);
}

static void play(bool linked)
{
    const char *seed_text = getenv("JSL_SEED"), *stories_text = getenv("JSL_STORIES");
    long first = seed_text ? strtol(seed_text, NULL, 10) : 1;
    long stories = stories_text ? strtol(stories_text, NULL, 10) : 1000;
    Reach reach = {0};
    for (long seed = first; seed < first + stories; seed++)
        play_seed(seed, linked, &reach);
    cr_assert(stories_text ||
                  (reach.delayed > 500 && reach.busy > 100 && reach.released > 100 && reach.within > 100),
              "the stories reach too little: %d delayed, %d busy, %d released, %d within", reach.delayed,
              reach.busy, reach.released, reach.within);
}

Test(timeline_property, containment)
{
    play(false);
}

Test(timeline_property, subsystems)
{
    play(true);
}
