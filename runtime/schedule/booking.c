#include <stdarg.h>
#include <stdio.h>

#include "runtime/schedule/parts.h"

BookingStatus booking_status_of(jslm_verdict verdict)
{
    static const BookingStatus statuses[] = {[JSLM_ALLOCATED] = BOOKING_ALLOCATED,
                                             [JSLM_BUSY] = BOOKING_BUSY,
                                             [JSLM_NEVER] = BOOKING_NEVER,
                                             [JSLM_UNDECIDED] = BOOKING_UNDECIDED};
    return statuses[verdict];
}

const char *booking_status_name(BookingStatus status)
{
    static const char *const names[] = {"allocated", "reserved", "busy", "never", "undecided", "skipped"};
    return names[status];
}

int64_t whole_seconds(double seconds)
{
    if (!(seconds < 0x1p62))
        return JSLM_FOREVER;
    int64_t whole = seconds > 0 ? (int64_t)seconds : 0;
    return whole + ((double)whole < seconds);
}

int64_t plan_seconds(const jslm_plan *plan)
{
    double seconds = jslm_plan_duration(plan);
    return seconds > 0 ? whole_seconds(seconds) : JSLM_FOREVER;
}

bool names_add(Names *names, const char *name, size_t length)
{
    /* The room is the next power of two. */
    if ((names->count & (names->count - 1)) == 0) {
        const char **items = realloc(names->items, larger(2 * (size_t)names->count, 1) * sizeof *items);
        if (!items)
            return false;
        names->items = items;
    }
    const char *copy = strndup(name, length);
    if (copy)
        names->items[names->count++] = copy;
    return copy != NULL;
}

bool names_add_all(Names *names, Names others)
{
    for (uint32_t i = 0; i < others.count; i++)
        if (!names_add(names, others.items[i], strlen(others.items[i])))
            return false;
    return true;
}

static void free_names(Names *names)
{
    for (uint32_t i = 0; i < names->count; i++)
        free((char *)names->items[i]);
    free(names->items);
}

Booking *booking_named(const char *name, size_t length)
{
    Booking *booking = malloc(sizeof *booking + length + 1);
    if (!booking)
        return NULL;
    char *copy = (char *)(booking + 1);
    memcpy(copy, name, length);
    copy[length] = '\0';
    *booking = (Booking){.name = copy};
    return booking;
}

Booking *booking_for(const Request *request, const char *name)
{
    name = name ? name : jslm_plan_name(&request->plan);
    Booking *booking = booking_named(name, strlen(name));
    if (!booking)
        return NULL;
    unsigned char *bytes = malloc(request->plan.size);
    booking->plan = request->plan;
    booking->plan.bytes = bytes ? memcpy(bytes, request->plan.bytes, request->plan.size) : NULL;
    if (bytes && (!request->title || (booking->title = strdup(request->title))) &&
        (!request->bank || (booking->bank = strdup(request->bank))) &&
        (!request->user || (booking->user = strdup(request->user))))
        return booking;
    booking_free(booking);
    return NULL;
}

void booking_free_details(Booking *booking)
{
    jslm_allocation_free((jslm_allocation *)booking->allocation);
    free((unsigned char *)booking->plan.bytes);
    free((char *)booking->title);
    free((char *)booking->bank);
    free((char *)booking->user);
    free_names(&booking->users);
    free_names(&booking->groups);
    free((char *)booking->reason);
}

void booking_free(Booking *booking)
{
    if (!booking)
        return;
    booking_free_details(booking);
    jslm_timeline_free(booking->inner);
    jslm_buffer_free(&booking->inner_owners);
    free(booking);
}

bool booking_copy_terms(Booking *booking, const Booking *like)
{
    return (!like->title || (booking->title = strdup(like->title))) &&
           (!like->user || (booking->user = strdup(like->user))) &&
           (!like->bank || (booking->bank = strdup(like->bank))) &&
           names_add_all(&booking->users, like->users) && names_add_all(&booking->groups, like->groups);
}

void booking_swap_terms(Booking *a, Booking *b)
{
    Booking old = *a;
    a->bank = b->bank;
    a->users = b->users;
    a->groups = b->groups;
    b->bank = old.bank;
    b->users = old.users;
    b->groups = old.groups;
}

void booking_set_allocation(Booking *booking, const jslm_allocation *owned)
{
    jslm_allocation_free((jslm_allocation *)booking->allocation);
    booking->allocation = owned;
    booking->stored.text = NULL;
    booking_clear_reason(booking);
}

void booking_clear_reason(Booking *booking)
{
    free((char *)booking->reason);
    booking->reason = NULL;
}

bool booking_set_reason(Booking *booking, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *reason;
    int length = vasprintf(&reason, format, arguments);
    va_end(arguments);
    if (length < 0)
        return false;
    free((char *)booking->reason);
    booking->reason = reason;
    return true;
}

void booking_set_times(Booking *booking, int64_t start, int64_t end, int64_t now)
{
    booking->start = start;
    booking->end = end;
    booking->status = start > now ? BOOKING_RESERVED : BOOKING_ALLOCATED;
}
