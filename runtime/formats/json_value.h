/* The small parts of a JSON file, kept whole and with their places, so that keys may come in any order. */
#ifndef JSL_FORMATS_JSON_VALUE_H
#define JSL_FORMATS_JSON_VALUE_H

#include "runtime/formats/json_stream.h"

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

/* All of these return false or NULL after filling in the error. */
__attribute__((format(printf, 3, 4))) bool json_value_fail(const JsonValue *value, ClusterError *error,
                                                           const char *format, ...);
/* `kinds` are token kinds joined by `|`. `name` is what to call the value if it has no key. */
bool json_value_expect(const JsonValue *value, unsigned kinds, const char *name, ClusterError *error);
/* `*member` is NULL if it is absent or null. */
bool json_value_optional(const JsonValue *object, const char *key, unsigned kinds, const JsonValue **member,
                         ClusterError *error);
const JsonValue *json_value_required(const JsonValue *object, const char *key, unsigned kinds,
                                     ClusterError *error);
/* Makes a new set, which is empty after a failure. */
bool json_value_idset(const JsonValue *value, jslm_idset *set, ClusterError *error);
bool json_value_count_hosts(const JsonValue *hostlist, size_t *count, ClusterError *error);

#endif
