/* The declarations that printed jobs need. */
#include "compiler/eval/settings/setting.h"
#include "compiler/import/print/modules.h"
#include "compiler/import/print/names.h"
#include "compiler/import/print/parts.h"

typedef struct {
    Arena *arena;
    Map types;      /* each name to the unit that it is asked in, or to "" */
    Map subsystems; /* a set */
} Needs;

/* A type would hide the setting of its name. */
const char *declared_as(Arena *arena, const char *name)
{
    const char *plain = same_text(name, "slot") ? name : block_name(arena, name);
    return setting_named(plain) ? arena_printf(arena, "_%s", plain) : plain;
}

static void gather(Needs *needs, const Jobs *jobs)
{
    Arena *arena = needs->arena;
    EACH (job, *jobs) {
        EACH_RESOURCE (resource, &(*job)->resources) {
            if (resource->edge)
                map_put(arena, &needs->subsystems, block_name(arena, resource->edge), "");
            const char *name = resource->type && resource->type->role == ROLE_OTHER
                                   ? declared_as(arena, resource->type->name)
                                   : NULL;
            if (name && (resource->unit || !map_get(&needs->types, name)))
                map_put(arena, &needs->types, name, resource->unit ? resource->unit : "");
        }
        gather(needs, &(*job)->jobs);
    }
}

/* Crosses off the names that the module declares, and returns whether there were any. */
static bool take_declared(Arena *arena, const BuiltinModule *module, const char *keyword, Map *names)
{
    bool any = false;
    EACH (entry, names->entries) {
        if (entry->value && module_declaration(arena, module, keyword, entry->key)) {
            entry->value = NULL;
            any = true;
        }
    }
    return any;
}

void print_declarations(Printer *printer, const Jobs *jobs, bool use_modules)
{
    Needs needs = {.arena = printer->arena};
    gather(&needs, jobs);
    for (const BuiltinModule *module = builtin_modules; use_modules && module->name; module++) {
        bool has_type = take_declared(printer->arena, module, "type", &needs.types);
        if (take_declared(printer->arena, module, "subsystem", &needs.subsystems) || has_type)
            text_printf(&printer->text, "use %s\n", module->name);
    }
    text_add(&printer->text, "\n");
    EACH (subsystem, needs.subsystems.entries)
        if (subsystem->value)
            text_printf(&printer->text, "subsystem %s\n", subsystem->key);
    EACH (type, needs.types.entries) {
        const char *unit = type->value;
        if (unit)
            text_add_type(&printer->text, type->key, *unit ? unit : NULL, NULL);
    }
}
