#include "compiler/lsp/protocol/framing.h"

#include <stdlib.h>
#include <strings.h>

#include "compiler/base/limits.h"

#define LENGTH_FIELD "Content-Length:"

/* JSON may spell a byte of a file in six. */
enum { MAX_BODY = 6 * MAX_TEXT_BYTES + 4096, MAX_HEADER = 1024, FIELD_SIZE = sizeof LENGTH_FIELD - 1 };

void inbox_add(Inbox *inbox, const char *bytes, size_t size)
{
    size_t skipped = size < inbox->to_skip ? size : inbox->to_skip;
    inbox->to_skip -= skipped;
    if (inbox->taken) {
        memmove(inbox->bytes.data, inbox->bytes.data + inbox->taken, inbox->bytes.length - inbox->taken);
        text_truncate(&inbox->bytes, inbox->bytes.length - inbox->taken);
        inbox->taken = 0;
    }
    text_add_bytes(&inbox->bytes, bytes + skipped, size - skipped);
}

static bool is_length_field(const char *at)
{
    return (*at == 'C' || *at == 'c') && strncasecmp(at, LENGTH_FIELD, FIELD_SIZE) == 0;
}

typedef enum { HEADER_WHOLE, HEADER_UNFINISHED, HEADER_BROKEN } HeaderState;

/* From the length field to the blank line. Lines may end in a bare LF. */
static HeaderState read_header(const char *field, const char *end, size_t *length, const char **body)
{
    const char *digits = field + FIELD_SIZE + strspn(field + FIELD_SIZE, " \t");
    const char *at = digits + strspn(digits, "0123456789");
    if (at < end && (at == digits || at - digits > 18 || !*at || !strchr(" \t\r\n", *at)))
        return HEADER_BROKEN;
    *length = strtoull(digits, NULL, 10);
    for (; at < end && at - field < MAX_HEADER; at++) {
        if (is_length_field(at))
            return HEADER_BROKEN;
        if (starts_with(at, "\n\n") || starts_with(at, "\n\r\n")) {
            *body = at + (at[1] == '\n' ? 2 : 3);
            return HEADER_WHOLE;
        }
    }
    return at - field < MAX_HEADER ? HEADER_UNFINISHED : HEADER_BROKEN;
}

FrameKind inbox_take(Inbox *inbox, const char **body, size_t *size)
{
    const char *start = text_string(&inbox->bytes), *end = start + inbox->bytes.length;
    for (; inbox->taken + FIELD_SIZE <= inbox->bytes.length; inbox->taken++) {
        const char *at = start + inbox->taken;
        HeaderState state = is_length_field(at) ? read_header(at, end, size, body) : HEADER_BROKEN;
        if (state == HEADER_BROKEN)
            continue;
        size_t arrived = state == HEADER_WHOLE ? (size_t)(end - *body) : 0;
        if (state == HEADER_UNFINISHED || (*size > arrived && *size <= MAX_BODY))
            return FRAME_NONE;
        inbox->to_skip = *size > arrived ? *size - arrived : 0;
        inbox->taken = (size_t)(*body - start) + *size - inbox->to_skip;
        return *size <= MAX_BODY ? FRAME_BODY : FRAME_TOO_LARGE;
    }
    return FRAME_NONE;
}

enum { ESCAPE_SIZE = 6 };

/* Whether a `\uDxxx` starts here whose second digit is among `digits`. */
static bool is_surrogate(const char *at, const char *end, const char *digits)
{
    return end - at >= ESCAPE_SIZE && strncasecmp(at, "\\ud", 3) == 0 && at[3] && strchr(digits, at[3]);
}

/*
 * Each stand-in is as wide as what it replaces, so positions hold. Half a surrogate pair becomes U+FFFD, as
 * it does when saved. A stray byte becomes a NUL, which the compiler refuses as it would the byte.
 */
static void add_mended(Text *out, const char *at, const char *end)
{
    while (at < end) {
        uint32_t code_point;
        size_t size = utf8_decode(at, (size_t)(end - at), &code_point);
        const char *stand_in = size ? NULL : "\\u0000";
        if (is_surrogate(at, end, "89abAB") && is_surrogate(at + ESCAPE_SIZE, end, "cdefCDEF")) {
            size = (size_t)2 * ESCAPE_SIZE;
        } else if (is_surrogate(at, end, "89abcdefABCDEF")) {
            size = ESCAPE_SIZE;
            stand_in = "\\ufffd";
        } else if (*at == '\\' && at + 1 < end) {
            size = 2;
        }
        text_add_bytes(out, stand_in ? stand_in : at, stand_in ? ESCAPE_SIZE : size);
        at += size ? size : 1;
    }
}

/* An edit that was refused would leave the server's text out of step with the editor's for good. */
json_t *parse_body(const char *body, size_t size, json_error_t *error)
{
    json_t *message = json_loadb(body, size, JSON_ALLOW_NUL | JSON_DECODE_ANY, error);
    if (message)
        return message;
    Text mended = {0};
    add_mended(&mended, body, body + size);
    message = json_loadb(text_string(&mended), mended.length, JSON_ALLOW_NUL, NULL);
    text_free(&mended);
    const char *method = json_string_value(json_object_get(message, "method"));
    if (same_text(method, "textDocument/didOpen") || same_text(method, "textDocument/didChange"))
        return message;
    json_decref(message);
    return NULL;
}

void text_add_frame(Text *out, json_t *message)
{
    Text body = {0};
    json_put_text(message, "jsonrpc", "2.0");
    text_add_json(&body, message, JSON_ONE_LINE);
    text_printf(out, LENGTH_FIELD " %zu\r\n\r\n", body.length);
    text_add_bytes(out, body.data, body.length);
    text_free(&body);
    json_decref(message);
}
