/* Collecting JSON values, and reading them with errors that have a place. */
#include "runtime/formats/json/value.h"

#include <inttypes.h>
#include <stdlib.h>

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
    if (!json_token_check_text(token, collector->error))
        return false;
    if (token->kind == TOKEN_END) {
        collector->open = collector->open->parent;
        return true;
    }
    if (token->kind != TOKEN_KEY)
        return add_value(collector, token);
    collector->key.length = 0;
    return cluster_append(collector->error, &collector->key, token->text, token->length);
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

static const char *first_kind_name(unsigned kinds)
{
    return json_token_description(&(JsonToken){.kind = (JsonTokenKind)(kinds & -kinds)});
}

bool json_value_expect(const JsonValue *value, unsigned kinds, const char *name, ClusterError *error)
{
    if (value->kind & kinds)
        return true;
    char subject[96];
    if (value->key)
        snprintf(subject, sizeof subject, "\"%.80s\"", value->key);
    else if (!name)
        snprintf(subject, sizeof subject, "an item of \"%.64s\"", value->parent->key);
    unsigned others = kinds & (kinds - 1);
    return JSON_FAIL(error, value, "%s must be %s%s%s, not %s", value->key || !name ? subject : name,
                     first_kind_name(kinds), others ? " or " : "", others ? first_kind_name(others) : "",
                     first_kind_name(value->kind));
}

const JsonValue *json_value_optional(const JsonValue *object, const char *key, unsigned kinds,
                                     ClusterError *error)
{
    const JsonValue *member = NULL;
    for (const JsonValue *value = json_value_first(object); value; value = value->next) {
        if (strcmp(value->key, key) != 0 || value->kind == TOKEN_NULL)
            continue;
        if (member)
            JSON_FAIL(error, value, "\"%s\" is given twice in one object", key);
        member = value;
    }
    return member && cluster_ok(error) && json_value_expect(member, kinds, NULL, error) ? member : NULL;
}

const JsonValue *json_value_required(const JsonValue *object, const char *key, unsigned kinds,
                                     ClusterError *error)
{
    const JsonValue *member = json_value_optional(object, key, kinds, error);
    if (!member && object->key)
        JSON_FAIL(error, object, "\"%.64s\" has no \"%s\"", object->key, key);
    else if (!member)
        JSON_FAIL(error, object, "this object has no \"%s\"", key);
    return member;
}

bool json_value_integer(const JsonValue *value, int64_t *number)
{
    return json_token_integer(
        &(JsonToken){.kind = value->kind, .text = value->text, .length = strlen(value->text)}, number);
}

int64_t json_value_number(const JsonValue *object, const char *key, int64_t least, int64_t most,
                          ClusterError *error)
{
    const JsonValue *value = json_value_optional(object, key, TOKEN_NUMBER, error);
    int64_t number = least;
    if (!value || (json_value_integer(value, &number) && number >= least && number <= most))
        return number;
    JSON_FAIL(error, value, "\"%s\" must be a whole number from %" PRId64 " to %" PRId64, key, least, most);
    return least;
}

jslm_idset json_value_idset(const JsonValue *value, ClusterError *error)
{
    jslm_idset set = {0};
    jslm_error cause;
    if (value && cluster_ok(error) && json_value_expect(value, TOKEN_STRING, NULL, error))
        cluster_accepted(error, jslm_idset_parse(value->text, &set, &cause), &cause, value->position);
    return set;
}

size_t json_value_count_hosts(const JsonValue *hostlist, ClusterError *error)
{
    size_t count = 0;
    jslm_error cause;
    if (hostlist && cluster_ok(error) && json_value_expect(hostlist, TOKEN_STRING, "a hostlist", error))
        cluster_accepted(error, jslm_hostlist_count(hostlist->text, &count, &cause), &cause,
                         hostlist->position);
    return count;
}
