/* Binary search in anything that has an order. */
#ifndef JSLM_UTIL_BISECT_H
#define JSLM_UTIL_BISECT_H

#include <stddef.h>
#include <stdint.h>

/*
 * Sets the variable `index` to the first value below `count` for which `is_before` is false, or else to
 * `count`. `is_before` is an expression in `index`, and holds for a prefix of the values.
 */
#define BISECT(index, count, is_before)                                                                      \
    do {                                                                                                     \
        size_t low_ = 0;                                                                                     \
        for (size_t high_ = (count); low_ < high_;) {                                                        \
            (index) = low_ + (high_ - low_) / 2;                                                             \
            if (is_before)                                                                                   \
                low_ = (size_t)(index) + 1;                                                                  \
            else                                                                                             \
                high_ = (index);                                                                             \
        }                                                                                                    \
        (index) = low_;                                                                                      \
    } while (0)

/* How many of the ascending `items` are below `limit`. */
static inline uint32_t count_below(const uint32_t *items, uint32_t count, uint32_t limit)
{
    uint32_t at;
    BISECT(at, count, items[at] < limit);
    return at;
}

/* Orders two lists of numbers by the first place where they differ. */
static inline int compare_keys(const uint32_t *left, const uint32_t *right, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

#endif
