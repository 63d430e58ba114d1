/*
 * Keeps a cluster's cores 90% in use. Below that mark a step starts a job drawn from the plans, and otherwise
 * it releases a running job; both are drawn at random, the same way in every run. It prints its times as
 * JSON.
 *
 * usage: churn CLUSTER PLANS STEPS [TRACE]
 *
 * The STEPS count from when the cluster first reaches the mark. TRACE gets a line a step, with those before:
 * "allocated PLAN", "busy PLAN" or "undecided PLAN" (plans count from 0), or "release MATCH" (matches from
 * 1).
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/base/clock.h"
#include "runtime/formats/cluster.h"

enum { PERCENT_FULL = 90, MAX_PLANS = 1024, MAX_REFUSALS_IN_A_ROW = 10000 };

typedef struct {
    jslm_allocation *allocation;
    uint64_t match;
    uint32_t cores;
} RunningJob;

typedef struct {
    uint64_t count;
    double seconds;
} Tally;

typedef struct {
    jslm_cluster *cluster;
    jslm_state *state;
    jslm_workspace *workspace;
    jslm_binding *bindings[MAX_PLANS];
    size_t binding_count;
    uint32_t *cores_before; /* for each vertex, how many cores have a lower number */
    uint64_t cores, cores_held;
    RunningJob *running;
    size_t running_count;
    uint64_t random, matches, refusals_in_a_row;
    jslm_buffer r;
    FILE *trace;
    Tally verdicts[JSLM_UNDECIDED + 1], releases;
} Churn;

static void require(bool holds, const char *subject, const char *fault)
{
    if (holds)
        return;
    fprintf(stderr, "churn: %s: %s\n", subject, fault);
    exit(1);
}

static void *require_memory(void *memory)
{
    require(memory, "malloc", "out of memory");
    return memory;
}

static FILE *open_file(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    require(file, path, file ? "" : strerror(errno));
    return file;
}

/* Knuth's linear congruential generator, whose high bits are the good ones. */
static size_t draw(Churn *churn, size_t count)
{
    churn->random = churn->random * 6364136223846793005U + 1442695040888963407U;
    return (size_t)((churn->random >> 32) * count >> 32);
}

static void load_cluster(Churn *churn, const char *path)
{
    FILE *file = open_file(path, "rb");
    ClusterError error;
    churn->cluster = cluster_read_file(file, &error);
    require(churn->cluster, path, error.message);
    fclose(file);
    churn->state = require_memory(jslm_state_new(churn->cluster));
    churn->workspace = require_memory(jslm_workspace_new(churn->cluster));

    size_t vertices = jslm_cluster_vertex_count(churn->cluster);
    churn->cores_before = require_memory(calloc(vertices + 1, sizeof(uint32_t)));
    jslm_vertex_info info;
    for (uint32_t vertex = 0; jslm_cluster_vertex(churn->cluster, vertex, &info); vertex++)
        churn->cores_before[vertex + 1] = churn->cores_before[vertex] + (strcmp(info.type, "core") == 0);
    churn->cores = churn->cores_before[vertices];
    require(churn->cores, path, "it has no cores");
    churn->running = require_memory(calloc(churn->cores, sizeof(RunningJob)));
}

static void bind_plans(Churn *churn, const char *path)
{
    FILE *file = open_file(path, "rb");
    jslm_buffer bytes = {0};
    char chunk[4096];
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, file));)
        require(jslm_buffer_append(&bytes, chunk, size) == JSLM_OK, path, "out of memory");
    require(!ferror(file) && bytes.length, path, "no plans could be read");
    fclose(file);
    jslm_plan plan;
    jslm_error error;
    for (size_t at = 0; at < bytes.length; at += plan.size) {
        require(churn->binding_count < MAX_PLANS, path, "it has too many plans");
        jslm_binding **binding = &churn->bindings[churn->binding_count++];
        require(jslm_plan_open(bytes.data + at, bytes.length - at, &plan, &error) == JSLM_OK &&
                    jslm_bind(churn->cluster, &plan, binding, &error) == JSLM_OK,
                path, error.message);
    }
    jslm_buffer_free(&bytes);
}

static uint32_t cores_in(const Churn *churn, const jslm_allocation *allocation)
{
    uint32_t cores = 0, counted_from = 0, counted_to = 0;
    jslm_cursor cursor = {0};
    jslm_grant grant;
    jslm_vertex_info info;
    while (jslm_allocation_next(allocation, &cursor, &grant)) {
        bool counted = grant.vertex >= counted_from && grant.vertex < counted_to;
        if (grant.slot || !grant.exclusive || counted)
            continue;
        jslm_cluster_vertex(churn->cluster, grant.vertex, &info);
        counted_from = grant.vertex;
        counted_to = info.end;
        cores += churn->cores_before[counted_to] - churn->cores_before[counted_from];
    }
    return cores;
}

/* This and the next are what is timed. They stay functions, so that callgrind can count them by name. */
__attribute__((noinline)) static jslm_result timed_match(Churn *churn, const jslm_binding *binding)
{
    jslm_result result;
    jslm_error error;
    require(jslm_match(churn->state, binding, churn->workspace, NULL, &result, &error) == JSLM_OK, "match",
            error.message);
    churn->r.length = 0;
    if (result.allocation)
        require(jslm_write_rv1(result.allocation, churn->workspace, NULL, &churn->r) == JSLM_OK, "R",
                "out of memory");
    return result;
}

__attribute__((noinline)) static void timed_release(Churn *churn, const jslm_allocation *allocation)
{
    jslm_error error;
    require(jslm_release(churn->state, allocation, &error) == JSLM_OK, "release", error.message);
}

static void add_to(Tally *tally, double started)
{
    tally->seconds += clock_seconds() - started;
    tally->count++;
}

static void start_job(Churn *churn)
{
    size_t plan = draw(churn, churn->binding_count);
    double started = clock_seconds();
    jslm_result result = timed_match(churn, churn->bindings[plan]);
    add_to(&churn->verdicts[result.verdict], started);
    churn->matches++;
    require(result.verdict != JSLM_NEVER, "a plan", "it can never fit the cluster");
    if (churn->trace)
        fprintf(churn->trace, "%s %zu\n", jslm_verdict_name(result.verdict), plan);
    churn->refusals_in_a_row = result.allocation ? 0 : churn->refusals_in_a_row + 1;
    require(churn->refusals_in_a_row < MAX_REFUSALS_IN_A_ROW, "the plans", "they cannot fill the cluster");
    if (!result.allocation)
        return;
    RunningJob job = {.allocation = require_memory(jslm_allocation_copy(result.allocation)),
                      .match = churn->matches,
                      .cores = cores_in(churn, result.allocation)};
    require(job.cores, "a plan", "it holds no core");
    churn->running[churn->running_count++] = job;
    churn->cores_held += job.cores;
}

static void release_job(Churn *churn, size_t index)
{
    RunningJob job = churn->running[index];
    churn->running[index] = churn->running[--churn->running_count];
    double started = clock_seconds();
    timed_release(churn, job.allocation);
    add_to(&churn->releases, started);
    jslm_allocation_free(job.allocation);
    churn->cores_held -= job.cores;
    if (churn->trace)
        fprintf(churn->trace, "release %ju\n", (uintmax_t)job.match);
}

static bool is_full(const Churn *churn)
{
    return churn->cores_held * 100 >= churn->cores * PERCENT_FULL;
}

static void print_tally(const char *name, Tally tally)
{
    printf(",\"%s\":%ju,\"%s_s\":%.9f", name, (uintmax_t)tally.count, name, tally.seconds);
}

static void run(Churn *churn, uint64_t steps)
{
    while (!is_full(churn))
        start_job(churn);
    uint64_t filling = churn->matches, least = churn->cores_held, total = 0;
    memset(churn->verdicts, 0, sizeof churn->verdicts);
    for (uint64_t step = 0; step < steps; step++) {
        if (is_full(churn))
            release_job(churn, draw(churn, churn->running_count));
        else
            start_job(churn);
        total += churn->cores_held;
        least = churn->cores_held < least ? churn->cores_held : least;
    }
    double cores = (double)churn->cores;
    printf("{\"filling\":%ju,\"mean_full\":%.4f,\"least_full\":%.4f", (uintmax_t)filling,
           (double)total / (double)steps / cores, (double)least / cores);
    print_tally("allocated", churn->verdicts[JSLM_ALLOCATED]);
    print_tally("busy", churn->verdicts[JSLM_BUSY]);
    print_tally("undecided", churn->verdicts[JSLM_UNDECIDED]);
    print_tally("released", churn->releases);
    puts("}");
}

static void churn_free(Churn *churn)
{
    while (churn->running_count)
        jslm_allocation_free(churn->running[--churn->running_count].allocation);
    while (churn->binding_count)
        jslm_binding_free(churn->bindings[--churn->binding_count]);
    free(churn->running);
    free(churn->cores_before);
    jslm_buffer_free(&churn->r);
    jslm_workspace_free(churn->workspace);
    jslm_state_free(churn->state);
    jslm_cluster_free(churn->cluster);
}

int main(int argc, char **argv)
{
    require(argc == 4 || argc == 5, "usage", "churn CLUSTER PLANS STEPS [TRACE]");
    char *end;
    long long steps = strtoll(argv[3], &end, 10);
    require(steps > 0 && !*end, argv[3], "the steps must be a number above 0");
    Churn churn = {.random = 1, .trace = argc == 5 ? open_file(argv[4], "w") : NULL};
    load_cluster(&churn, argv[1]);
    bind_plans(&churn, argv[2]);
    run(&churn, (uint64_t)steps);
    require(!churn.trace || fclose(churn.trace) == 0, "the trace", "it could not be written");
    churn_free(&churn);
    return 0;
}
