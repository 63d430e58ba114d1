/* Finds the blanks of a template: many scripts are filled in by another program before they are submitted. */
#include "compiler/import/script/parts.h"

enum { LONGEST_PLACEHOLDER = 200 };

/* Of the placeholder that starts here, or 0. */
static size_t placeholder_length(const char *text)
{
    static const struct {
        const char *open, *close;
        bool holds_name; /* and nothing else */
    } forms[] = {
        {"{{", "}}", false}, {"{%", "%}", false}, {"${", "}", false}, {"$(", ")", false},
        {"<%", "%>", false}, {"<<", ">>", false}, {"%(", ")s", true}, {"%(", ")d", true},
        {"{", "}", false},   {"<", ">", false},   {"@", "@", true},   {"$", "", true},
    };
    for (size_t i = 0; i < LENGTH_OF(forms); i++) {
        if (!starts_with(text, forms[i].open))
            continue;
        const char *inside = text + strlen(forms[i].open), *close = forms[i].close;
        size_t reach = strnlen(inside, LONGEST_PLACEHOLDER), name = script_name_length(inside);
        const char *end = !forms[i].holds_name ? memmem(inside, reach, close, strlen(close))
                          : name && starts_with(inside + name, close) ? inside + name
                                                                      : NULL;
        if (end)
            return (size_t)(end - text) + strlen(close);
    }
    return 0;
}

const char *script_placeholder(const Script *script, const char *text)
{
    for (const char *at = text; (at = strpbrk(at, "{$<%@")); at++) {
        size_t length = placeholder_length(at);
        if (length)
            return arena_strndup(script->arena, at, length);
    }
    return NULL;
}

/* `__n__` and `%n%` are also ordinary names and patterns, so they count only in text that is wrong anyway. */
static bool is_fenced(const char *text)
{
    size_t length = strlen(text);
    return length > 2 && strchr("_%", *text) && text[length - 1] == *text;
}

bool script_reject_placeholder(const Script *script, const char *text, Span span)
{
    const char *placeholder = is_fenced(text) ? text : script_placeholder(script, text);
    if (placeholder)
        add_advice(report(script->diagnostics, E_PLACEHOLDER, span,
                          "`%s` is a placeholder that nothing has filled in", placeholder),
                   "put a value in its place and import that; a `param` then lets `-D NAME=VALUE` change it");
    return placeholder != NULL;
}
