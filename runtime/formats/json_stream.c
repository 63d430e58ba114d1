/*
 * Feeds yajl a chunk at a time. yajl only says where a token ends, so a token's start is found by skipping
 * the blanks and punctuation after the one before, and only when someone asks.
 *
 * After an object in an array, further items that are plain enough are skimmed and never shown to yajl, for
 * which the array just has fewer items. So yajl still finds every error.
 */
#include "runtime/formats/json_stream.h"

#include <string.h>
#include <yajl/yajl_parse.h>

#include "runtime/formats/error.h"
#include "runtime/formats/json_skim.h"
#include "runtime/formats/unicode.h"

struct JsonStream {
    Input *input;
    yajl_handle parser;
    JsonVisitor *visit;
    void *context;
    ClusterError *error;
    unsigned depth, max_depth;
    bool started, many_values;

    uint64_t arrays; /* a bit for each of the innermost open values that is an array */
    bool after_item; /* the last token ended an item of an array */

    size_t piece;                   /* where in this chunk the bytes that yajl has now start */
    size_t previous_end;            /* of the token before, in this chunk */
    size_t carried;                 /* bytes of the current token that lay in earlier chunks */
    jslm_position carried_position; /* where they began */
};

/* yajl takes a vertical tab and a form feed for blanks too. */
static bool is_between_tokens(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r') || c == ',' || c == ':';
}

static size_t token_start(const JsonStream *stream)
{
    const Input *input = stream->input;
    size_t at = stream->previous_end;
    while (at < input->chunk_size && is_between_tokens(input->chunk[at]))
        at++;
    return at;
}

static jslm_position current_position(JsonStream *stream)
{
    return stream->carried ? stream->carried_position : input_position(stream->input, token_start(stream));
}

static bool fail_too_long(JsonStream *stream)
{
    return cluster_fail(stream->error, CLUSTER_TOO_LARGE, current_position(stream),
                        "a string or number is longer than the limit of 16 MiB");
}

static int deliver(void *context, JsonTokenKind kind, const void *text, size_t length)
{
    JsonStream *stream = context;
    if (length > JSON_STREAM_MAX_STRING)
        return fail_too_long(stream);
    if (kind & (TOKEN_OBJECT | TOKEN_ARRAY) && ++stream->depth > stream->max_depth)
        return cluster_fail(stream->error, CLUSTER_TOO_LARGE, current_position(stream),
                            "JSON is nested deeper than the limit of %u", stream->max_depth);
    if (kind == TOKEN_END)
        stream->depth--;
    if (kind & (TOKEN_OBJECT | TOKEN_ARRAY))
        stream->arrays = stream->arrays << 1 | (kind == TOKEN_ARRAY);
    stream->arrays >>= kind == TOKEN_END;
    stream->after_item = kind == TOKEN_END && stream->arrays & 1;
    if (!stream->visit(stream->context,
                       &(JsonToken){.kind = kind, .text = text, .length = length, .stream = stream}))
        return false;
    stream->started = true;
    stream->previous_end = stream->piece + yajl_get_bytes_consumed(stream->parser);
    stream->carried = 0;
    return true;
}

static int on_null(void *stream)
{
    return deliver(stream, TOKEN_NULL, "", 0);
}

static int on_boolean(void *stream, int value)
{
    const char *spelling = value ? "true" : "false";
    return deliver(stream, TOKEN_BOOLEAN, spelling, strlen(spelling));
}

static int on_number(void *stream, const char *text, size_t length)
{
    return deliver(stream, TOKEN_NUMBER, text, length);
}

static int on_string(void *stream, const unsigned char *text, size_t length)
{
    return deliver(stream, TOKEN_STRING, text, length);
}

static int on_key(void *stream, const unsigned char *text, size_t length)
{
    return deliver(stream, TOKEN_KEY, text, length);
}

static int on_object(void *stream)
{
    return deliver(stream, TOKEN_OBJECT, "", 0);
}

static int on_array(void *stream)
{
    return deliver(stream, TOKEN_ARRAY, "", 0);
}

static int on_end(void *stream)
{
    return deliver(stream, TOKEN_END, "", 0);
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_end,
};

/* Names the usual slips, for which yajl's own words do not help; NULL for any other. */
static const char *likely_cause(const JsonStream *stream)
{
    static const struct {
        const char *start, *cause;
    } slips[] = {
        {"/", "comments are not allowed"},
        {"#", "comments are not allowed"},
        {"```", "this is a Markdown fence; remove it"},
        {"NaN", "NaN is not allowed"},
        {"Infinity", "Infinity is not allowed"},
        {"'", "strings need double quotes"},
    };
    const Input *input = stream->input;
    size_t start = token_start(stream), left = input->chunk_size - start;
    if (stream->carried || left == 0)
        return NULL;
    const char *lookalike = unicode_lookalike(input->chunk + start, left);
    if (lookalike)
        return lookalike;
    for (size_t i = 0; i < sizeof slips / sizeof *slips; i++) {
        size_t length = strlen(slips[i].start);
        if (length <= left && memcmp(input->chunk + start, slips[i].start, length) == 0)
            return slips[i].cause;
    }
    bool closes = input->chunk[start] == ']' || input->chunk[start] == '}';
    if (closes && memchr(input->chunk + stream->previous_end, ',', start - stream->previous_end))
        return "a comma must not come before a closing bracket";
    bool ended = stream->started && stream->depth == 0 && !stream->many_values;
    return ended ? "there is more text after the document's end" : NULL;
}

static bool fail_syntax(JsonStream *stream)
{
    const char *cause = likely_cause(stream);
    if (cause)
        return cluster_fail(stream->error, CLUSTER_INVALID, current_position(stream), "invalid JSON: %s",
                            cause);
    unsigned char *report = yajl_get_error(stream->parser, 0, NULL, 0); /* "lexical error: cause.\n" */
    if (!report)
        return cluster_fail_memory(stream->error);
    const char *colon = strstr((const char *)report, ": ");
    cause = colon ? colon + 2 : (const char *)report;
    if (strstr(cause, "UTF8"))
        cause = "a string is not valid UTF-8; " UNICODE_ADVICE;
    cluster_fail(stream->error, CLUSTER_INVALID, current_position(stream), "invalid JSON: %.*s",
                 (int)strcspn(cause, ".\n"), cause);
    yajl_free_error(stream->parser, report);
    return false;
}

/* Remembers where a token that the chunk's end cut off began. */
static bool leave_chunk(JsonStream *stream)
{
    size_t start = stream->carried ? 0 : token_start(stream);
    stream->carried_position = current_position(stream);
    stream->carried += stream->input->chunk_size - start;
    stream->previous_end = 0;
    if (stream->carried > JSON_STREAM_MAX_STRING + 2 /* quotes */)
        return fail_too_long(stream);
    return input_next_chunk(stream->input, stream->error);
}

static bool skim_items(JsonStream *stream)
{
    const char *chunk = stream->input->chunk, *end = chunk + stream->input->chunk_size;
    SkimmedItem item;
    for (const char *next; (next = json_skim_item(chunk + stream->piece, end, &item));) {
        for (JsonToken *token = item.tokens; token < item.tokens + item.count; token++) {
            token->stream = stream;
            stream->previous_end =
                (size_t)(token->text - chunk) - (token->kind == TOKEN_KEY || token->kind == TOKEN_STRING);
            if (!stream->visit(stream->context, token))
                return false;
        }
        stream->piece = stream->previous_end = (size_t)(next - chunk);
    }
    return true;
}

/* Stops yajl after each closing brace, unless one was in a string: yajl would read that again at each stop.
 */
static bool parse_chunk(JsonStream *stream)
{
    const Input *input = stream->input;
    bool stops = true;
    for (stream->piece = 0; stream->piece < input->chunk_size;) {
        const char *start = input->chunk + stream->piece;
        size_t size = input->chunk_size - stream->piece;
        const char *brace = stops ? memchr(start, '}', size) : NULL;
        size = brace ? (size_t)(brace + 1 - start) : size;
        yajl_status status = yajl_parse(stream->parser, (const unsigned char *)start, size);
        if (status != yajl_status_ok)
            return status == yajl_status_error && fail_syntax(stream);
        stream->piece += size;
        stops = stream->previous_end == stream->piece;
        if (stops && stream->after_item && stream->depth + SKIM_MAX_DEPTH <= stream->max_depth &&
            !skim_items(stream))
            return false;
    }
    stream->piece = 0;
    return true;
}

static bool parse(JsonStream *stream)
{
    Input *input = stream->input;
    while (input->chunk_size > 0)
        if (!parse_chunk(stream) || !leave_chunk(stream))
            return false;
    if (!stream->started && !stream->carried)
        return cluster_fail(stream->error, CLUSTER_INVALID, input->position, "the file is empty");
    if (stream->depth > 0)
        return cluster_fail(stream->error, CLUSTER_INVALID, input->position,
                            "the file is truncated: it ends in the middle of the JSON");
    if (stream->started && stream->carried)
        return cluster_fail(stream->error, CLUSTER_INVALID, stream->carried_position,
                            "invalid JSON: there is more text after the document's end");
    yajl_status status = yajl_complete_parse(stream->parser);
    return status == yajl_status_error ? fail_syntax(stream) : status == yajl_status_ok;
}

static bool run(JsonStream *stream)
{
    stream->parser = yajl_alloc(&callbacks, NULL, stream);
    if (!stream->parser)
        return cluster_fail_memory(stream->error);
    yajl_config(stream->parser, yajl_allow_multiple_values, stream->many_values);
    bool ok = parse(stream);
    yajl_free(stream->parser);
    return ok;
}

bool json_stream_read(Input *input, JsonVisitor *visit, void *context, ClusterError *error)
{
    return run(&(JsonStream){
        .input = input, .visit = visit, .context = context, .error = error, .max_depth = JSLM_MAX_DEPTH});
}

bool json_stream_read_all(Input *input, unsigned max_depth, JsonVisitor *visit, void *context,
                          ClusterError *error)
{
    JsonStream stream = {.input = input, .visit = visit, .context = context, .error = error};
    stream.max_depth = max_depth;
    stream.many_values = true;
    return run(&stream);
}

jslm_position json_token_position(const JsonToken *token)
{
    return current_position(token->stream);
}

const char *json_token_description(const JsonToken *token)
{
    switch (token->kind) {
    case TOKEN_BOOLEAN:
        return "a boolean";
    case TOKEN_NUMBER:
        return "a number";
    case TOKEN_STRING:
        return "a string";
    case TOKEN_OBJECT:
        return "an object";
    case TOKEN_ARRAY:
        return "an array";
    default:
        return "null";
    }
}

bool json_token_integer(const JsonToken *token, int64_t *value)
{
    if (token->kind != TOKEN_NUMBER)
        return false;
    const char *at = token->text, *end = at + token->length;
    bool negative = *at == '-';
    int64_t magnitude = 0;
    for (at += negative; at < end && *at >= '0' && *at <= '9'; at++)
        if (__builtin_mul_overflow(magnitude, 10, &magnitude) ||
            __builtin_add_overflow(magnitude, *at - '0', &magnitude))
            return false;
    if (at < end && *at == '.')
        for (at++; at < end && *at == '0';)
            at++;
    *value = negative ? -magnitude : magnitude;
    return at == end;
}
