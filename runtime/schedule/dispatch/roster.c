#include "runtime/schedule/dispatch/parts.h"

bool roster_reserve(Roster *roster)
{
    if (roster->count < roster->capacity)
        return true;
    uint32_t capacity = roster->capacity ? 2 * roster->capacity : 16;
    void **items = capacity ? realloc(roster->items, capacity * sizeof *items) : NULL;
    if (items)
        *roster = (Roster){items, roster->count, capacity};
    return items != NULL;
}

void roster_insert(Roster *roster, uint32_t index, void *item)
{
    memmove(roster->items + index + 1, roster->items + index, (roster->count++ - index) * sizeof item);
    roster->items[index] = item;
}

void roster_remove(Roster *roster, uint32_t index)
{
    memmove(roster->items + index, roster->items + index + 1,
            (--roster->count - index) * sizeof *roster->items);
}

uint32_t roster_index(const Roster *roster, const void *item)
{
    uint32_t index = 0;
    while (roster->items[index] != item)
        index++;
    return index;
}
