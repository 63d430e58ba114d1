/* Strict UTF-8. yajl lets overlong forms and lone surrogates through, and they must not reach our output. */
#ifndef JSL_FORMATS_UNICODE_H
#define JSL_FORMATS_UNICODE_H

#include <stdbool.h>
#include <stddef.h>

#define UNICODE_ADVICE "if the file is Latin-1, save it as UTF-8"

/* What to say of a curly quote or a no-break space at the start of `text`; NULL for anything else. */
const char *unicode_lookalike(const char *text, size_t length);

/* The bytes in the first character of `text`, which is not empty; 0 if it is malformed. */
size_t unicode_character_size(const char *text, size_t length);

/* Whether it is all well formed and holds no NUL. */
bool unicode_is_text(const char *text, size_t length);

#endif
