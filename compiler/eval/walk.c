#include "compiler/eval/walk.h"

#include "compiler/base/limits.h"

static void walk_statement(Scope *scope, const Statement *statement, const Walker *walker)
{
    if (statement->kind == STATEMENT_BROKEN)
        walker->lose(scope, statement, walker->context);
    else
        walker->visit(scope, statement, walker->context);
}

void walk_block(const Scope *outer, const Block *block, const Walker *walker)
{
    Scope scope = *outer;
    EACH (statement, block->statements)
        if (spend(&scope, (*statement)->header, 1))
            walk_statement(&scope, *statement, walker);
    if (block->unclosed || scope.evaluator->halted)
        walker->lose(&scope, NULL, walker->context);
}
