/* Hosts filled by jslm_builder_copy_contents, against the same cluster added a vertex at a time. */
#include "jslmatch.h"

#include <criterion/criterion.h>
#include <string.h>

enum { NODES = 4 };

static uint32_t add(jslm_builder *builder, uint32_t parent, jslm_vertex vertex)
{
    uint32_t number = 0;
    cr_assert_eq(jslm_builder_add_vertex(builder, &vertex, &number, NULL), JSLM_OK);
    cr_assert(parent == JSLM_NONE || jslm_builder_add_edge(builder, NULL, parent, number, NULL) == JSLM_OK);
    return number;
}

static uint32_t add_plain(jslm_builder *builder, uint32_t parent, const char *type)
{
    return add(builder, parent, (jslm_vertex){.type = type, .id = -1, .rank = -1});
}

static void fill(jslm_builder *builder, uint32_t node)
{
    for (int i = 0; i < 2; i++) {
        uint32_t socket = add_plain(builder, node, "socket");
        uint32_t gpu =
            add(builder, socket, (jslm_vertex){.type = "gpu", .name = "fast", .id = -1, .rank = -1});
        cr_assert(!jslm_builder_set_attribute(builder, gpu, "model", "x", NULL));
        for (int core = 0; core < 3; core++)
            add_plain(builder, socket, "core");
    }
}

/* The model's rank puts two copies before it and one after. */
static jslm_cluster *build(bool copies)
{
    static const int ranks[NODES] = {2, 0, 3, 1};
    jslm_builder *builder = jslm_builder_new();
    for (uint32_t i = 0; i < NODES; i++)
        add(builder, JSLM_NONE, (jslm_vertex){.type = "node", .id = i, .rank = ranks[i]});
    for (uint32_t node = 0; node < NODES; node++) {
        if (copies && node > 0)
            cr_assert_eq(jslm_builder_copy_contents(builder, node, 0, NULL), JSLM_OK);
        else
            fill(builder, node);
    }
    cr_assert(!jslm_builder_set_down(builder, NODES, NULL) &&
              !jslm_builder_set_attribute(builder, 1, "big", "", NULL));
    jslm_cluster *cluster = NULL;
    cr_assert_eq(jslm_builder_finish(builder, &cluster, NULL), JSLM_OK);
    jslm_builder_free(builder);
    return cluster;
}

Test(copies, equal_what_is_added)
{
    jslm_cluster *copied = build(true), *added = build(false);
    cr_assert_eq(jslm_cluster_digest(copied), jslm_cluster_digest(added));
    jslm_vertex_info a, b;
    for (uint32_t i = 0; jslm_cluster_vertex(added, i, &b); i++) {
        cr_assert(jslm_cluster_vertex(copied, i, &a));
        cr_expect_str_eq(a.name ? a.name : "", b.name ? b.name : "");
        cr_expect(a.end == b.end && a.host == b.host && a.down == b.down &&
                  a.attribute_count == b.attribute_count);
        cr_expect_eq(a.added, b.added < NODES ? b.added : NODES + (b.added - NODES) % 10);
    }
    jslm_cluster_free(copied);
    jslm_cluster_free(added);
}

static jslm_status finish(jslm_builder *builder)
{
    jslm_cluster *cluster = NULL;
    jslm_status status = jslm_builder_finish(builder, &cluster, NULL);
    jslm_cluster_free(cluster);
    jslm_builder_free(builder);
    return status;
}

Test(copies, are_only_of_a_like_host_into_an_empty_one)
{
    enum { FULL, OTHER_FULL, EMPTY, COPY, RACK };
    static const struct {
        uint32_t host, model;
        jslm_status status;
    } cases[] = {{EMPTY, FULL, JSLM_OK},      {COPY, JSLM_NONE, JSLM_OK},   {OTHER_FULL, FULL, JSLM_INVALID},
                 {EMPTY, COPY, JSLM_INVALID}, {EMPTY, EMPTY, JSLM_INVALID}, {RACK, FULL, JSLM_INVALID},
                 {EMPTY, RACK, JSLM_INVALID}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        jslm_builder *builder = jslm_builder_new();
        for (int vertex = FULL; vertex <= RACK; vertex++)
            add_plain(builder, JSLM_NONE, vertex == RACK ? "rack" : "node");
        fill(builder, FULL);
        fill(builder, OTHER_FULL);
        cr_expect_eq(jslm_builder_copy_contents(builder, EMPTY, 99, NULL), JSLM_INVALID);
        cr_assert(!jslm_builder_copy_contents(builder, COPY, FULL, NULL) &&
                  !jslm_builder_copy_contents(builder, cases[i].host, cases[i].model, NULL));
        cr_expect_eq(finish(builder), cases[i].status, "case %zu", i);
    }
}

Test(copies, count_towards_the_limits)
{
    jslm_builder *deep = jslm_builder_new();
    uint32_t inner = add_plain(deep, JSLM_NONE, "node");
    for (int depth = 1; depth < JSLM_MAX_DEPTH; depth++)
        inner = add_plain(deep, inner, "group");
    cr_assert(!jslm_builder_copy_contents(deep, add_plain(deep, add_plain(deep, JSLM_NONE, "rack"), "node"),
                                          0, NULL));
    cr_expect_eq(finish(deep), JSLM_TOO_LARGE);

    jslm_builder *wide = jslm_builder_new();
    uint32_t model = add_plain(wide, JSLM_NONE, "node");
    for (int i = 0; i < 4096; i++) {
        add_plain(wide, model, "core");
        cr_assert(!jslm_builder_copy_contents(wide, add_plain(wide, JSLM_NONE, "node"), model, NULL));
    }
    cr_expect_eq(finish(wide), JSLM_TOO_LARGE);
}
