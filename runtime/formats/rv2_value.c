/* Gathers JSON tokens into one object at a time, and reads typed members from it. */
#include "runtime/formats/rv2_value.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/formats/unicode.h"

/* Each level of a tree is an object and an array, and slots may double the levels. */
enum { MAX_JSON_DEPTH = 4 * JSLM_MAX_DEPTH + 8 };

typedef struct {
    Rv2Visitor *visit;
    void *context;
    ClusterError *error;
    Rv2Value *header, *top, *open;
    bool in_array;
} Gatherer;

static void free_values(Rv2Value *value)
{
    while (value) {
        Rv2Value *next = value->next;
        free_values(value->first);
        free(value);
        value = next;
    }
}

static Rv2Value *new_value(const JsonToken *token, Rv2Value *parent)
{
    Rv2Value *value = calloc(1, sizeof *value + token->length + 1);
    if (!value)
        return NULL;
    value->kind = token->kind;
    value->position = json_token_position(token);
    value->is_text = unicode_is_text(token->text, token->length);
    value->is_integer = json_token_integer(token, &value->integer);
    value->parent = parent;
    memcpy(value->text, token->text, token->length);
    if (parent) {
        *(parent->last ? &parent->last->next : &parent->first) = value;
        parent->last = value;
    }
    return value;
}

static bool close_value(Gatherer *gatherer, Rv2Value *value)
{
    Rv2Value *parent = value->parent;
    gatherer->open = parent && parent->kind == TOKEN_KEY ? parent->parent : parent;
    if (parent)
        return true;
    gatherer->top = NULL;
    bool ok = gatherer->visit(gatherer->context, value);
    if (gatherer->header)
        free_values(value);
    else
        gatherer->header = value;
    return ok;
}

static bool gather(void *context, const JsonToken *token)
{
    Gatherer *gatherer = context;
    if (!gatherer->open && token->kind == (gatherer->in_array ? TOKEN_END : TOKEN_ARRAY)) {
        gatherer->in_array = !gatherer->in_array;
        return true;
    }
    if (token->kind == TOKEN_END)
        return gatherer->open && close_value(gatherer, gatherer->open);
    Rv2Value *value = new_value(token, gatherer->open);
    if (!value)
        return cluster_fail_memory(gatherer->error);
    if (!gatherer->open)
        gatherer->top = value;
    gatherer->open = value;
    return token->kind & (TOKEN_OBJECT | TOKEN_ARRAY | TOKEN_KEY) || close_value(gatherer, value);
}

bool rv2_each_object(Input *input, Rv2Visitor *visit, void *context, ClusterError *error)
{
    Gatherer gatherer = {.visit = visit, .context = context, .error = error};
    bool ok = json_stream_read_all(input, MAX_JSON_DEPTH, gather, &gatherer, error) && visit(context, NULL);
    free_values(gatherer.top);
    free_values(gatherer.header);
    return ok;
}

/* ---- Members ------------------------------------------------------------------------------------------ */

static const char *kind_name(unsigned kinds)
{
    return json_token_description(&(JsonToken){.kind = (JsonTokenKind)(kinds & -kinds)});
}

bool rv2_expect(const Rv2Value *value, unsigned kinds, const char *what, ClusterError *error)
{
    unsigned others = kinds & (kinds - 1);
    if (!(value->kind & kinds))
        return RV2_FAIL(error, value, "expected %s%s%s in \"%.64s\", not %s", kind_name(kinds),
                        others ? " or " : "", others ? kind_name(others) : "", what, kind_name(value->kind));
    return value->is_text || RV2_FAIL(error, value, "\"%.64s\" holds a NUL or broken UTF-8", what);
}

const Rv2Value *rv2_member(const Rv2Value *object, const char *key, unsigned kinds, ClusterError *error)
{
    const Rv2Value *found = NULL;
    for (const Rv2Value *member = object ? object->first : NULL; member; member = member->next) {
        if (!member->is_text || strcmp(member->text, key) != 0)
            continue;
        if (found && !RV2_FAIL(error, member, "\"%s\" is given twice", key))
            return NULL;
        found = member->first;
    }
    return found && found->kind != TOKEN_NULL && rv2_expect(found, kinds, key, error) ? found : NULL;
}

const Rv2Value *rv2_required(const Rv2Value *object, const char *key, unsigned kinds, ClusterError *error)
{
    const Rv2Value *value = rv2_member(object, key, kinds, error);
    return value || RV2_FAIL(error, object, "this object has no \"%s\"", key) ? value : NULL;
}

const char *rv2_text(const Rv2Value *object, const char *key, ClusterError *error)
{
    const Rv2Value *value = rv2_member(object, key, TOKEN_STRING, error);
    return value && *value->text ? value->text : NULL;
}

bool rv2_flag(const Rv2Value *object, const char *key, ClusterError *error)
{
    const Rv2Value *value = rv2_member(object, key, TOKEN_BOOLEAN, error);
    return value && strcmp(value->text, "true") == 0;
}

int64_t rv2_number(const Rv2Value *object, const char *key, int64_t least, int64_t most, ClusterError *error)
{
    const Rv2Value *value = rv2_member(object, key, TOKEN_NUMBER, error);
    if (!value)
        return least;
    bool fits = (value->is_integer && value->integer >= least && value->integer <= most) ||
                RV2_FAIL(error, value, "\"%s\" must be a whole number from %" PRId64 " to %" PRId64, key,
                         least, most);
    return fits ? value->integer : least;
}

bool rv2_idset(const Rv2Value *value, const char *what, jslm_idset *set, ClusterError *error)
{
    jslm_error cause;
    return rv2_expect(value, TOKEN_STRING, what, error) &&
           rv2_accepted(jslm_idset_parse(value->text, set, &cause), &cause, value, error);
}

const Rv2Value *rv2_first(const Rv2Value *one_or_many)
{
    return one_or_many && one_or_many->kind == TOKEN_ARRAY ? one_or_many->first : one_or_many;
}

const Rv2Value *rv2_next(const Rv2Value *one_or_many, const Rv2Value *item)
{
    return item == one_or_many ? NULL : item->next;
}

bool rv2_accepted(jslm_status status, const jslm_error *cause, const Rv2Value *value, ClusterError *error)
{
    if (status == JSLM_NO_MEMORY)
        return cluster_fail_memory(error);
    return status == JSLM_OK || RV2_REFUSE(error, cluster_status_of(status), value, "%s", cause->message);
}
