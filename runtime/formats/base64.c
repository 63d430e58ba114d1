#include "runtime/formats/base64.h"

#include <stdint.h>

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";

enum { PADDING = 64 };

void base64_write(const void *bytes, size_t size, char *text)
{
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < size ? ((const unsigned char *)bytes)[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *text++ = digits[at + i <= size ? group >> (18 - 6 * i) & 63 : PADDING];
    }
}

/* Negative for what is no digit. */
static int value_of(char digit)
{
    if (digit >= 'A' && digit <= 'Z')
        return digit - 'A';
    if (digit >= 'a' && digit <= 'z')
        return digit - 'a' + 26;
    if (digit >= '0' && digit <= '9')
        return digit - '0' + 52;
    return digit == '+' ? 62 : digit == '/' ? 63 : -1;
}

bool base64_read(const char *text, size_t length, unsigned char *bytes, size_t *size)
{
    if (length % 4 != 0)
        return false;
    for (int padding = 0; padding < 2 && length > 0 && text[length - 1] == digits[PADDING]; padding++)
        length--;
    uint32_t group = 0;
    size_t count = 0;
    for (size_t at = 0; at < length; at++) {
        int value = value_of(text[at]);
        if (value < 0)
            return false;
        group = group << 6 | (uint32_t)value;
        if (at % 4 != 0)
            bytes[count++] = (unsigned char)(group >> (6 - at % 4 * 2));
    }
    *size = count;
    return true;
}
