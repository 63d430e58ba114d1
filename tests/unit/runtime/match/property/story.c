/* Plays one story to libjslmatch and to the brute-force matcher, and finds the first place they part. */
#include "tests/unit/runtime/match/property/story.h"

#include <stdarg.h>

#include "tests/unit/runtime/match/property/audit.h"
#include "tests/unit/runtime/match/property/generate.h"

typedef struct {
    jslm_allocation *allocation;
    Usage usage;
    int event;
} Running;

typedef struct {
    const ModelCluster *model;
    VertexSet down;
    Running running[MOST_EVENTS];
    int running_count, event;

    jslm_cluster *cluster;
    jslm_state *state;
    jslm_workspace *workspace;

    FILE *log;
    const char *fault; /* the first */
    Tally *tally;
} Story;

__attribute__((format(printf, 2, 3))) static void say(Story *story, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (story->log)
        vfprintf(story->log, format, arguments);
    va_end(arguments);
}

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

/* ---- Policies ------------------------------------------------------------------------------------------ */

static double random_score(void *context, const jslm_candidate *candidate)
{
    Dice dice = {(uint64_t) * (const int *)context << 32 | (uint64_t)candidate->request << 16 |
                 candidate->vertex};
    return dice_roll(&dice, -4, 4);
}

static const struct {
    const char *name;
    jslm_policy policy;
} policies[POLICY_COUNT] = {
    {"lowest first", {.kind = JSLM_LOWEST_FIRST}},
    {"highest first", {.kind = JSLM_HIGHEST_FIRST}},
    {"best fit", {.kind = JSLM_BEST_FIT}},
    {"by version", {.kind = JSLM_BY_ATTRIBUTE, .attribute = "version"}},
    {"by cache, descending", {.kind = JSLM_BY_ATTRIBUTE, .attribute = "cache", .descending = true}},
    {"by a random score", {.kind = JSLM_BY_SCORE, .score = random_score}},
};

static void set_policy(Story *story, int number, const int *luck)
{
    jslm_policy policy = policies[number].policy;
    policy.context = (void *)luck;
    bool graded = false;
    for (int vertex = 0; vertex < story->model->count; vertex++)
        graded |= story->model->vertices[vertex].grade != ABSENT;
    jslm_status status =
        jslm_workspace_set_policy(story->workspace, policy.attribute && !graded ? NULL : &policy, NULL);
    expect(story, status == JSLM_OK, "a policy was refused");
}

/* ---- One job ------------------------------------------------------------------------------------------- */

/* A job, and what the oracle makes of it. */
typedef struct {
    const Event *event;
    Situation situation;
    jslm_binding *binding;
    jslm_verdict right;
    Counts best;
    uint64_t digest; /* of the state before it */
} Trial;

static int vertex_number(const Story *story, uint32_t vertex)
{
    return model_vertex_of(story->model, story->cluster, vertex);
}

/* Each entry starts with the number of its request. */
static void say_allocation(Story *story, const jslm_allocation *allocation)
{
    jslm_grant grant;
    jslm_link link;
    jslm_debit debit;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(allocation, &cursor, &grant);) {
        say(story, " %u:%s#%d", grant.request, grant.slot ? "slot@" : "", vertex_number(story, grant.vertex));
        if (grant.amount > 1)
            say(story, "*%d", (int)grant.amount);
    }
    for (jslm_cursor cursor = {0}; jslm_allocation_next_link(allocation, &cursor, &link);)
        say(story, " %u:#%d->#%d", link.request, vertex_number(story, link.from),
            vertex_number(story, link.to));
    for (jslm_cursor cursor = {0}; jslm_allocation_next_debit(allocation, &cursor, &debit);)
        say(story, " %u:draws %d of #%d", debit.request, (int)debit.amount, vertex_number(story, debit.pool));
}

static void compare_counts(Story *story, const ModelJob *job, const Counts *got, const Counts *best)
{
    for (int i = 0; i < job->count; i++) {
        const ModelRequest *request = &job->requests[i];
        if (got->of[i] == 0)
            continue;
        if (got->of[i] != best->of[i])
            say(story, "; request %d got %d, not %d", i, (int)got->of[i], (int)best->of[i]);
        if (request->form == JSLM_CHOICE) {
            expect(story, got->of[i] == best->of[i], "the first alternative that fits was not taken");
            story->tally->later_alternatives += got->of[i] > (uint64_t)i + 1;
        } else {
            expect(story, got->of[i] == best->of[i], "a range did not grow to the largest count that fits");
            story->tally->grown += got->of[i] > oracle_least_count(&request->count);
        }
    }
}

static Usage check_allocation(Story *story, const Trial *trial, const jslm_allocation *allocation)
{
    const Situation *situation = &trial->situation;
    const Counts *best = trial->right == JSLM_ALLOCATED ? &trial->best : NULL;
    Audit audit;
    if (expect_no(story, audit_allocation(situation, story->cluster, allocation, &audit)) && best)
        compare_counts(story, situation->job, &audit.counts, best);
    if (!story->fault && expect_no(story, audit_links(situation, story->cluster, allocation, &audit)))
        expect_no(story, audit_debits(situation, story->cluster, allocation, best, &audit));
    return audit.usage;
}

static void check_rv1(Story *story, const Running *job)
{
    jslm_buffer text = {0};
    if (expect(story, jslm_write_rv1(job->allocation, story->workspace, NULL, &text) == JSLM_OK,
               "no Rv1 was written"))
        expect_no(story, audit_rv1(story->model, &job->usage, text.data));
    jslm_buffer_free(&text);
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
    say(story, " (%s)", reason.text);
    expect(story, status == JSLM_OK && reason.text[0], "the refusal has no reason");
    expect(story, jslm_state_digest(story->state) == before, "the refusal changed the state");
}

/* Matches the job under one policy, and returns what it got in `usage`. */
static jslm_result check_match(Story *story, const Trial *trial, int policy, bool dry_run, Usage *usage)
{
    set_policy(story, policy, &trial->event->luck);
    jslm_result result = match(story, trial->binding, (jslm_match_options){.dry_run = dry_run});
    expect(story, trial->right == result.verdict || trial->right == JSLM_UNDECIDED, "the verdicts differ");
    if (result.verdict == JSLM_ALLOCATED)
        *usage = check_allocation(story, trial, result.allocation);
    if (story->log && (story->fault || !dry_run)) {
        say(story, "\n    oracle: %s; library, %s: %s", jslm_verdict_name(trial->right),
            policies[policy].name, jslm_verdict_name(result.verdict));
        if (result.verdict == JSLM_ALLOCATED)
            say_allocation(story, result.allocation);
    }
    return result;
}

/* Also where the oracle gave up, they must all agree. */
static jslm_verdict check_every_policy(Story *story, const Trial *trial)
{
    Usage lowest = {0}, usage = {0};
    jslm_verdict verdict = check_match(story, trial, 0, true, &lowest).verdict;
    for (int policy = 1; policy < POLICY_COUNT && !story->fault; policy++) {
        jslm_verdict other = check_match(story, trial, policy, true, &usage).verdict;
        expect(story, other == verdict, "a policy changed the verdict");
        story->tally->moved[policy] += usage.used != lowest.used;
    }
    expect(story, jslm_state_digest(story->state) == trial->digest, "a dry run changed the state");
    return verdict;
}

/* The story goes on with the decoded allocation, so every later check is one of the encoding too. */
static jslm_allocation *copy_through_bytes(Story *story, const Trial *trial, const jslm_allocation *original)
{
    jslm_buffer bytes = {0};
    jslm_allocation *copy = NULL;
    if (expect(story,
               jslm_allocation_encode(original, &bytes) == JSLM_OK &&
                   jslm_allocation_decode(story->cluster, bytes.data, bytes.length, &copy, NULL) == JSLM_OK,
               "the allocation did not decode")) {
        Audit audit;
        if (expect_no(story, audit_allocation(&trial->situation, story->cluster, copy, &audit)) &&
            expect_no(story, audit_links(&trial->situation, story->cluster, copy, &audit)))
            expect_no(story, audit_debits(&trial->situation, story->cluster, copy, NULL, &audit));
    }
    jslm_buffer_free(&bytes);
    return copy ? copy : jslm_allocation_copy(original);
}

static void place_job(Story *story, const Trial *trial)
{
    Running job = {.event = story->event};
    jslm_result result = check_match(story, trial, trial->event->policy, false, &job.usage);
    if (result.verdict != JSLM_ALLOCATED) {
        check_refusal(story, trial->binding, result.verdict, trial->digest);
        return;
    }
    job.allocation = copy_through_bytes(story, trial, result.allocation);
    story->running[story->running_count++] = job;
    check_rv1(story, &job);
    check_release_and_claim(story, job.allocation, trial->digest);
}

static void start_job(Story *story, const Event *event)
{
    if (story->log)
        model_print_job(&event->job, story->log);
    Trial trial = {
        .event = event,
        .situation = {.cluster = story->model, .job = &event->job, .down = story->down},
        .binding = model_bind_job(&event->job, story->cluster),
        .digest = jslm_state_digest(story->state),
    };
    for (int i = 0; i < story->running_count; i++)
        oracle_add_usage(&trial.situation.others, &story->running[i].usage);
    trial.right = oracle_match(&trial.situation, &trial.best);
    tally_verdict(story->tally, &event->job, trial.right);

    jslm_verdict verdict = check_every_policy(story, &trial);
    jslm_match_options hurry = {.budget = (uint64_t)event->luck % 8 + 1, .dry_run = true};
    jslm_verdict hurried = match(story, trial.binding, hurry).verdict;
    if (expect(story,
               hurried == verdict || hurried == JSLM_UNDECIDED || verdict == JSLM_UNDECIDED ||
                   (hurried == JSLM_BUSY && verdict == JSLM_NEVER),
               "a small budget gave a false verdict"))
        place_job(story, &trial);
    jslm_binding_free(trial.binding);
}

/* ---- One story ----------------------------------------------------------------------------------------- */

static void end_job(Story *story, Running *job)
{
    expect(story, jslm_release(story->state, job->allocation, NULL) == JSLM_OK, "the release was refused");
    jslm_allocation_free(job->allocation);
    *job = story->running[--story->running_count];
}

static void set_down(Story *story, VertexSet down)
{
    for (uint32_t vertex = 0; vertex < jslm_cluster_vertex_count(story->cluster); vertex++) {
        int number = vertex_number(story, vertex);
        if (HAS(down ^ story->down, number))
            expect(story, jslm_state_set_down(story->state, vertex, HAS(down, number)) == JSLM_OK,
                   "a vertex could not be marked");
    }
    story->down = down;
}

static void play_event(Story *story, const Event *event)
{
    say(story, "%d:", story->event);
    if (event->kind == START_JOB) {
        start_job(story, event);
    } else if (event->kind == TOGGLE_VERTEX) {
        set_down(story, story->down ^ ONLY(event->vertex));
        say(story, " #%d goes %s", event->vertex, HAS(story->down, event->vertex) ? "down" : "up");
    } else if (story->running_count > 0) {
        Running *job = &story->running[event->luck % story->running_count];
        say(story, " release %d", job->event);
        end_job(story, job);
        story->tally->releases++;
    }
    say(story, "\n");
}

const char *story_play(const Script *script, Tally *tally, FILE *log)
{
    Story story = {.model = &script->cluster, .log = log, .tally = tally};
    if (log)
        model_print_cluster(story.model, log);
    story.cluster = model_build_cluster(story.model);
    story.state = jslm_state_new(story.cluster);
    story.workspace = jslm_workspace_new(story.cluster);
    uint64_t idle = jslm_state_digest(story.state);
    for (; story.event < script->event_count && !story.fault; story.event++)
        play_event(&story, &script->events[story.event]);
    while (story.running_count > 0)
        end_job(&story, &story.running[0]);
    set_down(&story, 0);
    expect(&story, jslm_state_digest(story.state) == idle, "the state is not idle after every release");
    jslm_workspace_free(story.workspace);
    jslm_state_free(story.state);
    jslm_cluster_free(story.cluster);
    return story.fault;
}
