/*
 * The walk through a file's declarations and blocks. As in the evaluator, the top level is read in order, and
 * the bodies that stand there only afterwards, so they see all of it.
 */
#include "compiler/resolve/index/parts.h"

static void walk_statements(Walk walk, const Statements *statements);

static bool is_top_level(const Walk *walk)
{
    return walk->body == &walk->indexer->program && !walk->in_resource;
}

/* A block that lacks its `}` includes the place where that would be typed. */
static uint32_t end_of(const Block *block)
{
    return block->span.end + block->unclosed;
}

/* Returns the declarations that outlive it. */
static Extents walk_block(const Walk *walk, const Block *block, ScopeKind kind)
{
    if (!block)
        return (Extents){0};
    uint32_t kept = walk->file->open_extents.count;
    LexicalScope outer = scope_enter(walk->scope, kind);
    walk_statements(*walk, &block->statements);
    scope_leave(walk->scope, kind, outer);
    Extents declared = close_extents(walk, kept, end_of(block));
    return scope_ends_names(kind) ? (Extents){0} : declared;
}

static void walk_if(const Walk *walk)
{
    const Statement *statement = walk->statement;
    note_values(walk, statement->value);
    Extents branches[2] = {walk_block(walk, statement->body, SCOPE_BRANCH)};
    branches[1] = walk_block(walk, statement->otherwise, SCOPE_BRANCH);
    join_branches(walk, branches, statement->span.end);
}

static void walk_type(const Walk *walk, const Block *body)
{
    EACH (item, body->statements) {
        const Statement *part = *item;
        if (part->kind == STATEMENT_BROKEN)
            PUSH(walk->indexer->arena, walk->file->indexed.unread, part->span);
        bool is_within = same_text(part->head.text, "within");
        EACH (argument, part->arguments)
            if (bare_name(*argument) && (is_within || same_text(part->head.text, "subsystem")))
                note_name(walk, is_within ? NAMES_TYPES : NAMES_SUBSYSTEMS, (*argument)->name);
    }
}

static void walk_body(const Walk *outer, Body *body)
{
    const Statement *statement = body->statement;
    LexicalScope scope = body->is_template ? scope_of_template(outer->scope) : *outer->scope;
    Walk walk = {outer->indexer, outer->file, &scope, body, .statement = statement};
    if (same_text(statement->head.text, "type")) {
        if (statement->body)
            walk_type(&walk, statement->body);
        return;
    }
    uint32_t kept = walk.file->open_extents.count;
    scope_enter(&scope, SCOPE_BLOCK);
    EACH (binding, statement->arguments) {
        if ((*binding)->kind != EXPR_BINDING)
            continue;
        note_values(&walk, *binding);
        Symbol *parameter = note_declaration(&walk, NAMES_VALUES, (*binding)->name);
        parameter->parameter = *binding;
        PUSH(walk.indexer->arena, body->parameters, parameter);
        declare_symbol(&walk, parameter, (*binding)->span.end + 1);
    }
    walk_block(&walk, statement->body, SCOPE_BLOCK);
    close_extents(&walk, kept, statement->body ? end_of(statement->body) : statement->span.end);
}

static Body *add_body(const Walk *walk, bool is_template)
{
    Arena *arena = walk->indexer->arena;
    Body *body = NEW(arena, Body);
    *body = (Body){walk->statement, .is_template = is_template};
    if (!is_template)
        PUSH(arena, walk->body->inner, body);
    PUSH(arena, walk->file->bodies, body);
    if (walk->body != &walk->indexer->program)
        walk_body(walk, body);
    return body;
}

static bool may_stand(const Walk *walk, Nesting nesting)
{
    return nesting == IN_BODY || is_top_level(walk) ||
           (nesting == IN_TEMPLATE && walk->body->is_template && !walk->in_resource);
}

/* One that is misplaced is a symbol that no name refers to. */
static void declare(const Walk *walk, const DeclarationWord *word, Word name, uint32_t from)
{
    Indexer *indexer = walk->indexer;
    Namespace kind = word->names;
    Symbol *symbol = note_declaration(walk, kind, name);
    if (kind == NAMES_VALUES)
        note_values(walk, walk->statement->value);
    else if (kind != NAMES_SUBSYSTEMS)
        symbol->body = add_body(walk, kind == NAMES_TEMPLATES);
    if (!may_stand(walk, word->nesting) && !declares_broken_value(walk->statement))
        return;
    if (kind == NAMES_JOBS)
        PUSH(indexer->arena, walk->body->jobs, symbol);
    else if (kind == NAMES_RESERVATIONS)
        enter_symbol(indexer->arena, &indexer->reservations, symbol);
    else if (kind == NAMES_CLUSTERS)
        enter_symbol(indexer->arena, &walk->file->clusters, symbol);
    else
        declare_symbol(walk, symbol, from);
}

/* `cluster` is a type too, so in a template `cluster n { ... }` may ask for `n` of them. */
static bool is_request(const Walk *walk, Word name)
{
    return !is_top_level(walk) && find_symbol(walk, NAMES_TYPES, walk->statement->head.text) &&
           (!name.text || find_symbol(walk, NAMES_VALUES, spelling(walk, name)));
}

static bool walk_declaration(const Walk *walk)
{
    const Statement *statement = walk->statement;
    const DeclarationWord *word = declaration_word_of(statement);
    Word name = statement->name;
    if (statement->kind == STATEMENT_PLAIN && statement->arguments.count == 1 &&
        bare_name(statement->arguments.items[0]))
        name = statement->arguments.items[0]->name;
    if (word && word->names != NAMESPACE_COUNT && word->names != NAMES_MODULES && name.text &&
        (word->is_keyword || (may_stand(walk, word->nesting) && !is_request(walk, name)))) {
        declare(walk, word, name, statement->span.end + 1);
        return true;
    }
    /* These have a body of their own though they have no name: a header still being typed, and `defaults`. */
    bool has_body = statement->kind == STATEMENT_BROKEN
                        ? is_top_level(walk) || (word && word->names == NAMES_JOBS)
                        : word && word->names == NAMESPACE_COUNT && !is_request(walk, (Word){0});
    if (has_body)
        add_body(walk, false);
    return has_body;
}

static void walk_statement(Walk walk)
{
    const Statement *statement = walk.statement;
    if (statement->kind == STATEMENT_BROKEN)
        PUSH(walk.indexer->arena, walk.file->indexed.unread,
             (Span){statement->span.origin, statement->span.start,
                    statement->body ? statement->body->span.start : statement->span.end});
    if (statement->kind == STATEMENT_IF) {
        walk_if(&walk);
    } else if (statement->kind == STATEMENT_USE) {
        note_import(&walk);
    } else if (statement->kind == STATEMENT_CALL) {
        if (is_top_level(&walk) && !walk.file->first_call)
            walk.file->first_call = statement;
        if (statement->value->kind == EXPR_CALL)
            note_call(&walk, statement->value);
    } else if (!walk_declaration(&walk)) {
        note_header(&walk);
        walk.in_resource = true;
        walk_block(&walk, statement->body, SCOPE_BLOCK);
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

void walk_file(Indexer *indexer, File *file)
{
    LexicalScope scope = scope_of_file(&file->module);
    Walk walk = {indexer, file, &scope, .body = &indexer->program};
    const Statements *statements = &file->module.tree->root->statements;
    EACH (statement, *statements) {
        walk.statement = *statement;
        if (is_hoisted(*statement))
            declare(&walk, declaration_word_of(*statement), (*statement)->name, 0);
    }
    EACH (statement, *statements) {
        walk.statement = *statement;
        if (!is_hoisted(*statement))
            walk_statement(walk);
    }
    for (uint32_t i = 0, top_level = file->bodies.count; i < top_level; i++)
        walk_body(&walk, file->bodies.items[i]);
}
