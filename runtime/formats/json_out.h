/* Appends JSON text to a buffer. Running out of memory is remembered, so a writer checks once, at its end. */
#ifndef JSL_FORMATS_JSON_OUT_H
#define JSL_FORMATS_JSON_OUT_H

#include "jslmatch.h"

typedef struct {
    jslm_buffer *buffer;
    size_t start; /* the buffer's length before this document */
    bool failed;
} JsonOut;

JsonOut json_out_open(jslm_buffer *buffer);
/* Remembers a failure elsewhere. Returns whether all is still well. */
bool json_out_check(JsonOut *out, bool ok);
/* These three add no quotes. */
void json_out_bytes(JsonOut *out, const char *bytes, size_t length);
void json_out_ids(JsonOut *out, const jslm_idset *set);
void json_out_text(JsonOut *out, const char *text);

void json_out_number(JsonOut *out, int64_t number);
void json_out_string(JsonOut *out, const char *text);
void json_out_idset(JsonOut *out, const jslm_idset *set);
/* A comma, unless an array or object has just been opened. */
void json_out_separate(JsonOut *out);
/* Starts a member of an object. */
void json_out_key(JsonOut *out, const char *key);
/* What has been appended since it was opened; rewinding takes that back. */
const char *json_out_written(const JsonOut *out);
void json_out_rewind(JsonOut *out);
/* After a failure it takes back what was appended. */
jslm_status json_out_close(JsonOut *out);

#endif
