#include "compiler/base/base64.h"

#include "runtime/formats/base64.h"

void text_add_base64(Text *text, const void *bytes, size_t size)
{
    base64_write(bytes, size, text_extend(text, base64_length(size)));
}

void *base64_decode(Arena *arena, const char *encoded, size_t *size)
{
    size_t length = strlen(encoded);
    unsigned char *bytes = arena_alloc(arena, base64_most_bytes(length));
    return base64_read(encoded, length, bytes, size) ? bytes : NULL;
}
