/* A queue as a JSON object, as Rv2 and JGF's metadata hold it. See docs/reference/rv2.md. */
#ifndef JSL_FORMATS_MODEL_QUEUE_JSON_H
#define JSL_FORMATS_MODEL_QUEUE_JSON_H

#include "runtime/formats/json/value.h"

/* The queue borrows the object's strings. */
bool queue_read_json(const JsonValue *object, jslm_queue *queue, ClusterError *error);
/* Adds members to an object that is open. */
void queue_write_json(const jslm_queue *queue, Writer *out);

#endif
