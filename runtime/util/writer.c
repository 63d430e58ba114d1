#include "runtime/util/writer.h"

#include "runtime/util/support.h"
#include "runtime/util/utf8.h"

bool jslm_buffer_grow(jslm_buffer *buffer, size_t extra)
{
    if (extra > SIZE_MAX / 4 || buffer->length > SIZE_MAX / 4)
        return false;
    size_t capacity = larger(larger(buffer->capacity * 2, 64), buffer->length + extra + 1);
    char *data = realloc(buffer->data, capacity);
    if (!data)
        return false;
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

jslm_status jslm_buffer_append(jslm_buffer *buffer, const void *bytes, size_t length)
{
    return buffer_append(buffer, bytes, length) ? JSLM_OK : JSLM_NO_MEMORY;
}

void jslm_buffer_free(jslm_buffer *buffer)
{
    if (!buffer)
        return;
    free(buffer->data);
    *buffer = (jslm_buffer){0};
}

void jslm_write_number(Writer *writer, uint64_t number, unsigned width)
{
    unsigned length = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        length++;
    length = (unsigned)larger(length, width);
    char *digits = buffer_push(writer->buffer, length);
    if (!digits) {
        writer->failed = true;
        return;
    }
    digits[length] = '\0';
    for (; length > 0; number /= 10)
        digits[--length] = (char)('0' + number % 10);
}

void jslm_write_range(Writer *writer, uint64_t first, uint64_t last, unsigned width)
{
    jslm_write_number(writer, first, width);
    if (last == first)
        return;
    write_text(writer, "-");
    jslm_write_number(writer, last, width);
}

/* How many bytes at the start stand for themselves. */
static size_t plain_prefix(const char *bytes, size_t length, JsonEscapes escapes)
{
    size_t at = 0;
    for (size_t size; at < length; at += size) {
        uint32_t character = (unsigned char)bytes[at];
        if (character < 0x7F)
            size = character >= ' ' && character != '"' && character != '\\';
        else if (escapes == ESCAPE_IN_HEX)
            size = 1;
        else
            size = character == 0x7F ? 0 : utf8_decode(bytes + at, length - at, &character);
        if (!size)
            break;
    }
    return at;
}

static void write_escape(Writer *writer, unsigned char byte, JsonEscapes escapes)
{
    static const char hex[] = "0123456789abcdef", named[] = "\"\\\n\t\r", names[] = "\"\\ntr";
    const char *found = escapes == ESCAPE_READABLY && byte ? strchr(named, byte) : NULL;
    if (found)
        write_bytes(writer, (char[]){'\\', names[found - named]}, 2);
    else if (byte < 0x80)
        write_bytes(writer, (char[]){'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]}, 6);
    else
        write_text(writer, "\\ufffd");
}

void jslm_write_json_string(Writer *writer, const char *bytes, size_t length, JsonEscapes escapes)
{
    write_text(writer, "\"");
    for (size_t at = 0; at < length;) {
        size_t plain = plain_prefix(bytes + at, length - at, escapes);
        write_bytes(writer, bytes + at, plain);
        at += plain;
        if (at < length)
            write_escape(writer, (unsigned char)bytes[at++], escapes);
    }
    write_text(writer, "\"");
}

jslm_status jslm_writer_close(Writer *writer)
{
    jslm_buffer *buffer = writer->buffer;
    if (writer->failed || !buffer_reserve(buffer, 0)) {
        writer->failed = true;
        buffer->length = writer->start;
    }
    if (buffer->data)
        buffer->data[buffer->length] = '\0';
    return writer->failed ? JSLM_NO_MEMORY : JSLM_OK;
}
