/* What a match means, rule by rule, and what a refusal says. */
#include "tests/unit/runtime/match/sketch.h"

#include <criterion/criterion.h>
#include <string.h>

static Sketch sketch;

static void clean_up(void)
{
    sketch_free(&sketch);
}

TestSuite(rules, .fini = clean_up);

static void verdict(const char *job, const char *expected)
{
    const char *got = sketch_match(&sketch, job);
    cr_assert_str_eq(got, expected, "%s: %s (%s)", job, got, sketch.reason.text);
}

/* The job is placed, and its R holds this text, with ' for ". */
static void gets(const char *job, const char *part)
{
    verdict(job, "allocated");
    for (char *quote = sketch.rv1.data; (quote = strchr(quote, '"'));)
        *quote = '\'';
    cr_expect(strstr(sketch.rv1.data, part), "%s: %s", job, sketch.rv1.data);
}

static void refused(const char *job, const char *expected, jslm_cause cause, const char *text)
{
    verdict(job, expected);
    cr_expect_eq(sketch.reason.cause, cause, "%s: cause %d", job, sketch.reason.cause);
    cr_expect_str_eq(sketch.reason.text, text, "%s: %s", job, sketch.reason.text);
}

Test(rules, levels_may_be_skipped_and_siblings_differ)
{
    sketch = sketch_cluster("rack 2 { node 2 { socket 2 { core 2 } } }");
    gets("rack { core 5! }", "[{'rank':'0','children':{'core':'0-3'}},{'rank':'1','children':{'core':'0'}}]");
    gets("node { core 1! }; node { core 1! }", "'nodelist':['node[1-2]']");
    verdict("node { socket; socket; socket }", "never");
}

Test(rules, pools_convert_round_up_and_span_vertices)
{
    sketch = sketch_cluster("node { socket 2 { core 8; memory 64GIB } }");
    refused("memory 1TiB", "never", JSLM_CAUSE_TOO_MANY, "1 TiB of memory asked; the cluster has 128 GiB");
    refused("memory 5W", "never", JSLM_CAUSE_UNIT,
            "5 W of memory asked; the cluster measures memory in GIB, which W does not convert to");
    verdict("memory 512MiB", "allocated");
    verdict("memory 100GiB", "allocated");
    verdict("memory 28", "busy");
    verdict("memory 27", "allocated");
    verdict("memory 1B", "busy");
}

Test(rules, exclusive_means_all_beneath)
{
    sketch = sketch_cluster("rack { node 2 @fast { core 2; gpu } }");
    gets("node { slot { core } }", "'core':'0'");
    verdict("slot { rack }", "busy");
    gets("slot { node }", "{'version':1,'execution':{'R_lite':[{'rank':'1','children':{'core':'0-1','gpu':'0'"
                          "}}],'nodelist':['node1'],'nslots':1,'properties':{'fast':'1'}}}");
    gets("gpu", "'rank':'0'");
    gets("slot { gpu 1~ }", "'rank':'0'");
    verdict("slot { gpu }", "busy");
}

Test(rules, a_slot_lies_on_one_node_and_prefers_a_socket)
{
    sketch = sketch_cluster("node 2 { socket 2 { core 4 } }");
    refused("slot { core 9 }", "never", JSLM_CAUSE_TOO_MANY_WITHIN,
            "9 cores on one node asked; the largest node has 8");
    gets("slot { core 2 }", "'core':'0-1'");
    gets("slot { core 3 }", "'core':'4-6'");
    gets("slot { core 3 }", "{'rank':'0','children':{'core':'2-3,7'}}");
}

Test(rules, a_mixed_slot_lies_under_a_lowest_vertex_with_both)
{
    sketch = sketch_cluster("chassis 2 { ssd 100GiB; node 2 }");
    verdict("slot { node 3; ssd 1 }", "never");
    verdict("ssd 100", "allocated");
    gets("slot { node; ssd 1 }", "'nodelist':['node2']");
    gets("slot { node 3 }", "'nodelist':['node[0-1,3]']");
}

Test(rules, ranges_grow_outermost_first_and_stay_equal)
{
    sketch = sketch_cluster("node 5 { core 4 }; node 5 { core 6 }");
    sketch.options.dry_run = true;
    gets("node 1.. { slot { core 1.. } }", "[{'rank':'0-9','children':{'core':'0-3'}}]");
    gets("slot 1..64*2 { node }", "'nslots':8");
    gets("slot 3 { core 1.. }", "[{'rank':'5-7','children':{'core':'0-5'}}]");
}

Test(rules, the_first_alternative_that_fits_is_taken)
{
    sketch = sketch_cluster("node { core 12; gpu }");
    const char *job = "or { slot { gpu; core 2 }; slot { core 10 } }";
    gets(job, "'core':'0-1','gpu':'0'");
    gets(job, "'core':'2-11'}");
    refused(job, "busy", JSLM_CAUSE_IN_USE,
            "no alternative fits; for the first, 1 gpu asked; other jobs leave room for none");
}

Test(rules, per_node_is_asked_of_each_node_used)
{
    sketch = sketch_cluster("node 2 { core 4; memory 64GiB }");
    refused("slot { core }; memory 65G/node", "never", JSLM_CAUSE_TOO_MANY_WITHIN,
            "65 G of memory per node asked; the largest node has 64 G");
    gets("slot 6 { core }; memory 60G/node", "'nslots':6");
    verdict("slot { core; memory 5G }", "busy");
    verdict("slot { core; memory 4G }", "allocated");
}

Test(rules, tests_order_strings_as_versions)
{
    sketch = sketch_cluster("node { gpu @cuda=1.9; gpu @cuda=1.10 }");
    gets("gpu @cuda>1.9", "'gpu':'1'");
    refused("gpu @cuda=2", "never", JSLM_CAUSE_TEST,
            "1 gpu where cuda == \"2\" asked; of the cluster's 2, none passes: cuda is \"1.9\" or \"1.10\"");
}

Test(rules, rivals_are_decided_at_scale)
{
    sketch = sketch_cluster("node 50 { core 36; gpu }; node 2950 { core 36 }");
    sketch.options = (jslm_match_options){.dry_run = true, .budget = 100};
    verdict("slot 2950 { node { core 8 } }; slot 50 { node { gpu } }", "allocated");
    verdict("slot 2000 { core 20 }; slot 1001 { core 19 }", "never");
    verdict("slot 4500 { core 10 }; slot 2250 { core 20 }", "allocated");
    verdict("slot 4501 { core 10 }; slot 2250 { core 20 }", "never");
    verdict("slot 3000 { core 16 }; slot 3000 { core 20 }", "allocated");
    verdict("slot 2999 { node }; slot 37 { core }", "never");
    sketch.options.budget = 1;
    verdict("slot 3000 { core 16 }; slot 3000 { core 11 }; slot 3000 { core 9 }", "undecided");
    cr_expect_eq(sketch.reason.cause, JSLM_CAUSE_BUDGET);
}

Test(rules, release_restores_the_state)
{
    sketch = sketch_cluster("rack { node 2 { core 4; memory 8GiB } }");
    uint64_t idle = jslm_state_digest(sketch.state);
    verdict("slot { node }; node { slot 2 { core; memory 3 } }", "allocated");
    const jslm_allocation *held = sketch.result.allocation;
    uint64_t busy = jslm_state_digest(sketch.state);
    cr_expect_eq(jslm_claim(sketch.state, held, NULL), JSLM_INVALID);
    cr_expect(busy != idle && busy == jslm_state_digest(sketch.state));
    cr_expect_eq(jslm_state_set_down(sketch.state, 1, true), JSLM_OK);
    cr_expect_eq(jslm_release(sketch.state, held, NULL), JSLM_OK);
    cr_expect_eq(jslm_release(sketch.state, held, NULL), JSLM_INVALID);
    cr_expect_eq(jslm_claim(sketch.state, held, NULL), JSLM_INVALID);
    cr_expect_eq(jslm_state_set_down(sketch.state, 1, false), JSLM_OK);
    cr_expect_eq(jslm_state_digest(sketch.state), idle);
    cr_expect_eq(jslm_claim(sketch.state, held, NULL), JSLM_OK);
    cr_expect_eq(jslm_state_digest(sketch.state), busy);
}

Test(rules, an_allocation_is_walked_slot_by_slot)
{
    sketch = sketch_cluster("node { core 4; memory 8GiB }");
    verdict("node { slot 1..2 { core; memory 3 } }", "allocated");
    const struct {
        uint32_t request, depth, vertex, amount, count;
    } expected[] = {{0, 0, 0, 1, 1}, {1, 1, 0, 1, 2}, {2, 2, 1, 1, 1}, {3, 2, 5, 3, 3},
                    {1, 1, 0, 1, 2}, {2, 2, 2, 1, 1}, {3, 2, 5, 3, 3}};
    jslm_cursor cursor = {0};
    jslm_grant got;
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++) {
        cr_assert(jslm_allocation_next(sketch.result.allocation, &cursor, &got));
        cr_expect(got.request == expected[i].request && got.depth == expected[i].depth &&
                      got.vertex == expected[i].vertex && got.amount == expected[i].amount &&
                      got.count == expected[i].count,
                  "grant %zu", i);
    }
    cr_expect_not(jslm_allocation_next(sketch.result.allocation, &cursor, &got));
}

Test(rules, refusals_name_their_cause)
{
    sketch = sketch_cluster("node 2 @big { core 4; gpu 4 }; node { core 8 }");
    refused("node { gpu 6 }", "never", JSLM_CAUSE_TOO_MANY_WITHIN,
            "6 gpus per node asked; the largest node has 4");
    cr_expect_eq(sketch.reason.position.column, 8);
    refused("node 4", "never", JSLM_CAUSE_TOO_MANY, "4 nodes asked; the cluster has 3");
    refused("fpga", "never", JSLM_CAUSE_UNKNOWN_TYPE,
            "1 fpga asked; the cluster has no fpga, only core, gpu, node");
    refused("node { core 8; gpu }", "never", JSLM_CAUSE_TOO_MANY_WITHIN,
            "1 node { core 8; gpu 1 } asked; the cluster has room for at most 4 cores in any such node");
    sketch.constraint =
        &(jslm_constraint){JSLM_HOSTLIST, .values = (const char *[]){"node9"}, .value_count = 1};
    refused("node", "never", JSLM_CAUSE_UNKNOWN_HOST,
            "the cluster has no host named node9, so the constraint allows none of the 3 hosts");
    sketch.constraint =
        &(jslm_constraint){JSLM_PROPERTIES, .values = (const char *[]){"big"}, .value_count = 1};
    refused("node 3", "never", JSLM_CAUSE_CONSTRAINT,
            "the constraint allows 2 of the 3 hosts (node[0-1]): 3 nodes asked; that is room for only 2");
    sketch.constraint = NULL;
    jslm_state_set_down(sketch.state, jslm_cluster_find_host(sketch.cluster, "node1"), true);
    refused("node 3", "busy", JSLM_CAUSE_DOWN, "3 nodes asked; there is room for only 2 while node1 is down");
}
