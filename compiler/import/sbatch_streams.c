/* `--output`, `--error` and `--input`, whose `%` patterns become jsl's. */
#include <strings.h>

#include "compiler/import/sbatch_parts.h"

/* No directive holds a newline, so that can stand for the index until the path is quoted. */
#define INDEX_MARK "\n"

/* What the letter after a `%` stands for, or NULL. */
static const char *meaning_of(const Script *script, char letter)
{
    if (letter && strchr("jJA", letter))
        return "{{id}}";
    return letter == 'x'                    ? "{{name}}"
           : letter == '%'                  ? "%"
           : letter == 'a' && script->sweep ? INDEX_MARK
                                            : NULL;
}

/* NULL if jsl has no word for one of the patterns. A backslash turns them all off, and is left to Slurm. */
static const char *replace_patterns(const Script *script, const char *path)
{
    Text text = {0};
    const char *meaning = "";
    for (const char *at = path; *at && meaning; at++) {
        if (*at == '\\')
            meaning = NULL;
        else if (*at != '%')
            text_add_char(&text, *at);
        else if ((meaning = meaning_of(script, *++at)))
            text_add(&text, meaning);
        else
            break;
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

/* Slurm opens the file before the script goes to its `cwd`. */
static void pass_on(const Sbatch *sbatch, SbatchOption *option, const char *advice)
{
    const SbatchOption *folder = sbatch_find(sbatch, "--chdir");
    if (folder && *folder->value && *option->value != '/')
        option->value = arena_printf(sbatch->script->arena, "%s/%s", folder->value, option->value);
    option->advice = advice;
}

void sbatch_say_stream(const Sbatch *sbatch, SbatchOption *option, const char *word)
{
    Script *script = sbatch->script;
    const SbatchOption *mode = sbatch_find(sbatch, "--open-mode");
    const char *path =
        strcasecmp(option->value, "none") == 0 ? "/dev/null" : replace_patterns(script, option->value);
    if (mode && strspn(mode->value, "aA") && !same_text(word, "stdin")) {
        pass_on(sbatch, option,
                arena_printf(script->arena,
                             "`%s` would start the file afresh; to append on every system, use "
                             "`exec >>FILE` in the script",
                             word));
    } else if (!path) {
        pass_on(sbatch, option,
                arena_printf(script->arena,
                             "write `%s \"PATH\"`, which knows `{{id}}`, `{{name}}` and `\\(value)`", word));
    } else {
        script_say(script, option->line, "%s %s", word,
                   strstr(path, INDEX_MARK) ? quote_with_index(script, path) : script_quote(script, path));
        option->is_done = true;
    }
}
