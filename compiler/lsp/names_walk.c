/*
 * The walk through a file's declarations and blocks. As in the evaluator, the top level is read in order, and
 * the bodies that stand there only afterwards, so they see all of it.
 */
#include "compiler/eval/expression.h"
#include "compiler/lsp/names_tables.h"

static void walk_statements(Walk walk, const Statements *statements);

static bool is_top_level(const Walk *walk)
{
    return walk->realm == &walk->file->names->program && !walk->in_resource;
}

/* A block that lacks its `}` includes the place where that would be typed. */
static uint32_t end_of(const Block *block)
{
    return block->span.end + block->unclosed;
}

static void walk_body(Walk walk, const Block *block)
{
    if (!block)
        return;
    uint32_t kept = walk.file->open_extents.count;
    walk.block = block;
    walk_statements(walk, &block->statements);
    close_extents(walk.file, kept, end_of(block));
}

static void walk_if(Walk walk)
{
    const Statement *statement = walk.statement;
    const Block *blocks[2] = {statement->body, statement->otherwise};
    Extents branches[2] = {{0}};
    uint32_t kept = walk.file->open_extents.count;
    note_values(&walk, statement->value);
    for (int i = 0; i < 2 && blocks[i]; i++) {
        walk_statements(walk, &blocks[i]->statements);
        branches[i] = close_extents(walk.file, kept, end_of(blocks[i]));
    }
    join_branches(walk.file, branches, statement->span.end);
}

static void walk_type_part(Walk walk)
{
    const Statement *part = walk.statement;
    bool is_within = same_text(part->head.text, "within");
    if (!is_within && !same_text(part->head.text, "subsystem"))
        return;
    EACH (argument, part->arguments)
        if (bare_name(*argument))
            note_name(&walk, is_within ? SYMBOL_TYPE : SYMBOL_SUBSYSTEM, (*argument)->name);
}

static void walk_type(Walk walk, const Block *body)
{
    EACH (part, body->statements) {
        walk.statement = *part;
        if ((*part)->kind == STATEMENT_BROKEN)
            PUSH(walk.file->names->arena, walk.file->unread, (*part)->span);
        walk_type_part(walk);
    }
}

static void walk_realm(NamedFile *file, Realm *realm)
{
    const Statement *statement = realm->statement;
    Walk walk = {file, realm, statement, .statement = statement};
    if (same_text(statement->head.text, "type")) {
        if (statement->body)
            walk_type(walk, statement->body);
        return;
    }
    uint32_t kept = file->open_extents.count;
    EACH (binding, statement->arguments) {
        if ((*binding)->kind != EXPR_BINDING)
            continue;
        note_values(&walk, *binding);
        Symbol *parameter = note_declaration(&walk, SYMBOL_VALUE, (*binding)->name);
        parameter->parameter = *binding;
        PUSH(file->names->arena, realm->parameters, parameter);
        open_extent(file, parameter, statement, (*binding)->span.end + 1);
    }
    walk_body(walk, statement->body);
    close_extents(file, kept, statement->body ? end_of(statement->body) : statement->span.end);
}

/* `symbol` may be NULL. */
static void add_realm(const Walk *walk, Symbol *symbol)
{
    Arena *arena = walk->file->names->arena;
    Realm *realm = NEW(arena, Realm);
    realm->statement = walk->statement;
    realm->is_template = symbol && symbol->kind == SYMBOL_TEMPLATE;
    if (symbol)
        ((Declared *)symbol)->realm = realm;
    if (!realm->is_template)
        PUSH(arena, walk->realm->inner, realm);
    PUSH(arena, walk->file->realms, realm);
    if (walk->realm != &walk->file->names->program)
        walk_realm(walk->file, realm);
}

static void enter_declared(const Walk *walk, Symbol *symbol)
{
    NamedFile *file = walk->file;
    Arena *arena = file->names->arena;
    Map *table =
        symbol->kind == SYMBOL_RESERVATION ? &file->names->reservations : &file->declared[symbol->kind];
    Declared *earlier = map_get(table, symbol->name);
    if (earlier && symbol->kind == SYMBOL_TEMPLATE) {
        ((Declared *)symbol)->namesake = earlier->namesake;
        earlier->namesake = (Declared *)symbol;
    }
    enter_symbol(arena, table, symbol);
    /* A type may hide any but the prelude's. */
    if (symbol->kind == SYMBOL_TYPE && file->used.count)
        make_twins(symbol, map_get(&file->used.items[0]->declared[SYMBOL_TYPE], symbol->name));
}

static void declare(const Walk *walk, SymbolKind kind, Word name)
{
    Symbol *symbol = note_declaration(walk, kind, name);
    if (kind == SYMBOL_VALUE) {
        note_values(walk, walk->statement->value);
        open_extent(walk->file, symbol, walk->block, walk->statement->span.end + 1);
        return;
    }
    if (kind == SYMBOL_JOB)
        PUSH(walk->file->names->arena, walk->realm->jobs, symbol);
    else
        enter_declared(walk, symbol);
    if (kind != SYMBOL_SUBSYSTEM)
        add_realm(walk, symbol);
}

/* `cluster` is a type too, so in a template `cluster n { ... }` may ask for `n` of them. */
static bool declares_by_table(const Walk *walk, SymbolKind kind, Word name)
{
    if (is_top_level(walk))
        return true;
    if (!walk->realm->is_template || walk->in_resource || kind == SYMBOL_TYPE || kind == SYMBOL_SUBSYSTEM)
        return false;
    return !find_symbol(walk->file, SYMBOL_TYPE, walk->statement->head.text) ||
           !find_symbol(walk->file, SYMBOL_VALUE, spelling(walk, name));
}

static bool walk_declaration(const Walk *walk)
{
    static const struct {
        const char *word;
        SymbolKind kind;
        bool is_keyword;
    } words[] = {
        {"let", SYMBOL_VALUE, true},         {"param", SYMBOL_VALUE, true},
        {"job", SYMBOL_JOB, true},           {"batch", SYMBOL_JOB, true},
        {"template", SYMBOL_TEMPLATE, true}, {"subsystem", SYMBOL_SUBSYSTEM, false},
        {"type", SYMBOL_TYPE, false},        {"reservation", SYMBOL_RESERVATION, false},
        {"cluster", SYMBOL_CLUSTER, false},
    };
    const Statement *statement = walk->statement;
    Word name = statement->name;
    if (statement->kind == STATEMENT_PLAIN && statement->arguments.count == 1 &&
        bare_name(statement->arguments.items[0]))
        name = statement->arguments.items[0]->name;
    for (size_t i = 0; name.text && i < LENGTH_OF(words); i++) {
        if (same_text(words[i].word, statement->head.text) &&
            (words[i].is_keyword || declares_by_table(walk, words[i].kind, name))) {
            declare(walk, words[i].kind, name);
            return true;
        }
    }
    return false;
}

/* What has a body of its own though it has no name: `defaults`, and a header that is still being typed. */
static bool is_nameless_realm(const Walk *walk)
{
    const Statement *statement = walk->statement;
    const char *head = statement->head.text;
    if (statement->kind == STATEMENT_BROKEN)
        return is_top_level(walk) || same_text(head, "job") || same_text(head, "batch");
    return same_text(head, "defaults") &&
           (is_top_level(walk) || !find_symbol(walk->file, SYMBOL_TYPE, "defaults"));
}

static void walk_statement(Walk walk)
{
    const Statement *statement = walk.statement;
    Arena *arena = walk.file->names->arena;
    if (statement->kind == STATEMENT_BROKEN)
        PUSH(arena, walk.file->unread,
             (Span){statement->span.origin, statement->span.start,
                    statement->body ? statement->body->span.start : statement->span.end});
    if (statement->kind == STATEMENT_IF) {
        walk_if(walk);
    } else if (statement->kind == STATEMENT_USE) {
        note_module(&walk);
    } else if (statement->kind == STATEMENT_CALL) {
        const Expr *call = statement->value->kind == EXPR_CALL ? statement->value : NULL;
        if (call)
            PUSH(arena, walk.realm->calls, note_reference(&walk, SYMBOL_TEMPLATE, call->name, call));
    } else if (walk_declaration(&walk)) {
        return;
    } else if (is_nameless_realm(&walk)) {
        add_realm(&walk, NULL);
    } else {
        note_request(&walk);
        walk.in_resource = true;
        walk_body(walk, statement->body);
        walk_statements(walk, &statement->alternatives);
    }
}

static void walk_statements(Walk walk, const Statements *statements)
{
    EACH (statement, *statements) {
        walk.statement = *statement;
        walk_statement(walk);
    }
}

void walk_names(NamedFile *file)
{
    const Block *root = file->tree->root;
    walk_statements((Walk){file, &file->names->program, .block = root}, &root->statements);
    for (uint32_t i = 0, top_level = file->realms.count; i < top_level; i++)
        walk_realm(file, file->realms.items[i]);
    link_calls(file, &file->names->program);
    EACH (realm, file->realms)
        link_calls(file, *realm);
}
