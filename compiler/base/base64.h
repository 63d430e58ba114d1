/* Base64 in a Text, and into an arena. */
#ifndef JSL_BASE_BASE64_H
#define JSL_BASE_BASE64_H

#include "compiler/base/text.h"

void text_add_base64(Text *text, const void *bytes, size_t size);
/* NULL if `encoded` is not base64. */
void *base64_decode(Arena *arena, const char *encoded, size_t *size);

#endif
