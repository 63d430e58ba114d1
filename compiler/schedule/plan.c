/* The plan of a live scheduler, taken over as it is, so that the user's jobs come after all of it. */
#include <stdlib.h>

#include "compiler/schedule/holders.h"
#include "compiler/schedule/parts.h"

static void add_entry(Scheduler *scheduler, const PlanEntry *entry)
{
    Schedule *schedule = scheduler->schedule;
    int64_t now = schedule->now;
    const Booking *namesake = entry->is_reservation ? schedule_find_reservation(schedule, entry->name) : NULL;
    if (entry->is_reservation && (entry->end <= now || (namesake && namesake->end > now)))
        return;
    Booking *within = entry->within ? schedule_find_reservation(schedule, entry->within) : NULL;
    Booking like = {.name = entry->name,
                    .title = entry->is_reservation ? NULL : entry->title,
                    .start = entry->start,
                    .end = entry->end,
                    .within = within && within->inner ? within : NULL,
                    .is_reservation = entry->is_reservation,
                    .allocation = entry->allocation,
                    .bank = entry->bank,
                    .user = entry->user,
                    .users = names_of(entry->users),
                    .groups = names_of(entry->groups),
                    .reason = entry->reason};
    if (!entry->is_reservation) {
        /* The clock has gone on since the scheduler answered, and a job may outstay its end. */
        like.start = (entry->is_running ? like.start > now : like.start < now) ? now : like.start;
        int64_t least_end = (like.start > now ? like.start : now) + 1;
        like.end = like.end > least_end ? like.end : least_end;
    }
    Booking *booking = NULL;
    must_have_memory(schedule_add_planned(schedule, &like, &booking) == JSLM_OK);
    if (entry->is_reservation)
        return;
    if (entry->allocation && !entry->is_running)
        booking->status = BOOKING_RESERVED;
    if (scheduler->options.follows_jobs)
        map_put(scheduler->arena, &scheduler->jobs, booking->name, booking);
}

/* Reservations; then what runs; then what waits, by its start, with what has none last. */
static int compare_entries(const void *left, const void *right)
{
    const PlanEntry *a = *(const PlanEntry *const *)left, *b = *(const PlanEntry *const *)right;
    int64_t keys[2][3] = {{!a->is_reservation, !a->is_running, a->allocation ? a->start : FOREVER},
                          {!b->is_reservation, !b->is_running, b->allocation ? b->start : FOREVER}};
    for (size_t i = 0; i < LENGTH_OF(keys[0]); i++)
        if (keys[0][i] != keys[1][i])
            return keys[0][i] < keys[1][i] ? -1 : 1;
    return (a > b) - (a < b);
}

void scheduler_add_plan(Scheduler *scheduler, const LivePlan *plan)
{
    uint32_t count = plan->entries.count;
    if (!count)
        return;
    const PlanEntry **in_order = arena_alloc(scheduler->arena, count * sizeof(PlanEntry *));
    for (uint32_t i = 0; i < count; i++)
        in_order[i] = &plan->entries.items[i];
    qsort(in_order, count, sizeof(PlanEntry *), compare_entries);
    for (uint32_t i = 0; i < count; i++)
        add_entry(scheduler, in_order[i]);
}
