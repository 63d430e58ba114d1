/* Collecting JSON values, and reading them with errors that have a place. */
#include "runtime/formats/json_value.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/formats/error.h"
#include "runtime/formats/unicode.h"

/* Its key lies after its text, in the same block. */
static JsonValue *new_value(const JsonCollector *collector, const JsonToken *token)
{
    JsonValue *parent = collector->open;
    size_t key_size = parent && parent->kind == TOKEN_OBJECT ? collector->key.length + 1 : 0;
    JsonValue *value = calloc(1, sizeof *value + token->length + 1 + key_size);
    if (!value)
        return NULL;
    value->kind = token->kind;
    value->position = json_token_position(token);
    value->parent = parent;
    memcpy(value->text, token->text, token->length);
    if (key_size)
        value->key = memcpy(value->text + token->length + 1, collector->key.data, key_size);
    return value;
}

static bool add_value(JsonCollector *collector, const JsonToken *token)
{
    if (collector->count++ == JSLM_MAX_MEMBERS)
        return cluster_fail(collector->error, CLUSTER_TOO_LARGE, json_token_position(token),
                            "the file has more values than the limit of %u", JSLM_MAX_MEMBERS);
    JsonValue *value = new_value(collector, token), *parent = collector->open;
    if (!value)
        return cluster_fail_memory(collector->error);
    if (parent) {
        *(parent->last ? &parent->last->next : &parent->first) = value;
        parent->last = value;
    } else {
        collector->root = value;
    }
    if (token->kind & (TOKEN_OBJECT | TOKEN_ARRAY))
        collector->open = value;
    return true;
}

bool json_collect(void *context, const JsonToken *token)
{
    JsonCollector *collector = context;
    if (!unicode_is_text(token->text, token->length))
        return cluster_fail(collector->error, CLUSTER_INVALID, json_token_position(token),
                            "a string holds a NUL or is not valid UTF-8; " UNICODE_ADVICE);
    if (token->kind == TOKEN_END) {
        collector->open = collector->open->parent;
        return true;
    }
    if (token->kind != TOKEN_KEY)
        return add_value(collector, token);
    collector->key.length = 0;
    return jslm_buffer_append(&collector->key, token->text, token->length) == JSLM_OK ||
           cluster_fail_memory(collector->error);
}

static void free_values(JsonValue *value)
{
    for (JsonValue *next; value; value = next) {
        next = value->next;
        free_values(value->first);
        free(value);
    }
}

void json_collector_free(JsonCollector *collector)
{
    free_values(collector->root);
    jslm_buffer_free(&collector->key);
}

/* ---- Reading ------------------------------------------------------------------------------------------ */

bool json_value_fail(const JsonValue *value, ClusterError *error, const char *format, ...)
{
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return cluster_fail(error, CLUSTER_INVALID, value->position, "%s", message);
}

static const char *first_kind_name(unsigned kinds)
{
    return json_token_description(&(JsonToken){.kind = (JsonTokenKind)(kinds & -kinds)});
}

bool json_value_expect(const JsonValue *value, unsigned kinds, const char *name, ClusterError *error)
{
    if (value->kind & kinds)
        return true;
    const char *quote = value->key ? "\"" : "";
    unsigned others = kinds & (kinds - 1);
    return json_value_fail(value, error, "%s%.80s%s must be %s%s%s, not %s", quote,
                           value->key ? value->key : name, quote, first_kind_name(kinds),
                           others ? " or " : "", others ? first_kind_name(others) : "",
                           first_kind_name(value->kind));
}

bool json_value_optional(const JsonValue *object, const char *key, unsigned kinds, const JsonValue **member,
                         ClusterError *error)
{
    *member = NULL;
    for (const JsonValue *value = object->first; value; value = value->next) {
        if (strcmp(value->key, key) != 0 || value->kind == TOKEN_NULL)
            continue;
        if (*member)
            return json_value_fail(value, error, "\"%s\" is given twice in one object", key);
        *member = value;
    }
    return !*member || json_value_expect(*member, kinds, key, error);
}

const JsonValue *json_value_required(const JsonValue *object, const char *key, unsigned kinds,
                                     ClusterError *error)
{
    const JsonValue *member;
    if (!json_value_optional(object, key, kinds, &member, error))
        return NULL;
    if (!member && object->key)
        json_value_fail(object, error, "\"%.64s\" has no \"%s\"", object->key, key);
    else if (!member)
        json_value_fail(object, error, "this object has no \"%s\"", key);
    return member;
}

bool json_value_integer(const JsonValue *value, int64_t *number)
{
    return json_token_integer(
        &(JsonToken){.kind = value->kind, .text = value->text, .length = strlen(value->text)}, number);
}

static bool succeeded(const JsonValue *value, jslm_status status, const jslm_error *cause,
                      ClusterError *error)
{
    return status == JSLM_OK ||
           cluster_fail(error, cluster_status_of(status), value->position, "%s", cause->message);
}

bool json_value_idset(const JsonValue *value, jslm_idset *set, ClusterError *error)
{
    jslm_error cause;
    *set = (jslm_idset){0};
    return json_value_expect(value, TOKEN_STRING, "an idset", error) &&
           succeeded(value, jslm_idset_parse(value->text, set, &cause), &cause, error);
}

bool json_value_count_hosts(const JsonValue *hostlist, size_t *count, ClusterError *error)
{
    jslm_error cause;
    return json_value_expect(hostlist, TOKEN_STRING, "a hostlist", error) &&
           succeeded(hostlist, jslm_hostlist_count(hostlist->text, count, &cause), &cause, error);
}
