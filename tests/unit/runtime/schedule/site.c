#include "tests/unit/runtime/schedule/site.h"

#include <criterion/criterion.h>
#include <stdio.h>

#include "tests/unit/runtime/match/sketch.h"

static uint32_t add(jslm_builder *builder, jslm_vertex vertex, uint32_t parent)
{
    uint32_t added;
    cr_assert_eq(jslm_builder_add_vertex(builder, &vertex, &added, NULL), JSLM_OK);
    if (parent != JSLM_NONE)
        cr_assert_eq(jslm_builder_add_edge(builder, "containment", parent, added, NULL), JSLM_OK);
    return added;
}

jslm_builder *site_builder(void)
{
    jslm_builder *builder = jslm_builder_new();
    for (int rank = 0; rank < SITE_HOSTS; rank++) {
        char name[16];
        snprintf(name, sizeof name, "n%d", rank);
        uint32_t node =
            add(builder, (jslm_vertex){.type = "node", .name = name, .id = rank, .rank = rank}, JSLM_NONE);
        for (int id = 0; id < (rank < 2 ? 4 : 8); id++)
            add(builder, (jslm_vertex){.type = "core", .id = id, .rank = -1}, node);
        for (int id = 0; id < 2; id++)
            add(builder, (jslm_vertex){.type = "gpu", .id = id, .rank = -1}, node);
        add(builder, (jslm_vertex){.type = "memory", .size = 16, .unit = "GiB", .rank = -1}, node);
    }
    return builder;
}

jslm_cluster *site_with(jslm_queue queue)
{
    jslm_builder *builder = site_builder();
    jslm_cluster *cluster = NULL;
    queue.api = JSLM_API;
    queue.name = "q";
    queue.is_default = true;
    cr_assert_eq(jslm_builder_add_queue(builder, &queue, NULL), JSLM_OK);
    cr_assert_eq(jslm_builder_finish(builder, &cluster, NULL), JSLM_OK);
    jslm_builder_free(builder);
    return cluster;
}

jslm_plan site_plan(const char *job, const char *queue, jslm_buffer *bytes)
{
    jslm_constraint named = {JSLM_QUEUE, .values = &queue, .value_count = 1};
    jslm_plan plan;
    jslm_error error;
    bytes->length = 0;
    cr_assert_eq(sketch_plan(job, queue ? &named : NULL, bytes, &error), JSLM_OK, "%s: %s", job,
                 error.message);
    cr_assert_eq(jslm_plan_open(bytes->data, bytes->length, &plan, NULL), JSLM_OK);
    return plan;
}
