/* The words that may start a statement in the block at the cursor. */
#include "compiler/check/checks.h"
#include "compiler/eval/clusters/cluster.h"
#include "compiler/eval/clusters/queue.h"
#include "compiler/eval/settings/setting.h"
#include "compiler/lsp/completion/completion.h"

static bool at_root(const Context *context)
{
    return !context->resource && !context->in_task;
}

/* A template may be called anywhere, so what its own block holds is not known to be wrong. */
static bool may_be(const Context *context, Owner owner)
{
    return context->owner == owner || context->owner == OWNER_TEMPLATE;
}

static bool in_pool(const Context *context)
{
    for (const Resource *outer = context->resource; outer && !outer->edge; outer = outer->parent)
        if (outer->type->is_pool)
            return true;
    return false;
}

static bool fits_job(const Context *context, const Type *type)
{
    Diagnostics diagnostics = {.arena = context->arena};
    check_nesting(&(Checker){.diagnostics = &diagnostics},
                  &(Resource){.type = type, .parent = context->resource, .span = context->word});
    return !diagnostics.errors;
}

static bool fits_cluster(const Context *context, const Type *type)
{
    for (const Resource *outer = context->resource; outer; outer = outer->parent)
        if (!part_may_stand_in(type->role, outer->type->role) || outer->type->is_pool)
            return false;
    return type->role != ROLE_SLOT;
}

/* A batch has one command, in its own block, or else jobs. */
static bool takes_command(const Context *context)
{
    if (context->owner == OWNER_BATCH &&
        (!at_root(context) || context_block_has(context, "job") || context_block_has(context, "batch")))
        return false;
    return context->owner != OWNER_DEFAULTS && context->owner != OWNER_RESERVATION &&
           !context_block_has(context, "run") && !context_block_has(context, "script");
}

static bool suits_owner(const Context *context, const Setting *setting)
{
    Apply *apply = setting->apply;
    bool is_for_any = may_be(context, OWNER_DEFAULTS);
    if (context->owner == OWNER_RESERVATION && (apply == apply_start || apply == apply_not_before))
        return !context_block_has(context, "start") && !context_block_has(context, "not-before");
    if (context->owner == OWNER_RESERVATION)
        return suits_reservation(
            &(Scope){.evaluator = &(Evaluator){0}, .lexical = scope_of_file(&(Module){0})},
            &(Statement){.kind = STATEMENT_PLAIN, .head.text = setting->name});
    if (apply == apply_start || apply == apply_members)
        return may_be(context, OWNER_RESERVATION);
    if (apply == apply_limit)
        return is_for_any || context->is_sweep;
    if (apply == apply_service || apply == apply_ready)
        return is_for_any || context->in_batch;
    if (apply == apply_config)
        return is_for_any || context->owner == OWNER_BATCH;
    if (apply == apply_task)
        return may_be(context, OWNER_JOB);
    if (apply == apply_script)
        return takes_command(context);
    return apply != apply_within || !context->in_batch;
}

static bool may_repeat(const Setting *setting)
{
    static Apply *const adding[] = {apply_require, apply_option, apply_not_before, apply_dependency,
                                    apply_members, apply_unset,  apply_task};
    for (size_t i = 0; i < LENGTH_OF(adding); i++)
        if (setting->apply == adding[i])
            return true;
    return setting->form.allowed & PART_ASSIGNMENT;
}

static const char *setting_snippet(const Setting *setting)
{
    return setting->apply == apply_script ? "script <<END\n\t$0\nEND"
           : setting->apply == apply_task ? "task {\n\t$0\n}"
           : setting->apply == apply_env  ? "env ${1:NAME} = $0"
                                          : NULL;
}

static void offer_settings(Context *context)
{
    Reach depth = context->in_task ? REACH_TASK : context->resource ? REACH_RESOURCE : REACH_JOB;
    for (size_t i = 0; setting_at(i); i++) {
        const Setting *setting = setting_at(i);
        if (setting->reach < depth || !suits_owner(context, setting) ||
            module_lookup(context->module, NAMES_TYPES, setting->name) ||
            (!may_repeat(setting) && context_block_has(context, setting->name)))
            continue;
        const char *usage = setting->form.usage;
        offer(context,
              (Item){setting->name, ITEM_PROPERTY, arena_strndup(context->arena, usage, strcspn(usage, "`")),
                     setting->doc, .snippet = setting_snippet(setting)});
    }
}

static void offer_cluster_words(Context *context)
{
    for (size_t i = 0; cluster_word_at(i); i++) {
        const ClusterWord *word = cluster_word_at(i);
        bool is_single = word->form.allowed == PART_ARGUMENT;
        if (same_text(word->name, "queue") && context->resource)
            continue;
        if (!is_single || !(context->in_addition || context_block_has(context, word->name)))
            offer(context, (Item){word->name, ITEM_PROPERTY, word->form.usage, .doc = word->doc});
    }
}

static void offer_queue_keys(Context *context)
{
    for (size_t i = 0; queue_key_at(i); i++) {
        const QueueKey *key = queue_key_at(i);
        if (!context_block_has(context, key->name))
            offer(context, (Item){key->name, ITEM_PROPERTY, key->usage, .doc = key->doc});
    }
}

/* Those that may stand this far in and no further. */
static void offer_declarations(Context *context, Nesting nesting)
{
    for (size_t i = 0; declaration_word_at(i); i++)
        if (declaration_word_at(i)->nesting == nesting && declaration_word_at(i)->names != NAMES_VALUES)
            offer_word(context, declaration_word_at(i)->word, WORD_DECLARATION);
}

static void offer_control(Context *context)
{
    offer_symbols(context, NAMES_TEMPLATES);
    offer_words(context, WORD_ANYWHERE);
}

static void offer_in_job(Context *context)
{
    bool takes_resources = !context->in_task && context->owner != OWNER_DEFAULTS;
    if (takes_resources)
        offer_types(context, fits_job);
    if (takes_command(context))
        offer_word(context, "run", WORD_IN_JOB);
    offer_settings(context);
    if (at_root(context) && context->owner != OWNER_RESERVATION)
        offer_word(context, "after", WORD_IN_JOB);
    if (takes_resources)
        offer_word(context, "via", WORD_IN_JOB);
    if (at_root(context) && may_be(context, OWNER_BATCH) && !context_block_has(context, "run") &&
        !context_block_has(context, "script"))
        offer_declarations(context, IN_BODY);
    offer_control(context);
    if (context->owner == OWNER_TEMPLATE && at_root(context))
        offer_declarations(context, IN_TEMPLATE);
    if (context->owner == OWNER_TEMPLATE && file_of(context->module)->clusters.count && !context->in_task)
        offer_cluster_words(context);
    if (takes_resources)
        offer_unused(context, NAMES_TYPES, fits_job);
    /* The standard templates lay out whole jobs. */
    if (takes_resources && at_root(context))
        offer_unused(context, NAMES_TEMPLATES, NULL);
}

static void offer_parts(Context *context, WordRole role)
{
    for (size_t i = 0; word_doc_at(i); i++) {
        const WordDoc *word = word_doc_at(i);
        if (word->role == role &&
            (same_text(word->name, "within") || !context_block_has(context, word->name)))
            offer_word(context, word->name, role);
    }
}

void offer_statements(Context *context)
{
    if (context->in_queue) {
        offer_queue_keys(context);
        offer_control(context);
        return;
    }
    switch (context->owner) {
    case OWNER_FILE:
        offer_words(context, WORD_DECLARATION);
        offer_control(context);
        break;
    case OWNER_TYPE:
        offer_parts(context, WORD_IN_TYPE);
        break;
    case OWNER_SUBSYSTEM:
        offer_parts(context, WORD_IN_SUBSYSTEM);
        break;
    case OWNER_CLUSTER:
        offer_types(context, fits_cluster);
        offer_cluster_words(context);
        offer_word(context, "via", WORD_IN_JOB);
        offer_control(context);
        offer_unused(context, NAMES_TYPES, fits_cluster);
        break;
    default:
        if (!in_pool(context))
            offer_in_job(context);
        break;
    }
}
