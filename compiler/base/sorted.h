/* Searching an ascending array. */
#ifndef JSL_BASE_SORTED_H
#define JSL_BASE_SORTED_H

#include <stdint.h>

/* How many of the ascending `items` are below `limit`. */
static inline uint32_t count_below(const uint32_t *items, uint32_t count, uint32_t limit)
{
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (items[middle] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
