/* Strict UTF-8. yajl lets overlong forms and lone surrogates through, and they must not reach our output. */
#ifndef JSL_FORMATS_UNICODE_H
#define JSL_FORMATS_UNICODE_H

#include <stdbool.h>
#include <stddef.h>

/* The bytes in the first character of `text`, which is not empty; 0 if it is malformed. */
size_t unicode_character_size(const char *text, size_t length);

/* Whether it is all well formed and holds no NUL. */
bool unicode_is_text(const char *text, size_t length);

#endif
