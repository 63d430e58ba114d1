#include "compiler/eval/values/defines.h"

const char *defines_take(Defines *defines, const char *name)
{
    map_put(defines->arena, &defines->declared, arena_strdup(defines->arena, name), defines);
    return map_get(&defines->values, name);
}

void defines_check(const Defines *defines, Span place, Diagnostics *diagnostics)
{
    EACH (define, defines->values.entries) {
        if (map_get(&defines->declared, define->key))
            continue;
        Diagnostic *unknown = report(diagnostics, E_DEFINE, place, "`-D %s` names no `param`", define->key);
        Nearest nearest = {.word = define->key};
        Text known = {0};
        EACH (param, defines->declared.entries) {
            nearest_offer(&nearest, param->key);
            text_printf(&known, "%s`%s`", known.length ? ", " : "", param->key);
        }
        if (known.length)
            add_note(unknown, "the params are %s", known.data);
        text_free(&known);
        if (nearest.best)
            add_advice(unknown, "did you mean `-D %s=...`?", nearest.best);
        else
            add_advice(unknown, "declare it with `param %s = DEFAULT`; a `let` cannot be set", define->key);
    }
}
