/* The dispatcher plans lazily. On random queues it must start just what planning every job at every event
 * would. */
#include <criterion/criterion.h>
#include <stdio.h>

#include "runtime/util/table.h"
#include "tests/unit/runtime/schedule/desk.h"

enum { NODES = 6, JOBS = 60, STORIES = 150, LONGEST = 40, HORIZON = JOBS * LONGEST };

typedef struct {
    uint32_t nodes, priority, seconds, end;
    uint32_t hosts; /* a bit each, once it runs */
    bool is_waiting;
} ModelJob;

static ModelJob jobs[JOBS + 1];
static uint64_t seed, started;
static uint32_t second;

static uint32_t below(uint32_t bound)
{
    return (uint32_t)((seed = hash_mix(seed, 1)) % bound);
}

/* The lowest hosts that are free throughout, or 0. */
static uint32_t room(const uint32_t *taken, uint32_t start, const ModelJob *job)
{
    uint32_t free_hosts = (1U << NODES) - 1;
    for (uint32_t at = start; at < start + job->seconds; at++)
        free_hosts &= ~taken[at];
    while ((uint32_t)__builtin_popcount(free_hosts) > job->nodes)
        free_hosts &= ~(0x80000000U >> __builtin_clz(free_hosts));
    return (uint32_t)__builtin_popcount(free_hosts) == job->nodes ? free_hosts : 0;
}

/* A bit for each job that starts now. */
static uint64_t plan_all(void)
{
    static uint32_t taken[HORIZON + 2 * LONGEST];
    uint64_t starts = 0;
    memset(taken, 0, sizeof taken);
    for (const ModelJob *job = jobs; job <= jobs + JOBS; job++)
        for (uint32_t at = second; job->hosts && at < job->end; at++)
            taken[at - second] |= job->hosts;
    for (uint32_t priority = 3; priority-- > 0;) {
        for (ModelJob *job = jobs; job <= jobs + JOBS; job++) {
            if (!job->is_waiting || job->priority != priority)
                continue;
            uint32_t start = 0, hosts;
            while (!(hosts = room(taken, start, job)))
                start++;
            for (uint32_t at = start; at < start + job->seconds; at++)
                taken[at] |= hosts;
            if (start == 0) {
                *job = (ModelJob){.end = second + job->seconds, .hosts = hosts};
                starts |= 1ULL << (job - jobs);
            }
        }
    }
    return starts;
}

static void note_start(const LiveJob *job)
{
    started |= 1ULL << job->id;
}

static void submit(Desk *desk, uint64_t id)
{
    char text[32];
    jobs[id] =
        (ModelJob){1 + below(1 + below(NODES)), below(3), 1 + below(1 + below(LONGEST)), .is_waiting = true};
    (void)snprintf(text, sizeof text, "slot %u { node }", jobs[id].nodes);
    cr_assert_eq(
        desk_submit(desk, (LiveRequest){.id = id, .priority = jobs[id].priority}, text, jobs[id].seconds),
        JSLM_OK);
}

/* Whether any job is left. */
static bool pass_a_second(Desk *desk)
{
    bool is_any_left = false;
    for (uint64_t id = 1; id <= JOBS; id++) {
        ModelJob *job = &jobs[id];
        if (job->hosts && (job->end <= second || !below(20))) {
            cr_assert_eq(dispatcher_release(desk->dispatcher, id, NULL, desk->now, NULL), JSLM_OK);
            job->hosts = 0;
        } else if (job->is_waiting && !below(300)) {
            job->is_waiting = !dispatcher_cancel(desk->dispatcher, id);
        } else if (job->is_waiting && !below(100)) {
            dispatcher_prioritize(desk->dispatcher, id, job->priority = below(3));
        }
        is_any_left |= job->hosts || job->is_waiting;
    }
    return is_any_left;
}

Test(backfill, starts_what_a_whole_plan_would)
{
    for (uint64_t story = 1; story <= STORIES; story++) {
        Desk desk;
        desk_open(&desk, "node 6 { core }");
        desk.on_start = note_start;
        seed = story;
        memset(jobs, 0, sizeof jobs);
        uint64_t next = 1;
        for (second = 0; desk.now = T0 + 1000 * (int64_t)second, pass_a_second(&desk) || next <= JOBS;
             second++) {
            while (next <= JOBS && below(3))
                submit(&desk, next++);
            started = 0;
            desk_run(&desk, desk.now);
            uint64_t expected = plan_all();
            cr_assert_eq(started, expected, "story %ju at %u s: %jx, not %jx", story, second, started,
                         expected);
        }
        cr_assert_null(dispatcher_next_job(desk.dispatcher, 0));
        desk_close(&desk);
    }
}
