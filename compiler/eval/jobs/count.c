/* From a value to the count of a resource. */
#include <inttypes.h>
#include <stdlib.h>

#include "compiler/eval/jobs/draft.h"
#include "compiler/eval/values/expression.h"

static bool check_positive(const Scope *scope, const Expr *expr, int64_t number)
{
    if (number < 1)
        add_advice(complain(scope, E_COUNT, expr->span, "a count of %" PRId64 " asks for nothing", number),
                   "leave the statement out, or put it in an `if`");
    return number >= 1;
}

bool evaluate_positive(const Scope *scope, const Expr *expr, int64_t *number)
{
    Value value = evaluate_expr(scope, expr);
    const Unit *unit;
    if (!value_is_number(value))
        value = reject_value(scope, expr, value, "a whole number");
    return to_common_unit(scope, expr->span, &value, 1, number, &unit) &&
           check_positive(scope, expr, *number);
}

static bool check_unit(const Scope *scope, const Expr *expr, const Type *type, const Unit *unit)
{
    static const char *const examples[] = {[DIMENSION_NONE] = "4",
                                           [DIMENSION_BYTES] = "32GiB",
                                           [DIMENSION_POWER] = "400W",
                                           [DIMENSION_RATE] = "10Gbps",
                                           [DIMENSION_TIME] = "1h"};
    if (!unit || unit->dimension == type->dimension)
        return true;
    add_advice(complain(scope, E_DIMENSION, expr->span, "`%s` takes %s, but `%s` is the unit of %s",
                        type->name, dimension_phrase(type->dimension), unit->name,
                        dimension_phrase(unit->dimension)),
               "write it like `%s %s`", type->name, examples[type->dimension]);
    return false;
}

static bool count_of_range(const Scope *scope, const Expr *expr, const Range *range, Count *count)
{
    *count = range->count;
    if (!range->open && count->max == 0)
        count->max = -1; /* or it would read as open */
    const char *fault = count_range_fault(*count);
    if (fault)
        add_advice(complain(scope, E_RANGE, expr->span, "%s", fault),
                   "write the least count first, as in `2..8`");
    return !fault;
}

static int ascending(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static bool count_of_list(const Scope *scope, const Expr *expr, const List *list, Count *count,
                          const Unit **unit)
{
    if (!list->count) {
        add_advice(complain(scope, E_COUNT, expr->span, "an empty list allows no count"),
                   "write it like `[4, 9, 16]`");
        return false;
    }
    Integers *choices = NEW(scope->evaluator->arena, Integers);
    int64_t *numbers = choices->items = arena_alloc(scope->evaluator->arena, list->count * sizeof *numbers);
    if (!spend(scope, expr->span, list->count) ||
        !to_common_unit(scope, expr->span, list->items, list->count, numbers, unit))
        return false;
    qsort(numbers, list->count, sizeof *numbers, ascending);
    for (uint32_t i = 0; i < list->count; i++)
        if (!i || numbers[i] != numbers[choices->count - 1])
            numbers[choices->count++] = numbers[i];
    *count = count_exactly(numbers[0]);
    if (choices->count > 1) {
        count->kind = COUNT_LIST;
        count->max = numbers[choices->count - 1];
        count->choices = choices;
    }
    return check_positive(scope, expr, count->min);
}

void evaluate_count(const Scope *scope, const Expr *expr, Resource *resource)
{
    Value value = evaluate_expr(scope, expr);
    Count count;
    const Unit *unit = NULL;
    bool valid;
    if (value.kind == VALUE_RANGE) {
        unit = value.range->unit;
        valid = count_of_range(scope, expr, value.range, &count);
    } else if (value.kind == VALUE_LIST) {
        valid = count_of_list(scope, expr, value.list, &count, &unit);
    } else {
        int64_t number = 0;
        valid =
            (value.kind != VALUE_QUANTITY || check_unit(scope, expr, resource->type, value.quantity.unit)) &&
            to_common_unit(scope, expr->span, &value, 1, &number, &unit) &&
            check_positive(scope, expr, number);
        count = count_exactly(number);
    }
    resource->miscounted = !valid || !check_unit(scope, expr, resource->type, unit);
    if (!resource->miscounted) {
        resource->count = count;
        resource->unit = unit ? unit->name : NULL;
    }
}
