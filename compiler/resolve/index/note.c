/* Recording the names that the walk meets. */
#include "compiler/resolve/index/parts.h"
#include "runtime/formats/model/queue_keys.h"

const char *spelling(const Walk *walk, Word word)
{
    const Respelling *respelling = walk->indexer->respelling;
    bool changes = respelling && same_text(word.text, respelling->old_name) &&
                   map_get(respelling->places, place_key(walk->indexer->arena, word.span));
    return changes ? respelling->new_name : word.text;
}

/* The text of a name, or of a string with nothing inserted, and its place within the quotes. */
static Word literal_word(const Expr *expr)
{
    if (expr->kind == EXPR_NAME)
        return expr->name;
    const Expr *piece =
        expr->kind == EXPR_STRING && expr->operands.count == 1 ? expr->operands.items[0] : expr;
    Span span = expr->span;
    const char *text = span_source(span)->text;
    if (piece->kind != EXPR_PIECE || !piece->quote || span.end - span.start < 3 ||
        text[span.end - 1] != piece->quote)
        return (Word){0};
    return (Word){piece->text, {span.origin, span.start + 1, span.end - 1}};
}

static Occurrence *note_use(const Walk *walk, Namespace kind, Span span, Symbol *symbol)
{
    Occurrence *occurrence = NEW(walk->indexer->arena, Occurrence);
    *occurrence = (Occurrence){span, kind, .symbol = symbol};
    PUSH(walk->indexer->arena, walk->file->found, occurrence);
    return occurrence;
}

void note_name(const Walk *walk, Namespace kind, Word name)
{
    note_use(walk, kind, name.span, find_symbol(walk, kind, spelling(walk, name)));
}

Symbol *note_declaration(const Walk *walk, Namespace kind, Word name)
{
    Symbol *symbol = NEW(walk->indexer->arena, Symbol);
    *symbol = (Symbol){
        kind, spelling(walk, name), name.span, walk->file->module.tree, walk->statement, .next_twin = symbol};
    note_use(walk, kind, name.span, symbol)->declares = true;
    return symbol;
}

static void note_comprehension(const Walk *walk, const Expr *expr)
{
    Comprehension parts = comprehension_parts(expr);
    uint32_t kept = walk->file->open_extents.count;
    LexicalScope outer = scope_enter(walk->scope, SCOPE_BLOCK);
    EACH (variable, parts.variables) {
        Word name = (*variable)->name;
        note_values(walk, *variable);
        Symbol *symbol = note_declaration(walk, NAMES_VALUES, name);
        symbol->parameter = *variable;
        declare_symbol(walk, symbol, expr->span.start + 1);
    }
    note_values(walk, parts.item);
    note_values(walk, parts.condition);
    scope_leave(walk->scope, SCOPE_BLOCK, outer);
    close_extents(walk, kept, expr->span.end);
}

void note_values(const Walk *walk, const Expr *expr)
{
    if (!expr)
        return;
    if (expr->kind == EXPR_COMPREHENSION) {
        note_comprehension(walk, expr);
        return;
    }
    if (expr->kind == EXPR_NAME)
        note_name(walk, NAMES_VALUES, expr->name);
    EACH (operand, expr->operands)
        note_values(walk, *operand);
}

/* `expr` is the name itself, or a call of it. */
static Reference note_reference(const Walk *walk, Namespace kind, Word name, const Expr *expr)
{
    Reference reference = {note_use(walk, kind, name.span, NULL), spelling(walk, name), .target = expr};
    EACH (item, expr->operands) {
        const Expr *argument = *item;
        if (argument->kind == EXPR_BINDING)
            PUSH(walk->indexer->arena, reference.arguments,
                 (Reference){note_use(walk, NAMES_VALUES, argument->name.span, NULL),
                             .name = spelling(walk, argument->name)});
        note_values(walk, argument);
    }
    return reference;
}

void note_call(const Walk *walk, const Expr *call)
{
    Reference reference = note_reference(walk, NAMES_TEMPLATES, call->name, call);
    reference.occurrence->symbol = find_symbol(walk, NAMES_TEMPLATES, reference.name);
    PUSH(walk->indexer->arena, walk->body->calls, reference);
}

void note_import(const Walk *walk)
{
    File *used = NULL;
    EACH (import, walk->file->evaluated->imports)
        if (import->statement == walk->statement)
            used = index_file(walk->indexer, import->module);
    const Exprs *key = &walk->statement->key;
    const Expr *first = key->items[0];
    Word path = literal_word(first);
    if (first->kind == EXPR_NAME)
        path.span = span_join(first->span, key->items[key->count - 1]->span);
    if (path.text)
        note_use(walk, NAMES_MODULES, path.span, used ? &used->symbol : NULL);
    else
        note_values(walk, first);
    if (used)
        module_use(walk->indexer->arena, &walk->file->module, walk->statement, &used->module);
}

static void note_embedded(const Walk *walk, Word path)
{
    Arena *arena = walk->indexer->arena;
    Symbol file = {NAMES_FILES,
                   .name = source_relative_path(arena, walk->file->module.tree->source, path.text)};
    note_use(walk, NAMES_FILES, path.span, arena_copy(arena, &file, sizeof file));
}

static void note_operand(const Expr *operand, OperandRole role, void *context)
{
    const Walk *walk = context;
    Arena *arena = walk->indexer->arena;
    Word word = literal_word(operand);
    bool is_bare = operand->kind == EXPR_NAME;
    if (role == OPERAND_DURATION && is_bare && means_unlimited(spelling(walk, word)))
        return;
    if (role == OPERAND_JOB && (is_bare || operand->kind == EXPR_CALL)) {
        PUSH(arena, walk->body->waits,
             note_reference(walk, NAMES_JOBS, job_name_in(arena, operand->name), operand));
    } else if (role == OPERAND_RESERVATION && is_bare) {
        PUSH(arena, walk->indexer->withins, note_reference(walk, NAMES_RESERVATIONS, word, operand));
    } else if (role == OPERAND_TYPE && is_bare) {
        note_name(walk, NAMES_TYPES, word);
    } else if (role == OPERAND_LABEL && word.text) {
        PUSH(arena, walk->body->labels, note_declaration(walk, NAMES_LABELS, word));
    } else if (role == OPERAND_VIA_TARGET && word.text) {
        Reference link = note_reference(walk, NAMES_LABELS, word, operand);
        link.type = find_symbol(walk, NAMES_TYPES, link.name);
        PUSH(arena, walk->body->links, link);
    } else if (role == OPERAND_PATH && word.text && !is_bare) {
        note_embedded(walk, word);
    } else if (role != OPERAND_KEY || !is_bare) {
        note_values(walk, operand);
    }
}

/* Returns the setting that the first word names, or NULL: a type hides a setting. */
static const char *note_head(const Walk *walk)
{
    const Statement *statement = walk->statement;
    const char *word = spelling(walk, statement->head);
    Symbol *type = word ? find_symbol(walk, NAMES_TYPES, word) : NULL;
    if (!type && (walk->indexer->is_setting(word) || queue_key_named(word)))
        return word;
    if (type || statement->kind == STATEMENT_PLAIN)
        note_use(walk, NAMES_TYPES, statement->head.span, type);
    return NULL;
}

void note_header(const Walk *walk)
{
    const Statement *statement = walk->statement;
    bool has_head = statement->kind == STATEMENT_PLAIN || statement->kind == STATEMENT_BROKEN;
    if (statement->kind == STATEMENT_VIA)
        note_name(walk, NAMES_SUBSYSTEMS, statement->name);
    visit_operands(statement, has_head ? note_head(walk) : NULL, note_operand, (void *)walk);
}
