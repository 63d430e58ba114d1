/* Warns of what a script's commands need its scheduler for: programs and variables. Each is named once. */
#include <ctype.h>

#include "compiler/import/script/dialect.h"

size_t script_name_length(const char *text)
{
    return strspn(text, ALPHANUMERIC "_");
}

/* Where a shell's comment starts in the line, or its end. */
static const char *end_of_code(const char *text)
{
    char quote = '\0';
    const char *at = text;
    for (; *at && (quote || *at != '#' || (at > text && !isblank((unsigned char)at[-1]))); at++) {
        if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
    }
    return at;
}

const char *advice_on(const Advice *table, const char *name)
{
    while (table->name && !same_text(table->name, name))
        table++;
    return table->advice;
}

static const char *advice_for(const Script *script, const char *use)
{
    const char *advice = advice_on(script->dialect->body.advice, use);
    return advice ? advice : script->dialect->body.other_advice(script->arena, use);
}

void script_warn_of_body(const Script *script)
{
    Map seen = {0};
    EACH (line, script->lines) {
        const char *end = line->is_taken ? line->text : end_of_code(line->text);
        for (const char *at = line->text; at < end; at += script_name_length(at) + 1) {
            size_t length = script->dialect->body.use_length(script, line->text, at);
            const char *use = length ? arena_strndup(script->arena, at, length) : NULL;
            const char *advice = use && !map_get(&seen, use) ? advice_for(script, use) : NULL;
            if (!advice)
                continue;
            map_put(script->arena, &seen, use, line);
            add_advice(report(script->diagnostics, W_NOT_PORTABLE, script_span(line, at, length),
                              "only %s %s `%s`", script->dialect->system,
                              isupper((unsigned char)*use) ? "sets" : "has", use),
                       "%s", advice);
        }
    }
}

bool script_body_mentions(const Script *script, const char *word)
{
    EACH (line, script->lines)
        if (!line->is_taken && strstr(line->text, word))
            return true;
    return false;
}
