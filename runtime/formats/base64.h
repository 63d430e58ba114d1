/* Bytes as text, as in RFC 4648: the standard alphabet, with padding. */
#ifndef JSL_FORMATS_BASE64_H
#define JSL_FORMATS_BASE64_H

#include <stdbool.h>
#include <stddef.h>

static inline size_t base64_length(size_t size)
{
    return (size + 2) / 3 * 4;
}

/* At least 1. */
static inline size_t base64_most_bytes(size_t length)
{
    return length / 4 * 3 + 1;
}

/* Writes base64_length characters, and no NUL. */
void base64_write(const void *bytes, size_t size, char *text);
/* False if the text is not base64. `bytes` has room for base64_most_bytes. */
bool base64_read(const char *text, size_t length, unsigned char *bytes, size_t *size);

#endif
