/* Resolving all of an analysis's files, and the questions that are asked of the result. */
#include <stdlib.h>

#include "compiler/lsp/names_tables.h"
#include "compiler/syntax/doc_comment.h"
#include "runtime/formats/bisect.h"

const char *place_key(Arena *arena, Span span)
{
    return arena_printf(arena, "%u:%s", span.start, span_source(span)->identity);
}

static NamedFile *read_file(Names *names, const Module *module)
{
    const Source *source = module->tree->source;
    NamedFile *file = map_get(&names->files, source->identity);
    if (file)
        return file;
    file = NEW(names->arena, NamedFile);
    *file = (NamedFile){names, module->tree, .symbol = &NEW(names->arena, Declared)->symbol};
    Span start = source_span(source, source_start(source), source_start(source));
    *file->symbol = (Symbol){SYMBOL_MODULE, module->name, start, .tree = module->tree};
    EACH (used, module->used)
        PUSH(names->arena, file->used, read_file(names, *used));
    walk_names(file);
    map_put(names->arena, &names->files, source->identity, file);
    return file;
}

static int by_place(const void *a, const void *b)
{
    uint32_t left = ((const Occurrence *)a)->span.start, right = ((const Occurrence *)b)->span.start;
    return (left > right) - (left < right);
}

Names *names_resolve(Arena *arena, const Analysis *analysis, const Respelling *respelling)
{
    Names *names = NEW(arena, Names);
    *names = (Names){arena, .respelling = respelling};
    names->own = read_file(names, analysis->insight.module);
    link_program(names);
    EACH (entry, names->files.entries) {
        NamedFile *file = entry->value;
        EACH (found, file->found)
            PUSH(arena, file->occurrences, **found);
        if (file->occurrences.count)
            qsort(file->occurrences.items, file->occurrences.count, sizeof(Occurrence), by_place);
    }
    return names;
}

Names *names_of(Analysis *analysis)
{
    if (!analysis->names)
        analysis->names = names_resolve(&analysis->arena, analysis, NULL);
    return analysis->names;
}

const Occurrences *occurrences_of(Analysis *analysis)
{
    return &names_of(analysis)->own->occurrences;
}

const Occurrence *occurrence_in(const Occurrences *occurrences, uint32_t offset)
{
    uint32_t begun;
    BISECT(begun, occurrences->count, occurrences->items[begun].span.start <= offset);
    return begun && offset <= occurrences->items[begun - 1].span.end ? &occurrences->items[begun - 1] : NULL;
}

const Occurrence *occurrence_at(Analysis *analysis, uint32_t offset)
{
    return occurrence_in(occurrences_of(analysis), offset);
}

const char *symbol_doc(Arena *arena, const Symbol *symbol)
{
    if (symbol->kind == SYMBOL_MODULE)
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

static void list_declared(Listing *listing, const NamedFile *file, SymbolKind kind)
{
    if (kind != SYMBOL_VALUE)
        list_table(listing, &file->declared[kind]);
    else
        EACH (extent, file->open_extents)
            list_symbol(listing, (*extent)->symbol);
}

static const Realm *realm_at(const Names *names, uint32_t offset)
{
    const Realm *innermost = &names->program;
    EACH (realm, names->own->realms) {
        const Statement *statement = (*realm)->statement;
        bool is_open = !statement->body || statement->body->unclosed;
        if (statement->span.start < offset && offset < statement->span.end + is_open)
            innermost = *realm;
    }
    return innermost;
}

/* A body sees the whole top level, and the top level only what came before. */
static void list_values(Listing *listing, const Names *names, uint32_t offset)
{
    bool in_body = realm_at(names, offset) != &names->program;
    const Extents *extents = &names->own->extents;
    for (uint32_t i = extents->count; i-- > 0;) {
        const Extent *extent = extents->items[i];
        if ((extent->from <= offset && offset < extent->to) || (in_body && extent->to == UINT32_MAX))
            list_symbol(listing, extent->symbol);
    }
}

static void list_linked(Listing *listing, const Names *names, SymbolKind kind, uint32_t offset)
{
    const Realm *realm = realm_at(names, offset);
    if (!realm->siblings)
        return;
    list_table(listing, kind == SYMBOL_LABEL ? realm->visible_labels : &realm->siblings->jobs);
    if (kind == SYMBOL_JOB && realm->siblings->is_guess)
        list_table(listing, &names->program.siblings->jobs);
}

Symbols symbols_visible(Analysis *analysis, Arena *arena, SymbolKind kind, uint32_t offset)
{
    const Names *names = names_of(analysis);
    Listing listing = {.arena = arena};
    if (kind == SYMBOL_VALUE)
        list_values(&listing, names, offset);
    else if (kind == SYMBOL_JOB || kind == SYMBOL_LABEL)
        list_linked(&listing, names, kind, offset);
    else
        list_table(&listing, kind == SYMBOL_RESERVATION ? &names->reservations : &names->own->declared[kind]);
    EACH (used, names->own->used) {
        if (kind == SYMBOL_MODULE)
            list_symbol(&listing, (*used)->symbol);
        else
            list_declared(&listing, *used, kind);
    }
    return listing.symbols;
}
