#include "compiler/base/limits.h"
#include "compiler/syntax/build.h"
#include "compiler/syntax/syntax_error.h"

/* Marks the error that stands for a tree past the limit, so what is built on it is not reported again. */
enum { TOO_DEEP = MAX_NESTING + 1 };

Exprs exprs_add(Builder *builder, Exprs exprs, Expr *expr)
{
    PUSH(builder->arena, exprs, expr);
    return exprs;
}

Expr *expr_new(Builder *builder, ExprKind kind, Span span)
{
    Expr *expr = NEW(builder->arena, Expr);
    expr->kind = kind;
    expr->span = span;
    return expr;
}

Expr *expr_error(Builder *builder, Span span)
{
    return expr_new(builder, EXPR_ERROR, span);
}

/* Depth is counted here because `a+a+a...` is a deep tree on a shallow parser stack. */
Expr *expr_group(Builder *builder, ExprKind kind, Exprs operands, Span span)
{
    uint32_t deepest = 0;
    EACH (operand, operands)
        if (*operand && (*operand)->depth > deepest)
            deepest = (*operand)->depth;
    if (deepest == MAX_NESTING)
        report_too_deep(builder, span);
    Expr *expr = expr_new(builder, deepest < MAX_NESTING ? kind : EXPR_ERROR, span);
    expr->depth = deepest < MAX_NESTING ? deepest + 1 : TOO_DEEP;
    if (expr->kind != EXPR_ERROR)
        expr->operands = operands;
    return expr;
}

static Expr *operate(Builder *builder, ExprKind kind, Operator operation, Exprs operands, Span span)
{
    operands.items = arena_copy(builder->arena, operands.items, operands.count * sizeof(Expr *));
    Expr *expr = expr_group(builder, kind, operands, span);
    expr->operation = operation;
    return expr;
}

#define OPERANDS(count, ...) ((Exprs){(Expr *[]){__VA_ARGS__}, count, count})

Expr *expr_name(Builder *builder, Span span)
{
    Expr *expr = expr_new(builder, EXPR_NAME, span);
    expr->name = word_at(builder, span);
    return expr;
}

Expr *expr_member(Builder *builder, Span sweep, Span number)
{
    Expr *expr = expr_name(builder, span_join(sweep, number));
    expr->name.text = arena_printf(builder->arena, "%s.%s", span_text(builder->arena, sweep),
                                   span_text(builder->arena, number));
    return expr;
}

Expr *expr_boolean(Builder *builder, bool truth, Span span)
{
    Expr *expr = expr_new(builder, EXPR_BOOLEAN, span);
    expr->boolean = truth;
    return expr;
}

Expr *expr_unary(Builder *builder, Operator operation, Expr *operand, Span span)
{
    return operate(builder, EXPR_UNARY, operation, OPERANDS(1, operand), span);
}

Expr *expr_binary(Builder *builder, Operator operation, Expr *left, Expr *right)
{
    return operate(builder, EXPR_BINARY, operation, OPERANDS(2, left, right),
                   span_join(left->span, right->span));
}

Expr *expr_range(Builder *builder, Expr *start, Expr *end, Span span)
{
    return operate(builder, EXPR_RANGE, OPERATOR_ADD, OPERANDS(3, start, end, NULL), span);
}

Expr *expr_stepped(Builder *builder, Expr *range, Operator operation, Expr *step)
{
    if (range->kind == EXPR_ERROR)
        return range;
    return operate(builder, EXPR_RANGE, operation,
                   OPERANDS(3, range->operands.items[0], range->operands.items[1], step),
                   span_join(range->span, step->span));
}

Expr *expr_index(Builder *builder, Expr *list, Expr *index, Span span)
{
    return operate(builder, EXPR_INDEX, OPERATOR_ADD, OPERANDS(2, list, index), span);
}

Expr *expr_field(Builder *builder, Expr *record, Expr *label)
{
    Expr *key = label;
    if (label->kind == EXPR_NAME) {
        key = expr_new(builder, EXPR_PIECE, label->span);
        key->text = label->name.text;
    }
    return expr_index(builder, record, key, span_join(record->span, key->span));
}

Expr *expr_path(Builder *builder, Exprs labels)
{
    Expr *expr = labels.items[0];
    for (uint32_t i = 1; i < labels.count; i++)
        expr = expr_field(builder, expr, labels.items[i]);
    return expr;
}

Expr *expr_comprehension(Builder *builder, Expr *item, Exprs variables, Expr *condition, Span span)
{
    Exprs operands = exprs_add(builder, (Exprs){0}, item);
    EACH (variable, variables)
        operands = exprs_add(builder, operands, *variable);
    return expr_group(builder, EXPR_COMPREHENSION, exprs_add(builder, operands, condition), span);
}

Expr *expr_call(Builder *builder, Span name, Exprs arguments, Span span)
{
    Expr *expr = expr_group(builder, EXPR_CALL, arguments, span);
    expr->name = word_at(builder, name);
    return expr;
}

/* Always a binding, even over an error, so that its name is still declared. */
Expr *expr_binding(Builder *builder, Span name, Expr *value)
{
    Expr *expr = expr_new(builder, EXPR_BINDING, value ? span_join(name, value->span) : name);
    expr->name = word_at(builder, name);
    if (value) {
        expr->operands = exprs_add(builder, expr->operands, value);
        expr->depth = value->depth;
    }
    return expr;
}
