#include "compiler/import/print/modules.h"

#include "compiler/base/quantity.h"

/* Built-in modules are formatted, so a declaration starts its line. */
const char *module_declaration(Arena *arena, const BuiltinModule *module, const char *keyword,
                               const char *name)
{
    const char *start = arena_printf(arena, "\n%s %s", keyword, name);
    const char *text = arena_printf(arena, "\n%.*s\n", (int)module->length, module->text);
    for (const char *at = text; (at = strstr(at, start));) {
        at += strlen(start);
        if (*at == ' ' || *at == '\n')
            return arena_strndup(arena, at, strcspn(at, "#\n"));
    }
    return NULL;
}

void text_add_type(Text *text, const char *name, const char *unit, const char *subsystem)
{
    static const char *const dimensions[] = {[DIMENSION_NONE] = "",
                                             [DIMENSION_BYTES] = "bytes",
                                             [DIMENSION_POWER] = "watts",
                                             [DIMENSION_RATE] = "bps"};
    const Unit *known = unit ? unit_however_cased(unit) : NULL;
    text_printf(text, "type %s", name);
    if (unit)
        text_printf(text, " { pool %s%s%s }", dimensions[known ? known->dimension : DIMENSION_NONE],
                    subsystem ? "; subsystem " : "", subsystem ? subsystem : "");
    text_add(text, "\n");
}
