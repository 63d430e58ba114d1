#include "compiler/syntax/visit.h"

static void visit_expr(const Expr *expr, const Visitor *visitor)
{
    if (!expr || !visitor->expr)
        return;
    visitor->expr(expr, visitor->context);
    EACH (operand, expr->operands)
        visit_expr(*operand, visitor);
}

static void visit_header(const Statement *statement, const Visitor *visitor)
{
    EACH (key, statement->key)
        visit_expr(*key, visitor);
    EACH (argument, statement->arguments)
        visit_expr(*argument, visitor);
    visit_expr(statement->value, visitor);
    visit_expr(statement->phrase_value, visitor);
    visit_expr(statement->label, visitor);
    EACH (test, statement->tests)
        EACH (operand, (*test)->operands)
            visit_expr(*operand, visitor);
}

static void visit_statements(const Statements *statements, const Visitor *visitor)
{
    EACH (item, *statements) {
        const Statement *statement = *item;
        if (visitor->statement)
            visitor->statement(statement, visitor->context);
        visit_header(statement, visitor);
        visit_block(statement->body, visitor);
        visit_block(statement->otherwise, visitor);
        visit_statements(&statement->alternatives, visitor);
    }
}

void visit_block(const Block *block, const Visitor *visitor)
{
    if (block)
        visit_statements(&block->statements, visitor);
}
