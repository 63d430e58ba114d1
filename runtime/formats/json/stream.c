/*
 * A recursive descent over the input's current chunk. A token that the chunk's end cuts off is scanned again,
 * after the input has read on. Only a string with escapes is copied.
 */
#include "runtime/formats/json/stream.h"

#include <ctype.h>
#include <endian.h>

#include "runtime/formats/error.h"
#include "runtime/util/support.h"
#include "runtime/util/utf8.h"

struct JsonStream {
    Input *input;
    JsonLimits limits;
    JsonVisitor *visit;
    void *context;
    ClusterError *error;
    const char *at, *end; /* what is left of the chunk; while a token is visited, it starts at `at` */
    const char *next;     /* past the token that is visited */
    bool is_unreadable;   /* the input has failed, and has filled in the error */
    unsigned depth;
    uint32_t line;
    uintptr_t margin; /* a byte's address less this is its column, if only ASCII lies between `at` and it */
    jslm_buffer unescaped;
};

/* ---- Moving on ---------------------------------------------------------------------------------------- */

static inline jslm_position here(const JsonStream *stream)
{
    return (jslm_position){stream->line, (uint32_t)((uintptr_t)stream->at - stream->margin)};
}

static void start_chunk(JsonStream *stream)
{
    const Input *input = stream->input;
    stream->at = input->chunk;
    stream->end = input->chunk + (stream->is_unreadable ? 0 : input->chunk_size);
    stream->line = input->position.line;
    stream->margin = (uintptr_t)stream->at - input->position.column;
}

/* Call it on passing bytes that may not be ASCII. */
static void count_columns(JsonStream *stream, const char *start, const char *end)
{
    stream->margin += (size_t)(end - start) - input_count_characters(start, end);
}

/* Spares the input counting the same lines again. */
static Input *tell_input(const JsonStream *stream)
{
    stream->input->position = here(stream);
    stream->input->counted = (size_t)(stream->at - stream->input->chunk);
    return stream->input;
}

/* Whether there is more after what was left. */
static bool read_on(JsonStream *stream)
{
    Input *input = tell_input(stream);
    size_t left = (size_t)(stream->end - stream->at);
    if (stream->is_unreadable)
        return false;
    stream->is_unreadable = !input_advance(input, input->counted, stream->error);
    start_chunk(stream);
    return (size_t)(stream->end - stream->at) > left;
}

static int pass_blanks(JsonStream *stream)
{
    do {
        for (const char *at = stream->at; at < stream->end; at++) {
            unsigned char byte = (unsigned char)*at;
            if (byte == ' ')
                continue;
            if (byte == '\n') {
                stream->line++;
                stream->margin = (uintptr_t)at;
            } else if (byte > '\r' || byte < '\t' ||
                       (stream->limits.is_strict && (byte == '\v' || byte == '\f'))) {
                stream->at = at;
                return byte;
            }
        }
        stream->at = stream->end;
    } while (read_on(stream));
    return EOF;
}

/* Passes blanks, of which there is seldom more than one. Returns the next byte, or EOF. */
__attribute__((always_inline)) static inline int peek(JsonStream *stream)
{
    const unsigned char *at = (const unsigned char *)stream->at;
    if (stream->end - stream->at < 2)
        return pass_blanks(stream);
    if (at[0] > ' ')
        return at[0];
    if (at[0] != ' ' || at[1] <= ' ')
        return pass_blanks(stream);
    stream->at++;
    return at[1];
}

static inline bool take(JsonStream *stream, char punctuation)
{
    if (peek(stream) != punctuation)
        return false;
    stream->at++;
    return true;
}

/* ---- Errors ------------------------------------------------------------------------------------------- */

static bool fail_truncated(const JsonStream *stream)
{
    Input *input = tell_input(stream);
    return cluster_fail(stream->error, CLUSTER_INVALID,
                        input_position(input, (size_t)(stream->end - input->chunk)),
                        "the file is truncated: it ends in the middle of the JSON");
}

/* Names the usual slips; NULL for any other. */
static const char *likely_cause(const char *text, size_t length)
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
    for (size_t i = 0; i < sizeof slips / sizeof *slips; i++)
        if (strlen(slips[i].start) <= length && memcmp(text, slips[i].start, strlen(slips[i].start)) == 0)
            return slips[i].cause;
    return unicode_lookalike(text, length);
}

static bool fail_syntax(const JsonStream *stream, const char *cause)
{
    const char *slip = likely_cause(stream->at, (size_t)(stream->end - stream->at));
    return cluster_fail(stream->error, CLUSTER_INVALID, here(stream), "invalid JSON: %s",
                        slip ? slip : cause);
}

/* ---- Strings, numbers and words ----------------------------------------------------------------------- */

/* Each scanner returns where the token ends or goes wrong. It sets `fault` unless the token is whole. */

static const char *skip_digits(const char *at, const char *end, const char **fault)
{
    if (at == end || !is_digit(*at))
        *fault = "a digit is missing in this number";
    while (at < end && is_digit(*at))
        at++;
    return at;
}

static const char *scan_number(const char *at, const char *end, const char **fault)
{
    at += *at == '-';
    at = at < end && *at == '0' ? at + 1 : skip_digits(at, end, fault);
    if (!*fault && at < end && *at == '.')
        at = skip_digits(at + 1, end, fault);
    if (!*fault && at < end && (*at == 'e' || *at == 'E'))
        at = skip_digits(at + 1 + (at + 1 < end && (at[1] == '+' || at[1] == '-')), end, fault);
    return at;
}

static const char *scan_word(const char *at, const char *end, const char **fault)
{
    const char *word = *at == 't' ? "true" : *at == 'f' ? "false" : "null";
    for (; *word && at < end && *at == *word; word++)
        at++;
    if (*word)
        *fault = "the only words are true, false and null; a string needs double quotes";
    return at;
}

static const char escape_letters[] = "\"\\/bfnrt", escaped_bytes[] = "\"\\/\b\f\n\r\t";

/* `at` is past the backslash. */
static const char *scan_escape(const char *at, const char *end, const char **fault)
{
    if (at < end && *at && strchr(escape_letters, *at))
        return at + 1;
    const char *start = at;
    if (at < end && *at == 'u')
        for (at++; at < end && at - start <= 4 && isxdigit((unsigned char)*at);)
            at++;
    if (at - start <= 4)
        *fault = "a string has a bad escape; a backslash is written \\\\";
    return at;
}

/* Only the form of a character is checked here, and json_token_check_text does the rest. */
static const char *scan_character(const char *at, const char *end, const char **fault)
{
    if ((unsigned char)*at < ' ') {
        *fault = "a string is not closed on its line, or holds a control character";
        return at;
    }
    const char *start = at;
    size_t length = utf8_length(*start);
    for (at += length > 0; at < end && (size_t)(at - start) < length && utf8_is_continuation(*at);)
        at++;
    if (!length || (size_t)(at - start) < length)
        *fault = "a string is not valid UTF-8; " UNICODE_ADVICE;
    return at;
}

#define EACH_BYTE(byte) (UINT64_MAX / 0xff * (byte))

/* Passes ASCII that stands for itself in a string, eight bytes at a time. It may stop early near the end. */
static inline const char *skip_plain(const char *at, const char *end)
{
    for (uint64_t word; (size_t)(end - at) >= sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        uint64_t quotes = (word ^ EACH_BYTE('"')) - EACH_BYTE(1);
        uint64_t backslashes = (word ^ EACH_BYTE('\\')) - EACH_BYTE(1);
        /* A borrow can only mark a byte wrongly above one that is marked rightly. */
        uint64_t others = (quotes | backslashes | (word - EACH_BYTE(' ')) | word) & EACH_BYTE(0x80);
        if (others)
            return at + __builtin_ctzll(others) / 8;
    }
    return at;
}

static const char *scan_string(const char *at, const char *end, const char **fault)
{
    for (at++; !*fault;) {
        at = skip_plain(at, end);
        if (at == end)
            *fault = "a string is not closed";
        else if (*at == '"')
            return at + 1;
        else
            at = *at == '\\' ? scan_escape(at + 1, end, fault) : scan_character(at, end, fault);
    }
    return at;
}

/* The end of the string, number or word at `at`, which is then whole in the chunk. NULL after an error. */
static const char *scan(JsonStream *stream)
{
    for (bool is_last_try = false; !stream->is_unreadable; is_last_try = !read_on(stream)) {
        const char *at = stream->at, *end = stream->end, *fault = NULL;
        bool is_string = *at == '"', is_number = *at == '-' || is_digit(*at);
        const char *stop = is_string   ? scan_string(at, end, &fault)
                           : is_number ? scan_number(at, end, &fault)
                                       : scan_word(at, end, &fault);
        bool may_go_on = stop == end && (fault || is_number);
        if ((size_t)(stop - at) > stream->limits.length + (is_string ? 2 : 0))
            cluster_fail(stream->error, CLUSTER_TOO_LARGE, here(stream),
                         "a string or number is longer than the limit of %zu MiB",
                         stream->limits.length >> 20);
        else if (may_go_on && !is_last_try)
            continue;
        else if (may_go_on && stream->depth > 0)
            fail_truncated(stream);
        else if (fault)
            fail_syntax(stream, fault);
        else
            return stop;
        break;
    }
    return NULL;
}

/* Reads the \uXXXX at `*at`. */
static uint32_t read_code_unit(const char **at)
{
    char digits[5] = "";
    memcpy(digits, *at + 2, 4);
    *at += 6;
    return (uint32_t)strtoul(digits, NULL, 16);
}

/* The first half of a surrogate pair reads as '?' if no second half follows, unless `is_strict`. */
static uint32_t read_escape(const char **at, bool is_strict)
{
    if ((*at)[1] != 'u') {
        *at += 2;
        return (uint32_t)escaped_bytes[strchr(escape_letters, (*at)[-1]) - escape_letters];
    }
    uint32_t first = read_code_unit(at);
    if ((first & 0xFC00) != 0xD800)
        return first;
    const char *next = *at;
    uint32_t second = next[0] == '\\' && next[1] == 'u' ? read_code_unit(&next) : 0;
    if ((second & 0xFC00) != 0xDC00)
        return is_strict ? first : '?';
    *at = next;
    return 0x10000 + ((first & 0x3FF) << 10 | (second & 0x3FF));
}

static bool unescape(JsonStream *stream, JsonToken *token)
{
    stream->unescaped.length = 0;
    if (!buffer_reserve(&stream->unescaped, token->length)) /* no escape is shorter than what it means */
        return cluster_fail_memory(stream->error);
    char *out = stream->unescaped.data;
    for (const char *at = token->text; at < token->text + token->length;) {
        if (*at == '\\')
            out += utf8_encode(read_escape(&at, stream->limits.is_strict), out);
        else
            *out++ = *at++;
    }
    token->text = stream->unescaped.data;
    token->length = (size_t)(out - token->text);
    return true;
}

/* ---- The grammar -------------------------------------------------------------------------------------- */

/* Visits the token that lies from `at` to `next`. */
static inline bool deliver(JsonStream *stream, JsonToken *token, const char *next)
{
    token->stream = stream;
    token->position = here(stream);
    stream->next = next;
    bool goes_on = stream->visit(stream->context, token);
    stream->at = stream->next;
    return goes_on;
}

static bool read_any_string(JsonStream *stream, JsonTokenKind kind)
{
    const char *next = scan(stream), *text = stream->at + 1;
    if (!next)
        return false;
    JsonToken token = {.kind = kind, .text = text, .length = (size_t)(next - 1 - text)};
    bool goes_on =
        (!memchr(text, '\\', token.length) || unescape(stream, &token)) && deliver(stream, &token, next);
    count_columns(stream, text, next);
    return goes_on;
}

/* Nearly every string is plain and whole in the chunk. */
__attribute__((always_inline)) static inline bool read_string(JsonStream *stream, JsonTokenKind kind)
{
    const char *text = stream->at + 1, *stop = skip_plain(text, stream->end);
    size_t length = (size_t)(stop - text);
    if (stop == stream->end || *stop != '"' || length > stream->limits.length)
        return read_any_string(stream, kind);
    return deliver(stream, &(JsonToken){.kind = kind, .is_plain = true, .text = text, .length = length},
                   stop + 1);
}

static bool read_literal(JsonStream *stream, JsonTokenKind kind)
{
    const char *next = scan(stream);
    size_t length = next && kind != TOKEN_NULL ? (size_t)(next - stream->at) : 0;
    JsonToken token = {.kind = kind, .is_plain = true, .text = stream->at, .length = length};
    return next && deliver(stream, &token, next);
}

/* Most numbers are a few digits, and whole in the chunk. */
static inline bool read_number(JsonStream *stream)
{
    const char *at = stream->at, *next = at, *last = at + smaller((size_t)(stream->end - at), 20) - 1;
    while (next < last && is_digit(*next))
        next++;
    if (*at <= '0' || next == last || (*next != ',' && *next != '}'))
        return read_literal(stream, TOKEN_NUMBER);
    return deliver(
        stream,
        &(JsonToken){.kind = TOKEN_NUMBER, .is_plain = true, .text = at, .length = (size_t)(next - at)},
        next);
}

static inline bool read_bracket(JsonStream *stream, JsonTokenKind kind)
{
    return deliver(stream, &(JsonToken){.kind = kind, .is_plain = true, .text = ""}, stream->at + 1);
}

/* An error's place is always a token's, so stray punctuation is blamed on what follows it. */
static bool fail_unexpected(JsonStream *stream, const char *cause)
{
    int next = peek(stream);
    if (next == EOF)
        return fail_truncated(stream);
    if (stream->depth > 0 && next && strchr("\"-0123456789tfn", next) && !scan(stream))
        return false; /* a fault within the token comes first */
    if (next == ',' || next == ':')
        cause = next == ',' ? "a stray comma comes before this" : "a stray colon comes before this";
    while (take(stream, ',') || take(stream, ':'))
        continue;
    return fail_syntax(stream, cause);
}

static bool read_container(JsonStream *stream, JsonTokenKind kind);

__attribute__((always_inline)) static inline bool read_value(JsonStream *stream, int first)
{
    if (first == '"')
        return read_string(stream, TOKEN_STRING);
    if (first == '{' || first == '[')
        return read_container(stream, first == '{' ? TOKEN_OBJECT : TOKEN_ARRAY);
    if (first == '-' || is_digit((char)first))
        return read_number(stream);
    if (first == 't' || first == 'f' || first == 'n')
        return read_literal(stream, first == 'n' ? TOKEN_NULL : TOKEN_BOOLEAN);
    return fail_unexpected(stream, "expected a value");
}

static inline bool read_key(JsonStream *stream, int first)
{
    if (first != '"')
        return fail_unexpected(stream, "expected a key in double quotes");
    return read_string(stream, TOKEN_KEY) &&
           (take(stream, ':') || fail_unexpected(stream, "expected ':' after the key"));
}

static bool read_container(JsonStream *stream, JsonTokenKind kind)
{
    bool is_object = kind == TOKEN_OBJECT;
    char closing = is_object ? '}' : ']';
    if (++stream->depth > stream->limits.depth)
        return cluster_fail(stream->error, CLUSTER_TOO_LARGE, here(stream),
                            "JSON is nested deeper than the limit of %u", stream->limits.depth);
    if (!read_bracket(stream, kind))
        return false;
    for (int next = peek(stream); next != closing;) {
        if ((is_object && !read_key(stream, next)) || !read_value(stream, is_object ? peek(stream) : next))
            return false;
        if ((next = peek(stream)) == closing)
            break;
        if (next != ',')
            return fail_unexpected(stream, is_object ? "expected ',' or '}'" : "expected ',' or ']'");
        stream->at++;
        if ((next = peek(stream)) == closing)
            return fail_syntax(stream, "a comma must not come before a closing bracket");
    }
    stream->depth--;
    return read_bracket(stream, TOKEN_END);
}

/* Files joined with `cat` may each have brought a byte-order mark. */
static int peek_past_marks(JsonStream *stream)
{
    for (size_t size = strlen(BYTE_ORDER_MARK); peek(stream) == (unsigned char)*BYTE_ORDER_MARK;) {
        if ((size_t)(stream->end - stream->at) < size)
            read_on(stream);
        if ((size_t)(stream->end - stream->at) < size || memcmp(stream->at, BYTE_ORDER_MARK, size) != 0)
            break;
        count_columns(stream, stream->at, stream->at + size);
        stream->at += size;
    }
    return peek(stream);
}

static bool read_values(JsonStream *stream, bool many)
{
    start_chunk(stream);
    bool ok = peek(stream) != EOF ||
              cluster_fail(stream->error, CLUSTER_INVALID, here(stream), "the file is empty");
    for (bool is_first = true; ok && (many ? peek_past_marks(stream) : peek(stream)) != EOF; is_first = false)
        ok = is_first || many ? read_value(stream, peek(stream))
                              : fail_unexpected(stream, "there is more text after the document's end");
    jslm_buffer_free(&stream->unescaped);
    return ok && !stream->is_unreadable;
}

bool json_stream_read(Input *input, JsonVisitor *visit, void *context, ClusterError *error)
{
    JsonLimits limits = {.depth = JSLM_MAX_DEPTH, .length = JSON_STREAM_MAX_STRING};
    return read_values(&(JsonStream){input, limits, visit, context, .error = error}, false);
}

bool json_stream_read_all(Input *input, JsonLimits limits, JsonVisitor *visit, void *context,
                          ClusterError *error)
{
    return read_values(&(JsonStream){input, limits, visit, context, .error = error}, true);
}

/* ---- Tokens ------------------------------------------------------------------------------------------- */

const char *json_token_spelling(const JsonToken *token, const char **end)
{
    *end = token->stream->next;
    return token->stream->at;
}

bool json_token_check_text(const JsonToken *token, ClusterError *error)
{
    return token->is_plain || utf8_valid_prefix(token->text, token->length) == token->length ||
           cluster_fail(error, CLUSTER_INVALID, json_token_position(token),
                        "a string holds a NUL or is not valid UTF-8; " UNICODE_ADVICE);
}

const char *json_token_description(const JsonToken *token)
{
    static const char *const by_bit[] = {"null",     "a boolean", "a number",
                                         "a string", "an object", "an array"};
    return token->kind < TOKEN_KEY ? by_bit[__builtin_ctz(token->kind)] : "null";
}

bool json_token_integer(const JsonToken *token, int64_t *value)
{
    if (token->kind != TOKEN_NUMBER)
        return false;
    const char *at = token->text, *end = at + token->length;
    bool negative = *at == '-';
    int64_t magnitude = 0;
    for (at += negative; at < end && is_digit(*at); at++)
        if (__builtin_mul_overflow(magnitude, 10, &magnitude) ||
            __builtin_add_overflow(magnitude, *at - '0', &magnitude))
            return false;
    if (at < end && *at == '.')
        for (at++; at < end && *at == '0';)
            at++;
    *value = negative ? -magnitude : magnitude;
    return at == end;
}
