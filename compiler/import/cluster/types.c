/* The declarations of an imported cluster. A module is used if it says of its types what the cluster does. */
#include <string.h>

#include "compiler/base/quantity.h"
#include "compiler/import/cluster/parts.h"
#include "compiler/import/print/names.h"

const char *block_unit(const char *unit)
{
    return unit_however_cased(unit) ? unit_however_cased(unit)->name : "";
}

static const char *subsystem_in(Arena *arena, const char *line)
{
    const char *at = strstr(line, "subsystem ");
    at = at ? at + strlen("subsystem ") : NULL;
    return at ? arena_strndup(arena, at, strcspn(at, " ;}")) : NULL;
}

static bool is_wanted(Importer *importer, const BuiltinModule *module, const Map *subsystems)
{
    Arena *arena = importer->arena;
    bool is_needed = false;
    EACH (entry, subsystems->entries)
        is_needed |= module_declaration(arena, module, "subsystem", entry->key) != NULL;
    for (uint32_t type = 0; type < importer->outline.types.count; type++) {
        const char *line = module_declaration(arena, module, "type", importer->types[type].name);
        if (!line)
            continue;
        const char *subsystem = subsystem_in(arena, line);
        if (importer->types[type].is_pool != (strstr(line, "pool") != NULL) ||
            (importer->types[type].is_pool && !same_text(subsystem, importer->types[type].subsystem)))
            return false;
        is_needed |= !subsystem;
    }
    return is_needed;
}

static void take_module(Importer *importer, const BuiltinModule *module, const Map *subsystems)
{
    Arena *arena = importer->arena;
    for (uint32_t type = 0; type < importer->outline.types.count; type++) {
        const char *line = module_declaration(arena, module, "type", importer->types[type].name);
        if (!line)
            continue;
        importer->types[type].is_declared = true;
        importer->types[type].is_pool = strstr(line, "pool") != NULL;
        importer->types[type].subsystem = subsystem_in(arena, line);
    }
    EACH (entry, subsystems->entries) {
        const char *line = module_declaration(arena, module, "subsystem", entry->key);
        *(bool *)entry->value |= line != NULL;
        if (line && strstr(line, "flow"))
            map_put(arena, &importer->flows, entry->key, line);
    }
}

/* Notes each subsystem, with a flag for whether a module declares it. */
static void survey(Importer *importer, Map *subsystems)
{
    Arena *arena = importer->arena;
    const Outline *outline = &importer->outline;
    for (uint32_t i = 1; i < outline_count(outline); i++) {
        const OutlineItem *item = outline_item(outline, i);
        if (importer->types[item->type].is_met)
            continue;
        jslm_vertex_info info = outline_vertex(outline, item->vertex);
        bool is_flow = info.pool && item->foreign && item->parent != OUTLINE_TOP;
        const char *subsystem = is_flow ? block_name(arena, info.subsystem) : NULL;
        bool hides_queues = same_text(info.type, "queue") && jslm_cluster_queue_count(outline->cluster);
        importer->types[item->type] = (BlockType){hides_queues ? "_queue" : block_name(arena, info.type),
                                                  subsystem, info.unit, info.pool, .is_met = true};
        if (subsystem) {
            map_put(arena, &importer->flows, subsystem, subsystem);
            map_put(arena, subsystems, subsystem, NEW(arena, bool));
        }
    }
    const OutlineEdge *edges = RECORDS(outline->edges, OutlineEdge);
    for (uint32_t i = 0; i < RECORD_COUNT(outline->edges, OutlineEdge); i++)
        if (i == 0 || edges[i].subsystem != edges[i - 1].subsystem)
            map_put(arena, subsystems, block_name(arena, edges[i].subsystem), NEW(arena, bool));
}

void declare_types(Importer *importer)
{
    uint32_t count = importer->outline.types.count;
    importer->types = arena_alloc(importer->arena, count * sizeof(BlockType));
    importer->types[outline_item(&importer->outline, OUTLINE_TOP)->type].name = "slot";
    Map subsystems = {0};
    survey(importer, &subsystems);
    if (importer->root != OUTLINE_TOP) /* the block's own root needs no type */
        importer->types[outline_item(&importer->outline, importer->root)->type].name = "slot";
    for (const BuiltinModule *module = builtin_modules; module->name; module++) {
        bool is_prelude = same_text(module->name, "prelude");
        if (!is_prelude && !is_wanted(importer, module, &subsystems))
            continue;
        take_module(importer, module, &subsystems);
        if (!is_prelude)
            text_printf(&importer->text, "use %s\n", module->name);
    }
    text_add(&importer->text, "\n");
    EACH (entry, subsystems.entries)
        if (!*(bool *)entry->value)
            text_printf(&importer->text, "subsystem %s%s\n", entry->key,
                        map_get(&importer->flows, entry->key) ? " { flow }" : "");
    for (const BlockType *type = importer->types; type < importer->types + count; type++)
        if (type->is_met && !type->is_declared)
            text_add_type(&importer->text, type->name, type->is_pool ? type->unit : NULL, type->subsystem);
    text_add(&importer->text, "\n");
}
