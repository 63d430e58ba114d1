#include "compiler/schedule/survey.h"

#include <stdio.h>

typedef struct {
    char text[24];
} Key;

static Key address_key(const Booking *booking)
{
    Key key;
    (void)snprintf(key.text, sizeof key.text, "%p", (const void *)booking);
    return key;
}

Survey survey_of(const Schedule *schedule, SurveyScope scope)
{
    Survey survey = {.schedule = schedule};
    Arena *arena = &survey.arena;
    survey.index = host_index_of(arena, schedule->cluster);
    EACH (item, schedule->bookings) {
        const Booking *booking = *item;
        if (scope == SURVEY_CURRENT && booking->kept && booking->allocation && booking->end <= schedule->now)
            continue;
        Entry *entry = NEW(arena, Entry);
        *entry =
            (Entry){booking, footprint_of(arena, &survey.index, booking->allocation), survey.entries.count};
        PUSH(arena, survey.entries, entry);
        Key key = address_key(booking);
        map_put(arena, &survey.by_address, arena_strdup(arena, key.text), entry);
    }
    return survey;
}

const Entry *survey_find(const Survey *survey, const Booking *booking)
{
    Key key = address_key(booking);
    return map_get(&survey->by_address, key.text);
}

void survey_free(Survey *survey)
{
    arena_free(&survey->arena);
}
