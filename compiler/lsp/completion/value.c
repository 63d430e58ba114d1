/* Offers what may stand in an expression. */
#include <ctype.h>

#include "compiler/eval/settings/setting.h"
#include "compiler/eval/values/function.h"
#include "compiler/lsp/completion/completion.h"
#include "grammar/parser.h"

void offer_values(Context *context)
{
    Arena *arena = context->arena;
    offer_symbols(context, NAMES_VALUES);
    for (size_t i = 0; function_at(i); i++) {
        const Function *function = function_at(i);
        offer(context, (Item){function->name, ITEM_FUNCTION, function->form, function->doc,
                              .snippet = arena_printf(arena, "%s($1)", function->name)});
    }
    offer_word(context, "true", WORD_CONSTANT);
    offer_word(context, "false", WORD_CONSTANT);
    offer_word(context, "not", WORD_OPERATOR);
}

void offer_expression(Context *context)
{
    if (!context_after_value(context)) {
        offer_values(context);
    } else if (context_kind(context, context->tokens.count - 2) == TOKEN_DOTS) {
        offer_word(context, "by", WORD_OPERATOR);
    } else {
        offer_word(context, "and", WORD_OPERATOR);
        offer_word(context, "or", WORD_OPERATOR);
    }
}

static void offer_parameters(Context *context, const Call *call)
{
    Arena *arena = context->arena;
    const Exprs *parameters = &call->callee->statement->arguments;
    const char *rest = context->source->text + context->word.end;
    bool has_sign = rest[strspn(rest, " \t")] == '=';
    for (uint32_t i = call->positional; i < parameters->count; i++) {
        const char *name = parameters->items[i]->name.text;
        if (!strings_contain(&call->named, name))
            offer(context,
                  (Item){arena_printf(arena, "%s =", name), ITEM_FIELD,
                         span_text(arena, parameters->items[i]->span), symbol_doc(arena, call->callee),
                         .text = has_sign ? name : arena_printf(arena, "%s = ", name)});
    }
}

/* Returns whether the expression may go on too. */
static bool complete_comprehension(Context *context, const Group *group)
{
    uint32_t count = context->tokens.count;
    bool has_for = false;
    for (uint32_t i = group->first; i < count; i++)
        has_for |= context_kind(context, i) == TOKEN_FOR;
    if (context_kind(context, count - 1) == TOKEN_FOR)
        return false;
    if (context_kind(context, count - 2) == TOKEN_FOR) {
        offer_word(context, "in", WORD_PHRASE);
        return false;
    }
    if (has_for && same_text(context_text(context, count - 1), "in")) {
        offer_values(context);
        return false;
    }
    if (context_after_value(context) && (has_for || !group->commas))
        offer(context, (Item){has_for ? "if" : "for", ITEM_KEYWORD, "[VALUE for x in LIST if CONDITION]",
                              .doc = word_doc_named("for", WORD_PHRASE)->doc});
    return true;
}

void offer_in_brackets(Context *context)
{
    const Group *group = context_group(context);
    uint32_t typed = context->tokens.count - group->argument;
    /* A template's header declares its parameters' names. */
    if (context_kind(context, 0) == TOKEN_TEMPLATE && context->groups.count == 2 && typed < 2)
        return;
    if (group->kind == TOKEN_CALL_OPEN && !typed) {
        Call call = context_call(context, group);
        if (call.callee)
            offer_parameters(context, &call);
        if (call.callee && call.positional < group->commas)
            return;
    }
    if (group->kind == TOKEN_BRACKET_OPEN && !complete_comprehension(context, group))
        return;
    offer_expression(context);
}

/* That of a parameter's default, or of the first value that a sweep's variable takes. */
static bool parameter_dimension(const Context *context, const Group *group, Dimension *dimension)
{
    Call call = context_call(context, group);
    if (!call.callee || call.active >= call.callee->statement->arguments.count)
        return false;
    const Expr *example = call.callee->statement->arguments.items[call.active];
    while (example->operands.count && (example->kind == EXPR_BINDING || example->kind == EXPR_LIST))
        example = example->operands.items[0];
    *dimension = example->kind == EXPR_QUANTITY ? example->quantity.unit->dimension : DIMENSION_NONE;
    return example->kind == EXPR_QUANTITY;
}

/* False if an amount of any kind would do. */
static bool wanted_dimension(const Context *context, Dimension *dimension)
{
    for (const Group *group = context_group(context); group->kind != TOKEN_END; group--) {
        if (group->kind == TOKEN_INSERT_OPEN)
            return false;
        if (group == &context->groups.items[1] && group->kind == TOKEN_CALL_OPEN &&
            (group->first == 2 || context_kind(context, 0) == TOKEN_AFTER))
            return parameter_dimension(context, group, dimension);
    }
    if (context_has(context, "where") || context_has(context, "="))
        return false;
    const Type *type = module_lookup(context->module, NAMES_TYPES, context_text(context, 0));
    const Setting *setting = type ? NULL : setting_named(context_text(context, 0));
    *dimension = type ? type->dimension : DIMENSION_NONE;
    if (setting && (setting->apply == apply_duration || setting->apply == apply_preemption ||
                    setting->apply == apply_signal))
        *dimension = DIMENSION_TIME;
    return type || setting;
}

static void offer_amount(Context *context, const char *text, const Unit *unit)
{
    offer(context,
          (Item){text, ITEM_UNIT, dimension_phrase(unit->dimension), .doc = unit_doc(context->arena, unit)});
}

void offer_units(Context *context)
{
    char *number = span_text(context->arena, context->word);
    size_t whole = strlen(number), length = whole;
    while (isalpha((unsigned char)number[length - 1]))
        length--;
    const Unit *typed = unit_named(number + length);
    bool is_abbreviated = typed && !same_text(typed->name, number + length);
    number[length] = '\0';
    context->is_incomplete = true;
    Dimension dimension = DIMENSION_NONE;
    bool is_known = wanted_dimension(context, &dimension);
    /* Most plain numbers stay plain, so with nothing to go by, units wait for their first letter. */
    if (!context->tokens.count || (!is_known && length == whole))
        return;
    if (!is_known && strpbrk(number, "dhms")) {
        dimension = DIMENSION_TIME; /* as in 1h30m */
        is_known = true;
    }
    /* 4G comes first as it is, or Enter would make it 4GB, which is less. */
    if (is_abbreviated && (!is_known || typed->dimension == dimension))
        offer_amount(context, span_text(context->arena, context->word), typed);
    for (size_t i = 0; unit_at(i); i++)
        if (!is_known || unit_at(i)->dimension == dimension)
            offer_amount(context, arena_printf(context->arena, "%s%s", number, unit_at(i)->name), unit_at(i));
}
