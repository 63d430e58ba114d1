/* Tells the inputs that may be legal, and then are only slow. */
#ifndef JSL_FUZZ_LONG_RANGE_H
#define JSL_FUZZ_LONG_RANGE_H

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether a range ends in a number of `least_digits` to eight digits. A longer one is over the limits. */
static inline bool has_long_range(const uint8_t *data, size_t size, size_t least_digits)
{
    for (size_t i = 0; i < size; i++) {
        size_t digits = 0;
        while (data[i] == '-' && i + digits + 1 < size && isdigit(data[i + digits + 1]))
            digits++;
        if (digits >= least_digits && digits <= 8)
            return true;
    }
    return false;
}

#endif
