/* What can be said of a queue besides its name and hosts, spelt alike in a `cluster` block and in JSON. */
#ifndef JSL_FORMATS_MODEL_QUEUE_KEYS_H
#define JSL_FORMATS_MODEL_QUEUE_KEYS_H

#include "jslmatch.h"

typedef enum {
    QUEUE_FLAG,
    QUEUE_SECONDS,
    QUEUE_LEAST, /* of a jslm_bounds */
    QUEUE_MOST,  /* likewise; the one kind for which 0 is a limit */
    QUEUE_COUNT,
    QUEUE_BYTES,
} QueueKind;

typedef struct {
    const char *name;
    QueueKind kind;
    size_t field;        /* its offset in a jslm_queue */
    const char *at_most; /* the key whose value it should not pass, or NULL */
    const char *usage, *doc;
} QueueKey;

enum { QUEUE_KEY_COUNT = 15 };

/* `seconds` is for QUEUE_SECONDS and `number` for the rest; a flag that is set is 1. */
typedef struct {
    double seconds;
    uint64_t number;
} QueueValue;

/* The keys in turn, then NULL. They lie in one array. */
const QueueKey *queue_key_at(size_t index);
const QueueKey *queue_key_named(const char *name);

/* False if the queue does not have the flag or the limit. */
bool queue_get(const jslm_queue *queue, const QueueKey *key, QueueValue *value);
void queue_set(jslm_queue *queue, const QueueKey *key, QueueValue value);
/* Whether the key's value is more than that of its `at_most`. */
bool queue_contradicts(const jslm_queue *queue, const QueueKey *key);

#endif
