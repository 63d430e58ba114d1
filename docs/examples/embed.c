/*
 * A tiny scheduler on libjslmatch. It builds a cluster and a plan, and places the job by rules of its own.
 *
 *   cc -Iruntime/include docs/examples/embed.c build/libjslmatch.a && ./a.out
 */
#include <jslmatch.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jslm_error error;

static void check(jslm_status status)
{
    if (status == JSLM_OK)
        return;
    fprintf(stderr, "embed: %s\n", status == JSLM_NO_MEMORY ? "out of memory" : error.message);
    exit(EXIT_FAILURE);
}

/* Adds a vertex inside `parent`, and lets the library choose its id and rank. */
static uint32_t add(jslm_builder *builder, uint32_t parent, const char *type)
{
    jslm_vertex vertex = {.api = JSLM_API, .type = type, .id = -1, .rank = -1};
    uint32_t number = 0;
    check(jslm_builder_add_vertex(builder, &vertex, &number, &error));
    if (parent != JSLM_NONE)
        check(jslm_builder_add_edge(builder, NULL, parent, number, &error));
    return number;
}

/* Two switches, and four nodes of eight cores. */
static jslm_cluster *build_cluster(void)
{
    jslm_builder *builder = jslm_builder_new();
    check(builder ? JSLM_OK : JSLM_NO_MEMORY);
    uint32_t root = add(builder, JSLM_NONE, "cluster");
    for (int i = 0; i < 2; i++)
        add(builder, root, "switch");
    for (int i = 0; i < 4; i++) {
        uint32_t node = add(builder, root, "node");
        for (int core = 0; core < 8; core++)
            add(builder, node, "core");
    }
    jslm_cluster *cluster = NULL;
    check(jslm_builder_finish(builder, &cluster, &error));
    jslm_builder_free(builder);
    return cluster;
}

/* Our match function stands in for the network's edges: even nodes hang on switch 0, odd ones on switch 1. */
static bool is_cabled(void *context, const jslm_cluster *cluster, uint32_t vertex, uint32_t target,
                      bool linked)
{
    (void)context;
    (void)linked;
    jslm_vertex_info node;
    jslm_vertex_info leaf;
    return jslm_cluster_vertex(cluster, vertex, &node) && jslm_cluster_vertex(cluster, target, &leaf) &&
           node.id % 2 == leaf.id;
}

/* Our scoring function spreads the load: the more free cores in a node or behind a switch, the better. */
static double emptiest_first(void *context, const jslm_candidate *candidate)
{
    const jslm_cluster *cluster = context;
    jslm_vertex_info info;
    if (!jslm_cluster_vertex(cluster, candidate->vertex, &info) || strcmp(info.type, "switch") != 0)
        return (double)jslm_free_amount(candidate, candidate->vertex, "core");
    double cores = 0;
    for (uint32_t i = 0; i < jslm_cluster_host_count(cluster); i++) {
        uint32_t host = jslm_cluster_host(cluster, i);
        if (is_cabled(NULL, cluster, host, candidate->vertex, false))
            cores += (double)jslm_free_amount(candidate, host, "core");
    }
    return cores;
}

/* Two nodes on one switch, with three cores each. `jsl build --to plan` makes such plans from programs. */
static jslm_binding *bind_job(const jslm_cluster *cluster)
{
    jslm_request cores = {.type = "core", .count.min = 3};
    jslm_request in_node[] = {
        {.kind = JSLM_SLOT, .count.min = 1, .children = &cores, .child_count = 1},
        {.kind = JSLM_EDGE, .count.min = 1, .subsystem = "network", .target = "leaf"},
    };
    jslm_request requests[] = {
        {.type = "switch", .count.min = 1, .label = "leaf"},
        {.type = "node", .count.min = 2, .children = in_node, .child_count = 2},
    };
    jslm_job job = {.api = JSLM_API, .requests = requests, .request_count = 2};
    jslm_buffer bytes = {0};
    jslm_plan plan;
    check(jslm_plan_encode(&job, &bytes, &error));
    check(jslm_plan_open(bytes.data, bytes.length, &plan, &error));

    jslm_subsystem network = {.name = "network", .match = is_cabled};
    jslm_bind_options options = {.api = JSLM_API, .subsystems = &network, .subsystem_count = 1};
    jslm_binding *binding = NULL;
    check(jslm_bind_with(cluster, &plan, &options, &binding, &error));
    jslm_buffer_free(&bytes);
    return binding;
}

/* Places the job once and prints its R; or prints why not, and returns false. */
static bool place(jslm_state *state, const jslm_binding *binding, jslm_workspace *workspace)
{
    jslm_result result;
    check(jslm_match(state, binding, workspace, NULL, &result, &error));
    if (!result.allocation) {
        jslm_reason reason;
        check(jslm_explain(state, binding, workspace, result.verdict, &reason, &error));
        printf("%s: %s\n", jslm_verdict_name(result.verdict), reason.text);
        return false;
    }
    jslm_buffer text = {0};
    check(jslm_write_rv1(result.allocation, workspace, NULL, &text));
    puts(text.data);
    jslm_buffer_free(&text);
    return true;
}

int main(void)
{
    jslm_cluster *cluster = build_cluster();
    jslm_binding *binding = bind_job(cluster);
    jslm_state *state = jslm_state_new(cluster);
    jslm_workspace *workspace = jslm_workspace_new(cluster);
    check(state && workspace ? JSLM_OK : JSLM_NO_MEMORY);

    jslm_policy policy = {
        .api = JSLM_API, .kind = JSLM_BY_SCORE, .score = emptiest_first, .context = cluster};
    check(jslm_workspace_set_policy(workspace, &policy, &error));
    while (place(state, binding, workspace))
        continue;

    jslm_workspace_free(workspace);
    jslm_state_free(state);
    jslm_binding_free(binding);
    jslm_cluster_free(cluster);
    return EXIT_SUCCESS;
}
