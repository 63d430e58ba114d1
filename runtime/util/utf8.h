/* Strict UTF-8: overlong forms and surrogates are malformed. */
#ifndef JSLM_UTIL_UTF8_H
#define JSLM_UTIL_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UTF8_LONGEST = 4 };

static inline bool utf8_is_continuation(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* The length of a character that starts with this byte, or 0 if none does. */
static inline size_t utf8_length(char byte)
{
    unsigned char lead = (unsigned char)byte;
    return lead < 0x80 ? 1 : lead < 0xC0 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF8 ? 4 : 0;
}

/* The length of the character at `bytes`, or 0 if it is not UTF-8. */
static inline size_t utf8_decode(const char *bytes, size_t available, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = utf8_length(bytes[0]);
    *code_point = (unsigned char)bytes[0];
    if (length <= 1 || length > available)
        return length == 1;
    uint32_t value = *code_point & 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if (!utf8_is_continuation(bytes[i]))
            return 0;
        value = value << 6 | (bytes[i] & 0x3F);
    }
    if (value < smallest[length] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *code_point = value;
    return length;
}

/* How many leading bytes are UTF-8 without a NUL: `length` if all are. */
static inline size_t utf8_valid_prefix(const char *bytes, size_t length)
{
    size_t at = 0;
    while (at < length) {
        uint32_t code_point;
        size_t step = (signed char)bytes[at] > 0 ? 1 : utf8_decode(bytes + at, length - at, &code_point);
        if (!step || !bytes[at])
            break;
        at += step;
    }
    return at;
}

/* Returns the length. */
static inline size_t utf8_encode(uint32_t code_point, char bytes[UTF8_LONGEST])
{
    static const unsigned char lead[] = {0x00, 0xC0, 0xE0, 0xF0};
    size_t more = (size_t)(code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    for (size_t i = more; i > 0; i--, code_point >>= 6)
        bytes[i] = (char)(0x80 | (code_point & 0x3F));
    bytes[0] = (char)(lead[more] | code_point);
    return more + 1;
}

#endif
