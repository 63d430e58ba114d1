/* What jobs wait for: its bookings, its words, and which of a live cluster's thousands of jobs are shown. */
#include "compiler/schedule/view/survey.h"
#include "compiler/schedule/view/views.h"

static const char *key_of(Arena *arena, const char *event, int64_t time, const char *name)
{
    return arena_printf(arena, "%s %jd %s", event, (intmax_t)time, name);
}

static void remember(Arena *arena, Map *known, const Booking *booking, int64_t now)
{
    if (booking->end <= now)
        return;
    map_put(arena, known, key_of(arena, "end", booking->end, booking->name), booking);
    map_put(arena, known, key_of(arena, "start", booking->start, booking->name), booking);
}

static void find_again(Arena *arena, const Map *known, const Booking *waiting)
{
    AwaitedList *list = (AwaitedList *)waiting->waits.jobs;
    EACH (awaited, *list) {
        awaited->booking = map_get(known, key_of(arena, "end", waiting->start, awaited->name));
        if (!awaited->booking && waiting->waits.kind == WAIT_DEPENDENCY)
            awaited->booking = map_get(known, key_of(arena, "start", waiting->start, awaited->name));
    }
}

static void put_gone_last(Arena *arena, AwaitedList *list)
{
    VECTOR(Awaited) gone = {0};
    Awaited *next = list->items;
    EACH (awaited, *list) {
        if (awaited->booking)
            *next++ = *awaited;
        else
            PUSH(arena, gone, *awaited);
    }
    EACH (awaited, gone)
        *next++ = *awaited;
    list->gone = gone.count;
}

static bool has_kept_wait(const Booking *booking)
{
    return booking->status == BOOKING_RESERVED && booking->waits.jobs && booking->waits.jobs->is_kept;
}

/* A job waits only for what was there before it, so a later namesake is not taken for one that is gone. */
void schedule_link_waits(Schedule *schedule)
{
    Arena arena = {0};
    Map known = {0};
    uint32_t end = schedule->bookings.count;
    while (end && !has_kept_wait(schedule->bookings.items[end - 1]))
        end--;
    EACH (booking, schedule->bookings)
        if (end && (*booking)->is_live)
            remember(&arena, &known, *booking, schedule->now);
    const AwaitedList *linked = NULL;
    for (uint32_t i = 0; i < end; i++) {
        const Booking *booking = schedule->bookings.items[i];
        if (has_kept_wait(booking) && booking->waits.jobs != linked) {
            find_again(&arena, &known, booking);
            linked = booking->waits.jobs;
        }
        remember(&arena, &known, booking, schedule->now);
    }
    for (AwaitedList *list = schedule->awaited; list; list = list->older)
        put_gone_last(&arena, list);
    arena_free(&arena);
}

/* ---- Words ---- */

static const char *names_phrase(Arena *arena, const Awaited *jobs, uint32_t count)
{
    enum { MOST_NAMES = 3 };
    uint32_t named = count <= MOST_NAMES ? count : MOST_NAMES - 1;
    Text text = {0};
    for (uint32_t i = 0; i < named; i++)
        text_printf(&text, "%s%s", i == 0 ? "" : i + 1 == count ? " and " : ", ", jobs[i].name);
    if (named < count)
        text_printf(&text, " and %u more", count - named);
    return text_finish(&text, arena);
}

/* What a job's dependencies must do, unless all must end. */
static const char *condition_of(const Entry *entry)
{
    if (!entry->awaited_starts)
        return "";
    return entry->awaited_starts == entry->awaited.count ? " to start" : " to start or end";
}

const char *wait_phrase(Arena *arena, const Entry *entry)
{
    const Booking *booking = entry->booking;
    const AwaitedList *jobs = entry->waits_for == WAIT_NONE ? NULL : booking->waits.jobs;
    uint32_t left = jobs ? jobs->count - jobs->gone : 0;
    /* Any one that is left still keeps it waiting, except under a limit, where one that is gone makes room.
     */
    if (jobs && jobs->gone && (!left || entry->waits_for == WAIT_LIMIT))
        return arena_printf(arena, "was placed after %s, since gone or changed",
                            names_phrase(arena, jobs->items + left, jobs->gone));
    const char *names = left ? names_phrase(arena, jobs->items, left) : NULL;
    const char *ending = left == 1 ? "s" : "";
    switch (entry->waits_for) {
    case WAIT_DEPENDENCY:
        return arena_printf(arena, "waits for %s%s", names ? names : "a dependency", condition_of(entry));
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
            show(awaited->booking);
    }
}
