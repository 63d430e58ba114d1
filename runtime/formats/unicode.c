/* Strict UTF-8. */
#include "runtime/formats/unicode.h"

#include <stdint.h>
#include <string.h>

const char *unicode_lookalike(const char *text, size_t length)
{
    if (length >= 3 && (memcmp(text, "\xe2\x80\x9c", 3) == 0 || memcmp(text, "\xe2\x80\x9d", 3) == 0))
        return "this is a curly quote; write \"";
    return length >= 2 && memcmp(text, "\xc2\xa0", 2) == 0 ? "this is a no-break space; write a plain one"
                                                           : NULL;
}

size_t unicode_character_size(const char *text, size_t length)
{
    static const uint32_t lowest_of_size[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || size > length)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < lowest_of_size[size] || code > 0x10ffff || surrogate ? 0 : size;
}

bool unicode_is_text(const char *text, size_t length)
{
    for (size_t at = 0; at < length;) {
        size_t size = unicode_character_size(text + at, length - at);
        if (size == 0 || text[at] == '\0')
            return false;
        at += size;
    }
    return true;
}
