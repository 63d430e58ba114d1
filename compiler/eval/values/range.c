/* Ranges, and the one unit that the numbers of a count must share. */
#include "compiler/eval/values/expression.h"

static bool reject_fraction(const Scope *scope, Span span, Value value)
{
    const char *text = value_text(scope, span, value);
    if (value.kind == VALUE_DECIMAL && (value.decimal >= 0x1p63 || value.decimal <= -0x1p63))
        add_advice(complain(scope, E_ARITHMETIC, span, "%s overflows", text), "keep numbers within 64 bits");
    else
        add_advice(complain(scope, E_COUNT, span, "%s is not a whole number%s", text ? text : "this",
                            value.kind == VALUE_QUANTITY ? " of any unit" : ""),
                   "round it with `ceil(...)` or `floor(...)`");
    return false;
}

static bool check_alike(const Scope *scope, Span span, const Value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i].kind == VALUE_ERROR)
            return false;
        if (!value_is_number(values[i]) && values[i].kind != VALUE_QUANTITY) {
            Diagnostic *wrong = complain(scope, E_VALUE_TYPE, span,
                                         "expected a number or an amount, found %s", value_phrase(values[i]));
            if (!advise_on_cell(wrong, values[i]))
                add_advice(wrong, "write it like `4` or `32GiB`, without quotes");
            return false;
        }
        int order;
        if (!compare_values(values[0], values[i], &order)) {
            add_advice(complain(scope, E_DIMENSION, span, "this mixes %s and %s", value_phrase(values[0]),
                                value_phrase(values[i])),
                       "give each number a unit of the same kind, as in `4GiB..8GiB`");
            return false;
        }
    }
    return true;
}

bool to_common_unit(const Scope *scope, Span span, const Value *values, size_t count, int64_t *numbers,
                    const Unit **unit)
{
    *unit = NULL;
    if (!check_alike(scope, span, values, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (values[i].kind != VALUE_QUANTITY && !value_to_integer(values[i], &numbers[i]))
            return reject_fraction(scope, span, values[i]);
        if (values[i].kind == VALUE_QUANTITY && (!*unit || values[i].quantity.unit->scale < (*unit)->scale))
            *unit = values[i].quantity.unit;
    }
    for (size_t done = 0; *unit && done < count;) {
        Quantity converted;
        if (!quantity_convert(values[done].quantity, *unit, &converted)) {
            add_advice(
                complain(scope, E_ARITHMETIC, span, "this overflows when counted in %s", (*unit)->name),
                "write whole numbers of one unit");
            return false;
        }
        if (converted.amount.denominator == 1) {
            numbers[done++] = converted.amount.numerator;
        } else if ((*unit)->smaller) {
            *unit = unit_named((*unit)->smaller);
            done = 0;
        } else {
            return reject_fraction(scope, span, values[done]);
        }
    }
    return true;
}

/* Only what would keep a range from advancing; a count has more rules. */
static bool check_step(const Scope *scope, const Expr *expr, Count range)
{
    if (range.step_operator == '+')
        range.min = 1;
    range.max = 0;
    const char *fault = count_range_fault(range);
    if (fault)
        add_advice(complain(scope, E_RANGE, expr->span, "%s", fault),
                   "write it like `2..64 by 2` or `2..64 by *2`");
    return !fault;
}

Value evaluate_range(const Scope *scope, const Expr *expr)
{
    const Expr *end = expr->operands.items[1], *step = expr->operands.items[2];
    Value parts[3] = {evaluate_expr(scope, expr->operands.items[0])};
    parts[1] = end ? evaluate_expr(scope, end) : parts[0];
    parts[2] = step ? evaluate_expr(scope, step) : integer_value(1);
    /* A factor is a plain number, and so may a step be: it then counts in the range's unit. */
    bool step_has_unit = expr->operation == OPERATOR_ADD && parts[2].kind == VALUE_QUANTITY;
    int64_t numbers[3];
    Range *range = NEW(scope->evaluator->arena, Range);
    if (!to_common_unit(scope, expr->span, parts, step_has_unit ? 3 : 2, numbers, &range->unit))
        return ERROR_VALUE;
    if (!step_has_unit && !value_to_integer(parts[2], &numbers[2]))
        return reject_value(scope, step ? step : expr, parts[2], "an integer");
    range->open = !end;
    range->count = (Count){.kind = COUNT_RANGE,
                           .min = numbers[0],
                           .max = end ? numbers[1] : 0,
                           .step = numbers[2],
                           .step_operator = *operator_spelling(expr->operation)};
    return check_step(scope, expr, range->count) ? (Value){.kind = VALUE_RANGE, .range = range} : ERROR_VALUE;
}
