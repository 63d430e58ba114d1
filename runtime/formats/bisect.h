/* Binary search in anything that has an order. */
#ifndef JSL_FORMATS_BISECT_H
#define JSL_FORMATS_BISECT_H

#include <stddef.h>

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

#endif
