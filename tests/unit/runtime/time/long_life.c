/*
 * A timeline that has been through much must answer as a new one with the same holds does, when that is asked
 * about one start at a time, backwards, so that it neither slides nor remembers.
 */
#include "runtime/time/timeline.h"
#include "tests/unit/runtime/match/sketch.h"

#include <criterion/criterion.h>
#include <stdio.h>

enum { STEPS = 1500, MOST_HELD = 64, LONGEST = 40 };

static const char cluster[] =
    "panel { power 400W }; rack 3 { pdu { power 110W }; chassis 2 { rabbit { ssd 14GiB }; "
    "node 6 { power 16W; socket 2 { core 7; gpu; memory 6GiB } } } }";

/* Each takes two numbers from 1 to 6. */
static const char *const jobs[] = {
    "slot { node 1%u { core %u } }",
    "slot { core %u; memory %uGiB }",
    "slot 1%u { core 4; memory %uGiB }",
    "node %u { slot 2 { core %u; gpu } }",
    "slot %u { core 3 }; slot { core 5; gpu }; memory %uGiB /node",
    "slot { node 1%u { power 1%uW } }",
    "slot %u { core; power %uW }",
    "slot { node %u { via storage rabbit { ssd %uGiB } } }",
    "pdu { slot %u { node { power 1%uW } } }",
    "slot { node %u }; power %u0W",
    "slot { chassis %u }; slot { core %u }",
};

typedef struct {
    jslm_allocation *allocation;
    int64_t start, end;
    uint32_t number;
} Held;

typedef struct {
    Sketch sketch;
    jslm_workspace *prober; /* its policy makes a timeline look at every type */
    jslm_timeline *timeline;
    Held holds[MOST_HELD];
    uint32_t down[2];
    int64_t now;
    uint64_t seed;
    int delayed, extended, refused, exchanged;
} Life;

static unsigned pick(Life *life, unsigned count)
{
    life->seed = life->seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(life->seed >> 33) % count;
}

static jslm_timeline *copy_of(const Life *life, const Held *but)
{
    jslm_timeline *copy = jslm_timeline_new(life->sketch.cluster);
    for (const Held *held = life->holds; held < life->holds + MOST_HELD; held++)
        if (held->allocation && held != but && held->end > higher(held->start, life->now))
            cr_assert_eq(jslm_timeline_hold(copy, held->allocation, higher(held->start, life->now), held->end,
                                            NULL, NULL),
                         JSLM_OK, "something is held twice");
    for (int i = 0; i < 2; i++)
        cr_assert_eq(jslm_timeline_set_down(copy, life->down[i], true), JSLM_OK);
    return copy;
}

static int64_t earliest_start(const Life *life, const jslm_binding *binding, jslm_time_options options)
{
    jslm_timeline *copy = copy_of(life, NULL);
    int64_t first = higher(options.earliest, life->now), found = JSLM_FOREVER;
    for (int64_t start = JSLM_FOREVER; start > first;) {
        int64_t earlier = first;
        for (const Held *held = life->holds; held < life->holds + MOST_HELD; held++)
            earlier = held->allocation && held->end < start ? higher(earlier, held->end) : earlier;
        options.earliest = options.latest = start = earlier;
        jslm_result result;
        cr_assert_eq(jslm_timeline_match(copy, binding, life->prober, &options, &result, NULL, NULL),
                     JSLM_OK);
        cr_assert_neq(result.verdict, JSLM_UNDECIDED);
        found = result.allocation ? start : found;
    }
    jslm_timeline_free(copy);
    return found;
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void book(Life *life, Held *place)
{
    char job[96];
    unsigned first = 1 + pick(life, 6), second = 1 + pick(life, 6);
    snprintf(job, sizeof job, jobs[pick(life, sizeof jobs / sizeof *jobs)], first, second);
    jslm_binding *binding = sketch_bind(&life->sketch, job);
    jslm_time_options options = {.latest = JSLM_FOREVER, .duration = 1 + pick(life, LONGEST)};
    options.earliest = pick(life, 4) ? 0 : life->now + pick(life, LONGEST);
    jslm_result result;
    int64_t start = JSLM_FOREVER;
    cr_assert_eq(
        jslm_timeline_match(life->timeline, binding, life->sketch.workspace, &options, &result, &start, NULL),
        JSLM_OK);
    cr_assert_eq(start, earliest_start(life, binding, options), "%s, at %lld", job, (long long)life->now);
    if (result.allocation) {
        cr_assert_eq(jslm_timeline_down_vertex(life->timeline, result.allocation), JSLM_NONE);
        *place = (Held){jslm_allocation_copy(result.allocation), start, start + options.duration, 0};
        cr_assert_eq(
            jslm_timeline_hold(life->timeline, place->allocation, start, place->end, &place->number, NULL),
            JSLM_OK);
        life->delayed += start > higher(options.earliest, life->now);
    }
    jslm_binding_free(binding);
}

static void extend(Life *life, Held *held)
{
    int64_t end = held->end + 1 + pick(life, 5);
    jslm_timeline *copy = copy_of(life, held);
    jslm_status right = jslm_timeline_hold(copy, held->allocation, held->end, end, NULL, NULL);
    jslm_timeline_free(copy);
    cr_assert_eq(jslm_timeline_set_end(life->timeline, held->number, end, NULL), right);
    held->end = right == JSLM_OK ? end : held->end;
    ++*(right == JSLM_OK ? &life->extended : &life->refused);
}

/* For some of its own hosts, which always works; or for another's allocation, which may not. */
static void exchange(Life *life, Held *held)
{
    const Held *other = &life->holds[pick(life, MOST_HELD)];
    jslm_id_range range = {pick(life, 30), 0};
    range.last = range.first + 5;
    jslm_allocation *wanted = NULL;
    cr_assert_eq(
        jslm_allocation_without_ranks((other->allocation && pick(life, 2) ? other : held)->allocation,
                                      &(jslm_idset){.ranges = &range, .range_count = 1}, &wanted, NULL),
        JSLM_OK);
    jslm_timeline *copy = copy_of(life, held);
    jslm_status right =
        jslm_timeline_hold(copy, wanted, higher(held->start, life->now), held->end, NULL, NULL);
    jslm_timeline_free(copy);
    cr_assert_eq(jslm_timeline_exchange(life->timeline, &held->number, wanted, life->now, NULL), right);
    jslm_allocation_free(right == JSLM_OK ? held->allocation : wanted);
    held->allocation = right == JSLM_OK ? wanted : held->allocation;
    ++*(right == JSLM_OK ? &life->exchanged : &life->refused);
}

static void move_outage(Life *life)
{
    unsigned which = pick(life, 2), half = jslm_cluster_vertex_count(life->sketch.cluster) / 2;
    cr_assert_eq(jslm_timeline_set_down(life->timeline, life->down[which], false), JSLM_OK);
    life->down[which] = which * half + pick(life, half);
    cr_assert_eq(jslm_timeline_set_down(life->timeline, life->down[which], true), JSLM_OK);
}

static void step(Life *life)
{
    Held *held = &life->holds[pick(life, MOST_HELD)];
    unsigned roll = pick(life, 100);
    if (held->allocation && held->end <= higher(held->start, life->now)) {
        cr_assert_eq(jslm_timeline_release(life->timeline, held->number, life->now, NULL), JSLM_OK);
        cr_assert_eq(jslm_timeline_set_end(life->timeline, held->number, life->now + 1, NULL), JSLM_INVALID);
        jslm_allocation_free(held->allocation);
        held->allocation = NULL;
    }
    if (!held->allocation) {
        book(life, held);
    } else if (roll < 8) {
        int64_t at = life->now + pick(life, LONGEST);
        cr_assert_eq(jslm_timeline_release(life->timeline, held->number, at, NULL), JSLM_OK);
        held->end = lower(held->end, at);
    } else if (roll < 20) {
        extend(life, held);
    } else if (roll < 28) {
        exchange(life, held);
    } else if (roll < 31) {
        move_outage(life);
    } else {
        jslm_timeline_advance(life->timeline, life->now += pick(life, 4));
    }
}

static void live(uint64_t seed, uint64_t first_serial)
{
    Life life = {.sketch = sketch_cluster(cluster), .seed = seed};
    life.timeline = jslm_timeline_new(life.sketch.cluster);
    life.timeline->next_serial = first_serial;
    life.prober = jslm_workspace_new(life.sketch.cluster);
    life.down[1] = jslm_cluster_vertex_count(life.sketch.cluster) / 2;
    cr_assert_eq(jslm_workspace_set_policy(life.prober, &(jslm_policy){.kind = JSLM_HIGHEST_FIRST}, NULL),
                 JSLM_OK);
    move_outage(&life);
    for (int i = 0; i < 2; i++)
        cr_assert_eq(jslm_timeline_set_down(life.timeline, life.down[i], true), JSLM_OK);
    for (int i = 0; i < STEPS; i++)
        step(&life);
    cr_expect(life.delayed > 200 && life.extended > 10 && life.refused > 10 && life.exchanged > 10,
              "%d delayed, %d extended, %d refused, %d exchanged", life.delayed, life.extended, life.refused,
              life.exchanged);
    for (int i = 0; i < MOST_HELD; i++)
        jslm_allocation_free(life.holds[i].allocation);
    jslm_timeline_free(life.timeline);
    jslm_workspace_free(life.prober);
    sketch_free(&life.sketch);
}

Test(long_life, answers_as_a_new_timeline_does)
{
    const char *lives = getenv("JSL_STORIES");
    for (long seed = lives ? strtol(lives, NULL, 10) : 2; seed > 0; seed--)
        live((uint64_t)seed, 0);
}

Test(long_life, while_the_numbers_wrap_around)
{
    live(0, UINT32_MAX - 200);
}

static jslm_allocation *one_vertex(const Sketch *sketch, uint32_t vertex)
{
    jslm_allocation *allocation = NULL;
    cr_assert_eq(
        jslm_allocation_make(sketch->cluster, &(jslm_holding){.vertex = vertex}, 1, &allocation, NULL),
        JSLM_OK);
    return allocation;
}

Test(long_life, forgets_ended_holds_and_keeps_a_long_one_its_number)
{
    Sketch sketch = sketch_cluster("node 2 { core }");
    jslm_timeline *timeline = jslm_timeline_new(sketch.cluster);
    jslm_allocation *lasting = one_vertex(&sketch, jslm_cluster_host(sketch.cluster, 0));
    jslm_allocation *brief = one_vertex(&sketch, jslm_cluster_host(sketch.cluster, 1));
    uint32_t first = 1, number = 0;
    cr_assert_eq(jslm_timeline_hold(timeline, lasting, 0, JSLM_FOREVER, &first, NULL), JSLM_OK);
    timeline->next_serial = UINT32_MAX - 50000;
    for (int64_t now = 0; now < 100000; now++) {
        jslm_timeline_advance(timeline, now);
        cr_assert(jslm_timeline_hold(timeline, brief, now, now + 1, &number, NULL) == JSLM_OK &&
                  number != first);
    }
    cr_expect_lt(timeline->line.bookings.capacity + timeline->line.points.capacity, 100000);
    cr_expect_eq(jslm_timeline_hold(timeline, lasting, 200000, 200001, NULL, NULL), JSLM_INVALID);
    cr_expect_eq(jslm_timeline_release(timeline, first, 150000, NULL), JSLM_OK);
    cr_expect_eq(jslm_timeline_hold(timeline, lasting, 200000, 200001, NULL, NULL), JSLM_OK);
    jslm_allocation_free(lasting);
    jslm_allocation_free(brief);
    jslm_timeline_free(timeline);
    sketch_free(&sketch);
}
