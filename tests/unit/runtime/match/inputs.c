/* What the library reads: idsets, hostlists, plans and cluster descriptions, good and bad. */
#include "tests/unit/runtime/match/sketch.h"

#include <criterion/criterion.h>
#include <string.h>

Test(idset, merges_and_refuses)
{
    jslm_idset set = {0};
    jslm_buffer text = {0};
    const char *bad[] = {"3,1", "01", "1-", "[1", "1]", "1,,2", "2-1", "4294967296", "1,"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        cr_expect_eq(jslm_idset_parse(bad[i], &set, NULL), JSLM_INVALID, "%s", bad[i]);
    cr_expect_eq(jslm_idset_parse("0-16777216", &set, NULL), JSLM_TOO_LARGE);
    cr_assert_eq(jslm_idset_parse("[1-3,5,9]", &set, NULL), JSLM_OK);
    cr_expect(jslm_idset_add(&set, 4, 4) == JSLM_OK && jslm_idset_format(&set, &text) == JSLM_OK);
    cr_expect_str_eq(text.data, "1-5,9");
    cr_expect(jslm_idset_count(&set) == 6 && jslm_idset_contains(&set, 9) && !jslm_idset_contains(&set, 6));
    jslm_idset_free(&set);
    jslm_buffer_free(&text);
}

static jslm_status append_name(void *text, const char *name)
{
    jslm_status status = jslm_buffer_append(text, name, strlen(name));
    return status == JSLM_OK ? jslm_buffer_append(text, " ", 1) : status;
}

Test(hostlist, expands_compresses_and_refuses)
{
    jslm_buffer text = {0};
    size_t count = 0;
    cr_assert_eq(jslm_hostlist_each("a[08-10,4]-e,b,[1,1]", append_name, &text, NULL), JSLM_OK);
    cr_expect_str_eq(text.data, "a08-e a09-e a10-e a04-e b 1 1 ");
    text.length = 0;
    cr_assert_eq(jslm_hostlist_format((const char *[]){"n09", "n10", "n7", "n8", "n2", "x"}, 6, &text),
                 JSLM_OK);
    cr_expect_str_eq(text.data, "n[09-10],n[7-8,2],x");
    const char *bad[] = {"n[1", "n]", "n[]", "n[2-1]", "a b", "n[1]x[2]", "n[a]"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        cr_expect_eq(jslm_hostlist_count(bad[i], &count, NULL), JSLM_INVALID, "%s", bad[i]);
    cr_expect_eq(jslm_hostlist_count("n[0-99999999999]", &count, NULL), JSLM_TOO_LARGE);
    jslm_buffer_free(&text);
}

Test(plan, lies_back_to_back_and_is_checked)
{
    jslm_buffer bytes = {0};
    jslm_plan first;
    jslm_plan second;
    jslm_error error;
    cr_assert(!sketch_plan("node { core 2 }", NULL, &bytes, NULL) &&
              !sketch_plan("node  { core 2 }", NULL, &bytes, NULL));
    size_t length = bytes.length;
    cr_expect_eq(sketch_plan("node { core 0 }", NULL, &bytes, &error), JSLM_INVALID);
    cr_expect(error.position.column == 8 && bytes.length == length);
    cr_expect_eq(sketch_plan("slot", NULL, &bytes, &error), JSLM_INVALID);
    cr_expect_str_eq(error.message, "a slot is empty");
    cr_assert_eq(jslm_plan_open(bytes.data, length, &first, NULL), JSLM_OK);
    cr_assert_eq(jslm_plan_open(bytes.data + first.size, length - first.size, &second, NULL), JSLM_OK);
    cr_expect(jslm_plan_same_request(&first, &second));
    cr_expect_str_eq(jslm_plan_name(&second), "node  { core 2 }");
    for (size_t size = 0; size < first.size; size++)
        cr_expect_eq(jslm_plan_open(bytes.data, size, &second, NULL), JSLM_INVALID);
    bytes.data[JSLM_PLAN_MAGIC_SIZE]++;
    cr_expect_eq(jslm_plan_open(bytes.data, length, &second, NULL), JSLM_UNSUPPORTED);
    jslm_buffer_free(&bytes);
}

Test(plan, with_an_edge_to_no_label_does_not_bind)
{
    Sketch sketch = sketch_cluster("node");
    jslm_request edge = {JSLM_EDGE, .subsystem = "storage", .target = "rbt", .position = {3, 1}};
    jslm_buffer bytes = {0};
    jslm_plan plan;
    jslm_binding *binding = NULL;
    jslm_error error;
    cr_assert_eq(jslm_plan_encode(&(jslm_job){.requests = &edge, .request_count = 1}, &bytes, NULL), JSLM_OK);
    cr_assert_eq(jslm_plan_open(bytes.data, bytes.length, &plan, NULL), JSLM_OK);
    cr_expect_eq(jslm_bind(sketch.cluster, &plan, &binding, &error), JSLM_INVALID);
    cr_expect_eq(error.position.line, 3);
    jslm_buffer_free(&bytes);
    sketch_free(&sketch);
}

static void expect_refusal(jslm_vertex a, jslm_vertex b, bool cycle, const char *words)
{
    jslm_builder *builder = jslm_builder_new();
    jslm_cluster *cluster = NULL;
    jslm_error error;
    cr_assert(!jslm_builder_add_vertex(builder, &a, NULL, NULL) &&
              !jslm_builder_add_vertex(builder, &b, NULL, NULL));
    cr_expect_eq(jslm_builder_add_edge(builder, NULL, 0, 2, NULL), JSLM_INVALID);
    if (cycle)
        cr_assert(!jslm_builder_add_edge(builder, NULL, 0, 1, NULL) &&
                  !jslm_builder_add_edge(builder, NULL, 1, 0, NULL));
    cr_assert_eq(jslm_builder_finish(builder, &cluster, &error), JSLM_INVALID);
    cr_expect(strstr(error.message, words) && error.vertex < 2, "%s", error.message);
    jslm_builder_free(builder);
}

Test(builder, refuses_what_cannot_be_a_cluster)
{
    jslm_vertex node = {.type = "node"};
    expect_refusal(node, node, true, "cycle");
    expect_refusal(node, node, false, "duplicate rank 0");
    expect_refusal(node, (jslm_vertex){.type = "node", .name = "a b", .rank = 1}, false, "host name");
    expect_refusal((jslm_vertex){.type = "ssd", .unit = "GB"}, (jslm_vertex){.type = "ssd", .unit = "W"},
                   false, "do not convert");
}
