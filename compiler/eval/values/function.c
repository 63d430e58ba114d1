#include "compiler/eval/values/function.h"

#include <math.h>
#include <string.h>

#include "compiler/base/json.h"
#include "compiler/base/limits.h"
#include "compiler/eval/values/expression.h"

/* jansson needs about this many steps' worth of memory for each byte that it reads. */
enum { STEPS_PER_JSON_BYTE = 2 };

static Value extreme(const Scope *scope, const Expr *call, const Value *arguments)
{
    bool of_list = call->operands.count == 1 && value_is_sequence(arguments[0]);
    uint64_t count = of_list ? sequence_length(arguments[0]) : call->operands.count;
    int wanted = same_text(call->name.text, "max") ? 1 : -1;
    if (!count)
        add_advice(complain(scope, E_BAD_VALUE, call->span, "an empty list has no `%s`", call->name.text),
                   "test its `len` with `if` first");
    if (!count || !spend(scope, call->span, count))
        return ERROR_VALUE;
    Value best = of_list ? sequence_at(arguments[0], 0) : arguments[0];
    for (uint64_t i = 0; i < count; i++) {
        Value next = of_list ? sequence_at(arguments[0], i) : arguments[i];
        int order;
        if (!compare_values(next, best, &order)) {
            add_advice(complain(scope, E_VALUE_TYPE, call->span, "`%s` cannot order %s and %s",
                                call->name.text, value_phrase(best), value_phrase(next)),
                       "give it numbers, amounts of one kind, or strings");
            return ERROR_VALUE;
        }
        best = order * wanted > 0 ? next : best;
    }
    return best;
}

static Value round_value(const Scope *scope, const Expr *call, const Value *arguments)
{
    Value value = arguments[0];
    bool upward = same_text(call->name.text, "ceil");
    if (value.kind == VALUE_QUANTITY) {
        Fraction amount = value.quantity.amount;
        int64_t rest = amount.numerator % amount.denominator;
        value.quantity.amount =
            (Fraction){amount.numerator / amount.denominator + (upward ? rest > 0 : -(rest < 0)), 1};
        return value;
    }
    if (!value_is_number(value))
        return reject_value(scope, call->operands.items[0], value, "a number");
    if (value.kind == VALUE_DECIMAL)
        value.decimal = upward ? ceil(value.decimal) : floor(value.decimal);
    int64_t integer;
    return value_to_integer(value, &integer) ? integer_value(integer) : reject_overflow(scope, call);
}

static Value length(const Scope *scope, const Expr *call, const Value *arguments)
{
    if (value_is_sequence(arguments[0]) && sequence_length(arguments[0]) <= INT64_MAX)
        return integer_value((int64_t)sequence_length(arguments[0]));
    if (arguments[0].kind != VALUE_STRING)
        return reject_value(scope, call->operands.items[0], arguments[0],
                            "a list, a string or a range with an end");
    int64_t characters = 0;
    for (const char *at = arguments[0].string; *at; at++)
        characters += (*at & 0xC0) != 0x80;
    return integer_value(characters);
}

static size_t json_depth(json_t *json)
{
    size_t deepest = 0;
    void *member = json_object_iter(json);
    for (size_t i = 0; member || i < json_array_size(json); i++) {
        size_t depth = json_depth(member ? json_object_iter_value(member) : json_array_get(json, i));
        deepest = depth > deepest ? depth : deepest;
        member = member ? json_object_iter_next(json, member) : NULL;
    }
    return deepest + 1;
}

static Value read_json(const Scope *scope, const Expr *call, const Value *arguments)
{
    const Expr *argument = call->operands.items[0];
    if (arguments[0].kind != VALUE_STRING)
        return reject_value(scope, argument, arguments[0], "a string");
    if (!spend(scope, call->span, strlen(arguments[0].string) * STEPS_PER_JSON_BYTE))
        return ERROR_VALUE;
    json_error_t error;
    json_t *json = json_loads(arguments[0].string, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &error);
    if (!json && json_error_code(&error) != json_error_stack_overflow) {
        error.text[utf8_valid_prefix(error.text, strlen(error.text))] = '\0';
        add_advice(complain(scope, E_BAD_VALUE, argument->span, "this is not JSON: %s, at character %d",
                            error.text, error.position),
                   "single quotes spare the escapes: json('{\"key\": 1}')");
        return ERROR_VALUE;
    }
    if (json && json_depth(json_owned_by(scope->evaluator->arena, json)) <= MAX_NESTING)
        return (Value){.kind = VALUE_JSON, .json = json};
    pass_limit(scope, argument->span, "a value may nest at most 256 deep", "pass it as a file");
    return ERROR_VALUE;
}

static const Function functions[] = {
    {"min", "min(a, b, ...)", "The least of its arguments, or of a list.", true, extreme},
    {"max", "max(a, b, ...)", "The greatest of its arguments, or of a list.", true, extreme},
    {"ceil", "ceil(x)", "Rounds up; an amount, to a whole number of its unit.", false, round_value},
    {"floor", "floor(x)", "Rounds down; an amount, to a whole number of its unit.", false, round_value},
    {"len", "len(list)", "The members of a list or range, or the characters of a string.", false, length},
    {"json", "json(text)", "The value that a JSON text stands for, for `attr`, `config` and `file`.", false,
     read_json},
};

const Function *function_at(size_t index)
{
    return index < LENGTH_OF(functions) ? &functions[index] : NULL;
}

static const Function *find_function(const Scope *scope, Word name)
{
    Nearest nearest = {.word = name.text};
    for (size_t i = 0; i < LENGTH_OF(functions); i++)
        if (same_text(functions[i].name, name.text))
            return &functions[i];
    for (size_t i = 0; i < LENGTH_OF(functions); i++)
        nearest_offer(&nearest, functions[i].name);
    Diagnostic *unknown = complain(scope, E_UNKNOWN_NAME, name.span, "unknown function `%s`", name.text);
    suggest_or_advise(
        unknown, name.span, nearest.best,
        "the functions are min, max, ceil, floor, len and json; a template is called as a statement");
    return NULL;
}

Value evaluate_function(const Scope *scope, const Expr *call)
{
    const Function *function = find_function(scope, call->name);
    uint32_t count = call->operands.count;
    if (function && (!count || (count > 1 && !function->variadic))) {
        add_advice(
            complain(scope, E_ARGUMENTS, call->span, "`%s` cannot take %u arguments", function->name, count),
            "write `%s`", function->form);
        return ERROR_VALUE;
    }
    Value *arguments = arena_alloc(scope->scratch, count * sizeof *arguments);
    bool failed = !function;
    for (uint32_t i = 0; i < count; i++) {
        arguments[i] = evaluate_expr(scope, call->operands.items[i]);
        failed |= arguments[i].kind == VALUE_ERROR || !spend(scope, call->span, value_weight(arguments[i]));
    }
    return failed ? ERROR_VALUE : function->apply(scope, call, arguments);
}
