/* Appending JSON text. */
#include "runtime/formats/json_out.h"

#include <stdio.h>
#include <string.h>

JsonOut json_out_open(jslm_buffer *buffer)
{
    return (JsonOut){.buffer = buffer, .start = buffer->length};
}

bool json_out_check(JsonOut *out, bool ok)
{
    out->failed |= !ok;
    return !out->failed;
}

void json_out_bytes(JsonOut *out, const char *bytes, size_t length)
{
    out->failed = out->failed || jslm_buffer_append(out->buffer, bytes, length) != JSLM_OK;
}

void json_out_text(JsonOut *out, const char *text)
{
    json_out_bytes(out, text, strlen(text));
}

void json_out_number(JsonOut *out, int64_t number)
{
    char digits[20], *end = digits + sizeof digits, *first = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--first = '-';
    json_out_bytes(out, first, (size_t)(end - first));
}

void json_out_string(JsonOut *out, const char *text)
{
    json_out_bytes(out, "\"", 1);
    while (*text) {
        size_t plain = 0;
        while ((unsigned char)text[plain] >= ' ' && text[plain] != '"' && text[plain] != '\\')
            plain++;
        json_out_bytes(out, text, plain);
        text += plain;
        if (*text) {
            char escape[8];
            snprintf(escape, sizeof escape, "\\u%04x", (unsigned char)*text++);
            json_out_text(out, escape);
        }
    }
    json_out_bytes(out, "\"", 1);
}

void json_out_ids(JsonOut *out, const jslm_idset *set)
{
    out->failed = out->failed || jslm_idset_format(set, out->buffer) != JSLM_OK;
}

void json_out_idset(JsonOut *out, const jslm_idset *set)
{
    json_out_bytes(out, "\"", 1);
    json_out_ids(out, set);
    json_out_bytes(out, "\"", 1);
}

void json_out_separate(JsonOut *out)
{
    if (!out->failed && !strchr("[{", out->buffer->data[out->buffer->length - 1]))
        json_out_bytes(out, ",", 1);
}

void json_out_key(JsonOut *out, const char *key)
{
    json_out_separate(out);
    json_out_string(out, key);
    json_out_bytes(out, ":", 1);
}

const char *json_out_written(const JsonOut *out)
{
    return out->buffer->length > out->start ? out->buffer->data + out->start : "";
}

void json_out_rewind(JsonOut *out)
{
    out->buffer->length = out->start;
    if (out->buffer->data)
        out->buffer->data[out->start] = '\0';
}

jslm_status json_out_close(JsonOut *out)
{
    if (!out->failed)
        return JSLM_OK;
    json_out_rewind(out);
    return JSLM_NO_MEMORY;
}
