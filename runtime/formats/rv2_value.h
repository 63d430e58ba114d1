/*
 * The objects of an Rv2 stream, one at a time, and their members. The first fault is kept and later ones are
 * ignored: ask for several members, then check once.
 */
#ifndef JSL_FORMATS_RV2_VALUE_H
#define JSL_FORMATS_RV2_VALUE_H

#include "runtime/formats/error.h"
#include "runtime/formats/json_value.h"

typedef bool Rv2Visitor(void *context, const JsonValue *object);

/* Visits each value of the stream, or of the array that holds it, and then NULL. The first lasts throughout.
 */
bool rv2_each_object(Input *input, Rv2Visitor *visit, void *context, ClusterError *error);

/* Both are false. */
#define RV2_REFUSE(error, why, value, ...)                                                                   \
    ((error)->status == CLUSTER_OK && cluster_fail(error, why, (value)->position, __VA_ARGS__) && false)
#define RV2_FAIL(error, value, ...) RV2_REFUSE(error, CLUSTER_INVALID, value, __VA_ARGS__)

/* Whether the value, called `what` if it has no key, is of one of the kinds. */
bool rv2_expect(const JsonValue *value, unsigned kinds, const char *what, ClusterError *error);
/* NULL if it is absent, null or at fault. */
const JsonValue *rv2_member(const JsonValue *object, const char *key, unsigned kinds, ClusterError *error);
/* The same, but absence is a fault too. */
const JsonValue *rv2_required(const JsonValue *object, const char *key, unsigned kinds, ClusterError *error);
const char *rv2_text(const JsonValue *object, const char *key, ClusterError *error);
bool rv2_flag(const JsonValue *object, const char *key, ClusterError *error);
/* A whole number from `least`, which is also its default, to `most`. */
int64_t rv2_number(const JsonValue *object, const char *key, int64_t least, int64_t most,
                   ClusterError *error);
bool rv2_idset(const JsonValue *value, const char *what, jslm_idset *set, ClusterError *error);

/* Where one value may stand for an array of them: the first, and the one after `item`. */
const JsonValue *rv2_first(const JsonValue *one_or_many);
const JsonValue *rv2_next(const JsonValue *one_or_many, const JsonValue *item);
#define RV2_EACH(item, list) for (const JsonValue *item = rv2_first(list); item; item = rv2_next(list, item))

/* Turns a refusal by libjslmatch into a fault at the value. True for JSLM_OK. */
bool rv2_accepted(jslm_status status, const jslm_error *cause, const JsonValue *value, ClusterError *error);

#endif
