/* Writes a folded outline as a `cluster` block, an entry for each run, and checks it by reading it back. */
#include "compiler/import/cluster/cluster.h"

#include <inttypes.h>

#include "compiler/import/cluster/compare.h"
#include "compiler/import/cluster/parts.h"
#include "compiler/import/print/names.h"
#include "compiler/lower/cluster.h"

/* A pool has no count, so a few of them are written one by one, and more by their ids. */
enum { FEW_POOLS = 4 };

/* The ids that a block gives a type when it names none. */
typedef struct {
    uint64_t outside_hosts, in_host;
    uint32_t host, parent, siblings;
} Counter;

typedef struct {
    const Importer *importer;
    Counter *counters; /* by type */
    uint32_t host;
} Numbering;

static bool has_default_id(void *context, const OutlineItem *item)
{
    Numbering *numbering = context;
    Counter *counter = &numbering->counters[item->type];
    numbering->host += item->host;
    if (counter->host != numbering->host)
        counter->in_host = 0;
    counter->host = numbering->host;
    counter->siblings = counter->parent == item->parent ? counter->siblings + 1 : 1;
    counter->parent = item->parent;
    uint64_t *next = item->in_host ? &counter->in_host : &counter->outside_hosts;
    bool is_next = item->id == *next;
    if (item->id >= *next)
        *next = (uint64_t)item->id + 1;
    return is_next && (!numbering->importer->types[item->type].is_pool || counter->siblings <= FEW_POOLS);
}

static void write_settings(Importer *importer, uint32_t index, bool with_name)
{
    const OutlineItem *item = outline_item(&importer->outline, index);
    jslm_vertex_info info = outline_vertex(&importer->outline, item->vertex);
    if (with_name && info.name)
        text_printf(&importer->text, "name %s\n", spell_string(importer->arena, info.name));
    jslm_attribute attribute;
    for (uint32_t i = 0;
         !item->listed && jslm_cluster_attribute(importer->outline.cluster, item->vertex, i, &attribute); i++)
        write_attribute(importer, attribute);
    text_add(&importer->text, info.down && !item->listed ? "down\n" : "");
    text_add(&importer->text, importer->vias[index] ? importer->vias[index] : "");
}

static void write_children(Importer *importer, const Items *parents);

/* `copies` is every item that the entry stands for. */
static void write_entry(Importer *importer, const Items *copies)
{
    Text *text = &importer->text;
    uint32_t run = copies->items[0];
    const OutlineItem *item = outline_item(&importer->outline, run);
    const BlockType *type = &importer->types[item->type];
    text_add(text, type->name);
    if (type->is_pool)
        text_printf(text, " %" PRIu64 "%s", item->size, block_unit(item->unit));
    else if (item->run_length > 1)
        text_printf(text, " %u", item->run_length);
    if (importer->labels[run])
        text_printf(text, " as %s", importer->labels[run]);
    size_t start = open_block(text);
    if (!item->counted) {
        jslm_idset ids = {0};
        must_have_memory(fold_ids(&importer->outline, run, &ids));
        write_idset(importer, "ids", &ids);
    }
    if (item->host)
        write_own_lists(importer, copies);
    write_settings(importer, run, !item->host);
    if (item->first_child != JSLM_NONE)
        write_children(importer, copies);
    close_block(text, start);
}

static void write_children(Importer *importer, const Items *parents)
{
    const Outline *outline = &importer->outline;
    Items next = {0}, copies = {0};
    EACH (parent, *parents)
        PUSH(importer->arena, next, outline_item(outline, *parent)->first_child);
    while (next.items && next.items[0] != JSLM_NONE) {
        uint32_t run = next.items[0];
        const OutlineItem *item = outline_item(outline, run);
        copies.count = 0;
        EACH (at, next)
            for (uint32_t end = fold_next_run(outline, *at); *at != end;
                 *at = outline_item(outline, *at)->next)
                PUSH(importer->arena, copies, *at);
        uint32_t times = importer->types[item->type].is_pool && item->counted ? item->run_length : 1;
        for (uint32_t i = 0; i < times && copies.items && run != importer->root; i++)
            write_entry(importer, &copies);
    }
}

/* A block makes its own root, unless it names the type `cluster`. */
static uint32_t find_root(const Outline *outline)
{
    uint32_t type = name_table_find(&outline->types, "cluster"), root = OUTLINE_TOP;
    for (uint32_t i = 1; i < outline_count(outline); i++) {
        const OutlineItem *item = outline_item(outline, i);
        if (item->type != type) {
            if (item->parent == OUTLINE_TOP && !item->foreign)
                return OUTLINE_TOP;
        } else if (root != OUTLINE_TOP || item->parent != OUTLINE_TOP || item->id != 0 || item->host ||
                   item->first_child == JSLM_NONE) {
            return OUTLINE_TOP;
        } else {
            root = i;
        }
    }
    return root;
}

static void write_block(Importer *importer)
{
    uint32_t root = importer->root, top = OUTLINE_TOP;
    const char *given =
        outline_vertex(&importer->outline, outline_item(&importer->outline, root)->vertex).name;
    const char *name = block_name(importer->arena, given ? given : root == top ? "imported" : "cluster0");
    text_printf(&importer->text, "cluster %s {\n", name);
    write_settings(importer, root, !same_text(name, given));
    write_node_lists(importer);
    if (root != top)
        write_children(importer, &(Items){&root, 1, 1});
    write_children(importer, &(Items){&top, 1, 1});
    write_queues(importer);
    text_add(&importer->text, "}\n");
}

static const char *write_program(Arena *arena, const jslm_cluster *cluster)
{
    Importer importer = {.arena = arena};
    Outline *outline = &importer.outline;
    must_have_memory(outline_cluster(outline, cluster));
    importer.root = find_root(outline);
    importer.host_names = arena_alloc(arena, outline_count(outline) * sizeof(char *));
    importer.labels = arena_alloc(arena, outline_count(outline) * sizeof(char *));
    importer.vias = arena_alloc(arena, outline_count(outline) * sizeof(char *));
    declare_types(&importer);
    plan_hosts(&importer);
    plan_links(&importer);
    Numbering numbering = {&importer, arena_alloc(arena, outline->types.count * sizeof(Counter)), 0};
    must_have_memory(fold_mark_counted(outline, has_default_id, &numbering) && fold_outline(outline));
    write_block(&importer);
    outline_free(outline);
    return text_finish(&importer.text, arena);
}

static void warn(Diagnostics *diagnostics, Span file, const char *what, const char *detail)
{
    add_advice(report(diagnostics, W_IMPORT, file, "%s %s", what, detail),
               "edit the block, or give --cluster the file as it is");
}

void import_cluster(const jslm_cluster *cluster, Span file, Diagnostics *diagnostics, Text *out)
{
    Arena *arena = diagnostics->arena;
    Diagnostics faults = {.arena = arena};
    const Program *program = write_finish(write_program(arena, cluster), &faults, out);
    jslm_cluster *read_back =
        program->clusters.count ? cluster_expand(program->clusters.items[0], &faults) : NULL;
    EACH (fault, faults.list)
        if ((*fault)->severity == SEVERITY_ERROR)
            warn(diagnostics, file, "the block will not compile as it is:", (*fault)->message);
    if (!read_back)
        return;
    Strings lost = cluster_lacks(arena, read_back, cluster, false), added = {0};
    if (jslm_cluster_edge_count(read_back) > 0)
        added = cluster_lacks(arena, cluster, read_back, true);
    EACH (phrase, lost)
        warn(diagnostics, file, "the block does not keep", *phrase);
    EACH (phrase, added)
        warn(diagnostics, file, "the block adds", *phrase);
    jslm_cluster_free(read_back);
}
