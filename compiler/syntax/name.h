/* Which text the lexer takes for a name. */
#ifndef JSL_SYNTAX_NAME_H
#define JSL_SYNTAX_NAME_H

#include <stdbool.h>

/* Whether the character `at` may stand there in a name that begins at `start`. */
bool is_name_character(const char *start, const char *at);
/* Whether it can stand bare where a name is wanted: it is well formed, and not reserved. */
bool is_plain_name(const char *text);

#endif
