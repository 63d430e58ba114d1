/*
 * The least that places a job: it builds a cluster, binds a plan, matches and releases. It links only the
 * core of libjslmatch, with no links, policies, reasons or time.
 *
 *   cc -Iruntime/include docs/examples/minimal.c build/libjslmatch.a -Wl,--gc-sections && ./a.out
 */
#include <jslmatch.h>

#include <stdio.h>
#include <stdlib.h>

static jslm_error error;

static void check(jslm_status status)
{
    if (status == JSLM_OK)
        return;
    fprintf(stderr, "minimal: %s\n", status == JSLM_NO_MEMORY ? "out of memory" : error.message);
    exit(EXIT_FAILURE);
}

static uint32_t add(jslm_builder *builder, const char *type)
{
    jslm_vertex vertex = {.api = JSLM_API, .type = type, .id = -1, .rank = -1};
    uint32_t number = 0;
    check(jslm_builder_add_vertex(builder, &vertex, &number, &error));
    return number;
}

/* Two nodes of four cores. */
static jslm_cluster *build_cluster(void)
{
    jslm_builder *builder = jslm_builder_new();
    check(builder ? JSLM_OK : JSLM_NO_MEMORY);
    for (int i = 0; i < 2; i++) {
        uint32_t node = add(builder, "node");
        for (int core = 0; core < 4; core++)
            check(jslm_builder_add_child(builder, node, add(builder, "core"), &error));
    }
    jslm_cluster *cluster = NULL;
    check(jslm_builder_finish(builder, &cluster, &error));
    jslm_builder_free(builder);
    return cluster;
}

/* Two slots of three cores. */
static jslm_binding *bind_job(const jslm_cluster *cluster)
{
    jslm_request cores = {.type = "core", .count.min = 3};
    jslm_request slots = {.kind = JSLM_SLOT, .count.min = 2, .children = &cores, .child_count = 1};
    jslm_job job = {.api = JSLM_API, .requests = &slots, .request_count = 1};
    jslm_buffer bytes = {0};
    jslm_plan plan;
    jslm_binding *binding = NULL;
    check(jslm_plan_make(&job, &bytes, &plan, &error));
    check(jslm_bind_plain(cluster, &plan, &binding, &error));
    jslm_buffer_free(&bytes);
    return binding;
}

/* Prints the verdict. Returns a copy of the allocation, or NULL. */
static jslm_allocation *place(jslm_state *state, const jslm_binding *binding, jslm_workspace *workspace)
{
    jslm_result result;
    check(jslm_match(state, binding, workspace, NULL, &result, &error));
    puts(jslm_verdict_name(result.verdict));
    jslm_allocation *copy = result.allocation ? jslm_allocation_copy(result.allocation) : NULL;
    check(copy || !result.allocation ? JSLM_OK : JSLM_NO_MEMORY);
    return copy;
}

int main(void)
{
    jslm_cluster *cluster = build_cluster();
    jslm_binding *binding = bind_job(cluster);
    jslm_state *state = jslm_state_new(cluster);
    jslm_workspace *workspace = jslm_workspace_new(cluster);
    check(state && workspace ? JSLM_OK : JSLM_NO_MEMORY);

    /* The job fits once, and again only when that is released. */
    jslm_allocation *first = place(state, binding, workspace);
    jslm_allocation_free(place(state, binding, workspace));
    if (first)
        check(jslm_release(state, first, &error));
    jslm_allocation_free(first);
    jslm_allocation_free(place(state, binding, workspace));

    jslm_workspace_free(workspace);
    jslm_state_free(state);
    jslm_binding_free(binding);
    jslm_cluster_free(cluster);
    return EXIT_SUCCESS;
}
