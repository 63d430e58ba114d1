#include "compiler/syntax/name.h"

#include <ctype.h>

#include "compiler/syntax/scanner.h"

bool is_name_character(const char *start, const char *at)
{
    return isalnum((unsigned char)*at) || *at == '_' ||
           (*at == '-' && at > start && isalpha((unsigned char)at[1]));
}

bool is_plain_name(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!is_name_character(text, at))
            return false;
    return *text && !isdigit((unsigned char)*text) && !is_reserved_word(text);
}
