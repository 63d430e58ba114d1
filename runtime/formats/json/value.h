/* The small parts of a JSON file, kept whole and with their places, so that keys may come in any order. */
#ifndef JSL_FORMATS_JSON_VALUE_H
#define JSL_FORMATS_JSON_VALUE_H

#include "runtime/formats/error.h"
#include "runtime/formats/json/stream.h"

typedef struct JsonValue {
    JsonTokenKind kind;
    jslm_position position;
    const char *key; /* NULL unless it is a member of an object */
    struct JsonValue *parent, *first, *last, *next;
    char text[]; /* as its token has it */
} JsonValue;

/* Makes a value of tokens. Start from {.error = ...}. */
typedef struct {
    ClusterError *error;
    JsonValue *root, *open; /* open: the innermost object or array that has not ended */
    jslm_buffer key;        /* the latest */
    uint32_t count;
} JsonCollector;

/* A JsonVisitor. */
bool json_collect(void *collector, const JsonToken *token);
void json_collector_free(JsonCollector *collector);

/* False unless it is a whole number that fits. */
bool json_value_integer(const JsonValue *value, int64_t *number);

/* Of an array or object, which may be absent. */
static inline const JsonValue *json_value_first(const JsonValue *container)
{
    return container ? container->first : NULL;
}

#define JSON_FAIL(error, value, ...) cluster_fail(error, CLUSTER_INVALID, (value)->position, __VA_ARGS__)

/* `kinds` are token kinds joined by `|`. A value with no key is called `name`, or an item of its array. */
bool json_value_expect(const JsonValue *value, unsigned kinds, const char *name, ClusterError *error);

/* These give NULL, or nothing, once there is a fault. All but json_value_required take NULL for absent. */
const JsonValue *json_value_optional(const JsonValue *object, const char *key, unsigned kinds,
                                     ClusterError *error);
const JsonValue *json_value_required(const JsonValue *object, const char *key, unsigned kinds,
                                     ClusterError *error);
/* A member that is a whole number from `least`, which is also its default, to `most`. */
int64_t json_value_number(const JsonValue *object, const char *key, int64_t least, int64_t most,
                          ClusterError *error);
jslm_idset json_value_idset(const JsonValue *value, ClusterError *error);
size_t json_value_count_hosts(const JsonValue *hostlist, ClusterError *error);

#endif
