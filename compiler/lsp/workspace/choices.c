/* The user's options: a target, values for `param`s, and the cluster that jobs must fit. */
#include "compiler/lsp/workspace/state.h"
#include "compiler/target/catalog/catalog.h"

void choices_free(Choices *choices)
{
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
    bool is_file = stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
    if (server->options.uses_system && (strpbrk(wanted, "/.") || is_file))
        choices->cluster_path = path;
    else
        choices->cluster_name = wanted;
}

void choose(Server *server, json_t *options)
{
    Choices *choices = &server->choices;
    forget_cluster(server);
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
