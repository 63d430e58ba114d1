/* Appending text, numbers and JSON strings. */
#include "runtime/formats/sink.h"

#include <string.h>

#include "runtime/formats/json_out.h"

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
    JsonOut out = json_out_open(&sink->text);
    json_out_string(&out, text);
    sink_check(sink, json_out_close(&out) == JSLM_OK);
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
