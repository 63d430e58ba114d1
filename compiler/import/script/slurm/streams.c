/* `--output`, `--error` and `--input`, whose `%` patterns become jsl's. */
#include <strings.h>

#include "compiler/import/script/slurm/parts.h"

/* No directive holds a newline, so that can stand for the index until the path is quoted. */
#define INDEX_MARK "\n"

/* What the pattern after a `%` stands for, or NULL. Moves to its last letter. */
static const char *meaning_of(const Script *script, const char **at)
{
    if (script->sweep && starts_with(*at, "A_%a")) {
        *at += strlen("_%a");
        return "{{id}}";
    }
    /* In an array, `%j` and `%A` are each another number than that. */
    if (**at == 'j' || **at == 'A')
        return script->sweep ? NULL : "{{id}}";
    if (**at == 'a')
        return script->sweep ? INDEX_MARK : NULL;
    return **at == 'x' ? "{{name}}" : **at == '%' ? "%" : NULL;
}

/* NULL if jsl has no word for one of the patterns. A backslash turns them all off, and is left to Slurm. */
static const char *replace_patterns(const Script *script, const char *path)
{
    Text text = {0};
    const char *meaning = "";
    if (strcasecmp(path, "none") == 0)
        return "/dev/null";
    for (const char *at = path; meaning && *at; at++) {
        if (*at == '\\')
            meaning = NULL;
        else if (*at != '%')
            text_add_char(&text, *at);
        else if (at++, (meaning = meaning_of(script, &at)))
            text_add(&text, meaning);
    }
    const char *replaced = text_finish(&text, script->arena);
    return meaning ? replaced : NULL;
}

/* Only double quotes insert a value, so there what would draw a warning is escaped. */
static const char *quote_with_index(const Script *script, const char *path)
{
    Text text = {0};
    for (const char *at = path; *at; at++) {
        if (*at == *INDEX_MARK)
            text_add(&text, "\\(index)");
        else if (strchr("$%\"", *at) || (*at == '~' && at == path) || (unsigned char)*at < ' ')
            text_printf(&text, "\\u{%x}", (unsigned)*at);
        else
            text_add_char(&text, *at);
    }
    return arena_printf(script->arena, "\"%s\"", text_finish(&text, script->arena));
}

static ScriptOption *stream_option(const Sbatch *sbatch, const char *name)
{
    ScriptOption *option = script_option(&sbatch->options, name);
    return option && *option->value ? option : NULL;
}

static bool can_be_said(const Script *script, const ScriptOption *option)
{
    return !option || replace_patterns(script, option->value);
}

static bool has_index(const char *path)
{
    for (const char *at = path; (at = strchr(at, '%')); at++)
        if (at[1 + strspn(at + 1, "0123456789")] == 'a')
            return true;
    return false;
}

/* `obstacle` is the advice for a stream that has to be passed on, whatever its own path; or NULL. */
static void say_stream(Script *script, ScriptOption *option, const char *word, const char *obstacle)
{
    if (!option)
        return;
    const char *path = replace_patterns(script, option->value);
    if (path && !obstacle) {
        script_say(script, option->line, "%s %s", word,
                   strstr(path, INDEX_MARK) ? quote_with_index(script, path)
                                            : spell_string(script->arena, path));
        option->is_done = true;
        return;
    }
    option->advice =
        path ? obstacle
             : arena_printf(script->arena,
                            "write `%s \"PATH\"`, which knows `{{id}}`, `{{name}}` and `\\(value)`", word);
    if (script->sweep && has_index(option->value))
        option->advice = arena_printf(
            script->arena, "%s; Slurm's `%%a` is the index only while all are below the site's MaxArraySize",
            option->advice);
}

void sbatch_say_streams(const Sbatch *sbatch)
{
    Script *script = sbatch->script;
    const ScriptOption *mode = script_option(&sbatch->options, "--open-mode");
    ScriptOption *output = stream_option(sbatch, "--output"), *error = stream_option(sbatch, "--error");
    const char *obstacle = NULL;
    if (mode && strspn(mode->value, "aA"))
        obstacle = "`stdout` and `stderr` start a file afresh on other systems; to append on all, use `exec "
                   ">>FILE` in the script";
    /* Slurm opens the two files of an array together, and `stdout` alone would take the errors. */
    else if (!can_be_said(script, error) || (script->sweep && !can_be_said(script, output)))
        obstacle = "write both `stdout \"PATH\"` and `stderr \"PATH\"`";
    say_stream(script, stream_option(sbatch, "--input"), "stdin", NULL);
    say_stream(script, output, "stdout", obstacle);
    say_stream(script, error, "stderr", obstacle);
}
