/* A merge sort that needs no heap: runs too long for a spare area on the stack are halved by rotation. */
#include "runtime/util/bisect.h"
#include "runtime/util/support.h"

typedef struct {
    size_t size;
    int (*compare)(const void *, const void *);
    _Alignas(max_align_t) char spare[4096];
} Sorter;

static void swap_blocks(Sorter *sorter, char *a, char *b, size_t length)
{
    for (size_t done = 0; done < length; done += sizeof sorter->spare) {
        size_t part = smaller(length - done, sizeof sorter->spare);
        memcpy(sorter->spare, a + done, part);
        memcpy(a + done, b + done, part);
        memcpy(b + done, sorter->spare, part);
    }
}

/* Makes the `left` bytes before `middle` and the `right` bytes after it change places. */
static void rotate(Sorter *sorter, char *middle, size_t left, size_t right)
{
    while (left > 0 && right > 0) {
        if (left <= right) {
            swap_blocks(sorter, middle - left, middle + right - left, left);
            right -= left;
        } else {
            swap_blocks(sorter, middle - left, middle, right);
            left -= right;
        }
    }
}

/* How many of the sorted bytes at `run` hold items that go before `key`. */
static size_t bytes_below(const Sorter *sorter, const char *run, size_t length, const char *key)
{
    size_t at;
    BISECT(at, length / sorter->size, sorter->compare(run + at * sorter->size, key) < 0);
    return at * sorter->size;
}

static void merge_through_spare(Sorter *sorter, char *middle, size_t left, size_t right)
{
    size_t size = sorter->size;
    char *to = middle - left;
    const char *from = memcpy(sorter->spare, to, left);
    for (const char *end = middle + right; to < middle && middle < end; to += size) {
        if (sorter->compare(from, middle) <= 0) {
            memcpy(to, from, size);
            from += size;
        } else {
            memcpy(to, middle, size);
            middle += size;
        }
    }
    memcpy(to, from, (size_t)(middle - to));
}

/* Merges the sorted `left` bytes before `middle` with the `right` after it. Inlined in itself, it doubles. */
__attribute__((noinline)) static void merge(Sorter *sorter, char *middle, size_t left, size_t right)
{
    size_t size = sorter->size;
    if (left == 0 || right == 0 || sorter->compare(middle - size, middle) <= 0)
        return;
    if (left <= sizeof sorter->spare) {
        merge_through_spare(sorter, middle, left, right);
        return;
    }
    char *first = middle - left;
    size_t low_left = left / size / 2 * size;
    size_t low_right = bytes_below(sorter, middle, right, first + low_left);
    rotate(sorter, middle, left - low_left, low_right);
    merge(sorter, first + low_left, low_left, low_right);
    merge(sorter, middle + low_right, left - low_left, right - low_right);
}

void jslm_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    Sorter sorter;
    sorter.size = size;
    sorter.compare = compare;
    size_t length = count * size;
    for (size_t run = size; run < length; run *= 2)
        for (size_t middle = run; middle < length; middle += 2 * run)
            merge(&sorter, (char *)items + middle, run, smaller(run, length - middle));
}
