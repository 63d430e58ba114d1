/* The lists of what bookings wait for. */
#include "runtime/schedule/parts.h"

static AwaitedList *awaited_new(Schedule *schedule, size_t count, size_t name_bytes)
{
    AwaitedList *list = malloc(sizeof *list + count * sizeof(Awaited) + name_bytes);
    if (!list)
        return NULL;
    *list = (AwaitedList){schedule->awaited, .count = (uint32_t)count};
    return schedule->awaited = list;
}

static bool lists_just(const AwaitedList *list, const Booking *const *bookings, size_t count)
{
    for (size_t i = 0; list && list->count == count && i < count; i++)
        if (list->items[i].booking != bookings[i])
            return false;
    return list && list->count == count;
}

const AwaitedList *schedule_list_awaited(Schedule *schedule, const Booking *const *bookings, size_t count)
{
    if (lists_just(schedule->awaited, bookings, count))
        return schedule->awaited;
    size_t name_bytes = 0;
    for (size_t i = 0; i < count; i++)
        name_bytes += strlen(bookings[i]->name) + 1;
    AwaitedList *list = awaited_new(schedule, count, name_bytes);
    if (!list)
        return NULL;
    char *name = (char *)(list->items + count);
    for (size_t i = 0; i < count; i++) {
        list->items[i] = (Awaited){name, bookings[i]};
        name = stpcpy(name, bookings[i]->name) + 1;
    }
    return list;
}

const AwaitedList *awaited_by_name(Schedule *schedule, const jslm_buffer *names, size_t count)
{
    AwaitedList *list = awaited_new(schedule, count, names->length);
    if (!list)
        return NULL;
    list->is_kept = true;
    const char *name = memcpy(list->items + count, names->data, names->length);
    for (size_t i = 0; i < count; i++, name += strlen(name) + 1)
        list->items[i] = (Awaited){.name = name};
    return list;
}

void awaited_forget(Schedule *schedule, const Booking *dropped)
{
    /* Those from a state, which come last, have only names. */
    for (AwaitedList *list = schedule->awaited; list && !list->is_kept; list = list->older)
        for (uint32_t i = 0; i < list->count; i++)
            if (list->items[i].booking == dropped)
                list->items[i].booking = NULL;
}

void awaited_free_all(Schedule *schedule)
{
    for (AwaitedList *list; (list = schedule->awaited); free(list))
        schedule->awaited = list->older;
}
