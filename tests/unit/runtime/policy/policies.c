/* Which resources each policy chooses, and the test vectors of RFC 49. */
#include "tests/unit/runtime/match/sketch.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static Sketch sketch;

static void clean_up(void)
{
    sketch_free(&sketch);
}

TestSuite(policies, .fini = clean_up);

static void prefer(jslm_policy policy)
{
    cr_assert_eq(jslm_workspace_set_policy(sketch.workspace, &policy, NULL), JSLM_OK);
}

static void start(const char *cluster, jslm_policy policy)
{
    sketch = sketch_cluster(cluster);
    prefer(policy);
}

static jslm_policy by_attribute(const char *name, bool descending)
{
    return (jslm_policy){.kind = JSLM_BY_ATTRIBUTE, .attribute = name, .descending = descending};
}

/* The job is placed on exactly these ranks, each with these cores and GPUs (NULL for none). */
static void gets(const char *job, const char *ranks, const char *cores, const char *gpus)
{
    char wanted[160];
    snprintf(wanted, sizeof wanted, "\"R_lite\":[{\"rank\":\"%s\",\"children\":{\"core\":\"%s\"%s%s%s}}]",
             ranks, cores, gpus ? ",\"gpu\":\"" : "", gpus ? gpus : "", gpus ? "\"" : "");
    cr_assert_str_eq(sketch_match(&sketch, job), "allocated", "%s: %s", job, sketch.reason.text);
    cr_expect(strstr(sketch.rv1.data, wanted), "%s: wanted %s in %s", job, wanted, sketch.rv1.data);
}

/* Jobs of one whole node get these ranks in turn, a digit each. */
static void nodes_go(const char *ranks)
{
    for (; *ranks; ranks++)
        gets("slot { node }", (char[]){*ranks, '\0'}, "", NULL);
    cr_expect_str_eq(sketch_match(&sketch, "slot { node }"), "busy");
}

Test(policies, no_policy_is_lowest_first)
{
    start("node 3", (jslm_policy){.kind = JSLM_HIGHEST_FIRST});
    cr_assert_eq(jslm_workspace_set_policy(sketch.workspace, NULL, NULL), JSLM_OK);
    nodes_go("012");
}

Test(policies, highest_first_at_every_level)
{
    start("rack 2 { node 2 { socket 2 { core 4; gpu } } }", (jslm_policy){.kind = JSLM_HIGHEST_FIRST});
    gets("slot { core 3; gpu }", "3", "5-7", "1");
    gets("slot { core 2 }", "3", "2-3", NULL);
    gets("rack { slot 2 { node } }", "0-1", "0-7", "0-1");
    gets("slot 1.. { core 8 }", "2", "0-7", NULL);
}

Test(policies, highest_first_across_many_hosts)
{
    start("node 200 { core 2 }", (jslm_policy){.kind = JSLM_HIGHEST_FIRST});
    gets("slot 70 { node }", "130-199", "0-1", NULL);
    gets("node 40 { slot { core } }", "90-129", "1", NULL);
    gets("slot 3 { core 2 }", "87-89", "0-1", NULL);
}

Test(policies, a_host_that_comes_free_is_preferred_again)
{
    start("node @bin=3 { core }; node @bin=2 { core }; node @bin=1 { core }; node @bin=0 { core }",
          by_attribute("bin", false));
    gets("slot { core }", "3", "0", NULL);
    jslm_allocation *first = jslm_allocation_copy(sketch.result.allocation);
    cr_assert_eq(jslm_state_set_down(sketch.state, jslm_cluster_host(sketch.cluster, 2), true), JSLM_OK);
    gets("slot { core }", "1", "0", NULL);
    cr_assert_eq(jslm_release(sketch.state, first, NULL), JSLM_OK);
    jslm_allocation_free(first);
    gets("slot { core }", "3", "0", NULL);
    sketch.options.dry_run = true;
    gets("slot { core }", "0", "0", NULL);
    cr_assert_eq(jslm_state_set_down(sketch.state, jslm_cluster_host(sketch.cluster, 2), false), JSLM_OK);
    gets("slot { core }", "2", "0", NULL);
    jslm_state_free(sketch.state);
    sketch.state = jslm_state_new(sketch.cluster);
    gets("slot { core }", "3", "0", NULL);
}

Test(policies, rivals_that_must_be_dealt_out_still_fit)
{
    /* In neither order do the two requests fit one after the other. */
    start("node 2 { core 7 }; node { core }", (jslm_policy){.kind = JSLM_HIGHEST_FIRST});
    gets("slot 2 { core 3 }; slot 4 { core 2 }", "0-1", "0-6", NULL);
}

Test(policies, best_fit_takes_the_fullest_host_that_has_room)
{
    start("node 40 { core 8 }; node { core 8; gpu }; node { core 4; gpu }; node { core 4 }",
          (jslm_policy){.kind = JSLM_BEST_FIT});
    gets("slot { core 3 }", "42", "0-2", NULL);
    gets("slot { core 6; gpu }", "40", "0-5", "0");
    gets("slot { core 2 }", "40", "6-7", NULL);
    gets("slot { core 2 }", "41", "0-1", NULL);
    gets("slot { core }", "42", "3", NULL);
    gets("slot { core 5 }", "0", "0-4", NULL);
}

Test(policies, best_fit_keeps_a_slot_in_the_smallest_domain)
{
    start("node { socket 2 { numa 2 { core 4 }; gpu } }", (jslm_policy){.kind = JSLM_BEST_FIT});
    gets("slot { core 3 }", "0", "0-2", NULL);
    gets("slot { core 2; gpu }", "0", "4-5", "0");
    gets("slot { core 3 }", "0", "8-10", NULL);
    gets("slot { core 3; gpu }", "0", "12-14", "1");
    gets("slot { core 2 }", "0", "6-7", NULL);
    gets("slot { core 2 }", "0", "11,15", NULL);
}

#define BINNED "node @bin=10; node; node @bin=9; node @bin=b10; node @bin=-1.5; node @bin=b9; node @bin=9.0"

Test(policies, an_attribute_ascends_by_value_then_as_text)
{
    start(BINNED, by_attribute("bin", false));
    nodes_go("4260531");
}

Test(policies, what_lacks_an_attribute_is_last_also_when_descending)
{
    start(BINNED, by_attribute("bin", true));
    nodes_go("0264351");
}

Test(policies, an_attribute_is_compared_across_units)
{
    start("node @draw=2kW; node @draw=900W; node @draw=1500W", by_attribute("draw", false));
    nodes_go("120");
}

Test(policies, a_host_takes_an_attribute_from_above)
{
    start("rack { node }; rack @bin=2 { node; node @bin=0 }; rack @bin=1 { node }",
          by_attribute("bin", false));
    nodes_go("2310");
}

Test(policies, a_host_is_as_good_as_its_best_part)
{
    start("node { gpu @bin=2 }; node { gpu @bin=3; gpu @bin=1 }", by_attribute("bin", false));
    gets("slot { gpu }", "1", "", "1");
}

static double most_free(void *type, const jslm_candidate *candidate)
{
    return (double)jslm_free_amount(candidate, candidate->vertex, type);
}

Test(policies, a_score_sees_what_is_free)
{
    start("node { core 4; memory 8GiB }; node { core 4; memory 6GiB; memory 6GiB }",
          (jslm_policy){.kind = JSLM_BY_SCORE, .score = most_free, .context = "memory"});
    gets("slot { core; memory 3GiB }", "1", "0", NULL);
    gets("slot { core; memory 2GiB }", "1", "1", NULL);
    gets("slot { core; memory 2GiB }", "0", "0", NULL);
    prefer((jslm_policy){.kind = JSLM_BY_SCORE, .score = most_free, .context = "core"});
    gets("slot { core 2 }", "0", "1-2", NULL);
    gets("slot { core }", "1", "2", NULL);
}

static double from_table(void *scores, const jslm_candidate *candidate)
{
    cr_expect_eq(jslm_free_amount(candidate, candidate->vertex, "node"), 1);
    cr_expect_eq(jslm_free_amount(candidate, candidate->vertex, "unheard-of"), 0);
    cr_expect_eq(jslm_free_amount(candidate, JSLM_NONE, "node"), 0);
    return ((double *)scores)[candidate->vertex];
}

Test(policies, a_score_rules_nothing_out)
{
    double scores[] = {NAN, 1, -5, INFINITY, 1};
    start("node 5", (jslm_policy){.kind = JSLM_BY_SCORE, .score = from_table, .context = scores});
    nodes_go("31420");
}

Test(policies, a_bad_policy_is_refused_and_changes_nothing)
{
    start("node 2 @bin=1", (jslm_policy){.kind = JSLM_HIGHEST_FIRST});
    jslm_policy bad[] = {{.kind = JSLM_BY_SCORE + 1},
                         {.kind = JSLM_BY_SCORE},
                         {.kind = JSLM_BY_ATTRIBUTE},
                         by_attribute("bim", false)};
    jslm_error error;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        cr_expect_eq(jslm_workspace_set_policy(sketch.workspace, &bad[i], &error), JSLM_INVALID);
    cr_expect_str_eq(error.message, "nothing in the cluster has the attribute `bim`");
    nodes_go("10");
}

/* In RFC 49 a node in a slot is shared unless it is marked exclusive, hence each "~". */
#define CLUSTER_A "node 16 { socket 2 { numa 4 { core 15; gpu } }; storage 2TiB }"
#define CLUSTER_B                                                                                            \
    "node 1152 { socket { core 24; gpu; memory 125GiB }; socket 3 { core 24; gpu; memory 126GiB }; "         \
    "storage 200GiB }"

Test(policies, rfc_49_cluster_a)
{
    start(CLUSTER_A, (jslm_policy){.kind = JSLM_BEST_FIT});
    gets("slot { node 1~ { core 8; gpu } }", "0", "0-7", "0");
    gets("slot { node 1~ { core 8; gpu } }", "0", "15-22", "1");
    gets("node { slot 8 { core 15; gpu } }", "1", "0-119", "0-7");
    gets("slot 4 { node 1~ { core 120 } }", "2-5", "0-119", NULL);
    gets("slot { node 1~ { core 4 } }", "0", "8-11", NULL);
    gets("slot { node 1~ { core 15; gpu } }", "0", "30-44", "2");
    gets("node { slot 6 { core 15; gpu } }", "6", "0-89", "0-5");
    gets("slot { node 1~ { core 60; gpu 4 } }", "0", "60-119", "4-7");
    gets("slot { numa }", "0", "45-59", "3");
    gets("slot { socket }", "7", "0-59", "0-3");
    gets("slot { node }", "8", "0-119", "0-7");
}

Test(policies, rfc_49_cluster_b)
{
    start(CLUSTER_B, (jslm_policy){.kind = JSLM_BEST_FIT});
    gets("slot { node 1~ { core 24; gpu } }", "0", "0-23", "0");
    gets("slot { node 1~ { core 24; gpu } }", "0", "24-47", "1");
    gets("node { slot 4 { core 24; gpu } }", "1", "0-95", "0-3");
    gets("slot 4 { node 1~ { core 96; gpu 4 } }", "2-5", "0-95", "0-3");
    gets("slot { node 1~ { core 8 } }", "0", "48-55", NULL);
    gets("slot { node 1~ { core 24; gpu } }", "0", "72-95", "3");
    gets("node { slot 3 { core 24; gpu } }", "6", "0-71", "0-2");
    gets("slot { socket }", "6", "72-95", "3");
    gets("slot { node }", "7", "0-95", "0-3");
}

Test(policies, rfc_49_cluster_a_with_whole_nodes)
{
    start(CLUSTER_A, (jslm_policy){.kind = JSLM_BEST_FIT});
    gets("slot { node { core 8; gpu } }", "0", "0-119", "0-7");
    gets("slot { node { core 8; gpu } }", "1", "0-119", "0-7");
    gets("node { slot 8 { core 15; gpu } }", "2", "0-119", "0-7");
    gets("slot 4 { node { core 120 } }", "3-6", "0-119", "0-7");
    gets("slot { node { core 4 } }", "7", "0-119", "0-7");
    gets("slot { node { core 15; gpu } }", "8", "0-119", "0-7");
    gets("node { slot 6 { core 15; gpu } }", "9", "0-89", "0-5");
    gets("slot { node { core 60; gpu 4 } }", "10", "0-119", "0-7");
    gets("slot { numa }", "9", "90-104", "6");
    gets("slot { socket }", "11", "0-59", "0-3");
    gets("slot { node }", "12", "0-119", "0-7");
}

Test(policies, rfc_49_cluster_b_with_whole_nodes)
{
    start(CLUSTER_B, (jslm_policy){.kind = JSLM_BEST_FIT});
    gets("slot { node { core 24; gpu } }", "0", "0-95", "0-3");
    gets("slot { node { core 24; gpu } }", "1", "0-95", "0-3");
    gets("node { slot 4 { core 24; gpu } }", "2", "0-95", "0-3");
    gets("slot 4 { node { core 96; gpu 4 } }", "3-6", "0-95", "0-3");
    gets("slot { node { core 8 } }", "7", "0-95", "0-3");
    gets("slot { node { core 24; gpu } }", "8", "0-95", "0-3");
    gets("node { slot 3 { core 24; gpu } }", "9", "0-71", "0-2");
    gets("slot { socket }", "9", "72-95", "3");
    gets("slot { node }", "10", "0-95", "0-3");
}
