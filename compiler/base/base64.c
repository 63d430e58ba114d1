#include "compiler/base/base64.h"

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";

enum { PADDING = 64 };

void text_add_base64(Text *text, const void *bytes, size_t size)
{
    char *next = text_extend(text, (size + 2) / 3 * 4);
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < size ? ((const unsigned char *)bytes)[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *next++ = digits[at + i <= size ? group >> (18 - 6 * i) & 63 : PADDING];
    }
}

void *base64_decode(Arena *arena, const char *encoded, size_t *size)
{
    size_t length = strcspn(encoded, "=");
    size_t padding = strspn(encoded + length, "=");
    if (encoded[length + padding] || padding > 2 || (length + padding) % 4 != 0)
        return NULL;
    unsigned char *bytes = arena_alloc(arena, length * 3 / 4 + 1);
    uint32_t group = 0;
    *size = 0;
    for (size_t at = 0; at < length; at++) {
        const char *digit = strchr(digits, encoded[at]);
        if (!digit)
            return NULL;
        group = group << 6 | (uint32_t)(digit - digits);
        if (at % 4 != 0)
            bytes[(*size)++] = (unsigned char)(group >> (6 - at % 4 * 2));
    }
    return bytes;
}
