/* Symbols in scopes, where both branches of every `if` count. */
#include "compiler/base/limits.h"
#include "compiler/resolve/index/parts.h"

Symbol *symbol_leader(Symbol *symbol)
{
    while (symbol && symbol->twin) {
        if (symbol->twin->twin)
            symbol->twin = symbol->twin->twin;
        symbol = symbol->twin;
    }
    return symbol;
}

/* The one that stands first leads, in whatever order they were met. */
void make_twins(Symbol *a, Symbol *b)
{
    a = symbol_leader(a);
    b = symbol_leader(b);
    if (!a || !b || a == b)
        return;
    int order = strcmp(a->tree->source->identity, b->tree->source->identity);
    if (order ? order < 0 : a->span.start < b->span.start)
        b->twin = a;
    else
        a->twin = b;
    Symbol *after_a = a->next_twin;
    a->next_twin = b->next_twin;
    b->next_twin = after_a;
}

/* `after sim(t = 1)` names the variable of each sweep that may be `sim`. */
static void pair_variables(const Body *a, const Body *b)
{
    EACH (left, a->parameters)
        EACH (right, b->parameters)
            if (same_text((*left)->name, (*right)->name))
                make_twins(*left, *right);
}

void enter_symbol(Arena *arena, Map *table, Symbol *symbol)
{
    Symbol *earlier = map_get(table, symbol->name);
    if (earlier && symbol->kind == NAMES_JOBS)
        pair_variables(earlier->body, symbol->body);
    if (earlier)
        make_twins(earlier, symbol);
    else
        map_put(arena, table, symbol->name, symbol);
}

/* A block with more names than the evaluator could bear would take quadratic time. */
static bool has_steps_left(Indexer *indexer)
{
    indexer->index->is_partial |= indexer->lookup_steps > MAX_STEPS;
    return indexer->lookup_steps <= MAX_STEPS;
}

/* What is sure to be declared stays as it is. */
static void open_extent(const Walk *walk, Entry *entry, Symbol *symbol, uint32_t from, bool is_conditional)
{
    Arena *arena = walk->indexer->arena;
    if (entry->extent && (is_conditional || !entry->extent->is_conditional))
        return;
    Extent extent = {entry, symbol, entry->extent, from, UINT32_MAX, is_conditional};
    entry->extent = arena_copy(arena, &extent, sizeof extent);
    PUSH(arena, walk->file->extents, entry->extent);
    PUSH(arena, walk->file->open_extents, entry->extent);
}

void declare_symbol(const Walk *walk, Symbol *symbol, uint32_t from)
{
    Indexer *indexer = walk->indexer;
    if (!has_steps_left(indexer))
        return;
    Entry *entry = scope_find_clash(walk->scope, symbol->kind, symbol->name, &indexer->lookup_steps);
    if (!entry) {
        entry = NEW(indexer->arena, Entry);
        entry->first = symbol;
        entry->binding.name = arena_copy(indexer->arena, &(Word){symbol->name, symbol->span}, sizeof(Word));
        scope_declare(indexer->arena, walk->scope, symbol->kind, symbol->name, entry);
    }
    make_twins(entry->first, symbol);
    if (entry->first->tree == symbol->tree)
        open_extent(walk, entry, symbol, from, false);
}

/* A template that is called at the top level sees only the values above the call. */
static bool is_sure(const Walk *walk, const Lookup *lookup, const Extent *extent)
{
    const Statement *call = walk->file->first_call;
    bool may_come_late =
        call && walk->body->is_template && lookup->names == NAMES_VALUES && lookup->tried_own;
    return extent && !extent->is_conditional && !(may_come_late && extent->from > call->span.start);
}

/* Past one that may not have been declared, the name may also mean what that would hide. */
Symbol *find_symbol(const Walk *walk, Namespace kind, const char *name)
{
    Lookup lookup = lookup_start(walk->scope, kind, name);
    Symbol *nearest = NULL;
    const Entry *entry = has_steps_left(walk->indexer) ? lookup_next(&lookup) : NULL;
    while (entry) {
        const Extent *extent = entry->extent;
        if (extent && !nearest)
            nearest = extent->symbol;
        else if (extent)
            make_twins(nearest, extent->symbol);
        entry = is_sure(walk, &lookup, extent) ? lookup_rival(&lookup) : lookup_next(&lookup);
    }
    walk->indexer->lookup_steps += lookup.steps;
    return nearest;
}

Extents close_extents(const Walk *walk, uint32_t kept, uint32_t to)
{
    Extents closed = {0}, *open = &walk->file->open_extents;
    while (open->count > kept) {
        Extent *extent = open->items[--open->count];
        extent->to = to;
        extent->entry->extent = extent->earlier;
        PUSH(walk->indexer->arena, closed, extent);
    }
    return closed;
}

void join_branches(const Walk *walk, const Extents branches[2], uint32_t from)
{
    Map sure[MODULE_NAMESPACES] = {0};
    EACH (extent, branches[1])
        if (!(*extent)->is_conditional)
            map_put(walk->indexer->arena, &sure[(*extent)->symbol->kind], (*extent)->symbol->name,
                    (*extent)->entry);
    for (int i = 0; i < 2; i++) {
        EACH (item, branches[i]) {
            const Extent *extent = *item;
            bool in_both =
                !i && !extent->is_conditional && map_get(&sure[extent->symbol->kind], extent->symbol->name);
            open_extent(walk, extent->entry, extent->symbol, from, !in_both);
        }
    }
}
