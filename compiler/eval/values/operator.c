/* Arithmetic and comparisons, with units checked and overflow refused. */
#include <math.h>
#include <string.h>

#include "compiler/base/limits.h"
#include "compiler/eval/values/expression.h"

static Value reject_operands(const Scope *scope, const Expr *expr, Value left, Value right)
{
    bool has_unit = left.kind == VALUE_QUANTITY || right.kind == VALUE_QUANTITY;
    bool has_text = left.kind == VALUE_STRING || right.kind == VALUE_STRING;
    Diagnostic *wrong = complain(scope, has_unit && !has_text ? E_DIMENSION : E_VALUE_TYPE, expr->span,
                                 "`%s` cannot take %s and %s", operator_spelling(expr->operation),
                                 value_phrase(left), value_phrase(right));
    if (advise_on_cell(wrong, left) || advise_on_cell(wrong, right))
        return ERROR_VALUE;
    add_advice(wrong, has_text   ? "build text with \"\\(a)\\(b)\", and compare like with like"
                      : has_unit ? "add and compare amounts whose units measure the same thing; multiply an "
                                   "amount by a plain number"
                                 : "give both sides the same kind of value");
    return ERROR_VALUE;
}

Value reject_overflow(const Scope *scope, const Expr *expr)
{
    add_advice(complain(scope, E_ARITHMETIC, expr->span, "this overflows"), "keep numbers within 64 bits");
    return ERROR_VALUE;
}

static Value decimal_result(const Scope *scope, const Expr *expr, double decimal)
{
    return isfinite(decimal) ? decimal_value(decimal) : reject_overflow(scope, expr);
}

static Value fraction_result(Fraction fraction)
{
    return fraction.denominator == 1 ? integer_value(fraction.numerator)
                                     : decimal_value(fraction_to_double(fraction));
}

static bool to_fraction(Value number, Fraction *fraction)
{
    *fraction = (Fraction){number.kind == VALUE_INTEGER ? number.integer : 0, 1};
    return number.kind == VALUE_INTEGER || fraction_of_decimal(number.decimal, fraction);
}

/* Exact where it can be, so that 0.1 * 3 is 0.3 and `10 / 3 * 3` is a whole count. */
static Value combine_numbers(const Scope *scope, const Expr *expr, char operation, Value left, Value right)
{
    bool integers = left.kind == VALUE_INTEGER && right.kind == VALUE_INTEGER;
    Fraction a, b, exact;
    if (to_fraction(left, &a) && to_fraction(right, &b) && fraction_combine(a, operation, b, &exact))
        return integers ? fraction_result(exact) : decimal_result(scope, expr, fraction_to_double(exact));
    if (integers)
        return reject_overflow(scope, expr);
    double x = value_to_double(left), y = value_to_double(right);
    return decimal_result(scope, expr,
                          operation == '+'   ? x + y
                          : operation == '-' ? x - y
                          : operation == '*' ? x * y
                          : operation == '/' ? x / y
                                             : fmod(x, y));
}

static Value scale_quantity(const Scope *scope, const Expr *expr, char operation, Value amount, Value factor)
{
    Fraction fraction;
    bool fits = to_fraction(factor, &fraction) &&
                fraction_combine(amount.quantity.amount, operation, fraction, &amount.quantity.amount);
    return fits ? amount : reject_overflow(scope, expr);
}

/* The result has the smaller of the two units. */
static Value combine_quantities(const Scope *scope, const Expr *expr, char operation, Quantity a, Quantity b)
{
    const Unit *unit = a.unit->scale <= b.unit->scale ? a.unit : b.unit;
    if (!quantity_convert(a, unit, &a) || !quantity_convert(b, unit, &b) ||
        !fraction_combine(a.amount, operation, b.amount, &a.amount))
        return reject_overflow(scope, expr);
    return operation == '/' ? fraction_result(a.amount) : (Value){.kind = VALUE_QUANTITY, .quantity = a};
}

static Value join_strings(const Scope *scope, const Expr *expr, const char *left, const char *right)
{
    if (strlen(left) + strlen(right) <= MAX_TEXT_BYTES)
        return string_value(arena_printf(scope->evaluator->arena, "%s%s", left, right));
    pass_limit(scope, expr->span, "a string may hold at most 16 MiB",
               "keep large data in a file that the job reads");
    return ERROR_VALUE;
}

static Value join_lists(const Scope *scope, const Expr *expr, const List *left, const List *right)
{
    uint64_t weight = left->weight + right->weight - 1;
    uint32_t count = left->count + right->count;
    if (weight > MAX_MEMBERS)
        pass_limit(scope, expr->span, "a list may have at most 2^24 members",
                   "use a range, or a smaller list");
    if (!spend(scope, expr->span, (uint64_t)count * 4))
        return ERROR_VALUE;
    List *list = arena_alloc(scope->evaluator->arena, sizeof *list + count * sizeof(Value));
    *list = (List){count, left->depth > right->depth ? left->depth : right->depth, weight};
    memcpy(list->items, left->items, left->count * sizeof(Value));
    memcpy(list->items + left->count, right->items, right->count * sizeof(Value));
    return (Value){.kind = VALUE_LIST, .list = list};
}

static bool same_dimension(Value a, Value b)
{
    return a.kind == VALUE_QUANTITY && b.kind == VALUE_QUANTITY &&
           a.quantity.unit->dimension == b.quantity.unit->dimension;
}

/* Of a number or a quantity. */
static long double magnitude(Value value)
{
    if (value.kind == VALUE_QUANTITY)
        return quantity_magnitude(value.quantity);
    return value.kind == VALUE_INTEGER ? (long double)value.integer : value.decimal;
}

static Value calculate(const Scope *scope, const Expr *expr, Value left, Value right)
{
    char operation = *operator_spelling(expr->operation);
    bool by_zero = (value_is_number(right) || right.kind == VALUE_QUANTITY) && magnitude(right) == 0;
    if ((operation == '/' || operation == '%') && by_zero) {
        add_advice(complain(scope, E_ARITHMETIC, expr->span, "division by zero"),
                   "test the divisor with `if` first");
        return ERROR_VALUE;
    }
    if (value_is_number(left) && value_is_number(right))
        return combine_numbers(scope, expr, operation, left, right);
    if (same_dimension(left, right) && operation != '*')
        return combine_quantities(scope, expr, operation, left.quantity, right.quantity);
    if (left.kind == VALUE_QUANTITY && value_is_number(right) && (operation == '*' || operation == '/'))
        return scale_quantity(scope, expr, operation, left, right);
    if (value_is_number(left) && right.kind == VALUE_QUANTITY && operation == '*')
        return scale_quantity(scope, expr, operation, right, left);
    if (left.kind == VALUE_STRING && right.kind == VALUE_STRING && operation == '+')
        return made_from(left, join_strings(scope, expr, left.string, right.string));
    if (left.kind == VALUE_LIST && right.kind == VALUE_LIST && operation == '+')
        return join_lists(scope, expr, left.list, right.list);
    return reject_operands(scope, expr, left, right);
}

bool compare_values(Value a, Value b, int *order)
{
    if (a.kind == VALUE_STRING && b.kind == VALUE_STRING)
        *order = strverscmp(a.string, b.string);
    else if (same_dimension(a, b) || (value_is_number(a) && value_is_number(b)))
        *order = (magnitude(a) > magnitude(b)) - (magnitude(a) < magnitude(b));
    else
        return false;
    return true;
}

Value apply_binary(const Scope *scope, const Expr *expr, Value left, Value right)
{
    if (left.kind == VALUE_ERROR || right.kind == VALUE_ERROR ||
        !spend(scope, expr->span, value_weight(left) + value_weight(right)))
        return ERROR_VALUE;
    if (expr->operation < OPERATOR_EQUAL)
        return calculate(scope, expr, left, right);
    int order = 0;
    bool ordered = compare_values(left, right, &order);
    if (expr->operation == OPERATOR_EQUAL || expr->operation == OPERATOR_UNEQUAL) {
        bool alike = ordered || (left.is_json && right.is_json) || left.kind == VALUE_JSON ||
                     right.kind == VALUE_JSON || (left.kind == right.kind && left.kind != VALUE_QUANTITY) ||
                     (value_is_sequence(left) && value_is_sequence(right));
        if (alike)
            return boolean_value(values_equal(left, right) == (expr->operation == OPERATOR_EQUAL));
    }
    if (!ordered)
        return reject_operands(scope, expr, left, right);
    warn_of_text_order(scope, expr->span, left, right, order);
    return boolean_value(expr->operation == OPERATOR_LESS      ? order < 0
                         : expr->operation == OPERATOR_AT_MOST ? order <= 0
                         : expr->operation == OPERATOR_GREATER ? order > 0
                                                               : order >= 0);
}

Value apply_negation(const Scope *scope, const Expr *expr, Value operand)
{
    if (operand.kind == VALUE_DECIMAL)
        operand.decimal = -operand.decimal;
    else if (operand.kind == VALUE_INTEGER)
        operand.integer = -operand.integer;
    else if (operand.kind == VALUE_QUANTITY)
        operand.quantity.amount.numerator = -operand.quantity.amount.numerator;
    else
        return reject_value(scope, expr->operands.items[0], operand, "a number");
    return operand;
}
