/* The declarations of an imported cluster. A module is used if it says of its types what the cluster does. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "compiler/base/quantity.h"
#include "compiler/eval/stdlib.h"
#include "compiler/import/cluster_parts.h"

/* What the vertices of a type are like. */
typedef struct {
    const char *subsystem, *unit;
    bool is_met, is_pool, is_declared;
} Usage;

const char *block_name(Arena *arena, const char *text)
{
    static const char reserved[] =
        " as exclusive shared where by and or not true false run let param template if job "
        "batch use via after slot hosts ranks ids name properties down attr on ";
    bool needs_mark = isdigit((unsigned char)*text) || strstr(reserved, arena_printf(arena, " %s ", text));
    char *name = arena_printf(arena, "%s%s", needs_mark ? "_" : "", text);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !(*at == '-' && at > name && isalpha((unsigned char)at[1])))
            *at = '_';
    return name;
}

const char *block_unit(const char *unit)
{
    for (size_t i = 0; unit_at(i); i++)
        if (strcasecmp(unit_at(i)->name, unit) == 0 && unit_at(i)->dimension != DIMENSION_TIME)
            return unit_at(i)->name;
    return unit_named(unit) && unit_named(unit)->dimension != DIMENSION_TIME ? unit_named(unit)->name : "";
}

/* The rest of the line on which the module declares the name, or NULL. Built-in modules are formatted. */
static const char *declaration(Arena *arena, const BuiltinModule *module, const char *keyword,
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

static const char *subsystem_in(Arena *arena, const char *line)
{
    const char *at = strstr(line, "subsystem ");
    at = at ? at + strlen("subsystem ") : NULL;
    return at ? arena_strndup(arena, at, strcspn(at, " ;}")) : NULL;
}

static bool is_wanted(Importer *importer, const BuiltinModule *module, const Usage *usages,
                      const Map *subsystems)
{
    Arena *arena = importer->arena;
    bool is_needed = false;
    EACH (entry, subsystems->entries)
        is_needed |= declaration(arena, module, "subsystem", entry->key) != NULL;
    for (uint32_t type = 0; type < importer->outline.types.count; type++) {
        const char *line = declaration(arena, module, "type", importer->types[type].name);
        if (!line)
            continue;
        const char *subsystem = subsystem_in(arena, line);
        if (usages[type].is_pool != (strstr(line, "pool") != NULL) ||
            (usages[type].is_pool && !same_text(subsystem, usages[type].subsystem)))
            return false;
        is_needed |= !subsystem;
    }
    return is_needed;
}

static void take_module(Importer *importer, const BuiltinModule *module, Usage *usages, const Map *subsystems)
{
    Arena *arena = importer->arena;
    for (uint32_t type = 0; type < importer->outline.types.count; type++) {
        const char *line = declaration(arena, module, "type", importer->types[type].name);
        if (!line)
            continue;
        usages[type].is_declared = true;
        importer->types[type].is_pool = strstr(line, "pool") != NULL;
        importer->types[type].subsystem = subsystem_in(arena, line);
    }
    EACH (entry, subsystems->entries) {
        const char *line = declaration(arena, module, "subsystem", entry->key);
        *(bool *)entry->value |= line != NULL;
        if (line && strstr(line, "flow"))
            map_put(arena, &importer->flows, entry->key, line);
    }
}

static void write_type(Importer *importer, const BlockType *type, const Usage *usage)
{
    static const char *const dimensions[] = {[DIMENSION_NONE] = "",
                                             [DIMENSION_BYTES] = "bytes",
                                             [DIMENSION_POWER] = "watts",
                                             [DIMENSION_RATE] = "bps"};
    const Unit *unit = unit_named(block_unit(usage->unit));
    text_printf(&importer->text, "type %s", type->name);
    if (type->is_pool)
        text_printf(&importer->text, " { pool %s%s%s }", dimensions[unit ? unit->dimension : DIMENSION_NONE],
                    type->subsystem ? "; subsystem " : "", type->subsystem ? type->subsystem : "");
    text_add(&importer->text, "\n");
}

/* Notes each subsystem, with a flag for whether a module declares it. */
static Usage *survey(Importer *importer, Map *subsystems)
{
    Arena *arena = importer->arena;
    const Outline *outline = &importer->outline;
    Usage *usages = arena_alloc(arena, outline->types.count * sizeof *usages);
    for (uint32_t i = 1; i < outline_count(outline); i++) {
        const OutlineItem *item = outline_item(outline, i);
        if (usages[item->type].is_met)
            continue;
        jslm_vertex_info info = outline_vertex(outline, item->vertex);
        bool is_flow = info.pool && item->foreign && item->parent != OUTLINE_TOP;
        const char *subsystem = is_flow ? block_name(arena, info.subsystem) : NULL;
        usages[item->type] = (Usage){subsystem, info.unit, true, info.pool, false};
        importer->types[item->type] = (BlockType){block_name(arena, info.type), subsystem, info.pool};
        if (subsystem) {
            map_put(arena, &importer->flows, subsystem, subsystem);
            map_put(arena, subsystems, subsystem, NEW(arena, bool));
        }
    }
    const OutlineEdge *edges = RECORDS(outline->edges, OutlineEdge);
    for (uint32_t i = 0; i < RECORD_COUNT(outline->edges, OutlineEdge); i++)
        if (i == 0 || edges[i].subsystem != edges[i - 1].subsystem)
            map_put(arena, subsystems, block_name(arena, edges[i].subsystem), NEW(arena, bool));
    return usages;
}

void declare_types(Importer *importer)
{
    uint32_t count = importer->outline.types.count;
    importer->types = arena_alloc(importer->arena, count * sizeof(BlockType));
    importer->types[outline_item(&importer->outline, OUTLINE_TOP)->type].name = "slot";
    Map subsystems = {0};
    Usage *usages = survey(importer, &subsystems);
    if (importer->root != OUTLINE_TOP) /* the block's own root needs no type */
        importer->types[outline_item(&importer->outline, importer->root)->type].name = "slot";
    for (const BuiltinModule *module = builtin_modules; module->name; module++) {
        bool is_prelude = same_text(module->name, "prelude");
        if (!is_prelude && !is_wanted(importer, module, usages, &subsystems))
            continue;
        take_module(importer, module, usages, &subsystems);
        if (!is_prelude)
            text_printf(&importer->text, "use %s\n", module->name);
    }
    text_add(&importer->text, "\n");
    EACH (entry, subsystems.entries)
        if (!*(bool *)entry->value)
            text_printf(&importer->text, "subsystem %s%s\n", entry->key,
                        map_get(&importer->flows, entry->key) ? " { flow }" : "");
    for (uint32_t type = 0; type < count; type++)
        if (usages[type].is_met && !usages[type].is_declared)
            write_type(importer, &importer->types[type], &usages[type]);
    text_add(&importer->text, "\n");
}
