/* JSON as a stream of tokens, each with its place. No document is built, so size costs no memory. */
#ifndef JSL_FORMATS_JSON_STREAM_H
#define JSL_FORMATS_JSON_STREAM_H

#include "runtime/formats/input.h"

enum { JSON_STREAM_MAX_STRING = 16 * 1024 * 1024 };

/* Bits, so that a set of kinds is their sum. */
typedef enum {
    TOKEN_NULL = 1 << 0,
    TOKEN_BOOLEAN = 1 << 1,
    TOKEN_NUMBER = 1 << 2,
    TOKEN_STRING = 1 << 3,
    TOKEN_OBJECT = 1 << 4,
    TOKEN_ARRAY = 1 << 5,
    TOKEN_KEY = 1 << 6,
    TOKEN_END = 1 << 7, /* of an object or array */
} JsonTokenKind;

typedef struct JsonStream JsonStream;

typedef struct {
    JsonTokenKind kind;
    bool is_plain;    /* known to be ASCII with no NUL */
    const char *text; /* a string's value, or a number's or boolean's spelling; not ended by a NUL */
    size_t length;
    jslm_position position;
    JsonStream *stream;
} JsonToken;

/* Gets each token in turn, which lasts for the call. To stop, it fills in the error and returns false. */
typedef bool JsonVisitor(void *context, const JsonToken *token);

/* Reads the one JSON value that `input` holds. */
bool json_stream_read(Input *input, JsonVisitor *visit, void *context, ClusterError *error);

typedef struct {
    unsigned depth;
    size_t length;  /* of a string or a number, as it is written */
    bool is_strict; /* vertical tabs and form feeds are no blanks, and half a surrogate pair is no text */
} JsonLimits;

/* Reads one value after another. */
bool json_stream_read_all(Input *input, JsonLimits limits, JsonVisitor *visit, void *context,
                          ClusterError *error);

/* Where the token starts. */
static inline jslm_position json_token_position(const JsonToken *token)
{
    return token->position;
}

/* The token as it is written. For an input in memory, these point into that memory. */
const char *json_token_spelling(const JsonToken *token, const char **end);
/* Refuses text that is not strict UTF-8 or holds a NUL. Call it before keeping any. */
bool json_token_check_text(const JsonToken *token, ClusterError *error);
/* "a string", "an object", ... */
const char *json_token_description(const JsonToken *token);
/* False unless it is a number that is whole (4 or 4.0) and fits. */
bool json_token_integer(const JsonToken *token, int64_t *value);

#endif
