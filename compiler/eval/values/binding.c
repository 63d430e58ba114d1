#include "compiler/eval/values/binding.h"

#include "compiler/base/limits.h"
#include "compiler/eval/module.h"
#include "compiler/eval/values/expression.h"
#include "compiler/eval/values/observed.h"
#include "compiler/eval/values/record.h"

enum { SHOWN_VALUE_WEIGHT = 16 };

static void declare_value(Arena *arena, Scope *scope, const Word *name, Value value)
{
    BoundValue bound = {{.name = name}, value};
    scope_declare(arena, &scope->lexical, NAMES_VALUES, name->text, arena_copy(arena, &bound, sizeof bound));
}

static void tell_editor(const Scope *scope, const Word *name, Value value, bool is_expanded)
{
    Evaluator *evaluator = scope->evaluator;
    if (evaluator->options->insight)
        observe_value(evaluator->arena, evaluator->options->insight, name->span, value, is_expanded);
}

void bind_value(Scope *scope, const Word *name, Value value)
{
    tell_editor(scope, name, value, scope->origin->call.origin != NULL);
    const Binding *earlier = find_clash(scope, NAMES_VALUES, name->text);
    if (earlier)
        reject_redeclaration(scope, E_DUPLICATE_NAME, "name", *name, earlier->name->span);
    else
        declare_value(scope->scratch, scope, name, value);
}

void bind_lasting(Scope *scope, const Word *name, Value value)
{
    tell_editor(scope, name, value, true);
    declare_value(scope->evaluator->arena, scope, name, value);
}

void bind_passing(Scope *scope, BoundValue *bound)
{
    tell_editor(scope, bound->binding.name, bound->value, scope->origin->call.origin != NULL);
    scope_declare(NULL, &scope->lexical, NAMES_VALUES, bound->binding.name->text, bound);
}

bool check_parameters(const Scope *scope, const Exprs *parameters)
{
    if (parameters->count > MAX_NESTING) {
        pass_limit(scope, parameters->items[MAX_NESTING]->span,
                   "a template or a sweep may have at most 256 names", "pass a list instead");
        return false;
    }
    EACH (parameter, *parameters) {
        for (Expr *const *earlier = parameters->items; earlier < parameter; earlier++) {
            if (same_text((*earlier)->name.text, (*parameter)->name.text)) {
                reject_redeclaration(scope, E_DUPLICATE_NAME, "name", (*parameter)->name,
                                     (*earlier)->name.span);
                return false;
            }
        }
    }
    return true;
}

static bool reject_call(const Scope *scope, Diagnostic *wrong, const Statement *callee)
{
    if (!wrong)
        return false;
    Text form = {0};
    EACH (parameter, callee->arguments)
        text_printf(&form, "%s%s", form.length ? ", " : "",
                    callee->kind == STATEMENT_TEMPLATE ? span_text(scope->scratch, (*parameter)->span)
                                                       : (*parameter)->name.text);
    add_advice(wrong, "it takes `%s(%s)`", callee->name.text, text_string(&form));
    text_free(&form);
    return false;
}

static bool find_parameter(const Scope *scope, Word name, const Statement *callee, uint32_t *index)
{
    Nearest nearest = {.word = name.text};
    scope->evaluator->steps += callee->arguments.count;
    for (*index = 0; *index < callee->arguments.count; ++*index)
        if (same_text(callee->arguments.items[*index]->name.text, name.text))
            return true;
    EACH (parameter, callee->arguments)
        nearest_offer(&nearest, (*parameter)->name.text);
    Diagnostic *unknown =
        complain(scope, E_ARGUMENTS, name.span, "`%s` has no parameter `%s`", callee->name.text, name.text);
    add_suggestion(unknown, name.span, nearest.best);
    return reject_call(scope, unknown, callee);
}

bool match_arguments(const Scope *scope, const Expr *call, const Statement *callee, Value *values,
                     bool *given)
{
    const Exprs *parameters = &callee->arguments;
    bool named = false;
    for (uint32_t position = 0; position < call->operands.count; position++) {
        const Expr *argument = call->operands.items[position];
        uint32_t index = position;
        const char *fault = NULL;
        if (argument->kind == EXPR_BINDING) {
            named = true;
            if (!find_parameter(scope, argument->name, callee, &index))
                return false;
            fault = given[index] ? "this parameter is given twice" : NULL;
        } else if (named || index >= parameters->count) {
            fault =
                named ? "an argument with no name follows one with a name" : "this is one argument too many";
        }
        if (fault)
            return reject_call(scope, complain(scope, E_ARGUMENTS, argument->span, "%s", fault), callee);
        values[index] =
            evaluate_expr(scope, argument->kind == EXPR_BINDING ? argument->operands.items[0] : argument);
        given[index] = true;
    }
    for (uint32_t i = 0; i < parameters->count; i++)
        if (!given[i] && (callee->kind != STATEMENT_TEMPLATE || !parameters->items[i]->operands.count))
            return reject_call(scope,
                               complain(scope, E_ARGUMENTS, call->span, "`%s` needs a value for `%s`",
                                        callee->name.text, parameters->items[i]->name.text),
                               callee);
    return true;
}

static void add_values(Text *text, const Binding *last, uint32_t count)
{
    if (count > 1) {
        add_values(text, last->outer, count - 1);
        text_add(text, ", ");
    }
    text_printf(text, "%s = ", last->name->text);
    if (binding_value(last).kind == VALUE_RECORD)
        text_add_record_briefly(text, binding_value(last));
    else if (value_weight(binding_value(last)) <= SHOWN_VALUE_WEIGHT)
        text_add_literal(text, binding_value(last));
    else
        text_add(text, "...");
}

void text_add_frame_values(Text *text, const Frame *frame)
{
    if (frame->count)
        add_values(text, frame->values, frame->count);
}
