/* The functions that read a value from text: `number` and `json`. */
#include <ctype.h>

#include "compiler/base/json.h"
#include "compiler/eval/values/expression.h"
#include "compiler/eval/values/function.h"
#include "compiler/eval/values/list.h"
#include "compiler/syntax/build.h"

/* jansson needs about this many steps' worth of memory for each byte that it reads. */
enum { STEPS_PER_JSON_BYTE = 2 };

/* As in a program, but it may have a sign, start with its point, or have a blank before its unit. */
static Value read_number(const char *text, Diagnostics *faults)
{
    size_t length = strlen(text);
    trim_blanks(&text, &length);
    bool has_sign = length && strchr("+-", *text);
    const char *digits = arena_strndup(faults->arena, text + has_sign, length - has_sign);
    if (!isdigit((unsigned char)digits[*digits == '.']))
        return ERROR_VALUE;
    Text literal = {0};
    for (const char *at = digits; *at; at++)
        if (*at != ' ' || !isalpha((unsigned char)at[1]))
            text_add_char(&literal, *at);
    length = literal.length;
    Builder builder = {.arena = faults->arena,
                       .diagnostics = faults,
                       .source = source_new(faults->arena, "", text_finish(&literal, faults->arena), length)};
    Span span = source_span(builder.source, 0, length);
    if (strchr(digits, ':') && !digits[strspn(digits, "0123456789:-")])
        expr_clock(&builder, span);
    if (builder.source->text[strspn(builder.source->text,
                                    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.+-")])
        return ERROR_VALUE;
    const Expr *expr = expr_number(&builder, span);
    int sign = has_sign && *text == '-' ? -1 : 1;
    if (expr->kind == EXPR_QUANTITY) {
        Quantity quantity = expr->quantity;
        quantity.amount.numerator *= sign;
        return (Value){.kind = VALUE_QUANTITY, .quantity = quantity};
    }
    return expr->kind == EXPR_INTEGER   ? integer_value(sign * expr->integer)
           : expr->kind == EXPR_DECIMAL ? decimal_value(sign * expr->decimal)
                                        : ERROR_VALUE;
}

bool spells_size_or_time(const char *text)
{
    if (!isdigit((unsigned char)*text) || !isalpha((unsigned char)text[strlen(text) - 1]))
        return false;
    Arena scratch = {0};
    Value value = read_number(text, &(Diagnostics){.arena = &scratch});
    arena_free(&scratch);
    return value.kind == VALUE_QUANTITY && (value.quantity.unit->dimension == DIMENSION_BYTES ||
                                            value.quantity.unit->dimension == DIMENSION_TIME);
}

void warn_of_text_order(const Scope *scope, Span span, Value a, Value b, int order)
{
    if (a.kind != VALUE_STRING || b.kind != VALUE_STRING || (!a.cell.origin && !b.cell.origin))
        return;
    Arena scratch = {0};
    Diagnostics faults = {.arena = &scratch};
    int as_numbers = 0;
    if (compare_values(read_number(a.string, &faults), read_number(b.string, &faults), &as_numbers) &&
        as_numbers != (order > 0) - (order < 0))
        add_advice(complain(scope, W_TEXT_ORDER, span,
                            "these cells are ordered as text, which differs from their order as numbers"),
                   "compare `number(...)` of each");
    arena_free(&scratch);
}

static void reject_number(const Scope *scope, const Expr *call, Value text, const Diagnostics *faults)
{
    Span span = text.cell.origin ? text.cell : call->operands.items[0]->span;
    Diagnostic *wrong =
        *text.string ? complain(scope, E_BAD_VALUE, span, "`%.*s` is not a number",
                                (int)utf8_valid_prefix(text.string, strnlen(text.string, 80)), text.string)
                     : complain(scope, E_BAD_VALUE, span, "this %s is empty, and a number is needed",
                                text.cell.origin ? "cell" : "text");
    if (text.cell.origin)
        add_note_at(wrong, here(scope, call->span), "it is taken for a number here");
    const Diagnostic *cause = faults->list.count ? faults->list.items[0] : NULL;
    const char *comma = strchr(text.string, ',');
    if (cause)
        add_note(wrong, "%s", cause->message);
    if (comma && isdigit((unsigned char)comma[1]))
        add_advice(wrong, "this may be a decimal comma or a thousands separator: write `1.5`, or `1500`");
    else if (cause && cause->fixes.count && cause->fixes.items[0].replacement)
        add_advice(wrong, "%s", cause->fixes.items[0].message);
    else
        add_advice(wrong, "write it like `4`, `0.5`, `16GiB` or `1h30m`");
}

Value function_number(const Scope *scope, const Expr *call, const Value *arguments)
{
    Value given = arguments[0];
    if (value_is_number(given) || given.kind == VALUE_QUANTITY)
        return given;
    if (given.kind != VALUE_STRING)
        return reject_value(scope, call->operands.items[0], given, "a string");
    Arena scratch = {0};
    Diagnostics faults = {.arena = &scratch};
    Value value = read_number(given.string, &faults);
    if (value.kind == VALUE_ERROR)
        reject_number(scope, call, given, &faults);
    arena_free(&scratch);
    return value;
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

static Value value_of_json(const Scope *scope, Span span, json_t *json)
{
    Arena *arena = scope->evaluator->arena;
    ListDraft draft = {.scope = scope, .span = span};
    switch (json_typeof(json)) {
    case JSON_OBJECT: {
        Columns *columns = NEW(arena, Columns);
        for (void *at = json_object_iter(json); at && !draft.failed; at = json_object_iter_next(json, at)) {
            columns_add(arena, columns, json_object_iter_key(at), json_object_iter_key(at));
            list_add(&draft, value_of_json(scope, span, json_object_iter_value(at)));
        }
        return record_finish(&draft, columns);
    }
    case JSON_ARRAY:
        for (size_t i = 0; i < json_array_size(json) && !draft.failed; i++)
            list_add(&draft, value_of_json(scope, span, json_array_get(json, i)));
        return list_finish(&draft);
    case JSON_STRING:
        return string_value(json_string_value(json));
    case JSON_INTEGER:
        return integer_value(json_integer_value(json));
    case JSON_REAL:
        return decimal_value(json_real_value(json));
    case JSON_NULL:
        return (Value){.kind = VALUE_JSON, .json = json};
    default:
        return boolean_value(json_is_true(json));
    }
}

Value function_json(const Scope *scope, const Expr *call, const Value *arguments)
{
    const Expr *argument = call->operands.items[0];
    if (!spend(scope, call->span, strlen(arguments[0].string) * STEPS_PER_JSON_BYTE))
        return ERROR_VALUE;
    json_error_t error;
    json_t *json = json_loads(arguments[0].string, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &error);
    if (!json && json_error_code(&error) != json_error_stack_overflow) {
        error.text[utf8_valid_prefix(error.text, strlen(error.text))] = '\0';
        add_advice(complain(scope, E_BAD_VALUE, arguments[0].cell.origin ? arguments[0].cell : argument->span,
                            "this is not JSON: %s, at character %d", error.text, error.position),
                   "single quotes spare the escapes: json('{\"key\": 1}')");
        return ERROR_VALUE;
    }
    if (!json || json_depth(json_owned_by(scope->evaluator->arena, json)) > MAX_NESTING) {
        pass_limit(scope, argument->span, "a value may nest at most 256 deep", "pass it as a file");
        return ERROR_VALUE;
    }
    Value value = value_of_json(scope, call->span, json);
    value.is_json = true;
    return value;
}
