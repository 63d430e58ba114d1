/* What every part of the library leans on: errors, arrays, and sums that stop at the top. */
#ifndef JSLM_UTIL_SUPPORT_H
#define JSLM_UTIL_SUPPORT_H

#include "runtime/util/writer.h"

#include <stdlib.h>

/* Fills in `error`, if there is one, and returns `status`. */
__attribute__((cold, format(printf, 3, 4))) jslm_status jslm_fail(jslm_error *error, jslm_status status,
                                                                  const char *format, ...);

/* These three add to a failure and pass it on. */
static inline jslm_status at_position(jslm_error *error, jslm_position position, jslm_status status)
{
    if (error && status != JSLM_OK)
        error->position = position;
    return status;
}

static inline jslm_status at_vertex(jslm_error *error, uint32_t vertex, jslm_status status)
{
    if (error && status != JSLM_OK)
        error->vertex = vertex;
    return status;
}

static inline jslm_status out_of_memory(jslm_error *error)
{
    jslm_fail(error, JSLM_NO_MEMORY, "out of memory");
    return JSLM_NO_MEMORY;
}

/* Refuses a struct laid out by a later header than ours. */
jslm_status jslm_check_api(unsigned api, jslm_error *error);

/* Zeroed, and not NULL merely because `count` is 0. */
static inline void *new_array(size_t count, size_t size)
{
    return calloc(count ? count : 1, size);
}

/*
 * Sorts as qsort does, but never allocates, and equal items keep their order. It compares O(n log n) times.
 * `size` is at most 1,024.
 */
void jslm_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* Asks for huge pages where they fit in a block, which may be NULL. Returns the bytes before the first. */
size_t jslm_prefer_huge_pages(void *block, size_t size);

/* For an array that will be written in full: not zeroed. */
static inline void *new_dense_array(size_t count, size_t size)
{
    void *array = malloc(count * size);
    jslm_prefer_huge_pages(array, count * size);
    return array;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Sums and products stick at UINT64_MAX, which is more than any cluster has of anything. */
static inline uint64_t plus(uint64_t a, uint64_t b)
{
    uint64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline uint64_t times(uint64_t a, uint64_t b)
{
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b > 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

#endif
