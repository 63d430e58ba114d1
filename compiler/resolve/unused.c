#include "compiler/resolve/unused.h"

#include "compiler/base/sorted.h"
#include "compiler/resolve/statement.h"
#include "compiler/syntax/doc_comment.h"

typedef VECTOR(uint32_t) Offsets;

typedef struct {
    const Statement *statement;
    const Block *block; /* with which its name ends */
} Declared;

typedef struct {
    Diagnostics *diagnostics;
    const SyntaxTree *tree;
    bool is_library;
    Arena scratch;
    Map values, templates; /* where each name is used, ascending */
    VECTOR(Declared) declared;
} Uses;

static void note_use(Uses *uses, Map *names, Word name)
{
    Offsets *offsets = map_get(names, name.text);
    if (!offsets)
        map_put(&uses->scratch, names, name.text, offsets = NEW(&uses->scratch, Offsets));
    PUSH(&uses->scratch, *offsets, name.span.start);
}

static void note_values(const Expr *expr, OperandRole role, void *context)
{
    Uses *uses = context;
    if (!expr)
        return;
    if (expr->kind == EXPR_NAME && role == OPERAND_VALUE)
        note_use(uses, &uses->values, expr->name);
    EACH (operand, expr->operands)
        note_values(*operand, OPERAND_VALUE, uses);
}

static void note_statements(Uses *uses, const Statements *statements, const Block *block)
{
    EACH (item, *statements) {
        const Statement *statement = *item;
        StatementKind kind = statement->kind;
        if (kind == STATEMENT_CALL)
            note_use(uses, &uses->templates, statement->head);
        else if (kind == STATEMENT_LET || kind == STATEMENT_PARAM || kind == STATEMENT_TEMPLATE)
            PUSH(&uses->scratch, uses->declared, (Declared){statement, block});
        visit_operands(statement, NULL, note_values, uses);
        const Block *inner[] = {statement->body, statement->otherwise};
        bool ends_names = scope_ends_names(kind == STATEMENT_IF ? SCOPE_BRANCH : SCOPE_BLOCK);
        for (int i = 0; i < 2 && inner[i]; i++)
            note_statements(uses, &inner[i]->statements, ends_names ? inner[i] : block);
        note_statements(uses, &statement->alternatives, block);
    }
}

static bool is_used_between(const Offsets *offsets, uint32_t start, uint32_t end)
{
    if (!offsets)
        return false;
    uint32_t first = count_below(offsets->items, offsets->count, start);
    return first < offsets->count && offsets->items[first] < end;
}

/* Only a `let` with its line to itself, and not if a command or script seems to want the value. */
static void suggest_removal(Uses *uses, Diagnostic *unused, const Statement *let, const Block *block)
{
    const Source *source = span_source(let->span);
    uint32_t number = source_position(source, let->span.start).line;
    Span line = source_line(source, number);
    const char *start = source->text + line.start, *after = source->text + let->span.end;
    if (start + strspn(start, " \t") != source->text + let->span.start ||
        after + strspn(after, " \t") != source->text + line.end)
        return;
    const char *mention = strstr(after, let->name.text);
    if ((mention && mention < source->text + block->span.end) ||
        doc_comment_of(&uses->scratch, uses->tree, let))
        return;
    add_fix(unused, source_span(source, line.start, source_line(source, number + 1).start), "",
            "remove the line");
}

static void check_declaration(Uses *uses, const Statement *statement, const Block *block)
{
    bool is_template = statement->kind == STATEMENT_TEMPLATE, is_global = block == uses->tree->root;
    if ((is_global && uses->is_library) || statement->name.text[0] == '_')
        return;
    const Offsets *offsets = map_get(is_template ? &uses->templates : &uses->values, statement->name.text);
    bool is_used = is_used_between(offsets, statement->span.end, block->span.end) ||
                   (is_global && is_used_between(offsets, 0, statement->span.start));
    if (is_used)
        return;
    Diagnostic *unused = report(uses->diagnostics, W_UNUSED, statement->name.span, "unused %s `%s`",
                                statement->head.text, statement->name.text);
    add_advice(unused,
               is_template ? "call it or remove it, or start its name with `_`"
                           : "use it or remove it, or start its name with `_`; in a command it is `\\(%s)`",
               statement->name.text);
    /* Another file may use a top-level name. */
    if (unused && statement->kind == STATEMENT_LET && !is_global)
        suggest_removal(uses, unused, statement, block);
}

void warn_of_unused(const SyntaxTree *tree, bool is_library, Diagnostics *diagnostics)
{
    if (tree->has_errors)
        return;
    Uses uses = {.diagnostics = diagnostics, .tree = tree, .is_library = is_library};
    note_statements(&uses, &tree->root->statements, tree->root);
    EACH (declared, uses.declared)
        check_declaration(&uses, declared->statement, declared->block);
    arena_free(&uses.scratch);
}
