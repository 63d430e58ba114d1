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
/* As it is, unquoted. */
void json_out_text(JsonOut *out, const char *text);
void json_out_number(JsonOut *out, int64_t number);
void json_out_string(JsonOut *out, const char *text);
void json_out_idset(JsonOut *out, const jslm_idset *set);
/* A comma, unless an array or object has just been opened. */
void json_out_separate(JsonOut *out);
/* Starts a member of an object. */
void json_out_key(JsonOut *out, const char *key);
/* After a failure it takes back what was appended. */
jslm_status json_out_close(JsonOut *out);

#endif
