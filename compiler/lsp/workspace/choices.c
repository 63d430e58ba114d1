/* The user's options: a target, values for `param`s, and the cluster that jobs must fit. */
#include <errno.h>

#include "compiler/lower/cluster.h"
#include "compiler/lsp/workspace/state.h"
#include "compiler/target/catalog/catalog.h"
#include "runtime/formats/cluster.h"

void choices_free(Choices *choices)
{
    jslm_cluster_free(choices->cluster);
    arena_free(&choices->arena);
    *choices = (Choices){.target = target_at(0)};
}

/* NULL if it is absent or empty. */
static const char *text_option(Server *server, json_t *options, const char *key)
{
    const json_t *value = json_object_get(options, key);
    if (value && !json_is_string(value) && !json_is_null(value))
        tell_user(server, "the option `%s` must be a string, not %s", key, json_kind_phrase(value));
    return json_string_length(value) ? arena_strdup(&server->choices.arena, json_string_value(value)) : NULL;
}

/* As for `--cluster`, a name is a file's if there is such a file. */
static void choose_cluster(Server *server, const char *wanted)
{
    Choices *choices = &server->choices;
    const char *folder = json_object_iter_key(json_object_iter(server->folders));
    const char *path =
        *wanted == '/' || !folder ? wanted : arena_printf(&choices->arena, "%s/%s", folder, wanted);
    struct stat status;
    if (server->options.uses_system && (strpbrk(wanted, "/.") || stat(path, &status) == 0))
        choices->cluster_path = path;
    else
        choices->cluster_name = wanted;
}

void choose(Server *server, json_t *options)
{
    Choices *choices = &server->choices;
    choices_free(choices);
    const char *target = text_option(server, options, "target"),
               *cluster = text_option(server, options, "cluster"), *name;
    if (target && !target_named(target))
        tell_user(server, "unknown target `%s`", target);
    else if (target)
        choices->target = target_named(target);
    if (cluster)
        choose_cluster(server, cluster);
    json_t *value, *defines = json_object_get(options, "defines");
    json_object_foreach(defines, name, value)
    {
        Text text = {0};
        if (json_is_string(value))
            text_add(&text, json_string_value(value));
        else
            text_add_json(&text, value, JSON_ONE_LINE);
        map_put(&choices->arena, &choices->defines, arena_strdup(&choices->arena, name),
                text_finish(&text, &choices->arena));
    }
    forget_readers_of(server, NULL);
}

json_t *handle_configuration_changed(Request *request)
{
    json_t *options = request_param(request, "settings.jsl");
    if (json_is_object(options))
        choose(request->server, options);
    return NULL;
}

/* ---- The cluster ---- */

static jslm_cluster *compile_cluster(Server *server, const char *path)
{
    Analysis *analysis = analysis_of_file(server, path, EFFORT_FULL);
    const Cluster *own = analysis ? cluster_pick(analysis->program, NULL, &analysis->diagnostics) : NULL;
    jslm_cluster *cluster = own ? cluster_expand(own, &analysis->diagnostics) : NULL;
    if (!cluster)
        tell_user(server, "%s gives no cluster; `jsl check` says why", path);
    analysis_free(analysis);
    return cluster;
}

static jslm_cluster *read_cluster(Server *server, const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        tell_user(server, "cannot read the cluster %s: %s", path, strerror(errno));
        return NULL;
    }
    char start[4096];
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    ClusterError error = {0};
    bool is_foreign = cluster_starts_foreign(start) && fseek(file, 0, SEEK_SET) == 0;
    jslm_cluster *cluster = is_foreign ? cluster_read_file(file, &error) : compile_cluster(server, path);
    fclose(file);
    if (is_foreign && !cluster)
        tell_user(server, "%s:%u:%u: %s", path, error.position.line, error.position.column, error.message);
    return cluster;
}

void refresh_cluster(Server *server)
{
    Choices *choices = &server->choices;
    struct stat status;
    if (!choices->cluster_path)
        return;
    bool is_file = stat(choices->cluster_path, &status) == 0 && S_ISREG(status.st_mode);
    struct timespec saved = is_file ? status.st_mtim : (struct timespec){.tv_sec = -1};
    if (saved.tv_sec == choices->cluster_saved.tv_sec && saved.tv_nsec == choices->cluster_saved.tv_nsec)
        return;
    choices->cluster_saved = saved;
    jslm_cluster_free(choices->cluster);
    choices->cluster = is_file ? read_cluster(server, choices->cluster_path) : NULL;
    if (!is_file)
        tell_user(server, "the cluster %s is not a file", choices->cluster_path);
    forget_readers_of(server, NULL);
}

bool has_cluster_work(const Server *server, const Program *program)
{
    bool has_requests = program->jobs.count || program->reservations.count;
    return program->clusters.count || (has_requests && server->choices.cluster);
}

void check_on_cluster(const Server *server, const Program *program, Diagnostics *diagnostics)
{
    const char *name = server->choices.cluster_name;
    const Cluster *own = name ? cluster_pick(program, name, diagnostics) : NULL;
    EACH (declared, program->clusters) {
        jslm_cluster *cluster = cluster_expand(*declared, diagnostics);
        if (cluster && *declared == own)
            check_program_fits(program, cluster, diagnostics);
        jslm_cluster_free(cluster);
    }
    if (server->choices.cluster)
        check_program_fits(program, server->choices.cluster, diagnostics);
}
