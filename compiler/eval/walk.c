#include "compiler/eval/walk.h"

#include "compiler/base/limits.h"
#include "compiler/eval/module.h"
#include "compiler/eval/values/binding.h"
#include "compiler/eval/values/expression.h"

/* Whichever branch was meant may have declared a name, and its uses are not to blame. */
static void bind_undecided(Scope *scope, const Block *block)
{
    while (block) {
        const Block *next = NULL;
        EACH (item, block->statements) {
            const Statement *statement = *item;
            if ((statement->kind == STATEMENT_LET || statement->kind == STATEMENT_PARAM) &&
                !find_clash(scope, NAMES_VALUES, statement->name.text))
                bind_value(scope, &statement->name, ERROR_VALUE);
            if (statement->kind != STATEMENT_IF)
                continue;
            bind_undecided(scope, statement->body);
            bind_undecided(scope, next);
            next = statement->otherwise;
        }
        block = next;
    }
}

static const Statement *else_if(const Statement *conditional)
{
    const Block *otherwise = conditional->otherwise;
    bool is_chained =
        otherwise && otherwise->statements.count == 1 && otherwise->statements.items[0]->kind == STATEMENT_IF;
    return is_chained ? otherwise->statements.items[0] : NULL;
}

static void choose(Scope *scope, const Statement *conditional, const Walker *walker)
{
    bool truth;
    while (evaluate_boolean(scope, conditional->value, &truth)) {
        if (!truth && else_if(conditional)) {
            conditional = else_if(conditional);
            continue;
        }
        LexicalScope outer = scope_enter(&scope->lexical, SCOPE_BRANCH);
        if (truth || conditional->otherwise)
            walk_statements(scope, truth ? conditional->body : conditional->otherwise, walker);
        scope_leave(&scope->lexical, SCOPE_BRANCH, outer);
        return;
    }
    bind_undecided(scope, conditional->body);
    bind_undecided(scope, conditional->otherwise);
    walker->lose(scope, NULL, walker->context);
}

static void walk_statement(Scope *scope, const Statement *statement, const Walker *walker)
{
    switch (statement->kind) {
    case STATEMENT_BROKEN:
        if (declares_broken_value(statement))
            bind_value(scope, &statement->name, ERROR_VALUE);
        else
            walker->lose(scope, statement, walker->context);
        break;
    case STATEMENT_LET:
        bind_value(scope, &statement->name, evaluate_expr(scope, statement->value));
        break;
    case STATEMENT_IF:
        choose(scope, statement, walker);
        break;
    case STATEMENT_CALL:
        if (!expand_template(scope, statement->value, walker))
            walker->lose(scope, NULL, walker->context);
        break;
    default:
        walker->visit(scope, statement, walker->context);
        break;
    }
}

void walk_statements(Scope *scope, const Block *block, const Walker *walker)
{
    /* The file itself is no block. Templates can stack more blocks than any one source holds. */
    if (scope->block_depth++ > MAX_NESTING)
        pass_limit(scope, (Span){block->span.origin, block->span.start, block->span.start + 1},
                   "blocks may nest at most 256 deep, through templates too", "flatten it");
    EACH (statement, block->statements)
        if (spend(scope, (*statement)->header, 1))
            walk_statement(scope, *statement, walker);
    scope->block_depth--;
    if (block->unclosed || scope->evaluator->halted)
        walker->lose(scope, NULL, walker->context);
}

void walk_block(const Scope *outer, const Block *block, const Walker *walker)
{
    Scope scope = *outer;
    scope_enter(&scope.lexical, SCOPE_BLOCK);
    walk_statements(&scope, block, walker);
}
