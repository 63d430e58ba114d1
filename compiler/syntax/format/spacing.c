/* Which neighbours on a line touch. Tokens tell most of it; the tree tells `a - 1` from `core -1`. */
#include "compiler/syntax/format/parts.h"
#include "compiler/syntax/visit.h"
#include "grammar/parser.h"

bool token_opens_bracket(const Token *token)
{
    return token->kind == TOKEN_PAREN_OPEN || token->kind == TOKEN_CALL_OPEN ||
           token->kind == TOKEN_BRACKET_OPEN || token->kind == TOKEN_INSERT_OPEN;
}

bool token_closes_bracket(const Token *token)
{
    return token->kind == TOKEN_PAREN_CLOSE || token->kind == TOKEN_BRACKET_CLOSE;
}

static void mark_left_operand(const Expr *expr, void *context)
{
    bool *ends_left_operand = context;
    if (expr->kind == EXPR_BINARY || expr->kind == EXPR_INDEX)
        ends_left_operand[expr->operands.items[0]->span.end] = true;
}

Spacing spacing_start(const SyntaxTree *tree, Arena *arena)
{
    bool *ends_left_operand = arena_alloc(arena, (tree->source->length + 1) * sizeof(bool));
    visit_block(tree->root, &(Visitor){.expr = mark_left_operand, .context = ends_left_operand});
    return (Spacing){.ends_left_operand = ends_left_operand, .previous.kind = TOKEN_END};
}

void spacing_advance(Spacing *spacing, const Token *token)
{
    spacing->before_previous = spacing->previous;
    spacing->previous = *token;
}

static bool starts_operand(int kind)
{
    return kind == TOKEN_NAME || kind == TOKEN_NUMBER || kind == TOKEN_CLOCK || kind == TOKEN_QUOTE_OPEN ||
           kind == TOKEN_LITERAL || kind == TOKEN_TRUE || kind == TOKEN_FALSE || kind == TOKEN_PAREN_OPEN ||
           kind == TOKEN_BRACKET_OPEN || kind == TOKEN_MINUS;
}

static bool previous_clings(const Spacing *spacing, const Token *next)
{
    switch (spacing->previous.kind) {
    case TOKEN_DOT:
        return true;
    case TOKEN_DOTS:
        return starts_operand(next->kind);
    case TOKEN_BRACE_OPEN:
        return next->kind == TOKEN_BRACE_CLOSE;
    case TOKEN_MINUS:
    case TOKEN_PLUS:
    case TOKEN_STAR:
    case TOKEN_CARET:
        return !spacing->ends_left_operand[spacing->before_previous.end];
    default:
        return token_opens_bracket(&spacing->previous);
    }
}

static bool next_clings(const Spacing *spacing, const Token *next)
{
    switch (next->kind) {
    case TOKEN_COMMA:
    case TOKEN_DOT:
    case TOKEN_DOTS:
    case TOKEN_CALL_OPEN:
        return true;
    case TOKEN_PAREN_OPEN: /* anywhere else, touching a name would make it a call */
        return spacing->before_previous.kind == TOKEN_TEMPLATE;
    case TOKEN_BRACKET_OPEN:
        return spacing->ends_left_operand[spacing->previous.end];
    default:
        return token_closes_bracket(next);
    }
}

bool spacing_wants_space(const Spacing *spacing, const Token *next)
{
    return !previous_clings(spacing, next) && !next_clings(spacing, next);
}
