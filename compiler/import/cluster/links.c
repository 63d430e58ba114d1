/*
 * Turns edges into `via` statements. A vertex whose suppliers of a type are just the nearest ones names the
 * type, and so still folds with its like; any other names each supplier by a label.
 */

#include "compiler/base/sorted.h"
#include "compiler/import/cluster/parts.h"
#include "compiler/import/print/names.h"

typedef struct {
    uint32_t key[4]; /* the supplied item, the subsystem, the supplier's type, the supplier */
} Supply;

enum { SUPPLIED, SUBSYSTEM, TYPE, SUPPLIER };

typedef struct {
    Importer *importer;
    NameTable subsystems, statements;
    uint32_t *starts, *ends; /* by item: where it and what it holds lie, depth first */
    Items *by_type;          /* their starts */
    uint32_t labels;
} Linker;

static uint32_t number_items(Linker *linker, uint32_t index, uint32_t next)
{
    const Outline *outline = &linker->importer->outline;
    linker->starts[index] = next;
    PUSH(linker->importer->arena, linker->by_type[outline_item(outline, index)->type], next);
    next++;
    for (uint32_t i = outline_item(outline, index)->first_child; i != JSLM_NONE;
         i = outline_item(outline, i)->next)
        next = number_items(linker, i, next);
    return linker->ends[index] = next;
}

static bool are_nearest(const Linker *linker, const Supply *supplies, uint32_t count)
{
    const Outline *outline = &linker->importer->outline;
    const Items *starts = &linker->by_type[supplies->key[TYPE]];
    uint32_t above = supplies->key[SUPPLIED], there;
    if (outline_item(outline, above)->type == supplies->key[TYPE])
        return false;
    while (!(there = count_below(starts->items, starts->count, linker->ends[above]) -
                     count_below(starts->items, starts->count, linker->starts[above])))
        above = outline_item(outline, above)->parent;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t start = linker->starts[supplies[i].key[SUPPLIER]];
        if (start < linker->starts[above] || start >= linker->ends[above])
            return false;
    }
    return there == count;
}

static const char *label_of(Linker *linker, uint32_t index)
{
    Importer *importer = linker->importer;
    OutlineItem *item = outline_item(&importer->outline, index);
    if (!importer->labels[index])
        importer->labels[index] =
            arena_printf(importer->arena, "%s_%u", importer->types[item->type].name, ++linker->labels);
    item->apart = true;
    return importer->labels[index];
}

static void add_vias(Linker *linker, Text *text, const Supply *supplies, uint32_t count)
{
    const char *subsystem = name_table_name(&linker->subsystems, supplies->key[SUBSYSTEM]);
    bool takes_one = map_get(&linker->importer->flows, subsystem) != NULL;
    if ((count == 1 || !takes_one) && are_nearest(linker, supplies, count))
        text_printf(text, "via %s %s\n", subsystem, linker->importer->types[supplies->key[TYPE]].name);
    else
        for (uint32_t i = 0; i < count; i++)
            text_printf(text, "via %s %s\n", subsystem, label_of(linker, supplies[i].key[SUPPLIER]));
}

/* Whether nesting gives the edge: a type of the subsystem supplies what it holds, and the host it lies in. */
static bool is_implied(const Importer *importer, const OutlineEdge *edge)
{
    const Outline *outline = &importer->outline;
    const OutlineItem *from = outline_item(outline, edge->from), *to = outline_item(outline, edge->to);
    return same_text(importer->types[from->type].subsystem, edge->subsystem) &&
           ((to->parent == edge->from && !importer->types[to->type].is_pool) ||
            outline_vertex(outline, from->vertex).host == to->vertex);
}

static int by_supply_key(const void *left, const void *right)
{
    return compare_keys(((const Supply *)left)->key, ((const Supply *)right)->key, 4);
}

static void link_items(Linker *linker, const Supply *supplies, uint32_t count)
{
    Importer *importer = linker->importer;
    Text text = {0};
    for (uint32_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_keys(supplies[start].key, supplies[end].key, SUPPLIER) == 0)
            end++;
        add_vias(linker, &text, supplies + start, end - start);
        uint32_t supplied = supplies[start].key[SUPPLIED];
        if (end < count && supplies[end].key[SUPPLIED] == supplied)
            continue;
        uint32_t number = name_table_add(&linker->statements, text_string(&text));
        must_have_memory(number != JSLM_NONE);
        outline_item(&importer->outline, supplied)->tag = number + 1;
        importer->vias[supplied] = arena_strdup(importer->arena, text_string(&text));
        text_truncate(&text, 0);
    }
    text_free(&text);
}

void plan_links(Importer *importer)
{
    Arena *arena = importer->arena;
    const Outline *outline = &importer->outline;
    Linker linker = {.importer = importer};
    VECTOR(Supply) supplies = {0};
    for (uint32_t i = 0; i < RECORD_COUNT(outline->edges, OutlineEdge); i++) {
        const OutlineEdge *edge = RECORDS(outline->edges, OutlineEdge) + i;
        uint32_t subsystem = name_table_add(&linker.subsystems, block_name(arena, edge->subsystem));
        must_have_memory(subsystem != JSLM_NONE);
        if (!is_implied(importer, edge))
            PUSH(arena, supplies,
                 (Supply){{edge->to, subsystem, outline_item(outline, edge->from)->type, edge->from}});
    }
    if (supplies.count) {
        linker.starts = arena_alloc(arena, outline_count(outline) * sizeof(uint32_t));
        linker.ends = arena_alloc(arena, outline_count(outline) * sizeof(uint32_t));
        linker.by_type = arena_alloc(arena, outline->types.count * sizeof(Items));
        number_items(&linker, OUTLINE_TOP, 0);
        qsort(supplies.items, supplies.count, sizeof(Supply), by_supply_key);
        link_items(&linker, supplies.items, supplies.count);
    }
    name_table_free(&linker.subsystems);
    name_table_free(&linker.statements);
}
