/*
 * Every reason is true. Random jobs fill random clusters; the words of each refusal are read back into a job,
 * and the brute-force matcher says whether it fails, and whether what is said to fit does. The environment
 * may set JSL_SEED, the first seed; JSL_STORIES, how many to play; and JSL_FAILURES, after how many to stop.
 */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/runtime/explain/reading.h"
#include "tests/unit/runtime/match/property/audit.h"
#include "tests/unit/runtime/match/property/generate.h"

enum { DEFAULT_STORIES = 4000, JOBS = 10 };

typedef struct {
    long sayings[SAYING_COUNT], causes[JSLM_CAUSE_NOT_OFFERED + 1];
    int failures;
} Reach;

typedef struct {
    ModelCluster model;
    Situation now;
    jslm_cluster *cluster;
    jslm_state *state;
    jslm_workspace *workspace;
} Site;

typedef struct {
    const Site *site;
    const ModelJob *job;
    jslm_reason reason;
    Reading reading;
    Situation blamed; /* what the reason says is in the way, and no more */
} Refusal;

/* ---- Asking the oracle. Where it gives up, both of these hold. ---- */

static long questions, unanswered;

static jslm_verdict ask(const Refusal *refusal, ModelJob job, bool constrained)
{
    Situation situation = refusal->blamed;
    job.forbidden = constrained ? refusal->job->forbidden : 0;
    situation.job = &job;
    jslm_verdict verdict = oracle_match(&situation, &(Counts){0});
    questions++;
    unanswered += verdict == JSLM_UNDECIDED;
    return verdict;
}

/* Under the constraint, whether or not the reason speaks of it. */
static bool fits(const Refusal *refusal, const ModelJob *job)
{
    jslm_verdict verdict = ask(refusal, *job, true);
    return verdict == JSLM_ALLOCATED || verdict == JSLM_UNDECIDED;
}

/* Under the constraint only if the reason speaks of it. */
static bool fails(const Refusal *refusal, const ModelJob *job)
{
    return ask(refusal, *job, refusal->reading.names_constraint) != JSLM_ALLOCATED;
}

static ModelJob with_count(ModelJob job, int request, int count)
{
    job.requests[request].count = (jslm_count){.min = (uint64_t)count};
    job.requests[request].unit = NULL;
    return job;
}

static ModelJob with_one_around(ModelJob job, int request)
{
    while ((request = job.requests[request].parent) != ABSENT)
        job = with_count(job, request, 1);
    return job;
}

/* ---- The claims. Each returns what is wrong, or NULL. ---- */

static const char *check_room(const Refusal *refusal, const ModelJob *job, int request)
{
    int room = refusal->reading.room;
    ModelJob most = with_count(*job, request, room), one_more = with_count(*job, request, room + 1);
    if (room && !fits(refusal, &most))
        return "what there is said to be room for does not fit";
    return fails(refusal, &one_more) ? NULL : "there is room for more than is said";
}

/* Nouns may repeat in a part, so any request that the words could mean will do. */
static const char *check_room_in(const Refusal *refusal)
{
    const ModelJob *part = &refusal->reading.part;
    const char *fault = "the part has no such request";
    for (int i = 0; fault && i < part->count; i++) {
        int parent = part->requests[i].parent;
        if (parent != ABSENT && part->requests[i].kind == refusal->reading.kind &&
            part->requests[parent].kind == refusal->reading.container) {
            ModelJob one = with_one_around(*part, i);
            fault = check_room(refusal, &one, i);
        }
    }
    return fault;
}

static const char *check_capacity(const Refusal *refusal)
{
    const Reading *reading = &refusal->reading;
    ModelRequest bare = {.form = JSLM_RESOURCE, .count.min = 1, .grade = ABSENT, .target = ABSENT};
    ModelJob job = {.requests = {bare, bare}, .count = 1 + (reading->container != ROOT)};
    job.requests[0].kind = reading->container;
    job.requests[job.count - 1].kind = reading->kind;
    job.requests[0].parent = ABSENT;
    return reading->total > reading->room ? check_room(refusal, &job, job.count - 1)
                                          : "no more is asked than there is";
}

static int total_of(const Reading *reading, const ModelJob *job)
{
    const ModelRequest *requests = job->requests;
    int total = 0;
    for (int i = 0; i < job->count; i++) {
        if (requests[i].form != JSLM_RESOURCE || requests[i].kind != reading->kind || requests[i].per_node)
            continue;
        int units = oracle_amount(&requests[i], requests[i].count.min);
        for (int above = requests[i].parent; above != ABSENT; above = requests[above].parent)
            units *= (int)requests[above].count.min;
        total += units;
    }
    return total;
}

/* Whether, with fewer of the parts from `first` on, some job fits that takes more than the room. */
static bool exceeds_room(const Refusal *refusal, ModelJob job, int first)
{
    while (first < job.count && (job.requests[first].parent != ABSENT || job.requests[first].per_node))
        first++;
    if (total_of(&refusal->reading, &job) <= refusal->reading.room)
        return false;
    if (first == job.count)
        return !fails(refusal, &job);
    for (; job.requests[first].count.min > 0; job.requests[first].count.min--)
        if (exceeds_room(refusal, job, first + 1))
            return true;
    return false;
}

static const char *check_total(const Refusal *refusal)
{
    const Reading *reading = &refusal->reading;
    if (total_of(reading, &reading->part) != reading->total || reading->total <= reading->room)
        return "the total is wrong";
    return exceeds_room(refusal, reading->part, 0) ? "more fits in all than is said" : NULL;
}

/* ABSENT unless there is just one. */
static int only_flow(const ModelJob *job)
{
    int flow = ABSENT, flows = 0;
    for (int i = 0; i < job->count; i++)
        if (oracle_is_flow(&job->requests[i]) && flows++ == 0)
            flow = i;
    return flows == 1 ? flow : ABSENT;
}

static bool has_choice(const ModelJob *job)
{
    for (int i = 0; i < job->count; i++)
        if (job->requests[i].form == JSLM_CHOICE)
            return true;
    return false;
}

/* This reason quotes nothing, so it is checked where no other flow or alternative could be meant too. */
static const char *check_common(const Refusal *refusal)
{
    int flow = only_flow(refusal->job);
    return flow == ABSENT || has_choice(refusal->job) ? NULL : check_room(refusal, refusal->job, flow);
}

static int count_children(const ModelJob *job, int parent)
{
    int count = 0;
    for (int i = 0; i < job->count; i++)
        count += job->requests[i].parent == parent;
    return count;
}

/* The number holds of the job as it was written, with all that the reason leaves out of its quotation. */
static const char *check_whole_job(const Refusal *refusal)
{
    const ModelJob *job = refusal->job;
    if (count_children(job, ABSENT) > 1 || has_choice(job) || job->requests->form != JSLM_RESOURCE)
        return NULL;
    ModelJob most = with_count(*job, 0, refusal->reading.room);
    return fits(refusal, &most) ? NULL : "the job does not fit with the count that there is room for";
}

static ModelJob without(ModelJob job, int leaf)
{
    job.count--;
    memmove(job.requests + leaf, job.requests + leaf + 1, (size_t)(job.count - leaf) * sizeof *job.requests);
    for (ModelRequest *request = job.requests; request < job.requests + job.count; request++) {
        request->parent -= request->parent > leaf;
        request->target -= request->target > leaf;
    }
    return job;
}

/* Nothing that is quoted is a bystander: without any one GPU, amount or link, one more would fit. */
static const char *check_smallest(const Refusal *refusal)
{
    ModelJob part = with_count(refusal->reading.part, 0, refusal->reading.room + 1);
    for (int i = 1; i < part.count; i++) {
        const ModelRequest *leaf = &part.requests[i];
        if (count_children(&part, i) || leaf->parent == ABSENT ||
            part.requests[leaf->parent].form == JSLM_SLOT ||
            (leaf->form != JSLM_EDGE && leaf->kind != SSD && leaf->kind < GPU))
            continue;
        ModelJob smaller = without(part, i);
        if (!fits(refusal, &smaller))
            return "a smaller part fails too";
    }
    return NULL;
}

static const char *check_part(const Refusal *refusal)
{
    const char *fault = check_room(refusal, &refusal->reading.part, 0);
    if (fault || !refusal->reading.room)
        return fault;
    fault = check_whole_job(refusal);
    return fault ? fault : check_smallest(refusal);
}

static const char *check_claim(const Refusal *refusal)
{
    const Reading *reading = &refusal->reading;
    if (reading->saying == SAYS_NOTHING_KNOWN)
        return "the reason cannot be read";
    if (reading->part.count && !fails(refusal, &reading->part))
        return "the blamed part fits";
    switch (reading->saying) {
    case SAYS_BUDGET:
        return reading->room < reading->total ? NULL : "the budget is enough";
    case SAYS_COMMON:
        return check_common(refusal);
    case SAYS_ROOM:
        return check_part(refusal);
    case SAYS_ROOM_IN:
        return check_room_in(refusal);
    case SAYS_TOTAL:
        return check_total(refusal);
    case SAYS_CAPACITY:
        return check_capacity(refusal);
    default:
        return NULL;
    }
}

/* ---- Relaxing what is blamed ---- */

static jslm_result match(const Site *site, const ModelJob *job, bool dry_run, jslm_reason *reason)
{
    jslm_binding *binding = model_bind_job(job, site->cluster);
    jslm_result result;
    cr_assert_eq(jslm_match(site->state, binding, site->workspace, &(jslm_match_options){.dry_run = dry_run},
                            &result, NULL),
                 JSLM_OK);
    *reason = (jslm_reason){0};
    if (result.verdict != JSLM_ALLOCATED)
        cr_assert_eq(jslm_explain(site->state, binding, site->workspace, result.verdict, reason, NULL),
                     JSLM_OK);
    jslm_binding_free(binding);
    return result;
}

/* Takes the constraint away, or asks for one of the blamed request and of each around it. */
static bool relax(const Refusal *refusal, ModelJob *job)
{
    *job = *refusal->job;
    if (refusal->reason.request == JSLM_NONE) {
        job->constraint_count = 0;
        return true;
    }
    int blamed = (int)refusal->reason.request;
    /* Other requests may come to the same total. */
    if (!refusal->reading.room || strstr(refusal->reason.text, " in all"))
        return false;
    bool lowered = false;
    for (; blamed != ABSENT; blamed = job->requests[blamed].parent) {
        if (job->requests[blamed].form != JSLM_CHOICE &&
            oracle_least_count(&job->requests[blamed].count) > 1) {
            *job = with_count(*job, blamed, 1);
            lowered = true;
        }
    }
    return lowered;
}

static const char *check_relaxing(const Refusal *refusal)
{
    ModelJob job;
    jslm_reason reason;
    if (!relax(refusal, &job))
        return NULL;
    match(refusal->site, &job, true, &reason);
    bool is_same =
        reason.request == refusal->reason.request && strcmp(reason.text, refusal->reason.text) == 0;
    return is_same ? "relaxing what is blamed changes nothing" : NULL;
}

/* ---- Stories ---- */

static const char *check_refusal(Refusal *refusal, jslm_verdict verdict, Reach *reach)
{
    refusal->reading = read_reason(refusal->reason.text);
    refusal->blamed = refusal->site->now;
    if (verdict == JSLM_NEVER || refusal->reason.cause == JSLM_CAUSE_DOWN)
        refusal->blamed.others = (Usage){0};
    if (verdict == JSLM_NEVER)
        refusal->blamed.down = 0;
    reach->sayings[refusal->reading.saying]++;
    reach->causes[refusal->reason.cause]++;
    const char *fault = check_claim(refusal);
    return fault ? fault : check_relaxing(refusal);
}

static void generate(Dice *dice, const ModelCluster *cluster, bool linked, ModelJob *job)
{
    (linked ? generate_linked_job : generate_job)(dice, cluster, job);
    for (ModelRequest *request = job->requests; request < job->requests + job->count; request++)
        if (request->form == JSLM_RESOURCE && (request->kind == CORE || request->kind == GPU))
            request->sharing = JSLM_EXCLUSIVE;
}

static void take_down(Site *site, Dice *dice)
{
    VertexSet any = site->model.vertices[0].subtree & ~(VertexSet)1;
    int number = dice_pick(dice, dice_chance(dice, 70) ? site->model.of_kind[NODE] : any);
    site->now.down |= ONLY(number);
    for (uint32_t vertex = 0; vertex < jslm_cluster_vertex_count(site->cluster); vertex++)
        if (model_vertex_of(&site->model, site->cluster, vertex) == number)
            cr_assert_eq(jslm_state_set_down(site->state, vertex, true), JSLM_OK);
}

static void note_usage(Site *site, const ModelJob *job, const jslm_allocation *allocation)
{
    Audit audit;
    site->now.job = job;
    cr_assert(!audit_allocation(&site->now, site->cluster, allocation, &audit) &&
              !audit_links(&site->now, site->cluster, allocation, &audit) &&
              !audit_debits(&site->now, site->cluster, allocation, NULL, &audit));
    oracle_add_usage(&site->now.others, &audit.usage);
}

static void report(const Refusal *refusal, long seed, const char *fault)
{
    fprintf(stderr, "\nJSL_SEED=%ld JSL_STORIES=1 --filter reasons/%s: %s", seed,
            criterion_current_test->name, fault);
    model_print_cluster(&refusal->site->model, stderr);
    fputs("  job:", stderr);
    model_print_job(refusal->job, stderr);
    fprintf(stderr, "\n  reason: %s\n", refusal->reason.text);
}

static void play_story(long seed, bool linked, Reach *reach)
{
    Dice dice = {(uint64_t)seed};
    Site site = {.now.cluster = &site.model};
    (linked ? generate_linked_cluster : generate_cluster)(&dice, &site.model);
    site.cluster = model_build_cluster(&site.model);
    site.state = jslm_state_new(site.cluster);
    site.workspace = jslm_workspace_new(site.cluster);
    for (int i = 0; i < JOBS; i++) {
        ModelJob job;
        Refusal refusal = {.site = &site, .job = &job};
        if (dice_chance(&dice, 8))
            take_down(&site, &dice);
        generate(&dice, &site.model, linked, &job);
        jslm_result result = match(&site, &job, false, &refusal.reason);
        const char *fault = result.allocation ? NULL : check_refusal(&refusal, result.verdict, reach);
        if (result.allocation)
            note_usage(&site, &job, result.allocation);
        if (fault)
            report(&refusal, seed, fault);
        reach->failures += fault != NULL;
    }
    jslm_workspace_free(site.workspace);
    jslm_state_free(site.state);
    jslm_cluster_free(site.cluster);
}

static Reach play(bool linked)
{
    long first = dice_setting("JSL_SEED", 1), stories = dice_setting("JSL_STORIES", DEFAULT_STORIES);
    Reach reach = {0};
    for (long seed = first; seed < first + stories && reach.failures < dice_setting("JSL_FAILURES", 3);
         seed++)
        play_story(seed, linked, &reach);
    for (Saying saying = 0; saying < SAYING_COUNT; saying++)
        cr_log_info("saying %d: %ld reasons", saying, reach.sayings[saying]);
    cr_assert_eq(reach.failures, 0, "the reasons printed above are false");
    cr_log_info("the oracle gave up on %ld of %ld questions", unanswered, questions);
    cr_assert_leq(unanswered, questions / 100, "the oracle gave up on %ld of %ld questions", unanswered,
                  questions);
    if (stories < DEFAULT_STORIES)
        cr_skip_test("too few stories to tell what they reach");
    return reach;
}

enum { OFTEN = 20 };

Test(reasons, containment)
{
    Reach reach = play(false);
    for (Saying saying = SAYS_ROOM; saying < SAYING_COUNT; saying++)
        cr_expect_geq(reach.sayings[saying], OFTEN, "saying %d", saying);
    for (jslm_cause cause = JSLM_CAUSE_TEST; cause <= JSLM_CAUSE_DOWN; cause++)
        cr_expect(cause == JSLM_CAUSE_UNKNOWN_HOST || reach.causes[cause] >= OFTEN, "cause %d", cause);
}

Test(reasons, subsystems)
{
    Reach reach = play(true);
    for (Saying saying = SAYS_COMMON; saying < SAYING_COUNT; saying++)
        cr_expect(saying == SAYS_REFUSED || reach.sayings[saying] >= OFTEN, "saying %d", saying);
    for (jslm_cause cause = JSLM_CAUSE_NO_LINK; cause <= JSLM_CAUSE_FLOW; cause++)
        cr_expect_geq(reach.causes[cause], OFTEN, "cause %d", cause);
}
