/* Walks back from the last job to end, each time to what the scheduler says that it waited for. */
#include "compiler/schedule/view/survey.h"

static const Entry *last_to_end(const Survey *survey)
{
    const Entry *last = NULL;
    EACH (entry, survey->entries) {
        const Booking *job = (*entry)->booking;
        if (job->allocation && job->end != FOREVER && !job->is_reservation && !is_bystander(job) &&
            (!last || job->end >= last->booking->end))
            last = *entry;
    }
    return last;
}

/* All that it waits for are critical. The one that starts last has the most waiting behind it. */
static const Entry *step_back(const Entry *entry)
{
    const Entry *before = NULL;
    if (!is_bystander(entry->booking))
        EACH (awaited, entry->awaited)
            if ((*awaited)->booking->allocation &&
                (!before || (*awaited)->booking->start > before->booking->start))
                before = *awaited;
    return before;
}

CriticalPath critical_path_of(Survey *survey)
{
    CriticalPath backwards = {0}, path = {0};
    for (const Entry *entry = last_to_end(survey); entry && backwards.count < survey->entries.count;
         entry = step_back(entry))
        PUSH(&survey->arena, backwards, (PathStep){entry, entry->waits_for});
    while (backwards.count)
        PUSH(&survey->arena, path, backwards.items[--backwards.count]);
    return path;
}
