/* Both formats of plans, what is precomputed, and adding a constraint. */
#include "runtime/plan/precomputed.h"
#include "tests/unit/runtime/match/heap_count.h"
#include "tests/unit/runtime/match/sketch.h"

#include <criterion/criterion.h>

#define OF_VALUES(kind, ...)                                                                                 \
    ((jslm_constraint){kind, .values = (const char *[]){__VA_ARGS__},                                        \
                       .value_count = sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)})

static const char racks[] = "panel { power 900W }; rack 2 { rabbit { ssd 8GiB }; pdu { power 300W }; "
                            "node 2 { socket 2 { core 2; gpu @model=a }; memory 8GiB } }";
static const char *const plain_jobs[] = {
    "node 2 { slot 1..#task { core 1; gpu @model=a; memory 1024MiB } }",
    "slot 6 { core 1 }; memory 2GiB/node",
    "or { slot { gpu 9 }; slot 2 { node } }",
    "rabbit { ssd 1GiB }",
};
static const char *const linked_jobs[] = {
    "rack { rabbit 1~#r; node 2 { slot { core }; via storage #r } }",
    "node 2 { slot { core 3 }; power 50W }",
    "pdu { node 2 { slot { core 4 } } }",
};

static jslm_plan plan_of(const char *job, const jslm_constraint *constraint, jslm_buffer *bytes)
{
    jslm_plan plan;
    cr_assert_eq(sketch_plan(job, constraint, bytes, NULL), JSLM_OK, "%s", job);
    cr_assert_eq(jslm_plan_open(bytes->data, bytes->length, &plan, NULL), JSLM_OK);
    return plan;
}

static jslm_plan in_format_1(const jslm_plan *plan, jslm_buffer *bytes)
{
    jslm_plan old;
    cr_assert_eq(jslm_buffer_append(bytes, plan->bytes, plan->size - precomputed_size(plan)), JSLM_OK);
    set_word((unsigned char *)bytes->data, HEADER_VERSION, 1);
    set_word((unsigned char *)bytes->data, HEADER_SIZE, (uint32_t)bytes->length);
    cr_assert_eq(jslm_plan_open(bytes->data, bytes->length, &old, NULL), JSLM_OK);
    return old;
}

/* Frees the binding, and gives the bytes of what it gets on the idle cluster. */
static jslm_buffer allocation_by(const Sketch *sketch, jslm_binding *binding)
{
    jslm_result result;
    jslm_buffer bytes = {0};
    cr_assert_eq(jslm_match(sketch->state, binding, sketch->workspace, &(jslm_match_options){.dry_run = true},
                            &result, NULL),
                 JSLM_OK);
    cr_assert_eq(result.verdict, JSLM_ALLOCATED);
    cr_assert_eq(jslm_allocation_encode(result.allocation, &bytes), JSLM_OK);
    jslm_binding_free(binding);
    return bytes;
}

static void expect_same_bytes(jslm_buffer a, jslm_buffer b, const char *job)
{
    cr_expect(a.length == b.length && memcmp(a.data, b.data, a.length) == 0, "%s", job);
    jslm_buffer_free(&a);
    jslm_buffer_free(&b);
}

static void for_each_job(void (*check)(const Sketch *, const char *job, bool linked))
{
    Sketch sketch = sketch_cluster(racks);
    for (size_t i = 0; i < sizeof plain_jobs / sizeof *plain_jobs; i++)
        check(&sketch, plain_jobs[i], false);
    for (size_t i = 0; i < sizeof linked_jobs / sizeof *linked_jobs; i++)
        check(&sketch, linked_jobs[i], true);
    sketch_free(&sketch);
}

static void check_formats_agree(const Sketch *sketch, const char *job, bool linked)
{
    (void)linked;
    jslm_buffer bytes = {0}, old_bytes = {0};
    jslm_plan plan = plan_of(job, &OF_VALUES(JSLM_HOSTLIST, "node[2-3]"), &bytes);
    jslm_plan old = in_format_1(&plan, &old_bytes);
    jslm_binding *binding, *old_binding;
    cr_expect(jslm_plan_same_request(&plan, &old) && plan.hash == old.hash);
    cr_assert(!jslm_bind(sketch->cluster, &plan, &binding, NULL) &&
              !jslm_bind(sketch->cluster, &old, &old_binding, NULL));
    jslm_buffer_free(&bytes);
    jslm_buffer_free(&old_bytes);
    expect_same_bytes(allocation_by(sketch, binding), allocation_by(sketch, old_binding), job);
}

Test(plan, of_format_1_is_the_same_request_and_gets_the_same)
{
    for_each_job(check_formats_agree);
}

static void check_damage(const Sketch *sketch, const char *job, bool linked)
{
    (void)sketch;
    (void)linked;
    jslm_buffer bytes = {0};
    jslm_plan plan = plan_of(job, &OF_VALUES(JSLM_RANKS, "0-1,3"), &bytes);
    unsigned char *data = (unsigned char *)bytes.data;
    for (size_t at = 0; at < bytes.length; at++) {
        for (unsigned change = 1; change <= UINT8_MAX; change += change < 4 ? 1 : change) {
            data[at] ^= change;
            if (jslm_plan_open(data, bytes.length, &plan, NULL) == JSLM_OK)
                cr_assert_fail("%s opens with byte %zu changed by %u", job, at, change);
            data[at] ^= change;
        }
    }
    jslm_buffer_free(&bytes);
}

Test(plan, with_any_byte_changed_is_refused)
{
    for_each_job(check_damage);
}

static void check_plain_binding(const Sketch *sketch, const char *job, bool linked)
{
    jslm_buffer bytes = {0};
    jslm_plan plan = plan_of(job, NULL, &bytes);
    jslm_binding *plain = NULL, *full = NULL;
    jslm_error error;
    cr_assert_eq(jslm_bind_plain(sketch->cluster, &plan, &plain, &error), linked ? JSLM_UNSUPPORTED : JSLM_OK,
                 "%s", job);
    if (linked) {
        cr_expect(!plain && error.position.column > 1);
    } else {
        cr_assert_eq(jslm_bind(sketch->cluster, &plan, &full, NULL), JSLM_OK);
        expect_same_bytes(allocation_by(sketch, plain), allocation_by(sketch, full), job);
    }
    jslm_buffer_free(&bytes);
}

Test(plan, binds_plainly_unless_it_needs_links)
{
    for_each_job(check_plain_binding);
}

static void check_constraining(const Sketch *sketch, const char *job, bool linked)
{
    (void)sketch;
    (void)linked;
    jslm_constraint both[] = {OF_VALUES(JSLM_QUEUE, "debug"), OF_VALUES(JSLM_HOSTLIST, "node[0-1]", "debug")};
    jslm_buffer direct = {0}, bytes = {0}, old_bytes = {0}, added = {0};
    plan_of(job, &(jslm_constraint){JSLM_AND, .operands = both, .operand_count = 2}, &direct);
    jslm_plan plan = plan_of(job, NULL, &bytes);
    cr_assert_eq(jslm_plan_constrain(&plan, &both[1], &bytes, &plan, NULL), JSLM_OK);
    plan = in_format_1(&plan, &old_bytes);
    cr_expect_eq(jslm_plan_constrain(&plan, &OF_VALUES(JSLM_RANKS, "2-1"), &added, &plan, NULL),
                 JSLM_INVALID);
    cr_assert_eq(jslm_plan_constrain(&plan, &both[0], &added, &plan, NULL), JSLM_OK);
    expect_same_bytes(direct, added, job);
    jslm_buffer_free(&bytes);
    jslm_buffer_free(&old_bytes);
}

Test(plan, with_a_constraint_added_is_the_plan_of_a_job_that_had_it)
{
    for_each_job(check_constraining);
}

Test(plan, of_usual_size_is_made_without_the_heap_and_bound_in_one_block)
{
    Sketch sketch = sketch_cluster(racks);
    jslm_request parts[] = {{.type = "core", .count.min = 2},
                            {.type = "memory", .count.min = 1, .unit = "GB"}};
    jslm_request slot = {JSLM_SLOT, .count.min = 2, .label = "task", .children = parts, .child_count = 2};
    jslm_job job = {.requests = &slot, .request_count = 1};
    jslm_buffer bytes = {0};
    jslm_plan plan;
    jslm_binding *binding = NULL;
    cr_assert_eq(jslm_plan_encode(&job, &bytes, NULL), JSLM_OK);
    bytes.length = 0;
    unsigned long before = heap_count();
    bool bound =
        !jslm_plan_make(&job, &bytes, &plan, NULL) && !jslm_bind(sketch.cluster, &plan, &binding, NULL);
    unsigned long blocks = heap_count() - before;
    cr_expect(bound && blocks == 1, "%lu", blocks);
    jslm_binding_free(binding);
    jslm_buffer_free(&bytes);
    sketch_free(&sketch);
}

enum { HOSTS = 12, ALL_HOSTS = (1 << HOSTS) - 1, MOST_OPERANDS = 3, MOST_NODES = 128 };

typedef struct {
    uint64_t random;
    jslm_constraint nodes[MOST_NODES];
    size_t used;
} Grower;

static unsigned below(Grower *grower, unsigned limit)
{
    grower->random = hash_mix(grower->random, 1);
    return grower->random % limit;
}

/* Makes a random constraint, and returns the hosts that it allows by RFC 31. */
static unsigned grow(Grower *grower, jslm_constraint *constraint, int depth)
{
    static const char *const values[][MOST_OPERANDS] = {{"node[8-11]", "node[1,3],other", "node[09-10]"},
                                                        {"0-2,9", "5-40", ""}};
    static const unsigned members[][MOST_OPERANDS] = {{0xf00, 0x00a, 0x400}, {0x207, 0xfe0, 0}};
    size_t count = below(grower, MOST_OPERANDS + 1);
    unsigned all = ALL_HOSTS, any = 0;
    if (depth == 0 || below(grower, 4) == 0) {
        unsigned ranks = below(grower, 2);
        *constraint = (jslm_constraint){ranks ? JSLM_RANKS : JSLM_HOSTLIST, .values = values[ranks],
                                        .value_count = count};
        for (size_t i = 0; i < count; i++)
            any |= members[ranks][i];
        return any;
    }
    jslm_constraint *operands = &grower->nodes[grower->used];
    grower->used += count;
    *constraint =
        (jslm_constraint){below(grower, JSLM_NOT + 1), .operands = operands, .operand_count = count};
    for (size_t i = 0; i < count; i++) {
        unsigned hosts = grow(grower, &operands[i], depth - 1);
        all &= hosts;
        any |= hosts;
    }
    return constraint->kind == JSLM_NOT ? ALL_HOSTS & ~all : constraint->kind == JSLM_OR && count ? any : all;
}

Test(plan, allows_the_same_hosts_once_its_constraint_is_simplified)
{
    Sketch sketch = sketch_cluster("node 12");
    sketch.options.dry_run = true;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        Grower grower = {.random = seed << 1};
        jslm_constraint constraint;
        unsigned allowed = grow(&grower, &constraint, 4), got = 0;
        sketch.constraint = &constraint;
        bool placed = strcmp(sketch_match(&sketch, "node 1.."), "allocated") == 0;
        jslm_grant grant;
        for (jslm_cursor cursor = {0};
             placed && jslm_allocation_next(sketch.result.allocation, &cursor, &grant);)
            got |= 1U << grant.vertex;
        if (got != allowed)
            cr_assert_fail("seed %d: got %x of %x", (int)seed, got, allowed);
    }
    sketch_free(&sketch);
}
