/* Appending text, numbers and JSON strings. */
#include "runtime/formats/sink.h"

#include <stdio.h>
#include <string.h>

bool sink_check(Sink *sink, bool ok)
{
    sink->failed |= !ok;
    return !sink->failed;
}

void sink_bytes(Sink *sink, const char *bytes, size_t length)
{
    sink_check(sink, jslm_buffer_append(&sink->text, bytes, length) == JSLM_OK);
}

void sink_add(Sink *sink, const char *text)
{
    sink_bytes(sink, text, strlen(text));
}

void sink_number(Sink *sink, uint64_t number)
{
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    sink_bytes(sink, digits + start, sizeof digits - start);
}

void sink_string(Sink *sink, const char *text)
{
    sink_add(sink, "\"");
    while (*text) {
        size_t plain = 0;
        while ((unsigned char)text[plain] >= ' ' && text[plain] != '"' && text[plain] != '\\')
            plain++;
        sink_bytes(sink, text, plain);
        text += plain;
        if (!*text)
            break;
        char escape[8];
        snprintf(escape, sizeof escape, *text < ' ' ? "\\u%04x" : "\\%c", (unsigned char)*text);
        sink_add(sink, escape);
        text++;
    }
    sink_add(sink, "\"");
}

void sink_key(Sink *sink, const char *key)
{
    sink_add(sink, ",\"");
    sink_add(sink, key);
    sink_add(sink, "\":");
}

void sink_idset(Sink *sink, const jslm_idset *ids)
{
    sink_check(sink, jslm_idset_format(ids, &sink->text) == JSLM_OK);
}

const char *sink_text(const Sink *sink)
{
    return sink->text.length ? sink->text.data : "";
}
