/* Tables of symbols, and the scopes of values. */
#include "compiler/lsp/names_tables.h"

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
}

Realm *realm_of(const Symbol *symbol)
{
    return symbol ? ((const Declared *)symbol)->realm : NULL;
}

/* `after sim(t = 1)` names the variable of each sweep that may be `sim`. */
static void pair_variables(const Realm *a, const Realm *b)
{
    EACH (left, a->parameters)
        EACH (right, b->parameters)
            if (same_text((*left)->name, (*right)->name))
                make_twins(*left, *right);
}

void enter_symbol(Arena *arena, Map *table, Symbol *symbol)
{
    Symbol *earlier = map_get(table, symbol->name);
    if (earlier && symbol->kind == SYMBOL_JOB)
        pair_variables(realm_of(earlier), realm_of(symbol));
    if (earlier)
        make_twins(earlier, symbol);
    else
        map_put(arena, table, symbol->name, symbol);
}

/* If it may not have been declared, a use may also mean what it hides. `is_sure` tells if the search ends. */
static Symbol *find_own(const NamedFile *file, SymbolKind kind, const char *name, bool *is_sure)
{
    void *found = map_get(&file->declared[kind], name);
    *is_sure = found != NULL;
    if (!found || kind != SYMBOL_VALUE)
        return found;
    const Extent *nearest = found, *extent = nearest;
    while (extent && extent->is_conditional) {
        extent = extent->hidden;
        make_twins(nearest->symbol, extent ? extent->symbol : NULL);
    }
    *is_sure = extent != NULL;
    return nearest->symbol;
}

Symbol *find_symbol(const NamedFile *file, SymbolKind kind, const char *name)
{
    bool is_sure;
    Symbol *found = find_own(file, kind, name, &is_sure);
    if (is_sure)
        return found;
    EACH (used, file->used) {
        Symbol *other = find_own(*used, kind, name, &is_sure);
        make_twins(found, other);
        found = found ? found : other;
    }
    return found;
}

Extent *open_extent(NamedFile *file, Symbol *value, const void *block, uint32_t from)
{
    Arena *arena = file->names->arena;
    Map *values = &file->declared[SYMBOL_VALUE];
    Extent *extent = NEW(arena, Extent);
    *extent = (Extent){value, map_get(values, value->name), block, from, .to = UINT32_MAX};
    if (extent->hidden && extent->hidden->block == block)
        make_twins(extent->hidden->symbol, value);
    map_put(arena, values, value->name, extent);
    PUSH(arena, file->extents, extent);
    PUSH(arena, file->open_extents, extent);
    return extent;
}

Extents close_extents(NamedFile *file, uint32_t kept, uint32_t to)
{
    Extents closed = {0};
    while (file->open_extents.count > kept) {
        Extent *extent = file->open_extents.items[--file->open_extents.count];
        extent->to = to;
        map_put(file->names->arena, &file->declared[SYMBOL_VALUE], extent->symbol->name, extent->hidden);
        PUSH(file->names->arena, closed, extent);
    }
    return closed;
}

void join_branches(NamedFile *file, const Extents branches[2], uint32_t from)
{
    Map first = {0};
    EACH (extent, branches[0]) {
        Symbol *value = (*extent)->symbol;
        open_extent(file, value, (*extent)->block, from)->is_conditional = true;
        map_put(file->names->arena, &first, value->name, *extent);
    }
    EACH (extent, branches[1]) {
        Symbol *value = (*extent)->symbol;
        const Extent *other = map_get(&first, value->name);
        if (!other) {
            open_extent(file, value, (*extent)->block, from)->is_conditional = true;
            continue;
        }
        Extent *joined = map_get(&file->declared[SYMBOL_VALUE], value->name);
        joined->is_conditional = other->is_conditional || (*extent)->is_conditional;
        make_twins(other->symbol, value);
    }
}
