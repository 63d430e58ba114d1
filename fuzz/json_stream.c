/*
 * The token stream under the cluster readers, against jansson: the same verdict and the same values. Each
 * token is at its own place, and the tokens and the error are the same when a chunk ends inside the text.
 */
#include "runtime/formats/json/stream.h"

#include <stdlib.h>

#include "compiler/base/json.h"
#include "fuzz/require.h"

typedef struct {
    Text log;               /* the tokens, and then any error */
    const char *at, *end;   /* the text from the latest token on; NULL if places go unchecked */
    jslm_position position; /* of `at` */

    json_t *open[JSLM_MAX_DEPTH + 1]; /* the first is a list for the document */
    size_t depth;
    Text key;
    bool has_odd_token; /* one that the stream lets through and jansson does not */
} Record;

static const char *first_characters(JsonTokenKind kind)
{
    switch (kind) {
    case TOKEN_NULL:
    case TOKEN_BOOLEAN:
        return "ntf";
    case TOKEN_NUMBER:
        return "-0123456789";
    case TOKEN_OBJECT:
    case TOKEN_ARRAY:
        return "{[";
    case TOKEN_END:
        return "}]";
    default:
        return "\"";
    }
}

static void move_to(Record *record, jslm_position wanted)
{
    jslm_position *now = &record->position;
    while (now->line != wanted.line || now->column != wanted.column) {
        REQUIRE(record->at < record->end);
        *now = *record->at == '\n' ? (jslm_position){now->line + 1, 1}
                                   : (jslm_position){now->line, now->column + 1};
        do
            record->at++;
        while (record->at < record->end && utf8_is_continuation(*record->at));
    }
}

static json_t *value_of(const JsonToken *token)
{
    switch (token->kind) {
    case TOKEN_OBJECT:
        return json_object();
    case TOKEN_ARRAY:
        return json_array();
    case TOKEN_STRING:
        return json_stringn(token->text, token->length);
    case TOKEN_NULL:
        return json_null();
    default:
        return json_loadb(token->text, token->length, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    }
}

static void build(Record *record, const JsonToken *token)
{
    if (token->kind == TOKEN_END) {
        record->depth--;
    } else if (token->kind == TOKEN_KEY) {
        record->has_odd_token |= !json_token_check_text(token, &(ClusterError){0});
        text_truncate(&record->key, 0);
        text_add_bytes(&record->key, token->text, token->length);
    } else {
        json_t *parent = record->open[record->depth], *value = value_of(token);
        record->has_odd_token |= !value;
        if (json_is_object(parent))
            json_put(parent, text_string(&record->key), value);
        else
            json_array_append_new(parent, value);
        if (token->kind & (TOKEN_OBJECT | TOKEN_ARRAY))
            record->open[++record->depth] = value;
    }
}

static bool record_token(void *context, const JsonToken *token)
{
    Record *record = context;
    jslm_position position = json_token_position(token);
    text_printf(&record->log, "%u:%u %d %zu ", position.line, position.column, token->kind, token->length);
    text_add_bytes(&record->log, token->text, token->length);
    for (size_t i = 0; token->is_plain && i < token->length; i++)
        REQUIRE((signed char)token->text[i] > 0);
    if (record->at) {
        move_to(record, position);
        REQUIRE(record->at < record->end && strchr(first_characters(token->kind), *record->at));
        build(record, token);
    }
    return true;
}

static ClusterStatus read_tokens(Input *input, Record *record)
{
    ClusterError error = {0};
    REQUIRE(json_stream_read(input, record_token, record, &error) == (error.status == CLUSTER_OK));
    text_printf(&record->log, "%u:%u %d", error.position.line, error.position.column, error.status);
    return error.status;
}

/* The stream takes two more blanks than JSON has, and half a surrogate pair. */
static bool may_have_extension(const char *text, size_t size)
{
    return memchr(text, '\v', size) || memchr(text, '\f', size) || memmem(text, size, "\\ud", 3) ||
           memmem(text, size, "\\uD", 3);
}

static void compare_with_jansson(const char *text, size_t size, ClusterStatus status, const Record *record)
{
    json_t *expected =
        json_loadb(text, size, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    if (memchr(text, '\0', size)) /* jansson passes over one that follows a number */
        REQUIRE(status != CLUSTER_OK);
    else if (expected)
        REQUIRE(status == CLUSTER_TOO_LARGE ||
                (status == CLUSTER_OK && json_equal(expected, json_array_get(record->open[0], 0))));
    else
        REQUIRE(status != CLUSTER_OK || record->has_odd_token || may_have_extension(text, size));
    json_decref(expected);
}

/* Reads the text as a file whose first chunk holds only `cut` bytes of it. */
static void compare_when_cut(const char *text, size_t size, size_t cut, const Record *whole)
{
    Input input = {.file = fmemopen((char *)text + cut, size - cut, "r"),
                   .storage = malloc(size),
                   .capacity = size,
                   .chunk_size = cut,
                   .position = {1, 1}};
    input.chunk = memcpy(input.storage, text, cut);
    Record record = {0};
    read_tokens(&input, &record);
    REQUIRE(record.log.length == whole->log.length &&
            memcmp(record.log.data, whole->log.data, record.log.length) == 0);
    text_free(&record.log);
    fclose(input.file);
    input_close(&input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Input input = {.rest = size ? (const char *)data : "", .rest_size = size};
    if (size < INPUT_CHUNK_SIZE && input_open(&input, &(ClusterError){0})) {
        const char *text = input.chunk;
        size = input.chunk_size;
        Record record = {.at = text, .end = text + size, .position = {1, 1}, .open = {json_array()}};
        compare_with_jansson(text, size, read_tokens(&input, &record), &record);
        if (size)
            compare_when_cut(text, size, (size_t)(data[size / 2] * 257 + data[size - 1]) % size, &record);
        json_decref(record.open[0]);
        text_free(&record.log);
        text_free(&record.key);
    }
    input_close(&input);
    return 0;
}
