#include "compiler/syntax/visit.h"

static void visit_expr(const Expr *expr, const Visitor *visitor)
{
    if (!expr || !visitor->expr)
        return;
    visitor->expr(expr, visitor->context);
    EACH (operand, expr->operands)
        visit_expr(*operand, visitor);
}

static void visit_key(const Expr *key, const Visitor *visitor)
{
    if (key && key->kind != EXPR_NAME)
        visit_expr(key, visitor);
}

static void visit_header(const Statement *statement, const Visitor *visitor)
{
    EACH (key, statement->key)
        visit_key(*key, visitor);
    EACH (argument, statement->arguments)
        (statement->kind == STATEMENT_AFTER ? visit_key : visit_expr)(*argument, visitor);
    (statement->kind == STATEMENT_VIA ? visit_key : visit_expr)(statement->value, visitor);
    (same_text(statement->phrase.text, "per") ? visit_key : visit_expr)(statement->phrase_value, visitor);
    visit_key(statement->label, visitor);
    EACH (test, statement->tests) {
        if ((*test)->kind != EXPR_BINARY)
            continue;
        visit_key((*test)->operands.items[0], visitor);
        visit_expr((*test)->operands.items[1], visitor);
    }
}

static void visit_statements(const Statements *statements, const Block *scope, const Visitor *visitor)
{
    EACH (item, *statements) {
        const Statement *statement = *item;
        if (visitor->statement)
            visitor->statement(statement, scope, visitor->context);
        visit_header(statement, visitor);
        if (statement->body)
            visit_statements(&statement->body->statements,
                             statement->kind == STATEMENT_IF ? scope : statement->body, visitor);
        if (statement->otherwise)
            visit_statements(&statement->otherwise->statements, scope, visitor);
        visit_statements(&statement->alternatives, scope, visitor);
    }
}

void visit_block(const Block *block, const Visitor *visitor)
{
    visit_statements(&block->statements, block, visitor);
}
