#include "compiler/eval/values/function.h"

#include <math.h>
#include <string.h>

#include "compiler/eval/values/expression.h"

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
        warn_of_text_order(scope, call->span, next, best, order);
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

static const Function functions[] = {
    {"min", "min(a, b, ...)", "The least of its arguments, or of a list.", "v+", extreme},
    {"max", "max(a, b, ...)", "The greatest of its arguments, or of a list.", "v+", extreme},
    {"ceil", "ceil(x)", "Rounds up; an amount, to a whole number of its unit.", "v", round_value},
    {"floor", "floor(x)", "Rounds down; an amount, to a whole number of its unit.", "v", round_value},
    {"len", "len(list)", "The members of a list or range, or the characters of a string.", "v", length},
    {"unique", "unique(list)", "The list with each member once, where it first stands.", "v",
     function_unique},
    {"json", "json(text)", "The list, record or plain value that a JSON text stands for.", "s",
     function_json},
    {"number", "number(text)", "The integer, decimal or amount that the text spells.", "v", function_number},
    {"table", "table(path)", "A record for each row of a sheet with a header. Its cells are text.", "s",
     function_table},
    {"lines", "lines(path)", "The lines of a file that are not blank.", "s", function_lines},
    {"glob", "glob(pattern)", "The paths that match, sorted. At least one must.", "s", function_glob},
    {"basename", "basename(path)", "The path less its folder.", "s", function_basename},
    {"dirname", "dirname(path)", "The path's folder, or `.` if it names none.", "s", function_dirname},
    {"stem", "stem(path)", "The path less its folder and its last ending.", "s", function_stem},
    {"split", "split(text, separator)",
     "The parts between the separators, or between blanks if none is given.", "ss?", function_split},
    {"join", "join(list, separator)", "The members as one text, with the separator or a space between them.",
     "vs?", function_join},
    {"replace", "replace(text, old, new)", "The text with each `old` replaced.", "sss", function_replace},
    {"quote", "quote(text)", "One word for a shell; of a list, a word for each member.", "v", function_quote},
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
    Text advice = {0};
    for (size_t i = 0; i < LENGTH_OF(functions); i++)
        text_printf(&advice, "%s%s", i ? ", " : "the functions are ", functions[i].name);
    text_add(&advice, "; a template is called as a statement");
    suggest_or_advise(unknown, name.span, nearest.best, advice.data);
    text_free(&advice);
    return NULL;
}

bool function_is_variadic(const Function *function)
{
    return strchr(function->takes, '+');
}

static bool takes_count(const Function *function, uint32_t count)
{
    size_t named = strspn(function->takes, "vs");
    return count >= named - (function->takes[named] == '?') &&
           (count <= named || function_is_variadic(function));
}

Value evaluate_function(const Scope *scope, const Expr *call)
{
    const Function *function = find_function(scope, call->name);
    uint32_t count = call->operands.count;
    if (function && !takes_count(function, count)) {
        add_advice(complain(scope, E_ARGUMENTS, call->span, "`%s` cannot take %u argument%s", function->name,
                            count, count == 1 ? "" : "s"),
                   "write `%s`", function->form);
        return ERROR_VALUE;
    }
    Value *arguments = arena_alloc(scope->scratch, count * sizeof *arguments);
    bool failed = !function;
    for (uint32_t i = 0; i < count; i++) {
        const Expr *argument = call->operands.items[i];
        bool is_string = function && !function_is_variadic(function) && function->takes[i] == 's';
        arguments[i] = is_string ? evaluate_string_value(scope, argument) : evaluate_expr(scope, argument);
        /* Each job of a sweep over a sheet may ask how long that is. */
        bool is_only_counted = function && function->apply == length && arguments[i].kind == VALUE_LIST;
        failed |= arguments[i].kind == VALUE_ERROR ||
                  !spend(scope, call->span, is_only_counted ? 1 : value_weight(arguments[i]));
    }
    return failed ? ERROR_VALUE : function->apply(scope, call, arguments);
}
