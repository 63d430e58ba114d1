/* Of the thousands of jobs on a live cluster, picks those that explain when the user's own start. */
#include <stdlib.h>

#include "compiler/schedule/view/survey.h"
#include "compiler/schedule/view/views.h"
#include "runtime/util/bisect.h"

typedef struct {
    Booking *booking;
    Footprint footprint; /* found when it is first needed */
} Candidate;

static int compare_ends(const void *left, const void *right)
{
    const Booking *a = ((const Candidate *)left)->booking, *b = ((const Candidate *)right)->booking;
    return a->end != b->end ? (a->end > b->end) - (a->end < b->end) : strcmp(a->name, b->name);
}

/* Shows the first that leaves one of the job's hosts just as the job starts. */
static void show_predecessor(Arena *arena, const HostIndex *index, Candidate *candidates, uint32_t count,
                             const Booking *job)
{
    uint32_t at;
    BISECT(at, count, candidates[at].booking->end < job->start);
    if (at == count || candidates[at].booking->end != job->start)
        return;
    Footprint footprint = footprint_of(arena, index, job->allocation);
    for (Candidate *other = candidates + at; other < candidates + count && other->booking->end == job->start;
         other++) {
        if (!other->footprint.hostlist)
            other->footprint = footprint_of(arena, index, other->booking->allocation);
        if (footprints_share_a_host(&other->footprint, &footprint)) {
            other->booking->is_hidden = false;
            return;
        }
    }
}

void schedule_list_live(Schedule *schedule)
{
    EACH (booking, schedule->bookings)
        (*booking)->is_listed = (*booking)->is_live;
}

void schedule_hide_bystanders(Schedule *schedule)
{
    Arena arena = {0};
    VECTOR(Candidate) live = {0};
    EACH (booking, schedule->bookings) {
        /* One that the program asks for again is its own. */
        (*booking)->is_hidden = (*booking)->is_live && !source_of(*booking).span.origin;
        if ((*booking)->is_live)
            PUSH(&arena, live, (Candidate){.booking = *booking});
    }
    if (!live.count)
        return;
    qsort(live.items, live.count, sizeof *live.items, compare_ends);
    HostIndex index = host_index_of(&arena, schedule->cluster);
    EACH (item, schedule->bookings) {
        const Booking *job = *item;
        Bookings waits = source_of(job).waits;
        EACH (wait, waits)
            ((Booking *)*wait)->is_hidden = false;
        if (job->within && !job->is_live)
            job->within->is_hidden = false;
        if (!job->kept && !job->is_reservation && job->status == BOOKING_RESERVED)
            show_predecessor(&arena, &index, live.items, live.count, job);
    }
    arena_free(&arena);
}
