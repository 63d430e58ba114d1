#include "compiler/eval/form.h"

static unsigned parts_of(const Statement *statement)
{
    uint32_t count = statement->arguments.count;
    unsigned parts = count == 0 ? 0 : count == 1 ? PART_ARGUMENT : count == 2 ? PART_PAIR : PART_MORE;
    parts |= statement->key.count ? PART_ASSIGNMENT : 0;
    parts |= statement->phrase.text ? PART_PHRASE : 0;
    parts |= statement->label || statement->sharing.text || statement->tests.count ? PART_MODIFIERS : 0;
    parts |= statement->document ? PART_DOCUMENT : 0;
    parts |= statement->body ? PART_BLOCK : 0;
    return parts | (statement->alternatives.count ? PART_ALTERNATIVES : 0);
}

void reject_form(const Scope *scope, const Statement *statement, const char *usage)
{
    add_advice(
        complain(scope, E_FORM, statement->header, "`%s` is not written this way", statement->head.text),
        "write `%s`", usage);
}

void reject_phrase(const Scope *scope, const Statement *statement, const char *usage)
{
    Word word = statement->phrase;
    const Expr *last =
        statement->arguments.count ? statement->arguments.items[statement->arguments.count - 1] : NULL;
    bool after_number =
        last && (last->kind == EXPR_INTEGER || last->kind == EXPR_DECIMAL) && !statement->phrase_value;
    const char *unit = !after_number ? NULL : unit_named(word.text) ? word.text : unit_nearest(word.text);
    if (unit) {
        add_fix(complain(scope, E_FORM, word.span, "a unit must touch its number"),
                (Span){word.span.origin, last->span.end, word.span.end}, unit, "write `%s%s`",
                span_text(scope->scratch, last->span), unit);
        return;
    }
    add_advice(complain(scope, E_FORM, word.span, "unexpected `%s`", word.text),
               "write `%s`; a `;` or a new line separates statements", usage);
}

bool check_form(const Scope *scope, const Statement *statement, Form form)
{
    unsigned parts = parts_of(statement), extra = parts & ~form.allowed;
    if (extra & PART_PHRASE)
        reject_phrase(scope, statement, form.usage);
    else if (extra || (form.needed && !(parts & form.needed)))
        reject_form(scope, statement, form.usage);
    else
        return true;
    return false;
}

Word declared_name(const Scope *scope, const Statement *statement, Form form)
{
    if (!check_form(scope, statement, form))
        return (Word){0};
    if (statement->arguments.count == 1 && bare_name(statement->arguments.items[0]))
        return statement->arguments.items[0]->name;
    reject_form(scope, statement, form.usage);
    return (Word){0};
}
