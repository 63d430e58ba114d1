/* `textDocument/completion`: what may come next, by the statement's first word. */
#include "compiler/lsp/completion.h"

#include "compiler/emit/target.h"
#include "compiler/eval/cluster.h"
#include "compiler/eval/setting.h"
#include "compiler/ir/signal.h"
#include "compiler/lsp/handlers.h"
#include "grammar/parser.h"

/* The text of the token so many before the word. */
static const char *back(const Context *context, uint32_t steps)
{
    return context_text(context, context->tokens.count - steps);
}

static bool follows(const Context *context, const char *text)
{
    return context->tokens.count > 1 && same_text(back(context, 1), text);
}

static void offer_choice(Completion *completion, const char *word, const char *doc)
{
    offer(completion, (Item){word, ITEM_ENUM_MEMBER, context_text(&completion->context, 0), .doc = doc});
}

static void offer_all_types(Completion *completion)
{
    offer_types(completion, NULL);
    offer_unused(completion, SYMBOL_TYPE, NULL);
}

static void offer_subsystems(Completion *completion)
{
    offer_symbols(completion, SYMBOL_SUBSYSTEM);
    offer_unused(completion, SYMBOL_SUBSYSTEM, NULL);
}

static bool is_not_slot(const Context *context, const Type *type)
{
    (void)context;
    return type->role != ROLE_SLOT;
}

/* `type` is NULL for `via`. */
static void offer_modifiers(Completion *completion, const Type *type)
{
    const Context *context = &completion->context;
    bool in_job = context->owner != OWNER_CLUSTER, is_slot = type && type->role == ROLE_SLOT;
    bool has_test = context_has(context, "where");
    if (type && !context_has(context, "as"))
        offer_word(completion, "as", WORD_MODIFIER);
    if (in_job && !context_has(context, "exclusive") && !context_has(context, "shared")) {
        offer_word(completion, "exclusive", WORD_MODIFIER);
        offer_word(completion, "shared", WORD_MODIFIER);
    }
    if ((in_job || !type) && !is_slot)
        offer_word(completion, has_test ? "and" : "where", has_test ? WORD_OPERATOR : WORD_MODIFIER);
    if (!in_job || !type || context_has(context, "per") || context_has(context, "total"))
        return;
    if (is_slot && context->tokens.count > 1 && !context_has(context, ".."))
        offer_word(completion, "total", WORD_MODIFIER);
    if (!is_slot && type->role != ROLE_NODE && !context->resource)
        offer(completion, (Item){"per node", ITEM_KEYWORD, "TYPE COUNT per node",
                                 .doc = word_doc_named("per", WORD_MODIFIER)->doc});
}

static bool is_node(const Context *context, const Type *type)
{
    (void)context;
    return type->role == ROLE_NODE;
}

static void complete_resource(Completion *completion, const Type *type)
{
    const Context *context = &completion->context;
    bool starts_test = same_text(back(context, 2), "where") || same_text(back(context, 2), "and");
    if (follows(context, "as") || follows(context, "where") || follows(context, "and") || starts_test)
        return;
    if (follows(context, "per")) {
        offer_types(completion, is_node);
        return;
    }
    bool is_done =
        context_after_value(context) || follows(context, "exclusive") || follows(context, "shared");
    if (context->tokens.count == 1 || !is_done)
        offer_values(completion);
    if (is_done && same_text(back(context, 2), ".."))
        offer_word(completion, "by", WORD_OPERATOR);
    if (is_done || follows(context, ".."))
        offer_modifiers(completion, type);
}

static void complete_via(Completion *completion)
{
    uint32_t count = completion->context.tokens.count;
    if (count == 1) {
        offer_subsystems(completion);
    } else if (count == 2) {
        offer_symbols(completion, SYMBOL_LABEL);
        offer_types(completion, is_not_slot);
        offer_unused(completion, SYMBOL_TYPE, NULL);
    } else {
        complete_resource(completion, NULL);
    }
}

static void complete_after(Completion *completion)
{
    const Context *context = &completion->context;
    bool is_first = context->tokens.count == 1;
    if (is_first || follows(context, ",") ||
        (context->tokens.count == 2 && word_doc_named(back(context, 1), WORD_CONDITION)))
        offer_symbols(completion, SYMBOL_JOB);
    for (size_t i = 0; is_first && word_doc_at(i); i++) {
        const WordDoc *word = word_doc_at(i);
        if (word->role == WORD_CONDITION &&
            (!same_text(word->name, "ready") || context->in_batch || context->owner == OWNER_TEMPLATE))
            offer_word(completion, word->name, word->role);
    }
}

/* `job NAME for VARIABLE in VALUES, ...` */
static void complete_job_header(Completion *completion)
{
    const Context *context = &completion->context;
    const Group *group = context_group(context);
    uint32_t count = context->tokens.count, variable = group->commas ? group->argument : 3;
    if (count == 2)
        offer_word(completion, "for", WORD_PHRASE);
    else if (count == variable + 1)
        offer_word(completion, "in", WORD_PHRASE);
    else if (count > variable + 1)
        offer_expression(completion);
}

static void offer_signals(Completion *completion)
{
    const Context *context = &completion->context;
    for (size_t i = 0; signal_at(i); i++) {
        const char *name = signal_at(i)->name;
        offer(completion,
              (Item){name, ITEM_ENUM_MEMBER, arena_printf(context->arena, "SIG%s", name),
                     .text =
                         context->zone == ZONE_STRING ? name : arena_printf(context->arena, "\"%s\"", name)});
    }
}

static void complete_tasks(Completion *completion)
{
    const Context *context = &completion->context;
    if (follows(context, "per")) {
        offer_types(completion, NULL);
    } else if (context->tokens.count == 1 || !context_after_value(context)) {
        offer_values(completion);
    } else if (!context_has(context, "per") && !context_has(context, "total")) {
        offer_word(completion, "per", WORD_MODIFIER);
        offer_word(completion, "total", WORD_MODIFIER);
    }
}

/* Returns whether a value may stand there too. */
static bool offer_first_argument(Completion *completion, const Setting *setting)
{
    Apply *apply = setting->apply;
    if (apply == apply_duration)
        offer_word(completion, "unlimited", WORD_CONSTANT);
    if (apply == apply_signal)
        offer_signals(completion);
    if (apply == apply_within)
        offer_symbols(completion, SYMBOL_RESERVATION);
    if (apply == apply_attr) {
        offer_choice(completion, "user", "Attributes of your own, which the system passes on.");
        offer_choice(completion, "system", "Attributes that the system reads.");
    }
    for (size_t i = 0; apply == apply_option && target_at(i); i++)
        if (target_at(i)->bundle)
            offer_choice(completion, target_at(i)->name, target_at(i)->summary);
    return apply != apply_within && apply != apply_option;
}

static void complete_form(Completion *completion, Form form)
{
    const Context *context = &completion->context;
    if (context_has(context, "="))
        offer_expression(completion);
    else if ((form.allowed & PART_ARGUMENTS) && !(form.allowed & PART_ASSIGNMENT) &&
             (context->tokens.count == 1 || !context_after_value(context)))
        offer_values(completion);
}

static void complete_setting(Completion *completion, const Setting *setting)
{
    const Context *context = &completion->context;
    if (setting->apply == apply_unset ||
        (context->tokens.count == 1 && !offer_first_argument(completion, setting)))
        return;
    if (setting->apply == apply_tasks)
        complete_tasks(completion);
    else if (setting->apply == apply_file && context->tokens.count > 1 && context_after_value(context) &&
             !context_has(context, "=") && !context_has(context, "from"))
        offer_word(completion, "from", WORD_PHRASE);
    else
        complete_form(completion, setting->form);
}

static void complete_cluster_word(Completion *completion, const char *head)
{
    const Context *context = &completion->context;
    for (size_t i = 0; cluster_word_at(i); i++) {
        const ClusterWord *word = cluster_word_at(i);
        if (!same_text(word->name, head))
            continue;
        complete_form(completion, word->form);
        if ((word->form.allowed & PART_PHRASE) && context->tokens.count > 1 && context_after_value(context) &&
            !context_has(context, "on"))
            offer_word(completion, "on", WORD_PHRASE);
    }
}

static void complete_type_part(Completion *completion, const char *head)
{
    bool is_first = completion->context.tokens.count == 1;
    if (same_text(head, "within") && (is_first || follows(&completion->context, ","))) {
        offer_all_types(completion);
    } else if (same_text(head, "subsystem") && is_first) {
        offer_subsystems(completion);
    } else if (same_text(head, "pool") && is_first) {
        offer_words(completion, WORD_MEASURE);
    }
}

static void complete_plain(Completion *completion)
{
    const Context *context = &completion->context;
    const char *head = context_text(context, 0);
    const Type *type = context_lookup(context, NAMES_TYPES, head);
    if (context->owner == OWNER_FILE || context->owner == OWNER_SUBSYSTEM ||
        context_kind(context, 1) == TOKEN_CALL_OPEN)
        return;
    if (context->owner == OWNER_TYPE)
        complete_type_part(completion, head);
    else if (type)
        complete_resource(completion, type);
    else if (context->owner != OWNER_CLUSTER && setting_named(head))
        complete_setting(completion, setting_named(head));
    else
        complete_cluster_word(completion, head);
}

static void complete_statement(Completion *completion)
{
    const Context *context = &completion->context;
    switch (context_kind(context, 0)) {
    case TOKEN_LET:
    case TOKEN_PARAM:
        if (context_has(context, "="))
            offer_expression(completion);
        break;
    case TOKEN_IF:
        offer_expression(completion);
        break;
    case TOKEN_JOB:
    case TOKEN_BATCH:
        complete_job_header(completion);
        break;
    case TOKEN_USE:
        if (context->tokens.count == 1 || (context->tokens.count == 3 && follows(context, ".")))
            offer_modules(completion);
        break;
    case TOKEN_VIA:
        complete_via(completion);
        break;
    case TOKEN_AFTER:
        complete_after(completion);
        break;
    case TOKEN_NAME:
        complete_plain(completion);
        break;
    default:
        break;
    }
}

/* Only a few strings hold something that is known. */
static void complete_string(Completion *completion)
{
    const Context *context = &completion->context;
    uint32_t quote = context->tokens.count - 1;
    while (quote && context->tokens.items[quote].start >= context->word.start)
        quote--;
    if (!quote || context->tokens.count - quote > 2)
        return;
    const char *before = context_text(context, quote - 1);
    if (quote == 1 && same_text(before, "use"))
        offer_files(completion, ".jsl");
    else if (quote == 1 && same_text(before, "signal"))
        offer_signals(completion);
    else if (quote == 1 ? same_text(before, "script") : same_text(before, "from"))
        offer_files(completion, "");
}

static bool is_slot(const Context *context, const Type *type)
{
    return !is_not_slot(context, type);
}

/* On the line of a `}`, only these may go on. */
static void complete_joint(Completion *completion)
{
    const Context *context = &completion->context;
    if (context->joiner == TOKEN_OR)
        offer_types(completion, is_slot);
    else if (context->joiner == TOKEN_ELSE)
        offer_word(completion, "if", WORD_ANYWHERE);
    else if (same_text(context->last_head, "slot"))
        offer_word(completion, "or", WORD_MODIFIER);
    else if (same_text(context->last_head, "if"))
        offer_word(completion, "else", WORD_PHRASE);
}

static void complete_code(Completion *completion)
{
    const Context *context = &completion->context;
    if (context->word_is_number)
        offer_units(completion);
    else if (context->groups.count > 1)
        offer_in_brackets(completion);
    else if (context->tokens.count)
        complete_statement(completion);
    else if (context->joiner)
        complete_joint(completion);
    else
        offer_statements(completion);
}

/* A list that opens unasked after a closing quote, or in `2..` or `a /`, would take the next Enter. */
static bool is_unwanted(const Context *context)
{
    const json_t *cause = json_object_get(context->request->params, "context");
    const char *trigger = json_string_value(json_object_get(cause, "triggerCharacter"));
    return trigger && !same_text(trigger, "(") && context_kind(context, 0) != TOKEN_USE;
}

json_t *handle_completion(Request *request)
{
    Completion completion = {.context = context_at(request), .items = json_array()};
    if (completion.context.zone == ZONE_CODE && !is_unwanted(&completion.context))
        complete_code(&completion);
    else if (completion.context.zone == ZONE_STRING)
        complete_string(&completion);
    return json_pack("{sbso}", "isIncomplete", completion.is_incomplete, "items", completion.items);
}
