/* Lists of words. */
#ifndef JSL_IMPORT_LISTED_H
#define JSL_IMPORT_LISTED_H

#include "compiler/base/text.h"

/* Whether the word, which may be NULL, is in a list that ends with NULL. */
static inline bool is_listed(const char *const *list, const char *word)
{
    while (*list && !same_text(*list, word))
        list++;
    return *list != NULL;
}

static inline bool same_words(const Strings *a, const Strings *b)
{
    for (uint32_t i = 0; i < a->count && i < b->count; i++)
        if (!same_text(a->items[i], b->items[i]))
            return false;
    return a->count == b->count;
}

#endif
