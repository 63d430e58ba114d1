/* The options that merge by key: the environment, attributes, configuration and files. */
#include "compiler/import/script/flux/job.h"

#include "compiler/base/limits.h"
#include "compiler/import/script/flux/toml.h"

/* ---- The environment ---- */

/* As `--env` would have it; NULL for other options. */
static const char *rule_of(Arena *arena, const ScriptOption *option)
{
    const char *mark = same_text(option->name, "--env")          ? ""
                       : same_text(option->name, "--env-remove") ? "-"
                       : same_text(option->name, "--env-file")   ? "^"
                                                                 : NULL;
    return mark ? arena_printf(arena, "%s%s", mark, option->value) : NULL;
}

/* Whether it neither matches names nor reads the environment, a file or the job. */
static bool is_plain_rule(const char *rule)
{
    if (rule[0] == '-')
        return same_text(rule, "-*") || (rule[1] && rule[1] != '/' && !strpbrk(rule, "*?[="));
    const char *value = strchr(rule, '=');
    return rule[0] != '^' && value && value > rule && !strchr(value, '$') && !strstr(value, "{{");
}

static void apply_plain_rule(FluxBatch *batch, const char *rule, Span span, Map *variables)
{
    if (same_text(rule, "-*")) {
        batch->job->clean_environment = span;
        *variables = (Map){0};
        return;
    }
    char *value = arena_strdup(batch->arena, rule + (rule[0] == '-'));
    const char *name = strsep(&value, "=");
    map_put(batch->arena, variables, name,
            arena_copy(batch->arena, &(Variable){name, value, span}, sizeof(Variable)));
}

/* Rules act on what the earlier ones left, so if one is not plain they all go to Flux together. */
static void pass_rules_on(FluxBatch *batch, const ScriptOption *last)
{
    Text words = {0};
    for (const ScriptOption *option = batch->options->items; option <= last; option++) {
        const char *rule = rule_of(batch->arena, option);
        if (rule)
            text_printf(&words, "%s%s", words.length ? " " : "", flux_option_word(batch->arena, option));
        if (rule && !is_plain_rule(rule))
            add_advice(
                report(batch->diagnostics, W_NOT_PORTABLE, option->span,
                       "only Flux can apply this rule, so the environment is set by `option flux`"),
                "for any system, use `env`, `unset` and `inherit-env false`, or `export` in the script");
    }
    PUSH(batch->arena, batch->job->options, (Option){"flux", text_finish(&words, batch->arena), last->span});
}

void flux_apply_environment(FluxBatch *batch)
{
    const ScriptOption *last = NULL;
    bool all_plain = true, all_inherited = true;
    Map variables = {0};
    EACH (option, *batch->options) {
        const char *rule = rule_of(batch->arena, option);
        if (!rule)
            continue;
        last = option;
        all_inherited &= rule[0] != '-' && rule[0] != '^';
        if (is_plain_rule(rule))
            apply_plain_rule(batch, rule, option->span, &variables);
        else if (all_inherited && !strchr(rule, '='))
            add_advice(report(batch->diagnostics, W_IGNORED_DIRECTIVE, option->span,
                              "this has no effect, as a job has all of its caller's environment"),
                       "to pass on only some variables, put `--env=-*` first");
        else
            all_plain = false;
    }
    if (all_plain) {
        EACH (entry, variables.entries)
            PUSH(batch->arena, batch->job->environment, *(const Variable *)entry->value);
    } else {
        batch->job->clean_environment = (Span){0};
        pass_rules_on(batch, last);
    }
}

/* ---- Attributes and configuration ---- */

/* JSON, or else the text as it is. */
static json_t *value_of(Arena *arena, const char *text)
{
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    return json_owned_by(arena, value ? value : json_string(text));
}

static void set_path(FluxBatch *batch, const ScriptOption *option, json_t *table, const char *path,
                     json_t *value)
{
    char *rest = arena_strdup(batch->arena, path);
    const char *key = strsep(&rest, ".");
    for (int depth = 1; rest; depth++, key = strsep(&rest, ".")) {
        json_t *inner = json_object_get(table, key);
        if (depth == MAX_NESTING / 2 || (inner && !json_is_object(inner))) {
            flux_bad_value(batch, option,
                           inner ? "a key that is not beneath an earlier value"
                                 : "a key that nests at most 128 deep");
            return;
        }
        table = json_section(table, key);
    }
    json_object_set(table, key, value);
}

/* Whether one key is the other, or lies beneath it. */
static bool overlap(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return (!*a && (!*b || *b == '.')) || (!*b && *a == '.');
}

/* An `attr` may not say what a setting or the batch itself writes; an option replaces it. */
static bool is_written_otherwise(const char *key)
{
    static const char *const written[] = {"duration",
                                          "preemptible-after",
                                          "job.name",
                                          "cwd",
                                          "queue",
                                          "bank",
                                          "project",
                                          "reservation",
                                          "environment",
                                          "constraints",
                                          "dependencies",
                                          "files",
                                          "jsl",
                                          "shell.options.signal",
                                          "shell.options.per-resource",
                                          "shell.options.mpi",
                                          "shell.options.exit-timeout",
                                          "shell.options.input.stdin.type",
                                          "shell.options.input.stdin.path",
                                          "shell.options.output.stdout.type",
                                          "shell.options.output.stdout.path",
                                          "shell.options.output.stderr.type",
                                          "shell.options.output.stderr.path"};
    if (!starts_with(key, "system."))
        return !starts_with(key, "user.");
    for (size_t i = 0; i < LENGTH_OF(written); i++)
        if (overlap(key + strlen("system."), written[i]))
            return true;
    return false;
}

static bool apply_as_setting(Job *job, const char *key, const json_t *value, Span span)
{
    TextSetting *text = same_text(key, "system.job.name")  ? &job->name
                        : same_text(key, "system.cwd")     ? &job->cwd
                        : same_text(key, "system.queue")   ? &job->queue
                        : same_text(key, "system.bank")    ? &job->bank
                        : same_text(key, "system.project") ? &job->project
                                                           : NULL;
    TimeSetting *time = same_text(key, "system.duration")            ? &job->duration
                        : same_text(key, "system.preemptible-after") ? &job->preemptible_after
                                                                     : NULL;
    if (text && json_string_length(value))
        *text = (TextSetting){json_string_value(value), span};
    else if (time && json_is_number(value) && json_number_value(value) >= 0)
        *time = (TimeSetting){json_number_value(value), span};
    else
        return false;
    return true;
}

/* From `attributes` down. */
static const char *full_key(Arena *arena, const ScriptOption *option, const char *key)
{
    if (same_text(option->name, "--setopt"))
        return arena_printf(arena, "system.shell.options.%s", key);
    if (key[0] == '.' || starts_with(key, "attributes."))
        return strchr(key, '.') + 1;
    return starts_with(key, "user.") || starts_with(key, "system.") ? key
                                                                    : arena_printf(arena, "system.%s", key);
}

void flux_apply_attribute(FluxBatch *batch, const ScriptOption *option)
{
    char *text = arena_strdup(batch->arena, option->value);
    const char *key = full_key(batch->arena, option, strsep(&text, "="));
    json_t *value = value_of(batch->arena, text ? text : "1");
    if (option->value[0] == '^')
        flux_pass_on(batch, option, "put the file's text in `attr KEY = json('...')`");
    else if (!is_written_otherwise(key))
        set_path(batch, option, batch->attributes, key, value);
    else if (!apply_as_setting(batch->job, key, value, option->span))
        flux_pass_on(batch, option, NULL);
}

static void merge_config_text(FluxBatch *batch, const ScriptOption *option)
{
    const char *fault = option->value;
    json_t *table = value_of(batch->arena, option->value);
    if (!json_is_object(table))
        table = toml_parse(batch->arena, option->value, &fault);
    if (table) {
        json_object_update_recursive(batch->config, table);
        return;
    }
    add_advice(report(batch->diagnostics, E_DIRECTIVE, option->span,
                      "`--conf` cannot be read as JSON, or as TOML at `%.*s`", (int)strcspn(fault, "\n"),
                      fault),
               "correct that line; TOML's dates are not read");
}

void flux_apply_config(FluxBatch *batch, const ScriptOption *option)
{
    char *value = arena_strdup(batch->arena, option->value);
    const char *key = strsep(&value, "=");
    if (strchr(option->value, '\n'))
        merge_config_text(batch, option);
    else if (value)
        set_path(batch, option, batch->config, key, value_of(batch->arena, value));
    else
        flux_pass_on(batch, option, "write each key of that configuration as `config KEY = VALUE`");
}

/* ---- Files ---- */

static char *with_newlines(Arena *arena, const char *text)
{
    Text out = {0};
    for (; *text; text++) {
        bool is_newline = starts_with(text, "\\n");
        text_add_bytes(&out, is_newline ? "\n" : text, 1);
        text += is_newline;
    }
    return text_finish(&out, arena);
}

/* `NAME=TEXT` if the text has a newline; else it names a file, which is read when the job is submitted. */
void flux_apply_file(FluxBatch *batch, const ScriptOption *option)
{
    char *data = with_newlines(batch->arena, option->value);
    const char *name = strsep(&data, "=");
    if (!data || !strchr(data, '\n') || !*name || name[0] == '.' || strpbrk(name, ":/\n") ||
        same_text(name, "script")) {
        flux_pass_on(batch, option, "write `file \"NAME\" from \"PATH\"`, and find it in `$JSL_FILES`");
        return;
    }
    EmbeddedFile file = {name, data, strlen(data), false, option->span};
    EACH (earlier, batch->job->files)
        if (same_text(earlier->name, name)) {
            *earlier = file;
            return;
        }
    PUSH(batch->arena, batch->job->files, file);
}
