/* What a host's property may be called, in a cluster and in a constraint (RFC 20). */
#ifndef JSL_UTIL_PROPERTY_H
#define JSL_UTIL_PROPERTY_H

#include <stdbool.h>
#include <string.h>

/* Flux lets a jobspec ask for a name with `!` or `^` in it, though no host can have one. */
#define NOT_IN_CONSTRAINTS "&'\"`|()"
#define NOT_IN_PROPERTIES "!^" NOT_IN_CONSTRAINTS

static inline bool is_property_name(const char *name)
{
    return *name && !strpbrk(name, NOT_IN_PROPERTIES);
}

/* A name, or `^` and a name. */
static inline bool is_property_test(const char *text)
{
    return text[*text == '^'] && !strpbrk(text, NOT_IN_CONSTRAINTS);
}

#endif
