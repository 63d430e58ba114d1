#include "compiler/schedule/view/survey.h"

#include <stdio.h>

Survey survey_of(const Schedule *schedule, SurveyScope scope)
{
    Survey survey = {.schedule = schedule};
    Arena *arena = &survey.arena;
    survey.index = host_index_of(arena, schedule->cluster);
    EACH (item, schedule->bookings) {
        const Booking *booking = *item;
        if (scope == SURVEY_CURRENT && booking->kept && booking->end <= schedule->now)
            continue;
        Entry *entry = NEW(arena, Entry);
        *entry =
            (Entry){booking, footprint_of(arena, &survey.index, booking->allocation), survey.entries.count};
        PUSH(arena, survey.entries, entry);
        map_put(arena, &survey.by_address, arena_printf(arena, "%p", (const void *)booking), entry);
    }
    return survey;
}

const Entry *survey_find(const Survey *survey, const Booking *booking)
{
    char key[24];
    (void)snprintf(key, sizeof key, "%p", (const void *)booking);
    return map_get(&survey->by_address, key);
}
