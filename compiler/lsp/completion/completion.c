/* `textDocument/completion`: what may come next, by the statement's first word. */
#include "compiler/lsp/completion/completion.h"

#include "compiler/eval/clusters/cluster.h"
#include "compiler/eval/clusters/queue.h"
#include "compiler/eval/settings/setting.h"
#include "compiler/ir/signal.h"
#include "compiler/lsp/features/handlers.h"
#include "compiler/target/catalog/catalog.h"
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

static void offer_choice(Context *context, const char *word, const char *doc)
{
    offer(context, (Item){word, ITEM_ENUM_MEMBER, context_text(context, 0), .doc = doc});
}

static void offer_subsystems(Context *context)
{
    offer_symbols(context, NAMES_SUBSYSTEMS);
    offer_unused(context, NAMES_SUBSYSTEMS, NULL);
}

/* `type` is NULL for `via`. */
static void offer_modifiers(Context *context, const Type *type)
{
    bool in_job = context->owner != OWNER_CLUSTER, is_slot = type && type->role == ROLE_SLOT;
    bool has_test = context_has(context, "where");
    if (type && !context_has(context, "as"))
        offer_word(context, "as", WORD_MODIFIER);
    if (in_job && !context_has(context, "exclusive") && !context_has(context, "shared")) {
        offer_word(context, "exclusive", WORD_MODIFIER);
        offer_word(context, "shared", WORD_MODIFIER);
    }
    if ((in_job || !type) && !is_slot)
        offer_word(context, has_test ? "and" : "where", has_test ? WORD_OPERATOR : WORD_MODIFIER);
    if (!in_job || !type || context_has(context, "per") || context_has(context, "total"))
        return;
    if (is_slot && context->tokens.count > 1 && !context_has(context, ".."))
        offer_word(context, "total", WORD_MODIFIER);
    if (!is_slot && type->role != ROLE_NODE && !context->resource)
        offer(context, (Item){"per node", ITEM_KEYWORD, "TYPE COUNT per node",
                              .doc = word_doc_named("per", WORD_MODIFIER)->doc});
}

static void complete_resource(Context *context, const Type *type)
{
    bool starts_test = same_text(back(context, 2), "where") || same_text(back(context, 2), "and");
    if (follows(context, "as") || follows(context, "where") || follows(context, "and") || starts_test)
        return;
    if (follows(context, "per")) {
        offer_roles(context, ROLE_BIT(ROLE_NODE));
        return;
    }
    bool is_done =
        context_after_value(context) || follows(context, "exclusive") || follows(context, "shared");
    if (context->tokens.count == 1 || !is_done)
        offer_values(context);
    if (is_done && same_text(back(context, 2), ".."))
        offer_word(context, "by", WORD_OPERATOR);
    if (is_done || follows(context, ".."))
        offer_modifiers(context, type);
}

static void complete_via(Context *context)
{
    uint32_t count = context->tokens.count;
    if (count == 1) {
        offer_subsystems(context);
    } else if (count == 2) {
        offer_symbols(context, NAMES_LABELS);
        offer_roles(context, ~ROLE_BIT(ROLE_SLOT));
        offer_unused(context, NAMES_TYPES, NULL);
    } else {
        complete_resource(context, NULL);
    }
}

static void complete_after(Context *context)
{
    bool is_first = context->tokens.count == 1;
    if (is_first || follows(context, ",") ||
        (context->tokens.count == 2 && word_doc_named(back(context, 1), WORD_CONDITION)))
        offer_symbols(context, NAMES_JOBS);
    for (size_t i = 0; is_first && word_doc_at(i); i++) {
        const WordDoc *word = word_doc_at(i);
        if (word->role == WORD_CONDITION &&
            (!same_text(word->name, "ready") || context->in_batch || context->owner == OWNER_TEMPLATE))
            offer_word(context, word->name, word->role);
    }
}

/* `job NAME for VARIABLE in VALUES, ...` */
static void complete_job_header(Context *context)
{
    const Group *group = context_group(context);
    uint32_t count = context->tokens.count, variable = group->commas ? group->argument : 3;
    if (count == 2)
        offer_word(context, "for", WORD_PHRASE);
    else if (count == variable + 1)
        offer_word(context, "in", WORD_PHRASE);
    else if (count > variable + 1)
        offer_expression(context);
}

static void offer_string(Context *context, const char *text, const char *detail)
{
    offer(context,
          (Item){text, ITEM_ENUM_MEMBER, detail,
                 .text = context->zone == ZONE_STRING ? text : arena_printf(context->arena, "\"%s\"", text)});
}

static void offer_pmi_names(Context *context)
{
    offer_string(context, "pmi2", "for MPICH and its relatives");
    offer_string(context, "pmix", "for Open MPI");
    offer_string(context, "none", "the tasks are not one MPI world");
}

static void offer_signals(Context *context)
{
    for (size_t i = 0; signal_at(i); i++) {
        const char *name = signal_at(i)->name;
        offer_string(context, name, arena_printf(context->arena, "SIG%s", name));
    }
}

static void complete_tasks(Context *context)
{
    if (follows(context, "per")) {
        offer_types(context, NULL);
    } else if (context->tokens.count == 1 || !context_after_value(context)) {
        offer_values(context);
    } else if (!context_has(context, "per") && !context_has(context, "total")) {
        offer_word(context, "per", WORD_MODIFIER);
        offer_word(context, "total", WORD_MODIFIER);
    }
}

/* Returns whether a value may stand there too. */
static bool offer_first_argument(Context *context, const Setting *setting)
{
    Apply *apply = setting->apply;
    if (apply == apply_duration)
        offer_word(context, "unlimited", WORD_CONSTANT);
    if (apply == apply_signal)
        offer_signals(context);
    if (same_text(setting->name, "pmi"))
        offer_pmi_names(context);
    if (apply == apply_within)
        offer_symbols(context, NAMES_RESERVATIONS);
    if (apply == apply_attr) {
        offer_choice(context, "user", "Attributes of your own, which the system passes on.");
        offer_choice(context, "system", "Attributes that the system reads.");
    }
    for (size_t i = 0; apply == apply_option && target_at(i); i++)
        if (target_at(i)->bundle && target_at(i) != &flux_jsl_target) /* that takes those of `flux` */
            offer_choice(context, target_at(i)->name, target_at(i)->summary);
    if (apply == apply_option)
        offer_choice(context, "srun", "the step that starts the tasks on Slurm");
    return apply != apply_within && apply != apply_option;
}

static void complete_form(Context *context, Form form)
{
    if (context_has(context, "="))
        offer_expression(context);
    else if ((form.allowed & PART_ARGUMENTS) && !(form.allowed & PART_ASSIGNMENT) &&
             (context->tokens.count == 1 || !context_after_value(context)))
        offer_values(context);
}

static void complete_setting(Context *context, const Setting *setting)
{
    if (setting->apply == apply_unset ||
        (context->tokens.count == 1 && !offer_first_argument(context, setting)))
        return;
    if (setting->apply == apply_tasks)
        complete_tasks(context);
    else if (setting->apply == apply_file && context->tokens.count > 1 && context_after_value(context) &&
             !context_has(context, "=") && !context_has(context, "from"))
        offer_word(context, "from", WORD_PHRASE);
    else
        complete_form(context, setting->form);
}

static void complete_cluster_word(Context *context, const ClusterWord *word)
{
    complete_form(context, word->form);
    if ((word->form.allowed & PART_PHRASE) && context->tokens.count > 1 && context_after_value(context) &&
        !context_has(context, "on"))
        offer_word(context, "on", WORD_PHRASE);
}

static void complete_queue_key(Context *context, const QueueKey *key)
{
    if (key->kind == QUEUE_SECONDS && context->tokens.count == 1)
        offer_word(context, "unlimited", WORD_CONSTANT);
    complete_form(context, queue_key_form(key));
}

static void complete_type_part(Context *context, const char *head)
{
    bool is_first = context->tokens.count == 1;
    if (same_text(head, "within") && (is_first || follows(context, ","))) {
        offer_types(context, NULL);
        offer_unused(context, NAMES_TYPES, NULL);
    } else if (same_text(head, "subsystem") && is_first) {
        offer_subsystems(context);
    } else if (same_text(head, "pool") && is_first) {
        offer_words(context, WORD_MEASURE);
    }
}

static void complete_plain(Context *context)
{
    const char *head = context_text(context, 0);
    const Type *type = module_lookup(context->module, NAMES_TYPES, head);
    if (context->owner == OWNER_FILE || context->owner == OWNER_SUBSYSTEM ||
        context_kind(context, 1) == TOKEN_CALL_OPEN)
        return;
    if (context->owner == OWNER_TYPE)
        complete_type_part(context, head);
    else if (context->in_queue && queue_key_named(head))
        complete_queue_key(context, queue_key_named(head));
    else if (type)
        complete_resource(context, type);
    else if (context->owner != OWNER_CLUSTER && setting_named(head))
        complete_setting(context, setting_named(head));
    else if (cluster_word_named(head))
        complete_cluster_word(context, cluster_word_named(head));
}

static void complete_statement(Context *context)
{
    switch (context_kind(context, 0)) {
    case TOKEN_LET:
    case TOKEN_PARAM:
        if (context_has(context, "="))
            offer_expression(context);
        break;
    case TOKEN_IF:
        offer_expression(context);
        break;
    case TOKEN_JOB:
    case TOKEN_BATCH:
        complete_job_header(context);
        break;
    case TOKEN_USE:
        if (context->tokens.count == 1 || (context->tokens.count == 3 && follows(context, ".")))
            offer_modules(context);
        break;
    case TOKEN_VIA:
        complete_via(context);
        break;
    case TOKEN_AFTER:
        complete_after(context);
        break;
    case TOKEN_NAME:
        complete_plain(context);
        break;
    default:
        break;
    }
}

static bool reads_file(const Context *context, uint32_t bracket)
{
    const char *function = context_text(context, bracket - 1);
    return context_kind(context, bracket) == TOKEN_CALL_OPEN &&
           (same_text(function, "table") || same_text(function, "lines") || same_text(function, "glob"));
}

/* A list that follows a word is set off from it. */
static bool is_index(const Context *context, uint32_t bracket)
{
    const Token *before = &context->tokens.items[bracket - 1];
    return before->end == before[1].start &&
           (before->kind == TOKEN_NAME || before->kind == TOKEN_BRACKET_CLOSE);
}

/* Only a few strings hold something that is known. */
static void complete_string(Context *context)
{
    uint32_t quote = context->tokens.count - 1;
    while (quote && context->tokens.items[quote].start >= context->word.start)
        quote--;
    if (!quote || context->tokens.count - quote > 2)
        return;
    const char *before = context_text(context, quote - 1);
    if (quote == 1 && same_text(before, "use"))
        offer_files(context, ".jsl");
    else if (quote == 1 && same_text(before, "signal"))
        offer_signals(context);
    else if (quote == 1 && same_text(before, "pmi"))
        offer_pmi_names(context);
    else if (quote == 1 ? same_text(before, "script")
                        : same_text(before, "from") || reads_file(context, quote - 1))
        offer_files(context, "");
    else if (quote > 1 &&
             (same_text(before, ".") || (same_text(before, "[") && is_index(context, quote - 1))))
        offer_columns(context, quote - 2);
}

/* On the line of a `}`, only these may go on. */
static void complete_joint(Context *context)
{
    if (context->joiner == TOKEN_OR)
        offer_roles(context, ROLE_BIT(ROLE_SLOT));
    else if (context->joiner == TOKEN_ELSE)
        offer_word(context, "if", WORD_ANYWHERE);
    else if (same_text(context->last_head, "slot"))
        offer_word(context, "or", WORD_MODIFIER);
    else if (same_text(context->last_head, "if"))
        offer_word(context, "else", WORD_PHRASE);
}

static void complete_code(Context *context)
{
    if (context->word_is_number)
        offer_units(context);
    else if (context->groups.count > 1)
        offer_in_brackets(context);
    else if (context->tokens.count)
        complete_statement(context);
    else if (context->joiner)
        complete_joint(context);
    else
        offer_statements(context);
}

/* A list that opens unasked after a closing quote, or in `2..` or `a /`, would take the next Enter. */
static bool is_unwanted(const Context *context)
{
    const char *trigger = json_string_value(request_param(context->request, "context.triggerCharacter"));
    return trigger && !same_text(trigger, "(") && context_kind(context, 0) != TOKEN_USE;
}

json_t *handle_completion(Request *request)
{
    Context context = context_at(request);
    context.items = json_array();
    if (context.zone == ZONE_CODE && is_at_field(&context))
        offer_columns(&context, context.tokens.count - 2);
    else if (context.zone == ZONE_CODE && !is_unwanted(&context))
        complete_code(&context);
    else if (context.zone == ZONE_STRING)
        complete_string(&context);
    return json_pack("{sbso}", "isIncomplete", context.is_incomplete, "items", context.items);
}
