/* The library's own sort, against qsort with ties broken by the starting order. */
#include "runtime/util/support.h"

#include <criterion/criterion.h>

typedef struct {
    uint32_t key, place, padding;
} Item;

static int by_key(const void *left, const void *right)
{
    const Item *a = left;
    const Item *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static int by_key_and_place(const void *left, const void *right)
{
    const Item *a = left;
    const Item *b = right;
    return a->key != b->key ? by_key(a, b) : (a->place > b->place) - (a->place < b->place);
}

static void check_sort(uint32_t count, uint32_t step, uint32_t keys)
{
    Item *ours = new_array(count, sizeof *ours);
    Item *expected = new_array(count, sizeof *expected);
    for (uint32_t i = 0; i < count; i++)
        ours[i] = expected[i] = (Item){(count + i) * step % keys, i, 0};
    jslm_sort(ours, count, sizeof *ours, by_key);
    qsort(expected, count, sizeof *expected, by_key_and_place);
    cr_expect(memcmp(ours, expected, count * sizeof *ours) == 0, "%u items, step %u, %u keys", count, step,
              keys);
    free(ours);
    free(expected);
}

Test(sort, orders_and_keeps_equal_items_in_place)
{
    const uint32_t steps[] = {1, UINT32_MAX, 2654435761U};
    const uint32_t keys[] = {1, 3, 1009, UINT32_MAX};
    for (uint32_t count = 0; count < 20000; count += 1 + count / 3)
        for (size_t i = 0; i < 12; i++)
            check_sort(count, steps[i % 3], keys[i / 3]);
}
