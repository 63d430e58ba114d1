/* The list of bookings: finding, adding and dropping one. */
#include <search.h>

#include "runtime/schedule/parts.h"

bool schedule_reserve(Schedule *schedule)
{
    if (schedule->bookings.count < schedule->bookings.capacity)
        return true;
    size_t capacity = larger(2 * (size_t)schedule->bookings.capacity, 16);
    Booking **items =
        capacity <= UINT32_MAX ? realloc(schedule->bookings.items, capacity * sizeof(Booking *)) : NULL;
    if (!items)
        return false;
    schedule->bookings.items = items;
    schedule->bookings.capacity = (uint32_t)capacity;
    return true;
}

void schedule_insert(Schedule *schedule, uint32_t index, Booking *booking)
{
    Booking **place = &schedule->bookings.items[index];
    memmove(place + 1, place, (schedule->bookings.count++ - index) * sizeof(Booking *));
    *place = booking;
}

uint32_t schedule_index_of(const Schedule *schedule, const Booking *booking)
{
    uint32_t index = 0;
    while (schedule->bookings.items[index] != booking)
        index++;
    return index;
}

Booking *schedule_find(const Schedule *schedule, const char *name)
{
    Booking *oldest = NULL;
    EACH_BOOKING (booking, schedule) {
        if ((*booking)->is_live || strcmp((*booking)->name, name) != 0)
            continue;
        if ((*booking)->end > schedule->now)
            return *booking;
        oldest = oldest ? oldest : *booking;
    }
    return oldest;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const Booking *)left)->name, ((const Booking *)right)->name);
}

Booking *schedule_find_reservation(const Schedule *schedule, const char *name)
{
    Booking **found = tfind(&(Booking){.name = name}, &schedule->reservations, compare_names);
    return found ? *found : NULL;
}

typedef struct {
    const Booking *previous;
    const Booking **next;
} Successor;

/* It never finds a match, so the search ends at a leaf, and the last left turn was at the next name. */
static int seek_successor(const void *key, const void *booking)
{
    const Successor *successor = key;
    if (successor->previous && compare_names(booking, successor->previous) <= 0)
        return 1;
    *successor->next = booking;
    return -1;
}

/* twalk takes no context, and twalk_r is not in glibc 2.28. */
const Booking *schedule_next_reservation(const Schedule *schedule, const Booking *previous)
{
    const Booking *next = NULL;
    (void)tfind(&(Successor){previous, &next}, &schedule->reservations, seek_successor);
    return next;
}

bool schedule_open_reservation(Schedule *schedule, Booking *reservation)
{
    if (reservation->end > schedule->now &&
        !(reservation->inner = jslm_timeline_within(reservation->allocation)))
        return false;
    Booking **node = tsearch(reservation, &schedule->reservations, compare_names);
    if (node)
        *node = reservation;
    return node != NULL;
}

void schedule_close_reservation(Schedule *schedule, Booking *reservation)
{
    if (schedule_find_reservation(schedule, reservation->name) == reservation)
        tdelete(reservation, &schedule->reservations, compare_names);
}

jslm_status schedule_drop(Schedule *schedule, Booking *booking, uint32_t *jobs_within)
{
    Booking **items = schedule->bookings.items;
    uint32_t count = schedule->bookings.count, first = schedule_index_of(schedule, booking), end = first + 1;
    forget_holds(schedule);
    while (items[first]->continues)
        first--;
    while (end < count && items[end]->continues)
        end++;
    for (uint32_t i = first; i < end; i++) {
        jslm_status status = items[i]->is_held ? jslm_timeline_release(timeline_of(schedule, booking),
                                                                       items[i]->hold, INT64_MIN, NULL)
                                               : JSLM_OK;
        if (status != JSLM_OK)
            return status;
    }
    schedule_close_reservation(schedule, booking);
    *jobs_within = 0;
    schedule->bookings.count = first;
    for (uint32_t i = first; i < count; i++) {
        Booking *other = items[i];
        *jobs_within += other->within == booking && !other->continues;
        if (i >= end && other->within != booking) {
            items[schedule->bookings.count++] = other;
            continue;
        }
        awaited_forget(schedule, other);
        if (other != booking)
            booking_free(other);
    }
    booking_free(booking);
    return JSLM_OK;
}

static void leave_alone(void *booking)
{
    (void)booking;
}

void schedule_free(Schedule *schedule)
{
    tdestroy(schedule->reservations, leave_alone);
    EACH_BOOKING (booking, schedule)
        booking_free(*booking);
    free(schedule->bookings.items);
    jslm_timeline_free(schedule->timeline);
    jslm_buffer_free(&schedule->owners);
    forget_holds(schedule);
    awaited_free_all(schedule);
    *schedule = (Schedule){.cluster = schedule->cluster,
                           .workspace = schedule->workspace,
                           .budget = schedule->budget,
                           .now = schedule->now,
                           .records_waits = schedule->records_waits};
}
