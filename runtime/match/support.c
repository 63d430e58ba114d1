/* Errors, buffers and the writing of numbers. */
#include "runtime/match/support.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

jslm_status jslm_fail(jslm_error *error, jslm_status status, const char *format, ...)
{
    if (!error)
        return status;
    *error = (jslm_error){.status = status, .vertex = JSLM_NONE};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

jslm_status jslm_check_api(unsigned api, jslm_error *error)
{
    if (api <= JSLM_API)
        return JSLM_OK;
    return jslm_fail(error, JSLM_UNSUPPORTED, "the caller was built for API %u; this library knows up to %d",
                     api, JSLM_API);
}

size_t jslm_prefer_huge_pages(void *block, size_t size)
{
    enum { HUGE_PAGE = 2 << 20 };
    size_t before = -(uintptr_t)block % HUGE_PAGE;
    if (!block || size < before + HUGE_PAGE)
        return size;
#ifdef MADV_HUGEPAGE
    (void)madvise((char *)block + before, (size - before) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return before;
}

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
    Writer writer = writer_open(buffer);
    write_bytes(&writer, bytes, length);
    return jslm_writer_close(&writer);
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
