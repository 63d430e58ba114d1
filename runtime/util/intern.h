/* Interned strings. */
#ifndef JSLM_UTIL_INTERN_H
#define JSLM_UTIL_INTERN_H

#include "runtime/util/support.h"
#include "runtime/util/table.h"

/* Each distinct string once, named by its offset in `text`. Offset 0 is always "". */
typedef struct {
    jslm_buffer text;
    HashTable index;
} Strings;

/* NULL counts as "". JSLM_NONE when out of memory. */
uint32_t jslm_intern(Strings *strings, const char *text);
/* JSLM_NONE if it was never interned. */
uint32_t jslm_find_string(const Strings *strings, const char *text);
bool jslm_copy_strings(Strings *copy, const Strings *strings);
void jslm_free_strings(Strings *strings);

static inline const char *string_at(const Strings *strings, uint32_t offset)
{
    return offset ? strings->text.data + offset : "";
}

#endif
