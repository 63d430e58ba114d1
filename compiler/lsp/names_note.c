/* Recording the names that the walk meets. */
#include "compiler/lsp/names_tables.h"

const char *spelling(const Walk *walk, Word word)
{
    const Names *names = walk->file->names;
    const Respelling *respelling = names->respelling;
    bool changes = respelling && same_text(word.text, respelling->old_name) &&
                   map_get(respelling->places, place_key(names->arena, word.span));
    return changes ? respelling->new_name : word.text;
}

Word literal_word(const Expr *expr)
{
    if (!expr || expr->kind == EXPR_NAME)
        return expr ? expr->name : (Word){0};
    const Expr *piece =
        expr->kind == EXPR_STRING && expr->operands.count == 1 ? expr->operands.items[0] : expr;
    Span span = expr->span;
    const char *text = span_source(span)->text;
    if (piece->kind != EXPR_PIECE || !piece->quote || span.end - span.start < 3 ||
        text[span.end - 1] != piece->quote)
        return (Word){0};
    return (Word){piece->text, {span.origin, span.start + 1, span.end - 1}};
}

Occurrence *note_use(const Walk *walk, SymbolKind kind, Span span, Symbol *symbol)
{
    Arena *arena = walk->file->names->arena;
    Occurrence *occurrence = NEW(arena, Occurrence);
    *occurrence = (Occurrence){span, kind, symbol, .statement = walk->statement};
    PUSH(arena, walk->file->found, occurrence);
    return occurrence;
}

void note_name(const Walk *walk, SymbolKind kind, Word name)
{
    note_use(walk, kind, name.span, find_symbol(walk->file, kind, spelling(walk, name)));
}

Symbol *note_declaration(const Walk *walk, SymbolKind kind, Word name)
{
    Symbol *symbol = &NEW(walk->file->names->arena, Declared)->symbol;
    *symbol = (Symbol){kind, spelling(walk, name), name.span, walk->file->tree, .statement = walk->statement};
    note_use(walk, kind, name.span, symbol)->declares = true;
    return symbol;
}

Reference note_reference(const Walk *walk, SymbolKind kind, Word name, const Expr *call)
{
    Arena *arena = walk->file->names->arena;
    Reference reference = {note_use(walk, kind, name.span, NULL), .name = spelling(walk, name)};
    if (!call)
        return reference;
    EACH (argument, call->operands) {
        if ((*argument)->kind == EXPR_BINDING) {
            PUSH(arena, reference.named, note_use(walk, SYMBOL_VALUE, (*argument)->name.span, NULL));
            PUSH(arena, reference.argument_names, spelling(walk, (*argument)->name));
        }
        note_values(walk, *argument);
    }
    return reference;
}

void note_values(const Walk *walk, const Expr *expr)
{
    if (!expr)
        return;
    if (expr->kind == EXPR_NAME)
        note_name(walk, SYMBOL_VALUE, expr->name);
    EACH (operand, expr->operands)
        note_values(walk, *operand);
}

void note_key(const Walk *walk, const Expr *key)
{
    if (key && key->kind != EXPR_NAME)
        note_values(walk, key);
}

/* A file is loaded once, under the first name that it is used by; so its last part may be all that fits. */
static Symbol *find_used(const NamedFile *file, const char *name)
{
    const char *last_part = strrchr(name, '/');
    Symbol *similar = NULL;
    EACH (used, file->used) {
        Symbol *module = (*used)->symbol;
        if (same_text(module->name, name))
            return module;
        if (last_part && same_text(strrchr(module->name, '/'), last_part))
            similar = module;
    }
    return similar;
}

void note_module(const Walk *walk)
{
    Arena *arena = walk->file->names->arena;
    const Exprs *key = &walk->statement->key;
    const Expr *first = key->items[0];
    Word path = literal_word(first);
    if (first->kind == EXPR_NAME) {
        Span span = span_join(first->span, key->items[key->count - 1]->span);
        note_use(walk, SYMBOL_MODULE, span, find_used(walk->file, span_text(arena, span)));
    } else if (path.text) {
        note_use(walk, SYMBOL_MODULE, path.span,
                 find_used(walk->file, source_relative_path(arena, walk->file->tree->source, path.text)));
    } else {
        note_values(walk, first);
    }
}

void note_embedded(const Walk *walk, const Expr *path)
{
    Word word = path->kind == EXPR_NAME ? (Word){0} : literal_word(path);
    if (!word.text) {
        note_values(walk, path);
        return;
    }
    Arena *arena = walk->file->names->arena;
    Symbol *file = &NEW(arena, Declared)->symbol;
    *file = (Symbol){SYMBOL_FILE, .name = source_relative_path(arena, walk->file->tree->source, word.text)};
    note_use(walk, SYMBOL_FILE, word.span, file);
}
