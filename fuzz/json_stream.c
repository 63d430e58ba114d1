/*
 * The token stream under the cluster readers, with its short cut through arrays of objects, against yajl
 * reading the whole text by itself: the same tokens, the same verdict, and each token at its own place.
 */
#include "runtime/formats/json_stream.h"

#include <yajl/yajl_parse.h>

#include "compiler/base/text.h"
#include "fuzz/require.h"

typedef struct {
    Text tokens;
    const char *at, *end;   /* the text from the latest token on */
    jslm_position position; /* of `at` */
} Record;

static int note(void *tokens, JsonTokenKind kind, const void *text, size_t length)
{
    text_add_char(tokens, (char)kind);
    text_add_integer(tokens, (int64_t)length);
    text_add_bytes(tokens, text, length);
    return true;
}

static int on_null(void *tokens)
{
    return note(tokens, TOKEN_NULL, "", 0);
}

static int on_boolean(void *tokens, int value)
{
    return value ? note(tokens, TOKEN_BOOLEAN, "true", 4) : note(tokens, TOKEN_BOOLEAN, "false", 5);
}

static int on_number(void *tokens, const char *text, size_t length)
{
    return note(tokens, TOKEN_NUMBER, text, length);
}

static int on_string(void *tokens, const unsigned char *text, size_t length)
{
    return note(tokens, TOKEN_STRING, text, length);
}

static int on_key(void *tokens, const unsigned char *text, size_t length)
{
    return note(tokens, TOKEN_KEY, text, length);
}

static int on_object(void *tokens)
{
    return note(tokens, TOKEN_OBJECT, "", 0);
}

static int on_array(void *tokens)
{
    return note(tokens, TOKEN_ARRAY, "", 0);
}

static int on_end(void *tokens)
{
    return note(tokens, TOKEN_END, "", 0);
}

static bool read_plainly(const char *text, size_t size, Text *tokens)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,   NULL,     on_number, on_string,
                                             on_object, on_key,     on_end, on_array, on_end};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, tokens);
    bool is_valid = yajl_parse(parser, (const unsigned char *)text, size) == yajl_status_ok &&
                    yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return is_valid;
}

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
        while (record->at < record->end && (*record->at & 0xC0) == 0x80);
    }
}

static bool record_token(void *context, const JsonToken *token)
{
    Record *record = context;
    move_to(record, json_token_position(token));
    REQUIRE(record->at < record->end && strchr(first_characters(token->kind), *record->at));
    for (size_t i = 0; token->is_plain && i < token->length; i++)
        REQUIRE((signed char)token->text[i] > 0);
    return note(&record->tokens, token->kind, token->text, token->length);
}

static void compare_readers(Input *input)
{
    const char *text = input->chunk;
    size_t size = input->chunk_size;
    Record record = {.at = text, .end = text + size, .position = {1, 1}};
    Text expected = {0};
    ClusterError error = {0};
    bool is_valid = read_plainly(text, size, &expected);
    bool is_read = json_stream_read(input, record_token, &record, &error);
    REQUIRE(is_valid || !is_read);
    /* yajl overlooks a string that starts after the document and never ends. */
    REQUIRE(is_read || !is_valid || error.status == CLUSTER_TOO_LARGE || strstr(error.message, "more text"));
    REQUIRE(is_read ? record.tokens.length == expected.length : record.tokens.length <= expected.length);
    REQUIRE(memcmp(text_string(&record.tokens), text_string(&expected), record.tokens.length) == 0);
    text_free(&record.tokens);
    text_free(&expected);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Input input = {.rest = size ? (const char *)data : "", .rest_size = size};
    if (size < INPUT_CHUNK_SIZE && input_open(&input, &(ClusterError){0}))
        compare_readers(&input);
    input_close(&input);
    return 0;
}
