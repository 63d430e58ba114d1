/* Growing buffers, and writing text, numbers and JSON strings to them. */
#ifndef JSLM_UTIL_WRITER_H
#define JSLM_UTIL_WRITER_H

#include "runtime/include/jslmatch.h"

#include <string.h>

bool jslm_buffer_grow(jslm_buffer *buffer, size_t extra);

/* Makes room for `extra` more bytes and the NUL after them. */
static inline bool buffer_reserve(jslm_buffer *buffer, size_t extra)
{
    return extra < buffer->capacity - buffer->length || jslm_buffer_grow(buffer, extra);
}

/* A buffer doubles as an array of any type: this adds one uninitialised item, or returns NULL. */
static inline void *buffer_push(jslm_buffer *buffer, size_t size)
{
    if (!buffer_reserve(buffer, size))
        return NULL;
    buffer->length += size;
    return buffer->data + buffer->length - size;
}

/* Keeps a NUL after the bytes. False when out of memory. */
static inline bool buffer_append(jslm_buffer *buffer, const void *bytes, size_t length)
{
    char *place = buffer_push(buffer, length);
    if (!place)
        return false;
    if (length)
        memcpy(place, bytes, length);
    place[length] = '\0';
    return true;
}

/* Appends to a buffer and remembers a failure, so that a run of writes needs one check at its end. */
typedef struct {
    jslm_buffer *buffer;
    size_t start;
    bool failed;
} Writer;

static inline Writer writer_open(jslm_buffer *buffer)
{
    return (Writer){buffer, buffer->length, false};
}

/* Remembers a failure elsewhere. Returns whether all is still well. */
static inline bool writer_check(Writer *writer, bool ok)
{
    writer->failed |= !ok;
    return !writer->failed;
}

/* What has been written since it was opened. */
static inline const char *writer_text(const Writer *writer)
{
    return writer->buffer->length > writer->start ? writer->buffer->data + writer->start : "";
}

static inline void writer_rewind(Writer *writer)
{
    writer->buffer->length = writer->start;
}

static inline void write_bytes(Writer *writer, const void *bytes, size_t length)
{
    if (!buffer_append(writer->buffer, bytes, length))
        writer->failed = true;
}

static inline void write_text(Writer *writer, const char *text)
{
    write_bytes(writer, text, strlen(text));
}

/* In decimal, padded with zeros to `width`, which is at most 20. */
void jslm_write_number(Writer *writer, uint64_t number, unsigned width);
/* "3" or "3-7". */
void jslm_write_range(Writer *writer, uint64_t first, uint64_t last, unsigned width);

typedef enum {
    ESCAPE_IN_HEX,  /* only what JSON needs, each as \u00XX; the text must be UTF-8 */
    ESCAPE_READABLY /* \" \\ \n \t \r, and DEL too; a byte that is not UTF-8 becomes U+FFFD */
} JsonEscapes;

/* With its quotes. */
void jslm_write_json_string(Writer *writer, const char *bytes, size_t length, JsonEscapes escapes);

/* After a failure, takes back all that was written. Otherwise the buffer holds at least a NUL. */
jslm_status jslm_writer_close(Writer *writer);

#endif
