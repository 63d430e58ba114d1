/* Indexing all of a program's files, and the questions that are asked of the result. */
#include <stdlib.h>

#include "compiler/resolve/index/parts.h"
#include "compiler/syntax/doc_comment.h"
#include "runtime/util/bisect.h"

const char *place_key(Arena *arena, Span span)
{
    return arena_printf(arena, "%u:%s", span.start, span_source(span)->identity);
}

File *index_file(Indexer *indexer, const Module *evaluated)
{
    const SyntaxTree *tree = evaluated->tree;
    const Source *source = tree->source;
    File *file = map_get(&indexer->index->files, source->identity);
    if (file)
        return file;
    file = NEW(indexer->arena, File);
    *file = (File){.indexed.tree = tree, .module.tree = tree, .evaluated = evaluated};
    Span start = source_span(source, source_start(source), source_start(source));
    file->symbol = (Symbol){NAMES_MODULES, evaluated->name, start, .tree = tree};
    if (evaluated->used.count)
        module_use(indexer->arena, &file->module, NULL,
                   &index_file(indexer, evaluated->used.items[0])->module);
    walk_file(indexer, file);
    map_put(indexer->arena, &indexer->index->files, source->identity, file);
    return file;
}

static int by_place(const void *a, const void *b)
{
    uint32_t left = ((const Occurrence *)a)->span.start, right = ((const Occurrence *)b)->span.start;
    return (left > right) - (left < right);
}

Index *index_build(Arena *arena, const Module *module, bool (*is_setting)(const char *word),
                   const Respelling *respelling)
{
    Index *index = NEW(arena, Index);
    index->indexer = NEW(arena, Indexer);
    *index->indexer = (Indexer){arena, index, is_setting, .respelling = respelling};
    index->own = &index_file(index->indexer, module)->indexed;
    link_program(index->indexer);
    EACH (entry, index->files.entries) {
        File *file = entry->value;
        Occurrences *occurrences = &file->indexed.occurrences;
        EACH (found, file->found)
            PUSH(arena, *occurrences, **found);
        if (occurrences->count)
            qsort(occurrences->items, occurrences->count, sizeof(Occurrence), by_place);
    }
    return index;
}

const Occurrence *occurrence_in(const Occurrences *occurrences, uint32_t offset)
{
    uint32_t begun;
    BISECT(begun, occurrences->count, occurrences->items[begun].span.start <= offset);
    return begun && offset <= occurrences->items[begun - 1].span.end ? &occurrences->items[begun - 1] : NULL;
}

const char *symbol_doc(Arena *arena, const Symbol *symbol)
{
    if (symbol->kind == NAMES_MODULES)
        return doc_comment_of_file(arena, symbol->tree);
    return symbol->statement && !symbol->parameter ? doc_comment_of(arena, symbol->tree, symbol->statement)
                                                   : NULL;
}

typedef struct {
    Arena *arena;
    Map seen;
    Symbols symbols;
} Listing;

static void list_symbol(Listing *listing, Symbol *symbol)
{
    if (map_get(&listing->seen, symbol->name))
        return;
    map_put(listing->arena, &listing->seen, symbol->name, symbol);
    PUSH(listing->arena, listing->symbols, symbol);
}

static void list_table(Listing *listing, const Map *table)
{
    EACH (entry, table->entries)
        list_symbol(listing, entry->value);
}

static void list_entry(const char *name, const void *declaration, void *listing)
{
    const Extent *extent = ((const Entry *)declaration)->extent;
    (void)name;
    if (extent)
        list_symbol(listing, extent->symbol);
}

/* NULL at the top level. */
static const Body *body_at(const File *file, uint32_t offset)
{
    const Body *innermost = NULL;
    EACH (body, file->bodies) {
        const Statement *statement = (*body)->statement;
        bool is_open = !statement->body || statement->body->unclosed;
        if (statement->span.start < offset && offset < statement->span.end + is_open)
            innermost = *body;
    }
    return innermost;
}

/* Replays the scope that the walk had at the offset. It came to the bodies once the top level was whole. */
static void list_scope(Listing *listing, const File *file, Namespace kind, uint32_t offset)
{
    uint32_t top_level = body_at(file, offset) ? UINT32_MAX : offset;
    const Extents *extents = &file->extents;
    for (uint32_t i = 0; i < extents->count; i++) {
        const Extent *extent = extents->items[kind == NAMES_VALUES ? extents->count - 1 - i : i];
        if (extent->symbol->kind == kind &&
            (extent->to == UINT32_MAX ? extent->from <= top_level
                                      : extent->from <= offset && offset < extent->to))
            list_symbol(listing, extent->symbol);
    }
    Module imported = {0};
    if (file->module.used.count)
        module_use(listing->arena, &imported, NULL, file->module.used.items[0]);
    EACH (import, file->module.imports)
        if (import->statement->span.end <= top_level)
            module_use(listing->arena, &imported, NULL, import->module);
    scope_each(&(LexicalScope){.module = &imported}, kind, list_entry, listing);
}

static void list_linked(Listing *listing, const Index *index, Namespace kind, uint32_t offset)
{
    const Body *program = &index->indexer->program, *body = body_at((const File *)index->own, offset);
    body = body ? body : program;
    if (!body->siblings)
        return;
    list_table(listing, kind == NAMES_LABELS ? body->visible_labels : &body->siblings->jobs);
    if (kind == NAMES_JOBS && body->siblings->is_guess)
        list_table(listing, &program->siblings->jobs);
}

Symbols symbols_visible(const Index *index, Arena *arena, Namespace kind, uint32_t offset)
{
    Listing listing = {.arena = arena};
    if ((int)kind < MODULE_NAMESPACES)
        list_scope(&listing, (const File *)index->own, kind, offset);
    else if (kind == NAMES_JOBS || kind == NAMES_LABELS)
        list_linked(&listing, index, kind, offset);
    else if (kind == NAMES_RESERVATIONS)
        list_table(&listing, &index->indexer->reservations);
    return listing.symbols;
}
