/* Walks back from the last job to end, each time to whatever let it start. */
#include <stdlib.h>

#include "compiler/schedule/view/survey.h"
#include "runtime/util/bisect.h"

static int compare_ends(const void *left, const void *right)
{
    const Entry *a = *(const Entry *const *)left;
    const Entry *b = *(const Entry *const *)right;
    if (a->booking->end != b->booking->end)
        return a->booking->end < b->booking->end ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static Entries ending_in_order(Survey *survey)
{
    Entries ending = {0};
    EACH (entry, survey->entries)
        if ((*entry)->booking->allocation && (*entry)->booking->end != FOREVER)
            PUSH(&survey->arena, ending, *entry);
    if (ending.count)
        qsort(ending.items, ending.count, sizeof(const Entry *), compare_ends);
    return ending;
}

/* One that ended as the job started; else one that started with it, as `after started` allows. */
static const Entry *awaited_dependency(const Survey *survey, const Booking *job)
{
    const Booking *started = NULL;
    Bookings waits = source_of(job).waits;
    EACH (wait, waits) {
        if (booking_is_placed(*wait) && (*wait)->end == job->start)
            return survey_find(survey, *wait);
        if (booking_is_placed(*wait) && (*wait)->start == job->start)
            started = *wait;
    }
    return survey_find(survey, started);
}

static const Entry *previous_holder(const Entries *ending, const Entry *job)
{
    int64_t start = job->booking->start;
    uint32_t at;
    BISECT(at, ending->count, ending->items[at]->booking->end < start);
    for (; at < ending->count && ending->items[at]->booking->end == start; at++) {
        const Entry *other = ending->items[at];
        if ((other->booking->within == job->booking->within || other->booking->is_live) &&
            footprints_share_a_host(&other->footprint, &job->footprint))
            return other;
    }
    return NULL;
}

/* Gives the step before, and why the job waited for it. A reservation or a running job waits for nothing. */
static PathStep step_back(const Survey *survey, const Entries *ending, const Entry *entry)
{
    const Booking *job = entry->booking;
    if (job->is_reservation || is_bystander(job) || (job->is_live && job->status == BOOKING_ALLOCATED))
        return (PathStep){0};
    const Entry *before = awaited_dependency(survey, job);
    if (before)
        return (PathStep){before, WAIT_DEPENDENCY};
    if (job->within && job->within->start == job->start)
        return (PathStep){survey_find(survey, job->within), WAIT_OPENING};
    return (PathStep){previous_holder(ending, entry), WAIT_RESOURCES};
}

CriticalPath critical_path_of(Survey *survey)
{
    Entries ending = ending_in_order(survey);
    const Entry *entry = NULL;
    EACH (candidate, ending)
        if (!(*candidate)->booking->is_reservation && !is_bystander((*candidate)->booking))
            entry = *candidate;
    CriticalPath backwards = {0};
    while (entry && backwards.count < survey->entries.count) {
        PathStep before = step_back(survey, &ending, entry);
        PUSH(&survey->arena, backwards, (PathStep){entry, before.entry ? before.cause : WAIT_NONE});
        entry = before.entry;
    }
    CriticalPath path = {0};
    while (backwards.count)
        PUSH(&survey->arena, path, backwards.items[--backwards.count]);
    return path;
}
