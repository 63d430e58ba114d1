/* Text being appended to a buffer. Running out of memory is remembered, so that it is checked once. */
#ifndef JSL_FORMATS_SINK_H
#define JSL_FORMATS_SINK_H

#include "jslmatch.h"

/* Start from {0}. */
typedef struct {
    jslm_buffer text;
    bool failed;
} Sink;

void sink_bytes(Sink *sink, const char *bytes, size_t length);
void sink_add(Sink *sink, const char *text);
void sink_number(Sink *sink, uint64_t number);
/* As a JSON string. */
void sink_string(Sink *sink, const char *text);
/* ,"key": */
void sink_key(Sink *sink, const char *key);
/* 1-3,5 */
void sink_idset(Sink *sink, const jslm_idset *ids);
/* What was written since the length was last set to 0. */
const char *sink_text(const Sink *sink);
/* Remembers a failure elsewhere. Returns whether all is still well. */
bool sink_check(Sink *sink, bool ok);

#endif
