/* Searching an ascending array. */
#ifndef JSL_BASE_SORTED_H
#define JSL_BASE_SORTED_H

#include <stdint.h>

#include "runtime/formats/bisect.h"

/* How many of the ascending `items` are below `limit`. */
static inline uint32_t count_below(const uint32_t *items, uint32_t count, uint32_t limit)
{
    uint32_t at;
    BISECT(at, count, items[at] < limit);
    return at;
}

#endif
