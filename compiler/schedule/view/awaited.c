/* What jobs wait for: its bookings, its words, and which of a live cluster's thousands of jobs are shown. */
#include "compiler/schedule/view/awaited.h"

#include "compiler/schedule/view/survey.h"
#include "compiler/schedule/view/views.h"

static const char *key_of(Arena *arena, const char *event, int64_t time, const char *name)
{
    return arena_printf(arena, "%s %jd %s", event, (intmax_t)time, name);
}

static void fill(Namesakes *namesakes)
{
    Arena *arena = namesakes->arena;
    namesakes->is_filled = true;
    EACH (item, namesakes->schedule->bookings) {
        const Booking *booking = *item;
        if (!(booking->kept || booking->is_reservation) || booking->end <= namesakes->schedule->now)
            continue;
        map_put(arena, &namesakes->kept, key_of(arena, "end", booking->end, booking->name), booking);
        map_put(arena, &namesakes->kept, key_of(arena, "start", booking->start, booking->name), booking);
    }
}

const Booking *awaited_booking(Namesakes *namesakes, const Booking *waiting, const Awaited *awaited)
{
    if (awaited->booking)
        return awaited->booking;
    if (!namesakes->is_filled)
        fill(namesakes);
    Arena *arena = namesakes->arena;
    const Booking *found = map_get(&namesakes->kept, key_of(arena, "end", waiting->start, awaited->name));
    if (!found && waiting->waits.kind == WAIT_DEPENDENCY)
        found = map_get(&namesakes->kept, key_of(arena, "start", waiting->start, awaited->name));
    return found == waiting ? NULL : found;
}

/* ---- Words ---- */

static const char *names_phrase(Arena *arena, const AwaitedList *jobs)
{
    enum { MOST_NAMES = 3 };
    uint32_t named = jobs->count <= MOST_NAMES ? jobs->count : MOST_NAMES - 1;
    Text text = {0};
    for (uint32_t i = 0; i < named; i++)
        text_printf(&text, "%s%s", i == 0 ? "" : i + 1 == jobs->count ? " and " : ", ", jobs->items[i].name);
    if (named < jobs->count)
        text_printf(&text, " and %u more", jobs->count - named);
    return text_finish(&text, arena);
}

const char *wait_phrase(Arena *arena, const Entry *entry)
{
    const Booking *booking = entry->booking;
    const AwaitedList *jobs = booking->waits.jobs;
    const char *names = jobs ? names_phrase(arena, jobs) : NULL;
    const char *ending = jobs && jobs->count == 1 ? "s" : "";
    switch (entry->waits_for) {
    case WAIT_DEPENDENCY:
        return arena_printf(arena, "waits for %s", names ? names : "a dependency");
    case WAIT_NOT_BEFORE:
        return "waits for its not-before time";
    case WAIT_LIMIT:
        return names ? arena_printf(arena, "waits for the limit of its sweep, until %s end%s", names, ending)
                     : "waits for the limit of its sweep";
    case WAIT_RESERVATION:
        return arena_printf(arena, "waits for %s to open",
                            booking->within ? booking->within->name : "its reservation");
    case WAIT_RESOURCES:
        return names ? arena_printf(arena, "waits for what %s hold%s", names, ending) : "waits for resources";
    default:
        return NULL;
    }
}

/* ---- A live cluster's own ---- */

void schedule_list_live(Schedule *schedule)
{
    EACH (booking, schedule->bookings)
        (*booking)->is_listed = (*booking)->is_live;
}

static void show(const Booking *booking)
{
    if (booking)
        ((Booking *)booking)->is_hidden = false;
}

void schedule_hide_bystanders(Schedule *schedule)
{
    bool any_hidden = false;
    /* One that the program asks for again is its own. */
    EACH (booking, schedule->bookings)
        any_hidden |= (*booking)->is_hidden = (*booking)->is_live && !source_of(*booking).span.origin;
    if (!any_hidden)
        return;
    Arena arena = {0};
    Namesakes namesakes = {&arena, .schedule = schedule};
    const AwaitedList *shown = NULL;
    EACH (item, schedule->bookings) {
        const Booking *job = *item;
        if (job->is_live)
            continue;
        Bookings dependencies = source_of(job).dependencies;
        EACH (dependency, dependencies)
            show(*dependency);
        show(job->within);
        if (job->status != BOOKING_RESERVED || !job->waits.jobs || job->waits.jobs == shown)
            continue;
        shown = job->waits.jobs;
        EACH (awaited, *shown)
            show(awaited_booking(&namesakes, job, awaited));
    }
    arena_free(&arena);
}
