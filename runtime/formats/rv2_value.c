/* Gathers JSON tokens into one object at a time, and reads typed members from it. */
#include "runtime/formats/rv2_value.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Each level of a tree is an object and an array, and slots may double the levels. */
enum { MAX_JSON_DEPTH = 4 * JSLM_MAX_DEPTH + 8 };

typedef struct {
    Rv2Visitor *visit;
    void *context;
    JsonCollector header, later;
    bool has_header, in_array;
} Gatherer;

static bool gather(void *context, const JsonToken *token)
{
    Gatherer *gatherer = context;
    JsonCollector *collector = gatherer->has_header ? &gatherer->later : &gatherer->header;
    if (!collector->open && token->kind == (gatherer->in_array ? TOKEN_END : TOKEN_ARRAY)) {
        gatherer->in_array = !gatherer->in_array;
        return true;
    }
    if (!json_collect(collector, token))
        return false;
    if (collector->open)
        return true;
    bool ok = gatherer->visit(gatherer->context, collector->root);
    gatherer->has_header = true;
    json_collector_free(&gatherer->later);
    gatherer->later = (JsonCollector){.error = gatherer->header.error};
    return ok;
}

bool rv2_each_object(Input *input, Rv2Visitor *visit, void *context, ClusterError *error)
{
    Gatherer gatherer = {.visit = visit, .context = context, .header.error = error};
    bool ok = json_stream_read_all(input, MAX_JSON_DEPTH, gather, &gatherer, error) && visit(context, NULL);
    json_collector_free(&gatherer.later);
    json_collector_free(&gatherer.header);
    return ok;
}

/* ---- Members ------------------------------------------------------------------------------------------ */

bool rv2_expect(const JsonValue *value, unsigned kinds, const char *what, ClusterError *error)
{
    char name[80];
    if (value->kind & kinds)
        return true;
    snprintf(name, sizeof name, "an item of \"%.64s\"", what);
    return error->status == CLUSTER_OK && json_value_expect(value, kinds, name, error);
}

const JsonValue *rv2_member(const JsonValue *object, const char *key, unsigned kinds, ClusterError *error)
{
    const JsonValue *member;
    return object && error->status == CLUSTER_OK && json_value_optional(object, key, kinds, &member, error)
               ? member
               : NULL;
}

const JsonValue *rv2_required(const JsonValue *object, const char *key, unsigned kinds, ClusterError *error)
{
    return error->status == CLUSTER_OK ? json_value_required(object, key, kinds, error) : NULL;
}

const char *rv2_text(const JsonValue *object, const char *key, ClusterError *error)
{
    const JsonValue *value = rv2_member(object, key, TOKEN_STRING, error);
    return value && *value->text ? value->text : NULL;
}

bool rv2_flag(const JsonValue *object, const char *key, ClusterError *error)
{
    const JsonValue *value = rv2_member(object, key, TOKEN_BOOLEAN, error);
    return value && strcmp(value->text, "true") == 0;
}

int64_t rv2_number(const JsonValue *object, const char *key, int64_t least, int64_t most, ClusterError *error)
{
    const JsonValue *value = rv2_member(object, key, TOKEN_NUMBER, error);
    if (!value)
        return least;
    int64_t number = least;
    bool fits = (json_value_integer(value, &number) && number >= least && number <= most) ||
                RV2_FAIL(error, value, "\"%s\" must be a whole number from %" PRId64 " to %" PRId64, key,
                         least, most);
    return fits ? number : least;
}

bool rv2_idset(const JsonValue *value, const char *what, jslm_idset *set, ClusterError *error)
{
    jslm_error cause;
    return rv2_expect(value, TOKEN_STRING, what, error) &&
           rv2_accepted(jslm_idset_parse(value->text, set, &cause), &cause, value, error);
}

const JsonValue *rv2_first(const JsonValue *one_or_many)
{
    return one_or_many && one_or_many->kind == TOKEN_ARRAY ? one_or_many->first : one_or_many;
}

const JsonValue *rv2_next(const JsonValue *one_or_many, const JsonValue *item)
{
    return item == one_or_many ? NULL : item->next;
}

bool rv2_accepted(jslm_status status, const jslm_error *cause, const JsonValue *value, ClusterError *error)
{
    if (status == JSLM_NO_MEMORY)
        return cluster_fail_memory(error);
    return status == JSLM_OK || RV2_REFUSE(error, cluster_status_of(status), value, "%s", cause->message);
}
