#include "compiler/eval/values/expression.h"

#include <inttypes.h>

#include "compiler/base/limits.h"
#include "compiler/eval/module.h"
#include "compiler/eval/values/binding.h"
#include "compiler/eval/values/list.h"
#include "compiler/eval/values/record.h"

Span literal_span(const Expr *expr)
{
    bool is_literal = expr->kind == EXPR_QUANTITY || expr->kind == EXPR_STRING;
    EACH (operand, expr->operands)
        is_literal &= (*operand)->kind == EXPR_PIECE;
    return is_literal ? expr->span : (Span){0};
}

bool advise_on_cell(Diagnostic *wrong, Value found)
{
    bool is_cell = found.kind == VALUE_STRING && found.cell.origin;
    if (is_cell)
        add_advice(wrong, "a cell is text: read a number or an amount from it with `number(...)`");
    return is_cell;
}

Value reject_value(const Scope *scope, const Expr *expr, Value found, const char *wanted)
{
    if (found.kind == VALUE_ERROR)
        return found;
    Diagnostic *wrong =
        complain(scope, E_VALUE_TYPE, expr->span, "expected %s, found %s", wanted, value_phrase(found));
    Arena *arena = scope->evaluator->arena;
    bool is_literal = expr->kind == EXPR_INTEGER || expr->kind == EXPR_DECIMAL || expr->kind == EXPR_QUANTITY;
    if (wrong && same_text(wanted, "a string") && is_literal)
        add_fix(wrong, expr->span, arena_printf(arena, "\"%s\"", span_text(arena, expr->span)),
                "put it in quotes");
    else if (same_text(wanted, "a string"))
        add_advice(wrong, "\"\\(...)\" turns any value into a string");
    else if (!advise_on_cell(wrong, found))
        add_advice(wrong, found.kind == VALUE_STRING ? "write %s, without quotes" : "write %s", wanted);
    return ERROR_VALUE;
}

/* In `n-m` the hyphen is part of one name, which may not be what was meant. */
static bool suggest_subtraction(const Scope *scope, Diagnostic *unknown, Word name)
{
    Arena *arena = scope->evaluator->arena;
    for (size_t at = 0; name.text[at] && at < MAX_NESTING; at++) {
        Word left = {name.text[at] == '-' ? arena_strndup(arena, name.text, at) : NULL, name.span};
        Word right = {name.text + at + 1, name.span};
        if (left.text && find_name(scope, NAMES_VALUES, left) && find_name(scope, NAMES_VALUES, right)) {
            add_fix(unknown, name.span, arena_printf(arena, "%s - %s", left.text, right.text),
                    "a `-` before a letter is part of the name; add spaces to subtract");
            return true;
        }
    }
    return false;
}

static void reject_name(const Scope *scope, Word name, bool wants_text)
{
    if (scope->module->incomplete)
        return;
    Diagnostic *unknown = complain(scope, E_UNKNOWN_NAME, name.span, "unknown name `%s`", name.text);
    if (!unknown || suggest_subtraction(scope, unknown, name))
        return;
    Nearest nearest = {.word = name.text};
    offer_names(scope, NAMES_VALUES, &nearest);
    nearest_offer(&nearest, "true");
    nearest_offer(&nearest, "false");
    add_suggestion(unknown, name.span, nearest.best);
    if (wants_text)
        add_fix(unknown, name.span, arena_printf(scope->evaluator->arena, "\"%s\"", name.text),
                "put it in quotes if it is text");
    else if (!nearest.best)
        add_advice(unknown, "declare it with `let %s = ...`, or put it in quotes if it is text", name.text);
}

static Value evaluate_name(const Scope *scope, const Expr *expr, bool wants_text)
{
    const Binding *binding = find_name(scope, NAMES_VALUES, expr->name);
    if (!binding)
        reject_name(scope, expr->name, wants_text);
    return binding ? binding_value(binding) : ERROR_VALUE;
}

static Value reject_field(const Scope *scope, const Expr *expr, Value found)
{
    const char *field = expr->operands.items[1]->text;
    Diagnostic *wrong =
        found.kind == VALUE_ERROR
            ? NULL
            : complain(scope, E_VALUE_TYPE, expr->span, "%s has no field `%s`", value_phrase(found), field);
    if (found.kind == VALUE_LIST)
        add_advice(wrong, "take it from each record: `[x.%s for x in ...]`", field);
    else
        add_advice(wrong, "only a record has fields; to add an ending, write \"\\(...).%s\"", field);
    return ERROR_VALUE;
}

static Value evaluate_index(const Scope *scope, const Expr *expr)
{
    const Expr *list_expr = expr->operands.items[0], *index_expr = expr->operands.items[1];
    Value list = evaluate_expr(scope, list_expr), position = evaluate_expr(scope, index_expr);
    int64_t index;
    if (list.kind == VALUE_RECORD)
        return position.kind == VALUE_STRING ? record_field(scope, list, index_expr, position.string)
                                             : reject_value(scope, index_expr, position, "a string");
    if (index_expr->kind == EXPR_PIECE)
        return reject_field(scope, expr, list);
    if (!value_is_sequence(list))
        return reject_value(scope, list_expr, list, "a list");
    if (!value_to_integer(position, &index))
        return reject_value(scope, index_expr, position, "an integer");
    uint64_t length = sequence_length(list);
    if (index >= 0 && (uint64_t)index < length)
        return sequence_at(list, (uint64_t)index);
    add_advice(complain(scope, E_BAD_VALUE, index_expr->span,
                        "index %" PRId64 " is outside a list of %" PRIu64, index, length),
               "count from 0; the last index is `len(list) - 1`");
    return ERROR_VALUE;
}

static Value evaluate_unary(const Scope *scope, const Expr *expr)
{
    bool truth;
    if (expr->operation == OPERATOR_NEGATE)
        return apply_negation(scope, expr, evaluate_expr(scope, expr->operands.items[0]));
    return evaluate_boolean(scope, expr->operands.items[0], &truth) ? boolean_value(!truth) : ERROR_VALUE;
}

static Value evaluate_binary(const Scope *scope, const Expr *expr)
{
    const Expr *left = expr->operands.items[0], *right = expr->operands.items[1];
    if (expr->operation == OPERATOR_AND || expr->operation == OPERATOR_OR) {
        bool truth;
        if (!evaluate_boolean(scope, left, &truth))
            return ERROR_VALUE;
        bool decided = truth == (expr->operation == OPERATOR_OR);
        return decided || evaluate_boolean(scope, right, &truth) ? boolean_value(truth) : ERROR_VALUE;
    }
    Value left_value = evaluate_expr(scope, left);
    return apply_binary(scope, expr, left_value, evaluate_expr(scope, right));
}

static Value evaluate_by_kind(const Scope *scope, const Expr *expr, bool wants_text)
{
    switch (expr->kind) {
    case EXPR_INTEGER:
        return integer_value(expr->integer);
    case EXPR_DECIMAL:
        return decimal_value(expr->decimal);
    case EXPR_QUANTITY:
        return (Value){.kind = VALUE_QUANTITY, .quantity = expr->quantity};
    case EXPR_BOOLEAN:
        return boolean_value(expr->boolean);
    case EXPR_NAME:
        return evaluate_name(scope, expr, wants_text);
    case EXPR_PIECE:
        return string_value(expr->text);
    case EXPR_STRING:
    case EXPR_WORD:
        return evaluate_text(scope, expr);
    case EXPR_LIST:
        return evaluate_list(scope, expr);
    case EXPR_COMPREHENSION:
        return evaluate_comprehension(scope, expr);
    case EXPR_PARENS:
        return evaluate_expr(scope, expr->operands.items[0]);
    case EXPR_UNARY:
        return evaluate_unary(scope, expr);
    case EXPR_BINARY:
        return evaluate_binary(scope, expr);
    case EXPR_RANGE:
        return evaluate_range(scope, expr);
    case EXPR_INDEX:
        return evaluate_index(scope, expr);
    case EXPR_CALL:
        return evaluate_function(scope, expr);
    case EXPR_BINDING:
        add_advice(complain(scope, E_ARGUMENTS, expr->span, "a function takes its arguments by position"),
                   "leave out `%s =`", expr->name.text);
        break;
    case EXPR_ERROR:
        break;
    }
    return ERROR_VALUE;
}

static Value evaluate_counted(const Scope *scope, const Expr *expr, bool wants_text)
{
    Value value = spend(scope, expr->span, 1) ? evaluate_by_kind(scope, expr, wants_text) : ERROR_VALUE;
    scope->evaluator->error_values += value.kind == VALUE_ERROR;
    return value;
}

Value evaluate_expr(const Scope *scope, const Expr *expr)
{
    return evaluate_counted(scope, expr, false);
}

Value evaluate_string_value(const Scope *scope, const Expr *expr)
{
    Value value = evaluate_counted(scope, expr, true);
    return value.kind == VALUE_STRING ? value : reject_value(scope, expr, value, "a string");
}

const char *evaluate_string(const Scope *scope, const Expr *expr)
{
    Value value = evaluate_string_value(scope, expr);
    return value.kind == VALUE_STRING ? value.string : NULL;
}

const char *evaluate_key(const Scope *scope, const Expr *expr)
{
    return expr->kind == EXPR_NAME ? expr->name.text : evaluate_string(scope, expr);
}

bool evaluate_boolean(const Scope *scope, const Expr *expr, bool *truth)
{
    Value value = evaluate_expr(scope, expr);
    if (value.kind != VALUE_BOOLEAN)
        value = reject_value(scope, expr, value, "`true` or `false`");
    *truth = value.kind == VALUE_BOOLEAN && value.boolean;
    return value.kind == VALUE_BOOLEAN;
}

static void reject_bare_time(const Scope *scope, const Expr *expr)
{
    Diagnostic *bare = complain(scope, E_DURATION_UNIT, expr->span, "this time has no unit");
    Span end = {expr->span.origin, expr->span.end, expr->span.end};
    if (expr->kind == EXPR_INTEGER || expr->kind == EXPR_DECIMAL) {
        add_fix(bare, end, "m", "add `m` for minutes, as Slurm reads it");
        add_fix(bare, end, "s", "add `s` for seconds, as a jobspec reads it");
    } else {
        add_advice(bare, "multiply a number by a time, as in `n * 1m`; Slurm's `1-12` is `1d12h`");
    }
}

bool evaluate_seconds(const Scope *scope, const Expr *expr, double *seconds)
{
    Value value = evaluate_expr(scope, expr);
    if (value_is_number(value))
        reject_bare_time(scope, expr);
    else if (value.kind != VALUE_QUANTITY)
        reject_value(scope, expr, value, "a time such as `1h30m`");
    else if (value.quantity.unit->dimension != DIMENSION_TIME)
        add_advice(complain(scope, E_DIMENSION, expr->span, "expected a time, but `%s` is the unit of %s",
                            value.quantity.unit->name, value_phrase(value)),
                   "use ms, s, m, h or d");
    else if ((*seconds = quantity_seconds(value.quantity)) < 0)
        add_advice(complain(scope, E_BAD_VALUE, expr->span, "this time is negative"),
                   "write one of 0s or more");
    else
        return true;
    return false;
}
