/*
 * Places a jobspec on a cluster, beside the jobs that run there already, and prints its R or why not.
 * usage: place CLUSTER JOBSPEC [R]...
 */
#include <jslformats.h>
#include <stdio.h>
#include <stdlib.h>

static jslm_error error;
static jslm_buffer text;

static void check(const char *path, jslm_status status)
{
    if (status == JSLM_OK)
        return;
    fprintf(stderr, "%s:%u:%u: %s\n", path, error.position.line, error.position.column,
            status == JSLM_NO_MEMORY ? "out of memory" : error.message);
    exit(1);
}

static void load(const char *path)
{
    FILE *file = fopen(path, "rb");
    char block[4096];
    text.length = 0;
    while (file && !feof(file) && !ferror(file))
        check(path, jslm_buffer_append(&text, block, fread(block, 1, sizeof block, file)));
    if (!file || ferror(file)) {
        perror(path);
        exit(2);
    }
    fclose(file);
}

static void claim(const jslm_cluster *cluster, jslm_state *state, const char *path)
{
    jslm_allocation *running;
    load(path);
    check(path, jslf_read_allocation(cluster, text.data, text.length, NULL, &running, NULL, &error));
    check(path, jslm_claim(state, running, &error));
    jslm_allocation_free(running);
}

static jslm_binding *bind_jobspec(const jslm_cluster *cluster, const char *path)
{
    jslf_reader *reader = jslf_reader_new(); /* a scheduler keeps one for all its jobs */
    jslm_buffer bytes = {0};
    jslm_plan plan;
    jslm_binding *binding;
    load(path);
    check(path,
          reader ? jslf_plan_jobspec(reader, text.data, text.length, &bytes, &plan, &error) : JSLM_NO_MEMORY);
    check(path, jslm_bind(cluster, &plan, &binding, &error));
    jslm_buffer_free(&bytes);
    jslf_reader_free(reader);
    return binding;
}

int main(int count, char **paths)
{
    if (count < 3) {
        fputs("usage: place CLUSTER JOBSPEC [R]...\n", stderr);
        return 2;
    }
    jslm_cluster *cluster;
    load(paths[1]);
    check(paths[1], jslf_read_cluster(text.data, text.length, &cluster, &error));
    jslm_state *state = jslm_state_new(cluster);
    jslm_workspace *workspace = jslm_workspace_new(cluster);
    check(paths[1], state && workspace ? JSLM_OK : JSLM_NO_MEMORY);
    for (int i = 3; i < count; i++)
        claim(cluster, state, paths[i]);

    jslm_binding *binding = bind_jobspec(cluster, paths[2]);
    jslm_result result;
    jslm_reason reason;
    check(paths[2], jslm_match(state, binding, workspace, NULL, &result, &error));
    text.length = 0;
    check(paths[2], result.allocation
                        ? jslm_write_rv1(result.allocation, workspace, NULL, &text)
                        : jslm_explain(state, binding, workspace, result.verdict, &reason, &error));
    puts(result.allocation ? text.data : reason.text);

    jslm_binding_free(binding);
    jslm_workspace_free(workspace);
    jslm_state_free(state);
    jslm_cluster_free(cluster);
    jslm_buffer_free(&text);
    return 0;
}
