/* `textDocument/signatureHelp`: the innermost call around the cursor, or else the statement's form. */
#include "compiler/eval/clusters/cluster.h"
#include "compiler/eval/clusters/queue.h"
#include "compiler/eval/settings/setting.h"
#include "compiler/eval/values/function.h"
#include "compiler/lsp/completion/completion.h"
#include "compiler/lsp/features/handlers.h"
#include "grammar/parser.h"

typedef struct {
    const char *label, *doc;
    Integers places; /* where each parameter starts and ends in the label */
} Signature;

static json_int_t client_length(const Client *client, const char *text, int64_t length)
{
    json_int_t units = 0;
    for (int64_t i = 0; i < length; i++)
        units += client->utf8 ? 1 : utf16_units((unsigned char)text[i]);
    return units;
}

static json_t *signature_json(const Client *client, Signature signature)
{
    json_t *parameters = json_array();
    for (uint32_t i = 0; i < signature.places.count; i += 2)
        json_array_append_new(
            parameters,
            json_pack("{s[II]}", "label", client_length(client, signature.label, signature.places.items[i]),
                      client_length(client, signature.label, signature.places.items[i + 1])));
    json_t *json = json_pack("{ssso}", "label", signature.label, "parameters", parameters);
    json_put(json, "documentation", documentation_json(client, signature.doc));
    return json;
}

static json_t *help_json(json_t *signatures, uint32_t active_signature, uint32_t active_parameter)
{
    return json_pack("{sosisi}", "signatures", signatures, "activeSignature", (int)active_signature,
                     "activeParameter", (int)active_parameter);
}

/* The parts of a form after its first word, as `separators` divide them. */
static Signature split_form(Arena *arena, const char *form, const char *separators, const char *doc)
{
    Signature signature = {.label = form, .doc = doc};
    for (size_t at = strcspn(form, " ("); form[at];) {
        at += strspn(form + at, " (),=");
        size_t start = at;
        at += form[at] == '[';
        for (bool is_quoted = false; form[at] && (is_quoted || !strchr(separators, form[at])); at++)
            is_quoted ^= form[at] == '"';
        size_t end = at;
        while (end > start && form[end - 1] == ' ')
            end--;
        if (end > start) {
            PUSH(arena, signature.places, (int64_t)start);
            PUSH(arena, signature.places, (int64_t)end);
        }
    }
    return signature;
}

static uint32_t at_most_last(const Signature *signature, uint32_t index)
{
    uint32_t count = signature->places.count / 2;
    return index < count || !count ? index : count - 1;
}

static json_t *help_with_call(const Context *context, const Group *group)
{
    Call call = context_call(context, group);
    Signature signature = {0};
    if (call.callee) {
        signature.label = callee_label(context->arena, call.callee->statement, &signature.places);
        signature.doc = symbol_doc(context->arena, call.callee);
    }
    for (size_t i = 0; !signature.label && group->first > 2 && function_at(i); i++) {
        const Function *function = function_at(i);
        if (!same_text(function->name, call.name))
            continue;
        signature = split_form(context->arena, function->form, ",)", function->doc);
        call.active = function_is_variadic(function) ? at_most_last(&signature, call.active) : call.active;
    }
    if (!signature.label)
        return NULL;
    return help_json(json_pack("[o]", signature_json(context->request->client, signature)), 0, call.active);
}

/* Which part of the form the cursor is in. Each comma, `=` and word such as `per` starts another. */
static uint32_t active_part(const Context *context, Form form, bool blanks_divide)
{
    if (blanks_divide)
        return context->tokens.count > 1;
    if (form.allowed & PART_ASSIGNMENT)
        return context_has(context, "=");
    return context->groups.items[0].commas + context_has(context, "per");
}

/* A usage with several forms writes them as "a`, `b` or `c". */
static json_t *help_with_form(const Context *context, Form form, const char *doc)
{
    json_t *signatures = json_array();
    uint32_t chosen = 0, active = 0;
    bool blanks_divide = form.allowed == PART_PAIR && !strchr(form.usage, ',');
    const char *separators = blanks_divide ? " " : ",=[";
    char *rest = arena_strdup(context->arena, form.usage);
    for (const char *usage; (usage = strsep(&rest, "`")); (void)strsep(&rest, "`")) {
        uint32_t index = (uint32_t)json_array_size(signatures);
        Signature signature = split_form(context->arena, usage, separators, doc);
        bool fits = strstr(usage, " from ") ? context_has(context, "from")
                                            : !strstr(usage, "<<") && context->tokens.count > 1 &&
                                                  !(form.allowed & PART_ASSIGNMENT);
        if (!index || fits) {
            chosen = index;
            active = at_most_last(&signature, active_part(context, form, blanks_divide));
        }
        json_array_append_new(signatures, signature_json(context->request->client, signature));
    }
    return help_json(signatures, chosen, active);
}

static json_t *help_with_statement(const Context *context)
{
    const char *head = context_text(context, 0);
    if (context->owner == OWNER_FILE || context->owner == OWNER_TYPE || context->owner == OWNER_SUBSYSTEM ||
        context_kind(context, 1) == TOKEN_CALL_OPEN || module_lookup(context->module, NAMES_TYPES, head))
        return NULL;
    const QueueKey *key = context->in_queue ? queue_key_named(head) : NULL;
    if (key)
        return help_with_form(context, queue_key_form(key), key->doc);
    const Setting *setting = context->owner == OWNER_CLUSTER ? NULL : setting_named(head);
    if (setting)
        return help_with_form(context, setting->form, setting->doc);
    const ClusterWord *word = cluster_word_named(head);
    return word ? help_with_form(context, word->form, word->doc) : NULL;
}

json_t *handle_signature_help(Request *request)
{
    Context context = context_at(request);
    if (context.zone == ZONE_TEXT)
        return NULL;
    for (const Group *group = context_group(&context); group->kind != TOKEN_END; group--) {
        json_t *help = group->kind == TOKEN_CALL_OPEN ? help_with_call(&context, group) : NULL;
        if (help)
            return help;
    }
    return help_with_statement(&context);
}
