#include "compiler/eval/scope.h"

/* Telling a report from a repeat takes this long for each call that led to it. */
enum { STEPS_PER_REPORTED_CALL = 12 };

Span here(const Scope *scope, Span span)
{
    if (span.origin && span.origin == &scope->origin->source->origin)
        span.origin = scope->origin;
    return span;
}

Diagnostic *complain(const Scope *scope, Code code, Span span, const char *format, ...)
{
    if (scope->evaluator->halted)
        return NULL;
    scope->evaluator->met_unknown_name |= code == E_UNKNOWN_NAME || code == E_UNKNOWN_WORD;
    for (const Origin *origin = scope->origin; origin->call.origin; origin = origin->call.origin)
        scope->evaluator->steps += STEPS_PER_REPORTED_CALL;
    va_list arguments;
    va_start(arguments, format);
    Diagnostic *diagnostic =
        vreport(scope->evaluator->diagnostics, code, here(scope, span), format, arguments);
    va_end(arguments);
    return diagnostic;
}

void pass_limit(const Scope *scope, Span span, const char *limit, const char *advice)
{
    add_advice(complain(scope, E_LIMIT, span, "%s", limit), "%s", advice);
    scope->evaluator->halted = true;
}

void pass_step_limit(const Scope *scope, Span span)
{
    pass_limit(scope, span, "evaluation may take at most 50,000,000 steps",
               "look for a value or a template that doubles at each level, or split the program");
}

void reject_redeclaration(const Scope *scope, Code code, const char *what, Word name, Span first)
{
    Diagnostic *again = complain(scope, code, name.span, "duplicate %s `%s`", what, name.text);
    if (first.origin && first.origin->source->builtin)
        add_note(again, "it is declared in %s", first.origin->source->name);
    else
        add_note_at(again, first, "it is first declared here");
    add_advice(again, "rename or remove one of them");
}

void reject_duplicate(const Scope *scope, const char *key, Span second, Span first, const char *advice)
{
    Diagnostic *again = complain(scope, E_DUPLICATE_SETTING, second, "duplicate setting `%s`", key);
    add_note_at(again, first, "it is first set here");
    add_advice(again, "%s", advice);
}
