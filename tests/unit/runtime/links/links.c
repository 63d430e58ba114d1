/* Edges, flows and other subsystems' trees: what they take, what they refuse, and how soon. */
#include "tests/unit/runtime/match/sketch.h"

#include <criterion/criterion.h>
#include <string.h>

static Sketch sketch;

static void clean_up(void)
{
    sketch_free(&sketch);
}

TestSuite(links, .fini = clean_up);

static void verdict(const char *job, const char *expected)
{
    const char *got = sketch_match(&sketch, job);
    cr_assert_str_eq(got, expected, "%s: %s (%s)", job, got, sketch.reason.text);
}

static void lands_on(const char *job, const char *hosts)
{
    verdict(job, "allocated");
    cr_expect(strstr(sketch.rv1.data, hosts), "%s: %s", job, sketch.rv1.data);
}

static void never(const char *job, jslm_cause cause, const char *words)
{
    verdict(job, "never");
    cr_expect_eq(sketch.reason.cause, cause, "%s: cause %d", job, sketch.reason.cause);
    cr_expect(strstr(sketch.reason.text, words), "%s: %s", job, sketch.reason.text);
}

static bool is_a(uint32_t vertex, const char *type)
{
    jslm_vertex_info info;
    return jslm_cluster_vertex(sketch.cluster, vertex, &info) && strcmp(info.type, type) == 0;
}

/* What the latest job draws from all the owners of one type. */
static uint64_t debited(const char *type)
{
    uint64_t sum = 0;
    jslm_debit debit;
    for (jslm_cursor cursor = {0}; jslm_allocation_next_debit(sketch.result.allocation, &cursor, &debit);)
        sum += is_a(debit.owner, type) && is_a(debit.pool, "power") ? debit.amount : 0;
    return sum;
}

static unsigned links_between(const char *subsystem, const char *from, const char *to)
{
    unsigned count = 0;
    jslm_link link;
    for (jslm_cursor cursor = {0}; jslm_allocation_next_link(sketch.result.allocation, &cursor, &link);)
        count += strcmp(link.subsystem, subsystem) == 0 && is_a(link.from, from) && is_a(link.to, to);
    return count;
}

#define GRID "panel { power 1000W }; rack 2 { pdu { power 300W }; node 4 { power 200W; core 4 } }"
#define RABBITS "chassis 2 { rabbit { ssd 400GiB }; node 4 { core 4 } }"

Test(links, a_flow_is_drawn_along_its_path_and_given_back)
{
    sketch = sketch_cluster(GRID);
    uint64_t idle = jslm_state_digest(sketch.state);
    lands_on("node 2 { power 200W }", "node[0,4]");
    cr_expect(debited("node") == 400 && debited("pdu") == 400 && debited("panel") == 400);
    jslm_allocation *held = jslm_allocation_copy(sketch.result.allocation);
    verdict("node { power 101W }", "busy");
    cr_expect_eq(jslm_claim(sketch.state, held, NULL), JSLM_INVALID);
    cr_expect_eq(jslm_release(sketch.state, held, NULL), JSLM_OK);
    cr_expect_eq(jslm_state_digest(sketch.state), idle);
    cr_expect_eq(jslm_claim(sketch.state, held, NULL), JSLM_OK);
    verdict("node { power 101W }", "busy");
    jslm_allocation_free(held);
}

Test(links, budgets_are_drawn_once_and_bound_ranges)
{
    sketch = sketch_cluster(GRID);
    sketch.options.dry_run = true;
    lands_on("panel { pdu 2 { power 300W; node 2 { power 100W } } }", "node[0-1,4-5]");
    cr_expect(debited("node") == 400 && debited("pdu") == 600 && debited("panel") == 600);
    cr_expect_eq(links_between("power", "pdu", "node"), 4);
    lands_on("node 2 { power 50W }; power 900W", "node[0,4]");
    cr_expect(debited("node") == 100 && debited("pdu") == 100 && debited("panel") == 900);
    lands_on("node 2.. { power 50W }; power 160W", "node[0-2]");
    never("node 2; power 1001W", JSLM_CAUSE_FLOW, "panel0 has 1000 W");
    never("pdu { node 5 }", JSLM_CAUSE_FEW_LINKED, "at most 4 nodes in any such pdu");
}

Test(links, a_supplier_that_is_down_gives_nothing)
{
    sketch = sketch_cluster(GRID);
    uint32_t panel = 0;
    while (!is_a(panel, "panel"))
        panel++;
    cr_assert_eq(jslm_state_set_down(sketch.state, panel, true), JSLM_OK);
    verdict("node { power 1W }", "busy");
    cr_expect_eq(sketch.reason.cause, JSLM_CAUSE_DOWN);
    cr_assert_eq(jslm_state_set_down(sketch.state, panel, false), JSLM_OK);
    verdict("node { power 1W }", "allocated");
}

Test(links, lead_to_a_label_or_to_any_of_a_type)
{
    sketch = sketch_cluster(RABBITS);
    never("node { via io rabbit }", JSLM_CAUSE_NO_LINK, "the cluster has no io links");
    lands_on("slot 2 { node }", "node[0-1]");
    lands_on("slot { rabbit 1#r; node 3 { via storage #r { ssd 100GiB } } }", "node[4-6]");
    cr_expect_eq(links_between("storage", "rabbit", "node"), 3);
    lands_on("node 1.. { via storage rabbit { ssd 300GiB } }", "\"node2\"");
}

Test(links, an_exclusive_target_serves_one_job_but_many_nodes)
{
    sketch = sketch_cluster(RABBITS);
    uint64_t idle = jslm_state_digest(sketch.state);
    lands_on("slot 6 { core }; via storage rabbit 1!", "node[0-1]");
    jslm_allocation *held = jslm_allocation_copy(sketch.result.allocation);
    sketch.options.dry_run = true;
    lands_on("node { via storage rabbit }", "node4");
    cr_expect_eq(jslm_release(sketch.state, held, NULL), JSLM_OK);
    cr_expect_eq(jslm_state_digest(sketch.state), idle);
    jslm_allocation_free(held);
}

static bool is_far(void *context, const jslm_cluster *cluster, uint32_t vertex, uint32_t target, bool linked)
{
    (void)cluster;
    return !linked && target != vertex && vertex == *(const uint32_t *)context;
}

Test(links, a_match_function_overrules_the_edges)
{
    sketch = sketch_cluster(RABBITS);
    uint32_t chosen = jslm_cluster_find_host(sketch.cluster, "node2");
    jslm_subsystem storage = {"storage", is_far, &chosen};
    sketch.bind_options = (jslm_bind_options){JSLM_API, &storage, 1};
    never("node 2 { via storage rabbit }", JSLM_CAUSE_FEW_LINKED, "the cluster has room for only 1");
    lands_on("node { via storage rabbit }", "node2");
}

Test(links, large_refusals_take_few_steps)
{
    sketch =
        sketch_cluster("panel { power 1999600W }; chassis 700 { pdu { power 6000W }; rabbit { ssd 1000GiB }; "
                       "node 16 { core 2 } }");
    sketch.options.budget = 5000;
    never("node 5000 { power 400W }", JSLM_CAUSE_FLOW, "room for only 4999, as panel0 has 1999600 W");
    never("slot 5000 { node; power 400W }", JSLM_CAUSE_FLOW, "only 4999");
    never("slot 10000 { core }; power 400W/node", JSLM_CAUSE_FLOW, "only 9998");
    verdict("node 3000 { power 400W }; node 2000 { power 400W }", "never");
    never("slot 17 { node { via storage #r } }; rabbit 1#r", JSLM_CAUSE_FEW_LINKED,
          "beside 1 rabbit as r; the cluster has room for only 16");
    never("node 4201 { via storage rabbit { ssd 150GiB } }", JSLM_CAUSE_LINKED_AMOUNT,
          "too little ssd: 4201 nodes { via storage rabbit { ssd 150GiB } } asked; the cluster has room for "
          "only 4200");
    verdict("node 4999 { power 400W }", "allocated");
    cr_expect_eq(sketch.result.steps, 0);
}
