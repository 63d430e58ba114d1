/* `param`, and the `-D` that sets it. */
#include <string.h>

#include "compiler/eval/values/binding.h"
#include "compiler/eval/values/expression.h"
#include "compiler/syntax/parse.h"

/* The text as an expression on its own, with no names. Its faults are the caller's to report. */
static Value read_value(const Scope *scope, const char *text)
{
    Arena *arena = scope->evaluator->arena;
    Evaluator evaluator = {.arena = arena,
                           .diagnostics = &(Diagnostics){.arena = arena},
                           .options = &(CompileOptions){.loader = scope->evaluator->options->loader}};
    const char *program = arena_printf(arena, "let value = %s", text);
    const SyntaxTree *tree = parse(source_new(arena, "-D", program, strlen(program)), evaluator.diagnostics);
    if (tree->has_errors || tree->root->statements.count != 1)
        return ERROR_VALUE;
    Scope alone = {.evaluator = &evaluator,
                   .lexical = scope_of_file(&(Module){.tree = tree, .incomplete = true}),
                   .origin = &tree->source->origin,
                   .scratch = arena};
    return evaluate_expr(&alone, tree->root->statements.items[0]->value);
}

static bool is_like(Value value, Value model)
{
    if (value.kind == VALUE_ERROR)
        return false;
    if (model.is_json && value.is_json)
        return true;
    if (value_is_sequence(value) && value_is_sequence(model)) {
        Value member = sequence_length(model) ? sequence_at(model, 0) : ERROR_VALUE;
        uint64_t distinct = value.kind == VALUE_LIST ? value.list->count : sequence_length(value) > 0;
        /* A list of mixed kinds sets no rule, and one of numbers takes any numbers. */
        for (uint32_t i = 0; model.kind == VALUE_LIST && i < model.list->count; i++)
            if (!same_text(value_phrase(model.list->items[i]), value_phrase(member)))
                member = value_is_number(member) && value_is_number(model.list->items[i])
                             ? (Value){.kind = VALUE_DECIMAL}
                             : ERROR_VALUE;
        for (uint64_t i = 0; i < distinct && member.kind != VALUE_ERROR; i++)
            if (!is_like(sequence_at(value, i), member))
                return false;
        return true;
    }
    return same_text(value_phrase(value), value_phrase(model)) ||
           (model.kind == VALUE_DECIMAL && value_is_number(value));
}

static Value defined_value(const Scope *scope, const Statement *param, const char *text, Value model)
{
    bool is_text = utf8_valid_prefix(text, strlen(text)) == strlen(text);
    if (model.kind == VALUE_ERROR || (model.kind == VALUE_STRING && !model.is_json && is_text))
        return model.kind == VALUE_ERROR ? model
                                         : (Value){.kind = VALUE_STRING, .is_defined = true, .string = text};
    Value value = is_text ? read_value(scope, text) : ERROR_VALUE;
    if (is_like(value, model))
        return model.kind == VALUE_DECIMAL && !value.is_json ? decimal_value(value_to_double(value)) : value;
    Text example = {0};
    text_add_value(&example, model);
    const char *name = param->name.text;
    Diagnostic *wrong = complain(scope, E_DEFINE, param->header, "`%s` is %s, but `-D` gives it `%s`", name,
                                 value_phrase(model), is_text ? text : "text that is not UTF-8");
    add_advice(wrong, "write it like `-D '%s=%.60s'`", name, text_string(&example));
    if (model.kind == VALUE_INTEGER && value.kind == VALUE_DECIMAL)
        add_advice(wrong, "a default such as `%s.0` takes any number", text_string(&example));
    text_free(&example);
    return ERROR_VALUE;
}

void declare_param(Scope *scope, const Statement *statement)
{
    Defines *defines = scope->evaluator->options->defines;
    Value value = evaluate_expr(scope, statement->value);
    const char *text = defines ? defines_take(defines, statement->name.text) : NULL;
    bind_value(scope, &statement->name, text ? defined_value(scope, statement, text, value) : value);
}
